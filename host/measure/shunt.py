"""Chooses the supply's set-point, so that the shunt's drop neither lowers the pin nor browns the chip out."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from ..columns import BOOT
from ..mcu import Setting
from .metrology.energy import WindowEnergy
from .plan import Point
from .programs import Program
from .protocols import MeterTraits

NOTABLE_DROP = 0.01
"""As a share of the supply."""
_NEGLIGIBLE_DROP_V = 0.001
_MOST_OVER_TYPICAL = 2.0
"""Published boards drew up to 1.7 times their data sheet's typical current."""


@dataclass(frozen=True)
class Setpoint:
    volts: float
    is_for_peak: bool = False
    """It makes up for more than the mean current, so the pin lies above the wanted voltage between peaks."""


@dataclass(frozen=True)
class _Draw:
    mean_a: float
    peak_a: float


MeasurePilot = Callable[[Point, Setpoint], Sequence[WindowEnergy]]
"""Measures the windows of a point. There are none if that fails."""


class ShuntDrop:
    """Learns the current at each setting from a pilot window, which operations share where they can."""

    def __init__(
        self, program: Program, meter: MeterTraits, measure_pilot: MeasurePilot, *, make_up: bool
    ) -> None:
        self._program = program
        self._mcu = program.mcu
        self._full_scale_a = meter.full_scale_a
        is_notable = meter.burden_ohm * meter.full_scale_a >= _NEGLIGIBLE_DROP_V
        self._burden_ohm = meter.burden_ohm if make_up and is_notable else 0.0
        self._measure_pilot = measure_pilot
        self._draws: dict[tuple[object, ...], _Draw | None] = {}

    def start_up_v(self, supply_v: float) -> float:
        """Gives the set-point at which the chip can start, and run its lowest level's clocks."""
        lowest = self._mcu.levels[0].limits[0]
        needed_v = self._generous(self._mcu.setting(lowest.supply, lowest.frequency)).volts
        return max(supply_v, needed_v)

    def setpoint(self, point: Point) -> Setpoint:
        setting = point.setting
        if not self._burden_ohm:
            return Setpoint(setting.supply_v)
        steady = self._draw(replace(point, operation=self._program.steady_operation))
        draw = self._draw(point) if self._needs_own_pilot(point, steady) else steady
        if draw is None:
            return self._generous(setting)
        peak_a = draw.peak_a
        if point.operation == BOOT or self._program.variant is None:
            # The chip also runs outside these windows, or too briefly inside them for the meter to see it.
            peak_a = max(peak_a, self._typical_a(setting) or 0.0, steady.mean_a if steady else 0.0)
        if point.operation == BOOT or self._is_notable(peak_a - draw.mean_a, setting):
            return Setpoint(self._making_up(peak_a, setting), is_for_peak=True)
        return Setpoint(self._making_up(draw.mean_a, setting))

    def learn(self, point: Point, windows: Sequence[WindowEnergy]) -> bool:
        """Gives an operation its own pilot if the shared one misled. Then the point needs measuring again."""
        steady = self._draws.get(_key(replace(point, operation=self._program.steady_operation)))
        if steady is None or _key(point) in self._draws:
            return False
        own = _draw_of(windows)
        if not self._is_notable(
            max(abs(own.mean_a - steady.mean_a), own.peak_a - steady.peak_a), point.setting
        ):
            return False
        self._draw(point)
        return True

    def _needs_own_pilot(self, point: Point, steady: _Draw | None) -> bool:
        if steady is None or point.operation == BOOT or _key(point) in self._draws:
            return True
        level = self._mcu.level(point.setting.core_level)
        lowest_pin_v = point.setting.supply_v - self._burden_ohm * (self._full_scale_a - steady.mean_a)
        return lowest_pin_v < (level.brown_out or level.min_supply_v)

    def _draw(self, point: Point) -> _Draw | None:
        if _key(point) not in self._draws:
            setting = point.setting
            windows = self._measure_pilot(replace(point, repeat=0), self._generous(setting))
            draw = _draw_of(windows) if windows else None
            if draw and self._mcu.active and not self._mcu.regulated:
                # The pilot ran at a higher voltage, and this chip's current follows it.
                higher = replace(setting, supply_v=windows[0].pin_v)
                share = (self._typical_a(setting) or 1.0) / (self._typical_a(higher) or 1.0)
                draw = _Draw(share * draw.mean_a, share * draw.peak_a)
            self._draws[_key(point)] = draw
        return self._draws[_key(point)]

    def _generous(self, setting: Setting) -> Setpoint:
        """Gives a set-point that is enough for a current that has not been measured."""
        typical_a = self._typical_a(setting)
        current_a = self._full_scale_a
        if typical_a is not None:
            current_a = max(min(_MOST_OVER_TYPICAL * typical_a, current_a), typical_a)
        return Setpoint(self._making_up(current_a, setting), is_for_peak=True)

    def _typical_a(self, setting: Setting) -> float | None:
        if not self._mcu.active:
            return None
        return self._mcu.active_current_a(setting.supply_v, setting.frequency_hz, setting.core_level)

    def _making_up(self, current_a: float, setting: Setting) -> float:
        """Adds the drop to the supply, up to the MCU's maximum: a sleeping chip gets all of it."""
        return min(round(setting.supply_v + self._burden_ohm * current_a, 3), self._mcu.max_supply)

    def _is_notable(self, current_a: float, setting: Setting) -> bool:
        return self._burden_ohm * current_a > NOTABLE_DROP * setting.supply_v


def _key(point: Point) -> tuple[object, ...]:
    return *point.place, point.setting.core_level


def _draw_of(windows: Sequence[WindowEnergy]) -> _Draw:
    charge_c = sum(window.current_a * window.duration_s for window in windows)
    duration_s = sum(window.duration_s for window in windows)
    return _Draw(charge_c / duration_s, max(window.peak_a for window in windows))
