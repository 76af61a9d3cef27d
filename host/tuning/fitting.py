"""Fits a series: sets outliers aside, cuts at steps, and lets held-out frequencies choose the law.

Each window is split into a current, E / (V T), and cycles, T f. Both are fitted by least squares on relative
errors. One law must have under two thirds of another's error to win, and a fit for each supply must beat
both shared laws by that much.
"""

import math
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from ..mcu.currents import interpolate
from ..units import format_quantity
from .arrays import Flags, Integers, root_mean_square
from .breaks import estimate_noise, find_outliers, find_steps
from .model import FEWEST_TO_OUTVOTE, Law, Model, Polynomials, Segment, Step, law_variable
from .points import OUTLIER_SHARE, Means, Points, reduce_windows
from .regression import Polynomial, fit_polynomial
from .series import NO_LEVEL, Series

ACCEPTABLE_ERROR = 0.03
"""A fit that misses held-out frequencies by more, and by more than the repeats scatter, is not used."""
_CLEARLY_BETTER = 1.5
_SMALL_ERROR = 0.002

_Fits = list[tuple[Integers, Polynomial | None]]


def fit_series(series: Series) -> Model:
    """Fits current and cycles against the clock, in segments that end at steps and core levels."""
    points = reduce_windows(series)
    outliers, part, steps = _find_breaks(points)
    parts = [np.flatnonzero((part == label) & ~outliers) for label in np.unique(part[~outliers])]
    fits = {law: _fit_law(points, parts, law) for law in (Law.EQUATION_3, Law.REGULATED)}
    errors = {law: _pooled_error(fitted) for law, fitted in fits.items()}
    if min(errors.values()) > _SMALL_ERROR and any(np.ptp(points.supply_v[own]) for own in parts):
        supply = points.supply_v
        split = [own[supply[own] == volts] for own in parts for volts in np.unique(supply[own])]
        fits[Law.PER_SUPPLY] = _fit_law(points, split, Law.PER_SUPPLY)
        errors[Law.PER_SUPPLY] = _pooled_error(fits[Law.PER_SUPPLY])
    errors = {law: error for law, error in errors.items() if not math.isnan(error)}
    law, tied = _choose_law(errors, series)

    segments, misses, sparse = [], [], []
    for own, current in fits[law]:
        clocks = points.frequency_hz[own]
        cycles = fit_polynomial(clocks, points.cycles.mean[own], clocks, range(3)) if current else None
        if current is None or cycles is None:
            sparse.append(own)
            segments.append(Segment(own, None))
        elif _acceptable(current, points.current) and _acceptable(cycles, points.cycles):
            segments.append(Segment(own, Polynomials(current, cycles)))
        else:
            # Where no polynomial fits, no point can be said to stray from it.
            restored = outliers & np.isin(part, part[own]) & np.isin(points.supply_v, points.supply_v[own])
            outliers &= ~restored
            segments.append(Segment(np.union1d(own, np.flatnonzero(restored)), None))
            misses.append((own, max(current.held_out_error, cycles.held_out_error)))

    used = [segment.polynomials.current for segment in segments if segment.polynomials]
    freedom = sum(fit.degrees_of_freedom for fit in used)
    squares = sum(float(fit.residuals @ fit.residuals) for fit in used)
    warnings = _warnings(points, errors, law if used else Law.POINTS, misses, sparse)
    doubtful = _too_good(points, outliers)
    return Model(
        series,
        points,
        law if used else Law.POINTS,
        tied and bool(used),
        errors,
        tuple(segments),
        tuple(steps),
        outliers,
        doubtful,
        math.sqrt(squares / freedom) if freedom else 0.0,
        freedom,
        _slowest_input(points, segments, outliers),
        tuple(warnings + _outlier_warnings(points, outliers, doubtful)),
    )


def _find_breaks(points: Points) -> tuple[Flags, Integers, list[Step]]:
    """Finds the outliers and the steps.

    Between them it returns a label for each point, which is equal within a level where no step lies between.
    """
    f, sweeps = points.frequency_hz, points.sweeps()
    readings = {"current": points.current.mean, "cycles": points.cycles.mean}
    readings = {name: y for name, y in readings.items() if len(y) and np.ptp(y) > 0.01 * y.min()}
    noise = {name: estimate_noise((f[own], y[own]) for own in sweeps) for name, y in readings.items()}
    outliers = np.zeros(len(f), dtype=bool)
    found: dict[tuple[int, float, float], str] = {}
    for own in sweeps:
        for name, y in readings.items():
            outliers[own] |= find_outliers(f[own], y[own], noise[name], flat=name == "cycles")
        kept = own[~outliers[own]]
        for name, y in readings.items():
            for cut in find_steps(f[kept], y[kept], noise[name]):
                found.setdefault((points.level[own[0]], f[kept[cut - 1]], f[kept[cut]]), name)

    part = np.zeros(len(f), dtype=np.intp)
    steps = []
    for own in sweeps:
        level, clocks = points.level[own[0]], f[own[~outliers[own]]].tolist()
        # A step seen at one supply also holds at another that has the same gap, where noise may hide it.
        gaps = set(pairwise(clocks))
        cuts = sorted(
            (low, high, name)
            for (at, low, high), name in found.items()
            if at == level and (low, high) in gaps
        )
        steps += [
            Step(float(points.supply_v[own[0]]), float(low), float(high), name) for low, high, name in cuts
        ]
        part[own] = level * len(f) + np.searchsorted([high for _, high, _ in cuts], f[own], side="right")
    return outliers, part, steps


