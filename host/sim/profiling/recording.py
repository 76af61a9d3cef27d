"""Runs firmware on the simulator and records its windows by call stack."""

import math
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from ..._simulator import ProfileEntry
from ...columns import FIRMWARE_FAILURES
from ...errors import FailedResults, InputError
from ...mcu import IllegalSetting, Mcu, Setting
from ...mcu.board_file import Board
from ...mcu.prices import currents_by_name_a, level_of
from ...options import Quantity, option, optional_quantity
from ...protocol.board import BAUD
from ...protocol.link import Doubt
from ...protocol.runner import input_seed
from ...toolchain import Image, Variant
from ...units import format_quantity
from ..session import Session, Span, no_window


@dataclass
class Recording:
    """Totals over the windows."""

    mcu: Mcu
    image: Image
    supply_v: float
    entries: list[ProfileEntry] = field(default_factory=list)
    windows: int = 0
    is_open: bool = False
    used_unmodelled: bool = False
    duration_s: float = 0.0
    energies_j: dict[str, float] = field(default_factory=lambda: defaultdict(float))
    """By the name of what took it: a count, as in the entries, a sleep mode or a module."""
    clocks: dict[tuple[float, int | None], None] = field(default_factory=dict)
    """Each frequency and core level that code ran at, in order."""
    warnings: list[str] = field(default_factory=list)

    def add(self, spans: Iterable[Span]) -> None:
        for span in spans:
            if span.trigger:
                self._charge(span)
            self.is_open = span.trigger

    def _charge(self, span: Span) -> None:
        if not self.is_open:
            self.windows += 1
        self.used_unmodelled |= span.unmodelled
        self.duration_s += span.duration_s
        for name, current_a in currents_by_name_a(self.mcu, self.supply_v, span).items():
            self.energies_j[name] += span.duration_s * self.supply_v * current_a
        if span.cycles:
            self.clocks[span.frequency_hz, level_of(self.mcu, span)] = None


def _start(session: Session) -> None:
    session.chip.start_profile([(function.address, function.size) for function in session.image.functions])


def _finish(session: Session, recording: Recording) -> Recording:
    recording.entries = session.chip.take_profile()
    if recording.used_unmodelled:
        recording.warnings.append(
            "The windows used something that is not modelled, so a chip's would differ."
        )
    fastest_hz = max((clock_hz for clock_hz, _ in recording.clocks), default=0.0)
    recording.warnings += session.gaps.overclocking(recording.supply_v, fastest_hz)
    recording.warnings += session.warnings(windows_only=True) + session.unused_source()
    recording.warnings += recording.mcu.caveats
    return recording


def record_operation(
    variant: Variant,
    image: Image,
    mcu: Mcu,
    setting: Setting,
    operation: str,
    repeats: int,
    seed: int,
    board: Board | None = None,
) -> Recording:
    """Records one window for each repeat, on the inputs that a sweep with this seed uses."""
    recording = Recording(mcu, image, setting.supply_v)
    session = Session(mcu, image, baud=BAUD, board=board, watch=recording.add)
    _start(session)
    with session.commanding(variant, setting, setting.supply_v) as runner:
        for repeat in range(repeats):
            try:
                runner.perform(operation, input_seed(seed, repeat))
            except Doubt as doubt:
                if doubt.status not in FIRMWARE_FAILURES:
                    raise
                raise FailedResults(f"Repeat {repeat} of seed {seed} failed. {doubt}") from None
    if not recording.windows:
        raise no_window(variant, operation)
    return _finish(session, recording)


def record_image(
    image: Image,
    mcu: Mcu,
    supply_v: float,
    trigger: str | None,
    function: str | None,
    max_cycles: int,
    *,
    duration_s: float | None = None,
    source_hz: float | None = None,
    board: Board | None = None,
) -> Recording:
    """Records every window from reset until the program halts or reaches the limit."""
    recording = Recording(mcu, image, supply_v)
    session = Session(
        mcu, image, trigger=trigger, function=function, source_hz=source_hz, board=board, watch=recording.add
    )
    chip = session.chip
    _start(session)
    chip.set_supply(supply_v)
    for _ in session.run_to_end(max_cycles, duration_s or math.inf):
        chip.take_uart()
    if not recording.windows:
        problem = (
            f"{image.path.name} opened no window in {chip.cycles:,} cycles. Name the pin that it raises "
            f"with {option('trigger')}, or a function, as in {option('function', 'main')}."
        )
        raise InputError(" ".join([problem, *session.gaps.unmodelled()]))
    if session.ending != "halted" and not (duration_s and session.ending == "time-limit"):
        recording.warnings.append(
            f"The program had not halted after {chip.cycles:,} cycles, and was stopped."
        )
    if recording.is_open:
        recording.warnings.append("The last window was still open, and counts as far as it got.")
    return _finish(session, recording)


def setting_to_profile(mcu: Mcu, supply: Quantity | None, frequency: Quantity | None) -> Setting:
    """The setting asked for. The clock defaults to the fastest of the lowest core level."""
    lowest, supply_v = mcu.levels[0], optional_quantity("supply", supply, "V") or mcu.usual_supply_v
    frequency_hz = optional_quantity("frequency", frequency, "Hz")
    if frequency_hz is None:
        limit_hz = lowest.max_frequency_hz(max(supply_v, lowest.min_supply_v))
        fastest = mcu.clock.nearest(limit_hz, limit_hz)
        frequency_hz = fastest.frequency_hz if fastest else limit_hz
    try:
        return mcu.setting(supply_v, frequency_hz)
    except IllegalSetting as reason:
        asked = f"{format_quantity(supply_v, 'V')} and {format_quantity(frequency_hz, 'Hz')}"
        remedy = f"Change {option('supply')} or {option('frequency')}."
        raise InputError(f"Cannot run at {asked}: {reason}. {remedy}") from None
