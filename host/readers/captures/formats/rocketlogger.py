"""ETH Zurich's RocketLogger: binary files of versions 1 to 4, and CSV."""

import glob
import re
import struct
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ....errors import InputError
from ....tuning.arrays import Floats
from ..columns import Column
from ..head import Head, Source
from ..model import BLOCK_SAMPLES, Capture, Kind, SampleBlock, Timing
from ..options import CaptureOptions
from ..text_capture import text_capture
from ..times import Rate

# The converter's clock is 100 MHz / 49 in place of 2.048 MHz.
_TRUE_RATE = 100e6 / 49 / 2.048e6
_LEAD_IN = struct.Struct("<4sHHIIQH6s16sIHH")
_CHANNEL = struct.Struct("<IiHH16s")
_BLOCK_STAMPS = struct.Struct("<qqqq")  # real time, then monotonic time: seconds and nanoseconds
_KIND_OF_UNIT = {1: Kind.VOLTAGE, 2: Kind.CURRENT, 3: Kind.LOGIC, 4: Kind.LOGIC}
_CSV_HEADING = re.compile(r"(\w+) ?(?:\[(\d*)(\w+)\])?")
_STAMP = "block time"
_LOWEST_NATIVE_RATE = 1000
_PART = re.compile(r"(.+)_p(\d+)")


@dataclass(frozen=True)
class _Layout:
    header_bytes: int
    block_samples: int
    samples: int
    period: float
    sample: "np.dtype[np.void]"
    bits: dict[str, int]
    scales: dict[str, float]


@dataclass(frozen=True)
class _Part:
    """One file. The logger splits a recording at 1 GB by default, into NAME.rld, NAME_p1.rld and on."""

    raw: Capture
    period: float
    recording: object  # what all parts of one recording share


def open_binary(source: Source) -> Capture | None:
    return _whole(source.path, source.options, _binary_part(source))


def open_csv(head: Head) -> Capture | None:
    return _whole(head.path, head.options, _csv_part(head))


def continues_another(path: Path) -> bool:
    """Whether this file is read with the first part of its recording."""
    named = _PART.fullmatch(path.stem)
    if named is None or not (first := path.with_stem(named[1])).is_file() or not path.is_file():
        return False
    one, other = (_part(Source(each, CaptureOptions())) for each in (first, path))
    return one is not None and other is not None and one.recording == other.recording


def _part(source: Source) -> _Part | None:
    return _binary_part(source) or (_csv_part(source.head) if source.head else None)


def _whole(path: Path, options: CaptureOptions, first: _Part | None) -> Capture | None:
    if first is None:
        return None
    later = path.parent.glob(f"{glob.escape(path.stem)}_p*{glob.escape(path.suffix)}")
    paths = sorted(filter(continues_another, later), key=lambda each: (len(each.name), each.name))
    parts = [first, *filter(None, (_part(Source(each, options)) for each in paths))]

    def read(names: Sequence[str]) -> Iterator[SampleBlock]:
        start = 0.0
        for number, part in enumerate(parts):
            end = start
            for block in part.raw.read(names):
                yield SampleBlock(block.time + start, block.values, (number + block.progress) / len(parts))
                end = start + block.time[-1] + first.period if len(block.time) else end
            start = end

    notes = []
    if paths:
        notes.append(f"The recording goes on in {', '.join(each.name for each in paths)}, read with it.")
    if continues_another(path):
        whole = path.with_stem(path.stem.rpartition("_p")[0])
        notes.append(f"This is a later part of a recording. For all of it, import {whole.name}.")
    # Below its converter's lowest rate, the logger keeps one sample of each group unless it was told to
    # average (`rl_file.c`). The file does not say which, and only points are right for the default.
    is_thinned = first.period > 1.5 / _LOWEST_NATIVE_RATE
    if is_thinned:
        notes.append(
            "Below 1 kS/s a RocketLogger keeps 1 ms of each step, unless it ran with --aggregate=average. "
            "It can miss shorter bursts than a step."
        )
    return _as_logged(replace(first.raw, read=read, notes=notes, averaged=not is_thinned), first.period)


def _binary_part(source: Source) -> _Part | None:
    if not source.start.startswith(b"%RLD"):
        return None
    try:
        layout, channels = _parse_header(source.start)
    except (struct.error, ValueError, TypeError, ZeroDivisionError) as error:
        raise InputError(
            f"{source.path} has a damaged header ({error}). Copy it from the logger again."
        ) from None
    if source.options.rate:
        layout = replace(layout, period=1 / source.options.rate)
    logger_and_start = _LEAD_IN.unpack_from(source.start)[7:9]
    capture = Capture(channels, lambda names: _read_binary(source.path, layout, names))
    return _Part(capture, layout.period, (logger_and_start, layout.period, channels))


def _parse_header(start: bytes) -> tuple[_Layout, dict[str, Kind]]:
    _, version, header_bytes, block_samples, _, samples, rate, _, _, comment_bytes, binary, analog = (
        _LEAD_IN.unpack_from(start)
    )
    if not 1 <= version <= 4 or not 0 < block_samples <= 1 << 20:
        raise ValueError(f"version {version}, {block_samples} samples a block")
    fields: list[tuple[str, str]] = [("bits", f"<u{4 * -(-binary // 32)}")] if binary else []
    channels, bits, scales = {}, {}, {}
    for index in range(binary + analog):
        offset = _LEAD_IN.size + comment_bytes + index * _CHANNEL.size
        unit, exponent, size, _, written = _CHANNEL.unpack_from(start, offset)
        name = written.partition(b"\0")[0].decode("ascii")
        if not name or name in channels:
            raise ValueError(f"channel {index + 1} has no name of its own")
        channels[name] = _KIND_OF_UNIT.get(unit, Kind.OTHER)
        if index < binary:
            bits[name] = index
        else:
            fields.append((name, f"<i{size}"))
            scales[name] = float(f"1e{exponent}")
    period = 1 / (rate * _TRUE_RATE)
    return _Layout(header_bytes, block_samples, samples, period, np.dtype(fields), bits, scales), channels


