"""How long a battery keeps up a device's drain: the typical life, and the range around it."""

from dataclasses import dataclass, replace

import numpy as np

from ...errors import InputError
from ...options import option
from ...units import format_quantity
from ..battery_words import (
    CONVERTER_NEEDS_VOLTAGE,
    ENERGY_NEEDS_VOLTAGE,
    battery_notes,
    battery_text,
    ending_text,
    missing_voltage,
    spread_text,
)
from ..cells import Battery, Grade
from ..connection import Connection
from ..discharge import BatteryCircuit, Demand, Discharge
from .drain import CurrentHistory, Drain

_NEARLY_EMPTY = 0.95
_WINDOWS_AN_OCTAVE = 4
_SUPPLIES = 25
_ANY_V = 3.0
"""For an ideal battery on a device of unknown supply, whose life does not depend on it."""


@dataclass(frozen=True)
class Life:
    lifetime_s: float
    lifetime_low_s: float
    lifetime_high_s: float
    limited_by: str
    """One of "charge", "self-discharge", "shelf-life" and "voltage"."""
    battery_current_a: float
    """The mean out of the battery over its life, with the connection's losses and the leakage."""
    used_share: float
    floor_v: float | None
    """The least that the battery must give. None where that is unknown."""
    description: str
    ending: str
    """A clause that can follow "Ends when"."""
    range_basis: str
    """The battery's part of it, as a phrase that can follow "The range rests on"."""
    notes: tuple[str, ...]
    unconfirmed: tuple[str, ...]


def life_of(drain: Drain, battery: Battery, connection: Connection) -> Life:
    """Runs down a typical battery, a poor one under the drain's most, and a good one under its least."""
    if connection.kind == "direct":
        battery.check_direct(drain.most_supply_v, drain.mcu or "chip")
    elif drain.supply_v is None:
        raise InputError(f"Give the regulator's output, like {option('supply', '3 V')}.")
    elif not (drain.least_supply_v or 0.0) <= drain.supply_v <= (drain.most_supply_v or np.inf):
        raise InputError(
            f"The {drain.mcu} cannot run at its clock from a regulator that gives "
            f"{format_quantity(drain.supply_v, 'V')}. Give another {option('supply')}."
        )
    if not drain.mean_current_a > 0:
        raise InputError(f"{drain.name} draws no current that is known, so it has no life to give.")
    has_voltage = bool(battery.usual_v or drain.supply_v)
    if battery.is_ideal:
        battery = battery.at(_ideal_voltage(drain, battery, connection))
    known_floor_v = _floor_v(drain, battery, connection)
    end_v = float(battery.specimens["typical"].open_v[-1])
    if battery.is_ideal and connection.kind == "converter":
        known_floor_v = None  # it is taken to work from the voltage given
    floor_v = known_floor_v or end_v
    demand = _demand(drain, battery, connection, floor_v)

    def run_down(grade: Grade, mean_a: float, top_a: float | None = None) -> tuple[BatteryCircuit, Discharge]:
        ratio = max(mean_a / drain.mean_current_a, 1e-9)
        peak_ratio = top_a / drain.peak_current_a if top_a else 1.0
        peak_a = np.maximum(peak_ratio * demand.peak_a, ratio * demand.mean_a)
        scaled = replace(demand, mean_a=ratio * demand.mean_a, peak_a=peak_a)
        circuit = BatteryCircuit(battery.specimens[grade], connection, scaled)
        return circuit, circuit.run_down(floor_v)

    circuit, typical = run_down("typical", drain.mean_current_a)
    poor_circuit, poor = run_down("poor", drain.mean_current_high_a, drain.peak_current_high_a)
    _, good = run_down("good", drain.mean_current_low_a)
    notes = battery_notes(battery, typical)
    if known_floor_v is None and not battery.is_ideal:
        typical = replace(typical, is_ended_by_voltage=typical.used_share < _NEARLY_EMPTY)
        notes.append(
            f"The device is taken to work down to the battery's last {format_quantity(end_v, 'V')}. "
            f"If it needs more, its life is shorter: give {option('floor')}, or {option('mcu')}."
        )
    if typical.seconds and not poor.seconds:
        notes.append(
            "At the low end of the range, life ends when "
            f"{ending_text(battery, poor_circuit, poor, floor_v)}."
        )
    lives_s = [each.life_s(battery.shelf_life_s) for each in (typical, poor, good)]
    return Life(
        lifetime_s=lives_s[0],
        lifetime_low_s=min(lives_s),
        lifetime_high_s=max(lives_s),
        limited_by=typical.limited_by(battery.shelf_life_s),
        battery_current_a=typical.load_a,
        used_share=typical.used_share * (lives_s[0] / typical.seconds if typical.seconds else 1.0),
        floor_v=known_floor_v,
        description=battery_text(battery) if has_voltage else f"{battery.label}, ideal: all of it is usable",
        ending=ending_text(battery, circuit, typical, floor_v),
        range_basis=spread_text(battery),
        notes=tuple(notes),
        unconfirmed=battery.unconfirmed,
    )


