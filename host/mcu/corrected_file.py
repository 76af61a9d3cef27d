"""An MCU file with a board's currents in place of the data sheet's."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TypeVar

import tomli_w

from .currents import ACTIVE, ActiveCurrent, ActivePoint, SleepCurrent
from .description import Mcu

_Entry = TypeVar("_Entry", ActivePoint, SleepCurrent)


def with_active_currents(mcu: Mcu, current_a: Callable[[ActiveCurrent, ActivePoint], float]) -> Mcu:
    """Gives each entry its new current. Allowances from an earlier correction no longer hold."""
    tables = tuple(
        table.model_copy(
            update={"points": tuple(_moved(point, current_a(table, point)) for point in table.points)}
        )
        for table in mcu.active
    )
    of_sleep = tuple(each for each in mcu.allowances if each.mode != ACTIVE)
    return mcu.model_copy(update={"active": tables, "allowances": of_sleep})


def with_sleep_currents(mcu: Mcu, current_a: Callable[[SleepCurrent], float]) -> Mcu:
    """Gives each entry its new current. Those for other temperatures are not this board's, and go."""
    sleep = tuple(_moved(entry, current_a(entry)) for entry in mcu.sleep)
    return mcu.model_copy(update={"sleep": sleep, "temperatures": ()})


def with_module_factors(mcu: Mcu, factors: Mapping[str, float]) -> Mcu:
    moved = {name: mcu.modules[name].times(factor) for name, factor in factors.items() if factor != 1}
    return mcu.model_copy(update={"modules": mcu.modules | moved})


def with_origin(mcu: Mcu, origin: str) -> Mcu:
    """Records what the file was corrected from, which answers then repeat."""
    return mcu.model_copy(update={"corrected_from": (*mcu.corrected_from, origin)})


def spelled_out(mcu: Mcu, supplies_v: Sequence[float]) -> Mcu:
    """The same currents, in tables that can take an offset for each level.

    A single point stands for a current proportional to the clock, so it gets a second. A single supply
    stands for one proportional to the supply, so that table is given again at those that were read.
    """
    return mcu.model_copy(update={"active": tuple(_whole_tables(mcu, supplies_v))})


def as_toml(mcu: Mcu) -> str:
    tables = mcu.model_dump(mode="json", exclude_defaults=True)
    return tomli_w.dumps({"format_version": mcu.format_version} | tables)


def _whole_tables(mcu: Mcu, supplies_v: Sequence[float]) -> Iterator[ActiveCurrent]:
    for level in mcu.levels:
        tables = [table for table in mcu.active if table.level in (level.level, None)]
        for table in tables:
            points = table.points
            if len(points) == 1:
                half = _moved(points[0], points[0].typical / 2)
                points = (half.model_copy(update={"frequency": half.frequency / 2}), *points)
            alike = [each for each in tables if (each.memory, each.count) == (table.memory, table.count)]
            is_single = len({each.supply for each in alike}) == 1
            for supply_v in supplies_v if is_single and not mcu.regulated else [table.supply]:
                scaled = tuple(_moved(point, point.typical * supply_v / table.supply) for point in points)
                yield table.model_copy(update={"level": level.level, "supply": supply_v, "points": scaled})


def _moved(entry: _Entry, typical_a: float) -> _Entry:
    """The maximum keeps its ratio to the typical current: it is the allowance for other chips."""
    maximum_a = entry.maximum and entry.typical and _rounded(entry.maximum * typical_a / entry.typical)
    return entry.model_copy(update={"typical": _rounded(typical_a), "maximum": maximum_a or None})


def _rounded(amps: float) -> float:
    return float(f"{amps:.6g}")
