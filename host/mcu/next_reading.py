"""The corners of a chip's range, and which further reading would improve a correction most."""

from collections.abc import Sequence
from dataclasses import dataclass

from ..errors import InputError
from .currents import ACTIVE, Memory
from .description import Mcu
from .lines import BoardLines, SheetPoint
from .readings import PricedReading

_CLOCK_RANGE = 100
"""A chip whose file names no slowest clock is taken down to its fastest over this."""
_FAR_OUTSIDE = 9.0
"""The leverage of a prediction that is three times as uncertain as a reading."""
_OTHER_SUPPLY = 1.15
_SAME_CLOCK = 0.05


@dataclass(frozen=True)
class Corner:
    supply_v: float
    frequency_hz: float
    point: SheetPoint


@dataclass(frozen=True)
class NextReading:
    mode: str
    supply_v: float
    frequency_hz: float | None
    core_level: int | None
    reason: str


def corners(mcu: Mcu, memory: Memory, supply_v: float | None = None) -> list[Corner]:
    """Each level's slowest, middle and fastest clock, at both ends of its supplies, or near `supply_v`."""
    names_slowest = mcu.clock.minimum > 1 or mcu.clock.choices
    slowest_hz = mcu.clock.minimum if names_slowest else mcu.fastest_hz / _CLOCK_RANGE
    found = []
    for level in mcu.levels:
        if not any(table.level in (level.level, None) for table in mcu.active):
            continue
        ends = (level.min_supply_v, mcu.max_supply)
        for volts in [min(max(supply_v, ends[0]), ends[1])] if supply_v else ends:
            top_hz = level.max_frequency_hz(volts)
            clocks = mcu.clock.between(slowest_hz, top_hz) or [min(slowest_hz, top_hz), top_hz / 2, top_hz]
            for clock_hz in (clocks[0], clocks[len(clocks) // 2], clocks[-1]):
                if typical_a := mcu.active_current_a(volts, clock_hz, level.level, memory):
                    found.append(Corner(volts, clock_hz, SheetPoint(level.level, memory, typical_a)))
    return found


def all_corners(mcu: Mcu) -> list[Corner]:
    return [corner for memory in {table.memory for table in mcu.active} for corner in corners(mcu, memory)]


def has_two_supplies(readings: Sequence[PricedReading]) -> bool:
    supplies = [reading.supply_v for reading in readings]
    return max(supplies) >= _OTHER_SUPPLY * min(supplies)


def next_awake(mcu: Mcu, awake: Sequence[PricedReading], lines: BoardLines | None) -> NextReading | None:
    """What the fit lacks most: an offset, the far end of the clocks, a level or a supply."""
    supply_v, memory = (awake[0].supply_v, awake[0].memory) if awake else (mcu.usual_supply_v, "flash")
    offered = [corner for corner in corners(mcu, memory, supply_v) if not _was_read(corner, awake)]
    # Firmware takes the lowest level that allows its clock, so no other is asked for.
    offered = [corner for corner in offered if _is_lowest_level(mcu, corner)]
    if not offered:
        return None
    if lines is None:
        return _asking(offered[-1], "no reading is of the running chip")

    def distance(corner: Corner) -> float:
        ratio = corner.point.typical_a / awake[0].typical_a
        return max(ratio, 1 / ratio)

    def leverage(corner: Corner) -> float:
        return float(lines.fit_for(corner.point.core_level, memory).leverages([corner.point])[0])

    if lines.pooled.shape.offsets == "none":
        return _asking(max(offered, key=distance), "it would tell an offset from the factor")
    least_certain = max(offered, key=leverage)
    if leverage(least_certain) < _FAR_OUTSIDE:
        read = {reading.core_level for reading in awake}
        if unread := [corner for corner in offered if corner.point.core_level not in read]:
            return _asking(unread[-1], "no reading is at that core level")
        if not mcu.regulated and not has_two_supplies(awake):
            furthest = max(reversed(corners(mcu, memory)), key=lambda each: abs(each.supply_v - supply_v))
            return _asking(furthest, "all readings are at about one supply")
    return _asking(least_certain, "the corrected current is least certain there")


def next_asleep(mcu: Mcu, readings: Sequence[PricedReading]) -> NextReading | None:
    """The mode that answers sleep in, if it was not read."""
    try:
        mode = mcu.default_sleep_mode()
    except InputError:
        return None
    if any(reading.mode == mode for reading in readings):
        return None
    follows_clock = any(entry.frequency for entry in mcu.sleep if entry.mode == mode)
    clock_hz = readings[0].frequency_hz if follows_clock else None
    return NextReading(mode, readings[0].supply_v, clock_hz, None, "answers sleep in that mode")


def _was_read(corner: Corner, awake: Sequence[PricedReading]) -> bool:
    return any(
        reading.core_level == corner.point.core_level
        and abs((reading.frequency_hz or 0) / corner.frequency_hz - 1) < _SAME_CLOCK
        for reading in awake
    )


def _is_lowest_level(mcu: Mcu, corner: Corner) -> bool:
    allowing = (each for each in mcu.levels if corner.frequency_hz <= each.max_frequency_hz(corner.supply_v))
    return next(allowing).level == corner.point.core_level


def _asking(corner: Corner, reason: str) -> NextReading:
    return NextReading(ACTIVE, corner.supply_v, corner.frequency_hz, corner.point.core_level, reason)
