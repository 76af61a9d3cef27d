"""An active tag: the setting that gets the most jobs out of a battery."""

from dataclasses import dataclass

import numpy as np

from ..options import option
from ..tuning.arrays import Flags, Floats
from ..tuning.solver import DesignSpace
from .battery_words import (
    CONVERTER_NEEDS_VOLTAGE,
    ENERGY_NEEDS_VOLTAGE,
    battery_notes,
    battery_text,
    ending_text,
    missing_voltage,
    spread_text,
)
from .cells import Battery, Grade
from .connection import CannotPower, Connection
from .discharge import BatteryCircuit, Demand, Discharge
from .loads import phases_of, sleep_currents_a
from .supplies import SAME_CURRENT, SupplyRanges

_SUPPLIES = np.linspace(0, 1, 13)
"""From a cell's floor to its full voltage: where the chip's current is tabled."""


@dataclass(frozen=True)
class BatteryLife:
    jobs: float
    lifetime_s: float
    jobs_at_least: float
    """With the margins."""
    lifetime_at_least_s: float
    assumed_self_discharge: float
    """Allowed for in those two, where an ideal battery's own was not given."""
    limited_by: str
    """What ends `lifetime_s`: "charge", "self-discharge", "shelf-life" or "voltage"."""
    shelf_life_s: float
    capacity_c: float
    voltage_v: float
    average_current_a: float
    shares: dict[str, float]
    """Where the charge goes."""
    name: str
    used_share: float
    """Of the capacity, when the charge or the voltage gives out."""
    description: str
    ending: str
    spread: str
    """How a cell may differ from the typical one. Empty for an ideal battery, and without margins."""


class _Demands:
    """What each candidate draws at a row of supplies: typically, or by its bounds."""

    def __init__(
        self, space: DesignSpace, pin_v: Floats, ranges: SupplyRanges | None, *, bound: bool
    ) -> None:
        self._pin_v, period_s = pin_v, space.question.period_s or 0.0
        self._latency_s = space.column("latency_bound_s" if bound else "latency_s")
        energy_j = space.column("energy_bound_j" if bound else "energy_j")
        running_a = energy_j / space.column("supply_v") / self._latency_s
        peak_a = np.max([running_a, *(phase.current_a for phase in phases_of(space) if bound)], axis=0)
        running_a, self.peak_a = (
            ranges.currents_at(amps, pin_v) if ranges else amps[:, None] for amps in (running_a, peak_a)
        )
        self._sleep_a = sleep_currents_a(space, pin_v, bound=bound) if period_s else np.zeros(pin_v.shape)
        self.cycle_s = np.maximum(self._latency_s, period_s)
        self.charges_c = {
            "job": running_a * self._latency_s[:, None],
            "sleep": self._sleep_a * np.maximum(period_s - space.column("latency_s"), 0.0)[:, None],
            "extra": space.question.extra_energy_j / pin_v,
        }
        self.mean_a: Floats = np.sum(list(self.charges_c.values()), axis=0) / self.cycle_s[:, None]

    def of(self, index: int) -> Demand:
        mean_a, latency_s = self.mean_a[index], float(self._latency_s[index])
        peak_a, asleep_s = np.maximum(self.peak_a[index], mean_a), float(self.cycle_s[index]) - latency_s
        job_c = self.charges_c["job"][index, -1]
        rest_c = mean_a[-1] * self.cycle_s[index] - job_c
        rest_share = float(rest_c / asleep_s / peak_a[-1]) if asleep_s else 1.0
        lead_up = ((asleep_s, rest_share), (latency_s, 1.0))
        working_share = float((job_c + rest_c * rest_share) / (job_c + rest_c))
        return Demand(self._pin_v[index], mean_a, peak_a, lead_up, working_share)

    def drawn_c(self, index: int, connection: Connection, battery_v: float) -> dict[str, float]:
        """Each part of a cycle's charge, as it leaves a battery at this voltage."""
        pin_v = self._pin_v[index]
        factor = pin_v[0] / battery_v / connection.efficiency if connection.kind == "converter" else 1.0
        parts = {name: np.interp(battery_v, pin_v, each[index]) for name, each in self.charges_c.items()}
        return {name: float(factor * part) for name, part in parts.items()}


