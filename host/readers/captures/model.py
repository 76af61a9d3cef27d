"""What every format is read as: named channels, delivered in blocks on one time axis."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto

import numpy as np

from ...tuning.arrays import Flags, Floats

Progress = Callable[[int, int], None]

BLOCK_SAMPLES = 1 << 17
BOTH_LEVELS = 0.5
"""A logic channel's value for a sample that saw it high and low."""


class Kind(Enum):
    CURRENT = auto()
    POWER = auto()
    ENERGY = auto()  # a running count that is more exact than the current beside it
    OWN_TOTAL = auto()  # a running count of energy, to check the integral against
    SUPPLY = auto()
    VOLTAGE = auto()  # of unknown role: a shunt's, the supply or a trigger
    LOGIC = auto()
    OTHER = auto()


SI_UNITS = {
    Kind.CURRENT: "A",
    Kind.POWER: "W",
    Kind.ENERGY: "J",
    Kind.OWN_TOTAL: "J",
    Kind.SUPPLY: "V",
    Kind.VOLTAGE: "V",
}


class Timing(Enum):
    FIXED_RATE = auto()  # a longer step is lost samples
    FREE = auto()  # steps may be uneven; one far longer than the rest is a gap
    BURSTS = auto()  # the rate is fixed, but a PC stamped the samples as they arrived
    TRANSITIONS = auto()  # a row only where something changes


@dataclass(frozen=True)
class SampleBlock:
    """Values are in SI units. NaN is a lost sample, and infinity one beyond the meter's range."""

    time: Floats
    values: Mapping[str, Floats]
    progress: float  # the share of the file that has been read
    inserted: int = 0  # how many of the samples mark an edge, and are not the file's

    def __getitem__(self, rows: slice | Flags) -> "SampleBlock":
        return SampleBlock(self.time[rows], {name: x[rows] for name, x in self.values.items()}, self.progress)

    def after(self, earlier: "SampleBlock | None") -> "SampleBlock":
        """This block, with the samples of an `earlier` one before its own."""
        if earlier is None:
            return self
        values = {name: np.concatenate((earlier.values[name], x)) for name, x in self.values.items()}
        return SampleBlock(np.concatenate((earlier.time, self.time)), values, self.progress)


@dataclass(frozen=True)
class Capture:
    channels: Mapping[str, Kind]
    read: Callable[[Sequence[str]], Iterator[SampleBlock]]
    timing: Timing = Timing.FIXED_RATE
    averaged: bool = False  # a sample is the mean until the next, not a point on a line
    numbered_inputs: bool = False  # channels are the instrument's sockets, and some may be unused
    main_current: str | None = None  # the one that the file itself points to, among several
    full_scale_a: float | None = None  # the most that the meter can measure
    resolution_a: float = 0.0  # its smallest step, where that is known
    epoch_ns: int | None = None  # the date of time 0, if the file gives dates
    notes: Sequence[str] = ()
