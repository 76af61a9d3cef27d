"""Sizes the store of a tag that charges to a set voltage, runs one job, and charges again."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from ..errors import InputError
from ..options import option
from ..readers.power_log import PowerLog
from ..tuning.arrays import Flags, Floats
from ..tuning.series import SAME_SUPPLY
from ..tuning.solver import ROUNDING, DesignSpace
from ..units import format_quantity
from .capacitor import Load, seconds_per_farad
from .connection import CannotPower, Connection, Values
from .loads import phases_of, sleep_currents_a
from .supplies import SupplyRanges

PART_TOLERANCE = 0.2
"""That of the letter M, with which most large capacitors are sold."""
SPARE_RATE = 0.1
"""Where no rate is asked for, leakage may cost this share of it."""
_E6 = (1.0, 1.5, 2.2, 3.3, 4.7, 6.8, 10.0)
_LINES = 16
"""From the floor to the full store, for a chip whose current may follow the store's voltage."""


@dataclass(frozen=True)
class Harvester:
    """A constant power or a log of it, and what the user has fixed of its store."""

    harvest: float | PowerLog
    """Zero asks for the least power that keeps the question's rate."""
    full_v: float | None
    floor_v: float | None
    capacitance_f: float | None
    leakage_a: float | None
    tolerance: float
    """How far below its marking a capacitor may be."""


def powers_w(harvest: float | PowerLog) -> tuple[float, float, float]:
    """A harvest's least, mean and greatest power."""
    if isinstance(harvest, PowerLog):
        return float(harvest.power_w.min()), harvest.mean_w, float(harvest.power_w.max())
    return harvest, harvest, harvest


def spare_leakage_a(spare_w: float, full_v: float, share: float = SPARE_RATE) -> float:
    """The leakage that takes a share of the power that is left for charging."""
    return max(share * spare_w / full_v, 0.0)


