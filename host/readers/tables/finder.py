"""Finds columns, by what they hold or by the name that a user gives: in tables, logs and captures."""

import re
from collections.abc import Mapping, Sequence
from functools import cache

from ...columns import SOURCES
from ...errors import InputError, suggest
from ...options import either, option
from ...text.cells import Cell, Score, UncomputedFormula, tidy
from ...text.numbers import unit_after_number
from ...units import COUNT
from .grid import Grid
from .headings import (
    CLOCK_UNITS,
    ColumnKind,
    HeadingMatch,
    match_heading,
    same_heading,
    split_per,
    split_unit,
    without_settings,
)

_MANY_NUMBERS = re.compile(r"(\D*\d+\b){5}")  # a row of data, under a wrong separator
_TIME_OF_DAY = re.compile(r"0?[1-9]\d?:\d\d|\d+[-/.]\d+[-/.]\d+[ T]\d+:")


def match_column(heading: str, cells: Sequence[Cell], kind: ColumnKind) -> HeadingMatch | None:
    """Whether a column is of this kind, by its heading alone or with its first cell's unit."""
    unit = next((unit_after_number(cell) for cell in cells[:5] if tidy(cell)), None)
    match = match_heading(heading, kind)
    if match is None and unit and heading:  # 'Sign energy' over '1.9 mJ'
        return match_heading(f"{heading} ({unit})", kind)
    return match


def heading_unit(heading: str, kind: ColumnKind) -> str:
    """The unit in a heading, as it is written. Empty if there is none."""
    match = match_heading(heading, kind)
    return match.unit if match else split_unit(split_per(without_settings(heading))[0], kind.unit)[1]


def heading_score(kinds: Mapping[str, ColumnKind], chosen: Mapping[str, str] | None = None) -> Score:
    """A function that counts how many of the `kinds`, and of the `chosen` headings, a row names."""

    @cache
    def keys(cell: str) -> list[str]:
        if (
            len(cell) >= 100
            or _MANY_NUMBERS.match(cell)
            or not re.match(r"\W*([^\W\d]|[\d.,]+ ?(V|[kM]?Hz) +[^\W\d]{3})", cell)
        ):
            return []
        named = [key for key, heading in (chosen or {}).items() if same_heading(heading, cell)]
        return named + [key for key, kind in kinds.items() if match_heading(cell, kind)][:1]

    return lambda cells: len({key for cell in cells for key in keys(cell)})


def find_columns(
    grid: Grid, kinds: Mapping[str, ColumnKind], chosen: Mapping[str, str] | None = None
) -> dict[str, int]:
    """The index of each kind's column, for those that the grid has.

    `chosen` has the user's own headings, or `none` to leave a kind out. It is None where users cannot choose.
    """
    given = chosen or {}
    found = {
        key: _chosen_column(grid, name) for key, name in given.items() if name.lower() not in ("", "none")
    }

    def free(key: str) -> list[int]:
        if key in found or key in given:
            return []
        return [index for index in range(len(grid.headings)) if index not in found.values()]

    # Our own names come first, so that 'energy_u_j' or 'pin_v' is never taken for something else.
    for key, kind in kinds.items():
        exact = [index for index in free(key) if grid.headings[index].lower() == kind.column]
        exact = [index for index in exact if key != "calls" and index not in grid.hidden_columns]
        if len(exact) == 1 and _can_hold(grid.columns[exact[0]], key, kind):
            found[key] = exact[0]
    for key, kind in kinds.items():
        fitting = [
            index
            for index in free(key)
            if match_column(grid.headings[index], grid.columns[index], kind)
            and _can_hold(grid.columns[index], key, kind)
        ]
        if len(fitting) > 1 and kind.unit is not None:
            fitting = [index for index in fitting if _has_numbers(grid.columns[index])] or fitting
        fitting = [index for index in fitting if index not in grid.hidden_columns] or fitting
        fitting = [index for index in fitting if not is_per_clock(grid.headings[index])] or fitting
        if len(fitting) > 1:
            names = " and ".join(f"{grid.headings[index]!r} (column {index + 1})" for index in fitting)
            offers = either(column_option(grid, {key: index}) for index in fitting)
            remedy = "Keep one" if chosen is None else f"Choose with {offers}"
            raise InputError(f"{grid.origin}: {names} could each be the {key}. {remedy}.")
        if fitting:
            found[key] = fitting[0]
    return found


def is_per_clock(heading: str) -> bool:
    return split_per(heading)[1] in CLOCK_UNITS


def column_option(grid: Grid, choices: Mapping[str, int]) -> str:
    """The option that chooses these columns: by name, or by number where a name is hard to type."""

    def name(index: int) -> str:
        heading = grid.headings[index]
        is_plain = re.fullmatch(r"[^\W\d][\w ()\[\]./-]*", heading) and heading.lower() != "none"
        return heading if is_plain and grid.headings.count(heading) == 1 else str(index + 1)

    return option("columns", {key: name(index) for key, index in choices.items()})


def columns_named(names: Sequence[str], wanted: str) -> list[str]:
    """The closest names, in any case, with or without a unit. `2` also finds `D2`, `CH2` or `Channel 2`."""

    def bare(name: str) -> str:
        return re.sub(r"\s*[(\[][^\d)\]]*[)\]]$", "", name)

    def number(name: str) -> str | None:
        match = re.fullmatch(r"(?:d|di|ch|channel|gpi)?\W*(\d+)\]?", bare(name), re.IGNORECASE)
        return match[1] if match else None

    return (
        [name for name in names if name == wanted.strip()]
        or [name for name in names if same_heading(name, wanted)]
        or [name for name in names if same_heading(re.split(r"[(\[]", name)[0], wanted)]
        or [name for name in names if same_heading(bare(name), wanted)]
        or [name for name in names if same_heading(bare(name).rpartition(".")[2], wanted)]
        or [name for name in names if number(name) is not None and number(name) == number(wanted)]
    )


def find_channel(names: Sequence[str], wanted: str) -> str | None:
    """The one name that `wanted` means."""
    found = columns_named(names, wanted)
    return found[0] if len(found) == 1 else None


def _chosen_column(grid: Grid, wanted: str) -> int:
    if wanted.isdecimal() and wanted not in grid.headings and 0 < int(wanted) <= len(grid.headings):
        return int(wanted) - 1
    found = [grid.headings.index(name) for name in columns_named(grid.headings, wanted)]
    if len(found) > 1:
        raise InputError(f"{grid.origin} has several columns {wanted!r}. Give a number, like {found[0] + 1}.")
    if not found:
        raise InputError(f"{grid.origin} has no column {wanted!r}. {suggest(wanted, grid.headings)}")
    return found[0]


def _has_numbers(cells: Sequence[Cell]) -> bool:
    return any(
        isinstance(cell, UncomputedFormula) or unit_after_number(cell) is not None for cell in cells[:200]
    )


def _can_hold(cells: Sequence[Cell], key: str, kind: ColumnKind) -> bool:
    """Whether the cells suit this kind. A 'Source' of 'battery' or a 'Time' of '14:05' is the user's own."""
    samples = [text for cell in cells[:200] if (text := tidy(cell))]
    if key == "source":
        return all(text.lower() in SOURCES for text in samples)
    if key == "duration":
        return not any(map(_TIME_OF_DAY.match, samples))
    if kind.keywords or kind.unit is None:  # a bad cell among the main quantities is named when it is read
        return True
    if kind.unit == COUNT:
        return all(re.fullmatch(r"\d+([.,]0+)?", text) for text in samples)
    return not samples or _has_numbers(samples)