def best_on_battery(
    space: DesignSpace, battery: Battery, connection: Connection
) -> tuple[int, BatteryLife, list[str]]:
    """Chooses the candidate that gets the most jobs out of the battery. Also gives its life and notes."""
    supply_v = space.column("supply_v")
    ranges = SupplyRanges(space) if connection.kind == "direct" else None
    if battery.cell:
        full_v = np.full(len(supply_v), battery.specimens["typical"].open_v[0])
    else:
        full_v = _voltages(space, battery, connection, ranges)
    least_v = np.fmax(ranges.least_v, ranges.lowest_v) if ranges else supply_v
    floor_v = connection.battery_floor_v(least_v, supply_v, battery.floor_v)
    if not ranges:
        pin_v = supply_v[:, None]
    elif battery.cell:
        pin_v = full_v[:, None] - np.maximum(full_v - floor_v, 0.0)[:, None] * _SUPPLIES[::-1]
    else:
        pin_v = full_v[:, None]
    able = _can_run(space, battery, ranges, pin_v)
    if connection.kind == "ldo":
        able = able & (full_v >= floor_v - 1e-9)
    if battery.is_ideal:
        floor_v = full_v  # its voltage never moves
    usual, most = (_Demands(space, pin_v, ranges, bound=bound) for bound in (False, True))

    def fitted(index: int) -> Battery:
        return battery.at(float(full_v[index])) if battery.is_ideal else battery

    def run_down(index: int, demands: _Demands, grade: Grade) -> tuple[BatteryCircuit, Discharge]:
        circuit = BatteryCircuit(fitted(index).specimens[grade], connection, demands.of(index))
        return circuit, circuit.run_down(float(floor_v[index]))

    def jobs_of(index: int) -> float:
        return run_down(index, usual, "typical")[1].seconds / float(usual.cycle_s[index])

    jobs = np.zeros(len(supply_v))
    jobs[able] = [jobs_of(index) for index in np.flatnonzero(able).tolist()]
    best = space.least(able, -jobs if jobs.any() else usual.peak_a[:, 0])
    if best is None:
        raise CannotPower("No setting in the data can run from the battery's voltage in this way.")
    circuit, typical = run_down(best, usual, "typical")
    ending = ending_text(fitted(best), circuit, typical, float(floor_v[best]))
    if not typical.seconds:
        raise CannotPower(f"Even with the lightest load, the {battery.label} fails when {ending}.")
    grade: Grade = "typical" if space.question.margins.corner == "typical" else "poor"
    worst_circuit, worst = run_down(best, most, grade)
    lifetime_s, cycle_s = typical.life_s(battery.shelf_life_s), float(usual.cycle_s[best])
    at_least_s = min(worst.seconds, lifetime_s)
    parts_c = usual.drawn_c(best, connection, typical.mean_v) | {
        "quiescent": connection.quiescent_a * cycle_s,
        "leakage": circuit.specimen.leakage_a * cycle_s,
        "self-discharge": typical.self_discharge_a * cycle_s,
    }
    is_assumed = battery.is_ideal and battery.self_discharge is None
    life = BatteryLife(
        jobs=lifetime_s / cycle_s,
        lifetime_s=lifetime_s,
        jobs_at_least=at_least_s / float(most.cycle_s[best]),
        lifetime_at_least_s=at_least_s,
        assumed_self_discharge=worst_circuit.specimen.self_discharge if is_assumed else 0.0,
        limited_by=typical.limited_by(battery.shelf_life_s),
        shelf_life_s=battery.shelf_life_s,
        capacity_c=typical.capacity_c,
        voltage_v=float(full_v[best]) if battery.is_ideal else typical.mean_v,
        average_current_a=typical.load_a + typical.self_discharge_a,
        shares={name: part / sum(parts_c.values()) for name, part in parts_c.items() if part},
        name=battery.label,
        used_share=typical.used_share,
        description=battery_text(fitted(best)),
        ending=ending,
        spread=spread_text(battery) if battery.cell and grade == "poor" else "",
    )
    remarks = battery_notes(battery, typical) + _remarks(space, battery)
    if not worst.seconds:
        failure = ending_text(fitted(best), worst_circuit, worst, float(floor_v[best]))
        remarks.append(f"With the margins, life ends when {failure}.")
    if (
        ranges
        and life.limited_by == "voltage"
        and floor_v[best] == ranges.lowest_v[best] != ranges.least_v[best]
    ):
        remarks.append("The data cover no lower supply. Measure one, and more of the cell may be of use.")
    return best, life, remarks


def _remarks(space: DesignSpace, battery: Battery) -> list[str]:
    remarks = [] if space.question.period_s else [f"Without {option('period')}, jobs run back to back."]
    if battery.cell and space.question.extra_energy_j:
        remarks.append(
            f"The peak of {option('extra_energy')} is unknown, and may end the life sooner. "
            "`lifetime` counts a load's peak."
        )
    return remarks


def _voltages(
    space: DesignSpace, battery: Battery, connection: Connection, ranges: SupplyRanges | None
) -> Floats:
    """The battery's voltage for each candidate. It may go unsaid only where it hardly matters."""
    supply_v = space.column("supply_v")
    if battery.voltage_v:
        return np.full(len(supply_v), battery.voltage_v)
    if ranges and "supply" in space.question.limits:
        return supply_v
    if battery.is_energy:
        reason = ENERGY_NEEDS_VOLTAGE
    elif connection.kind == "converter":
        reason = CONVERTER_NEEDS_VOLTAGE
    elif ranges is None:
        return supply_v + connection.dropout_v
    elif space.question.extra_energy_j:
        reason = f"The charge of {option('extra_energy')} depends on the voltage"
    else:
        at_highest_a = ranges.currents_at(ranges.mean_a, ranges.highest_v[:, None])[:, 0]
        ratios = (at_highest_a / ranges.mean_a)[space.selectable]
        if ratios.min() >= 1 / SAME_CURRENT and ratios.max() <= SAME_CURRENT:
            return ranges.highest_v  # where sleep costs most
        reason = "The chip's current depends on its supply"
    raise missing_voltage(reason)


def _can_run(space: DesignSpace, battery: Battery, ranges: SupplyRanges | None, pin_v: Floats) -> Flags:
    if ranges is None:
        return space.feasible()
    able = space.feasible("energy") & ranges.describe(pin_v[:, -1]) & ranges.within_energy(pin_v)
    if battery.cell:
        chips = [job.mcu for job in space.jobs if job.mcu]
        if len(chips) == len(space.jobs):
            most_tolerant = max(chips, key=lambda mcu: mcu.max_supply)
            battery.check_direct(most_tolerant.max_supply, most_tolerant.name)
        for job, own in space.by_job(able):
            able[own] = job.mcu is None or job.mcu.max_supply >= (battery.fresh_v or 0.0)
    return able
