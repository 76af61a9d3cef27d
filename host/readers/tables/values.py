"""A grid's columns as numbers in SI units, or as labels."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from itertools import chain
from typing import cast

import numpy as np

from ...errors import InputError
from ...options import either, option
from ...sizes import SIZES
from ...text.cells import Cell, ScaledNumber, UncomputedFormula, tidy
from ...text.numbers import CellError, DecimalMark, decimal_mark, proven_marks, split_number
from ...text.spreadsheet import from_text_cell
from ...tuning.arrays import Flags, Floats
from ...units import COUNT, POWER_OR_DBM, from_dbm, unit_scale
from .finder import heading_unit
from .grid import Grid
from .headings import CLOCK_UNITS, ColumnKind, split_per
from .remarks import unit_in_remarks

# A supply in this range can only be in volts: in millivolts nothing would run.
_PLAIN_VOLTS = (0.3, 60.0)
_WHOLE = (COUNT, *(size.unit for size in SIZES.values()))
UNIT_CHOICES = {
    "V": ("V", "mV"),
    "Hz": ("Hz", "kHz", "MHz"),
    "A": ("A", "mA", "uA"),
    "W": ("W", "mW", "uW"),
    POWER_OR_DBM: ("W", "mW", "uW", "dBm"),
    "J": ("J", "mJ", "uJ", "nJ"),
    "C": ("C", "mC", "uC", "uAh"),
    "s": ("s", "ms", "us"),
    "m": ("m", "cm", "mm"),
    "B": ("B", "KiB"),
    "GE": ("GE", "kGE"),
    COUNT: ("cycles", "kcycles", "Mcycles"),
}
_MAYBE_GROUPED = re.compile(r"(?<![\d.])[1-9]\d{0,2}\.\d{3}(?![\deE])")


def file_mark(decimal: str | None, *sources: Callable[[], set[str]]) -> DecimalMark:
    """A file's decimal mark: the one that the option `decimal` names, or else the one that `sources` show."""
    remedy = f"Name the decimal mark with {option('decimal', 'comma')} or {option('decimal', 'point')}"
    return DecimalMark(decimal_mark(decimal), *sources, remedy=remedy)


def _trimmed(cell: Cell) -> str:
    return unicodedata.normalize("NFC", str(cell)).strip().strip("\ufeff\u200b\x1a\0 ")


def _joined_texts(cells: Sequence[Cell]) -> str:
    try:
        return "\n".join(cast(Sequence[str], cells))  # far quicker, where all are text
    except TypeError:
        return "\n".join([cell for cell in cells if isinstance(cell, str)])


