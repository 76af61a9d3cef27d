"""Turns a PPK2's stream into currents, by the rules of Nordic's own Power Profiler application."""

import math

import numpy as np
from numpy.typing import NDArray

from .streaming import Block

Constants = dict[str, NDArray[np.float64]]
"""The calibration's constants by name, with a value for each range."""

_RANGES = 5
_VOLTS_PER_COUNT = 1.8 / 163840
_COUNTER_MASK = 0x3F
_SHUNTS_OHM = (1031.64, 101.65, 10.15, 0.94, 0.043)
_DEFAULTS: dict[str, float | tuple[float, ...]] = {
    "R": _SHUNTS_OHM,
    "GS": 1.0,
    "GI": 1.0,
    "O": 0.0,
    "S": 0.0,
    "I": 0.0,
    "UG": 1.0,
}
_NEVER_ZERO = ("R", "GI", "UG")
_USER_GAIN_LIMIT = 0.1

_SETTLING_SAMPLES = 3
_TOP_RANGE_SPIKES = 2
_NEWEST_SHARE, _TOP_RANGE_NEWEST_SHARE = 0.18, 0.06
_MEMORY = 384
"""Older samples weigh under 1e-10 in either running average."""


def calibration_constants(metadata: dict[str, float]) -> Constants:
    """Gives the kit's constants. One that was never set reads as NaN or zero, and takes its default."""
    constants = {}
    for name, default in _DEFAULTS.items():
        values = np.array([metadata.get(f"{name}{index}", math.nan) for index in range(_RANGES)])
        unset = ~np.isfinite(values) | ((values == 0) & (name in _NEVER_ZERO))
        constants[name] = np.where(unset, default, values)
    if (abs(constants["UG"] - 1) > _USER_GAIN_LIMIT + 1e-6).any():
        constants["UG"] = np.ones(_RANGES)
    return constants


class SampleDecoder:
    """Turns the stream of 32-bit words into currents, by the unit's own calibration."""

    def __init__(self, constants: Constants, supply_v: float, trigger_bit: int) -> None:
        self._constants = constants
        self._supply_v = supply_v
        self._trigger_bit = trigger_bit
        self._partial = b""
        self._counter: int | None = None
        self._recent_ranges: NDArray[np.int64] | None = None
        self._current_filter, self._drop_filter = _SpikeFilter(), _SpikeFilter()

    def decode(self, data: bytes) -> Block | None:
        data = self._partial + data
        count = len(data) // 4
        self._partial = data[4 * count :]
        if not count:
            return None
        words = np.frombuffer(data, "<u4", count).astype(np.int64)
        ranges, counters = words >> 14 & 7, words >> 18 & _COUNTER_MASK
        steps = np.diff(counters, prepend=counters[0] - 1 if self._counter is None else self._counter)
        self._counter = int(counters[-1])
        gapped = bool((steps & _COUNTER_MASK != 1).any() or (ranges >= _RANGES).any())
        ranges = np.minimum(ranges, _RANGES - 1)
        current_a = self._convert(words & 0x3FFF, ranges)
        drop_v = current_a * self._constants["R"][ranges]
        trigger = (words >> (24 + self._trigger_bit) & 1).astype(np.bool_)
        ages, in_top_range = self._ages(ranges), ranges == _RANGES - 1
        filtered_a = self._current_filter.apply(current_a, ages, in_top_range)
        drop_v = self._drop_filter.apply(drop_v, ages, in_top_range)
        return Block(filtered_a, trigger, gapped, drop_v, current_a - filtered_a)

    def _convert(self, codes: NDArray[np.int64], ranges: NDArray[np.int64]) -> NDArray[np.float64]:
        shunt, square, linear, zero, per_volt, offset, gain = (self._constants[c][ranges] for c in _DEFAULTS)
        raw_a = (4 * codes - zero) * _VOLTS_PER_COUNT / shunt
        return gain * (raw_a * (square * raw_a + linear) + per_volt * self._supply_v + offset)

    def _ages(self, ranges: NDArray[np.int64]) -> NDArray[np.int64]:
        """Counts the samples since each one's range was switched in. A settled one's count may be short."""
        if self._recent_ranges is None:
            self._recent_ranges = np.full(_SETTLING_SAMPLES, ranges[0])
        history = np.r_[self._recent_ranges, ranges]
        self._recent_ranges = history[-_SETTLING_SAMPLES:]
        places = np.arange(len(history))
        switched_at = np.maximum.accumulate(np.where(np.diff(history, prepend=history[0]), places, 0))
        ages: NDArray[np.int64] = (places - switched_at)[_SETTLING_SAMPLES:]
        return ages


class _SpikeFilter:
    """Replaces the samples that a change of range spoils with a running average, which they feed too.

    Near a switching point the range can flip so fast that no sample is settled.
    """

    def __init__(self) -> None:
        self._past: NDArray[np.float64] | None = None

    def apply(
        self, values: NDArray[np.float64], ages: NDArray[np.int64], in_top_range: NDArray[np.bool_]
    ) -> NDArray[np.float64]:
        counted = ~in_top_range | (ages >= _TOP_RANGE_SPIKES)
        past = np.full(_MEMORY, values[0]) if self._past is None else self._past
        series = np.r_[past, values[counted]]
        self._past = series[-_MEMORY:]
        for share, chosen in ((_NEWEST_SHARE, ~in_top_range), (_TOP_RANGE_NEWEST_SHARE, in_top_range)):
            if (spoilt := chosen & (ages < _SETTLING_SAMPLES)).any():
                averages = np.convolve(series, share * (1 - share) ** np.arange(_MEMORY), "valid")
                values = np.where(spoilt, averages[np.cumsum(counted)], values)
        return values
