"""The capacitor's equation, C v dv/dt = harvest - load(v), and its one integrator.

A load is a power at each of a few voltages, with straight lines between them. Each line is crossed in closed
form, so a constant current and a constant power are exact, and any other load is as good as its lines.
"""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

import numpy as np

from ..readers.power_log import PowerLog
from ..tuning.arrays import Floats

_Values = TypeVar("_Values", float, Floats)
History = list[tuple[float, float, str]]
"""Time, voltage, and the state of the chip up to then."""
HISTORY_COLUMNS = ["time_s", "voltage_v", "state"]

_SETTLED = 1e-6
"""The voltage has come to rest when the net power is down to this share."""
_LOG_ERROR = 0.002
"""Merging a log's samples may shift the harvested energy by this share of a full store."""
_DETAILED_POINTS = 20_000
"""After so many points, a history keeps only the ends of each rise and fall."""


@dataclass(frozen=True)
class Load:
    """The power taken from the store at rising voltages, from empty to full. Rows are separate loads."""

    volts: Floats
    watts: Floats

    def row(self, index: int) -> "Load":
        """One of the loads, with points enough that a history under it is drawn as a curve."""
        volts = np.union1d(self.volts[index], np.linspace(0, self.volts[index, -1], 25))
        return Load(volts, np.interp(volts, self.volts[index], self.watts[index]))

    @cached_property
    def points(self) -> tuple[list[float], list[float]]:
        """A single load as lists, which are far quicker to step through."""
        return self.volts.tolist(), self.watts.tolist()


Phases = list[tuple[Load, float]]
"""Single loads in turn, each with its seconds."""


def _crossing(start_v: _Values, end_v: _Values, start_w: _Values, end_w: _Values) -> _Values:
    """Seconds per farad along one line: the integral of v dv over the net power that leaves the store."""
    fall_v, change = start_v - end_v, (start_w - end_w) / end_w
    change += 1e-7 * (abs(change) < 1e-8)  # a level line would give 0 / 0
    log: _Values = np.log1p(change)
    return fall_v / end_w * (end_v * log / change + fall_v * (change - log) / change**2)


def seconds_per_farad(load: Load, harvest_w: float, start_v: Floats | float, end_v: Floats | float) -> Floats:
    """Each load's time from one voltage to the other, for 1 F. Infinite if the voltage never gets there."""
    low_v, high_v = load.volts[..., :-1], load.volts[..., 1:]
    low_w, slope = load.watts[..., :-1] - harvest_w, np.diff(load.watts) / (high_v - low_v)
    enter_v, leave_v = (np.clip(np.expand_dims(volts, -1), low_v, high_v) for volts in (start_v, end_v))
    enter_w, leave_w = low_w + slope * (enter_v - low_v), low_w + slope * (leave_v - low_v)
    fall_v = enter_v - leave_v
    with np.errstate(all="ignore"):
        seconds = _crossing(enter_v, leave_v, enter_w, leave_w)
    arrives = (enter_w * fall_v > 0) & (leave_w * fall_v > 0)
    return np.asarray(np.where(arrives, seconds, np.where(fall_v == 0, 0.0, np.inf)).sum(axis=-1))


def _part_way(start_v: float, end_v: float, start_w: float, end_w: float, per_farad: float) -> float:
    """The voltage after too short a time to cross a line: `_crossing`, inverted by Newton's method in v²."""
    lowest, highest = sorted((start_v**2, end_v**2))
    volts, net_w, spent = start_v, start_w, 0.0
    for _ in range(50):
        before_v = volts
        volts = math.sqrt(min(max(volts**2 - 2 * net_w * (per_farad - spent), lowest), highest))
        if abs(volts - before_v) < 1e-10:
            break
        net_w = end_w + (start_w - end_w) * (volts - end_v) / (start_v - end_v)
        spent = float(_crossing(start_v, volts, start_w, net_w))
    return volts


