"""The results that papers print, from `data/published/`."""

import filecmp
import unicodedata
from pathlib import Path

import pandas as pd

from ..errors import InputError, suggest
from ..files import as_path
from ..resources import resource_folder
from ..sizes import SIZE_COLUMNS
from .tables import DataSource

_TEXTS = ("mcu", "variant", "curve", "operation", "task", "quotes", "source", "reference", "place", "note")
_COUNTS = ("security_bits", "cycles", *SIZE_COLUMNS)
_AREAS = ("added_area_ge", "rom_area_ge", "ram_area_ge")


def read_published(paper: str | None = None, operation: str | None = None) -> pd.DataFrame:
    """Reads the papers' results, or those of one paper or operation."""
    files = _files()
    if paper is not None:
        name = unicodedata.normalize("NFC", paper).casefold().replace("ö", "oe")
        if name not in files:
            raise InputError(f"There is no paper by '{paper}'. {suggest(name, files)}")
        files = {name: files[name]}
    kinds = dict.fromkeys(_TEXTS, "str") | dict.fromkeys((*_COUNTS, *_AREAS), "Int64")
    tables = [pd.read_csv(path, encoding="utf-8", dtype=kinds) for path in files.values()]
    table = pd.concat(tables, ignore_index=True).astype({"frequency_hz": float})
    if operation is None:
        return table
    known = list(table["operation"].dropna().unique())
    if operation not in known:
        raise InputError(f"No published row has the operation '{operation}'. {suggest(operation, known)}")
    return table[table["operation"] == operation].reset_index(drop=True)


def published_tags() -> pd.DataFrame:
    """Point multiplications on chips of a known area: Höller's partitions, and the best that we know of."""
    best = pd.read_csv(resource_folder("data") / "published" / "tags" / "best.csv", encoding="utf-8")
    figures = dict.fromkeys(("cycles", "duration_s", "energy_j", "area_ge"), float)
    tables = (read_published("hoeller", "scalar-mul").dropna(subset="area_ge"), best)
    return pd.concat([table[["variant", *figures]].astype(figures) for table in tables], ignore_index=True)


def _files() -> dict[str, Path]:
    return {path.stem: path for path in sorted((resource_folder("data") / "published").glob("*.csv"))}


def as_published(source: DataSource) -> pd.DataFrame | None:
    """Reads a source that is one of the papers' files, or a selection from `published()`. None for others.

    Most of their rows have no supply or clock, so they cannot be read as measurements.
    """
    if isinstance(source, pd.DataFrame):
        is_ours = {*_TEXTS, *_AREAS} <= set(source.columns) and source["source"].eq("published").all()
        return source if is_ours else None
    path = as_path(source)
    shipped = _files().get(path.stem)
    return (
        read_published(path.stem)
        if shipped and path.is_file() and filecmp.cmp(path, shipped, False)
        else None
    )


def rows_to_draw(table: pd.DataFrame, with_papers: bool) -> pd.DataFrame:
    """The table's own published rows, and on request the papers', less what they only quote."""
    rows = table[table["source"] == "published"]
    if with_papers:
        rows = pd.concat([rows, read_published()], ignore_index=True)
    return rows[rows["quotes"].isna()] if "quotes" in rows else rows
