"""Chooses the part of a simulated run that stands for the device's life: whole periods, after start-up."""

import math
from bisect import bisect_left
from dataclasses import dataclass

import numpy as np

from ...errors import InputError
from ...options import option
from ...sim.long_run import LongRun
from ...tuning.arrays import Floats
from ...units import format_quantity
from .span_log import SpanLog
from .stretches import gained, typical_start_s

_LEAST_START_UP = 0.01
"""The share of a run that is left out even where nothing in it looks like start-up."""
_MISSED_PERIOD = 1.5
_LEEWAY = 0.01
"""The share of a run by which the averaged time can be moved, so that neither end cuts a burst."""


@dataclass(frozen=True)
class Averaging:
    start_up_s: float
    start_s: float
    end_s: float
    period_s: float | None
    periods_seen: int
    is_steady: bool
    """One condition holds from `start_up_s` to the end of the run."""
    is_settled: bool
    """A longer run is not expected to show more."""
    half_ratios: tuple[float, float]
    """The means of the first and the second half, over that of the whole."""


def choose_averaging(run: LongRun, log: SpanLog, charges_c: Floats, period_s: float | None) -> Averaging:
    """Chooses the time to average: whole periods after start-up, or the steady end of the run.

    `charges_c` is what had been drawn at each of the run's edges. A `period_s` replaces the one found.
    """
    edges_s, end_s = np.array(run.edges_s), run.edges_s[-1]

    def edge_from(time_s: float) -> float:
        return run.edges_s[min(bisect_left(run.edges_s, time_s), len(run.edges_s) - 2)]

    def mean_a(start_s: Floats | float, length_s: float) -> Floats:
        return gained(edges_s, charges_c, start_s, start_s + length_s) / length_s

    since_s = log.last_change_s()
    # Until a stated period has clearly passed, the next burst may be yet to come.
    if end_s - since_s >= _MISSED_PERIOD * (period_s or 0.0) and _ends_steady(run, since_s):
        start_s = edge_from(max(since_s, _LEAST_START_UP * end_s))
        return Averaging(since_s, start_s, end_s, None, 0, True, True, (1.0, 1.0))

    periodicity = log.periodicity()
    repeat = None if period_s else periodicity.repeat
    period_s = repeat.period_s if repeat else period_s
    start_up_s = max(periodicity.start_up_s, repeat.since_s if repeat else 0.0)
    start_s = edge_from(max(start_up_s, _LEAST_START_UP * end_s))
    length_s, half_s = end_s - start_s, (end_s - start_s) / 2
    if period_s:
        if period_s > end_s:
            raise InputError(
                f"The run of {format_quantity(end_s, 's')} is shorter than the period. "
                f"Give a {option('duration')} of two periods or more."
            )
        periods = max(math.floor((length_s - _LEEWAY * end_s) / period_s), 1)
        length_s, half_s = periods * period_s, max(periods // 2, 1) * period_s
        starts_s = edges_s[(edges_s >= start_s) & (edges_s <= end_s - length_s)]
        if not len(starts_s):
            starts_s = np.array([end_s - length_s])
        start_s = typical_start_s(edges_s, charges_c, starts_s, length_s)
    whole_a = float(mean_a(start_s, length_s)) or 1.0
    first, second = mean_a(np.array([start_s, start_s + length_s - half_s]), half_s) / whole_a
    seen = repeat.seen if repeat else math.floor(end_s / period_s) if period_s else 0
    return Averaging(
        start_up_s=periodicity.start_up_s,
        start_s=start_s,
        end_s=start_s + length_s,
        period_s=period_s,
        periods_seen=seen,
        is_steady=False,
        is_settled=seen > 1 and not periodicity.has_lone_event,
        half_ratios=(float(first), float(second)),
    )


def _ends_steady(run: LongRun, since_s: float) -> bool:
    """Whether the last condition took most of the run: of its time, or of its cycles."""
    end_s = run.edges_s[-1]
    if since_s <= end_s / 2:
        return True
    last_cycles = sum(tally.cycles for tally in run.between(since_s, end_s))
    return run.session.ending == "cycle-limit" and last_cycles > run.session.chip.cycles / 2
