"""Waste that a simulated run shows, and what the device would draw without it."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from ...mcu import Mcu
from ...mcu.currents import ACTIVE
from ...mcu.prices import current_a, module_of, stays_on
from ...sim.long_run import Tally
from ...toolchain.function_names import as_call
from .ledger import UNPOWERED, Ledger

_LEFT_ON = 0.9
"""The share of all sleep for which something is on, if it was not switched on for a purpose."""
_MOST_NAMED = 3


class FoundWaste(NamedTuple):
    kind: str
    finding: str
    remedy: str
    tallies: list[Tally]
    """The same time, without the waste."""


def find_waste(ledger: Ledger) -> Iterator[FoundWaste]:
    if ledger.mcu.sleep_modes:
        yield from _busy_waits(ledger)
        yield from _shallow_sleeps(ledger)
    yield from _left_on(ledger)


def unpriced_left_on(ledger: Ledger) -> list[str]:
    """Names what sleep does not need and was left on, though its current is not known."""
    needless = [name for name in ledger.mcu.needless_asleep if name not in ledger.mcu.modules]
    return [name for name in needless if _share_of_sleep(ledger, name) >= _LEFT_ON]


def _busy_waits(ledger: Ledger) -> Iterator[FoundWaste]:
    mended: list[Tally] = []
    functions_s: dict[str, float] = defaultdict(float)
    modes_s: dict[str, float] = defaultdict(float)
    for tally in ledger.tallies:
        total, left_s = sum(tally.doings.values()), tally.duration_s
        for doing, weight in tally.doings.items():
            if doing.pastime != "working" and tally.mode == ACTIVE:
                waited_s = tally.duration_s * weight / total
                mode = _mode_to_wait_in(ledger, tally, is_polling=doing.pastime == "polling")
                mended.append(replace(_asleep_in(ledger.mcu, tally, mode), duration_s=waited_s))
                functions_s[doing.function or ""] += waited_s
                modes_s[mode] += waited_s
                left_s -= waited_s
        working = {doing: weight for doing, weight in tally.doings.items() if doing.pastime == "working"}
        # Even a chip that only waits must run to wake, so the peak stays.
        mended.append(replace(tally, duration_s=max(left_s, 0.0), doings=working))
    if waited_s := sum(functions_s.values()):
        awake_s = sum(tally.duration_s for tally in ledger.tallies if tally.mode == ACTIVE)
        names = [as_call(name) for name in _longest(functions_s) if name]
        place = f", in {', '.join(names)}" if names else ""
        yield FoundWaste(
            "busy-wait",
            f"{waited_s / awake_s:.0%} of the time awake is a busy wait{place}",
            f"sleep in {' or '.join(_longest(modes_s))} until an interrupt",
            mended,
        )


def _asleep_in(mcu: Mcu, tally: Tally, mode: str) -> Tally:
    """Gives the same time in a sleep mode, without the modules that this stops."""
    states = tuple(state for state in tally.states if stays_on(mcu, state, mode))
    return replace(tally, mode=mode, states=states, cycles=0, counts={}, doings={})


def _longest(times_s: dict[str, float]) -> list[str]:
    ranked = sorted(times_s, key=times_s.__getitem__, reverse=True)[:_MOST_NAMED]
    return [name for name in ranked if times_s[name] >= 0.05 * times_s[ranked[0]]]


def _mode_to_wait_in(ledger: Ledger, tally: Tally, *, is_polling: bool) -> str:
    """The deepest that the peripherals allow, and from which something can still wake the chip."""
    mcu = ledger.mcu

    def drawn_a(mode: str) -> float:
        return current_a(mcu, ledger.supply_v, _asleep_in(mcu, tally, mode))

    timed = [mode for mode in mcu.sleep_modes if _keeps_timer(mcu, mode)]
    if tally.deepest_mode in timed:
        return tally.deepest_mode
    # Nothing runs. A delay can start a timer, but what is polled may need any clock.
    if tally.deepest_mode and timed and not is_polling:
        return min(timed, key=drawn_a)
    return max(mcu.sleep_modes, key=drawn_a)


def _keeps_timer(mcu: Mcu, name: str) -> bool:
    mode = mcu.mode(name)
    return mode is not None and mode.resumes_on_time


def _shallow_sleeps(ledger: Ledger) -> Iterator[FoundWaste]:
    mcu, supply_v = ledger.mcu, ledger.supply_v
    changes: dict[tuple[str, str], dict[int, Tally]] = defaultdict(dict)
    for index, tally in enumerate(ledger.tallies):
        if _is_asleep(tally) and tally.deepest_mode in mcu.sleep_modes:
            deeper = _asleep_in(mcu, tally, tally.deepest_mode)
            if current_a(mcu, supply_v, deeper) < current_a(mcu, supply_v, tally):
                changes[tally.mode, deeper.mode][index] = deeper
    for (mode, deepest), changed in changes.items():
        share = sum(tally.duration_s for tally in changed.values()) / ledger.duration_s
        yield FoundWaste(
            "deeper-sleep",
            f"For {share:.0%} of the time it sleeps in {mode}, while nothing that runs needs that",
            f"sleep in {deepest}",
            [changed.get(index, tally) for index, tally in enumerate(ledger.tallies)],
        )


def _left_on(ledger: Ledger) -> Iterator[FoundWaste]:
    names = {state: state for state in ledger.mcu.needless_asleep}
    names |= {load.state: f"{load.name} ({load.pin})" for load in ledger.board.loads if load.state}
    for state, name in names.items():
        if _share_of_sleep(ledger, state) >= _LEFT_ON:
            mended = [
                replace(tally, states=tuple(each for each in tally.states if module_of(each) != state))
                if _is_asleep(tally)
                else tally
                for tally in ledger.tallies
            ]
            yield FoundWaste(
                "module-left-on",
                f"{name} stays on while the chip sleeps",
                "switch it off before sleeping, unless it has work to do there",
                mended,
            )


def _is_asleep(tally: Tally) -> bool:
    return tally.mode != ACTIVE and tally.mode not in UNPOWERED


def _share_of_sleep(ledger: Ledger, state: str) -> float:
    asleep = [tally for tally in ledger.tallies if _is_asleep(tally)]
    on_s = sum(tally.duration_s for tally in asleep if state in map(module_of, tally.states))
    return on_s / sum(tally.duration_s for tally in asleep) if on_s else 0.0
