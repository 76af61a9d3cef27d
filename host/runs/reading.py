"""Opens a run, even one that a sweep is still writing or was killed in."""

import io
import json
import re
import warnings
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import pandas_dtype

from ..columns import (
    COLUMNS,
    IMAGE_DIGITS,
    KEY_COLUMNS,
    MEAN_CURRENT,
    SOURCES,
    Status,
    is_lifetime,
    window_key,
)
from ..errors import InputError
from ..text.cells import find_separator
from ..text.decoding import decode
from ..text.spreadsheet import from_text_cell
from .files import EXACT, FORMAT_VERSION, MANIFEST, MEASUREMENTS, PENDING, is_run
from .option_columns import with_options, word_columns
from .plans import is_swept, planned_settings
from .resaved import with_exact_cells, with_exact_settings

_NEEDED = (*KEY_COLUMNS, "duration_s", "energy_j", "status")
_NOT_PARSED = (ValueError, TypeError, ArithmeticError, pd.errors.ParserWarning)
_LARGEST = 1e15
_DEEPEST = 20
_TABLES = [
    "config",
    "identity",
    "images",
    "instruments",
    "labels",
    "mcus",
    "plan",
    "causes",
    "options",
    "lifetime",
]


@dataclass(frozen=True)
class Run:
    folder: Path
    manifest: dict[str, Any]
    measurements: pd.DataFrame

    @property
    def searches(self) -> list[dict[str, float]]:
        """The limits, in SI units, of each adaptive search that was finished in this run."""
        return list(self.manifest.get("searches") or ())


def read_run(folder: Path) -> Run:
    manifest = read_manifest(folder)
    return Run(folder, manifest, _read_rows(folder, manifest))


def read_manifest(folder: Path) -> dict[str, Any]:
    path = folder / MANIFEST
    if not is_run(folder):
        problem = f"holds no {MANIFEST}" if folder.is_dir() else "is not a folder"
        raise InputError(f"{folder} {problem}. Give a folder that `jouletune sweep --out` wrote.")
    remedy = f"Restore it, or give {MEASUREMENTS} itself as the table."
    try:
        manifest: dict[str, Any] = json.loads(path.read_bytes())
        version = int(manifest["format_version"])
    except (ValueError, TypeError, KeyError, RecursionError, OverflowError):
        raise InputError(f"{path} is damaged. {remedy}") from None
    if version > FORMAT_VERSION:
        raise InputError(
            f"{path} has format version {version}; this jouletune reads up to {FORMAT_VERSION}. Upgrade it."
        )
    for key, value in manifest.items():
        if not _is_sound(key, value):
            raise InputError(f"{path} is damaged at {key!r:.40}. {remedy}")
    return manifest


def _is_sound(key: str, value: object) -> bool:
    if key == "searches":
        return isinstance(value, list) and all(
            isinstance(limits, dict) and all(isinstance(limit, int | float) for limit in limits.values())
            for limits in value
        )
    if key == "options" and isinstance(value, dict):
        return all(
            isinstance(column, dict) and all(isinstance(cell, int | str) for cell in column.values())
            for column in value.values()
        )
    if key == "warnings":
        return _is_texts(value)
    if key == "variant_warnings":
        return isinstance(value, dict) and all(map(_is_texts, value.values()))
    if key == "images" and isinstance(value, dict):
        return all(isinstance(image, dict) for image in value.values())
    return (key not in _TABLES or isinstance(value, dict)) and _is_shallow(value, _DEEPEST)


def _is_texts(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(text, str) for text in value)


def _is_shallow(value: object, levels: int) -> bool:
    items = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return levels > 0 and all(_is_shallow(item, levels - 1) for item in items)


