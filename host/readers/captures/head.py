"""The start of a text or xlsx capture: its separator, its decimal mark, and where the samples begin."""

import csv
import re
import zipfile
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from statistics import median_high

from ...errors import InputError
from ...text.cells import COMMENT, MAX_COLUMNS, WHITESPACE, Cell, find_separator, split_rows, tidy
from ...text.decoding import decode
from ...text.numbers import DecimalMark, proven_marks, unit_after_number
from ...units import unit_scale
from ..tables.headings import find_headings, is_unit_row
from ..tables.values import file_mark
from ..tables.vocabulary import SUMMARY
from ..tables.workbook import ZIP_MAGIC, read_sheet
from .archives import ZIP_ERRORS, damaged_archive
from .options import CaptureOptions

HEAD_BYTES = 1 << 17
HEAD_LINES = 1000

DATE = re.compile(r"\d{4}-?\d\d-?\d\d[T ]\d\d:?\d\d:?\d\d([.,]\d+)? ?(Z|UTC|[-+]\d\d:?\d\d)?")
_NO_VALUE = re.compile(r"n/?a|null|none|-*", re.IGNORECASE)
_QUANTITY_WORD = re.compile(r"^(time|current)|[(\[][munμ]?[asvw][)\]]|_[munμ]?[asvw]$", re.IGNORECASE)


def is_number(cell: str) -> bool:
    """Whether a cell could be part of a sample."""
    unit = unit_after_number(cell)
    if unit is None:
        return bool(DATE.fullmatch(cell)) or cell.lower().lstrip("+-") in ("nan", "inf", "infinity")
    return not unit or (len(unit) <= 2 and any(unit_scale(unit, kind) for kind in "sAVWJ"))


@dataclass(frozen=True)
class Head:
    path: Path
    options: CaptureOptions
    encoding: str
    separator: str
    preamble: list[list[str]]  # the rows before the samples, without empty ones
    lines_before: int
    rows: list[list[str]]  # the first samples
    decimal: DecimalMark
    sheet: list[Sequence[Cell]] | None  # all rows, if it is a workbook
    has_split_numbers: bool  # a comma is both the separator and the decimal mark

    @cached_property
    def width(self) -> int:
        """How many columns hold samples."""
        return median_high(len(_trimmed(cells)) for cells in self.rows)

    @cached_property
    def text(self) -> str:
        return "\n".join(",".join(cells) for cells in self.preamble)

    @cached_property
    def remarks(self) -> str:
        """The lines above the samples, but for the headings."""
        return "\n".join(
            ",".join(cells) for cells in self.preamble if cells[1:] != self.headings[1:] or not cells[1:]
        )

    @cached_property
    def headings(self) -> list[str]:
        """The last row above the samples that can name them all. Empty if there is none."""
        rows = [
            cells[1:] if self.separator == WHITESPACE and cells[0] in ("#", "//") else cells
            for cells in self.preamble
        ]
        scores = [0] * len(rows)
        for index, names in enumerate(rows):
            if is_comment(self.preamble[index]):  # it may be the heading row, but not every comment is
                fits = any(_QUANTITY_WORD.search(name.lstrip("#/ ")) for name in names)
            elif index and is_unit_row(names) and self._could_name(rows[index - 1]):
                scores[index - 1], fits = index, False
            else:
                fits = True
            if fits and self._could_name(names):
                scores[index] = index + 1
        return find_headings(rows, scores)[0] if any(scores) else []

    def _could_name(self, cells: list[str]) -> bool:
        return len(cells) >= self.width and sum(map(bool, cells)) >= min(2, self.width)

    def setting(self, name: str) -> list[str]:
        """The cells after `name`, in a row of settings such as `Sample Rate,1000`."""
        return next(
            (cells[1:] for cells in self.preamble + self.rows if cells[0].lower() == name.lower()), []
        )

    def column(self, index: int) -> list[str]:
        return [cells[index] for cells in self.rows if index < len(cells) and cells[index]]


