"""Ports, USART, interrupts, sleep, timers, watchdog, divider and resets, by the ATmega128's data sheet."""

import math
from itertools import pairwise

import pytest
from avr_boards import DATA_START, PC

from jouletune._simulator import Chip, ChipFault

CYCLE_S = 1 / 8e6
UART = "put UBRR0L, 51"
ECHO = "in r16, UDR0 | out UDR0, r16 | reti"
MCUCSR = DATA_START + 0x54
IDLE, NOISE_REDUCTION, POWER_DOWN, POWER_SAVE, STANDBY, EXTENDED_STANDBY = 0x20, 0x28, 0x30, 0x38, 0x34, 0x3C
START_UP_CYCLES = {
    IDLE: 0,
    NOISE_REDUCTION: 0,
    POWER_DOWN: 16_384,
    POWER_SAVE: 16_384,
    STANDBY: 6,
    EXTENDED_STANDBY: 6,
}


def test_pins_follow_direction_pull_up_and_host(power_up):
    chip = power_up("put DDRB, 0x03 | put PORTB, 0x0D | nop | in r2, PINB")
    chip.drive_pin("PB3", False)
    chip.drive_pin("pb.7", True)
    assert chip.run(1.0) == "halted"
    assert chip.registers[2] == 0x85


def test_a_window_runs_from_one_edge_to_the_next(power_up):
    chip = power_up("sbi DDRC, 0 | sbi PORTC, 0 | nop | lpm | cbi PORTC, 0")
    chip.run(1.0)
    spans = chip.take_spans()
    assert [span.cycles for span in spans if span.trigger] == [1 + 3 + 2]
    assert (spans[0].mode, spans[0].duration_s) == ("reset", pytest.approx(16_384 * CYCLE_S))


def test_the_divisor_changes_only_while_the_divider_is_off(power_up):
    chip = power_up("put XDIV, 0xFE | put XDIV, 0xF9 | put XDIV, 0x12 | in r2, XDIV | put XDIV, 0x80")
    chip.run(1.0)
    clocks = [span.frequency_hz for span in chip.take_spans() if span.cycles]
    assert clocks == pytest.approx([8e6, 8e6 / 3, 8e6, 8e6 / 129])
    assert chip.registers[2] == 0x7E


def test_the_usart_echoes_at_line_speed_from_idle(power_up):
    chip = power_up(f"{UART} | put UCSR0B, 0x98 | put MCUCR, {IDLE} | sei | 1: sleep | rjmp 1b", {18: ECHO})
    chip.run(0.01)
    chip.uart_write(b"hello")
    assert chip.run(1.0, until_byte=ord("o")) == "byte"
    assert chip.take_uart() == b"hello"
    assert chip.time_s == pytest.approx(0.01 + 6 * 10 / 9600, rel=1e-3)
    assert chip.cycles < 120


def test_the_receiver_holds_three_bytes_and_flags_an_overrun(power_up):
    wait = "1: sbis PINE, 7 | rjmp 1b"
    chip = power_up(
        f"{UART} | put UCSR0B, 0x10 | {wait} | in r1, UCSR0A | .irp n, 2, 3, 4 | in r\\n, UDR0 | .endr"
    )
    chip.run(0.01)
    chip.uart_write(b"abcd")
    chip.run(0.01)
    chip.drive_pin("PE7", True)
    assert chip.run(1.0) == "halted"
    assert chip.registers[1:5] == [0xA8, *b"abd"]


@pytest.mark.parametrize(
    ("source", "warning"),
    [
        ("put UBRR0L, 25 | put UCSR0B, 8 | put UDR0, 0x55", "garbled"),
        (f"{UART} | put UCSR0B, 8 | put UDR0, 0x55 | put XDIV, 0xFF", "a byte is lost"),
        (f"{UART} | put UCSR0B, 8 | put UDR0, 0x55 | put MCUCR, {POWER_DOWN} | sleep", "a byte is lost"),
        ("put SPCR, 0x50 | put SPDR, 1", "SS pin floats"),
        (f"put ASSR, 8 | put TIMSK, 2 | put OCR0, 9 | put MCUCR, {POWER_SAVE} | sleep", "may never wake"),
        (f"sbi EECR, 2 | sbi EECR, 1 | put MCUCR, {POWER_DOWN} | sleep", "oscillator goes on running"),
        ("lds r0, 0x2000", "beyond RAM"),
        ("spm", "self-programming"),
    ],
)
def test_what_cannot_work_is_a_warning(power_up, source, warning):
    chip = power_up(source)
    chip.run(1.0)
    assert warning in " ".join(chip.take_warnings())
    assert b"U" not in chip.take_uart()


