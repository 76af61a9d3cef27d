"""Checked frames, as both the target and the FPGA meter speak them.

A frame is SLIP (RFC 1055) around: sequence number, kind, payload, CRC-16/CCITT-FALSE (high byte first).
The host asks; the device answers once, with the same sequence number and a status as the kind.
"""

from binascii import crc_hqx
from dataclasses import dataclass

from ..columns import Status
from .link import Clock, Doubt, Link

END = 0xC0
MAX_FRAME_BYTES = 1024
"""On the wire, unless longer payloads are expected."""
_END, _ESCAPE, _ESCAPED_END, _ESCAPED_ESCAPE = b"\xc0", b"\xdb", b"\xdb\xdc", b"\xdb\xdd"


@dataclass(frozen=True)
class Frame:
    sequence: int
    kind: int
    payload: bytes = b""

    def encode(self) -> bytes:
        body = bytes([self.sequence, self.kind]) + self.payload
        body += crc_hqx(body, 0xFFFF).to_bytes(2, "big")
        return _END + body.replace(_ESCAPE, _ESCAPED_ESCAPE).replace(_END, _ESCAPED_END) + _END


class FrameDecoder:
    """Finds whole, intact frames in a byte stream. It holds at most one frame's worth of bytes."""

    def __init__(self, max_frame_bytes: int = MAX_FRAME_BYTES) -> None:
        self.max_frame_bytes = max_frame_bytes
        self._unfinished = b""
        self.damaged = 0
        self.stray_bytes = 0
        """Since the last intact frame."""

    def feed(self, data: bytes) -> list[Frame]:
        *finished, rest = (self._unfinished + data).split(_END)
        self._unfinished = rest[: self.max_frame_bytes + 1]
        frames = [_decode(escaped, self.max_frame_bytes) for escaped in finished if escaped]
        self.damaged += frames.count(None)
        intact = [frame for frame in frames if frame is not None]
        self.stray_bytes = len(rest) if intact else self.stray_bytes + len(data)
        return intact


def wire_bytes(payload_bytes: int) -> int:
    """The most that a frame can take: every byte of its body escaped, between two ends."""
    return 2 * (payload_bytes + 4) + 2


def _decode(escaped: bytes, max_frame_bytes: int) -> Frame | None:
    escapes_are_whole = escaped.count(_ESCAPE) == escaped.count(_ESCAPED_END) + escaped.count(_ESCAPED_ESCAPE)
    body = escaped.replace(_ESCAPED_END, _END).replace(_ESCAPED_ESCAPE, _ESCAPE)
    # A message followed by its own CRC leaves a remainder of zero.
    if len(escaped) > max_frame_bytes or len(body) < 4 or not escapes_are_whole or crc_hqx(body, 0xFFFF):
        return None
    return Frame(body[0], body[1], body[2:-2])


class Flood(Doubt):
    """A device sends on and on, and none of it is a reply."""


class Conversation:
    """Requests and their replies on one link. Late replies to earlier requests are passed over."""

    def __init__(self, link: Link, clock: Clock, device: str, longest_reply: int = 0) -> None:
        self._link = link
        self._clock = clock
        self._device = device
        self._decoder = FrameDecoder(max(MAX_FRAME_BYTES, wire_bytes(longest_reply)))
        self._sequence = 0
        self.unanswered = 0
        """How many requests have gone without a reply."""

    def ask(self, kind: int, payload: bytes = b"", *, timeout_s: float, attempts: int = 3) -> Frame:
        """Sends a request and returns its reply. Give `attempts=1` if it must not be carried out twice."""
        damaged_before = self._decoder.damaged
        for _ in range(attempts):
            self._sequence = (self._sequence + 1) % 256
            self._link.write(Frame(self._sequence, kind, payload).encode())
            if reply := self._await_reply(timeout_s):
                return reply
            self.unanswered += 1
        if self._decoder.stray_bytes > self._decoder.max_frame_bytes:
            raise Flood(
                Status.NO_ANSWER,
                f"The {self._device} sent over {self._decoder.max_frame_bytes:,} bytes that are no reply. "
                "Check the baud rate and the wiring, and that nothing else uses its UART.",
            )
        if self._decoder.damaged > damaged_before:
            problem = "sent only damaged frames. Check the baud rate, the ground wire and the logic levels"
        else:
            problem = f"did not answer within {timeout_s:.3g} s. Check its power, its port and the wiring"
        raise Doubt(Status.NO_ANSWER, f"The {self._device} {problem}.")

    def _await_reply(self, timeout_s: float) -> Frame | None:
        deadline = self._clock.now() + timeout_s
        self._decoder.stray_bytes = 0
        # Less than a microsecond may be lost in rounding, and then the clock would never get there.
        while (remaining_s := deadline - self._clock.now()) > 1e-6:
            for frame in self._decoder.feed(self._link.read(remaining_s)):
                if frame.sequence == self._sequence:
                    return frame
            if self._decoder.stray_bytes > self._decoder.max_frame_bytes:
                break
        return None
