"""A target that runs jouletune's command loop.

Cutting its power for every zero reading would cost a start-up each time. So the true zero is read once
for each supply, the current of the sleeping chip is found from it, and sleep then stands in for zero.
"""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cached_property

from ...columns import BOOT, Status
from ...mcu import Setting
from ...protocol.board import RESET_ADVICE
from ...protocol.frames import Flood
from ...protocol.link import Doubt
from ...protocol.runner import Runner, input_seed
from ...toolchain import Variant
from ..bench import Bench
from ..config import SweepSettings
from ..metrology.energy import mean_uncertainty_a
from ..plan import Point
from ..programs import Program
from ..protocols import MeterReading
from ..sleep_check import SleepReading
from .capture import (
    DISCHARGE_S,
    REST_SAMPLE_S,
    WindowCapture,
    bracket,
    missing_trigger,
    sample_at_rest,
    sample_unpowered,
    trusted,
)

_PARK_HZ = 1e6
_BROWN_OUT_ADVICE = "The target browned out. Raise the supply, or lower the clock."
_QUESTIONS = 3
"""Rounds of asking a silent target, each with its own retries, before the link is ruled out."""
_SETTLE_S = 0.005
"""The firmware finishes its reply and falls asleep, and the decoupling capacitor catches up."""


class CommandedTarget:
    """Gets windows by sending commands.

    `start_up_v` gives, for a supply, the set-point that lets the chip start through the shunt.
    """

    def __init__(
        self,
        bench: Bench,
        program: Program,
        variant: Variant,
        sweep: SweepSettings,
        start_up_v: Callable[[float], float],
    ) -> None:
        self.warnings: set[str] = set()
        self._bench = bench
        self._program = program
        self._variant = variant
        self._sweep = sweep
        self._start_up_v = start_up_v
        self._power_up_cause: int | None = None
        """The reset cause that the chip gave when it was last powered, if it answered."""
        self._has_clock = False
        self._is_armed = False
        self._start_up_stack_bytes: int | None = None
        self._supply_v: float | None = None
        self._setting: Setting | None = None
        self._parked: list[tuple[int, MeterReading | None]] = []
        self._resting: list[tuple[int, MeterReading | None]] = []

    @cached_property
    def _runner(self) -> Runner:
        bench, program = self._bench, self._program
        return Runner(bench.link, bench.clock, program.mcu, program.image, self._variant)

    def forget(self) -> None:
        self._supply_v = self._setting = None

    def check(self, supply_v: float) -> SleepReading:
        with self._explaining_silence():
            self._power_up(supply_v)
            asleep = self._read_sleep(supply_v)
            self._self_test(supply_v)
            return asleep

    def capture(self, point: Point, setpoint_v: float) -> list[WindowCapture]:
        with self._explaining_silence():
            return [self._capture(point, setpoint_v)]

    def _read_sleep(self, supply_v: float) -> SleepReading:
        """Reads the parked chip. A meter that needs zeroing has done so already, at power-up."""
        terms = self._parked
        if not self._bench.meter.traits.needs_zeroing:
            terms = [(1, trusted(self._bench.meter.sample(REST_SAMPLE_S)))]
        return SleepReading(replace(self._parking, supply_v=supply_v), *_signed_sum(terms))

    def _self_test(self, supply_v: float) -> None:
        # The fastest clock that is safe at any supply.
        slowest = self._program.mcu.levels[0].limits[0]
        self._bench.supply.set_voltage(self._start_up_v(supply_v))
        self._runner.set_clock(self._program.mcu.setting(slowest.supply, slowest.frequency))
        seed = input_seed(self._sweep.seed, 0)
        self._runner.seed(seed)
        self._start_up_stack_bytes = self._bench.take_stack_bytes()
        for operation, given in self._variant.self_tests(seed):
            self._runner.run(operation, given)
            self._runner.check(operation, given)

    def _capture(self, point: Point, setpoint_v: float) -> WindowCapture:
        if self._supply_v != point.setting.supply_v:
            self._power_up(point.setting.supply_v)
        unanswered = self._runner.board.unanswered
        self._enter(point.setting, setpoint_v)
        seed = input_seed(self._sweep.seed, point.repeat)
        if point.operation != BOOT:
            self._runner.seed(seed)
        if self._runner.board.unanswered > unanswered:  # a repeated request works after a brown-out too
            cause = self._runner.board.identify().reset_cause
            if cause != self._power_up_cause and cause in self._program.mcu.brown_out_causes:
                raise Doubt(Status.BROWN_OUT, _BROWN_OUT_ADVICE)
        before = self._sample(f"before {point.key}")
        self._bench.take_stack_bytes()
        self._bench.meter.arm()
        self._is_armed = True
        if point.operation == BOOT:
            calls, output = 1, None
            self._runner.boot(point.setting)
            readings = self._collect()
        else:
            given, calls = self._runner.make_input(point.operation, seed), self._sweep.calls
            self._runner.run(point.operation, given, calls)
            try:
                readings = self._collect()
            except Doubt:
                self._runner.check(point.operation, given)  # the meter's trouble must not hide a wrong result
                raise
            output = self._runner.check(point.operation, given)
        after = self._sample(f"after {point.key}")
        reading = _joined(readings) if self._program.has_own_window else _only(readings)
        depths = filter(None, (self._start_up_stack_bytes, self._bench.take_stack_bytes()))
        baseline = bracket(before, after, *self._resting_current())
        return WindowCapture(reading, baseline, calls, output, max(depths, default=None))

    def _collect(self) -> list[MeterReading]:
        self._is_armed = False
        return self._bench.meter.collect()

    def _enter(self, setting: Setting, setpoint_v: float) -> None:
        if self._setting != setting:
            self._setting = None
            self._park(setting.supply_v)
            parked = self._sample(f"parked for {setting}")
            self._bench.supply.set_voltage(setpoint_v)
            if not self._runner.set_clock(setting) and self._program.mcu.clock.reference:
                self.warnings.add(
                    "The target's crystal does not run. Its clock, and so each cycle count, can be "
                    f"{self._program.mcu.clock.tolerance:.1%} off."
                )
            self._resting = [(-1, parked), (1, self._sample(f"resting at {setting}"))]
            self._setting = setting
        self._bench.supply.set_voltage(setpoint_v)

    def _power_up(self, supply_v: float) -> None:
        self.forget()
        self._power_up_cause, self._has_clock = None, False
        zero = sample_unpowered(self._bench, "zero")
        self._bench.supply.set_voltage(self._start_up_v(supply_v))
        self._power_up_cause = self._runner.identify().reset_cause
        self._park(supply_v)
        self._has_clock = True
        self._parked = [(-1, zero), (1, self._sample(f"parked at {supply_v}"))]
        self._supply_v = supply_v

    @property
    def _parking(self) -> Setting:
        """A slow clock on the lowest core level, which is safe at any supply."""
        mcu = self._program.mcu
        return mcu.setting(mcu.levels[0].min_supply_v, max(_PARK_HZ, mcu.clock.minimum))

    def _park(self, supply_v: float) -> None:
        self._runner.set_clock(self._parking)
        self._bench.supply.set_voltage(supply_v)

    def _resting_current(self) -> tuple[float, float]:
        """Finds the sleep current and its uncertainty, from readings too close in time for drift."""
        return _signed_sum(self._parked + self._resting)

    def _sample(self, label: str) -> MeterReading | None:
        self._bench.clock.sleep(_SETTLE_S)
        return sample_at_rest(self._bench, f"{self._program.name} {label}")

    @contextmanager
    def _explaining_silence(self) -> Iterator[None]:
        self._is_armed = False
        try:
            yield
        except Doubt as doubt:
            is_open = self._end_window()
            # A target that has not answered since it was powered tells nothing about a setting.
            if doubt.status in (Status.NO_ANSWER, Status.TARGET_RESET) and self._power_up_cause is not None:
                raise self._explain(doubt, is_open) from None
            raise

    def _explain(self, doubt: Doubt, window_is_open: bool) -> Doubt:
        """Tells a hang, a reset and a brown-out from a frame that was lost on the way."""
        if self._bench.supply.read().in_current_limit:
            return doubt
        if window_is_open:
            return self._hang(doubt)
        for _ in range(_QUESTIONS):
            try:
                return self._reset_or_lost_frame(doubt)
            except Doubt as silence:
                if silence.status != Status.NO_ANSWER:
                    raise
        # A request whose last byte was lost runs late, so the supply may have tripped during the questions.
        if self._bench.supply.read().in_current_limit:
            return doubt
        return self._hang(doubt) if self._answers_after_a_power_cut() else doubt

    def _end_window(self) -> bool:
        """Stops a meter that a failed run left armed. Tells whether its window was still open."""
        with suppress(Doubt):
            readings = self._collect() if self._is_armed else []
            return bool(readings) and readings[-1].status == Status.CUT_OFF
        return False

    def _reset_or_lost_frame(self, doubt: Doubt) -> Doubt:
        cause = self._runner.board.identify().reset_cause
        is_low_supply = cause in self._program.mcu.brown_out_causes
        if self._has_clock:
            # With a seed, a chip refuses to run only if it has lost its clock.
            self._runner.seed(self._runner.current_seed or input_seed(self._sweep.seed, 0))
            has_reset = self._runner.board.has_reset()
        else:
            has_reset = cause != self._power_up_cause
        if has_reset and is_low_supply:
            return Doubt(Status.BROWN_OUT, _BROWN_OUT_ADVICE)
        if has_reset:
            return Doubt(Status.TARGET_RESET, RESET_ADVICE)
        if doubt.status == Status.TARGET_RESET:
            return Doubt(Status.NO_ANSWER, "A damaged frame overwrote the target's result. Check its wiring.")
        return doubt

    def _answers_after_a_power_cut(self) -> bool:
        """Tells whether the link is sound, so that the silence was the target's."""
        supply, setpoint_v = self._bench.supply, self._bench.setpoint_v
        supply.switch_off()
        self._bench.clock.sleep(DISCHARGE_S)
        supply.set_voltage(self._start_up_v(setpoint_v))
        with suppress(Doubt):
            self._runner.identify()
            return True
        return False

    def _hang(self, doubt: Doubt) -> Doubt:
        if isinstance(doubt, Flood):
            cause = "floods the UART. Look for an endless loop, and print nothing inside the window"
        else:
            cause = (
                "did not finish in time. Look for an endless loop or a failed assertion, or raise "
                "max_cycles in its workload.toml"
            )
        return Doubt(Status.HANG, f"{self._program.name} {cause}.")