def _read_binary(path: Path, layout: _Layout, names: Sequence[str]) -> Iterator[SampleBlock]:
    """Yields a file's samples. One that ends early, after a power cut, is read as far as it goes."""
    size = layout.sample.itemsize
    with path.open("rb") as file:
        file.seek(layout.header_bytes)
        done, total_bytes = 0, path.stat().st_size
        while True:
            parts, stamps, count = [], {}, 0
            while count < BLOCK_SAMPLES and done + count < layout.samples:
                wanted = min(layout.block_samples, layout.samples - done - count)
                content = file.read(_BLOCK_STAMPS.size + wanted * size)
                present = (len(content) - _BLOCK_STAMPS.size) // size
                if present <= 0:
                    break
                _, _, seconds, nanoseconds = _BLOCK_STAMPS.unpack_from(content)
                stamps[count] = seconds + nanoseconds / 1e9
                parts.append(np.frombuffer(content, layout.sample, present, _BLOCK_STAMPS.size))
                count += present
            if not parts:
                return
            samples = np.concatenate(parts)
            values = {_STAMP: np.full(count, np.nan)}
            values[_STAMP][list(stamps)] = list(stamps.values())
            for name in set(names) - {_STAMP}:
                if name in layout.bits:
                    values[name] = (samples["bits"] >> layout.bits[name] & 1).astype(np.float64)
                else:
                    values[name] = samples[name] * layout.scales[name]
            yield SampleBlock(
                np.arange(done, done + count, dtype=np.float64) * layout.period,
                values,
                file.tell() / total_bytes,
            )
            done += count


def _csv_part(head: Head) -> _Part | None:
    if "rocketlogger csv file" not in head.text.lower():
        return None
    rate = "".join(head.setting("Sample Rate")[:1])
    if not rate.isdecimal() or not int(rate):
        raise InputError(f"{head.path} has no 'Sample Rate' line. Export it from the logger again.")
    columns = [Column(_STAMP, 0)]
    for index, heading in enumerate(head.headings or ["none"]):
        match = _CSV_HEADING.fullmatch(heading.upper())
        if heading and (index == 0 or match is None):
            raise InputError(
                f"{head.path}: {heading!r} is not as the logger wrote it. Use the unedited file."
            )
        if match:
            name, factor, unit = match.groups("")
            kind = {"A": Kind.CURRENT, "V": Kind.VOLTAGE, "": Kind.LOGIC}.get(unit[-1:], Kind.OTHER)
            columns.append(Column(name.replace("_VALID", "_valid"), index, kind, unit, float(factor or 1)))
    period = 1 / (head.options.rate or int(rate) * _TRUE_RATE)
    capture = text_capture(head, Rate(period), columns, Timing.FIXED_RATE)
    return _Part(
        capture, period, (head.setting("MAC Address"), head.setting("Start Time"), rate, head.headings)
    )


def _as_logged(raw: Capture, period: float) -> Capture:
    """Joins each current's two ranges into one channel, and shows lost blocks as gaps in time."""
    ranges = {
        port: (f"{port}L_valid", f"{port}L", f"{port}H")
        for port in ("I1", "I2")
        if {f"{port}L_valid", f"{port}L", f"{port}H"} <= set(raw.channels)
    }
    hidden = {_STAMP, *(name for parts in ranges.values() for name in parts)}
    channels = dict.fromkeys(ranges, Kind.CURRENT)
    channels |= {name: kind for name, kind in raw.channels.items() if name not in hidden}

    def parts_of(name: str) -> tuple[str, ...]:
        alone = (f"{name}_valid", name) if f"{name}_valid" in raw.channels else (name,)
        return ranges.get(name, alone)

    def joined(block: SampleBlock, name: str) -> Floats:
        parts = [block.values[part] for part in parts_of(name)]
        if len(parts) == 1:
            return parts[0]
        valid, low, *high = parts
        # Without the high range, a sample outside the low one is clipped.
        return np.where(valid > 0, low, high[0] if high else np.inf)

    def read(names: Sequence[str]) -> Iterator[SampleBlock]:
        clock = _BlockClock(period)
        for block in raw.read([_STAMP, *{part for name in names for part in parts_of(name)}]):
            time = clock.with_gaps(block.time, block.values[_STAMP])
            yield SampleBlock(time, {name: joined(block, name) for name in names}, block.progress)

    return replace(raw, channels=channels, read=read, numbered_inputs=True)


class _BlockClock:
    """Only a block's first sample has a timestamp. One that is late tells of lost blocks."""

    def __init__(self, period: float) -> None:
        self._period = period
        self._last: tuple[float, float] | None = None  # counted time, timestamp
        self._lost_s = 0.0

    def with_gaps(self, counted: Floats, stamps: Floats) -> Floats:
        time = counted + self._lost_s
        for index in np.flatnonzero(~np.isnan(stamps)):
            if self._last is not None:
                block_s = counted[index] - self._last[0]
                late = stamps[index] - self._last[1] - block_s
                if late > max(block_s / 2, self._period):
                    time[index:] += late
                    self._lost_s += late
            self._last = counted[index], stamps[index]
        return time
