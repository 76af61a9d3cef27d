"""The STM32L476's speed on compiled C, at 80 MHz with four wait states, beside Unicorn.

    python benchmarks/arm_speed.py [--rounds 3] [--only NAME]

Figures are millions of instructions a second of CPU time, the best of the rounds. Unicorn counts no cycles,
and has plain memory for peripherals. Its hook is a C function that counts instructions.
The exit status is 1 if the result or the RAM differs from Unicorn's, if stepping counts otherwise, or if
`cryptography` or `mixed` runs under 100 million.
"""

import argparse
import ctypes
import math
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import unicorn
from arm_unicorn import FLASH, PC, RAM, peer_with
from public_libraries import CRATES
from unicorn import arm_const
from unicorn.unicorn_py3.unicorn import uclib

from jouletune._simulator import Chip
from jouletune.toolchain.compilers import find_zig
from jouletune.toolchain.elf import read_elf

_SOURCES = Path(__file__).parent / "arm_programs"
_FLAGS = "--target=thumbv7em-none-eabihf -mcpu=cortex-m4 -O2 -ffreestanding -ffunction-sections -nostdinc"
_SRAM1_BYTES = 0x18000
_RCC, _PLL_READY = 0x4002_1000, 1 << 25
_CLOCK_HZ = 80e6
_TARGET = 100


@dataclass(frozen=True)
class Case:
    program: str
    rounds: int
    model: str = "stm32l476"
    has_caches: bool = True
    is_profiled: bool = False


_CASES = {
    "cryptography": Case("cryptography", 20),
    "mixed": Case("mixed", 200),
    "floats": Case("floats", 100),
    "mixed, caches off": Case("mixed", 200, has_caches=False),
    "mixed, profiled": Case("mixed", 50, is_profiled=True),
    "polling": Case("polling", 2_000_000),
    "toggling": Case("toggling", 1_000_000),
}


@dataclass(frozen=True)
class Program:
    case: Case
    flash: bytes
    functions: list[tuple[int, int]]


def build(case: Case, folder: Path) -> Program:
    """`cryptography` needs Monocypher in the folder."""
    zig = find_zig()
    access = 0x604 if case.has_caches else 0x4
    defines = [f"-DROUNDS={case.rounds}", f"-DACCESS={access}"]
    if case.model == "stm32l476":
        defines.append("-DSTM32L476")
    flags = [*_FLAGS.split(), *defines, "-isystem", zig.parent / "lib" / "include", "-Isource/src"]
    for source in ("start", case.program):
        compile_one = [zig, "clang", *flags, "-c", _SOURCES / f"{source}.c", "-o", f"{source}.o"]
        subprocess.run(compile_one, cwd=folder, check=True)
    link = [zig, "ld.lld", "-T", _SOURCES / "link.ld", "--gc-sections", "start.o", f"{case.program}.o"]
    for output in (["-o", "elf"], ["--oformat=binary", "-o", "flash"]):
        subprocess.run([*link, *output], cwd=folder, check=True)
    functions = read_elf((folder / "elf").read_bytes(), folder / "elf").functions
    return Program(case, (folder / "flash").read_bytes(), [(each.address, each.size) for each in functions])


def build_hook(folder: Path) -> ctypes.CDLL:
    source, built = Path(__file__).with_name("arm_hook.c"), folder / "hook.so"
    subprocess.run([find_zig(), "cc", "-O2", "-shared", "-nostdlib", source, "-o", built], check=True)
    return ctypes.CDLL(str(built))


def _seconds(action: Callable[[], object]) -> float:
    start = time.process_time()
    action()
    return time.process_time() - start


def run_ours(program: Program, fast: bool = True) -> tuple[Chip, float]:
    trigger = "PA8" if program.case.is_profiled else None
    chip = Chip(program.case.model, [(FLASH.start, program.flash)], trigger=trigger, fast=fast)
    if program.case.is_profiled:
        chip.start_profile(program.functions)
    chip.set_supply(3.0)
    chip.write(RAM.start, bytes(_SRAM1_BYTES))
    return chip, _seconds(lambda: chip.run(math.inf))


