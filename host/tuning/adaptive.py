"""Chooses what `sweep --adaptive` measures next, so that few points find the best setting.

A setting is measured only while its best case, the least that it could cost, beats the best setting so far.
The estimates never assume that energy falls with the clock. They do assume that within a core level the
current is smooth and bends upwards if at all, and that a higher level or supply never lowers it.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ..columns import BOOT, window_key
from ..mcu import Mcu
from .arrays import Flags, Floats, Integers, equal_runs
from .costs import chip_allowance
from .elliptic_curves import contests
from .estimates import Estimate, cycles_margin, estimate, least_current_margin
from .fitting import fit_series
from .model import Model
from .question import Margins, Question
from .series import NO_LEVEL, Dataset, as_level, column_numbers, split_series

_WORTH_MEASURING = 0.003
"""The least gain for which another setting is measured."""
_MOST_CURVATURE = 0.5
"""Until a third point shows otherwise, up to this share of the current may go with the clock's square."""
_INFEASIBLE = 1e30
_SETTING = ["variant", "supply_v", "frequency_hz"]


def next_settings(
    candidates: pd.DataFrame, rows: pd.DataFrame, limits: Mapping[str, float | None], mcus: Mapping[str, Mcu]
) -> pd.DataFrame:
    """The rows of `candidates` to measure now; empty when the search is over.

    `candidates` has variant, operation, supply_v, frequency_hz and core_level. `rows` are the windows so
    far, flagged ones included. `limits` may hold energy, deadline and power, in SI units. Each operation
    gets its own best setting in each of the `contests`. `boot` is measured wherever another operation is.
    """
    question = Question(limits={name: value for name, value in limits.items() if value is not None})
    table = _with_readings(candidates, rows, mcus)
    follows = table["operation"].eq(BOOT) & bool(table["operation"].ne(BOOT).any())
    chosen = np.zeros(len(table), dtype=bool)
    table["contest"] = table["variant"].map(contests(rows))
    for _, contest in table[~follows].groupby(["operation", "contest"], dropna=False):
        searches = [_Search.of(own, question) for _, own in contest.groupby("variant")]
        chosen[_choose(searches, question.objective)] = True
    table["visited"] = (chosen | table["tried"]) & ~follows
    visited = table.groupby(_SETTING)["visited"].transform("any")
    return candidates.iloc[np.flatnonzero(chosen | (follows & visited & ~table["tried"]))]


def _with_readings(candidates: pd.DataFrame, rows: pd.DataFrame, mcus: Mapping[str, Mcu]) -> pd.DataFrame:
    """Adds each setting's means, and the factors by which `solve` will bound them."""
    table = candidates[["operation", *_SETTING]].reset_index(drop=True)
    level = np.nan_to_num(column_numbers(candidates, "core_level"), nan=NO_LEVEL)
    supply, clock = column_numbers(table, "supply_v"), column_numbers(table, "frequency_hz")
    current, cycles, most_current, most_cycles = np.full((4, len(table)), np.nan)
    variants, operations, margins = table["variant"].to_numpy(), table["operation"].to_numpy(), Margins()
    for series in split_series(Dataset(rows, mcus)) if len(rows) else ():
        model = fit_series(series)
        own = (variants == series.design.variant) & (operations == series.operation)
        most_current[own] = least_current_margin(model, margins)
        most_cycles[own] = cycles_margin(model, margins)
        points = model.points
        for sweep in points.sweeps():
            volts, clocks = float(points.supply_v[sweep[0]]), points.frequency_hz[sweep]
            found = estimate(model, int(points.level[sweep[0]]), volts, clocks, margins)
            for index, clock_hz in enumerate(clocks):
                here = own & np.isclose(supply, volts) & (np.abs(clock - clock_hz) < 1)
                current[here], cycles[here] = found.current_a[index], found.cycles[index]
                most_current[here] = found.current_bound_a[index] / found.current_a[index]
                most_cycles[here] = found.cycles_bound[index] / found.cycles[index]
        for each in np.unique(level[own]):
            most_current[own & (level == each)] *= chip_allowance(series, as_level(each), margins).factor
    tried = {window_key(row | {"repeat": 0}) for row in _settings(rows)}
    return table.assign(
        tried=[window_key(row | {"repeat": 0}) in tried for row in _settings(table)],
        level=level,
        current=current,
        cycles=cycles,
        most_current=most_current,
        most_cycles=most_cycles,
    )


