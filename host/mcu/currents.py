"""A data sheet's current tables, and how values between their entries are found."""

from bisect import bisect_left
from collections.abc import Sequence
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from ..settings import Amperes, Hertz, Settings, Volts
from .modes import ModeName

Memory = Literal["flash", "ram", "uncached"]
"""Where code runs from. FRAM counts as flash, and `uncached` is flash with its cache off."""
CountName = Literal["cache_misses"]
"""What the simulator counts beside the cycles of each memory."""
ACTIVE = "active"
"""The mode of a chip that runs code."""


def interpolate(x: float, points: Sequence[tuple[float, float]]) -> float:
    """Straight lines between the points, and the outermost lines continued beyond them."""
    if len(points) == 1:
        return points[0][1]
    right = min(max(bisect_left(points, (x, 0.0)), 1), len(points) - 1)
    (x0, y0), (x1, y1) = points[right - 1], points[right]
    return y0 + (y1 - y0) * (x - x0) / (x1 - x0)


def at_clock(frequency_hz: float, points: Sequence[tuple[float, float]]) -> float:
    """Reads a table of current against clock. With one point the current is proportional to the clock."""
    known = sorted(dict(points).items())
    return max(interpolate(frequency_hz, known if len(known) > 1 else [(0.0, 0.0), *known]), 0.0)


class ActivePoint(Settings):
    frequency: Hertz
    typical: Amperes = Field(gt=0)
    maximum: Amperes | None = None
    per_cycle: float | None = Field(default=None, ge=0, allow_inf_nan=False)
    """How often the table's `count` happened in each cycle of the clock, wait states included."""


class ActiveCurrent(Settings):
    """Current against clock, at one supply and core level, for code in one memory."""

    memory: Memory = "flash"
    count: CountName | None = None
    """Marks one of the rows that price this count. The table without it is for code whose mix is unknown."""
    level: int | None = None
    supply: Volts
    points: tuple[ActivePoint, ...] = Field(min_length=1)

    @model_validator(mode="after")
    def _rising(self) -> Self:
        clocks = [point.frequency for point in self.points]
        if clocks != sorted(set(clocks)):
            raise ValueError("list the points by rising frequency, each once.")
        if any((point.per_cycle is None) != (self.count is None) for point in self.points):
            raise ValueError("give 'count' together with 'per_cycle' in every point, or neither.")
        if self.count and self.memory != "flash":
            raise ValueError("a table with a 'count' is for code in flash. Leave out its 'memory'.")
        return self

    @property
    def is_baseline(self) -> bool:
        """Whether this is the row in which the count never happened."""
        return all(point.per_cycle == 0 for point in self.points)

    def typical_a(self, frequency_hz: float) -> float:
        return at_clock(frequency_hz, [(point.frequency, point.typical) for point in self.points])

    def maximum_ratios(self) -> list[float]:
        return [point.maximum / point.typical for point in self.points if point.maximum]


def count_current_a(rows: Sequence[ActiveCurrent], frequency_hz: float) -> float:
    """What a count adds to the baseline if it happens in every cycle, from its rows at one supply.

    At each clock it is the least-squares slope of the rows. One slope, so that functions' parts add up.
    """
    baseline = next(row for row in rows if row.is_baseline)
    excesses: dict[float, list[tuple[float, float]]] = {}
    for point in (point for row in rows for point in row.points):
        if point.per_cycle:
            excess_a = point.typical - baseline.typical_a(point.frequency)
            excesses.setdefault(point.frequency, []).append((point.per_cycle, excess_a))
    slopes = [
        (clock_hz, sum(rate * amps for rate, amps in own) / sum(rate**2 for rate, _ in own))
        for clock_hz, own in sorted(excesses.items())
    ]
    return at_clock(frequency_hz, slopes)


class BoardAllowance(Settings):
    """How much more than its typical current a corrected board may draw: running at a level, or asleep."""

    mode: ModeName = ACTIVE
    level: int | None = None
    factor: float = Field(ge=1)
    basis: str


_BySupply = Amperes | Annotated[dict[Volts, Amperes], Field(min_length=1)]
"""One figure, or one for each supply."""