def run_peer(flash: bytes, end: int, hook: ctypes.CDLL | None = None) -> tuple[unicorn.Uc, float, int]:
    """And the instructions that the hook counted."""
    peer, count = peer_with(flash), ctypes.c_uint64()
    for page in (_RCC, 0x4002_2000, 0x4800_0000, 0xE000_E000):
        peer.mem_map(page, 0x1000)
    peer.mem_write(_RCC, _PLL_READY.to_bytes(4, "little"))
    peer.reg_write(arm_const.UC_ARM_REG_SP, int.from_bytes(flash[:4], "little"))
    peer.reg_write(arm_const.UC_ARM_REG_LR, 0xFFFF_FFFF)
    if hook:
        # `hook_add` would wrap it in a Python function. A range that runs backwards is everywhere.
        handle, function = ctypes.c_size_t(), ctypes.cast(hook.count_instruction, ctypes.c_void_p)
        arguments = [
            unicorn.UC_HOOK_CODE,
            function,
            ctypes.byref(count),
            ctypes.c_uint64(1),
            ctypes.c_uint64(0),
        ]
        if status := uclib.uc_hook_add(peer._uch, ctypes.byref(handle), *arguments):
            raise unicorn.UcError(status)
    seconds = _seconds(lambda: peer.emu_start(int.from_bytes(flash[4:8], "little"), end))
    return peer, seconds, count.value


def differences(case: Case, fast: Chip, stepped: Chip, peer: unicorn.Uc) -> list[str]:
    ours = [(chip.registers[0], chip.read(RAM.start, _SRAM1_BYTES)) for chip in (fast, stepped)]
    theirs = (peer.reg_read(arm_const.UC_ARM_REG_R0), peer.mem_read(RAM.start, _SRAM1_BYTES))
    spans = [chip.take_spans() for chip in (fast, stepped)]
    counts = [(chip.instructions, chip.take_stack_bytes()) for chip in (fast, stepped)]
    clock_hz = max(spans[0], key=lambda span: span.cycles).frequency_hz
    checks = {
        "the result or the RAM": ours == [theirs] * 2,
        "stepping's counts": counts[0] == counts[1] and spans[0] == spans[1],
        "the clock": case.model != "stm32l476" or clock_hz == _CLOCK_HZ,
        "the profile": not case.is_profiled or len(fast.take_profile()) > 1,
    }
    return [name for name, agrees in checks.items() if not agrees]


def compare(name: str, folder: Path, hook: ctypes.CDLL, rounds: int) -> bool:
    """Print a row, and return whether all is well."""
    program = build(_CASES[name], folder)
    stepped, stepped_s = run_ours(program, fast=False)
    ours_s = peer_s = hooked_s = math.inf
    for _ in range(rounds):
        chip, seconds = run_ours(program)
        peer, plain_seconds, _ = run_peer(program.flash, chip.registers[PC])
        _, hooked_seconds, counted = run_peer(program.flash, chip.registers[PC], hook)
        ours_s, peer_s, hooked_s = (
            min(ours_s, seconds),
            min(peer_s, plain_seconds),
            min(hooked_s, hooked_seconds),
        )
    rates = [chip.instructions / seconds / 1e6 for seconds in (ours_s, stepped_s, peer_s, hooked_s)]
    counts = [chip.instructions / 1e6, chip.cycles / 1e6]
    print(
        f"| {name} |", *(f"{figure:,.{0 if figure >= 10 else 1}f} |" for figure in counts + rates), flush=True
    )
    found = differences(program.case, chip, stepped, peer)
    # Unicorn's hook passes over what an IT block skips.
    if not chip.instructions / 2 < counted <= chip.instructions:
        found.append(f"the hook's count of {counted:,}")
    for difference in found:
        print(f"  differs: {difference}")
    return not found and (rates[0] >= _TARGET or name not in ("cryptography", "mixed"))


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--only", choices=list(_CASES), action="append")
    arguments = parser.parse_args()
    print("| Program | Million instructions | Million cycles | Ours | Stepping | Unicorn | With the hook |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        CRATES["monocypher"].unpack(folder / "source")
        hook = build_hook(folder)
        passes = [compare(name, folder, hook, arguments.rounds) for name in arguments.only or _CASES]
    return int(not all(passes))


if __name__ == "__main__":
    sys.exit(main())
