"""The STM32L476's DMA controllers."""

import pytest

HEADER = '#include "stm32_pins.h"\n'
CLOCK_HZ = 4e6


def test_sizes_are_cut_or_padded_and_flags_are_set(stm32):
    program = stm32(
        """
        start_dma(1, bytes, words, 3, MEM2MEM | PINC | MINC | 0x800);
        start_dma(2, &packed, wide, 2, MEM2MEM | PINC | MINC | DIR | 0x900);
        WAIT_UNTIL(DMA_CNDTR(1) + DMA_CNDTR(2) == 0);
        note(words[0]), note(words[2]), note(words[3]), note(packed), note(DMA_ISR);
        DMA_IFCR = 0x14, note(DMA_ISR);
        """,
        HEADER
        + """
        const uint8_t bytes[] = {0x81, 2, 3, 4};
        volatile uint32_t words[] = {~0u, ~0u, ~0u, 9}, wide[] = {0x11112222, 0x33334444}, packed;
        """,
    )
    assert program.run() == [0x81, 3, 9, 0x44442222, 0x77, 0x03]


def test_a_copy_takes_five_cycles_a_word_while_the_cpu_sleeps(stm32):
    program = stm32(
        """
        ENABLE_INTERRUPT(11);
        start_dma(1, (void *)0x20000000, (void *)0x20004000, 4000, MEM2MEM | PINC | MINC | WORDS | TCIE);
        WFI();
        """,
        HEADER + "void on_interrupt(void) { note(DMA_CNDTR(1)); DMA_IFCR = 1; }",
    )
    data = bytes(range(250)) * 64
    program.chip.write(0x20000000, data)
    assert program.run() == [0]
    assert program.chip.read(0x20004000, len(data)) == data
    asleep_s = sum(span.duration_s for span in program.chip.take_spans() if span.mode == "sleep")
    assert asleep_s * CLOCK_HZ == pytest.approx(5 * 4000, abs=10)
    assert program.chip.events < 400


def test_the_most_urgent_channels_go_first(stm32):
    program = stm32(
        """
        start_dma(3, &cell, &cell, 200, MEM2MEM | 0x3000);
        start_dma(2, &cell, &cell, 200, MEM2MEM | 0x2000);
        start_dma(1, &cell, &cell, 200, MEM2MEM);
        WAIT_UNTIL(DMA_CNDTR(3) < 20);
        note(DMA_CNDTR(1));
        """,
        HEADER + "volatile uint8_t cell;",
    )
    assert program.run() == [200]


def test_a_bus_error_stops_the_channel(stm32):
    program = stm32(
        """
        start_dma(1, &cell, (void *)0x30000000, 5, MEM2MEM);
        WAIT_UNTIL(DMA_ISR);
        note(DMA_ISR), note(DMA_CCR(1) & 1), note(DMA_CNDTR(1));
        """,
        HEADER + "volatile uint8_t cell;",
    )
    assert program.run() == [9, 0, 5]
    assert "channel 1 of DMA1 met a bus error" in program.chip.take_warnings()[0]


@pytest.mark.parametrize(("choice", "edges"), [(6, 10), (5, 0)])
def test_a_timer_paces_a_circular_channel_that_has_chosen_it(stm32, choice, edges):
    program = stm32(
        f"""
        RCC_AHB2ENR = BIT(C), MODER(C) = 1, RCC_APB1ENR1 = BIT(4);
        start_dma(3, &BSRR(C), pattern, 2, DIR | MINC | CIRC | WORDS);
        DMA_CSELR = {choice} << 8;
        REGISTER(0x4000102C) = 3999, REGISTER(0x4000100C) = BIT(8), REGISTER(0x40001000) = 1;
        for (;;) WFI();
        """,
        HEADER + "volatile uint32_t pattern[] = {1, BIT(16)};",
    )
    program.chip.watch_pins()
    assert program.chip.run(0.0109) == "coasting"
    program.chip.run(0.0109 - program.chip.time_s)
    times = [time_s for time_s, pin, _ in program.chip.take_pin_changes() if pin == "PC0"]
    assert [time_s - times[0] for time_s in times] == pytest.approx([1e-3 * at for at in range(edges)])
