"""Chooses among the candidates: the best point, what binds it, and what would do when nothing fits."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..errors import InputError
from ..mcu.description import corrections, unconfirmed_figures
from ..options import option
from ..sizes import SIZES, Size
from ..units import format_quantity
from .answer import Answer, DesignPoint, Pacing, Relaxation, design_point
from .arrays import Flags, Floats, Integers, equal_runs
from .candidates import list_candidates
from .jobs import UNNAMED, FittedJob, Selection, missing_for, select_jobs
from .notes import job_notes
from .question import Question
from .ranges import feasible_ranges
from .ranking import doubt_of, rank_chips
from .series import SAME_SUPPLY, Dataset, as_level
from .unmeasured import best_case_candidates, missing_of, settings_of

ROUNDING = 1e-9
"""A limit is met by a value this little above it: the excess is the arithmetic's, not the chip's."""
_WORTH_KNOWING = 0.01
"""An unmeasured setting that could gain no more than this does not stand in the way of an answer."""
_NEARLY, _MUCH_FASTER = 1.005, 1.5
# Limits on what a design is, whatever its setting.
_DESIGN_COLUMNS = {"security": "security_bits"} | {name: size.column for name, size in SIZES.items()}
_BOUND_COLUMNS = {
    "energy": "total_bound_j",
    "power": "power_bound_w",
    "deadline": "latency_bound_s",
    "period": "latency_bound_s",
    "supply": "supply_v",
}


@dataclass(frozen=True)
class DesignSpace:
    """The candidates of a question, and how each stands against its limits."""

    question: Question
    selection: Selection
    candidates: pd.DataFrame
    missing: pd.DataFrame = field(default_factory=pd.DataFrame)
    """What the runs were to measure for this question, and have not."""

    @cached_property
    def best_case(self) -> "DesignSpace":
        """The missing settings, each at the least that it could cost."""
        jobs = self.jobs if len(self.missing) else ()
        return self.best_case_of({index: missing_of(job, self.missing) for index, job in enumerate(jobs)})

    def best_case_of(self, settings: Mapping[int, pd.DataFrame]) -> "DesignSpace":
        rows = best_case_candidates(self.jobs, self.question, self.candidates, settings)
        return DesignSpace(self.question, self.selection, rows)

    @property
    def jobs(self) -> Sequence[FittedJob]:
        return self.selection.jobs

    @property
    def chips(self) -> list[str | None]:
        return [job.design.mcu for job in self.jobs]

    @property
    def selectable(self) -> Flags:
        return self._columns["selectable"]

    def column(self, name: str) -> Floats:
        return self._columns[name]

    @cached_property
    def _columns(self) -> dict[str, NDArray[Any]]:
        return {str(name): column.to_numpy() for name, column in self.candidates.items()}

    def by_job(self, among: Flags) -> list[tuple[FittedJob, Integers]]:
        """Each job that has any of the flagged candidates, with their indices."""
        indices = np.flatnonzero(among)
        job_of = self.column("job")[indices]
        return [(self.jobs[job_of[run[0]]], indices[run]) for run in equal_runs(job_of)]

    def point(self, index: int) -> DesignPoint:
        row = {name: values[index].item() for name, values in self._columns.items()}
        return design_point(self.jobs[row["job"]], self.question, row)

    def needs(self, limit: str) -> Floats:
        """The value of the limit that each candidate would just meet."""
        if limit in _DESIGN_COLUMNS:
            sizes = np.array([job.size(_DESIGN_COLUMNS[limit]) for job in self.jobs], dtype=float)
            if limit in SIZES and (other := SIZES[limit].counts_too):
                sizes += [job.size(other) or 0 for job in self.jobs]
            return np.asarray(sizes[self._columns["job"]])
        if limit == "throughput":
            return 1 / np.maximum(self.column("latency_bound_s"), 1e-30)
        return self.column(_BOUND_COLUMNS[limit])

    @cached_property
    def excess(self) -> dict[str, Floats]:
        """For each limit, each candidate's ratio to it: above one is a miss, and unknown is infinite."""
        ratios = {}
        for limit, given in self.question.limits.items():
            ratio = self.needs(limit) / given
            if limit == "supply":
                ratio = np.where(np.abs(ratio - 1) <= SAME_SUPPLY, 0.0, np.maximum(ratio, 1 / ratio))
            elif limit in ("throughput", "security"):
                ratio = 1 / np.maximum(ratio, ROUNDING)
            ratios[limit] = np.where(np.isnan(ratio), np.inf, ratio)
        return ratios

    def worst_excess(self, without: str | None = None) -> Floats:
        """Each candidate's highest ratio to a limit, leaving out the limit `without`."""
        worst = np.where(np.isnan(self.column("energy_j")), np.inf, 0.0)
        for limit, ratio in self.excess.items():
            if limit != without:
                worst = np.maximum(worst, ratio)
        return worst

    def feasible(self, without: str | None = None) -> Flags:
        return np.asarray(self.selectable & (self.worst_excess(without) <= 1 + ROUNDING))

    def least(self, among: Flags | Integers, *values: Floats) -> int | None:
        """The candidate with the least of the first values. Later ones, then the objective, settle ties."""
        indices = np.flatnonzero(among) if among.dtype == bool else among.astype(np.intp)
        if not len(indices):
            return None
        for value in (*values, *self._objectives):
            least = value[indices].min()
            indices = indices[value[indices] <= least + abs(least) * ROUNDING]
        return int(indices[0])

    @cached_property
    def _objectives(self) -> tuple[Floats, Floats]:
        energy, latency = self.column("total_energy_j"), self.column("latency_s")
        return (energy, latency) if self.question.objective == "energy" else (latency, energy)

    def binds(self, limit: str, best: int) -> bool:
        """Whether a better candidate could be chosen without the limit."""
        objective = self._objectives[0]
        return bool(objective[self.feasible(limit)].min() < objective[best] * (1 - ROUNDING))

    def pareto(self, among: Flags) -> pd.DataFrame:
        indices = np.flatnonzero(among)
        energy, latency = self.column("total_energy_j")[indices], self.column("latency_s")[indices]
        # Single precision makes the latencies of one clock at two supplies equal, as they should be.
        order = np.lexsort((energy, latency.astype(np.float32)))
        cheapest_before = np.minimum.accumulate(np.append(np.inf, energy[order]))[:-1]
        rows = self.candidates.iloc[indices[order[energy[order] < cheapest_before * (1 - ROUNDING)]]]
        jobs = [self.jobs[index] for index in rows["job"]]
        names = [(job.label, job.design.variant, job.design.curve, job.design.mcu) for job in jobs]
        front = pd.DataFrame(names, columns=["label", "variant", "curve", "mcu"], dtype=object)
        for name in ("supply_v", "frequency_hz", "core_level", "energy_j", "total_energy_j", "latency_s"):
            front[name] = rows[name].to_numpy()
        return front.assign(core_level=np.array(list(map(as_level, rows["core_level"])), dtype=object))


