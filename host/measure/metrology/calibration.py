"""A meter's scale, fitted to known currents, with the settings that it holds for."""

import math
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import AwareDatetime, BaseModel, ConfigDict, Field

from ...document import Displayed
from ...errors import BenchError, InputError
from ...units import format_quantity

FORMAT_VERSION = 1
MIN_POINTS = 5
"""A line through these leaves three degrees of freedom, the fewest that give an uncertainty."""
MAX_NONLINEARITY = 0.01
"""Of the largest current. A sound converter is within 0.1 %; more is clipping or a typing slip."""
MAX_GAIN_ERROR = 0.25
_EXTRAPOLATION = 0.1


class KnownCurrent(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    true_a: float
    reading_a: float
    """The meter's nominal reading, less its zero."""


@dataclass(frozen=True)
class _Polynomial:
    coefficients: NDArray[np.float64]
    covariance: NDArray[np.float64]
    scatter_a: float


class Calibration(Displayed, BaseModel):
    """Only what was observed is stored. The curve is fitted from it on use."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    format_version: int = FORMAT_VERSION
    created: AwareDatetime
    source: str
    holds_for: dict[str, Any]
    zero_a: float
    reference_uncertainty: float = Field(ge=0)
    """The ammeter's standard uncertainty, as a share of its reading."""
    points: tuple[KnownCurrent, ...] = Field(min_length=MIN_POINTS, max_length=1000)

    def current_a(self, reading_a: float) -> float:
        return float(self._powers(reading_a) @ self._polynomial.coefficients)

    def uncertainty_a(self, reading_a: float) -> float:
        powers = self._powers(reading_a)
        fit_u_a = math.sqrt(powers @ self._polynomial.covariance @ powers)
        return math.hypot(fit_u_a, self._polynomial.scatter_a, self.reference_uncertainty * reading_a)

    def covers(self, reading_a: float) -> bool:
        return reading_a <= self._top_a * (1 + _EXTRAPOLATION)

    @property
    def gain(self) -> float:
        """True current over the nominal reading, by the best straight line."""
        return self._line[0]

    @property
    def nonlinearity(self) -> float:
        """The furthest that a point lies from that line, as a share of the largest current."""
        return max(map(abs, self._departures_a())) / self._top_a

    def check_sound(self) -> None:
        if self.nonlinearity > MAX_NONLINEARITY:
            worst = self.points[int(np.argmax(np.abs(self._departures_a())))]
            raise BenchError(
                f"The meter is {self.nonlinearity:.1%} from linear at {format_quantity(worst.true_a, 'A')}; "
                f"the limit is {MAX_NONLINEARITY:.0%}. Check that reading, and the amplifier's headroom."
            )
        if abs(self.gain - 1) > MAX_GAIN_ERROR:
            raise BenchError(
                f"The true current is {self.gain:.3g} times what the meter reads. "
                "Check shunt, gain and reference in [bench] against the wiring."
            )

    def check_applies(self, settings: dict[str, Any], max_age_s: float) -> None:
        remedy = "Run `jouletune calibrate` again."
        for key in sorted(settings.keys() | self.holds_for.keys()):
            if settings.get(key) != self.holds_for.get(key):
                raise InputError(
                    f"bench.calibration: it was made with {key} = {self.holds_for.get(key)}, "
                    f"and this bench has {settings.get(key)}. {remedy}"
                )
        age_s = (datetime.now(UTC) - self.created).total_seconds()
        if age_s > max_age_s:
            raise InputError(
                f"bench.calibration: it is stale: {format_quantity(age_s, 's')} old, and "
                f"calibration_max_age is {format_quantity(max_age_s, 's')}. {remedy}"
            )

    @cached_property
    def _top_a(self) -> float:
        return max(abs(point.reading_a) for point in self.points) or 1.0

    @cached_property
    def _line(self) -> tuple[float, float]:
        readings, truths = zip(*((point.reading_a, point.true_a) for point in self.points), strict=True)
        slope, intercept = np.linalg.lstsq(np.vander(readings, 2), truths, rcond=None)[0]
        return float(slope), float(intercept)

    def _departures_a(self) -> list[float]:
        slope, intercept = self._line
        return [point.true_a - slope * point.reading_a - intercept for point in self.points]

    def _powers(self, reading_a: float) -> NDArray[np.float64]:
        # A cubic follows a converter's bow and S-shape; fewer points afford a lower degree.
        terms = min(4, len(self.points) - 3)
        return np.asarray((reading_a / self._top_a) ** np.arange(terms), dtype=np.float64)

    @cached_property
    def _polynomial(self) -> _Polynomial:
        design = np.array([self._powers(point.reading_a) for point in self.points])
        truths = np.array([point.true_a for point in self.points])
        inverse = np.linalg.pinv(design)
        residuals = truths - design @ inverse @ truths
        # Dividing by two less than the degrees of freedom gives the spread of Student's t (JCGM 101, 6.4.9),
        # so that twice the uncertainty still covers about 95 % although the points are few.
        variance = float(residuals @ residuals) / (design.shape[0] - design.shape[1] - 2)
        return _Polynomial(inverse @ truths, variance * inverse @ inverse.T, math.sqrt(variance))
