"""The windows that a config asks for, less the settings that the MCU does not allow."""

from dataclasses import dataclass, field
from typing import Any

from ..columns import LIFETIME, WindowKey, window_key
from ..errors import InputError
from ..mcu import IllegalSetting, Setting
from ..mcu.prices import module_currents_a
from ..toolchain import Variant
from ..units import format_quantity
from .config import DEFAULT_INPUTS, MAX_WINDOWS, Config, SweepSettings
from .own_builds import plan_images
from .preparing import prepare_programs, select_variants
from .programs import Program, Unbuilt

_SLIGHTLY_OVER = 1.05
_METER_HEADROOM = 1.1
"""A pilot window runs at a higher supply, and the converter is noisy."""


@dataclass(frozen=True, slots=True)
class Point:
    """One window to measure."""

    variant: str
    operation: str
    setting: Setting
    repeat: int

    def columns(self) -> dict[str, Any]:
        return {
            "variant": self.variant,
            "operation": self.operation,
            "supply_v": self.setting.supply_v,
            "frequency_hz": self.setting.frequency_hz,
            "core_level": self.setting.core_level,
            "repeat": self.repeat,
        }

    @property
    def key(self) -> WindowKey:
        return window_key(self.columns())

    @property
    def place(self) -> tuple[str, str, int, int]:
        """Its key without the repeat: what the windows of one operation at one setting share."""
        return self.key[:-1]


@dataclass(frozen=True)
class Skipped:
    """Neighbouring clocks that one MCU cannot run at one supply, for one reason."""

    mcu: str
    supply_v: float
    min_frequency_hz: float
    max_frequency_hz: float
    reason: str

    def __str__(self) -> str:
        ends = dict.fromkeys(
            format_quantity(hz, "Hz") for hz in (self.min_frequency_hz, self.max_frequency_hz)
        )
        return f"{' to '.join(ends)} at {format_quantity(self.supply_v, 'V')}: {self.reason}"


@dataclass(frozen=True)
class Plan:
    config: Config
    programs: dict[str, Program]
    points: list[Point]
    skipped: list[Skipped]
    unbuilt: list[Unbuilt] = field(default_factory=list)

    @property
    def inputs(self) -> dict[str, int]:
        """How many inputs each variant runs, where that is left to the sweep. A finished image takes none."""
        if self.config.sweep.repeats:
            return {}
        return {name: DEFAULT_INPUTS for name, program in self.programs.items() if program.variant}

    @property
    def max_supply_v(self) -> float:
        """The most that every one of its MCUs takes."""
        return min(program.mcu.max_supply for program in self.programs.values())


def make_plan(config: Config, *, keep_going: bool = False, only: str | None = None) -> Plan:
    """Builds all, or `only` one program. With `keep_going`, a failed build costs only its own points."""
    sweep = config.sweep
    unbuilt: list[Unbuilt] = []
    variants = select_variants(sweep, unbuilt.append)
    _check_size(sweep, variants)
    prepared = prepare_programs(config, variants, unbuilt.append if keep_going else None, only)
    programs = {program.name: program for program in prepared}
    points: list[Point] = []
    refused: dict[tuple[str, float, str], list[float]] = {}
    for program in programs.values():
        settings: dict[tuple[float, float], Setting] = {}
        own_hz = program.clock_hz or program.built_for_hz
        # Flashing leaves the target on at the highest supply, so starting there saves a start-up.
        for supply_v in sorted(set(sweep.supply), reverse=True):
            for frequency_hz in [own_hz] if own_hz else sorted(set(sweep.frequency)):
                try:
                    setting = _setting(program, supply_v, frequency_hz)
                except IllegalSetting as reason:
                    refused.setdefault((program.mcu.name, supply_v, str(reason)), []).append(frequency_hz)
                else:
                    settings[supply_v, setting.frequency_hz] = setting
        points += [
            Point(program.name, operation, _setting_of(operation, program, setting), repeat)
            for setting in settings.values()
            for operation in program.operations
            for repeat in range(sweep.repeats_everywhere)
        ]
        if sweep.lifetime:
            points += [Point(program.name, LIFETIME, setting, 0) for setting in settings.values()]
    skipped = [Skipped(mcu, supply_v, min(hz), max(hz), why) for (mcu, supply_v, why), hz in refused.items()]
    if not points and unbuilt:
        others = f"\nNor could {len(unbuilt) - 1:,} more be built." if unbuilt[1:] else ""
        raise InputError(unbuilt[0].cause + others)
    if not programs:
        raise InputError(f"The config no longer makes {only}. Sweep it again.")
    if not points:
        raise InputError(
            f"sweep.supply and sweep.frequency: no setting is legal. {skipped[0]}. "
            'Change them, and give their units, like "2.7 V" and "8 MHz".'
        )
    return Plan(_with_room_on_the_meter(config, programs, points), programs, points, skipped, unbuilt)


