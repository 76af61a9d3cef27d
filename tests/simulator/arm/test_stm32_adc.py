"""The STM32L476's ADCs."""

import pytest

from jouletune.mcu.board_file import Board
from jouletune.sim.wiring import wiring_of

HEADER = '#include "stm32_pins.h"\n'
CLOCK_HZ = 4e6
WIRING = wiring_of(Board()) | {
    "analog": [("PA0", ([(0, 1.0), (0.01, 2.0)], None)), ("PA1", ([(0, 0.4)], None))],
    "temperature_c": 70,
}
PA0, PA0_LATER, PA1 = 1365, 2730, 546
BOTH = "ADC_SQR1 = 1 | 5 << 6 | 6 << 12;"


@pytest.fixture
def adc(stm32):
    def start(main, before="", **options):
        return stm32("enable_adc();" + main, HEADER + before, wiring=WIRING, **options)

    return start


def seconds_in(program, state):
    return sum(span.duration_s for span in program.chip.take_spans() if state in span.states)


def test_results_follow_resolution_alignment_offset_and_oversampling(adc):
    program = adc(
        """
        note(convert(5));
        ADC_CFGR = 2 << 3, note(convert(5));
        ADC_CFGR = 1 << 3 | BIT(5), note(convert(5));
        ADC_CFGR = 0, ADC_OFR1 = BIT(31) | 5 << 26 | 1400, note(convert(5)), ADC_OFR1 = 0;
        ADC_CFGR2 = 1 | 4 << 2 | 2 << 5, note(convert(5)), ADC_CFGR2 = 0;
        ADC_DIFSEL = BIT(5), note(convert(5));
        """
    )
    assert program.run() == [PA0, 85, 341 << 6, 0x10000 + PA0 - 1400, 8 * PA0, 2457]
    assert program.chip.take_warnings() == []


def test_the_factory_words_give_back_the_supply_and_the_temperature(adc):
    program = adc(
        """
        ADC_CCR |= 7 << 22, ADC_SMPR1 = 4, ADC_SMPR2 = 044 << 21;
        note(convert(0)), note(convert(17)), note(convert(18));
        note(FACTORY(0xAA)), note(FACTORY(0xA8)), note(FACTORY(0xCA));
        """,
        "#define FACTORY(offset) (*(volatile uint16_t *)(0x1FFF7500 + (offset)))",
        supply_v=2.4,
    )
    reference, sensor, battery, factory_reference, at_30, at_110 = program.run()
    assert 3.0 * factory_reference / reference == pytest.approx(2.4, abs=0.002)
    assert 30 + 80 * (sensor * 2.4 / 3.0 - at_30) / (at_110 - at_30) == pytest.approx(70, abs=0.3)
    assert battery == 4095 // 3
    assert program.chip.take_warnings() == []


def test_what_is_not_connected_reads_mid_scale_and_is_named(adc):
    program = adc("note(convert(7)); ASCR(A) = 4; note(convert(7)); note(convert(0));")
    assert program.run() == [2048] * 3
    switch, reference = program.chip.take_warnings()
    assert "PA2's switch is open" in switch
    assert "VREFINT is off" in reference
    assert [notice[:2] for notice in program.chip.take_notices()] == [("analog", "PA2")]


def test_a_conversion_takes_its_sampling_time_and_draws_for_that_rate(adc):
    program = adc("ADC_SMPR1 = 7 << 15; convert(5);")
    program.run()
    assert seconds_in(program, f"adc-analog@{round(CLOCK_HZ / 653)}") * CLOCK_HZ == pytest.approx(655, abs=3)


@pytest.mark.parametrize(("overwrites", "result"), [(0, PA0), (1, PA0_LATER)])
def test_unread_results_overrun_and_cost_no_events(adc, overwrites, result):
    program = adc(
        f"""
        ADC_SQR1 = 5 << 6, ADC_CFGR = CONT | {overwrites} << 12, ADC_CR |= ADSTART;
        REGISTER(0xE000E014) = 16000000, REGISTER(0xE000E010) = 7; WFI();
        note(ADC_ISR & OVR), note(ADC_DR);
        """,
        "void on_interrupt(void) {}",
    )
    assert program.run(5) == [0x10, result]
    assert program.chip.events < 100


@pytest.mark.parametrize("wait", ["WFI()", "divisor = ~0u / divisor | 1"])
def test_the_dma_keeps_up_with_a_sequence_at_full_speed(adc, wait):
    program = adc(
        f"""
        start_dma(1, &ADC_DR, results, 200, MINC | HALVES | TCIE), ENABLE_INTERRUPT(11);
        {BOTH} ADC_CFGR = CONT | 1, ADC_CR |= ADSTART;
        while (DMA_CNDTR(1)) {wait};
        note(results[198]), note(results[199]), note(ADC_ISR & OVR), note(ADC_CR & ADSTART);
        """,
        "volatile uint16_t results[200]; volatile uint32_t divisor = 3;"
        "void on_interrupt(void) { DMA_IFCR = 1; }",
    )
    assert program.run() == [PA0, PA1, 0, 0]
    assert seconds_in(program, "adc-analog@266667") * CLOCK_HZ == pytest.approx(200 * 15 + 131, abs=40)


def test_a_timer_triggers_conversions_into_a_circular_buffer(adc):
    program = adc(
        """
        start_dma(1, &ADC_DR, results, 8, MINC | HALVES | CIRC | TCIE | HTIE), ENABLE_INTERRUPT(11);
        ADC_SQR1 = 5 << 6, ADC_CFGR = 3 | 13 << 6 | BIT(10), ADC_CR |= ADSTART;
        RCC_APB1ENR1 = BIT(4), REGISTER(0x4000102C) = 3999, REGISTER(0x40001004) = 0x20;
        REGISTER(0x40001000) = 1;
        for (;;) WFI();
        """,
        "volatile uint16_t results[8];"
        "void on_interrupt(void) { note(DMA_ISR), note(results[3]), DMA_IFCR = 1; }",
    )
    assert program.run(0.013) == [5, PA0, 3, PA0, 5, PA0_LATER]


def test_the_watchdog_wakes_the_chip_when_its_input_leaves_the_bounds(adc):
    program = adc(
        f"""
        {BOTH} ADC_TR1 = 2000 << 16 | 1000, ADC_IER = AWD1, ENABLE_INTERRUPT(18);
        ADC_CFGR = CONT | BIT(12) | 3 << 22 | 5 << 26, ADC_SMPR1 = 055 << 15, ADC_CR |= ADSTART;
        WFI();
        """,
        "void on_interrupt(void) { note(ADC_DR), ADC_IER = 0; }",
    )
    assert program.run(0.0099) == []
    assert program.run(0.0002) == [PA0_LATER]
    assert program.chip.events < 60


def test_an_injected_sequence_breaks_into_a_regular_one(adc):
    program = adc(
        """
        ADC_SMPR1 = 7 << 15, ADC_SQR1 = 5 << 6, ADC_JSQR = 1 | 6 << 8 | 6 << 14;
        ADC_CR |= ADSTART, ADC_CR |= BIT(3);
        WAIT_UNTIL(ADC_ISR & JEOS);
        note(ADC_JDR(2)), note(ADC_ISR & EOC);
        WAIT_UNTIL(ADC_ISR & EOS);
        note(ADC_DR), note(ADC_CR & 0xC);
        """
    )
    assert program.run() == [PA1, 0, PA0, 0]
