"""Every setting that the data cover and the chip allows, with its cost and the margins on that."""

import math
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..mcu import Mcu
from .arrays import Flags, Floats, Integers
from .costs import Columns, condition_costs, worst_case
from .estimates import estimate
from .jobs import FittedJob
from .model import Model
from .question import Question
from .series import NO_LEVEL

_FINE_STEP = 0.002
"""Between the clocks at which fits are read when the chip's own clocks are unknown or too many."""
_MOST_CLOCKS = 5000


class _PricedSweep(NamedTuple):
    """A job at one level and supply. `block` has only the `kept` of the clocks that the others have."""

    block: Columns
    by_condition: list[Columns]
    covered: Flags
    kept: Flags


def list_candidates(jobs: Sequence[FittedJob], question: Question) -> pd.DataFrame:
    """Lists the candidates: a row a setting, by job, core level, supply and clock.

    `job` indexes `jobs`. Only `selectable` rows may be shipped. The others are there for ranges and
    figures: clocks between those that the chip is known to make, and failed settings, whose costs are NaN.
    `segment` is equal along one fit. Bounds include the margins; totals include sleep and extra energy.
    """
    return as_candidates(
        [each.block for i, job in enumerate(jobs) for each in _priced_sweeps(i, job, question)]
    )


def costs_by_condition(jobs: Sequence[FittedJob], question: Question) -> list[Columns]:
    """The candidates' costs under each condition, from which `worst_case` prices any period.

    A job that has fewer conditions than another repeats its own.
    """
    sweeps = [each for index, job in enumerate(jobs) for each in _priced_sweeps(index, job, question)]

    def column(condition: int, name: str) -> Floats:
        parts = []
        for _, by_condition, covered, kept in sweeps:
            parts.append(np.where(covered, by_condition[condition % len(by_condition)][name], np.nan)[kept])
        return np.concatenate(parts)

    most = max(len(job.conditions) for job in jobs)
    return [{name: column(index, name) for name in sweeps[0].by_condition[0]} for index in range(most)]


def as_candidates(blocks: Sequence[Columns]) -> pd.DataFrame:
    columns = {name: np.concatenate([block.pop(name) for block in blocks]) for name in list(blocks[0])}
    return pd.DataFrame(columns, copy=False)


def _priced_sweeps(index: int, job: FittedJob, question: Question) -> Iterator[_PricedSweep]:
    for level, supply_v in _sweeps_tried(job):
        tried = [[_tried(model, level, supply_v) for model in models] for models in job.conditions]
        every = [clocks for terms in tried for clocks in terms]
        measured = np.sort(np.concatenate([good for good, _, _ in every]))
        failed = np.concatenate([bad for _, bad, _ in every])
        made = _clocks_made(job.mcu, measured[0], measured[-1]) if len(measured) else measured
        clocks = np.sort(np.concatenate((measured, failed, made)))
        clocks = clocks[np.append(True, clocks[1:] != clocks[:-1])]

        estimates = [
            [estimate(model, level, supply_v, clocks, question.margins) for model in models]
            for models in job.conditions
        ]
        levels, covered = legal_levels(job, question, level, supply_v, clocks)
        by_condition = condition_costs(job, question.margins, estimates, supply_v, clocks, levels)
        block = worst_case(by_condition, question, supply_v)
        covered &= np.isfinite(block["total_bound_j"])
        selectable = np.ones(len(clocks), dtype=bool)
        for good, bad, doubtful in every:
            covered &= ~_beside_failure(clocks, good, bad)
            selectable &= ~_among(clocks, doubtful)
        in_full = [np.all([_among(clocks, good) for good, _, _ in terms], axis=0) for terms in tried]
        is_measured = np.any(in_full, axis=0)
        segment = 1 + np.sum([term.segment for terms in estimates for term in terms], axis=0)
        selectable &= covered & _can_be_set(job.mcu, clocks, made, is_measured, np.where(covered, segment, 0))

        for values in block.values():
            if values.dtype == float:
                values[~covered] = np.nan
        block |= {"job": np.full(len(clocks), index), "supply_v": np.full(len(clocks), supply_v)}
        block |= {"frequency_hz": clocks, "core_level": levels, "segment": segment}
        block |= {"measured": is_measured, "selectable": selectable}
        kept = covered | _among(clocks, failed)
        if not kept.all():
            block = {name: values[kept] for name, values in block.items()}
        yield _PricedSweep(block, by_condition, covered, kept)


