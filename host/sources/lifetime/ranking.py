"""Ranks a run's points, each a build on a chip at a clock and a supply, by the life of one battery."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from ...columns import TARGET_FAILURES
from ...document import Displayed
from ...errors import InputError
from ...options import first_few
from ..cells import Battery
from ..connection import Connection
from .answer import Lifetime, lifetime_of
from .drain import Drain
from .life import life_of

UNFIT_BATTERY = "battery-unfit"
_NEAR = 0.5
"""A point with more than this share of the best life may overtake one whose current has gaps."""


@dataclass(frozen=True, kw_only=True)
class RunPoint:
    variant: str
    mcu: str | None
    supply_v: float | None
    frequency_hz: float | None
    core_level: int | None
    status: str
    """`ok`, or why it cannot be chosen."""
    mean_current_a: float | None
    unpriced: tuple[str, ...] = ()
    lifetime_s: float | None = None
    lifetime_low_s: float | None = None
    lifetime_high_s: float | None = None
    limited_by: str | None = None
    drain: Drain | None = field(repr=False, metadata={"json": False})


@dataclass(frozen=True)
class RunDrains(Displayed):
    """What a run's points draw, the least first. It takes a battery to rank them."""

    name: str
    points: tuple[RunPoint, ...]
    notes: tuple[str, ...]
    stored_answer: str | None
    """What `lifetime` said as it made the run."""


@dataclass(frozen=True)
class Ranking(Lifetime):
    """The life of the `best` point, and all the `points`, the longest lived first."""

    best: RunPoint
    points: tuple[RunPoint, ...]


def rank_by_life(run: RunDrains, battery: Battery, connection: Connection) -> Ranking:
    """Ranks the points by life. Of equal lives, as where shelf life ends them, the least current wins."""
    points, refusals = [], dict[str, None]()
    for point in _distinct(run.points, battery, connection):
        try:
            points.append(_with_life(point, battery, connection))
        except InputError as refusal:
            refusals[str(refusal)] = None
            points.append(replace(point, status=UNFIT_BATTERY, drain=None))
    points.sort(key=lambda point: (not point.drain, -(point.lifetime_s or 0.0), point.mean_current_a or 0.0))
    best = points[0]
    if best.drain is None:
        statuses = ", ".join(dict.fromkeys(point.status for point in points))
        cause = f"No point of {run.name} can be chosen: {statuses}. Give an image itself to see why."
        raise InputError(next(iter(refusals), cause))
    answer = lifetime_of(best.drain, battery, connection)
    notes = (*run.notes, *refusals, *_notes_on_rivals(best, points), *answer.notes)
    return Ranking(**vars(replace(answer, notes=notes)), best=best, points=tuple(points))


def _distinct(points: Sequence[RunPoint], battery: Battery, connection: Connection) -> list[RunPoint]:
    """Keeps one point of each build if the battery is wired directly, since that sets the supply itself.

    A failure anywhere on the battery's curve stands for the build.
    """
    usual_v, fresh_v = battery.usual_v, battery.fresh_v
    if connection.kind != "direct" or not (usual_v and fresh_v):
        return list(points)
    by_variant: dict[str, list[RunPoint]] = {}
    for point in points:
        by_variant.setdefault(point.variant, []).append(point)
    chosen = []
    for own in by_variant.values():
        nearest = min(own, key=lambda point: (not point.drain, abs((point.supply_v or 0.0) - usual_v)))
        least_v = (nearest.drain and nearest.drain.least_supply_v) or 0.0
        failed = [point for point in own if point.status in TARGET_FAILURES]
        chosen.append(
            next((each for each in failed if least_v <= (each.supply_v or 0.0) <= fresh_v), nearest)
        )
    return chosen


def _with_life(point: RunPoint, battery: Battery, connection: Connection) -> RunPoint:
    if point.drain is None:
        return point
    life = life_of(point.drain, battery, connection)
    return replace(
        point,
        lifetime_s=life.lifetime_s,
        lifetime_low_s=life.lifetime_low_s,
        lifetime_high_s=life.lifetime_high_s,
        limited_by=life.limited_by,
    )


def _notes_on_rivals(best: RunPoint, points: Sequence[RunPoint]) -> Iterator[str]:
    rivals = [
        point.variant
        for point in points
        if best.unpriced and (point.lifetime_s or 0.0) > _NEAR * (best.lifetime_s or 0.0)
        if point.mcu != best.mcu or set(best.unpriced) - set(point.unpriced)
    ]
    if rivals:
        yield (
            f"The first point's current leaves out {', '.join(best.unpriced)}, so "
            f"{first_few(rivals)} may really last longer. Price that in the MCU's file."
        )
