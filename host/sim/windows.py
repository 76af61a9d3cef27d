"""A program's trigger windows, straight from the simulator and the data sheet, with no meter between."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from ..columns import Status
from ..errors import InputError
from ..mcu import Mcu
from ..mcu.board_file import Board
from ..mcu.prices import current_a, level_of
from ..mcu.rest import Rest
from ..protocol.link import Doubt
from ..toolchain import Image
from .rests import RestCollector
from .session import Session, Span
from .tasks import switches_stacks

MAX_CALLS = 100
"""Of an image that never ends. The FPGA meter holds 256 windows."""
_FEW_CALLS = 10
_FURTHER_CYCLES = 200_000_000
"""How long an image is watched for one more call, and how long for many once it has made a few."""
_SEARCH_S = 3600.0
_SPANS_WITHOUT_A_WINDOW = 20_000
"""After so many changes of mode, an image that need not open a window is taken to have none."""
_LAST_STATE_S = 0.001
_SHALLOW_STACK_BYTES = 128
"""A stack pointer that stays within this has not moved between tasks' stacks to any effect."""


@dataclass(frozen=True)
class SimulatedWindow:
    start_s: float
    duration_s: float
    cycles: int
    energy_j: float
    frequency_hz: float
    """The clock as the window closed."""
    core_level: int | None
    status: str = Status.OK.value
    """`unmodelled` if it used something that the simulator does not model. Its figures are then not true."""


class WindowCollector:
    def __init__(self, mcu: Mcu, supply_v: float) -> None:
        self.windows: list[SimulatedWindow] = []
        self.open: SimulatedWindow | None = None
        self.energy_j = 0.0
        """Inside windows and out."""
        self.fastest_hz = 0.0
        """The highest clock at which code ran."""
        self._mcu = mcu
        self._supply_v = supply_v

    def add(self, spans: Iterable[Span]) -> None:
        for span in spans:
            energy_j = span.duration_s * self._supply_v * current_a(self._mcu, self._supply_v, span)
            self.energy_j += energy_j
            if span.cycles:
                self.fastest_hz = max(self.fastest_hz, span.frequency_hz)
            if span.trigger:
                so_far = self.open or SimulatedWindow(span.start_s, 0.0, 0, 0.0, 0.0, None)
                self.open = SimulatedWindow(
                    so_far.start_s,
                    so_far.duration_s + span.duration_s,
                    so_far.cycles + span.cycles,
                    so_far.energy_j + energy_j,
                    span.frequency_hz,
                    level_of(self._mcu, span),
                    Status.UNMODELLED.value if span.unmodelled else so_far.status,
                )
            elif self.open:
                self.windows.append(self.open)
                self.open = None


@dataclass(frozen=True)
class ImageSurvey:
    windows: list[SimulatedWindow]
    run_time_s: float
    """From power-up until all of them have closed, or until a hang or a crash shows."""
    frequency_hz: float
    """The clock as the first window closed, or else the one that ran the most cycles."""
    core_level: int | None
    cycles: int
    has_crashed: bool
    problem: str = ""
    """Sentences on what stopped it, and on what it used that is not modelled."""
    refusal: InputError | None = None
    """Why a simulated bench must not measure it."""
    rest: Rest | None = None
    """What it does between its windows, or after them if none comes again."""
    modules: tuple[str, ...] = ()
    """Those that were on in a window."""
    has_tasks: bool = False
    """It switches between stacks."""


def survey_image(
    mcu: Mcu,
    image: Image,
    least: int,
    limit_s: float | None,
    *,
    trigger: str | None,
    function: str | None,
    source_hz: float | None = None,
    board: Board | None = None,
) -> ImageSurvey:
    """Runs an image from power-up to find its calls: `least` of them, and all that follow within reason."""

    def watch(spans: list[Span]) -> None:
        collector.add(spans)
        rests.add(spans)
        if not collector.windows:
            for span in spans:
                clock_cycles[span.frequency_hz, level_of(mcu, span)] += span.cycles

    collector, rests = WindowCollector(mcu, mcu.max_supply), RestCollector(board.loads if board else ())
    clock_cycles = Counter[tuple[float, int | None]]()
    session = Session(
        mcu, image, trigger=trigger, function=function, source_hz=source_hz, board=board, watch=watch
    )
    chip, windows, most = session.chip, collector.windows, max(least, MAX_CALLS)
    chip.set_supply(mcu.max_supply)
    span_count, count, cycles_then, faults = 0, 0, 0, list[str]()
    try:
        for spans in session.run_to_end(end_s=limit_s or _SEARCH_S):
            chip.take_uart()
            span_count += len(spans)
            if not least and not windows and span_count > _SPANS_WITHOUT_A_WINDOW:
                break
            if count < len(windows) and count < max(least, _FEW_CALLS):
                count, cycles_then = len(windows), chip.cycles
            longest_s = max((window.duration_s for window in windows), default=0.0)
            in_slowest = collector.open is not None and collector.open.duration_s > longest_s
            waited = chip.cycles - cycles_then > _FURTHER_CYCLES and not in_slowest
            if len(windows) >= most or (len(windows) >= least and waited):
                break
    except Doubt as doubt:
        faults.append(f"{doubt}.")

    del windows[most:]
    end_s = max((window.start_s + window.duration_s for window in windows), default=0.0)
    longest_s = max((window.duration_s for window in windows), default=0.0)
    has_stopped = session.ending == "halted" or session.coasting_since_s is not None
    stuck = collector.open if len(windows) < most else None
    if faults:
        end_s = chip.time_s
    elif stuck and (has_stopped or stuck.duration_s > longest_s):
        end_s = stuck.start_s + 2 * longest_s
    if windows:
        frequency_hz, level = windows[0].frequency_hz, windows[0].core_level
    else:
        ((frequency_hz, level), _), *_ = clock_cycles.most_common()
    cycles, problem = chip.cycles, " ".join(faults or session.gaps.unmodelled())
    rest = rests.between_windows() if len(windows) > max(least, 1) else None
    if rest is None and not faults:
        if has_stopped:  # its last state lasts for ever
            rests.forget_since_last()
            session.run(_LAST_STATE_S)
        rest = rests.after_last_window()
    is_deep = (chip.take_stack_bytes() or 0) > _SHALLOW_STACK_BYTES
    return ImageSurvey(
        windows,
        1.05 * end_s + 0.001,
        frequency_hz,
        level,
        cycles,
        has_crashed=bool(faults),
        problem=problem,
        refusal=session.gaps.refusal(),
        rest=rest,
        modules=chip.states_seen[1],
        has_tasks=is_deep and switches_stacks(mcu, image, chip.time_s, source_hz=source_hz, board=board),
    )
