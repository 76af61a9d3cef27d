"""Runs on intermittent power, in words."""

from typing import TYPE_CHECKING, Unpack

from ..document import Block, Facts, FigureOptions, Lead, Notes, Table, document_of, figure_of
from ..options import option
from ..sources.field import metres
from ..sources.intermittent.answer import FirmwareHarvest, Reach
from ..sources.intermittent.choosing import DECOUPLING_F
from ..sources.intermittent.running import FirmwareRun, RunEnding
from ..sources.intermittent.tag import MOST_RESTARTS
from ..sources.store import is_enough
from . import wording
from .sources import connection_text, leakage_text, least_store_text, standing_text
from .wording import farads, hertz, seconds, volts, watts

if TYPE_CHECKING:
    from .canvas import Picture

_BRIEFLY = {
    RunEnding.BROWNS_OUT: "never",
    RunEnding.NEVER_FILLS: "never fills",
    RunEnding.LOG_ENDED: "log ends",
    RunEnding.TOO_MANY_RESTARTS: "given up",
}
_HEADINGS = ["Clock", "Least store", "Wall time", "Sleeps", "Restarts"]
_PUBLISHED_NOTE = (
    "The published points are another tag's, with other firmware, and leave out its sleep. "
    "Compare them with the typical times. "
    "They are partly near field, so nothing is fitted to them."
)


@figure_of.register(FirmwareHarvest)
@figure_of.register(Reach)
def _figure(result: FirmwareHarvest | Reach, **chosen: Unpack[FigureOptions]) -> "Picture":
    from .source_figures import firmware_figure, reach_figure  # matplotlib loads only to draw

    return reach_figure(result, **chosen) if isinstance(result, Reach) else firmware_figure(result, **chosen)


@document_of.register
def firmware_document(answer: FirmwareHarvest) -> list[Block]:
    rows = [_cells(run, answer) for run in answer.clocks]
    return [
        Lead(headline(answer)),
        Facts([*_run_facts(answer), *_tag_facts(answer)]),
        Table("Each clock", _HEADINGS, rows if len(rows) > 1 else []),
        Notes(wording.remarks(_notes(answer), answer.unconfirmed)),
    ]


@document_of.register
def reach_document(reach: Reach) -> list[Block]:
    field, distances_m, answers, published = reach.field, reach.distances_m, reach.answers, reach.published
    first = answers[0]
    references = "; ".join(dict.fromkeys(point.reference for point in published))
    points = [
        [metres(each.distance_m), hertz(each.frequency_hz), seconds(each.duration_s)] for each in published
    ]
    others = Table(f"Published: {references}", ["Distance", "Clock", "Time"], points)
    remarks = [*_notes(first), _PUBLISHED_NOTE] if published else _notes(first)
    notes = Notes(wording.remarks(remarks, first.unconfirmed))
    standing = standing_text(first.source, first.margins)
    if len(answers) == 1:
        *blocks, _ = firmware_document(first)
        where = Facts([("Field", f"{watts(first.power_w)} at {metres(distances_m[0])}; {field}")])
        return [*blocks, where, others, notes]
    reached = [distance for distance, answer in zip(distances_m, answers, strict=True) if answer.feasible]
    outcome = f"finishes at {len(reached)} of {len(answers)} distances"
    outcome += f", up to {metres(max(reached))}" if reached else ""
    rows = [
        [metres(distance), watts(answer.power_w), *_cells(answer.shown, answer), _typical_time(answer)]
        for distance, answer in zip(distances_m, answers, strict=True)
    ]
    return [
        Lead(f"The {first.operation} of {first.variant} {outcome} ({standing})."),
        Table("The best clock", ["Distance", "Power", *_HEADINGS, "Typical time"], rows),
        Facts([("Field", field), *_tag_facts(first)]),
        others,
        notes,
    ]


def headline(answer: FirmwareHarvest) -> str:
    job = f"On {watts(answer.power_w)}, the {answer.operation} of {answer.variant}"
    if best := answer.best:
        return (
            f"{job} finishes in {seconds(best.wall_time_s)}, at {hertz(best.frequency_hz)} "
            f"with {farads(best.capacitance_f)} ({standing_text(answer.source, answer.margins)})."
        )
    run = answer.shown
    why_it_fails = (
        f"{farads(run.capacitance_f)} does not last the {answer.longest_stretch_cycles:,} cycles "
        f"{_stretch_text(answer)}. "
        f"At {hertz(run.frequency_hz)} that takes {farads(run.min_capacitance_f)}."
    )
    if run.finished and run.capacitance_f >= run.min_capacitance_f:
        tolerance = answer.wiring.tolerance
        why_it_fails = (
            f"the part is {tolerance:.0%} low, and has {farads(run.capacitance_f * (1 - tolerance))}. "
            f"At {hertz(run.frequency_hz)} the job takes {farads(run.min_capacitance_f)}."
        )
    elif run.capacitance_f >= run.min_capacitance_f:
        why_it_fails = "The store runs down while the chip sleeps. Give it more power, or less leakage."
    never_fills = f"The store never fills. Lower {option('voltage')} or the losses."
    verdict, cause = {
        RunEnding.FINISHED: ("is not sure to finish", f"In the worst case {why_it_fails}"),
        RunEnding.BROWNS_OUT: ("can never finish", why_it_fails),
        RunEnding.NEVER_FILLS: ("can never finish", never_fills),
        RunEnding.LOG_ENDED: ("does not finish within the log", "Give a longer log, or another capacitor."),
        RunEnding.TOO_MANY_RESTARTS: (f"has not finished after {MOST_RESTARTS} restarts", why_it_fails),
    }[run.ending]
    if answer.allowance.factor > 1 and not run.finished:
        verdict += f" if the chip draws {answer.allowance.factor:.3g} times its typical current"
    return f"{job} {verdict} ({standing_text(answer.source, answer.margins)}). {cause}"


