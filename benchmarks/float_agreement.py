"""Runs seeded random FPU instructions on the Cortex-M4 model and on Unicorn, and compares them.

Each instruction starts from loaded registers and modes, with many values from the edges of the formats.
Unicorn converts from fixed point by the rounding mode, which QEMU has since mended, so that form is compared
at round-to-nearest only.
"""

import argparse
import random
import struct
from collections.abc import Iterator

import unicorn
from unicorn import arm_const

from jouletune._simulator import Chip

FLASH, FLASH_BYTES, RAM, RAM_BYTES = 0x0800_0000, 0x10_0000, 0x2000_0000, 0x2_0000
CODE, OPERANDS = FLASH + 0x800, FLASH + 0x1_0000
SCRATCH_BYTES = 0x1000
BATCH = 600
INPUT_WORDS, OUTPUT_WORDS = 41, 43
ROUNDING = 3 << 22

# r8 walks the inputs and r9 the outputs; r10 points into the memory that instructions may use.
START = "f64e 5088 f2ce 0000 f44f 0170 6001 f3bf 8f6f"  # turn on the FPU in CPACR
BEFORE = "ecb8 0a20 e8b8 10ff eee1 ca10 46d5"  # load s0-s31, r0-r7 and FPSCR; sp = r10
AFTER = "eca9 0a20 eef1 ba10 f3ef 8c00 46ee e8a9 58ff"  # store those, APSR and sp

FREE_D, FREE_N, FREE_M = 0x0040_F000, 0x000F_0080, 0x0000_002F
ARITHMETIC = [0xEE00_0A00 | op << 20 | sub << 6 for op in (0, 1, 2, 3, 9, 10) for sub in (0, 1)]
FORMS = [
    *((word, FREE_D | FREE_N | FREE_M) for word in (*ARITHMETIC, 0xEE80_0A00)),
    *((0xEEB0_0A40 | op << 16, FREE_D | FREE_M | 0x80) for op in (0, 1, 2, 3, 4, 8, 12, 13)),
    (0xEEB5_0A40, FREE_D | 0x80),
    (0xEEB0_0A00, FREE_D | 0x000F_000F),
    (0xEEBA_0AC0, FREE_D | FREE_M | 0x0005_0000),
    (0xEEBA_0A40, FREE_D | 0x0005_0027),
    (0xEE00_0A10, FREE_N | 0x0010_7000),
    (0xEE00_0B10, 0x003F_7000),
    (0xEEE1_0A10, 0x0010_7000),
    (0xEEF1_FA10, 0),
]
"""An encoding, and its bits that may be anything."""


def random_float(rng: random.Random, neighbour: int) -> int:
    sign = rng.getrandbits(1) << 31
    if rng.random() < 0.15:
        return (neighbour + rng.randint(-2, 2)) % 2**32 ^ sign
    # The ends of single and half precision, the roots of the first, and the ends of the integers.
    edge = rng.choice([0, 1, 254, 255, 64, 190, 103, 113, 142, 143, 157, 158, 159])
    exponent = rng.choice([edge, edge, rng.randint(100, 160), rng.randint(124, 130), rng.getrandbits(8)])
    place = rng.randrange(24)
    short = rng.getrandbits(23) >> place << place
    fraction = rng.choice([0, 0x7F_FFFF, 1 << place >> 1, short, short, *(rng.getrandbits(23),) * 2])
    return sign | exponent << 23 | fraction


def random_instruction(rng: random.Random) -> tuple[list[int], int]:
    """The halfwords that prepare for it, and the instruction."""
    kind, is_double, direction = rng.random(), rng.getrandbits(1), rng.getrandbits(1) << 20
    first = rng.randrange(0, 31, 2) if is_double else rng.randrange(32)
    if kind < 0.88:
        word, free = rng.choice(FORMS)
        return [], word | rng.getrandbits(32) & free
    if kind < 0.91:
        low, high = rng.sample(range(8), 2)
        pair = min(first, 30)
        return (
            [],
            0xEC40_0A10 | direction | high << 16 | low << 12 | is_double << 8 | pair % 2 << 5 | pair // 2,
        )
    word = 0xEC00_0A00 | direction | first % 2 << 22 | first // 2 << 12 | is_double << 8
    base = rng.choice([*range(8), 13])
    prepare = [0x4650 | base] if base < 8 else []
    if kind < 0.96:
        base = 15 if direction and rng.random() < 0.2 else base
        return prepare, word | 1 << 24 | rng.getrandbits(1) << 23 | base << 16 | rng.getrandbits(8)
    count = rng.randint(1, (32 - first) >> is_double) << is_double
    return prepare, word | rng.choice([0x08, 0x0A, 0x12]) << 20 | base << 16 | count


