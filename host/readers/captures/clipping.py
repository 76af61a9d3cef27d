"""Finds samples that cannot be true: beyond the meter's range, or stuck at the end of it."""

import numpy as np

from ...tuning.arrays import Floats

# No bench sees a million volts, amperes or watts. SCPI instruments write 9.9e37 for an overload.
IMPOSSIBLE = 1e6
_SHORTEST_RUN = 8
_CHANCE = 1e-9  # that noise alone holds still for a run
_LEAST_NOISE = 0.01
_SAMPLES_LOOKED_AT = 4096


class RangeWatch:
    """Marks one channel's samples beyond `limit` as infinite, and looks out for a rail below it.

    A converter that saturates repeats its highest code exactly, while the rest of the signal is noisy.
    Whether a flat top is the highest is known only at the end, so a rail takes a second pass.
    """

    def __init__(self, limit: float, *, seeks_rail: bool = False) -> None:
        self._limit, self._seeks_rail = limit, seeks_rail
        self._top = 0.0
        self._longest_run = self._open_run = 0
        self._triples = self._repeats = self._zigzags = 0

    def checked(self, values: Floats) -> Floats:
        top = max(np.fmax.reduce(values, initial=0), -np.fmin.reduce(values, initial=0))
        if top > self._limit:
            values = np.where(abs(values) > self._limit, np.inf, values)
            top = abs(values[np.isfinite(values)]).max(initial=0)
        if self._seeks_rail and top > 0:
            self._watch(values, top)
        return values

    @property
    def rail(self) -> float | None:
        """The level at which the samples so far are stuck, if they are."""
        if self._longest_run < _SHORTEST_RUN or self._zigzags <= _LEAST_NOISE * self._triples:
            return None
        # Noise may repeat a code more often at one level than at another.
        repeating = (1 + self._repeats / self._triples) / 2
        return self._top if repeating**self._longest_run < _CHANCE else None

    def _watch(self, values: Floats, top: float) -> None:
        if top > self._top:
            self._top, self._longest_run, self._open_run = float(top), 0, 0
        open_run, self._open_run = self._open_run, 0
        if top == self._top:
            bounds = np.flatnonzero(np.diff(abs(values) == top, prepend=False, append=False))
            runs = bounds[1::2] - bounds[::2]
            runs[0] += open_run if bounds[0] == 0 else 0
            self._longest_run = max(self._longest_run, int(runs.max()))
            self._open_run = int(runs[-1]) if bounds[-1] == len(values) else 0
        some = values[:_SAMPLES_LOOKED_AT]
        is_free = abs(some) < self._top
        free = is_free[:-2] & is_free[1:-1] & is_free[2:]
        before, middle, after = some[:-2][free], some[1:-1][free], some[2:][free]
        self._triples += len(middle)
        self._repeats += int(np.count_nonzero(middle == after))
        # Three different values, since a quiet level between two codes flickers too.
        self._zigzags += int(np.count_nonzero(((middle - before) * (middle - after) > 0) & (before != after)))
