"""Fitted models as tables: parameters with intervals, residuals, steps and warnings."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from .arrays import Floats, root_mean_square, t_quantile
from .jobs import label_designs
from .model import Law, Model, Segment
from .regression import Polynomial
from .series import NamedDesign, as_level

INTERVAL = 0.95
UNDECIDED = (
    "The data cannot tell equation 3 from a regulated core; within the data, they answer alike. "
    "To tell them apart, measure one core level at two supplies that are well apart."
)
_TERMS = {
    "equation 3": (("K", "A"), ("aC", "F")),
    "current": (("I0", "A"), ("I1", "A/Hz"), *((f"I{power}", f"A/Hz^{power}") for power in range(2, 5))),
    "cycles": (("n0", "cycles"), ("n1", "cycles/Hz"), ("n2", "cycles/Hz^2")),
}


@dataclass(frozen=True)
class Parameter:
    name: str
    value: float
    low: float
    high: float
    unit: str


@dataclass(frozen=True)
class SegmentFit:
    """One core level, or the clocks between two steps. Without parameters, only its points are used."""

    core_level: int | None
    supplies_v: tuple[float, ...]
    min_frequency_hz: float
    max_frequency_hz: float
    points: int
    parameters: tuple[Parameter, ...]
    held_out_error: float | None
    """The root mean square, relative, of the current at frequencies left out of the fit."""
    max_residual: float | None


@dataclass(frozen=True)
class SeriesFit(NamedDesign):
    operation: str | None
    model: str
    held_out_errors: dict[str, float]
    """Of every model that was tried."""
    held_out_error: float | None
    mean_cycles: float | None
    slowest_input: float | None
    """The slowest input's cycles over the mean input's."""
    segments: tuple[SegmentFit, ...]
    steps: tuple[dict[str, float | str], ...]
    outliers: tuple[dict[str, float], ...]
    flagged_windows: int
    warnings: tuple[str, ...]


def summarise(models: Sequence[Model]) -> tuple[SeriesFit, ...]:
    labels = label_designs([model.series.design for model in models])
    return tuple(_series_fit(model, labels[model.series.design]) for model in models)


def _series_fit(model: Model, label: str) -> SeriesFit:
    points, outliers = model.points, model.outliers
    timed = points.timed and (~outliers).any()
    held_out = [each.polynomials.current.held_out_errors for each in model.segments if each.polynomials]
    left_out = zip(points.supply_v[outliers].tolist(), points.frequency_hz[outliers].tolist(), strict=True)
    return SeriesFit(
        **model.series.design.named(label),
        operation=model.series.operation,
        model=str(model.law),
        held_out_errors={str(law): error for law, error in model.held_out_errors.items()},
        held_out_error=root_mean_square(np.concatenate(held_out)) if held_out else None,
        mean_cycles=float(points.cycles.mean[~model.outliers].mean()) if timed else None,
        slowest_input=model.slowest_input if timed else None,
        segments=tuple(_segment_fit(model, segment) for segment in model.segments),
        steps=tuple(vars(step).copy() for step in model.steps),
        outliers=tuple({"supply_v": volts, "frequency_hz": clock} for volts, clock in left_out),
        flagged_windows=int(np.isnan(model.series.current_a).sum()),
        warnings=model.warnings + ((UNDECIDED,) if model.undecided else ()),
    )


def _segment_fit(model: Model, segment: Segment) -> SegmentFit:
    points, fitted = model.points, segment.polynomials
    parameters: list[Parameter] = []
    if fitted:
        terms = _TERMS["equation 3" if model.law is Law.EQUATION_3 else "current"]
        parameters += _parameters(fitted.current, terms, model.scatter, model.degrees_of_freedom)
        if points.timed:
            freedom = fitted.cycles.degrees_of_freedom
            scatter = float(np.sqrt(fitted.cycles.residuals @ fitted.cycles.residuals / freedom))
            parameters += _parameters(fitted.cycles, _TERMS["cycles"], scatter, freedom)
    return SegmentFit(
        as_level(points.level[segment.points[0]]),
        tuple(np.unique(points.supply_v[segment.points]).tolist()),
        float(points.frequency_hz[segment.points].min()),
        float(points.frequency_hz[segment.points].max()),
        len(segment.points),
        tuple(parameters),
        fitted.current.held_out_error if fitted else None,
        float(np.abs(fitted.current.residuals).max()) if fitted else None,
    )


def _parameters(
    fit: Polynomial, terms: Sequence[tuple[str, str]], scatter: float, freedom: int
) -> Iterator[Parameter]:
    values, errors = fit.in_powers_of_z()
    reaches = errors * scatter * t_quantile((1 + INTERVAL) / 2, freedom)
    for (name, unit), value, reach in zip(terms, values.tolist(), reaches.tolist(), strict=False):
        yield Parameter(name, value, value - reach, value + reach, unit)


def fitted_points(model: Model) -> tuple[Floats, Floats]:
    """The fitted current and cycles at each point, outliers included. NaN where there is no fit."""
    points = model.points
    current, cycles = np.full((2, len(points.level)), np.nan)
    for own in points.sweeps():
        prediction = model.predict(points.level[own[0]], points.supply_v[own[0]], points.frequency_hz[own])
        current[own], cycles[own] = prediction.current_a, prediction.cycles
    for segment in model.segments:
        if segment.polynomials is None:
            current[segment.points] = cycles[segment.points] = np.nan
    return current, cycles


def residual_table(models: Sequence[Model]) -> pd.DataFrame:
    """Tabulates each setting's residuals: the measured value over the fitted one, less one."""
    labels = label_designs([model.series.design for model in models])
    counts = [len(model.points.level) for model in models]
    blocks = []
    for model in models:
        points, (current, cycles) = model.points, fitted_points(model)
        measured_cycles = points.cycles.mean if points.timed else np.full(len(cycles), np.nan)
        blocks.append(
            {
                "supply_v": points.supply_v,
                "frequency_hz": points.frequency_hz,
                "core_level": np.array([as_level(level) for level in points.level], dtype=object),
                "current_a": points.current.mean,
                "current_residual": points.current.mean / current - 1,
                "cycles": measured_cycles,
                "cycles_residual": measured_cycles / cycles - 1,
                "outlier": model.outliers,
            }
        )
    names = {
        "label": np.repeat([labels[model.series.design] for model in models], counts),
        "operation": np.repeat(np.array([model.series.operation for model in models], dtype=object), counts),
    }
    return pd.DataFrame(
        names | {name: np.concatenate([block[name] for block in blocks]) for name in blocks[0]}
    )
