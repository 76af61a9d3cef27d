"""The samples of a text capture, a few megabytes of whole lines at a time."""

import codecs
import io
import re
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from typing import BinaryIO, cast

import numpy as np
import pandas as pd

from ...errors import InputError
from ...text.cells import WHITESPACE, Cell, split_rows, tidy
from ...text.numbers import CellError, split_number
from ...tuning.arrays import Floats
from ...units import unit_scale
from .head import Head

CHUNK_BYTES = 3 << 20
MAX_LINE_BYTES = 1 << 20
_LINE_END = re.compile(rb"\r\n|\r|\n")
# A '#' elsewhere belongs to a cell, and '#N/A' is a spreadsheet's missing value.
_COMMENT_LINE = re.compile(rb"#(?<![^\r\n]#)(?!N/A|[A-Z/0]+[!?])[^\r\n]*")
# While the decimal mark is in doubt, pandas must leave cells that have one to be judged singly.
_NO_MARK = "\x01"
_WORDS = {"x": 0.5, "true": 1.0, "high": 1.0, "on": 1.0, "false": 0.0, "low": 0.0, "off": 0.0}
_WORDS |= {"inf": np.inf, "+inf": np.inf, "-inf": np.inf, "overload": np.inf, "ovld": np.inf, "ol": np.inf}
_WORDS |= {"overflow": np.inf, "overrange": np.inf}


@dataclass(frozen=True)
class Chunk:
    head: Head
    table: pd.DataFrame  # columns by their index in the file
    progress: float

    def numbers(self, index: int, unit: str, scale: float) -> Floats:
        """Reads a column in the SI `unit`. `scale` is for cells that have no unit of their own."""
        column = self.table[index]
        if column.dtype.kind not in "fiub":
            return self.parsed(index, lambda cell: self._number(cell, unit, scale))
        values = column.to_numpy(dtype=np.float64)
        if scale == 1:
            return values
        return values / round(1 / scale, 3) if scale < 1 else values * scale

    def parsed(self, index: int, parse: Callable[[Cell], float]) -> Floats:
        codes, cells = pd.factorize(self.table[index])
        values = []
        for cell in cells:
            try:
                values.append(parse(cell))
            except CellError as error:
                if not self._is_in_remark(index, cell):
                    raise InputError(f"{locate(self.head, str(cell))}: {error}.") from None
                values.append(np.nan)
        return np.array([*values, np.nan])[codes]

    def _number(self, cell: Cell, unit: str, scale: float) -> float:
        if (word := _WORDS.get(tidy(cell).lower())) is not None:
            return word if unit == "" or np.isinf(word) else np.nan
        value, written = split_number(cell, self.head.decimal) or (np.nan, "")
        own_scale = unit_scale(written, unit or "V") if written else scale
        if own_scale is None:
            raise CellError(f"{tidy(cell)[:40]!r} is not in {unit or 'V'}. Correct the cell")
        return value * own_scale

    def _is_in_remark(self, index: int, cell: Cell) -> bool:
        """Whether a cell is in a repeated heading, or in a line of prose such as a tool's error message."""
        if any(tidy(cell) in cells for cells in self.head.preamble):
            return True
        rows = self.table[self.table[index] == cell].head(10).to_numpy().ravel()
        return not any(re.match(r"[-+.,]?\d", str(value)) for value in rows)


def read_chunks(head: Head, indexes: Collection[int], as_text: Collection[int]) -> Iterator[Chunk]:
    """Reads the columns at `indexes`. Those in `as_text` are not taken for numbers."""
    if head.sheet is not None:
        rows = head.sheet[head.lines_before :]
        rows = [row for row in rows if not _COMMENT_LINE.match(str(row[0]).encode())]
        table = pd.DataFrame(rows, dtype=object).reindex(columns=sorted(indexes))
        table = table.where(table != "", np.nan)
        table = table.apply(lambda cells: cells if cells.name in as_text else cells.infer_objects())
        yield Chunk(head, table, 1.0)
        return
    width = max(head.width, len(head.headings), *(index + 1 for index in indexes))
    separator = head.separator.encode()
    # pandas takes the number of columns from the first line, and real rows may be shorter.
    ruler = separator.join(b"%d" % index for index in range(width)) + b"\n"
    per_row = min(len(cells) for cells in head.rows) - 1
    # glibc keeps freed buffers once it has seen a larger block freed (M_MMAP_THRESHOLD in mallopt(3)).
    # Without that, pandas faults every chunk's memory in afresh, and an import takes up to 40% longer.
    np.empty(31 << 20, np.uint8)
    has_blanks = bool(as_text)
    for lines, progress in _whole_lines(head):
        if b"\n" not in lines:  # before 3.1, pandas' parser fails on a space after a lone CR
            lines = lines.replace(b"\r", b"\n")
        if b"#" in lines:
            lines = _COMMENT_LINE.sub(b"", lines)
        if head.has_split_numbers:
            lines = re.sub(rb"(\d),(\d+)(,|\b)", rb"\1.\2\3", lines)
        table = _parse(head, _Lines(ruler, lines), indexes, as_text, has_blanks)
        numeric = (table[str(index)].dtype.kind in "fiu" for index in indexes if index not in as_text)
        if not has_blanks and not all(numeric):
            has_blanks = True
            table = _parse(head, _Lines(ruler, lines), indexes, as_text, has_blanks)
        if head.separator != WHITESPACE and _count(lines, separator) > len(table) * per_row:
            _refuse_long_rows(head, lines, width)
        yield Chunk(head, table.set_axis(sorted(indexes), axis="columns"), progress)


