"""What is known of a chip whose pin follows its source: between which voltages it works, and what it draws.

The measurements speak for the supplies between them. Beyond those the MCU file does, where it says how
current follows the supply and the measurements agree. A setting never passes a supply at which it failed.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from ..mcu import Mcu
from ..tuning.arrays import Flags, Floats, Integers
from ..tuning.jobs import FittedJob
from ..tuning.series import SAME_SUPPLY, as_level
from ..tuning.solver import ROUNDING, DesignSpace

SAME_CURRENT = 1.03
"""Currents within this ratio count as equal: a bench's own error is of that size."""
_SAME_CLOCK = 0.005
_SETTING = ["job", "core_level", "frequency_hz"]


def least_supplies(space: DesignSpace) -> Floats:
    """The data sheet's minimum for each candidate's core level and clock. NaN where the chip is unknown."""
    clock = space.column("frequency_hz")
    least_v = np.full(len(clock), np.nan)
    for job, level, own in levels_of(space):
        if job.mcu:
            fastest = clock[own] * (1 + space.question.margins.clock_tolerance(job.mcu))
            limits = next(each.limits for each in job.mcu.levels if each.level in (level, None))
            least_v[own] = np.interp(fastest, *np.array([(each.frequency, each.supply) for each in limits]).T)
    return least_v


def levels_of(space: DesignSpace) -> Iterator[tuple[FittedJob, int | None, Integers]]:
    """Each job at each core level, with the indices of its candidates."""
    levels = space.column("core_level")
    for job, indices in space.by_job(space.selectable):
        for level in np.unique(levels[indices]):
            yield job, as_level(level), indices[levels[indices] == level]