def _stretch_text(answer: FirmwareHarvest) -> str:
    if answer.resumes:
        return "that it needs from each start"
    return "between two supply checks" if answer.supply_checks else "of the job"


def _typical_time(answer: FirmwareHarvest) -> str:
    return "" if answer.typical_wall_time_s is None else seconds(answer.typical_wall_time_s)


def _least(run: FirmwareRun) -> str:
    return farads(run.min_capacitance_f) if run.min_capacitance_f else "none"


def _cells(run: FirmwareRun, answer: FirmwareHarvest) -> list[str]:
    time = seconds(run.wall_time_s) if run.finished else _BRIEFLY[run.ending]
    is_least = run.capacitance_f == max(run.min_capacitance_f, DECOUPLING_F)
    if run.finished and not (
        is_least or is_enough(run.capacitance_f, run.min_capacitance_f, answer.wiring.tolerance)
    ):
        time += ", not sure"
    return [hertz(run.frequency_hz), _least(run), time, str(run.sleeps), str(run.restarts)]


def _run_facts(answer: FirmwareHarvest) -> list[tuple[str, str]]:
    run = answer.shown
    facts = [("Sleeps", str(run.sleeps)), ("Restarts", str(run.restarts))]
    if run.finished:
        first, running = seconds(run.charge_time_s or 0), seconds(run.running_time_s)
        facts.insert(0, ("Time", f"{first} to charge from empty, then {running} running in all"))
    else:
        facts.append(("Furthest", f"{run.furthest_cycles:,} cycles, at {hertz(run.frequency_hz)}"))
    if answer.margins.corner != "typical" and answer.typical_wall_time_s:
        facts.insert(1, ("Typical time", f"{_typical_time(answer)} in all, on a chip with typical currents"))
    if run.start_up_s:
        facts.append(("Start-up", f"{seconds(run.start_up_s)} each time"))
    if part_f := answer.standard_capacitance_f:
        facts.append(
            ("Least store", least_store_text(run.min_capacitance_f, part_f, answer.wiring.tolerance))
        )
    elif answer.best:
        facts.append(("Least store", "none: the harvester keeps up with the chip"))
    if run.lowest_v is not None:
        facts.append(("Lowest", f"{volts(run.lowest_v)}, against a floor of {volts(run.floor_v)}"))
    if run.supply_v:
        facts.append(("Supply", volts(run.supply_v)))
    if run.finished:
        facts.append(("Result", "right"))
    if answer.best and answer.spare_leakage_a:
        facts.append(("Leakage", leakage_text(answer.spare_leakage_a, answer.wiring.connection)))
    return facts


def _tag_facts(answer: FirmwareHarvest) -> list[tuple[str, str]]:
    wiring = answer.wiring
    checks = f"{answer.supply_checks:,} supply checks up to {answer.longest_stretch_cycles:,} cycles apart"
    if answer.resumes:
        checks = f"checkpoints in FRAM: it needs {answer.longest_stretch_cycles:,} from each start"
    elif not answer.supply_checks:
        checks = "no supply check"
    store = f"full at {volts(wiring.full_v)}"
    return [
        ("Job", f"{answer.cycles:,} cycles, with {checks}"),
        ("Store", f"{store}; sleeps below {volts(wiring.threshold_v)}" if answer.supply_checks else store),
        ("Connection", connection_text(wiring.connection)),
        ("Margins", _margins_text(answer)),
        ("Source", wording.source_text(answer.source, answer.corrected_from)),
    ]


def _margins_text(answer: FirmwareHarvest) -> str:
    inputs, chip = "one input", "a typical chip"
    if answer.inputs_vary:
        inputs = f"{100 * answer.margins.coverage:g} of 100 inputs, from {answer.inputs} run"
    elif answer.inputs > 1:
        inputs = f"constant time over {answer.inputs} inputs"
    if answer.allowance.basis:
        chip = f"{answer.allowance.factor:.3g} times the typical current, {answer.allowance.basis}"
    return f"{inputs}; {chip}" + ("; the clock's tolerance" if answer.margins.corner == "worst" else "")


def _notes(answer: FirmwareHarvest) -> list[str]:
    notes = []
    if not (answer.supply_checks or answer.resumes):
        notes.append("Without a supply check the store must last the whole job.")
    if answer.best and answer.best.capacitance_f < answer.best.min_capacitance_f:
        notes.append("The store is below the least one, so the job may start again where the log is weakest.")
    return notes + answer.warnings