class _Lines:
    """A file for pandas' parser. A `BytesIO` it would decode, only to encode the text again."""

    def __init__(self, ruler: bytes, lines: bytes) -> None:
        self._ruler, self._file = ruler, io.BytesIO(lines)
        self.has_spaces = b" " in lines

    def read(self, size: int = -1) -> bytes:
        ruler, self._ruler = self._ruler, b""
        return ruler or self._file.read(size)

    def __iter__(self) -> Iterator[bytes]:
        return iter(self.read, b"")


def _parse(
    head: Head, lines: _Lines, indexes: Collection[int], as_text: Collection[int], has_blanks: bool
) -> pd.DataFrame:
    try:
        return pd.read_csv(
            cast(BinaryIO, lines),
            sep=r"\s+" if head.separator == WHITESPACE else head.separator,
            usecols=sorted(indexes),
            dtype=dict.fromkeys(map(str, as_text), "category") or None,
            decimal=head.decimal.settled or _NO_MARK,
            # Both of these slow the parser, so they are on only where they are needed.
            skipinitialspace=lines.has_spaces,
            na_filter=has_blanks,
            index_col=False,
            low_memory=False,
            encoding="utf-8",
            encoding_errors="replace",
        )
    except ValueError as error:
        raise InputError(f"{head.path} cannot be read ({error}). Check that every quote is closed.") from None


def locate(head: Head, text: str) -> str:
    """The file and the first line of samples that holds `text`. Only errors pay for counting lines."""
    if head.sheet is not None:
        return str(head.path)
    with head.path.open(encoding=head.encoding, errors="replace") as file:
        for number, line in enumerate(file, 1):
            if number > head.lines_before and text in line:
                return f"{head.path}, line {number}"
    return str(head.path)


def _count(lines: bytes, byte: bytes) -> int:
    return int(np.count_nonzero(np.frombuffer(lines, np.uint8) == byte[0]))


def _refuse_long_rows(head: Head, lines: bytes, width: int) -> None:
    """Refuses a row with too many cells. A decimal comma would shift its values into the wrong columns."""
    text = lines.decode(errors="replace").splitlines()
    for line in (line for line in text if line.count(head.separator) >= width):
        _, cells = next(split_rows([line], head.separator))
        if any(map(tidy, cells[width:])) and re.match(r"[-+.,]?\d", cells[0]):
            raise InputError(
                f"{locate(head, line)} has {len(cells)} cells where {width} were expected. "
                "Correct it; with decimal commas, separate the cells by semicolons."
            )


def _whole_lines(head: Head) -> Iterator[tuple[bytes, float]]:
    """Yields blocks of whole lines as UTF-8, from the first sample on, each with the share read so far."""
    decoder = codecs.getincrementaldecoder(head.encoding)(errors="replace")
    to_skip, rest = head.lines_before, b""
    with head.path.open("rb") as file:
        while content := file.read(CHUNK_BYTES):
            if head.encoding != "utf_8" and (head.encoding.startswith("utf") or not content.isascii()):
                content = decoder.decode(content).encode()
            if to_skip:
                content, rest = rest + content, b""
            while to_skip and (line_end := _LINE_END.search(content, 0, len(content) - 1)):
                content, to_skip = content[line_end.end() :], to_skip - 1
            end = content.rfind(b"\n") + 1 or content.rfind(b"\r", 0, -1) + 1
            lines, rest = (rest + memoryview(content)[:end], content[end:]) if end else (b"", rest + content)
            if len(rest) > MAX_LINE_BYTES:
                raise InputError(f"{head.path} has a line of over 1 MiB. Give one row a sample.")
            if lines:
                yield lines, file.tell() / head.path.stat().st_size
    if _is_whole(head, rest.decode(errors="replace").strip("\x1a\0 \r")):
        yield rest.rstrip(b"\x1a\0"), 1.0


def _is_whole(head: Head, last_line: str) -> bool:
    """Whether the last line is complete. A recording that was stopped may end in the middle of a row."""
    if not last_line or last_line.count('"') % 2 or re.search(r"\d[eE][-+]?$|[-+]$", last_line):
        return False
    _, cells = next(split_rows([last_line], head.separator))
    # '1.25e-03' cut to '1.25' is a number still.
    lost_exponent = all("e" in cell.lower() for cell in head.column(len(cells) - 1)[:-1] or [""])
    return len(cells) >= head.width and not (lost_exponent and "e" not in cells[-1].lower())
