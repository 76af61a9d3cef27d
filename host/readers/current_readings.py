"""Reads the currents that `correct` takes: a table of a multimeter's readings, or a run's windows."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Unpack

import numpy as np
import pandas as pd

from ..columns import BOOT, Status, own_columns
from ..errors import InputError, suggest
from ..files import as_path
from ..mcu.currents import Memory
from ..mcu.readings import CurrentReading
from ..options import option
from ..runs import read_run
from ..tuning.series import column_numbers, window_numbers
from ..units import parse_quantity, unit_scale
from .dataset import TableOptions, run_folders
from .run_rows import modules_of_run, only_windows
from .tables import DataSource
from .tables.headings import same_heading, split_unit, words_of
from .tables.measurements import PLACE, read_placed

MOST_READINGS = 20_000
_HEADINGS = {
    "mode": re.compile(r"(sleep|power|lowpower|cpu|operating)?(mode|state)|modus|lpm"),
    "memory": re.compile(r"memory|code(in|from)|runsfrom"),
    "core": re.compile(r"(v?core(voltage)?|corev)(v|volts?)?"),
    "level": re.compile(r"level"),
    "misses": re.compile(r"(cache)?misses(percycle)?"),
    "modules": re.compile(r"(modules?|peripherals?)((left)?on)?|lefton"),
}
_MEMORIES: dict[str, Memory] = {
    "flash": "flash",
    "fram": "flash",
    "ram": "ram",
    "sram": "ram",
    "uncached": "uncached",
}


@dataclass(frozen=True)
class BoardReadings:
    origin: str
    """The name of the file or the run, without its folder."""
    readings: list[CurrentReading]
    is_simulated: bool
    notes: list[str]


def read_current_readings(
    source: DataSource,
    chip: str,
    *,
    variant: Sequence[str] = (),
    operation: Sequence[str] = (),
    **options: Unpack[TableOptions],
) -> BoardReadings:
    """Takes the good rows of this chip. Rows that differ only in their `repeat` are one reading."""
    reading: dict[str, Any] = dict(options)
    columns, fill = (dict(reading.get(name) or {}) for name in ("columns", "fill"))
    chosen = {key: columns.pop(key) for key in _HEADINGS if key in columns}
    filled = {key: fill.pop(key) for key in _HEADINGS if key in fill}
    table = only_windows(read_placed(source, **reading | {"columns": columns, "fill": fill}))
    name = "The DataFrame" if isinstance(source, pd.DataFrame) else str(source)
    for column, wanted in (("mcu", [chip]), ("variant", variant), ("operation", operation)):
        table = _selected(table, column, wanted, name)
    if "operation" in table:
        table = table[table["operation"].ne(BOOT).fillna(True)]  # start-up passes through other clocks
    notes = []
    if len(flagged := table[table["status"] != Status.OK]):
        first = flagged.iloc[0]
        notes.append(f"Rows left out: {len(flagged):,}. The first is {first[PLACE]} ({first['status']}).")
    table = table[table["status"] == Status.OK]
    is_simulated = table["source"].eq("simulated")
    if not is_simulated.all() and is_simulated.any():
        table = table[~is_simulated]
        notes.append("Simulated rows are left out, since others were measured.")
    if table.empty:
        raise InputError(f"{name} holds no good reading of a current. Give supply, clock and current.")
    if unused := [
        repr(column) for column in own_columns(table) if unit_scale(split_unit(column, "A")[1] or "?", "A")
    ]:
        notes.append(f"Not used: {', '.join(unused)}. Give each current a row of its own, with its mode.")
    rows = _one_row_a_reading(table, name)
    labels = {key: _labels(rows, key, chosen.get(key), filled.get(key, ""), name) for key in _HEADINGS}
    if "variant" in rows and (folders := run_folders(source)):
        of_run = modules_of_run(read_run(folders[0]))
        stated = zip(labels["modules"], rows["variant"], strict=True)
        labels["modules"] = [text or " ".join(of_run.get(variant, ())) for text, variant in stated]
    readings = [
        _reading(row, {key: texts[index] for key, texts in labels.items()})
        for index, row in enumerate(rows.to_dict("records"))
    ]
    return BoardReadings(_origin(source), readings, bool(is_simulated.all()), notes)


def _origin(source: DataSource) -> str:
    if isinstance(source, pd.DataFrame):
        return "a DataFrame"
    folders = run_folders(source)
    return f"the run {folders[0].resolve().name}" if folders else as_path(source).name


def _selected(table: pd.DataFrame, column: str, wanted: Sequence[str], name: str) -> pd.DataFrame:
    """Keeps the rows with one of these names. A row that names no chip is of the one given."""
    names = table.reindex(columns=[column])[column].astype(object).fillna("").astype(str).str.casefold()
    if column == "mcu":
        names = names.replace("", wanted[0].casefold())
    for each in wanted:
        if each.casefold() not in set(names):
            known = suggest(each, sorted(set(names) - {""})) if names.any() else "Leave it out."
            raise InputError(f"{option(column)}: {name} has no row of {each!r}. {known}")
    return table[names.isin([each.casefold() for each in wanted])] if wanted else table


def _one_row_a_reading(table: pd.DataFrame, name: str) -> pd.DataFrame:
    table = table.assign(
        current_a=window_numbers(table)["current_a"], core_level=column_numbers(table, "core_level")
    )
    # A hand's repeats stay apart, so that a slip in one of them is seen.
    if "repeat" in table and "image" in table:
        kept = ("variant", "operation", "supply_v", "frequency_hz", "core_level", *own_columns(table))
        keys = [key for key in kept if key in table and key != PLACE]
        groups = table.groupby(keys, dropna=False, sort=False, as_index=False)
        table = groups.agg({"current_a": "mean", PLACE: "first"})
    if len(table) > MOST_READINGS:
        raise InputError(
            f"{name} has over {MOST_READINGS:,} readings. Give each setting's mean current; "
            "for a meter's capture, use 'jouletune import' first."
        )
    return table


def _labels(rows: pd.DataFrame, key: str, heading: str | None, default: str, name: str) -> list[str]:
    """The cells of a column that only readings have, as text."""
    own = [column for column in own_columns(rows) if column != PLACE]
    if heading:
        found = [column for column in own if same_heading(column, heading)]
        if not found and heading.lower() != "none":
            raise InputError(
                f"{option('columns')}: {name} has no column {heading!r}. {suggest(heading, own)}"
            )
    else:
        found = [column for column in own if _HEADINGS[key].fullmatch("".join(words_of(column)))]
    if len(found) > 1:
        raise InputError(
            f"{name}: {found[0]!r} and {found[1]!r} could both be the {key}. "
            f"Choose with {option('columns', {key: found[0]})}."
        )
    cells = rows[found[0]] if found else [None] * len(rows)
    texts = ("" if pd.isna(cell) else f"{cell:g}" if isinstance(cell, float) else str(cell) for cell in cells)
    return [text.strip(" -\u2013\u2014") or default for text in texts]


def _reading(row: dict[Any, Any], labels: dict[str, str]) -> CurrentReading:
    place, memory = row[PLACE], labels["memory"].lower() or "flash"
    if memory not in _MEMORIES:
        raise InputError(f"{place}: {labels['memory']!r:.40} is no memory. Write flash or ram, or uncached.")
    if labels["level"] and not labels["level"].isdecimal():
        raise InputError(f"{place}: {labels['level']!r:.40} is no core level. Write its number.")
    try:
        core_v = parse_quantity(labels["core"], "V") if labels["core"] else None
    except InputError as error:
        raise InputError(f"{place}, the core voltage: {error}") from None
    level = float(labels["level"] or "nan") if np.isnan(row["core_level"]) else row["core_level"]
    return CurrentReading(
        place=place,
        supply_v=float(row["supply_v"]),
        frequency_hz=float(row["frequency_hz"]) if row["frequency_hz"] > 0 else None,
        current_a=float(row["current_a"]),
        mode=labels["mode"],
        core_level=int(level) if np.isfinite(level) else None,
        core_v=core_v,
        memory=_MEMORIES[memory],
        cache_misses=_misses_per_cycle(labels["misses"], place),
        modules=tuple(
            word for word in re.findall(r"[^\s,;+&/|]+", labels["modules"].lower()) if word != "and"
        ),
    )


def _misses_per_cycle(text: str, place: str) -> float | None:
    if not text:
        return None
    if not re.fullmatch(r"0([.,]\d+)?|1([.,]0+)?|[1-9](\.\d+)?e-\d+", text):
        raise InputError(f"{place}: {text!r:.40} is no number of misses per cycle. Write one from 0 to 1.")
    return float(text.replace(",", "."))
