"""Makes a capture of a text file's columns."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from ...errors import InputError
from ...options import either, option
from ...text.cells import Cell, tidy
from ...text.numbers import CellError
from ...tuning.arrays import Floats
from ...units import unit_scale
from ..tables.finder import find_channel
from ..tables.headings import match_heading
from ..tables.vocabulary import QUANTITIES
from .alignment import SlowerColumn, is_slower
from .chunks import Chunk, read_chunks
from .columns import Column, check_unit_names, given_unit, scale_of, without_dc
from .head import Head, is_number
from .model import SI_UNITS, Capture, Kind, SampleBlock, Timing
from .stamps import spread_out
from .times import Rate, TimeAxis


def text_capture(
    head: Head, time: Column | Rate | None, columns: Sequence[Column], timing: Timing
) -> Capture:
    """The capture with these columns as its channels. The options `rate` and `units` overrule the file."""
    time_name = time.name if isinstance(time, Column) else "time"
    columns = [column for column in columns if not isinstance(time, Column) or column.index != time.index]
    notes = []
    if head.options.rate is not None:
        time = _at_given_rate(head, head.options.rate, time, timing)
        if isinstance(time, Column):
            notes.append(f"The rows are edges with times of their own, so {option('rate')} is not used.")
    if time is None:
        raise _no_time(head, columns)
    check_unit_names(head.options, [*(column.name for column in columns), time_name])
    axis = TimeAxis(head, time, columns)
    by_name = {column.name: column for column in columns if column.index not in axis.indexes}
    if not by_name:
        raise InputError(f"{head.path} holds only times. Export the capture with its current.")

    def rows(names: Sequence[str]) -> Iterator[SampleBlock]:
        wanted = [by_name[name] for name in names]
        readers = {column.name: _reader(head, column, columns) for column in wanted}
        indexes = {index for each in wanted for index in (each.index, each.unit_index) if index is not None}
        as_text = {column.index for column in wanted if column.parse} | axis.as_text
        axis.rewind()
        for chunk in read_chunks(head, indexes | axis.indexes or {columns[0].index}, as_text):
            values = {name: read_column(chunk) for name, read_column in readers.items()}
            block = SampleBlock(axis.seconds(chunk), values, chunk.progress)
            # Empty rows and remarks have no time. A lost row shows as a gap.
            yield block if np.isfinite(block.time.sum()) else block[np.isfinite(block.time)]

    def read(names: Sequence[str]) -> Iterator[SampleBlock]:
        if isinstance(time, Rate) or timing is Timing.TRANSITIONS:
            return rows(names)
        return spread_out(head.path, rows(names), timing)

    kinds = {name: column.kind for name, column in by_name.items()}
    return Capture(kinds, read, timing, epoch_ns=axis.epoch_ns, notes=notes)


def _at_given_rate(head: Head, rate: float, time: Column | Rate | None, timing: Timing) -> Column | Rate:
    """Applies the option `rate` to a file's time.

    Rows that are edges cannot be counted: they have times, or the numbers of their samples.
    """
    if time is None or time.index is None or timing is not Timing.TRANSITIONS:
        return Rate(1 / rate)
    if isinstance(time, Rate):
        return replace(time, period=1 / rate)
    has_unit = time.unit or given_unit(head.options, time.name, "time")
    if not has_unit and all(map(str.isdecimal, head.column(time.index))):
        return Rate(1 / rate, index=time.index)
    return time


def _no_time(head: Head, columns: Sequence[Column]) -> InputError:
    if any(match_heading(column.name, QUANTITIES["frequency"]) for column in columns):
        return InputError(f"{head.path} has a row a setting, not a row a sample. Give it to `jouletune fit`.")
    if head.options.is_trigger_file:
        return InputError(
            f"{head.path} has no time column. Give its sample rate with {option('trigger_rate')}."
        )
    unknown = [column for column in columns if column.kind is Kind.OTHER]
    offers = [option("time", c.name) for c in unknown if any(map(is_number, head.column(c.index)))]
    naming = f", or name the time with {either(offers)}" if offers and len(columns) > 1 else ""
    return InputError(
        f"{head.path} has no time column among {', '.join(repr(column.name) for column in columns):.300}. "
        f"Give the rate at which it was sampled with {option('rate')}{naming}."
    )


def _reader(head: Head, column: Column, columns: Sequence[Column]) -> Callable[[Chunk], Floats]:
    """The function that gives a column's values in SI units, chunk after chunk."""
    unit = SI_UNITS.get(column.kind, "")
    scale = scale_of(head, column, unit, is_supply=_is_supply(head, column, columns)) if unit else 1.0
    slower = SlowerColumn() if is_slower(head, column.index, column.kind) else None

    def scale_in(cell: Cell) -> float:
        own_scale = unit_scale(without_dc(tidy(cell)), unit)
        if own_scale is None:
            raise CellError(f"{tidy(cell)[:40]!r} is not a multiple of {unit}. Remove such rows")
        return own_scale

    def read(chunk: Chunk) -> Floats:
        if column.parse:
            values = chunk.parsed(column.index, column.parse)
        elif column.unit_index is not None:
            values = chunk.numbers(column.index, unit, 1.0) * chunk.parsed(column.unit_index, scale_in)
        else:
            values = chunk.numbers(column.index, unit, scale)
        return values if slower is None else slower.filled(values)

    return read


def _is_supply(head: Head, column: Column, columns: Sequence[Column]) -> bool:
    """Whether a voltage is surely not the shunt's."""
    options = head.options
    if SI_UNITS[column.kind] != "V":
        return False
    if options.shunt is None:
        return True
    if options.current is not None:
        return not any(find_channel([column.name], name) for name in options.current.split("-"))
    return column.kind is Kind.SUPPLY and any(each.kind in (Kind.VOLTAGE, Kind.CURRENT) for each in columns)
