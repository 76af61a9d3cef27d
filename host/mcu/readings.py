"""Currents read on a board, each set beside the figure that the chip's file gives for it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from ..errors import InputError, suggest
from ..options import option
from ..units import format_quantity
from .currents import ACTIVE, Memory
from .description import Mcu
from .left_on import CLOCK, RESET, as_the_file_names, modules_a, named_states, refuse_unnamed_module
from .prices import mix_currents_a, state_text

_AWAKE = frozenset({"", "active", "activemode", "am", "run", "running", "awake", "on", "busy"})
_ASLEEP = frozenset({"sleep", "sleeping", "asleep"})
# Wide of a board with an LED or a regulator on it, but not of a slip by a factor of 1000.
_BELIEVED_AWAKE, _BELIEVED_ASLEEP = (0.2, 30.0), (0.05, 300.0)
# A reading at a limit may be of the real supply and clock, which lie a little off the nominal ones.
_SUPPLY_SLACK, _CLOCK_SLACK = 0.03, 0.05
_LEAST_OF_MODULES = 0.5


@dataclass(frozen=True)
class CurrentReading:
    """One reading as it was noted down."""

    place: str
    """Where it stands, for a message."""
    supply_v: float
    frequency_hz: float | None
    current_a: float
    mode: str = ACTIVE
    core_level: int | None = None
    core_v: float | None = None
    memory: Memory = "flash"
    cache_misses: float | None = None
    """In each cycle."""
    modules: tuple[str, ...] = ()
    """Those that were on, or the words of `left_on`. Empty if the reading does not say."""


@dataclass(frozen=True)
class PricedReading:
    """A reading with its mode and core level as the file names them, and the file's current there."""

    place: str
    mode: str
    supply_v: float
    frequency_hz: float | None
    core_level: int | None
    memory: Memory
    current_a: float
    typical_a: float
    cache_misses: float | None
    modules: tuple[str, ...]
    modules_a: float
    """Their part of the typical current."""
    is_assumed: bool
    """The reading did not say which modules were on."""

    def without_modules(self) -> "PricedReading":
        return replace(
            self, current_a=self.current_a - self.modules_a, typical_a=self.typical_a - self.modules_a
        )


@dataclass(frozen=True)
class CheckedReading(PricedReading):
    corrected_a: float
    residual: float
    """The corrected current over the reading, less 1."""
    left_out_error: float | None
    """The same for a fit that saw no reading at this setting."""


def priced(mcu: Mcu, reading: CurrentReading) -> PricedReading:
    """Refuses a reading that the chip cannot have given, and names its place."""
    mode, supply_v, clock_hz = mode_named(mcu, reading), reading.supply_v, reading.frequency_hz
    try:
        follows_clock = mode == ACTIVE or any(each.frequency for each in mcu.sleep if each.mode == mode)
        if follows_clock and not clock_hz:
            raise InputError(
                f"the clock is missing, and the current in mode '{mode}' depends on it. "
                f"Fill it in, name its column with {option('columns', {'frequency': 'HEADING'})}, "
                "or name a sleep mode in a column 'mode'."
            )
        clock_hz = clock_hz if follows_clock else None
        if clock_hz and clock_hz * (1 + _CLOCK_SLACK) < mcu.clock.minimum:
            slowest = format_quantity(mcu.clock.minimum, "Hz")
            raise InputError(
                f"the {mcu.name}'s file starts at {slowest}. Correct the clock, or remove the row."
            )
        level = _level(mcu, reading, clock_hz)
        names = as_the_file_names(mcu, reading.modules) or (RESET,)
        result = _with_modules(mcu, reading, names, mode, clock_hz, level)
        is_guessed_asleep = result.is_assumed and mode != ACTIVE
        # There, a current well short of theirs shows that the firmware had stopped them.
        if is_guessed_asleep and reading.current_a < result.typical_a - _LEAST_OF_MODULES * result.modules_a:
            result = _with_modules(mcu, reading, (CLOCK,), mode, clock_hz, level)
        _refuse_absurd(mcu, mode, reading.current_a, result.typical_a)
        if is_guessed_asleep:
            excess_a = reading.current_a - result.typical_a
            refuse_unnamed_module(mcu, result.modules, mode, supply_v, level, excess_a)
    except InputError as error:
        raise InputError(f"{reading.place}: {error}") from None
    return result


def _with_modules(
    mcu: Mcu,
    reading: CurrentReading,
    names: Sequence[str],
    mode: str,
    clock_hz: float | None,
    level: int | None,
) -> PricedReading:
    states, supply_v = named_states(mcu, names, mode, clock_hz), reading.supply_v
    if mode == ACTIVE and clock_hz:
        own_a = running_a(mcu, reading, clock_hz, level)
    else:
        states += () if reading.modules else mcu.states_in_sleep_current(mode, None)
        own_a = mcu.sleep_current_a(mode, supply_v, level, frequency_hz=clock_hz, states=states)
    added_a = sum(modules_a(mcu, states, mode, supply_v, clock_hz, level).values(), 0.0)
    return PricedReading(
        *(reading.place, mode, supply_v, clock_hz, level, reading.memory),
        current_a=reading.current_a,
        typical_a=own_a + added_a,
        cache_misses=reading.cache_misses,
        modules=states,
        modules_a=added_a,
        is_assumed=not reading.modules,
    )


