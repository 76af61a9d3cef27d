"""The parser of all typed numbers, in cells and options: either decimal mark, grouped digits, a unit."""

import math
import re
from collections.abc import Callable, Iterable
from functools import cached_property

from ..errors import InputError
from .cells import Cell, NumberWithUnit, UncomputedFormula, tidy

_MARKS = {"point": ".", "comma": ","}
_CELL = re.compile(r"['~≈]?([-+]?) ?((?:\d|[.,]\d)(?:[\d.,]|[ '_](?=\d{3}))*)([eE][-+]?\d+)? *(\D*)")
_CLOCK_TIME = re.compile(r"(\d{1,9}):(\d\d):(\d\d(?:[.,]\d+)?)")
_EITHER = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
_GROUPED = {
    ".": re.compile(r"[1-9]\d{0,2}(?:,\d{2,3})*,\d{3}(?:\.\d*)?"),
    ",": re.compile(r"[1-9]\d{0,2}(?:\.\d{3})+(?:,\d*)?"),
}


class CellError(ValueError):
    """What is wrong with a cell, and the remedy. The caller adds where it is."""


def decimal_mark(name: str | None) -> str | None:
    """`comma` -> `,`."""
    if name is not None and name not in _MARKS:
        raise InputError(f"{name!r} is not a decimal mark. Give 'point' or 'comma'.")
    return name and _MARKS[name]


def proven_marks(cells: Iterable[Cell]) -> set[str]:
    """The decimal marks that these cells prove. `1,234` proves none."""
    marks = set()
    for cell in cells:
        if isinstance(cell, str) and ("." in cell or "," in cell) and (match := _CELL.fullmatch(tidy(cell))):
            digits = match[2]
            if match[3] or not _EITHER.fullmatch(digits):
                marks.add(_own_mark(digits))
    return marks


def _own_mark(digits: str) -> str:
    last = "," if digits.rfind(",") > digits.rfind(".") else "."
    return last if digits.count(last) == 1 else ".,".replace(last, "")


class DecimalMark:
    """Settles what `1,234` means, from the first source that has one answer, and only when asked."""

    def __init__(
        self, given: str | None, *sources: Callable[[], set[str]], remedy: str = "Write one of those"
    ) -> None:
        self.given, self.remedy = given, remedy
        self._sources = sources

    @cached_property
    def settled(self) -> str | None:
        marks = {self.given} if self.given else next(filter(None, (find() for find in self._sources)), set())
        return next(iter(marks)) if len(marks) == 1 else None


def unit_after_number(cell: Cell) -> str | None:
    """`1,5 mJ` -> `mJ`, and `1,5` -> the empty text. None unless the cell has the form of a number."""
    text = tidy(cell)
    if _CLOCK_TIME.fullmatch(text):
        return "s"
    match = _CELL.fullmatch(text)
    return match[4].strip() if match else None


def split_number(cell: Cell, decimal: DecimalMark) -> tuple[float, str] | None:
    """`1,5 mJ` -> (1.5, "mJ"). None for a cell without a number, such as `n/a`."""
    if isinstance(cell, int | float):
        return cell, ""
    if isinstance(cell, NumberWithUnit):
        return cell.value, cell.unit
    if isinstance(cell, UncomputedFormula):
        raise CellError(
            f"the formula {cell[:40]!r} was never computed. Open the file in a spreadsheet and save it"
        )
    text = tidy(cell)
    match = _CELL.fullmatch(text)
    if re.search("[0-9][⁰¹²³⁴-⁹]", str(cell)):  # `tidy` makes 106 of 10⁶
        raise CellError(f"{str(cell)[:40]!r} has a raised digit. Write it like 1e6")
    if match is None:
        if clock := _CLOCK_TIME.fullmatch(text):
            return int(clock[1]) * 3600 + int(clock[2]) * 60 + float(clock[3].replace(",", ".")), "s"
        if re.search(r"\d", text) and not text.startswith("#"):  # '#DIV/0!' is a missing value
            raise CellError(f"{text[:40]!r} is not a number. Write one value, such as 2.5")
        return None
    sign, digits, exponent, unit = match.groups("")
    digits = re.sub(r"[ '_]", "", digits)
    mark = _own_mark(digits)
    if not exponent and _EITHER.fullmatch(match[2]):
        if decimal.settled is None:
            raise CellError(
                f"{text!r} could mean {digits.replace(',', '.')} or {re.sub('[.,]', '', digits)}. "
                f"{decimal.remedy}"
            )
        mark = decimal.settled
    group = ".,".replace(mark, "")
    if group in digits and not _GROUPED[mark].fullmatch(digits):
        raise CellError(f"{text[:40]!r} is not a number. Write one value, such as 2.5")
    value = float(sign + digits.replace(group, "").replace(",", ".") + exponent)
    if not math.isfinite(value):
        raise CellError(f"{text[:40]!r} is too large. Correct it")
    return value, unit.strip()
