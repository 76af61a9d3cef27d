"""Runs a battery down: the one model behind `lifetime` and `harvest --battery`.

The battery is a voltage behind a resistance, both following the share used, with a capacitor across its
terminals. A period is far shorter than a life, so at each share the circuit is taken in its steady state.
"""

from dataclasses import dataclass
from itertools import takewhile

import numpy as np
from scipy.optimize import brentq

from ..tuning.arrays import Floats
from .capacitor import Capacitor, Load
from .cells import Specimen
from .connection import Connection

_SHARES = np.linspace(0, 1, 101)
"""Of the part that gets used: where the current is summed."""
_LINES = np.linspace(0, 1, 17)
"""Of the voltages that the capacitor passes: where its load is tabled."""
_SAME_V = 1e-9


@dataclass(frozen=True, eq=False)
class Demand:
    """What a device draws at each voltage of its own supply. Behind a regulator there is only one."""

    supplies_v: Floats
    mean_a: Floats
    peak_a: Floats
    lead_up: tuple[tuple[float, float], ...]
    """One period that ends at the worst moment: each step's seconds, and its share of the peak."""
    working_share: float
    """The current at which most of the charge flows, as a share of the peak."""
    start_up_s: float = 0.0
    """What is spent once, before the first period, as seconds of the mean current."""


@dataclass(frozen=True)
class Discharge:
    seconds: float
    """Until the charge or the voltage gives out, whatever the shelf life."""
    used_share: float
    is_ended_by_voltage: bool
    capacity_c: float
    load_a: float
    """The mean that leaves the terminals."""
    self_discharge_a: float
    mean_v: float
    """At the terminals, while the charge flows."""

    def life_s(self, shelf_life_s: float) -> float:
        return min(self.seconds, shelf_life_s)

    def limited_by(self, shelf_life_s: float) -> str:
        if self.seconds >= shelf_life_s:
            return "shelf-life"
        if self.is_ended_by_voltage:
            return "voltage"
        return "self-discharge" if self.self_discharge_a > self.load_a else "charge"


