"""Puts values on the rows that they belong to: of a slower column, and of means over the time before."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from ...tuning.arrays import Floats
from .head import Head
from .model import Capture, Kind, SampleBlock

_LONGEST_HOLD = 1.75  # of the usual distance between a slower column's values; one lost value makes 2


def is_slower(head: Head, index: int, kind: Kind) -> bool:
    """Whether a column fills only every so many rows, as when one file holds channels of two rates."""
    if kind is Kind.OTHER:
        return False
    filled = [row for row, cells in enumerate(head.rows) if index < len(cells) and cells[index]]
    if len(filled) < 4:  # a supply may be so slow that the first rows show no pattern
        return kind in (Kind.SUPPLY, Kind.VOLTAGE) and len(head.rows) > 10 * len(filled)
    distances = np.diff(filled)
    return bool(np.median(distances) >= 2 and np.mean(abs(distances - np.median(distances)) <= 1) > 0.8)


class SlowerColumn:
    """Each value holds until the next is due. After that the column counts as lost."""

    def __init__(self) -> None:
        self._last_value = np.nan
        self._last_row = -1  # counted from the start of the next block
        self._distance = np.inf

    def filled(self, values: Floats) -> Floats:
        """Fills the empty rows of the next block with the value that still holds."""
        rows = np.flatnonzero(~np.isnan(values))
        known = values[rows]
        if not np.isnan(self._last_value):
            rows, known = np.append(self._last_row, rows), np.append(self._last_value, known)
        if not len(rows):
            return values
        if len(rows) > 1:
            self._distance = float(np.median(np.diff(rows)))
        every_row = np.arange(len(values))
        latest = np.maximum(np.searchsorted(rows, every_row, side="right") - 1, 0)
        self._last_row, self._last_value = rows[-1] - len(values), known[-1]
        is_fresh = abs(every_row - rows[latest]) < _LONGEST_HOLD * self._distance
        return np.where(is_fresh, known[latest], np.nan)


def with_means_before(capture: Capture) -> Capture:
    """Shifts values a row back, for a file whose row is the mean of the interval that ends at its time.

    Running counts stay where they are.
    """

    def read(names: Sequence[str]) -> Iterator[SampleBlock]:
        counts = [name for name in names if capture.channels[name] in (Kind.ENERGY, Kind.OWN_TOTAL)]
        last = None
        for block in capture.read(names):
            rows = block.after(last)
            if len(rows.time):
                values = {name: x[:-1] if name in counts else x[1:] for name, x in rows.values.items()}
                yield SampleBlock(rows.time[:-1], values, block.progress)
                last = rows[-1:]
        if last is not None:
            yield last

    return replace(capture, read=read, averaged=True)
