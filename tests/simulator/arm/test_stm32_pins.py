"""The STM32L476's ports, EXTI and CRC, and the modules that are not modelled."""

import binascii
import zlib

import pytest

from jouletune._simulator import ChipFault
from jouletune.mcu.board_file import Board
from jouletune.sim.wiring import wiring_of

HEADER = '#include "stm32_pins.h"\n'
BUTTON = "RCC_AHB2ENR = BIT(C); RCC_APB2ENR = 1; MODER(C) = 0; EXTICR(4) = C << 4; EXTI_FTSR = BIT(13);"
PRESSES = wiring_of(Board()) | {
    "pins": [
        ("PC13", ([(0, True), (0.01, False), (0.02, True), (0.03, False)], None)),
        ("PB13", ([(0, True), (0.005, False)], None)),
    ]
}


def test_pins_follow_their_modes_and_resistors(stm32):
    program = stm32(
        """
        RCC_AHB2ENR = BIT(A) | BIT(C);
        note(IDR(A));
        MODER(C) = 0xFFFFC055, PUPDR(C) = 0x5910, OTYPER(C) = 0xC;
        BSRR(C) = 0x1000F, note(IDR(C));
        BSRR(C) = 0x40000, BRR(C) = 1, note(IDR(C)), note(ODR(C));
        LCKR(C) = 0x10001, LCKR(C) = 1, LCKR(C) = 0x10001, note(LCKR(C));
        MODER(C) = 0, note(MODER(C));
        """,
        HEADER,
    )
    debugger_pull_ups = 0xA000
    assert program.run() == [debugger_pull_ups, 0b1010111, 0b1010010, 0b1010, 0x10001, 1]


def test_a_trigger_pin_marks_a_window_and_holds_with_its_gate_shut(stm32):
    program = stm32(
        """
        RCC_AHB2ENR = BIT(A), MODER(A) &= ~BIT(17), BSRR(A) = BIT(8), RCC_AHB2ENR = 0;
        __asm__ volatile(".rept 1000\\nadds r0, #1\\n.endr" ::: "r0", "cc", "memory");
        RCC_AHB2ENR = BIT(A), BRR(A) = BIT(8);
        """,
        HEADER,
        trigger="PA8",
    )
    program.run()
    assert 1000 < sum(span.cycles for span in program.chip.take_spans() if span.trigger) < 1020


@pytest.mark.parametrize(("wait", "mode"), [("WFI()", "sleep"), ("sleep_deeply(STOP2)", "stop2")])
def test_the_chosen_edge_of_the_chosen_port_wakes_the_chip(stm32, wait, mode):
    program = stm32(
        f"{BUTTON} EXTI_IMR |= BIT(13); ENABLE_INTERRUPT(40); {wait}; {wait};",
        HEADER + "void on_interrupt(void) { note(EXTI_PR); EXTI_PR = BIT(13); }",
        wiring=PRESSES,
    )
    assert program.run() == [1 << 13] * 2
    asleep_s = sum(span.duration_s for span in program.chip.take_spans() if span.mode == mode)
    assert asleep_s == pytest.approx(0.03, abs=4e-4)


def test_an_event_ends_a_wait_and_leaves_no_flag(stm32):
    program = stm32(
        BUTTON + 'EXTI_EMR = BIT(13); __asm__ volatile("wfe"); note(EXTI_PR);', HEADER, wiring=PRESSES
    )
    assert program.run(0.009) == []
    assert program.run(0.002) == [0]


def test_software_and_the_chips_own_output_raise_interrupts(stm32):
    program = stm32(
        """
        RCC_AHB2ENR = BIT(A), MODER(A) &= ~BIT(1), EXTI_RTSR = 1, EXTI_IMR |= 3;
        ENABLE_INTERRUPT(6), ENABLE_INTERRUPT(7);
        EXTI_SWIER = 2, note(EXTI_SWIER), BSRR(A) = 1, BRR(A) = 1, BSRR(A) = 1;
        """,
        HEADER + "void on_interrupt(void) { note(EXTI_PR); EXTI_PR = 3; }",
    )
    assert program.run() == [2, 0, 1, 1]


def test_the_crc_unit_agrees_with_pythons(stm32):
    program = stm32(
        """
        RCC_AHB1ENR |= BIT(12);
        CRC(8) = 0xE1, CRC(0) = 0x34333231, HALF = 0x3635, BYTE = '7', note(~CRC(0));
        CRC(8) = 0xA1, CRC(0) = 0x31323334, HALF = 0x3536, BYTE = '7', note(~CRC(0));
        CRC(8) = 0xC1, CRC(0) = 0x32313433, HALF = 0x3635, BYTE = '7', note(~CRC(0));
        CRC(8) = 0x08, CRC(20) = 0x1021, CRC(16) = 0x1D0F, CRC(0) = 0x31323334, BYTE = '5', note(CRC(0));
        """,
        """
        #define CRC(offset) REGISTER(0x40023000 + (offset))
        #define HALF (*(volatile uint16_t *)0x40023000)
        #define BYTE (*(volatile uint8_t *)0x40023000)
        """,
    )
    assert program.run() == [zlib.crc32(b"1234567")] * 3 + [binascii.crc_hqx(b"12345", 0x1D0F)]


def test_a_module_that_is_not_modelled_is_named_and_a_wait_on_it_ends(stm32):
    program = stm32(
        """
        RCC_AHB2ENR = BIT(A) | BIT(18), MODER(A) &= ~BIT(17);
        BSRR(A) = BIT(8), REGISTER(0x40007408) = 5, BRR(A) = BIT(8);
        WAIT_UNTIL(REGISTER(0x50060804) & 1);
        """,
        HEADER,
        trigger="PA8",
    )
    with pytest.raises(ChipFault, match="waits on 0x50060804 of RNG"):
        program.run(10)
    notices = [(subject, in_window) for _, subject, _, _, in_window in program.chip.take_notices()]
    assert notices == [("DAC1", True), ("RNG", False)]


def test_standby_lets_go_of_outputs_and_keeps_the_chosen_resistors(stm32):
    program = stm32(
        """
        RCC_AHB2ENR = BIT(C), MODER(C) = 1, BSRR(C) = 1;
        RCC_APB1ENR1 = BIT(28), REGISTER(0x40007030) = 2, REGISTER(0x40007008) |= BIT(10);
        sleep_deeply(STANDBY);
        """,
        HEADER,
    )
    program.chip.watch_pins()
    program.chip.run(0.01)
    program.chip.set_supply(0)
    changes = [(pin, is_high) for _, pin, is_high in program.chip.take_pin_changes() if "PC" in pin]
    assert changes == [("PC0", True), ("PC0", False), ("PC1", True), ("PC1", False)]


def test_writes_to_a_port_that_nothing_watches_cost_no_events(stm32):
    program = stm32(
        """
        RCC_AHB2ENR = BIT(C), MODER(C) = 1;
        for (int turn = 0; turn < 1001; turn++) ODR(C) ^= 1;
        note(IDR(C));
        """,
        HEADER,
        trigger="PA8",
    )
    assert program.run() == [1]
    assert program.chip.events < 20
