"""Runs any image from reset, and reports its windows, its energy and what it printed."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryFile

from ..columns import Status
from ..document import Displayed
from ..files import drafted
from ..mcu import Mcu
from ..mcu.board_file import Board
from ..mcu.prices import STARTS, currents_by_name_a, load_currents_a
from ..options import option
from ..toolchain import Image
from ..toolchain.stacks import guarding_data
from ..units import format_quantity
from .session import COASTING_S, Ending, Session, Span
from .waveform import Waveform
from .windows import SimulatedWindow, WindowCollector

MAX_WINDOWS = 100_000
MAX_UART_BYTES = 16 << 20
MAX_PULSES = 2_000_000
"""While no cycle runs, as when a timer drives a pin."""
_PULSES_FOR_A_HINT = 10_000
"""Enough to name the pins that could be the trigger. Logging each edge slows a program that toggles one."""


@dataclass
class Consumer:
    """A peripheral or a board's load, over the whole run."""

    name: str
    on_s: float
    energy_j: float | None
    """None for a peripheral that the MCU file has no current for."""


@dataclass(frozen=True)
class Execution(Displayed):
    mcu: str
    supply_v: float
    source: str
    ending: Ending
    """`halted`: the program jumped to itself, or fell asleep with nothing to wake it."""
    instructions: int
    cycles: int
    duration_s: float
    energy_j: float
    """What went into the MCU, with its peripherals. The board's loads are not in it."""
    windows: list[SimulatedWindow]
    """Those that closed. One that was still open at the end gets a warning instead."""
    peripherals: list[Consumer]
    loads: list[Consumer]
    uart: str
    warnings: list[str]


class _Consumers:
    def __init__(self, mcu: Mcu, supply_v: float, board: Board) -> None:
        self.peripherals: dict[str, Consumer] = {}
        self.loads = {load.name: Consumer(load.name, 0.0, 0.0) for load in board.loads}
        self._mcu = mcu
        self._supply_v = supply_v
        self._board = board
        self._pin_states = {load.state for load in board.loads}

    def add(self, spans: Iterable[Span]) -> None:
        for span in spans:
            if self.loads:
                loads_a = load_currents_a(self._board.loads, span)
                self._charge(self.loads, loads_a, loads_a, span)
            modules = set(span.states) - self._pin_states if span.frequency_hz else STARTS & set(span.states)
            if modules:
                in_chip_a = currents_by_name_a(self._mcu, self._supply_v, span)
                self._charge(self.peripherals, sorted(modules), in_chip_a, span)

    def _charge(
        self,
        consumers: dict[str, Consumer],
        names: Iterable[str],
        currents_a: Mapping[str, float],
        span: Span,
    ) -> None:
        for name in names:
            consumer = consumers.setdefault(name, Consumer(name, 0.0, None))
            consumer.on_s += span.duration_s
            if name in currents_a:
                energy_j = span.duration_s * self._supply_v * currents_a[name]
                consumer.energy_j = (consumer.energy_j or 0.0) + energy_j


def execute(
    mcu: Mcu,
    image: Image,
    supply_v: float,
    *,
    trigger: str | None,
    function: str | None,
    max_cycles: int,
    trace: Path | None,
    vcd: Path | None,
    duration_s: float | None = None,
    source_hz: float | None = None,
    uart_name: str | None = None,
    board: Board | None = None,
) -> Execution:
    """Runs until the image halts or meets a limit. The trace and the VCD are written even after a fault."""
    collector, uart, pulses = WindowCollector(mcu, supply_v), bytearray(), Counter[str]()
    consumers = _Consumers(mcu, supply_v, board or Board())
    with TemporaryFile() as spool, ExitStack() as tracing:
        waveform = Waveform(mcu, supply_v, spool)

        def watch(spans: list[Span]) -> None:
            pin_changes = chip.take_pin_changes()
            collector.add(spans)
            consumers.add(spans)
            uart.extend(chip.take_uart())
            pulses.update(pin for _, pin, high in pin_changes if not high)
            if vcd:
                waveform.add(spans, pin_changes)
            elif _PULSES_FOR_A_HINT <= pulses.total() <= chip.cycles:
                chip.stop_watching_pins()

        def is_full() -> bool:
            is_flooded = pulses.total() >= MAX_PULSES + chip.cycles
            return len(collector.windows) >= MAX_WINDOWS or len(uart) >= MAX_UART_BYTES or is_flooded

        session = Session(
            mcu,
            guarding_data(image)[0],
            trigger=trigger,
            function=function,
            source_hz=source_hz,
            uart=uart_name,
            board=board,
            watch=watch,
        )
        chip = session.chip
        chip.watch_pins(clocks=vcd is not None)
        chip.set_supply(supply_v)
        if trace:
            chip.start_trace(tracing.enter_context(drafted(trace)))
        try:
            for _ in session.run_to_end(max_cycles, duration_s or math.inf, duration_s or COASTING_S):
                if is_full():
                    break
        finally:
            trace_is_whole = chip.stop_trace() if trace else True
            tracing.close()
            if vcd:
                waveform.save(vcd, chip.time_s)

    if session.ending == "halted":
        session.gaps.check_halt()
    warnings = session.warnings() + session.unused_source()
    warnings += session.gaps.overclocking(supply_v, collector.fastest_hz) + mcu.caveats
    if flagged := sum(window.status != Status.OK for window in collector.windows):
        warnings.append(f"{flagged:,} of the windows used something that is not modelled, and are flagged.")
    if session.coasting_since_s is not None and not duration_s:
        warnings.append(
            f"The CPU stopped for good after {format_quantity(session.coasting_since_s, 's')}, and a timer "
            f"or a clock goes on driving a pin. Say how long to run with {option('duration')}."
        )
    if chip.resets:
        times = "once" if chip.resets == 1 else f"{chip.resets:,} times"
        warnings.append(f"The chip restarted {times}. If it should not, look at its watchdog and its jumps.")
    if not trace_is_whole:
        warnings.append("The trace reached its limit of lines. Lower the cycle limit.")
    if collector.open:
        when = "the chip halted" if session.ending == "halted" else "the run ended"
        warnings.append(
            f"A window was still open when {when}, {collector.open.cycles:,} cycles into it, so it is not "
            "listed. The total holds it, and `profile` counts it as far as it got."
        )
    elif not collector.windows and pulses:
        warnings.append(
            f"No window opened. Pins that pulsed, to name as the trigger: {', '.join(sorted(pulses))}."
        )
    elif not collector.windows and image.takes_commands:
        warnings.append("This image waits for a host's commands. Measure it with `sweep` or `profile`.")
    return Execution(
        mcu=mcu.name,
        supply_v=supply_v,
        source="simulated",
        ending="output-limit" if is_full() or not session.ending else session.ending,
        instructions=chip.instructions,
        cycles=chip.cycles,
        duration_s=chip.time_s,
        energy_j=collector.energy_j,
        windows=collector.windows[:MAX_WINDOWS],
        peripherals=sorted(consumers.peripherals.values(), key=lambda consumer: consumer.name),
        loads=list(consumers.loads.values()),
        uart=uart.decode("utf-8", errors="backslashreplace"),
        warnings=warnings,
    )
