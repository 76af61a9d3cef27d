"""Turns what a chip does into the current that it draws, by the typical figures of its MCU file."""

from collections.abc import Iterable, Mapping
from math import inf
from typing import Protocol

from ..units import format_quantity
from .board_file import BoardLoad
from .description import Mcu

STARTS = frozenset({"starting", "waking_lpmx5", "waking-standby", "waking-shutdown"})
"""The only states that are priced in reset: data sheets may give a start's charge, but no current for it."""


class Activity(Protocol):
    """What a chip did in a time in which its mode and clock held still. The simulator's spans are such."""

    @property
    def mode(self) -> str: ...
    @property
    def frequency_hz(self) -> float: ...
    @property
    def core_level(self) -> int: ...
    @property
    def cycles(self) -> int: ...
    @property
    def counts(self) -> Mapping[str, int]: ...
    @property
    def states(self) -> tuple[str, ...]: ...


def currents_by_name_a(mcu: Mcu, supply_v: float, activity: Activity) -> dict[str, float]:
    """Prices each count of a running chip, or the mode of a sleeping one, and each module that is on."""
    if activity.mode == "off":
        return {}
    level, frequency_hz = level_of(mcu, activity), activity.frequency_hz
    if activity.mode == "reset":
        return module_currents_a(mcu, supply_v, frequency_hz, level, STARTS.intersection(activity.states))
    modules_a = module_currents_a(mcu, supply_v, frequency_hz, level, activity.states)
    if activity.mode == "active":
        return mix_currents_a(mcu, supply_v, frequency_hz, level, counts_per_cycle(activity)) | modules_a
    mode = _listed_mode(mcu, activity.mode)
    amps = mcu.sleep_current_a(mode, supply_v, level, frequency_hz=frequency_hz, states=activity.states)
    held = mcu.states_in_sleep_current(mode, activity.states)
    return {activity.mode: amps} | {state: 0.0 if state in held else own for state, own in modules_a.items()}


def module_of(state: str) -> str:
    """A module with a clock of its own reports that after its name, in hertz: `ta0@32768`."""
    return state.partition("@")[0]


def state_text(state: str) -> str:
    """A state as people read it: `ta0 at 32.77 kHz`."""
    name, _, own_hz = state.partition("@")
    return f"{name} at {format_quantity(float(own_hz), 'Hz', 4)}" if own_hz.isdecimal() else state


def stays_on(mcu: Mcu, state: str, mode: str) -> bool:
    """Whether a state lasts into a sleep mode. One that is no module, such as a pin's, does."""
    name = module_of(state)
    otherwise = mcu.only_in.get("*") if name in mcu.modules else None
    return mode in mcu.only_in.get(name, otherwise or (mode,))


def module_currents_a(
    mcu: Mcu, supply_v: float, frequency_hz: float, level: int | None, states: Iterable[str]
) -> dict[str, float]:
    """Prices each state that the file knows, at its own clock or else at the CPU's."""
    currents = {}
    for state in states:
        name, _, own_hz = state.partition("@")
        if module := mcu.modules.get(name):
            clock_hz, is_held = float(own_hz or frequency_hz), frequency_hz > (module.included_above or inf)
            currents[state] = 0.0 if is_held else module.current_a(supply_v, clock_hz, level)
    return currents


def mix_currents_a(
    mcu: Mcu, supply_v: float, frequency_hz: float, level: int | None, per_cycle: Mapping[str, float]
) -> dict[str, float]:
    """Prices running code by how often each count happens in a cycle."""
    prices_a = mcu.count_currents_a(supply_v, frequency_hz, level, per_cycle)
    if "cache_misses" in prices_a and any(table.memory == "uncached" for table in mcu.active):
        prices_a["cache_misses"] *= 1 - per_cycle.get("uncached_cycles", 0.0)  # that table holds its misses
    return {name: per_cycle[name] * price_a for name, price_a in prices_a.items()}


def load_currents_a(loads: Iterable[BoardLoad], activity: Activity) -> dict[str, float]:
    """Prices the board's loads that draw meanwhile, by name. They share the chip's supply."""
    if activity.mode == "off":
        return {}
    return {load.name: load.current for load in loads if load.pin is None or load.state in activity.states}


def current_a(mcu: Mcu, supply_v: float, activity: Activity, loads: Iterable[BoardLoad] = ()) -> float:
    """Adds up the mean current of all that the chip did, and of the board's `loads` if they are given."""
    in_chip_a = sum(currents_by_name_a(mcu, supply_v, activity).values(), 0.0)
    return in_chip_a + sum(load_currents_a(loads, activity).values()) if loads else in_chip_a


def unpriced(mcu: Mcu, modules: Iterable[str]) -> list[str]:
    """Names those of the modules that every sum here leaves out. An answer must name them too."""
    return sorted(set(map(module_of, modules)) - mcu.modules.keys())


def counts_per_cycle(activity: Activity) -> dict[str, float]:
    """Gives the mix of activity, on which the current depends. With no cycle run, code counts as in flash."""
    if not (cycles := activity.cycles):
        return {"flash_cycles": 1.0}
    return {name: count / cycles for name, count in activity.counts.items() if count}


def level_of(mcu: Mcu, activity: Activity) -> int | None:
    """Gives the core level as the MCU file numbers it: None on a chip that has no choice of level."""
    return None if mcu.levels[0].level is None else activity.core_level


def _listed_mode(mcu: Mcu, mode: str) -> str:
    """Finds the mode to charge. One that the file lacks counts as the next lighter, else the dearest."""
    listed = mcu.sleep_modes
    for name in (mode, *mcu.lighter_modes(mode)):
        if name in listed:
            return name
    return max(listed, key=lambda name: mcu.sleep_current_a(name, mcu.usual_supply_v), default=mode)
