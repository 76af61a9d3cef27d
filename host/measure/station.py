"""Measures one program's points on one bench: every window ends as a trusted row or a flagged one."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, TypeVar

from ..columns import BOOT, TARGET_FAILURES, Status, WindowKey
from ..errors import BenchError
from ..mcu import Setting
from ..protocol.link import Doubt
from ..units import format_quantity
from .bench import Bench
from .config import Config
from .metrology.calibration import Calibration
from .metrology.energy import (
    NominalScale,
    Scale,
    SupplyCircuit,
    WindowEnergy,
    equation_4_energy_j,
    window_energy,
)
from .plan import Point
from .producer import PointResult, label_columns
from .programs import Program
from .protocols import SupplyReading
from .shunt import NOTABLE_DROP, Setpoint, ShuntDrop
from .sleep_check import LIKELY_CAUSES, SleepReading, check_sleep
from .targets.capture import Target, WindowCapture
from .targets.commanded import CommandedTarget
from .targets.free_running import FreeRunningTarget

ATTEMPTS = 3
MIN_SAMPLES = 100
"""Fewer, and where the edges fall between samples is over 1 % of the time."""
MIN_CYCLES_A_CALL = 40
"""About twice what the command loop spends on calling a function that does nothing."""
_SUPPLY_MISMATCH = 0.05
_MOST_UNKNOWN_TAIL = 0.05

# These say something about the setting or the firmware: the target is still in a known state.
_LASTING = {Status.CLIPPED, Status.OVERFLOW, Status.TOO_SHORT, Status.OUT_OF_CALIBRATION}

# A setting that fails now and then must not pass on a second try.
_FINAL = {*TARGET_FAILURES, Status.CURRENT_LIMIT}

_Result = TypeVar("_Result")


@dataclass(frozen=True)
class Window:
    capture: WindowCapture
    energy: WindowEnergy
    setpoint: Setpoint


class Station:
    """A program on a bench. It retries the bench's faults, and judges each window."""

    def __init__(
        self, bench: Bench, program: Program, config: Config, calibration: Calibration | None
    ) -> None:
        self._bench = bench
        self._program = program
        self._config = config
        self._calibration = calibration
        if program.variant:
            self._target: Target = CommandedTarget(
                bench, program, program.variant, config.sweep, self._start_up_v
            )
        else:
            self._target = FreeRunningTarget(bench, program)
        self._failures: dict[WindowKey, Doubt] = {}
        self._unreported: dict[WindowKey, Point] = {}
        self._retries = 0
        self._asleep: SleepReading | None = None

    def load(self) -> None:
        """Makes the target ready for its first window."""
        self.start()
        self.check_sleep()

    def start(self) -> None:
        """Flashes the program and runs its self-test. Raises Doubt if it does not get through."""
        supply_v = max(volts for volts in self._config.sweep.supply if volts <= self._program.mcu.max_supply)
        self._bench.supply.set_voltage(supply_v)
        self._bench.flash(self._program)
        try:
            self._persist(lambda: self._self_test(supply_v), final={Status.WRONG_RESULT, Status.CRASH})
        except Doubt as doubt:
            if doubt.status == Status.CLIPPED:
                raise BenchError(
                    f"The meter clips while the target is asleep or off. {LIKELY_CAUSES} "
                    "Otherwise check the meter's zero, or lower bench.shunt or bench.gain."
                ) from None
            if doubt.status != Status.WRONG_RESULT:
                raise
            raise Doubt(doubt.status, f"{self._program.name} fails its self-test. {doubt}") from None

    def check_sleep(self) -> str:
        """Judges the sleeping current that `start` read, and says what it is. Raises BenchError."""
        if self._asleep is None:
            return "Not read, since a finished image may never sleep."
        board_a = self._config.bench.board_current
        if board_a:
            self._target.warnings.add(
                f"Energies include the board's own loads, stated as {format_quantity(board_a, 'A')}."
            )
        asleep = replace(self._asleep, current_a=self._scale().current_a(self._asleep.current_a))
        return check_sleep(asleep, self._program.mcu, self._bench.meter.traits, board_a)

    def forget(self) -> None:
        """Makes the next window start from power-up. Call it after cutting the target's power."""
        self._target.forget()

    def _self_test(self, supply_v: float) -> None:
        try:
            self._asleep = self._target.check(supply_v)
        except Doubt as doubt:
            if doubt.status in TARGET_FAILURES:  # at no setting of the sweep's, so no row can hold it
                self._target.warnings.add(f"{self._program.name} had a {doubt.status} in its self-test.")
            raise

    def measure(self, point: Point) -> list[PointResult]:
        """Returns the point's row, last. Before it come failed pilots, and an image's further calls."""
        retries_before = self._retries
        try:
            calls = self._calls(point)
        except Doubt as doubt:
            calls = [doubt]
        bench_warnings, overclock = self._bench.take_warnings(), self._bench.take_overclock()
        if overclock and self._program.variant:
            # The row would hold the legal clock that was commanded, and an answer could choose it.
            calls = [Doubt(Status.CLOCK_FAULT, overclock)]
            self._target.forget()
        self._unreported.pop(point.key, None)
        # A power-up's number is the remainder, so that a first call keeps the repeat that was planned.
        step = self._config.sweep.repeats_everywhere
        first, *further = (
            self.result(replace(point, repeat=point.repeat + number * step), call)
            for number, call in enumerate(calls)
        )
        warnings = [*self._program.warnings, *sorted(self._target.warnings), *bench_warnings]
        return [
            *self.take_failures(),
            *further,
            replace(first, retries=self._retries - retries_before, warnings=warnings),
        ]

    def take_failures(self) -> list[PointResult]:
        """Returns a row for each pilot or reference window in which the target failed."""
        points, self._unreported = self._unreported.values(), {}
        return [self.result(point, self._failures[point.key]) for point in points]

    def result(self, point: Point, outcome: Window | Doubt) -> PointResult:
        row = label_columns(self._program, point, self._config.bench.traits.source)
        if isinstance(outcome, Doubt):
            return PointResult(row | {"status": outcome.status.value}, problem=str(outcome))
        self._note_low_pin(point.setting, outcome.energy.pin_v)
        output = outcome.capture.output
        identity = {"curve": row["curve"], **point.columns()}
        return PointResult(row | self._figures(point, outcome), output and identity | output | identity)

    def window(self, point: Point) -> Window:
        """Measures a point's first good window, trying again after a bench's fault. Raises Doubt."""
        return next(call for call in self._calls(point) if isinstance(call, Window))

    def _calls(self, point: Point) -> list[Window | Doubt]:
        calls = self._measure_at(point, self._shunt.setpoint(point))
        if self._shunt.learn(point, _energies(calls)):
            return self._measure_at(point, self._shunt.setpoint(point))
        return calls

    def _measure_at(self, point: Point, setpoint: Setpoint) -> list[Window | Doubt]:
        """Measures a point, unless the target has failed there already. It remembers such a failure."""
        if point.key in self._failures:
            raise self._failures[point.key]
        try:
            return self._persist(lambda: self._attempt(point, setpoint))
        except Doubt as doubt:
            if doubt.status in _FINAL:
                # A copy, since the original's traceback would keep the bench alive.
                self._failures[point.key] = Doubt(doubt.status, str(doubt))
                self._unreported[point.key] = point
            raise

    @cached_property
    def _shunt(self) -> ShuntDrop:
        traits = self._persist(lambda: self._bench.meter.traits)
        return ShuntDrop(self._program, traits, self._measure_pilot, make_up=self._config.bench.make_up_drop)

    def _start_up_v(self, supply_v: float) -> float:
        return self._shunt.start_up_v(supply_v)

    def _measure_pilot(self, pilot: Point, setpoint: Setpoint) -> list[WindowEnergy]:
        try:
            return _energies(self._measure_at(pilot, setpoint))
        except Doubt:
            return []  # a failure is remembered, and the point's own window will meet a bench's trouble

    def _note_low_pin(self, setting: Setting, pin_v: float) -> None:
        if self._config.bench.make_up_drop and pin_v < (1 - NOTABLE_DROP) * setting.supply_v:
            self._target.warnings.add(
                f"At {setting.supply_v:g} V the shunt's drop could not all be made up, so some energies are "
                "those of a lower voltage; see pin_v. Lower bench.shunt, or the supply."
            )

    def _persist(self, action: Callable[[], _Result], final: set[Status] = _FINAL) -> _Result:
        seen: list[Status] = []
        while True:
            try:
                return action()
            except Doubt as doubt:
                is_final = doubt.status in final or (doubt.status in _LASTING and doubt.status in seen)
                if doubt.status not in _LASTING:
                    self._target.forget()
                seen.append(doubt.status)
                if is_final or len(seen) == ATTEMPTS:
                    raise
                self._retries += 1

    def _attempt(self, point: Point, setpoint: Setpoint) -> list[Window | Doubt]:
        """Judges each call. One doubt flags them all, or the dearest could go missing; too short is none."""
        try:
            captures = self._target.capture(point, setpoint.volts)
        except Doubt:
            self._read_supply()  # a supply in current limit is the likelier cause
            raise
        setpoint_v = self._bench.setpoint_v  # a supply has steps of its own
        if self._program.variant:  # otherwise the output is off again by now
            self._check_supply(setpoint_v)
        settings, traits = self._config.bench, self._bench.meter.traits
        tolerance = settings.supply_tolerance
        if tolerance is None:
            tolerance = settings.traits.supply_tolerance
        possible_f = 0.0 if "decoupling" in settings.model_fields_set else settings.traits.most_decoupling_f
        circuit = SupplyCircuit(setpoint_v, tolerance, traits.burden_ohm, settings.decoupling, possible_f)
        calls: list[Window | Doubt] = []
        for capture in captures:
            energy = window_energy(capture.reading, capture.baseline, self._scale(), circuit)
            window = Window(capture, energy, setpoint)
            too_short = _too_short(point, capture) or _hidden_by_decoupling(capture, possible_f)
            if not too_short:
                self._judge(point, window)
            calls.append(too_short or window)
        if isinstance(calls[0], Doubt) and not _energies(calls):
            raise calls[0]
        return calls

    def _scale(self) -> Scale:
        if self._calibration:
            return self._calibration
        if self._config.bench.traits.has_exact_parts:
            return NominalScale(0.0, 0.0)
        traits = self._bench.meter.traits
        return NominalScale(traits.gain_tolerance, traits.step_a / 2)

    def _read_supply(self) -> SupplyReading:
        """Reads the supply. Raises Doubt if it is in current limit."""
        reading = self._bench.supply.read()
        if reading.in_current_limit:
            raise Doubt(
                Status.CURRENT_LIMIT,
                "The supply is in current limit. Look for a short, or raise bench.current_limit.",
            )
        return reading

    def _check_supply(self, setpoint_v: float) -> None:
        measured_v = self._read_supply().measured_v
        if measured_v is not None and abs(measured_v - setpoint_v) > _SUPPLY_MISMATCH * setpoint_v:
            raise BenchError(
                f"The supply gives {measured_v:.3f} V where {setpoint_v:.3f} V was set. "
                "Check its channel, and that nothing else controls it."
            )

    def _judge(self, point: Point, window: Window) -> None:
        reading, baseline = window.capture.reading, window.capture.baseline
        zeroed_a = reading.mean_a - baseline.zero_a
        if zeroed_a - baseline.resting_a < self._bench.meter.traits.step_a / 4:
            raise Doubt(
                Status.NO_CURRENT,
                "The meter shows no more current in the window than at rest. Its input may be AC-coupled "
                "or reversed, or the target powered by another wire. Run `jouletune doctor`.",
            )
        if not self._scale().covers(zeroed_a):
            raise Doubt(
                Status.OUT_OF_CALIBRATION, "The current is above the calibrated range. Calibrate higher."
            )
        threshold_v = self._program.mcu.level(point.setting.core_level).brown_out
        if threshold_v and window.energy.lowest_pin_v < threshold_v:
            raise Doubt(
                Status.BROWN_OUT,
                f"The pin fell to {window.energy.lowest_pin_v:.2f} V, under the supervisor's "
                f"{threshold_v} V. Lower bench.shunt.",
            )

    def _figures(self, point: Point, window: Window) -> dict[str, Any]:
        energy, capture = window.energy, window.capture
        duration_s = energy.duration_s / capture.calls
        energy_j, pin_v, share = energy.energy_j, energy.pin_v, 1.0
        if window.setpoint.is_for_peak:
            # The same charge, at the wanted voltage: what the pin had beyond that was the bench's doing.
            share = min(point.setting.supply_v * energy.current_a * energy.duration_s / energy_j, 1.0)
            energy_j, pin_v = share * energy_j, min(pin_v, point.setting.supply_v)
        random_j, systematic_j = (
            share * u / capture.calls for u in (energy.random_u_j, energy.systematic_u_j)
        )
        if self._config.bench.formula == "equation-4":
            energy_j = equation_4_energy_j(point.setting.supply_v, capture.reading, capture.baseline.zero_a)
        return {
            "status": Status.OK.value,
            "duration_s": duration_s,
            # The clock changes during a boot, so its time is no count of cycles.
            "cycles": None if point.operation == BOOT else round(duration_s * point.setting.frequency_hz),
            "energy_j": energy_j / capture.calls,
            "energy_u_j": (random_j**2 + systematic_j**2) ** 0.5,
            "energy_u_random_j": random_j,
            "energy_u_systematic_j": systematic_j,
            "pin_v": round(pin_v, 5),
            "stack_bytes": capture.stack_bytes,
        }