@dataclass(frozen=True)
class BatteryCircuit:
    """A battery with a device on it."""

    specimen: Specimen
    connection: Connection
    demand: Demand

    def run_down(self, floor_v: float) -> Discharge:
        """Discharges it until it is empty, or its terminals dip below the floor."""
        cell, demand = self.specimen, self.demand
        peak_a = self._peak_of_cell_a() if len(cell.usable) > 1 else 0.0
        usable = float(np.interp(peak_a, *np.array(cell.usable).T))
        until_floor = self._share_at_floor(floor_v)
        used = _SHARES * min(usable, until_floor)
        open_v, ohms = np.interp(used, cell.used, cell.open_v), np.interp(used, cell.used, cell.ohms)
        smoothing = self._smoothing(ohms)
        volts = open_v
        for _ in range(3):  # the sag and the current that causes it depend on each other
            mean_a = self._drawn_a(volts, demand.mean_a)
            working_a = self._drawn_a(volts, demand.peak_a * demand.working_share)
            working_a += smoothing * (mean_a - working_a)
            volts = np.maximum(open_v - ohms * working_a, np.minimum(floor_v, open_v))
        total_a = self._drawn_a(volts, demand.mean_a) + cell.self_discharge_a
        weights = np.full(len(used), 1 / (len(used) - 1))
        weights[[0, -1]] /= 2
        mean_total_a = 1 / float(weights @ (1 / total_a))  # the mean over time, from one over charge
        load_a = mean_total_a - cell.self_discharge_a
        capacity_c = cell.capacity_c(load_a)
        spent_c = max(float(used[-1]) * capacity_c - demand.start_up_s * load_a, 0.0)
        return Discharge(
            seconds=spent_c / mean_total_a,
            used_share=float(used[-1]),
            is_ended_by_voltage=until_floor < usable,
            capacity_c=capacity_c,
            load_a=load_a,
            self_discharge_a=cell.self_discharge_a,
            mean_v=float(weights @ volts),
        )

    def lowest_v(self, used: float) -> float:
        """The voltage at the bottom of the deepest dip. Zero if the battery collapses under the load."""
        open_v = self._open_v(used)
        least_v = self._collapse_v(open_v)
        if self._spare_v(used, least_v) < 0:
            return 0.0
        if self._spare_v(used, open_v) >= 0:
            return open_v
        return float(brentq(lambda volts: self._spare_v(used, volts), least_v, open_v, xtol=1e-5))

    def _smoothing(self, ohms: Floats) -> Floats:
        """The share of a pulse that the capacitor gives. It only sets the voltage at which charge flows."""
        if not self.specimen.farads:
            return np.zeros(len(ohms))
        steps = reversed(self.demand.lead_up)
        pulse = takewhile(lambda step: step[1] >= self.demand.working_share / 2, steps)
        lengths = max(sum(seconds for seconds, _ in pulse), 1e-9) / (ohms * self.specimen.farads)
        return np.asarray(-np.expm1(-lengths) / lengths)

    def _peak_of_cell_a(self) -> float:
        """The most that the cell itself gives when half used, which a capacitor lowers."""
        cell, open_v = self.specimen, self._open_v(0.5)
        if not cell.farads:
            return float(self._drawn_a(np.array(open_v), self.demand.peak_a))
        return (open_v - self.lowest_v(0.5)) / float(np.interp(0.5, cell.used, cell.ohms))

    def _share_at_floor(self, floor_v: float) -> float:
        """The share used when a dip first reaches the floor, or 1 if none does."""

        def spare_v(used: float) -> float:
            return self._spare_v(used, max(floor_v, self._collapse_v(self._open_v(used)))) + _SAME_V

        cell = self.specimen
        floors_v = np.maximum(floor_v, self._collapse_v(cell.open_v[0]))
        # A capacitor only lifts a dip, so there is no need to look where the cell alone holds up.
        alone_v = cell.open_v - cell.ohms * self._drawn_a(floors_v, self.demand.peak_a)
        for index in np.flatnonzero(alone_v + _SAME_V < floors_v):
            if spare_v(cell.used[index]) < 0:
                if index == 0:
                    return 0.0
                return float(brentq(spare_v, cell.used[index - 1], cell.used[index], xtol=1e-6))
        return 1.0

    def _spare_v(self, used: float, mark_v: float) -> float:
        """Above zero if the terminals stay above a voltage, and below zero if they dip under it."""
        cell, open_v = self.specimen, self._open_v(used)
        ohms = float(np.interp(used, cell.used, cell.ohms))
        if not cell.farads or mark_v >= open_v:
            return open_v - ohms * float(self._drawn_a(np.array(mark_v), self.demand.peak_a)) - mark_v
        # A period that starts at the mark ends above it only if the steady state's dip lies above it.
        volts = np.append(0.99 * mark_v, mark_v + _LINES * (open_v - mark_v))
        store = Capacitor(cell.farads, open_v, 0.0)
        store.volts = mark_v
        peak_a, refill_a = self._chip_a(volts, self.demand.peak_a), (open_v - volts) / ohms
        for seconds, share in self.demand.lead_up:
            watts = self._watts(volts, share * peak_a) - volts * refill_a
            store.advance(seconds, Load(volts, watts), "running")
        return store.volts - mark_v

    def _collapse_v(self, open_v: float) -> float:
        """Gives the voltage from which the battery cannot recover.

        Below half of its voltage a battery gives less power, so a converter pulls it right down.
        """
        return open_v / 2 if self.connection.kind == "converter" else open_v / 100

    def _open_v(self, used: float) -> float:
        return float(np.interp(used, self.specimen.used, self.specimen.open_v))

    def _drawn_a(self, volts: Floats, currents_a: Floats) -> Floats:
        """What leaves the terminals at these voltages, for one of the demand's currents."""
        return self._watts(volts, self._chip_a(volts, currents_a)) / volts

    def _chip_a(self, volts: Floats, currents_a: Floats) -> Floats:
        return np.asarray(np.interp(volts, self.demand.supplies_v, currents_a))

    def _watts(self, volts: Floats, chip_a: Floats) -> Floats:
        device_w = self.connection.source_power_w(volts, self.demand.supplies_v[0], chip_a)
        return device_w + volts * self.specimen.leakage_a
