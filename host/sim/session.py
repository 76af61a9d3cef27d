"""One simulated chip with its link, its clock and its limits. Nothing else runs the simulator."""

import logging
import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Literal, TypeAlias

from .._simulator import Chip, ChipFault, Reuse
from .._simulator import Span as ChipSpan
from ..columns import Status
from ..errors import FailedResults, InputError, suggest
from ..mcu import Mcu, Setting
from ..mcu.board_file import Board
from ..protocol.frames import END
from ..protocol.link import Doubt
from ..protocol.runner import Runner
from ..toolchain import Image, Variant
from ..toolchain.function_names import as_call
from ..toolchain.intended_chip import check_built_for
from ..units import format_quantity
from .gaps import SimulationGaps
from .wiring import wiring_of

Span: TypeAlias = ChipSpan
Ending = Literal["halted", "cycle-limit", "time-limit", "output-limit"]

MAX_CYCLES = 4_000_000_000
MAX_PROFILED_CYCLES = 1_000_000_000
"""Fewer, since a profile takes every instruction on the single-step path."""
MAX_SPANS = 2_000_000
"""Changes of mode or clock: a program that wakes for a few cycles at a time would never reach the others."""
COASTING_S = 1.0
"""How long a timer is left to drive a pin once the CPU has stopped for good, unless a time is given."""
_LONGEST_S = 1e12
"""The simulator takes much more as for ever."""
_FAULT_STATUSES = {"supply": Status.BROWN_OUT, "unmodelled": Status.UNMODELLED}
_PROGRESS = logging.getLogger("jouletune.progress")
_PROGRESS_EVERY_S = 5.0
_FIRST_SLICE_CYCLES = 1000
_FIRST_SLICE_S = 0.1
_SLICE_CYCLES = 5_000_000
_REUSE = Reuse()
"""Shared by this process's sessions, so that it simulates each distinct window once."""


