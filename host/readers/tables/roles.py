"""Which column of a table of measurements holds what, and what to say where one is missing."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from ...columns import COLUMNS
from ...errors import InputError, suggest
from ...options import either, option
from ...text.cells import tidy
from ...text.numbers import unit_after_number
from ...tuning.arrays import Floats
from ...units import parse_quantity, unit_scale
from .finder import column_option, is_per_clock
from .grid import Grid
from .headings import is_qualified, match_heading, same_heading, settings_in, split_unit, words_of
from .readings import MOST_DISAGREEMENT, per_call, rivals
from .remarks import unit_in_remarks
from .values import UNIT_CHOICES, Values
from .vocabulary import AMOUNTS, CALL_COUNTS, CLOCK_DIVIDERS, QUANTITIES, READINGS, SETTINGS


@dataclass(frozen=True)
class TableHints:
    columns: Mapping[str, str]
    units: Mapping[str, str]
    fill: Mapping[str, str]
    decimal: str | None
    sheet: str | None
    is_placed: bool = False
    """Rows may lack a clock and a duration, and say where they stand."""


def quantity_named(name: str, keyword: str) -> str:
    for key, quantity in QUANTITIES.items():
        if same_heading(name, key) or same_heading(name, quantity.column):
            return key
    for key, quantity in QUANTITIES.items():
        if (match := match_heading(name, quantity)) and match.whole:
            return key
    raise InputError(f"{option(keyword)}: {name!r} is not a quantity. {suggest(name, QUANTITIES)}")


def prefer_shown_readings(grid: Grid, assigned: dict[str, int], hints: TableHints) -> None:
    """Leaves a workbook's hidden readings out where those that it shows are enough."""
    shown = {
        key for key, index in assigned.items() if index not in grid.hidden_columns or key in hints.columns
    }
    if shown & {"duration", "cycles"} and shown & {"energy", "charge", "current", "power"}:
        for key in set(READINGS) - shown:
            assigned.pop(key, None)


def take_megacycles(grid: Grid, assigned: dict[str, int], hints: TableHints) -> bool:
    """Takes a column `Mclk` for millions of cycles if the clock is given, and says whether it did.

    Otherwise it is the MSP430's clock.
    """
    index = assigned.get("frequency")
    if index is None or "frequency" not in hints.fill or "frequency" in hints.columns or "cycles" in assigned:
        return False
    heading = grid.headings[index]
    has_unit = any(map(unit_after_number, grid.columns[index][:5])) or unit_in_remarks(
        grid.remarks, heading, QUANTITIES["frequency"]
    )
    if heading.lower() != "mclk" or has_unit or "frequency" in units_by_quantity(grid, assigned, hints.units):
        return False
    assigned["cycles"] = assigned.pop("frequency")
    return True


def confirm_megacycles(grid: Grid, assigned: Mapping[str, int], numbers: Mapping[str, Floats]) -> None:
    ratio = numbers["cycles"] / numbers["frequency"] / numbers.get("duration", np.nan)
    if not (np.abs(ratio - 1) < MOST_DISAGREEMENT).any():
        offers = either(option("units", {"frequency": unit}) for unit in UNIT_CHOICES["Hz"])
        raise InputError(
            f"{grid.origin}: column {grid.headings[assigned['cycles']]!r} has no unit. If it counts millions "
            f"of cycles, head it 'Mcycles'. If it is the clock, give {offers}."
        )


def with_filled_columns(grid: Grid, assigned: dict[str, int], fill: Mapping[str, str]) -> Grid:
    """Adds the columns that the table lacks: from `fill`, or from a heading such as `Current at 3.3 V`."""
    values = {key: value for key, value in fill.items() if key not in assigned}
    for heading in [grid.headings[assigned[key]] for key in READINGS if key in assigned]:
        for key, stated in settings_in(heading).items():
            unit = QUANTITIES[key].unit or ""
            value = stated if key in assigned else values.setdefault(key, stated)
            if unit_after_number(value) and parse_quantity(value, unit) != parse_quantity(stated, unit):
                raise InputError(
                    f"{grid.origin}: column {heading!r} is for {stated}, not {value}. Choose another "
                    f"with {option('columns')}, or leave the {key} out of {option('fill')}."
                )
    for key, value in values.items():
        assigned[key] = len(grid.headings)
        grid = replace(
            grid,
            headings=[*grid.headings, key],
            columns=[*grid.columns, [value] * len(grid.lines)],
            filled_columns=grid.filled_columns | {assigned[key]},
        )
    return grid


