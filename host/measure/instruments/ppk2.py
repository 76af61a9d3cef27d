"""Nordic's Power Profiler Kit II, as a meter and, if wanted, as the supply too.

The commands are those of Nordic's own Power Profiler application.
"""

import re
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from itertools import cycle
from typing import Annotated

from pydantic import BeforeValidator, Field
from serial.tools import list_ports

from ...errors import BenchError, InputError
from ...protocol.link import Link
from ...settings import Seconds
from ..protocols import Meter, MeterTraits, Supply, SupplyReading
from .context import BenchContext, GatingName, MeterSettings, OptionalAddress, SupplySettings
from .links import Inbox, open_link
from .power import guard, on_any_exit
from .ppk2_samples import SampleDecoder, calibration_constants
from .streaming import Block, StreamingMeter

_USB_ID = (0x1915, 0xC00A)
_BAUD = 115200  # USB ignores it
_START, _STOP, _POWER, _VOLTAGE, _MODE, _METADATA = 0x06, 0x07, 0x0C, 0x0D, 0x11, 0x19
_AMMETER, _SOURCE = 1, 2
_LOWEST_MV, _HIGHEST_MV = 800, 5000
_QUIET_S = 0.05
_BLOCK_BYTES = 4096
_DEAF_S = 70.0
"""Some kits are said to ignore requests for a minute after a program has closed them."""


class _SilentError(BenchError):
    """Nothing on this port answers as a PPK2 does."""


class Ppk2:
    """Both a supply's Output and a SampleStream."""

    step_v = 0.001

    def __init__(self, link: Link, context: BenchContext, port: str) -> None:
        self.port = port
        self.is_supply = False
        self.trigger_bit = 0
        self._link = link
        self._context = context
        self._inbox = Inbox(link, context.clock)
        self._reader: threading.Thread | None = None
        self._stopping = threading.Event()
        self._failure: BenchError | None = None
        self._halt_stream()  # an earlier program may have left it running
        metadata = self._read_metadata()
        self._constants = calibration_constants(metadata)
        if any(metadata.get(f"R{index}") != ohms for index, ohms in enumerate(self._constants["R"])):
            context.notify("This PPK2 stores no value for a shunt, so a typical one is used. Calibrate it.")
        self._supply_v = metadata.get("VDD", 3000) / 1000
        self.traits = MeterTraits(
            name="Nordic PPK2",
            sample_rate_hz=100e3,
            full_scale_a=1.0,
            step_a=5e-6,  # in the range of a running MCU, 0.5 to 5 mA
            burden_ohm=0.0,
            gain_tolerance=0.10,
            needs_zeroing=False,
        )

    def become_supply(self) -> None:
        self.is_supply = True
        self.switch(False)
        self._send(_MODE, _SOURCE)

    def become_ammeter(self) -> None:
        self.switch(False)
        self._send(_MODE, _AMMETER)
        # Closing the switch in source mode would put the PPK2's own voltage on the target.
        if self._read_metadata().get("MODE", _AMMETER) != _AMMETER:
            raise BenchError("The PPK2 did not change to ampere mode. Plug it in again.")
        self.switch(True)

    def set_limits(self, current_limit_a: float, max_supply_v: float) -> None:
        """Does nothing: it has neither an adjustable current limit nor a voltage trip."""

    def set_level(self, setpoint_v: float) -> None:
        millivolts = round(setpoint_v * 1000)
        if not _LOWEST_MV <= millivolts <= _HIGHEST_MV:
            raise BenchError(f"A PPK2 works from 0.8 to 5 V, not at {setpoint_v:g} V. Change the supply.")
        self._send(_VOLTAGE, *millivolts.to_bytes(2, "big"))
        self._supply_v = setpoint_v

    def switch(self, on: bool) -> None:
        self._send(_POWER, on)

    def read(self) -> SupplyReading:
        return SupplyReading(None, in_current_limit=False)

    def start(self, deliver: Callable[[Block], None]) -> None:
        # As an ammeter it must still be told the voltage.
        if (setpoint_v := self._context.setpoint_v) and setpoint_v != self._supply_v:
            self.set_level(setpoint_v)
        decoder = SampleDecoder(self._constants, self._supply_v, self.trigger_bit)
        self._stopping.clear()
        self._send(_START)
        self._reader = threading.Thread(target=self._read_stream, args=(decoder, deliver), daemon=True)
        self._reader.start()

    def stop(self) -> None:
        if self._reader is None:
            return
        self._stopping.set()
        self._reader.join()
        self._reader, failure, self._failure = None, self._failure, None
        if failure:
            raise failure
        self._halt_stream()

    def _read_stream(self, decoder: SampleDecoder, deliver: Callable[[Block], None]) -> None:
        try:
            while not self._stopping.is_set():
                # numpy's cost is per call, so USB's small packets are gathered first.
                if block := decoder.decode(self._inbox.take(_BLOCK_BYTES, _QUIET_S)):
                    deliver(block)
        except BenchError as error:
            self._failure = error

    def _halt_stream(self) -> None:
        self._send(_STOP)
        self._inbox.take_until_quiet(_QUIET_S)

    def _read_metadata(self) -> dict[str, float]:
        self._send(_METADATA)
        text = self._inbox.take_until(b"END", timeout_s=2.0)
        if text is None:
            raise _SilentError(
                f"No PPK2 answers on {self.port}. Plug it in again, and close Nordic's program. "
                "Without `port`, both of its ports are tried."
            )
        self._inbox.take_until_quiet(_QUIET_S)
        metadata = {}
        for name, value in re.findall(r"(\w+): *(\S+)", text.decode("ascii", errors="replace")):
            with suppress(ValueError):
                metadata[name.upper()] = float(value)
        return metadata

    def _send(self, *values: int) -> None:
        self._link.write(bytes(values))


