"""The order of a long run's spans, kept in bounded memory: the last in full, and the rest in outline."""

from dataclasses import replace

import numpy as np

from ...mcu import Mcu
from ...mcu.board_file import Board
from ...mcu.prices import current_a
from ...sim.long_run import Tally
from ...tuning.arrays import Floats, Integers
from .drain import CurrentHistory
from .periodicity import Periodicity, SpanKinds

_RECENT_SPANS = 1 << 16
_OUTLINE_STEPS = 1 << 14


class SpanLog:
    """Takes each batch of spans from a `LongRun`, and later gives their period and their currents."""

    def __init__(self, mcu: Mcu, supply_v: float, board: Board) -> None:
        self._mcu = mcu
        self._supply_v = supply_v
        self._board = board
        self._numbers: dict[object, int] = {}
        self._currents_a: list[float] = []
        self._kinds = SpanKinds()
        self._outline = CurrentHistory(np.empty(0), np.empty(0), np.empty(0))
        self._unread: list[tuple[Integers, Floats]] = []
        self._unread_count = 0
        # The last of the recent spans may go on, so the kinds and the outline do not hold it yet.
        self._conditions: Integers = np.empty(0, np.intp)
        self._durations_s: Floats = np.empty(0)
        self._last_start_s = 0.0

    def add(self, tallies: list[Tally], places: Integers, durations_s: Floats) -> None:
        numbers = np.array([self._number_of(tally) for tally in tallies], np.intp)
        self._unread.append((numbers[places], durations_s.copy()))
        self._unread_count += len(places)
        if self._unread_count >= _RECENT_SPANS:
            self._read()

    def last_change_s(self) -> float:
        """Gives the time since which the condition has stayed as it is."""
        self._read()
        return self._last_start_s

    def periodicity(self) -> Periodicity:
        """Looks at the whole run, and for a period too short to show there, at the recent spans."""
        end_s = self.last_change_s() + float(self._durations_s[-1])
        whole = self._kinds.periodicity(self._currents_a, 0.0, end_s)
        if whole.repeat:
            return whole
        starts_s = self._recent_starts_s()
        for count in (_RECENT_SPANS, _RECENT_SPANS // 16):
            if count > len(starts_s):
                continue
            recent, chosen = SpanKinds(), slice(-count, -1)
            recent.add(self._conditions[chosen], starts_s[chosen], self._durations_s[chosen])
            repeat = recent.periodicity(self._currents_a, float(starts_s[-count]), end_s).repeat
            if repeat and repeat.seen > 2:
                return replace(whole, repeat=repeat._replace(since_s=0.0))
        return whole

    def history(self, start_s: float, end_s: float) -> CurrentHistory:
        """Gives the current in that time: exactly where it is recent, and else in outline."""
        self._read()
        recent_a = np.array(self._currents_a)[self._conditions]
        begin_s = float(self._recent_starts_s()[0])
        steps = CurrentHistory(self._durations_s, recent_a, recent_a)
        if start_s < begin_s:
            last = CurrentHistory(self._durations_s[-1:], recent_a[-1:], recent_a[-1:])
            begin_s, steps = 0.0, _chained(self._outline, last)
        durations_s = np.diff(np.clip(begin_s + steps.edges_s, start_s, end_s))
        return CurrentHistory.of(durations_s, steps.currents_a, steps.peaks_a)

    def _recent_starts_s(self) -> Floats:
        before_last_s = np.cumsum(self._durations_s[:-1][::-1])[::-1]
        return np.asarray(self._last_start_s - np.append(before_last_s, 0.0))

    def _number_of(self, tally: Tally) -> int:
        key = tally.condition._replace(deepest_mode=None)
        number = self._numbers.setdefault(key, len(self._numbers))
        if number == len(self._currents_a):
            self._currents_a.append(0.0)
        if tally.duration_s:
            self._currents_a[number] = current_a(self._mcu, self._supply_v, tally, self._board.loads)
        return number

    def _read(self) -> None:
        if not self._unread_count:
            return
        conditions = np.concatenate([self._conditions[-1:], *(each for each, _ in self._unread)])
        durations_s = np.concatenate([self._durations_s[-1:], *(each for _, each in self._unread)])
        self._unread, self._unread_count = [], 0
        firsts = np.flatnonzero(np.diff(conditions, prepend=-1))
        conditions, durations_s = conditions[firsts], np.add.reduceat(durations_s, firsts)
        starts_s = self._last_start_s + np.append(0.0, np.cumsum(durations_s[:-1]))
        self._kinds.add(conditions[:-1], starts_s[:-1], durations_s[:-1])
        currents_a = np.array(self._currents_a)[conditions[:-1]]
        longer = _chained(self._outline, CurrentHistory(durations_s[:-1], currents_a, currents_a))
        self._outline = CurrentHistory.of(
            longer.durations_s, longer.currents_a, longer.peaks_a, _OUTLINE_STEPS
        )
        self._conditions = np.append(self._conditions[:-1], conditions)[-_RECENT_SPANS:]
        self._durations_s = np.append(self._durations_s[:-1], durations_s)[-_RECENT_SPANS:]
        self._last_start_s = float(starts_s[-1])


def _chained(first: CurrentHistory, second: CurrentHistory) -> CurrentHistory:
    return CurrentHistory(
        np.append(first.durations_s, second.durations_s),
        np.append(first.currents_a, second.currents_a),
        np.append(first.peaks_a, second.peaks_a),
    )
