"""A simulated chip with one job to do, whose window is run a step at a time."""

import math
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

from ...columns import Status
from ...errors import BenchError
from ...mcu import Mcu, Setting
from ...mcu.prices import STARTS
from ...protocol.board import BAUD
from ...protocol.link import Doubt
from ...sim.session import Session, Span, no_window
from ...toolchain import Image, Variant

MOST_RESTARTS = 200
BRIEF_CYCLES = 100
_OFF_S = 1e-3
_WAKING_CYCLES = 64
"""Enough to wake and look at the supervisor once more."""


@dataclass(frozen=True)
class FirmwareJob:
    mcu: Mcu
    variant: Variant
    image: Image
    operation: str
    seed: bytes
    given: bytes

    @property
    def fram(self) -> range:
        """Where its variables lie that outlive a power failure."""
        return range(self.image.symbols.get("__fram_start", 0), self.image.symbols.get("__fram_end", 0))


class TagAttempt(Session):
    """One attempt at the job, from power-up, and another after each `lose_power`."""

    def __init__(self, job: FirmwareJob) -> None:
        super().__init__(job.mcu, job.image, baud=BAUD)
        self.cycles = 0
        """Those within the window."""
        self.asleep: Span | None = None
        """While only the supervisor can wake it: how it sleeps."""
        self.is_done = False
        self._job = job
        self._powered_at_cycle = 0
        self._kept: set[bytes] = set()
        self._run_window: Callable[[], None] | None = None

    def perform(self, setting: Setting, pin_v: float, run_window: Callable[[], None]) -> dict[str, str]:
        """Commands the job and checks it. `run_window` must `step` until the job is done, or raise."""
        job = self._job
        with self.commanding(job.variant, setting, pin_v) as runner:
            runner.seed(job.seed)
            self._run_window = run_window
            runner.run(job.operation, job.given)
            if not self.cycles:
                raise no_window(job.variant, job.operation)
            try:
                return runner.check(job.operation, job.given)
            except Doubt as doubt:
                if doubt.status != Status.WRONG_RESULT or not (job.fram and self._kept):
                    raise
                raise Doubt(
                    doubt.status,
                    f"{doubt} The power failed on the way: let one word's write commit each change in FRAM.",
                ) from None

    def lose_power(self) -> bool:
        """Cuts the supply. Returns whether the FRAM holds what no earlier failure left there."""
        self.chip.set_supply(0)
        self.run(_OFF_S)
        self.chip.take_uart()
        self.cycles, self.asleep, self.is_done = 0, None, False
        self._powered_at_cycle = self.chip.cycles
        fram = self._job.fram
        kept = self.chip.read(fram.start, len(fram)) if fram else b""
        is_new = kept not in self._kept
        self._kept.add(kept)
        return is_new

    def signal(self, supply_is_good: bool) -> None:
        if self._job.mcu.supervisor_pin:
            self.chip.drive_pin(self._job.mcu.supervisor_pin, supply_is_good)

    def step(self, cycles: float) -> list[Span]:
        """Runs until the chip sleeps, for at most so many cycles. Returns the spans within the window."""
        most = self._job.variant.operations[self._job.operation].max_cycles
        powered_cycles = self.chip.cycles - self._powered_at_cycle
        if self.cycles > most or powered_cycles > 2 * most + self._job.variant.setup_cycles + 10**7:
            raise BenchError(
                f"{self._job.variant.name} had not finished after {most:,} cycles. Look for an endless loop, "
                "or raise max_cycles in its workload.toml."
            )
        spans = self.run(cycles=max(1, math.ceil(min(cycles, most))))
        halted = self.ending == "halted"
        window = [span for span in spans if span.trigger]
        self.cycles += sum(span.cycles for span in window)
        is_open = spans[-1].trigger if spans else self.cycles > 0
        self.is_done = not is_open and (halted or self.cycles > 0)
        self.asleep = self._rest() if halted and is_open else None
        return window

    def _rest(self) -> Span:
        *_, span = self.run(1e-9)
        if span.mode == "active":
            raise BenchError(f"{self._job.variant.name} hangs in its window. Look for a failed assertion.")
        return span

    def read(self, timeout_s: float) -> bytes:
        """Waits for a reply. The wait for the job's own is spent in `run_window`."""
        run_window, self._run_window = self._run_window, None
        if not run_window:
            return super().read(timeout_s)
        run_window()
        return self.chip.take_uart()


def start_up_spans(job: FirmwareJob, setting: Setting) -> list[Span]:
    """What it does from power-up until it runs at the setting: any priced start, and the `boot` window."""
    spans: list[Span] = []
    session = Session(job.mcu, job.image, baud=BAUD, watch=spans.extend)
    with session.commanding(job.variant, setting, setting.supply_v) as runner:
        starting = [span for span in spans if STARTS.intersection(span.states)]
        spans.clear()
        runner.boot(setting)
    return starting + [span for span in spans if span.trigger]


@dataclass(frozen=True)
class DryRun:
    intervals: list[int]
    """The cycles from each supply check to the next, if the firmware sleeps at every one."""
    record: dict[str, str]
    warnings: list[str]
    """What the simulation lacked."""
    states: frozenset[str]
    """The modules that were on at some time while it ran."""
    brief_states: frozenset[str]
    """Those of them that were on for at most BRIEF_CYCLES in all, as a port is that moves the trigger."""
    mixes: list[dict[str, float]]
    """For each interval, how often each count happened in a cycle."""
    resumes_within: int | None = None
    """Of a job that goes on from FRAM: so many cycles after each power failure are enough to finish."""


def dry_run(job: FirmwareJob, setting: Setting) -> DryRun:
    """Runs the job on a steady supply, with a supervisor that always says the store is low."""
    tag, stops, states, counts = TagAttempt(job), [0], Counter[str](), [Counter[str]()]

    def step(cycles: float) -> None:
        for span in tag.step(cycles):
            counts[-1].update(span.counts)
            if span.mode == "active":
                states.update(dict.fromkeys(span.states, span.cycles))

    def run_window() -> None:
        while not tag.is_done:
            tag.signal(False)
            step(math.inf)
            if tag.asleep:
                stops.append(tag.cycles)
                counts.append(Counter())
                tag.signal(True)
                step(_WAKING_CYCLES)
                if tag.cycles == stops[-1]:
                    raise BenchError(f"{job.variant.name} sleeps in its window, and no supervisor wakes it.")

    record = tag.perform(setting, setting.supply_v, run_window)
    tag.gaps.check_windows()
    intervals = [end - start for start, end in zip(stops, [*stops[1:], tag.cycles], strict=True)]
    mixes = [
        {name: count / cycles for name, count in counted.items()}
        for counted, cycles in zip(counts, intervals, strict=True)
        if cycles
    ]
    brief = frozenset(name for name, cycles in states.items() if cycles <= BRIEF_CYCLES)
    return DryRun(intervals, record, tag.gaps.warnings(windows_only=True), frozenset(states), brief, mixes)
