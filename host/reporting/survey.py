"""The survey of one job: a line for each variant and published result, and a panel for each cost."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import groupby

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator

from ..sizes import SIZE_COLUMNS, SIZES
from ..tuning.answer import Answer, DesignPoint
from ..tuning.series import column_numbers
from ..tuning.solver import DesignSpace
from . import wording
from .canvas import LIMIT_COLOUR, Picture, chip_colours, clipped, label_axis, legend_label, tidy
from .look import Look
from .sheet import Words, figure_of_panels, share_y, sheet

_MOST_LINES = 40
_UNKNOWN_EXCESS = 1e30
# Column -> its axis' name, its unit, and the limit that applies to it.
_PANELS = {
    "energy_j": ("Energy", "J", "energy"),
    "duration_s": ("Latency", "s", "deadline"),
    "cycles": ("Cycles", "", ""),
    **{size.column: (size.label, size.unit, limit) for limit, size in SIZES.items()},
}
# Kind of line -> its marker and that marker's size.
_MARKERS = {"chosen": ("*", 13), "feasible": ("o", 6), "infeasible": ("x", 6), "published": ("D", 5)}


@dataclass(frozen=True)
class _Line:
    label: str
    kind: str
    mcu: str
    security_bits: int
    """Zero where there is none."""
    values: Mapping[str, Sequence[float]]
    spans: Mapping[str, tuple[float, float]] = field(default_factory=dict)


def survey_figure(
    space: DesignSpace, answer: Answer, published: pd.DataFrame, chips: Sequence[str], look: Look
) -> Picture:
    own, theirs = _own_lines(space, answer, look), list(_published_lines(published))
    lines = sorted([*own[:_MOST_LINES], *theirs[:_MOST_LINES]], key=lambda line: line.security_bits)
    colours = chip_colours([*chips, *(line.mcu for line in lines)])
    panels = [name for name in _PANELS if any(len(line.values.get(name, ())) for line in lines)]
    # In print, colour alone cannot tell the chips apart.
    places = _with_headings(lines, by_chip=bool(look.size) and len({line.mcu for line in lines}) > 1)
    caption = f"Each variant is at its setting of least {answer.objective}"
    caption += f" within {wording.limits_text(answer.limits)}." if answer.limits else "."
    caption += (
        " Bars span its other feasible settings. A sweep's sizes include the command loop. RAM is static."
    )
    if answer.tied_chips:
        caption += f" {wording.tie_text(answer)}"
    if theirs:
        caption += " Published figures are as printed, and never fitted."
    if max(len(own), len(theirs)) > _MOST_LINES:
        caption += f" Only the first {_MOST_LINES} of each are shown."
    title = f"Survey: {wording.job_text(answer, 'energy')}"
    words = Words.about(space.jobs, title, caption)
    screen_size = (13, max(3.2, 1.6 + 0.21 * len(places)))
    with sheet(words, look, screen_size, len(panels), len(places)) as row:
        share_y(row, look)
        for axes, column in zip(row, panels, strict=True):
            _draw_panel(axes, column, places, colours, answer.limits)
            if look.size and not look.stacks_panels:
                axes.tick_params(axis="x", labelrotation=90)
        for axes in row if look.stacks_panels else row[:1]:
            _name_lines(axes, places)
        for mcu in filter(None, colours):
            if any(line.mcu == mcu for line in lines):
                row[0].plot([], [], "s", color=colours[mcu], label=legend_label(mcu))
        for kind in (kind for kind in _MARKERS if any(line.kind == kind for line in lines)):
            _mark(row[0], [], 0, kind, "#444444", label=kind)
        if answer.limits.keys() & {limit for *_, limit in _PANELS.values()}:
            row[0].plot([], [], "--", color=LIMIT_COLOUR, linewidth=1, label="limit")
    return figure_of_panels(row)


def leading_points(space: DesignSpace, answer: Answer) -> list[DesignPoint]:
    """One for each variant, the best first. An infeasible one is at its nearest setting to the limits."""
    points = dict(answer.by_variant)
    for job, among in space.by_job(space.candidates["selectable"].to_numpy()):
        if job.label not in points:
            missed = answer.missed_limits[job.label]
            in_turn = sorted(space.excess, key=missed.__contains__)
            excess = (np.maximum(space.excess[limit], 1) for limit in in_turn)
            finite = (np.nan_to_num(ratios, posinf=_UNKNOWN_EXCESS) for ratios in excess)
            points[job.label] = space.point(space.least(among, *finite) or 0)

    def rank(point: DesignPoint) -> tuple[bool, float]:
        return point.label not in answer.by_variant, wording.objective_value(answer, point)

    return sorted(points.values(), key=rank)


def _own_lines(space: DesignSpace, answer: Answer, look: Look) -> list[_Line]:
    spans = {
        job.label: {
            panel: (float(space.column(column)[among].min()), float(space.column(column)[among].max()))
            for panel, column in (("energy_j", "total_energy_j"), ("duration_s", "latency_s"))
        }
        for job, among in space.by_job(space.feasible())
    }
    return [
        _own_line(point, answer, spans.get(point.label, {}), look) for point in leading_points(space, answer)
    ]


def _own_line(
    point: DesignPoint, answer: Answer, spans: Mapping[str, tuple[float, float]], look: Look
) -> _Line:
    kind = (
        "chosen" if point == answer.best else "feasible" if point.label in answer.by_variant else "infeasible"
    )
    missed = ", ".join(answer.missed_limits.get(point.label, ()))
    name = look.name(point.label, point.variant)
    values = {
        "energy_j": point.total_energy_j,
        "duration_s": point.latency_s,
        # The clock changes during start-up.
        "cycles": None if answer.counts_boot else (point.latency_s - point.wait_s) * point.frequency_hz,
        **{column: getattr(point, column) for column in SIZE_COLUMNS},
    }
    return _Line(
        clipped(name, 32) if look.size else clipped(name, 40) + (f" (misses {missed})" if missed else ""),
        kind,
        point.mcu or "",
        point.security_bits or 0,
        {column: [value] for column, value in values.items() if value},
        spans,
    )


def _published_lines(table: pd.DataFrame) -> Iterator[_Line]:
    """Yields a line for each published implementation, with all of its paper's rows."""
    names = table.reindex(columns=["variant", "mcu"]).astype(object).fillna("")
    bits = np.nan_to_num(column_numbers(table, "security_bits")).astype(int)
    keys = list(zip(names["variant"], names["mcu"], bits.tolist(), strict=True))
    columns = {name: column_numbers(table, name) for name in _PANELS}
    for key in dict.fromkeys(keys):
        rows = np.array([other == key for other in keys])
        values = {name: numbers[rows & (numbers > 0)].tolist() for name, numbers in columns.items()}
        yield _Line(clipped(key[0] or "published", 40), "published", key[1], key[2], values)


