"""Energy against latency and clock, the whole design space, and each fit with its residuals."""

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from ..mcu.description import corrections
from ..tuning.answer import Answer, DesignPoint
from ..tuning.arrays import Floats
from ..tuning.jobs import FittedJob
from ..tuning.model import Model
from ..tuning.question import TIME_LIMITS
from ..tuning.series import column_numbers
from ..tuning.solver import DesignSpace
from ..tuning.summary import fitted_points
from ..units import format_quantity
from . import wording
from .canvas import (
    COLOURS,
    GREY,
    LIMIT_COLOUR,
    MARKERS,
    Picture,
    chip_colours,
    clipped,
    dashes,
    label_axis,
    legend_label,
    tidy,
)
from .look import Look
from .sheet import Words, figure_of_panels, share_y, sheet

_MOST_NAMED = 16


def energy_figure(space: DesignSpace, answer: Answer, job_index: int, look: Look) -> Picture:
    """One variant, a line a supply, like figures 5 to 8, 10 and 11 of Mane and Schaumont."""
    job = space.jobs[job_index]
    rows = space.candidates[space.candidates["job"] == job_index]
    chosen = answer.by_variant.get(job.label)
    caption = "Lines are fitted, and break at each step."
    if answer.margins.enabled or answer.margins.corner != "typical":
        caption += " Limits apply to the faint lines, which hold the margins."
    title = f"{look.name(job.label, job.design.variant)}: {wording.job_text(answer, 'energy')}"
    caption += f" {_verdict(answer, chosen, look)}"
    words = Words.about([job], title, caption)
    with sheet(words, look, (11.5, 4.6), panels=2) as panels:
        by_latency, by_clock = panels
        share_y(panels, look)
        for place, supply_v in enumerate(np.unique(rows["supply_v"])):
            colour, marker = COLOURS[place % len(COLOURS)], MARKERS[place % len(MARKERS)]
            pen: dict[str, Any] = {"color": colour, "linestyle": dashes(place)}
            own = rows[rows["supply_v"] == supply_v]
            for axes, x, x_bound in (
                (by_latency, "latency_s", "latency_bound_s"),
                (by_clock, "frequency_hz", "frequency_hz"),
            ):
                axes.plot(*_strokes(own, x_bound, "total_bound_j"), **pen, linewidth=0.8, alpha=0.35)
                axes.plot(*_strokes(own, x, "total_energy_j"), **pen, linewidth=1.5)
            clock, latency, energy = _measured(job, own)
            by_latency.plot(
                latency, energy, marker, color=colour, markersize=3.5, label=wording.volts(supply_v)
            )
            by_clock.plot(clock, energy, marker, color=colour, markersize=3.5)
        failed = rows["frequency_hz"][rows["energy_j"].isna()]
        if len(failed):
            by_clock.plot(
                failed,
                np.full(len(failed), 0.02),
                "x",
                color="black",
                transform=by_clock.get_xaxis_transform(),
            )
            by_latency.plot([], [], "x", color="black", label="failed or no reading")
        _mark_limits(by_latency, space, with_time=True)
        _mark_limits(by_clock, space, with_time=False)
        if chosen:
            _mark_point(by_latency, chosen.latency_s, chosen, "chosen")
            _mark_point(by_clock, chosen.frequency_hz, chosen, "chosen")
        by_latency.set_xscale("log")
        if rows["frequency_hz"].max() > 50 * rows["frequency_hz"].min():
            by_clock.set_xscale("log")
        if by_clock.dataLim.y1 > 8 * by_clock.dataLim.y0 > 0:
            by_latency.set_yscale("log")
            by_clock.set_yscale("log")
        _widen_if_flat(by_latency)
        _widen_if_flat(by_clock)
        label_axis(by_latency.xaxis, "Latency", "s")
        label_axis(by_clock.xaxis, "Clock", "Hz")
        for axes in panels if look.stacks_panels or look.axes else [by_latency]:
            label_axis(axes.yaxis, energy_name(space), "J")
        tidy(by_latency)
        tidy(by_clock)
    return figure_of_panels(panels)


