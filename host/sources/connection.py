"""How a source reaches the chip, and what the chip then draws from it."""

from dataclasses import dataclass

import numpy as np

from ..errors import InputError
from ..options import option
from ..tuning.arrays import Floats

CONNECTIONS = ("direct", "ldo", "converter")
FLOOR_HEADROOM_V = 0.1
"""Kept above the chip's least supply."""
BEYOND_LIMITS = "No setting meets the limits, whatever the source. `solve` says how near."

Values = Floats | float


class CannotPower(Exception):
    """The source cannot power the job. The message says why, and becomes the answer's reason."""


@dataclass(frozen=True)
class Connection:
    kind: str
    dropout_v: float
    efficiency: float
    quiescent_a: float

    def source_power_w(self, source_v: Values, supply_v: Values, chip_a: Values) -> Floats:
        """What the source gives. A converter draws power; otherwise the chip's current passes through."""
        chip_v = supply_v / self.efficiency if self.kind == "converter" else source_v
        return np.asarray(chip_v * chip_a + source_v * self.quiescent_a)

    def floor_v(self, least_v: Values, supply_v: Values, given_v: float | None) -> Floats:
        """A store's lowest voltage, for a chip that needs `least_v` or a regulator that gives `supply_v`."""
        if self.kind == "direct":
            return np.asarray(np.fmax(least_v, given_v) if given_v else least_v + FLOOR_HEADROOM_V)
        if self.kind == "converter" and given_v:  # only a converter can work from below its output
            return np.full(np.shape(supply_v), given_v)
        return np.asarray(np.maximum(supply_v + self.dropout_v, given_v or 0.0))

    def battery_floor_v(self, least_v: Values, supply_v: Values, given_v: float | None) -> Floats:
        """A battery's lowest voltage: a store's, without headroom, which would hide much of a flat curve."""
        if self.kind == "direct":
            return np.asarray(np.fmax(least_v, given_v or 0.0))
        return self.floor_v(least_v, supply_v, given_v)

    def check_full_voltage(self, full_v: float | None) -> None:
        """Refuses a store behind a regulator without its full voltage, which the chip does not limit."""
        if self.kind != "direct" and full_v is None:
            raise InputError(
                f"Give the voltage to which the store is charged, like {option('voltage', '5 V')}."
            )

    def extra_energy_j(self, energy_j: float, supply_v: Floats, source_v: Floats) -> Floats:
        """What the source gives for energy that is spent on the chip's side."""
        if self.kind == "ldo":
            return energy_j * source_v / supply_v
        return np.full(len(supply_v), energy_j / self.efficiency)
