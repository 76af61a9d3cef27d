"""Walks a bench before a sweep, in the order in which its parts depend on each other."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Literal

from ..columns import Status
from ..document import Displayed
from ..errors import BenchError, JouletuneError
from ..protocol.board import VERSION, CommandLoop
from ..protocol.link import Doubt
from ..units import format_quantity
from .bench import Bench, open_bench
from .calibrating import load_calibration
from .metrology.energy import spread_a
from .plan import Plan
from .station import Station
from .targets.capture import DISCHARGE_S, sample_unpowered

_MAX_ZERO = 0.05
"""Of full scale. The AD9215's own offset is up to 2 % of its span, which is twice full scale."""
_MAX_PEAK = 0.9
_TRIGGER_TROUBLE = (Status.NO_TRIGGER, Status.EXTRA_TRIGGER, Status.CUT_OFF)


@dataclass(frozen=True)
class Check:
    name: str
    outcome: Literal["ok", "failed", "skipped"]
    detail: str
    """What was found. For a failure, the fix too."""


@dataclass(frozen=True)
class Diagnosis(Displayed):
    healthy: bool
    source: str
    checks: list[Check]


def check_bench(plan: Plan) -> Iterator[Check]:
    with open_bench(plan.config, plan.max_supply_v) as bench:
        walk, failed = _Walk(plan, bench), set[str]()
        for name, needs, step in walk.steps():
            if blocked := [other for other in needs if other in failed]:
                failed.add(name)
                yield Check(name, "skipped", f"Needs '{blocked[0]}'.")
                continue
            try:
                yield Check(name, "ok", step())
            except JouletuneError as error:
                failed.add(name)
                yield Check(name, "failed", str(error))


class _Walk:
    """The steps of a check-up, on the config's quickest program. Each returns what it found, or raises."""

    def __init__(self, plan: Plan, bench: Bench) -> None:
        self._plan = plan
        self._bench = bench
        legal = dict.fromkeys(point.variant for point in plan.points)
        self._program = min((plan.programs[name] for name in legal), key=lambda program: program.cycle_bound)
        points = [
            point
            for point in plan.points
            if (point.variant, point.operation) == (self._program.name, self._program.steady_operation)
        ]
        self._top = max(points, key=lambda point: (point.setting.frequency_hz, point.setting.supply_v))
        # Fast enough not to keep the user waiting, and on the core level that draws least.
        self._gentle = min(
            points, key=lambda point: (point.setting.core_level or 0, -point.setting.frequency_hz)
        )
        self._station = Station(bench, self._program, plan.config, None)
        self._trouble: Doubt | None = None

    def steps(self) -> list[tuple[str, tuple[str, ...], Callable[[], str]]]:
        commanded = self._program.variant is not None
        return [
            ("calibration", (), self._calibration),
            ("supply", (), self._supply),
            ("meter", (), self._meter),
            *([("target port", (), self._target_port)] if commanded else []),
            ("zero", ("supply", "meter"), self._zero),
            ("firmware", ("supply", "meter", "target port"), self._firmware),
            ("sleep", ("firmware",), self._station.check_sleep),
            *([("power path", ("firmware",), self._power_path)] if commanded else []),
            ("trigger", ("firmware",), self._trigger),
            ("coupling", ("trigger",), self._coupling),
            ("headroom", ("coupling",), self._headroom),
        ]

    def _calibration(self) -> str:
        if calibration := load_calibration(self._plan.config.bench):
            return f"Made on {calibration.created:%Y-%m-%d} for these settings."
        return "None is named, so the meter's nominal scale is used."

    def _supply(self) -> str:
        self._bench.supply.set_voltage(self._top.setting.supply_v)
        self._bench.clock.sleep(DISCHARGE_S)
        reading = self._bench.supply.read()
        if reading.in_current_limit:
            raise BenchError("It is in current limit. Look for a short, or raise bench.current_limit.")
        return f"On, at {reading.measured_v or self._bench.setpoint_v:.3f} V."

    def _meter(self) -> str:
        traits = self._bench.meter.traits
        return (
            f"{traits.name}: {format_quantity(traits.sample_rate_hz, 'S/s', 5)}, "
            f"{format_quantity(traits.full_scale_a, 'A')} full scale."
        )

    def _target_port(self) -> str:
        stale = self._bench.link.read(0.01)
        return f"Open, with {len(stale)} stray bytes waiting." if stale else "Open."

    def _zero(self) -> str:
        reading, traits = sample_unpowered(self._bench, "zero"), self._bench.meter.traits
        if reading is None:
            return "The meter keeps its own."
        found = f"It reads {format_quantity(reading.mean_a, 'A')} with the supply off"
        if abs(reading.mean_a) > _MAX_ZERO * traits.full_scale_a:
            raise BenchError(f"{found}. Check the amplifier's bias, and the converter's offset-binary strap.")
        if spread_a(reading) < traits.step_a / 4:
            raise BenchError(
                f"{found}, with too little noise for averaging to beat the size of a code. "
                "Check the converter's clock and data wires, or raise the gain."
            )
        return f"{found}, with {spread_a(reading) / traits.step_a:.1f} codes of noise."

    def _firmware(self) -> str:
        self._station.start()
        if self._program.variant is None:
            return f"{self._program.name} is flashed. A finished image cannot be asked which chip it is on."
        identity = CommandLoop(self._bench.link, self._bench.clock).identify()
        crystal = "runs" if identity.crystal_runs else "does not run"
        return (
            f"Chip ID {identity.device_id:#06x}, protocol {VERSION}, {self._program.name} passes its "
            f"self-test. The crystal {crystal}."
        )

    def _power_path(self) -> str:
        self._bench.supply.switch_off()
        self._station.forget()
        self._bench.clock.sleep(DISCHARGE_S)
        try:
            CommandLoop(self._bench.link, self._bench.clock).identify()
        except Doubt:
            return "The target stops when the supply is off."
        raise BenchError(
            "The target answers with the supply off, so its debugger or UART feeds it past the meter. "
            "Unplug the debugger, open the board's power jumper, and put 1 kohm or a buffer in the RX line."
        )

    def _trigger(self) -> str:
        try:
            duration_s = self._station.window(self._gentle).energy.duration_s
        except Doubt as doubt:
            if doubt.status in _TRIGGER_TROUBLE:
                raise
            self._trouble = doubt
            return "Seen."
        return f"One window of {format_quantity(duration_s, 's')}."

    def _coupling(self) -> str:
        if self._trouble and self._trouble.status == Status.NO_CURRENT:
            raise BenchError(
                "The reading does not rise in the window. A stock OpenADC is AC-coupled: fit the DC front "
                "end of its wiring page. Otherwise check the shunt's polarity and the power path."
            )
        if self._trouble and self._trouble.status != Status.CLIPPED:
            raise self._trouble
        return "The meter passes DC."

    def _headroom(self) -> str:
        peak_a = self._station.window(self._top).energy.peak_a
        full_scale_a = self._bench.meter.traits.full_scale_a
        found = (
            f"{format_quantity(peak_a, 'A')} at {format_quantity(self._top.setting.frequency_hz, 'Hz')} is "
            f"{peak_a / full_scale_a:.0%} of full scale."
        )
        if peak_a > _MAX_PEAK * full_scale_a:
            raise BenchError(f"{found} Lower bench.shunt or bench.gain, to leave room for peaks.")
        return found