def _at_supply(figures: _BySupply | None, supply_v: float) -> float:
    if isinstance(figures, dict):
        return max(interpolate(supply_v, sorted(figures.items())), 0.0)
    return figures or 0.0


class ModulePoint(Settings):
    """An entry of a data sheet's table of a module's current against the clock."""

    frequency: Hertz
    current: Amperes
    supply: Volts | None = None
    level: int | None = None


class ModuleCurrent(Settings):
    """What a peripheral adds to the chip's current while the simulator reports it as on: the sum of these."""

    current: _BySupply | None = None
    per_mhz: _BySupply | None = None
    per_mhz_by_level: tuple[Amperes, ...] = ()
    """From core level 0 up."""
    points: tuple[ModulePoint, ...] = ()
    included_above: Hertz | None = None
    """The data sheet's currents for CPU clocks above this hold it already."""
    included: bool = False
    """The data sheet's currents for the chip's modes hold it already."""
    source: str = Field(min_length=1)

    @model_validator(mode="after")
    def _priced_once(self) -> Self:
        has_table = bool(self.points or self.per_mhz_by_level)
        if self.included == (self.current is not None or self.per_mhz is not None or has_table):
            raise ValueError("give either 'current', 'per_mhz' or 'points', or included = true.")
        for key in ("supply", "level"):
            if len({getattr(point, key) is None for point in self.points}) > 1:
                raise ValueError(f"give '{key}' in all of the points, or in none.")
        return self

    def current_a(self, supply_v: float, frequency_hz: float = 0.0, core_level: int | None = None) -> float:
        clocked_a = _at_supply(self.per_mhz, supply_v) * frequency_hz / 1e6
        if by_level := self.per_mhz_by_level:
            clocked_a += by_level[min(core_level or 0, len(by_level) - 1)] * frequency_hz / 1e6
        if self.points and frequency_hz:
            clocked_a += self._from_points_a(supply_v, frequency_hz, core_level)
        return _at_supply(self.current, supply_v) + clocked_a

    def times(self, factor: float) -> Self:
        def scaled(figures: _BySupply | None) -> _BySupply | None:
            if isinstance(figures, dict):
                return {volts: factor * amps for volts, amps in figures.items()}
            return figures and factor * figures

        points = tuple(each.model_copy(update={"current": factor * each.current}) for each in self.points)
        by_level = tuple(factor * amps for amps in self.per_mhz_by_level)
        figures = {"current": scaled(self.current), "per_mhz": scaled(self.per_mhz)}
        return self.model_copy(update=figures | {"per_mhz_by_level": by_level, "points": points})

    def _from_points_a(self, supply_v: float, frequency_hz: float, core_level: int | None) -> float:
        nearest = min((each.level for each in self.points), key=lambda n: abs((n or 0) - (core_level or 0)))
        tables: dict[float, list[tuple[float, float]]] = {}
        for point in self.points:
            if point.level == nearest:
                tables.setdefault(point.supply or supply_v, []).append((point.frequency, point.current))
        return _at_supply({volts: at_clock(frequency_hz, table) for volts, table in tables.items()}, supply_v)


class SleepCurrent(Settings):
    mode: ModeName
    when: tuple[str, ...] = ()
    """The entry replaces the mode's usual ones while all of these states hold, and includes them."""
    level: int | None = None
    supply: Volts
    frequency: Hertz | None = None
    """Given for a mode that keeps the clock running. Entries at one supply make a table against the clock."""
    typical: Amperes
    maximum: Amperes | None = None


def sleep_by_supply(entries: Sequence[SleepCurrent], frequency_hz: float) -> list[tuple[float, float]]:
    """Gives one mode's current at a clock, for each supply that its entries have."""
    tables: dict[float, list[tuple[float, float]]] = {}
    for entry in entries:
        if entry.frequency:
            tables.setdefault(entry.supply, []).append((entry.frequency, entry.typical))
    unclocked = [(entry.supply, entry.typical) for entry in entries if not entry.frequency]
    return unclocked + [(supply_v, at_clock(frequency_hz, table)) for supply_v, table in tables.items()]