def space_figure(
    space: DesignSpace, answer: Answer, published: pd.DataFrame, chips: Sequence[str], look: Look
) -> Picture:
    """Every variant at once, with the Pareto front. `published` rows are drawn and no more."""
    faint = "Faint ones are infeasible. " if _has_both_kinds(answer) else ""
    caption = (
        "Each variant has a line a supply, for the mean input and without margins. "
        f"{faint}{_verdict(answer, answer.best, look)}"
    )
    title = f"All variants: {wording.job_text(answer, 'energy')}"
    words = Words.about(space.jobs, title, caption)
    with sheet(words, look, (10, 5.4)) as (axes,):
        left_out = {job.label for job in space.jobs} - set(answer.by_variant)
        draw_variants(axes, space, left_out if _has_both_kinds(answer) else (), chips, look)
        front = answer.pareto[["latency_s", "total_energy_j"]].to_numpy(dtype=float).T
        if front.size:
            label = "Pareto front" + (" within the limits" if answer.limits else "")
            axes.plot(*front, "o", color="#F0E442", markersize=10, markeredgewidth=0, zorder=1.5, label=label)
        _draw_published(axes, published)
        _mark_limits(axes, space, with_time=True)
        if point := answer.best or answer.nearest:
            _mark_point(axes, point.latency_s, point, "chosen" if answer.best else "nearest miss")
        label_supplies(axes, space)
        axes.set(xscale="log", yscale="log")
        _widen_if_flat(axes)
        label_axis(axes.xaxis, "Latency", "s")
        label_axis(axes.yaxis, energy_name(space), "J")
        tidy(axes)
    return figure_of_panels([axes])


def label_supplies(axes: Axes, space: DesignSpace) -> None:
    for supply_v, style in _supply_styles(space).items():
        axes.plot([], [], color="black", linestyle=style, linewidth=1.2, label=wording.volts(supply_v))


def _supply_styles(space: DesignSpace) -> dict[float, Any]:
    supplies = np.unique(space.candidates["supply_v"]).tolist()
    return {supply_v: dashes(place) for place, supply_v in enumerate(supplies)}


def _draw_supplies(axes: Axes, space: DesignSpace, rows: pd.DataFrame, **pen: Any) -> None:
    for supply_v, style in _supply_styles(space).items():
        if len(own := rows[rows["supply_v"] == supply_v]):
            axes.plot(*_strokes(own, "latency_s", "total_energy_j"), linestyle=style, **pen)


def _has_both_kinds(answer: Answer) -> bool:
    return answer.feasible and bool(answer.infeasible_variants)


def draw_variants(
    axes: Axes, space: DesignSpace, faint: Collection[str], chips: Sequence[str], look: Look
) -> None:
    """Draws each variant's lines, in its chip's colour if there are several. Too many go unnamed."""
    colours = chip_colours(chips)
    mcus = [job.design.mcu or "" for job in space.jobs]
    by_chip = len(set(mcus)) > 1
    if len(space.jobs) > _MOST_NAMED:
        mcu_of = np.array(mcus)[space.candidates["job"].to_numpy()]
        for mcu in dict.fromkeys(mcus):
            rows, colour = space.candidates[mcu_of == mcu], colours.get(mcu, GREY) if by_chip else GREY
            _draw_supplies(axes, space, rows, color=colour, linewidth=0.5)
            if by_chip:
                fastest = rows.sort_values("latency_s").drop_duplicates("job")
                marker = MARKERS[list(dict.fromkeys(mcus)).index(mcu) % len(MARKERS)]
                points = fastest[["latency_s", "total_energy_j"]].to_numpy().T
                axes.plot(*points, marker, color=colour, markersize=3.5, label=legend_label(mcu))
        return
    levels = {job.size("security_bits") for job in space.jobs}
    for index, job in enumerate(space.jobs):
        colour = colours.get(mcus[index], GREY) if by_chip else COLOURS[index % len(COLOURS)]
        marker = MARKERS[index]
        alpha = 0.4 if job.label in faint else 1.0
        rows, bits = space.candidates[space.candidates["job"] == index], job.size("security_bits")
        _draw_supplies(axes, space, rows, color=colour, linewidth=1.2, alpha=alpha)
        points = rows[rows["measured"]][["latency_s", "total_energy_j"]].to_numpy().T
        label = legend_label(look.name(job.label, job.design.variant))
        label += f", {bits} bits" if by_chip and bits and len(levels) > 1 else ""
        # Markers that touched would hide their shapes and the lines' dashes.
        spacing = 0.06 if look.size or look.axes else None
        axes.plot(*points, marker, color=colour, markersize=4.5, markevery=spacing, alpha=alpha, label=label)


