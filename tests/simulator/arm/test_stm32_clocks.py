"""The STM32L476's oscillators, gates, limits and flash interface."""

import pytest

from jouletune._simulator import ChipFault

START_PLL = """
    RCC_PLLCFGR = BIT(24) | 40 << 8 | 1;
    RCC_CR |= BIT(24);
    WAIT_UNTIL(RCC_CR & BIT(25));
"""
USE_PLL = "RCC_CFGR |= 3; WAIT_UNTIL((RCC_CFGR & 12) == 12);"
OPEN_BACKUP = "RCC_APB1ENR1 |= BIT(28); PWR_CR1 |= BIT(8);"
FLASH = """
    #define FLASH_SR REGISTER(0x40022010)
    #define FLASH_CR REGISTER(0x40022014)
    #define UNLOCK() (REGISTER(0x40022008) = 0x45670123, REGISTER(0x40022008) = 0xCDEF89AB)
    #define FINISH() WAIT_UNTIL(!(FLASH_SR & BIT(16)))
"""


def last_span(program):
    program.run(5)
    return program.chip.take_spans()[-1]


def test_it_starts_on_the_msi_after_the_delay_of_its_reset(stm32):
    program = stm32("""
        note(RCC_CR); note(RCC_CSR); note(FLASH_ACR);
        note(REGISTER(0xE0042000) & 0xFFF); note(*(volatile uint16_t *)0x1FFF75E0);
    """)
    assert program.run() == [0x63, 0x0C000600, 0x600, 0x415, 1024]
    held, running = program.chip.take_spans()
    assert (held.mode, held.duration_s) == ("reset", pytest.approx(250e-6))
    assert (running.frequency_hz, running.core_level, running.states) == (4e6, 2, ("flash", "msi@4000000"))


@pytest.mark.parametrize(
    ("code", "hz", "states"),
    [
        ("FLASH_ACR = 4;" + START_PLL + USE_PLL, 80e6, {"msi@4000000", "pll@160000000"}),
        ("RCC_CR |= BIT(8); RCC_CFGR = 1; WAIT_UNTIL(RCC_CFGR & 4); RCC_CR &= ~1;", 16e6, {"hsi16"}),
        ("RCC_CR = 9 | 0 << 4;", 100e3, {"msi@100000"}),
        ("RCC_CR = 1 | 0 << 4;", 4e6, {"msi@4000000"}),
        ("RCC_CR = 0;", 4e6, {"msi@4000000"}),
        ("RCC_CFGR = 12 << 4;", 4e6 / 64, {"msi@4000000"}),
        ("RCC_CFGR = 3;", 4e6, {"msi@4000000"}),
        ("RCC_CR |= BIT(16); RCC_CFGR = 2; WAIT_UNTIL(RCC_CFGR & 8);", 8e6, {"msi@4000000", "hse"}),
        (
            OPEN_BACKUP + "RCC_BDCR = 5; WAIT_UNTIL(RCC_BDCR & 2); RCC_CR |= 4; RCC_APB1ENR1 = 0;",
            122 * 32768,
            {"msi@4000000", "lse"},
        ),
    ],
)
def test_the_system_clock_follows_the_registers(stm32, code, hz, states):
    program = stm32(code, source_hz=8e6)
    span = last_span(program)
    assert (span.frequency_hz, set(span.states) - {"flash"}) == (hz, states)
    assert program.chip.take_warnings() == []


@pytest.mark.parametrize(
    ("code", "seconds"),
    [
        (START_PLL, 15e-6),
        ("RCC_CSR |= 1; WAIT_UNTIL(RCC_CSR & 2);", 80e-6),
        ("RCC_CR |= BIT(16); WAIT_UNTIL(RCC_CR & BIT(17));", 2e-3),
        (OPEN_BACKUP + "RCC_BDCR = 1; REGISTER(0x40021018) = 2; ENABLE_INTERRUPT(5); WFI();", 2.0),
    ],
)
def test_an_oscillator_takes_its_time_to_start(stm32, code, seconds):
    program = stm32(code, "void on_interrupt(void) { REGISTER(0x40021020) = 2; }", source_hz=8e6)
    program.run(5)
    assert 0 < program.chip.time_s - 250e-6 - seconds < 40e-6


def test_a_crystal_that_is_not_fitted_never_starts(stm32):
    assert stm32(OPEN_BACKUP + "RCC_BDCR = 5; note(RCC_BDCR);", crystal=False).run() == [5]


def test_gates_are_named_with_their_clocks_and_may_shut_in_sleep(stm32):
    program = stm32("""
        RCC_CFGR = 5 << 8;
        RCC_CCIPR = 1 << 2;
        RCC_AHB2ENR = 3;
        RCC_APB1ENR1 = BIT(0) | BIT(17);
        REGISTER(0x4002106C) = 1;
        WFI();
    """)
    program.run()
    program.run(1e-3)
    *_, awake, asleep = program.chip.take_spans()
    both = {"gpioa", "apb1@1000000", "tim2@2000000", "usart2@1000000", "usart2-kernel@4000000"}
    assert set(asleep.states) == both | {"flash", "msi@4000000"}
    assert set(awake.states) == {*asleep.states, "gpiob"}