def test_the_second_usart_can_be_the_hosts(power_up):
    source = "ldi r16, 51 | sts 0x99, r16 | ldi r16, 8 | sts 0x9A, r16 | ldi r16, 'x' | sts 0x9C, r16"
    for uart, expected in (("usart1", b"x"), (None, b"")):
        chip = power_up(source, uart=uart)
        chip.run(1.0)
        assert chip.take_uart() == expected
    with pytest.raises(ValueError, match="it has USART0, USART1"):
        Chip("atmega128", [], trigger=None, uart="UCA1")


def test_one_instruction_runs_after_sei_and_after_each_reti(power_up):
    source = "ldi r27, 2 | put UCSR0B, 0x20 | sei | inc r2 | inc r2 | inc r2 | cli"
    chip = power_up(source, {19: "st X+, r2 | reti"})
    assert chip.run(1.0) == "halted"
    assert chip.read(DATA_START + 0x200, 4) == b"\x01\x02\x03\xff"


def test_the_lowest_vector_goes_first_and_takes_four_cycles(power_up):
    chip = power_up("put UCSR0B, 0x20 | put EIMSK, 0x20 | sei | nop", {6: "halt", 19: "halt"})
    while chip.registers[PC] != 4 * 6:
        before = chip.cycles
        assert chip.run(1.0, max_cycles=1) == "cycles"
    assert chip.cycles - before == 4


@pytest.mark.parametrize(
    ("control", "mode", "cycles"),
    [(IDLE, "idle", 0), (POWER_DOWN, "power-down", 16_384), (STANDBY, "standby", 6)],
)
def test_a_low_level_wakes_each_sleep_after_its_own_delay(power_up, control, mode, cycles):
    chip = power_up(f"put EIMSK, 0x10 | put MCUCR, {control} | sei | sleep", {5: "ldi r16, 7 | halt"})
    chip.drive_pin("PE4", True)
    assert chip.run(0.1) == "time"
    assert chip.take_spans()[-1].mode == mode
    chip.drive_pin("PE4", False)
    assert chip.run(1.0) == "halted"
    # Four cycles to wake, four to enter, the vector's jump, and the handler.
    assert chip.time_s - 0.1 == pytest.approx((cycles + 4 + 4 + 3 + 1 + 2) * CYCLE_S)
    assert chip.registers[16] == 7


@pytest.mark.parametrize(("control", "wakes"), [(IDLE, 1), (POWER_DOWN, 0)])
def test_an_edge_on_the_upper_pins_needs_the_io_clock(power_up, control, wakes):
    source = f"put EICRB, 0x03 | put EIMSK, 0x10 | put MCUCR, {control} | sei | sleep"
    chip = power_up(source, {5: "inc r2 | reti"})
    chip.run(0.1)
    chip.drive_pin("PE4", True)
    chip.run(0.1)
    assert chip.registers[2] == wakes


