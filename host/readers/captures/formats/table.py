"""Any table with a row a sample."""

from dataclasses import replace

from ....errors import InputError
from ....text.numbers import unit_after_number
from ...tables.finder import find_channel
from ...tables.headings import match_heading, words_of
from ...tables.vocabulary import CURRENT, TIME
from ..columns import Column, described_columns, given_unit, kind_of_unit, unit_in_comments
from ..head import Head
from ..model import SI_UNITS, Capture, Kind, Timing
from ..options import CaptureOptions
from ..text_capture import text_capture
from ..times import Rate, stated_rate, time_column

_SAMPLE_NUMBER = (["sample"], ["samples"], ["index"], ["sample", "number"], ["n"])


def open_table(head: Head) -> Capture:
    if head.headings:
        columns = described_columns(head, head.headings)
        time = time_column(head, columns)
    elif any(
        (match := match_heading(cell, each)) and match.whole
        for cells in head.preamble
        for cell in cells
        for each in (TIME, CURRENT)
    ):
        raise InputError(
            f"{head.path} has {head.width} cells a row, more than it has headings. Give every column a "
            "heading; with decimal commas, separate the cells by semicolons."
        )
    else:
        columns, time = _unnamed_columns(head)
    columns = [
        _as_told(column, head.options) for column in columns if time is None or column.index != time.index
    ]
    numbers = [column for column in columns if time is None and words_of(column.name) in _SAMPLE_NUMBER]
    is_logic = {column.kind for column in columns if column not in numbers} == {Kind.LOGIC}
    rate = Rate(1 / head.options.rate) if head.options.rate else stated_rate(head)
    if rate and is_logic and numbers:  # a list of edges, by the number of their samples
        rate = replace(rate, index=numbers[0].index)
    return text_capture(head, time or rate, columns, Timing.TRANSITIONS if is_logic else Timing.FREE)


def _unnamed_columns(head: Head) -> tuple[list[Column], Column | None]:
    """Names columns by their numbers. The time comes first, and a lone column beside it is the signal."""
    columns = described_columns(head, [""] * head.width)
    time = time_column(head, columns)
    if time is None and len(columns) > 1:
        own_unit = unit_after_number("".join(head.column(0)[:1]))
        time = Column("1", 0, unit=own_unit or unit_in_comments(head, "time", 0, "s"))
    others = [column for column in columns if time is None or column.index != time.index]
    if len(others) == 1 and others[0].kind is Kind.OTHER:
        kind = Kind.CURRENT if head.options.shunt is None else Kind.VOLTAGE
        unit = unit_in_comments(head, kind.name, others[0].index, SI_UNITS[kind])
        others = [replace(others[0], kind=kind, unit=unit)]
    return others, time


def _as_told(column: Column, options: CaptureOptions) -> Column:
    """Gives a column whose heading says nothing the kind that the options imply."""
    told = kind_of_unit(given_unit(options, column.name) or "")
    if told is not None and not column.unit and SI_UNITS[told] != SI_UNITS.get(column.kind):
        return replace(column, kind=told)
    if (
        column.kind is Kind.CURRENT
        and options.shunt
        and not (column.unit or given_unit(options, column.name, "current"))
    ):
        return replace(column, kind=Kind.VOLTAGE)
    if column.kind not in (Kind.OTHER, Kind.LOGIC):
        return column
    if options.voltage and find_channel([column.name], options.voltage):
        return replace(column, kind=Kind.SUPPLY)
    if options.current and find_channel([column.name], options.current):
        return replace(column, kind=Kind.CURRENT if options.shunt is None else Kind.VOLTAGE)
    return column
