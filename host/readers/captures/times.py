"""A text capture's time axis: numbers, dates, times of day, times split over columns, or a rate."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from decimal import Decimal

import numpy as np
import pandas as pd

from ...errors import InputError, suggest
from ...options import either, option
from ...text.cells import Cell, tidy
from ...text.numbers import CellError, split_number, unit_after_number
from ...tuning.arrays import Floats
from ...units import DAY_S, unit_scale
from ..tables.finder import find_channel, heading_unit
from ..tables.headings import match_heading, same_heading
from ..tables.vocabulary import TIME
from .chunks import Chunk, locate
from .columns import Column, scale_of, unit_in_comments
from .gaps import UNEVEN_GAP
from .head import DATE, Head

# No recording starts three years after its own time 0, so such a number counts from 1970.
_EPOCH_FROM_S = 1e8
# A float holds such a time to a quarter of a microsecond, so shorter steps than this are read digit by digit.
_FINE_STEP_S = 5e-6
_DAY = re.compile(r"\d{1,4}[-/.]\d\d?[-/.]\d{1,4}")
_WHOLE_SECONDS = re.compile(r"[^.,]*([.,]0*)?")
_FRACTIONS = {
    r"frac(tion(al)?)?(s|secs?|seconds)?|subseconds?": 1.0,
    r"ms|msecs?|millis|millisec(ond)?s?": 1e-3,
    r"us|usecs?|micros|microsec(ond)?s?": 1e-6,
    r"ns|nsecs?|nanos|nanosec(ond)?s?": 1e-9,
}
_STATED_RATE = re.compile(
    r"^\W*sampl(?:e|ing)[ _]?(rate|frequency|interval|period) ?(?:[(\[](\w+)[)\]])?[ :=,]+([^,\n]+),*$",
    re.IGNORECASE | re.MULTILINE,
)


@dataclass(frozen=True)
class Rate:
    """Time by the count of rows, or by a column of sample numbers."""

    period: float
    start: float = 0.0
    index: int | None = None


def time_column(head: Head, columns: Sequence[Column], usual: str | None = None) -> Column | None:
    """Finds the column of times, with its unit. None if there is none."""
    by_name = {column.name: column for column in columns}
    if (wanted := head.options.time or usual) is not None:
        name = find_channel(list(by_name), wanted)
        if name is None:
            raise InputError(f"{head.path} has no column {wanted!r}. {suggest(wanted, by_name)}")
        found = [by_name[name]]
    else:
        found = [
            column
            for column in columns
            if head.column(column.index) and (match_heading(column.name, TIME) or _holds_dates(head, column))
        ]
    # A day, or a fraction of a second, only completes another column.
    found = [column for column in found if not _DAY.fullmatch(_first(head, column))] or found
    found = [column for column in found if not any(_as_fraction(head, column, time) for time in found)]
    if len(found) > 1 and head.options.rate is None:
        offers = either(option("time", column.name) for column in found)
        raise InputError(f"{head.path}: several columns could be the time. Choose with {offers}.")
    if not found:
        return None
    column, first = found[0], _first(head, found[0])
    unit = heading_unit(column.name, TIME) or unit_after_number(first) or ""
    if ":" in first or _holds_dates(head, column) or same_heading(column.name.rstrip("sS"), "second"):
        unit = "s"
    unit = unit or unit_in_comments(head, column.name, column.index, "s")
    return Column(column.name, column.index, unit=unit)


def stated_rate(head: Head, bare_unit: str = "") -> Rate | None:
    """Reads a line such as `# Sample rate: 1 kHz`. An interval without a unit is in `bare_unit`, if any."""
    for word, bracketed, text in _STATED_RATE.findall(head.text):
        is_rate = word.lower() in ("rate", "frequency")
        try:
            value, written = split_number(text, head.decimal) or (0.0, "")
        except CellError:
            continue
        written = written or bracketed or ("" if is_rate else bare_unit)
        scale = unit_scale(written, "Hz" if is_rate else "s") if written else None
        if scale and 1e-15 < value * scale < 1e15:
            return Rate(1 / (value * scale) if is_rate else value * scale)
    return None


def first_numbers(head: Head, index: int, unit: str = "", scale: float = 1.0) -> Floats:
    """A column's numbers in the first rows, with NaN for an empty cell."""
    cells = ["".join(row[index : index + 1]) for row in head.rows]
    return Chunk(head, pd.DataFrame({0: cells}), 0).numbers(0, unit, scale)


