"""The simulator, written in Rust (simulator/). It knows cycles and pins, and nothing of joules."""

import os
from collections.abc import Mapping, Sequence
from typing import Literal, Self, final

__all__ = ["Chip", "ChipFault", "Circuit", "ProfileEntry", "Reuse", "Span", "models"]

def models() -> list[str]:
    """The names of the chips that can be simulated."""

class ChipFault(Exception):
    """A real chip would misbehave here. The chip stays at the instruction until it is reset."""

    kind: str
    """One of "clock", "supply", "multiplier", "stack", "opcode", "fetch", "memory", "division",
    "exception", "unmodelled" and "attachment".
    """
    pc: int

@final
class Reuse:
    """A bounded memory of trigger windows, which chips on any thread may share.

    A window is replayed when the same program meets the same values in all the registers and RAM
    that it read before writing, and no event or limit falls within it.
    """

    def __new__(cls) -> Self: ...
    @property
    def hits(self) -> int: ...
    @property
    def misses(self) -> int: ...

@final
class Span:
    """A time in which mode, clock, core level, trigger level and states all hold still."""

    @property
    def start_s(self) -> float: ...
    @property
    def duration_s(self) -> float:
        """Exactly `cycles / frequency_hz` while active."""
    @property
    def cycles(self) -> int: ...
    @property
    def counts(self) -> dict[str, int]:
        """Activity by name. Those that end in "_cycles", by where the code lay, add up to `cycles`."""
    @property
    def states(self) -> tuple[str, ...]:
        """The names of what the peripherals report as on, and of the reported pins that are high, sorted."""
    @property
    def unmodelled(self) -> bool:
        """Whether the firmware used something that is not modelled."""
    @property
    def frequency_hz(self) -> float:
        """The CPU's clock, also while it sleeps. 0 when off or in reset."""
    @property
    def core_level(self) -> int: ...
    @property
    def mode(self) -> str:
        """One of "active", "reset", "off", or a sleep mode such as "lpm3"."""
    @property
    def trigger(self) -> bool: ...
    @property
    def deepest_mode(self) -> str | None:
        """When sampling: the deepest sleep that the running peripherals allow, if the chip's model tells."""

@final
class ProfileEntry:
    """What was spent with exactly one call stack. The entries' cycles add up to the windows'."""

    @property
    def parent(self) -> int | None:
        """The index of the caller's entry, which comes earlier. None for a window's outermost code."""
    @property
    def function(self) -> int | None:
        """An index into the functions given to `start_profile`. None for code in none of them."""
    @property
    def stack(self) -> int:
        """Tells tasks' stacks, and that of the handlers, apart. 0 is the one that windows open on."""
    @property
    def calls(self) -> int:
        """Calls, tail jumps and interrupts that led here."""
    @property
    def cycles(self) -> int:
        """Its own, without those of what it called."""
    @property
    def counts(self) -> dict[str, int]:
        """Its own activity, named as in `Span.counts`."""
    @property
    def instructions(self) -> int: ...
    @property
    def entry_sp(self) -> int:
        """The highest stack pointer on entry, with the return address already pushed."""
    @property
    def lowest_sp(self) -> int:
        """The lowest stack pointer after any of its own instructions, on its own stack."""
    @property
    def frame_bytes(self) -> int:
        """The most stack that its own instructions used in one call."""
    @property
    def below_parent_bytes(self) -> int:
        """The furthest below its parent's entry that it was entered."""

