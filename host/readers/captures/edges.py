"""Finds where a trigger opens and closes windows, block by block."""

from dataclasses import dataclass

import numpy as np

from ...tuning.arrays import Flags, Floats, Integers


@dataclass(frozen=True)
class Edges:
    """Indexes of the first sample at the new level."""

    opens: Integers
    closes: Integers
    returns: Integers  # it left the open level, and came back without reaching the closed one


class Comparator:
    """Opens at `high` and above, closes below `low`, and keeps its state between them."""

    def __init__(self, low: float, high: float, *, inverted: bool = False, is_logic: bool = False) -> None:
        self._low, self._high, self._inverted, self._is_logic = low, high, inverted, is_logic
        self._is_open: bool | None = None
        self.began_open = False
        self.has_switched = False

    def edges(self, signal: Floats) -> Edges:
        """Finds the edges in the next block, which starts with the last sample of the one before."""
        opening, closing = signal >= self._high, signal < self._low
        if self._inverted:
            opening, closing = closing, opening
        rises, falls = (self._onsets(level) for level in (opening, closing))
        places = np.concatenate((rises, falls))
        order = np.argsort(places)
        places, levels = places[order], order < len(rises)
        if self._is_open is None and len(places):
            self.began_open = bool(levels[0])
        first = self._is_open if self._is_open is not None else levels[:1]
        self.has_switched |= bool((levels != first).any())
        changes = levels != np.concatenate(([bool(self._is_open)], levels))[:-1]
        if len(places):
            self._is_open = bool(levels[-1])
        returns = places[levels & ~changes & self._is_logic]
        return Edges(places[levels & changes], places[~levels & changes], returns)

    def _onsets(self, level: Flags) -> Integers:
        onsets = np.flatnonzero(level[1:] > level[:-1]) + 1
        return np.concatenate(([0], onsets)) if self._is_open is None and level[0] else onsets
