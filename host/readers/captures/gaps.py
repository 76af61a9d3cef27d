"""Tells lost stretches from steps that are merely uneven.

A gap is a step over 1.5 times the usual one where steps are even, and over 8 times their 90th percentile
where they are not.
"""

import numpy as np

from ...tuning.arrays import Floats, Integers
from .model import Timing

EVEN_GAP = 1.5  # usual steps; one lost sample makes 2
UNEVEN_GAP = 8.0
_ENOUGH_STEPS = 100
_STEPS_LOOKED_AT = 2000


class GapFinder:
    def __init__(self, timing: Timing) -> None:
        self._timing = timing
        self._limit = np.inf

    def gaps(self, steps: Floats) -> Integers:
        """The indexes of the steps that are gaps."""
        if self._timing is Timing.TRANSITIONS:
            return np.empty(0, np.intp)
        if len(steps) >= _ENOUGH_STEPS or self._limit == np.inf:
            self._learn(steps)
        long = np.flatnonzero(steps > self._limit)
        if self._timing is not Timing.FIXED_RATE and len(long) > 2:
            if _are_rounding(steps, long):
                return long[:0]
            # Three long steps in a row are a slower rate, not a loss.
            runs = long[:-2][long[2:] - long[:-2] == 2]
            long = np.setdiff1d(long, np.concatenate((runs, runs + 1, runs + 2)))
        return long

    def _learn(self, steps: Floats) -> None:
        # An odd stride, so that steps which alternate are both seen.
        some = steps[:: len(steps) // _STEPS_LOOKED_AT | 1]
        some = np.sort(some[some > 0])
        if not len(some):
            return
        short, median, long = (some[int((len(some) - 1) * share)] for share in (0.1, 0.5, 0.9))
        # Heavy losses must not pass for uneven steps, but a user may write uneven ones in a meter's format.
        if self._timing is Timing.FIXED_RATE and np.mean(abs(some - median) < 0.05 * median) > 0.6:
            self._limit = EVEN_GAP * median
        else:
            self._limit = (EVEN_GAP if short > 0.9 * long else UNEVEN_GAP) * long


def _are_rounding(steps: Floats, long: Integers) -> bool:
    """Whether the long steps come only from rounded times.

    Times in whole milliseconds, 1.05 ms apart, skip one millisecond at regular distances.
    """
    tick = np.median(steps[steps > 0])
    distances = np.diff(long, prepend=-1, append=len(steps))
    inner = distances[1:-1]
    is_regular = len(long) > 4 and distances.max() <= inner.min() + 1
    is_last_digit = abs(np.log10(tick) - np.round(np.log10(tick))) < 1e-3
    return bool(is_regular and is_last_digit and np.allclose(steps[long], 2 * tick, rtol=1e-3, atol=0))