def _with_room_on_the_meter(config: Config, programs: dict[str, Program], points: list[Point]) -> Config:
    """Halves a virtual bench's gain until no point would clip, unless the user has chosen the front end."""
    bench = config.bench
    if not bench.traits.has_free_gain or bench.model_fields_set & {"shunt", "gain", "reference"}:
        return config
    windows = (point for point in points if point.operation != LIFETIME and not point.repeat)
    most_a = max((_typical_a(programs[point.variant], point.setting) for point in windows), default=0.0)
    gain = bench.gain
    while _METER_HEADROOM * most_a > bench.reference / (bench.shunt * gain):
        gain /= 2
    if gain == bench.gain:
        return config
    return config.model_copy(update={"bench": bench.model_copy(update={"gain": gain})})


def _typical_a(program: Program, setting: Setting) -> float:
    mcu, at = program.mcu, (setting.supply_v, setting.frequency_hz, setting.core_level)
    if not mcu.active:
        return 0.0
    return mcu.active_current_a(*at) + sum(module_currents_a(mcu, *at, program.modules).values())


def _setting(program: Program, supply_v: float, frequency_hz: float) -> Setting:
    mcu = program.mcu
    # A finished image has fuses or settings of its own for the detector.
    if program.variant and supply_v < (starts_v := mcu.levels[0].starts_at or 0):
        raise IllegalSetting(f"the {mcu.name} may not leave reset below {format_quantity(starts_v, 'V')}")
    if not program.clock_hz:
        return mcu.setting(supply_v, frequency_hz)
    levels = []
    for clock_hz, core_level in [(frequency_hz, program.core_level), *program.other_clocks.values()]:
        # Firmware that overclocks its chip is measured where the top clock is legal. No answer chooses it.
        top_hz = max(each.limits[-1].frequency for each in mcu.levels if core_level in (None, each.level))
        if core_level is not None or clock_hz <= _SLIGHTLY_OVER * top_hz:
            clock_hz = min(clock_hz, top_hz)
        lowest = mcu.setting(supply_v, clock_hz).core_level
        if not mcu.is_legal(supply_v, clock_hz, core_level):
            raise IllegalSetting(f"{program.name} sets core level {core_level}, which needs a higher supply")
        levels.append(lowest if core_level is None else core_level)
    return Setting(supply_v, frequency_hz, levels[0], 0, {})


def _setting_of(operation: str, program: Program, usual: Setting) -> Setting:
    if operation not in program.other_clocks:
        return usual
    return Setting(usual.supply_v, *program.other_clocks[operation], 0, {})


def _check_size(sweep: SweepSettings, variants: list[Variant]) -> None:
    operations = sum(len(sweep.operations or variant.operations) for variant in variants)
    clocks = max(len(sweep.frequency), 1)
    settings = operations * clocks
    for entry in (each.entry for each in plan_images(sweep)):
        settings += len(entry.operations) * (1 if entry.built_for else clocks)
    windows = settings * len(sweep.supply) * sweep.repeats_everywhere
    if windows > MAX_WINDOWS:
        raise InputError(
            f"The sweep has {windows:,} windows; the limit is {MAX_WINDOWS:,}. "
            "Take larger steps in sweep.frequency and sweep.supply, or fewer sweep.repeats."
        )
