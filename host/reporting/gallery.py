"""Which figures go with an answer, and what their files are called."""

from dataclasses import replace

import numpy as np
import pandas as pd

from ..columns import BOOT
from ..errors import InputError
from ..operations import default_operation
from ..options import option
from ..sizes import SIZE_COLUMNS
from ..tuning.answer import Answer
from ..tuning.elliptic_curves import curve_name
from ..tuning.jobs import competing_rows, is_published, lacking
from ..tuning.question import Question
from ..tuning.series import Dataset
from ..tuning.solver import DesignSpace, answer_question, find_design_space, refuse_unknown
from .area_figure import area_figure
from .canvas import Picture, file_stems
from .figures import energy_figure, fit_figure, space_figure
from .look import ON_SCREEN, Look
from .option_figure import option_figure
from .survey import survey_figure

MOST_VARIANTS = 16


def draw_every_job(
    dataset: Dataset, asked: Question, published: pd.DataFrame, fits: bool, look: Look
) -> dict[str, Picture]:
    """The figures of each operation and task that the question leaves open, by the stems of their files."""
    pictures: dict[str, Picture] = {}
    for question in _one_for_each_job(dataset, asked):
        space = find_design_space(dataset, question)
        if question.limits:
            refuse_unknown(space)
        answer = answer_question(space)
        pictures |= draw_answer(dataset, space, answer, published, look)
        pictures |= draw_survey(dataset, space, answer, published, look)
        pictures |= draw_areas(space, answer, look)
        if fits:
            pictures |= draw_fits(space, answer, look)
    return pictures


def draw_against(dataset: Dataset, asked: Question, against: str, look: Look) -> dict[str, Picture]:
    """One figure for each job, of the variants' least energy against an option."""
    pictures = []
    for question in [_only_job(dataset, asked)] if look.axes else _one_for_each_job(dataset, asked):
        space = find_design_space(dataset, question)
        refuse_unknown(space)
        if picture := option_figure(dataset, space, answer_question(space), against, look):
            pictures.append((f"energy-{_job_name(space)}-against-{against}", picture))
    return _named(pictures)


def _only_job(dataset: Dataset, asked: Question) -> Question:
    question, *others = _one_for_each_job(dataset, asked)
    if others:
        raise InputError(
            f"{option('axes')} take one job. Choose it with {option('operation')} or {option('task')}."
        )
    return question


def draw_on_axes(
    dataset: Dataset, asked: Question, published: pd.DataFrame, look: Look
) -> dict[str, Picture]:
    """On one of the user's axes, all variants. On two, the leading variant against latency and clock."""
    question = _only_job(dataset, asked)
    space = find_design_space(dataset, question)
    if question.limits:
        refuse_unknown(space)
    answer = answer_question(space)
    if space.candidates["energy_j"].isna().all():
        return {}
    if len(look.axes) == 1:
        name = "all-variants"
        picture = space_figure(space, answer, _alike(published, space), _chips(dataset), look)
    else:
        index = _leading(space, answer)[0]
        name, picture = space.jobs[index].label, energy_figure(space, answer, index, look)
    return _named([(f"energy-{_job_name(space)}-{name}", picture)])


def draw_answer(
    dataset: Dataset, space: DesignSpace, answer: Answer, published: pd.DataFrame, look: Look = ON_SCREEN
) -> dict[str, Picture]:
    """All variants together, then each one alone. Nothing where no setting can be used."""
    if space.candidates["energy_j"].isna().all():
        return {}
    pictures = [
        ("all-variants", space_figure(space, answer, _alike(published, space), _chips(dataset), look))
    ]
    pictures += [
        (space.jobs[index].label, energy_figure(space, answer, index, look))
        for index in _leading(space, answer)
    ]
    return _named([(f"energy-{_job_name(space)}-{name}", picture) for name, picture in pictures])


def draw_survey(
    dataset: Dataset, space: DesignSpace, answer: Answer, published: pd.DataFrame, look: Look = ON_SCREEN
) -> dict[str, Picture]:
    """Draws the survey, if there are several chips or published results to survey."""
    beside, chips = _alike(published, space), _chips(dataset)
    has_own_figures = beside.reindex(columns=["cycles", *SIZE_COLUMNS]).notna().any(axis=None)
    if not space.candidates["selectable"].any() or not (len(chips) > 1 or has_own_figures):
        return {}
    return _named([(f"survey-{_job_name(space)}", survey_figure(space, answer, beside, chips, look))])


