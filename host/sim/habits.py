"""What an image has on, and where its code runs, for most of its time in each mode."""

from collections.abc import Sequence
from dataclasses import replace
from math import isclose
from typing import get_args

from ..errors import InputError
from ..mcu import Mcu
from ..mcu.currents import ACTIVE, Memory
from ..mcu.left_on import NONE, PLATFORM, at_other_clock
from ..mcu.prices import counts_per_cycle, level_of, module_of
from ..mcu.readings import CurrentReading, mode_named
from ..mcu.rest import RestState
from ..protocol.link import Doubt
from ..toolchain import Image
from .rests import totals_by_condition
from .session import Session

_WATCHED_S = 60.0
_WATCHED_CYCLES = 50_000_000
_SAME_CLOCK = 0.05


def as_image_runs(mcu: Mcu, image: Image, readings: Sequence[CurrentReading]) -> list[CurrentReading]:
    """Fills in what the readings leave unsaid, from a simulation of the image that they were taken with."""
    if image.takes_commands:  # it would only wait for a host
        return [replace(each, modules=each.modules or (PLATFORM,)) for each in readings]
    session = Session(mcu, image, sum_spans=True)
    session.chip.set_supply(mcu.max_supply)
    try:
        slices = session.run_to_end(_WATCHED_CYCLES, _WATCHED_S, outlasts_halt=True)
        conditions = totals_by_condition(span for spans in slices for span in spans)
    except Doubt as doubt:
        raise InputError(f"{image.path.name} does not show what it leaves on. {doubt}.") from None
    return [each if each.modules else _filled(mcu, each, conditions, image.path.name) for each in readings]


def _filled(mcu: Mcu, reading: CurrentReading, conditions: Sequence[RestState], name: str) -> CurrentReading:
    mode, clock_hz = mode_named(mcu, reading), reading.frequency_hz
    in_mode = [each for each in conditions if each.mode == mode]
    if not in_mode:
        modes = ", ".join(sorted({each.mode for each in conditions} & {ACTIVE, *mcu.sleep_modes}))
        raise InputError(
            f"{reading.place}: simulated, {name} does not enter {mode}, only {modes}. "
            "Correct the mode, or name what was on in a column 'modules'."
        )
    at_clock = [each for each in in_mode if isclose(each.frequency_hz, clock_hz or 0, rel_tol=_SAME_CLOCK)]
    usual = max(at_clock or in_mode, key=lambda each: each.duration_s)
    states = tuple(state for state in usual.states if module_of(state) in mcu.modules)
    if clock_hz and not at_clock:
        states = at_other_clock(mcu, states, usual.frequency_hz, clock_hz)
    elif reading.core_level is None and not reading.core_v:
        reading = replace(reading, core_level=level_of(mcu, usual))
    if mode == ACTIVE and reading.memory == "flash" and reading.cache_misses is None:
        mix = counts_per_cycle(usual)
        memory = max(get_args(Memory), key=lambda memory: mix.get(f"{memory}_cycles", 0.0))
        is_counted = any(table.count for table in mcu.active)
        reading = replace(
            reading, memory=memory, cache_misses=mix.get("cache_misses", 0.0) if is_counted else None
        )
    return replace(reading, modules=states or (NONE,))