@pytest.mark.parametrize("control", START_UP_CYCLES)
@pytest.mark.parametrize(
    ("setup", "vector", "modes"),
    [
        ("put TIMSK, 1 | put TCCR0, 2", 16, {IDLE}),
        (
            "put ASSR, 8 | put TIMSK, 1 | put TCCR0, 1",
            16,
            {IDLE, NOISE_REDUCTION, POWER_SAVE, EXTENDED_STANDBY},
        ),
        ("put ADCSRA, 0x8E", 21, {IDLE, NOISE_REDUCTION}),
        ("sbi EECR, 2 | sbi EECR, 1 | sbi EECR, 3", 22, {IDLE, NOISE_REDUCTION}),
        ("sbi DDRB, 0 | put SPCR, 0xD3 | put SPDR, 0", 17, {IDLE}),
        ("put TWCR, 0xA5", 33, {IDLE}),
    ],
    ids=["timer", "asynchronous timer", "adc", "eeprom", "spi", "twi"],
)
def test_each_source_wakes_only_the_modes_that_leave_it_a_clock(power_up, control, setup, vector, modes):
    chip = power_up(f"put MCUCR, {control} | {setup} | sei | sleep", {vector: "inc r2 | halt"})
    assert chip.run(math.inf) == "halted"
    assert chip.registers[2] == (control in modes)


@pytest.mark.parametrize("control", [IDLE, POWER_SAVE, EXTENDED_STANDBY])
def test_the_watch_crystal_wakes_the_chip_each_second_after_the_start_up_time(power_up, control):
    setup = "sbi DDRC, 0 | put ASSR, 8 | put SFIOR, 2 | put TCCR0, 5 | put TIMSK, 1"
    source = f"{setup} | put MCUCR, {control} | sei | 1: sleep | rjmp 1b"
    chip = power_up(source, {16: "sbi PORTC, 0 | cbi PORTC, 0 | reti"})
    assert chip.run(3.5) == "time"
    starts = [span.start_s for span in chip.take_spans() if span.trigger]
    first_s = 1 + (16_384 + START_UP_CYCLES[control]) * CYCLE_S
    assert starts[0] == pytest.approx(first_s, abs=5e-6)
    assert [later - earlier for earlier, later in pairwise(starts)] == pytest.approx([1, 1], abs=1e-9)


def test_the_watchdog_resets_a_chip_in_power_down(power_up):
    chip = power_up(f"put WDTCR, 0x08 | put MCUCR, {POWER_DOWN} | sleep")
    chip.run(0.02)
    asleep = next(span for span in chip.take_spans() if span.mode == "power-down")
    assert (asleep.states, asleep.duration_s) == (("watchdog",), pytest.approx(14.8e-3, rel=1e-3))
    assert chip.resets == 1


def test_a_wait_on_what_is_not_modelled_ends_with_its_name(power_up):
    for source, name in (
        ("await 0x48, 0", "SPMCSR"),
        ("put SPCR, 0x40 | await SPSR, 7", "SPI as a slave"),
        ("put TWAR, 0x20 | put TWCR, 0x44 | await TWCR, 7", "TWI as a slave"),
        ("await ACSR, 5", "comparator with open inputs"),
    ):
        with pytest.raises(ChipFault, match=name):
            power_up(source).run(10.0)


def test_sleep_needs_its_enable_bit_and_without_interrupts_is_for_good(power_up):
    chip = power_up(f"sleep | inc r2 | put MCUCR, {POWER_DOWN} | sleep | inc r2")
    assert chip.run(math.inf) == "halted"
    assert chip.registers[2] == 1


@pytest.mark.parametrize(
    ("setup", "vector", "period"),
    [
        ("put TIMSK, 0x01 | put TCCR0, 3", 16, 256 * 32),
        ("put TIMSK, 0x04 | put TCCR1B, 1", 14, 65_536),
        ("put OCR1AH, 0x01 | put OCR1AL, 0xF3 | put TIMSK, 0x10 | put TCCR1B, 0x0A", 12, 500 * 8),
    ],
)
def test_timers_interrupt_at_their_period(power_up, setup, vector, period):
    source = f"sbi DDRC, 0 | {setup} | put MCUCR, {IDLE} | sei | 1: sleep | rjmp 1b"
    chip = power_up(source, {vector: "sbi PORTC, 0 | cbi PORTC, 0 | reti"})
    chip.run(0.05)
    starts = [span.start_s for span in chip.take_spans() if span.trigger]
    assert len(starts) >= 5
    assert {round((later - earlier) / CYCLE_S) for earlier, later in pairwise(starts)} == {period}


