"""TOML files that people write by hand: forgiving to read, strict to validate, with short errors."""

import re
import tomllib
from collections.abc import Mapping
from copy import deepcopy
from functools import lru_cache, partial
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    ValidationInfo,
    model_validator,
)
from pydantic_core import ErrorDetails, PydanticCustomError

from .errors import InputError, suggest
from .files import as_path
from .text.decoding import decode
from .units import parse_quantity

MAX_FILE_BYTES = 1 << 20


def _in(unit: str) -> BeforeValidator:
    return BeforeValidator(partial(parse_quantity, unit=unit))


def _as_list(value: object) -> object:
    return value if isinstance(value, list | tuple) else [value]


def _beside_the_file(path: Path, info: ValidationInfo) -> Path:
    folder: Path | None = info.context
    return (folder / as_path(path)).resolve() if folder else path


FilePath = Annotated[Path, AfterValidator(_beside_the_file)]
"""Relative to the folder of the file that names it."""
Volts = Annotated[float, _in("V"), Field(gt=0)]
Amperes = Annotated[float, _in("A"), Field(ge=0)]
Hertz = Annotated[float, _in("Hz"), Field(gt=0)]
Ohms = Annotated[float, _in("ohm"), Field(gt=0)]
Farads = Annotated[float, _in("F"), Field(ge=0)]
Seconds = Annotated[float, _in("s"), Field(ge=0)]
Share = Annotated[float, _in(""), Field(ge=0)]

_Item = TypeVar("_Item")
OneOrMore = Annotated[list[_Item], BeforeValidator(_as_list)]


class Settings(BaseModel):
    """A TOML table. Keys may be in any case, with hyphens or spaces; unknown ones are refused."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False, populate_by_name=True, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _match_keys(cls, table: Any) -> Any:
        if not isinstance(table, Mapping):
            return table
        known = [field.alias or name for name, field in cls.model_fields.items()]
        matched: dict[str, Any] = {}
        for written, value in table.items():
            key = re.sub(r"[-\s]+", "_", str(written).strip().lower())
            if key not in known and key not in cls.model_fields:
                raise _key_error(written, f"no such key. {suggest(key, known)}")
            if key in matched:
                raise _key_error(written, "it is given twice. Keep one.")
            matched[key] = value
        return matched


def _key_error(key: str, problem: str) -> PydanticCustomError:
    return PydanticCustomError("key", "{problem}", {"key": key, "problem": problem})


_Model = TypeVar("_Model", bound=BaseModel)


def validate(
    model: type[_Model], table: object, origin: str, within: str = "", folder: Path | None = None
) -> _Model:
    """`origin` is the file's name and `within` the table's dotted key, both for the error."""
    try:
        return model.model_validate(table, context=folder)
    except ValidationError as error:
        raise InputError(f"{origin}: {_describe(error.errors()[0], within)}") from None


def _describe(error: ErrorDetails, within: str) -> str:
    path = [within, *error["loc"], error.get("ctx", {}).get("key")]
    key = ".".join(part for part in path if isinstance(part, str) and part)
    match error["type"]:
        case "missing":
            problem = "this key is missing. Add it."
        case "key" | "value_error":
            problem = error["msg"].removeprefix("Value error, ")
        case "model_type" | "dict_type":
            problem = f"must be a table, such as [{key}], not {error['input']!r:.60}."
        case _:
            problem = f"{error['msg'].replace('Input should', 'should', 1)}, not {error['input']!r:.60}."
    return f"{key}: {problem}" if key else problem


# Finding a variant by name reads every shipped workload, and the files that those share many times over.
_parse = lru_cache(maxsize=128)(tomllib.loads)


def read_toml(path: Path) -> dict[str, Any]:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Give the path of a TOML file.") from None
    if len(content) > MAX_FILE_BYTES:
        raise InputError(f"{path} is over 1 MiB, too large for a settings file. Give a TOML file's path.")
    decoded = decode(content)
    if decoded is None:
        raise InputError(f"{path} is not text. Give the path of a TOML file.")
    try:
        return deepcopy(_parse(decoded.text))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{path} is not valid TOML: {error}.{_hint(decoded.text, str(error))}") from None


def _hint(text: str, complaint: str) -> str:
    place = re.search(r"line (\d+)", complaint)
    if place is None:
        return " Close every quote and bracket."
    line = text.split("\n")[int(place[1]) - 1].strip(" \t")
    if re.search("[\u2018-\u201e\xa0\u200b]", line):
        return f" {line[:80]!r} has a word processor's quotes or spaces. Type them again as plain ones."
    if "\\" in line:
        return f" In {line[:80]!r}, write the path with / or in single quotes."
    return f' Check {line[:80]!r}; names and values with a unit go in quotes, like "2.7 V".'
