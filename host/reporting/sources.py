"""What `harvest` found, in words."""

from typing import TYPE_CHECKING, Unpack

from ..document import Block, Facts, FigureOptions, Lead, Notes, document_of, figure_of
from ..options import option
from ..sources.answer import Harvest
from ..sources.battery import BatteryLife
from ..sources.battery_words import shelf_life_text
from ..sources.connection import Connection
from ..sources.harvester import StoreSizing
from ..sources.store import SPARE_RATE
from ..tuning.answer import DesignPoint
from ..tuning.question import Margins
from ..units import format_quantity
from . import wording
from .wording import farads, joules, seconds, volts, watts

if TYPE_CHECKING:
    from .canvas import Picture

_LeadAndFacts = tuple[str, list[tuple[str, str]]]
_WHY_FLOOR = {"data": ", below which the current is unknown", "failure": ", since a lower supply failed"}


@figure_of.register(Harvest)
def _figure(answer: Harvest, **chosen: Unpack[FigureOptions]) -> "Picture":
    from .source_figures import store_figure  # matplotlib loads only to draw

    return store_figure(answer, **chosen)


@document_of.register
def harvest_document(answer: Harvest) -> list[Block]:
    notes = Notes(wording.remarks(answer.notes, answer.unconfirmed))
    best, job = answer.best, answer.operation or "job"
    standing = standing_text(answer.source, answer.margins)
    if best is None:
        lead = f"This source cannot power the {job} ({standing}). {answer.reason}"
        return [Lead(lead), Facts([("Margins", wording.margins_text(answer.margins))]), notes]
    if answer.battery:
        lead, facts = _battery(answer.battery, job, _bound_word(answer.margins, best, "At least"))
    elif answer.store:
        lead, facts = _store(answer, answer.store, job)
    else:
        lead, facts = f"The field allows one {job} in {seconds(best.latency_s)}", []
    if reader := answer.reader:
        word = _bound_word(answer.margins, best, "At most") or "Typically"
        facts.append(("Draws", f"{word.lower()} {watts(reader.drawn_w)} of {watts(reader.available_w)}"))
    facts += [
        ("Job", f"{joules(best.energy_j)} at {volts(best.supply_v)}, in {seconds(best.latency_s)}"),
        ("Sleep", _sleep_text(answer, best)),
        ("Start-up", joules(best.boot_energy_j) + " of the job" if best.boot_energy_j else ""),
        ("Registers", wording.registers(best)),
        ("Connection", connection_text(answer.connection)),
        ("Limits", wording.limits_text(answer.limits)),
        ("Margins", wording.margins_text(answer.margins, best)),
        ("Worst case", wording.conditions_text(best)),
        ("Source", wording.source_text(answer.source, answer.corrected_from, [best.mcu])),
    ]
    lead += f", with {placed_on_source(answer, best)} ({standing})."
    return [Lead(lead), Facts([fact for fact in facts if fact[1]]), notes]


def standing_text(source: str, margins: Margins) -> str:
    """Says where figures come from, and whether they are only a typical chip's."""
    return source + (", typical" if margins.corner == "typical" else "")


def _bound_word(margins: Margins, point: DesignPoint, promise: str) -> str | None:
    """Introduces a figure with the margins. It is a promise only if it holds for other inputs and chips."""
    if margins.corner == "typical":
        return "On a typical chip" if margins.enabled else None
    return promise if margins.enabled and point.bounded and not point.sleep_unpriced else "With the margins"


def _sleep_text(answer: Harvest, point: DesignPoint) -> str:
    """Names the sleep. Wired directly, its current is that of the source's voltage, and not the point's."""
    if answer.connection.kind != "direct" or not point.sleep_mode:
        return wording.sleep_text(point)
    allowance = point.sleep_allowance
    most = f", at up to {allowance.factor:.3g} times its typical current, {allowance.basis}"
    return point.sleep_mode + (most if allowance.basis else "")


def placed_on_source(answer: Harvest, point: DesignPoint) -> str:
    """Names a setting, without its supply where the chip has the voltage of a battery or a store."""
    return wording.placed(point, with_supply=answer.connection.kind != "direct" or answer.reader is not None)


