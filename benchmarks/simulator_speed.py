"""Instructions a second in our simulator and in mspdebug's, on the same programs, with reuse off.

    python benchmarks/simulator_speed.py [--rounds 3] [--only NAME] [--fram]

Times are CPU times, the best of the rounds. Ours includes translating; mspdebug's start-up is taken off.
Both must end in the same state. The exit status is 1 if a ratio is under its target:
20 for computation, and 3 for a loop that calls a model at every turn. One that reschedules has none.
With --fram the loops run on the MSP430FR5994, with its cache and one wait state. mspdebug counts neither.
"""

import argparse
import dataclasses
import math
import os
import random
import struct
import sys
import time

from simulator_assembler import assemble
from simulator_mspdebug import FRAM_MODEL, MODEL, Job, prepare, run_mspdebug, state_of

from jouletune._simulator import Chip
from jouletune.mcu import find_mcu
from jouletune.protocol.board import Command
from jouletune.protocol.frames import END, Frame
from jouletune.toolchain import build_image, find_variant

TARGET, TARGET_WITH_CALLS = 20, 3
RAMS = {MODEL: range(0x1C00, 0x5C00), FRAM_MODEL: range(0x1C00, 0x3C00)}
ONE_MHZ = {MODEL: 32, FRAM_MODEL: 0}
FLASH, DATA = 0x6000, 0x2000
REGISTERS = {"MPY": 0x4C0, "PIN": 0x200, "POUT": 0x202, "PDIR": 0x204, "TACTL": 0x340, "TAR": 0x350}
MSPDEBUG_REGISTERS = {"MPY": 0x130, "PIN": 0x20, "POUT": 0x21, "PDIR": 0x22, "TACTL": 0x160, "TAR": 0x170}
REGISTERS["PSEL"], MSPDEBUG_REGISTERS["PSEL"] = 0x20A, 0x26
# mspdebug is given a model only where a loop names its register, since each one slows it.
MSPDEBUG_DEVICES = {"MPY": "hwmult", "PIN": "gpio", "PSEL": "gpio", "TAR": "timer"}

