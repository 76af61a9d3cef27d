"""Files and DataFrames as headings over columns of cells, with titles and empty rows left behind."""

import csv
import io
import re
from bisect import bisect_left
from collections.abc import Sequence, Set
from dataclasses import dataclass, replace
from itertools import zip_longest
from operator import itemgetter
from os import PathLike

import pandas as pd

from ...errors import InputError
from ...files import as_path
from ...text.cells import (
    MAX_COLUMNS,
    TITLE_ROWS,
    WHITESPACE,
    Cell,
    Row,
    Score,
    as_cell,
    find_separator,
    split_rows,
    tidy,
)
from ...text.decoding import decode
from ...text.numbers import unit_after_number
from ...tuning.arrays import Flags
from .headings import find_headings, is_unit_row
from .layouts import (
    is_data,
    is_rule,
    join_unit_columns,
    joined_tiers,
    turned_upright,
    with_plain_bars,
    with_wrapped_headings_joined,
    without_markup,
)
from .workbook import ZIP_MAGIC, read_sheet

MAX_TEXT_BYTES = 200_000_000
MAX_ROWS = 2_000_000
SECTION = "section"
"""The column that tells blocks of rows apart by the titles above their repeated headings."""

_COMMENT = re.compile(r"\s*(#(\s|$)|#[^\W\d]+\s|//)")


@dataclass(frozen=True)
class Grid:
    origin: str
    headings: list[str]
    columns: list[Sequence[Cell]]
    lines: list[int]
    # The decimal mark to take where no cell proves one. Semicolons and tabs come with either.
    usual_mark: str | None = "."
    remarks: Sequence[str] = ()  # titles, comments and notes
    hidden_lines: frozenset[int] = frozenset()
    hidden_columns: frozenset[int] = frozenset()
    filled_columns: frozenset[int] = frozenset()  # those that an option gave
    line_name: str = "line"  # 'column' in a table on its side

    def without_rows(self, rows: Set[int]) -> "Grid":
        if not rows:
            return self
        kept = [row for row in range(len(self.lines)) if row not in rows]
        columns: list[Sequence[Cell]] = [[cells[row] for row in kept] for cells in self.columns]
        return replace(self, columns=columns, lines=[self.lines[row] for row in kept])

    def hidden_rows(self) -> set[int]:
        """The rows that a workbook hides. Refuses one that hides all."""
        if not self.hidden_lines:
            return set()
        hidden = {row for row, line in enumerate(self.lines) if line in self.hidden_lines}
        if len(hidden) == len(self.lines):
            raise InputError(
                f"{self.origin} has only hidden rows. Show those that count, or clear the filter."
            )
        return hidden

    def place(self, row: int, column: int | None = None) -> str:
        where = f"{self.origin}, {self.line_name} {self.lines[row]}"
        across = "column" if self.line_name == "line" else "row"
        return where if column is None else f"{where}, {across} {self.headings[column]!r}"

    def refuse(self, wrong: Flags, problem: str, column: int | None = None) -> None:
        """Raises an error that names the first row that is `wrong`, if there is one."""
        if wrong.any():
            raise InputError(f"{self.place(int(wrong.argmax()), column)}: {problem}")


def read_grid(source: PathLike[str] | str | pd.DataFrame, score: Score, sheet: str | None = None) -> Grid:
    """Reads a table. Its headings are the row to which `score` gives most."""
    if isinstance(source, pd.DataFrame):
        return _from_frame(source)
    path = as_path(source)
    try:
        with path.open("rb") as file:
            content = file.read(8) if path.is_file() else b""
            if content.startswith(ZIP_MAGIC):
                name, rows, lines, columns = read_sheet(path, sheet, lambda rows: _sheet_score(rows, score))
                empty = Grid(
                    f"{path}, sheet {name!r}", [], [], [], hidden_lines=lines, hidden_columns=columns
                )
                return _from_rows(empty, rows, score)
            if path.stat().st_size <= MAX_TEXT_BYTES:
                content += file.read(MAX_TEXT_BYTES)
            if file.read(1):
                raise InputError(
                    f"{path} is over {MAX_TEXT_BYTES // 10**6} MB, the limit for a table. "
                    "If it is a meter's capture, use 'jouletune import'."
                )
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Give a run folder or a table.") from None
    decoded = decode(content)
    if decoded is None:
        raise InputError(f"{path} is neither text nor an xlsx workbook. Save it as CSV or xlsx.")
    try:
        return _from_text(str(path), decoded.text, score)
    except csv.Error as error:
        raise InputError(f"{path} is not a table ({error}). Check that every quote is closed.") from None


