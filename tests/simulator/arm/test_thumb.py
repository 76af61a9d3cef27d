"""The Cortex-M4's integer instructions: beside Unicorn, and where Unicorn cannot tell."""

import math
import struct

import pytest
from arm_forms import halfwords
from arm_speed import Case, build, differences, run_ours, run_peer
from arm_unicorn import FLASH, PC, RAM, compare_program, compare_steps, started

from jouletune._simulator import Chip, ChipFault

START = FLASH.start + 8
HALT = "E7FE"


def encode(code):
    return b"".join(halfwords(int(each, 16), 4 * len(each)) for each in code.split())


def chip_with(code, *registers, fast=True):
    chip = started(struct.pack("<2I", RAM.stop, START | 1) + encode(f"{code} {HALT}"), fast)
    chip.registers = [*registers, *chip.registers[len(registers) :]]
    return chip


@pytest.fixture(scope="module")
def mixed(tmp_path_factory):
    return build(Case("mixed", 1, model="cortex-m4"), tmp_path_factory.mktemp("mixed"))


@pytest.mark.parametrize("seed", range(4))
def test_random_instructions_agree_with_unicorn(seed):
    assert compare_program(seed)[1] is None


def test_jumps_and_arbitrary_words_agree_with_unicorn():
    tally, found = compare_steps(0)
    assert found == []
    assert tally["agreed"] > 700


def test_compiled_code_agrees_with_unicorn_and_counts_as_stepping_does(mixed):
    fast, stepped = (run_ours(mixed, fast)[0] for fast in (True, False))
    assert differences(mixed.case, fast, stepped, run_peer(mixed.flash, fast.registers[PC])[0]) == []


def test_the_fast_path_stops_at_the_same_instruction_as_stepping(mixed):
    chips = [started(mixed.flash, fast) for fast in (True, False)]
    for cycles in range(1, 900, 2):
        for chip in chips:
            chip.run(math.inf, max_cycles=cycles)
        assert (chips[0].cycles, chips[0].registers) == (chips[1].cycles, chips[1].registers)


@pytest.mark.parametrize("fast", [True, False])
@pytest.mark.parametrize(
    ("code", "r0", "kind", "text"),
    [
        ("DE00", 0, "opcode", "undefined instruction: .inst.n 0xDE00"),
        ("FB0FF000", 0, "opcode", "0xFB0FF000"),  # mul r0, pc, r0
        ("E8401D00", RAM.start, "opcode", "0xE8401D00"),  # strex sp, r1, [r0]
        ("E9D01200", RAM.start + 2, "memory", "unaligned access to 0x20000002: ldrd"),
        ("C006", RAM.start + 1, "memory", "unaligned access to 0x20000001: stm"),
        ("E8501F00", RAM.start + 2, "memory", "unaligned access to 0x20000002: ldrex"),
        ("6801", 0x3000_0000, "memory", "nothing to read at 0x30000000"),
        ("6001", FLASH.start, "memory", "cannot write to 0x08000000"),
        ("C803", RAM.stop - 4, "memory", "nothing to read at 0x20020000"),
    ],
)
def test_a_fault_is_named_and_keeps_the_pc_and_the_base(code, r0, kind, text, fast):
    chip = chip_with(f"BF00 {code}", r0, fast=fast)
    with pytest.raises(ChipFault, match=text) as caught:
        chip.run(math.inf)
    assert (caught.value.kind, caught.value.pc) == (kind, START + 2)
    assert (chip.registers[0], chip.registers[PC]) == (r0, START + 2)


@pytest.mark.parametrize(("target", "text"), [(START, "even address"), (0x3000_0001, "no memory")])
def test_a_jump_astray_faults_at_its_target(target, text):
    with pytest.raises(ChipFault, match=text) as caught:
        chip_with("4700", target).run(math.inf)
    assert (caught.value.kind, caught.value.pc) == ("fetch", target & ~1)


def test_a_word_of_the_bit_band_is_one_bit():
    # str r1, [r0]; ldr r2, [r0]; ldr r3, [r0, #4]
    chip = chip_with("6001 6802 6843", 0x2200_0000 + 32 * 5 + 4 * 3, 3)
    chip.write(RAM.start + 5, b"\x81")
    chip.run(math.inf)
    assert (chip.read(RAM.start + 5, 1), chip.registers[2:4]) == (b"\x89", [1, 0])


@pytest.mark.parametrize("fast", [True, False])
def test_code_in_ram_runs_as_it_was_last_written(fast):
    # blx r0; strh r1, [r2]; blx r0, where r0 is adds r3, #1; bx lr and r1 is adds r3, #16
    chip = chip_with("4780 8011 4780", RAM.start | 1, 0x3310, RAM.start, 0, fast=fast)
    chip.write(RAM.start, encode("3301 4770"))
    chip.run(math.inf)
    assert chip.registers[3] == 17


def test_a_profile_follows_calls_and_both_kinds_of_return():
    # bl outer; b .    outer: push {lr}; bl inner; bl inner; pop {pc}    inner: bx lr
    code = encode("F000F801 E7FE B500 F000F803 F000F801 BD00 4770")
    flash = struct.pack("<2I", RAM.stop, START | 1) + code
    chip = Chip("cortex-m4", [(FLASH.start, flash)], trigger=START + 6)
    chip.start_profile([(START + 6, 12), (START + 18, 2)])
    chip.set_supply(3.0)
    chip.run(math.inf)
    assert [(entry.function, entry.instructions) for entry in chip.take_profile()] == [(0, 4), (1, 2)]


@pytest.mark.parametrize(
    ("code", "text"),
    [
        ("2005", "movs r0, #5"),
        ("EBB10F82", "cmp r1, r2, lsl #2"),
        ("B530", "push {r4, r5, lr}"),
        ("F8510B04", "ldr r0, [r1], #4"),
        ("E9612302", "strd r2, r3, [r1, #-8]!"),
        ("4801", "ldr r0, [0x08000010]"),
        ("BF1A", "itte ne"),
        ("D0FE", "beq 0x08000008"),
        ("FBE20163", "umaal r0, r1, r2, r3"),
        ("FB11F022", "smultb r0, r1, r2"),
        ("FAC1F052", "uqsub8 r0, r1, r2"),
        ("FA5FF091", "uxtb r0, r1, ror #8"),
        ("F3EF8011", "mrs r0, basepri"),
    ],
)
def test_disassembly(code, text):
    assert chip_with(code).disassemble(START) == text
