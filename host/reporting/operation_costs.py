"""What each variant's operations cost at one setting: the mean and spread of the windows measured there."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ..columns import BOOT, Status
from ..errors import InputError
from ..mcu.description import corrections
from ..options import either, option
from ..tuning.arrays import Flags, Floats
from ..tuning.jobs import label_designs
from ..tuning.series import SAME_SUPPLY, Dataset, Design, Series, as_level, split_series
from . import wording

_SAME_CLOCK = 0.03  # a chip that is asked for 1 MHz may give 1.016 MHz
_Setting = tuple[float, float, int]
"""Supply, clock and core level."""


@dataclass(frozen=True)
class OperationCost:
    """One operation's cost at one setting: means, and as `sd` the standard deviation of two or more."""

    label: str
    mcu: str | None
    operation: str | None
    task: str | None
    source: str
    supply_v: float
    frequency_hz: float
    core_level: int | None
    windows: int
    cycles: float | None
    cycles_sd: float | None
    duration_s: float
    duration_sd_s: float | None
    energy_j: float
    energy_sd_j: float | None


@dataclass(frozen=True)
class OperationCosts:
    source: str
    corrected_from: tuple[str, ...]
    rows: tuple[OperationCost, ...]
    notes: tuple[str, ...]


@dataclass(frozen=True)
class _Windows:
    """The good windows of one series, by their setting."""

    series: Series
    task: str | None
    at: dict[_Setting, list[int]]

    def durations(self, setting: _Setting) -> Floats:
        return self.series.cycles[self.at[setting]] / setting[1]

    def energies(self, setting: _Setting) -> Floats:
        return setting[0] * self.series.current_a[self.at[setting]] * self.durations(setting)


def operation_costs(
    dataset: Dataset, rows: Flags, supply_v: float | None, frequency_hz: float | None
) -> OperationCosts:
    every = list(_good_windows(dataset, rows))
    if not any(each.at for each in every):
        raise InputError(
            "No row has the status 'ok', a reading and a duration. See the status column, "
            f"or for a table of currents give {option('cycles')}."
        )
    settings = _choose_settings(every, supply_v, frequency_hz)
    labels = label_designs([each.series.design for each in every])
    shown = [each for each in every if settings.get(each.series.design) in each.at]
    costs = [_cost(each, labels[each.series.design], settings[each.series.design]) for each in shown]
    notes = []
    if flagged := int((dataset.table["status"][rows] != Status.OK.value).sum()):
        notes.append(f"Flagged rows are left out ({flagged:,} in the data).")
    if absent := [label for design, label in labels.items() if design not in settings]:
        notes.append(f"No good reading at this setting: {', '.join(absent)}.")
    if len(dataset.missing):
        notes.append("A run has not measured all of its settings.")
    return OperationCosts(
        ", ".join(dict.fromkeys(cost.source for cost in costs)),
        corrections(each.series.mcu for each in shown),
        tuple(costs),
        tuple(notes),
    )


def _good_windows(dataset: Dataset, rows: Flags) -> Iterator[_Windows]:
    tasks = dataset.table.reindex(columns=["task"])["task"].astype(object).fillna("")
    for task in tasks[rows].unique():
        for series in split_series(dataset, rows & tasks.eq(task).to_numpy()):
            columns = (series.supply_v.tolist(), series.frequency_hz.tolist(), series.level.tolist())
            settings: list[_Setting] = list(zip(*columns, strict=True))
            # Even the good windows of a setting at which the chip failed are suspect.
            failed = {settings[index] for index in np.flatnonzero(series.chip_failed)}
            at = defaultdict(list)
            for index in np.flatnonzero(np.isfinite(series.current_a * series.cycles)).tolist():
                if settings[index] not in failed:
                    at[settings[index]].append(index)
            yield _Windows(series, str(task) or None, dict(at))


def _choose_settings(
    every: Sequence[_Windows], supply_v: float | None, frequency_hz: float | None
) -> dict[Design, _Setting]:
    """One setting for as many designs as share one, then another for as many of the rest."""

    def clock_error(clock_hz: float) -> float:
        return abs(clock_hz / frequency_hz - 1) if frequency_hz else 0.0

    users: dict[_Setting, list[_Windows]] = defaultdict(list)
    for each in every:
        for setting in each.at:
            has_supply = supply_v is None or abs(setting[0] / supply_v - 1) <= SAME_SUPPLY
            if has_supply and clock_error(setting[1]) <= _SAME_CLOCK:
                users[setting].append(each)
    if not users:
        known = {setting[:2] for each in every for setting in each.at}
        nearest = sorted(known, key=lambda at: (abs(at[0] - (supply_v or at[0])), clock_error(at[1]), at))
        offers = (f"{wording.volts(volts)} and {wording.hertz(hertz)}" for volts, hertz in nearest[:3])
        raise InputError(f"No good row has that supply and clock. Try {either(offers)}.")

    def rank(setting: _Setting) -> tuple[float, ...]:
        sharing = users[setting]
        windows = sum(len(each.at[setting]) for each in sharing)
        energy = sum(float(each.energies(setting).mean()) for each in sharing)
        return -len(sharing), clock_error(setting[1]), -windows, energy

    chosen: dict[Design, _Setting] = {}
    for setting in sorted(users, key=rank):
        for each in users[setting]:
            chosen.setdefault(each.series.design, setting)
    return chosen


def _cost(windows: _Windows, label: str, setting: _Setting) -> OperationCost:
    series, (supply_v, frequency_hz, level) = windows.series, setting
    durations = windows.durations(setting)
    # The clock changes during start-up.
    cycles, cycles_sd = (
        (None, None) if series.operation == BOOT else _mean_and_spread(durations * frequency_hz)
    )
    return OperationCost(
        label,
        series.design.mcu,
        series.operation,
        windows.task,
        series.design.source,
        supply_v,
        frequency_hz,
        as_level(level),
        len(durations),
        cycles,
        cycles_sd,
        *_mean_and_spread(durations),
        *_mean_and_spread(windows.energies(setting)),
    )


def _mean_and_spread(values: Floats) -> tuple[float, float | None]:
    return float(values.mean()), float(values.std(ddof=1)) if len(values) > 1 else None
