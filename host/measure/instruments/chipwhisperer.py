"""ChipWhisperer Lite, Pro and Husky. Their input is AC-coupled, so they time a window and show its shape.

For energy, a DC ammeter is read again and again while the scope says that the trigger is high.
"""

import math
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from typing import Annotated, Any, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, model_validator

from ...columns import Status
from ...errors import BenchError, InputError, import_extra
from ...protocol.link import Clock, Doubt, WallClock
from ...settings import Amperes, Ohms, Share
from ..protocols import Meter, MeterReading, MeterTraits
from .context import BenchContext, MeterSettings, OptionalAddress
from .scpi import ScpiAddress, open_scpi
from .scpi_supplies import SOURCE_METER
from .streaming import CurrentSums

_TRIGGER_PIN = 3  # TIO4
_COUNTER_WRAP = 1 << 32
_POLL_S = 0.002
_DEFAULT_RATE_HZ = 4 * 7.37e6
_RATE_SETTLES_S = 0.6  # NewAE gives 0.5 s


@dataclass(frozen=True)
class ScopeWindow:
    duration_s: float
    shape: NDArray[np.int64]
    """The converter's codes from the window's start. They follow changes of current, not its level."""
    shape_rate_hz: float

    def cycles(self, frequency_hz: float) -> int:
        """The window's length in cycles, which is as exact as `frequency_hz`, the CPU's clock."""
        return round(self.duration_s * frequency_hz)


@contextmanager
def _reported() -> Iterator[None]:
    try:
        yield
    except Exception as error:  # the package raises OSError, Warning and libusb's own errors
        reason = str(error).strip().partition("\n")[0].rstrip(".")
        raise BenchError(
            f"The ChipWhisperer failed: {reason}. Check its USB cable and permissions."
        ) from None


class Scope:
    """Times a window on TIO4, and captures its shape."""

    def __init__(self, scope: Any, clock: Clock) -> None:
        self._scope = scope
        with _reported():
            scope.default_setup(verbose=False)
            # The default set-up drives these, which would feed the target past the shunt.
            scope.io.tio1 = scope.io.tio2 = "high_z"
            scope.io.hs2 = None
            scope.adc.timeout = 0.2  # `window` is called once the window is over
            # A Lite or Pro counts its clock, and the package keeps the first count that it is asked for.
            clock.sleep(_RATE_SETTLES_S)
            self.rate_hz = float(scope.clock.adc_freq)
        if not math.isclose(self.rate_hz, _DEFAULT_RATE_HZ, rel_tol=0.01):
            raise BenchError(
                f"The ChipWhisperer's clock runs at {self.rate_hz / 1e6:.1f} MHz, not "
                f"{_DEFAULT_RATE_HZ / 1e6:.1f} MHz: it has not locked. Plug it in again."
            )

    def arm(self) -> None:
        with _reported():
            # Only a rising edge of the arm bit clears the counter, and only a capture lowers that bit.
            self._scope.sc.arm(False)
            self._scope.arm()

    def trigger_is_high(self) -> bool:
        with _reported():
            return bool(self._scope.io.tio_states[_TRIGGER_PIN])

    def window(self, about_s: float = 0.0) -> ScopeWindow | None:
        """The window since `arm`, or None if there was none.

        The scope's counter wraps after 146 s. For a longer window, give its length to within a minute.
        """
        still_high = self.trigger_is_high()
        with _reported():
            failed = self._scope.capture()
            count = int(self._scope.adc.trig_count)
            shape = None if failed else np.array(self._scope.get_last_trace(as_int=True), np.int64)
        if still_high:
            raise Doubt(Status.CUT_OFF, "The trigger is still high. Check the wire to TIO4.")
        if shape is None:
            return None
        if count < 0:
            raise BenchError("This ChipWhisperer cannot time its trigger. Update its firmware.")
        count += _COUNTER_WRAP * max(0, round((about_s * self.rate_hz - count) / _COUNTER_WRAP))
        return ScopeWindow(count / self.rate_hz, shape[:count], self.rate_hz)


@contextmanager
def open_scope(serial_number: str | None = None, clock: Clock | None = None) -> Iterator[Scope]:
    package = import_extra("chipwhisperer", "chipwhisperer")
    with _reported():
        scope = package.scope(sn=serial_number)
    try:
        yield Scope(scope, clock or WallClock())
    finally:
        with suppress(BenchError), _reported():
            scope.dis()


class _Watch(threading.Thread):
    """Keeps the ammeter's readings that began and ended with the trigger high."""

    def __init__(self, scope: Scope, measure_current: Callable[[], float], clock: Clock) -> None:
        super().__init__(daemon=True)
        self._scope = scope
        self._measure_current = measure_current
        self._clock = clock
        self._ending = threading.Event()
        self._failure: BenchError | None = None
        self.sums = CurrentSums()
        self.rises = 0
        self.high_s = 0.0

    def run(self) -> None:
        was_high, rose_at = False, 0.0
        current_a: float | None = None
        try:
            while not self._ending.is_set():
                high = self._scope.trigger_is_high()
                if high and not was_high:
                    self.rises += 1
                    rose_at = self._clock.now()
                if high and current_a is not None:
                    self.sums.add(np.array([current_a]))
                    self.high_s = self._clock.now() - rose_at
                was_high, current_a = high, self._measure_current() if high else None
                self._ending.wait(_POLL_S)
        except BenchError as error:
            self._failure = error

    def finish(self) -> None:
        self._ending.set()
        self.join()
        if self._failure:
            raise self._failure


