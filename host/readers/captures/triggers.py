"""The levels at which a trigger channel switches, and what to say when it never does."""

import numpy as np

from ...options import either, option
from ...tuning.arrays import Floats
from .clipping import IMPOSSIBLE
from .edges import Comparator
from .model import Capture, Kind, Progress
from .options import CaptureOptions

MIN_SWING_V = 0.5
_BINS = 1 << 16  # a value's bin is the upper half of its 32-bit float


def comparator_for(
    capture: Capture, name: str, options: CaptureOptions, notes: list[str], progress: Progress | None
) -> Comparator:
    """Makes a trigger's comparator: at the given level, at logic levels, or between the two that it shows."""
    if (level := options.trigger_level) is not None:
        margin = 0.1 * abs(level)
        return Comparator(level - margin, level + margin, inverted=options.active_low)
    if capture.channels[name] is Kind.LOGIC:
        return Comparator(0.25, 0.75, inverted=options.active_low, is_logic=True)
    # An analog trigger's two levels are known only after a pass of its own.
    counts = np.zeros(_BINS)
    for block in capture.read([name]):
        values = block.values[name][abs(block.values[name]) <= IMPOSSIBLE]
        counts += np.bincount(values.astype(np.float32).view(np.uint32) >> 16, minlength=_BINS)
        if progress is not None:
            progress(round(block.progress * 1000), 1000)
    bins = np.flatnonzero(counts)
    values = (bins.astype(np.uint32) << 16).view(np.float32).astype(np.float64)
    order = np.argsort(values)
    levels = _two_levels(values[order], counts[bins][order])
    if levels is None:
        notes.append(
            f"{name} swings by under {MIN_SWING_V} V. If that is a trigger, give {option('trigger_level')}."
        )
        return Comparator(-np.inf, np.inf)
    low, swing = levels[0], levels[1] - levels[0]
    return Comparator(low + 0.4 * swing, low + 0.6 * swing, inverted=options.active_low)


def _two_levels(values: Floats, counts: Floats) -> tuple[float, float] | None:
    """The medians of the two groups that a histogram falls into, which overshoot and spikes do not move."""
    if len(values) < 2:
        return None
    running = np.cumsum(counts)
    below, above = running[:-1], running[-1] - running[:-1]
    lows = values[np.searchsorted(running, below / 2)]
    highs = values[np.searchsorted(running, below + above / 2)]
    # The best split has the most samples on both sides, far apart. One within the noise does not count.
    merit = np.where(highs - lows >= MIN_SWING_V, below * above * (highs - lows), 0)
    best = merit.argmax()
    return (float(lows[best]), float(highs[best])) if merit[best] else None


def idle_trigger_note(capture: Capture, name: str) -> str:
    """Says that a logic trigger never changes, and which of the other inputs do."""
    others = [other for other, kind in capture.channels.items() if kind is Kind.LOGIC and other != name]
    seen: dict[str, set[float]] = {other: set() for other in others}
    for block in capture.read(others) if others else ():
        for other, levels in seen.items():
            levels.update(level for level in (0, 1) if (block.values[other] == level).any())
        if changing := [other for other, levels in seen.items() if len(levels) > 1]:
            offers = either(option("trigger", other) for other in changing)
            verb = "does" if len(changing) == 1 else "do"
            return f"{name} never changes, and {', '.join(changing)} {verb}. Give {offers}."
    return f"{name} never changes. Check its wire."