def _read_rows(folder: Path, manifest: Mapping[str, Any]) -> pd.DataFrame:
    # A label such as "007" is no number.
    labels, options = manifest.get("labels") or {}, manifest.get("options") or {}
    words = [*(name for name, value in labels.items() if isinstance(value, str)), *word_columns(options)]
    types = dict.fromkeys(words, "str") | COLUMNS | {MEAN_CURRENT: "float64"}
    table = _as_measured(folder, manifest, types)
    if (folder / PENDING).exists():
        # A window is in both files if it was measured again, or if a merge of the two was cut short.
        pending = _read_table(folder / PENDING, types)
        table = pd.concat([table, pending], ignore_index=True)
        if is_swept(manifest):
            _check_keys(folder / PENDING, pending)
            keys = pd.Series([window_key(row) for row in records(table[KEY_COLUMNS])])
            table = table[~keys.duplicated(keep="last")].reset_index(drop=True)
    if "source" not in table or table["source"].isna().any():
        if manifest.get("source") not in SOURCES:
            raise _changed(folder / MEASUREMENTS, "a row has no source")
        table["source"] = (
            table.reindex(columns=["source"])["source"].astype(object).fillna(manifest["source"])
        )
    is_empty = table["energy_j"].isna() & is_swept(manifest)
    if MEAN_CURRENT in table:
        is_empty = is_empty.mask(is_lifetime(table), ~(table[MEAN_CURRENT] > 0))
    table.loc[table["status"].eq(Status.OK) & is_empty, "status"] = Status.NO_VALUE.value
    return with_options(table, options)


def _as_measured(folder: Path, manifest: Mapping[str, Any], types: dict[str, str]) -> pd.DataFrame:
    """Reads measurements.csv, with whatever a spreadsheet has rounded put back."""
    path, exact = folder / MEASUREMENTS, None
    found = _read_table(path, types)
    if (folder / EXACT).is_file():
        if _is_untouched(path.read_bytes(), (folder / EXACT).read_bytes(), len(found)):
            return found
        with suppress(InputError):  # the table can do without it
            exact = _read_table(folder / EXACT, types)
    if exact is not None and not path.stat().st_size:  # a save that failed
        return exact
    if not is_swept(manifest):
        return found if exact is None else with_exact_cells(found, exact)
    _check_keys(path, found)
    if exact is None:
        table = with_exact_settings(found, planned_settings(manifest, found))
    else:
        table = with_exact_cells(found, exact)
    table = table.drop_duplicates().reset_index(drop=True)
    if table.duplicated(KEY_COLUMNS).any():
        raise _changed(path, "two rows have one setting and repeat, perhaps by rounding")
    return table


def _is_untouched(content: bytes, exact: bytes, rows: int) -> bool:
    """Whether the table is its exact copy, but perhaps for a last line that a stop cut short."""
    return content == exact or (content.startswith(exact) and exact.count(b"\n") == rows + 1)


def _check_keys(path: Path, table: pd.DataFrame) -> None:
    for name in KEY_COLUMNS:
        if table[name].isna().any():
            raise _changed(path, f"row {table[name].isna().argmax() + 1} has no {name}")


def records(table: pd.DataFrame) -> list[dict[str, Any]]:
    """Rows as dictionaries, with None for what is missing."""
    rows = table.astype(object).where(table.notna(), None).itertuples(index=False)
    return [dict(zip(table.columns, row, strict=True)) for row in rows]


def _read_table(path: Path, types: dict[str, str]) -> pd.DataFrame:
    if not path.is_file():
        raise InputError(f"{path} is missing. Restore it, or sweep into a new folder.")
    decoded = decode(path.read_bytes())
    if decoded is None:
        raise _changed(path, "it is not text")
    try:
        table = _parsed(decoded.text, types)
    except _NOT_PARSED as error:
        raise _changed(path, str(error)) from None
    for name in _NEEDED:
        if name not in table:
            raise _changed(path, f"its first line has no heading {name}")
    for label, column in table.items():
        if pd.api.types.is_string_dtype(column) and column.str.startswith("'").any():
            table[label] = column.map(from_text_cell, na_action="ignore")
    blank = [name for name in table if str(name).startswith("Unnamed:") and table[name].isna().all()]
    table = table.drop(columns=blank).dropna(how="all").reset_index(drop=True)
    _check_numbers(path, table)
    for name in {"status", "source"} & set(table):  # a spreadsheet's autocorrection writes OK
        table[name] = table[name].replace(
            {word: word.strip().lower() for word in table[name].dropna().unique()}
        )
    table["status"] = table["status"].fillna(Status.NO_VALUE.value)
    return table


