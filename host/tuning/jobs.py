"""Picks the rows that a question is about, and fits them: a job for each design."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ..columns import BOOT, FIRMWARE_FAILURES, Status
from ..errors import InputError, suggest
from ..mcu import Mcu
from ..operations import default_operation
from ..options import first_few, option
from .arrays import Flags
from .elliptic_curves import curve_name
from .fitting import fit_series
from .mixes import Mix, read_mix
from .model import Model
from .outranking import without_outranked
from .question import Question
from .series import Dataset, Design, Series, column_numbers, condition_text, split_series
from .sleep import Sleep, chosen_sleep, restarts

UNNAMED = "unnamed"
_ALL_WRONG = "Every result of {} was wrong. Mend the firmware or its check."


@dataclass(frozen=True)
class FittedJob:
    """A design, with a model for each operation in the sum. They all run at one setting."""

    design: Design
    label: str
    conditions: tuple[tuple[Model, ...], ...]
    """The models for each board or temperature, the dearest first."""
    sleep: Sleep
    """Between jobs, and in waits."""
    length_is_stated: bool
    """The user gave its cycles, which then hold for every input."""
    sets_own_clock: bool
    counts: tuple[int, ...]
    """How often the operation of each model runs."""
    wait_s: float
    """The time that it spends asleep between its operations."""
    warnings: tuple[str, ...] = ()
    """Those that came with its rows."""

    @property
    def models(self) -> tuple[Model, ...]:
        return self.conditions[0]

    @property
    def every_model(self) -> list[Model]:
        return [model for models in self.conditions for model in models]

    @property
    def mcu(self) -> Mcu | None:
        return self.models[0].series.mcu

    def size(self, name: str) -> int | None:
        """The first operation's security level, and the largest of any other size."""
        sizes = [size for model in self.every_model if (size := model.series.sizes[name]) is not None]
        if not sizes:
            return None
        return sizes[0] if name == "security_bits" else max(sizes)


@dataclass(frozen=True)
class Selection:
    operation: str | None
    jobs: tuple[FittedJob, ...]
    counts_boot: bool
    notes: tuple[str, ...]
    task: str | None
    wait_s: float


# Condition -> operation -> its rows.
_Found = dict[tuple[tuple[str, str], ...], dict[str | None, Series]]


def select_jobs(dataset: Dataset, question: Question) -> Selection:
    """Picks the rows that may compete in a question, and fits a job for each design among them."""
    rows, notes = competing_rows(dataset, question), []
    if not is_published(dataset.table)[rows].any() and is_published(dataset.table).any():
        notes.append("Published rows are not among the choices: they are only drawn beside the others.")
    available = Dataset(dataset.table[rows]).values("operation")
    mix = _mix(question.operation, available)
    terms = list(mix.counts)
    may_boot = bool(question.boot or question.counts_sleep) and BOOT not in terms
    if question.boot and BOOT not in available:
        raise InputError(
            f'{option("boot", True)} needs rows of the operation "boot". Add it to the sweep\'s operations.'
        )
    if available:
        if question.operation is None and (others := lacking(dataset.table[rows], terms[0])):
            choices = ", ".join(name for name in available if name not in (*terms, BOOT))
            notes.append(
                f"Variants without {terms[0]} ({others}) do not compete. "
                f"{option('operation')} also takes {choices}."
            )
        rows = rows & dataset.table["operation"].isin([*terms, BOOT] if may_boot else terms).to_numpy()
    rows = _of_one_task(dataset.table, rows, question.task)

    series, outranked = without_outranked(split_series(dataset, rows))
    by_design: dict[Design, _Found] = {}
    for one in series:
        conditions = by_design.setdefault(replace(one.design, condition=()), {})
        conditions.setdefault(one.design.condition, {})[one.operation] = one
    for design, found in list(by_design.items()):
        if not any(operations.keys() & set(terms) for operations in found.values()):
            del by_design[design]
    jobs, left_out = _fit_jobs(by_design, mix, question, dataset)
    notes += outranked + left_out + _failure_notes(dataset, rows)
    if not jobs:
        raise InputError(f"No variant has rows with a supply and a clock for all of {mix.text or 'the job'}.")
    if dataset.cycles and "duration_s" in dataset.table:
        notes.append(f"{option('cycles')} replaces the table's durations: only its currents are used.")
    if len(sources := sorted({job.design.source for job in jobs})) > 1:
        notes.append(f"The choices mix {' and '.join(sources)} rows. Each source is fitted alone.")
    task = " + ".join(Dataset(dataset.table[rows]).values("task")) or None
    counts_boot = any(len(job.models) > len(terms) for job in jobs)
    return Selection(mix.text, tuple(jobs), counts_boot, tuple(dict.fromkeys(notes)), task, mix.wait_s)


