"""A firmware image in memory."""

from bisect import bisect_right
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

import bincopy

MAX_CONTENT_BYTES = 4 << 20
MAX_SEGMENTS = 65_536
ADDRESS_LIMIT = 1 << 32
AVR_OTHER_MEMORIES = range(0x810000, 0x860000)
"""Where the AVR's tools put EEPROM, fuses, lock bits and signatures. They are neither flash nor RAM."""

Segment = tuple[int, bytes]


class Malformed(Exception):
    """What is wrong with a file's content. Whoever knows the file's name turns it into an InputError."""


@dataclass(frozen=True)
class Function:
    name: str
    address: int
    size: int


@dataclass(frozen=True)
class Image:
    path: Path
    sha256: str
    """Of the file."""
    segments: list[Segment] = field(repr=False)
    """What is programmed, by address, with neighbours joined."""
    ram_bytes: int | None = None
    """Static RAM, without the stack. Only an ELF file tells."""
    machine: str | None = None
    """The ELF header's architecture in lower case, such as "msp430"."""
    device: str | None = None
    core: str | None = None
    """The chip and its kind of CPU, such as "atmega128" and "avr51", where the ELF file tells."""
    build_id: bytes | None = None
    compiler: str | None = None
    stack_floor: int | None = None
    """The lowest address that the stack may reach."""
    stack_top: int | None = None
    """The stack pointer in a Cortex-M's vector table."""
    variant: str | None = None
    trigger: str | None = None
    """The variant's name and its pin, in an ELF file that jouletune built."""
    functions: list[Function] = field(default_factory=list, repr=False)
    """By address. They do not overlap."""
    symbols: Mapping[str, int] = field(default_factory=dict, repr=False)
    warnings: str = field(default="", repr=False)
    """What the compiler printed."""

    @property
    def flash_segments(self) -> list[Segment]:
        # A HEX file names no architecture, but no other microcontroller's flash starts there.
        other = AVR_OTHER_MEMORIES if self.machine in ("avr", None) else ()
        return [segment for segment in self.segments if segment[0] not in other]

    @property
    def flash_bytes(self) -> int:
        return sum(len(content) for _, content in self.flash_segments)

    @property
    def takes_commands(self) -> bool:
        """Whether jouletune built it with the command loop, which a wrapped `main` may leave out."""
        is_left_out = "__wrap_main" in self.symbols and "main" not in self.symbols
        return self.build_id is not None and not is_left_out

    def function_at(self, address: int) -> str | None:
        index = bisect_right(self.functions, address, key=lambda function: function.address) - 1
        if index >= 0 and address < self.functions[index].address + self.functions[index].size:
            return self.functions[index].name
        return None


def join_segments(pieces: Iterable[Segment]) -> list[Segment]:
    """Sorts the pieces, and joins neighbours."""
    kept, total = set[Segment](), 0
    for address, content in pieces:
        total += len(content)
        if total > MAX_CONTENT_BYTES:
            raise Malformed(f"it programs over {MAX_CONTENT_BYTES >> 20} MiB, the limit for an image")
        if not 0 <= address <= ADDRESS_LIMIT - len(content):
            raise Malformed(f"the data at {address:#x} lies beyond 32 address bits")
        if content:
            kept.add((address, content))
    if not kept:
        raise Malformed("it holds nothing to program")
    joined: list[tuple[int, bytearray]] = []
    end = -1
    for address, content in sorted(kept):
        if address < end:
            raise Malformed(f"it gives address {address:#x} two contents")
        if address > end:
            joined.append((address, bytearray()))
        joined[-1][1].extend(content)
        end = address + len(content)
    if len(joined) > MAX_SEGMENTS:
        raise Malformed(f"it programs over {MAX_SEGMENTS} separate ranges, the limit for an image")
    return [(address, bytes(content)) for address, content in joined]


def as_binfile(segments: Iterable[Segment]) -> bincopy.BinFile:
    """Hands segments, which must be joined already, to bincopy."""
    file = bincopy.BinFile()
    # The highest first, since bincopy seeks each place from the lowest address.
    for address, content in sorted(segments, reverse=True):
        file.add_binary(content, address)
    return file


def first_address(image: Image, machine: str | None) -> int:
    """Where a chip of that architecture starts the image."""
    if machine == "avr":
        return 0
    start, size = (0xFFFE, 2) if machine == "msp430" else (image.segments[0][0] + 4, 4)
    return int.from_bytes(as_binfile(image.segments).as_binary(start, start + size), "little") & ~1