@final
class Chip:
    """A chip that holds an image. It starts unpowered. Bad arguments raise ValueError.

    `trigger` opens the windows: a pin while it is high, or the address of a function from its
    first instruction until it has returned. A function is followed on the single-step path.
    `crystal` says whether a watch crystal is fitted. A stack pointer below `stack_floor` is a fault.
    `source_hz` is the board's crystal or fuse setting. On an MSP430 it is the high-frequency crystal.
    `uart` names the UART that is wired to the host, if not the model's usual one. The host uses
    8N1 at `baud`; with None it understands whatever the chip uses.
    `fast=False` keeps to the plain single-step path.
    `sum_spans=True` adds up spans as the chip runs, so that any length of time takes bounded memory.
    `attachment` is all that lies outside a tag's core: `ram`, a range, and `load(data, address)`,
    `store(data, address, value)` and `execute(data, opcode)`, which answer as avr/attached.rs says.
    """

    def __new__(
        cls,
        model: str,
        segments: Sequence[tuple[int, bytes]],
        *,
        trigger: str | int | None = "P4.0",
        crystal: bool = True,
        source_hz: float | None = None,
        stack_floor: int | None = None,
        reuse: Reuse | None = None,
        uart: str | None = None,
        baud: float | None = 9600.0,
        fast: bool = True,
        sum_spans: bool = False,
        attachment: object = None,
    ) -> Self: ...
    def set_supply(self, volts: float) -> None:
        """Set the voltage at the pin: it powers up, trips the supervisor, refuses level raises."""
    def reset(self) -> None:
        """Pulse the reset pin."""
    def uart_write(self, data: bytes) -> None:
        """Send bytes to the chip. They arrive at the line's speed, as it runs."""
    def run(
        self, seconds: float, *, max_cycles: int | None = None, until_byte: int | None = None
    ) -> Literal["time", "cycles", "byte", "halted", "coasting", "full"]:
        """Run for `seconds` (which may be infinite) or `max_cycles` more, and say why it stopped.

        "byte": the host has received `until_byte`.
        "halted": the program jumps to itself or sleeps for good. With finite `seconds`, a wait
        that the host could end just passes the time. A halt is reported at once; running a halted
        chip again lets the time pass.
        "coasting": the same, while a timer or a clock goes on driving a pin.
        "full": a million spans (unless they are summed), bytes or pin changes wait. Take them and run again.
        With `until_byte`, over 1,024 bytes are enough.

        It releases the GIL, honours Ctrl-C and raises ChipFault.
        """
    def take_uart(self) -> bytes: ...
    def take_spans(self) -> list[Span]:
        """All time since the last call, without gaps.

        With `sum_spans` there is one span for each mode, clock, core level, trigger level and set of
        states. It starts when that was first met, and holds the sums of the durations and counts.
        """
    def take_stack_bytes(self) -> int | None:
        """The deepest stack since the last call, from the first value that the program gave its pointer."""
    def take_warnings(self) -> list[str]:
        """Each text comes once in a chip's life, with the program counter of its first cause."""
    def take_overclock(self) -> str | None:
        """The warning, if since the last call the clock went further above its limit than since the reset."""
    def take_notices(self) -> list[tuple[str, str, str, int, bool]]:
        """What the firmware asked for and did not get, since the last call.

        Each is a topic, its subject and detail, the program counter, and whether a window was open.
        "analog" has the input; "spi" the bus; "i2c" the bus and the address; "unmodelled" the peripheral
        and the register.
        """
    @property
    def states_seen(self) -> tuple[tuple[str, ...], tuple[str, ...]]:
        """The modules that were on in the spans taken so far: outside windows, and inside."""
    @property
    def awaits_interrupt(self) -> bool:
        """Whether the chip has halted with interrupts enabled."""
    def plug(self, wiring: Mapping[str, object]) -> None:
        """Connect parts, before power-up. The keys are the fields of `Wiring` in board/parts.rs."""
    def read(self, address: int, size: int) -> bytes:
        """Read memory or peripherals without side effects."""
    def write(self, address: int, data: bytes) -> None:
        """Write RAM or flash, as a debugger does."""
    def disassemble(self, address: int) -> str: ...
    def drive_pin(self, pin: str, high: bool | None) -> None:
        """Drive an input from outside. None lets go of it."""
    def watch_pins(self, *, clocks: bool = True) -> None:
        """Log pin changes from now on. Pins that are high already are logged first.

        Without `clocks`, most edges of a clock that is put out on a pin are left out.
        """
    def stop_watching_pins(self) -> None: ...
    def take_pin_changes(self) -> list[tuple[float, str, bool]]:
        """Time in seconds, pin and level. A floating pin is low; a UART's bits are not shown."""
    def start_profile(self, functions: Sequence[tuple[int, int]]) -> None:
        """Profile the windows from now on, given each function's address and size.

        A tail jump shows as a call. An interrupt handler shows under what it interrupted.
        """
    def take_profile(self) -> list[ProfileEntry]:
        """The profile of all windows since the last call."""
    def start_sampling(self, functions: Sequence[tuple[int, int]]) -> None:
        """With `sum_spans`, before power-up: sample the cycles, and keep the order of the spans.

        `functions` are addresses and sizes, by rising address.
        """
    def take_samples(self) -> list[tuple[int, int | None, str, int, dict[str, int]]]:
        """After `take_spans`: an index into those, one into the functions, a pastime, cycles and counts.

        The pastime is "working", "polling" a peripheral, or "waiting": counting, or watching RAM.
        Cycles and counts are estimates, but exact for the first million cycles.
        """
    def take_sequence(self) -> bytes:
        """After `take_spans`: for each span that went into those sums, the sum's index and a time.

        Both are 64-bit floats, and the time is in seconds.
        """
    def start_path_hashes(self) -> None:
        """From now on, hash the addresses of each window's instructions, in order."""
    def take_path_hashes(self) -> list[int]:
        """A 64-bit hash for each window closed since the last call. Compare; do not store."""
    def start_trace(
        self,
        path: str | os.PathLike[str],
        *,
        windows_only: bool = False,
        max_lines: int = 10_000_000,
    ) -> None:
        """Write a line for each instruction: cycle, address, its cycles, disassembly."""
    def stop_trace(self) -> bool:
        """Close the trace. False if it reached `max_lines`. Raises OSError if a write failed."""
    registers: list[int]
    @property
    def time_s(self) -> float: ...
    @property
    def cycles(self) -> int: ...
    @property
    def instructions(self) -> int: ...
    @property
    def events(self) -> int:
        """How often the peripherals were brought up to date. A wake-up takes several."""
    @property
    def resets(self) -> int:
        """How often the CPU has started again since its first start."""
    @property
    def window_lowest_sp(self) -> int | None:
        """The lowest stack pointer in the last window that closed."""

@final
class Circuit:
    """A netlist, simulated event by event. Nets are numbers, and levels are bytes of 0 or 1.

    A gate is its inputs (up to six), its output, its truth table and its delay, of less than 1,024 steps.
    A RAM is its clock, read and write nets, its address, data and output nets, and its delay.
    A circuit that oscillates raises ValueError.
    """

    def __new__(
        cls,
        net_count: int,
        gates: Sequence[tuple[Sequence[int], int, int, int]],
        rams: Sequence[tuple[int, int, int, Sequence[int], Sequence[int], Sequence[int], int]],
    ) -> Self: ...
    def force(self, nets: Sequence[int], levels: bytes) -> None:
        """Hold any nets until the rest has followed, and count nothing. Call it once before the others."""
    def set(self, nets: Sequence[int], levels: bytes) -> None:
        """Change inputs at one instant, and run until nothing moves."""
    def pulse(self, clock: int, cycles: int) -> None:
        """Set the clock high and then low, so many times."""
    def get(self, nets: Sequence[int]) -> bytes: ...
    def load_ram(self, index: int, content: bytes) -> None: ...
    def take_counts(self) -> bytes:
        """Since the last call, as 64-bit integers: each net's toggles, then each RAM's reads and writes."""