def _parsed(text: str, types: dict[str, str]) -> pd.DataFrame:
    """Parses the table, which a spreadsheet may have saved with its country's separator and digits."""
    text = re.sub(r"\Asep=.\n", "", text)
    heading = text[:10_000].partition("\n")[0]
    separator = find_separator(
        [heading.lower()], lambda cells: len(COLUMNS.keys() & set(map(str.strip, cells)))
    )
    cells = heading.split(separator)
    plain = separator.join(known if (known := cell.strip('" ').lower()) in types else cell for cell in cells)
    content = (
        _without_torn_line(plain + text[len(heading) :], separator) or separator.join(COLUMNS)
    ).encode()
    whole = [name for name, kind in types.items() if kind == "Int64" or name == "frequency_hz"]

    def read(decimal: str, grouped: bool) -> pd.DataFrame:
        with np.errstate(invalid="raise"), warnings.catch_warnings():
            warnings.simplefilter("error", pd.errors.ParserWarning)  # a row has more cells than headings
            table = pd.read_csv(
                io.BytesIO(content),
                sep=separator,
                decimal=decimal,
                dtype=types | dict.fromkeys(whole if grouped else (), "str"),
                keep_default_na=False,
                na_values=[""],
                skipinitialspace=True,
                index_col=False,
            )
            if not grouped:
                return table
            for name in table.columns.intersection(whole):
                digits = table[name].str.replace(
                    rf"(?<=\d)(?!\{decimal})[,.'\s](?=\d{{3}}(\D|$))", "", regex=True
                )
                table[name] = digits.str.replace(decimal, ".").astype(float).astype(pandas_dtype(types[name]))
        return table

    usual, other = ".," if separator == "," else ",."
    for decimal, grouped in ((usual, False), (other, False), (other, True)):
        with suppress(*_NOT_PARSED):
            return read(decimal, grouped)
    return read(usual, True)


def _check_numbers(path: Path, table: pd.DataFrame) -> None:
    for name in (name for name, kind in COLUMNS.items() if kind != "str" and name in table):
        values = table[name].to_numpy(float, na_value=np.nan)
        wrong = np.abs(values) > _LARGEST
        if name in ("supply_v", "frequency_hz"):
            is_unknown = np.isnan(values) & is_lifetime(table).to_numpy(bool)  # a capture need not say
            wrong |= ~(values > 1 / _LARGEST) & ~is_unknown
        elif name in ("duration_s", "energy_j"):
            wrong |= (values < 0) & table["status"].eq(Status.OK).to_numpy(bool)
        if wrong.any():
            cell = "nothing" if np.isnan(value := values[wrong][0]) else f"{value:g}"
            raise _changed(path, f"row {wrong.argmax() + 1} has {cell} as its {name}")


def _changed(path: Path, problem: str) -> InputError:
    remedy = "Undo the change, or give the file itself instead of its folder."
    if path.name == PENDING:
        remedy = "Remove the file, and sweep again for its rows."
    elif path.with_name(EXACT).is_file():
        remedy = f"Undo the change, or copy {path.with_name(EXACT)} over it."
    problem = " ".join(problem.split())
    return InputError(f"{path} is no longer as jouletune wrote it ({problem:.100}). {remedy}")


def _without_torn_line(text: str, separator: str) -> str:
    """Drops a last line that a stop cut short. One that an editor saved without a line end stays."""
    whole, line_end, last = text.rpartition("\n")
    heading = whole.partition("\n")[0].split(separator)
    cells = last.split(separator)
    is_whole = len(cells) >= len(heading) and (heading[-1] != "image" or len(cells[-1]) == IMAGE_DIGITS)
    return text if line_end and is_whole else whole + line_end