class Stores:
    """A store for each candidate that can run from one, sized for the bounds on its time and its current.

    The least capacitor counts on the harvester's least power, and the rate on its mean.
    """

    def __init__(self, space: DesignSpace, harvester: Harvester, connection: Connection) -> None:
        ranges = SupplyRanges(space) if connection.kind == "direct" else None
        usable, self.full_v, self.floor_v, self.floor_set_by = _voltages(space, harvester, connection, ranges)
        self.space = replace(space, candidates=space.candidates[usable])
        self.latency_s = self.space.column("latency_bound_s")
        supply_v = self.space.column("supply_v")
        volts = np.linspace(self.floor_v, self.full_v, _LINES + 1 if ranges else 2, axis=1)
        volts = np.insert(volts, 0, 0.0, axis=1)

        def load(chip_a: Floats) -> Load:
            power_w = connection.source_power_w(volts, supply_v[:, None], chip_a)
            return Load(volts, power_w + (harvester.leakage_a or 0.0) * volts)

        def awake(current_a: Floats) -> Load:
            return load(ranges.currents_at(current_a, volts, usable) if ranges else current_a[usable, None])

        self.phases = [(awake(phase.current_a), phase.seconds[usable]) for phase in phases_of(space)]
        """Start-up, where it is counted, and then the job: each one's load and time."""
        self.asleep = load(sleep_currents_a(self.space, volts if ranges else supply_v[:, None], bound=True))
        # The extra energy is drawn at once when the job ends: through an LDO as a charge, else as energy.
        self.extra_j = space.question.extra_energy_j / connection.efficiency
        self.extra_c = np.zeros(len(volts))
        if connection.kind == "ldo":
            self.extra_j, self.extra_c = 0.0, space.question.extra_energy_j / supply_v

        least_w, self.mean_w, _ = powers_w(harvester.harvest)
        with np.errstate(all="ignore"):  # a store of 0 F, where the harvester alone carries the job
            self.least_f = rounded_up(self._least_capacitance_f(least_w))
            given_f = harvester.capacitance_f
            self.capacitance_f = np.full(len(volts), given_f) if given_f else self.least_f
            self.recharge_s = self._recharge_s(self.capacitance_f)
        self.rate_hz = 1 / (self.latency_s + self.recharge_s)

    def _least_capacitance_f(self, harvest_w: float) -> Floats:
        """With start-up, finds the voltage between it and the job at which both need the same capacitor."""
        if len(self.phases) == 1:
            return self._least_for_job_f(harvest_w, self.full_v)
        starting, start_up_s = self.phases[0]

        def for_start_up_f(end_v: Floats) -> Floats:
            return start_up_s / seconds_per_farad(starting, harvest_w, self.full_v, end_v)

        def leaves_enough(end_v: Floats) -> Flags:
            return self._job_completes(harvest_w, end_v, for_start_up_f(end_v))

        high_v, low_v = _bisect(leaves_enough, self.full_v, self.floor_v)
        return np.maximum(self._least_for_job_f(harvest_w, high_v), for_start_up_f(low_v))

    def _least_for_job_f(self, harvest_w: float, start_v: Floats) -> Floats:
        running, seconds = self.phases[-1]
        if not self.space.question.extra_energy_j:
            return seconds / seconds_per_farad(running, harvest_w, start_v, self.floor_v)
        # No store lies outside e^-35 to e^15 farads.
        enough, _ = _bisect(
            lambda log_farads: self._job_completes(harvest_w, start_v, np.exp(log_farads)),
            np.full(len(start_v), 15.0),
            np.full(len(start_v), -35.0),
        )
        return np.exp(enough)

    def _job_completes(self, harvest_w: float, start_v: Floats, farads: Floats) -> Flags:
        running, seconds = self.phases[-1]
        end_v = np.sqrt(self.floor_v**2 + 2 * self.extra_j / farads) + self.extra_c / farads
        lasts_s = farads * seconds_per_farad(running, harvest_w, start_v, end_v)
        return np.asarray((end_v < start_v) & (lasts_s >= seconds))

    def _recharge_s(self, farads: Floats) -> Floats:
        def after(start_v: Floats, load: Load, seconds: Floats) -> Floats:
            def is_reached(volts: Floats) -> Flags:
                return farads * seconds_per_farad(load, self.mean_w, start_v, volts) <= seconds

            return _bisect(is_reached, start_v, self.floor_v)[0]

        end_v = self.full_v
        for phase in self.phases:
            end_v = after(end_v, *phase)
        end_v = after_extra(end_v, farads, self.extra_j, self.extra_c)
        seconds = np.where(
            farads > 0, farads * seconds_per_farad(self.asleep, self.mean_w, end_v, self.full_v), 0
        )
        return np.where(self.asleep.watts[:, -1] < self.mean_w, seconds, np.inf)


def after_extra(volts: Values, farads: Values, extra_j: float, extra_c: Values) -> Floats:
    """A store's voltage after a charge and an energy are taken from it at once."""
    left_v = np.maximum(volts - extra_c / farads, 0.0)
    return np.asarray(np.sqrt(np.maximum(left_v**2 - 2 * extra_j / farads, 0.0)))


def meets_other_limits(space: DesignSpace, *judged_later: str) -> Flags:
    """The candidates within every limit but the rate, which the harvester sets, and those named."""
    later = ("period", "throughput", *judged_later)
    others = [ratio <= 1 + ROUNDING for limit, ratio in space.excess.items() if limit not in later]
    return np.asarray(np.logical_and.reduce([space.selectable, *others]))