def _sweeps_tried(job: FittedJob) -> list[tuple[int, float]]:
    """Lists each level and supply that was tried, even one at which every clock failed."""
    sweeps: set[tuple[int, float]] = set()
    for points in (model.points for model in job.every_model):
        sweeps.update(zip(points.level.tolist(), points.supply_v.tolist(), strict=True))
        sweeps.update((int(level), supply_v) for level, supply_v, _ in points.failed.tolist())
    return sorted(sweeps)


def _tried(model: Model, level: int, supply_v: float) -> tuple[Floats, Floats, Floats]:
    """The clocks that gave readings, those that failed, and those with a doubtful reading."""
    points, failed = model.points, model.points.failed
    here = (points.level == level) & (points.supply_v == supply_v)
    same_level = (failed[:, 0] == level) | (failed[:, 0] == NO_LEVEL) | (level == NO_LEVEL)
    bad = failed[same_level & (failed[:, 1] == supply_v), 2]
    return points.frequency_hz[here], bad, points.frequency_hz[here & model.doubtful]


def _among(clocks: Floats, members: Floats) -> Flags:
    """Flags the clocks that are `members`. They are sorted and hold every member, so this beats `np.isin`."""
    flags = np.zeros(len(clocks), dtype=bool)
    flags[np.searchsorted(clocks, members)] = True
    return flags


def _beside_failure(clocks: Floats, good: Floats, bad: Floats) -> Flags:
    """Flags each failed clock, and those between it and its good neighbours: none is known to work."""
    if not len(bad):
        return np.zeros(len(clocks), dtype=bool)
    in_failed_gap = np.isin(np.searchsorted(good, clocks), np.searchsorted(good, bad))
    return np.asarray((in_failed_gap & ~_among(clocks, good)) | _among(clocks, bad))


@cache
def _fine_clocks(low_hz: float, high_hz: float) -> Floats:
    """Lists round clocks between two, a fifth of a percent apart."""
    powers = np.arange(math.floor(math.log(low_hz) / _FINE_STEP), math.log(high_hz) / _FINE_STEP + 1)
    clocks = np.exp(powers * _FINE_STEP)
    unit = 10 ** (np.floor(np.log10(clocks)) - 3)
    clocks = np.round(clocks / unit) * unit
    return np.asarray(clocks[(clocks >= low_hz) & (clocks <= high_hz)])


def _clocks_made(mcu: Mcu | None, low_hz: float, high_hz: float) -> Floats:
    if mcu is None or mcu.clock.is_continuous:
        return _fine_clocks(low_hz, high_hz)
    reference = mcu.clock.reference
    if not reference:
        return np.array(mcu.clock.between(low_hz, high_hz), dtype=float)
    if high_hz - low_hz > _MOST_CLOCKS * reference:
        return np.round(_fine_clocks(low_hz, high_hz) / reference) * reference
    multipliers = np.arange(math.ceil(low_hz / reference), math.floor(high_hz / reference) + 1)
    return np.asarray(multipliers * reference, dtype=float)


def _can_be_set(mcu: Mcu | None, clocks: Floats, made: Floats, measured: Flags, segment: Integers) -> Flags:
    """Flags the clocks that the chip can make. Of an unknown chip, those are the measured ones."""
    if mcu is None:
        return measured
    if mcu.clock.is_continuous:
        return np.ones(len(clocks), dtype=bool)
    makeable = _among(clocks, made)
    if reference := mcu.clock.reference:
        makeable |= clocks % reference == 0
    # A lone point at a clock that the file does not list was still run, from some other source.
    return np.asarray(makeable | (measured & (np.bincount(segment, makeable)[segment] == 0)))


def legal_levels(
    job: FittedJob, question: Question, level: int, supply_v: float, clocks: Floats
) -> tuple[Integers, Flags]:
    """Each clock's level, the lowest legal one where the table gives none, and whether the clock is legal."""
    levels, legal = _legal_on(job.mcu, question, level, supply_v, clocks)
    for models in job.conditions[1:]:
        legal &= _legal_on(models[0].series.mcu, question, level, supply_v, clocks)[1]
    return levels, legal


def _legal_on(
    mcu: Mcu | None, question: Question, level: int, supply_v: float, clocks: Floats
) -> tuple[Integers, Flags]:
    levels = np.full(len(clocks), level)
    if mcu is None:
        return levels, np.ones(len(clocks), dtype=bool)
    fastest = clocks * (1 + question.margins.clock_tolerance(mcu))
    legal = np.zeros(len(clocks), dtype=bool)
    for choice in reversed(mcu.levels):
        if choice.level is None or level in (NO_LEVEL, choice.level):
            allowed = fastest <= choice.max_frequency_hz(supply_v)
            legal |= allowed
            if choice.level is not None:
                levels[allowed] = choice.level
    return levels, legal & (clocks >= mcu.clock.minimum) & (supply_v <= mcu.max_supply)
