"""Run folders, users' tables and DataFrames, as one table of measurements."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ...columns import COLUMNS, LIFETIME, MEAN_CURRENT, TARGET_FAILURES, Status
from ...errors import InputError
from ...files import as_path
from ...options import either, option
from ...runs import read_run
from ...text.cells import Cell, UncomputedFormula, tidy
from ...text.numbers import decimal_mark, unit_after_number
from ...tuning.arrays import Floats
from ...units import unit_scale
from .finder import find_columns, heading_score, heading_unit
from .grid import Grid, read_grid
from .readings import Readings, make_one_job
from .roles import (
    TableHints,
    confirm_megacycles,
    missing_column,
    other_columns,
    prefer_shown_readings,
    quantity_named,
    require_columns,
    restating_columns,
    take_megacycles,
    units_by_quantity,
    with_filled_columns,
)
from .values import UNIT_CHOICES, Values
from .vocabulary import QUANTITIES, READINGS, SETTINGS, SUMMARY, UNCERTAINTIES
from .wide import with_settings_as_rows

DataSource = PathLike[str] | str | pd.DataFrame
PLACE = "place in the file"

_NUMBER_START = re.compile(r"\W*\d")
_GOOD = frozenset({"ok", "okay", "pass", "passed", "good", "valid", "done", "success", "true", "yes", "✓"})
# Wide of any microcontroller, but not of a slip by a factor of 1000 or more.
_PLAUSIBLE = {"supply": (0.1, 100.0), "frequency": (100.0, 2e10)}
_MOST_COUNT = 1e18


def read_measurements(
    data: DataSource | Sequence[DataSource],
    *,
    columns: Mapping[str, str] | None = None,
    units: Mapping[str, str] | None = None,
    fill: Mapping[str, str] | None = None,
    decimal: str | None = None,
    sheet: str | None = None,
) -> pd.DataFrame:
    """Reads data as the columns of measurements.csv that it has, then `current_a` and the user's own, in SI.

    `columns` says which heading holds a quantity ({"supply": "Vbat"}), `units` gives a missing unit
    ({"current": "mA"}), and `fill` a value for a column that is absent ({"supply": "3.3 V"}). `decimal` is
    "point" or "comma". `source` and `status` are always there; a row that is not `ok` has no readings.
    """
    hints = _hints(columns, units, fill, decimal, sheet)
    sources = [data] if isinstance(data, PathLike | str | pd.DataFrame) else data
    with np.errstate(all="ignore"):  # what overflows or divides by zero is refused, or flagged
        tables = [_read_one(source, hints) for source in sources]
    if not tables:
        raise InputError("No data was given. Name a run folder or a table.")
    table = pd.concat(tables, ignore_index=True)
    known = [name for name in (*COLUMNS, "current_a") if name in table]
    return table[known + [name for name in table.columns if name not in known]]


def read_placed(source: DataSource, **options: Any) -> pd.DataFrame:
    """As `read_measurements`, with a column `PLACE` for messages. A sleeping chip's row needs no clock."""
    with np.errstate(all="ignore"):
        table = _read_one(source, replace(_hints(**options), is_placed=True))
    if PLACE not in table:
        table[PLACE] = [f"{source}, window {row + 1}" for row in range(len(table))]
    return table


def _hints(
    columns: Mapping[str, str] | None = None,
    units: Mapping[str, str] | None = None,
    fill: Mapping[str, str] | None = None,
    decimal: str | None = None,
    sheet: str | None = None,
) -> TableHints:
    decimal_mark(decimal)  # refuses another word, even for a table with no numbers in text
    return TableHints(
        {quantity_named(key, "columns"): heading for key, heading in (columns or {}).items()},
        units or {},
        {quantity_named(key, "fill"): str(value) for key, value in (fill or {}).items()},
        decimal,
        sheet,
    )