def _energies(calls: list[Window | Doubt]) -> list[WindowEnergy]:
    return [call.energy for call in calls if isinstance(call, Window)]


def _too_short(point: Point, capture: WindowCapture) -> Doubt | None:
    reading = capture.reading
    cycles_a_call = reading.duration_s * point.setting.frequency_hz / capture.calls
    if cycles_a_call < MIN_CYCLES_A_CALL:
        return Doubt(
            Status.TOO_SHORT,
            f"A call takes only {cycles_a_call:.0f} cycles: the compiler may have removed the work. "
            "Make sure that its result is used.",
        )
    if reading.samples < (needed := round(MIN_SAMPLES * reading.parts**0.5)):
        return Doubt(
            Status.TOO_SHORT,
            f"The window is only {reading.samples} samples long, and {needed} are needed. "
            "Repeat the call inside it with sweep.calls.",
        )
    return None


def _hidden_by_decoupling(capture: WindowCapture, possible_f: float) -> Doubt | None:
    """Doubts a window whose charge unknown capacitors may have given, behind a meter's large sleep shunt."""
    reading = capture.reading
    if possible_f * abs(reading.drop_rise_v) <= _MOST_UNKNOWN_TAIL * abs(reading.mean_a) * reading.duration_s:
        return None
    return Doubt(
        Status.TOO_SHORT,
        "The board's capacitors may have given much of this window's charge. State them as "
        "bench.decoupling, or lengthen the window with sweep.calls.",
    )
