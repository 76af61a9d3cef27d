"""Reads what `fit`, `solve`, `harvest`, `plot` and `report` work on: tables, runs and their chips."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, TypedDict, TypeVar, Unpack, cast

import numpy as np
import pandas as pd

from ..columns import Status
from ..errors import InputError
from ..files import as_path
from ..mcu import Mcu, find_mcu, known_mcus
from ..mcu.repricing import same_active_currents
from ..operations import NAMELESS_OPERATIONS
from ..options import option, positive_quantity
from ..tuning.question import JobOptions, Question, QuestionOptions, make_question
from ..tuning.series import MCU_FILE, Dataset, column_numbers
from .published import as_published
from .run_rows import NoWindows, RunRows, only_windows, read_run_rows, refuse_rounded, simulated_on
from .tables import DataSource, read_measurements

Data = DataSource | Sequence[DataSource]
_Item = TypeVar("_Item")
_MOST = {"duration_s": (1e10, "s"), "energy_j": (1e9, "J"), "current_a": (1e4, "A")}


class TableOptions(TypedDict, total=False):
    """The keyword arguments that say how to read a table."""

    columns: Mapping[str, str] | None
    units: Mapping[str, str] | None
    fill: Mapping[str, str] | None
    decimal: str | None
    sheet: str | None


class DataOptions(TableOptions, total=False):
    mcu: str | Path | Mcu | Sequence[str | Path | Mcu] | None
    by: str | Sequence[str] | None
    ignore: str | Sequence[str] | None
    cycles: float | str | None


class SolveOptions(QuestionOptions, DataOptions, total=False):
    """The keyword arguments of `solve`, and of the functions that show its answer."""


class OptionsWithoutPower(JobOptions, DataOptions, total=False):
    """Those of `harvest`, whose `power` is the source's."""


def load_question(data: Data, **options: Unpack[SolveOptions]) -> tuple[Dataset, Question]:
    of_data = {name: value for name, value in options.items() if name in DataOptions.__annotations__}
    others = {name: value for name, value in options.items() if name not in of_data}
    question = make_question(**cast(QuestionOptions, others))
    return load_dataset(data, **cast(DataOptions, of_data)), question


def load_dataset(data: Data, **options: Unpack[DataOptions]) -> Dataset:
    """Reads runs and tables into one dataset, with the chips that their rows name."""
    reading: dict[str, Any] = dict(options)
    given, by, ignore, cycles = (reading.pop(name, None) for name in ("mcu", "by", "ignore", "cycles"))
    chips = [chip if isinstance(chip, Mcu) else find_mcu(chip) for chip in as_tuple(given)]
    job_cycles = None if cycles is None else positive_quantity("cycles", cycles, None)
    table, runs = _read_sources(as_tuple(data), chips, reading)
    _refuse_absurd(table)
    table = _with_chip_names(table, chips)
    described = {name: chip for run in runs for name, chip in run.mcus.items()}
    described |= {chip.name.casefold(): chip for chip in chips}
    mcus = {}
    for name in Dataset(table).values("mcu"):
        folded = name.casefold()
        # A name in a table is looked up, and never opened as a path.
        if chip := described.get(folded) or (find_mcu(folded) if folded in known_mcus() else None):
            mcus[name] = chip
    files: dict[tuple[str | None, str | None], Mcu] = {
        (chip.name, label): chip for (_, label), chip in _rival_files(runs).items()
    }
    missing = pd.concat([run.missing for run in runs], ignore_index=True) if runs else pd.DataFrame()
    finished = frozenset(name for run in runs for name in run.finished_images)
    warnings: dict[str, list[str]] = {}
    for variant, texts in (item for run in runs for item in run.warnings.items()):
        warnings.setdefault(variant, []).extend(texts)
    return Dataset(
        table=_with_tasks(table, runs, (reading.get("fill") or {}).get("task")),
        mcus=mcus,
        by=as_tuple(by),
        ignore=as_tuple(ignore),
        cycles=job_cycles,
        mcu_files=files,
        missing=missing,
        finished_images=finished,
        warnings=warnings,
        rests={key: rest for run in runs for key, rest in run.rests.items()},
        unbuilt=tuple(dict.fromkeys(name for run in runs for name in run.unbuilt)),
    )


def _with_tasks(table: pd.DataFrame, runs: Sequence[RunRows], stated: str | None) -> pd.DataFrame:
    """Keeps workloads apart that share only a name such as `run`, unless a task is `stated` for them all."""
    workloads = {variant: name for run in runs for variant, name in run.workloads.items()}
    if len(set(workloads.values())) < 2:
        return table
    tasks, origins = table["task"].astype(object), table["variant"].map(workloads)
    for operation in NAMELESS_OPERATIONS:
        unnamed = table["operation"].eq(operation) & tasks.isna() & origins.notna()
        if origins[unnamed].nunique() > 1:
            tasks = tasks.mask(unnamed, stated or origins)
    return table.assign(task=tasks.astype(table["task"].dtype))


