"""xlsx workbooks, as rows of cells."""

import re
import warnings
import zipfile
from bisect import bisect_left, bisect_right
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from ...errors import InputError, suggest
from ...options import either, option
from ...text.cells import MAX_COLUMNS, Cell, Row, UncomputedFormula, as_cell
from .number_formats import Showing, showing

ZIP_MAGIC = b"PK\x03\x04"
MAX_UNPACKED_BYTES = 500_000_000
MAX_CELLS = 20_000_000
_RECOMPUTE = re.compile(rb'fullCalcOnLoad="(1|true)"')


class Sheet(NamedTuple):
    name: str
    rows: list[Row]  # the hidden ones too
    hidden_lines: frozenset[int]
    hidden_columns: frozenset[int]  # from 0


def read_sheet(path: Path, wanted: str | None, count: Callable[[list[Row]], int]) -> Sheet:
    """The sheet that is `wanted`, or else the visible one with most of what is sought.

    `count` says how much of that a sheet has. Three or more on several sheets, or the same two, is for
    the user to settle.
    """
    sheets = _read_sheets(path, wanted)
    counts = [count(sheet.rows) for sheet in sheets]
    enough = min(3, max(counts))
    found = [sheet for sheet, number in zip(sheets, counts, strict=True) if number >= enough]
    if len(found) > 1 and enough > 1:
        offers = either(option("sheet", sheet.name) for sheet in found[:20])
        raise InputError(f"{path} has data on several sheets. Choose with {offers}.")
    return found[0]


def _read_sheets(path: Path, wanted: str | None) -> list[Sheet]:
    from openpyxl import load_workbook

    try:
        with zipfile.ZipFile(path) as archive:
            size = sum(member.file_size for member in archive.infolist())
            if size > MAX_UNPACKED_BYTES:
                raise InputError(
                    f"{path} unpacks to {size / 1e6:,.0f} MB; the limit for a workbook is "
                    f"{MAX_UNPACKED_BYTES // 10**6} MB. Save the one sheet as CSV."
                )
            books = [name for name in archive.namelist() if name.endswith("workbook.xml")]
            is_stale = any(_RECOMPUTE.search(archive.read(name)) for name in books)
        with path.open("rb") as file, warnings.catch_warnings():
            warnings.simplefilter("ignore")  # about styles and extensions that are not read anyway
            sheets = load_workbook(file, read_only=True, data_only=True, keep_links=False).worksheets
            if not sheets:
                raise InputError(f"{path} has no sheet of cells. Save the data as xlsx or CSV.")
            if wanted is None:
                chosen = [sheet for sheet in sheets if sheet.sheet_state == "visible"] or sheets
            elif not (chosen := [sheet for sheet in sheets if sheet.title.casefold() == wanted.casefold()]):
                names = [sheet.title for sheet in sheets]
                raise InputError(f"{path} has no sheet {wanted!r}. {suggest(wanted, names)}")
            return [_read(sheet, is_stale, path) for sheet in chosen]
    except InputError:
        raise
    except Exception as error:  # openpyxl passes on whatever its zip and XML parsers raise
        cause = str(error).partition("\n")[0][:100]
        raise InputError(
            f"{path} is not a readable xlsx workbook ({cause}). Save it as xlsx or CSV."
        ) from None


def _read(sheet: Any, is_stale: bool, path: Path) -> Sheet:
    """Reads one sheet with openpyxl's parser.

    openpyxl's own sheets round times, and know what is hidden only if they are loaded whole.
    """
    from openpyxl.cell.read_only import ReadOnlyCell
    from openpyxl.worksheet._reader import FORMULA_TAG, WorkSheetParser

    @cache
    def showing_of(style: int) -> Showing | None:
        number_format = ReadOnlyCell(sheet, 1, 1, None, style_id=style).number_format
        return showing(number_format or "", sheet.parent.epoch)

    class Parser(WorkSheetParser):
        def parse_cell(self, element: Any) -> Any:
            cell = super().parse_cell(element)
            value = cell["value"]
            # A script leaves a formula's value out, or writes 0 and asks for all to be computed on opening.
            is_unset = cell["data_type"] == "n" and (value is None or (is_stale and value == 0))
            if is_unset and (formula := element.find(FORMULA_TAG)) is not None:
                return cell["column"], UncomputedFormula(f"={formula.text or ''}")
            if type(value) in (int, float) and (show := showing_of(cell["style_id"] or 0)):
                return cell["column"], show(value)
            return cell["column"], as_cell(value)

    rows: dict[int, list[Cell]] = {}
    width = 0
    with sheet._get_source() as source:
        parser: Any = Parser(source, sheet._shared_strings, data_only=True)
        for number, cells in parser.parse():
            row: list[Cell] = []
            for column, cell in cells:
                if cell != "":
                    row += [""] * (column - len(row))
                    row[column - 1] = cell
            if row:
                rows[number] = row
                width = max(width, len(row))
                if width * len(rows) > MAX_CELLS:
                    raise InputError(f"{path} has over {MAX_CELLS:,} cells on a sheet, the limit. Split it.")
    for row in rows.values():
        row += [""] * (width - len(row))
    if parser.merged_cells:
        _fill_merged(rows, parser.merged_cells.mergeCell)
    lines = [int(float(line)) for line, look in parser.row_dimensions.items() if _is_hidden(look, "ht")]
    columns = [
        range(int(look["min"]) - 1, min(int(look["max"]), MAX_COLUMNS))
        for look in parser.column_dimensions.values()
        if _is_hidden(look, "width")
    ]
    return Sheet(sheet.title, list(rows.items()), frozenset(lines), frozenset().union(*columns))


def _is_hidden(look: dict[str, str], size: str) -> bool:
    return look.get("hidden") in ("1", "true") or float(look.get(size, 1)) == 0


def _fill_merged(rows: dict[int, list[Cell]], ranges: Any) -> None:
    """Copies each value that is merged down a column into all of its rows."""
    numbers = sorted(rows)
    for merged in ranges:
        first, column = rows.get(merged.min_row, []), merged.min_col - 1
        if merged.min_col == merged.max_col and column < len(first):
            for number in numbers[
                bisect_left(numbers, merged.min_row) : bisect_right(numbers, merged.max_row)
            ]:
                rows[number][column] = first[column]
