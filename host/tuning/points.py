"""Reduces a series' windows to one point a setting, with the inputs' differences taken out.

Each repeat is another input. It runs a few percent longer or shorter than the others, by the same factor
at every setting. Dividing that factor out keeps a missing repeat from shifting its setting's mean.
"""

import math
from dataclasses import dataclass

import numpy as np

from .arrays import Flags, Floats, Integers, equal_runs, group_mean, group_median
from .series import Series
from .spread import Spread, find_spread

OUTLIER_SHARE = 0.03
"""No reading within this share of what is expected is an outlier."""
# Windows that differ by no more than this share, these cycles, or these deviations of the meter, are alike.
_RESOLUTION, _RESOLUTION_CYCLES, _RESOLUTION_DEVIATIONS = 1e-4, 2, 5


@dataclass(frozen=True)
class Means:
    """Current or cycles at each setting, for the mean input."""

    mean: Floats
    windows: Floats
    outlier_windows: Flags
    highest: Floats
    """Each setting's highest window over its mean, outliers included."""
    spread: Spread
    scatter: float
    """The relative standard error of a setting's mean, from its repeats. Zero without any."""
    degrees_of_freedom: int


@dataclass(frozen=True)
class Points:
    """The settings that have a good window, by level, then supply, then clock."""

    level: Integers
    supply_v: Floats
    frequency_hz: Floats
    current: Means
    cycles: Means
    """All ones where the table has no durations."""
    timed: bool
    shared_uncertainty: Floats
    point_of_window: Integers
    failed: Floats
    """A row of level, supply and clock for each setting that failed, or gave no good window."""

    def sweeps(self) -> list[Integers]:
        """The indices of each level and supply."""
        return equal_runs(self.level, self.supply_v)


def reduce_windows(series: Series) -> Points:
    """Averages the good windows of each setting, and lists the settings that failed."""
    order = np.lexsort((series.frequency_hz, series.supply_v, series.level))
    settings = np.column_stack((series.level, series.supply_v, series.frequency_hz))[order]
    starts = np.append(True, (settings[1:] != settings[:-1]).any(axis=1))
    setting_of = np.cumsum(starts) - 1
    timed = bool(np.isfinite(series.cycles).any())
    cycles = series.cycles[order] if timed else np.ones(len(order))
    good = np.isfinite(series.current_a[order] * cycles)
    measured = np.bincount(setting_of, good) > 0
    failed = ~measured | (np.bincount(setting_of, series.chip_failed[order]) > 0)
    # Even the good windows of a setting at which the chip failed are suspect.
    good &= ~failed[setting_of]
    point_of = (np.cumsum(~failed) - 1)[setting_of[good]]
    kept, inputs = settings[starts][~failed], _identify_inputs(series.repeat[order][good], point_of)
    cycles, noise = cycles[good], series.noise[order][good].max(initial=0.0)
    whole_cycles = _RESOLUTION_CYCLES / cycles.min(initial=np.inf) if timed else 0.0
    lengths = _separate_inputs(cycles, np.ones(len(cycles)), point_of, inputs, whole_cycles)
    # A long window counts for more of the mean current, so that current times cycles is the mean charge.
    weights, amps = cycles / lengths.mean[point_of], series.current_a[order][good]
    return Points(
        kept[:, 0].astype(np.intp),
        kept[:, 1],
        kept[:, 2],
        _separate_inputs(amps, weights, point_of, inputs, _RESOLUTION_DEVIATIONS * noise),
        lengths,
        timed,
        _highest(series.shared_uncertainty[order][good], point_of, len(kept)),
        point_of,
        settings[starts][failed],
    )


def _highest(values: Floats, point_of: Integers, count: int) -> Floats:
    highest = np.zeros(count)
    np.maximum.at(highest, point_of, values)
    return highest


@dataclass(frozen=True)
class _Inputs:
    of_window: Integers
    count: int
    shared: Flags
    """The windows whose input was also run at another setting."""
    named: bool
    """False where the rows do not say which input they had. Each setting's are then numbered in order."""


def _identify_inputs(repeats: Integers, point_of: Integers) -> _Inputs:
    """Finds which input each window had: by its `repeat`, or else by its order within its setting."""

    def numbered(of_window: Integers, named: bool) -> _Inputs:
        count = int(of_window.max(initial=0)) + 1
        settings = np.bincount(np.unique(point_of * count + of_window) % count, minlength=count)
        return _Inputs(of_window, count, settings[of_window] > 1, named)

    inputs = numbered(np.unique(repeats, return_inverse=True)[1], True)
    # Repeats of which none recurs at another setting may be mere row numbers.
    if (repeats >= 0).any() and (inputs.shared.any() or not point_of.any()):
        return inputs
    return numbered(np.arange(len(point_of)) - np.searchsorted(point_of, point_of), False)


