"""Reads linked 32-bit ELF files."""

import re
import struct
from collections.abc import Iterator
from dataclasses import replace
from hashlib import sha256
from io import BytesIO
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from elftools.elf.constants import SH_FLAGS
from elftools.elf.elffile import ELFFile

from .function_names import readable_names
from .image import AVR_OTHER_MEMORIES, Function, Image, Malformed, Segment, join_segments

MAGIC = b"\x7fELF"
MAX_SYMBOLS = 200_000
MAX_HEADERS = 4096
BUILD_ID_BYTES = 8

_BUILD_ID_SECTION = ".build_id"
_LABEL = re.compile(r"jouletune (\S+) (\S+)")
_MAX_COMMENT_BYTES = 1 << 16
_OLD_MACHINES = {0x430: "msp430"}  # IAR's number, from before there was an official one
_SYMBOL_BYTES = 16
_AVR_DEVICE_SECTION = ".note.gnu.avr.deviceinfo"
_AVR_DEVICE_NAME_AT = 48
"""After the note's header, six addresses and sizes, and the table of its strings."""
_MSP430X_FLAGS = 45
_MSP430X_ATTRIBUTE = re.compile(rb"mspabi\0\x01.{4}\x04\x02", re.DOTALL)
"""Tag_ISA is 2. It is searched for, since LLD joins all objects' attributes end to end."""
_STACK_FLOOR_SYMBOL = "__stack_floor"
_ARM_CORES = {
    10: "armv7",
    11: "armv6-m",
    12: "armv6-m",
    13: "armv7e-m",
    16: "armv8-m.base",
    17: "armv8-m.main",
    21: "armv8.1-m.main",
}
"""By Tag_CPU_arch, of ARM's build attributes."""
_VARIABLES_IN_FRAM = (".fram", ".persistent", ".TI.persistent")
_STACKS_AND_HEAPS = (".stack", ".heap", "._user_heap_stack", ".stack_dummy")


class _Symbol(NamedTuple):
    name: str
    address: int
    size: int
    kind: str
    is_local: bool
    is_weak: bool
    code_end: int | None
    """The end of its section, if that holds code."""


def read_elf(content: bytes, path: Path) -> Image:
    try:
        return _read(content, path)
    except Malformed:
        raise
    except Exception as error:  # on a damaged file, pyelftools lets almost any built-in error through
        raise Malformed(f"the ELF file is damaged or cut short ({error!s:.80})") from None


def stamp_build_id(content: bytes) -> bytes:
    """Writes a hash of all that is programmed into the image's own `.build_id` section."""
    elf: Any = ELFFile(BytesIO(content))
    digest = sha256(repr(join_segments(_programmed(elf, content))).encode()).digest()
    offset = elf.get_section_by_name(_BUILD_ID_SECTION)["sh_offset"]
    return content[:offset] + digest[:BUILD_ID_BYTES] + content[offset + BUILD_ID_BYTES :]


def _read(content: bytes, path: Path) -> Image:
    elf: Any = ELFFile(BytesIO(content))
    if elf.elfclass != 32:
        raise Malformed("it is a 64-bit program, not one for a microcontroller")
    if elf["e_type"] != "ET_EXEC":
        raise Malformed("it is an object file or a library, not a linked program")
    if max(elf.num_sections(), elf.num_segments()) > MAX_HEADERS:
        raise Malformed(f"it has over {MAX_HEADERS} sections or segments")
    sections = list(elf.iter_sections())
    by_name = {section.name: section for section in sections}
    machine = _OLD_MACHINES.get(elf["e_machine"]) or str(elf["e_machine"]).removeprefix("EM_").lower()
    symbols = list(_symbols(sections))
    if machine == "arm":  # the lowest bit of a function's address says that it is Thumb code
        symbols = [s._replace(address=s.address & ~1) if s.kind == "STT_FUNC" else s for s in symbols]
    addresses = {symbol.name: symbol.address for symbol in sorted(symbols, key=lambda s: not s.is_local)}
    stamp, comment = by_name.get(_BUILD_ID_SECTION), by_name.get(".comment")
    notes = [] if comment is None else _notes(_bytes_of(comment, content))
    label = next(filter(None, map(_LABEL.fullmatch, notes)), None)
    segments = join_segments(_programmed(elf, content))
    return Image(
        path=path,
        sha256=sha256(content).hexdigest(),
        segments=segments,
        ram_bytes=_bytes_covered([s for s in sections if _is_static_ram(s, machine, segments)]),
        machine=machine,
        device=_device(by_name.get(_AVR_DEVICE_SECTION), content),
        core=_core(machine, elf["e_flags"], sections, content),
        build_id=None if stamp is None else _bytes_of(stamp, content)[:BUILD_ID_BYTES],
        compiler=next((note for note in notes if not note.startswith(("Linker", "jouletune"))), None),
        stack_floor=addresses.get(_STACK_FLOOR_SYMBOL),
        stack_top=_first_stack_pointer(segments) if machine == "arm" else None,
        variant=label[1] if label else None,
        trigger=label[2] if label else None,
        functions=_functions(symbols),
        symbols=addresses,
    )


