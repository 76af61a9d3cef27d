"""What both `lifetime` and `harvest` say of a battery and of how its life ends."""

from ..errors import InputError
from ..options import option
from ..units import format_quantity
from .battery_file import CellSpread
from .cells import COIN_CELL_SELF_DISCHARGE, COULOMBS_A_MAH, SHELF_LIFE_S, SHELF_LIFE_SOURCE, Battery
from .discharge import BatteryCircuit, Discharge

ENERGY_NEEDS_VOLTAGE = "A capacity in Wh or J gives a charge only at a voltage"
CONVERTER_NEEDS_VOLTAGE = "A converter's current depends on its input"


def missing_voltage(reason: str) -> InputError:
    """Asks for an ideal battery's voltage, where the answer depends on it."""
    return InputError(f"{reason}. Give the battery's voltage, like {option('voltage', '3 V')}.")


def battery_text(battery: Battery) -> str:
    """Describes a battery, whose voltage is settled, in a line."""
    typical = battery.specimens["typical"]
    rating = _capacity_text(typical.capacities_c[0][1])
    if battery.cell is None:
        return f"{rating} at {_volts(typical.open_v[0])}, ideal: all of it is usable, at that voltage"
    kind = f" ({battery.cell.description})" if battery.cell.description else ""
    text = (
        f"{battery.label}{kind}: {rating}, {_volts(typical.open_v[0])} down to {_volts(typical.open_v[-1])}"
    )
    text += f", {typical.ohms[0]:.3g} ohm when new"
    if battery.capacitance_f:
        text += f", with {format_quantity(battery.capacitance_f, 'F')} beside it"
    return text


def shelf_life_text(shelf_life_s: float) -> str:
    source = f", {SHELF_LIFE_SOURCE}" if shelf_life_s == SHELF_LIFE_S else ""
    return format_quantity(shelf_life_s, "s") + source


def ending_text(battery: Battery, circuit: BatteryCircuit, discharge: Discharge, floor_v: float) -> str:
    """Says what ends the life, as a clause that can follow "Ends when"."""
    limit = discharge.limited_by(battery.shelf_life_s)
    if limit == "shelf-life":
        return f"its shelf life is over: {shelf_life_text(battery.shelf_life_s)}"
    if limit == "self-discharge":
        share = discharge.self_discharge_a / (discharge.self_discharge_a + discharge.load_a)
        return f"it is empty, having lost {share:.0%} by itself"
    if limit == "charge":
        if discharge.capacity_c < 0.99 * circuit.specimen.capacities_c[0][1]:
            return f"it is empty; at this current it holds {_capacity_text(discharge.capacity_c)}"
        return "it is empty"
    if discharge.seconds:
        return f"the peak load pulls it below {_volts(floor_v)}, with {discharge.used_share:.0%} of it used"
    if circuit.specimen.open_v[0] <= floor_v:
        return f"it is fitted: it gives {_volts(circuit.specimen.open_v[0])}, and {_volts(floor_v)} is needed"
    dip_v = circuit.lowest_v(0.0)
    fall = f"down to {_volts(dip_v)}" if dip_v else "right down"
    return (
        f"the first peak comes: that pulls a fresh one {fall}, and {_volts(floor_v)} is needed. "
        f"A {'larger ' if battery.capacitance_f else ''}{option('capacitor')} may carry a short peak"
    )


def spread_text(battery: Battery) -> str:
    """Says what the battery adds to a range, as a phrase that can follow "The range rests on"."""
    cell = battery.cell
    if cell is None:
        if battery.self_discharge is not None:
            return "an ideal battery, which has no spread"
        return f"an ideal battery that loses up to {COIN_CELL_SELF_DISCHARGE:.0%} a year, like a coin cell"
    poor, good = battery.specimens["poor"], battery.specimens["good"]
    parts = []
    if cell.poor.capacity != cell.good.capacity:
        parts.append(f"{cell.poor.capacity:.0%} to {cell.good.capacity:.0%} of the capacity")
    if cell.poor.resistance:
        parts.append(f"up to {poor.ohms[0]:.3g} ohm when new and {poor.ohms[-1]:.3g} at the end")
    if poor.self_discharge != good.self_discharge:
        parts.append(f"a loss of {good.self_discharge:.0%} to {poor.self_discharge:.0%} a year")
    if cell.poor.usable:
        peak_a, share = cell.poor.usable[-1]
        parts.append(f"a yield down to {share:.0%} under peaks of {format_quantity(peak_a, 'A')}")
    if battery.capacitance_f and battery.tolerance:
        parts.append(f"a capacitor {battery.tolerance:.0%} below its marking")
    if cell.poor == cell.good == CellSpread():
        return " and ".join(["one cell, since its file gives no spread", *parts])
    return f"poor and good cells ({', '.join(parts)})" if parts else "poor and good cells"


def battery_notes(battery: Battery, discharge: Discharge) -> list[str]:
    """What a life leaves out, or takes from beyond the battery's data."""
    notes = []
    if battery.capacitance_f and battery.leakage_a is None:
        tenth_a = (discharge.load_a + discharge.self_discharge_a) / 9
        notes.append(
            f"The capacitor's leakage is not counted: {format_quantity(tenth_a, 'A', 2)} would take a tenth "
            f"off the life. Give it with {option('leakage')}."
        )
    heaviest_a = battery.cell.capacity[-1][0] if battery.cell else 0.0
    if 0 < heaviest_a < discharge.load_a and discharge.seconds:
        notes.append(
            f"The {battery.label}'s capacity is known up to a mean of {format_quantity(heaviest_a, 'A')}. "
            f"At {format_quantity(discharge.load_a, 'A')} it may hold less than the "
            f"{_capacity_text(discharge.capacity_c)} taken here."
        )
    return notes


def _capacity_text(coulombs: float) -> str:
    milliampere_hours = coulombs / COULOMBS_A_MAH
    return f"{milliampere_hours:,.0f} mAh" if milliampere_hours >= 100 else f"{milliampere_hours:.3g} mAh"


def _volts(value: float) -> str:
    return format_quantity(value, "V")
