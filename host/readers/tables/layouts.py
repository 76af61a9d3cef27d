"""Tables that are not plainly headings over rows: marked up, on their side, or with a column of units."""

import re
from collections.abc import Sequence
from itertools import zip_longest

from ...text.cells import MAX_COLUMNS, TITLE_ROWS, Cell, NumberWithUnit, Row, Score, tidy
from ...text.numbers import unit_after_number
from .headings import is_unit

_RULE = "-:=+| ─━═┌┬┐├┼┤└┴┘╒╤╕╞╪╡╘╧╛┏┳┓┡╇┩╭╮╰╯"
_EMPHASIS = re.compile(r"(?<![\w*])(\*{1,3}|__|`)(?=\S)([^|*`\n]{1,200}?)(?<=\S)\1(?![\w*])")
_TAGS = re.compile(r"</?(?:sub|b|i|em|strong)>|\[\^\w+\]")


def with_plain_bars(text: str) -> str:
    return text if text.isascii() else text.replace("│", "|").replace("┃", "|")


def without_markup(text: str) -> str:
    """Markdown without its bold, italics, code and footnotes. What is struck out stays no number."""
    if any(mark in text for mark in ("*", "`", "__")):
        text = _EMPHASIS.sub(r"\2", text)
    if "<" in text or "[^" in text:
        text = _TAGS.sub("", re.sub(r"<br ?/?>", " ", text))
    return text


def is_rule(cells: Sequence[Cell]) -> bool:
    """Whether a row is empty, or only a ruled line. The first cell settles that for most."""
    if cells and str(cells[0])[:1].isalnum():
        return False
    return not any(tidy(cell).strip(_RULE) for cell in cells)


def with_wrapped_headings_joined(rows: list[Row]) -> list[Row]:
    """Joins the headings that a reStructuredText grid wraps over the lines between `+---+` and `+===+`."""
    starts = [str(cells[0])[:2] if cells else "" for _, cells in rows[:TITLE_ROWS]]
    if "+=" not in starts or "+-" not in starts[: starts.index("+=")]:
        return rows
    end = starts.index("+=")
    start = max(index for index in range(end) if starts[index] == "+-") + 1
    parts = zip_longest(*(cells for _, cells in rows[start:end]), fillvalue="")
    return [*rows[:start], (rows[start][0], [" ".join(map(tidy, part)) for part in parts]), *rows[end:]]


def joined_tiers(upper: Sequence[str], lower: Sequence[str], score: Score) -> list[str] | None:
    """`mA` across `Idle` and `Busy` -> `Idle (mA)` and `Busy (mA)`. None if `lower` is no second tier."""
    pairs = [(tidy(above), tidy(below)) for above, below in zip_longest(upper, lower, fillvalue="")]
    named = [index for index, (above, _) in enumerate(pairs) if score([above])]
    spread = [
        index for index in named if pairs[index][1] and any(b and not a for a, b in pairs[index + 1 :][:1])
    ]
    if not spread or any(unit_after_number(pairs[index][1]) is not None for index in named):
        return None
    headings, group = [], ""
    for above, below in pairs:
        group = above or (group if below and not is_unit(below.lstrip("@")) else "")
        headings.append(f"{below} ({group})" if below and is_unit(group) else f"{below} {group}".strip())
    return headings


def turned_upright(rows: list[Row], score: Score) -> list[Row] | None:
    """The columns as rows, numbered from 1, if the headings run down the first column."""
    wide = [cells for _, cells in rows[:MAX_COLUMNS] if sum(bool(tidy(cell)) for cell in cells) > 1]
    if not 2 <= len(wide) <= len(rows) <= MAX_COLUMNS:
        return None
    if score(list(map(str, wide[0][1:]))):  # variants called A and C are not amperes and coulombs
        return None
    columns = [row for row in enumerate(zip_longest(*wide, fillvalue=""), 1) if not is_rule(row[1])]
    return list(columns) if columns and score(list(map(str, columns[0][1]))) >= 2 else None


def is_data(cells: Sequence[str]) -> bool:
    """Whether a row is all numbers, or has several that are each followed by their unit."""
    texts = [text for cell in cells if (text := tidy(cell))]
    is_bare = [unit_after_number(text) == "" for text in texts]
    return (
        all(is_bare)
        or sum(bare and is_unit(text) for bare, text in zip(is_bare, texts[1:], strict=False)) > 1
    )


def join_unit_columns(headings: list[str], columns: list[Sequence[Cell]]) -> None:
    """Moves the units in a column headed `Unit` into the cells to its left."""
    for index, heading in enumerate(headings[1:], 1):
        if re.fullmatch(r"(\w+[ _])?units?(\.\d+)?|einheit", heading, re.IGNORECASE):
            units = {cell: tidy(cell) for cell in set(columns[index])}
            if all(is_unit(unit) for unit in units.values() if unit):
                pairs = zip(columns[index - 1], columns[index], strict=True)
                columns[index - 1] = [_with_unit(cell, units[unit]) for cell, unit in pairs]
                columns[index] = [""] * len(columns[index])


def _with_unit(cell: Cell, unit: str) -> Cell:
    if isinstance(cell, int | float):
        return NumberWithUnit(cell, unit)
    return f"{cell} {unit}" if unit_after_number(cell) == "" else cell