def _read_one(source: DataSource, hints: TableHints) -> pd.DataFrame:
    if isinstance(source, pd.DataFrame):
        if source.empty:
            raise InputError("The DataFrame is empty. Give one with a row a measurement.")
    elif as_path(source).name == "run.json":
        return read_run(as_path(source).parent).measurements
    elif as_path(source).is_dir():
        return read_run(as_path(source)).measurements
    score = heading_score({key: QUANTITIES[key] for key in SETTINGS + READINGS}, hints.columns)
    grid = read_grid(source, score, hints.sheet)
    grid = with_settings_as_rows(grid, hints.fill.keys(), hints.columns.values())
    assigned = find_columns(grid, QUANTITIES, hints.columns)
    prefer_shown_readings(grid, assigned, hints)
    clock_as_cycles = take_megacycles(grid, assigned, hints)
    grid = _without_hidden_rows(grid, assigned)
    grid = _without_remarks(grid, assigned)
    grid = with_filled_columns(grid, assigned, hints.fill)
    if hints.is_placed and "frequency" not in assigned:
        grid = with_filled_columns(grid, assigned, {"frequency": "0 Hz"})
    require_columns(grid, assigned)
    values = Values(grid, QUANTITIES, assigned, hints.decimal)
    units = units_by_quantity(grid, assigned, hints.units)
    numbers = values.quantities({"cycles": "M"} | units if clock_as_cycles else units)
    for key in SETTINGS:
        stopped = (np.nan_to_num(numbers[key]) == 0) & (hints.is_placed and key == "frequency")
        given, rows = grid.without_rows(set(np.flatnonzero(stopped).tolist())), ~stopped
        numbers[key][rows] = _checked_setting(given, key, assigned[key], numbers[key][rows], units.get(key))
    if clock_as_cycles:
        confirm_megacycles(grid, assigned, numbers)

    labels = {key: values.names(index) for key, index in assigned.items() if key not in numbers}
    nothing: list[str | None] = [None] * len(grid.lines)
    labels["source"] = [(text or "imported").lower() for text in labels.get("source", nothing)]
    status = np.array(list(map(_status, labels.pop("status", nothing))), dtype=object)
    for key in set(READINGS) & set(numbers):
        problem = f"the {key} is negative. Correct it, or empty the cell if the measurement failed."
        grid.refuse((numbers[key] < 0) & (status == Status.OK), problem, assigned[key])
    make_one_job(
        Readings(grid, assigned, hints.columns, numbers, values.per), status == Status.OK, hints.decimal
    )
    if "energy" in numbers and "duration" not in numbers:
        raise missing_column(grid, assigned, ["duration", "cycles"], may_fill=True)
    # In a run's own table, the mean current is that of whole periods, and not a window's.
    has_means = (
        "image" in assigned
        and "current" in assigned
        and grid.headings[assigned["current"]] == MEAN_CURRENT
        and "energy" in numbers
        and LIFETIME in labels.get("operation", ())
    )
    means_a = np.full(len(status), np.nan)
    if has_means:
        means_a = np.where(status == Status.OK, numbers.pop("current"), np.nan)
    _flag_rows_without_readings(numbers, status, current_is_enough=hints.is_placed)
    status[means_a > 0] = Status.OK.value

    table = pd.DataFrame({"status": pd.Series(status, dtype="str")})
    for key, texts in labels.items():
        table[key] = (
            pd.Series(texts, dtype=object).astype("str").where(pd.notna(np.array(texts, dtype=object)))
        )
    for key, column in numbers.items():
        name = QUANTITIES[key].column
        if COLUMNS.get(name) == "Int64" and key in assigned:
            grid.refuse(
                np.abs(column) > _MOST_COUNT, "the count is absurdly large. Correct it.", assigned[key]
            )
        table[name] = pd.Series(column).round().astype("Int64") if COLUMNS.get(name) == "Int64" else column
    if has_means:
        table[MEAN_CURRENT] = means_a
    restating = restating_columns(grid, assigned, values, numbers["frequency"])
    for index, name in other_columns(grid, assigned).items():
        table[name] = np.nan if index in restating else values.unknown(index)
    if hints.is_placed:
        table[PLACE] = [grid.place(row) for row in range(len(table))]
    return table


