"""The best setting against a limit, as a table and a figure."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import cycle, groupby
from typing import TYPE_CHECKING, Unpack

from ..document import Block, Facts, FigureOptions, Lead, Notes, Table, document_of, figure_of, shortened
from ..errors import InputError
from ..tuning.answer import DesignPoint
from ..tuning.exploration import BestAtLimit, Exploration
from ..tuning.jobs import UNNAMED
from ..tuning.question import LIMIT_UNITS
from . import wording

if TYPE_CHECKING:
    from .canvas import Picture

LIMIT_NAMES = {
    "energy": "Energy budget",
    "deadline": "Deadline",
    "power": "Power limit",
    "throughput": "Throughput",
}
_TEXT_HEADINGS = ("Variant", "Security")
_NUMBER_HEADINGS = ("Supply", "Level", "Clock", "Energy", "Latency")


@document_of.register
def exploration_document(result: Exploration) -> list[Block]:
    name = LIMIT_NAMES[result.vary]
    within = f", within {wording.limits_text(result.limits)}" if result.limits else ""
    asked = f"{name.lower()} of {_limits(result.vary, result.points, rounded_to_fit=result.feasible)}{within}"
    notes = Notes(wording.remarks(result.notes, result.unconfirmed))
    if not result.feasible:
        lead = f"No setting for {_job(result)} meets any {asked} ({result.source}). `solve` says how near."
        return [Lead(lead), notes]
    rows = [_row(result.vary, stretch) for stretch in result.stretches()]
    texts, numbers = (
        [heading for heading in headings if any(row.get(heading) for row in rows)]
        for headings in ((name, *_TEXT_HEADINGS), _NUMBER_HEADINGS)
    )
    title, shown = shortened(
        f"Of {len(result.points):,} values, those with one variant, supply and level", rows
    )
    cells = [[row.get(heading, "") for heading in texts + numbers] for row in shown]
    facts = [
        *_changing("Sleep", wording.sleep_text, result),
        *_changing("Margins", partial(wording.margins_text, result.margins), result),
        *_changing("Worst case", wording.conditions_text, result),
        ("Source", wording.source_text(result.source, result.corrected_from, result.space.chips)),
    ]
    return [
        Lead(f"The least {result.objective} per {_job(result)} for each {asked} ({result.source})."),
        Table(title, texts + numbers, cells, len(texts)),
        Facts(facts),
        notes,
    ]


def _changing(
    name: str, describe: Callable[[DesignPoint], str], result: Exploration
) -> list[tuple[str, str]]:
    """A fact about the best point, and again from each limit at which it changes."""
    described = [(describe(point.best), point.limit) for point in result.points if point.best]
    changes = [next(alike) for _, alike in groupby(described, lambda pair: pair[0])]
    return [
        (f"{name} from {wording.needed_value(result.vary, limit)}" if index else name, text)
        for index, (text, limit) in enumerate(changes)
        if text
    ]


def _job(result: Exploration) -> str:
    has_period = bool({result.vary, *result.limits} & {"period", "throughput"})
    counted = [name for name, counts in (("start-up", result.counts_boot), ("sleep", has_period)) if counts]
    return wording.job_text(result, "job") + (f" with {' and '.join(counted)}" if counted else "")


def _span(write: Callable[[float], str], values: Sequence[float]) -> str:
    return " to ".join(dict.fromkeys(map(write, (values[0], values[-1]))))


def _limits(vary: str, points: Iterable[BestAtLimit], *, rounded_to_fit: bool) -> str:
    write = wording.needed_value if rounded_to_fit else wording.limit_value
    return _span(lambda value: write(vary, value), [point.limit for point in points])


def _row(vary: str, stretch: Sequence[BestAtLimit]) -> dict[str, str]:
    bests = [point.best for point in stretch if point.best]
    row = {LIMIT_NAMES[vary]: _limits(vary, stretch, rounded_to_fit=bool(bests))}
    if not bests:
        return row | {"Variant": "nothing fits"}
    first = bests[0]
    return row | {
        "Variant": "" if first.label == UNNAMED else first.label,
        "Security": f"{first.security_bits} bits" if first.security_bits else "",
        "Supply": wording.volts(first.supply_v),
        "Level": "" if first.core_level is None else str(first.core_level),
        "Clock": _span(wording.hertz, [best.frequency_hz for best in bests]),
        "Energy": _span(wording.joules, [best.total_energy_j for best in bests]),
        "Latency": _span(wording.seconds, [best.latency_s for best in bests]),
    }


def _choice(best: DesignPoint) -> str:
    name = "" if best.label == UNNAMED else f"{best.label}, "
    level = "" if best.core_level is None else f", level {best.core_level}"
    return f"{name}{wording.volts(best.supply_v)}{level}"


@figure_of.register(Exploration)
def exploration_figure(result: Exploration, **chosen: Unpack[FigureOptions]) -> "Picture":
    """Energy, latency and clock against the limit, with a colour and a marker for each choice."""
    from . import canvas  # a table needs no matplotlib
    from .look import choose_look
    from .sheet import Words, figure_of_panels, sheet

    if not result.feasible:
        raise InputError("There is nothing to draw: no value of the limit can be met. Widen its range.")
    name = LIMIT_NAMES[result.vary]
    within = f" Within {wording.limits_text(result.limits)}." if result.limits else ""
    bounds = "; limits apply to the bounds" if result.margins.enabled else ""
    caption = f"Lines are for the mean input{bounds}.{within}"
    title = f"Least {result.objective} per {_job(result)}"
    words = Words(title, caption, result.source, result.corrected_from, result.space.chips)
    look = choose_look((1, 2, 3), **chosen)
    panels = (
        ("total_energy_j", "Energy", "J"),
        ("latency_s", "Latency", "s"),
        ("frequency_hz", "Clock", "Hz"),
    )[: len(look.axes) or None]
    choices = dict.fromkeys(_choice(point.best) for point in result.points if point.best)
    styles = dict(zip(choices, zip(cycle(canvas.COLOURS), cycle(canvas.MARKERS)), strict=False))
    stretches = result.stretches()
    with sheet(words, look, (9, 6.5), len(panels), over_one_axis=True) as every_axes:
        for axes, (field, quantity, unit) in zip(every_axes, panels, strict=True):
            for stretch in stretches:
                limits = [point.limit for point in stretch]
                if stretch is not stretches[0]:
                    axes.axvline(limits[0], color=canvas.GREY, linewidth=0.7, linestyle=":")
                if (first := stretch[0].best) is None:
                    axes.axvspan(limits[0], limits[-1], color=canvas.GREY, alpha=0.2, label="nothing fits")
                    continue
                colour, marker = styles[_choice(first)]
                axes.plot(
                    limits,
                    [getattr(point.best, field) for point in stretch],
                    color=colour,
                    marker=marker,
                    markersize=4.5,
                    markevery=[0, len(stretch) - 1],
                    label=canvas.legend_label(_choice(first)),
                )
            axes.set_xscale("log")
            if axes.dataLim.y1 > 8 * axes.dataLim.y0:
                axes.set_yscale("log")
            elif axes.dataLim.height < 0.02 * axes.dataLim.y1:  # rounding is not to look like a trend
                axes.set_ylim(0.95 * axes.dataLim.y0, 1.05 * axes.dataLim.y1)
            canvas.label_axis(axes.yaxis, quantity, unit)
            canvas.tidy(axes)
        for axes in look.axes or every_axes[-1:]:
            canvas.label_axis(axes.xaxis, name, LIMIT_UNITS[result.vary] or "")
            if result.vary == "throughput":  # "200 m/s" would read as a speed
                axes.xaxis.set_major_formatter("{x:g} /s")
    return figure_of_panels(every_axes)
