"""The host's side of the target protocol (docs/protocols.md)."""

import struct
from dataclasses import dataclass
from enum import IntEnum

from ..columns import Status
from ..errors import BenchError
from ..mcu import Setting
from .frames import MAX_FRAME_BYTES, Conversation, wire_bytes
from .link import Clock, Doubt, Link

BAUD = 9600
VERSION = 1
_IDENTITY = struct.Struct("<BHHBB8s")
_CRYSTAL_RUNS = 0x01
_EXCHANGE_S = 1.5
"""A frame of MAX_FRAME_BYTES at 9600 Bd, a short one back, and the USB bridge's delay."""
_START_UP_S = 3.0
"""The firmware is deaf until its crystal runs or is given up."""


class Command(IntEnum):
    IDENTIFY = 1
    SET_CLOCK = 2
    SEED = 3
    RUN = 4
    READ = 5
    BOOT = 6
    CLOCK_REGISTER = 7


RESET_ADVICE = "The target has reset. Check its supply and its reset pin."
_NOT_READY = 3
_REFUSALS = {
    _NOT_READY: (Status.TARGET_RESET, RESET_ADVICE),
    4: (Status.BROWN_OUT, "The target finds its supply too low for the core level. Raise the supply."),
    5: (Status.CLOCK_FAULT, "The target's clock did not lock. Check its crystal."),
    6: (
        Status.WRONG_RESULT,
        "The workload reported a failure, failed an assert, or called abort or exit. Mend the firmware, "
        "or raise heap_bytes if malloc ran out.",
    ),
}


@dataclass(frozen=True)
class Identity:
    device_id: int
    reset_cause: int
    crystal_runs: bool
    core_level: int
    build_id: bytes


class CommandLoop:
    """The host's end of a board's command loop. Time-outs follow the cycles that a command may take."""

    def __init__(self, link: Link, clock: Clock, buffer_bytes: int = 0) -> None:
        self._conversation = Conversation(link, clock, "target", buffer_bytes)
        self._buffer_bytes = buffer_bytes

    @property
    def unanswered(self) -> int:
        return self._conversation.unanswered

    def identify(self) -> Identity:
        """Asks what the board is and runs. It waits long enough for one that has just been powered."""
        reply = self._ask(Command.IDENTIFY, attempts=3 + round(_START_UP_S / _EXCHANGE_S))
        if len(reply) != _IDENTITY.size or reply[0] != VERSION:
            raise BenchError(
                f"The target's firmware does not speak protocol version {VERSION}. "
                "Flash an image from this release of jouletune."
            )
        _, device_id, reset_cause, flags, core_level, build_id = _IDENTITY.unpack(reply)
        return Identity(device_id, reset_cause, bool(flags & _CRYSTAL_RUNS), core_level, build_id)

    def set_clock(self, setting: Setting) -> bool:
        """Sets the clock and the core level. Returns whether the clock is locked to the crystal."""
        self._send_clock_registers(setting)
        flags = self._ask(Command.SET_CLOCK, _clock_request(setting))
        return bool(int.from_bytes(flags, "little") & _CRYSTAL_RUNS)

    def seed(self, seed: bytes, work_s: float) -> None:
        self._ask(Command.SEED, seed, work_s)

    def run(self, operation: int, given: bytes, calls: int, work_s: float) -> None:
        """Returns once the window has closed. Never repeated here: that would open a second window."""
        request = struct.pack("<BH", operation, calls) + given
        self._ask(Command.RUN, request, work_s + _further_transfer_s(len(request)), attempts=1)

    def read_result(self) -> bytes:
        return self._ask(Command.READ, work_s=_further_transfer_s(self._buffer_bytes))

    def has_reset(self) -> bool:
        """Whether it has lost its clock or its seed, told by how it refuses a run of no calls."""
        reply = self._conversation.ask(Command.RUN, bytes(3), timeout_s=_EXCHANGE_S)
        return reply.kind == _NOT_READY

    def boot(self, setting: Setting) -> None:
        self._send_clock_registers(setting)
        self._ask(Command.BOOT, _clock_request(setting), _START_UP_S, attempts=1)

    def _send_clock_registers(self, setting: Setting) -> None:
        """Sends the setting's registers one at a time: a longer request would overwrite the last result."""
        for index, value in enumerate(setting.sent):
            self._ask(Command.CLOCK_REGISTER, struct.pack("<BH", index, value))

    def _ask(self, command: Command, payload: bytes = b"", work_s: float = 0, attempts: int = 3) -> bytes:
        reply = self._conversation.ask(command, payload, timeout_s=_EXCHANGE_S + work_s, attempts=attempts)
        if reply.kind in _REFUSALS:
            raise Doubt(*_REFUSALS[reply.kind])
        if reply.kind:
            raise BenchError(
                f"The target refused {command.name} with {len(payload)} bytes (status {reply.kind}). "
                "Check that the workload's buffer holds its input, and that the board runs this image."
            )
        return reply.payload


def _further_transfer_s(payload_bytes: int) -> float:
    """What a long payload can take beyond an ordinary exchange, at ten bits a byte."""
    return max(0, wire_bytes(payload_bytes) - MAX_FRAME_BYTES) * 10 / BAUD


def _clock_request(setting: Setting) -> bytes:
    return struct.pack("<BH", setting.core_level or 0, setting.clock_setting)
