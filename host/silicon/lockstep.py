"""Holds a tag's RTL against its models in the instruction-set simulator, instruction by instruction."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..document import Displayed
from ..errors import FailedResults, import_extra
from ..toolchain import Image, Variant, WrongResult
from .air import LinkError
from .reader import Reader
from .rtl import RtlModel
from .tag_simulator import SLEEP, SimulatedTag
from .tags import converse, rom_of, run_job, tag_design

_WATCHED = ("core.gated.sequencer.state", "core.gated.fetch.pc")
_ADDRESS_COLUMNS, _CYCLES_COLUMNS = range(16, 21), range(23, 29)
"""Of a line in the simulator's trace."""
_DIGITS = np.array([max("0123456789abcdef".find(chr(code)), 0) for code in range(256)], np.uint8)


@dataclass(frozen=True)
class Agreement(Displayed):
    """How much the RTL and the simulator did alike. SLEEP is left out: the simulator's air takes no time."""

    variant: str
    operation: str
    instructions: int
    cycles: int


class _WatchedRtl(RtlModel):
    def __init__(self, component: Any) -> None:
        self.rows: list[NDArray[np.uint16]] = []
        super().__init__(component)

    def trace(self, cycles: int, names: Sequence[str]) -> NDArray[np.uint32]:
        rows = super().trace(cycles, [*_WATCHED, *names])
        self.rows.append(rows[:, : len(_WATCHED)].astype(np.uint16))
        return rows[:, len(_WATCHED) :]


def compare_with_rtl(variant: Variant, image: Image, operation: str, seed: bytes = b"") -> Agreement:
    """Does one job on both. Each instruction must be the same and take as long, and so must the answer."""
    with _told_as("On the simulator"):
        simulated_record, simulated = _on_simulator(variant, image, operation, seed)
    with _told_as("On the RTL"):
        built_record, built = _on_rtl(variant, image, operation, seed)
    rom = rom_of(image)
    sleeps = np.frombuffer(rom + bytes(len(rom) % 2), "<u2") == SLEEP
    simulated, built = (steps[~sleeps[steps[:, 0] // 2]] for steps in (simulated, built))
    shared = min(len(simulated), len(built))
    if len(differing := np.flatnonzero((simulated[:shared] != built[:shared]).any(axis=1))):
        index = differing[0]
        told = [
            f"{cycles} cycles at {address:#x} in {image.function_at(address)}"
            for address, cycles in (built[index].tolist(), simulated[index].tolist())
        ]
        raise FailedResults(
            f"After {index:,} instructions the RTL takes {told[0]}, and the simulator {told[1]}. "
            "Mend the accelerator's model or its component."
        )
    if len(simulated) != len(built) or simulated_record != built_record:
        raise FailedResults("The RTL and the simulator end differently. Mend the accelerator's model.")
    return Agreement(variant.name, operation, shared, int(built[:, 1].sum()))


@contextmanager
def _told_as(side: str) -> Iterator[None]:
    try:
        yield
    except (LinkError, WrongResult) as error:
        raise FailedResults(f"{side}: {error}") from None


def _on_rtl(variant: Variant, image: Image, operation: str, seed: bytes) -> tuple[object, NDArray[np.int32]]:
    """The record, and a row for each instruction with its address and its cycles."""
    first = import_extra("jouletune.gateware.tag.core.control", "gateware").Step.FIRST.value
    tag = _WatchedRtl(tag_design(variant, image))
    record = run_job(tag, variant, operation, 1, seed).record
    rows = np.concatenate(tag.rows)
    # A held CPU waits in an instruction's first step. Those cycles belong to the instruction before.
    starts = np.flatnonzero((rows[:-1, 0] == first) & (rows[:-1] != rows[1:]).any(axis=1)).astype(np.int32)
    return record, np.column_stack([2 * rows[starts[:-1], 1].astype(np.int32), np.diff(starts)])


def _on_simulator(
    variant: Variant, image: Image, operation: str, seed: bytes
) -> tuple[object, NDArray[np.int32]]:
    tag = SimulatedTag(variant, image)
    with TemporaryDirectory() as folder:
        path = Path(folder, "trace.txt")
        tag.chip.start_trace(path, max_lines=1 << 62)
        try:
            record = converse(Reader(tag), variant, operation, seed)
        finally:
            tag.chip.stop_trace()
        with path.open("rb") as trace:
            trace.readline()
            pieces = [_steps(lines) for lines in iter(lambda: trace.readlines(1 << 24), [])]
    return record, np.concatenate(pieces)


def _steps(lines: list[bytes]) -> NDArray[np.int32]:
    width = _CYCLES_COLUMNS.stop
    digits = _DIGITS[np.array(lines, f"S{width}").view(np.uint8).reshape(-1, width)]
    numbers = [
        digits[:, columns] @ base ** np.arange(len(columns))[::-1]
        for columns, base in ((_ADDRESS_COLUMNS, 16), (_CYCLES_COLUMNS, 10))
    ]
    return np.column_stack(numbers).astype(np.int32)