def _widen_if_flat(axes: Axes) -> None:
    """Widens a narrow range of energy, in which noise would look like a trend."""
    low, high = axes.get_ylim()
    if 0 < high < 1.05 * low:
        axes.set_ylim(low / 1.03, high * 1.03)


def fit_figure(model: Model, label: str, look: Look) -> Picture:
    label = look.name(label, model.series.design.variant)
    points, source = model.points, model.series.design.source
    residuals = 100 * (points.current.mean / fitted_points(model)[0] - 1)
    title = f"{' '.join(filter(None, (label, model.series.operation)))}: fit of the current"
    caption = f"Model: {model.law}. {' '.join(model.warnings)}"
    supplies = np.unique(points.supply_v).tolist()
    words = Words(title, caption, source, corrections([model.series.mcu]), [model.series.design.mcu])
    with sheet(words, look, (11.5, 4.0), panels=2) as (of_current, of_residual):
        of_residual.sharex(of_current)
        for own in points.sweeps():
            supply_v = float(points.supply_v[own[0]])
            clocks, kept = points.frequency_hz[own], ~model.outliers[own]
            place = supplies.index(supply_v)
            colour, marker = COLOURS[place % len(COLOURS)], MARKERS[place % len(MARKERS)]
            fine = np.union1d(np.geomspace(clocks[0], clocks[-1], 200), clocks)
            prediction = model.predict(int(points.level[own[0]]), supply_v, fine)
            curve = pd.DataFrame({"x": fine, "y": prediction.current_a, "segment": prediction.segment})
            of_current.plot(*_strokes(curve, "x", "y"), color=colour, linestyle=dashes(place), linewidth=1)
            for axes, y in ((of_current, points.current.mean[own]), (of_residual, residuals[own])):
                name = wording.volts(supply_v)
                axes.plot(
                    clocks[kept], y[kept], marker, color=colour, markersize=4, fillstyle="none", label=name
                )
        if model.outliers.any():
            outliers = points.frequency_hz[model.outliers], points.current.mean[model.outliers]
            of_current.plot(*outliers, "x", color=LIMIT_COLOUR, markersize=8, label="outlier, left out")
        of_residual.axhline(0, color="#888888", linewidth=0.8)
        reach = max(0.1, *map(abs, of_residual.get_ylim()))
        of_residual.set(ylabel="Residual, %", ylim=(-reach, reach))
        label_axis(of_current.yaxis, "Current", "A")
        for axes in (of_current, of_residual):
            label_axis(axes.xaxis, "Clock", "Hz")
            tidy(axes)
    return figure_of_panels([of_current])


def _strokes(rows: pd.DataFrame, x: str, y: str) -> tuple[Floats, Floats]:
    """The columns, with a NaN to lift the pen wherever one curve ends and another begins."""
    names = [name for name in ("job", "supply_v", "core_level", "segment") if name in rows]
    lifts = np.flatnonzero(np.diff(rows[names].to_numpy(dtype=float), axis=0).any(axis=1)) + 1
    return np.insert(column_numbers(rows, x), lifts, np.nan), np.insert(
        column_numbers(rows, y), lifts, np.nan
    )