def _settings(table: pd.DataFrame) -> list[dict[Any, Any]]:
    return table[["operation", *_SETTING]].drop_duplicates().to_dict("records") if len(table) else []


def best_case_estimate(
    model: Model, level: int, supply_v: float, clocks: Floats, margins: Margins
) -> Estimate:
    """The least that a model's points make plausible at settings that it does not cover."""
    points, unknown = model.points, np.full(len(clocks), np.nan)
    settings = np.column_stack((np.full(len(clocks), supply_v), np.full(len(clocks), level), clocks, unknown))
    measured = np.column_stack((points.supply_v, points.level, points.frequency_hz, points.current.mean))
    both = np.concatenate((settings, measured))
    order = np.lexsort(both.T[2::-1])
    best_case = np.empty(len(both))
    best_case[order] = _best_case_currents(*both[order].T)
    current = best_case[: len(clocks)]
    cycles = _least_cycles(points.frequency_hz, points.cycles.mean, clocks)
    bounds = current * least_current_margin(model, margins), cycles * cycles_margin(model, margins)
    return Estimate(current, cycles, *bounds, np.full(len(clocks), -1))


def _best_case_currents(supply: Floats, level: Floats, clock: Floats, current: Floats) -> Floats:
    """The least plausible current at each setting, sorted by supply, level and clock. Unknown is NaN."""
    pieces, good, best_case = equal_runs(supply, level), np.isfinite(current), np.zeros(len(clock))
    for piece in pieces:
        above = (supply >= supply[piece[0]]) & (level >= level[piece[0]])
        known = piece[good[piece]]
        best_case[above] = np.maximum(
            best_case[above], _least_current(clock[known], current[known], clock[above])
        )
    for piece in pieces:
        if len(known := piece[good[piece]]) >= 3:  # its own fit now says more than any bound
            best_case[piece] = _least_current(clock[known], current[known], clock[piece])
    return best_case


def _least_cycles(measured_hz: Floats, cycles: Floats, clock: Floats) -> Floats:
    """Estimates the cycles as those of the next slower clock measured: wait states only ever add cycles."""
    if not len(measured_hz):
        return np.zeros(len(clock))
    order = np.argsort(measured_hz)
    return cycles[order[np.maximum(np.searchsorted(measured_hz[order], clock, side="right") - 1, 0)]]


