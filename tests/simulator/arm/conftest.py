import struct
import subprocess
from pathlib import Path

import pytest

from jouletune._simulator import Chip
from jouletune.toolchain import load_image
from jouletune.toolchain.compilers import find_zig

PROGRAMS = Path(__file__).parent / "programs"
NOTES = 0x20010000
MOST_NOTES = 1024


def build_image(folder, sources, includes=()):
    zig = find_zig()
    target = ["--target=thumbv7em-none-eabihf", "-mcpu=cortex-m4", "-Os", "-ffreestanding"]
    headers = [f"-I{path}" for path in (*includes, PROGRAMS, zig.parent / "lib/include")]
    for source in sources:
        subprocess.run([zig, "clang", *target, *headers, "-c", source], cwd=folder, check=True)
    link = [zig, "ld.lld", "--nmagic", "-T", PROGRAMS / "link.ld", *sorted(folder.glob("*.o"))]
    subprocess.run([*link, "-o", folder / "image.elf"], check=True)
    return load_image(folder / "image.elf")


@pytest.fixture(scope="session")
def build():
    return build_image


class Stm32Program:
    def __init__(self, image, wiring, supply_v, options):
        self.image = image
        self.chip = Chip("stm32l476", image.segments, **{"trigger": None} | options)
        if wiring:
            self.chip.plug(wiring)
        self.chip.set_supply(supply_v)

    def run(self, seconds=1.0):
        """Runs until the program halts or the time is over, and gives what it has passed to `note`."""
        self.ending = self.chip.run(seconds)
        (count,) = struct.unpack("<I", self.chip.read(NOTES, 4))
        count = count if count <= MOST_NOTES else 0
        return list(struct.unpack(f"<{count}I", self.chip.read(NOTES + 4, 4 * count)))


@pytest.fixture
def stm32(tmp_path_factory):
    """Builds the body of `main`, after programs/stm32.h and `before`, and powers a chip that holds it."""

    def start(main, before="", *, wiring=None, supply_v=3.0, **options):
        folder = tmp_path_factory.mktemp("stm32")
        text = f'#include "stm32.h"\n{before}\nint main(void) {{\n{main}\nreturn 0;\n}}\n'
        (folder / "main.c").write_text(text, encoding="utf-8")
        return Stm32Program(build_image(folder, [folder / "main.c"]), wiring, supply_v, options)

    return start
