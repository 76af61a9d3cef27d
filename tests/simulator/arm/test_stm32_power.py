"""The STM32L476's ranges, sleep modes, resets and voltage detector."""

import struct

import pytest

from jouletune._simulator import Chip, ChipFault

PWR = """
    #define PWR_CR2 REGISTER(0x40007004)
    #define PWR_CR3 REGISTER(0x40007008)
    #define PWR_CR4 REGISTER(0x4000700C)
    #define PWR_SR1 REGISTER(0x40007010)
    #define PWR_SR2 REGISTER(0x40007014)
    #define EXTI_PR REGISTER(0x40010414)
    #define SRAM2 REGISTER(0x10000000)
    void on_interrupt(void) { note(EXTI_PR); EXTI_PR = ~0u; }
"""
# Both edges of the detector's line, at its threshold of 2.52 V.
WATCH_SUPPLY = """
    RCC_APB1ENR1 |= BIT(28);
    PWR_CR2 = 3 << 1 | 1;
    REGISTER(0x40010400) = REGISTER(0x40010408) = REGISTER(0x4001040C) = BIT(16);
    ENABLE_INTERRUPT(1);
"""
USE_PLL = "FLASH_ACR = 4; RCC_PLLCFGR = BIT(24) | 40 << 8 | 1; RCC_CR |= BIT(24); RCC_CFGR |= 3;"
LINE = 1 << 16
BLANK = 0xFFFFFFFF


def test_the_core_level_follows_the_regulator(stm32):
    code = """
        RCC_CR = 9 | 5 << 4; RCC_APB1ENR1 = BIT(28);
        PWR_CR1 = 2 << 9; note(PWR_SR2); WAIT_UNTIL(!(PWR_SR2 & BIT(10)));
        PWR_CR1 |= BIT(14); note(PWR_SR2);
        PWR_CR1 &= ~BIT(14); WAIT_UNTIL(!(PWR_SR2 & BIT(9)));
        PWR_CR1 = 1 << 9; WAIT_UNTIL(!(PWR_SR2 & BIT(10)));
    """
    program = stm32(code, PWR)
    assert program.run() == [0x500, 0x300]
    *_, low, rising, high = program.chip.take_spans()
    assert [span.core_level for span in (low, rising, high)] == [0, 1, 2]
    assert 20e-6 < rising.duration_s < 30e-6


@pytest.mark.parametrize(
    ("mode", "on_hsi16", "microseconds"),
    [(0, True, 4.7), (1, True, 6.3), (2, True, 7.3), (0, False, 6.6), (1, False, 8.0), (2, False, 10.6)],
)
def test_a_stop_mode_ends_on_its_waking_clock(stm32, mode, on_hsi16, microseconds):
    code = f"""{WATCH_SUPPLY} {USE_PLL}
        RCC_CFGR |= {on_hsi16:d} << 15; WAIT_UNTIL((RCC_CFGR & 12) == 12);
        sleep_deeply({mode}); note(RCC_CR); note(RCC_CFGR & 15);
    """
    program = stm32(code, PWR)
    assert program.run() == []
    span = program.chip.take_spans()[-1]
    assert (span.mode, span.states) == (f"stop{mode}", ("pvd",))
    program.chip.set_supply(2.4)
    assert program.run() == [LINE, *([0x560, 5] if on_hsi16 else [0x63, 0])]
    waking, running, *_ = program.chip.take_spans()
    assert f"waking-stop{mode}" in waking.states
    assert waking.duration_s == pytest.approx(microseconds * 1e-6)
    assert running.frequency_hz == (16e6 if on_hsi16 else 4e6)


def test_a_pending_interrupt_keeps_the_chip_out_of_a_stop_mode(stm32):
    code = f"""{USE_PLL} WAIT_UNTIL((RCC_CFGR & 12) == 12);
        __asm__ volatile("cpsid i"); ENABLE_INTERRUPT(0); REGISTER(0xE000E200) = 1;
        sleep_deeply(STOP2); note(RCC_CFGR);
    """
    assert stm32(code).run() == [15]


def test_low_power_run_reaches_only_stop_1(stm32):
    program = stm32("RCC_CR = 9; RCC_APB1ENR1 = BIT(28); PWR_CR1 |= BIT(14); sleep_deeply(STOP2);")
    program.run()
    program.run()
    assert program.chip.take_spans()[-1].mode == "stop1"


def test_the_detector_has_hysteresis_and_the_core_stops_again_on_exit(stm32):
    program = stm32(WATCH_SUPPLY + "PWR_CR1 |= STOP2; SCR = 6; WFI(); note(0);", PWR)
    program.run()
    counts = []
    for volts in (2.55, 2.5, 2.55, 2.65):
        program.chip.set_supply(volts)
        counts.append(len(program.run()))
    assert counts == [0, 1, 1, 2]
    assert program.chip.take_spans()[-1].mode == "stop2"