def find_design_space(dataset: Dataset, question: Question) -> DesignSpace:
    """Fits the data and prices every candidate. It refuses a limit of which the data say nothing."""
    selection = select_jobs(dataset, question)
    for limit, column in _DESIGN_COLUMNS.items():
        if limit in question.limits and all(job.size(column) is None for job in selection.jobs):
            raise InputError(
                f"{option(limit)} needs a '{column}' column, and the rows of "
                f"{selection.operation or 'this job'} have none. Add it, or leave out {option(limit)}."
            )
    candidates = list_candidates(selection.jobs, question)
    space = DesignSpace(question, selection, candidates, missing_for(dataset, question, selection))
    if "supply" in question.limits and len(space.candidates) and space.excess["supply"].min() > 0:
        measured = ", ".join(format_quantity(volts, "V") for volts in np.unique(space.column("supply_v")))
        raise InputError(
            f"Nothing usable was measured at {format_quantity(question.limits['supply'], 'V')}, and "
            f"no answer goes beyond the data. Choose from {measured}, or measure that supply."
        )
    return space


def refuse_unknown(space: DesignSpace) -> None:
    """Refuses a question whose answer may lie among the settings that a run has not measured."""
    _refuse_partly_measured(space)
    if not len(space.missing):
        return
    unstarted = space.missing[~space.missing["variant"].isin([job.design.variant for job in space.jobs])]
    if len(unstarted):
        run, wanted = unstarted["run"].iloc[0], ", ".join(unstarted["variant"].unique()[:3])
    elif found := _promising(space, space.best_case):
        job, wanted = found
        run = missing_of(job, space.missing)["run"].iloc[0]
    else:
        return
    raise InputError(
        f"{run} cannot answer this: it is unfinished, or was made for another question. It has not measured "
        f"{wanted}, which may {'be better' if space.feasible().any() else 'meet the limits'}. "
        f"Run its sweep again, in full or with {option('adaptive', True)} and these limits."
    )


