"""The least that the settings could cost which an unfinished or adaptive run has not measured."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import pandas as pd

from .adaptive import best_case_estimate
from .candidates import as_candidates, legal_levels
from .costs import Columns, job_costs
from .jobs import FittedJob
from .question import Question
from .series import NO_LEVEL


def best_case_candidates(
    jobs: Sequence[FittedJob],
    question: Question,
    candidates: pd.DataFrame,
    missing: Mapping[int, pd.DataFrame],
) -> pd.DataFrame:
    """Prices the missing settings that no fit covers at the least that they could cost.

    `missing` has them by the index of their job. The rows are like the candidates'.
    """
    blocks = [
        block
        for index, settings in missing.items()
        for block in _best_case_blocks(index, jobs[index], question, candidates, settings)
    ]
    return as_candidates(blocks) if blocks else candidates[:0]


def missing_of(job: FittedJob, missing: pd.DataFrame) -> pd.DataFrame:
    operations = [model.series.operation for model in job.models]
    own = (missing["variant"] == job.design.variant) & (missing["source"] == job.design.source)
    return missing[own & missing["operation"].isin(operations)]


def settings_of(job: FittedJob) -> pd.DataFrame:
    """Every setting that one of the job's conditions has."""
    return pd.concat(
        pd.DataFrame(
            {"core_level": points.level, "supply_v": points.supply_v, "frequency_hz": points.frequency_hz}
        )
        for points in (model.points for model in job.every_model)
    )


def _best_case_blocks(
    index: int, job: FittedJob, question: Question, candidates: pd.DataFrame, missing: pd.DataFrame
) -> Iterator[Columns]:
    known = candidates[candidates["job"] == index]
    for _, sweep in missing.groupby(["core_level", "supply_v"], dropna=False):
        level, supply_v = int(sweep["core_level"].fillna(NO_LEVEL).iloc[0]), float(sweep["supply_v"].iloc[0])
        settled = known["frequency_hz"][np.isclose(known["supply_v"], supply_v)]
        clocks = np.unique(sweep["frequency_hz"][~sweep["frequency_hz"].round().isin(settled.round())])
        if not len(clocks):
            continue
        estimates = [
            [best_case_estimate(model, level, supply_v, clocks, question.margins) for model in models]
            for models in job.conditions
        ]
        levels, legal = legal_levels(job, question, level, supply_v, clocks)
        with np.errstate(divide="ignore", invalid="ignore"):  # a job of which nothing is known may be free
            block = job_costs(job, question, estimates, supply_v, clocks, levels)
        block = {name: np.nan_to_num(values) for name, values in block.items()}
        block |= {"job": np.full(len(clocks), index), "supply_v": np.full(len(clocks), supply_v)}
        yield block | {"frequency_hz": clocks, "core_level": levels, "selectable": legal}
