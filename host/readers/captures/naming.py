"""The setting at which each capture in a folder was taken, from a manifest or from the files' names."""

import re
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from ...errors import InputError, suggest
from ...options import option
from ...units import parse_quantity, unit_scale
from ..tables.finder import find_columns
from ..tables.grid import read_grid
from ..tables.headings import ColumnKind, match_heading, same_heading, split_unit
from ..tables.values import Values
from ..tables.vocabulary import QUANTITIES
from .formats.otii import is_channel_file, is_recording
from .formats.rocketlogger import continues_another

Setting = dict[str, str | float]

MAX_CAPTURES = 100_000
# What a manifest or a pattern may say about reading a capture, beside the columns of a run.
READING_KEYS = ("shunt", "trigger", "trigger_file")
_UNITS = {"supply": "V", "frequency": "Hz", "shunt": "ohm", "core_level": "", "repeat": ""}
_FILE = ColumnKind("file", None, "file filename capture path")
_NOT_CAPTURES = re.compile(
    r"[.~_].*|readme.*|thumbs\.db|desktop\.ini|.*\.(md|png|jpe?g|bmp|svg|pdf|html|json|toml|py|set)"
    r"|.*-ambient(_p\d+)?\.rld",
    re.I,
)
_EDGE = r"(?<![^\W_])(?<!\d[.,]){}(?![^\W_])"
_IN_NAME = {
    "supply": re.compile(_EDGE.format(r"(\d+v\d+|\d+(?:[.,p]\d+)? ?m?v)"), re.I),
    "frequency": re.compile(_EDGE.format(r"(\d+(?:[.,p]\d+)? ?[kmg]?hz)"), re.I),
    "operation": re.compile(_EDGE.format(r"(keygen|sign|verify|boot)"), re.I),
    "repeat": re.compile(
        _EDGE.format(r"(?:r|rep|run|repeat|trial)[-_ ]?(\d+)") + r"|(?<=[zv])[-_ ]\(?(\d{1,3})\)?$", re.I
    ),
}


@dataclass(frozen=True)
class ListedCapture:
    path: Path
    setting: Setting


def parse_setting(key: str, text: str) -> tuple[str, str | float]:
    """`Supply`, `3v3` -> `supply`, 3.3. A key without a unit keeps its text."""
    name = next((known for known in (*_UNITS, *READING_KEYS) if same_heading(key, known)), key)
    if name not in _UNITS:
        return name, text
    text = re.sub(r"^(\d+)[vV](\d+)$", r"\1.\2 V", re.sub(r"(?<=\d)[pP](?=\d)", ".", text.strip()))
    if name == "frequency" and text[-1:].isdecimal() and parse_quantity(text, "Hz") < 1000:
        raise InputError(f"The frequency {text!r} has no unit. Write it like '8MHz'.")
    value = parse_quantity(text.lower() if name == "supply" else text, _UNITS[name])
    if _UNITS[name] and value <= 0:
        raise InputError(f"The {name} {text!r} must be above 0.")
    return name, value


def list_captures(
    folder: Path, manifest: Path | None, pattern: str | None, skipped: list[Path]
) -> list[ListedCapture]:
    """Lists a folder's captures with their settings. `skipped` are files known to be something else."""
    paths = sorted(folder.iterdir(), key=_natural_order)
    manifests = [path for path in paths if path.stem.lower() == "manifest" and path.is_file()]
    if manifest is None and len(manifests) > 1:
        raise InputError(f"{folder} has several manifests. Name one with {option('manifest')}.")
    if manifest is not None or (manifests and pattern is None):
        return _from_manifest(folder, manifest or manifests[0])
    others = {path.resolve() for path in manifests + skipped}
    paths = [
        path
        for path in paths
        if not _NOT_CAPTURES.fullmatch(path.name)
        and path.resolve() not in others
        and (path.is_file() or (path.is_dir() and is_recording(path)))
        and not continues_another(path)
    ]
    if not 0 < len(paths) <= MAX_CAPTURES:
        raise InputError(f"{folder} holds {len(paths):,} captures. Give a folder with 1 to {MAX_CAPTURES:,}.")
    entries = [ListedCapture(path, setting_in_name(path, pattern)) for path in paths]
    unset = [entry.path for entry in entries if "frequency" not in entry.setting]
    if pattern is None and len(unset) > 1 and all(map(is_channel_file, unset)):
        raise InputError(
            f"{folder} seems to hold the channels of one Otii recording, and only their names can say "
            "which is which. Call them current.csv, voltage.csv and GPI1.csv. If each is a capture of its "
            "own, list them in a manifest."
        )
    return entries


