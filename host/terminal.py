"""Fits tables and sentences to the width of a terminal.

A table that is too wide keeps as many aligned columns as it can. Its headings break over lines and its
longest text wraps. If that is not enough, a row's name gets a line of its own, or columns leave the grid and
follow each row as `heading: cell`. No cell is dropped or cut.
"""

import re
import textwrap
from collections.abc import Sequence
from itertools import zip_longest

Cells = Sequence[str]

_GAP = "  "
_BLANKS = ("", "-")
_NARROWEST_WRAPPED = 24
_SPARSE = 0.3
_WIDE_TEXT = 12
_MOST_NAME_COLUMNS = 3
_PAIRS_PER_LINE = 2
"""So many cells outside the grid are as hard to read as one more line."""


def aligned(rows: Sequence[Cells], text_columns: int) -> list[str]:
    """Sets rows in columns. Those after the `text_columns` hold numbers, and are flush right."""
    from tabulate import tabulate  # a command that prints JSON need not load it

    sides = ["left" if index < text_columns else "right" for index in range(len(rows[0]))]
    return tabulate(rows, tablefmt="plain", colalign=sides, disable_numparse=True).split("\n")


def wrapped(text: str, width: int | None, indent: str = "") -> list[str]:
    """Breaks at spaces, but not between a number and its unit. Lines after the first get the `indent`."""
    if not width or len(text) <= width:
        return [text]
    glued = re.sub(r"(?<=[\d±]) (?=\S{1,8}(?!\S))", "\N{NO-BREAK SPACE}", text)
    lines = textwrap.wrap(
        glued, width, subsequent_indent=indent, break_long_words=False, break_on_hyphens=False
    )
    return [line.replace("\N{NO-BREAK SPACE}", " ") for line in lines] or [""]


def fitted_facts(facts: Sequence[Cells], width: int | None) -> list[str]:
    """Sets names beside their texts, which wrap in their own column."""
    room = width and max(width - max(len(name) for name, _ in facts) - len(_GAP), _NARROWEST_WRAPPED)
    rows = [row for name, text in facts for row in zip_longest([name], wrapped(text, room), fillvalue="")]
    return aligned(rows, 2)


def fitted_table(headings: Cells, rows: Sequence[Cells], text_columns: int, width: int | None) -> list[str]:
    """Gives the plain table if that fits, and else the layout that is easiest to read."""
    lines = aligned([headings, *rows], text_columns)
    if not width or not rows or max(map(len, lines)) <= width:
        return lines
    # A blank first cell continues the row above, so the cells after it would name nothing.
    most_names = min(max(text_columns, 1), _MOST_NAME_COLUMNS) if all(row[0] for row in rows) else 1
    layouts = [
        _NarrowTable(headings, rows, text_columns, width, names) for names in (*range(1, most_names + 1), 0)
    ]
    drawn = [(layout.lines(), layout.loose_cells()) for layout in layouts if layout.fits]
    return min(drawn, key=lambda each: len(each[0]) + each[1] / _PAIRS_PER_LINE)[0]


