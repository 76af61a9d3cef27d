"""What `harvest` says for each kind of source. Field names are the JSON keys."""

from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from ..document import Drawn
from ..errors import InputError
from ..mcu.description import corrections, unconfirmed_figures
from ..options import option
from ..tuning.answer import DesignPoint
from ..tuning.arrays import Flags
from ..tuning.question import Margins
from ..tuning.solver import ROUNDING, DesignSpace, notes_on, refuse_unknown
from ..units import format_quantity
from .battery import BatteryLife, best_on_battery
from .capacitor import HISTORY_COLUMNS
from .cells import Battery
from .connection import BEYOND_LIMITS, CannotPower, Connection
from .harvester import Quickest, StoreSizing, best_with_store
from .least_power import weakest_harvester
from .reader import FieldUse, best_in_field
from .store import Harvester, meets_other_limits
from .supplies import least_supplies
from .timeline import Timeline

_WORTH_KNOWING = 1.02
"""An unmeasured setting matters if it may be better by this factor."""


@dataclass(frozen=True)
class Harvest(Drawn):
    feasible: bool
    source: str
    operation: str | None
    connection: Connection
    limits: dict[str, float]
    margins: Margins
    notes: tuple[str, ...]
    unconfirmed: tuple[str, ...]
    corrected_from: tuple[str, ...]
    reason: str | None = None
    """Why it is not feasible."""
    best: DesignPoint | None = None
    needed_power_w: float | None = None
    """Where no source was given: the least that keeps the rate, with `store.capacitance_f`."""
    battery: BatteryLife | None = None
    reader: FieldUse | None = None
    store: StoreSizing | None = None
    quickest: Quickest | None = None
    timeline: Timeline | None = field(default=None, repr=False, metadata={"json": False})

    @property
    def voltage(self) -> pd.DataFrame:
        """The store's voltage over time, from empty, and whether a job runs from then on."""
        table = pd.DataFrame(self.timeline.history if self.timeline else [], columns=HISTORY_COLUMNS)
        table["running"] = table.pop("state").shift(-1) == "running"
        return table


def choose_for_source(
    space: DesignSpace, source: Battery | Harvester | float, connection: Connection
) -> Harvest:
    """Chooses the best setting for a source. A plain number is the power in a reader's field."""
    if space.selection.wait_s:
        raise InputError(
            f"A source is sized for a job without waits. Take them out of {option('operation')}, "
            f"and give {option('period')} for the sleep between jobs."
        )
    refuse_unknown(space)
    answer = _choose(space, source, connection)
    if len(space.missing) and (promising := _could_do_better(space.best_case, answer)).any():
        raise InputError(
            f"{space.missing['run'].iloc[0]} is unfinished or adaptive, and settings that it has not "
            f"measured ({promising.sum()}) may suit this source better. Run its sweep again, in full."
        )
    return answer


def _could_do_better(best_case: DesignSpace, answer: Harvest) -> Flags:
    """Flags the unmeasured settings that might win by a source's own measure, which is not `solve`'s."""
    within = meets_other_limits(best_case) if answer.store else best_case.feasible()
    best, supply_v = answer.best, best_case.column("supply_v")
    if best is None:
        return meets_other_limits(best_case)
    if answer.reader:
        fits = best_case.column("power_w") <= answer.reader.available_w
        return within & fits & (best_case.column("latency_s") * _WORTH_KNOWING < best.latency_s)
    charge_c = best_case.column("energy_j") / supply_v
    if answer.store and not answer.needed_power_w:  # a lower floor leaves more of the store to use
        least_v = least_supplies(best_case) if answer.connection.kind == "direct" else supply_v
        floor_v = answer.connection.floor_v(least_v, supply_v, None)
        fall_v = np.maximum(answer.store.full_v - floor_v, ROUNDING)
        charge_c = charge_c * (answer.store.full_v - answer.store.floor_v) / fall_v
    if answer.battery and answer.battery.limited_by == "voltage":  # a lighter peak may use all of the cell
        charge_c = charge_c * answer.battery.used_share
    return within & (charge_c * _WORTH_KNOWING < best.energy_j / best.supply_v)


def _choose(space: DesignSpace, source: Battery | Harvester | float, connection: Connection) -> Harvest:
    failure = Harvest(
        False,
        ", ".join(dict.fromkeys(job.design.source for job in space.jobs)),
        space.selection.operation,
        connection,
        space.question.limits,
        space.question.margins,
        notes_on(space, space.jobs),
        unconfirmed_figures(job.mcu for job in space.jobs),
        corrections(job.mcu for job in space.jobs),
    )

    def success(index: int, *remarks: str) -> Harvest:
        job = space.jobs[int(space.column("job")[index])]
        notes = tuple(dict.fromkeys((*notes_on(space, [job]), *remarks)))
        return replace(failure, feasible=True, source=job.design.source, notes=notes, best=space.point(index))

    try:
        within = meets_other_limits(space) if isinstance(source, Harvester) else space.feasible()
        if not within.any():
            raise CannotPower(BEYOND_LIMITS)
        if isinstance(source, Harvester):
            harvester = source if source.harvest else weakest_harvester(space, source, connection)
            index, store, quickest, timeline = best_with_store(space, harvester, connection)
            answer = replace(success(index), store=store, quickest=quickest, timeline=timeline)
            return answer if source.harvest else replace(answer, needed_power_w=store.mean_power_w)
        if isinstance(source, Battery):
            index, life, remarks = best_on_battery(space, source, connection)
            unconfirmed = failure.unconfirmed + source.unconfirmed
            return replace(success(index, *remarks), battery=life, unconfirmed=unconfirmed)
    except CannotPower as reason:
        return replace(failure, reason=str(reason))
    index, use = best_in_field(space, source, connection)
    if use.drawn_w > source * (1 + ROUNDING):
        needed = f"The most frugal setting draws {format_quantity(use.drawn_w, 'W')}."
        return replace(failure, reader=use, reason=f"{needed} Add a store: {option('power')}.")
    return replace(success(index), reader=use)
