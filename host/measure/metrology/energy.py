"""One window's energy, with its uncertainty by the GUM (JCGM 100:2008)."""

import math
from dataclasses import dataclass
from typing import Protocol

from ..protocols import MeterReading

RECTANGULAR = 1 / math.sqrt(3)
"""Turns a limit into a standard uncertainty."""
_CAPACITOR_TOLERANCE = 0.2


class Scale(Protocol):
    """Turns a zeroed reading into true current: a calibration, or the meter's nominal scale."""

    def current_a(self, reading_a: float) -> float: ...

    def uncertainty_a(self, reading_a: float) -> float: ...

    def covers(self, reading_a: float) -> bool: ...


@dataclass(frozen=True)
class NominalScale:
    gain_tolerance: float
    linearity_a: float
    """The limit of the meter's departure from a straight line."""

    def current_a(self, reading_a: float) -> float:
        return reading_a

    def uncertainty_a(self, reading_a: float) -> float:
        return RECTANGULAR * math.hypot(self.gain_tolerance * reading_a, self.linearity_a)

    def covers(self, reading_a: float) -> bool:
        return True


@dataclass(frozen=True)
class Baseline:
    """What the meter would have read for no current during the window, and the current that led up to it."""

    zero_a: float = 0.0
    random_u_a: float = 0.0
    systematic_u_a: float = 0.0
    resting_a: float = 0.0
    noise_a: float = 0.0
    """The spread of single samples at rest: the meter's own noise, which heats no shunt."""


@dataclass(frozen=True)
class SupplyCircuit:
    setpoint_v: float
    supply_tolerance: float
    shunt_ohm: float
    decoupling_f: float
    possible_decoupling_f: float = 0.0
    """What there may be, where nobody has said. Its tail is not corrected, but counts as uncertainty."""


@dataclass(frozen=True)
class WindowEnergy:
    duration_s: float
    energy_j: float
    random_u_j: float
    systematic_u_j: float
    current_a: float
    peak_a: float
    pin_v: float
    lowest_pin_v: float


def spread_a(reading: MeterReading) -> float:
    """The standard deviation of the window's samples."""
    return math.sqrt(max(reading.mean_square_a2 - reading.mean_a**2, 0.0))


def mean_uncertainty_a(reading: MeterReading) -> float:
    return spread_a(reading) / math.sqrt(reading.samples)


def window_energy(
    reading: MeterReading, baseline: Baseline, scale: Scale, circuit: SupplyCircuit
) -> WindowEnergy:
    """The energy that went into the MCU: the supply's, less the shunt's heat, plus the capacitor's share."""
    duration_s, shunt_ohm = reading.duration_s, circuit.shunt_ohm
    part_s = duration_s / reading.parts
    zeroed_a = reading.mean_a - baseline.zero_a
    shunt_a = scale.current_a(zeroed_a)
    pin_v = circuit.setpoint_v - shunt_ohm * shunt_a
    ripple_a2 = max(spread_a(reading) ** 2 - baseline.noise_a**2, 0.0)

    # The lowest sample is where the shunt's current began its rise, give or take the noise's extreme.
    noise_extreme_a = baseline.noise_a * math.sqrt(2 * math.log(max(reading.samples, 2)))
    first_a = scale.current_a(reading.minimum_a - baseline.zero_a + noise_extreme_a / 2)
    first_a = min(max(first_a, baseline.resting_a), shunt_a)
    tail = _tail_share(shunt_ohm * circuit.decoupling_f, part_s)
    # Behind switched shunts there is no one time constant, but the capacitor's fall in voltage is known.
    fall_v_per_s = reading.drop_rise_v / duration_s
    tail_a = (shunt_a - first_a) * tail + circuit.decoupling_f * fall_v_per_s
    current_a = shunt_a + tail_a

    energy_j = duration_s * (current_a * pin_v - shunt_ohm * ripple_a2)
    joules_per_ampere = duration_s * abs(pin_v - shunt_ohm * shunt_a) * (1 + tail)
    # Each edge falls anywhere within a sample period.
    timing_u_j = energy_j / (reading.samples * math.sqrt(6 / reading.parts))
    random_u_a = math.hypot(mean_uncertainty_a(reading), baseline.random_u_a)
    systematic_u_a = math.hypot(
        scale.uncertainty_a(zeroed_a),
        baseline.systematic_u_a,
        RECTANGULAR * _CAPACITOR_TOLERANCE * tail_a,
        RECTANGULAR * noise_extreme_a / 2 * tail,
        max(shunt_a - first_a - noise_extreme_a, 0.0)
        * _tail_share(shunt_ohm * circuit.possible_decoupling_f, part_s),
        circuit.possible_decoupling_f * fall_v_per_s,
        RECTANGULAR * reading.filtered_out_a,
    )
    supply_u_j = RECTANGULAR * circuit.supply_tolerance * circuit.setpoint_v * current_a * duration_s
    peak_a = max(scale.current_a(reading.maximum_a - baseline.zero_a - noise_extreme_a), shunt_a)
    return WindowEnergy(
        duration_s=duration_s,
        energy_j=energy_j,
        random_u_j=math.hypot(joules_per_ampere * random_u_a, timing_u_j),
        systematic_u_j=math.hypot(joules_per_ampere * systematic_u_a, supply_u_j),
        current_a=current_a,
        peak_a=peak_a,
        pin_v=pin_v,
        lowest_pin_v=circuit.setpoint_v - shunt_ohm * peak_a,
    )


def _tail_share(time_constant_s: float, duration_s: float) -> float:
    """Returns the capacitor's share of a step's charge, over the shunt's.

    With the time constant t, the share (t/T)(1 - exp(-T/t)) passes the shunt only after a window of length T.
    """
    if time_constant_s == 0:
        return 0.0
    late = -time_constant_s / duration_s * math.expm1(-duration_s / time_constant_s)
    return late / (1 - late)


def equation_4_energy_j(supply_v: float, reading: MeterReading, zero_a: float) -> float:
    """Equation 4 of Mane and Schaumont: supply x mean current x time, on the meter's nominal scale.

    The paper takes code 0 for no current and the reference for the span. This converter has its zero at
    mid-scale and spans twice the reference, so the codes are read that way; nothing else is corrected.
    """
    return supply_v * (reading.mean_a - zero_a) * reading.duration_s
