"""Serial ports, by name or by pyserial or pyftdi URL."""

import errno
import time
from contextlib import AbstractContextManager, suppress
from importlib import import_module
from typing import Any

import serial
from serial.tools import list_ports

from ...errors import BenchError
from ...protocol.link import Clock, Link

# Changing a port's timeout reconfigures it, so it stays fixed and reads repeat.
_POLL_S = 0.02
_WRITE_TIMEOUT_S = 5
_FTDI_READ_BYTES = 4096
_FTDI_LATENCY_MS = 2


class SerialLink(AbstractContextManager["SerialLink"]):
    """A Link that also has modem lines. As a context manager it closes itself."""

    def __init__(self, port: Any, url: str) -> None:
        self._port = port
        self._url = url

    def __exit__(self, *exception: object) -> None:
        self.close()

    def write(self, data: bytes) -> None:
        try:
            self._port.write(data)
        except OSError as error:
            raise self._gone(error) from None

    def read(self, timeout_s: float) -> bytes:
        deadline = time.monotonic() + timeout_s
        try:
            while True:
                # pyftdi never says how much is waiting, but returns as soon as it has anything.
                size = _FTDI_READ_BYTES if _is_ftdi(self._url) else max(1, self._port.in_waiting)
                data = bytes(self._port.read(size))
                if data or time.monotonic() >= deadline:
                    return data
        except OSError as error:
            raise self._gone(error) from None

    def set_line(self, line: str, asserted: bool) -> None:
        """Asserts or releases `line`, which is "dtr" or "rts"."""
        try:
            setattr(self._port, line, asserted)
        except OSError as error:
            raise BenchError(
                f"Cannot set {line.upper()} on {self._url}: {error}. Use an adapter that has DTR and RTS."
            ) from None

    def set_baud(self, baud: int) -> None:
        try:
            self._port.baudrate = baud
            _fix_latency(self._port, self._url)
        except (OSError, ValueError) as error:
            raise BenchError(f"Cannot set {self._url} to {baud} Bd: {error}. Choose a lower rate.") from None

    def close(self) -> None:
        # Closing may discard what is still queued, such as the command that turns a supply off.
        # An unplugged port fails here in ways that differ by system, and has been reported already.
        for step in (self._port.flush, self._port.close):
            with suppress(Exception):
                step()

    def _gone(self, error: OSError) -> BenchError:
        return BenchError(f"Lost the port {self._url}: {error}. Plug it back in and run the command again.")


def open_link(url: str, baud: int, *, parity: str = "N") -> SerialLink:
    """Opens a port by its name (`COM5`, `/dev/ttyUSB0`), or by a URL such as `ftdi://ftdi:2232h/2`."""
    if _is_ftdi(url):
        import_module("pyftdi.serialext")  # registers the scheme
    # pyserial refuses a write timeout over RFC 2217, where its socket has one already.
    write_timeout_s = None if url.lower().startswith("rfc2217://") else _WRITE_TIMEOUT_S
    try:
        port: Any = serial.serial_for_url(
            url, baud, parity=parity, timeout=_POLL_S, write_timeout=write_timeout_s, exclusive=True
        )
        _fix_latency(port, url)
    except (OSError, ValueError) as error:
        raise BenchError(f"Cannot open {url}: {_explain(url, error)}") from None
    return SerialLink(port, url)


def _fix_latency(port: Any, url: str) -> None:
    """Pins an FTDI port's latency. After a change of rate pyftdi would let it grow to 200 ms."""
    if _is_ftdi(url):
        port.ftdi.set_dynamic_latency(_FTDI_LATENCY_MS, _FTDI_LATENCY_MS, 0)
        port.ftdi.set_latency_timer(_FTDI_LATENCY_MS)


def _is_ftdi(url: str) -> bool:
    return url.lower().startswith("ftdi://")


def _explain(url: str, error: Exception) -> str:
    code = getattr(error, "errno", None)
    if _is_ftdi(url):
        return f"{error}. Check that libusb is installed and that you may use the device."
    if code == errno.EACCES:
        return "permission denied. Join the group that owns it (often dialout), then log in again."
    if code in (errno.EBUSY, errno.EAGAIN) or "PermissionError" in str(error):
        return "it is in use. Close the other program, and give each device its own port."
    if "://" in url:
        return f"{error}. Check the URL."
    present = ", ".join(sorted(port.device for port in list_ports.comports())) or "none"
    reason = "there is no such port" if code == errno.ENOENT else error
    return f"{reason}. Plug the device in and check the port's name. Ports here: {present}."


class Inbox:
    """Reads a link by length or by terminator, for devices that speak no frames of ours."""

    def __init__(self, link: Link, clock: Clock) -> None:
        self._link = link
        self._clock = clock
        self._held = b""

    def take(self, size: int, timeout_s: float) -> bytes:
        """Takes `size` bytes, or fewer if the time runs out."""
        deadline = self._clock.now() + timeout_s
        while len(self._held) < size and self._read_before(deadline):
            pass
        taken, self._held = self._held[:size], self._held[size:]
        return taken

    def take_until(self, terminator: bytes, timeout_s: float) -> bytes | None:
        """What came before the terminator, or None if the time runs out."""
        deadline = self._clock.now() + timeout_s
        while terminator not in self._held:
            if not self._read_before(deadline):
                return None
        taken, self._held = self._held.split(terminator, 1)
        return taken

    def take_until_quiet(self, quiet_s: float, timeout_s: float = 2.0) -> bytes:
        deadline = self._clock.now() + timeout_s
        while self._clock.now() < deadline and (data := self._link.read(quiet_s)):
            self._held += data
        taken, self._held = self._held, b""
        return taken

    def _read_before(self, deadline: float) -> bool:
        remaining_s = deadline - self._clock.now()
        if remaining_s <= 1e-6:
            return False
        self._held += self._link.read(remaining_s)
        return True
