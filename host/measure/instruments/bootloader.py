"""The UART bootloader of the MSP430 5xx and 6xx. TI's SLAU319 describes it."""

from binascii import crc_hqx
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal

from ...errors import BenchError
from ...protocol.link import Clock
from ...toolchain import Image
from ...toolchain.image import as_binfile
from .context import BenchContext, Flasher, FlasherSettings, Port
from .links import Inbox, SerialLink, open_link

_WRITE, _PASSWORD, _MASS_ERASE, _CRC, _BAUD = 0x10, 0x11, 0x15, 0x16, 0x52
_HEADER, _DATA, _MESSAGE = 0x80, 0x3A, 0x3B
_ENTRY_BAUD = 9600
_BAUD_CODES = {9600: 2, 19200: 3, 38400: 4, 57600: 5, 115200: 6}
_BLOCK_BYTES = 256
_ERASED = 0xFF
_ATTEMPTS = 3
_EDGE_S = 0.01
_START_S = 0.25
_TURNAROUND_S = 0.002  # it needs 1.2 ms after its reply before it listens again
_TIMEOUT_S = 2.0
_MESSAGES = {
    1: "the flash did not take the data",
    2: "the flash controller failed",
    3: "the supply changed during the write",
    4: "it is locked",
    5: "the password is wrong",
    6: "bytes cannot be written there",
    7: "it does not know the command",
    8: "the packet is too long",
}


class _TransferError(BenchError):
    """The line failed, not the chip: starting again may work."""


def encode_packet(payload: bytes) -> bytes:
    crc = crc_hqx(payload, 0xFFFF)
    return bytes([_HEADER]) + len(payload).to_bytes(2, "little") + payload + crc.to_bytes(2, "little")


class Bootloader:
    def __init__(self, link: SerialLink, clock: Clock, settings: "BootloaderSettings") -> None:
        self._link = link
        self._clock = clock
        self._settings = settings
        self._inbox = Inbox(link, clock)
        self._has_answered = False

    def flash(self, image: Image) -> None:
        # The bootloader writes only whole words.
        chunks = as_binfile(image.segments).segments.chunks(
            _BLOCK_BYTES, alignment=2, padding=bytes([_ERASED])
        )
        blocks = [(address, bytes(data)) for address, data in chunks]
        # A block must not be written twice without an erase, so a retry starts from the top.
        for attempts_left in reversed(range(_ATTEMPTS)):
            try:
                self._program(blocks)
                break
            except _TransferError:
                if not attempts_left:
                    raise
        self.reset()

    def reset(self) -> None:
        self._drive(("test", False), ("reset", False), ("reset", True))
        self._clock.sleep(_START_S)

    def _program(self, blocks: list[tuple[int, bytes]]) -> None:
        self._enter()
        self._command("erase", bytes([_MASS_ERASE]))
        # The password is the vector table, which is now blank.
        self._command("unlock", bytes([_PASSWORD] + [_ERASED] * 32))
        if self._settings.baud != _ENTRY_BAUD:
            self._send(bytes([_BAUD, _BAUD_CODES[self._settings.baud]]))
            self._link.set_baud(self._settings.baud)
        for address, data in blocks:
            self._command(f"write at {address:#x}", bytes([_WRITE]) + address.to_bytes(3, "little") + data)
        for address, data in blocks:
            request = bytes([_CRC]) + address.to_bytes(3, "little") + len(data).to_bytes(2, "little")
            if self._command(f"check {address:#x}", request) != crc_hqx(data, 0xFFFF).to_bytes(2, "little"):
                raise BenchError(
                    f"The flash differs from the image in the {len(data)} bytes at {address:#x}. "
                    "Check that the image is for this chip, and that the supply is steady."
                )

    def _enter(self) -> None:
        self._link.set_baud(_ENTRY_BAUD)
        # Two rising edges on TEST during reset, and TEST still high when reset ends.
        self._drive(("test", False), ("reset", False), ("test", True), ("test", False), ("test", True))
        self._drive(("reset", True), ("test", False))
        self._inbox.take_until_quiet(_START_S)

    def _drive(self, *steps: tuple[str, bool]) -> None:
        settings = self._settings
        reset_line, test_line = ("rts", "dtr") if settings.swap_lines else ("dtr", "rts")
        wiring = {"reset": (reset_line, settings.invert_reset), "test": (test_line, settings.invert_test)}
        for pin, high in steps:
            line, inverted = wiring[pin]
            self._link.set_line(line, high == inverted)  # an adapter drives an asserted line low
            self._clock.sleep(_EDGE_S)

    def _send(self, payload: bytes) -> None:
        self._clock.sleep(_TURNAROUND_S)
        self._link.write(encode_packet(payload))
        acknowledgement = self._inbox.take(1, _TIMEOUT_S)
        if not acknowledgement and self._has_answered:
            raise _TransferError(
                "The bootloader stopped answering. Check the target's power, or lower the baud rate."
            )
        if not acknowledgement:
            # SYS10 wants TEST low for under 15 µs between its pulses; a USB adapter takes far longer.
            raise _TransferError(
                "The bootloader does not answer. On an F543xA or F541xA before revision F, no serial "
                "adapter can start it (erratum SYS10): use the mspdebug flasher with a probe. Otherwise "
                "check the target's power, that the adapter is on the bootloader's pins (P1.1 and P1.2 on "
                "an F5438A), and the invert and swap settings."
            )
        self._has_answered = True
        if acknowledgement != b"\0":
            raise _TransferError(
                f"The bootloader refused a packet with code 0x{acknowledgement.hex()}. "
                "Check the ground wire and the logic levels, or lower the baud rate."
            )

    def _command(self, action: str, payload: bytes) -> bytes:
        self._send(payload)
        header = self._inbox.take(3, _TIMEOUT_S)
        rest = self._inbox.take(int.from_bytes(header[1:], "little") + 2, _TIMEOUT_S)
        reply = rest[:-2]
        if len(reply) < 2 or header + rest != encode_packet(reply) or reply[0] not in (_DATA, _MESSAGE):
            raise _TransferError(
                "The bootloader's reply was damaged. Check the ground wire, or lower the baud rate."
            )
        if reply[0] == _MESSAGE and reply[1]:
            reason = _MESSAGES.get(reply[1], f"status {reply[1]}")
            raise BenchError(
                f"The bootloader could not {action}: {reason}. "
                "Check that the image is for this chip, and that the supply is steady."
            )
        return reply[1:]


class BootloaderSettings(FlasherSettings):
    """A serial adapter on the bootloader's pins. By default DTR goes to RST and RTS to TEST, uninverted."""

    port: Port
    baud: Literal[9600, 19200, 38400, 57600, 115200] = 9600
    invert_reset: bool = False
    invert_test: bool = False
    swap_lines: bool = False

    @contextmanager
    def open(self, context: BenchContext) -> Iterator[Flasher]:
        # The port stays open, since its lines hold RST high and TEST low while the target is measured.
        with open_link(self.port, _ENTRY_BAUD, parity="E") as link:
            bootloader = Bootloader(link, context.clock, self)
            bootloader.reset()
            yield bootloader.flash
