"""A battery as the user names it, and as the circuit sees its typical, poor and good specimen."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np

from ..errors import InputError
from ..mcu.currents import interpolate
from ..options import option
from ..tuning.arrays import Floats
from ..units import format_quantity
from .battery_file import CellFile, CellSpread, Points

YEAR_S = 31_557_600
SHELF_LIFE_S = 10.0 * YEAR_S
SHELF_LIFE_SOURCE = "the longest that Ganssle found a maker to give a coin cell"
"""In "How much energy can you get from a coin cell?", 2014."""
COIN_CELL_SELF_DISCHARGE = 0.01
"""A year's, for the least life where none is given. It is the usual figure for a CR2032, and unconfirmed."""
COULOMBS_A_MAH = 3.6

Grade = Literal["typical", "poor", "good"]


@dataclass(frozen=True, eq=False)
class Specimen:
    """One battery, with the capacitor beside it. Its curves are given at each share in `used`."""

    used: Floats
    open_v: Floats
    ohms: Floats
    capacities_c: Points
    """By the mean current."""
    usable: Points
    """The share that it yields, by the peak current."""
    self_discharge: float
    """The share of the rated capacity that is lost each year."""
    farads: float = 0.0
    leakage_a: float = 0.0

    @property
    def self_discharge_a(self) -> float:
        return self.self_discharge * self.capacities_c[0][1] / YEAR_S

    def capacity_c(self, mean_a: float) -> float:
        """Gives the capacity at a mean current: level below the lightest load listed, else a power law."""
        lightest_a, rated_c = self.capacities_c[0]
        if len(self.capacities_c) == 1 or mean_a <= lightest_a:
            return rated_c
        logarithms = [(math.log(amps), math.log(coulombs)) for amps, coulombs in self.capacities_c]
        most_c = max(coulombs for _, coulombs in self.capacities_c)
        return math.exp(min(interpolate(math.log(mean_a), logarithms), math.log(most_c)))


@dataclass(frozen=True, kw_only=True)
class Battery:
    """Cells in series, or without a `cell` an ideal battery of a `capacity`."""

    cell: CellFile | None = None
    count: int = 1
    capacity: float = 0.0
    is_energy: bool = False
    """The capacity is in joules, not coulombs."""
    voltage_v: float | None = None
    self_discharge: float | None = None
    """A year's, as the user gave it."""
    shelf_life_s: float = SHELF_LIFE_S
    capacitance_f: float = 0.0
    tolerance: float = 0.0
    leakage_a: float | None = None
    floor_v: float | None = None

    @property
    def is_ideal(self) -> bool:
        return self.cell is None

    @property
    def label(self) -> str:
        if self.cell:
            return self.cell.name if self.count == 1 else f"{self.count} x {self.cell.name}"
        if self.is_energy:
            return f"{self.capacity / 3600:,.6g} Wh"
        return f"{self.capacity / COULOMBS_A_MAH:,.6g} mAh"

    @property
    def usual_v(self) -> float | None:
        """Its voltage when half used."""
        if self.cell is None:
            return self.voltage_v
        return round(self.count * interpolate(0.5, self.cell.voltage), 6)

    @property
    def fresh_v(self) -> float | None:
        """The most that it has when new."""
        if self.cell is None:
            return self.voltage_v
        return round(self.count * max(self.cell.fresh_voltage or 0.0, self.cell.voltage[0][1]), 6)

    @property
    def unconfirmed(self) -> tuple[str, ...]:
        if self.cell is None:
            return ()
        return tuple(f"{self.cell.name}: {figure}" for figure in self.cell.unconfirmed)

    def at(self, voltage_v: float) -> "Battery":
        """An ideal battery whose voltage has been settled."""
        return replace(self, voltage_v=voltage_v)

    def check_direct(self, most_v: float | None, chip: str) -> None:
        """Refuses to wire it straight to a chip that it would damage."""
        if self.fresh_v and most_v and self.fresh_v > most_v:
            raise InputError(
                f"A fresh {self.label} gives {format_quantity(self.fresh_v, 'V')}, and the {chip} takes at "
                f"most {format_quantity(most_v, 'V')}. Add a regulator, with {option('connection', 'ldo')} "
                "or converter, or choose another battery."
            )

    @cached_property
    def specimens(self) -> dict[Grade, Specimen]:
        if self.cell is None:
            return self._ideal_specimens()
        return {
            "typical": self._specimen(self.cell, CellSpread(), 1.0),
            "poor": self._specimen(self.cell, self.cell.poor, 1 - self.tolerance),
            "good": self._specimen(self.cell, self.cell.good, 1.0),
        }

    def _specimen(self, cell: CellFile, spread: CellSpread, capacitor_share: float) -> Specimen:
        voltage, resistance = np.array(cell.voltage).T, np.array(spread.resistance or cell.resistance).T
        used = np.union1d(voltage[0], resistance[0])
        yearly = (self.self_discharge, spread.self_discharge, cell.self_discharge)
        return Specimen(
            used=used,
            open_v=self.count * np.interp(used, voltage[0], voltage[1]),
            ohms=self.count * np.interp(used, resistance[0], resistance[1]),
            capacities_c=tuple((amps, spread.capacity * coulombs) for amps, coulombs in cell.capacity),
            usable=spread.usable or ((0.0, 1.0),),
            self_discharge=next(share for share in yearly if share is not None),
            farads=capacitor_share * self.capacitance_f,
            leakage_a=self.leakage_a or 0.0,
        )

    def _ideal_specimens(self) -> dict[Grade, Specimen]:
        assert self.voltage_v is not None, "`at` gives an ideal battery its voltage"
        typical = Specimen(
            used=np.array([0.0, 1.0]),
            open_v=np.full(2, self.voltage_v),
            ohms=np.zeros(2),
            capacities_c=((0.0, self.capacity / self.voltage_v if self.is_energy else self.capacity),),
            usable=((0.0, 1.0),),
            self_discharge=self.self_discharge or 0.0,
        )
        is_given = self.self_discharge is not None
        poor = typical if is_given else replace(typical, self_discharge=COIN_CELL_SELF_DISCHARGE)
        return {"typical": typical, "poor": poor, "good": typical}