def _failure_notes(dataset: Dataset, rows: Flags) -> list[str]:
    """Names the variants that cannot compete, since their firmware never worked or did not build."""
    table, failed = dataset.table, dict[str, list[str]]()
    if "variant" in table and table["status"][rows].isin(FIRMWARE_FAILURES).any():
        for variant, statuses in table["status"][rows].groupby(table["variant"][rows]):
            if statuses.isin(FIRMWARE_FAILURES).all():
                cause = " or ".join(sorted(statuses.unique()))
                wording = (
                    _ALL_WRONG if cause == Status.WRONG_RESULT else f"Every window of {{}} failed: {cause}."
                )
                failed.setdefault(wording, []).append(str(variant))
    if unbuilt := [name for name in dataset.unbuilt if name not in dataset.values("variant")]:
        failed["{} did not build, and so cannot be chosen."] = unbuilt
    return [wording.format(first_few(names)) for wording, names in failed.items()]


def _fit_jobs(
    by_design: dict[Design, _Found], mix: Mix, question: Question, dataset: Dataset
) -> tuple[list[FittedJob], list[str]]:
    """A job for each design that has all the rows it needs, and notes on the others."""
    terms = list(mix.counts)
    boot_is_known = all(BOOT in operations for found in by_design.values() for operations in found.values())
    periodic = question.boot is None and question.counts_sleep
    every_boots = question.boot or (periodic and boot_is_known)
    conditions_of_chip: dict[tuple[str | None, str], set[frozenset[tuple[tuple[str, str], ...]]]] = {}
    for design, found in by_design.items():
        conditions_of_chip.setdefault((design.mcu, design.source), set()).add(frozenset(found))
    jobs, notes, refusal = [], [], None
    for design, label in label_designs(list(by_design)).items():
        found = by_design[design]
        mcu = next(series.mcu for operations in found.values() for series in operations.values())
        sleep = chosen_sleep(dataset, design, mcu, question, waits=mix.wait_s > 0)
        must_boot = restarts(mcu, sleep) if question.counts_sleep and BOOT not in terms else False
        if must_boot and question.boot is False:
            raise InputError(
                f"The chip restarts after {sleep}, so start-up is counted. Leave out {option('boot', False)}."
            )
        needed = [*terms, BOOT] if (must_boot or every_boots) and BOOT not in terms else terms
        if must_boot is None and periodic and not every_boots:
            notes.append('Start-up is not counted. For that, sweep the operation "boot" on every variant.')
        missing = [term for term in needed if any(term not in operations for operations in found.values())]
        wider = [other for other in conditions_of_chip[design.mcu, design.source] if other > found.keys()]
        if missing == [BOOT] and must_boot:
            refusal = (
                f"The chip restarts after {sleep}, and its start-up was not measured. "
                'Add "boot" to the sweep\'s operations, or choose a mode that keeps RAM.'
            )
        if missing or wider:
            lack = missing[0] if missing else condition_text(dict(min(wider[0] - found.keys())))
            notes.append(f"{label} is left out: it has no rows for {lack}.")
        else:
            jobs.append(
                FittedJob(
                    design,
                    label,
                    _fit_conditions(found, needed),
                    sleep,
                    length_is_stated=dataset.cycles is not None,
                    sets_own_clock=design.variant in dataset.finished_images,
                    counts=tuple(mix.counts.get(term, 1) for term in needed),
                    wait_s=mix.wait_s,
                    warnings=tuple(dataset.warnings.get(design.variant or "", ())),
                )
            )
    if refusal and not jobs:
        raise InputError(refusal)
    return jobs, notes


def _fit_conditions(found: _Found, terms: Sequence[str | None]) -> tuple[tuple[Model, ...], ...]:
    conditions = []
    for operations in found.values():
        models = {term: fit_series(operations[term]) for term in set(terms)}
        if any(len(model.points.level) and not model.points.timed for model in models.values()):
            raise InputError(
                "The table has currents but no durations. "
                f"Give the job's length, like {option('cycles', 2372103)}."
            )
        conditions.append(tuple(models[term] for term in terms))

    def usual_charge(models: Sequence[Model]) -> float:
        points = models[0].points
        charges = points.current.mean * points.cycles.mean / points.frequency_hz
        return float(np.median(charges)) if len(charges) else 0.0

    return tuple(sorted(conditions, key=usual_charge, reverse=True) if len(conditions) > 1 else conditions)


def missing_for(dataset: Dataset, question: Question, selection: Selection) -> pd.DataFrame:
    """The dataset's missing settings, of the operations and variants that the question is about."""
    missing, table = dataset.missing, dataset.table
    if not len(missing):
        return missing
    operations = {model.series.operation for job in selection.jobs for model in job.models}
    rows = competing_rows(dataset, question)
    if "security" in question.limits:
        rows = rows & ~(column_numbers(table, "security_bits") < question.limits["security"])
    # A variant without a row cannot be named in a question, and has no known curve.
    unseen = ~missing["variant"].isin(table["variant"]) & (not question.variants)
    if question.chips:
        unseen &= missing["mcu"].isin(table["mcu"][rows])
    competes = unseen | missing["variant"].isin(table["variant"][rows])
    return missing[competes & missing["operation"].isin(operations)]