def _device(note: Any, content: bytes) -> str | None:
    if note is None:
        return None
    name = re.match(rb"\0([a-z0-9]{1,40})\0", _bytes_of(note, content)[_AVR_DEVICE_NAME_AT:])
    return name[1].decode() if name else None


def _core(machine: str, flags: int, sections: list[Any], content: bytes) -> str | None:
    """Names an AVR's or an ARM's architecture, or an MSP430X. Code for the classic MSP430 runs on both."""
    if machine == "arm":
        return _arm_core(sections)
    if machine == "avr" and flags & 0x7F:
        return f"avr{flags & 0x7F}"
    if machine != "msp430":
        return None
    attributes = (_bytes_of(section, content) for section in sections if section.name.endswith("attributes"))
    is_extended = flags & 0xFF == _MSP430X_FLAGS or any(map(_MSP430X_ATTRIBUTE.search, attributes))
    return "msp430x" if is_extended else None


def _arm_core(sections: list[Any]) -> str | None:
    tags = {
        attribute.tag: attribute.value
        for section in sections
        if section["sh_type"] == "SHT_ARM_ATTRIBUTES"
        for vendor in islice(section.iter_subsections("aeabi"), 1)
        for part in islice(vendor.iter_subsubsections(), 1)
        for attribute in part.iter_attributes()
    }
    if (architecture := tags.get("TAG_CPU_ARCH")) is None:
        return None
    name = _ARM_CORES.get(architecture, "arm")
    return "armv7-m" if name == "armv7" and tags.get("TAG_CPU_ARCH_PROFILE") == ord("M") else name


def _first_stack_pointer(segments: list[Segment]) -> int | None:
    """Reads the stack pointer from a Cortex-M's vector table, if a reset handler's address follows it."""
    stack_top, reset = struct.unpack("<II", segments[0][1][:8].ljust(8, b"\0"))
    return stack_top if reset % 2 and stack_top % 4 == 0 and _is_programmed(reset - 1, segments) else None


def _is_programmed(address: int, segments: list[Segment]) -> bool:
    return any(start <= address < start + len(content) for start, content in segments)


def _slice(content: bytes, offset: int, size: int) -> bytes:
    if offset + size > len(content):
        raise Malformed("the ELF file is cut short")
    return content[offset : offset + size]


def _bytes_of(section: Any, content: bytes) -> bytes:
    return _slice(content, section["sh_offset"], section["sh_size"])


def _programmed(elf: Any, content: bytes) -> Iterator[Segment]:
    """Yields what is programmed, by section: a linker may pad a segment, or put the ELF header in it."""
    loads = [(s["p_paddr"], s["p_offset"], s["p_filesz"]) for s in elf.iter_segments("PT_LOAD")]
    sections = [
        section
        for section in elf.iter_sections()
        if section["sh_flags"] & SH_FLAGS.SHF_ALLOC and section["sh_type"] != "SHT_NOBITS"
    ]
    if not sections:
        yield from ((address, _slice(content, offset, size)) for address, offset, size in loads if size)
    for section in sections:
        start = section["sh_offset"]
        for address, offset, size in loads:
            if offset <= start < offset + size:
                yield address + start - offset, _bytes_of(section, content)
                break


