"""Integrates a capture in one pass.

Running totals are read off at each window's two edges, as from an odometer, so memory grows with the
number of windows and never with the number of samples.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from ...columns import Status
from ...errors import InputError
from ...options import option
from ...tuning.arrays import Flags, Floats, Integers
from .edges import Comparator
from .envelope import Envelope
from .gaps import GapFinder
from .model import Capture, SampleBlock, Timing

MAX_WINDOWS = 100_000
_MOST_GAPS_KEPT = 1000
_INTEGRANDS = ("current", "power", "supply")
# Steps with a flaw are counted like any other total. The later flaw here names the status.
FLAWS = (Status.EXTRA_TRIGGER, Status.CLIPPED, Status.GAPPED)
TOTALS = ("time", "steps", *_INTEGRANDS, "energy", *FLAWS)


@dataclass(frozen=True)
class Steps:
    """One block's samples, and the area of each step between them. That of a step with a flaw is zero."""

    time: Floats
    series: dict[str, Floats]
    areas: dict[str, Floats]
    flaws: dict[Status, Integers]


class Integrator:
    """Windows come from the `comparator` on the series `watched`, or are the `given` times."""

    def __init__(
        self,
        path: Path,
        capture: Capture,
        comparator: Comparator | None = None,
        watched: str = "trigger",
        given: Sequence[tuple[float, float]] = (),
        on_steps: Callable[[Steps], None] | None = None,
    ) -> None:
        self._on_steps = on_steps
        self._path, self._averaged = path, capture.averaged or capture.timing is Timing.TRANSITIONS
        self.comparator, self._watched = comparator, watched
        self._gap_finder = GapFinder(capture.timing)
        self._given = np.array(given, dtype=np.float64).reshape(-1, 2).T
        # The totals at each start and each end: a row an edge, a column for each of TOTALS.
        self._at_given = np.full((2, len(given), len(TOTALS)), np.nan)
        self._at_edges: tuple[list[Floats], list[Floats]] = ([], [])
        self._window_count = 0
        self._last: SampleBlock | None = None
        self._lost_since_last = False
        self.totals = dict.fromkeys(TOTALS, 0.0)
        self.start = self.end = np.nan
        self.sample_count = 0
        self._rows_seen = 0
        self.lost_s = 0.0
        self.gaps: list[tuple[float, float]] = []
        self.envelope = Envelope()

    def add(self, samples: SampleBlock) -> None:
        """Adds the next block to the running totals, and reads them off at each edge within it."""
        self._rows_seen += len(samples.time) - samples.inserted
        self.sample_count -= samples.inserted
        time, series, flaws = self._usable(samples)
        if not len(time):
            return
        steps = np.diff(time)
        if len(steps) and steps.min() < 0:
            back = int(steps.argmin())
            raise InputError(
                f"{self._path}: the time goes back from {time[back]:.9g} s to {time[back + 1]:.9g} s. "
                "Split the file there if it holds several recordings, or sort it if its rows were reordered. "
                f"If only the clock jumped, give the sample rate with {option('rate')}."
            )
        flaws[Status.GAPPED] = np.union1d(flaws[Status.GAPPED], self._gap_finder.gaps(steps))
        areas = {name: self._areas(series[name], steps) for name in _INTEGRANDS if name in series}
        if "energy" in series:
            areas["energy"] = np.diff(series["energy"])
            restarts = np.setdiff1d(np.flatnonzero(areas["energy"] < 0), flaws[Status.CLIPPED])
            flaws[Status.GAPPED] = np.union1d(flaws[Status.GAPPED], restarts)
        unknown = np.union1d(flaws[Status.GAPPED], flaws[Status.CLIPPED])
        for values in areas.values():
            values[unknown] = 0
        self.lost_s += float(steps[unknown].sum())
        if self._on_steps is not None:
            self._on_steps(Steps(time, series, areas, flaws))
        sloped = [] if self._averaged else [name for name in _INTEGRANDS if name in areas]
        block = _Block(time, steps, series, areas, flaws, self.totals, sloped)
        if self.comparator is not None:
            self._read_at_edges(block, self.comparator)
        elif self._given.size and len(steps):
            self._read_at_given_times(block)
        self.totals = block.totals_at_end()
        self._record(time, series, unknown)

    @property
    def unusable_count(self) -> int:
        return self._rows_seen - self.sample_count

    def readings(self) -> tuple[pd.DataFrame, pd.DataFrame, Flags]:
        """The totals at each window's start and end, and whether the capture cuts it off."""
        if self.comparator is None:
            starts, ends = self._at_given
            cut_off = np.isnan(starts[:, 0]) | np.isnan(ends[:, 0])
            starts[:, 0], ends[:, 0] = self._given
        else:
            starts, ends = (np.vstack([np.empty((0, len(TOTALS))), *rows]) for rows in self._at_edges)
            cut_off = np.arange(len(starts)) >= len(ends)
            cut_off[:1] |= self.comparator.began_open
            if len(ends) < len(starts):
                ends = np.vstack([ends, list(self.totals.values())])
        return pd.DataFrame(starts, columns=TOTALS), pd.DataFrame(ends, columns=TOTALS), cut_off

    def _usable(self, samples: SampleBlock) -> tuple[Floats, dict[str, Floats], dict[Status, Integers]]:
        """Leaves out lost samples, and flags the step across them and those that touch a clipped sample.

        So a lost sample can neither count as a low current nor close a window.
        """
        block = samples.after(self._last)
        flaws: dict[Status, Integers] = {flaw: np.empty(0, np.intp) for flaw in FLAWS}
        gapped = np.array([0] if self._lost_since_last else [], np.intp)
        if not all(np.isfinite(values.sum()) for values in (block.time, *block.values.values())):
            stacked = np.array([block.time, *block.values.values()])
            usable = ~np.isnan(stacked).any(axis=0) & np.isfinite(block.time)
            step_of_sample = np.cumsum(usable) - 1
            gapped = np.union1d(gapped, step_of_sample[~usable & (step_of_sample >= 0)])
            clipped = np.any(np.isinf(stacked[:, usable]), axis=0)
            only_own_step = self._averaged and "energy" not in block.values
            flaws[Status.CLIPPED] = np.flatnonzero(clipped[:-1] | (clipped[1:] & (not only_own_step)))
            block = block[usable]
        flaws[Status.GAPPED] = gapped[gapped < len(block.time) - 1]
        self._lost_since_last = len(flaws[Status.GAPPED]) < len(gapped)  # the step ends in a later block
        return block.time, dict(block.values), flaws

    def _areas(self, values: Floats, steps: Floats) -> Floats:
        if self._averaged:
            return values[:-1] * steps
        areas = values[:-1] + values[1:]
        areas *= steps
        areas *= 0.5
        return areas

    def _read_at_edges(self, block: "_Block", comparator: Comparator) -> None:
        edges = comparator.edges(block.series[self._watched])
        block.flaws[Status.EXTRA_TRIGGER] = edges.returns - 1
        self._window_count += len(edges.opens)
        if self._window_count > MAX_WINDOWS:
            raise InputError(
                f"{self._path} has over {MAX_WINDOWS:,} windows, the limit. Check the trigger's channel, "
                f"or move {option('threshold')} or {option('hysteresis')} clear of the noise."
            )
        if len(edges.opens):
            self._at_edges[0].append(block.at_opening(edges.opens))
        if len(edges.closes):
            self._at_edges[1].append(block.at_closing(edges.closes))

    def _read_at_given_times(self, block: "_Block") -> None:
        slack = 1e-6 * block.steps[[0, -1]]  # for a time that is the capture's end but for rounding
        for is_end, (times, readings) in enumerate(zip(self._given, self._at_given, strict=True)):
            inside = (times >= block.time[0] - slack[0]) & (times <= block.time[-1] + slack[1])
            if is_end:
                inside &= np.isnan(readings[:, 0])
            if inside.any():
                readings[inside] = block.at_times(times[inside], bool(is_end))

    def _record(self, time: Floats, series: dict[str, Floats], unknown: Integers) -> None:
        new = slice(0 if self._last is None else 1, None)
        if self._last is None:
            self.start = float(time[0])
        self.end = float(time[-1])
        self.sample_count += len(time[new])
        kept = unknown[: _MOST_GAPS_KEPT - len(self.gaps)]
        self.gaps += zip(time[kept].tolist(), time[kept + 1].tolist(), strict=True)
        shown = next((series[name] for name in ("current", "power", "trigger") if name in series), None)
        if shown is not None and len(time[new]):
            self.envelope.add(time[new], shown[new])
        self._last = SampleBlock(time[-1:].copy(), {name: x[-1:].copy() for name, x in series.items()}, 0)


