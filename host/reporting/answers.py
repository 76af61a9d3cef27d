"""The solver's answer in words."""

from collections.abc import Sequence
from functools import partial

from ..document import Block, Facts, Lead, Notes, Table, document_of, shortened
from ..sizes import SIZES
from ..tuning.answer import Answer, DesignPoint, Pacing, Verification
from . import wording
from .wording import hertz, joules, seconds, volts, watts

_POINT_HEADINGS = ("Supply", "Clock", "Level", "Energy", "Latency")


@document_of.register
def answer_document(answer: Answer) -> list[Block]:
    blocks = _feasible(answer, answer.best) if answer.best else _infeasible(answer)
    return [*blocks, Notes(wording.remarks(answer.notes, answer.unconfirmed))]


def _job(answer: Answer) -> str:
    return wording.job_text(answer, "job") + (" with start-up" if answer.counts_boot else "")


def _feasible(answer: Answer, best: DesignPoint) -> list[Block]:
    lead = (
        f"{wording.placed(best)}: {joules(best.energy_j)} and {seconds(best.latency_s)} "
        f"per {_job(answer)} ({answer.source})."
    )
    if answer.tied_chips:
        lead = f"{wording.tie_text(answer)} First on paper is {lead}"
    goal = f"least {answer.objective}" + (
        f" within {wording.limits_text(answer.limits)}" if answer.limits else ""
    )
    unbound = "no limit: the data hold no better point" if answer.limits else ""
    facts = [
        ("Chosen for", goal),
        ("Bound by", ", ".join(answer.binding) or unbound),
        ("Nearly as cheap", _faster(answer.nearly_as_cheap, best) if answer.nearly_as_cheap else ""),
        ("Chip", (best.mcu or "") if len(answer.by_chip) > 1 else ""),
        ("Tie", _why_tied(answer, best)),
        ("Registers", wording.registers(best)),
        ("In all", _breakdown(answer, best)),
        (
            "Power",
            f"{watts(best.power_w)} on average {'over the period' if answer.pacing else 'while it runs'}",
        ),
        ("Sleep", wording.sleep_text(best)),
        _bounds(answer, best),
        ("Margins", wording.margins_text(answer.margins, best)),
        ("Worst case", wording.conditions_text(best)),
        ("Source", wording.source_text(answer.source, answer.corrected_from, [best.mcu, *answer.by_chip])),
        ("On the bench", _verified(best, answer.verification) if answer.verification else ""),
    ]
    blocks: list[Block] = [Lead(lead), Facts([fact for fact in facts if fact[1]])]
    if len(answer.ranking) > 1:
        blocks.append(_chips(answer))
    if answer.pacing:
        blocks.append(_pacing(answer.pacing, best))
    if len(answer.by_variant) + len(answer.infeasible_variants) + len(answer.undecided_variants) > 1:
        blocks.append(_variants(answer))
    title, ranges = shortened("Feasible clocks", answer.ranges)
    rows = [
        (span.label, volts(span.supply_v), wording.clock_range(span.min_frequency_hz, span.max_frequency_hz))
        for span in ranges
    ]
    return [*blocks, Table(title, ("Variant", "Supply", "Clock"), rows, 3)]


def _why_tied(answer: Answer, best: DesignPoint) -> str:
    if not (answer.tied_chips and (doubt := answer.tie_allowance) and doubt.basis):
        return ""
    return (
        f"the {best.mcu} may draw {doubt.factor:.3g} times its typical current ({doubt.basis}). "
        "To decide, read your boards' currents and give them to `jouletune correct`"
    )


def _chips(answer: Answer) -> Table:
    rows = []
    for place, chip in enumerate(answer.ranking, 1):
        point = answer.by_chip[chip.mcu]
        cost = joules(point.total_energy_j) if answer.objective == "energy" else seconds(point.latency_s)
        setting = f"{volts(point.supply_v)}, {hertz(point.frequency_hz)}"
        rank = "tie" if chip.tied else str(place)
        rows.append((rank, chip.mcu, setting, wording.registers(point), cost, f"{chip.against_best:.2f}"))
    headings = ("", "Chip", "Setting", "Registers", answer.objective.capitalize(), "Ratio")
    return Table("The chips, best first", headings, rows, 4)


def _faster(point: DesignPoint, best: DesignPoint) -> str:
    return (
        f"{volts(point.supply_v)} and {hertz(point.frequency_hz)}: {seconds(point.latency_s)}, "
        f"for {point.total_energy_j / best.total_energy_j - 1:.2%} more energy"
    )


def _bounds(answer: Answer, point: DesignPoint) -> tuple[str, str]:
    """The figures that limits apply to, under a heading that claims no more than they hold for."""
    margins = answer.margins
    bounds = (
        wording.bound_value("energy", point.energy_bound_j, point.total_energy_j),
        wording.bound_value("deadline", point.latency_bound_s, point.latency_s),
        wording.bound_value("power", point.power_bound_w, point.power_w),
    )
    if not margins.enabled:
        return "With margins", "" if margins.corner == "typical" else ", ".join(bounds)
    on_typical = " on a typical chip" if margins.corner == "typical" else ""
    if point.sleep_unpriced:
        return "With margins", ", ".join(bounds) + on_typical
    return "At most" if point.bounded else "This input", ", ".join(bounds) + on_typical