def refuse_all_modules(bare: PricedReading) -> None:
    """Refuses a reading that leaves the chip itself next to nothing, once its modules are taken off."""
    least, _ = _BELIEVED_AWAKE if bare.mode == ACTIVE else _BELIEVED_ASLEEP
    if bare.current_a < least * bare.typical_a:
        raise InputError(
            f"{bare.place}: {format_quantity(bare.current_a + bare.modules_a, 'A')} is too little with "
            f"{', '.join(map(state_text, bare.modules))} on, "
            f"which draw {format_quantity(bare.modules_a, 'A')}. "
            f"Name what was on in a column 'modules', or give the image with {option('image', 'node.elf')}."
        )


def running_a(mcu: Mcu, reading: CurrentReading | PricedReading, clock_hz: float, level: int | None) -> float:
    """The file's current for the code that was read."""
    if reading.cache_misses is None:
        return mcu.active_current_a(reading.supply_v, clock_hz, level, reading.memory)
    mix = {f"{reading.memory}_cycles": 1.0, "cache_misses": reading.cache_misses}
    return sum(mix_currents_a(mcu, reading.supply_v, clock_hz, level, mix).values())


def mode_named(mcu: Mcu, reading: CurrentReading) -> str:
    """The reading's mode, as the file names it."""

    def letters(name: str) -> str:
        return re.sub(r"[\W_]", "", name.lower())

    written, modes = reading.mode, {letters(name): name for name in mcu.sleep_modes}
    if letters(written) in modes:
        return modes[letters(written)]
    if letters(written) in _AWAKE:
        return ACTIVE
    if letters(written) in _ASLEEP and len(modes) == 1:
        return mcu.sleep_modes[0]
    raise InputError(
        f"{reading.place}: the {mcu.name}'s file has no mode {written!r:.40}. "
        f"{suggest(written.lower(), [ACTIVE, *mcu.sleep_modes])} Another mode needs a [[sleep]] entry."
    )


def _level(mcu: Mcu, reading: CurrentReading, clock_hz: float | None) -> int | None:
    """The level that the reading states, or else the lowest that allows its setting, as in a sweep."""
    levels = list(mcu.levels)
    if len(levels) > 1 and reading.core_level is not None:
        levels = [level for level in levels if level.level == reading.core_level]
    if len(mcu.levels) > 1 and reading.core_v:
        levels = [level for level in levels if abs((level.core or 0) - reading.core_v) < 0.04]
    if not levels:
        known = (f"{each.level} ({each.core:g} V)" if each.core else str(each.level) for each in mcu.levels)
        raise InputError(f"the {mcu.name} has no such core level. Give one of {', '.join(known)}.")
    for level in levels:
        limit_hz = level.max_frequency_hz(reading.supply_v * (1 + _SUPPLY_SLACK)) * (1 + _CLOCK_SLACK)
        if (clock_hz or 1.0) <= limit_hz and reading.supply_v <= mcu.max_supply * (1 + _SUPPLY_SLACK):
            return level.level
    setting = format_quantity(reading.supply_v, "V")
    setting += f" and {format_quantity(clock_hz, 'Hz')}" if clock_hz else ""
    setting += f" at core level {levels[0].level}" if len(levels) < len(mcu.levels) else ""
    raise InputError(f"the {mcu.name} is not specified for {setting}. Correct the row, or remove it.")


def _refuse_absurd(mcu: Mcu, mode: str, current_a: float, typical_a: float) -> None:
    least, most = _BELIEVED_AWAKE if mode == ACTIVE else _BELIEVED_ASLEEP
    if least * typical_a <= current_a <= most * typical_a and typical_a:
        return
    slips = [current_a * scale for scale in (1e3, 1e-3, 1e6, 1e-6)]
    if meant := [amps for amps in slips if typical_a / 4 < amps < typical_a * 10]:
        remedy = f"Is it {format_quantity(meant[0], 'A')}? Correct the cell or its unit."
        if current_a > typical_a:
            remedy += " If it is true, measure the chip without the board's loads."
    elif current_a < typical_a:
        remedy = "Check its unit and its clock; if the chip slept, name the mode in a column 'mode'."
    else:
        remedy = "Check its unit and its clock, and that the meter sees the chip alone."
    raise InputError(
        f"{format_quantity(current_a, 'A')} cannot be right, where the {mcu.name} typically draws "
        f"{format_quantity(typical_a, 'A')} ({mode}). {remedy}"
    )