class Source:
    """A path that the formats look at in turn."""

    def __init__(self, path: Path, options: CaptureOptions) -> None:
        self.path = path
        self.options = options

    @cached_property
    def start(self) -> bytes:
        if self.path.is_dir():
            return b""
        if not self.path.is_file():
            problem = "is not a regular file" if self.path.exists() else "does not exist"
            raise InputError(f"{self.path} {problem}. Give the path of a capture or a folder of them.")
        with self.path.open("rb") as file:
            return file.read(HEAD_BYTES)

    @cached_property
    def head(self) -> Head | None:
        """Reads the start of the file. None for what is not text with rows of numbers."""
        if self.start.startswith(ZIP_MAGIC):
            _refuse_other_archives(self.path)
            sheet = [cells for _, cells in read_sheet(self.path, self.options.sheet, len)[1]]
            rows = [[" ".join(tidy(cell).split()) for cell in cells] for cells in sheet[:HEAD_LINES]]
            return self._read_head(rows, "", "", sheet)
        start, is_cut = self.start, len(self.start) == HEAD_BYTES
        while is_cut and not start[-1:].isascii():  # half a character would make it another encoding
            start = start[:-4]
        decoded = decode(start)
        if decoded is None:
            return None
        lines = decoded.text.split("\n")[: -1 if is_cut else None][:HEAD_LINES]
        separator = find_separator(lines)
        try:
            rows = [_cells(line, separator) for line in lines]
        except csv.Error:
            return None
        return self._read_head(rows, decoded.encoding, separator, None)

    def _read_head(
        self, rows: list[list[str]], encoding: str, separator: str, sheet: list[Sequence[Cell]] | None
    ) -> Head | None:
        first = _first_sample(rows)
        if first is None or SUMMARY.fullmatch(rows[first][0]):
            return None
        samples = [
            cells
            for cells in rows[first:]
            if not is_comment(cells) and any(map(is_number, cells)) and not SUMMARY.fullmatch(cells[0])
        ]
        if max(map(len, samples)) > MAX_COLUMNS:
            raise InputError(f"{self.path} has over {MAX_COLUMNS:,} columns. Give one row a sample.")
        preamble = [cells for cells in rows[:first] if any(cells)]
        is_split = separator == "," and bool(preamble) and _has_split_numbers(preamble[-1], samples)
        if is_split:
            samples = [list(map(".".join, zip(cells[::2], cells[1::2], strict=False))) for cells in samples]
        written = {cell for cells in (sheet[first:HEAD_LINES] if sheet else samples) for cell in cells}
        has_either_mark = separator in (";", "\t") or any("," in str(cell) for cell in written)
        decimal = file_mark(
            self.options.decimal, lambda: proven_marks(written), lambda: set() if has_either_mark else {"."}
        )
        return Head(
            self.path, self.options, encoding, separator, preamble, first, samples, decimal, sheet, is_split
        )


def _refuse_other_archives(path: Path) -> None:
    try:
        with zipfile.ZipFile(path) as archive:
            names = archive.namelist()
    except ZIP_ERRORS as error:
        raise damaged_archive(path, error) from None
    if not any(name.startswith("xl/") for name in names):
        raise InputError(
            f"{path} is a zip archive of {', '.join(names[:3]) or 'nothing':.100}, in no format known here. "
            "Unpack it, or export the capture as CSV."
        )


def _has_split_numbers(headings: list[str], samples: list[list[str]]) -> bool:
    """Whether commas are both separators and decimal marks.

    Monsoon's PowerTool, in a country with decimal commas, writes 20.00 and 4.19 as `20,00,4,19`.
    """
    whole_rows = samples[:-1] or samples
    decimals = {tuple(map(len, cells[1::2])) for cells in whole_rows}
    return (
        len(headings) > 1
        and all(len(cells) == 2 * len(headings) for cells in whole_rows)
        and all(cell.lstrip("-").isdecimal() for cells in whole_rows for cell in cells)
        and len(decimals) == 1
        and min(decimals.pop()) > 1
    )


def _trimmed(cells: list[str]) -> list[str]:
    return cells[: max((index + 1 for index, cell in enumerate(cells) if cell), default=0)]


def _cells(line: str, separator: str) -> list[str]:
    return [tidy(cell) for _, cells in split_rows([line], separator) for cell in cells] or [""]


def is_comment(cells: Sequence[Cell]) -> bool:
    return bool(COMMENT.match(str(cells[0])))


def _first_sample(rows: list[list[str]]) -> int | None:
    """Finds the first row that has numbers in the same columns as most rows have."""
    shapes = [
        frozenset(() if is_comment(cells) else (at for at, cell in enumerate(cells) if is_number(cell)))
        for cells in rows
    ]
    counts = Counter(filter(None, shapes))
    if not counts:
        return None
    usual = max(counts, key=lambda shape: counts[shape] * len(shape) ** 2)
    first = next(index for index, shape in enumerate(shapes) if shape >= usual)
    # The very first samples may lack a value, or their time.
    for index in range(first - 1, -1, -1):
        is_all_numbers = len(shapes[index]) == sum(not _NO_VALUE.fullmatch(cell) for cell in rows[index]) > 0
        if min(usual) in shapes[index] or (is_all_numbers and shapes[index] <= usual):
            first = index
        elif any(rows[index]):
            break
    return first