def _battery(life: BatteryLife, job: str, bound_word: str | None) -> _LeadAndFacts:
    shares = ", ".join(f"{name} {share:.1%}" for name, share in life.shares.items())
    at_least = f"{seconds(life.lifetime_at_least_s)}, or {life.jobs_at_least:,.0f} runs"
    if life.assumed_self_discharge:
        at_least += (
            f", if it loses {life.assumed_self_discharge:.0%} a year by itself, like a lithium coin cell"
        )
    lasts = "lasts its shelf life of" if life.limited_by == "shelf-life" else "lasts"
    return f"The battery {lasts} {seconds(life.lifetime_s)}, or {life.jobs:,.0f} runs of {job}", [
        (bound_word or "", at_least if bound_word else ""),
        ("Battery", life.description),
        ("Ends when", "" if life.limited_by == "shelf-life" else life.ending),
        ("Shelf life", shelf_life_text(life.shelf_life_s)),
        ("Spread", life.spread if bound_word else ""),
        ("Drain", f"{format_quantity(life.average_current_a, 'A')}: {shares}"),
    ]


def least_store_text(least_f: float, standard_f: float, tolerance: float) -> str:
    part = f"as a part with {tolerance:.0%} tolerance" if tolerance else "the next standard value is"
    return f"{farads(least_f)}; {part}{',' if tolerance else ''} {farads(standard_f)}"


def leakage_text(spare_a: float | None, connection: Connection, *, keeps_a_rate: bool = False) -> str:
    """Says how much the parts may leak, where the user has not said how much they do."""
    if spare_a is None:
        return ""
    is_regulator_free = connection.kind != "direct" and not connection.quiescent_a
    parts = "capacitor, supervisor and regulator" if is_regulator_free else "capacitor and supervisor"
    aim = "the rate asked for" if keeps_a_rate else f"{1 - SPARE_RATE:.0%} of this pace"
    return f"for {aim}, the {parts} must take under {format_quantity(spare_a, 'A')} in all"


def _store(answer: Harvest, store: StoreSizing, job: str) -> _LeadAndFacts:
    size, least = "Without a store, the harvester", "none: the harvester alone carries the job"
    if store.min_capacitance_f:
        least = least_store_text(store.min_capacitance_f, store.standard_capacitance_f, store.tolerance)
    fall = f"{volts(store.full_v)} down to {volts(store.lowest_v)}; the floor is {volts(store.floor_v)}"
    facts = [("Least capacitor", least), ("Voltage", fall + _WHY_FLOOR.get(store.floor_set_by, ""))]
    power = watts(store.mean_power_w)
    if store.capacitance_f:
        size = f"A store of {farads(store.capacitance_f)}"
        facts.append(("First job after", f"{seconds(store.charge_time_s)} from empty"))
    if store.jobs_in_log is None:
        facts.append(("Recharge", f"{seconds(store.recharge_time_s)} at {power}"))
    else:
        facts.append(("Over the log", f"{store.jobs_in_log:,} jobs, from a mean of {power}"))
        facts.append(("Longest wait", seconds(store.longest_wait_s or 0.0)))
    has_rate = bool(answer.limits.keys() & {"period", "throughput"})
    leakage = leakage_text(store.spare_leakage_a, answer.connection, keeps_a_rate=has_rate)
    if answer.needed_power_w:
        size = f"A harvester of {power}"
        size += f" with a store of {farads(store.capacitance_f)}" if store.capacitance_f else " alone"
        leakage = leakage and f"add {watts(store.full_v * 1e-6)} for each 1 uA, or give {option('leakage')}"
    facts.append(("Leakage", leakage))
    if quickest := answer.quickest:
        pace = f"one every {seconds(1 / quickest.rate_hz)} from {farads(quickest.min_capacitance_f)}"
        facts.append(("Highest rate", f"{pace}, with {placed_on_source(answer, quickest.point)}"))
    caveat = "" if store.spare_leakage_a is None else " if nothing leaks"
    return f"{size} sustains one {job} every {seconds(1 / store.rate_hz)}{caveat}", facts


def connection_text(connection: Connection) -> str:
    if connection.kind == "direct":
        return "direct"
    kind = "LDO" if connection.kind == "ldo" else f"converter, {connection.efficiency:.0%} efficient"
    quiescent = format_quantity(connection.quiescent_a, "A")
    return f"{kind}, {volts(connection.dropout_v)} dropout, {quiescent} quiescent"
