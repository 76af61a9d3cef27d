"""The rules that hold for every supply: limits first, never above the MCU's maximum, off on any exit."""

import atexit
import math
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import FrameType
from typing import Protocol

from ...errors import BenchError
from ...units import format_quantity
from ..protocols import SupplyReading
from .context import BenchContext

# Each of these ends Python without unwinding unless it has a handler. Not every system has all three.
_ENDING_SIGNALS = [
    getattr(signal, name) for name in ("SIGTERM", "SIGHUP", "SIGBREAK") if hasattr(signal, name)
]


class Output(Protocol):
    """One output of one make of supply. A method raises BenchError unless it took effect."""

    @property
    def step_v(self) -> float: ...

    def set_limits(self, current_limit_a: float, max_supply_v: float) -> None: ...

    def set_level(self, setpoint_v: float) -> None: ...

    def switch(self, on: bool) -> None: ...

    def read(self) -> SupplyReading: ...


def check_setpoint(setpoint_v: float, context: BenchContext) -> None:
    if not 0 <= setpoint_v <= context.max_supply_v + 1e-9:
        raise BenchError(
            f"Refusing to set the supply to {format_quantity(setpoint_v, 'V', 4)}: the MCU takes at most "
            f"{format_quantity(context.max_supply_v, 'V')}. Lower the supply in the config."
        )


def check_setting(name: str, wanted: float, got: float, step: float, unit: str) -> None:
    if not abs(got - wanted) <= step:
        raise BenchError(
            f"The supply's {name} reads {format_quantity(got, unit, 4)} after it was set to "
            f"{format_quantity(wanted, unit, 4)}. Check the channel, and that its panel is not locked."
        )


class GuardedSupply:
    def __init__(self, output: Output, context: BenchContext, settle_s: float) -> None:
        self._output = output
        self._context = context
        self._settle_s = settle_s
        self._is_on = False
        self._level_v = 0.0

    def set_voltage(self, setpoint_v: float) -> None:
        context, step_v = self._context, self._output.step_v
        check_setpoint(setpoint_v, context)
        steps = min(round(setpoint_v / step_v), math.floor(context.max_supply_v / step_v + 1e-6))
        level_v = round(steps * step_v, 6)
        if self._is_on and level_v == self._level_v:
            return
        if not self._is_on:
            self._output.set_limits(context.current_limit_a, context.max_supply_v)
        self._output.set_level(level_v)
        self._level_v = context.setpoint_v = level_v
        if not self._is_on:
            self._output.switch(True)
            self._is_on = True
        context.clock.sleep(self._settle_s)

    def read(self) -> SupplyReading:
        # A source meter refuses to measure with its output off.
        return self._output.read() if self._is_on else SupplyReading(0.0, in_current_limit=False)

    def switch_off(self) -> None:
        self._is_on = False
        self._output.switch(False)


@contextmanager
def guard(output: Output, context: BenchContext, settle_s: float) -> Iterator[GuardedSupply]:
    supply = GuardedSupply(output, context, settle_s)
    supply.switch_off()  # it may have been left on, at any voltage
    with on_any_exit(supply.switch_off):
        yield supply


@contextmanager
def on_any_exit(switch_off: Callable[[], None]) -> Iterator[None]:
    """Calls `switch_off` at the end, also after an error, Ctrl-C, SIGTERM, a closed terminal or exit."""
    unhandled = [number for number in _ENDING_SIGNALS if signal.getsignal(number) == signal.SIG_DFL]
    atexit.register(switch_off)
    try:
        with _handling(unhandled, _unwind):
            yield
    finally:
        # An impatient second Ctrl-C must not stop this.
        with _handling([signal.SIGINT, *_ENDING_SIGNALS], lambda number, frame: None):
            atexit.unregister(switch_off)
            try:
                switch_off()
            except BenchError as error:
                raise BenchError(f"{error} The supply may still be on: switch it off by hand.") from None


def _unwind(number: int, frame: FrameType | None) -> None:
    raise SystemExit(128 + number)


@contextmanager
def _handling(numbers: list[int], handler: Callable[[int, FrameType | None], None]) -> Iterator[None]:
    may_handle = threading.current_thread() is threading.main_thread()
    before = {number: signal.signal(number, handler) for number in numbers if may_handle}
    try:
        yield
    finally:
        for number, previous in before.items():
            signal.signal(number, signal.SIG_DFL if previous is None else previous)