class Capacitor:
    """A store over time. It starts empty, and a clamp holds it at `full_v`."""

    def __init__(self, farads: float, full_v: float, harvest: float | PowerLog) -> None:
        self.farads, self.full_v = farads, full_v
        self.time_s = self.volts = 0.0
        self.history: History = [(0.0, 0.0, "off")]
        if isinstance(harvest, PowerLog):
            self._samples = _merged(harvest, _LOG_ERROR * farads * full_v**2 / 2)
        else:
            self._samples = iter([(math.inf, harvest)])
        self.steady_until_s, self._harvest_w = next(self._samples)
        self.log_has_ended = False

    def time_until(self, load: Load, *marks_v: float) -> float:
        """The time until one of these of the load's voltages, or a change of harvest. It may be infinite."""
        left_s, seconds = self.steady_until_s - self.time_s, 0.0
        for line_s, _, end_v, _, _ in self._lines_ahead(load):
            seconds += line_s
            if end_v in marks_v or seconds > left_s:
                return min(seconds, left_s)
        return left_s

    def charge(self, load: Load, state: str, floor_v: float = -1.0) -> bool:
        """Waits for a full store. False if it falls to the floor, the log ends, or it would never fill."""
        while floor_v < self.volts < self.full_v and not self.log_has_ended:
            seconds = self.time_until(load, self.full_v, floor_v)
            if math.isinf(seconds):
                break
            self.advance(seconds, load, state)
        return self.volts >= self.full_v

    def advance(self, seconds: float, load: Load, state: str) -> None:
        """Lets time pass under a load, up to the end of the log."""
        while seconds > 0 and not self.log_has_ended:
            left_s = self.steady_until_s - self.time_s
            step_s, spent_s = min(seconds, left_s), 0.0
            for line_s, start_v, end_v, start_w, end_w in self._lines_ahead(load):
                if spent_s + line_s > step_s:
                    self.volts = _part_way(start_v, end_v, start_w, end_w, (step_s - spent_s) / self.farads)
                    break
                spent_s, self.volts = spent_s + line_s, end_v
                if spent_s < step_s and len(self.history) < _DETAILED_POINTS:
                    self.history.append((self.time_s + spent_s, end_v, state))
            seconds -= step_s
            self.time_s += step_s
            if step_s == left_s or self.time_s >= self.steady_until_s:
                self.time_s = self.steady_until_s
                self.steady_until_s, self._harvest_w = next(self._samples, (self.time_s, 0.0))
                self.log_has_ended = self.steady_until_s == self.time_s
            self.history.append((self.time_s, self.volts, state))

    def _lines_ahead(self, load: Load) -> Iterator[tuple[float, float, float, float, float]]:
        """Each line's seconds, and the voltages and net powers at its ends, until the voltage settles."""
        (volts, watts), start_v = load.points, self.volts
        above = bisect_right(volts, start_v)
        start_w = watts[above - 1] - self._harvest_w
        if above < len(volts):
            share = (start_v - volts[above - 1]) / (volts[above] - volts[above - 1])
            start_w += share * (watts[above] - watts[above - 1])
        if start_w == 0:
            return
        is_rising = start_w < 0
        ahead = range(above, len(volts)) if is_rising else reversed(range(bisect_left(volts, start_v)))
        for index in ahead:
            end_v, end_w = volts[index], watts[index] - self._harvest_w
            if settles := end_w / start_w < _SETTLED:
                end_v = start_v + (end_v - start_v) * (1 - _SETTLED) / (1 - end_w / start_w)
                end_w = _SETTLED * start_w
                if abs(end_v - start_v) < 1e-9:
                    return
            seconds = self.farads * float(_crossing(start_v, end_v, start_w, end_w))
            yield seconds, start_v, end_v, start_w, end_w
            if settles:
                return
            start_v, start_w = end_v, end_w


def least_farads(phases: Phases, harvest_w: float, start_v: float, floor_v: float) -> float:
    """The least store that stays above the floor through the phases. Zero if the harvester carries them."""

    def lasts(farads: float) -> bool:
        store = Capacitor(farads, float(phases[0][0].volts[-1]), harvest_w)
        store.volts = start_v
        for load, seconds in phases:
            store.advance(seconds, load, "running")
            if store.volts <= floor_v:
                return False
        return True

    # All of them need at least what any one needs alone.
    per_farad_s = [float(seconds_per_farad(load, harvest_w, start_v, floor_v)) for load, _ in phases]
    too_small_f = max(seconds / each for (_, seconds), each in zip(phases, per_farad_s, strict=True))
    if len(phases) == 1 or too_small_f == 0:
        return too_small_f
    enough_f = 2 * too_small_f
    while not lasts(enough_f):
        too_small_f, enough_f = enough_f, 2 * enough_f
    while enough_f > 1.0001 * too_small_f:
        middle_f = (enough_f + too_small_f) / 2
        too_small_f, enough_f = (too_small_f, middle_f) if lasts(middle_f) else (middle_f, enough_f)
    return enough_f


def _merged(log: PowerLog, error_j: float) -> Iterator[tuple[float, float]]:
    """The log in fewer samples, halved until each is close enough: their ends and mean powers."""
    time_s = log.time_s - log.time_s[0]
    energy_j = np.append(0.0, np.cumsum(log.power_w * np.diff(time_s)))
    kept = np.array([0, len(time_s) - 1])
    while True:
        errors_j = np.abs(energy_j - np.interp(time_s, time_s[kept], energy_j[kept]))
        too_coarse = (np.maximum.reduceat(errors_j, kept[:-1]) > error_j) & (np.diff(kept) > 1)
        if not too_coarse.any():
            powers_w = np.diff(energy_j[kept]) / np.diff(time_s[kept])
            return zip(time_s[kept[1:]].tolist(), powers_w.tolist(), strict=True)
        kept = np.union1d(kept, (kept[:-1] + kept[1:])[too_coarse] // 2)