@dataclass(frozen=True)
class _Search:
    """One variant's settings, by supply and then clock. A piece is one level at one supply."""

    rows: Integers
    clock: Floats
    tried: Flags
    good: Flags
    pieces: list[Integers]
    score: Floats
    """Lower is better: as measured, or in its best case. Infinite for a setting not worth trying."""

    @staticmethod
    def of(table: pd.DataFrame, question: Question) -> "_Search":
        table = table.sort_values(["supply_v", "level", "frequency_hz"])
        supply, level, clock, current = (
            column_numbers(table, name) for name in ("supply_v", "level", "frequency_hz", "current")
        )
        tried, good = table["tried"].to_numpy(dtype=bool), np.isfinite(current)
        pieces, best_case = equal_runs(supply, level), _best_case_currents(supply, level, clock, current)
        score = _score(table, supply * np.where(good, current, best_case), good, question)
        failed = tried & ~good
        for index in np.flatnonzero(~tried):
            if ((clock == clock[index]) & (supply < supply[index]) & ~failed).any():
                score[index] = np.inf
        return _Search(table.index.to_numpy(), clock, tried, good, pieces, np.where(failed, np.inf, score))

    def probe(self, piece: Integers, promising: Flags) -> int:
        """Picks a setting: first the ends of the promising range, so that the rest is interpolated."""
        wanted, known = piece[promising[piece]], piece[self.good[piece]]
        if not len(known) or wanted[-1] > known[-1]:
            return int(wanted[-1])
        if wanted[0] < known[0]:
            # One clock lower still, so that the solver can interpolate right up to the limit.
            beyond = wanted[0] - 1
            return int(beyond if beyond in piece and not self.tried[beyond] else wanted[0])
        return int(wanted[len(wanted) // 2] if len(known) < 3 else wanted[self.score[wanted].argmin()])

    def support(self, best: int) -> int | None:
        """Finds what the fit around the best setting still needs: a point on each side, and three in all."""
        piece = next(piece for piece in self.pieces if best in piece)
        known, untried = piece[self.good[piece]], piece[~self.tried[piece]]
        for neighbour, edge in ((best - 1, known[0]), (best + 1, known[-1])):
            if best == edge and neighbour in untried:
                return neighbour
        if len(known) < 3 and len(untried):
            return int(untried[np.abs(untried - known.mean()).argmin()])
        return None


def _least_current(measured_hz: Floats, measured_a: Floats, clock: Floats) -> Floats:
    """The lowest current that a piece's points make plausible at each clock."""
    if len(measured_hz) < 2:
        return np.where(clock >= measured_hz.min(initial=np.inf), measured_a.max(initial=0.0), 0.0)
    low, high = measured_hz[0], measured_hz[-1]
    chord = measured_a[0] + (measured_a[-1] - measured_a[0]) * (clock - low) / (high - low)
    if len(measured_hz) == 2:
        inside = chord - _MOST_CURVATURE * measured_a[-1] * (clock - low) * (high - clock) / high**2
    else:
        inside = np.polynomial.Polynomial.fit(measured_hz, measured_a, 2, w=1 / measured_a)(clock)
    return np.asarray(np.maximum(np.where((clock >= low) & (clock <= high), inside, chord), 0.0))


def _score(table: pd.DataFrame, power: Floats, good: Flags, question: Question) -> Floats:
    """Scores each setting by its objective. An infeasible one ranks last, by how far it misses."""
    if not good.any():
        return np.zeros(len(power))
    clock, cycles = column_numbers(table, "frequency_hz"), column_numbers(table, "cycles")
    latency = np.where(good, cycles, _least_cycles(clock[good], cycles[good], clock)) / clock
    longest = latency * column_numbers(table, "most_cycles")
    most_power = power * column_numbers(table, "most_current")
    bounds = {"energy": most_power * longest, "deadline": longest, "power": most_power}
    excess = np.max([bounds[name] / limit for name, limit in question.limits.items()], axis=0, initial=0.0)
    objective = power * latency if question.objective == "energy" else latency
    return np.asarray(np.where(excess <= 1, objective, _INFEASIBLE * excess))


def _choose(searches: list[_Search], objective: str) -> list[int]:
    """Picks the rows of the table to measure next: at most one setting a variant."""
    leader = min(searches, key=lambda search: search.score[search.good].min(initial=np.inf))
    best_score = leader.score[leader.good].min(initial=np.inf)
    picks = []
    for search in searches:
        promising = ~search.tried & (search.score < best_score * (1 - _WORTH_MEASURING))
        open_pieces = [piece for piece in search.pieces if promising[piece].any()]
        if open_pieces:
            # Low pieces bound the energy of those above; a fast one that fits rules out all below.
            piece = open_pieces[-1 if objective == "latency" and search.good.any() else 0]
            picks.append(int(search.rows[search.probe(piece, promising)]))
    if picks or not np.isfinite(best_score):
        return picks
    missing = leader.support(int(np.where(leader.good, leader.score, np.inf).argmin()))
    return [] if missing is None else [int(leader.rows[missing])]
