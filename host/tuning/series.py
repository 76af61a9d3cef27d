"""Splits a table into series: the rows that may be fitted together, and no others."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..columns import BOOT, Status, own_columns
from ..errors import InputError, suggest
from ..mcu import Mcu
from ..mcu.rest import Rest
from ..options import option
from ..sizes import SIZE_COLUMNS
from .arrays import Flags, Floats, Integers, equal_runs

NO_LEVEL = -1
"""Stands in arrays for a core level that is not given."""
SAME_SUPPLY = 0.005
"""Supplies this close are one setting, read twice."""
MAX_SERIES = 20_000
MCU_FILE = "mcu_file"
"""The column that tells rows apart whose runs describe one chip differently."""
DRIFT = "bench_drift"
"""The column that holds how far the bench of a row's run drifted, as a share."""

_IDENTITY = ("mcu", "source", "variant", "curve", "image")
# These spoil a reading but say nothing against the setting. Any other status counts as the chip's failure.
_METER_FAULTS = (
    Status.CLIPPED,
    Status.OVERFLOW,
    Status.GAPPED,
    Status.CUT_OFF,
    Status.TOO_SHORT,
    Status.NO_CURRENT,
    Status.OUT_OF_CALIBRATION,
    Status.NO_VALUE,
)


@dataclass(frozen=True)
class Dataset:
    """Measurements in SI units, and what is known of them beyond the table."""

    table: pd.DataFrame
    mcus: Mapping[str, Mcu] = field(default_factory=dict)
    """By the name in the `mcu` column."""
    by: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    cycles: float | None = None
    """The job's length, in place of the table's durations."""
    mcu_files: Mapping[tuple[str | None, str | None], Mcu] = field(default_factory=dict)
    """In place of `mcus`, by the `mcu` and MCU_FILE columns."""
    missing: pd.DataFrame = field(default_factory=pd.DataFrame)
    """The settings that a run was to measure and has not: run, variant, operation, source and the setting."""
    finished_images: frozenset[str] = frozenset()
    """The variants that set their own clock."""
    warnings: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """What a sweep said of each variant's rows."""
    unbuilt: tuple[str, ...] = ()
    """The variants that a sweep could not build."""
    rests: Mapping[tuple[str, str], Rest] = field(default_factory=dict)
    """What finished images do between their windows, by the `variant` and `image` columns."""

    def values(self, column: str) -> list[str]:
        """The column's distinct values, in the order of the table."""
        return [str(value) for value in self.table[column].dropna().unique()] if column in self.table else []


@dataclass(frozen=True)
class Design:
    """One firmware image on one chip, from one source: what is chosen, apart from its setting."""

    mcu: str | None
    source: str
    variant: str | None
    curve: str | None
    image: str | None
    by: tuple[tuple[str, str], ...] = ()
    condition: tuple[tuple[str, str], ...] = ()
    """What the rows differ in that cannot be chosen, such as the board. An answer holds for every one."""

    def named(self, label: str) -> dict[str, Any]:
        """The fields of a `NamedDesign`."""
        return vars(self) | {"label": label, "by": dict(self.by), "condition": dict(self.condition)}


@dataclass(frozen=True)
class NamedDesign:
    """A design as answers and fits give it."""

    label: str
    mcu: str | None
    source: str
    variant: str | None
    curve: str | None
    image: str | None
    by: dict[str, str]
    condition: dict[str, str]
    """Such as the board: a fit's own, or the dearest of an answer's."""


@dataclass(frozen=True)
class Series:
    """The windows of one design and operation. Readings are NaN where the window is flagged."""

    design: Design
    operation: str | None
    mcu: Mcu | None
    sizes: Mapping[str, int | None]
    supply_v: Floats
    frequency_hz: Floats
    level: Integers
    repeat: Integers
    """Which input the window had, or -1."""
    current_a: Floats
    cycles: Floats
    shared_uncertainty: Floats
    """Relative, of the kind that averaging does not reduce."""
    noise: Floats
    """The meter's random uncertainty, relative."""
    crest: Floats
    """The highest current over the mean: 1, unless the rows give `peak_current_a`."""
    chip_failed: Flags
    drift: float = 0.0

    def crest_at(self, clocks: Floats) -> Floats:
        """The larger `crest` of the clocks measured on either side."""
        measured, which = np.unique(self.frequency_hz, return_inverse=True)
        largest = np.ones(len(measured))
        np.maximum.at(largest, which, self.crest)
        below, above = np.searchsorted(measured, clocks, "right") - 1, np.searchsorted(measured, clocks)
        return np.maximum(largest.take(below, mode="clip"), largest.take(above, mode="clip"))

    def with_failure(self, supply_v: float, frequency_hz: float) -> "Series":
        """The series with one more window, in which the chip failed."""
        window: dict[str, Any] = dict.fromkeys(("current_a", "cycles", "shared_uncertainty", "noise"), np.nan)
        window |= {"supply_v": supply_v, "frequency_hz": frequency_hz}
        window |= {"level": NO_LEVEL, "repeat": -1, "crest": 1.0, "chip_failed": True}
        window = {name: np.append(getattr(self, name), value) for name, value in window.items()}
        return replace(self, **window)


