"""Reads a harvester's log: time, and either power or both voltage and current."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from ..errors import InputError
from ..text.cells import Cell
from ..tuning.arrays import Floats
from ..units import DAY_S
from .tables.finder import find_columns, heading_score
from .tables.grid import Grid, read_grid
from .tables.values import Values
from .tables.vocabulary import CURRENT, POWER, QUANTITIES, SUPPLY

MAX_SAMPLES = 1_000_000
_TIME_STAMP = re.compile(r"\s*\d{4}-\d\d-\d\d")
_TIME_OF_DAY = re.compile(r"\s*\d\d?:\d\d(:\d\d([.,]\d+)?)?\s*")
_KINDS = {"time": QUANTITIES["duration"], "power": POWER, "voltage": SUPPLY, "current": CURRENT}


@dataclass(frozen=True)
class PowerLog:
    """Each power holds from its time until the next. There is one more time than powers."""

    time_s: Floats
    power_w: Floats

    @property
    def duration_s(self) -> float:
        return float(self.time_s[-1] - self.time_s[0])

    @property
    def mean_w(self) -> float:
        return float(self.power_w @ np.diff(self.time_s)) / self.duration_s


def read_power_log(log: Path | str | pd.DataFrame, decimal: str | None = None) -> PowerLog:
    """Reads a log as power over rising time, in SI units."""
    # Rows that a workbook hides count: without them, their time would get another power.
    grid = read_grid(log, heading_score(_KINDS))
    if not 2 <= len(grid.lines) <= MAX_SAMPLES:
        raise InputError(f"{grid.origin} has {len(grid.lines):,} samples. A log takes 2 to {MAX_SAMPLES:,}.")
    stamps = [cells for cells in grid.columns if _TIME_STAMP.match(str(cells[0]))]
    factors = ["power"] if find_columns(grid, {"power": POWER}) else ["voltage", "current"]
    kinds = {key: _KINDS[key] for key in (factors if stamps else ["time", *factors])}
    found = find_columns(grid, kinds)
    if len(found) < len(kinds):
        raise InputError(
            f"{grid.origin} needs one column of {'power' if stamps or 'time' in found else 'time'}. Head its "
            "columns like 'time (s)' and 'power (uW)', or give voltage and current."
        )
    columns = Values(grid, kinds, found, decimal).quantities()
    if stamps:
        columns["time"] = _stamped_seconds(grid, stamps[0])
    elif _TIME_OF_DAY.fullmatch(str(grid.columns[found["time"]][0])):
        past_midnight = np.diff(columns["time"], prepend=0.0) < -DAY_S / 2
        columns["time"] += DAY_S * np.cumsum(past_midnight)
    time, power = columns["time"], np.prod([columns[key] for key in factors], axis=0)
    grid.refuse(
        ~np.isfinite(time * power), "the time or the power is missing. Fill it in, or delete the row."
    )
    if (np.diff(time) <= 0).all():  # the newest first
        time, power = time[::-1], power[::-1]
    problem = "the time does not rise. Sort the log, or split it if it holds several recordings."
    grid.refuse(np.append(False, np.diff(time) < 0), problem)
    # A meter's offset shows as slightly negative power in the dark; a harvester's diode lets none flow back.
    power = np.maximum(power, 0.0)
    # A logger that is faster than its clock gives several rows one time. They share that step.
    time, steps = np.unique(time, return_inverse=True)
    if len(time) < 2:
        raise InputError(
            f"{grid.origin}: the time does not rise. Give each row its time of day, or its seconds."
        )
    power = (np.bincount(steps, power) / np.bincount(steps))[:-1]
    if not (power > 0).any():
        raise InputError(f"{grid.origin}: the power is never above zero. Check its sign.")
    return PowerLog(time, power)


def _stamped_seconds(grid: Grid, stamps: Sequence[Cell]) -> Floats:
    """Seconds from the first date. A date without a time takes it from the column of the time of day."""
    dates = pd.to_datetime(
        pd.Series(np.array(stamps, dtype=object)), format="ISO8601", utc=True, errors="coerce"
    )
    clocks = [cells for cells in grid.columns if _TIME_OF_DAY.fullmatch(str(cells[0]))]
    if clocks and (dates.dropna() == dates.dropna().dt.normalize()).all():
        texts = pd.Series(list(map(str, clocks[0]))).str.strip().str.replace(",", ".")
        dates += pd.to_timedelta(texts.where(texts.str.count(":") == 2, texts + ":00"), errors="coerce")
    return np.asarray((dates - dates.min()).dt.total_seconds(), dtype=float)