def _with_headings(lines: Sequence[_Line], *, by_chip: bool) -> list[_Line | str]:
    def section(line: _Line) -> tuple[int, str]:
        return line.security_bits, line.mcu if by_chip else ""

    places: list[_Line | str] = []
    for (bits, mcu), group in groupby(sorted(lines, key=section), key=section):
        level = f"{bits}-bit security" if bits else "No security level" if lines[-1].security_bits else ""
        if by_chip:
            places.append(clipped(mcu or "No chip named", 20) + (f", {bits} bits" if bits else ""))
        elif level:
            places.append(level)
        places += group
    return places


def _draw_panel(
    axes: Axes,
    column: str,
    places: Sequence[_Line | str],
    colours: Mapping[str, str],
    limits: Mapping[str, float],
) -> None:
    name, unit, limit = _PANELS[column]
    shown: list[float] = []
    for height, line in enumerate(places):
        if isinstance(line, str):
            axes.axhspan(height - 0.5, height + 0.5, color="#f0f0f0", linewidth=0)
            continue
        values, span = line.values.get(column, ()), line.spans.get(column, ())
        axes.plot(span, [height] * len(span), color=colours[line.mcu], linewidth=3, alpha=0.35)
        _mark(axes, values, height, line.kind, colours[line.mcu])
        shown += [*values, *span]
    if limit in limits:
        axes.axvline(limits[limit], color=LIMIT_COLOUR, linestyle="--", linewidth=1)
        shown.append(limits[limit])
    low, high = min(shown), max(shown)
    if high > 12 * low:
        margin = (high / low) ** 0.1
        axes.set(xscale="log", xlim=(low / margin, high * margin))
    else:
        axes.set_xlim(0, high * 1.15)
    label_axis(axes.xaxis, name, unit)
    # The panels are narrow.
    if axes.get_xscale() == "log":
        axes.xaxis.set_major_locator(LogLocator(subs=(1.0,) if high > 40 * low else (1.0, 3.0), numticks=5))
    else:
        axes.locator_params("x", nbins=3, steps=[1, 2, 5, 10], min_n_ticks=3)
    axes.tick_params(axis="x", labelsize=8)
    axes.tick_params(axis="y", length=0)
    tidy(axes)


def _mark(axes: Axes, values: Sequence[float], height: int, kind: str, colour: str, label: str = "_") -> None:
    marker, size = _MARKERS[kind]
    face = "none" if kind == "published" else colour
    axes.plot(values, [height] * len(values), marker, color=colour, markersize=size, mfc=face, label=label)


def _name_lines(axes: Axes, places: Sequence[_Line | str]) -> None:
    axes.set_yticks(range(len(places)), [line if isinstance(line, str) else line.label for line in places])
    axes.set_ylim(len(places) - 0.5, -0.5)
    for text, line in zip(axes.get_yticklabels(), places, strict=True):
        if isinstance(line, str):
            text.set(fontweight="bold")
        else:
            text.set(
                fontsize=8.5, **({"color": "#666666", "style": "italic"} if line.kind == "published" else {})
            )