def as_level(level: float) -> int | None:
    return None if level == NO_LEVEL else int(level)


def condition_text(condition: Mapping[str, str]) -> str:
    return ", ".join(f"{name} {value or 'not given'}" for name, value in condition.items())


def split_series(dataset: Dataset, rows: Flags | None = None) -> list[Series]:
    """Splits the chosen rows into a series for each design, condition and operation."""
    table = dataset.table if rows is None else dataset.table[rows]
    by, own = _split_own_columns(dataset)
    labels = {name: _labels(table, name) for name in (*_IDENTITY, "operation", "task", MCU_FILE, *by, *own)}
    numbers = window_numbers(table, dataset.cycles)
    properties = {name: column_numbers(table, name) for name in ("security_bits", *SIZE_COLUMNS)}
    drifts = np.nan_to_num(column_numbers(table, DRIFT))
    placed = np.flatnonzero(np.isfinite(numbers["supply_v"] * numbers["frequency_hz"]))

    def split(index: Integers, names: Sequence[str]) -> list[Integers]:
        groups = np.zeros(len(index), dtype=np.intp)
        for codes, texts in (labels[name] for name in names):
            groups = pd.factorize(groups * len(texts) + codes[index])[0]
        order = np.argsort(groups, kind="stable")
        return [index[order[run]] for run in equal_runs(groups[order])]

    def one_series(index: Integers, varying: Sequence[str]) -> Series:
        first = {name: names[codes[index[0]]] for name, (codes, names) in labels.items()}
        mcu, source, variant, curve, image = (first[name] for name in _IDENTITY)
        chosen, condition = (tuple((name, first[name] or "") for name in names) for names in (by, varying))
        design = Design(mcu, source or "imported", variant, curve, image, chosen, condition)
        largest = {name: np.fmax.reduce(values[index]) for name, values in properties.items()}
        sizes = {name: None if np.isnan(size) else int(size) for name, size in largest.items()}
        chip = dataset.mcu_files.get((mcu, first[MCU_FILE])) or dataset.mcus.get(mcu or "")
        windows = {name: values[index] for name, values in numbers.items()}
        return Series(design, first["operation"], chip, sizes, **windows, drift=float(drifts[index].max()))

    designs = split(placed, (*_IDENTITY, *by))
    jobs = [job for design in designs for job in split(design, ("operation", "task"))]
    if len(jobs) > MAX_SERIES:
        raise InputError(
            f"The data hold over {MAX_SERIES:,} series. Narrow {option('by')}, or split the table."
        )
    numbers["supply_v"] = numbers["supply_v"].copy()
    for design in designs:
        numbers["supply_v"][design] = _nominal_supplies(numbers["supply_v"][design])
    # A column that only tells variants or operations apart, such as a build option, is no condition.
    varying = [name for name in own if any(np.ptp(labels[name][0][job]) for job in jobs)]
    series = []
    for job in jobs:
        conditions = split(job, varying) if varying else [job]
        if len(conditions) > 1 and not _comparable(conditions, numbers, len(jobs)):
            _refuse_conditions([name for name in varying if np.ptp(labels[name][0][job])])
        series += [one_series(index, varying) for index in conditions]
    return series


def _comparable(conditions: Sequence[Integers], numbers: Mapping[str, Floats], jobs: int) -> bool:
    """Whether the parts are measurements of the same settings, and not rows with a date or a remark each."""
    if len(conditions) * jobs > MAX_SERIES:
        return False
    supplies, clocks = numbers["supply_v"], numbers["frequency_hz"]
    for supply_v in np.unique(supplies[conditions[0]]):
        swept = [clocks[index][supplies[index] == supply_v] for index in conditions]
        if all(map(len, swept)) and max(map(np.min, swept)) <= min(map(np.max, swept)):
            return True
    return False