def _first(head: Head, column: Column) -> str:
    return "".join(head.column(column.index)[:1])


def _holds_dates(head: Head, column: Column) -> bool:
    return bool(DATE.fullmatch(_first(head, column)))


def _as_fraction(head: Head, column: Column, time: Column) -> Column | None:
    """The column with its scale, if it holds the part of a second that `time` leaves out."""
    name = re.sub(r"[\W_]", "", column.name.lower())
    scale = next((scale for pattern, scale in _FRACTIONS.items() if re.fullmatch(pattern, name)), None)
    if (
        scale is None
        or column.index == time.index
        or not all(map(_WHOLE_SECONDS.fullmatch, head.column(time.index)))
    ):
        return None
    parts = first_numbers(head, column.index, "s", scale)
    wholes = np.array(["".join(row[time.index : time.index + 1]) for row in head.rows])
    is_same_second, goes_back = wholes[1:] == wholes[:-1], np.diff(parts) < 0
    if not np.isfinite(parts).any() or ((parts < 0) | (parts >= 1)).any() or goes_back[is_same_second].any():
        return None
    # `ms` may also count since power-up, so it must be seen to start again with each second.
    restarts = is_same_second.any() and (is_same_second.all() or goes_back.any())
    return replace(column, factor=scale) if scale == 1 or restarts else None


def _nanoseconds(dates: "pd.Series[str]") -> "pd.Series[pd.Timestamp]":
    def parse(texts: "pd.Series[str]") -> "pd.Series[pd.Timestamp]":
        parsed = pd.to_datetime(texts, format="ISO8601", utc=True, errors="coerce", cache=False)
        return parsed.where(parsed.dt.year.between(1678, 2261)).dt.as_unit("ns")

    parsed = parse(dates.astype(str))
    if parsed.hasnans:
        return parse(dates.astype(str).str.replace(",", ".").str.replace("UTC", "").str.strip())
    return parsed


