"""The STM32L476's timers and low-power timers, on the 4 MHz of a reset."""

from itertools import pairwise

import pytest

HEADER = '#include "timers.h"\n'
TICK_S = 0.25e-6
PWM1, TOGGLE = 0x68, 0x30


def start(stm32, main, handler=""):
    before = f"{HEADER}void on_interrupt(void) {{ {handler} }}"
    return stm32(f"open_timers(); {main}", before)


def run_for(program, seconds):
    """Lets the time pass, though the program may have ended."""
    end_s = program.chip.time_s + seconds
    notes = program.run(seconds)
    return notes if program.ending == "time" else program.run(max(end_s - program.chip.time_s, 0))


def gaps(program, pin, seconds, unit_s=TICK_S):
    """How long the pin stays at each level, from its first rise on."""
    program.chip.watch_pins()
    run_for(program, seconds)
    times = [time for time, name, _ in program.chip.take_pin_changes() if name == pin]
    return [round((later - earlier) / unit_s) for earlier, later in pairwise(times)]


def pulse(program, pin, *seconds):
    """Drives the pin high, low, high and so on, each for its time."""
    for index, duration_s in enumerate(seconds):
        program.chip.drive_pin(pin, index % 2 == 0)
        notes = run_for(program, duration_s)
    return notes


@pytest.mark.parametrize(
    ("control", "mode", "high", "low"),
    [(0, PWM1, 300, 700), (0x10, PWM1, 310, 690), (0x20, PWM1, 600, 1380), (0, TOGGLE, 1000, 1000)],
)
def test_a_channel_makes_its_waveform(stm32, control, mode, high, low):
    main = f"""connect('A', 6, 2); TIM3->PSC = 9; TIM3->ARR = 99; TIM3->CCR[0] = 30; TIM3->CCMR1 = {mode};
        TIM3->CR1 = {control}; TIM3->EGR = 1; TIM3->CCER = 1; TIM3->CR1 |= 1;"""
    assert gaps(start(stm32, main), "PA6", 4e-3)[2:6] == [high, low, high, low]


def test_a_waveform_that_nobody_watches_costs_no_events(stm32):
    main = """connect('A', 0, 1); TIM2->ARR = 6; TIM2->CCR[0] = 3; TIM2->CCMR1 = 0x60; TIM2->CCER = 1;
        TIM2->CR1 = 1; WFI();"""
    program = start(stm32, main)
    program.run()
    assert program.ending == "coasting"
    counts = []
    for _ in range(2):
        program.run(86_400)
        counts.append(program.chip.read(0x40000024, 1)[0])
    assert (counts[1] - counts[0]) % 7 == 86_400 * 4_000_000 % 7
    assert program.chip.events < 100


def test_repetition_and_one_pulse_give_a_burst_on_both_outputs(stm32):
    main = """connect('A', 8, 1); connect('A', 7, 1); TIM1->ARR = 99; TIM1->CCR[0] = 60; TIM1->RCR = 2;
        TIM1->CCMR1 = 0x70; TIM1->CCER = 5; TIM1->EGR = 1; TIM1->BDTR = BIT(15); TIM1->CR1 = 9;"""
    assert gaps(start(stm32, main), "PA8", 2e-3) == [40, 60, 40, 60, 40]
    assert gaps(start(stm32, main), "PA7", 2e-3)[1:] == [40, 60, 40, 60, 40]


def test_a_preloaded_period_and_a_prescaler_wait_for_the_update(stm32):
    main = """TIM6->ARR = 999; TIM6->DIER = 1; ENABLE_INTERRUPT(54); TIM6->CR1 = 0x81; mark();
        TIM6->ARR = 1499; TIM6->PSC = 1; for (;;) WFI();"""
    lengths = gaps(start(stm32, main, "TIM6->SR = 0; mark();"), "PA10", 3e-3)
    assert lengths[:3] == [pytest.approx(1000, abs=40), pytest.approx(3000, abs=3), 3000]