def _ideal_voltage(drain: Drain, battery: Battery, connection: Connection) -> float:
    """Settles an ideal battery's voltage: the user's, else just what the device was run at."""
    if battery.voltage_v:
        return battery.voltage_v
    if connection.kind == "converter":
        reason = CONVERTER_NEEDS_VOLTAGE
    elif battery.is_energy and (connection.kind == "ldo" or drain.supply_v is None):
        reason = ENERGY_NEEDS_VOLTAGE
    else:
        return (drain.supply_v or _ANY_V) + connection.dropout_v
    raise missing_voltage(reason)


def _floor_v(drain: Drain, battery: Battery, connection: Connection) -> float | None:
    if connection.kind == "direct" and not (drain.least_supply_v or battery.floor_v):
        return None
    return float(
        connection.battery_floor_v(drain.least_supply_v or 0.0, drain.supply_v or 0.0, battery.floor_v)
    )


def _demand(drain: Drain, battery: Battery, connection: Connection, floor_v: float) -> Demand:
    if connection.kind == "direct":
        full_v = float(battery.specimens["typical"].open_v[0])
        listed_v = [point.supply_v for point in drain.by_supply if floor_v < point.supply_v < full_v]
        supplies_v = np.union1d(np.linspace(min(floor_v, full_v), full_v, _SUPPLIES), listed_v)
    else:
        supplies_v = np.array([drain.supply_v])
    history = drain.history
    charges_c = history.durations_s * np.maximum(history.currents_a, 0.0)
    working_a = float(charges_c @ history.currents_a / charges_c.sum())
    steps = lead_up_of(history) if battery.capacitance_f else []
    return Demand(
        supplies_v=supplies_v,
        mean_a=np.array([drain.mean_at(volts) for volts in supplies_v]),
        peak_a=np.array([drain.peak_at(volts) for volts in supplies_v]),
        lead_up=tuple((seconds, amps / drain.peak_current_a) for seconds, amps in steps),
        working_share=min(working_a / drain.peak_current_a, 1.0),
        start_up_s=drain.start_up_c / drain.mean_current_a,
    )


def lead_up_of(history: CurrentHistory) -> list[tuple[float, float]]:
    """Steps of seconds and amperes that drain a capacitor at least as far as any moment of a history does.

    Counted back from their end, each stretch takes the most charge that any stretch so long takes.
    For one pulse a period, that is the period itself.
    """
    durations_s, currents_a = np.tile(history.durations_s, 2), np.tile(history.currents_a, 2)
    edges_s = np.append(0.0, np.cumsum(durations_s))
    charges_c = np.append(0.0, np.cumsum(durations_s * currents_a))
    span_s = float(history.durations_s.sum())
    # Where steps were merged, all of the highest one's charge may have flowed at its peak.
    top = history.peaks_a.argmax()
    top_c = float(history.durations_s[top] * history.currents_a[top])
    shortest_s = float(np.clip(top_c / history.peaks_a[top], 1e-9 * span_s, span_s))
    count = 1 + int(np.ceil(_WINDOWS_AN_OCTAVE * np.log2(span_s / shortest_s)))
    windows_s = np.geomspace(shortest_s, span_s, count)

    def most_c(window_s: float) -> float:  # the fullest window starts or ends on an edge
        after_c = np.interp(edges_s + window_s, edges_s, charges_c) - charges_c
        before_c = charges_c - np.interp(edges_s - window_s, edges_s, charges_c)
        return float(max(after_c.max(), before_c.max(), top_c))

    steps_s = np.diff(windows_s, prepend=0.0)
    steps_a = np.diff([most_c(window_s) for window_s in windows_s], prepend=0.0) / steps_s
    return list(zip(steps_s[::-1].tolist(), steps_a[::-1].tolist(), strict=True))
