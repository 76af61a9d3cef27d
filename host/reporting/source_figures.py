"""Figures of `harvest`: a store's voltage over time, and a job's time against distance."""

from collections.abc import Sequence
from typing import Any, Unpack

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection

from ..document import FigureOptions
from ..errors import InputError
from ..options import option
from ..sources.answer import Harvest
from ..sources.capacitor import History
from ..sources.field import metres
from ..sources.intermittent.answer import FirmwareHarvest, Reach
from .canvas import COLOURS, FONT_SIZE, LIMIT_COLOUR, Picture, label_axis, tidy, time_unit
from .intermittent import headline
from .look import choose_look
from .sheet import Words, figure_of_panels, share_y, sheet
from .sources import placed_on_source
from .wording import farads, hertz, volts, watts

_STATES = {"off": COLOURS[7], "charging": COLOURS[0], "asleep": COLOURS[0], "running": COLOURS[1]}
_BURSTS_IN_DETAIL = 4


def store_figure(answer: Harvest, **chosen: Unpack[FigureOptions]) -> Picture:
    store, timeline, best = answer.store, answer.timeline, answer.best
    if store is None or timeline is None or best is None:
        raise InputError(
            f"Only a feasible store has a voltage to draw. Give {option('power')} or {option('trace')}."
        )
    caption = f"For {placed_on_source(answer, best)}, on a mean of {watts(store.mean_power_w)}."
    title = f"A store of {farads(store.capacitance_f)}: {answer.operation or 'job'}"
    with sheet(_words(title, caption, answer), choose_look(**chosen), (10, 4.2)) as (axes,):
        unit_s = _draw_history(axes, timeline.history, store.full_v, store.floor_v)
        if timeline.repeats:
            top = store.full_v
            boxes = [
                [(start / unit_s, low), (end / unit_s, low), (end / unit_s, top), (start / unit_s, top)]
                for start, end, low in timeline.repeats
            ]
            axes.add_collection(PolyCollection(boxes, color=COLOURS[1], alpha=0.5, label="many jobs"))
        label_axis(axes.yaxis, "Store", "V")
        tidy(axes)
    return figure_of_panels([axes])


def _words(title: str, caption: str, answer: Harvest | FirmwareHarvest) -> Words:
    typical = " on a typical chip" if answer.margins.corner == "typical" else ""
    chips = [answer.best.mcu] if isinstance(answer, Harvest) and answer.best else []
    return Words(title + typical, caption, answer.source, answer.corrected_from, chips)


def firmware_figure(answer: FirmwareHarvest, **chosen: Unpack[FigureOptions]) -> Picture:
    run, table, threshold_v = answer.shown, answer.voltage, answer.wiring.threshold_v
    is_running = table["state"] == "running"
    starts_s = table["time_s"][is_running.shift(-1, fill_value=False) & ~is_running].to_numpy()
    look = choose_look(**chosen)
    has_detail = len(starts_s) > 3 * _BURSTS_IN_DETAIL and not look.axes
    title = f"A store of {farads(run.capacitance_f)} at {hertz(run.frequency_hz)}"
    with sheet(_words(title, headline(answer), answer), look, (11, 4.2), 2 if has_detail else 1) as panels:
        share_y(panels, look)
        for axes in panels:
            unit_s = _draw_history(axes, run.history, answer.wiring.full_v, run.floor_v)
            if answer.supply_checks:
                label = f"threshold {volts(threshold_v)}"
                axes.axhline(threshold_v, color="black", linestyle=":", linewidth=1, label=label)
            tidy(axes)
        if has_detail:
            start, end = starts_s[[0, _BURSTS_IN_DETAIL]] / unit_s
            panels[0].set_title("The whole run", fontsize=FONT_SIZE)
            panels[1].set_title("Its first bursts", fontsize=FONT_SIZE)
            panels[1].set_xlim(start - 0.04 * (end - start), end)
        for axes in panels if look.stacks_panels else panels[:1]:
            label_axis(axes.yaxis, "Store", "V")
    return figure_of_panels(panels)


def _draw_history(axes: Axes, history: History, full_v: float, floor_v: float) -> float:
    """Draws the voltage in a colour for each state, and the floor. Returns the axis's unit in seconds."""
    time_s, voltage, state = (np.array(column) for column in zip(*history, strict=True))
    unit, unit_s = time_unit(time_s[-1])
    for name, colour in _STATES.items():
        ends = np.flatnonzero(state[1:] == name) + 1
        gaps = np.full(len(ends), np.nan)
        x, y = (
            np.column_stack([each[ends - 1], each[ends], gaps]).ravel() for each in (time_s / unit_s, voltage)
        )
        if len(ends):
            axes.plot(x, y, color=colour, linewidth=1.2, label=name)
    axes.axhline(floor_v, color=LIMIT_COLOUR, linestyle="--", linewidth=1, label=f"floor {volts(floor_v)}")
    axes.set(xlabel=f"Time, {unit}", ylim=(0, full_v * 1.08))
    return unit_s


def reach_figure(reach: Reach, **chosen: Unpack[FigureOptions]) -> Picture:
    first, published = reach.answers[0], reach.published
    runs = list(zip(reach.distances_m, reach.answers, strict=True))
    ours = [(at_m, run.wall_time_s, run.frequency_hz) for at_m, found in runs if (run := found.best)]
    typical = [(at_m, found.typical_wall_time_s) for at_m, found in runs if found.typical_wall_time_s]
    is_typical = first.margins.corner == "typical"
    theirs = [(point.distance_m, point.duration_s, point.frequency_hz) for point in published]
    caption = f"Field: {reach.field}."
    if failed := [metres(distance) for distance, found in runs if not found.best]:
        caption += f" Not finished at {', '.join(failed)}."
    if published:
        caption += f" Published: {published[0].reference}; other firmware, without sleep, partly near field."
        caption += " Compare it with the typical times."
    words = _words(f"Time to finish: {first.operation} of {first.variant}", caption, first)
    with sheet(words, choose_look(**chosen), (9, 4.8)) as (axes,):
        axes.set(xscale="log", yscale="log")
        chip = "typical" if is_typical else "with the margins"
        _draw_clocks(axes, ours, COLOURS[0], label=f"best clock, {chip}", marker="o")
        if typical and not is_typical:
            axes.plot(
                *np.transpose(typical), "o--", color=COLOURS[0], fillstyle="none", label="the same, typical"
            )
        _draw_clocks(
            axes, theirs, "black", label="published, not fitted", marker="D", ls="", fillstyle="none"
        )
        axes.margins(0.12)
        label_axis(axes.xaxis, "Distance", "m")
        label_axis(axes.yaxis, "Wall time", "s")
        tidy(axes)
    return figure_of_panels([axes])


def _draw_clocks(axes: Axes, points: Sequence[Sequence[float]], colour: str, **style: Any) -> None:
    """Draws points of distance and time, each named by its clock."""
    if points:
        axes.plot(*np.transpose(points)[:2], color=colour, **style)
    for x, y, clock in points:
        axes.annotate(hertz(clock), (x, y), (-4, 7), textcoords="offset points", ha="right", c=colour, size=8)
