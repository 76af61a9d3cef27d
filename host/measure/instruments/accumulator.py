"""The FPGA accumulator behind an AD9215 (OpenADC): the meter of gateware/accumulator."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Annotated

from pydantic import AfterValidator

from ...columns import Status
from ...errors import BenchError, InputError
from ...protocol.frames import Conversation
from ...protocol.link import Clock, Doubt, Link
from ...settings import Hertz
from ...units import format_quantity
from ..protocols import Meter, MeterReading, MeterTraits
from .accumulator_protocol import (
    BAUD,
    COUNT_BITS,
    IDENTITY,
    MAGIC,
    RATES_MSPS,
    REPLY_BYTES,
    VERSION,
    ZERO_CODE,
    CodeSums,
    Gating,
    MeterCommand,
    MeterReply,
    Mode,
    State,
    WindowFlags,
)
from .context import BenchContext, FrontEnd, GatingName, MeterSettings, Port
from .links import open_link

_REPLY_TIMEOUT_S = 0.5
# The converter's own gain error is up to about 4 %; the shunt and the amplifier add theirs.
_GAIN_TOLERANCE = 0.05
_RELOAD = "Load the output of `jouletune gateware build` into the FPGA."


def _offered(sample_rate_hz: float) -> float:
    if sample_rate_hz / 1e6 not in RATES_MSPS:
        raise InputError(
            f"the accumulator cannot sample at {format_quantity(sample_rate_hz, 'Hz')}. "
            "Choose '20 MHz' or '30 MHz'."
        )
    return sample_rate_hz


class AccumulatorMeter:
    """Reads windows from the FPGA, and turns its sums of codes into currents. It connects on first use."""

    def __init__(
        self,
        link: Link,
        clock: Clock,
        front_end: FrontEnd,
        *,
        sample_rate_hz: float = 30e6,
        gating: GatingName = "level",
    ) -> None:
        self._conversation = Conversation(link, clock, "FPGA meter")
        self._clock = clock
        self._front_end = front_end
        self._rate_msps = round(_offered(sample_rate_hz) / 1e6)
        self._gating = Gating[gating.upper()]
        self._fetched: list[MeterReading] = []

    @cached_property
    def traits(self) -> MeterTraits:
        identity = self._conversation.ask(MeterCommand.IDENTIFY, timeout_s=_REPLY_TIMEOUT_S).payload
        if len(identity) <= len(MAGIC) or not identity.startswith(MAGIC):
            raise BenchError(f"The device on the meter's port is not the accumulator. {_RELOAD}")
        if (version := identity[len(MAGIC)]) != VERSION or len(identity) != IDENTITY.size:
            raise BenchError(f"The gateware speaks version {version}, and this program {VERSION}. {_RELOAD}")
        return MeterTraits(
            name=f"accumulator, protocol {version}",
            sample_rate_hz=float(self._configure().sample_rate_hz),
            full_scale_a=self._front_end.full_scale_a,
            step_a=self._front_end.step_a,
            burden_ohm=self._front_end.shunt_ohm,
            gain_tolerance=_GAIN_TOLERANCE,
            needs_zeroing=True,
        )

    def arm(self) -> None:
        self._start(MeterCommand.ARM)

    def collect(self) -> list[MeterReading]:
        state = self._command(MeterCommand.STOP)
        if state.lost:
            raise Doubt(
                Status.EXTRA_TRIGGER,
                f"The trigger opened so many windows that the meter lost {state.lost} after "
                f"storing {state.stored}. Check the trigger wire for noise, and its ground.",
            )
        return self._fetch_all(state)

    def sample(self, duration_s: float) -> MeterReading:
        rate_hz = self.traits.sample_rate_hz
        samples = max(1, round(duration_s * rate_hz))
        if samples >> COUNT_BITS:
            longest = format_quantity(2**COUNT_BITS / rate_hz, "s")
            raise InputError(f"The meter cannot time a window longer than {longest}. Ask for a shorter one.")
        self._start(MeterCommand.SAMPLE, samples.to_bytes(COUNT_BITS // 8, "little"))
        # The two clocks may differ a little, so the window gets a margin before it counts as stuck.
        deadline = self._clock.now() + 1.01 * duration_s + 1
        self._clock.sleep(duration_s)
        while (state := self._command(MeterCommand.STATUS)).mode == Mode.TIMED:
            if self._clock.now() > deadline:
                raise Doubt(Status.NO_ANSWER, "The meter's timed window did not end. Check the FPGA's clock.")
            self._clock.sleep(0.001 + duration_s / 1000)
        return self._fetch_all(state)[0]

    def trigger_is_high(self) -> bool:
        return self._command(MeterCommand.STATUS).trigger

    def _configure(self) -> State:
        return self._command(MeterCommand.CONFIGURE, bytes([self._rate_msps, self._gating]))

    def _start(self, command: MeterCommand, payload: bytes = b"") -> None:
        wanted = (self.traits.sample_rate_hz, self._gating)
        self._fetched = []
        state = self._command(command, payload)
        if (state.sample_rate_hz, state.gating) != wanted:  # it has restarted since it was configured
            self._configure()
            self._command(command, payload)

    def _fetch_all(self, state: State) -> list[MeterReading]:
        if state.mode != Mode.STOPPED:
            raise Doubt(Status.NO_ANSWER, "The FPGA meter restarted during a window. Check its USB power.")
        for number in range(len(self._fetched), state.stored):
            window = CodeSums.decode(self._ask(MeterCommand.FETCH, number.to_bytes(2, "little")))
            self._fetched.append(self._to_reading(window))
        return list(self._fetched)

    def _to_reading(self, window: CodeSums) -> MeterReading:
        step_a, count = self._front_end.step_a, window.samples
        # Whole numbers until the last step: the raw sums are past what a float holds exactly.
        total = window.total - ZERO_CODE * count
        total_of_squares = window.total_of_squares - 2 * ZERO_CODE * window.total + ZERO_CODE**2 * count
        return MeterReading(
            duration_s=count / self.traits.sample_rate_hz,
            samples=count,
            mean_a=total / count * step_a,
            mean_square_a2=total_of_squares / count * step_a**2,
            minimum_a=(window.minimum - ZERO_CODE) * step_a,
            maximum_a=(window.maximum - ZERO_CODE) * step_a,
            status=_judge(window),
        )

    def _command(self, command: MeterCommand, payload: bytes = b"") -> State:
        return State.decode(self._ask(command, payload))

    def _ask(self, command: MeterCommand, payload: bytes) -> bytes:
        reply = self._conversation.ask(command, payload, timeout_s=_REPLY_TIMEOUT_S)
        if reply.kind != MeterReply.OK or len(reply.payload) != REPLY_BYTES[command]:
            raise Doubt(
                Status.NO_ANSWER,
                f"The FPGA meter answered {command.name} with status {reply.kind} and "
                f"{len(reply.payload)} bytes. Check its USB power, and that no other program has its port.",
            )
        return reply.payload


def _judge(window: CodeSums) -> Status:
    if window.flags & WindowFlags.OVERFLOW:
        return Status.OVERFLOW
    if window.flags & WindowFlags.CUT_OFF:
        return Status.CUT_OFF
    return Status.CLIPPED if window.clipped else Status.OK


class AccumulatorSettings(MeterSettings):
    port: Port
    sample_rate: Annotated[Hertz, AfterValidator(_offered)] = 30e6
    gating: GatingName = "level"

    @contextmanager
    def open(self, context: BenchContext) -> Iterator[Meter]:
        with open_link(self.port, BAUD) as link:
            yield AccumulatorMeter(
                link, context.clock, context.front_end, sample_rate_hz=self.sample_rate, gating=self.gating
            )