def _signed_sum(terms: list[tuple[int, MeterReading | None]]) -> tuple[float, float]:
    """Adds and subtracts the readings that were taken. Returns the current and its uncertainty."""
    taken = [(sign, reading) for sign, reading in terms if reading]
    return (
        sum(sign * reading.mean_a for sign, reading in taken),
        math.hypot(*(mean_uncertainty_a(reading) for _, reading in taken)),
    )


def _joined(readings: list[MeterReading]) -> MeterReading:
    """Adds up the windows that a function or the firmware's own pin opened during one operation."""
    if not readings:
        raise Doubt(Status.NO_TRIGGER, "The operation opened no window. Check 'trigger' or 'function'.")
    samples = sum(trusted(reading).samples for reading in readings)

    def mean(value: Callable[[MeterReading], float]) -> float:
        return sum(value(reading) * reading.samples for reading in readings) / max(samples, 1)

    return MeterReading(
        duration_s=sum(reading.duration_s for reading in readings),
        samples=samples,
        mean_a=mean(lambda reading: reading.mean_a),
        mean_square_a2=mean(lambda reading: reading.mean_square_a2),
        minimum_a=min(reading.minimum_a for reading in readings),
        maximum_a=max(reading.maximum_a for reading in readings),
        drop_rise_v=sum(reading.drop_rise_v for reading in readings),
        filtered_out_a=mean(lambda reading: reading.filtered_out_a),
        parts=len(readings),
    )


def _only(readings: list[MeterReading]) -> MeterReading:
    if not readings:
        raise missing_trigger()
    if len(readings) > 1:
        raise Doubt(
            Status.EXTRA_TRIGGER,
            f"The trigger rose {len(readings)} times for one call. Check its wire for noise, and the ground.",
        )
    return trusted(readings[0])