def setting_in_name(path: Path, pattern: str | None) -> Setting:
    name = path.name if path.is_dir() else path.stem
    try:
        texts = _by_recognition(name) if pattern is None else _by_pattern(path.name, name, pattern)
        return dict(parse_setting(key, text) for key, text in texts.items())
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _by_recognition(name: str) -> dict[str, str]:
    """Finds the settings in a file's name.

    What is left of it is the variant, so that captures of different things are never pooled.
    """
    texts, rest = {}, name
    for key, finder in _IN_NAME.items():
        found = list(finder.finditer(name))
        if len(found) > 1:
            raise InputError(f"its name holds more than one {key}. Say which with {option('pattern')}.")
        if found:
            texts[key] = found[0][found[0].lastindex or 0].lower()
            start, end = found[0].span()
            rest = rest[:start] + "_" * (end - start) + rest[end:]
    variant = re.sub(r"[-_ ]{2,}", "_", rest).strip("-_ ")
    return texts | ({"variant": variant} if variant else {})


def _by_pattern(full_name: str, name: str, pattern: str) -> dict[str, str]:
    """Reads a name by a pattern such as `{variant}_{supply}_{frequency}MHz`.

    A unit after a field belongs to it, and `*` matches anything.
    """
    parts = re.split(r"\{(\w+)\}", pattern)
    keys, literals = parts[1::2], parts[::2]
    if not 0 < len(keys) <= 10 or pattern.count("*") > 3 or len(set(keys)) < len(keys):
        raise InputError("A pattern needs 1 to 10 different fields, such as {variant}_{supply}_{frequency}.")
    expression = "(.+?)".join(re.escape(literal).replace(r"\*", ".*") for literal in literals)
    match = re.fullmatch(expression, name, re.I) or re.fullmatch(expression, full_name, re.I)
    if match is None:
        raise InputError(f"its name does not fit {pattern!r}. Rename it, or move it out of the folder.")
    texts = {}
    for key, text, literal in zip(keys, match.groups(), literals[1:], strict=True):
        unit = re.split(r"[\W_]", literal)[0]
        texts[key] = text + unit if unit and _UNITS.get(key) and unit_scale(unit, _UNITS[key]) else text
    return texts


def _from_manifest(folder: Path, manifest: Path) -> list[ListedCapture]:
    def files_in(headings: list[str]) -> list[int]:
        return [index for index, heading in enumerate(headings) if match_heading(heading, _FILE)]

    grid = read_grid(manifest, lambda cells: sum(map(bool, cells)) if files_in(cells) else 0)
    files = files_in(grid.headings)
    if not files:
        raise InputError(f"{manifest} has no column 'file'. Add one with each capture's name.")
    assigned = find_columns(grid, QUANTITIES)
    numeric = {key: index for key, index in assigned.items() if key in _UNITS}
    values = Values(grid, QUANTITIES, numeric, None)
    numbers = values.quantities()
    keys = {index: key for key, index in assigned.items()}
    labels = {
        index: values.labels(index) for index in range(len(grid.headings)) if index not in numeric.values()
    }
    entries = []
    for row, name in enumerate(labels.pop(files[0])):
        path = folder / (name or "").replace("\\", "/")
        if not name or not path.exists():
            hint = suggest(name or "", (each.name for each in folder.iterdir()))
            raise InputError(f"{grid.place(row)}: {folder} holds no {name or ''!r}. {hint[:200]}")
        setting: Setting = {
            key: float(column[row]) for key, column in numbers.items() if not np.isnan(column[row])
        }
        parse = partial(_manifest_cell, grid.place(row))
        setting |= dict(
            parse(keys.get(index, grid.headings[index]), text)
            for index, texts in labels.items()
            if (text := texts[row]) and grid.headings[index]
        )
        entries.append(ListedCapture(path, setting))
    return entries


def _manifest_cell(place: str, heading: str, text: str) -> tuple[str, str | float]:
    words, unit = split_unit(heading, "ohm")
    if words == ["shunt"]:
        heading, text = "shunt", text if re.search(r"\D$", text) else f"{text} {unit}"
    try:
        return parse_setting(heading, text)
    except InputError as error:
        raise InputError(f"{place}: {error}") from None


def _natural_order(path: Path) -> list[str | int]:
    return [int(part) if index % 2 else part for index, part in enumerate(re.split(r"(\d+)", path.name))]