def _from_frame(frame: pd.DataFrame) -> Grid:
    if any(name is not None and name not in frame.columns for name in frame.index.names):
        frame = frame.reset_index()
    columns: list[Sequence[Cell]] = [
        list(map(as_cell, column.astype(object).where(column.notna(), None).tolist()))
        for _, column in frame.items()
    ]
    return Grid("The DataFrame", list(map(str, frame.columns)), columns, list(range(1, len(frame) + 1)))


def _from_text(origin: str, text: str, score: Score) -> Grid:
    if text.count("\n") > MAX_ROWS:
        raise _too_large(origin)
    if re.search(r"<t[dh][ >]", text[:100_000]):
        raise InputError(
            f"{origin} has its table in HTML. Paste it from a browser into a spreadsheet, and save that."
        )
    text = with_plain_bars(text)
    separator = find_separator(text[:100_000].split("\n"), score)
    if separator == "|":
        text = without_markup(text)
    table: list[Row] = list(split_rows(io.StringIO(text), separator))
    empty = Grid(origin, [], [], [], None if separator in (";", "\t") else ".")
    return _from_rows(empty, with_wrapped_headings_joined(table), score, separator)


def _top(rows: list[Row]) -> list[list[str]]:
    """The rows among which the headings must be, as text."""
    return [list(map(str, cells)) for _, cells in rows[:TITLE_ROWS]]


def _sheet_score(rows: list[Row], score: Score) -> int:
    return max(map(score, _top(turned_upright(rows, score) or []) + _top(rows)), default=0)


def _too_large(origin: str) -> InputError:
    return InputError(
        f"{origin} is past a table's limit of {MAX_ROWS:,} rows and {MAX_COLUMNS:,} columns. "
        "If it is a meter's capture, use 'jouletune import'."
    )


def _no_headings(origin: str) -> InputError:
    return InputError(
        f"{origin} has no row of headings. Put one on top that names each column and its unit, "
        "with a row for each measurement under it."
    )


def _from_rows(grid: Grid, rows: list[Row], score: Score, separator: str = ",") -> Grid:
    """Fills an empty grid."""
    if len(rows) > MAX_ROWS or max(map(len, map(itemgetter(1), rows)), default=0) > MAX_COLUMNS:
        raise _too_large(grid.origin)
    rows = [row for row in rows if not is_rule(row[1])]
    if not rows:
        raise InputError(
            f"{grid.origin} is empty. Give a table with a row of headings and a row a measurement."
        )
    scores = _scores(rows, score, grid.hidden_lines)
    if max(scores) < 2 and (upright := turned_upright(rows, score)):
        grid = replace(
            grid,
            line_name="column",
            hidden_lines=frozenset(index + 1 for index in grid.hidden_columns),
            hidden_columns=frozenset(),
        )
        rows = upright
        scores = _scores(rows, score, grid.hidden_lines)
    headings, taken = find_headings(_top(rows), scores)
    if is_data(_top(rows)[taken.start]):
        raise _no_headings(grid.origin)
    top = _top(rows)[taken.start :]
    if taken.stop - taken.start == 1 < len(top) and (tiers := joined_tiers(top[0], top[1], score)):
        headings, taken = tiers, slice(taken.start, taken.stop + 1)
    body, remarks, sections = _body(grid, rows, taken, score, separator)
    if not body:
        raise InputError(f"{grid.origin} has headings but no rows under them. Add the measurements.")
    for line, cells in body:
        if len(cells) > len(headings) and any(map(tidy, cells[len(headings) :])):
            if not any(scores):
                raise _no_headings(grid.origin)
            raise InputError(
                f"{grid.origin}, line {line} has {len(cells)} cells under {len(headings)} headings. "
                "Give every column a heading; with decimal commas, separate the cells by semicolons."
            )
    columns: list[Sequence[Cell]] = list(zip_longest(*map(itemgetter(1), body), fillvalue=""))
    columns = (columns + [[""] * len(body)] * len(headings))[: len(headings)]
    join_unit_columns(headings, columns)
    lines = [line for line, _ in body]
    if len(set(sections.values())) > 1:
        starts, titles = list(sections), list(sections.values())
        headings.append(SECTION)
        columns.append([titles[bisect_left(starts, line) - 1] for line in lines])
    return replace(grid, headings=headings, columns=columns, lines=lines, remarks=remarks)


