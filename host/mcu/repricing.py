"""How a simulated window's current changes when another file describes its chip."""

from collections.abc import Iterable
from itertools import combinations_with_replacement
from typing import get_args

import numpy as np
from numpy.typing import NDArray

from .currents import ACTIVE, CountName, Memory
from .description import Mcu
from .left_on import named_states
from .prices import mix_currents_a, module_currents_a

_PURE_MIXES = (
    *({f"{memory}_cycles": 1.0} for memory in get_args(Memory)),
    *({"flash_cycles": 1.0, name: 1.0} for name in get_args(CountName)),
)
_METER_ERROR = 0.1
"""A window this far outside the currents of all kinds of code did more than run code."""
_MOST_DOUBT = 1.02
"""How far apart the ratios of the mixes that would explain a window may lie."""


def same_active_currents(one: Mcu, other: Mcu) -> bool:
    return (one.active, one.regulated) == (other.active, other.regulated)


def price_ratios(
    old: Mcu,
    new: Mcu,
    supply_v: float,
    frequency_hz: float,
    level: int | None,
    amps: NDArray[np.float64],
    modules: Iterable[str] = (),
) -> NDArray[np.float64]:
    """The new file's current over the old one's, for windows that ran code throughout, and NaN for others.

    A window's current tells how it shared its cycles between two kinds of code. Where several pairs would
    explain it, the dearest counts, and the ratio is NaN if they disagree. `modules` were on throughout.
    """
    states = named_states(old, modules, ACTIVE, frequency_hz)
    kinds: dict[float, float] = {}
    for mix in _PURE_MIXES:
        old_a, new_a = (
            sum(mix_currents_a(mcu, supply_v, frequency_hz, level, mix).values())
            + sum(module_currents_a(mcu, supply_v, frequency_hz, level, states).values())
            for mcu in (old, new)
        )
        kinds.setdefault(old_a, new_a)
    errors, ratios = [], []
    for (old_one, new_one), (old_other, new_other) in combinations_with_replacement(kinds.items(), 2):
        share = np.clip((amps - old_one) / ((old_other - old_one) or np.inf), 0, 1)
        before = old_one + share * (old_other - old_one)
        errors.append(np.abs(amps / before - 1))
        ratios.append((new_one + share * (new_other - new_one)) / before)
    least_error = np.min(errors, axis=0)
    explains = np.array(errors) <= least_error + 1e-9
    highest, lowest = (
        np.where(explains, ratios, 0).max(axis=0),
        np.where(explains, ratios, np.inf).min(axis=0),
    )
    return np.where((least_error <= _METER_ERROR) & (highest <= _MOST_DOUBT * lowest), highest, np.nan)


def start_up_ratio(old: Mcu, new: Mcu, supply_v: float, frequency_hz: float, level: int | None) -> float:
    """The greatest such ratio on the way up to a setting, since start-up passes slower clocks and levels."""
    levels = [each.level for each in old.levels if (each.level or 0) <= (level or 0)]
    return max(
        new.active_current_a(supply_v, clock_hz, passed) / old.active_current_a(supply_v, clock_hz, passed)
        for passed in levels
        for clock_hz in (min(1e6, frequency_hz), frequency_hz)
    )
