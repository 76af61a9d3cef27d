"""Each variant's least energy against one of its build options, its security or a size."""

from collections.abc import Sequence

import pandas as pd
from matplotlib.axes import Axes

from ..columns import own_columns
from ..errors import InputError, suggest
from ..mcu.description import corrections
from ..options import option
from ..sizes import SIZES
from ..tuning.answer import Answer, DesignPoint
from ..tuning.series import DRIFT, Dataset
from ..tuning.solver import DesignSpace
from . import wording
from .canvas import COLOURS, MARKERS, Picture, dashes, label_axis, legend_label, tidy
from .look import Look
from .sheet import Words, figure_of_panels, sheet

_SECURITY = "security_bits"
_NUMBERS = {"security": (_SECURITY, "Security, bits")} | {
    name: (size.column, f"{name.capitalize()}, {size.unit_name}") for name, size in SIZES.items()
}
_MOST_TICKS = 12


def _axis_column(dataset: Dataset, against: str) -> tuple[str, str]:
    """Finds the column that the user means, and the name of its axis."""
    names = (name for name in ("mcu", "curve", *own_columns(dataset.table)) if name != DRIFT)
    axes = {name.casefold(): (name, name) for name in names} | _NUMBERS
    axes = {name: axis for name, axis in axes.items() if dataset.values(axis[0])}
    if against.casefold() not in axes:
        raise InputError(f"{option('against')}: the rows have no '{against}'. {suggest(against, axes)}")
    return axes[against.casefold()]


def option_figure(
    dataset: Dataset, space: DesignSpace, answer: Answer, against: str, look: Look
) -> Picture | None:
    """Draws energy against `against`, joining variants that differ in nothing else. None if none has it."""
    column, axis_name = _axis_column(dataset, against)
    points = list(answer.by_variant.values())
    traits = _traits(dataset, points, column).dropna(subset=column) if points else pd.DataFrame()
    if traits.empty:
        return None
    others = [name for name in map(str, traits) if name != column and traits[name].nunique(dropna=False) > 1]
    if column in (_SECURITY, "curve"):
        others = [name for name in others if not _follows_curve(traits, name)]
    lines = traits.groupby(others, dropna=False) if others else [((), traits)]

    within = f" within {wording.limits_text(answer.limits)}" if answer.limits else ""
    caption = f"Each point is a variant at its best supply and clock{within}, for the mean input."
    if left_out := len(space.jobs) - len(traits):
        caption += f" Left out, since they are infeasible or have no {against}: {left_out}."
    title = f"{wording.job_text(answer, 'Energy')} against {against}"
    sources = ", ".join(dict.fromkeys(points[index].source for index in traits.index))
    words = Words(title, caption, sources, corrections(job.mcu for job in space.jobs), space.chips)
    places = _places(traits[column])
    with sheet(words, look, (9, 4.8)) as (axes,):
        for number, (values, line) in enumerate(lines):
            energies = pd.Series([points[index].total_energy_j for index in line.index], line.index)
            colour, marker = COLOURS[number % len(COLOURS)], MARKERS[number % len(MARKERS)]
            least = energies.groupby(places[line.index]).min()
            axes.plot(least.index, least, color=colour, linestyle=dashes(number % 6), linewidth=1.2)
            label = legend_label(_line_name(others, values)) if others else None
            axes.plot(places[line.index], energies, marker, color=colour, markersize=5, label=label)
        _label_values(axes, traits[column], places, axis_name)
        if axes.dataLim.y1 > 8 * axes.dataLim.y0:
            axes.set_yscale("log")
        else:
            axes.set_ylim(0, 1.08 * axes.dataLim.y1)
        label_axis(axes.yaxis, "Energy", "J")
        tidy(axes)
    return figure_of_panels([axes])


def _traits(dataset: Dataset, points: Sequence[DesignPoint], column: str) -> pd.DataFrame:
    """A row for each point, with the columns that have one value for its design."""
    identity = ["mcu", "source", "variant", "curve", "image"]
    names = [name for name in dict.fromkeys([*own_columns(dataset.table), column]) if name != DRIFT]
    table = dataset.table.reindex(columns=list(dict.fromkeys([*identity, *names])))
    designs = table[identity].astype(object).fillna("")
    rows = []
    for point in points:
        own = table[(designs == [getattr(point, name) or "" for name in identity]).all(axis="columns")]
        row = {name: own[name].dropna().iloc[0] for name in names if own[name].nunique() == 1}
        row |= {name: getattr(point, name) for name in ("mcu", "source", "curve")}
        row |= {name: value for name, value in point.by.items() if name not in row}
        if column in {name for name, _ in _NUMBERS.values()}:
            row[column] = getattr(point, column)
        rows.append(row)
    traits = pd.DataFrame(rows).convert_dtypes()
    if column not in traits and column in dict(points[0].condition):
        raise InputError(f"'{column}' is a condition of the rows. To draw it, add {option('by', column)}.")
    return traits.reindex(columns=list(dict.fromkeys([*traits.columns, column])))


def _follows_curve(traits: pd.DataFrame, name: str) -> bool:
    return name == "curve" or (
        name not in ("mcu", "source")
        and bool(traits["curve"].notna().all())
        and bool((traits.groupby("curve")[name].nunique(dropna=False) == 1).all())
    )


def _line_name(names: Sequence[str], values: Sequence[object]) -> str:
    return ", ".join(
        str(value) if name in ("mcu", "source", "curve") else f"{name}={value}"
        for name, value in zip(names, values, strict=True)
        if value is not pd.NA and value == value
    )


def _places(values: pd.Series) -> "pd.Series[float]":
    """Numbers stand at their value, and words one after another."""
    numbers = pd.to_numeric(values, errors="coerce").astype(float)
    return numbers if numbers.notna().all() else pd.Series(pd.factorize(values)[0], values.index, float)


def _label_values(axes: Axes, values: pd.Series, places: "pd.Series[float]", name: str) -> None:
    axes.set_xlabel(name)
    ticks = dict(zip(places, values, strict=True))
    is_size = values.name in [size.column for size in SIZES.values()]
    if not pd.api.types.is_numeric_dtype(values) or (len(ticks) <= _MOST_TICKS and not is_size):
        axes.set_xticks(list(ticks), list(map(str, ticks.values())), parse_math=False)