def test_pwm_input_measures_a_period_and_a_pulse(stm32):
    main = """connect('A', 0, 1); TIM2->CCMR1 = 0x0201; TIM2->CCER = 0x31; TIM2->SMCR = 0x54; TIM2->DIER = 2;
        ENABLE_INTERRUPT(28); TIM2->CR1 = 1; for (;;) WFI();"""
    program = start(stm32, main, "note(TIM2->CCR[0]); note(TIM2->CCR[1]);")
    program.run(1e-3)
    assert pulse(program, "PA0", 0.01, 0.03, 0.01)[2:] == pytest.approx([160_000, 40_000], abs=1)


def test_a_gate_lets_the_counter_run_while_it_is_high(stm32):
    program = start(stm32, "connect('A', 6, 2); TIM3->SMCR = 0x55; TIM3->CR1 = 1;")
    run_for(program, 1e-3)
    pulse(program, "PA6", 1e-3, 5e-3, 2e-3, 5e-3)
    assert int.from_bytes(program.chip.read(0x40000424, 2), "little") == pytest.approx(12_000, abs=2)


def test_an_encoder_counts_both_ways(stm32):
    program = start(stm32, "connect('A', 6, 2); connect('A', 7, 2); TIM3->SMCR = 3; TIM3->CR1 = 1;")
    forward = [("PA6", True), ("PA7", True), ("PA6", False), ("PA7", False)]
    run_for(program, 1e-3)
    for pin, level in [*forward, *forward, ("PA7", True), ("PA6", True), ("PA7", False)]:
        program.chip.drive_pin(pin, level)
        run_for(program, 1e-4)
    assert program.chip.read(0x40000424, 1) == bytes([5])


def test_one_timer_clocks_another(stm32):
    main = """TIM2->SMCR = 0x27; TIM2->ARR = 49; TIM2->DIER = 1; TIM2->CR1 = 1; ENABLE_INTERRUPT(28);
        TIM3->ARR = 199; TIM3->CR2 = 0x20; TIM3->CR1 = 1; for (;;) WFI();"""
    assert gaps(start(stm32, main, "TIM2->SR = 0; mark();"), "PA10", 0.011)[1:3] == [10_000, 10_000]


def test_tim16_measures_the_lsi(stm32):
    main = """RCC_CSR |= 1; REGISTER(0x40014450) = 1; TIM16->CCMR1 = 0x0D; TIM16->CCER = 1; TIM16->CR1 = 1;
        for (int i = 0; i < 2; i++) { WAIT_UNTIL(TIM16->SR & 2) note(TIM16->CCR[0]); }"""
    first, second = start(stm32, main).run(0.01)
    assert second - first == pytest.approx(8 * 4e6 / 32e3, abs=4)


def test_updates_ask_the_dma_for_each_new_pulse(stm32):
    main = """static const uint32_t widths[] = {10, 20, 30, 0}; RCC_AHB1ENR |= 1; connect('A', 0, 1);
        REGISTER(0x400200A8) = 4 << 4; REGISTER(0x40020020) = 4; REGISTER(0x40020024) = 0x40000034;
        REGISTER(0x40020028) = (uint32_t)widths; REGISTER(0x4002001C) = 0xA91;
        TIM2->ARR = 99; TIM2->CCMR1 = 0x68; TIM2->CCER = 1; TIM2->DIER = BIT(8); TIM2->CR1 = 1;"""
    assert gaps(start(stm32, main), "PA0", 2e-3) == [10, 90, 20, 80, 30]


def test_what_is_left_out_is_named(stm32):
    program = start(stm32, "TIM1->BDTR = BIT(12); LPTIM1->CFGR = BIT(24);")
    program.run()
    notices = [notice[1:3] for notice in program.chip.take_notices()]
    assert notices == [("TIM1", "BDTR (break inputs)"), ("LPTIM1", "CFGR (the encoder)")]


ON_LSE = "start_lse(); RCC_CCIPR = 3 << 18;"


def test_a_low_power_timer_runs_and_wakes_in_stop(stm32):
    main = f"""{ON_LSE} LPTIM1->CFGR = 2 << 9; LPTIM1->IER = 2; LPTIM1->CR = 1; LPTIM1->ARR = 8191;
        WAIT_UNTIL(LPTIM1->ISR & BIT(4)) LPTIM1->CR = 5; ENABLE_INTERRUPT(65);
        for (;;) sleep_deeply(STOP2);"""
    program = start(stm32, main, "LPTIM1->ICR = 2; mark();")
    assert gaps(program, "PA10", 4.5, 1 / 32768) == [32768] * 3


