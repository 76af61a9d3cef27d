"""SCPI conversations, over VISA or over any serial link."""

import math
import re
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from typing import Annotated

from pydantic import Field

from ...errors import BenchError, import_extra
from ...protocol.link import Clock, Link
from ...settings import Settings
from .context import ADDRESS, OptionalAddress, Port
from .links import Inbox, SerialLink, open_link

_TIMEOUT_S = 5.0


class ScpiAddress(Settings):
    port: Port
    """A VISA resource (`USB0::...::INSTR`), a serial port, or a URL such as `socket://HOST:5025`."""
    baud: Annotated[int, Field(gt=0), ADDRESS] = 9600
    visa_library: OptionalAddress = None


class Scpi:
    """Sends commands and reads their replies, a line each. Threads may share it."""

    def __init__(self, link: Link, clock: Clock, device: str, pause_s: float = 0.0) -> None:
        self._link = link
        self._inbox = Inbox(link, clock)
        self._clock = clock
        self._device = device
        self._pause_s = pause_s
        self._lock = threading.RLock()
        self.in_step = True
        """False once a query was left unanswered: the next line to come may belong to it."""

    def write(self, command: str) -> None:
        with self._lock:
            self._link.write(command.encode("ascii") + b"\n")
            self._clock.sleep(self._pause_s)

    def query(self, command: str) -> str:
        with self._lock:
            if self.in_step:
                self.in_step = False
                self.write(command)
                if (line := self._inbox.take_until(b"\n", _TIMEOUT_S)) is not None:
                    self.in_step = True
                    return line.decode("ascii", errors="replace").strip()
        raise BenchError(
            f"The {self._device} did not answer {command}. Check its cable, its port and its remote settings."
        )

    def number(self, command: str, field: int = 0) -> float:
        reply = self.query(command)
        with suppress(ValueError, IndexError):
            text = reply.split(",")[field].strip()
            value = int(text, 16) if text.lower().startswith("0x") else float(text)
            if math.isfinite(value):
                return value
        raise BenchError(
            f"The {self._device} answered {command} with {reply[:60]!r}, not a number. Check the driver."
        )

    def check_errors(self) -> None:
        reply = self.query("SYST:ERR?")
        if not re.match(r"[+-]?0+(?!\d)", reply):
            raise BenchError(
                f"The {self._device} reports {reply[:100]!r}. Check the channel, limits and driver."
            )


class _VisaLink:
    def __init__(self, address: ScpiAddress) -> None:
        visa = import_extra("pyvisa", "visa")
        self._name = address.port
        self._visa = visa
        # pyvisa-py raises RuntimeError when a HiSLIP peer hangs up.
        self._faults: tuple[type[Exception], ...] = (visa.Error, OSError, ValueError, RuntimeError)
        try:
            manager = visa.ResourceManager(address.visa_library or "")
            self._resource = manager.open_resource(
                address.port, read_termination="\n", timeout=_TIMEOUT_S * 1000
            )
            if address.port.upper().startswith("ASRL"):
                self._resource.baud_rate = address.baud
        except Exception as error:  # pyvisa-py raises plain Exception too
            raise self._failure("open", error) from None

    def write(self, data: bytes) -> None:
        try:
            self._resource.write_raw(data)
        except self._faults as error:
            raise self._failure("write to", error) from None

    def read(self, timeout_s: float) -> bytes:
        try:
            return bytes(self._resource.read_raw())
        except self._faults as error:
            if getattr(error, "error_code", None) == self._visa.constants.StatusCode.error_timeout:
                return b""
            raise self._failure("read from", error) from None

    def close(self) -> None:
        with suppress(*self._faults):
            self._resource.close()

    def _failure(self, action: str, error: Exception) -> BenchError:
        reason = str(error).strip().partition("\n")[0].rstrip(".")
        return BenchError(f"Cannot {action} {self._name}: {reason}. Check the cable and the resource's name.")


@contextmanager
def open_scpi(address: ScpiAddress, clock: Clock, device: str, pause_s: float = 0.0) -> Iterator[Scpi]:
    is_visa = "::" in address.port and "://" not in address.port
    link: _VisaLink | SerialLink = _VisaLink(address) if is_visa else open_link(address.port, address.baud)
    with closing(link):
        yield Scpi(link, clock, device, pause_s)
