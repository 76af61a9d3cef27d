"""Joulescope JS110 and JS220 through the `joulescope` package, gated by a general-purpose input."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from ...errors import BenchError, import_extra
from ..protocols import Meter, MeterTraits
from .context import BenchContext, GatingName, MeterSettings, OptionalAddress
from .streaming import Block, StreamingMeter

_BUFFER_S = 2  # samples are taken as they come; the default of 30 s costs hundreds of megabytes
_TRIGGER_FIELDS = ("current_lsb", "voltage_lsb")
_EXTERNAL_VREF = 0
_FULL_SCALE_A = 3.0  # what either model carries for long
# By range, as the samples number them: 10 A first and 18 µA last, then "off". Only a JS110 has 2 A.
_FINER_SHUNTS_OHM = (0.11, 1.11, 11.1, 111.0, 1111.0, 0.0)
_SHUNTS_OHM = {"js110": (0.01, 0.01, *_FINER_SHUNTS_OHM), "js220": (0.01, *_FINER_SHUNTS_OHM)}
_START_UP_S = 0.05  # a stream can begin with missing samples and a skipped packet
_LOGGED_LOSSES = ("pkt_index skip", "handle_stream_in_frame", "log drop")


@contextmanager
def _reported(action: str) -> Iterator[None]:
    try:
        yield
    except (RuntimeError, OSError) as error:
        raise BenchError(
            f"Cannot {action} the Joulescope: {error}. Check its USB cable, and close the Joulescope program."
        ) from None


class _LossLog(logging.Handler):
    """A JS110's driver numbers its samples as if none were lost. Only its log tells of a skipped packet."""

    def __init__(self, report: Callable[[], None]) -> None:
        super().__init__(logging.WARNING)
        self._report = report

    def emit(self, record: logging.LogRecord) -> None:
        if record.getMessage().startswith(_LOGGED_LOSSES):
            self._report()


@contextmanager
def _watching_log(report_loss: Callable[[], None]) -> Iterator[None]:
    log, handler = logging.getLogger("jsdrv"), _LossLog(report_loss)
    level, was_disabled = log.level, log.disabled
    log.setLevel(min(log.getEffectiveLevel(), logging.WARNING))
    log.disabled = False
    log.addHandler(handler)
    try:
        yield
    finally:
        log.removeHandler(handler)
        log.setLevel(level)
        log.disabled = was_disabled


class JoulescopeStream:
    def __init__(self, device: Any, trigger_input: int) -> None:
        self._device = device
        self._field = _TRIGGER_FIELDS[trigger_input]
        self._topic = f"s/gpi/{trigger_input}/!data"
        self._receiver: _Receiver | None = None
        self.traits = MeterTraits(
            name=f"Joulescope {device.model.upper()}",
            sample_rate_hz=float(device.output_sampling_frequency),
            full_scale_a=_FULL_SCALE_A,
            step_a=1e-6,  # in the 18 mA range
            burden_ohm=0.0,
            gain_tolerance=0.005,
            needs_zeroing=False,
        )

    def start(self, deliver: Callable[[Block], None]) -> None:
        shunts_ohm = np.array(_SHUNTS_OHM["js110" if self._device.model == "js110" else "js220"])
        start_up_samples = round(_START_UP_S * self.traits.sample_rate_hz)
        self._receiver = _Receiver(self._field, shunts_ohm, start_up_samples, deliver)
        with _reported("start"):
            self._device.stream_process_register(self._receiver)
            self._device.subscribe(self._topic, "pub", self._receiver.check_trigger_message)
            self._device.start()

    def stop(self) -> None:
        receiver, self._receiver = self._receiver, None
        if receiver is not None:
            with _reported("stop"):
                self._device.stream_process_unregister(receiver)
                self._device.stop()
                self._device.unsubscribe(self._topic, receiver.check_trigger_message)

    def report_loss(self) -> None:
        if receiver := self._receiver:
            receiver.report_loss()


