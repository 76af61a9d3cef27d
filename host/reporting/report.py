"""What the report holds: the answer, curves, Pareto front, battery life, fits, flags and provenance."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..columns import Status
from ..document import Block, Facts, Lead, Table
from ..errors import InputError
from ..runs.sharing import shareable, without_folders
from ..sources.lifetime.ranking import Ranking, RunDrains
from ..tuning.answer import Answer
from ..tuning.arrays import equal_runs
from ..tuning.exploration import around_question
from ..tuning.series import Dataset
from ..tuning.solver import DesignSpace
from ..tuning.summary import summarise
from ..version import __version__
from . import wording
from .answers import answer_document
from .fits import fit_document
from .gallery import draw_answer, draw_areas, draw_fits, draw_survey
from .lifetime import headline
from .lifetime_figure import drain_figure
from .page import Section, render_page
from .ranking import drains_document, ranking_document
from .slider import make_slider

_FRONT_ROWS = 20
_SLIDER_STOPS = 200
_MOST_FLAGGED_ROWS = 500
_MOST_MANIFEST_ROWS = 300


class LifeOfRun(NamedTuple):
    name: str
    result: Ranking | RunDrains


def report_page(
    dataset: Dataset,
    space: DesignSpace,
    answer: Answer,
    origins: Sequence[tuple[str, Mapping[str, object]]],
    published: pd.DataFrame,
    lives: Sequence[LifeOfRun] = (),
) -> str:
    """Writes the report. `origins` name the runs and tables, each with its run.json if it has one."""
    pictures = list(draw_answer(dataset, space, answer, published).values())
    survey = list((draw_areas(space, answer) | draw_survey(dataset, space, answer, published)).values())
    models = {id(model): model for job in space.jobs for model in job.every_model}
    fits = fit_document(summarise(list(models.values())))
    sections = {
        "answer": Section("Answer", answer_document(answer), survey),
        "slider": _other_limits(space),
        "curves": Section("Curves", pictures=pictures[1:]),
        "pareto": Section("Pareto front", [_front(answer)], pictures[:1]),
        **_battery_life(lives),
        "fits": Section("Fit quality", fits, list(draw_fits(space, answer).values())),
        "flagged": Section("Flagged windows", _flagged(dataset.table)),
        "provenance": Section("Provenance", _provenance(dataset, origins)),
    }
    return render_page(f"jouletune report: {answer.operation or 'energy'} ({answer.source})", sections)


def lifetime_page(lives: Sequence[LifeOfRun], origins: Sequence[tuple[str, Mapping[str, object]]]) -> str:
    """The report of runs that have mean currents and no windows."""
    sections = _battery_life(lives) | {"provenance": Section("Provenance", _provenance(None, origins))}
    return render_page("jouletune report: battery life", sections)


def _battery_life(lives: Sequence[LifeOfRun]) -> dict[str, Section]:
    sections = {}
    for number, (name, result) in enumerate(lives):
        if isinstance(result, Ranking):
            blocks, pictures = ranking_document(result), [drain_figure(result.drain, headline(result))]
        else:
            drain = result.points[0].drain
            blocks, pictures = drains_document(result), [drain_figure(drain, "Current")] if drain else []
        heading = f"Battery life: {name}" if lives[1:] else "Battery life"
        sections[f"lifetime{number or ''}"] = Section(heading, blocks, pictures)
    return sections


def _other_limits(space: DesignSpace) -> Section:
    try:
        result = around_question(space, _SLIDER_STOPS)
        slider = make_slider(result, space.question.limits.get(result.vary))
    except InputError as reason:
        return Section("Other limits", [Lead(without_folders(str(reason)))])
    return Section("Other limits", slider=slider)


def _front(answer: Answer) -> Block:
    front = answer.pareto
    if front.empty:
        return Lead("No point meets the limits, so there is no front.")
    shown = front.iloc[_knees_and_more(front)]
    rows = [
        (
            row["label"],
            wording.volts(row["supply_v"]),
            wording.hertz(row["frequency_hz"]),
            wording.joules(row["total_energy_j"]),
            wording.seconds(row["latency_s"]),
        )
        for row in shown.to_dict("records")
    ]
    title = f"Feasible points that no other beats in both energy and latency ({len(shown)} of {len(front):,})"
    return Table(title, ("Variant", "Supply", "Clock", "Energy", "Latency"), rows)


def _knees_and_more(front: pd.DataFrame) -> list[int]:
    """Both ends of each stretch of one variant, supply and core level, and evenly spaced rows between."""
    stretches = equal_runs(*(front[name].map(str).to_numpy() for name in ("label", "supply_v", "core_level")))
    knees = {int(stretch[end]) for stretch in stretches for end in (0, -1)}
    between = np.linspace(0, len(front) - 1, max(_FRONT_ROWS - len(knees), 0)).round().astype(int)
    return sorted(knees | set(between.tolist()))


def _flagged(table: pd.DataFrame) -> list[Block]:
    flagged = table[table["status"] != Status.OK]
    if flagged.empty:
        return [Lead(f"None of the {len(table):,} windows is flagged.")]
    names = [name for name in ("status", "variant", "operation") if name in flagged]
    counts = (
        flagged.groupby([*names, "supply_v", "frequency_hz"], dropna=False).size().reset_index(name="windows")
    )
    rows = [
        (
            *(row[name] if isinstance(row[name], str) else "" for name in names),
            wording.volts(row["supply_v"]),
            wording.hertz(row["frequency_hz"]),
            str(row["windows"]),
        )
        for row in counts[:_MOST_FLAGGED_ROWS].to_dict("records")
    ]
    headings = (*(name.capitalize() for name in names), "Supply", "Clock", "Windows")
    return [
        Lead(f"{len(flagged):,} of {len(table):,} windows are flagged, and left out of every fit."),
        Table(f"By setting ({len(rows):,} of {len(counts):,})", headings, rows, len(names)),
    ]


def _provenance(dataset: Dataset | None, origins: Sequence[tuple[str, Mapping[str, object]]]) -> list[Block]:
    facts = [("Written by", f"jouletune {__version__}"), ("Data", ", ".join(name for name, _ in origins))]
    if dataset:
        facts += [
            (f"{len(rows):,} rows", wording.source_text(str(source), chips=rows.get("mcu", ())))
            for source, rows in dataset.table.groupby("source", sort=False)
        ]
        facts += [(name, without_folders(text)) for name, mcu in dataset.mcus.items() for text in mcu.sources]
    blocks: list[Block] = [Facts(facts)]
    for name, manifest in origins:
        # A chip's whole description would drown the rest; its sources are above.
        entries = list(
            _entries("", {key: value for key, value in shareable(manifest).items() if key != "mcus"})
        )
        cut = f" (the first {_MOST_MANIFEST_ROWS} entries)" if len(entries) > _MOST_MANIFEST_ROWS else ""
        blocks.append(Table(f"{name}: run.json{cut}", ("Key", "Value"), entries[:_MOST_MANIFEST_ROWS], 2))
    return blocks


def _entries(key: str, value: object) -> Iterator[tuple[str, str]]:
    if isinstance(value, list) and any(isinstance(item, dict) for item in value):
        value = dict(enumerate(value))
    if isinstance(value, dict):
        for name, item in value.items():
            yield from _entries(f"{key}.{name}" if key else str(name), item)
    elif value not in (None, []):
        yield key, ", ".join(map(str, value)) if isinstance(value, list) else str(value)
