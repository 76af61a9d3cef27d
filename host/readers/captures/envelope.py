"""A trace of any length, kept as a few thousand ranges for a plot."""

import numpy as np

from ...tuning.arrays import Floats

_MOST_RANGES = 4000


class Envelope:
    """The lowest and highest value of each stretch, so that no spike is lost."""

    def __init__(self) -> None:
        self.time: Floats = np.empty(0)
        self.low: Floats = np.empty(0)
        self.high: Floats = np.empty(0)
        self._samples_a_range = 1

    def add(self, time: Floats, values: Floats) -> None:
        starts = np.arange(0, len(time), self._samples_a_range)
        self.time = np.concatenate((self.time, time[starts]))
        if not np.isfinite(values.sum()):  # clipped samples
            values = np.where(np.isfinite(values), values, np.nan)
        self.low = np.concatenate((self.low, np.fmin.reduceat(values, starts)))
        self.high = np.concatenate((self.high, np.fmax.reduceat(values, starts)))
        while len(self.time) > _MOST_RANGES:
            pairs = np.arange(0, len(self.time), 2)
            self.time = self.time[pairs]
            self.low, self.high = np.fmin.reduceat(self.low, pairs), np.fmax.reduceat(self.high, pairs)
            self._samples_a_range *= 2