def _bytes_covered(sections: list[Any]) -> int:
    """Counts the addresses that the sections cover. Overlaid ones share some."""
    total = reached = 0
    for start, size in sorted((section["sh_addr"], section["sh_size"]) for section in sections):
        total += max(0, start + size - max(start, reached))
        reached = max(reached, start + size)
    return total


def _is_static_ram(section: Any, machine: str, segments: list[Segment]) -> bool:
    if not section["sh_flags"] & SH_FLAGS.SHF_ALLOC or section.name in _STACKS_AND_HEAPS:
        return False
    if machine == "msp430" and section.name in _VARIABLES_IN_FRAM:
        return False
    if machine == "avr" and section["sh_addr"] in AVR_OTHER_MEMORIES:
        return False
    if machine == "arm" and section["sh_type"] != "SHT_NOBITS":
        # Flags mislead here: tables in flash are marked writable, and code copied to RAM is not.
        return not _is_programmed(section["sh_addr"], segments)
    # Code copied to RAM makes a .data that is not marked writable.
    return bool(section["sh_flags"] & SH_FLAGS.SHF_WRITE) or section.name == ".data"


def _notes(comment: bytes) -> list[str]:
    """What the tools say of themselves."""
    notes = comment[:_MAX_COMMENT_BYTES].decode("ascii", errors="replace").split("\0")
    return [note for note in notes if note and note.isprintable()]


def _symbols(sections: list[Any]) -> Iterator[_Symbol]:
    table = next((section for section in sections if section["sh_type"] == "SHT_SYMTAB"), None)
    if table is None:
        return
    if table["sh_size"] > MAX_SYMBOLS * _SYMBOL_BYTES or table["sh_entsize"] != _SYMBOL_BYTES:
        raise Malformed(f"its symbol table is damaged or has over {MAX_SYMBOLS} entries")
    for symbol in table.iter_symbols():
        kind, index = symbol["st_info"]["type"], symbol["st_shndx"]
        if not symbol.name or kind in ("STT_FILE", "STT_SECTION") or index == "SHN_UNDEF":
            continue
        home = sections[index] if isinstance(index, int) and index < len(sections) else None
        holds_code = home is not None and home["sh_flags"] & SH_FLAGS.SHF_EXECINSTR
        yield _Symbol(
            name=symbol.name,
            address=symbol["st_value"],
            size=symbol["st_size"],
            kind=kind,
            is_local=symbol["st_info"]["bind"] == "STB_LOCAL",
            is_weak=symbol["st_info"]["bind"] == "STB_WEAK",
            code_end=home["sh_addr"] + home["sh_size"] if home is not None and holds_code else None,
        )


def _functions(symbols: list[_Symbol]) -> list[Function]:
    """Typed functions, and the labels of hand-written assembly that lie outside all of those."""
    in_code = [s for s in symbols if s.code_end is not None and not s.name.startswith((".L", "L0\x01", "$"))]
    in_code.sort(key=lambda s: (s.address, not s.size, s.kind != "STT_FUNC", s.is_local, s.is_weak, s.name))
    starts: list[_Symbol] = []
    for symbol in in_code:
        # GNU ld shortens jumps without always mending sizes, so a size never hides a typed function.
        claimed = 1 if symbol.kind == "STT_FUNC" or not starts else max(starts[-1].size, 1)
        if not starts or symbol.address >= starts[-1].address + claimed:
            starts.append(symbol)
    functions = []
    for symbol, following in zip(starts, [*starts[1:], None], strict=False):
        end = min(symbol.code_end or 0, following.address if following else symbol.code_end or 0)
        size = min(symbol.size or end, end - symbol.address)
        if symbol.kind != "STT_OBJECT" and size > 0:
            functions.append(Function(symbol.name, symbol.address, size))
    names = readable_names([function.name for function in functions])
    return [replace(function, name=name) for function, name in zip(functions, names, strict=True)]