class TimeAxis:
    """Seconds as the file counts them. Dates count from the first sample."""

    def __init__(self, head: Head, time: Column | Rate, others: Sequence[Column]) -> None:
        self._head, self._time = head, time
        self.epoch_ns: int | None = None
        self.as_text: set[int] = set()
        self._origin = Decimal(0)  # in the column's own unit
        self._scale = 1.0
        self._dated = isinstance(time, Column) and _holds_dates(head, time)
        self._day: Column | None = None
        self._fraction: Column | None = None
        self._wraps: tuple[float, ...] = ()
        if isinstance(time, Column):
            self._look_at(time, others)
        parts = (time, self._day, self._fraction)
        self.indexes = {part.index for part in parts if part is not None and part.index is not None}
        self.rewind()

    def rewind(self) -> None:
        self._rows_read = 0
        self._last_s = self._last_step_s = np.nan
        self._wrapped_s = 0.0
        self._days: dict[Cell, int] = {}

    def seconds(self, chunk: Chunk) -> Floats:
        """The time of each row of the next chunk. NaN for a row without one."""
        time = self._time
        if isinstance(time, Rate):
            if time.index is not None:
                return time.start + chunk.numbers(time.index, "", 1.0) * time.period
            first, self._rows_read = self._rows_read, self._rows_read + len(chunk.table)
            return time.start + np.arange(first, self._rows_read, dtype=np.float64) * time.period
        seconds = self._in_column(chunk, time.index)
        if self._fraction is not None:
            seconds = seconds + chunk.numbers(self._fraction.index, "s", self._fraction.factor)
        if self._day is not None:
            return seconds + DAY_S * chunk.parsed(self._day.index, self._day_number)
        return self._unwrapped(seconds)

    def _look_at(self, time: Column, others: Sequence[Column]) -> None:
        head, first = self._head, _first(self._head, time)
        if not first:
            raise InputError(
                f"{head.path}: its time column is empty. Give the sample rate with {option('rate')}."
            )
        if self._dated:
            date = _nanoseconds(pd.Series([first])).iloc[0]
            if pd.isna(date):
                raise InputError(f"{locate(head, first)}: {first!r} is not a date. Correct it.")
            self.epoch_ns = date.value
        elif re.match(r"\d+[-/.]\d+[-/.]\d+ ", first):
            raise InputError(
                f"{locate(head, first)}: the order of day and month in {first!r} is not certain. "
                f"Write dates like 2025-01-31 12:00:00.5, or give the sample rate with {option('rate')}."
            )
        elif ":" in first:
            self._day = next((other for other in others if _DAY.fullmatch(_first(head, other))), None)
            self._wraps = (DAY_S, DAY_S / 2)
        else:
            self._scale = scale_of(head, time, "s")
            self._look_at_numbers(time, first)
        if self._scale == 1:
            self._fraction = next(filter(None, (_as_fraction(head, other, time) for other in others)), None)

    def _look_at_numbers(self, time: Column, first: str) -> None:
        starts = first_numbers(replace(self._head, rows=self._head.rows[:100]), time.index, "s", self._scale)
        starts = starts[np.isfinite(starts)]
        if not len(starts) or not _EPOCH_FROM_S < starts[0] < 100 * _EPOCH_FROM_S:
            # A microcontroller's count of ticks overflows, and a count in seconds is a time of day.
            self._wraps = (DAY_S, *(2.0**bits * self._scale for bits in (16, 24, 32)))
            return
        is_plain = re.fullmatch(r"\d+([.,]\d*)?", first)
        self._origin = Decimal(first.replace(",", ".")) if is_plain else Decimal(starts[0] / self._scale)
        self.epoch_ns = round(self._origin * Decimal(f"{self._scale * 1e9:g}"))
        if is_plain and self._head.sheet is None and starts[-1] - starts[0] < _FINE_STEP_S * len(starts):
            self.as_text = {time.index}

    def _in_column(self, chunk: Chunk, index: int) -> Floats:
        if self._dated:
            dates = _nanoseconds(chunk.table[index])
            elapsed = dates.to_numpy("datetime64[ns]") - np.datetime64(self.epoch_ns or 0, "ns")
            return np.asarray(elapsed / np.timedelta64(1, "ns") / 1e9, dtype=np.float64)
        if self.as_text:
            return chunk.parsed(index, self._since_origin)
        if 0 < self._origin < 2**63 and chunk.table[index].dtype.kind == "i":  # a float would round it
            return np.asarray((chunk.table[index].to_numpy() - int(self._origin)) * self._scale)
        seconds = chunk.numbers(index, "s", self._scale)
        return seconds - float(self._origin) * self._scale if self._origin else seconds

    def _since_origin(self, cell: Cell) -> float:
        text = tidy(cell).replace(",", ".")
        if not re.fullmatch(r"\d{1,30}(\.\d*)?", text):
            raise CellError(f"{text[:40]!r} is not a time. Correct it")
        return float(Decimal(text) - self._origin) * self._scale

    def _day_number(self, cell: Cell) -> float:
        """Numbers the days as they come, so that the order of day and month does not matter."""
        if not _DAY.fullmatch(tidy(cell)):
            return np.nan
        return self._days.setdefault(tidy(cell), len(self._days))

    def _unwrapped(self, seconds: Floats) -> Floats:
        """Turns a step back by a day, or by a counter's whole range, into a step forward."""
        if not self._wraps or not len(seconds):
            return seconds
        if self._wrapped_s:
            seconds = seconds + self._wrapped_s
        if seconds[0] < self._last_s or not (seconds[1:] >= seconds[:-1]).all():
            rows = np.flatnonzero(np.isfinite(seconds))
            steps = np.diff(seconds[rows], prepend=self._last_s)
            usual = np.median(steps[steps > 0]) if (steps > 0).any() else self._last_step_s
            added = np.zeros(len(seconds))
            for wrap in self._wraps:
                # A log by the time of day may also pause over midnight.
                longest = DAY_S / 2 if self._wraps == (wrap, DAY_S / 2) else UNEVEN_GAP * usual
                wrapped = (steps < -wrap / 2) & (steps + wrap >= 0) & (steps + wrap <= longest)
                added[rows[wrapped & (added[rows] == 0)]] = wrap
            seconds = seconds + np.cumsum(added)
            self._wrapped_s += added.sum()
        last = seconds[-100:][np.isfinite(seconds[-100:])]
        if len(last):
            self._last_step_s = np.fmax(self._last_step_s, np.diff(last).max(initial=0))
            self._last_s = last[-1]
        return seconds