def draw_areas(space: DesignSpace, answer: Answer, look: Look = ON_SCREEN) -> dict[str, Picture]:
    """Draws time and energy against area, if variants have one."""
    has_areas = any(job.size("area_ge") for job in space.jobs) and space.candidates["selectable"].any()
    picture = area_figure(space, answer, look) if has_areas else None
    return _named([(f"area-{_job_name(space)}", picture)] if picture else [])


def _chips(dataset: Dataset) -> list[str]:
    """Lists all chips in the data, so that each has one colour in every figure."""
    return Dataset(dataset.table[~is_published(dataset.table)]).values("mcu")


def _job_name(space: DesignSpace) -> str:
    return f"{space.selection.operation or ''}-{space.question.task or ''}"


def draw_fits(space: DesignSpace, answer: Answer, look: Look = ON_SCREEN) -> dict[str, Picture]:
    pictures = [
        (f"fit-{operation or ''}-{space.question.task or ''}-{job.label}", fit_figure(model, job.label, look))
        for job in (space.jobs[index] for index in _leading(space, answer))
        for operation, model in {model.series.operation: model for model in job.models}.items()
    ]
    return _named(pictures)


def _named(pictures: list[tuple[str, Picture]]) -> dict[str, Picture]:
    stems = file_stems([name for name, _ in pictures])
    return dict(zip(stems, (picture for _, picture in pictures), strict=True))


def _leading(space: DesignSpace, answer: Answer) -> list[int]:
    """The jobs that get a figure of their own: the chosen one, then the feasible, then the cheapest."""
    cheapest = space.candidates.groupby("job")["total_energy_j"].min().dropna()
    labels = [space.jobs[index].label for index in cheapest.index]
    is_best = [answer.best is not None and label == answer.best.label for label in labels]
    is_feasible = [label in answer.by_variant for label in labels]
    order = np.lexsort((cheapest.to_numpy(), np.logical_not(is_feasible), np.logical_not(is_best)))
    return [int(index) for index in cheapest.index[order[:MOST_VARIANTS]]]


def _alike(published: pd.DataFrame, space: DesignSpace) -> pd.DataFrame:
    """Picks the published rows of this job, curve and chips, unless they are what was fitted."""
    question, selection = space.question, space.selection
    names = ("operation", "task", "curve", "mcu")
    labels = published.reindex(columns=names).astype(object).fillna("").map(str.casefold)
    rows = labels["operation"].eq((selection.operation or "").casefold())
    rows &= all(job.design.source != "published" for job in space.jobs)
    rows &= labels["task"].isin(["", (selection.task or "").casefold()])
    if question.curve:
        rows &= labels["curve"].map(curve_name).eq(curve_name(question.curve))
    if question.chips:
        rows &= labels["mcu"].isin(list(map(str.casefold, question.chips)))
    return published[rows]


def _one_for_each_job(dataset: Dataset, question: Question) -> list[Question]:
    """Splits the question where `solve` would ask which operation or task is meant, or leave variants out."""
    table = dataset.table[competing_rows(dataset, question)]
    names = [name for name in Dataset(table).values("operation") if name != BOOT]
    default = default_operation(names)
    if question.operation or len(names) < 2 or (default and not lacking(table, default)):
        return _one_for_each_task(table, question)
    able = table
    # A multiplication has no security level, and is no reason to refuse the other figures.
    if "security" in question.limits and "security_bits" in able:
        able = able.dropna(subset="security_bits")
    if question.task and "task" in able:
        able = able[able["task"].fillna("").str.casefold() == question.task.casefold()]
    names = [name for name in names if name in Dataset(able).values("operation")] or names
    return [each for name in names for each in _one_for_each_task(table, replace(question, operation=name))]


def _one_for_each_task(table: pd.DataFrame, question: Question) -> list[Question]:
    if question.operation and "operation" in table:
        table = table[table["operation"] == question.operation]
    tasks = Dataset(table).values("task")
    if question.task or len(tasks) < 2 or table["task"].isna().any():
        return [question]
    return [replace(question, task=task) for task in tasks]