class _Receiver:
    """The package's StreamProcessApi. It is called on the USB thread."""

    def __init__(
        self,
        trigger_field: str,
        shunts_ohm: NDArray[np.float64],
        start_up_samples: int,
        deliver: Callable[[Block], None],
    ) -> None:
        self._fields = ["current", "current_range", trigger_field]
        self._shunts_ohm = shunts_ohm
        self._start_up_samples = start_up_samples
        self._deliver = deliver
        self._has_begun = False
        self._next_sample: int | None = None
        self._next_trigger_id: int | None = None
        # The driver tells subscribers apart by identity, and each access makes a new bound method.
        self.check_trigger_message = self._check_trigger_message

    def stream_notify(self, buffer: Any) -> None:
        oldest, end = buffer.sample_id_range
        if self._next_sample is None:
            self._next_sample = oldest + self._start_up_samples
        wanted = self._next_sample
        if end <= wanted:
            return
        self._next_sample = end
        signals = buffer.samples_get(max(wanted, oldest), end, fields=self._fields)["signals"]
        current, ranges, trigger = (np.asarray(signals[field]["value"]) for field in self._fields)
        current_a = current.astype(np.float64)  # NaN where it was lost
        # The target is not started before the first block, so until then a loss hides nothing.
        self._has_begun |= bool(np.isfinite(current_a).all())
        if self._has_begun:
            drop_v = current_a * self._shunts_ohm.take(ranges, mode="clip")
            self._deliver(Block(current_a, trigger != 0, wanted < oldest, drop_v))

    def report_loss(self) -> None:
        if self._has_begun:
            self._deliver(Block(np.empty(0), np.empty(0, np.bool_), gapped=True))

    def _check_trigger_message(self, topic: str, message: dict[str, Any]) -> None:
        """Reports lost logic samples. The buffer fills them with 0, which would pass for a window's end."""
        if self._next_trigger_id is not None and message["sample_id"] > self._next_trigger_id:
            self.report_loss()
        self._next_trigger_id = message["sample_id"] + 8 * len(message["data"]) * message["decimate_factor"]


class JoulescopeSettings(MeterSettings):
    serial_number: OptionalAddress = None
    trigger: Literal[0, 1] = 0
    """The general-purpose input."""
    gating: GatingName = "level"
    logic_level: Literal["1.8V", "2.1V", "2.5V", "2.7V", "3.0V", "3.3V", "3.6V", "5.0V"] = "1.8V"
    """Of a JS110's inputs. A JS220's follow its Vref pin."""

    @contextmanager
    def open(self, context: BenchContext) -> Iterator[Meter]:
        device = self._find()
        with _reported("open"):
            device.parameter_set("buffer_duration", _BUFFER_S)
            device.open()
        try:
            with _reported("set up"):
                if device.model == "js110":
                    device.parameter_set("io_voltage", self.logic_level)
                    device.parameter_set(_TRIGGER_FIELDS[self.trigger], f"gpi{self.trigger}")
                else:
                    device.publish("c/gpio/vref", _EXTERNAL_VREF)
                    device.parameter_set("sampling_frequency", 1_000_000)
            stream = JoulescopeStream(device, self.trigger)
            with _watching_log(stream.report_loss):
                yield StreamingMeter(stream, context.clock, self.gating)
        finally:
            with suppress(RuntimeError, OSError):  # unplugged, and reported already
                device.close()

    def _find(self) -> Any:
        package = import_extra("joulescope", "joulescope")
        with _reported("look for"):
            present = package.scan(config="auto")
        wanted = (self.serial_number or "").lstrip("0")
        found = [device for device in present if wanted in ("", device.serial_number.lstrip("0"))]
        if len(found) != 1:
            raise BenchError(
                f"Expected one Joulescope{f' numbered {self.serial_number}' if wanted else ''}, and found: "
                f"{', '.join(map(str, present)) or 'none'}. Plug it in, or choose one with `serial_number`."
            )
        return found[0]
