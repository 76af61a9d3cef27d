"""Chooses where a sweep with no `repeats` runs its further inputs, and which inputs verify an answer."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import pandas as pd

from ..columns import BOOT, FIRMWARE_FAILURES, TARGET_FAILURES, Status, WindowKey, window_key
from ..runs.reading import records
from .config import DEFAULT_INPUTS
from .plan import Plan, Point

SAME_CYCLES = 0.02
"""Counts within this share are one count: a slow meter or an untrimmed clock moves them that far."""


def further_inputs(points: Sequence[Point], table: pd.DataFrame, inputs: Mapping[str, int]) -> list[Point]:
    """Lists the points of the inputs after the first, given the rows so far. Some may be measured already.

    They run at one setting for each count of cycles that the first input took. An input that the firmware
    fails on runs at every setting, since the fault may be the input's and not the setting's.
    """
    rows = records(table[["variant", "operation", "supply_v", "frequency_hz", "repeat", "cycles", "status"]])
    statuses = {window_key(row): row["status"] for row in rows}
    cycles = {window_key(row): row["cycles"] for row in rows if row["status"] == Status.OK and row["cycles"]}
    failed = {key[:-1] for key, status in statuses.items() if status in TARGET_FAILURES}
    wanted = []
    for measured in _series_with_inputs([point for point in points if point.key in cycles], inputs):
        repeats = range(1, inputs[measured[0].variant])
        for alike in _by_cycles(measured, cycles):
            sound = [point for point in alike if point.place not in failed]
            begun = [point for point in sound if any((*point.place, n) in statuses for n in repeats)]
            if sound:
                chosen = (
                    max(begun, key=lambda point: _count(point, repeats, statuses))
                    if begun
                    else _middle(sound)
                )
                wanted += [replace(chosen, repeat=repeat) for repeat in repeats]
        for repeat in repeats:
            if any(statuses.get((*point.place, repeat)) in FIRMWARE_FAILURES for point in measured):
                wanted += [replace(point, repeat=repeat) for point in measured if point.place not in failed]
    # By variant and setting, which a real bench is slow to change.
    order = {(point.variant, *point.place[2:]): index for index, point in enumerate(points)}
    unique = {point.key: point for point in wanted}
    return sorted(unique.values(), key=lambda point: order[point.variant, *point.place[2:]])


def likely_inputs(plan: Plan) -> list[Point]:
    """Lists the further inputs' points for firmware that works, and whose cycles no setting changes."""
    inputs = plan.inputs
    chosen = map(_middle, _series_with_inputs(plan.points, inputs))
    return [replace(point, repeat=repeat) for point in chosen for repeat in range(1, inputs[point.variant])]


def fresh_inputs(plan: Plan, points: Sequence[Point]) -> list[Point]:
    """Gives these of the plan's points inputs that it does not use. A finished image makes its own."""
    used = plan.config.sweep.repeats or DEFAULT_INPUTS
    fresh = []
    for point in points:
        if plan.programs[point.variant].variant is None:
            fresh.append(point)
        elif point.repeat == 0:
            fresh += [replace(point, repeat=used + number) for number in range(DEFAULT_INPUTS)]
    return fresh


def _series_with_inputs(points: Sequence[Point], inputs: Mapping[str, int]) -> list[list[Point]]:
    """Groups the points by variant and operation, less those that take no further inputs."""
    series: dict[tuple[str, str], list[Point]] = {}
    for point in points:
        if point.variant in inputs and point.operation != BOOT:
            series.setdefault((point.variant, point.operation), []).append(point)
    return list(series.values())


def _count(point: Point, repeats: range, statuses: Mapping[WindowKey, str]) -> int:
    return sum((*point.place, repeat) in statuses for repeat in repeats)


def _by_cycles(points: Sequence[Point], cycles: Mapping[WindowKey, int]) -> Iterator[list[Point]]:
    alike: list[Point] = []
    for point in sorted(points, key=lambda point: cycles[point.key]):
        if alike and cycles[point.key] > (1 + SAME_CYCLES) * cycles[alike[0].key]:
            yield alike
            alike = []
        alike.append(point)
    yield alike


def _middle(points: Sequence[Point]) -> Point:
    """Picks the middle clock of the highest supply: quick enough, and far from the chip's limits."""
    highest_v = max(point.setting.supply_v for point in points)
    clocks = sorted(
        (point for point in points if point.setting.supply_v == highest_v),
        key=lambda point: point.setting.frequency_hz,
    )
    return clocks[(len(clocks) - 1) // 2]