def _refuse_partly_measured(space: DesignSpace) -> None:
    """Refuses to call a question infeasible, or to split rows by a remark, where conditions lack settings."""
    is_feasible = space.feasible().any()
    for index, job in enumerate(space.jobs):
        conditions = [dict(models[0].series.design.condition) for models in job.conditions]
        if len(conditions) == 1 or (is_feasible and all(all(each.values()) for each in conditions)):
            continue
        if found := _promising(space, space.best_case_of({index: settings_of(job)})):
            name = next(iter(conditions[0]))
            raise InputError(
                f"Not every value of {', '.join(conditions[0])} has rows for {found[1]}, which may be the "
                f"answer. Measure that, or give {option('ignore', name)} if it does not affect the energy."
            )


def _promising(space: DesignSpace, best_case: DesignSpace) -> tuple[FittedJob, str] | None:
    """Finds a job with missing settings that could beat the best known one, and names the first of them."""
    promising, best = best_case.feasible(), space.least(space.feasible())
    if best is not None:
        objective = "total_energy_j" if space.question.objective == "energy" else "latency_s"
        promising &= best_case.column(objective) < space.column(objective)[best] * (1 - _WORTH_KNOWING)
    if not promising.any():
        return None
    job, among = best_case.by_job(promising)[0]
    supplies = best_case.column("supply_v")[among]
    clocks = best_case.column("frequency_hz")[among][supplies == supplies.min()]
    span = " to ".join(dict.fromkeys(format_quantity(hz, "Hz", 4) for hz in (clocks.min(), clocks.max())))
    name = "" if job.label == UNNAMED else f"{job.label} at "
    return job, f"{name}{format_quantity(supplies.min(), 'V')} and {span}"


def refuse_unused_sleep(space: DesignSpace) -> None:
    if space.question.sleep is not None and space.question.period_s is None and not space.selection.wait_s:
        raise InputError(
            f"{option('sleep')} fills the time between jobs. "
            f"Give {option('period')} or {option('throughput')} as well."
        )


def answer_question(space: DesignSpace) -> Answer:
    """Finds the best point, or the nearest and what would make it feasible."""
    refuse_unused_sleep(space)
    question, feasible = space.question, space.feasible()
    best, job_of = space.least(feasible), space.column("job")
    nearest = best if best is not None else _nearest(space)
    shown = space.jobs if nearest is None else [space.jobs[job_of[nearest]]]
    winners = {job.label: space.least(among) or 0 for job, among in space.by_job(feasible)}
    could_fit = [job.label for job, _ in space.best_case.by_job(space.best_case.feasible())]
    undecided = tuple(label for label in could_fit if label not in winners)
    possible = {*winners, *undecided}
    infeasible = tuple(job.label for job in space.jobs if job.label not in possible)
    answer = Answer(
        feasible=best is not None,
        source=", ".join(dict.fromkeys(job.design.source for job in shown)),
        operation=space.selection.operation,
        objective=question.objective,
        limits=question.limits,
        margins=question.margins,
        counts_boot=space.selection.counts_boot,
        extra_energy_j=question.extra_energy_j,
        notes=notes_on(space, shown),
        unconfirmed=unconfirmed_figures(job.mcu for job in space.jobs),
        corrected_from=corrections(job.mcu for job in shown),
        task=space.selection.task,
        missed_limits=_missed_limits(space, infeasible),
        pareto=space.pareto(feasible),
    )
    if nearest is None:
        return answer
    answer = replace(answer, infeasible_variants=infeasible, undecided_variants=undecided)
    if best is None:
        return _with_remedies(answer, space, nearest)

    of_best = feasible & (job_of == job_of[best])
    by_variant = {label: space.point(index) for label, index in winners.items()}

    def best_by(name: str) -> dict[str, DesignPoint]:
        groups: dict[str, list[int]] = {}
        for label, point in by_variant.items():
            if value := getattr(point, name):
                groups.setdefault(str(value), []).append(winners[label])
        return {value: space.point(space.least(np.array(among)) or 0) for value, among in groups.items()}

    chosen, by_chip, mcu = space.point(best), best_by("mcu"), space.jobs[job_of[best]].mcu
    ranking = rank_chips(by_chip, chosen, mcu, question.objective)
    return replace(
        answer,
        best=chosen,
        nearly_as_cheap=_nearly_as_cheap(space, of_best, best),
        binding=tuple(limit for limit in question.limits if space.binds(limit, best)),
        by_curve=best_by("curve"),
        by_security=best_by("security_bits"),
        by_chip=by_chip,
        ranking=ranking,
        tied_chips=tuple(chip.mcu for chip in ranking if chip.tied),
        tie_allowance=doubt_of(chosen, mcu) if ranking[1:] and question.objective == "energy" else None,
        by_variant=by_variant,
        ranges=tuple(feasible_ranges(space.jobs, space.candidates, space.worst_excess() / (1 + ROUNDING))),
        pacing=_pacing(space, of_best) if question.period_s else None,
    )


