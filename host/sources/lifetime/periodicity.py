"""Finds where a simulated run's start-up ends, and the longest period in what follows.

Spans of one condition and of about one length are a kind. An hourly message is a kind of its own beside
a sample each second, however well the mean has settled in between.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from ...tuning.arrays import Floats, Integers

_LENGTHS_AN_OCTAVE = 4
_LENGTHS = 1024
_MOST_GROUPS = 4096
_MATTERS = 0.002
"""A kind with less of the charge beside the resting current is ignored."""
_NEGLIGIBLE = 1e-4
"""So is one with less of all the charge, unless none has much more."""
_JITTER = 0.05
_LONG_GAPS = (0.6, 0.85)
"""Shares of the longest gap from which a gap parts two bursts. Some gaps may lie just at one of them."""
_MOST_BURSTS_A_PERIOD = 8


@dataclass(frozen=True)
class _Kind:
    """When the spans of one kind began. Those that lie close are kept as a group's first and last."""

    firsts_s: Floats
    lasts_s: Floats
    closed_s: float
    """Gaps up to this lie within groups."""
    total_s: float
    longest_s: float

    @classmethod
    def joined(cls, kinds: Sequence[Self]) -> Self:
        firsts_s = np.concatenate([kind.firsts_s for kind in kinds])
        order = np.argsort(firsts_s, kind="stable")
        firsts_s = firsts_s[order]
        lasts_s = np.maximum.accumulate(np.concatenate([kind.lasts_s for kind in kinds])[order])
        gaps_s = firsts_s[1:] - lasts_s[:-1]
        closed_s = max(kind.closed_s for kind in kinds)
        if np.count_nonzero(gaps_s > closed_s) > _MOST_GROUPS:
            closed_s = 1.5 * float(np.partition(gaps_s, -_MOST_GROUPS)[-_MOST_GROUPS])
        is_parted = gaps_s > closed_s
        return cls(
            firsts_s[np.append(True, is_parted)],
            lasts_s[np.append(is_parted, True)],
            closed_s,
            sum(kind.total_s for kind in kinds),
            max(kind.longest_s for kind in kinds),
        )


class RunPeriod(NamedTuple):
    period_s: float
    since_s: float
    seen: int
    """How many whole periods there were."""


@dataclass(frozen=True)
class Periodicity:
    start_up_s: float
    repeat: RunPeriod | None
    has_lone_event: bool
    """Something that matters came after start-up, and has not shown that it repeats."""


class SpanKinds:
    """The kinds of span in a run, and when each came."""

    def __init__(self) -> None:
        self._kinds: dict[int, _Kind] = {}

    def add(self, conditions: Integers, starts_s: Floats, durations_s: Floats) -> None:
        """Sorts more spans into their kinds."""
        if not len(conditions):
            return
        lengths = np.floor(_LENGTHS_AN_OCTAVE * np.log2(durations_s)).astype(np.intp) + _LENGTHS // 2
        keys = conditions * _LENGTHS + lengths
        order = np.argsort(keys, kind="stable")
        for chosen in np.split(order, np.flatnonzero(np.diff(keys[order])) + 1):
            key, times_s, own_s = int(keys[chosen[0]]), starts_s[chosen], durations_s[chosen]
            kind = _Kind(times_s, times_s, 0.0, float(own_s.sum()), float(own_s.max()))
            self._kinds[key] = _Kind.joined([self._kinds[key], kind] if key in self._kinds else [kind])

    def periodicity(self, currents_a: Sequence[float], begin_s: float, end_s: float) -> Periodicity:
        """Finds the end of start-up and the longest period. `currents_a` are those of the conditions."""
        span_s = end_s - begin_s
        start_up_s, repeats, has_lone_event = begin_s, [], False
        for kind in self._that_matter(currents_a):
            if kind.lasts_s[-1] + kind.longest_s < begin_s + span_s / 4:
                start_up_s = max(start_up_s, float(kind.lasts_s[-1]) + kind.longest_s)
            elif repeat := _repeat(kind, begin_s, end_s):
                repeats.append(repeat)
            elif kind.lasts_s[-1] - kind.firsts_s[0] < span_s / 2:
                has_lone_event = True
        longest_s = max((repeat.period_s for repeat in repeats), default=0.0)
        alike = [repeat for repeat in repeats if repeat.period_s >= (1 - _JITTER) * longest_s]
        return Periodicity(
            start_up_s, max(alike, key=lambda repeat: repeat.seen, default=None), has_lone_event
        )

    def _that_matter(self, currents_a: Sequence[float]) -> list[_Kind]:
        kinds = list(self._clusters())
        by_condition_s: dict[int, float] = defaultdict(float)
        for condition, kind in kinds:
            by_condition_s[condition] += kind.total_s
        if not kinds:
            return []
        resting_a = currents_a[max(by_condition_s, key=by_condition_s.__getitem__)]
        charges_c = [abs(currents_a[condition] - resting_a) * kind.total_s for condition, kind in kinds]
        all_c = sum(currents_a[condition] * kind.total_s for condition, kind in kinds)
        least_c = max(_MATTERS * sum(charges_c), min(_NEGLIGIBLE * all_c, max(charges_c) / 2))
        return [kind for (_, kind), charge_c in zip(kinds, charges_c, strict=True) if charge_c > least_c]

    def _clusters(self) -> Iterator[tuple[int, _Kind]]:
        """Joins neighbouring lengths, since one job's length may vary across their border."""
        if not self._kinds:
            return
        keys = np.array(sorted(self._kinds))
        for cluster in np.split(keys, np.flatnonzero(np.diff(keys) > 1) + 1):
            yield int(cluster[0]) // _LENGTHS, _Kind.joined([self._kinds[key] for key in cluster])


def _repeat(kind: _Kind, begin_s: float, end_s: float) -> RunPeriod | None:
    """Finds the period with which a kind's bursts come, from some time in the first half to the end."""
    gaps_s = kind.firsts_s[1:] - kind.lasts_s[:-1]
    later_gaps_s = gaps_s[kind.firsts_s[1:] >= begin_s + (end_s - begin_s) / 4]
    if not len(later_gaps_s):
        return None
    longest_s = float(later_gaps_s.max())
    for share in _LONG_GAPS:
        starts_s = kind.firsts_s[np.append(True, gaps_s >= share * longest_s)]
        for bursts in range(1, min(_MOST_BURSTS_A_PERIOD, len(starts_s) - 1) + 1):
            lags_s = starts_s[bursts:] - starts_s[:-bursts]
            is_off = np.abs(lags_s - np.median(lags_s[len(lags_s) // 2 :])) > _JITTER * longest_s
            regular_s = starts_s[np.flatnonzero(is_off)[-1] + 1 if is_off.any() else 0 :]
            count = (len(regular_s) - 1) // bursts
            # The first burst may be start-up's, a little early or late.
            skipped = 1 if count > 2 else 0
            if count < 1 or (count == 1 and len(starts_s) > 2):
                continue
            period_s = float(regular_s[count * bursts] - regular_s[skipped * bursts]) / (count - skipped)
            if count == 1 and longest_s < period_s / 2:
                continue
            reach_s = (1 + _JITTER) * period_s
            if end_s - regular_s[-1] <= reach_s and regular_s[0] - reach_s <= (begin_s + end_s) / 2:
                return RunPeriod(period_s, float(regular_s[0]), count)
    return None