def _separate_inputs(
    values: Floats, weights: Floats, point_of: Integers, inputs: _Inputs, resolution: float
) -> Means:
    """Fits value = setting x input: by medians to find outliers, then by means without them."""
    count, outliers = int(point_of.max(initial=-1)) + 1, np.zeros(len(values), dtype=bool)
    if count == len(values) and inputs.count == 1:
        return Means(values, values, outliers, np.ones(count), Spread(), 0.0, 0)
    logs, shared = np.log(values), inputs.shared
    # An input that was run at one setting only is as slow as it is: nothing can outvote it.
    if shared.any():
        settings, ids = (np.unique(of[shared], return_inverse=True)[1] for of in (point_of, inputs.of_window))
        if not inputs.named:
            ids = np.zeros_like(ids)
        outliers[shared] = _outlier_windows(logs[shared], settings, ids)
    factors, fitted = np.ones(inputs.count), 1
    if inputs.named and shared.any():
        factors, fitted = _input_factors(logs, weights, point_of, inputs, ~outliers)
    levelled = values / factors[inputs.of_window]
    mean = group_mean(levelled, point_of, count, weights * ~outliers)
    errors = (levelled / mean[point_of] - 1)[~outliers]
    freedom = max(len(errors) - count - (fitted - 1), 0)
    scatter = math.sqrt(float(errors @ errors) / freedom * count / len(errors)) if freedom else 0.0

    ratios = values / mean[point_of]
    highest = np.maximum(_highest(ratios, point_of, count), 1)
    # A lone window that no shared input ties to the others is its own mean, and shows no spread.
    telling = ~outliers & ((shared & inputs.named) | (np.bincount(point_of)[point_of] > 1))
    resolution = max(resolution, _RESOLUTION)
    spread = find_spread(ratios[telling], point_of[telling], inputs.of_window[telling], resolution)
    return Means(mean, values, outliers, highest, spread, scatter, freedom)


def _input_factors(
    logs: Floats, weights: Floats, point_of: Integers, inputs: _Inputs, trusted: Flags
) -> tuple[Floats, int]:
    """Each input's value over the mean input's, and how many inputs the windows tell that of."""
    input_of, count, use = inputs.of_window, int(point_of.max()) + 1, inputs.shared & trusted
    input_logs = np.zeros(inputs.count)
    for _ in range(50):
        setting_logs = group_mean(logs - input_logs[input_of], point_of, count, use)
        updated = group_mean(logs - setting_logs[point_of], input_of, inputs.count, use)
        converged = np.abs(updated - input_logs).max() < 1e-10
        input_logs = updated
        if converged:
            break
    # Further inputs at one setting are compared with the shared ones there, and so speak for all settings.
    extra = ~inputs.shared & (np.bincount(point_of, use)[point_of] > 0)
    input_logs += group_mean(logs - setting_logs[point_of], input_of, inputs.count, extra)
    lengths = group_mean(weights, input_of, inputs.count, use | extra)
    factors = np.exp(input_logs) / np.average(np.exp(input_logs), weights=lengths)
    return np.where(lengths > 0, factors, 1.0), int(np.count_nonzero(lengths))


def _outlier_windows(logs: Floats, point_of: Integers, input_of: Integers) -> Flags:
    """Flags windows that stray from the others at their setting. That takes three or more."""
    voted = np.bincount(point_of)[point_of] >= 3
    residuals = logs - group_median(logs, point_of)[point_of]
    if not voted.any() or np.abs(residuals).max() < OUTLIER_SHARE / 2:
        return np.zeros(len(logs), dtype=bool)
    for _ in range(2):
        corrected = logs - group_median(residuals, input_of)[input_of]
        setting_logs = group_median(corrected, point_of)[point_of]
        residuals = logs - setting_logs
    distance = np.abs(corrected - setting_logs)
    # A third of the distances are the medians' own zeros, so the spread is read higher up.
    spread = float(np.sort(distance[voted])[int(0.75 * (voted.sum() - 1))])
    outliers = voted & (distance > max(OUTLIER_SHARE, 8 * spread))
    if len(np.unique(point_of[outliers])) > max(2, point_of.max() / 4):
        return np.zeros(len(logs), dtype=bool)  # that common, it is a slow input in a table without repeats
    outvoted = 2 * np.bincount(point_of, outliers) < np.bincount(point_of)
    return np.asarray(outliers & outvoted[point_of])
