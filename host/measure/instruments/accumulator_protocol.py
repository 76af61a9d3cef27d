"""What the host and the FPGA meter say to each other. docs/protocols.md is the reference."""

from dataclasses import dataclass
from enum import IntEnum, IntFlag
from struct import Struct

BAUD = 500_000
VERSION = 1
MAGIC = b"ACC"
CODES = 1024
ZERO_CODE = 512
COUNT_BITS = 40
FIFO_DEPTH = 256
RATES_MSPS = (20, 30)
MAX_REQUEST_PAYLOAD = 8

IDENTITY = Struct("<3sBBH")
"""Magic, version, bits of the sample count, depth of the FIFO."""


class MeterCommand(IntEnum):
    IDENTIFY = 1
    CONFIGURE = 2
    ARM = 3
    SAMPLE = 4
    STATUS = 5
    STOP = 6
    FETCH = 7


class MeterReply(IntEnum):
    OK = 0
    UNKNOWN_COMMAND = 1
    BAD_ARGUMENT = 2
    NO_SUCH_WINDOW = 3


class Gating(IntEnum):
    LEVEL = 0
    PULSES = 1


class Mode(IntEnum):
    IDLE = 0
    WATCHING = 1
    TIMED = 2
    STOPPED = 3


class WindowFlags(IntFlag):
    OVERFLOW = 1
    CUT_OFF = 2


_STATE = Struct("<BB?IHH")
_WINDOW_FIELD_BYTES = (1, 2, 2, 5, 5, 7, 8)


@dataclass(frozen=True)
class State:
    """The reply to every command but IDENTIFY and FETCH, as things stand once it is carried out."""

    mode: int
    gating: int
    trigger: bool
    sample_rate_hz: int
    stored: int
    lost: int

    def encode(self) -> bytes:
        return _STATE.pack(*vars(self).values())

    @classmethod
    def decode(cls, payload: bytes) -> "State":
        return cls(*_STATE.unpack(payload))


@dataclass
class CodeSums:
    """Sums over the raw codes of one window."""

    flags: int = 0
    minimum: int = CODES - 1
    maximum: int = 0
    samples: int = 0
    clipped: int = 0
    total: int = 0
    total_of_squares: int = 0

    def encode(self) -> bytes:
        fields = zip(vars(self).values(), _WINDOW_FIELD_BYTES, strict=True)
        return b"".join(value.to_bytes(size, "little") for value, size in fields)

    @classmethod
    def decode(cls, payload: bytes) -> "CodeSums":
        values = []
        for size in _WINDOW_FIELD_BYTES:
            values.append(int.from_bytes(payload[:size], "little"))
            payload = payload[size:]
        return cls(*values)


REPLY_BYTES = dict.fromkeys(MeterCommand, _STATE.size) | {
    MeterCommand.IDENTIFY: IDENTITY.size,
    MeterCommand.FETCH: sum(_WINDOW_FIELD_BYTES),
}