def _find_ports() -> list[str]:
    found = [port for port in list_ports.comports() if (port.vid, port.pid) == _USB_ID]
    if not found:
        raise BenchError("No PPK2 is plugged in. Use its USB DATA/POWER socket, and switch it on.")
    if len({port.serial_number for port in found}) > 1:
        names = ", ".join(sorted(port.device for port in found))
        raise BenchError(f"Several PPK2s are plugged in ({names}). Give the one to use as `port`.")
    # Recent firmware adds a shell on a second port. On macOS the two have one location.
    return [port.device for port in sorted(found, key=lambda port: (port.location or "", port.device))]


@contextmanager
def _connect(port: str | None, context: BenchContext) -> Iterator[Ppk2]:
    """Takes the port that answers. As in Nordic's application, the kit is never reset."""
    names = [port] if port else _find_ports()
    deadline = context.clock.now() + _DEAF_S
    for attempt, name in enumerate(cycle(names)):
        if attempt == len(names):
            context.notify(f"The PPK2 does not answer yet. Asking again for up to {_DEAF_S:.0f} s.")
        with open_link(name, _BAUD) as link:
            try:
                device = Ppk2(link, context, name)
            except _SilentError:
                if context.clock.now() > deadline:
                    raise
                continue
            yield device
            return


@contextmanager
def _shared_ppk2(port: str | None, context: BenchContext) -> Iterator[Ppk2]:
    with context.share("ppk2", lambda: _connect(port, context)) as device:
        if port not in (None, device.port):
            raise InputError(f"One PPK2 cannot be on both {device.port} and {port}. Give a single port.")
        yield device


class Ppk2SupplySettings(SupplySettings):
    port: OptionalAddress = None
    settle: Seconds = 0.3

    @contextmanager
    def open(self, context: BenchContext) -> Iterator[Supply]:
        with _shared_ppk2(self.port, context) as device:
            device.become_supply()
            with guard(device, context, self.settle) as supply:
                yield supply


def _without_letter(pin: object) -> object:
    return pin.strip().upper().removeprefix("D") if isinstance(pin, str) else pin


class Ppk2MeterSettings(MeterSettings):
    port: OptionalAddress = None
    trigger: Annotated[int, Field(ge=0, le=7), BeforeValidator(_without_letter)] = 0
    """The logic input, "D0" to "D7"."""
    gating: GatingName = "level"

    @contextmanager
    def open(self, context: BenchContext) -> Iterator[Meter]:
        with (
            _shared_ppk2(self.port, context) as device,
            nullcontext() if device.is_supply else on_any_exit(lambda: device.switch(False)),
        ):
            device.trigger_bit = self.trigger
            if not device.is_supply:
                device.become_ammeter()
            try:
                yield StreamingMeter(device, context.clock, self.gating)
            finally:
                device.stop()