@pytest.mark.parametrize(
    ("mode", "keeps", "microseconds", "notes"),
    [
        ("standby", False, 20.1, [0x102, 0, BLANK]),
        ("standby", True, 20.1, [0x102, 0, 7]),
        ("shutdown", True, 256, [0, 0x0C, BLANK]),
    ],
)
def test_a_pin_starts_the_chip_again_from_its_deepest_modes(stm32, mode, keeps, microseconds, notes):
    code = f"""
        RCC_APB1ENR1 = BIT(28); note(PWR_SR1); note(RCC_CSR >> 24); note(SRAM2);
        RCC_AHB2ENR = BIT(2); REGISTER(0x48000800) = ~(3u << 26);
        if (REGISTER(0x48000810) & BIT(13)) return 0;
        RCC_CSR |= BIT(23); SRAM2 = 7; PWR_CR3 = 2 | {keeps:d} << 8;
        sleep_deeply({mode.upper()});
    """
    program = stm32(code, PWR)
    assert program.run() == []
    span = program.chip.take_spans()[-1]
    assert (span.mode, span.states) == (mode, ("sram2-kept",) if notes[2] == 7 else ())
    program.chip.drive_pin("PC13", True)
    assert program.run() == notes
    assert program.chip.take_spans()[0].duration_s == pytest.approx(microseconds * 1e-6)
    assert program.chip.resets == 1


def test_a_pull_that_holds_in_standby_keeps_a_falling_pin_quiet(stm32):
    code = """
        RCC_APB1ENR1 = BIT(28); RCC_AHB2ENR = 1;
        REGISTER(0x48000000) &= ~3u; REGISTER(0x4800000C) |= 1;
        REGISTER(0x40007020) = 1; PWR_CR4 = 1; PWR_CR3 = BIT(10) | 1;
        sleep_deeply(STANDBY);
    """
    program = stm32(code, PWR)
    program.run()
    assert program.chip.resets == 0
    program.chip.drive_pin("PA0", False)
    program.run(30e-6)
    assert program.chip.resets == 1


def test_each_reset_leaves_its_flag_and_a_brown_out_loses_ram(stm32):
    program = stm32("""
        uint32_t flags = RCC_CSR >> 24;
        note(flags); RCC_CSR |= BIT(23);
        if (flags == 4) REGISTER(0xE000ED0C) = 0x05FA0004;
    """)
    program.run()
    program.chip.reset()
    assert program.run() == [0x0C, 0x04, 0x14]
    program.chip.set_supply(1.65)
    assert len(program.run()) == 3
    for volts in (1.63, 1.65):
        program.chip.set_supply(volts)
        assert program.run(1e-3) == []
    program.chip.set_supply(1.7)
    assert program.run() == [0x0C]


def test_an_image_that_lies_in_ram_starts_there():
    load_7_and_stay = bytes.fromhex("0720 fee7")
    image = struct.pack("<2I", 0x20001000, 0x20000009) + load_7_and_stay
    chip = Chip("stm32l476", [(0x20000000, image)], trigger=None)
    chip.set_supply(3)
    assert (chip.run(1), chip.registers[0]) == ("halted", 7)


def test_too_high_a_supply_is_a_fault(stm32):
    with pytest.raises(ChipFault, match="absolute maximum"):
        stm32("", supply_v=5).run()


@pytest.mark.parametrize(("tick", "deepest"), [(0, "stop2"), (7, "sleep")])
def test_systick_is_what_keeps_a_sleeping_chip_from_stopping(stm32, tick, deepest):
    code = f"{WATCH_SUPPLY} REGISTER(0xE000E014) = 100000; REGISTER(0xE000E010) = {tick}; WFI();"
    program = stm32(code, PWR, supply_v=0, sum_spans=True)
    program.chip.start_sampling([])
    program.chip.set_supply(3)
    program.run(1e-3)
    assert [span.deepest_mode for span in program.chip.take_spans() if span.mode == "sleep"] == [deepest]


def test_standby_turns_the_cycle_counter_off(stm32):
    code = """
        RCC_APB1ENR1 = BIT(28); note(REGISTER(0xE0001000) & 1);
        if (PWR_SR1) return 0;
        REGISTER(0xE000EDFC) = BIT(24); REGISTER(0xE0001000) = 1;
        PWR_CR3 = 2; sleep_deeply(STANDBY);
    """
    program = stm32(code, PWR)
    program.run()
    program.chip.drive_pin("PC13", True)
    assert (program.run(), program.chip.resets) == ([0], 1)