@dataclass
class _Block:
    """Reads the running totals anywhere in one block. Step `i` runs from sample `i` to sample `i + 1`."""

    time: Floats
    steps: Floats
    series: dict[str, Floats]
    areas: dict[str, Floats]
    flaws: dict[Status, Integers]
    before: dict[str, float]
    sloped: list[str]

    def totals_at_end(self) -> dict[str, float]:
        added = {name: float(areas.sum()) for name, areas in self.areas.items()}
        added |= {"steps": len(self.steps)} | {flaw: len(found) for flaw, found in self.flaws.items()}
        totals = {name: total + added.get(name, 0) for name, total in self.before.items()}
        return totals | {"time": float(self.time[-1])}

    def at_opening(self, samples: Integers) -> Floats:
        # The true edge lies somewhere in the step before, so that step's flaws are the window's.
        return self._rows(self._at(samples, flaws_before=samples - 1))

    def at_closing(self, samples: Integers) -> Floats:
        totals = self._at(samples, flaws_before=samples)
        for name in self.sloped:  # the first sample after a window has no part in it
            totals[name] -= self._triangles(name, samples - 1)
        return self._rows(totals)

    def at_times(self, times: Floats, is_end: bool) -> Floats:
        # An edge that falls on a sample belongs to the step on the window's side.
        step = np.searchsorted(self.time, times, side="left" if is_end else "right") - 1
        step = np.clip(step, 0, len(self.steps) - 1)
        share = np.clip((times - self.time[step]) / np.maximum(self.steps[step], 1e-300), 0, 1)
        totals = self._at(step, flaws_before=step + is_end)
        totals["steps"] += share
        for name, areas in self.areas.items():
            totals[name] += areas[step] * share
        for name in self.sloped:
            totals[name] -= self._triangles(name, step) * share * (1 - share)
        return self._rows(totals)

    def _triangles(self, name: str, step: Integers) -> Floats:
        """What a step's slope adds to its area."""
        return (self.series[name][step + 1] - self.series[name][step]) * self.steps[step] / 2

    def _at(self, samples: Integers, flaws_before: Integers) -> dict[str, Floats]:
        totals = {name: np.full(len(samples), total) for name, total in self.before.items()}
        totals["time"] = self.time[samples]
        totals["steps"] += samples
        marks, places = np.unique(np.concatenate(([0], samples)), return_inverse=True)
        for name, areas in self.areas.items():
            between = np.add.reduceat(areas[: marks[-1]], marks[:-1]) if marks[-1] else np.empty(0)
            totals[name] += np.concatenate(([0.0], np.cumsum(between)))[places[1:]]
        for flaw, found in self.flaws.items():
            totals[flaw] += np.searchsorted(found, flaws_before)
        return totals

    @staticmethod
    def _rows(totals: dict[str, Floats]) -> Floats:
        return np.column_stack([totals[name] for name in TOTALS])