def is_published(table: pd.DataFrame) -> Flags:
    return table["source"].eq("published").to_numpy(dtype=bool)


def competing_rows(dataset: Dataset, question: Question) -> Flags:
    """Flags the rows of the wanted variants, curve and chips. Published ones count only alone."""
    curves = [question.curve] if question.curve else []
    rows = matching_rows(dataset, variant=question.variants, curve=curves, mcu=question.chips)
    own = rows & ~is_published(dataset.table)
    return own if own.any() else rows


def lacking(table: pd.DataFrame, operation: str | None) -> int:
    """How many variants have no rows of the operation."""
    if "variant" not in table:
        return 0
    return table["variant"].nunique() - table["variant"][table["operation"] == operation].nunique()


def _of_one_task(table: pd.DataFrame, rows: Flags, asked: str | None) -> Flags:
    """Keeps the rows of one task an operation: a hash of 64 bytes and one of 2,776 are unlike work."""
    if asked is None and ("task" not in table or table["task"].isna().all()):
        return rows
    operations = table["operation"] if "operation" in table else pd.Series("the job", index=table.index)
    if asked is not None:
        task = _spellings(asked, Dataset(table[rows]).values("task"), "task")[0]
        chosen = table["task"].eq(task).to_numpy(dtype=bool)
        # Start-up, and the other terms of a sum, have tasks of their own.
        rows = rows & (chosen | ~operations.isin(operations[rows & chosen]).to_numpy())
    for operation, tasks in table["task"][rows].groupby(operations[rows].to_numpy()):
        if tasks.nunique(dropna=False) > 1:
            named = tasks.dropna().unique()
            listed, advice = ", ".join(f"'{task}'" for task in named), ""
            if tasks.isna().any():
                listed += ", an unnamed one"
                advice = (
                    f" Where a table names none, give it one, as in {option('fill', {'task': named[0]})}."
                )
            raise InputError(
                f"The rows for {operation} do unlike tasks: {listed}. They cannot be ranked together. "
                f"Choose with {option('task')}.{advice}"
            )
    return rows


def matching_rows(dataset: Dataset, **wanted: Sequence[str]) -> Flags:
    """The rows that have one of the wanted values in each column."""
    rows = np.ones(len(dataset.table), dtype=bool)
    for column, names in wanted.items():
        if names:
            known = dataset.values(column)
            values = [value for name in names for value in _spellings(name, known, column)]
            rows &= dataset.table[column].isin(values).to_numpy()
    if not rows.any():
        chosen = " and ".join(f"{column} {', '.join(names)}" for column, names in wanted.items() if names)
        raise InputError(
            f"No row has {chosen}. Leave one of them out." if chosen else "The data hold no rows."
        )
    return rows


def _spellings(name: str, known: Sequence[str], column: str) -> list[str]:
    """Finds the values of a column that a name stands for, or refuses the name."""
    if column == "curve" and (same := [value for value in known if curve_name(value) == curve_name(name)]):
        return same
    if not known:
        raise InputError(
            f"The data name no {column}. Leave out {option('chip' if column == 'mcu' else column)}."
        )
    matches = [name] if name in known else [value for value in known if value.casefold() == name.casefold()]
    if not matches:
        raise InputError(f"The data have no {column} '{name}'. {suggest(name, known)}")
    return matches[:1]


def _mix(asked: str | None, available: Sequence[str]) -> Mix:
    if asked is None:
        default = default_operation(available)
        if available and default is None:
            jobs = ", ".join(name for name in available if name != BOOT)
            raise InputError(f"The data hold several operations: {jobs}. Choose with {option('operation')}.")
        return Mix({default: 1}, default)
    return read_mix(asked, available, lambda name: _spellings(name, available, "operation")[0])


def label_designs(designs: Sequence[Design]) -> dict[Design, str]:
    """Names each design by its variant, and by whatever else it takes to tell the designs apart."""
    labels = {
        design: ", ".join(
            [design.variant or design.curve or design.mcu or UNNAMED]
            + [f"{name} {value}" for name, value in design.by]
            + ([condition_text(dict(design.condition))] if design.condition else [])
        )
        for design in designs
    }
    for part in ("mcu", "source", "curve", "image"):
        distinct = Counter(label for label, _ in {(labels[d], getattr(d, part)) for d in designs})
        for design, label in labels.items():
            if distinct[label] > 1 and getattr(design, part):
                labels[design] = f"{label}, {getattr(design, part)}"
    return labels