def _breakdown(answer: Answer, point: DesignPoint) -> str:
    parts = {
        "job": point.energy_j - point.boot_energy_j - point.wait_energy_j,
        "waits": point.wait_energy_j,
        "start-up": point.boot_energy_j,
        "sleep": point.sleep_energy_j,
        "extra": answer.extra_energy_j,
    }
    terms = [f"{name} {joules(energy)}" for name, energy in parts.items() if energy]
    return f"{joules(point.total_energy_j)} = {' + '.join(terms)}" if len(terms) > 1 else ""


def _verified(point: DesignPoint, verification: Verification) -> str:
    verdict = "Confirmed." if verification.passed else f"Not confirmed. {' '.join(verification.problems)}"
    if verification.energy_j is None or verification.latency_s is None:
        return verdict
    return (
        f"{joules(verification.energy_j)} ({verification.energy_j / point.energy_j - 1:+.2%}) and "
        f"{seconds(verification.latency_s)} ({verification.latency_s / point.latency_s - 1:+.2%}) "
        f"over {verification.windows} new windows{', with the waits as predicted' if point.wait_s else ''}. "
        f"{verdict}"
    )


def _point_cells(point: DesignPoint) -> Sequence[str]:
    level = "" if point.core_level is None else str(point.core_level)
    return (
        volts(point.supply_v),
        hertz(point.frequency_hz),
        level,
        joules(point.energy_j),
        seconds(point.latency_s),
    )


def _pacing(pacing: Pacing, best: DesignPoint) -> Table:
    rows = [
        (
            name,
            *_point_cells(point),
            joules(point.sleep_energy_j),
            joules(point.total_energy_j),
            f"{point.total_energy_j / best.total_energy_j - 1:+.1%}",
        )
        for name, point in (("race to sleep", pacing.race), ("best", best), ("run slowly", pacing.crawl))
    ]
    return Table(
        "Race to sleep, or run slowly?", ("", *_POINT_HEADINGS, "Sleep", "Period", "Against best"), rows
    )


def _variants(answer: Answer) -> Table:
    """A row for each variant. A column that would be empty, or that tells nothing, is left out."""
    leaders, kind = (answer.by_security, "level") if answer.by_security else (answer.by_curve, "curve")
    winners = list(leaders.values()) if len(leaders) > 1 else []
    several_chips = len(answer.by_chip) > 1
    shows_sizes = several_chips or bool(answer.limits.keys() & SIZES)
    rows = []
    for point in sorted(answer.by_variant.values(), key=partial(wording.objective_value, answer)):
        bits = f"{point.security_bits} bits" if point.security_bits else ""
        security = ", ".join(filter(None, (point.curve, bits))) + (" *" if point in winners else "")
        row = {"Variant": point.label, "Chip": point.mcu if several_chips else "", "Security": security}
        row |= zip(_POINT_HEADINGS, _point_cells(point), strict=True)
        for size in SIZES.values():
            if shows_sizes and (count := getattr(point, size.column)) is not None:
                row[size.label] = f"{count:,} {size.unit}"
        rows.append(row)
    for label, missed in answer.missed_limits.items():
        rows.append({"Variant": label, "Verdict": ": ".join(filter(None, ("infeasible", ", ".join(missed))))})
    rows += [{"Variant": label, "Verdict": "not measured enough"} for label in answer.undecided_variants]
    texts = [
        name for name in ("Variant", "Chip", "Security", "Verdict") if any(row.get(name) for row in rows)
    ]
    numbers = (*_POINT_HEADINGS, *(size.label for size in SIZES.values()))
    headings = [*texts, *(name for name in numbers if any(row.get(name) for row in rows))]
    title = "The best of each variant"
    if winners:
        title += f" (*: the best of its {kind}; their security differs)"
    title, shown = shortened(title, rows)
    return Table(title, headings, [[row.get(name) or "" for name in headings] for row in shown], len(texts))


def _infeasible(answer: Answer) -> list[Block]:
    asked = f" meets {wording.limits_text(answer.limits)}" if answer.limits else " can be used"
    job = wording.job_text(answer, "this job")
    blocks: list[Block] = [Lead(f"No setting{asked} for {job} ({answer.source}).")]
    if answer.nearest is None:
        return blocks
    misses = [_change(limit, answer.limits[limit], needed) for limit, needed in answer.nearest_needs.items()]
    facts = [
        ("Nearest", wording.placed(answer.nearest)),
        (
            "It needs",
            " and ".join(f"{limit} {miss}" for limit, miss in zip(answer.nearest_needs, misses, strict=True)),
        ),
        ("Sleep", wording.sleep_text(answer.nearest)),
        ("Margins", wording.margins_text(answer.margins, answer.nearest)),
        ("Worst case", wording.conditions_text(answer.nearest)),
        ("Source", wording.source_text(answer.source, answer.corrected_from, [answer.nearest.mcu])),
    ]
    rows = [
        (
            change.limit,
            wording.limit_value(change.limit, change.given),
            _change(change.limit, change.given, change.needed),
            wording.placed(change.point),
        )
        for change in answer.relaxations
    ]
    if not rows:
        facts.insert(2, ("One change", "is not enough, whichever limit it is made to"))
    return [
        *blocks,
        Facts([fact for fact in facts if fact[1]]),
        Table("Any one of these changes would do", ("Limit", "From", "To", "With"), rows, 4),
    ]


def _change(limit: str, given: float, needed: float) -> str:
    return f"{wording.needed_value(limit, needed)} ({needed / given - 1:+.1%})"