class Session:
    """An image on a simulated chip, at first unpowered. It is a `Link` to the chip's UART, and a `Clock`.

    Its windows are the calls of `function` if one is named, else the pulses of the trigger pin. Without a
    `baud`, the UART is understood at whatever rate the program sets. `watch` is shown all that the chip does.
    `source_hz` is the board's crystal or fuse setting. On an MSP430 it is the high-frequency crystal.
    `uart` names the UART that is the link, if not the usual one. `board` is what lies around the chip.
    With `sum_spans`, a run gives one span for each condition, however often that came.
    """

    def __init__(
        self,
        mcu: Mcu,
        image: Image,
        *,
        trigger: str | None = None,
        function: str | None = None,
        crystal: bool = True,
        source_hz: float | None = None,
        reuse: bool = False,
        baud: float | None = None,
        uart: str | None = None,
        board: Board | None = None,
        sum_spans: bool = False,
        watch: Callable[[list[Span]], None] | None = None,
    ) -> None:
        _check_fit(mcu, image)
        if trigger and function:
            raise InputError("The window is either a trigger pin or a function. Give one of them.")
        self.board = board or Board()
        wired = self.board.uart_name
        if uart and wired and uart.casefold() != wired.casefold():
            raise InputError(f"The board sends to {wired}, not {uart}. Name one UART in both.")
        if self.board.uart and baud:
            raise InputError(
                f"The UART of {image.variant or image.path.name} carries the host's commands. "
                "Take [[uart]] out of the board file."
            )
        window = (
            address_of(function, image, image.path.name)
            if function
            else trigger or image.trigger or mcu.default_trigger
        )
        try:
            self.chip = Chip(
                str(mcu.simulator),
                image.segments,
                trigger=window,
                crystal=crystal,
                source_hz=source_hz,
                stack_floor=image.stack_floor,
                reuse=_REUSE if reuse else None,
                uart=uart or wired,
                baud=baud,
                sum_spans=sum_spans,
            )
        except ValueError as error:
            raise InputError(f"Cannot put {image.path.name} on the {mcu.name}: {error}") from None
        try:
            self.chip.plug(wiring_of(self.board))
        except ValueError as error:
            raise InputError(f"The board does not fit the {mcu.name}: {error}.") from None
        self.gaps = SimulationGaps(self.chip, mcu, image, self.board)
        self.mcu = mcu
        self.image = image
        self.ending: Ending | None = None
        """Why the last run could not go on. `halted`: it jumps to itself, or nothing can wake it."""
        self.coasting_since_s: float | None = None
        """When the CPU stopped for good, if a timer or a clock still drives a pin."""
        self._watch = watch
        self._sums_spans = sum_spans
        self._source_hz = source_hz
        self._clocks_hz: set[float] = set()
        self._has_started_crystal = False

    def run(
        self, seconds: float = math.inf, *, cycles: int | None = None, until_byte: int | None = None
    ) -> list[Span]:
        """Runs the chip for at most so long, and returns what it did. A halt or much output ends it early.

        With no end in time, a sleep that only the host could end counts as a halt.
        """
        try:
            stop = self.chip.run(seconds, max_cycles=cycles, until_byte=until_byte)
        except ChipFault as fault:
            function = self.image.function_at(fault.pc)
            place = f" in {as_call(function)}" if function else ""
            status = _FAULT_STATUSES.get(fault.kind, Status.CRASH)
            raise Doubt(status, f"The simulated chip stopped{place}: {fault.args[0]}") from None
        finally:  # what led up to a fault is what the user most wants to see
            spans = self.chip.take_spans()
            self.gaps.collect()
            if self._watch:
                self._watch(spans)
        self.ending = "halted" if stop == "halted" else None
        if stop == "coasting" and self.coasting_since_s is None:
            self.coasting_since_s = self.chip.time_s
        return spans

    def warnings(self, *, windows_only: bool = False, with_unpriced: bool = True) -> list[str]:
        """Gives the chip's own warnings since the last call, and all that the simulation has lacked."""
        lacked = self.gaps.warnings(windows_only=windows_only, with_unpriced=with_unpriced)
        return self.chip.take_warnings() + lacked

    def unused_source(self) -> list[str]:
        """Gives the warning that nothing ran from `source_hz` during `run_to_end`, if so."""
        if not self._source_hz or not self._clocks_hz or self._has_started_crystal:
            return []
        divisors = [self._source_hz / clock_hz for clock_hz in self._clocks_hz]
        if any(math.isclose(divisor, round(divisor), rel_tol=1e-6) for divisor in divisors):
            return []
        source = format_quantity(self._source_hz, "Hz", 4)
        return [f"The firmware chose its own clock, so the CPU never ran from the board's {source}."]

    def run_to_end(
        self,
        max_cycles: int = MAX_CYCLES,
        end_s: float = math.inf,
        coasting_s: float = COASTING_S,
        *,
        slice_s: float = math.inf,
        outlasts_halt: bool = False,
    ) -> Iterator[list[Span]]:
        """Runs the chip by itself, slice by slice, until it halts or meets a limit. `ending` says which.

        The slices grow, so a caller that stops early has not run the chip far past what it wanted. None is
        longer than `slice_s`. With `outlasts_halt`, time goes on passing for a chip that has halted.
        """
        chip, span_count, shown_at = self.chip, 0, time.thread_time()
        while not self.ending:
            if time.thread_time() - shown_at >= _PROGRESS_EVERY_S:
                shown_at = time.thread_time()
                reached = format_quantity(chip.time_s, "s")
                _PROGRESS.info(
                    f"Simulating {self.image.path.name}: {reached}, {chip.cycles:,} cycles so far."
                )
            slice_cycles = min(max(chip.cycles // 4, _FIRST_SLICE_CYCLES), _SLICE_CYCLES)
            # A timer's edges take no cycles, so where slices have a length, that grows too.
            longest_s = slice_s if slice_s == math.inf else min(slice_s, max(chip.time_s / 4, _FIRST_SLICE_S))
            spans = self.run(
                min(end_s - chip.time_s, longest_s), cycles=min(slice_cycles, max_cycles - chip.cycles)
            )
            if outlasts_halt:
                self.ending = None
            elif self.coasting_since_s is not None:
                end_s = min(end_s, self.coasting_since_s + min(coasting_s, _LONGEST_S))
            if self._source_hz:
                self._clocks_hz.update(span.frequency_hz for span in spans if span.cycles)
                # An MSP430's crystal may feed only its peripherals, or its FLL.
                states = {state for span in spans for state in span.states}
                self._has_started_crystal |= any(state.startswith(("xt1", "xt2", "hfxt")) for state in states)
            span_count += 0 if self._sums_spans else len(spans)
            if span_count >= MAX_SPANS:
                self.ending = "output-limit"
            elif not self.ending and chip.cycles >= max_cycles:
                self.ending = "cycle-limit"
            elif not self.ending and chip.time_s >= end_s - 1e-9:
                self.ending = "time-limit"
            yield spans

    @contextmanager
    def commanding(self, variant: Variant, setting: Setting, pin_v: float) -> Iterator[Runner]:
        """Powers up an image of `variant`, and brings it to the setting, ready to run its operations."""
        runner = Runner(self, self, self.mcu, self.image, variant)
        self.chip.set_supply(pin_v)
        try:
            runner.identify()
            runner.set_clock(setting)
            yield runner
        except Doubt as doubt:
            if doubt.status != Status.NO_ANSWER:
                raise
            raise FailedResults(
                f"{variant.name} gave no answer in {self.chip.cycles:,} cycles. Look for an endless loop "
                "or a failed assertion, or raise max_cycles in its workload.toml."
            ) from None

    def now(self) -> float:
        return self.chip.time_s

    def sleep(self, seconds: float) -> None:
        self.run(seconds)

    def write(self, data: bytes) -> None:
        self.chip.uart_write(data)

    def read(self, timeout_s: float) -> bytes:
        self.run(timeout_s, until_byte=END)
        return self.chip.take_uart()


def no_window(variant: Variant, operation: str) -> InputError:
    """Makes the error for a workload that answered without having raised its trigger."""
    return InputError(f"{variant.name} opened no window for '{operation}'. Call measure() in workload_run.")


def _check_fit(mcu: Mcu, image: Image) -> None:
    if mcu.simulator is None:
        raise InputError(
            f"The simulator has no model of the {mcu.name}. Measure it on a real bench, or import captures."
        )
    check_built_for(image, mcu)


def address_of(function: str, image: Image, name: str) -> int:
    """Finds a function that is to be the window. `name` is the image's, for the error."""
    addresses = {known.name: known.address for known in image.functions}
    if not addresses:
        raise InputError(f"{name} names no functions. Give the ELF file, or use a trigger pin.")
    if function not in addresses and image.symbols.get(function) in addresses.values():
        return image.symbols[function]  # mangled, or an alias
    overloads = [known for known in addresses if known.startswith(f"{function}(")]
    if overloads and function not in addresses:
        raise InputError(f"{name} has several '{function}'. Name one of: {'; '.join(overloads):.300}.")
    if function not in addresses:
        raise InputError(
            f"{name} has no function '{function}'; the compiler may have inlined it. "
            f"{suggest(function, addresses):.300}"
        )
    return addresses[function]
