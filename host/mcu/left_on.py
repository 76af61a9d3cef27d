"""The modules that were on while a board was read. Simulations add them, so a correction takes them off."""

from collections.abc import Iterable, Sequence

from ..errors import InputError, suggest
from ..options import option
from ..units import format_quantity
from .currents import ACTIVE
from .description import Mcu
from .prices import module_currents_a, module_of, stays_on

RESET, PLATFORM, CLOCK, NONE = "reset", "platform", "clock", "none"
"""The words for groups of modules. The first two include the third."""
_LIKE_A_MODULE = (0.7, 2.0)
"""An excess between these shares of the cheapest module and of all may be theirs."""


def named_states(mcu: Mcu, names: Iterable[str], mode: str, clock_hz: float | None) -> tuple[str, ...]:
    """Spells out the groups among the names, as far as their modules stay on in the mode."""
    groups = {RESET: mcu.on_after_reset, PLATFORM: mcu.on_in_platform, CLOCK: ()}
    states: list[str] = []
    for name in names:
        if name in groups:
            group = (*groups[name], *mcu.clock.oscillators(clock_hz))
            states += [state for state in group if mode == ACTIVE or stays_on(mcu, state, mode)]
        elif name != NONE:
            states.append(name)
    return tuple({module_of(state): state for state in states}.values())


def as_the_file_names(mcu: Mcu, names: Iterable[str]) -> tuple[str, ...]:
    """Spells each module as the chip's file does, whatever its case and hyphens. Refuses any other."""

    def plain(name: str) -> str:
        return name.casefold().replace("-", "_")

    known = {plain(name): name for name in (RESET, PLATFORM, CLOCK, NONE, *mcu.modules)}
    spelled = []
    for name in names:
        written, has_clock, own_hz = name.partition("@")
        module = known.get(plain(written))
        if module is None:
            hint = suggest(written, list(known.values()))
            raise InputError(f"the {mcu.name}'s file has no module {name!r:.40}. {hint}")
        if has_clock and not (own_hz.isdecimal() and len(own_hz) < 11 and module in mcu.modules):
            raise InputError(f"{name!r:.40}: a module's own clock is in whole hertz, like uart@32768.")
        spelled.append(module + has_clock + own_hz)
    return tuple(spelled)


def at_other_clock(mcu: Mcu, states: Iterable[str], from_hz: float, to_hz: float) -> tuple[str, ...]:
    """What firmware has on once it is built for another clock: other oscillators, and the same modules."""
    oscillators = {module_of(state) for each in mcu.clock.choices for state in each.oscillators}
    kept = [state.removesuffix(f"@{from_hz:.0f}") for state in states if module_of(state) not in oscillators]
    return (*kept, *mcu.clock.oscillators(to_hz))


def modules_a(
    mcu: Mcu, states: Sequence[str], mode: str, supply_v: float, clock_hz: float | None, level: int | None
) -> dict[str, float]:
    """What each state adds to the mode's own current."""
    held = () if mode == ACTIVE else mcu.states_in_sleep_current(mode, states)
    apart = [state for state in states if state not in held]
    return module_currents_a(mcu, supply_v, clock_hz or 0.0, level, apart)


def refuse_unnamed_module(
    mcu: Mcu, assumed: Sequence[str], mode: str, supply_v: float, level: int | None, excess_a: float
) -> None:
    """Asleep, one module can be nearly all of the current, so a guess either way could be far off."""
    described = mcu.mode(mode)
    if described and described.restarts:
        return
    others = [name for name in mcu.needless_asleep if name not in assumed and stays_on(mcu, name, mode)]
    currents_a = modules_a(mcu, others, mode, supply_v, None, level)
    least, most = _LIKE_A_MODULE
    fitting = {name: amps for name, amps in currents_a.items() if 0 < least * amps <= excess_a}
    if fitting and excess_a <= most * sum(fitting.values()):
        dearest = max(fitting, key=fitting.__getitem__)
        raise InputError(
            f"{format_quantity(excess_a, 'A')} of this could be the board's, or '{dearest}' left on. "
            f"Give the image with {option('image', 'node.elf')}, or name what was on, like "
            f"{option('fill', {'modules': ' '.join([*assumed, dearest])})} or "
            f"{option('fill', {'modules': NONE})}."
        )