class SupplyRanges:
    """For each candidate's clock and level, the voltages at the pin from `lowest_v` to `highest_v`."""

    def __init__(self, space: DesignSpace) -> None:
        self._space = space
        supply_v = space.column("supply_v")
        of_files = [volts for job in space.jobs if job.mcu for volts in _file_supplies(job.mcu)]
        self._grid_v = np.union1d(supply_v, of_files)
        self._allowed = space.selectable & (space.excess.get("supply", 0.0) <= 1)
        self.least_v = least_supplies(space)
        self.mean_a = space.column("energy_j") / supply_v / space.column("latency_s")
        measured_a = self._measured(self.mean_a)
        self._is_measured = ~np.isnan(measured_a)
        self._first = self._is_measured.argmax(axis=1)
        self._last = len(self._grid_v) - 1 - self._is_measured[:, ::-1].argmax(axis=1)
        self._file_a = self._file_currents()
        self.lowest_v: Floats = self._grid_v[self._first]
        self.highest_v: Floats = self._grid_v[self._last]
        self._extend_by_files(measured_a)
        self.fails_below = np.zeros(len(supply_v), dtype=bool)
        """Whether a failure has set `lowest_v`."""
        self._stop_at_failures()

    def describe(self, pin_v: Floats) -> Flags:
        """The candidates that describe a chip whose pin is at these voltages.

        Of the supplies measured at a clock and level, that is the lowest at or above it, else the highest.
        """
        usable = self._allowed & (pin_v <= self.highest_v * (1 + SAME_SUPPLY))
        usable &= (pin_v >= self.lowest_v * (1 - SAME_SUPPLY)) & ~(pin_v < self.least_v)
        gap = self._space.column("supply_v") * (1 + SAME_SUPPLY) - pin_v
        distance = np.where(gap >= 0, gap, 1000 - gap)  # any supply above comes before one below
        rows = self._space.candidates.assign(pin_v=pin_v, distance=distance)[usable]
        nearest = rows.groupby([*_SETTING, "pin_v"])["distance"].transform("min")
        usable[usable] = (rows["distance"] == nearest).to_numpy()
        return np.asarray(usable)

    def currents_at(self, currents_a: Floats, pin_v: Floats, chosen: Flags | slice = slice(None)) -> Floats:
        """Takes a current of every candidate to other voltages, with a row of them for each chosen one."""
        grid_a, file_a = self._measured(currents_a)[chosen], self._file_a[chosen]
        first, columns = self._first[chosen, None], np.arange(len(self._grid_v))
        first_a, first_file_a = (np.take_along_axis(each, first, axis=1) for each in (grid_a, file_a))
        # What a board draws beyond the file's figure may be a load that does not follow the supply.
        shaped_a = np.maximum(first_a * file_a / first_file_a, first_a + file_a - first_file_a)
        grid_a = np.where((columns < first) & (first_a > 0), shaped_a, grid_a)

        amps = np.zeros(pin_v.shape)
        last_v, last_a = np.full((len(amps), 1), -np.inf), np.zeros((len(amps), 1))
        for volts, here_a in zip(self._grid_v, grid_a.T[:, :, None], strict=True):
            known = ~np.isnan(here_a)
            share = 1 - np.clip((volts - pin_v) / (volts - last_v), 0, 1)
            amps += np.where(known, share * (here_a - last_a), 0.0)
            last_v, last_a = np.where(known, volts, last_v), np.where(known, here_a, last_a)
        return amps

    def within_energy(self, pin_v: Floats) -> Flags:
        """Whether each candidate keeps the limit on energy, as its pin passes through a row of voltages."""
        space = self._space
        if "energy" not in space.question.limits:
            return np.ones(len(pin_v), dtype=bool)
        power_w = (pin_v * self.currents_at(self.mean_a, pin_v)).mean(axis=1)
        rise = power_w / (space.column("supply_v") * self.mean_a) - 1
        total_j = space.needs("energy") + rise * space.column("energy_bound_j")
        return np.asarray(total_j <= space.question.limits["energy"] * (1 + ROUNDING))

    def _measured(self, values: Floats) -> Floats:
        """Each candidate's value at each supply of the grid, or NaN where its clock was not covered."""
        space, grid = self._space, np.full((len(values), len(self._grid_v)), np.nan)
        clock, supply_v = space.column("frequency_hz"), space.column("supply_v")
        for _, _, own in levels_of(space):
            for volts in np.unique(supply_v[own]):
                sweep = own[supply_v[own] == volts]
                low_hz, high_hz = clock[sweep[0]] * (1 - _SAME_CLOCK), clock[sweep[-1]] * (1 + _SAME_CLOCK)
                covered = own[(clock[own] >= low_hz) & (clock[own] <= high_hz)]
                column = np.searchsorted(self._grid_v, volts)
                grid[covered, column] = np.interp(clock[covered], clock[sweep], values[sweep])
        return grid

    def _file_currents(self) -> Floats:
        """The MCU file's current at each supply of the grid, or NaN where it does not tell supplies apart."""
        clock = self._space.column("frequency_hz")
        file_a = np.full((len(clock), len(self._grid_v)), np.nan)
        for job, level, own in levels_of(self._space):
            if job.mcu is None:
                continue
            if len(_listed_supplies(job.mcu, level)) > 1:
                clocks, places = np.unique(clock[own], return_inverse=True)
                rows = np.array([_file_row(job.mcu, level, each, self._grid_v) for each in clocks])
                file_a[own] = rows[places]
            elif job.mcu.regulated:
                file_a[own] = 1.0
        return file_a

    def _extend_by_files(self, measured_a: Floats) -> None:
        """Widens each range as far as the MCU file speaks, unless the measurements go another way."""
        rows, excess = np.arange(len(measured_a)), measured_a / self._file_a
        tilts = excess[rows, self._first] / excess[rows, self._last]
        is_known = ~np.isnan(self._file_a)
        reach_v = np.where(is_known[rows, self._first], self._grid_v[is_known.argmax(axis=1)], np.inf)
        for job, own in self._space.by_job(self._space.selectable):
            is_regulated = job.mcu is not None and job.mcu.regulated
            if "supply" in self._space.question.limits and not is_regulated:
                self.highest_v[own] = self._space.column("supply_v")[own]
            seen = tilts[own][(self._first < self._last)[own] & ~np.isnan(tilts[own])]
            tilt = np.median(seen) if len(seen) else 1.0
            if tilt <= SAME_CURRENT:
                self.lowest_v[own] = np.minimum(self.lowest_v[own], reach_v[own])
            if job.mcu and is_regulated and tilt >= 1 / SAME_CURRENT:
                self.highest_v[own] = job.mcu.max_supply

    def _stop_at_failures(self) -> None:
        """Ends each range at the last good supply before one at which its clock, or one beside it, failed."""
        space, grid_v = self._space, self._grid_v
        job_of, clock, supply_v = (space.column(name) for name in ("job", "frequency_hz", "supply_v"))
        has_failed = np.isnan(space.column("energy_j"))
        for job, volts in set(zip(job_of[has_failed], supply_v[has_failed], strict=True)):
            tried = (job_of == job) & (supply_v == volts)
            verdicts = pd.Series(has_failed[tried], dtype=float).groupby(clock[tried]).max()
            is_doubtful = (job_of == job) & (np.interp(clock, verdicts.index, verdicts) > 0)
            is_doubtful &= ~(volts < self.least_v)  # the data sheet promises nothing there
            above_v = np.where(self._is_measured & (grid_v > volts), grid_v, np.inf).min(axis=1)
            below_v = np.where(self._is_measured & (grid_v < volts), grid_v, 0.0).max(axis=1)
            stops_fall = is_doubtful & (supply_v > volts) & (above_v >= self.lowest_v)
            self.lowest_v[stops_fall] = above_v[stops_fall]
            self.fails_below |= stops_fall
            stops_rise = is_doubtful & (supply_v < volts)
            self.highest_v[stops_rise] = np.minimum(self.highest_v, below_v)[stops_rise]


def lowest_priced_v(mcu: Mcu, level: int | None, frequency_hz: float) -> float:
    """The supply down to which the MCU file says what a running chip draws. Zero if it does for all.

    A current that falls with the supply is continued. One that rises does so ever faster, and is not.
    """
    lowest_v, *higher_v = _listed_supplies(mcu, level) or [mcu.max_supply]
    if not higher_v:
        return 0.0 if mcu.regulated else lowest_v
    lowest_a, next_a = (mcu.active_current_a(volts, frequency_hz, level) for volts in (lowest_v, higher_v[0]))
    return lowest_v if lowest_a > next_a else 0.0


def _file_row(mcu: Mcu, level: int | None, frequency_hz: float, supplies_v: Floats) -> Floats:
    amps = np.array([mcu.active_current_a(volts, frequency_hz, level) for volts in supplies_v])
    return np.where((supplies_v >= lowest_priced_v(mcu, level, frequency_hz)) & (amps > 0), amps, np.nan)


def _listed_supplies(mcu: Mcu, level: int | None) -> list[float]:
    return sorted({table.supply for table in mcu.active if table.level in (level, None)})


def _file_supplies(mcu: Mcu) -> list[float]:
    return [*(level.min_supply_v for level in mcu.levels), *(table.supply for table in mcu.active)]
