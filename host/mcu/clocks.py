"""The clocks that a chip can make: multiples of a reference, a list of choices, or any at all."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

from pydantic import Field, model_validator

from ..settings import Hertz, Settings, Share


@dataclass(frozen=True)
class ClockChoice:
    frequency_hz: float
    setting: int
    """What the firmware is sent to make this clock."""
    registers: dict[str, int]


class ListedClock(Settings):
    frequency: Hertz
    setting: int = Field(default=0, ge=0, le=0xFFFF)
    registers: dict[str, int] = {}  # noqa: RUF012
    oscillators: tuple[str, ...] = ()
    """The modules that make it."""


class RegisterRange(Settings):
    up_to: Hertz
    registers: dict[str, int]


def registers_at(ranges: Iterable[RegisterRange], frequency_hz: float) -> dict[str, int]:
    """Those of the first range that reaches up to the clock."""
    return next((span.registers for span in ranges if frequency_hz <= span.up_to), {})


class Clocks(Settings):
    minimum: Hertz = 1.0
    tolerance: Share = 0.0
    """How far the clock can be off in the worst case."""
    reference: Hertz | None = None
    """The clock is a whole multiple of this, and the multiplier is its setting."""
    multiplier_register: str | None = None
    multiplier_offset: int = 0
    """Answers give the multiplier plus this, under the name `multiplier_register`."""
    ranges: tuple[RegisterRange, ...] = ()
    """Further registers that go with a clock, by rising frequency."""
    choices: tuple[ListedClock, ...] = ()
    sent: tuple[str, ...] = Field(default=(), max_length=16)
    """The registers whose values the firmware is sent, in the order of its `clock_registers`."""

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if self.reference and self.choices:
            raise ValueError("give either 'reference' or 'choices', not both.")
        if self.sent and not self.choices:
            raise ValueError("'sent' needs the clocks listed in 'choices'.")
        return self

    @property
    def is_continuous(self) -> bool:
        return self.reference is None and not self.choices

    def between(self, low_hz: float, high_hz: float) -> list[float]:
        """Every clock in the range, rising. Empty for a continuous clock, which has no steps to list."""
        low_hz = max(low_hz, self.minimum)
        if self.reference:
            first, last = math.ceil(low_hz / self.reference), math.floor(high_hz / self.reference)
            return [multiplier * self.reference for multiplier in range(first, last + 1)]
        return sorted(clock.frequency for clock in self.choices if low_hz <= clock.frequency <= high_hz)

    def nearest(self, wanted_hz: float, limit_hz: float = math.inf) -> ClockChoice | None:
        """The clock closest to the one wanted that is not above the limit."""
        if self.reference:
            multiplier = round(wanted_hz / self.reference)
            if multiplier * self.reference > limit_hz:
                multiplier = math.floor(limit_hz / self.reference)
            return self._multiplied(multiplier, multiplier * self.reference) if multiplier > 0 else None
        if self.is_continuous:
            return ClockChoice(min(wanted_hz, limit_hz), 0, {})
        allowed = [clock for clock in self.choices if clock.frequency <= limit_hz]
        best = min(allowed, key=lambda clock: abs(clock.frequency - wanted_hz), default=None)
        if best is None:
            return None
        registers = best.registers | registers_at(self.ranges, best.frequency)
        return ClockChoice(best.frequency, best.setting, registers)

    def oscillators(self, frequency_hz: float | None) -> tuple[str, ...]:
        """The modules that make the nearest listed clock."""
        if not frequency_hz or not self.choices:
            return ()
        return min(self.choices, key=lambda clock: abs(clock.frequency - frequency_hz)).oscillators

    def _multiplied(self, multiplier: int, frequency_hz: float) -> ClockChoice:
        registers: dict[str, int] = {}
        if self.multiplier_register:
            registers[self.multiplier_register] = multiplier + self.multiplier_offset
        registers |= registers_at(self.ranges, frequency_hz)
        return ClockChoice(frequency_hz, multiplier, registers)
