"""Phrases that several answers and figures share."""

import math
from collections.abc import Iterable, Mapping, Sequence

from ..mcu.description import TAG_MCU, as_caveats
from ..sizes import SIZES
from ..tuning.answer import Answer, DesignPoint
from ..tuning.exploration import Exploration
from ..tuning.jobs import UNNAMED
from ..tuning.question import LIMIT_UNITS, Margins
from ..tuning.series import condition_text
from ..units import format_quantity

_NOTABLE_DRIFT = 0.005
_SIMULATED_CHIP = "simulated from the chip's typical currents, and not checked on a board"
_SIMULATED_TAG = "simulated gate by gate from the tag's netlist, and not checked on a chip"
_SOURCES = {
    "measured": "measured on a bench",
    "imported": "imported from a table or a capture",
    "published": "taken from published figures",
}


def volts(value: float) -> str:
    return format_quantity(value, "V")


def amperes(value: float) -> str:
    return format_quantity(value, "A")


def farads(value: float) -> str:
    return format_quantity(value, "F")


def hertz(value: float) -> str:
    return format_quantity(value, "Hz", 4)


def joules(value: float) -> str:
    return format_quantity(value, "J")


def seconds(value: float) -> str:
    return format_quantity(value, "s")


def watts(value: float) -> str:
    return format_quantity(value, "W")


def percent(share: float | None) -> str:
    return "" if share is None or math.isnan(share) else f"{share:.2%}"


def clock_range(low_hz: float, high_hz: float) -> str:
    return hertz(low_hz) if low_hz == high_hz else f"{hertz(low_hz)} to {hertz(high_hz)}"


def placed(point: DesignPoint, *, with_supply: bool = True) -> str:
    name = "" if point.label == UNNAMED else f"{point.label} at "
    supply = f"{volts(point.supply_v)} and " if with_supply else ""
    level = "" if point.core_level is None else f", core level {point.core_level}"
    return f"{name}{supply}{hertz(point.frequency_hz)}{level}"


def job_text(answer: Answer | Exploration, default: str) -> str:
    return (answer.operation or default) + (f" of {answer.task}" if answer.task else "")


def objective_value(answer: Answer, point: DesignPoint) -> float:
    """How much the point has of what the answer minimises."""
    return point.total_energy_j if answer.objective == "energy" else point.latency_s


def tie_text(answer: Answer) -> str:
    *others, last = answer.tied_chips
    return f"A tie between the {', the '.join(others)} and the {last}."


def registers(point: DesignPoint) -> str:
    return ", ".join(f"{name} = {value}" for name, value in point.registers.items())


def limit_value(limit: str, value: float) -> str:
    if limit == "security":
        return f"{value:,.0f} bits"
    if limit in SIZES:
        return f"{value:,.0f} {SIZES[limit].unit_name}"
    return f"{value:.4g} /s" if limit == "throughput" else format_quantity(value, LIMIT_UNITS[limit] or "", 4)


def needed_value(limit: str, value: float) -> str:
    """Writes a limit that would be met, rounded so that typing it back in gives a feasible answer."""
    if limit in ("energy", "power", "deadline", "period", "throughput"):
        unit = 10 ** (math.floor(math.log10(value)) - 3)
        value = unit * (
            math.floor(value / unit + 1e-7) if limit == "throughput" else math.ceil(value / unit - 1e-7)
        )
    return limit_value(limit, value)


def limits_text(limits: Mapping[str, float]) -> str:
    return ", ".join(f"{name} {limit_value(name, value)}" for name, value in limits.items())


def bound_value(limit: str, bound: float, mean: float) -> str:
    """Writes a bound, never below its mean as that is written with fewer digits."""
    return needed_value(limit, max(bound, float(f"{mean:.3g}")))


def margins_text(margins: Margins, point: DesignPoint | None = None) -> str:
    """Says what the bounds allow for: those of the point, or without one those of any."""
    parts = []
    if margins.enabled:
        parts += [_inputs_text(margins, point), f"current at {margins.confidence * 100:g}% confidence"]
        if point and point.drift > _NOTABLE_DRIFT:
            parts.append(f"the bench's drift of {point.drift:.1%}, by which the means may be off either way")
    else:
        parts.append("none over inputs: limits apply to the mean one")
    if margins.corner == "typical":
        parts.append("a typical chip")
    elif point is None:
        parts.append("the data sheet's maximum currents")
    elif point.allowance.basis:
        parts.append(f"{point.allowance.factor:.3g} times the typical current, {point.allowance.basis}")
    elif point.conditions == 1:
        parts.append("no allowance for other chips")
    if margins.corner == "worst":
        parts.append("the clock's tolerance")
    return "; ".join(parts)


def _inputs_text(margins: Margins, point: DesignPoint | None) -> str:
    share = f"{margins.coverage * 100:g} of 100 inputs"
    if point is None:
        return share
    if not point.bounded:
        return "one input, which says nothing of others: measure several"
    if point.constant_time:
        return f"constant time over {point.inputs:,} inputs" if point.inputs > 1 else "a job of fixed length"
    return f"{share}, from {point.inputs:,} measured"


def sleep_text(point: DesignPoint) -> str:
    """Names the sleep between jobs. Empty where none is counted."""
    typical, allowance = format_quantity(point.sleep_a, "A"), point.sleep_allowance
    if not point.sleep_mode:
        return typical if point.sleep_a else ""
    most = f"; up to {format_quantity(point.sleep_a * allowance.factor, 'A')}, {allowance.basis}"
    return f"{point.sleep_mode}: typically {typical}{most if allowance.basis else ''}"


def conditions_text(point: DesignPoint) -> str:
    """Names the worst board or temperature. Empty where there is only one."""
    if point.conditions == 1:
        return ""
    slowest = f"; {condition_text(point.slowest_condition)} is the slowest"
    is_other = point.slowest_condition != point.condition
    return f"{condition_text(point.condition)}, of {point.conditions}{slowest if is_other else ''}"


def source_text(sources: str, corrected_from: Sequence[str] = (), chips: Iterable[str | None] = ()) -> str:
    """Says where the numbers for these chips came from. `sources` is one name, or several with commas."""
    of_chip = "simulated" if corrected_from else _SIMULATED_CHIP
    ways = sorted({_SIMULATED_TAG if chip == TAG_MCU else of_chip for chip in chips})
    texts = _SOURCES | {"simulated": "; ".join(ways) or of_chip}
    corrected = [f"currents corrected for the {origin}" for origin in corrected_from]
    return "; ".join([*(texts.get(source, source) for source in sources.split(", ")), *corrected])


def remarks(notes: Sequence[str], unconfirmed: Sequence[str]) -> list[str]:
    return [*notes, *as_caveats(unconfirmed)]
