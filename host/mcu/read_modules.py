"""Corrects the modules that were on in a sleep that was read, where they can be most of the current."""

from collections.abc import Sequence
from statistics import fmean

from .corrected_file import with_module_factors
from .currents import ACTIVE
from .description import Mcu
from .left_on import modules_a
from .prices import module_of
from .readings import PricedReading, refuse_all_modules

_BELIEVED = (0.2, 5.0)


def with_modules_as_read(mcu: Mcu, readings: Sequence[PricedReading]) -> Mcu:
    """Gives a module the difference between a sleep that was read with it and without.

    With no reading without it, an excess is the board's, and a shortfall is shared with the mode.
    """
    asleep = [each for each in readings if each.mode != ACTIVE]
    bare_a: dict[tuple[str, float, float | None], list[float]] = {}
    for each in (each for each in asleep if not each.modules_a):
        bare_a.setdefault((each.mode, each.supply_v, each.frequency_hz), []).append(each.current_a)
    factors: dict[str, float] = {}
    for each in sorted(asleep, key=lambda each: len(each.modules)):
        own_a = modules_a(mcu, each.modules, each.mode, each.supply_v, each.frequency_hz, each.core_level)
        new = [state for state, amps in own_a.items() if amps and module_of(state) not in factors]
        if not new:
            continue
        new_a = sum(own_a[state] for state in new)
        left_a = each.current_a - sum(amps * factors.get(module_of(name), 0) for name, amps in own_a.items())
        if without := bare_a.get((each.mode, each.supply_v, each.frequency_hz)):
            factor = (left_a - fmean(without)) / new_a
        else:
            factor = min(left_a / (each.typical_a - each.modules_a + new_a), 1.0)
        factors |= dict.fromkeys(map(module_of, new), min(max(factor, _BELIEVED[0]), _BELIEVED[1]))
    return with_module_factors(mcu, factors)


def of_the_chip_itself(bare: Sequence[PricedReading]) -> list[PricedReading]:
    """Leaves out a sleep that was mostly modules, where its mode was also read without any."""
    without = {each.mode for each in bare if not each.modules_a} - {ACTIVE}
    telling = [each for each in bare if each.mode not in without or each.modules_a < each.current_a]
    for each in telling:
        refuse_all_modules(each)
    return telling