def _nearly_as_cheap(space: DesignSpace, among: Flags, best: int) -> DesignPoint | None:
    energy, latency = space.column("total_energy_j"), space.column("latency_s")
    close = among & (energy <= energy[best] * _NEARLY) & (latency <= latency[best] / _MUCH_FASTER)
    fastest = space.least(close, latency)
    return None if fastest is None else space.point(fastest)


def _missed_limits(space: DesignSpace, infeasible: Sequence[str]) -> dict[str, tuple[str, ...]]:
    missed: dict[str, tuple[str, ...]] = dict.fromkeys(infeasible, ())
    for job, among in space.by_job(space.selectable):
        if job.label in missed:
            least = {limit: ratios[among].min() for limit, ratios in space.excess.items()}
            missed[job.label] = tuple(limit for limit, ratio in least.items() if ratio > 1 + ROUNDING)
    return missed


def _nearest(space: DesignSpace) -> int | None:
    """Finds the candidate whose worst miss is smallest, within supply, security and sizes if any is."""
    worst = space.worst_excess()
    among = strict = space.selectable & np.isfinite(worst)
    for limit in space.excess.keys() & {"supply", *_DESIGN_COLUMNS}:
        strict = strict & (space.excess[limit] <= 1)
    return space.least(strict if strict.any() else among, worst)


def _with_remedies(answer: Answer, space: DesignSpace, nearest: int) -> Answer:
    relaxations = []
    for limit, given in space.question.limits.items():
        excess = space.excess[limit]
        index = space.least(space.feasible(limit) & np.isfinite(excess), excess)
        if index is not None:
            relaxations.append(Relaxation(limit, given, float(space.needs(limit)[index]), space.point(index)))
    missed = [limit for limit, excess in space.excess.items() if excess[nearest] > 1 + ROUNDING]
    needs = {limit: float(space.needs(limit)[nearest]) for limit in missed}
    return replace(answer, nearest=space.point(nearest), nearest_needs=needs, relaxations=tuple(relaxations))


def _pacing(space: DesignSpace, among: Flags) -> Pacing:
    clock = space.column("frequency_hz")
    return Pacing(space.point(space.least(among, -clock) or 0), space.point(space.least(among, clock) or 0))


def notes_on(space: DesignSpace, shown: Sequence[FittedJob]) -> tuple[str, ...]:
    """What a reader of an answer about the `shown` jobs should know."""
    notes = list(space.selection.notes)
    for job in shown:
        notes += job_notes(job, space.question.margins)
    failed = sum(len(model.points.failed) for job in space.jobs for model in job.every_model)
    if failed:
        notes.append(
            f"Settings that failed or gave no reading ({failed}) are never chosen, nor clocks beside them."
        )
    if len(space.best_case.candidates):
        notes.append(
            f"{len(space.best_case.candidates):,} planned settings lie beyond what was measured. "
            "Ranges, the front and other variants' best leave them out."
        )
    if not space.selectable.any():
        notes.append("No setting in the data both worked and is legal for the chip.")
    levels = sorted({bits for job in space.jobs if (bits := job.size("security_bits"))})
    if len(levels) > 1 and "security" not in space.question.limits:
        notes.append(
            f"The choices have from {levels[0]} to {levels[-1]} bits of security. "
            f"State the level that you need with {option('security')}."
        )
    for name, size in SIZES.items():
        if size.counts_too and name in space.question.limits:
            notes += _notes_on_parts(size, size.counts_too, space, shown)
    return tuple(dict.fromkeys(notes))


def _notes_on_parts(size: Size, other: str, space: DesignSpace, shown: Sequence[FittedJob]) -> list[str]:
    """Says what a limit on two sizes together has counted."""
    notes = [size.note] if any(job.size(other) is None for job in space.jobs) else []
    label = next(each.label.lower() for each in SIZES.values() if each.column == other)
    for job in shown[:1]:
        own, added = job.size(size.column), job.size(other)
        if own is not None and added is not None:
            notes.append(
                f"The limit on {size.label} counts {own:,} {size.unit} and {added:,} {size.unit} of {label}, "
                "the most that a measured input took."
            )
    return notes
