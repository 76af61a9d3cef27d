"""Undoes what Nordic's Power Profiler app does to a PPK2's samples (`deviceActions.ts`, version 4.4.0).

It stores a lost sample as 0.2 uA. Below 100 kS/s it stores an exponential average with a time constant of
one sample, and marks a logic input that changed during the sample as both levels.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain

import numpy as np

from ....tuning.arrays import Flags, Floats
from ..model import BOTH_LEVELS, Capture, Kind, SampleBlock

CURRENT = "current"
_FULL_RATE = 100_000
_FULL_SCALE_A = 1.0
_RESOLUTION_A = 0.2e-6  # of its lowest range
_LOST_SAMPLE_A = 0.2e-6
_NOISE_FLOOR_A = 1e-6
_ASLEEP_BELOW_A = 20e-6
_NEIGHBOURS = np.array([*range(-16, 0), *range(1, 17)])
_CLEAR_STEP = 0.2  # of the higher current
_LEAST_SHARE = 1e-3  # of a sample


def as_measured(capture: Capture, *, is_rounded: bool) -> Capture:
    """Marks a capture's lost samples, and undoes the app's average.

    `is_rounded` is for a CSV, whose three decimals can print a true reading as the filler.
    """

    def read(names: Sequence[str]) -> Iterator[SampleBlock]:
        inputs = [name for name in names if capture.channels[name] is Kind.LOGIC]
        blocks = capture.read(list(dict.fromkeys([CURRENT, *names])))
        blocks = (_with_losses(block, inputs, is_rounded) for block in blocks if len(block.time))
        first = next(blocks, None)
        if first is None:
            return
        steps = np.diff(first.time[:1000])
        averaged = round(np.median(steps) * _FULL_RATE) if len(steps) and 0 < np.median(steps) < 1e3 else 1
        blocks = chain([first], blocks)
        del first
        yield from blocks if averaged < 2 else _sharpened(blocks, averaged, inputs)

    return replace(capture, read=read, averaged=True, full_scale_a=_FULL_SCALE_A, resolution_a=_RESOLUTION_A)


def _with_losses(block: SampleBlock, inputs: list[str], is_rounded: bool) -> SampleBlock:
    """Sets lost samples to NaN. They are exactly 0.2 uA, with every logic input low."""
    current = block.values[CURRENT]
    lost = (current < _LOST_SAMPLE_A + 1e-14) & (current > _LOST_SAMPLE_A - 1e-14)
    if not lost.any():
        return block
    for name in inputs:
        lost &= ~(block.values[name] > 0)
    if is_rounded:
        lost &= ~_within_the_noise(current, lost)
    return replace(block, values={name: np.where(lost, np.nan, x) for name, x in block.values.items()})


def _within_the_noise(current: Floats, suspects: Flags) -> Flags:
    """Flags the true suspects: one or two in a row, among sleep readings that scatter down to them."""
    bounds = np.flatnonzero(np.diff(suspects, prepend=False, append=False)).reshape(-1, 2)
    firsts, ends = bounds[bounds[:, 1] - bounds[:, 0] <= 2].T
    others = np.where(suspects, np.nan, current)
    beside = np.fmax(others.take(firsts - 1, mode="clip"), others.take(ends, mode="clip"))
    near = others.take(firsts[:, None] + _NEIGHBOURS, mode="clip")
    near[near > _ASLEEP_BELOW_A] = np.nan
    lowest, highest = np.fmin.reduce(near, axis=1), np.fmax.reduce(near, axis=1)
    is_true = (beside < _ASLEEP_BELOW_A) & (lowest - (highest - lowest) < _NOISE_FLOOR_A)
    readings = np.zeros(len(current), np.bool_)
    readings[firsts[is_true]] = readings[ends[is_true] - 1] = True
    return readings


def _sharpened(blocks: Iterator[SampleBlock], averaged: int, inputs: list[str]) -> Iterator[SampleBlock]:
    """Each sample as the mean of its own interval, with the edges of a trigger placed within theirs."""
    app_decay = (1 - 1 / averaged) ** (averaged - 1)
    decay: float | None = None
    previous = np.nan
    held: SampleBlock | None = None  # the last sample that was given out, and the next
    for block in blocks:
        stored = block.values[CURRENT]
        if decay is None:
            decay = _decay_seen(block, app_decay, inputs)
        if decay:
            before = np.append(previous, stored[:-1])
            means = (stored - decay * np.where(np.isnan(before), stored, before)) / (1 - decay)
            means = np.where(stored > _FULL_SCALE_A, np.inf, means)
            block = replace(block, values={**block.values, CURRENT: means})
        previous = stored[-1]
        if len(inputs) != 1:
            yield block
            continue
        if held is None:
            yield block[:1]
        block = block.after(held)
        yield _with_edges(block, inputs[0], decay or 0)
        held = block[-2:]
    if held is not None:
        yield held[1:]


def _decay_seen(block: SampleBlock, decay: float, inputs: list[str]) -> float | None:
    """`decay` if the samples show it, 0 if they rule it out, and None if they cannot tell.

    Libraries write this layout too, with plain means or with every so many samples.
    """
    stored = block.values[CURRENT]
    if (stored[1:] < 0.8 * decay * stored[:-1] - _NOISE_FLOOR_A).any():
        return 0.0
    if any((block.values[name] == BOTH_LEVELS).any() for name in inputs):
        return decay
    steps = np.nan_to_num(np.diff(stored), posinf=0, neginf=0)
    large = np.flatnonzero(abs(steps[:-1]) > 0.1 * abs(steps).max(initial=0))
    return decay if len(large) > 2 and abs(np.median(steps[large + 1] / steps[large]) - decay) < 0.1 else None


def _with_edges(block: SampleBlock, trigger: str, decay: float) -> SampleBlock:
    """Splits each sample that saw an edge in two, at the edge. The block's first and last are left out."""
    time, levels, current = block.time, block.values[trigger], block.values[CURRENT]
    at = np.flatnonzero((levels[1:-1] == BOTH_LEVELS) & (abs(levels[2:] - levels[:-2]) == 1)) + 1
    steps = time[at + 1] - time[at]
    is_whole = np.isfinite(current[at - 1] + current[at] + current[at + 1])
    at = at[is_whole & np.isclose(steps, time[at] - time[at - 1], rtol=0.1, atol=0)]
    before, own, after = current[at - 1], current[at], current[at + 1]
    # Where the current steps with the trigger, the sample's mean tells when. Otherwise it is half-way.
    is_clear = abs(after - before) > _CLEAR_STEP * np.maximum(abs(after), abs(before))
    weight = np.where(is_clear, np.clip((own - before) / np.where(is_clear, after - before, 1), 0, 1), 0.5)
    rest = own - before - weight * (after - before)
    # The app's average weighs the late part of a sample more.
    late = np.where(is_clear, np.log1p(-weight * (1 - decay)) / np.log(decay), 0.5) if decay else weight
    edges = time[at + 1] - np.clip(late, _LEAST_SHARE, 1 - _LEAST_SHARE) * (time[at + 1] - time[at])

    values = {name: np.insert(x, at + 1, x[at]) for name, x in block.values.items()}
    early = at + np.arange(len(at))
    values[CURRENT][early], values[CURRENT][early + 1] = before + rest, after + rest
    values[trigger][early], values[trigger][early + 1] = levels[at - 1], levels[at + 1]
    return replace(
        SampleBlock(np.insert(time, at + 1, edges), values, block.progress)[1:-1], inserted=len(at)
    )
