"""Array types, and the few statistics that the tuner needs."""

import math
from functools import cache
from statistics import NormalDist
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Integers = NDArray[np.intp]
Flags = NDArray[np.bool_]


def group_mean(values: Floats, groups: Integers, count: int, weights: Flags | Floats | None = None) -> Floats:
    """The weighted mean of each group's values; zero for a group with no weight."""
    weights = np.ones(len(values)) if weights is None else weights.astype(float)
    totals, sizes = np.bincount(groups, values * weights, count), np.bincount(groups, weights, count)
    return np.asarray(totals / np.where(sizes > 0, sizes, 1), dtype=float)


def group_median(values: Floats, groups: Integers) -> Floats:
    """The median of each group's values. Groups are numbered from zero, and none is empty."""
    ordered = values[np.lexsort((values, groups))]
    sizes = np.bincount(groups)
    starts = np.cumsum(sizes) - sizes
    return np.asarray((ordered[starts + (sizes - 1) // 2] + ordered[starts + sizes // 2]) / 2)


def root_mean_square(values: Floats) -> float:
    return math.sqrt(float(values @ values) / len(values)) if len(values) else math.nan


def equal_runs(*keys: NDArray[Any]) -> list[Integers]:
    """Splits the indices of sorted arrays wherever one of them changes."""
    changes = np.flatnonzero(np.any([key[1:] != key[:-1] for key in keys], axis=0)) + 1
    return np.split(np.arange(len(keys[0])), changes) if len(keys[0]) else []


def runs_of(flags: Flags) -> list[tuple[int, int]]:
    """The first and last index of each run of true values."""
    edges = np.flatnonzero(np.diff(flags, prepend=False, append=False))
    return list(zip(edges[::2].tolist(), (edges[1::2] - 1).tolist(), strict=True))


@cache
def t_quantile(probability: float, degrees_of_freedom: float) -> float:
    """The quantile of Student's t, or of the normal distribution where there are no degrees of freedom."""
    if not 0 < degrees_of_freedom < math.inf:
        return NormalDist().inv_cdf(probability)
    from scipy.special import stdtrit  # slow to import, and only fitted bounds need it

    return float(stdtrit(degrees_of_freedom, probability))