def assemble(halfwords: str) -> bytes:
    return b"".join(bytes.fromhex(each)[::-1] for each in halfwords.split())


def make_batch(rng: random.Random) -> tuple[bytes, bytes, list[int]]:
    """The code, its operands, and the address of each instruction under test."""
    code, operands, addresses = bytearray(assemble(START)), [], []
    values = [random_float(rng, 0) for _ in range(INPUT_WORDS - 1)]
    for _ in range(BATCH):
        prepare, word = random_instruction(rng)
        code += assemble(BEFORE) + struct.pack(f"<{len(prepare)}H", *prepare)
        addresses.append(CODE + len(code))
        code += struct.pack("<2H", word >> 16, word & 0xFFFF) + assemble(AFTER)
        values = [*values[1:], random_float(rng, rng.choice(values))]
        status = rng.getrandbits(32) & rng.choice([0xF7C0_0000, 0xF7C0_0000, ROUNDING, 0, 0xF7C0_009F])
        if word & 0xFFBE_0F50 == 0xEEBA_0A40:
            # From fixed point the manual rounds to nearest, but Unicorn by the mode.
            status &= ~ROUNDING
        operands += [*values, status]
    return bytes(code + assemble("e7fe")), struct.pack(f"<{len(operands)}I", *operands), addresses


def pointers() -> dict[int, int]:
    return {8: OPERANDS, 9: RAM + SCRATCH_BYTES, 10: RAM + SCRATCH_BYTES // 2}


def run_ours(flash: bytes, scratch: bytes, *, fast: bool) -> tuple[Chip, bytes]:
    chip = Chip("cortex-m4", [(FLASH, flash)], trigger=None, fast=fast)
    chip.set_supply(3.0)
    chip.write(RAM, scratch.ljust(RAM_BYTES, b"\0"))
    chip.registers = [pointers().get(index, value) for index, value in enumerate(chip.registers)]
    chip.run(1.0)
    return chip, chip.read(RAM, RAM_BYTES)


def run_unicorn(flash: bytes, scratch: bytes, end: int) -> bytes:
    peer = unicorn.Uc(unicorn.UC_ARCH_ARM, unicorn.UC_MODE_THUMB)
    peer.ctl_set_cpu_model(arm_const.UC_CPU_ARM_CORTEX_M4)
    for start, size, content in ((FLASH, FLASH_BYTES, flash), (RAM, RAM_BYTES, scratch)):
        peer.mem_map(start, size)
        peer.mem_write(start, content)
    peer.mem_map(0xE000_E000, 0x1000)
    peer.reg_write(arm_const.UC_ARM_REG_APSR_NZCV, 0)
    for index, value in pointers().items():
        peer.reg_write(arm_const.UC_ARM_REG_R0 + index, value)
    peer.emu_start(CODE | 1, end)
    return bytes(peer.mem_read(RAM, RAM_BYTES))


def differences(seed: int) -> Iterator[str]:
    """Those of one batch, on both of our paths."""
    rng = random.Random(seed)
    code, operands, addresses = make_batch(rng)
    vectors = struct.pack("<2I", RAM + RAM_BYTES, CODE | 1)
    flash = (vectors.ljust(CODE - FLASH, b"\0") + code).ljust(OPERANDS - FLASH, b"\0") + operands
    scratch = rng.randbytes(SCRATCH_BYTES)
    theirs = run_unicorn(flash, scratch, CODE + len(code) - 2)
    for fast in (True, False):
        chip, ours = run_ours(flash, scratch, fast=fast)
        if ours[:SCRATCH_BYTES] != theirs[:SCRATCH_BYTES]:
            yield f"seed {seed}: the stores differ"
        for index, address in enumerate(addresses if ours != theirs else []):
            start = SCRATCH_BYTES + 4 * OUTPUT_WORDS * index
            results = (struct.unpack_from(f"<{OUTPUT_WORDS}I", ram, start) for ram in (ours, theirs))
            for place, (our, their) in enumerate(zip(*results, strict=True)):
                if our != their:
                    text = chip.disassemble(address)
                    yield f"seed {seed}: {text}: word {place} is {our:08X}, not {their:08X}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--instructions", type=int, default=1_000_000)
    batches = -(-parser.parse_args().instructions // BATCH)
    found = [difference for seed in range(batches) for difference in differences(seed)]
    print(*found[:20], f"{batches * BATCH:,} instructions, {len(found)} differences", sep="\n")
    raise SystemExit(bool(found))


if __name__ == "__main__":
    main()