def test_a_module_needs_its_clock_and_is_reset_by_its_bit(stm32):
    program = stm32("""
        PWR_CR1 = 0x201; note(PWR_CR1);
        RCC_APB1ENR1 = BIT(28); note(PWR_CR1);
        PWR_CR1 = 0x202; note(PWR_CR1);
        REGISTER(0x40021038) = BIT(28); REGISTER(0x40021038) = 0; note(PWR_CR1);
    """)
    assert program.run() == [0, 0x200, 0x202, 0x200]
    (warning,) = program.chip.take_warnings()
    assert warning.startswith("a write to PWR was lost")


def test_the_backup_domain_is_guarded_and_keeps_its_clock_until_it_is_reset(stm32):
    program = stm32(f"""
        RCC_BDCR = 0x100; note(RCC_BDCR);
        {OPEN_BACKUP}
        RCC_BDCR = 0x200; RCC_BDCR = 0x100; note(RCC_BDCR);
        RCC_BDCR = BIT(16); RCC_BDCR = 0x100; note(RCC_BDCR);
    """)
    assert program.run() == [0, 0x200, 0x100]


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("FLASH_ACR = 3;" + START_PLL + USE_PLL, "80.000 MHz, too fast .* set LATENCY to 4"),
        ("RCC_CR = 9 | 7 << 4; RCC_APB1ENR1 = BIT(28); PWR_CR1 = 2 << 9;", "set LATENCY to 1"),
        ("FLASH_ACR = 4;" + START_PLL.replace("40", "80") + USE_PLL, "limit of 80.000 MHz for this chip"),
        ("RCC_CR |= BIT(16);", "the HSE, whose frequency is unknown"),
    ],
)
def test_a_clock_that_cannot_work_is_a_fault(stm32, code, message):
    with pytest.raises(ChipFault, match=message) as caught:
        stm32(code).run()
    assert caught.value.kind == "clock"


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("FLASH_ACR = 4; PWR_CR1 = 2 << 9; RCC_CR = 9 | 10 << 4;", "limit of 26.000 MHz for range 2"),
        ("PWR_CR1 |= BIT(14);", "limit of 2.000 MHz for low-power run"),
        ("PWR_CR1 = 2 << 9;" + START_PLL, "VCO is at 160.000 MHz, outside 64 to 128 MHz"),
        (START_PLL + "RCC_PLLCFGR += 1 << 8;", "turn the PLL off first"),
    ],
)
def test_a_clock_outside_the_data_sheet_is_warned_of(stm32, code, message):
    program = stm32("RCC_APB1ENR1 = BIT(28);" + code)
    program.run()
    (warning,) = program.chip.take_warnings()
    assert message in warning


def test_a_clock_on_a_pin_is_said_to_be_left_out(stm32):
    program = stm32("RCC_CFGR = 1 << 24;")
    program.run()
    assert [notice[:3] for notice in program.chip.take_notices()] == [("unmodelled", "RCC", "MCOSEL")]


@pytest.mark.parametrize("fast", [True, False])
@pytest.mark.parametrize(("page", "stalls"), [(100, True), (300, False)])
def test_flash_is_written_and_erased_and_stalls_code_in_its_bank(stm32, page, stalls, fast):
    code = f"""
        volatile uint32_t *words = (uint32_t *)(0x08000000 + 2048 * {page});
        FLASH_CR = 1; note(FLASH_CR);
        UNLOCK(); FLASH_CR = 1;
        words[0] = 5; words[1] = 6; note(FLASH_SR); FINISH(); note(words[1]);
        words[0] = 1; words[1] = 2; note(FLASH_SR); note(words[1]);
        FLASH_SR = 0xFF; words[3] = 0; note(FLASH_SR);
        FLASH_SR = 0xFF; FLASH_CR = 2 | {page} << 3 | BIT(16); FINISH(); note(words[1]);
    """
    program = stm32(code, FLASH, fast=fast)
    assert program.run() == [0xC0000000, 0 if stalls else 1 << 16, 6, 0x08, 6, 0x20, 0xFFFFFFFF]
    busy = [span.duration_s for span in program.chip.take_spans() if "flash-writing" in span.states]
    assert busy == pytest.approx([81.69e-6, 22.02e-3], abs=2e-6)


def test_a_trace_shows_the_wait_for_the_flash(stm32, tmp_path):
    code = "volatile uint32_t *words = (uint32_t *)0x08008000; UNLOCK(); FLASH_CR = 1; words[0] = 5;"
    program = stm32(code + "words[1] = 6; FINISH();", FLASH)
    program.chip.start_trace(tmp_path / "trace")
    program.run()
    program.chip.stop_trace()
    waits = (tmp_path / "trace").read_text(encoding="utf-8").count("(flash busy)")
    assert waits == pytest.approx(81.69e-6 * 4e6, abs=5)
