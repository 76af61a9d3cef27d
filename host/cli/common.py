"""Option types and printing that the commands share. Heavy imports wait until they are used."""

import dataclasses
import json
import logging
import math
import shutil
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import click

from ..document import Block, Displayed, as_text
from ..errors import InputError
from ..files import PICTURE_FORMATS, as_path, endings

Decorator = Callable[[Any], Any]

json_option = click.option("--json", "as_json", is_flag=True, help="Print only JSON, in SI units.")


class _UserPath(click.Path):
    """A shell leaves `~` alone in quotes and after `--out=`."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        return super().convert(as_path(value), param, ctx)


PATH = _UserPath(path_type=Path)

# What --help calls a quantity of each unit.
_METAVARS = {
    "": "SHARE",
    "/s": "RATE",
    "A": "CURRENT",
    "B": "BYTES",
    "F": "CAPACITANCE",
    "GE": "AREA",
    "Hz": "FREQUENCY",
    "J": "ENERGY",
    "V": "VOLTAGE",
    "W": "POWER",
    "ohm": "RESISTANCE",
    "s": "TIME",
}


class QuantityType(click.ParamType[float]):
    """An option such as `--energy "2 mJ"`, given to the command as an SI float."""

    name = "quantity"

    def __init__(self, unit: str) -> None:
        self.unit = unit

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> float:
        from ..units import parse_quantity

        try:
            return parse_quantity(value, self.unit)
        except InputError as error:
            self.fail(str(error), param, ctx)


def together(*decorators: Decorator) -> Decorator:
    """Joins several options into one decorator."""

    def decorate(command: Any) -> Any:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


def quantity_option(flag: str, unit: str, text: str, *keyword: str, **settings: Any) -> Decorator:
    return click.option(
        flag, *keyword, type=QuantityType(unit), metavar=_METAVARS[unit], help=text, **settings
    )


def path_option(flag: str, metavar: str, text: str, *keyword: str, **settings: Any) -> Decorator:
    return click.option(flag, *keyword, type=PATH, metavar=metavar, help=text, **settings)


def picture_option(subject: str, flag: str = "--plot") -> Decorator:
    return path_option(flag, "FILE", f"Draw {subject}, as {endings(PICTURE_FORMATS)}.")


def mcu_option(text: str, **settings: Any) -> Decorator:
    return click.option("--mcu", metavar="NAME|FILE", help=text, **settings)


def given(options: Mapping[str, Any]) -> dict[str, Any]:
    """The options that were typed. The function's own defaults stand for the others."""
    return {name: value for name, value in options.items() if value is not None}


def show(result: Displayed, as_json: bool, summary: object = None, **layout: Any) -> None:
    """Prints a result's document, or as JSON its fields. `summary` is JSON to print in their place."""
    if as_json:
        print_json(result if summary is None else summary)
    else:
        print_document(result.document(**layout))


def print_document(blocks: Sequence[Block]) -> None:
    """Fits tables to a terminal. A pipe or a file gets a line for each row."""
    click.echo(as_text(blocks, shutil.get_terminal_size().columns if sys.stdout.isatty() else None))


def print_json(value: object) -> None:
    """Takes dataclasses, tables, paths and numpy scalars too. What is missing or infinite becomes null."""
    click.echo(json.dumps(_plain(value), indent=2, allow_nan=False))


def _plain(value: Any) -> Any:
    if dataclasses.is_dataclass(value):
        fields = [field for field in dataclasses.fields(value) if field.metadata.get("json", True)]
        return {field.name: _plain(getattr(value, field.name)) for field in fields}
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, Path):
        return str(value)
    if hasattr(value, "columns"):
        return _plain(value.to_dict(orient="records"))
    if hasattr(value, "tolist"):
        return _plain(value.tolist())
    return None if isinstance(value, float) and not math.isfinite(value) else value


def note(message: str) -> None:
    """A remark beside the answer, on standard error. Nobody need be reading that."""
    with suppress(OSError):
        click.echo(message, err=True)


class _NoteHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        note(record.getMessage())


@contextmanager
def showing_progress() -> Iterator[None]:
    """Prints the line that a long simulation logs every few seconds."""
    logger, handler = logging.getLogger("jouletune.progress"), _NoteHandler()
    logger.setLevel(logging.INFO)
    logger.addHandler(handler)
    try:
        yield
    finally:
        logger.removeHandler(handler)


@contextmanager
def progress_bar(label: str) -> Iterator[Callable[[int, int], None]]:
    """Yields `report(done, total)`. The bar is on standard error, and only when that is a terminal."""
    if not sys.stderr.isatty():
        yield lambda done, total: None
        return
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as progress:
        task = progress.add_task(escape(label), total=None)
        yield lambda done, total: progress.update(task, completed=done, total=total)
