"""Chooses the setting for a harvester with a store, and follows that tag over time."""

from dataclasses import dataclass

import numpy as np

from ..options import option
from ..readers.power_log import PowerLog
from ..tuning.answer import DesignPoint
from ..tuning.question import Question
from ..tuning.solver import DesignSpace
from ..units import format_quantity
from .capacitor import Capacitor, seconds_per_farad
from .connection import CannotPower, Connection
from .store import SPARE_RATE, Harvester, Stores, is_enough, powers_w, spare_leakage_a, standard_capacitor
from .timeline import Timeline, follow_jobs

_JOBS_SHOWN = 3.5
_NO_STORE_F = 1e-12


@dataclass(frozen=True)
class StoreSizing:
    """Times and rates are for `capacitance_f`: the user's capacitor, or else the least one."""

    min_capacitance_f: float
    """With it the job ends at the floor. Zero if the harvester alone carries the job."""
    standard_capacitance_f: float
    """The next E6 value that is enough at the low end of its `tolerance`."""
    capacitance_f: float
    tolerance: float
    full_v: float
    floor_v: float
    floor_set_by: str
    """One of "chip", "regulator", "given", "data" (the current is unknown below) and "failure"."""
    lowest_v: float
    charge_time_s: float
    """From empty to the first job."""
    recharge_time_s: float
    """Between jobs, at the mean power."""
    rate_hz: float
    """Of one job and one recharge, or of `jobs_in_log` over the log."""
    mean_power_w: float
    load_current_a: float
    load_power_w: float
    """As the job starts, the store gives this power plus `load_current_a` times its voltage."""
    load_time_s: float
    jobs_in_log: int | None
    longest_wait_s: float | None
    """Between two jobs of the log."""
    spare_leakage_a: float | None
    """Where no leakage was given: the most that keeps the rate asked for, or else 90% of `rate_hz`."""


@dataclass(frozen=True)
class Quickest:
    """The setting with the highest sustained rate, where that takes a larger capacitor."""

    point: DesignPoint
    min_capacitance_f: float
    rate_hz: float


def best_with_store(
    space: DesignSpace, harvester: Harvester, connection: Connection
) -> tuple[int, StoreSizing, Quickest | None, Timeline]:
    """Chooses the candidate with the least capacitor, or with the highest rate from a given one."""
    stores, voltage = Stores(space, harvester, connection), option("voltage")
    idle_w, rates_hz, least_f = stores.asleep.watts[:, -1], stores.rate_hz, stores.least_f
    fills = idle_w < powers_w(harvester.harvest)[2]
    if not fills.any():
        idle, mode = format_quantity(idle_w.min(), "W"), stores.space.point(int(idle_w.argmin())).sleep_mode
        raise CannotPower(
            f"The store never fills: when full, it loses {idle} in {mode or 'sleep'}. "
            f"Lower {voltage} or the losses."
        )
    fits = fills
    if harvester.capacitance_f:
        fits = fills & is_enough(harvester.capacitance_f, least_f, harvester.tolerance)
    if not fits.any():
        raise CannotPower(_too_small(float(least_f[fills].min()), harvester.tolerance))
    keeps_up = fits & (rates_hz >= 1 / (space.question.period_s or np.inf))
    fastest = stores.space.least(fits, -rates_hz, least_f) or 0
    smallest = stores.space.least(keeps_up, stores.capacitance_f, -rates_hz, least_f)
    # A log's own rate is below that of its mean power, so the smallest store may yet fall short.
    choices = [fastest]
    if smallest is not None and smallest != fastest:
        choices.insert(0, smallest)
    for best in choices:
        sizing, timeline = _follow(stores, best, harvester)
        if not (shortfall := _shortfall(sizing, space.question)):
            break
    else:
        raise CannotPower(shortfall)
    quickest = None
    if rates_hz[fastest] > 1.02 * rates_hz[best]:
        quickest = Quickest(stores.space.point(fastest), float(least_f[fastest]), float(rates_hz[fastest]))
    return int(stores.space.candidates.index[best]), sizing, quickest, timeline


