"""A run's points by their life or their mean current, in words."""

from collections.abc import Sequence

from ..document import Block, Lead, Notes, Table, document_of, shortened
from ..options import option
from ..sources.lifetime.ranking import Ranking, RunDrains, RunPoint
from .lifetime import headline, lifetime_document
from .wording import amperes, hertz, seconds, volts


@document_of.register
def ranking_document(ranking: Ranking) -> list[Block]:
    lead, *details = lifetime_document(ranking)
    if len(ranking.points) == 1:
        return [lead, *details]
    if ranking.lifetime_s:
        lead = Lead(f"Choose {_placed(ranking.best)}. {headline(ranking)}")
    return [lead, _points("Points, the longest lived first", ranking.points), *details]


@document_of.register
def drains_document(run: RunDrains) -> list[Block]:
    least, table = run.points[0], _points("Points, the least current first", run.points)
    if least.drain is None:
        return [Lead(f"No point of {run.name} has a mean current."), table]
    lead = run.stored_answer or f"{_placed(least)} draws a mean of {_mean(least)} ({least.drain.source})."
    advice = f"For the life of any battery, give it, like {option('battery', 'CR2032')}."
    return [Lead(lead), table, Notes([advice, *run.notes]), Notes(least.drain.warnings, "Warning")]


def _placed(point: RunPoint) -> str:
    chip = f" on the {point.mcu}" if point.mcu else ""
    return point.variant + chip + (f" at {setting}" if (setting := _setting(point)) else "")


def _setting(point: RunPoint) -> str:
    supply = volts(point.supply_v) if point.supply_v else ""
    return ", ".join(filter(None, (supply, hertz(point.frequency_hz) if point.frequency_hz else "")))


def _mean(point: RunPoint) -> str:
    if point.mean_current_a is None:
        return ""
    return ("at least " if point.unpriced else "") + amperes(point.mean_current_a)


def _points(title: str, points: Sequence[RunPoint]) -> Table:
    title, shown = shortened(title, points)
    columns = {"Variant": [point.variant for point in shown]}
    if len({point.mcu for point in points}) > 1:
        columns["Chip"] = [point.mcu or "" for point in shown]
    columns["At"] = list(map(_setting, shown))
    texts = len(columns)
    columns["Mean current"] = [_mean(point) if point.drain else point.status for point in shown]
    if any(point.limited_by for point in shown):
        columns["Life"] = list(map(_life, shown))
        columns["Ended by"] = [point.limited_by or "" for point in shown]
    return Table(title, list(columns), list(zip(*columns.values(), strict=True)), texts)


def _life(point: RunPoint) -> str:
    if point.lifetime_s is None:
        return ""
    return ("at most " if point.unpriced and point.lifetime_s else "") + seconds(point.lifetime_s)