class Values:
    """Reads a grid's cells. `found` has the column of each of the `kinds`."""

    def __init__(
        self, grid: Grid, kinds: Mapping[str, ColumnKind], found: Mapping[str, int], decimal: str | None
    ) -> None:
        self._grid, self._kinds, self._decimal = grid, kinds, decimal
        self._numeric = {key: index for key, index in found.items() if kinds[key].unit is not None}
        # The mark in an option says nothing of the file's.
        own = [index for index in self._numeric.values() if index not in grid.filled_columns]
        self._marks_in_file = cache(
            lambda: proven_marks(chain.from_iterable(set(grid.columns[at]) for at in own))
        )
        self._clock_hz: Floats | None = None
        self.per: dict[str, str] = {}
        """What each quantity that has been read is given per, such as 'call'."""

    def quantities(self, units: Mapping[str, str] | None = None) -> dict[str, Floats]:
        """The numeric columns in SI units, with NaN where a cell has no number.

        A cell's own unit wins over `units`, those over the heading's, and that over a remark's.
        A current or a power per MHz is multiplied by the frequency.
        `units` is None where users cannot give any.
        """
        found = {}
        for key in sorted(self._numeric, key=lambda key: key != "frequency"):
            found[key] = self._quantity(key, self._numeric[key], units)
            self._clock_hz = found.get("frequency")
        return found

    def _quantity(self, key: str, index: int, units: Mapping[str, str] | None) -> Floats:
        grid, kind = self._grid, self._kinds[key]
        unit, heading = kind.unit or "", grid.headings[index]
        written = (units or {}).get(key) or heading_unit(heading, kind)
        written, per = split_per(written or unit_in_remarks(grid.remarks, heading, kind))
        per = per or split_per(heading)[1]
        choices = UNIT_CHOICES[unit]
        if units is None:
            remedy = f"Head it {either(repr(f'{key} ({choice})') for choice in choices)}"
        else:
            remedy = f"Say which it is: {either(option('units', {key: choice}) for choice in choices)}"
        numbers, cell_units = self._numbers(index, whole=unit in _WHOLE and unit_scale(written, unit) == 1)
        if unit in _WHOLE and not written:  # no heading says that the thousands shown are thousands
            for row, cell in enumerate(grid.columns[index]):
                if isinstance(cell, ScaledNumber):
                    numbers[row] = cell.stored
        scales = np.full(len(numbers), np.nan)
        per_hz = np.full(len(numbers), CLOCK_UNITS.get(per, np.nan))
        self.per[key] = per
        for text in sorted(set(cell_units) - {""}):
            own_unit, own_per = split_per(text)
            scale = unit_scale(own_unit, unit)
            if scale is None:
                raise InputError(
                    f"{grid.place(cell_units.index(text), index)}: {text[:40]!r} is not a unit of "
                    f"{key}. Correct the cell."
                )
            rows = np.array(cell_units) == text
            scales[rows] = scale
            if own_per:
                self.per[key], per_hz[rows] = own_per, CLOCK_UNITS.get(own_per, np.nan)
        bare = np.isnan(scales) & ~np.isnan(numbers)
        if bare.any():
            scales[bare] = self._column_scale(key, index, written, numbers, bare, remedy)
        # Dividing by 1000 is exact where multiplying by 0.001 is not: 2700 mV must equal 2.7 V.
        in_si: Floats = numbers * np.maximum(scales, 1) / np.round(1 / np.minimum(scales, 1), 3)
        if not np.isnan(per_hz).all():
            if unit not in ("A", "W") or self._clock_hz is None:
                raise InputError(
                    f"{grid.origin}: column {heading!r} is per unit of clock. Give the {key} itself."
                )
            in_si = np.where(np.isnan(per_hz), in_si, in_si * self._clock_hz / per_hz)
        if unit == POWER_OR_DBM:
            for row, own in enumerate(cell_units or [""] * len(numbers)):
                if (own or written).lower() == "dbm":
                    in_si[row] = from_dbm(numbers[row])
        return in_si

    def labels(self, index: int) -> list[str | None]:
        cells = self._grid.columns[index]
        texts = {cell: from_text_cell(_trimmed(cell)) or None for cell in set(cells)}
        return [texts[cell] for cell in cells]

    def names(self, index: int) -> list[str | None]:
        """Labels, with `SIGN` and `sign.` taken for the spelling that the column uses most."""
        if any(isinstance(cell, UncomputedFormula) for cell in set(self._grid.columns[index])):
            self._numbers(index, whole=False)  # names the formula
        labels = self.labels(index)
        usual: dict[str, str] = {}
        spellings = {
            text: usual.setdefault(tidy(text).casefold().rstrip("."), text)
            for text, _ in Counter(labels).most_common()
            if text
        }
        return [text and spellings[text] for text in labels]

    def unknown(self, index: int) -> Floats | list[str | None]:
        """Numbers if every cell is a plain one, so that 25 and 25,0 are one temperature; else labels."""
        cells = self._grid.columns[index]
        labels = self.labels(index)
        texts = {text for text, cell in zip(labels, cells, strict=True) if not isinstance(cell, float)}
        if not all(re.fullmatch(r"[-+]?(0|[1-9]\d{0,14})([.,]\d+)?", text) for text in texts if text):
            return labels
        try:
            return self._numbers(index, whole=False)[0]
        except InputError:
            return labels

    def _column_scale(
        self, key: str, index: int, written: str, numbers: Floats, bare: Flags, remedy: str
    ) -> float:
        unit = self._kinds[key].unit or ""
        column = f"{self._grid.origin}: column {self._grid.headings[index]!r}"
        if written or unit in _WHOLE:
            scale = unit_scale(written, unit)
            if scale is None:
                raise InputError(f"{column} is in {written!r}, which is not a unit of {key}. {remedy}.")
            return scale
        if unit == "Hz" and not numbers[bare].any():
            return 1.0  # a stopped clock is 0 in any unit
        low, high = _PLAIN_VOLTS
        if unit == "V" and low <= numbers[bare].min() and numbers[bare].max() <= high:
            return 1.0
        if (~bare & ~np.isnan(numbers)).any():
            raise InputError(f"{self._grid.place(int(bare.argmax()), index)}: the unit is missing. {remedy}.")
        raise InputError(f"{column} has no unit. {remedy}.")

    def _numbers(self, index: int, whole: bool) -> tuple[Floats, list[str]]:
        cells = self._grid.columns[index]
        usual = {self._grid.usual_mark} if self._grid.usual_mark else set()
        joined = _joined_texts(cells)
        decimal = file_mark(
            self._decimal,
            lambda: proven_marks(set(cells)),
            # Nobody counts 1.234 cycles, so the one mark in a count groups its digits.
            lambda: {"." if "," in joined else ","} if whole else set(),
            self._marks_in_file,
            lambda: set() if "," in joined else usual,
        )
        if not joined.encode(errors="replace").translate(None, b"-+0123456789.eE \n") and (
            "." not in joined
            or self._proves_point(joined)
            or not _MAYBE_GROUPED.search(joined)
            or decimal.settled == "."
        ):
            try:
                filled = [np.nan if cell == "" else cell for cell in cells] if "" in cells else cells
                plain = np.array(filled, dtype=np.float64)
                if not np.isinf(plain).any():
                    return plain, []
            except (TypeError, ValueError):
                pass  # the reading below names the cell
        parsed = {}
        for cell in dict.fromkeys(cells):
            try:
                parsed[cell] = split_number(cell, decimal) or (np.nan, "")
            except CellError as error:
                raise InputError(f"{self._grid.place(cells.index(cell), index)}: {error}.") from None
        return np.array([parsed[cell][0] for cell in cells], float), [tidy(parsed[cell][1]) for cell in cells]

    def _proves_point(self, joined: str) -> bool:
        """Whether a number like 0.5 or 1.2345 settles the decimal mark: a shortcut for long columns."""
        return self._decimal is None and bool(re.search(r"\.(\d{1,2}(?!\d)|\d{4})|(?<!\d)0\.", joined))