def _split_own_columns(dataset: Dataset) -> tuple[list[str], list[str]]:
    """The user's own columns: those whose values compete, and those that tell conditions apart."""
    own = {name.casefold(): name for name in own_columns(dataset.table) if name != DRIFT}
    for keyword, names in (("by", dataset.by), ("ignore", dataset.ignore)):
        for name in names:
            if name.casefold() not in own:
                advice = suggest(name, own.values()) if own else "This table has none; leave the option out."
                raise InputError(
                    f"{option(keyword)} takes a column of your own, and '{name}' is not one. {advice}"
                )
    by = list(dict.fromkeys(own[name.casefold()] for name in dataset.by))
    ignored = {own[name.casefold()] for name in dataset.ignore}
    if both := ignored.intersection(by):
        raise InputError(f"'{min(both)}' is named by both {option('by')} and {option('ignore')}. Keep one.")
    return by, [name for name in own.values() if name not in by and name not in ignored]


def _refuse_conditions(varying: Sequence[str]) -> None:
    names = ", ".join(f"'{name}'" for name in varying)
    raise InputError(
        f"The rows differ in {names}, and no setting was measured with every value. Give "
        f"{option('ignore', varying[0])} if it does not affect the energy, or {option('by', varying[0])} "
        "if you can choose it."
    )


def _labels(table: pd.DataFrame, name: str) -> tuple[Integers, list[str | None]]:
    """A code for each row, and the text of each code. Code 0 is an empty cell."""
    if name not in table:
        return np.zeros(len(table), dtype=np.intp), [None]
    codes, values = pd.factorize(table[name])
    texts = [f"{value:.12g}" if isinstance(value, float) else str(value) for value in values]
    return codes + 1, [None, *texts]


def column_numbers(table: pd.DataFrame, name: str) -> Floats:
    """NaN where the cell, or the whole column, is missing."""
    if name not in table:
        return np.full(len(table), np.nan)
    return np.asarray(table[name].to_numpy(dtype=float, na_value=np.nan))


def window_numbers(table: pd.DataFrame, job_cycles: float | None = None) -> dict[str, NDArray[Any]]:
    """The arrays of a `Series`, for every row. A window's energy went in at `pin_v`, where that was read."""

    def first_given(*choices: Floats) -> Floats:
        return np.asarray(np.select([choice > 0 for choice in choices], choices, np.nan))

    numbers = {name: column_numbers(table, name) for name in ("supply_v", "frequency_hz")}
    energy, duration = column_numbers(table, "energy_j"), column_numbers(table, "duration_s")
    pin = first_given(column_numbers(table, "pin_v"), numbers["supply_v"])
    with np.errstate(divide="ignore", invalid="ignore"):
        current = first_given(energy / (pin * duration), column_numbers(table, "current_a"))
        shared = column_numbers(table, "energy_u_systematic_j")
        shared = np.where(np.isnan(shared), column_numbers(table, "energy_u_j"), shared) / energy
        noise = column_numbers(table, "energy_u_random_j") / energy
        crest = np.fmax(column_numbers(table, "peak_current_a") / current, 1.0)
    cycles = duration * numbers["frequency_hz"]
    if job_cycles is not None:
        is_boot = table["operation"].eq(BOOT).to_numpy(dtype=bool) if "operation" in table else False
        cycles = np.where(is_boot, cycles, job_cycles)
    ok = table["status"].eq(Status.OK.value).to_numpy(dtype=bool)
    meter_fault = table["status"].isin([str(status) for status in _METER_FAULTS]).to_numpy()
    return {
        **numbers,
        "level": np.nan_to_num(column_numbers(table, "core_level"), nan=NO_LEVEL).astype(np.intp),
        "repeat": np.nan_to_num(column_numbers(table, "repeat"), nan=-1).astype(np.intp),
        "current_a": np.where(ok & np.isfinite(current), current, np.nan),
        "cycles": np.where(ok & np.isfinite(cycles) & (cycles > 0), cycles, np.nan),
        "shared_uncertainty": np.where(np.isfinite(shared), np.abs(shared), 0.0),
        "noise": np.where(np.isfinite(noise), np.abs(noise), 0.0),
        "crest": np.where(ok, crest, 1.0),
        "chip_failed": ~ok & ~meter_fault,
    }


def _nominal_supplies(supplies: Floats) -> Floats:
    """Readings of one supply, such as 2.998 and 3.001 V, become their median."""
    nominal = supplies.copy()
    distinct = np.unique(supplies)
    while len(distinct):
        close = distinct[distinct <= distinct[0] * (1 + SAME_SUPPLY)]
        if len(close) > 1:
            members = (supplies >= close[0]) & (supplies <= close[-1])
            nominal[members] = np.sort(supplies[members])[members.sum() // 2]
        distinct = distinct[len(close) :]
    return nominal
