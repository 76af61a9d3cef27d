"""The STM32L476's platform, on the simulated chip."""

import struct

import pytest

import jouletune
from jouletune.errors import InputError
from jouletune.mcu import find_mcu
from jouletune.protocol.board import BAUD
from jouletune.sim.session import Session
from jouletune.toolchain import ToolchainSettings, build_image, find_variant

MCU = find_mcu("stm32l476")
CHAIN = "xtea-chain-ram:mcu=stm32l476"
RUN, BAD_ARGUMENT = 4, 2
FIELDS = {  # the address, the lowest bit and the width, from ST's header
    "SW": (0x40021008, 2, 2),
    "MSIRANGE": (0x40021000, 4, 4),
    "PLLSRC": (0x4002100C, 0, 2),
    "PLLM": (0x4002100C, 4, 3),
    "PLLN": (0x4002100C, 8, 7),
    "PLLR": (0x4002100C, 25, 2),
    "LATENCY": (0x40022000, 0, 3),
}
LEVELS = [{"VOS": 2, "LPR": 1}, {"VOS": 2, "LPR": 0}, {"VOS": 1, "LPR": 0}]
"""PWR cannot be read with its gate shut, so the simulator's level stands for these."""


def field(chip, name):
    address, shift, width = FIELDS[name]
    return int.from_bytes(chip.read(address, 4), "little") >> shift & (1 << width) - 1


def every_setting():
    return [
        MCU.setting_at(3.0, level.level, MCU.clock.nearest(hertz))
        for level in MCU.levels
        for hertz in MCU.clock.between(0, level.limits[-1].frequency)
    ]


@pytest.mark.parametrize("run_from", ["flash", "ram"])
def test_every_clock_is_made_with_the_registers_that_answers_give(run_from):
    variant, spans = find_variant(f"{CHAIN}:run_from={run_from}"), []
    session = Session(MCU, build_image(variant), baud=BAUD, watch=spans.extend)
    settings, cycles = every_setting(), {}
    with session.commanding(variant, settings[0], 3.0) as runner:
        for setting in [*settings, *reversed(settings), settings[-1], settings[0]]:
            runner.set_clock(setting)
            spans.clear()
            runner.perform("chain", bytes(16))
            window = [span for span in spans if span.trigger]
            longest = max(window, key=lambda span: span.cycles)
            assert (longest.frequency_hz, longest.core_level) == (setting.frequency_hz, setting.core_level)
            assert (longest.counts["ram_cycles"] > 0.99 * longest.cycles) == (run_from == "ram")
            assert {state.partition("@")[0] for state in longest.states} <= {"flash", "msi", "pll"}
            held = {name: field(session.chip, name) for name in FIELDS.keys() & setting.registers}
            assert held | LEVELS[longest.core_level] == setting.registers
            assert session.run(0.1)[-1].mode == ("sleep" if "PLLN" in setting.registers else "stop1")
            cycles.setdefault(setting.registers["LATENCY"], set()).add(sum(span.cycles for span in window))
        for setting in settings[0], settings[-1]:
            runner.boot(setting)
            assert runner.identify().core_level == setting.core_level
            runner.perform("chain", bytes(16))
    assert [len(counts) for counts in cycles.values()] == [1] * 5
    assert session.warnings() == []


def test_the_hsi16_can_be_the_clock(power_up):
    board = power_up(CHAIN).ready()
    board.send_clock_registers([1, 6, 0])
    assert board.set_clock(2, 0).kind == 0
    assert board.ask(RUN, struct.pack("<BH", 0, 1) + bytes(8)).kind == 0
    longest = max(board.window, key=lambda span: span.cycles)
    assert (longest.frequency_hz, set(longest.states)) == (16e6, {"flash", "hsi16"})


def test_a_clock_beyond_the_data_sheet_is_refused(power_up):
    board = power_up(CHAIN)
    for level, registers, setting in [
        (0, [0, 6, 0], 0),  # 4 MHz in low-power run
        (1, [0, 10, 4], 0),  # 32 MHz in range 2
        (2, [0, 11, 1], 0),  # 48 MHz with one wait state
        (2, [3, 6, 4], 42),  # 84 MHz
        (1, [3, 6, 4], 3 * 256 + 40),  # a VCO of 160 MHz in range 2
        (2, [3, 5, 4], 64),  # 2 MHz into the PLL
        (2, [2, 6, 4], 0),  # the HSE
        (3, [0, 6, 4], 0),
    ]:
        board.send_clock_registers(registers)
        assert board.set_clock(level, setting).kind == BAD_ARGUMENT, registers


def test_the_trigger_is_any_free_pin(power_up):
    for pin in "PB15", "PC0":
        board = power_up(CHAIN, settings=ToolchainSettings(trigger=pin)).ready()
        board.run("chain", bytes(8))
        assert board.cycles > 64 * 32 * 10 and not board.spans[-1].trigger
    for pin in "PA2", "PA13", "PB4", "PC13", "P4.0":
        with pytest.raises(InputError, match=r"trigger"):
            build_image(find_variant(CHAIN), ToolchainSettings(trigger=pin))


def test_longjmp_keeps_the_floats_of_its_callers(power_up, tmp_path):
    jouletune.init(tmp_path / "jump")
    (tmp_path / "jump" / "work.c").write_text(
        """#include <setjmp.h>
#include "workload.h"
static jmp_buf back;
static __attribute__((noinline)) int jump(void) {
    int value = setjmp(back);
    if (!value) {
        __asm__ volatile("vmov.f32 s16, #1.0\\n vmov.f32 s17, #1.0");
        longjmp(back, 3);
    }
    return value;
}
enum status workload_run(struct job *job) {
    volatile float *number = (volatile float *)job->data;
    float kept = *number * *number;
    *number = (float)jump() + kept;
    return STATUS_OK;
}
""",
        encoding="utf-8",
    )
    board = power_up(f"{tmp_path / 'jump'}:mcu=stm32l476").ready()
    assert board.run("run", struct.pack("<f", 2.5)) == struct.pack("<f", 9.25)
