"""Refuses an image whose ELF file says that it was built for another chip."""

import re

from ..errors import InputError
from ..mcu import Mcu, find_mcu, known_mcus
from ..mcu.description import ElfMarks
from .image import Image

_VECTOR = re.compile(r"__vector_(\d{1,3})")


def check_built_for(image: Image, mcu: Mcu) -> None:
    if not (difference := _difference(image, mcu)):
        return
    # Only a device's name tells which chip is meant. A like core does not.
    meant = [name for name in known_mcus() if name == image.device]
    remedy = f"Name the {meant[0]} as its MCU" if meant else "Name the MCU that it was built for"
    raise InputError(f"{image.path.name} is built for {difference}. {remedy}, or rebuild it.")


def _difference(image: Image, mcu: Mcu) -> str | None:
    if mcu.machine and image.machine not in (None, mcu.machine):
        return f"{image.machine}, and the {mcu.name} runs {mcu.machine} code"
    marks = _marks(mcu)
    if image.device and marks.devices:
        return None if image.device in marks.devices else f"the {image.device}, not the {mcu.name}"
    # Our own builds name their platform, and may be made of objects for a lesser core.
    if image.core and marks.cores and image.core not in marks.cores and not image.variant:
        return f"an {image.core} core, and the {mcu.name} has an {marks.cores[0]}"
    if marks.last_vector and "__bad_interrupt" in image.symbols:  # avr-libc's start-up names every vector
        last = max((int(found[1]) for found in map(_VECTOR.fullmatch, image.symbols) if found), default=None)
        if last not in (None, marks.last_vector):
            return f"a chip with {last} interrupts, and the {mcu.name} has {marks.last_vector}"
    for name, address in marks.registers.items():
        # The old mspgcc puts two underscores before a register's name.
        found = image.symbols.get(name, image.symbols.get(f"__{name}", address))
        if found != address:
            return f"a chip with {name} at 0x{found:04X}, and the {mcu.name} has it at 0x{address:04X}"
    return None


def _marks(mcu: Mcu) -> ElfMarks:
    """Gives what marks an ELF file as this chip's: its own file's, else the simulated chip's."""
    if mcu.elf == ElfMarks() and mcu.simulator in known_mcus():
        return find_mcu(str(mcu.simulator)).elf
    return mcu.elf