def _scores(rows: list[Row], score: Score, hidden_lines: frozenset[int]) -> list[int]:
    """How much each of the top rows looks like the headings."""
    top = _top(rows)
    scores = [0 if row[0] in hidden_lines else score(cells) for row, cells in zip(rows, top, strict=False)]
    of_several = [points if _filled(cells) > 1 else 0 for cells, points in zip(top, scores, strict=True)]
    if max(of_several) == max(scores):  # a title may name a quantity too
        scores = of_several
    best = scores.index(max(scores))
    if _COMMENT.match(top[best][0]):  # a comment may be the headings, but yields to any that are none
        plain = [0 if _COMMENT.match(cells[0]) else points for cells, points in zip(top, scores, strict=True)]
        later = zip(top[best:], plain[best:], strict=True)
        if any(points and len(cells) > 1 and not _has_number(cells) for cells, points in later):
            scores, best = plain, plain.index(max(plain))
    # Bare units name quantities too, but the words above them say which.
    if best and scores[best - 1] and is_unit_row(top[best]) and _filled(top[best - 1]) >= _filled(top[best]):
        scores[best - 1] = scores[best]
    return scores


def _filled(cells: Sequence[Cell]) -> int:
    return sum(bool(tidy(cell)) for cell in cells)


def _text(cells: Sequence[Cell], joint: str = ", ") -> str:
    return joint.join(filter(None, map(tidy, cells)))


def _body(
    grid: Grid, rows: list[Row], taken: slice, score: Score, separator: str
) -> tuple[list[Row], list[str], dict[int, str]]:
    """The rows of data; the titles and comments; and by the line of each row of headings, its title."""
    line, headings = rows[taken.start]
    is_barred, joint = separator == "|", " " if separator == WHITESPACE else ", "
    repeats = [cells for _, cells in rows[taken]]
    named = [index for index, heading in enumerate(headings) if score([str(heading)])]
    key = named[0] if named else 0
    remarks = [_text(cells, joint) for _, cells in rows[: taken.start]]
    sections = {line: _title(rows, taken.start)}
    body = []
    is_inside = True
    for index in range(taken.stop, len(rows)):
        line, cells = row = rows[index]
        has_number = key < len(cells) and str(cells[key])[:1].isdigit()
        if is_inside and has_number and not str(cells[0]).lstrip().startswith(("#", "//")):
            body.append(row)  # as nearly every row is
        elif cells in repeats:  # pasted tables repeat their headings
            is_inside = True
            if cells == headings and (title := _title(rows, index)):
                sections[line] = title
                if body and body[-1] is rows[index - 1]:
                    body.pop()
        elif _COMMENT.match(str(cells[0])) or (is_barred and len(cells) == 1 < len(headings)):
            remarks.append(_text(cells, joint))
            # In Markdown, a table ends where prose starts.
            is_inside = is_inside and not (is_barred and _starts_table(rows, index + 1))
        elif named and line not in grid.hidden_lines and _is_other_headings(cells, score, key):
            raise InputError(
                f"{grid.origin}, {grid.line_name} {line} starts a second table, with other headings. "
                "Give each table a file of its own."
            )
        elif is_inside:
            body.append(row)
            if _filled(cells) == 1:
                remarks.append(_text(cells, joint))
    return body, remarks[:TITLE_ROWS], sections


def _starts_table(rows: list[Row], index: int) -> bool:
    return any(len(cells) > 1 and not _has_number(cells) for _, cells in rows[index : index + 1])


def _has_number(cells: Sequence[Cell]) -> bool:
    return any(unit_after_number(cell) is not None for cell in cells)


def _is_other_headings(cells: Sequence[Cell], score: Score, key: int) -> bool:
    """Whether a row of words names two quantities, or one in the column `key`, where numbers should be."""
    if _filled(cells) < 2 or _has_number(cells):
        return False
    texts = list(map(str, cells))
    return score(texts) > 1 or score(texts[key : key + 1]) > 0


def _title(rows: list[Row], index: int) -> str:
    """The one cell of text in the row above, if that is all it has."""
    above = rows[index - 1][1] if index else []
    return _text(above).strip("#/: ") if _filled(above) == 1 and not _has_number(above) else ""
