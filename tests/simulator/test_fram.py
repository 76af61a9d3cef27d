"""The MSP430FR5994's FRAM: its cache, wait states, power switch and protection, and what it keeps."""

import math
from collections import Counter
from functools import partial

import pytest

from jouletune._simulator import ChipFault
from jouletune.mcu import find_mcu
from jouletune.mcu.prices import mix_currents_a

KEY = 0xA500
SIXTEEN_MHZ = f"mov #{KEY}, &CSCTL0 | mov #0x48, &CSCTL1 | mov #0, &CSCTL3"
TURNS = 1000


@pytest.fixture(params=[True, False], ids=["translated", "stepped"])
def fram(program, request):
    return partial(program, model="msp430fr5994", fast=request.param)


def counts_of(chip):
    return sum((Counter(span.counts) for span in chip.take_spans()), Counter())


def from_ram(fram, body, wait_states=0):
    """What a loop in RAM asks of the FRAM, so that its own code is not counted."""
    loop = f"mov #{TURNS}, r4 | again: {body} | sub #1, r4 | jne again | stay: jmp stay"
    run = fram(f"mov #{KEY + 16 * wait_states}, &FRCTL0 | ready: nop", f"first: {loop} | last: nop")
    run.run_to("ready")
    first, last = run.symbols["first"], run.symbols["last"]
    run.chip.write(0x3400, run.chip.read(first, last - first))
    run.set(r0=0x3400)
    run.chip.take_spans()
    assert run.chip.run(math.inf) == "halted"
    return counts_of(run.chip)


@pytest.mark.parametrize(
    ("offsets", "misses"),
    [
        ([0, 2, 4, 6], 1),  # one line
        ([0, 8, 16, 24], 4),  # two lines in each set
        ([0, 16, 32], 3 * TURNS),  # three in one set push each other out
        ([0, 16, 0, 32], 2 * TURNS + 1),  # the line that was used last stays
    ],
)
def test_reads_hit_as_two_sets_of_two_lines_allow(fram, offsets, misses):
    counts = from_ram(fram, " | ".join(f"mov &FRAM+{offset}, r5" for offset in offsets))
    assert (counts["cache_misses"], counts["cache_hits"]) == (misses, len(offsets) * TURNS - misses)


def test_a_write_reaches_the_array_and_drops_its_line(fram):
    counts = from_ram(fram, "add #1, &FRAM")
    assert (counts["fram_writes"], counts["cache_misses"], counts["cache_hits"]) == (TURNS, 2 * TURNS, 0)


@pytest.mark.parametrize(
    ("writes", "cycles"),
    [((0x4C0, 0x4C8), 4), ((0x4D4, 0x4D6, 0x4C8), 7), ((0x4D0, 0x4D2, 0x4E0, 0x4E2), 11)],
)
def test_a_product_draws_until_its_last_word_is_ready(fram, writes, cycles):
    counts = from_ram(fram, " | ".join([*(f"mov r4, &{address}" for address in writes), *["nop"] * 8]))
    assert counts["multiplier_busy"] == cycles * TURNS
    currents_a = mix_currents_a(find_mcu("msp430fr5994"), 3.0, 8e6, None, {"multiplier_busy": 0.5})
    assert currents_a == pytest.approx({"multiplier_busy": 0.5 * 8 * 28e-6})


@pytest.mark.parametrize("wait_states", [1, 7])
def test_only_misses_and_writes_wait(fram, wait_states):
    body = "mov &FRAM, r5 | mov &FRAM+2, r5 | mov r5, &FRAM | mov r5, &RAM"
    waiting, free = from_ram(fram, body, wait_states), from_ram(fram, body)
    assert waiting["wait_states"] == waiting["ram_cycles"] - free["ram_cycles"] == 2 * TURNS * wait_states


def test_straight_code_misses_once_in_four_words_as_the_data_sheet_has_it(fram):
    run = fram(f"mov #{TURNS}, r4 | again: {'add r5, r6 | ' * 62} sub #1, r4 | jne again").finish()
    counts = counts_of(run.chip)
    assert counts["cache_hits"] / (counts["cache_hits"] + counts["cache_misses"]) == pytest.approx(
        0.75, abs=0.02
    )


def test_a_fast_clock_needs_its_wait_state(fram):
    with pytest.raises(ChipFault, match=r"16\.000 MHz.*NWAITS to 1"):
        fram(f"{SIXTEEN_MHZ} | {'nop | ' * 8} nop").finish()
    run = fram(f"mov #{KEY + 0x10}, &FRCTL0 | {SIXTEEN_MHZ} | {'nop | ' * 8} nop").finish()
    assert run.chip.take_spans()[-1].frequency_hz == pytest.approx(16e6)
    fram(f"mov #{KEY}, &CSCTL0 | mov #0, &CSCTL3 | {'nop | ' * 8} nop").finish()


def test_fram_stays_off_until_it_is_read(fram):
    in_ram = "first: mov #0, &GCCTL0 | mov #100, r4 | again: sub #1, r4 | jne again | ret | last: nop"
    run = fram(f"mov #{KEY}, &FRCTL0 | call #0x3400", in_ram)
    run.chip.write(0x3400, run.chip.read(run.symbols["first"], run.symbols["last"] - run.symbols["first"]))
    off = [span for span in run.finish().chip.take_spans() if "fram_off" in span.states]
    # The loop, the return, the jump that wakes it, and 6 us at 1 MHz.
    assert sum(span.cycles for span in off) == 2 + 300 + 4 + 2 + 6
    assert run.word("GCCTL0") & 4


def test_fram_outlives_the_power_and_ram_does_not(fram):
    run = fram("add #1, &FRAM | add #1, &0x1800 | add #1, &RAM").finish()
    for low_v in (1.7, 0):
        run.chip.set_supply(low_v)
        run.chip.run(0.01)
        run.chip.set_supply(3.0)
        run.finish()
    # All three began as FFFF.
    assert [run.word(where) for where in ("FRAM", 0x1800, "RAM")] == [2, 2, 0]


@pytest.mark.parametrize(("rights", "cause"), [(0x7757, 0x02), (0x77D7, 0x2C)])
def test_the_mpu_refuses_a_write_and_may_reset(fram, rights, cause):
    run = fram(f"""
        mov &SYSRSTIV, r5 | cmp #2, r5 | jne end
        mov #{KEY}, &MPUCTL0 | mov #0x800, &MPUSEGB1 | mov #0x900, &MPUSEGB2 | mov #{rights}, &MPUSAM
        mov #{KEY + 1}, &MPUCTL0 | mov #1, &FRAM-2 | mov #1, &0x9000 | mov #1, &FRAM
    """).finish()
    assert (run.words(0x7FFE, 2), run.word(0x9000), run[5]) == ([1, 0xFFFF], 1, cause)
    assert "protects it" in run.chip.take_warnings()[0]


def test_the_mpu_interrupts_once_for_a_violation(fram):
    run = fram(
        f"""mov #0, r6 | mov #{KEY}, &MPUCTL0 | mov #0x7577, &MPUSAM
        mov #{KEY + 0x11}, &MPUCTL0 | mov #1, &FRAM""",
        "on_violation: add #1, r6 | mov &0x19C, r5 | reti",
    )
    run.chip.write(0xFFFC, run.symbols["on_violation"].to_bytes(2, "little"))
    assert (run.finish()[5], run[6]) == (0x10, 1)
