"""The best point at each value of one limit, from one fit. Field names are the JSON keys."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby

import numpy as np
import pandas as pd

from ..document import Drawn
from ..errors import InputError
from ..mcu.description import corrections, unconfirmed_figures
from ..options import option
from .answer import DesignPoint
from .arrays import Flags
from .candidates import costs_by_condition
from .costs import worst_case
from .question import LIMIT_UNITS, Margins, Question
from .series import Dataset
from .solver import DesignSpace, find_design_space, notes_on, refuse_unknown, refuse_unused_sleep

# A limit that can vary -> a value of it that rules nothing out.
LOOSEST = {"energy": 1e29, "deadline": 1e29, "power": 1e29, "throughput": 1e-29}
_PAST_BINDING, _LEAST_SPAN, _SPAN_OF_RATES = 1.2, 2.0, 20.0


@dataclass(frozen=True)
class BestAtLimit:
    limit: float
    best: DesignPoint | None


@dataclass(frozen=True)
class Exploration(Drawn):
    feasible: bool
    """Whether any of the values can be met."""
    source: str
    operation: str | None
    task: str | None
    vary: str
    objective: str
    limits: dict[str, float]
    """Those that stay the same."""
    margins: Margins
    counts_boot: bool
    points: tuple[BestAtLimit, ...]
    """By rising limit."""
    notes: tuple[str, ...]
    unconfirmed: tuple[str, ...]
    corrected_from: tuple[str, ...]
    space: DesignSpace = field(repr=False, compare=False, metadata={"json": False})

    def stretches(self) -> list[list[BestAtLimit]]:
        """Splits the points wherever the best variant, supply or core level changes."""

        def choice(point: BestAtLimit) -> object:
            return point.best and (point.best.label, point.best.supply_v, point.best.core_level)

        return [list(points) for _, points in groupby(self.points, choice)]


def loose_space(dataset: Dataset, question: Question, vary: str) -> DesignSpace:
    """Finds the design space with the varied limit so loose that it rules nothing out."""
    return find_design_space(dataset, _with_limit(question, vary, LOOSEST[vary]))


def around_question(space: DesignSpace, count: int) -> Exploration:
    """Varies a question's own limit, whose value is among the points, or else a deadline."""
    limits = space.question.limits
    vary = next((name for name in LOOSEST if name in limits), "deadline")
    loose = replace(space, question=_with_limit(space.question, vary, LOOSEST[vary]))
    given = [limits[vary]] if vary in limits else []
    ends = [*_default_range(loose, vary), *given]
    return _at_values(loose, vary, [*np.geomspace(min(ends), max(ends), count), *given])


def vary_limit(
    loose: DesignSpace, vary: str, start: float | None, stop: float | None, count: int
) -> Exploration:
    """Answers the question at `count` values of the limit. An end that is None is found from the data."""
    refuse_unused_sleep(loose)
    return _at_values(loose, vary, np.geomspace(*_ends(loose, vary, start, stop), count).tolist())


def _at_values(loose: DesignSpace, vary: str, limits: Sequence[float]) -> Exploration:
    question, values = loose.question, np.unique(limits).tolist()
    points = []
    for value, space in zip(values, _spaces(loose, vary, values), strict=True):
        try:
            refuse_unknown(space)
        except InputError as error:
            raise InputError(f"With {option(vary, f'{value:.4g} {LIMIT_UNITS[vary]}')}: {error}") from None
        best = space.least(space.feasible())
        points.append(BestAtLimit(value, None if best is None else space.point(best)))
    winners = {point.best.label for point in points if point.best}
    shown = [job for job in loose.jobs if job.label in winners] or loose.jobs
    return Exploration(
        feasible=bool(winners),
        source=", ".join(dict.fromkeys(job.design.source for job in shown)),
        operation=loose.selection.operation,
        task=loose.selection.task,
        vary=vary,
        objective=loose.question.objective,
        limits={name: value for name, value in question.limits.items() if name != vary},
        margins=question.margins,
        counts_boot=loose.selection.counts_boot,
        points=tuple(points),
        notes=notes_on(loose, shown),
        unconfirmed=unconfirmed_figures(job.mcu for job in loose.jobs),
        corrected_from=corrections(job.mcu for job in shown),
        space=loose,
    )


def _with_limit(question: Question, limit: str, value: float) -> Question:
    return replace(question, limits=question.limits | {limit: value})


def _spaces(loose: DesignSpace, vary: str, values: Sequence[float]) -> Iterator[DesignSpace]:
    """The design space at each value. Only a rate changes what the candidates cost, through their sleep."""
    questions = (_with_limit(loose.question, vary, value) for value in values)
    if vary != "throughput":
        yield from (replace(loose, question=question) for question in questions)
        return
    by_condition = costs_by_condition(loose.jobs, loose.question)
    columns = {name: loose.column(name) for name in loose.candidates.columns}
    for question in questions:
        priced = columns | worst_case(by_condition, question, columns["supply_v"])
        yield replace(loose, question=question, candidates=pd.DataFrame(priced, copy=False))


def _ends(loose: DesignSpace, vary: str, start: float | None, stop: float | None) -> tuple[float, float]:
    if start and stop:
        return start, stop
    low, high = _default_range(loose, vary)
    if start:
        return start, max(high, start * _LEAST_SPAN)
    if stop:
        return min(low, stop / _LEAST_SPAN), stop
    return low, high


def _default_range(loose: DesignSpace, vary: str) -> tuple[float, float]:
    """Finds the default range: from the tightest value that can be met to where the answer stops changing.

    It spans a factor of two at least, and of twenty for a rate. The lower end comes first.
    """
    if not loose.selectable.any():
        raise InputError("No setting in the data both worked and is legal for the chip. Sweep others.")
    if vary == "throughput":
        fastest = _greatest_rate(loose)
        return fastest / _SPAN_OF_RATES, fastest
    among, needs = _feasible_or_all(loose), loose.needs(vary)
    tightest, unbound = float(needs[among].min()), float(needs[loose.least(among) or 0])
    return tightest, max(unbound * _PAST_BINDING, tightest * _LEAST_SPAN)


def _greatest_rate(loose: DesignSpace) -> float:
    """Finds the highest rate that the latency and any power limit allow. An energy limit sets no such top."""
    question, rates = loose.question, loose.needs("throughput")
    limits = {name: value for name, value in question.limits.items() if name not in ("energy", "power")}
    among = _feasible_or_all(replace(loose, question=replace(question, limits=limits)))
    if "power" in question.limits:
        asleep_w = loose.column("supply_v") * loose.column("sleep_bound_a")
        job_j = loose.column("energy_bound_j") + question.extra_energy_j
        above_sleep_j = job_j - asleep_w * loose.column("latency_s")
        affordable = (question.limits["power"] - asleep_w) / np.maximum(above_sleep_j, 1e-30)
        if (affordable[among] > 0).any():
            rates = np.minimum(rates, affordable)
    return float(rates[among].max())


def _feasible_or_all(space: DesignSpace) -> Flags:
    """Flags the feasible candidates, or all that can be chosen where the other limits cannot be met."""
    feasible = space.feasible()
    return feasible if feasible.any() else space.selectable