def _measured(job: FittedJob, rows: pd.DataFrame) -> tuple[Floats, Floats, Floats]:
    """Clock, latency and energy as measured, not as fitted, at one supply's settings."""
    rows = rows[rows["measured"] & rows["energy_j"].notna()]
    clock, level = column_numbers(rows, "frequency_hz"), column_numbers(rows, "core_level")
    latency = np.full(len(rows), job.wait_s)
    energy = column_numbers(rows, "total_energy_j") - column_numbers(rows, "energy_j")
    energy += column_numbers(rows, "wait_energy_j")
    for count, points in zip(job.counts, (model.points for model in job.models), strict=True):
        at_supply = np.flatnonzero(np.isin(points.supply_v, rows["supply_v"]))
        by_setting = {(points.frequency_hz[index], points.level[index]): index for index in at_supply}
        by_clock = {points.frequency_hz[index]: index for index in at_supply}
        keys = zip(clock, level, strict=True)
        own = np.array([by_setting.get(key, by_clock.get(key[0], -1)) for key in keys], dtype=int)
        # Below zero, only another board has the setting.
        seconds = np.where(own < 0, np.nan, count * points.cycles.mean[own] / clock)
        latency = latency + seconds
        energy = energy + points.supply_v[own] * points.current.mean[own] * seconds
    return clock, latency, energy


def _draw_published(axes: Axes, rows: pd.DataFrame) -> None:
    latency, energy = column_numbers(rows, "duration_s"), column_numbers(rows, "energy_j")
    drawn = np.flatnonzero((latency > 0) & (energy > 0))
    if not len(drawn):
        return
    axes.plot(
        latency[drawn], energy[drawn], "D", color="black", fillstyle="none", label="published, not fitted"
    )
    if "variant" in rows and len(drawn) <= _MOST_NAMED:
        names = rows["variant"].fillna("").to_numpy()[drawn]
        for name, index in dict(zip(names, drawn, strict=True)).items():
            place = (latency[index], energy[index])
            axes.annotate(
                clipped(name, 30), place, xytext=(0, 8), ha="center", textcoords="offset points", fontsize=7.5
            )


def _mark_limits(axes: Axes, space: DesignSpace, *, with_time: bool) -> None:
    limits, period = space.question.limits, space.question.period_s
    if "energy" in limits:
        axes.axhline(
            limits["energy"], color=LIMIT_COLOUR, linestyle="--", linewidth=1, label=_name(space, "energy")
        )
    if "power" in limits and (period or with_time):
        style: dict[str, Any] = {"color": LIMIT_COLOUR, "ls": "-.", "lw": 1, "label": _name(space, "power")}
        if period:
            axes.axhline(limits["power"] * period, **style)
        else:
            # Added as a plain artist, this slanted line does not widen the view.
            latencies = np.geomspace(axes.dataLim.x0 / 2, axes.dataLim.x1 * 2, 200)
            axes.add_artist(Line2D(latencies, limits["power"] * latencies, **style))
    times = {name: period if name == "throughput" else limits[name] for name in TIME_LIMITS if name in limits}
    for name, time in times.items():
        # A period far longer than the job would squeeze the curves into a corner.
        if with_time and time and time < 10 * axes.dataLim.x1:
            axes.axvline(time, color=LIMIT_COLOUR, linestyle=":", linewidth=1.3, label=_name(space, name))


def _name(space: DesignSpace, limit: str) -> str:
    return wording.limits_text({limit: space.question.limits[limit]})


def _mark_point(axes: Axes, x: float, point: DesignPoint, label: str) -> None:
    axes.plot(
        x,
        point.total_energy_j,
        "*",
        color="white",
        markeredgecolor="black",
        markersize=14,
        zorder=5,
        label=label,
    )


def energy_name(space: DesignSpace) -> str:
    question = space.question
    return f"Energy per {format_quantity(question.period_s, 's')} period" if question.period_s else "Energy"


def _verdict(answer: Answer, point: DesignPoint | None, look: Look) -> str:
    if point is None:
        return f"Nothing here meets {wording.limits_text(answer.limits) or 'the limits of the chip'}."
    return (
        f"Least {answer.objective} in these data: {look.name(wording.placed(point), point.variant)}, "
        f"{wording.joules(point.total_energy_j)} and {wording.seconds(point.latency_s)}."
    )
