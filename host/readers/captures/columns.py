"""A text capture's columns: what each holds, and in which unit."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from ...errors import InputError, suggest
from ...options import either, option
from ...text.cells import Cell
from ...text.numbers import unit_after_number
from ...units import unit_scale
from ..tables.finder import find_channel, match_column
from ..tables.headings import split_unit, words_of
from ..tables.vocabulary import CURRENT, ENERGY, POWER, SUPPLY
from .head import Head
from .model import SI_UNITS, Kind
from .options import TRIGGER_TIME, CaptureOptions

# SI unit -> its name for --unit, and the multiples that are offered.
_QUANTITIES = {
    "s": ("time", "s ms us ns"),
    "A": ("current", "A mA uA nA"),
    "W": ("power", "W mW uW"),
    "J": ("energy", "J mJ uJ"),
    "V": ("voltage", "V mV uV"),
}
_NAMED_KINDS = ((Kind.CURRENT, CURRENT), (Kind.POWER, POWER), (Kind.SUPPLY, SUPPLY))
_LOGIC_LEVEL = re.compile(r"[01]([.,]0*)?(e[-+]?0+)?|x|true|false|high|low", re.IGNORECASE)
# These end like amperes, and are a converter or a socket.
_NO_UNIT = re.compile(r"(?<![^\W_])adc$|(?<=channel)[ _]a$|(?<=\bch)[ _]a$", re.IGNORECASE)


@dataclass(frozen=True)
class Column:
    name: str
    index: int
    kind: Kind = Kind.OTHER
    unit: str = ""  # as written; empty if the file does not say
    factor: float = 1.0
    parse: Callable[[Cell], float] | None = None  # for cells that are not plain numbers
    unit_index: int | None = None  # the column in which each row gives its own unit


def described_columns(head: Head, headings: Sequence[str]) -> list[Column]:
    """Each column, as its heading, its first cells and the comments above it describe it."""
    names = [name or str(index + 1) for index, name in enumerate(headings)]
    columns = []
    for index, name in enumerate(names):
        if index < head.width or headings[index]:
            column = _describe(head, index, _NO_UNIT.sub("", name) or str(index + 1))
            if not column.unit and words_of("".join(names[index + 1 : index + 2])) in (["unit"], ["units"]):
                column = _with_unit_beside(head, column)
            columns.append(replace(column, name=name if names.count(name) == 1 else f"{name} #{index + 1}"))
    return columns


def _describe(head: Head, index: int, heading: str) -> Column:
    cells = head.column(index)
    own_unit = (unit_after_number(cells[0]) if cells else None) or ""
    if set(cells) <= {"2W", "4W"} and cells:  # how many wires a source meter senses with
        return Column(heading, index)
    for kind, quantity in _NAMED_KINDS:
        if match := match_column(heading, cells, quantity):
            unit = match.unit or own_unit or unit_in_comments(head, heading, index, SI_UNITS[kind])
            return Column(heading, index, kind, unit)
    if (match := match_column(heading, cells, ENERGY)) and unit_scale(match.unit or own_unit or "?", "J"):
        return Column(heading, index, Kind.OWN_TOTAL, match.unit or own_unit)
    for kind in (Kind.CURRENT, Kind.POWER, Kind.VOLTAGE):
        symbol = SI_UNITS[kind]
        written = split_unit(heading, symbol)[1] or own_unit or unit_in_comments(head, heading, index, symbol)
        if written and unit_scale(written, symbol):
            return Column(heading, index, kind, written)
    return Column(heading, index, Kind.LOGIC if holds_logic(cells) else Kind.OTHER)


def holds_logic(cells: Sequence[str]) -> bool:
    return bool(cells) and all(map(_LOGIC_LEVEL.fullmatch, cells))


def kind_of_unit(written: str) -> Kind | None:
    kinds = (Kind.CURRENT, Kind.POWER, Kind.VOLTAGE)
    return next((kind for kind in kinds if written and unit_scale(written, SI_UNITS[kind])), None)


def without_dc(unit: str) -> str:
    """`Amp DC` -> `Amp`."""
    return re.sub(r" ?DC$", "", unit, flags=re.IGNORECASE)


def _with_unit_beside(head: Head, column: Column) -> Column:
    """Takes a column's unit from the next column.

    Multimeters write one there, which changes with the range.
    """
    written = without_dc("".join(head.column(column.index + 1)[:1]))
    kind = kind_of_unit(written)
    if kind is None:
        return column
    if kind is Kind.VOLTAGE and column.kind is Kind.SUPPLY:
        kind = Kind.SUPPLY
    return replace(column, kind=kind, unit=written, unit_index=column.index + 1)


def unit_in_comments(head: Head, heading: str, index: int, unit: str) -> str:
    """The multiple of `unit` that a line such as `# time in ms` or `# units: ms, mA` gives a column."""
    found = []
    if not heading.isdecimal():
        link = r"(?: units?)? ?(?:[(\[]|[:=] ?|(?:is |are )?in )"
        pattern = rf"(?<!\w){re.escape(heading)}{link}([^\W\d]+)(?=[)\],;.]|$| and )"
        found += re.findall(pattern, head.remarks, re.IGNORECASE | re.MULTILINE)
    for listed in re.findall(r"^\W*units? ?[:=](.*)", head.remarks, re.IGNORECASE | re.MULTILINE):
        units = re.findall(r"[^\s,;|()\[\]]+", listed)
        if len(units) == head.width:
            found += units[index : index + 1]
    fitting = {unit_scale(written, unit): written for written in found if unit_scale(written, unit)}
    return fitting.popitem()[1] if len(fitting) == 1 else ""


def given_unit(options: CaptureOptions, *names: str) -> str | None:
    return next(
        (unit for name in names for key, unit in options.units.items() if find_channel([name], key)), None
    )


def check_unit_names(options: CaptureOptions, columns: Sequence[str]) -> None:
    known = [*(quantity for quantity, _ in _QUANTITIES.values()), TRIGGER_TIME, *columns]
    for key in options.units:
        if not any(find_channel([name], key) for name in known):
            raise InputError(f"{option('units')}: {key!r} is no quantity or column. {suggest(key, known)}")


def scale_of(head: Head, column: Column, unit: str, *, is_supply: bool = False) -> float:
    """How many of the SI `unit` a 1 in this column is. A unit that nobody gave is asked for."""
    quantity, multiples = _QUANTITIES[unit]
    written = given_unit(head.options, column.name, quantity) or column.unit
    cells = head.column(column.index)
    if not written and is_supply and cells and all(re.match(r"[1-9]([.,]\d+)?$", cell) for cell in cells):
        written = "V"  # a supply of 1 to 10 is not in millivolts
    scale = unit_scale(written, unit) if written else None
    if scale is None:
        problem = f"is in {written!r}, which is not a multiple of {unit}" if written else "has no unit"
        # A unit for "voltage" would also change the file's other voltages.
        key = column.name if unit == "V" else quantity
        key = TRIGGER_TIME if unit == "s" and head.options.is_trigger_file else key
        start = ", ".join(cell[:24] for cell in cells[:3])
        offers = either(option("units", {key: multiple}) for multiple in multiples.split())
        raise InputError(
            f"{head.path}: column {column.name!r} ({start}, ...) {problem}. Say which it is in: {offers}."
        )
    return scale * column.factor
