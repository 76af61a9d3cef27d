"""What firmware asked of the simulation and did not get: a board's part, a model, or a module's current."""

from collections.abc import Iterable
from typing import NamedTuple

from .._simulator import Chip
from ..columns import Status
from ..errors import InputError
from ..mcu import Mcu
from ..mcu.board_file import Board
from ..mcu.prices import unpriced
from ..options import first_few, option
from ..protocol.link import Doubt
from ..toolchain import Image
from ..toolchain.function_names import as_call
from ..units import format_quantity

_CLOCK_SLACK = 1.001
"""A clock that is meant to lie at the limit may be rounded just above it."""
_MOST_NAMED = 6
_NO_PART = "i2c"
_UNMODELLED = "unmodelled"
_NEVER_INTERRUPT = {
    "PxSEL2",
    "SYS",
    "SYSCFG",
    "external memory",
    "external memory or moved vectors",
    "the DCO",
    "the RAM controller",
    "the RC oscillator",
    "the SVS",
    "the flash controller",
    "the on-chip debugger",
}
"""Of what is not modelled. Anything else is taken to be able to wake the chip."""


class MissingPart(InputError):
    """The board lacks a part. Adding it makes another experiment, so a sweep stops before it measures."""


class Gap(NamedTuple):
    """As `Chip.take_notices` gives it."""

    topic: str
    subject: str
    detail: str
    pc: int
    in_window: bool