class _NarrowTable:
    """One way to narrow a table. The first `names` columns stand on a line above their rows."""

    def __init__(
        self, headings: Cells, rows: Sequence[Cells], text_columns: int, width: int, names: int
    ) -> None:
        self._headings, self._rows, self._text_columns = headings, rows, text_columns
        self._width, self._names = width, names
        self._indent = _GAP if names else ""
        self._columns = list(zip(*rows, strict=True))
        self._grid = {index: self._least_width(index) for index in range(names, len(headings))}
        """The width of each column that is still aligned."""
        movable = range(max(names, 1), len(headings))
        leaving = sorted(movable, key=self._readiness_to_leave)
        while not self._make_fit() and leaving:
            del self._grid[leaving.pop()]
        self.fits = not self._grid or self._excess() <= 0
        self._unbreak_headings()
        outside = [index for index in movable if index not in self._grid]
        self._shared = list(filter(self._is_shared, outside))
        self._outside = [index for index in outside if index not in self._shared]

    def loose_cells(self) -> int:
        """Counts the cells that stand in no column."""
        pairs = sum(row[index] not in _BLANKS for row in self._rows for index in self._outside)
        return pairs + len(set(map(self._name, self._rows))) * max(self._names - 1, 0)

    def lines(self) -> list[str]:
        shared = self._pairs(self._rows[0], self._shared)
        lines = _filled(["In every row:", *shared], self._width) if shared else []
        heading, *bodies = self._aligned_rows()
        lines += self._name(self._headings)
        lines += heading
        last_name = None
        for row, body in zip(self._rows, bodies, strict=True):
            if (name := self._name(row)) != last_name:
                lines += name
            lines += self._with_pairs(row, body)
            last_name = name
        return lines

    def _name(self, row: Cells) -> tuple[str, ...]:
        name = _GAP.join(filter(None, row[: self._names]))
        return tuple(textwrap.wrap(name, max(self._width, 1), break_on_hyphens=False))

    def _with_pairs(self, row: Cells, body: list[str]) -> list[str]:
        pairs = self._pairs(row, self._outside)
        if not pairs:
            return body
        if not self._names and not any(row[index] for index in self._grid if index):
            beside = _GAP.join([row[0].ljust(self._grid[0]), *pairs])
            if len(beside) <= self._width:
                return [beside]
        indent = _GAP + (self._indent if body else "")
        return body + [indent + line for line in _filled(pairs, self._width - len(indent))]

    def _aligned_rows(self) -> list[list[str]]:
        """The lines of the grid, for the headings and then for each row."""
        if not self._grid:
            return [[] for _ in range(1 + len(self._rows))]
        blocks: list[list[Cells]] = []
        for row in (self._headings, *self._rows):
            cells = [wrapped(row[index], width) for index, width in self._grid.items()]
            if not blocks:  # headings end on one line, just above their columns
                height = max(map(len, cells))
                cells = [[""] * (height - len(cell)) + cell for cell in cells]
            blocks.append([line for line in zip_longest(*cells, fillvalue="") if any(line)])
        grid = [line for block in blocks for line in block]
        text_columns = sum(index < self._text_columns for index in self._grid)
        lines = iter(aligned(grid, text_columns) if grid else ())
        return [[self._indent + next(lines) for _ in block] for block in blocks]

    def _pairs(self, row: Cells, columns: Sequence[int]) -> list[str]:
        named = ((self._headings[index], row[index]) for index in columns if row[index] not in _BLANKS)
        return [f"{heading}: {cell}" if heading else cell for heading, cell in named]

    def _least_width(self, index: int) -> int:
        return max(1, *map(len, self._columns[index]), _longest_word(self._headings[index]))

    def _is_shared(self, index: int) -> bool:
        return len(self._rows) > 1 and len(set(self._columns[index])) == 1

    def _readiness_to_leave(self, index: int) -> tuple[int, float]:
        """First go columns that say one thing, then sparse ones, wide texts, and numbers from the right."""
        width, filled = self._least_width(index), sum(map(bool, self._columns[index]))
        if self._is_shared(index):
            return 4, width
        if filled < _SPARSE * len(self._rows):
            return 3, -filled
        if index >= self._text_columns:
            return 1, index
        return 2 if width >= _WIDE_TEXT else 0, width

    def _excess(self) -> int:
        gaps = len(_GAP) * (len(self._grid) - 1)
        return len(self._indent) + sum(self._grid.values()) + gaps - self._width

    def _unbreak_headings(self) -> None:
        needs = {index: len(self._headings[index]) - width for index, width in self._grid.items()}
        for index in sorted(needs, key=needs.__getitem__):
            if 0 < needs[index] <= -self._excess():
                self._grid[index] += needs[index]

    def _make_fit(self) -> bool:
        """Whether the grid fits as it is, or with its widest text wrapped."""
        excess = self._excess()
        texts = [index for index in self._grid if index < self._text_columns]
        if excess > 0 and texts:
            widest = max(texts, key=self._grid.__getitem__)
            room = self._grid[widest] - excess
            if room >= max(_NARROWEST_WRAPPED, *map(_longest_word, self._columns[widest])):
                self._grid[widest] = room
        return self._excess() <= 0


def _longest_word(text: str) -> int:
    return max(map(len, wrapped(text, 1)))


def _filled(pairs: Sequence[str], width: int) -> list[str]:
    """Puts as many pairs on a line as fit whole."""
    lines: list[str] = []
    for pair in pairs:
        if lines and len(lines[-1]) + len(_GAP) + len(pair) <= width:
            lines[-1] += _GAP + pair
        else:
            lines += wrapped(pair, max(width, _NARROWEST_WRAPPED), _GAP)
    return lines
