"""The correction of an MCU file in words: its lines, each reading's errors, and what to read next."""

from ..document import Block, Facts, Lead, Notes, Table, document_of, shortened
from ..mcu.allowance import active_allowance
from ..mcu.correcting import Correction, CurrentLine
from ..mcu.currents import ACTIVE
from ..mcu.next_reading import NextReading
from ..mcu.readings import CheckedReading
from ..units import format_quantity

_HEADINGS = ("Mode", "Supply", "Clock", "Level", "Read", "Before", "Corrected", "Residual", "Left out")

_FROM_MEMORY = {"flash": "", "ram": " from RAM", "uncached": " uncached"}


@document_of.register
def correction_document(correction: Correction, saved_as: str = "") -> list[Block]:
    lead = f"The {correction.mcu.name}'s currents, corrected from {correction.corrected_from}."
    facts = [(_line_name(line, correction), _line_text(line)) for line in correction.lines]
    if any(reading.mode == ACTIVE for reading in correction.readings):
        error = correction.left_out_error
        few = "too few settings to leave one out"
        facts.append(("Left out", few if error is None else f"predicted within {error:.1%} by the others"))
        facts += _bounds(correction)
    facts += [
        ("Bounds", f"{each.factor:.3g} x in {each.mode}: {each.basis}")
        for each in correction.mcu.allowances
        if each.mode != ACTIVE
    ]
    facts += [("Read next", _next_text(each)) for each in correction.next_readings]
    if saved_as:
        facts.append(("Saved as", f"{saved_as}; give it as --mcu, or in sweep.mcu_files"))
    title, readings = shortened("Readings", correction.readings)
    rows = [_cells(reading) for reading in readings]
    used = [index for index in range(len(_HEADINGS)) if any(row[index] for row in rows)]
    table = Table(title, [_HEADINGS[at] for at in used], [[row[at] for at in used] for row in rows])
    return [Lead(lead), Facts(facts), table, Notes(correction.notes)]


def _line_name(line: CurrentLine, correction: Correction) -> str:
    if line.mode != ACTIVE:
        return line.mode
    parts = ["" if line.core_level is None else f"level {line.core_level}", line.memory or ""]
    if not any(parts) and sum(each.mode == ACTIVE for each in correction.lines) > 1:
        return "Active, elsewhere"
    return ", ".join(filter(None, ["Active", *parts]))


def _line_text(line: CurrentLine) -> str:
    offset = f" {'-' if line.offset_a < 0 else '+'} {format_quantity(abs(line.offset_a), 'A')}"
    return f"{line.factor:.3f} x the current before{offset if abs(line.offset_a) >= 1e-9 else ''}"


def _bounds(correction: Correction) -> list[tuple[str, str]]:
    """The allowance that answers will use, with levels of one basis on one line."""
    mcu = correction.mcu
    by_basis: dict[str, list[str]] = {}
    for level in (each.level for each in mcu.levels):
        allowance = active_allowance(mcu, level)
        where = "" if level is None else f" at level {level}"
        by_basis.setdefault(allowance.basis, []).append(f"{allowance.factor:.3g} x{where}")
    return [("Bounds", f"{', '.join(factors)}: {basis}") for basis, factors in by_basis.items()]


def _next_text(wanted: NextReading) -> str:
    parts = [format_quantity(wanted.supply_v, "V")]
    if wanted.frequency_hz:
        parts.append(format_quantity(wanted.frequency_hz, "Hz"))
    if wanted.core_level is not None:
        parts.append(f"level {wanted.core_level}")
    return f"{wanted.mode} at {', '.join(parts)}: {wanted.reason}"


def _cells(reading: CheckedReading) -> list[str]:
    return [
        reading.mode + (_FROM_MEMORY[reading.memory] if reading.mode == ACTIVE else ""),
        format_quantity(reading.supply_v, "V"),
        format_quantity(reading.frequency_hz, "Hz", 4) if reading.frequency_hz else "",
        "" if reading.core_level is None else str(reading.core_level),
        *(format_quantity(amps, "A") for amps in (reading.current_a, reading.typical_a, reading.corrected_a)),
        f"{reading.residual:+z.1%}",
        "" if reading.left_out_error is None else f"{reading.left_out_error:+z.1%}",
    ]