class SimulationGaps:
    """Collects a chip's gaps, and words them as warnings, doubts and refusals."""

    def __init__(self, chip: Chip, mcu: Mcu, image: Image, board: Board) -> None:
        self._chip = chip
        self._mcu = mcu
        self._image = image
        self._board = board
        self._gaps: dict[tuple[str, str, str], Gap] = {}
        self._unjudged: list[Gap] = []

    def collect(self) -> None:
        for gap in map(Gap._make, self._chip.take_notices()):
            if gap.topic == _NO_PART and self._board.expects_silence(gap.subject, int(gap.detail, 16)):
                continue
            self._gaps.setdefault((gap.topic, gap.subject, gap.detail), gap)
            if gap.topic == _UNMODELLED and gap.in_window and len(self._unjudged) < _MOST_NAMED:
                self._unjudged.append(gap)

    def warnings(self, *, windows_only: bool = False, with_unpriced: bool = True) -> list[str]:
        """Words every gap. With `windows_only`, a module without a price counts only if on in a window."""
        outside, inside = self._chip.states_seen
        sentences = self.unmodelled()
        if inputs := [gap.subject for gap in self._of("analog")]:
            given = _listed(each.input for each in self._board.analog)
            remedy = (
                f"The board gives only {given}." if given else "Give a level in a board file's [[analog]]."
            )
            sentences.append(f"Nothing drives {_listed(inputs)}, so mid-scale was read. {remedy}")
        sentences += [
            f"No part was selected on {gap.subject}{self._place(gap)}, so FF was read. "
            "Give one in a board file's [[spi]]."
            for gap in self._of("spi")
        ]
        if silent := self._of(_NO_PART):
            sentences.append(f"{self._silence(silent)} Give the part in a board file's [[i2c]].")
        if with_unpriced:
            sentences += left_out(self._mcu, inside if windows_only else outside + inside)
        return sentences

    def unmodelled(self) -> list[str]:
        """Gives a sentence for each peripheral that is not modelled and was used."""
        by_peripheral: dict[str, list[Gap]] = {}
        for gap in self._of(_UNMODELLED):
            by_peripheral.setdefault(gap.subject, []).append(gap)
        return [
            f"{_listed(gap.detail for gap in gaps)} of {name} {'is' if len(gaps) == 1 else 'are'} "
            f"not modelled, and the firmware used that{self._place(gaps[0])}."
            for name, gaps in by_peripheral.items()
        ]

    def unmodelled_peripherals(self) -> list[str]:
        return list(dict.fromkeys(gap.subject for gap in self._of(_UNMODELLED)))

    def check_windows(self) -> None:
        """Raises Doubt if a window has used something that is not modelled since the last call."""
        gaps, self._unjudged = self._unjudged, []
        if gaps:
            used = _listed(f"{gap.detail} of {gap.subject}" for gap in gaps)
            raise Doubt(
                Status.UNMODELLED,
                f"The window used {used}{self._place(gaps[0])}, which the simulator does not model. "
                "Keep that out of the window, or measure on a real bench.",
            )

    def check_halt(self) -> None:
        """Raises Doubt if the chip waits for an interrupt that something unmodelled could give."""
        gaps = [gap for gap in self._of(_UNMODELLED) if gap.subject not in _NEVER_INTERRUPT]
        if gaps and self._chip.awaits_interrupt:
            raise Doubt(
                Status.UNMODELLED,
                f"The simulated chip stopped after {self._chip.cycles:,} cycles: the firmware waits for an "
                f"interrupt, and set up {_listed(f'{gap.detail} of {gap.subject}' for gap in gaps)}"
                f"{self._place(gaps[0])}, which is not modelled. Wake it another way, or use a real bench.",
            )

    def refusal(self, then: str = "") -> MissingPart | None:
        """Makes the error for I2C addresses that nothing acknowledged, with the lines that mend it."""
        if not (silent := self._of(_NO_PART)):
            return None
        addresses = sorted({gap.detail for gap in silent}, key=lambda address: int(address, 16))
        if len(addresses) > _MOST_NAMED:  # a scan of the bus
            lines = f"[[i2c]]\naddress = [{', '.join(addresses)}]\nabsent = true"
            hint = "Give the parts that are really there a table each, without `absent`."
        else:
            lines = "\n\n".join(f"[[i2c]]\naddress = {address}\nregisters = {{}}" for address in addresses)
            hint = (
                "List what the firmware must read, like registers = { 0xD0 = 0x60 }. "
                "If the real board has nothing there, add absent = true."
            )
        return MissingPart(
            f"{self._image.variant or self._image.path.name}: {self._silence(silent)} Add these lines to a "
            f"board file, and name it with {option('board', 'board.toml')}{then}:\n\n{lines}\n\n{hint}"
        )

    def _of(self, topic: str) -> list[Gap]:
        return [gap for gap in self._gaps.values() if gap.topic == topic]

    def _silence(self, silent: list[Gap]) -> str:
        addresses = _listed(f"{gap.detail} on {gap.subject}" for gap in silent)
        return (
            f"Nothing acknowledged I2C address {addresses}{self._place(silent[0])}, "
            "so the firmware took its error path."
        )

    def overclocking(self, supply_v: float, fastest_hz: float) -> list[str]:
        """Warns of a clock above what the MCU file allows at the supply, unless the chip has warned of it."""
        limit_hz = self._mcu.max_frequency_hz(max(supply_v, self._mcu.min_supply_v))
        if fastest_hz <= limit_hz * _CLOCK_SLACK or self._chip.take_overclock():
            return []
        clock, limit = (format_quantity(hertz, "Hz", 4) for hertz in (fastest_hz, limit_hz))
        return [
            f"The clock is {clock}, above the limit of {limit} at {format_quantity(supply_v, 'V')}: a real "
            f"chip may fail. Give the board's {option('supply')} and {option('frequency')}."
        ]

    def _place(self, gap: Gap) -> str:
        function = self._image.function_at(gap.pc)
        return f" in {as_call(function)}" if function else f" at PC 0x{gap.pc:04X}"


def left_out(mcu: Mcu, modules: Iterable[str]) -> list[str]:
    """Gives the warning that names those of the modules that have no current, if any."""
    if not (names := unpriced(mcu, modules)):
        return []
    return [
        f"The energy leaves out {', '.join(names)}: the {mcu.name}'s file has no current for "
        "that. Add it under [modules], in a copy of the file."
    ]


def _listed(names: Iterable[str]) -> str:
    return first_few(names, _MOST_NAMED)