def test_a_wide_timer_counts_cycles_and_latches_its_upper_byte(power_up):
    delay = "ldi r16, 200 | 1: dec r16 | brne 1b"
    reads = "in r{}, TCNT1L | {} | in r{}, TCNT1H"
    chip = power_up(f"put TCCR1B, 1 | {reads.format(2, delay, 3)} | {reads.format(4, 'nop', 5)}")
    chip.run(1.0)
    first, second = (int.from_bytes(bytes(chip.registers[n : n + 2]), "little") for n in (2, 4))
    assert second - first == 1 + 600 + 1


@pytest.mark.parametrize(
    ("source", "time_out_s"),
    [
        ("put WDTCR, 0x08", 14.8e-3),
        ("put WDTCR, 0x18 | put WDTCR, 0x0A", 59.2e-3),
        ("put WDTCR, 0x08 | put WDTCR, 0x00", 14.8e-3),
        ("put WDTCR, 0x18 | nop | nop | nop | put WDTCR, 0x00", 14.8e-3),
        ("put WDTCR, 0x18 | put WDTCR, 0x00", None),
        ("put WDTCR, 0x08 | 1: wdr | rjmp 1b", None),
    ],
)
def test_the_watchdog_changes_only_by_its_timed_sequence(power_up, source, time_out_s):
    chip = power_up(f"{source} | 2: nop | rjmp 2b")
    chip.run(0.07)
    resets = [span.start_s for span in chip.take_spans() if span.mode == "reset"][1:2]
    assert resets == ([pytest.approx(16_384 * CYCLE_S + time_out_s, rel=1e-3)] if time_out_s else [])
    assert chip.read(MCUCSR, 1) == (b"\x09" if time_out_s else b"\x01")


def test_resets_leave_their_flags_and_only_a_power_cut_loses_ram(power_up):
    chip = power_up("in r2, MCUCSR | put MCUCSR, 0")

    def cause_after(*supplies):
        for volts in supplies:
            chip.set_supply(volts)
        chip.run(1.0)
        return chip.registers[2], chip.read(DATA_START + 0x200, 1)

    chip.write(DATA_START + 0x200, b"k")
    assert cause_after() == (0x01, b"k")
    chip.reset()
    assert cause_after() == (0x02, b"k")
    cause_after(2.5, 2.6)
    assert chip.take_spans()[-1].mode == "reset"
    assert cause_after(2.7) == (0x04, b"k")
    assert cause_after(0.0, 5.5) == (0x01, b"\xff")
    assert chip.resets == 3
    with pytest.raises(ChipFault, match="absolute maximum"):
        cause_after(6.1)


def test_the_eeprom_is_loaded_read_and_written(power_up):
    write = "inc r2 | out EEDR, r2 | sbi EECR, 2 | sbi EECR, 1 | 1: sbic EECR, 1 | rjmp 1b"
    chip = power_up(f"put EEARL, 5 | sbi EECR, 0 | in r2, EEDR | put EEDR, 0 | sbi EECR, 1 | {write}")
    chip.write(0x81_0005, b"\x41")
    assert chip.run(1.0) == "halted"
    assert chip.read(0x81_0004, 2) == b"\xff\x42"
    assert chip.time_s == pytest.approx(16_384 * CYCLE_S + 8.448e-3, rel=1e-3)
    writing_s = sum(span.duration_s for span in chip.take_spans() if "eeprom_write" in span.states)
    assert writing_s == pytest.approx(8.448e-3, rel=1e-3)


@pytest.mark.parametrize(
    ("work", "deepest"),
    [("nop", "power-down"), ("put ADCSRA, 0xEF", "idle"), ("put EECR, 4 | put EECR, 6", "idle")],
)
def test_a_running_watchdog_hides_no_work_that_a_deeper_sleep_would_stop(power_up, work, deepest):
    source = f"put WDTCR, 0x08 | {work} | put MCUCR, {IDLE} | sei | 1: sleep | rjmp 1b"
    chip = power_up(source, {21: "reti"}, sum_spans=True)
    chip.start_sampling([])
    chip.run(5e-3)
    assert {span.deepest_mode for span in chip.take_spans() if span.mode == "idle"} == {deepest}
