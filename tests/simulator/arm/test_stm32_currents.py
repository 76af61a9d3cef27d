"""The STM32L476's simulated currents: beside its data sheet, and once corrected from a board's readings."""

import pandas as pd
import pytest
from stm32_currents import LIMIT, MCU, measure

import jouletune
from jouletune.mcu.prices import current_a, unpriced

TO_HSI16_WITH_A_TIMER = "RCC_CR |= BIT(8); WAIT_UNTIL(RCC_CR & BIT(10)); RCC_CFGR = 1; RCC_APB1ENR1 = BIT(0);"
TO_80_MHZ = """FLASH_ACR = 0x604; RCC_PLLCFGR = BIT(24) | 40 << 8 | 1; RCC_CR |= BIT(24);
WAIT_UNTIL(RCC_CR & BIT(25)); RCC_CFGR = 3;"""
START_RTC = """RCC_APB1ENR1 |= BIT(28); PWR_CR1 |= BIT(8); RCC_CSR |= BIT(0); WAIT_UNTIL(RCC_CSR & BIT(1));
RCC_BDCR = BIT(15) | 2 << 8;"""
WORK = "for (volatile int turn = 0; turn < 5000; turn++) {}"


def longest_spans(program):
    program.run()
    program.run()
    return {span.mode: span for span in sorted(program.chip.take_spans(), key=lambda span: span.duration_s)}


def test_each_row_of_the_data_sheet_is_reproduced(tmp_path):
    rows = measure(tmp_path)
    assert max(abs(row.error) for row in rows) < LIMIT
    assert min(row.misses_per_cycle for row in rows if row.condition == "no hits") > 0.15
    assert max(row.misses_per_cycle for row in rows if row.condition == "all hits") == 0


def test_every_clock_gate_has_a_price(stm32):
    gates = "for (int at = 0; at < 7; at++) { if (at != 3) { REGISTER(0x40021048 + 4 * at) = ~0u; } }"
    states = longest_spans(stm32(gates + WORK))["active"].states
    assert len(states) > 50 and not unpriced(MCU, states)


def test_the_pll_is_added_only_where_the_tables_lack_it(stm32):
    fast = longest_spans(stm32(TO_80_MHZ + WORK))["active"]
    assert current_a(MCU, 3.0, fast) == pytest.approx(10.2e-3 + 11e-6, rel=1e-4)
    halved = longest_spans(stm32(TO_80_MHZ + "RCC_CFGR = 0x83;" + WORK))["active"]
    assert current_a(MCU, 3.0, halved) == pytest.approx(5.26e-3 + 11e-6 + 266.7e-6, rel=1e-3)


@pytest.mark.parametrize("rtc", ["", START_RTC])
@pytest.mark.parametrize(
    ("setup", "megahertz", "is_named"),
    [
        ("FLASH_ACR = 0x602; RCC_CR = RCC_CR & ~0xF0u | 0xB8;", 48, False),
        (TO_80_MHZ, 80, False),
        (TO_HSI16_WITH_A_TIMER, 16, True),
        ("FLASH_ACR = 0;", 4, True),  # in range 1, with the caches off
    ],
)
def test_firmware_simulates_at_the_currents_read_with_it(stm32, setup, megahertz, is_named, rtc):
    program = stm32(f"{setup} {rtc} {WORK} sleep_deeply(STOP2);")
    read_a = {"active": 0.2e-3 * megahertz, "stop2": 2.5e-6}
    table = {
        "supply_v": 3.0,
        "frequency_hz": megahertz * 1e6,
        "mode": [*read_a],
        "current_a": read_a.values(),
    }
    board = jouletune.correct(pd.DataFrame(table), MCU, image=program.image.path if is_named else None).mcu
    spans = longest_spans(program)
    assert {mode: current_a(board, 3.0, spans[mode]) for mode in read_a} == pytest.approx(read_a, rel=0.01)
