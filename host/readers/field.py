"""A table of the power that a tag harvested at each distance from a reader."""

from pathlib import Path

import numpy as np
import pandas as pd

from ..errors import InputError
from ..tuning.arrays import Floats
from ..units import POWER_OR_DBM
from .tables.finder import find_columns, heading_score
from .tables.grid import read_grid
from .tables.headings import ColumnKind
from .tables.values import Values
from .tables.vocabulary import POWER

MAX_ROWS = 100_000
_DISTANCE = "distance dist range abstand entfernung d r"
_POWER = f"{POWER.names} pout pin pdc"
_KINDS = {
    "distance": ColumnKind("distance_m", "m", _DISTANCE, _DISTANCE, may_be_qualified=True),
    "power": ColumnKind("power_w", POWER_OR_DBM, _POWER, _POWER, may_be_qualified=True),
}


def read_field(table: Path | str | pd.DataFrame, decimal: str | None) -> tuple[str, Floats, Floats]:
    """Reads the table's name, its distances in m (rising) and the mean power at each in W."""
    grid = read_grid(table, heading_score(_KINDS))
    grid = grid.without_rows(grid.hidden_rows())
    if not 1 <= len(grid.lines) <= MAX_ROWS:
        raise InputError(f"{grid.origin} has {len(grid.lines):,} rows. A field takes 1 to {MAX_ROWS:,}.")
    found = find_columns(grid, _KINDS)
    if len(found) < len(_KINDS):
        raise InputError(
            f"{grid.origin} needs one column each of distance and power. "
            "Head them like 'distance (cm)' and 'power (uW)'."
        )
    columns = Values(grid, _KINDS, found, decimal).quantities()
    for values in columns.values():
        grid.refuse(np.isnan(values), "a number is missing. Fill it in, or delete the row.")
        grid.refuse((values < 1e-30) | (values > 1e30), "a value must be above zero. Mend or delete the row.")
    means = pd.Series(columns["power"]).groupby(columns["distance"].round(12)).mean()
    return grid.origin, means.index.to_numpy(dtype=float), np.array(means, dtype=float)
