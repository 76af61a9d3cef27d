"""Tables with a column for each clock or supply, as a row for each reading."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from ...text.cells import Cell, tidy
from ...text.numbers import unit_after_number
from ...units import unit_scale
from .finder import columns_named, match_column
from .grid import Grid
from .headings import settings_in, split_per, without_settings
from .vocabulary import QUANTITIES, READINGS

READING = "reading"
"""The heading of what stood under bare settings, such as `8 MHz`."""


def with_settings_as_rows(grid: Grid, filled: Collection[str], chosen: Collection[str]) -> Grid:
    """Stacks columns such as `Current at 1.8 V` and `Current at 3.3 V`, unless the user has chosen one."""
    stated = {
        index: settings for index, heading in enumerate(grid.headings) if (settings := settings_in(heading))
    }
    blocks: dict[tuple[tuple[str, str], ...], dict[str, int]] = {}
    for index, settings in stated.items():
        if index not in grid.hidden_columns:
            block = blocks.setdefault(tuple(sorted(settings.items())), {})
            if block.setdefault(without_settings(grid.headings[index]) or READING, index) != index:
                return grid
    shapes = {(tuple(key for key, _ in settings), frozenset(block)) for settings, block in blocks.items()}
    if len(blocks) < 2 or len(shapes) > 1:
        return grid
    keys, names = shapes.pop()[0], list(next(iter(blocks.values())))
    others = [index for index in range(len(grid.headings)) if index not in stated]
    originals = [grid.headings[index] for index in stated]
    is_chosen = any(
        name.isdecimal() or (columns_named(originals, name) and not columns_named(names, name))
        for name in chosen
    )
    if is_chosen or any(key in filled or _has_column(grid, others, key) for key in keys):
        return grid
    # An empty cell is a setting that was not measured.
    places = [
        (row, dict(settings), block)
        for row in range(len(grid.lines))
        for settings, block in blocks.items()
        if any(tidy(grid.columns[index][row]).strip("-") for index in block.values())
    ]
    if not places:
        return grid
    columns: list[Sequence[Cell]] = [[grid.columns[index][row] for row, _, _ in places] for index in others]
    columns += [[settings[key] for _, settings, _ in places] for key in keys]
    columns += [[grid.columns[block[name]][row] for row, _, block in places] for name in names]
    return replace(
        grid,
        headings=[
            *(grid.headings[index] for index in others),
            *keys,
            *map(_named, names, columns[-len(names) :]),
        ],
        columns=columns,
        lines=[grid.lines[row] for row, _, _ in places],
        hidden_columns=frozenset(at for at, index in enumerate(others) if index in grid.hidden_columns),
    )


def _named(name: str, cells: Sequence[Cell]) -> str:
    """Names a stacked column. Under bare settings, only the cells' unit says what was measured."""
    unit = split_per(unit_after_number(cells[0]) or "")[0] if name == READING else ""
    return next((key for key in READINGS if unit and unit_scale(unit, QUANTITIES[key].unit or "")), name)


def _has_column(grid: Grid, indices: Sequence[int], key: str) -> bool:
    return any(match_column(grid.headings[index], grid.columns[index], QUANTITIES[key]) for index in indices)
