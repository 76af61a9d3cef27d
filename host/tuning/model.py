"""A fitted series: current and cycles against the clock, in segments that end at every step."""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from .arrays import Flags, Floats, Integers
from .points import Points
from .regression import Polynomial
from .series import Series

FEWEST_TO_OUTVOTE = 6
"""Fewer clocks than this cannot tell a bad reading from a bend in the curve."""


class Law(StrEnum):
    """How current depends on supply and clock."""

    EQUATION_3 = "equation 3"
    """Mane and Schaumont's E = n (aC V² + K V / f), which is I = K + aC V f."""
    REGULATED = "regulated"
    """A polynomial in the clock for each core level, the same at every supply."""
    PER_SUPPLY = "per supply"
    """A polynomial in the clock for each core level and supply."""
    POINTS = "points only"


@dataclass(frozen=True)
class Polynomials:
    current: Polynomial
    cycles: Polynomial


@dataclass(frozen=True)
class Segment:
    """Points with no step between them. Without polynomials, nothing is said of the clocks in between."""

    points: Integers
    polynomials: Polynomials | None


@dataclass(frozen=True)
class Step:
    supply_v: float
    below_hz: float
    above_hz: float
    quantity: str


@dataclass(frozen=True)
class Prediction:
    """Each array is NaN, or -1, at a clock that the data do not cover."""

    current_a: Floats
    cycles: Floats
    scatter: Floats
    """The relative standard deviation of the fitted current. NaN where there is no fit."""
    segment: Integers
    """Equal for clocks that one fit joins."""


@dataclass(frozen=True)
class Model:
    series: Series
    points: Points
    law: Law
    undecided: bool
    """Equation 3 and a regulated core fit alike. Within the data, they then give the same answers."""
    held_out_errors: dict[Law, float]
    segments: tuple[Segment, ...]
    steps: tuple[Step, ...]
    outliers: Flags
    """The points that the fit leaves out. Answers take them as measured, unless they are doubtful."""
    doubtful: Flags
    """Outliers of a single window that flatter their setting."""
    scatter: float
    """The relative standard deviation of points about the fitted current, pooled over the segments."""
    degrees_of_freedom: int
    slowest_input: float
    """The highest ratio of a window's cycles to the model's, outliers aside."""
    warnings: tuple[str, ...]

    def predict(self, level: int, supply_v: float, frequency_hz: Floats) -> Prediction:
        """Reads the fit at some clocks of one core level and supply."""
        points = self.points
        current, cycles, scatter = np.full((3, len(frequency_hz)), np.nan)
        segment_of = np.full(len(frequency_hz), -1)
        here = (points.level == level) & (points.supply_v == supply_v)
        for segment in self.segments:
            own = segment.points[here[segment.points]]
            if not len(own):
                continue
            measured = points.frequency_hz[own]
            if segment.polynomials:
                covered = (frequency_hz >= measured[0]) & (frequency_hz <= measured[-1])
                clocks = frequency_hz[covered]
                current[covered], variance = segment.polynomials.current.at(
                    law_variable(self.law, supply_v, clocks)
                )
                cycles[covered] = segment.polynomials.cycles.at(clocks)[0]
                scatter[covered] = self.scatter * np.sqrt(1 + variance)
                segment_of[covered] = own[0]
            else:
                nearest = own[np.minimum(np.searchsorted(measured, frequency_hz), len(own) - 1)]
                covered = points.frequency_hz[nearest] == frequency_hz
                segment_of[covered] = nearest[covered]
                current[covered] = points.current.mean[nearest[covered]]
                cycles[covered] = points.cycles.mean[nearest[covered]]
        # A polynomial can dive between widely spaced points.
        current[~((current > 0) & (cycles > 0))] = np.nan
        return Prediction(current, cycles, scatter, segment_of)


def law_variable(law: Law, supply_v: float | Floats, frequency_hz: Floats) -> Floats:
    """What the current is a polynomial in."""
    return frequency_hz * supply_v if law is Law.EQUATION_3 else frequency_hz
