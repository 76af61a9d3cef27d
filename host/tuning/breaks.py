"""Finds what a smooth fit must not be drawn through: outliers, and steps.

Every function takes one sweep of the clock, by rising frequency, and judges by relative errors.
"""

import math
from collections.abc import Iterable

import numpy as np

from .arrays import Flags, Floats
from .points import OUTLIER_SHARE

NOISE_FLOOR = 0.001
SMALLEST_STEP = 0.03
_FEWEST_FOR_STEPS = 6
_MOST_STEPS = 16
_STEP_SIGMAS = 5.0
# How many points on either side judge a gap: many to average noise, few to tell a bend nearby from a step.
_FAR, _NEAR = 12, 3


def estimate_noise(sweeps: Iterable[tuple[Floats, Floats]]) -> float:
    """Estimates noise from each point's distance to its neighbours' line, at a quantile below steps."""
    distances = [np.abs(_line_errors(f, y, -1, 1)[0][1:-1]) for f, y in sweeps if len(f) > 2]
    if not distances:
        return NOISE_FLOOR
    ordered = np.sort(np.concatenate(distances))
    # The 40th percentile of |N(0, 1)| is 0.524, and the line's own noise adds a factor of sqrt(1.5).
    return max(float(ordered[int(0.4 * len(ordered))]) / 0.524 / math.sqrt(1.5), NOISE_FLOOR)