def require_columns(grid: Grid, assigned: Mapping[str, int]) -> None:
    for key in SETTINGS:
        if key not in assigned:
            raise missing_column(grid, assigned, [key], may_fill=True)
    if not assigned.keys() & {"energy", "charge", "current", "power"}:
        raise missing_column(grid, assigned, ["energy", "current", "power"], may_fill=False)


def missing_column(grid: Grid, assigned: Mapping[str, int], keys: list[str], may_fill: bool) -> InputError:
    """The error for a table that has none of these quantities, with the columns that could hold one."""

    def has_unit(index: int, unit: str) -> bool:
        written = unit_after_number(grid.columns[index][0]) or split_unit(grid.headings[index], unit)[1]
        return bool(written and unit_scale(written, unit))

    offers = [
        column_option(grid, {key: index})
        for key in keys
        for index, heading in enumerate(grid.headings)
        if index not in assigned.values()
        and not is_qualified(heading)
        and has_unit(index, QUANTITIES[key].unit or "")
    ]
    own = grid.headings[: len(grid.headings) - len(grid.filled_columns)]
    listed = ", ".join(repr(heading[:40]) for heading in own[:20] if heading)
    remedy = f"Name the column with {either(offers or [option('columns', {key: 'HEADING'}) for key in keys])}"
    if may_fill:
        remedy += f", or give every row one value and its unit with {option('fill', {keys[0]: 'VALUE'})}"
    return InputError(
        f"{grid.origin} has no column for the {either(keys)}; its headings are {listed}. {remedy}."
    )


def units_by_quantity(grid: Grid, assigned: Mapping[str, int], units: Mapping[str, str]) -> dict[str, str]:
    by_quantity = {}
    for name, unit in units.items():
        named = [key for key, index in assigned.items() if same_heading(grid.headings[index], name)]
        by_quantity[named[0] if named else quantity_named(name, "units")] = unit
    return by_quantity


def restating_columns(grid: Grid, assigned: Mapping[str, int], values: Values, clock_hz: Floats) -> set[int]:
    """The user's columns that are no condition of a measurement, though they vary. They are left empty."""
    found = _margin_columns(grid)
    for key in READINGS:
        is_per_call = key in AMOUNTS and key in assigned and per_call(grid.headings[assigned[key]])
        for index in rivals(grid, assigned, key):
            heading = grid.headings[index]
            if index in grid.hidden_columns or is_per_clock(heading) or is_per_call or per_call(heading):
                found.add(index)
    all_per_call = all(values.per[key] for key in AMOUNTS if key in assigned)
    for index, heading in enumerate(grid.headings):
        name = "".join(words_of(heading))
        if index in assigned.values():
            continue
        is_count = CALL_COUNTS.fullmatch(name) and all_per_call and assigned.keys() & AMOUNTS
        if is_count or (CLOCK_DIVIDERS.fullmatch(name) and _divides(values.unknown(index), clock_hz)):
            found.add(index)
    return found


def _margin_columns(grid: Grid) -> set[int]:
    """Notes beside the table: columns with no heading, which an empty column parts from it."""
    own = range(len(grid.headings) - len(grid.filled_columns))
    headed = [index for index in own if grid.headings[index]] or [0]
    gaps = [index for index in own if not grid.headings[index] and not any(map(tidy, grid.columns[index]))]
    return {
        index for index in own if any(index < gap < headed[0] or headed[-1] < gap < index for gap in gaps)
    }


def _divides(dividers: Floats | list[str | None], clock_hz: Floats) -> bool:
    """Whether all these clocks come from one source."""
    if isinstance(dividers, list):
        return False
    return bool(np.allclose(dividers * clock_hz, dividers[0] * clock_hz[0], rtol=0.02))


def other_columns(grid: Grid, assigned: Mapping[str, int]) -> dict[int, str]:
    """The user's other columns by index, under names that clash with none of ours."""
    names: dict[int, str] = {}
    for index, heading in enumerate(grid.headings):
        cells = grid.columns[index]
        if index in assigned.values() or not any(map(tidy, cells)):
            continue
        unnamed = re.fullmatch(r"|Unnamed: 0|#|index|no\.?|nr\.?|row", heading, re.I)
        if unnamed and all(tidy(cell).isdecimal() for cell in cells) and len(set(cells)) == len(cells):
            continue  # row numbers
        taken = heading in COLUMNS or heading == "current_a" or heading in names.values()
        names[index] = f"{heading or 'column'}_{index + 1}" if taken or not heading else heading
    return names
