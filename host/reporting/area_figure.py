"""Chips of several sizes for one job: their time and their energy against their area."""

from collections.abc import Sequence

import pandas as pd
from matplotlib.axes import Axes

from ..mcu.description import corrections
from ..readers.published import published_tags
from ..tuning.answer import Answer, DesignPoint
from ..tuning.solver import DesignSpace
from . import wording
from .canvas import COLOURS, LIMIT_COLOUR, MARKERS, Picture, label_axis, legend_label, tidy
from .look import Look
from .sheet import Words, figure_of_panels, sheet
from .survey import leading_points

_POINT_MULTIPLICATION = "authenticate-ecc"
_MOST_VARIANTS = 16
_PUBLISHED_COLOUR = "#555555"
# A point's attribute -> the published column, the axis' name, its unit, and the limit that applies.
_PANELS = {
    "latency_s": ("duration_s", "Latency", "s", "deadline"),
    "total_energy_j": ("energy_j", "Energy", "J", "energy"),
}


def area_figure(space: DesignSpace, answer: Answer, look: Look) -> Picture | None:
    """Draws each variant's latency and energy against its area. None unless two variants have one."""
    points = [point for point in leading_points(space, answer) if point.area_ge][:_MOST_VARIANTS]
    if len(points) < 2:
        return None
    within = f" within {wording.limits_text(answer.limits)}, or nearest to that" if answer.limits else ""
    caption = f"Each variant is at its setting of least {answer.objective}{within}."
    theirs = published_tags()
    if answer.operation == _POINT_MULTIPLICATION:
        from ..silicon.air import CARRIER_HZ  # no other figure needs synthesis loaded

        caption += (
            " Numbers are published point multiplications, as printed; where a paper gives only cycles, the "
            "clock is 13.56 MHz. Höller's areas leave out the core, which is proprietary. Ours count an AVR "
            "core, by default jaavr-slim, the modem and the whole exchange."
        )
        theirs = theirs.assign(duration_s=theirs["duration_s"].fillna(theirs["cycles"] / CARRIER_HZ))
    else:
        theirs = theirs.iloc[:0]
    sources = ", ".join(dict.fromkeys(point.source for point in points))
    title = f"{wording.job_text(answer, 'Cost')}: time and energy against area"
    words = Words(title, caption, sources, corrections(job.mcu for job in space.jobs), space.chips)
    with sheet(words, look, (13, 5.4), len(_PANELS)) as panels:
        for axes, figure in zip(panels, _PANELS, strict=True):
            _draw_own(axes, figure, points, answer, look)
            _draw_published(axes, figure, theirs)
            _finish(axes, figure, answer)
        widest_ge = max(axes.dataLim.x1 for axes in panels)
        for axes in panels:
            axes.set_xlim(0, 1.08 * widest_ge)
    return figure_of_panels(panels)


def _draw_own(axes: Axes, figure: str, points: Sequence[DesignPoint], answer: Answer, look: Look) -> None:
    for number, point in enumerate(sorted(points, key=lambda point: point.label)):
        colour, place = COLOURS[number % len(COLOURS)], (point.area_ge or 0, getattr(point, figure))
        is_feasible = point.label in answer.by_variant
        name = look.name(point.label, point.variant) + ("" if is_feasible else " (infeasible)")
        face = colour if is_feasible else "none"
        axes.plot(*place, MARKERS[number], color=colour, mfc=face, markersize=7, label=legend_label(name))
    if best := answer.best:
        place = (best.area_ge or 0, getattr(best, figure))
        axes.plot(*place, "o", color="black", mfc="none", markersize=15, label="chosen")


def _draw_published(axes: Axes, figure: str, theirs: pd.DataFrame) -> None:
    for number, row in enumerate(theirs.to_dict("records"), 1):
        place = (row["area_ge"], row[_PANELS[figure][0]])
        label = legend_label(row["variant"])
        axes.plot(
            *place, linestyle="", marker=f"${number}$", color=_PUBLISHED_COLOUR, mew=0.3, ms=8, label=label
        )


def _finish(axes: Axes, figure: str, answer: Answer) -> None:
    _, name, unit, limit = _PANELS[figure]
    for kind, draw in (("area", axes.axvline), (limit, axes.axhline)):
        if kind in answer.limits:
            draw(answer.limits[kind], color=LIMIT_COLOUR, linestyle="--", linewidth=1, label="limit")
    axes.set_yscale("log")
    label_axis(axes.yaxis, name, unit)
    label_axis(axes.xaxis, "Area", "GE")
    tidy(axes)
