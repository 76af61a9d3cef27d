"""Joulescope's JLS version 2 recordings, read with pyjls."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ....errors import InputError, import_extra
from ....options import option
from ....tuning.arrays import Floats
from ..head import Source
from ..model import BLOCK_SAMPLES, Capture, Kind, SampleBlock
from .joulescope import kind_and_unit

_JLS_MAGIC = b"jlsfmt\r\n \n \x1a  \xb2\x1c"
_JLS_VERSION_1_MAGIC = b"\xd3tagfmt"
_SHORTEST_BLOCK = 64  # samples
_SAME_CURRENT = 0.1


def open_jls(source: Source) -> Capture | None:
    if source.start.startswith(_JLS_VERSION_1_MAGIC):
        raise InputError(f"{source.path} is JLS version 1. Export it from the Joulescope UI as version 2.")
    if not source.start.startswith(_JLS_MAGIC):
        return None
    with _reader(source.path) as reader:
        channels = {name: kind_and_unit(name)[0] for name in _signals(reader)}
    notes = []
    if source.options.rate:
        notes.append(f"Each signal has its own rate in the file, so {option('rate')} is not used.")
    return Capture(channels, partial(_read_jls, source.path), averaged=True, notes=notes)


@contextmanager
def _reader(path: Path) -> Iterator[Any]:
    pyjls = import_extra("pyjls", "joulescope")
    # The library mends a recording that was never closed by writing to it. The header's length is 0 then.
    with path.open("rb") as file:
        stated_length = int.from_bytes(file.read(24)[16:], "little")
    if stated_length != path.stat().st_size:
        raise InputError(
            f"{path} is incomplete or still being recorded. Stop the recording, or have the Joulescope UI "
            "repair it by opening it."
        )
    try:
        with pyjls.Reader(str(path)) as reader:
            yield reader
    except RuntimeError as error:
        raise InputError(f"{path} is a damaged JLS file ({error}). Export it again.") from None


def _signals(reader: Any) -> dict[str, Any]:
    """The sampled signals. With several instruments in the file, a name starts with its instrument's."""
    sampled = [signal for signal in reader.signals.values() if signal.sample_rate and signal.length]
    several = len({signal.source_id for signal in sampled}) > 1
    return {
        f"{reader.sources[signal.source_id].name}.{signal.name}" if several else signal.name: signal
        for signal in sampled
    }


def _read_jls(path: Path, names: Sequence[str]) -> Iterator[SampleBlock]:
    with _reader(path) as reader:
        signals = _signals(reader)
        if not signals:
            return
        leader = signals[names[0]] if names else next(iter(signals.values()))
        lags = {name: _starts_later_by(reader, signals[name], leader) for name in names}
        is_metered = kind_and_unit(leader.name)[0] in (Kind.CURRENT, Kind.POWER)
        dropped = {
            name: np.ravel(_dropped_blocks(reader, signals[name], leader, lags[name]))
            for name in names
            if is_metered and signals[name].data_type >> 8 & 0xFF == 1
        }
        for first in range(0, leader.length, BLOCK_SAMPLES):
            last = min(first + BLOCK_SAMPLES, leader.length)
            time = np.arange(first, last, dtype=np.float64) / leader.sample_rate
            values = {name: _samples_at(reader, signals[name], time - lags[name]) for name in names}
            for name, bounds in dropped.items():
                if len(bounds):
                    values[name][np.searchsorted(bounds, time + 0.5 / leader.sample_rate) % 2 == 1] = np.nan
            yield SampleBlock(time, values, last / leader.length)


def _starts_later_by(reader: Any, signal: Any, leader: Any) -> float:
    """The seconds by which a signal starts after the leader.

    Signals of one instrument share a sample counter; those of two share only the wall clock.
    """
    if signal.source_id == leader.source_id:
        return float(
            signal.sample_id_offset / signal.sample_rate - leader.sample_id_offset / leader.sample_rate
        )
    ticks = [reader.sample_id_to_timestamp(each.signal_id, 0) for each in (signal, leader)]
    return float(ticks[0] - ticks[1]) / (1 << 30)


def _samples_at(reader: Any, signal: Any, seconds: Floats) -> Floats:
    places = np.floor(seconds * signal.sample_rate + 1e-3).astype(np.int64)
    values = np.full(len(places), np.nan)
    inside = (places >= 0) & (places < signal.length)
    if inside.any():
        first, last = map(int, places[inside][[0, -1]])
        # pyjls 0.17 can shift packed samples, or loop for ever, unless a read starts where a chunk does.
        first -= first % signal.samples_per_data
        samples = reader.fsr(signal.signal_id, first, last - first + 1)
        match signal.data_type >> 8 & 0xFF:  # bits a sample; the small sizes come packed
            case 1:
                samples = np.unpackbits(samples, bitorder="little")
            case 4:
                samples = np.column_stack((samples & 15, samples >> 4)).ravel()
        values[inside] = samples[places[inside] - first]
    return values


def _dropped_blocks(reader: Any, logic: Any, current: Any, lag: float) -> list[tuple[float, float]]:
    """The stretches of a logic signal, in the seconds of `current`, that the recorder seems to have dropped.

    JLS fills them with 0, and keeps no record of it. What gives one away is a low that starts and ends on
    whole bytes of eight samples, while the current goes on as before, well above its resting level.
    """

    def mean_current(start_s: float, end_s: float) -> float:
        first, count = round(start_s * current.sample_rate), round((end_s - start_s) * current.sample_rate)
        if first < 0 or count < 1 or first + count > current.length:
            return np.nan
        return float(reader.fsr(current.signal_id, first, count).mean())

    lows = [
        (start / logic.sample_rate + lag, end / logic.sample_rate + lag)
        for start, end in _whole_byte_lows(reader, logic)
    ]
    if not lows:
        return []
    stretches = min(1000, current.length)
    summary = reader.fsr_statistics(current.signal_id, 0, current.length // stretches, stretches)
    resting = np.fmin.reduce(abs(summary[:, 0]))
    dropped = []
    for start, end in lows:
        reach = min((end - start) / 2, 4096 / current.sample_rate)
        means = np.abs(
            [mean_current(time, time + reach) for time in (start - reach, start, end - reach, end)]
        )
        if (
            means.min() > (1 - _SAME_CURRENT) * means.max()
            and resting < (1 - 2 * _SAME_CURRENT) * means.min()
        ):
            dropped.append((start, end))
    return dropped


def _whole_byte_lows(reader: Any, logic: Any) -> Iterator[tuple[int, int]]:
    """The first and the end sample of each run of low bytes between two that are all high."""
    at_once = logic.samples_per_data * max(1, (1 << 23) // logic.samples_per_data)
    last_place, last_byte = np.int64(-1), np.uint8(0)
    for first in range(0, logic.length, at_once):
        packed = reader.fsr(logic.signal_id, first, min(at_once, logic.length - first))
        found = np.flatnonzero(packed)
        places, values = np.append(last_place, found + first // 8), np.append(last_byte, packed[found])
        is_low = (np.diff(places) > _SHORTEST_BLOCK // 8) & (values[:-1] == 255) & (values[1:] == 255)
        for at in np.flatnonzero(is_low):
            yield 8 * (int(places[at]) + 1), 8 * int(places[at + 1])
        last_place, last_byte = places[-1], values[-1]
