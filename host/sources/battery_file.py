"""Describes a cell: one that ships with jouletune, or a user's own file. See docs/lifetime.md#batteries."""

from collections.abc import Callable, Mapping
from functools import cache, partial
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from ..resources import resource_folder
from ..settings import OneOrMore, Settings, Share, Volts, read_toml, validate
from ..units import DAY_S, parse_quantity

MAX_POINTS = 1000
"""Of each table."""

Points = tuple[tuple[float, float], ...]
"""A table's entries, by rising key."""


def _charge(value: object) -> float:
    if not isinstance(value, str) or not set(value.lower()) & set("hc"):
        raise ValueError(f"{value!r:.40} is not a capacity with its unit. Write it like '225 mAh'.")
    return parse_quantity(value, "C")


def _table(key_unit: str, read: Callable[[object], float]) -> BeforeValidator:
    """Reads a table of values above zero. A single value holds everywhere, and has the key 0."""

    def points(written: object) -> Points:
        table = written if isinstance(written, Mapping) else {0: written}
        if not 0 < len(table) <= MAX_POINTS:
            raise ValueError(f"a table has 1 to {MAX_POINTS:,} entries, not {len(table):,}.")
        if any(isinstance(value, Mapping) for value in table.values()):
            raise ValueError('each key goes in quotes, with its unit, like "12.5%" or "0.2 mA".')
        entries = sorted((parse_quantity(key, key_unit), read(value)) for key, value in table.items())
        if len({key for key, _ in entries}) < len(entries):
            raise ValueError("two entries have the same key. Keep one.")
        if entries[0][0] < 0 or not all(1e-9 < value < 1e9 for _, value in entries):
            raise ValueError("its keys must be at least zero, and its values above zero and below 1e9.")
        return tuple(entries)

    return BeforeValidator(points)


def _in(unit: str) -> Callable[[object], float]:
    return partial(parse_quantity, unit=unit)


def _by_share_used(points: Points) -> Points:
    if points[-1][0] > 1:
        raise ValueError('its keys are the share used, up to 100%. Write them with the sign, like "20%".')
    return points


def _by_current(points: Points) -> Points:
    if len(points) > 1 and not points[0][0]:
        raise ValueError('its keys are currents above zero, like "0.2 mA".')
    return points


def _discharge_curve(points: Points) -> Points:
    if (points[0][0], points[-1][0]) != (0, 1):
        raise ValueError('give the curve from "0%" to "100%" used, like { "0%" = "3 V", "100%" = "2 V" }.')
    if any(later[1] > earlier[1] for earlier, later in pairwise(points)):
        raise ValueError("it must not rise. Its keys are the share used, not the share left.")
    return points


def _shares(points: Points) -> Points:
    if max(share for _, share in points) > 1:
        raise ValueError('its values are at most 100%. Write them with the sign, like "50%".')
    return points


_Resistance = Annotated[Points, _table("", _in("ohm")), AfterValidator(_by_share_used)]


def _yearly(value: object) -> float:
    share = _in("")(value)
    if not 0 <= share <= 1 or (share == 1 and "%" not in str(value)):
        raise ValueError('this is the loss in a year, of 0 to 100%. Write it with the sign, like "1%".')
    return share


_Yearly = Annotated[float, BeforeValidator(_yearly)]


class CellSpread(Settings):
    """How a poor or a good cell differs from the typical one."""

    capacity: Annotated[Share, Field(gt=0, le=2)] = 1.0
    """As a share of the typical one's."""
    resistance: _Resistance | None = None
    self_discharge: _Yearly | None = None
    usable: Annotated[Points, _table("A", _in("")), AfterValidator(_shares)] | None = None
    """The share of its capacity that it yields under pulses, by their peak."""


class CellFile(Settings):
    format_version: int = Field(default=1, ge=1, le=1)
    name: str = Field(min_length=1, max_length=60, pattern=r"^[^\x00-\x1f\x7f]*$")
    description: str = Field(default="", max_length=200, pattern=r"^[^\x00-\x1f\x7f]*$")
    sources: OneOrMore[str] = Field(default_factory=list)
    unconfirmed: OneOrMore[str] = Field(default_factory=list)
    capacity: Annotated[Points, _table("A", _charge), AfterValidator(_by_current)]
    """By the mean current."""
    voltage: Annotated[Points, _table("", _in("V")), AfterValidator(_discharge_curve)]
    """Under a light load, by the share used."""
    fresh_voltage: Volts | None = None
    """The most that a new cell has with no load, where that is above the curve."""
    resistance: _Resistance
    self_discharge: _Yearly
    shelf_life: Annotated[float, BeforeValidator(_in("s"))] | None = None
    poor: CellSpread = Field(default_factory=CellSpread)
    good: CellSpread = Field(default_factory=CellSpread)

    @model_validator(mode="after")
    def _plausible(self) -> Self:
        if self.shelf_life is not None and self.shelf_life < DAY_S:
            raise ValueError("shelf_life: it is at least a day. Give its unit, like '5 years'.")
        if not self.poor.capacity <= 1 <= self.good.capacity:
            raise ValueError("a poor cell's capacity is at most 100%, and a good one's at least that.")
        return self


@cache
def known_cells() -> dict[str, CellFile]:
    """The cells that ship with jouletune, by name."""
    cells = map(read_cell, sorted((resource_folder("data") / "batteries").glob("*.toml")))
    return {cell.name: cell for cell in cells}


def read_cell(path: Path) -> CellFile:
    return validate(CellFile, read_toml(path), str(path))