ARITHMETIC = """
    mov #1000, r15
    loop: add r6, r7 | xor r7, r8 | addc r8, r9 | swpb r9 | rra r6 | sub r9, r6 | sub #1, r15 | jne loop
"""
# Each body runs as often as its number says, which comes to up to 50 million instructions.
LOOPS = {
    "register arithmetic": (5000, ARITHMETIC),
    "the same from RAM": (5000, ARITHMETIC),
    "copying memory": (
        20_000,
        """mov #DATA, r12 | mov #DATA+1024, r13
        loop: mov @r12+, 0(r13) | add #2, r13 | cmp #DATA+1024, r12 | jne loop""",
    ),
    "long addition": (
        30_000,
        "mov #32, r15 | loop: mov #DATA, r12 | mov #DATA+32, r13 | clrc | "
        + " | ".join(f"mov @r12+, r14 | addc r14, {2 * index}(r13)" for index in range(16))
        + " | sub #1, r15 | jne loop",
    ),
    "bitwise CRC": (
        1000,
        """mov #DATA, r12
        byte: mov.b @r12+, r14 | swpb r14 | xor r14, r13 | mov #8, r15
        bit: add r13, r13 | jnc clear | xor #0x1021, r13
        clear: sub #1, r15 | jne bit | cmp #DATA+1024, r12 | jne byte""",
    ),
    "recursive calls": (
        300,
        """mov #20, r12 | call #fibonacci | jmp done
        fibonacci: cmp #2, r12 | jl back | push r10 | mov r12, r10 | sub #1, r12 | call #fibonacci
        push r12 | mov r10, r12 | sub #2, r12 | call #fibonacci | add @sp+, r12 | pop r10
        back: ret
        done:""",
    ),
    "insertion sort": (
        5000,
        """mov #DATA, r12
        shuffle: add r7, r6 | swpb r6 | xor r6, r7 | add #0x9E37, r7 | mov r6, 0(r12) | add #2, r12
        cmp #DATA+128, r12 | jne shuffle | mov #DATA+2, r12
        next: mov r12, r13 | mov @r12+, r14
        look: mov -2(r13), r15 | cmp r15, r14 | jc place
        mov r15, 0(r13) | sub #2, r13 | cmp #DATA, r13 | jne look
        place: mov r14, 0(r13) | cmp #DATA+128, r12 | jne next""",
    ),
    "table look-ups": (
        5000,
        """mov #1000, r15
        loop: add r15, r6 | and #0x7FE, r6 | xor DATA(r6), r7 | add r7, r6 | swpb r7
        sub #1, r15 | jne loop""",
    ),
    "16-bit multiplier": (
        10_000,
        """mov #DATA, r12 | mov #0, &MPY+10 | mov #0, &MPY+12
        loop: mov @r12+, &MPY+4 | mov @r12+, &MPY+8 | add &MPY+10, r13 | cmp #DATA+2048, r12 | jne loop""",
    ),
    "writes to SR": (
        5000,
        """mov #1000, r15
        loop: push sr | dint | nop | add r6, r7 | pop sr | eint | sub #1, r15 | jne loop""",
    ),
}
LOOPS_WITH_CALLS = {
    "DADD": (
        5000,
        """mov #1000, r15 | mov #0, r6 | mov #0, r7
        loop: clrc | dadd #0x1234, r6 | dadd #0, r7 | sub #1, r15 | jne loop""",
    ),
    "toggling and reading a port": (
        5000,
        """mov #1000, r15 | bis.b #1, &PDIR
        loop: xor.b #1, &POUT | mov.b &PIN, r14 | sub #1, r15 | jne loop | mov #0, r14""",
    ),
    "polling a port through a pointer": (
        5000,
        """mov #1000, r15 | mov #PIN, r12
        loop: bit.b #2, 0(r12) | jne done | sub #1, r15 | jne loop | done: mov #0, r12""",
    ),
    "polling a running timer": (
        5000,
        """mov #1000, r15 | mov #0x220, &TACTL
        loop: cmp &TAR, r6 | sub #1, r15 | jne loop""",
    ),
}
LOOPS_WITH_EVENTS = {
    "rewriting a timer's compare register": (
        3000,
        """mov #1000, r15 | mov #0x220, &TACTL
        loop: mov r15, &TAR+4 | sub #1, r15 | jne loop""",
    ),
    # Channel 1 has P1.0 on one chip and P1.2 on the other.
    "the same while it drives a pin": (
        1000,
        """mov #1000, r15 | bis.b #5, &PDIR | bis.b #5, &PSEL
        mov #999, &TAR+2 | mov #0xE0, &TACTL+4 | mov #0x210, &TACTL
        loop: mov r15, &TAR+4 | sub #1, r15 | jne loop""",
    ),
    "clearing a timer's flag": (
        1000,
        """mov #1000, r15 | mov #0x220, &TACTL
        loop: bic #1, &TACTL+4 | sub #1, r15 | jne loop | cmp &TAR, r6""",
    ),
}
IN_FRAM, FRAM_DATA = ", data and stack in FRAM", 0x8000
LOOPS_IN_FRAM = {
    name + IN_FRAM: LOOPS[name]
    for name in ("copying memory", "long addition", "recursive calls", "insertion sort", "table look-ups")
}
LOOPS |= LOOPS_WITH_CALLS | LOOPS_WITH_EVENTS | LOOPS_IN_FRAM
TARGETS = dict.fromkeys(LOOPS_WITH_CALLS, TARGET_WITH_CALLS) | dict.fromkeys(LOOPS_WITH_EVENTS, 0)


def loop_job(name: str, addresses: dict[str, int]) -> Job:
    turns, body = LOOPS[name]
    origin = 0x3400 if name.endswith("from RAM") else FLASH
    data = FRAM_DATA if name in LOOPS_IN_FRAM else DATA
    source = f"mov #{turns}, r4 | again: {body}\n sub #1, r4 | jne again | end: jmp end"
    code, labels = assemble(source, origin, {"DATA": data, **addresses})
    generator = random.Random(0)
    registers = [origin, data + 0x1000, 0, 0, *(generator.getrandbits(16) for _ in range(12))]
    return Job(
        [(origin, code), (data, generator.randbytes(2048))],
        registers,
        labels["end"],
        range(data, data + 2048),
    )