def test_a_low_power_timer_makes_a_waveform_in_stop(stm32):
    main = f"""{ON_LSE} connect('B', 2, 1); LPTIM1->CR = 1; LPTIM1->ARR = 99; LPTIM1->CMP = 74;
        LPTIM1->CR = 5; sleep_deeply(STOP2);"""
    assert gaps(start(stm32, main), "PB2", 0.02, 1 / 32768)[:4] == [25, 75, 25, 75]


def test_a_low_power_timer_counts_pulses_in_stop(stm32):
    main = """connect('B', 5, 1); LPTIM1->CFGR = 1; LPTIM1->IER = 1; LPTIM1->CR = 1; LPTIM1->ARR = 99;
        LPTIM1->CMP = 3; LPTIM1->CR = 5; ENABLE_INTERRUPT(65); sleep_deeply(STOP2);"""
    program = start(stm32, main, "LPTIM1->ICR = 1; note(LPTIM1->CNT);")
    program.run(1e-3)
    assert pulse(program, "PB5", *[1e-3] * 4) == []
    assert pulse(program, "PB5", 1e-3) == [3]


def test_dead_time_delays_each_rise_of_a_pair(stm32):
    main = """connect('A', 8, 1); connect('A', 7, 1); TIM1->ARR = 999; TIM1->CCR[0] = 400; TIM1->CCMR1 = 0x60;
        TIM1->CCER = 5; TIM1->BDTR = BIT(15) | 0x81; TIM1->CR1 = 1; WFI();"""
    assert gaps(start(stm32, main), "PA8", 2e-3)[2:4] == [400 - 130, 600 + 130]
    assert gaps(start(stm32, main), "PA7", 2e-3)[2:4] == [600 - 130, 400 + 130]


def test_one_update_asks_for_a_whole_burst(stm32):
    main = """static const uint32_t values[] = {199, 0, 50}; RCC_AHB1ENR |= 1; connect('A', 0, 1);
        REGISTER(0x400200A8) = 4 << 4; REGISTER(0x40020020) = 3; REGISTER(0x40020024) = 0x4000004C;
        REGISTER(0x40020028) = (uint32_t)values; REGISTER(0x4002001C) = 0xA91; REGISTER(0x40000048) = 0x20B;
        TIM2->CCMR1 = 0x68; TIM2->CCER = 1; TIM2->DIER = BIT(8); TIM2->EGR = 1; TIM2->CR1 = 1; WFI();"""
    assert gaps(start(stm32, main), "PA0", 1e-3)[:4] == [50, 150, 50, 150]


def test_a_port_reads_a_waveform_that_nothing_else_watches(stm32):
    main = """connect('A', 0, 1); TIM2->ARR = 9999; TIM2->CCR[0] = 3000; TIM2->CCMR1 = 0x60; TIM2->CCER = 1;
        TIM2->CR1 = 1; WAIT_UNTIL(!(GPIO('A', 0x10) & 1)) note(TIM2->CNT);"""
    assert start(stm32, main).run(0.01) == [pytest.approx(3010, abs=10)]


def test_the_trigger_output_paces_the_adc(stm32):
    main = """RCC_CCIPR = 3 << 28; RCC_AHB2ENR |= BIT(13); REGISTER(0x50040008) = 0;
        REGISTER(0x50040008) = BIT(28); for (volatile int i = 0; i < 50; i++) {}
        REGISTER(0x50040008) |= 1; WAIT_UNTIL(REGISTER(0x50040000) & 1)
        REGISTER(0x5004000C) = BIT(10) | 13 << 6; REGISTER(0x50040004) = 4; REGISTER(0x50040008) |= 4;
        ENABLE_INTERRUPT(18); TIM6->ARR = 1999; TIM6->CR2 = 0x20; TIM6->CR1 = 1; for (;;) WFI();"""
    assert gaps(start(stm32, main, "REGISTER(0x50040040); mark();"), "PA10", 4e-3)[1:3] == [2000, 2000]
