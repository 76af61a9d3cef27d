"""The virtual bench: one simulated time in which a supply, a board and a meter act on each other."""

import hashlib
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ...errors import InputError
from ...mcu import Setting, find_mcu
from ...protocol.board import BAUD
from ...protocol.frames import END
from ...protocol.link import Link
from ...sim.session import Session
from ..config import BenchSettings
from ..instruments.accumulator import AccumulatorMeter
from ..instruments.accumulator_protocol import COUNT_BITS
from ..programs import Program
from ..protocols import SupplyReading
from ..virtual_settings import Fault
from .board import Interval, VirtualBoard, held
from .converter import Converter
from .faults import FaultyLink, Injector
from .probe import Piece, Probe

_GLITCH_S = 1e-6


class VirtualBench:
    """A `Bench`, and its own `Clock` and `Supply`."""

    def __init__(self, settings: BenchSettings, seed: int, stream: str = "") -> None:
        self._settings = settings
        self._flaws = settings.virtual
        self._seed = seed
        self._injector = Injector(self._flaws, stream)
        self.true_energy_j: float | None = None
        """What really went into the MCU during the last window."""
        self._time_s = 0.0
        self._program_name = ""
        self._board: VirtualBoard | None = None
        self.setpoint_v = self._supply_v = 0.0
        self._in_current_limit = False
        self._load_a: float | None = None
        converter = Converter(settings.front_end.step_a, self._flaws, self._rng("converter"))
        self._probe = Probe(converter, settings.shunt * settings.decoupling)

        self.clock = self.supply = self
        self.link: Link = _TargetLink(self)
        self.meter_link: Link = _MeterLink(self)
        if self._flaws.faults:
            self.link = FaultyLink(self.link, "target", self, self._injector)
            self.meter_link = FaultyLink(self.meter_link, "meter", self, self._injector)
        self.meter = AccumulatorMeter(
            self.meter_link, self, settings.front_end, sample_rate_hz=self._flaws.sample_rate
        )

    def flash(self, program: Program) -> None:
        mcu = find_mcu(self._flaws.chip) if self._flaws.chip else program.mcu
        session = Session(
            mcu,
            program.image,
            trigger=program.trigger,
            function=program.function,
            crystal=self._flaws.crystal,
            source_hz=program.source_hz,
            reuse=self._flaws.reuse,
            baud=BAUD if program.variant else None,
            board=self._settings.board,
        )
        self._program_name = program.name
        self._board = VirtualBoard(session, self._settings.shunt)
        self._board.power(self._supply_v)
        self._load_a = None

    def close(self) -> None:
        """Frees the simulator now. The bench and its links refer to each other, so it would outlive them."""
        self._board = None

    def set_clock(self, program: Program, setting: Setting) -> None:
        raise InputError(
            "A command of your own can set the clock of a real target only. Name its instruments."
        )

    def label(self, step: str) -> None:
        self._probe.rng = self._rng(step)

    def take_warnings(self) -> list[str]:
        """Gives the simulator's warnings, each after the program's name: a sweep lists them together."""
        warnings = self._board.take_warnings() if self._board else []
        return [f"{self._program_name}: {warning}" for warning in warnings]

    def take_overclock(self) -> str | None:
        overclock = self._board.take_overclock() if self._board else None
        return f"{self._program_name}: {overclock}." if overclock else None

    def take_stack_bytes(self) -> int | None:
        return self._board.take_stack_bytes() if self._board else None

    def connect_load(self, current_a: float, accuracy: float) -> float:
        self._load_a = current_a
        # One ammeter reads every load, so its error is the same for all of them.
        return current_a * (1 + accuracy / 2 * float(self._rng("ammeter").normal()))

    def now(self) -> float:
        return self._time_s

    def sleep(self, seconds: float) -> None:
        # The chip hands control back early when it halts or has much to report.
        end_s = self._time_s + seconds
        self._advance(seconds)
        while (left_s := end_s - self._time_s) > _GLITCH_S:
            self._advance(left_s)

    def set_voltage(self, setpoint_v: float) -> None:
        self.setpoint_v = setpoint_v
        self._supply_v = setpoint_v * (1 + self._flaws.supply_error)
        if self._board and not self._in_current_limit:
            self._board.power(self._supply_v)

    def read(self) -> SupplyReading:
        return SupplyReading(0.0 if self._in_current_limit else self._supply_v, self._in_current_limit)

    def switch_off(self) -> None:
        self._supply_v, self._in_current_limit = 0.0, False
        if self._board and not self._flaws.back_powered:
            self._board.power(0.0)

    def _rng(self, step: str) -> np.random.Generator:
        return np.random.default_rng(int.from_bytes(hashlib.sha256(f"{self._seed}:{step}".encode()).digest()))

    def _advance(self, seconds: float, until_byte: int | None = None) -> None:
        if self._board is None or self._load_a is not None:
            load_a = self._load_a if self._load_a and self._supply_v else 0.0
            self._pass(Interval(False, seconds, [Piece(seconds, load_a)]))
            return
        for interval in self._with_faults(self._board, self._board.run(seconds, until_byte)):
            if self._flaws.back_powered:  # the current comes by another wire than the shunt
                interval = replace(interval, pieces=[Piece(interval.duration_s, 0.0)])
            elif self._flaws.stray_current and self._supply_v:
                stray_a = self._flaws.stray_current
                interval = replace(interval, pieces=[Piece(s, a + stray_a) for s, a in interval.pieces])
            self._pass(interval)

    def _pass(self, interval: Interval) -> None:
        in_shunt = self._probe.through_shunt(interval.pieces)
        if interval.trigger and interval.duration_s:
            in_shunt = list(in_shunt)
            drawn_c, shunt_c = (sum(s * a for s, a in pieces) for pieces in (interval.pieces, in_shunt))
            pin_v = self._supply_v - self._settings.shunt * shunt_c / interval.duration_s
            self.true_energy_j = drawn_c * pin_v
        self._probe.feed(interval.trigger, self._time_s, interval.duration_s, in_shunt)
        self._probe.accumulator.count_bits = COUNT_BITS
        self._time_s += interval.duration_s

    def _with_faults(self, board: VirtualBoard, intervals: list[Interval]) -> Iterator[Interval]:
        for interval in intervals:
            if not interval.trigger or board.is_hung:  # a window meets its faults once
                yield interval
                continue
            first = held(interval, interval.duration_s * self._injector.rng.uniform(0.05, 0.95))
            if self._stops_the_chip(board, first):
                yield first
                return
            yield from self._misread(interval, first)

    def _stops_the_chip(self, board: VirtualBoard, so_far: Interval) -> bool:
        strikes = self._injector.strikes
        if strikes(Fault.RESET):
            board.reset()
        elif strikes(Fault.HANG):
            board.hang(so_far)
        elif strikes(Fault.BROWN_OUT) or max(a for _, a in so_far.pieces) > self._settings.current_limit:
            board.sag()
        elif strikes(Fault.CURRENT_LIMIT):  # a latch-up: it lasts until the output is switched off
            self._in_current_limit = True
            board.take_output()
            board.power(0.0)
        else:
            return False
        return True

    def _misread(self, window: Interval, first: Interval) -> list[Interval]:
        strikes, rest = self._injector.strikes, held(window, window.duration_s - first.duration_s)
        if strikes(Fault.MISSING_TRIGGER):
            return [replace(window, trigger=False)]
        if strikes(Fault.DOUBLE_TRIGGER):
            return [first, replace(held(window, _GLITCH_S), trigger=False), rest]
        if strikes(Fault.CLIPPING):
            # Long enough to get past the decoupling capacitor.
            spike_s = _GLITCH_S + self._settings.shunt * self._settings.decoupling
            return [
                first,
                Interval(True, spike_s, [Piece(spike_s, 3 * self.meter.traits.full_scale_a)]),
                rest,
            ]
        if strikes(Fault.OVERFLOW):
            self._probe.accumulator.count_bits = 8
        return [window]


class _TargetLink:
    def __init__(self, bench: VirtualBench) -> None:
        self._bench = bench

    def write(self, data: bytes) -> None:
        if self._bench._board:
            self._bench._board.receive(data)

    def read(self, timeout_s: float) -> bytes:
        board = self._bench._board
        if board and (waiting := board.take_output()):
            return waiting
        self._bench._advance(timeout_s, until_byte=END)
        return board.take_output() if board else b""


class _MeterLink:
    def __init__(self, bench: VirtualBench) -> None:
        self._clock = bench
        self._accumulator = bench._probe.accumulator

    def write(self, data: bytes) -> None:
        self._accumulator.receive(data)

    def read(self, timeout_s: float) -> bytes:
        if not (reply := self._accumulator.take_output()):
            self._clock.sleep(timeout_s)
        return reply