def _read_sources(
    sources: Sequence[DataSource], chips: Sequence[Mcu], reading: Mapping[str, Any]
) -> tuple[pd.DataFrame, list[RunRows]]:
    """One table of all the sources, in their order, and the runs among them."""
    if not sources:
        raise InputError("No data was given. Name a run folder or a table.")
    papers = list(map(as_published, sources))
    if all(paper is not None for paper in papers):
        raise InputError(
            "Published results are only drawn beside your own. Add a run folder or a table, "
            "or list them with `jouletune published`."
        )
    given = {chip.name.casefold(): chip for chip in chips}
    parts: list[RunRows | pd.DataFrame] = []
    for source, paper in zip(sources, papers, strict=True):
        if paper is not None:
            parts.append(paper.assign(status=Status.OK.value))
        elif folders := run_folders(source):
            parts.append(read_run_rows(folders[0], given))
        else:
            name = "The DataFrame" if isinstance(source, pd.DataFrame) else str(source)
            parts.append(table := only_windows(read_measurements(source, **reading)))
            if table.empty:
                raise NoWindows(name)
            refuse_rounded(table, name)
            _refuse_repricing(table, chips)
    runs = [part for part in parts if isinstance(part, RunRows)]
    rivals = _rival_files(runs)
    tables = [_with_file_labels(part, rivals) if isinstance(part, RunRows) else part for part in parts]
    return _with_shared_options(pd.concat(tables, ignore_index=True), runs), runs


def _with_shared_options(table: pd.DataFrame, runs: Sequence[RunRows]) -> pd.DataFrame:
    """Fills in build options from other rows of the same image.

    Left empty, as in an older run, they would pass for another condition.
    """
    for name in {name for run in runs for name in run.options}:
        if "image" in table and table[name].isna().any():
            table[name] = table[name].fillna(table.groupby(["variant", "image"])[name].transform("first"))
    return table


def _rival_files(runs: Sequence[RunRows]) -> dict[tuple[str, str], Mcu]:
    """Each description of a chip that the runs disagree on, by its name and the first run that has it."""
    rivals: dict[tuple[str, str], Mcu] = {}
    for name in {name for run in runs for name in run.mcus}:
        distinct: dict[str, Mcu] = {}
        for number, run in enumerate(runs, 1):
            if name in run.mcus and not any(map(run.mcus[name].has_figures_of, distinct.values())):
                distinct[f"{run.name} ({number})" if run.name in distinct else run.name] = run.mcus[name]
        if len(distinct) > 1:
            rivals |= {(name, label): chip for label, chip in distinct.items()}
    return rivals


def _with_file_labels(run: RunRows, rivals: Mapping[tuple[str, str], Mcu]) -> pd.DataFrame:
    labels = {
        chip.name: label
        for (name, label), chip in rivals.items()
        if name in run.mcus and chip.has_figures_of(run.mcus[name])
    }
    return run.table.assign(**{MCU_FILE: run.table["mcu"].map(labels)}) if labels else run.table


def _refuse_repricing(table: pd.DataFrame, chips: Sequence[Mcu]) -> None:
    """Refuses other currents for simulated rows that have left their run, and with it their own file."""
    for chip in chips:
        name = chip.name.casefold()
        differs = chip.active and name in known_mcus() and not same_active_currents(chip, find_mcu(name))
        if differs and simulated_on(table, chip).any():
            raise InputError(
                f"{option('mcu')} has other currents than jouletune's {name}, and a table does not say which "
                "it was simulated with. Give the run's folder instead."
            )


def _refuse_absurd(table: pd.DataFrame) -> None:
    for name, (most, unit) in _MOST.items():
        if (largest := np.fmax.reduce(column_numbers(table, name), initial=0.0)) > most:
            raise InputError(
                f"{name} is {largest:g} {unit} in one row, beyond any job of a microcontroller. "
                f"Correct the cell, or the unit with {option('units')}."
            )


def as_tuple(value: _Item | Sequence[_Item] | None) -> tuple[_Item, ...]:
    if value is None:
        return ()
    return tuple(value) if isinstance(value, list | tuple) else (cast(_Item, value),)


def run_folders(data: Data) -> list[Path]:
    sources: tuple[DataSource, ...] = as_tuple(data)
    paths = [as_path(source) for source in sources if not isinstance(source, pd.DataFrame)]
    folders = [path.parent if path.name == "run.json" else path for path in paths]
    return [folder for folder in folders if folder.is_dir()]


def _with_chip_names(table: pd.DataFrame, chips: Sequence[Mcu]) -> pd.DataFrame:
    """Gives the user's one chip to every row that names none, and refuses a chip that no row has."""
    named = Dataset(table).values("mcu")
    if len(chips) == 1:
        name = next((name for name in named if name.casefold() == chips[0].name.casefold()), chips[0].name)
        table = table.assign(mcu=table["mcu"].astype(object).fillna(name) if named else name)
        named = Dataset(table).values("mcu")
    for chip in chips:
        if chip.name.casefold() not in map(str.casefold, named):
            raise InputError(
                f"{option('mcu')} describes the {chip.name}, but the data name "
                f"{', '.join(named) or 'no chip'}. "
                "Make the file's `name` and the table's mcu column agree."
            )
    return table