class ScopeWithAmmeter:
    def __init__(
        self, scope: Scope, measure_current: Callable[[], float], clock: Clock, traits: MeterTraits
    ) -> None:
        self._scope = scope
        self._measure_current = measure_current
        self._clock = clock
        self._watch: _Watch | None = None
        self._readings: list[MeterReading] = []
        self.traits = traits

    def arm(self) -> None:
        self.stop()
        self._readings = []
        if self._scope.trigger_is_high():
            raise Doubt(Status.CUT_OFF, "The trigger is high before the window. Check the wire to TIO4.")
        self._scope.arm()
        self._watch = _Watch(self._scope, self._measure_current, self._clock)
        self._watch.start()

    def collect(self) -> list[MeterReading]:
        watch = self._watch
        self.stop()
        if watch is None or (window := self._scope.window(watch.high_s)) is None:
            return self._readings
        if watch.rises > 1:
            raise Doubt(
                Status.EXTRA_TRIGGER, f"The trigger rose {watch.rises} times. Check the wire to TIO4."
            )
        if not watch.sums.samples:
            raise Doubt(
                Status.TOO_SHORT,
                "The window ended before the ammeter had finished a reading. Repeat the call inside it.",
            )
        self._readings = [self._reading(watch.sums, window.duration_s)]
        return self._readings

    def sample(self, duration_s: float) -> MeterReading:
        self.stop()
        sums, end = CurrentSums(), self._clock.now() + duration_s
        while not sums.samples or self._clock.now() < end:
            sums.add(np.array([self._measure_current()]))
        return self._reading(sums, duration_s)

    def stop(self) -> None:
        watch, self._watch = self._watch, None
        if watch is not None:
            watch.finish()

    def _reading(self, sums: CurrentSums, duration_s: float) -> MeterReading:
        return replace(sums.reading(self.traits), duration_s=duration_s)


class AmmeterSettings(ScpiAddress):
    """A SCPI multimeter in series with the supply."""

    range: Annotated[Amperes, Field(gt=0)] = 0.01
    burden: Ohms
    """Its resistance on that range, from its data sheet."""


class ChipWhispererSettings(MeterSettings):
    serial_number: OptionalAddress = None
    ammeter: AmmeterSettings | None = None
    supply_is_ammeter: bool = False
    """The supply is a Keithley source meter, which measures the current itself."""
    accuracy: Share = 0.01
    """Of the mean current. It must cover what the ammeter misses between its readings."""

    @model_validator(mode="after")
    def _has_one_ammeter(self) -> Self:
        if self.supply_is_ammeter and self.ammeter is not None:
            raise ValueError("only one meter can read the current. Remove ammeter or supply_is_ammeter.")
        if not self.supply_is_ammeter and self.ammeter is None:
            raise ValueError(
                "a ChipWhisperer cannot measure energy alone: its input is AC-coupled, so it sees changes of "
                "current but not the steady current. Add one DC meter: either a [bench.meter.ammeter] table "
                "for a SCPI multimeter, or supply_is_ammeter = true with a Keithley supply."
            )
        return self

    @contextmanager
    def open(self, context: BenchContext) -> Iterator[Meter]:
        with ExitStack() as stack:
            if self.ammeter is not None:
                measure_current = stack.enter_context(_open_multimeter(self.ammeter, context.clock))
                full_scale_a, burden_ohm = self.ammeter.range, self.ammeter.burden
            elif SOURCE_METER in context.devices:
                measure_current = context.devices[SOURCE_METER].measure_current
                full_scale_a, burden_ohm = context.current_limit_a, 0.0
            else:
                raise InputError(
                    "supply_is_ammeter needs a keithley-2400 or keithley-2450 as the supply; others read "
                    "current too coarsely. Use one, or add a [bench.meter.ammeter] table."
                )
            scope = stack.enter_context(open_scope(self.serial_number, context.clock))
            traits = MeterTraits(
                name="ChipWhisperer with a DC ammeter",
                sample_rate_hz=scope.rate_hz,
                full_scale_a=full_scale_a,
                step_a=full_scale_a * 1e-5,
                burden_ohm=burden_ohm,
                gain_tolerance=self.accuracy,
                needs_zeroing=False,
            )
            meter = ScopeWithAmmeter(scope, measure_current, context.clock, traits)
            stack.callback(meter.stop)
            yield meter


@contextmanager
def _open_multimeter(settings: AmmeterSettings, clock: Clock) -> Iterator[Callable[[], float]]:
    with open_scpi(settings, clock, "multimeter") as scpi:
        scpi.write("*CLS")
        scpi.write(f"CONF:CURR:DC {settings.range:g}")
        scpi.check_errors()
        yield lambda: scpi.number("READ?")
