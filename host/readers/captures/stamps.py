"""Gives rows that share a timestamp times of their own.

A clock that ticks more slowly than the samples come, or a PC that stamps them in bursts, leaves runs of
rows at one time. The first row of a run is at its stamp; the others are spread up to the next.
"""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from ...errors import InputError
from ...options import option
from ...tuning.arrays import Floats, Integers
from .gaps import EVEN_GAP, GapFinder
from .model import SampleBlock, Timing

_FEW_REPEATS = 0.05  # of the rows: such a row was written twice, or marks a jump
_ENOUGH_ROWS, _ENOUGH_RUNS = 20_000, 20
_LONGEST_RUN = 1 << 21
_STEADY_ROWS = 1.5  # how far rounding alone moves a run's start


def spread_out(path: Path, blocks: Iterator[SampleBlock], timing: Timing) -> Iterator[SampleBlock]:
    """The same samples, with those that share a stamp spread evenly over its tick."""
    held: SampleBlock | None = None
    continues = False  # whether the held rows start with a whole run
    for block in blocks:
        if held is None and timing is not Timing.BURSTS and (block.time[1:] > block.time[:-1]).all():
            yield block
            continue
        held = block.after(held)
        starts = _run_starts(held.time, timing)
        if (len(held.time) >= _ENOUGH_ROWS and len(starts) >= _ENOUGH_RUNS) or len(held.time) > _LONGEST_RUN:
            time = _times(path, held, starts, timing, continues, goes_on=True)
            yield replace(held, time=time)[: starts[-1]]
            held, continues = held[starts[-1] :], True
            pace = time[starts[-1]] - time[starts[-1] - 1]
    if held is not None and len(held.time):
        starts = _run_starts(held.time, timing)
        if continues and len(starts) < min(3, len(held.time)):
            yield replace(held, time=held.time[0] + pace * np.arange(len(held.time)))
        else:
            yield replace(held, time=_times(path, held, starts, timing, continues, goes_on=False))


def _run_starts(time: Floats, timing: Timing) -> Integers:
    steps = np.diff(time)
    within_a_burst = steps.mean() / 4 if timing is Timing.BURSTS and len(steps) else 0
    return np.concatenate(([0], np.flatnonzero(abs(steps) > within_a_burst) + 1))


def _times(
    path: Path, block: SampleBlock, starts: Integers, timing: Timing, continues: bool, *, goes_on: bool
) -> Floats:
    """Gives each row of a block its own time. `starts` are the first rows of the runs that share a stamp."""
    time, rows = block.time, len(block.time)
    stamps, lengths = time[starts], np.diff(starts, append=rows)
    ticks = np.diff(stamps)
    if len(starts) > (1 - _FEW_REPEATS) * rows or (ticks < 0).any() or _is_outline(block, starts, lengths):
        return time
    if len(starts) < 3:
        raise InputError(
            f"{path}: {lengths.max():,} rows share one time, and too few times follow to tell their rate. "
            f"Give the sample rate with {option('rate')}."
        )
    paces = ticks / lengths[:-1]
    pace, tick = np.median(paces[1:]), np.median(ticks)
    gaps = GapFinder(Timing.FREE).gaps(ticks)
    gaps = gaps[paces[gaps] > EVEN_GAP * pace]
    spread = np.empty(rows)
    for first, last in zip(np.append(0, gaps + 1), np.append(gaps, len(starts) - 1), strict=True):
        # A stretch begins and ends part of the way through a tick, so only the runs between tell its pace.
        known = slice(first if continues and not first else first + 1, last + 1)
        span = np.arange(starts[first], starts[last] + lengths[last])
        knots, at = starts[known], stamps[known]
        own_pace = (at[-1] - at[0]) / (knots[-1] - knots[0]) if len(knots) > 1 else pace
        if not len(knots):
            knots, at = span[:1], stamps[first : first + 1]
        off_line = abs(at[0] + (knots - knots[0]) * own_pace - at).max()
        if timing is Timing.BURSTS or off_line <= _STEADY_ROWS * own_pace:
            knots, at = knots[[0, -1]], at[[0, -1]]
            end_to_end = (time[span[-1]] - time[span[0]]) / max(len(span) - 1, 1)
            agrees = abs(end_to_end - own_pace) * (knots[-1] - knots[0]) <= _STEADY_ROWS * own_pace
            # Where the stamps wander, the first and the last tell the pace as well as any.
            if agrees and off_line > 0.1 * own_pace and not goes_on:
                spread[span] = np.linspace(time[span[0]], time[span[-1]], len(span))
                continue
        before, after = knots[0] - span[0], span[-1] - knots[-1]
        start = max(at[0] - before * own_pace, stamps[first])
        room = min(tick, ticks[last]) if last < len(ticks) else max(tick, ticks[-1])
        end = at[-1] + after * min(own_pace, room / (after + 1))
        spread[span] = np.interp(span, np.r_[span[0], knots, span[-1]], np.r_[start, at, end])
    return spread


def _is_outline(block: SampleBlock, starts: Integers, lengths: Integers) -> bool:
    """Whether the rows are a drawn waveform, which gives a time twice for each jump.

    Such a file is short, or uneven, or level between its jumps.
    """
    if lengths.max() > 2 or not block.values:
        return False
    ticks = np.diff(block.time[starts])
    if len(ticks) < _ENOUGH_RUNS // 2 or np.isclose(ticks, np.median(ticks), rtol=0.01, atol=0).mean() < 0.8:
        return True
    changes = np.any([values[1:] != values[:-1] for values in block.values.values()], axis=0)
    jumps = starts[lengths == 2]
    return bool(changes[jumps].all() and changes.sum() < 1.1 * len(jumps))
