"""Runs RTL through a job, and keeps what the gate simulator needs to repeat slices of it."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .netlist import Netlist, StoredBit
from .rtl import RtlModel
from .rtlil import CLOCK


@dataclass
class Slice:
    """Some cycles of a job, from just before a rising edge until just before another."""

    first_cycle: int
    inputs: dict[str, int]
    state: NDArray[np.uint8]
    """A level for each of the recorder's `nets`."""
    rams: list[bytes]
    changes: list[tuple[int, str, int]] = field(default_factory=list)
    """Of inputs, each after so many of the slice's edges."""
    cycles: int = 0
    is_asleep: bool = False
    """At its start and at its end."""
    end_state: NDArray[np.uint8] | None = None


class Recorder(RtlModel):
    """Cuts the time after `begin` into equal strata, and keeps a slice at a random place in each.

    The job's length is not known beforehand. Whenever there are twice `count` strata, neighbours merge and
    keep one slice of their two. So a job of up to 2 x `count` x `slice_cycles` cycles is kept whole.
    `asleep` names the signal that says when the CPU sleeps.
    """

    def __init__(
        self,
        component: Any,
        netlist: Netlist,
        count: int,
        slice_cycles: int,
        seed: int = 0,
        asleep: str | None = None,
    ) -> None:
        self._asleep = asleep
        self.slices: list[Slice] = []
        self.begun_at: int | None = None
        self._open: Slice | None = None
        self._inputs = {name: 0 for name in netlist.inputs if name != CLOCK}
        self._count, self._slice_cycles, self._rng = count, slice_cycles, random.Random(seed)
        self._stratum_cycles, self._next_stop = slice_cycles, 0
        super().__init__(component)
        self._rams = [self.memory(ram.name) for ram in netlist.rams]
        # A latch that only carries a write from one half of the cycle to the other has no twin in the RTL.
        found = [(bit, *twin) for bit in netlist.stored if (twin := self._twin(bit))]
        self.nets = [bit.net for bit, _, _ in found]
        self.registers = [name for _, name, _ in found]
        """The RTL's name for each of `nets`."""
        names = list(dict.fromkeys(self.registers))
        self._read_words = self.reader(names)
        self._words = np.array([names.index(name) for _, name, _ in found], int)
        self._places = np.array([place for _, _, place in found], np.uint32)
        self._inverted = np.array([bit.is_inverted for bit, _, _ in found], np.uint8)

    def _twin(self, bit: StoredBit) -> tuple[str, int] | None:
        # A name with a number in it was made up by Amaranth, and may mean another signal in the netlist.
        by_trust = sorted(bit.names, key=lambda each: each[0].count("$"))
        for name, place in by_trust:
            if name in self:
                return (f"{name}/{place // 32}" if place >= 32 else name), place % 32
        return None

    def begin(self, cycle: int) -> None:
        """Says in which cycle, now or later, the job begins."""
        self.begun_at = self._next_stop = cycle

    def end(self) -> None:
        self._close()

    def __setitem__(self, name: str, value: int) -> None:
        super().__setitem__(name, value)
        self._inputs[name] = value
        if self._open:
            self._open.changes.append((self.cycles - self._open.first_cycle, name, value))

    def run(self, cycles: int, until: str | None = None) -> int:
        start, before = self.cycles, until and self[until]
        for piece in self._pieces(cycles):
            super().run(piece, until)
            if until and self[until] != before:
                break
        return self.cycles - start

    def trace(self, cycles: int, names: Sequence[str]) -> NDArray[np.uint32]:
        rows = [super(Recorder, self).trace(piece, names) for piece in self._pieces(cycles)]
        return np.concatenate(rows or [np.empty((0, len(names)), np.uint32)])

    def _pieces(self, cycles: int) -> Iterator[int]:
        """Cuts a run where a slice starts or ends."""
        end = self.cycles + cycles
        while self.cycles < end:
            if self.begun_at is None:
                yield cycles
                return
            while self.cycles == self._next_stop:
                self._next_stop = self._close() if self._open else self._start()
            yield min(end, self._next_stop) - self.cycles

    def _state(self) -> NDArray[np.uint8]:
        return np.asarray(self._read_words()[self._words] >> self._places & 1 ^ self._inverted, np.uint8)

    def _is_asleep(self) -> bool:
        return bool(self._asleep and self[self._asleep])

    def _start(self) -> int:
        rams = [ram.astype(np.uint8).tobytes() for ram in self._rams]
        self._open = Slice(self.cycles, dict(self._inputs), self._state(), rams, is_asleep=self._is_asleep())
        return self.cycles + self._slice_cycles

    def _close(self) -> int:
        """Ends any open slice, and returns the cycle in which the next one starts."""
        assert self.begun_at is not None
        if self._open:
            self._open.cycles, self._open.end_state = self.cycles - self._open.first_cycle, self._state()
            self._open.is_asleep &= self._is_asleep()
            self.slices.append(self._open)
            self._open = None
        if len(self.slices) == 2 * self._count:
            pairs = zip(self.slices[::2], self.slices[1::2], strict=True)
            self.slices = [self._rng.choice(pair) for pair in pairs]
            self._stratum_cycles *= 2
        place = self._rng.randrange(0, self._stratum_cycles, self._slice_cycles)
        return self.begun_at + len(self.slices) * self._stratum_cycles + place
