"""A reader for simulated tags: frames and selection (ISO/IEC 14443-3 type A), and blocks (ISO/IEC 14443-4).

Nothing disturbs a simulated field, so the reader never asks twice: a fault is the tag's, and is raised."""

from collections.abc import Sequence
from functools import reduce
from operator import xor
from typing import Protocol

from .air import LinkError, TagReply

REQA, WUPA = 0x26, 0x52
SELECTS = (0x93, 0x95, 0x97)
HLTA = b"\x50\x00"
_RATS_FOR_256_BYTES = b"\xe0\x80"
_SAK_CASCADE = 0x04
_LEVEL_BYTES = 5
_I_BLOCK, _CHAINED, _R_ACK, _S_WTX = 0x02, 0x10, 0xA2, 0xF2
_FRAME_BYTES = (16, 24, 32, 40, 48, 64, 96, 128, 256)
_FRAMING_BYTES = 3

# In carrier cycles. During selection a reply's delay follows from the request's last bit.
SELECTION_DELAYS = (1172, 1236)
_MOST_LATE = 5
_ACTIVATION_WAIT = 65_536
_WAIT_UNIT = 4096
_LONGEST_WAIT = _WAIT_UNIT << 14


def with_crc(data: bytes) -> bytes:
    remainder = 0x6363
    for byte in data:
        remainder ^= byte
        for _ in range(8):
            remainder = remainder >> 1 ^ (0x8408 if remainder & 1 else 0)
    return data + remainder.to_bytes(2, "little")


def frame_bits(data: bytes) -> list[int]:
    """Each byte's bits, lowest first, and its odd parity."""
    return [(byte | (~byte.bit_count() & 1) << 8) >> bit & 1 for byte in data for bit in range(9)]


def frame_bytes(bits: Sequence[int | None]) -> bytes:
    data = bytes(_number(bits[start : start + 8]) for start in range(0, len(bits), 9))
    if frame_bits(data) != list(bits):
        raise LinkError("The tag's reply has a wrong parity or a broken byte. Check its modem.")
    return data


def _number(bits: Sequence[int | None]) -> int:
    return sum(1 << place for place, bit in enumerate(bits) if bit)


class Air(Protocol):
    """A `Field`, or what stands in for one."""

    def exchange(self, bits: Sequence[int], timeout_cycles: int) -> TagReply | None: ...


class Reader:
    def __init__(self, field: Air) -> None:
        self.field = field
        self._block_number, self._frame_bytes, self._wait = 0, 0, 0

    def request(self, command: int = REQA) -> list[int | None] | None:
        """Returns the bits of the tags' ATQA, or None if there is no tag."""
        return self._exchange_on_time(frame_bits(bytes([command]))[:7])

    def select(self) -> bytes:
        """Selects a tag after `request`, and returns its UID. Where UIDs collide, the one with a 1 wins."""
        uid = b""
        for select in SELECTS:
            level = self._resolve(select)
            sak = self._exchange_on_time(frame_bits(with_crc(bytes([select, 0x70, *level]))))
            if not self._checked(sak)[0] & _SAK_CASCADE:
                return uid + level[:4]
            uid += level[1:4]
        raise LinkError("The tag's UID has more than three levels. Check its firmware.")

    def activate(self) -> bytes:
        """Starts ISO-DEP after `select`, and returns the ATS."""
        ats = self.exchange(_RATS_FOR_256_BYTES, _ACTIVATION_WAIT)
        has_ta, has_tb = ats[1] >> 4 & 1, ats[1] >> 5 & 1
        self._block_number = 0
        self._frame_bytes = _FRAME_BYTES[ats[1] & 0x0F]
        self._wait = _WAIT_UNIT << (ats[2 + has_ta] >> 4 if has_tb else 4)
        return ats

    def command(self, message: bytes) -> bytes:
        """Sends a command after `activate`, and returns the response."""
        most = self._frame_bytes - _FRAMING_BYTES
        while len(message) > most:
            self._exchange_blocks(_I_BLOCK | _CHAINED, message[:most], _R_ACK)
            message = message[most:]
        block = self._exchange_blocks(_I_BLOCK, message, _I_BLOCK)
        response = block[1:]
        while block[0] & _CHAINED:
            block = self._exchange_blocks(_R_ACK, b"", _I_BLOCK)
            response += block[1:]
        return response

    def exchange(self, data: bytes, timeout_cycles: int) -> bytes:
        """A frame each way, with the CRC added and taken off."""
        reply = self.field.exchange(frame_bits(with_crc(data)), timeout_cycles)
        return self._checked(reply.bits if reply else None)

    def _exchange_blocks(self, kind: int, content: bytes, expected: int) -> bytes:
        block = self.exchange(bytes([kind | self._block_number, *content]), self._wait)
        while block[0] == _S_WTX:
            block = self.exchange(block, min(self._wait * (block[1] & 0x3F), _LONGEST_WAIT))
        if block[0] & ~(_CHAINED if expected == _I_BLOCK else 0) != expected | self._block_number:
            raise LinkError(f"The tag sent the block {block.hex()} out of turn. Check its firmware.")
        self._block_number ^= 1
        return block

    def _resolve(self, select: int) -> bytes:
        """One cascade level's bytes. `known` counts parity bits too, as they go through the air."""
        known: list[int] = []
        while True:
            whole_bytes, tail_bits = divmod(len(known), 9)
            head = frame_bits(bytes([select, (2 + whole_bytes) << 4 | tail_bits]))
            bits = [*known, *(self._exchange_on_time(head + known) or [])]
            if len(bits) != 9 * _LEVEL_BYTES:
                raise LinkError("The tag did not complete its UID in time. Check its firmware.")
            if None not in bits:
                break
            count = bits.index(None) + 1
            chosen = [*bits[: count - 1], 1]
            known = frame_bits(bytes(_number(chosen[start : start + 8]) for start in range(0, count, 9)))
            if count % 9 == 8:  # a whole byte goes with its parity
                count += 1
            known = known[:count]
        level = frame_bytes(bits)
        if reduce(xor, level):
            raise LinkError("The tag's UID has a wrong check byte. Check its firmware.")
        return level

    def _exchange_on_time(self, bits: Sequence[int]) -> list[int | None] | None:
        due = SELECTION_DELAYS[bits[-1]]
        reply = self.field.exchange(bits, 2 * due)
        if reply and not due <= reply.delay_cycles <= due + _MOST_LATE:
            raise LinkError(
                f"The tag replied after {reply.delay_cycles} cycles instead of {due}. Check its firmware."
            )
        return reply.bits if reply else None

    def _checked(self, bits: Sequence[int | None] | None) -> bytes:
        if bits is None:
            raise LinkError("The tag did not reply in time. Check its firmware, and the size of its RAM.")
        data = frame_bytes(bits)
        if len(data) < _FRAMING_BYTES or with_crc(data[:-2]) != data:
            raise LinkError("The tag's reply has a wrong CRC. Check its firmware.")
        return data[:-2]