def _too_small(least_f: float, tolerance: float) -> str:
    reason = f"The capacitor is too small for one job, which takes {format_quantity(least_f, 'F')}."
    if not tolerance:
        return reason
    part = format_quantity(standard_capacitor(least_f, tolerance), "F")
    return f"{reason} A part may be {tolerance:.0%} low, so take {part}, or give its {option('tolerance')}."


def _shortfall(sizing: StoreSizing, question: Question) -> str | None:
    """Says how a store fails to keep the rate that was asked for, if it does."""
    if sizing.jobs_in_log == 0:
        voltage = option("voltage")
        return f"No job finishes within the log. Give a longer log, or a smaller capacitor or {voltage}."
    if not sizing.rate_hz:
        return "The harvester sustains no steady rate."
    if question.period_s and sizing.rate_hz < 1 / question.period_s:
        return f"The harvester sustains one job every {format_quantity(1 / sizing.rate_hz, 's')} at most."
    if sizing.longest_wait_s and sizing.longest_wait_s > question.limits.get("period", np.inf):
        return (
            f"The log leaves {format_quantity(sizing.longest_wait_s, 's')} between two jobs. "
            f"For a mean rate, give {option('throughput')} in place of {option('period')}."
        )
    return None


def _follow(stores: Stores, index: int, harvester: Harvester) -> tuple[StoreSizing, Timeline]:
    """Follows one candidate from an empty store: through the log, or for a few jobs on constant power."""
    farads, full_v = float(stores.capacitance_f[index]), float(stores.full_v[index])
    rate_hz, latency_s = float(stores.rate_hz[index]), float(stores.latency_s[index])
    phases = [(load.row(index), float(seconds[index])) for load, seconds in stores.phases]
    running, asleep, harvest = phases[-1][0], stores.asleep.row(index), harvester.harvest
    logged = isinstance(harvest, PowerLog)
    if not isinstance(harvest, PowerLog):
        charge_s = max(farads, _NO_STORE_F) * float(seconds_per_farad(asleep, harvest, 0.0, full_v))
        harvest = PowerLog(np.array([0.0, charge_s + _JOBS_SHOWN / rate_hz]), np.array([harvest]))
    store = Capacitor(max(farads, _NO_STORE_F), full_v, harvest)
    timeline = follow_jobs(store, phases, asleep, stores.extra_j, stores.extra_c[index])
    if logged:
        rate_hz = timeline.jobs / harvest.duration_s
    period_s = stores.space.question.period_s
    spare = 1 - 1 / (period_s * rate_hz) if period_s and rate_hz else SPARE_RATE
    spare_a = spare_leakage_a(stores.mean_w - float(asleep.watts[-1]), full_v, spare)
    return StoreSizing(
        min_capacitance_f=float(stores.least_f[index]),
        standard_capacitance_f=standard_capacitor(float(stores.least_f[index]), harvester.tolerance),
        capacitance_f=farads,
        tolerance=harvester.tolerance,
        full_v=full_v,
        floor_v=float(stores.floor_v[index]),
        floor_set_by=str(stores.floor_set_by[index]),
        lowest_v=timeline.lowest_v,
        charge_time_s=timeline.first_start_s,
        recharge_time_s=float(stores.recharge_s[index]),
        rate_hz=rate_hz,
        mean_power_w=stores.mean_w,
        load_current_a=float(running.watts[-1] - running.watts[0]) / full_v,
        load_power_w=float(running.watts[0]),
        load_time_s=latency_s,
        jobs_in_log=timeline.jobs if logged else None,
        longest_wait_s=timeline.longest_wait_s if logged else None,
        spare_leakage_a=spare_a if harvester.leakage_a is None else None,
    ), timeline
