"""A battery's life and its drain, in words."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Unpack

from ..document import Block, Facts, FigureOptions, Lead, Lines, Notes, Table, document_of, figure_of
from ..mcu.prices import state_text
from ..sources.lifetime.answer import Lifetime
from ..sources.lifetime.drain import Drain, DrainPart
from .wording import amperes, seconds, volts

if TYPE_CHECKING:
    from .canvas import Picture

_MOST_PARTS = 6


def headline(answer: Lifetime) -> str:
    """Gives the life and the mean current. With anything unpriced, both are only limits."""
    at_most, at_least = ("at most ", "at least ") if answer.is_upper_limit else ("", "")
    mean = f"a mean current of {at_least}{amperes(answer.mean_current_a)} ({answer.source})"
    if not answer.lifetime_s:
        return f"Even a fresh battery cannot power {answer.name}, at {mean}."
    typical, longest = seconds(answer.lifetime_s), seconds(answer.lifetime_high_s)
    if answer.is_upper_limit and longest != typical:
        return f"The battery typically lasts at most {typical} ({longest} at the very best), at {mean}."
    return f"The battery lasts {at_most}{typical}, at {mean}."


def breakdowns(drain: Drain) -> dict[str, list[DrainPart]]:
    """Gives the breakdowns that have parts, with the smallest of each added up."""
    parts = {
        "mode": drain.by_mode,
        "load": drain.by_load,
        "function": drain.by_function,
        "peripheral": [DrainPart(state_text(part.name), part.mean_current_a) for part in drain.by_peripheral],
    }
    return {name: _foremost(each) for name, each in parts.items() if each}


def _foremost(parts: Sequence[DrainPart]) -> list[DrainPart]:
    if len(parts) <= _MOST_PARTS:
        return list(parts)
    rest = parts[_MOST_PARTS - 1 :]
    others = DrainPart(f"{len(rest)} others", sum(part.mean_current_a for part in rest))
    return [*parts[: _MOST_PARTS - 1], others]


@figure_of.register(Lifetime)
def _figure(answer: Lifetime, **chosen: Unpack[FigureOptions]) -> "Picture":
    from .lifetime_figure import drain_figure  # matplotlib loads only to draw

    return drain_figure(answer.drain, headline(answer), **chosen)


@document_of.register
def lifetime_document(answer: Lifetime) -> list[Block]:
    rows = [
        [
            "" if index else f"by {kind}",
            part.name,
            amperes(part.mean_current_a),
            f"{part.mean_current_a / answer.mean_current_a:.1%}",
        ]
        for kind, parts in breakdowns(answer.drain).items()
        for index, part in enumerate(parts)
    ]
    waste = [
        line
        for each in answer.waste
        for line in (
            f"  {each.finding}.",
            f"    Remedy: {each.remedy}.",
            f"    It would then last up to {seconds(each.lifetime_s)}, at {amperes(each.mean_current_a)}.",
        )
    ]
    is_nested = answer.by_function or answer.by_peripheral
    title = "Where the charge goes" + (
        " (functions and peripherals are part of the modes)" if is_nested else ""
    )
    return [
        Lead(headline(answer)),
        Facts(_facts(answer)),
        Table(title, ["", "", "mean", "share"], rows, text_columns=2),
        Lines(["Waste", *waste] if waste else []),
        Notes([f"The range rests on {answer.range_basis}.", *answer.notes]),
        Notes(answer.warnings, "Warning"),
    ]


def _facts(answer: Lifetime) -> list[tuple[str, str]]:
    conditions = [volts(answer.supply_v)] if answer.supply_v else []
    if answer.temperature_c is not None:
        conditions.append(f"{answer.temperature_c:g} °C")
    device = answer.name + (f" on the {answer.mcu}" if answer.mcu else "")
    averaged = seconds(answer.averaged_s)
    if answer.period_s:
        periods = round(answer.averaged_s / answer.period_s)
        averaged = f"{periods:,} period{'' if periods == 1 else 's'} of {seconds(answer.period_s)}"
    low, high = seconds(answer.lifetime_low_s), seconds(answer.lifetime_high_s)
    facts = [
        ("Range", f"{low} to {high}" + (", before what has no price" if answer.is_upper_limit else "")),
        ("No price for", ", ".join(answer.unpriced)),
        ("Battery", answer.battery),
        ("Ends when", answer.life.ending),
        ("Device", device + (f", at {' and '.join(conditions)}" if conditions else "")),
        ("Peak current", amperes(answer.peak_current_a)),
        (
            "Mean over",
            f"{averaged}, of {seconds(answer.span_s)} "
            f"{'simulated' if answer.source == 'simulated' else 'recorded'}",
        ),
    ]
    return [(name, text) for name, text in facts if text]