def firmware_job(name: str, model: str) -> Job:
    """The window of one verification, from the state in which the real firmware opens it."""
    variant = find_variant(f"{name}:mcu={model}")
    image = build_image(variant)
    chip, ram = Chip(model, image.segments, trigger=find_mcu(model).default_trigger), RAMS[model]
    chip.set_supply(3.0)
    chip.run(2)
    clock = struct.pack("<BH", 0, ONE_MHZ[model])
    for command, payload in ((Command.SET_CLOCK, clock), (Command.SEED, bytes(16))):
        chip.uart_write(Frame(1, command, payload).encode())
        chip.run(1000, until_byte=END)
        chip.run(1000, until_byte=END)
    request = struct.pack("<BH", variant.operations["verify"].code, 1) + variant.make_input(
        "verify", bytes(16)
    )
    chip.uart_write(Frame(1, Command.RUN, request).encode())
    while not any(span.trigger for span in chip.take_spans()):
        chip.run(1, max_cycles=1)
    job = Job([*image.segments, (ram.start, chip.read(ram.start, len(ram)))], chip.registers, 0xFF76, ram)
    # The job ends just before the instruction that lowers the trigger, which takes four cycles.
    # At 1 MHz nothing waits, so either chip finds it.
    chip.run(1000, until_byte=END)
    finder = prepare(job)
    finder.run(1000, max_cycles=sum(span.cycles for span in chip.take_spans() if span.trigger) - 4)
    return dataclasses.replace(job, end=finder.registers[0])


def mspdebug_seconds(job: Job, setup: list[str]):
    before = os.times()
    (state,) = run_mspdebug([job], setup)
    return sum(os.times()[2:4]) - sum(before[2:4]), state


def our_seconds(job: Job, model: str, fast: bool):
    chip = prepare(job, fast=fast, model=model)
    before = time.process_time()
    chip.run(math.inf)
    return time.process_time() - before, chip


def compare(name: str, model: str, rounds: int) -> float:
    ours = theirs = firmware_job(name, model) if name not in LOOPS else loop_job(name, REGISTERS)
    _, body = LOOPS.get(name, (0, ""))
    setup = [
        f"simio add {device} {device}" for register, device in MSPDEBUG_DEVICES.items() if register in body
    ]
    if setup:
        theirs = loop_job(name, MSPDEBUG_REGISTERS)
    at_once = [*theirs.segments, (theirs.registers[0], assemble(f"br #{theirs.end}", 0)[0])]
    start_up_s, _ = mspdebug_seconds(dataclasses.replace(theirs, segments=at_once), setup)
    fast_s = their_s = math.inf
    for _ in range(rounds):
        (seconds, state), (our_s, chip) = mspdebug_seconds(theirs, setup), our_seconds(ours, model, fast=True)
        fast_s, their_s = min(fast_s, our_s), min(their_s, seconds - start_up_s)
        if state_of(chip, ours) != state:
            sys.exit(f"{name}: the two simulators end in different states")
    rates = [
        chip.instructions / seconds / 1e6
        for seconds in (their_s, our_seconds(ours, model, fast=False)[0], fast_s)
    ]
    print(
        f"| {name} | {chip.instructions / 1e6:.0f} |",
        *(f"{rate:,.0f} |" for rate in rates),
        f"{their_s / fast_s:.{0 if their_s > 10 * fast_s else 1}f} |",
        flush=True,
    )
    return their_s / fast_s


def main() -> int:
    names = ["nistp256-software", *LOOPS]
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--only", choices=names, action="append")
    parser.add_argument("--fram", action="store_true")
    arguments = parser.parse_args()
    model = FRAM_MODEL if arguments.fram else MODEL
    usual = [name for name in names if arguments.fram or name not in LOOPS_IN_FRAM]
    print("| Program | Million instructions | mspdebug, M/s | Single-step, M/s | Fast path, M/s | Ratio |")
    print("|---|--:|--:|--:|--:|--:|")
    misses = [
        compare(name, model, arguments.rounds) < TARGETS.get(name, TARGET) for name in arguments.only or usual
    ]
    return int(any(misses))


if __name__ == "__main__":
    sys.exit(main())
