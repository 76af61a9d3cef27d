"""The figure of `lifetime`: current over time on a log axis, its largest burst, and where the charge goes."""

from typing import Unpack

import numpy as np
from matplotlib.axes import Axes

from ..document import FigureOptions
from ..sources.lifetime.drain import CurrentHistory, Drain
from .canvas import COLOURS, LIMIT_COLOUR, Picture, clipped, label_axis, tidy, time_unit
from .lifetime import breakdowns
from .look import choose_look
from .sheet import Words, figure_of_panels, sheet
from .wording import amperes, seconds

_BRIEF = 0.02
"""A burst that takes less of the history than this gets a panel of its own."""
_LOWEST_SHARE = 1e-7


def drain_figure(drain: Drain, heading: str, **chosen: Unpack[FigureOptions]) -> Picture:
    look, history = choose_look(**chosen), drain.history
    start_s, end_s = _largest_burst(history)
    length_s = float(history.edges_s[-1])
    has_detail = end_s - start_s < _BRIEF * length_s and not look.axes
    is_one_period = drain.period_s and length_s < 1.5 * drain.period_s
    caption = f"{'One period' if is_one_period else seconds(length_s)} of {drain.name}."
    if drain.unpriced:
        caption += f" Left out for want of a price: {', '.join(drain.unpriced)}."
    words = Words(heading.replace(f" ({drain.source}).", ""), caption, drain.source, ())
    with sheet(words, look, (12 if has_detail else 10, 4.4), 3 if has_detail else 2) as panels:
        _draw_current(panels[0], drain, 0.0, length_s, "Time")
        if has_detail:
            margin_s = 0.25 * (end_s - start_s)
            _draw_current(panels[1], drain, start_s - margin_s, end_s + margin_s, "Its largest burst")
        if len(panels) > 1:
            _draw_parts(panels[-1], drain)
    return figure_of_panels(panels)


def _largest_burst(history: CurrentHistory) -> tuple[float, float]:
    """Finds the steps above the resting current, without a break, that take the most charge."""
    resting_a = history.currents_a[np.argmax(history.durations_s)]
    is_raised = history.currents_a > resting_a + 0.05 * (history.currents_a.max() - resting_a)
    borders = np.flatnonzero(np.diff(is_raised, prepend=False, append=False)).reshape(-1, 2)
    if not len(borders):
        return 0.0, float(history.edges_s[-1])
    drawn_c = np.append(0.0, np.cumsum(history.durations_s * history.currents_a))
    first, last = borders[np.argmax(drawn_c[borders[:, 1]] - drawn_c[borders[:, 0]])]
    return float(history.edges_s[first]), float(history.edges_s[last])


def _draw_current(axes: Axes, drain: Drain, start_s: float, end_s: float, name: str) -> None:
    history = drain.history
    unit, unit_s = time_unit(end_s - start_s)
    edges = (history.edges_s - start_s) / unit_s
    drawn = history.currents_a[history.currents_a > 0]
    lowest_a = max(float(drawn.min()), _LOWEST_SHARE * drain.peak_current_a)
    currents_a = np.maximum(history.currents_a, lowest_a / 2)
    if np.any(history.peaks_a > 1.5 * currents_a):
        label = "peaks too brief to draw"
        axes.stairs(
            history.peaks_a, edges, baseline=currents_a, fill=True, color=COLOURS[0], alpha=0.2, label=label
        )
    axes.stairs(currents_a, edges, baseline=None, color=COLOURS[0], linewidth=1.1, label="current")
    label = f"mean {amperes(drain.mean_current_a)}"
    axes.axhline(drain.mean_current_a, color=LIMIT_COLOUR, linestyle="--", linewidth=1, label=label)
    axes.set_yscale("log")
    axes.set(xlim=(0, (end_s - start_s) / unit_s), ylim=(lowest_a / 1.8, 1.8 * drain.peak_current_a))
    axes.set_xlabel(f"{name} ({unit})")
    label_axis(axes.yaxis, "Current", "A")
    tidy(axes)


def _draw_parts(axes: Axes, drain: Drain) -> None:
    place, places, names = 0.0, [], []
    for colour, (kind, parts) in zip(COLOURS[1:], breakdowns(drain).items(), strict=False):
        shares = [100 * part.mean_current_a / drain.mean_current_a for part in parts]
        own = place + np.arange(len(parts))
        bars = axes.barh(own, shares, color=colour)
        axes.bar_label(bars, [amperes(part.mean_current_a) for part in parts], padding=3, fontsize="small")
        places += own.tolist()
        names += [f"{kind}: {clipped(part.name, 22)}" for part in parts]
        place += len(parts) + 0.5
    axes.set_yticks(places, names)
    axes.set_xticks([0, 25, 50, 75, 100])
    axes.set(xlim=(0, 135), ylim=(max(place - 0.7, 3), -0.8), xlabel="Share of the charge (%)")
    tidy(axes)
    axes.grid(visible=False, axis="y")