def _voltages(
    space: DesignSpace, harvester: Harvester, connection: Connection, ranges: SupplyRanges | None
) -> tuple[Flags, Floats, Floats, NDArray[np.str_]]:
    """Which candidates can run from a store. Of those: the full voltage, the floor and its cause."""
    supply_v, voltage = space.column("supply_v"), option("voltage")
    connection.check_full_voltage(harvester.full_v)
    full_v = np.full(len(supply_v), harvester.full_v) if harvester.full_v or not ranges else ranges.highest_v
    floor_v = connection.floor_v(ranges.least_v if ranges else supply_v, supply_v, harvester.floor_v)
    set_by = np.where(floor_v == harvester.floor_v, "given", "chip" if ranges else "regulator")
    if np.isnan(floor_v).all():
        remedy = f"Name the chip with {option('mcu')}, or give {option('floor')}."
        raise InputError(f"The chip's lowest supply is unknown. {remedy}")
    feasible = meets_other_limits(space, "energy") if ranges else meets_other_limits(space)
    usable = feasible & (full_v > floor_v)
    if not usable.any():
        floor = format_quantity(np.fmin.reduce(floor_v[feasible]), "V")
        raise CannotPower(f"The store must be charged above its floor of {floor}. Raise {voltage}.")
    if ranges:
        _require_a_fall(ranges, usable, full_v, floor_v)
        is_raised = ranges.lowest_v > floor_v
        set_by = np.where(is_raised, np.where(ranges.fails_below, "failure", "data"), set_by)
        floor_v = np.where(is_raised, ranges.lowest_v, floor_v)
        usable &= (full_v > floor_v * (1 + SAME_SUPPLY)) & ranges.describe(full_v)
        if not usable.any():
            raise CannotPower(
                f"The data do not cover the chip at the store's full voltage. Lower {voltage}, or use an LDO."
            )
        usable &= ranges.within_energy(np.linspace(floor_v, full_v, _LINES + 1, axis=1))
        if not usable.any():
            raise CannotPower(f"At the store's voltages, every setting takes more than {option('energy')}.")
    return usable, full_v[usable], floor_v[usable], set_by[usable]


def _require_a_fall(ranges: SupplyRanges, among: Flags, full_v: Floats, floor_v: Floats) -> None:
    """Refuses data that say nothing of the chip below the full store's voltage."""
    if (among & (full_v > ranges.lowest_v * (1 + SAME_SUPPLY))).any():
        return
    lowest, floor = (format_quantity(volts[among].min(), "V") for volts in (ranges.lowest_v, floor_v))
    ldo = option("connection", "ldo")
    if ranges.fails_below[among].all():
        raise CannotPower(f"The store cannot fall below {lowest}, where each setting failed. Give {ldo}.")
    raise InputError(
        f"The store's voltage falls, and the chip's current below {lowest} is unknown. "
        f"Measure at {floor} too, give {ldo}, or say in the chip's file how its current follows the supply."
    )


def _bisect(holds: Callable[[Floats], Flags], inside: Floats, outside: Floats) -> tuple[Floats, Floats]:
    """The last value from `inside` towards `outside` for which the condition holds, and the one after it."""
    for _ in range(40):
        middle = (inside + outside) / 2
        good = holds(middle)
        inside, outside = np.where(good, middle, inside), np.where(good, outside, middle)
    return inside, outside


def rounded_up(farads: Floats) -> Floats:
    """Rounds up to the three digits that are shown, so that the stated minimum is enough."""
    with np.errstate(all="ignore"):
        unit = 10 ** (np.floor(np.log10(farads)) - 2)
        return np.where(farads > 0, np.round(np.ceil(farads * 1.0005 / unit) * unit, 18), 0.0)


def is_enough(marked_f: Values, least_f: Values, tolerance: float) -> Flags:
    """Whether a capacitor has the least capacitance at the low end of its tolerance."""
    return np.asarray(marked_f * (1 - tolerance) * (1 + ROUNDING) >= least_f)


def standard_capacitor(least_f: float, tolerance: float) -> float:
    """The smallest E6 value that is still enough at the low end of its tolerance."""
    if least_f == 0:
        return 0.0
    needed = least_f / (1 - tolerance)
    decade = math.floor(math.log10(needed))
    return next(farads for value in _E6 if (farads := float(f"{value}e{decade}")) >= needed)
