"""`jouletune.published`: five papers' results as one table. See docs/studies/published.md."""

import pandas as pd

from ..readers.published import read_published


def published(paper: str | None = None, operation: str | None = None) -> pd.DataFrame:
    """Lists each printed result as a row, in SI units. A cell is empty where the paper gives no figure.

    `paper` is the first author: "hoeller", "mane", "pendl", "uhsadel" or "wenger".
    """
    return read_published(paper, operation)