def _without_hidden_rows(grid: Grid, assigned: Mapping[str, int]) -> Grid:
    """Drops a workbook's hidden rows.

    One that failed stays, since hiding it does not make its setting work.
    """
    hidden = grid.hidden_rows()
    if "status" in assigned:
        statuses = grid.columns[assigned["status"]]
        hidden = {row for row in hidden if _status(tidy(statuses[row]) or None) not in TARGET_FAILURES}
    return grid.without_rows(hidden)


def _starts_number(cell: Cell) -> bool:
    return not isinstance(cell, str) or isinstance(cell, UncomputedFormula) or bool(_NUMBER_START.match(cell))


def _without_remarks(grid: Grid, assigned: Mapping[str, int]) -> Grid:
    """Drops notes and totals: rows without a whole setting that say 'Total' or have no reading."""
    settings = [grid.columns[assigned[key]] for key in SETTINGS if key in assigned]
    readings = [grid.columns[assigned[key]] for key in READINGS if key in assigned]
    words = {cell for cells in settings for cell in set(cells) if not _starts_number(cell)}
    doubtful = {row for cells in settings for row, cell in enumerate(cells) if cell in words}
    # A total under a table can also sum the settings.
    doubtful.add(len(grid.lines) - 1)
    remarks = {
        row
        for row in doubtful
        if _is_summary(grid, row, settings)
        or not (
            any(_starts_number(cells[row]) for cells in readings)
            or all(_starts_number(cells[row]) for cells in settings)
        )
    }
    if not remarks or len(remarks) == len(grid.lines):
        return grid
    return grid.without_rows(remarks)


def _is_summary(grid: Grid, row: int, settings: Sequence[Sequence[Cell]]) -> bool:
    cells = next((cells for cells in grid.columns if tidy(cells[row])), None)
    if cells is None or not SUMMARY.fullmatch(tidy(cells[row])):
        return False
    # A variant may be called 'sum', but then it has other rows, and each has its setting.
    return cells.count(cells[row]) == 1 or not all(_starts_number(column[row]) for column in settings)


def _checked_setting(grid: Grid, key: str, index: int, numbers: Floats, given: str | None) -> Floats:
    low, high = _PLAUSIBLE[key]
    grid.refuse(np.isnan(numbers), f"the {key} is missing. Fill it in on every row.", index)
    wrong = (numbers < low) | (numbers > high)
    if wrong.any():
        row = int(wrong.argmax())
        unit = QUANTITIES[key].unit or ""
        as_written = numbers / (
            unit_scale(given or heading_unit(grid.headings[index], QUANTITIES[key]), unit) or 1
        )
        offers = [
            option("units", {key: choice})
            for choice in UNIT_CHOICES[unit]
            if not unit_after_number(grid.columns[index][row])
            and (np.clip(scaled := as_written * (unit_scale(choice, unit) or 1), low, high) == scaled).all()
        ]
        raise InputError(
            f"{grid.place(row, index)}: {numbers[row]:g} {unit} cannot be a {key}. "
            f"Correct the cell{f', or the unit with {either(offers)}' if offers else ''}."
        )
    # 8.192 MHz and 8192 kHz must be the same float, for rows are grouped by their settings.
    distinct, places = np.unique(numbers, return_inverse=True)
    return np.array([float(f"{value:.14g}") for value in distinct])[places]


@lru_cache(maxsize=256)
def _status(text: str | None) -> str:
    return Status.OK.value if text is None or text.lower() in _GOOD else text.lower()


def _flag_rows_without_readings(
    numbers: dict[str, Floats], status: NDArray[np.object_], current_is_enough: bool
) -> None:
    if "current" in numbers and "energy" in numbers and np.isnan(numbers["energy"]).all():
        del numbers["energy"], numbers["duration"]  # headings over empty columns
    needed = ("energy", "duration") if "energy" in numbers else ("current",)
    usable = np.all([np.isfinite(numbers[key]) & (numbers[key] > 0) for key in needed], axis=0)
    if current_is_enough and "current" in numbers:
        usable |= np.isfinite(numbers["current"]) & (numbers["current"] > 0)
    status[~usable & (status == Status.OK)] = Status.NO_VALUE.value
    for key in {*READINGS, *UNCERTAINTIES} & set(numbers):
        numbers[key] = np.where(status == Status.OK, numbers[key], np.nan)