def _fit_law(points: Points, parts: Sequence[Integers], law: Law) -> _Fits:
    fits = []
    for own in parts:
        clocks = points.frequency_hz[own]
        variable = law_variable(law, points.supply_v[own], clocks)
        degrees = range(1, 2 if law is Law.EQUATION_3 else 5)
        fits.append((own, fit_polynomial(variable, points.current.mean[own], clocks, degrees)))
    return fits


def _pooled_error(fits: _Fits) -> float:
    return root_mean_square(np.concatenate([[], *(fit.held_out_errors for _, fit in fits if fit)]))


def _choose_law(errors: dict[Law, float], series: Series) -> tuple[Law, bool]:
    """Chooses the law, and says whether equation 3 and a regulated core fit equally well."""
    if Law.REGULATED not in errors or Law.EQUATION_3 not in errors:
        return Law.REGULATED, False
    rivals = (Law.EQUATION_3, Law.REGULATED)
    better, worse = sorted(rivals, key=errors.__getitem__)
    if errors.get(Law.PER_SUPPLY, math.inf) * _CLEARLY_BETTER < errors[better]:
        return Law.PER_SUPPLY, False
    if errors[worse] > _CLEARLY_BETTER * errors[better] + 1e-4:
        return better, False
    if series.mcu and series.mcu.regulated:
        return Law.REGULATED, True
    return (better if errors[worse] > errors[better] + 1e-4 else Law.REGULATED), True


def _acceptable(fit: Polynomial, reading: Means) -> bool:
    return fit.held_out_error <= max(ACCEPTABLE_ERROR, 2 * reading.scatter)


def _too_good(points: Points, outliers: Flags) -> Flags:
    """Flags each outlier of one window that is quicker or cheaper than many neighbours make plausible."""
    doubtful = np.zeros(len(outliers), dtype=bool)
    lone = outliers & (np.bincount(points.point_of_window, minlength=len(outliers)) == 1)
    for own in points.sweeps() if lone.any() else ():
        if len(own) < FEWEST_TO_OUTVOTE:
            continue
        others = own[~outliers[own]]
        clocks = points.frequency_hz[others]
        currents = list(zip(clocks.tolist(), points.current.mean[others].tolist(), strict=True))
        for index in own[lone[own]]:
            clock = float(points.frequency_hz[index])
            length = points.cycles.mean[index] / np.interp(clock, clocks, points.cycles.mean[others])
            charge = length * points.current.mean[index] / max(interpolate(clock, currents), 1e-30)
            doubtful[index] = min(length, charge) < 1 - OUTLIER_SHARE
    return doubtful


def _slowest_input(points: Points, segments: Sequence[Segment], outliers: Flags) -> float:
    """The highest ratio of a window's cycles to the fitted ones, outliers aside."""
    expected = points.cycles.mean.copy()
    for segment in segments:
        if segment.polynomials:
            expected[segment.points] = segment.polynomials.cycles.at(points.frequency_hz[segment.points])[0]
    trusted = ~points.cycles.outlier_windows & ~outliers[points.point_of_window]
    return float((points.cycles.windows / expected[points.point_of_window])[trusted].max(initial=1.0))


def _warnings(
    points: Points,
    errors: dict[Law, float],
    law: Law,
    misses: Sequence[tuple[Integers, float]],
    sparse: Sequence[Integers],
) -> list[str]:
    if not len(points.level):
        return ["No setting gave a good window."]
    warnings = []
    if misses:
        places, error = _places(points, [own for own, _ in misses]), max(error for _, error in misses)
        warnings.append(f"Neither model fits {places}: held-out frequencies are missed by {error:.1%}.")
    if sparse:
        warnings.append(f"Too few points for a fit {_places(points, sparse)}: it takes three frequencies.")
    warnings = [f"{warning} Answers there are among the measured points." for warning in warnings]
    if law is Law.PER_SUPPLY:
        shared = min(errors[Law.EQUATION_3], errors[Law.REGULATED])
        if shared > ACCEPTABLE_ERROR:
            warnings.append(
                f"Neither equation 3 nor a regulated core fits across supplies ({shared:.1%} off at best), "
                "so each supply is fitted alone."
            )
    return warnings


def _places(points: Points, parts: Sequence[Integers]) -> str:
    places = []
    for own in parts:
        clocks = dict.fromkeys(_megahertz(pick(points.frequency_hz[own])) for pick in (np.min, np.max))
        level = points.level[own[0]]
        places.append(" to ".join(clocks) + ("" if level == NO_LEVEL else f" (level {level})"))
    return f"at {_listed(list(dict.fromkeys(places)))}"


def _outlier_warnings(points: Points, outliers: Flags, doubtful: Flags) -> list[str]:
    def settings(indices: Integers) -> str:
        pairs = zip(points.supply_v[indices], points.frequency_hz[indices], strict=True)
        return _listed([f"{format_quantity(volts, 'V')} and {_megahertz(clock)}" for volts, clock in pairs])

    windows = points.current.outlier_windows | points.cycles.outlier_windows
    outvoted = np.unique(points.point_of_window[windows])
    warnings = []
    if len(left_out := np.flatnonzero(outliers & ~doubtful)):
        warnings.append(f"Outlier left out of the fit, and taken as measured: {settings(left_out)}.")
    if len(left_out := np.flatnonzero(doubtful)):
        warnings.append(
            f"Outlier of one window, too good to be chosen until it is measured again: {settings(left_out)}."
        )
    if len(outvoted):
        warnings.append(
            f"Outlying repeat left out of the fit, but not of the bounds, at {settings(outvoted)}."
        )
    return warnings


def _megahertz(frequency_hz: float) -> str:
    return format_quantity(float(frequency_hz), "Hz", 4)


def _listed(items: Sequence[str]) -> str:
    return "; ".join(items[:4]) + (f"; and {len(items) - 4} more" if len(items) > 4 else "")
