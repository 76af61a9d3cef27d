"""The gateware's fast twin: the same bytes, from histograms of codes in place of single samples."""

from collections import deque
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from ...protocol.frames import Frame, FrameDecoder
from ..instruments.accumulator_protocol import (
    CODES,
    COUNT_BITS,
    FIFO_DEPTH,
    IDENTITY,
    MAGIC,
    MAX_REQUEST_PAYLOAD,
    RATES_MSPS,
    VERSION,
    CodeSums,
    Gating,
    MeterCommand,
    MeterReply,
    Mode,
    State,
    WindowFlags,
)

_CODES = np.arange(CODES, dtype=np.int64)
_SQUARES = _CODES**2
_REQUEST_BYTES = dict.fromkeys(MeterCommand, 0) | {
    MeterCommand.CONFIGURE: 2,
    MeterCommand.SAMPLE: 5,
    MeterCommand.FETCH: 2,
}
_NUMBERS = 1 << 16

Draw = Callable[[int], NDArray[np.int64]]
"""Given n, how often each of the 1024 codes occurs among the next n samples."""


class AccumulatorModel:
    """The meter's logic. A small `count_bits` overflows windows, and a small `fifo_depth` loses them."""

    def __init__(self, *, count_bits: int = COUNT_BITS, fifo_depth: int = FIFO_DEPTH) -> None:
        self.count_bits = count_bits
        self.fifo_depth = fifo_depth
        self.sample_rate_hz = 30e6
        self._gating = Gating.LEVEL
        self._trigger = False
        self._decoder = FrameDecoder()
        self._output = b""
        self._samples_left = 0
        self._mode = Mode.IDLE
        self._restart(self._mode)

    def receive(self, data: bytes) -> None:
        for request in self._decoder.feed(data):
            if len(request.payload) <= MAX_REQUEST_PAYLOAD:
                self._output += Frame(request.sequence, *self._answer(request)).encode()

    def take_output(self) -> bytes:
        output, self._output = self._output, b""
        return output

    def feed(self, trigger: bool, samples: int, draw: Draw) -> None:
        """Passes `samples` periods at one trigger level. `draw` is called only for those in a window."""
        if samples <= 0:
            return
        rose, self._trigger = trigger and not self._trigger, trigger
        if self._mode == Mode.TIMED:
            samples = min(samples, self._samples_left)
            self._samples_left -= samples
            self._add(samples, draw)
            if not self._samples_left:
                self._close()
                self._mode = Mode.STOPPED
        elif self._mode == Mode.WATCHING:
            is_open = self._window is not None
            if trigger if self._gating == Gating.LEVEL else is_open != rose:
                self._add(samples, draw, 0 if is_open or rose else WindowFlags.CUT_OFF)
            else:
                self._close()

    def _restart(self, mode: Mode) -> None:
        self._mode = mode
        self._window: CodeSums | None = None
        self._fifo: deque[CodeSums] = deque()
        self._stored = 0
        self._lost = 0

    def _add(self, samples: int, draw: Draw, flags: int = 0) -> None:
        window = self._window = self._window or CodeSums()
        room = (1 << self.count_bits) - 1 - window.samples
        window.flags |= flags | (WindowFlags.OVERFLOW if samples > room else 0)
        if room <= 0:
            return
        histogram = draw(min(samples, room))
        seen = histogram.nonzero()[0]
        window.minimum = min(window.minimum, int(seen[0]))
        window.maximum = max(window.maximum, int(seen[-1]))
        window.samples += min(samples, room)
        window.clipped += int(histogram[0] + histogram[-1])
        window.total += int(histogram @ _CODES)
        window.total_of_squares += int(histogram @ _SQUARES)

    def _close(self, flags: int = 0) -> None:
        window, self._window = self._window, None
        if window is None:
            return
        window.flags |= flags
        if len(self._fifo) < self.fifo_depth:
            self._fifo.append(window)
            self._stored = (self._stored + 1) % _NUMBERS
        else:
            self._lost = min(self._lost + 1, _NUMBERS - 1)

    def _answer(self, request: Frame) -> tuple[MeterReply, bytes]:
        if request.kind not in _REQUEST_BYTES:
            return MeterReply.UNKNOWN_COMMAND, b""
        command, argument = MeterCommand(request.kind), int.from_bytes(request.payload, "little")
        if len(request.payload) != _REQUEST_BYTES[command]:
            return MeterReply.BAD_ARGUMENT, b""
        match command:
            case MeterCommand.IDENTIFY:
                return MeterReply.OK, IDENTITY.pack(MAGIC, VERSION, self.count_bits, self.fifo_depth)
            case MeterCommand.FETCH:
                return self._fetch(argument)
            case MeterCommand.CONFIGURE:
                rate_msps, gating = request.payload
                if rate_msps not in RATES_MSPS or gating > max(Gating):
                    return MeterReply.BAD_ARGUMENT, b""
                self.sample_rate_hz, self._gating = rate_msps * 1e6, Gating(gating)
                self._restart(Mode.IDLE)
            case MeterCommand.ARM:
                self._restart(Mode.WATCHING)
            case MeterCommand.SAMPLE:
                if not argument:
                    return MeterReply.BAD_ARGUMENT, b""
                self._restart(Mode.TIMED)
                self._samples_left = argument
            case MeterCommand.STOP if self._mode != Mode.IDLE:
                self._close(WindowFlags.CUT_OFF)
                self._mode = Mode.STOPPED
        return MeterReply.OK, self._state().encode()

    def _fetch(self, number: int) -> tuple[MeterReply, bytes]:
        position = (number - self._stored + len(self._fifo)) % _NUMBERS
        if position >= len(self._fifo):
            return MeterReply.NO_SUCH_WINDOW, b""
        for _ in range(position):
            self._fifo.popleft()
        return MeterReply.OK, self._fifo[0].encode()

    def _state(self) -> State:
        rate_hz = round(self.sample_rate_hz)
        return State(self._mode, self._gating, self._trigger, rate_hz, self._stored, self._lost)
