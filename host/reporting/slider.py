"""A limit that slides: the curves are drawn once, and the chosen point moves over them.

The report and the notebook's widget show the same frames.
"""

from base64 import b64encode
from dataclasses import dataclass, replace
from html import escape

import numpy as np
from matplotlib.axes import Axes

from ..errors import InputError
from ..tuning.exploration import BestAtLimit, Exploration
from . import wording
from .canvas import LIMIT_COLOUR, label_axis, tidy
from .exploration import LIMIT_NAMES
from .figures import draw_variants, energy_name, label_supplies
from .look import ON_SCREEN
from .sheet import Words, figure_of_panels, sheet


@dataclass(frozen=True)
class Stop:
    limit: str
    answer: str
    marks: str
    """SVG of the limit and the chosen point. It holds numbers, and no text of the user's."""


@dataclass(frozen=True)
class Slider:
    name: str
    stops: list[Stop]
    start: int
    background: str
    """SVG up to where a stop's marks go."""

    def frame(self, index: int) -> str:
        stop = self.stops[index]
        return (
            f'<p class="tex2jax_ignore mathjax_ignore"><output>{escape(stop.answer)}</output></p>'
            f'{self.background}<g class="marks">{stop.marks}</g></svg>'
        )


def make_slider(result: Exploration, start: float | None = None) -> Slider:
    """Draws the curves and a stop for each limit. It starts nearest to `start`, or else in the middle."""
    if not result.feasible:
        raise InputError("There is nothing to slide: no value of the limit can be met. Widen its range.")
    axes = _draw_curves(result)
    picture = figure_of_panels([axes])
    content = b64encode(picture.render("png")).decode("ascii")  # this also lays the axes out
    width, height = picture.bbox.size
    background = (
        f'<svg viewBox="0 0 {width:.0f} {height:.0f}" role="img" style="width:100%;max-width:{width:.0f}px" '
        f'aria-label="{escape(picture.get_suptitle())}">'
        f'<image href="data:image/png;base64,{content}" width="{width:.0f}" height="{height:.0f}"/>'
    )
    limits = np.array([point.limit for point in result.points])
    first = int(np.abs(limits - start).argmin()) if start else len(limits) // 2
    stops = [_stop(result, point, axes, is_given=point.limit == start) for point in result.points]
    return Slider(LIMIT_NAMES[result.vary], stops, first, background)


def _draw_curves(result: Exploration) -> Axes:
    space = result.space
    if result.vary == "throughput":  # the sleep between jobs would move the curves too
        candidates = space.candidates.assign(total_energy_j=space.candidates["energy_j"])
        space = replace(space, question=replace(space.question, limits=result.limits), candidates=candidates)
    caption = "Each variant has a line a supply, for the mean input."
    if result.margins.enabled:
        caption += " The limit applies to the bounds, so the chosen point keeps clear of it."
    title = f"Least {result.objective} per {wording.job_text(result, 'job')}"
    words = Words.about(space.jobs, title, caption)
    with sheet(words, ON_SCREEN, (10, 5.4)) as (axes,):
        chips = list(dict.fromkeys(job.design.mcu or "" for job in space.jobs))
        draw_variants(axes, space, (), chips, ON_SCREEN)
        label_supplies(axes, space)
        axes.set(xscale="log", yscale="log")
        label_axis(axes.xaxis, "Latency", "s")
        label_axis(axes.yaxis, energy_name(space), "J")
        tidy(axes)
    return axes


def _stop(result: Exploration, point: BestAtLimit, axes: Axes, *, is_given: bool) -> Stop:
    def pixel(latency_s: float, energy_j: float) -> tuple[float, float]:
        x, y = axes.transData.transform((latency_s, energy_j))
        return round(x, 1), round(axes.figure.bbox.height - y, 1)

    marks, best = "", point.best
    if ends := _limit_line(result, point.limit, axes):
        (x1, y1), (x2, y2) = (pixel(*end) for end in ends)
        pen = f'stroke="{LIMIT_COLOUR}" stroke-width="2" stroke-dasharray="7 4"'
        marks = f'<line x1="{x1}" y1="{y1}" x2="{x2}" y2="{y2}" {pen}/>'
    write = wording.needed_value if best and not is_given else wording.limit_value
    limit = write(result.vary, point.limit)
    lead = f"{LIMIT_NAMES[result.vary]} {limit}"
    if best is None:
        return Stop(limit, f"{lead}: nothing fits.", marks)
    x, y = pixel(best.latency_s, best.energy_j if result.vary == "throughput" else best.total_energy_j)
    marks += f'<circle cx="{x}" cy="{y}" r="9" fill="none" stroke="black" stroke-width="3"/>'
    cost = f"{wording.joules(best.total_energy_j)} and {wording.seconds(best.latency_s)}"
    return Stop(limit, f"{lead}: {wording.placed(best)}, for {cost} ({best.source}).", marks)


def _limit_line(result: Exploration, limit: float, axes: Axes) -> list[tuple[float, float]]:
    """The ends of the limit's line within the axes, as latency and energy. None where it lies outside."""
    (left, right), (bottom, top) = axes.get_xlim(), axes.get_ylim()
    if result.vary in ("deadline", "throughput"):
        latency_s = limit if result.vary == "deadline" else 1 / limit
        return [(latency_s, bottom), (latency_s, top)] if left <= latency_s <= right else []
    period_s = result.space.question.period_s
    if result.vary == "power" and not period_s:
        left, right = max(left, bottom / limit), min(right, top / limit)
        return [(left, left * limit), (right, right * limit)] if left < right else []
    energy_j = limit * period_s if result.vary == "power" and period_s else limit
    return [(left, energy_j), (right, energy_j)] if bottom <= energy_j <= top else []
