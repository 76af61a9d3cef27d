"""A model's current and cycles as an answer takes them: through the measured points, and with bounds."""

import math
from dataclasses import dataclass

import numpy as np

from .arrays import Flags, Floats, Integers, t_quantile
from .model import FEWEST_TO_OUTVOTE, Model, Prediction
from .question import Margins


@dataclass(frozen=True)
class Estimate:
    """Each array is NaN, or -1, at a clock that the data do not cover. No bound is below its mean."""

    current_a: Floats
    cycles: Floats
    current_bound_a: Floats
    cycles_bound: Floats
    segment: Integers


def estimate(model: Model, level: int, supply_v: float, clocks: Floats, margins: Margins) -> Estimate:
    """Gives a measured clock what was measured there, and bends the fit to meet it.

    `clocks` rise, and hold every one that was measured at this level and supply.
    """
    points, fit = model.points, model.predict(level, supply_v, clocks)
    own = np.flatnonzero((points.level == level) & (points.supply_v == supply_v) & ~model.doubtful)
    if not len(own):
        return Estimate(fit.current_a, fit.cycles, fit.current_a, fit.cycles, fit.segment)
    measured = points.frequency_hz[own]
    at, strays = np.searchsorted(clocks, measured), model.outliers[own]
    # Nothing tells how far to either side of an outlier its cause reaches.
    beside_stray = np.interp(clocks, measured, strays) > 0

    def through_points(fitted: Floats, means: Floats) -> Floats:
        values = fitted * np.interp(clocks, measured, np.nan_to_num(means[own] / fitted[at], nan=1.0))
        values[beside_stray] = np.nan
        values[at] = means[own]
        return values

    current = through_points(fit.current_a, points.current.mean)
    cycles = through_points(fit.cycles, points.cycles.mean)
    segment = fit.segment.copy()
    segment[at[strays]] = len(points.level) + own[strays]
    if not margins.enabled:
        return Estimate(current, cycles, current, cycles, segment)

    # With many points the fit tells a lucky reading from a true one. With few, its misses are its own.
    is_dense = np.bincount(segment[at] + 1, minlength=segment.max() + 2)[segment + 1] >= FEWEST_TO_OUTVOTE
    doubt = _doubt(model, fit, is_dense, _from_nearest(clocks, measured), margins.confidence)
    fitted_a = np.where(is_dense, np.fmax(fit.current_a, current), current)
    predicted = fitted_a / current * (1 + np.hypot(doubt, points.current.spread.reach(margins.coverage)))
    excess = np.maximum(predicted, np.interp(clocks, measured, points.current.highest[own])) - 1
    shared = np.interp(clocks, measured, points.shared_uncertainty[own])
    current_bound = current * _with_meter(model, excess, shared, margins)
    cycles_bound = cycles * cycles_margin(model, margins)
    cycles_bound = np.maximum(cycles_bound, np.where(is_dense, fit.cycles * model.slowest_input, 0.0))
    return Estimate(current, cycles, current_bound, cycles_bound, segment)


def cycles_margin(model: Model, margins: Margins) -> float:
    """The bound on cycles over their mean. A run that was slow at one setting can be so at any."""
    if not margins.enabled:
        return 1.0
    cycles = model.points.cycles
    return max(1 + cycles.spread.reach(margins.coverage), float(cycles.highest.max(initial=1.0)))


def least_current_margin(model: Model, margins: Margins) -> float:
    """The bound on current over its mean, at a setting whose fit would leave no doubt."""
    points = model.points
    if not margins.enabled or not len(points.level):
        return 1.0
    reach = np.array(points.current.spread.reach(margins.coverage))
    return float(_with_meter(model, reach, points.shared_uncertainty.min(), margins))


def _with_meter(model: Model, excess: Floats, shared: Floats, margins: Margins) -> Floats:
    """Adds the meter's systematic uncertainty, or all of the bench's drift if that is more."""
    uncertain = np.hypot(excess, t_quantile(margins.confidence, math.inf) * shared)
    return np.asarray(np.maximum(1 + uncertain, (1 + excess) * (1 + model.series.drift)))


def _from_nearest(clocks: Floats, measured: Floats) -> Floats:
    """How far each clock lies from the measured ones: zero at one, rising to one midway between two."""
    share = np.interp(clocks, measured, np.arange(len(measured))) % 1
    return np.asarray(4 * share * (1 - share))


def _doubt(model: Model, fit: Prediction, is_dense: Flags, away: Floats, confidence: float) -> Floats:
    """The share by which a setting's true mean current may exceed the estimate, at the confidence."""
    repeats = model.points.current
    of_repeats = repeats.scatter * t_quantile(confidence, repeats.degrees_of_freedom)
    of_fit = np.nan_to_num(fit.scatter) * t_quantile(confidence, model.degrees_of_freedom)
    is_fitted = is_dense & np.isfinite(fit.scatter)
    return np.where(is_fitted, of_fit, np.maximum(of_fit * away, of_repeats))