def find_outliers(f: Floats, y: Floats, noise: float, *, flat: bool) -> Flags:
    """Flags the points that follow neither from the left nor from the right.

    A step's edge follows from one side. `flat` data, such as cycles, also agree with a neighbour by equalling
    it.
    """
    outliers = np.zeros(len(f), dtype=bool)
    if len(f) < 4 or _is_plainly_smooth(f, y):
        return outliers

    def strays(without: Flags) -> Floats:
        result = np.zeros(len(f))
        result[~without] = _strays(f[~without], y[~without], noise, flat)
        return result

    for _ in range(min(1 + len(f) // 10, 20)):
        current = strays(outliers)
        suspects = [index for index in np.argsort(-current)[:5] if current[index] > 1]
        if not suspects:
            return outliers
        # An outlier makes its neighbours stray too: blame the one whose removal calms the rest.
        calm = [np.log1p(strays(outliers | (np.arange(len(f)) == index))).sum() for index in suspects]
        outliers[suspects[int(np.argmin(calm))]] = True
    # With more strays than that, the data are rough and no point is to blame.
    return outliers if strays(outliers).max() <= 1 else np.zeros(len(f), dtype=bool)


def _is_plainly_smooth(f: Floats, y: Floats) -> bool:
    """Whether a sweep lies so near the line through its ends that it can hold no outlier or step."""
    line = y[0] + (y[-1] - y[0]) * (f - f[0]) / (f[-1] - f[0])
    # An end far from all the others would drag that line with it.
    spread_out = (f[1] - f[0]) / (f[-1] - f[0]) < 0.5 < (f[-2] - f[0]) / (f[-1] - f[0])
    return bool(spread_out and np.abs(line / y - 1).max() < OUTLIER_SHARE / 5)


def _strays(f: Floats, y: Floats, noise: float, flat: bool) -> Floats:
    """How far each point is from the neighbours that explain it best, in tolerances."""
    spacing = np.diff(np.log(np.concatenate((f[1:2], f, f[-2:-1]))))
    # Widely spaced points may differ from a line through mere curvature.
    curvature = 0.1 * np.minimum(np.abs(spacing[:-1]), np.abs(spacing[1:]))
    best = np.full(len(f), np.inf)
    for near, far in ((-1, -2), (1, 2), (-1, 1)):
        errors, gain = _line_errors(f, y, near, far)
        best = np.fmin(best, np.abs(errors) / np.maximum(OUTLIER_SHARE + curvature, 4.5 * noise * gain))
        if best.max() <= 1:
            break
    if flat:
        change = np.abs(np.diff(np.log(y))) / max(OUTLIER_SHARE, 6 * noise)
        best = np.minimum(best, np.minimum(np.append(np.inf, change), np.append(change, np.inf)))
    return best


def _line_errors(f: Floats, y: Floats, near: int, far: int) -> tuple[Floats, Floats]:
    """Each point's error against the line through two neighbours, and how that line amplifies noise."""
    errors, gain = np.full(len(f), np.nan), np.full(len(f), np.nan)
    start, end = max(0, -near, -far), len(f) - max(0, near, far)
    own, one, other = (slice(start + shift, end + shift) for shift in (0, near, far))
    share = (f[own] - f[one]) / (f[other] - f[one])
    first, second = (1 - share) * y[one], share * y[other]
    scale = np.maximum(np.minimum(y[own], first + second), y[own] / 10)
    errors[own] = (y[own] - first - second) / scale
    gain[own] = np.sqrt(1 + (first**2 + second**2) / np.maximum(y[own], first + second) ** 2)
    return errors, gain


def find_steps(f: Floats, y: Floats, noise: float) -> list[int]:
    """The index of the first point after each step.

    Gaps whose slope stands out are proposed; the least convincing is dropped until all that remain hold.
    """
    if len(f) < _FEWEST_FOR_STEPS or _is_plainly_smooth(f, y):
        return []
    cuts = _propose_steps(f, y, noise)
    while cuts:
        edges = [0, *cuts, len(f)]
        gaps = list(zip(edges, edges[1:], edges[2:], strict=False))
        sizes, errors, squares, freedom = np.array([_try_step(f, y, gap, _FAR) for gap in gaps]).T
        sizes = np.minimum(sizes, [_try_step(f, y, gap, _NEAR)[0] for gap in gaps])
        scatter = math.sqrt((squares.sum() + 2 * noise**2) / (freedom.sum() + 2))
        strength = np.minimum(
            sizes / SMALLEST_STEP, sizes / (errors * _STEP_SIGMAS * max(scatter, NOISE_FLOOR))
        )
        if strength.min() > 1:
            break
        del cuts[int(strength.argmin())]
    return cuts


def _propose_steps(f: Floats, y: Floats, noise: float) -> list[int]:
    """Lists the gaps whose slope stands out from their neighbours', by the index of the point after each."""
    slopes = np.diff(y) / np.diff(f)
    padded = np.concatenate(([np.nan] * 2, slopes, [np.nan] * 2))
    around = np.sort(np.column_stack([padded[shift : shift + len(slopes)] for shift in (0, 1, 3, 4)]), axis=1)
    present = np.isfinite(around).sum(axis=1)
    rows = np.arange(len(slopes))
    usual = (around[rows, (present - 1) // 2] + around[rows, present // 2]) / 2
    jumps = np.abs(slopes - usual) * np.diff(f) / np.minimum(y[1:], y[:-1])
    cuts: list[int] = []
    for gap in np.argsort(-jumps)[: 4 * _MOST_STEPS].tolist():
        if jumps[gap] < max(0.75 * SMALLEST_STEP, 2 * noise) or len(cuts) == _MOST_STEPS:
            break
        # A segment needs two points to show a slope of its own.
        if all(abs(gap + 1 - edge) >= 2 for edge in (0, len(f), *cuts)):
            cuts.append(gap + 1)
    return sorted(cuts)


def _try_step(f: Floats, y: Floats, gap: tuple[int, int, int], reach: int) -> tuple[float, float, float, int]:
    """The step's size, its standard error for unit noise, and the fit's squares and degrees of freedom."""
    start, cut, end = gap
    window = np.arange(max(start, cut - reach), min(end, cut + reach))
    x = (f[window] - f[cut]) / np.ptp(f[window])
    after = (window >= cut).astype(float)
    columns = [after, after * x, np.ones(len(x)), x] + ([x**2] if len(x) >= 8 else [])
    weighted = np.column_stack(columns) * (min(y[cut - 1], y[cut]) / y[window])[:, None]
    inverse = np.linalg.pinv(weighted.T @ weighted, hermitian=True)
    coefficients = inverse @ weighted.sum(axis=0)
    residuals = 1 - weighted @ coefficients
    width = x[cut - 1 - window[0]]
    at_right, at_left = coefficients[0], coefficients[0] + coefficients[1] * width
    # Two lines that meet within the gap are a bend, and not a step.
    size = min(abs(at_right), abs(at_left)) if at_right * at_left > 0 else 0.0
    middle = np.array([1.0, width / 2])
    error = math.sqrt(max(float(middle @ inverse[:2, :2] @ middle), 1e-12))
    return size, error, float(residuals @ residuals), len(x) - len(columns)
