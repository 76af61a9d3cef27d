"""The ATmega128's timers, against the formulas and the timing diagrams of its data sheet."""

import math

import pytest
from avr_boards import DATA_START

CYCLE_S = 1 / 8e6
OUTPUTS = "put DDRB, 0xF0 | put DDRE, 0x38"
SLEEP = "put MCUCR, 0x20 | sleep"


def run_for(chip, seconds):
    end_s = chip.time_s + seconds
    while chip.time_s < end_s - 1e-12:
        chip.run(end_s - chip.time_s)


def last_pulse(chip, pin, seconds=0.03):
    """The period and the time high, in cycles."""
    chip.watch_pins()
    run_for(chip, seconds)
    changes = [(time_s, high) for time_s, name, high in chip.take_pin_changes() if name == pin]
    if len(changes) < 4:
        return "high" if changes and changes[-1][1] else "low"
    (rise, _), (fall, _), (again, _) = changes[-3:] if changes[-1][1] else changes[-4:-1]
    return round((again - rise) / CYCLE_S), round((fall - rise) / CYCLE_S)


@pytest.mark.parametrize(
    ("write", "read", "count"),
    [
        ("out TCNT0, r1", "in r2, TCNT0", 0),
        ("out TCNT0, r1", "nop | in r2, TCNT0", 1),
        ("sts TCNT0 + 0x20, r1", "in r2, TCNT0", 0),
        ("sts TCNT0 + 0x20, r1", "lds r2, TCNT0 + 0x20", 1),
    ],
)
def test_a_write_wins_over_its_cycles_count(power_up, write, read, count):
    chip = power_up(f"put TCCR0, 1 | nop | nop | {write} | {read}")
    chip.run(1.0)
    assert chip.registers[2] == count


@pytest.mark.parametrize(
    ("mode", "pulse"),
    [
        (0, (2 * 65_536, 65_536)),
        (1, (2 * 255, 2 * 30)),
        (2, (2 * 511, 2 * 30)),
        (3, (2 * 1023, 2 * 30)),
        (4, (2 * 101, 101)),
        (5, (256, 31)),
        (6, (512, 31)),
        (7, (1024, 31)),
        (8, (2 * 200, 2 * 30)),
        (9, (2 * 100, 2 * 30)),
        (10, (2 * 200, 2 * 30)),
        (11, (2 * 100, 2 * 30)),
        (12, (2 * 201, 201)),
        (14, (201, 31)),
        (15, (101, 31)),
    ],
)
def test_each_waveform_of_a_wide_timer(power_up, mode, pulse):
    action, upper = 0x10 if mode in (0, 4, 12) else 0x20, mode >> 2 << 3
    values = "put ICR1L, 200 | put OCR1AL, 100 | put OCR1BL, 30"
    controls = f"put TCCR1A, {action | mode & 3} | put TCCR1B, {upper}"
    chip = power_up(f"{OUTPUTS} | {controls} | {values} | put TCCR1B, {upper | 1} | {SLEEP}")
    assert last_pulse(chip, "PB6", 0.003 + 3 * pulse[0] * CYCLE_S) == pulse


@pytest.mark.parametrize(
    ("setup", "pin", "pulse"),
    [
        ("put OCR0, 63 | put TCCR0, 0x6A", "PB4", (256 * 8, 64 * 8)),
        ("put OCR0, 63 | put TCCR0, 0x79", "PB4", (256, 192)),
        ("put OCR0, 0 | put TCCR0, 0x69", "PB4", (256, 1)),
        ("put OCR0, 255 | put TCCR0, 0x69", "PB4", "high"),
        ("put OCR0, 0 | put TCCR0, 0x61", "PB4", "low"),
        ("put OCR0, 255 | put TCCR0, 0x61", "PB4", "high"),
        ("put OCR0, 63 | put TCCR0, 0x59", "PB4", "low"),
        ("put ASSR, 8 | put OCR0, 15 | put TCCR0, 0x19", "PB4", (round(8e6 / 1024), round(8e6 / 2048))),
        ("put OCR2, 10 | put TCCR2, 0x63", "PB7", (510 * 64, 20 * 64)),
        ("put OCR1CL, 9 | put TCCR1A, 0x09 | put TCCR1B, 0x09", "PB7", (256, 10)),
        ("put OCR3AL, 9 | put TCCR3A, 0x43 | put TCCR3B, 0x19", "PE3", (20, 10)),
        ("put OCR3CL, 9 | put TCCR3A, 0x09 | put TCCR3B, 0x09", "PE5", (256, 10)),
        ("put TCCR1A, 0xC0 | put TCCR1C, 0x80", "PB5", "high"),
        ("put DDRB, 0 | put OCR0, 63 | put TCCR0, 0x69", "PB4", "low"),
    ],
)
def test_outputs_reach_their_pins_while_the_cpu_runs(power_up, setup, pin, pulse):
    found = last_pulse(power_up(f"{OUTPUTS} | {setup} | 1: lpm | rjmp 1b"), pin)
    assert found == (pytest.approx(pulse, abs=1) if "ASSR" in setup else pulse)


@pytest.mark.parametrize(("port", "high_cycles"), [(0x00, 10), (0x80, 100)])
def test_two_timers_on_one_pin_are_joined_as_its_port_bit_says(power_up, port, high_cycles):
    timers = "put OCR2, 99 | put OCR1CL, 9 | put TCCR1A, 0x09 | put TCCR1B, 0x0A | put TCCR2, 0x6A"
    chip = power_up(f"{OUTPUTS} | put PORTB, {port} | put SFIOR, 0x81 | {timers} | put SFIOR, 0 | {SLEEP}")
    assert last_pulse(chip, "PB7") == (256 * 8, high_cycles * 8)


def test_a_sleeping_chip_that_sends_a_waveform_has_not_ended(power_up):
    chip = power_up(f"{OUTPUTS} | put OCR0, 63 | put TCCR0, 0x69 | {SLEEP}")
    assert chip.run(math.inf) == "coasting"
    assert chip.take_spans()[-1].states == ("timer0",)


def test_the_program_and_an_interrupt_pin_see_a_waveform(power_up):
    chip = power_up(f"{OUTPUTS} | put OCR0, 99 | put TCCR0, 0x19 | await PINB, 4 | in r2, TCNT0 | cli")
    chip.run(0.01)
    assert 0 < chip.registers[2] < 10
    wave = "put OCR3AL, 199 | put TCCR3A, 0x10 | put TCCR3B, 0x0B"
    chip = power_up(f"{OUTPUTS} | put EICRB, 3 | put EIMSK, 0x10 | {wave} | sei", {5: "inc r2 | reti"})
    run_for(chip, 16_384 * CYCLE_S + 9.5 * 400 * 64 * CYCLE_S)
    assert chip.registers[2] == 10


def test_pwm_takes_a_new_compare_value_only_in_the_next_period(power_up):
    chip = power_up(f"{OUTPUTS} | put OCR0, 200 | put TCCR0, 0x69 | await TIFR, 0 | put OCR0, 50 | {SLEEP}")
    chip.watch_pins()
    run_for(chip, 0.003)
    times = [time_s / CYCLE_S for time_s, pin, _ in chip.take_pin_changes() if pin == "PB4"]
    assert [times[1] - times[0], times[3] - times[2]] == pytest.approx([201, 51])


def test_writing_the_count_blocks_the_next_match(power_up):
    chip = power_up("put OCR0, 5 | put TCNT0, 5 | put TCCR0, 0x09 | nop | nop | in r2, TCNT0 | in r3, TIFR")
    chip.run(1.0)
    assert chip.registers[2:4] == [7, 0]


@pytest.mark.parametrize(("control", "delay"), [(0x41, 0), (0xC1, 4)])
def test_an_edge_captures_the_count_after_the_noise_canceller(power_up, control, delay):
    source = f"put TCCR1B, {control} | put TIMSK, 0x20 | put MCUCR, 0x20 | sei | sleep"
    chip = power_up(source, {11: "in r2, ICR1L | in r3, ICR1H | halt"})
    chip.run(0.005)
    count = int.from_bytes(chip.read(DATA_START + 0x4C, 2), "little")
    chip.drive_pin("PD4", True)
    assert chip.run(1.0) == "halted"
    assert count > 20_000
    assert int.from_bytes(bytes(chip.registers[2:4]), "little") == count + delay


@pytest.mark.parametrize(("select", "count"), [(6, 2), (7, 3)])
def test_a_pin_clocks_the_counter(power_up, select, count):
    chip = power_up(f"put TCCR2, {select} | 1: in r2, TCNT2 | rjmp 1b")
    chip.run(0.003)
    for level in (True, False, True, False, True):
        chip.drive_pin("PD7", level)
        chip.run(1e-5)
    assert chip.registers[2] == count


def test_a_write_reaches_the_asynchronous_timer_on_the_crystals_second_edge(power_up):
    wait = "1: in r16, ASSR | andi r16, 7 | brne 1b"
    write = "put TCNT0, 9 | in r2, ASSR | in r3, TCNT0"
    chip = power_up(
        f"sbi DDRC, 0 | put ASSR, 8 | put OCR0, 1 | {wait} | sbi PORTC, 0 | {write} | {wait} | cbi PORTC, 0 "
        "| in r4, TCNT0"
    )
    assert chip.run(math.inf) == "halted"
    assert chip.registers[2:5] == [0x0C, 0, 9]
    window_s = sum(span.duration_s for span in chip.take_spans() if span.trigger)
    assert window_s == pytest.approx(2 / 32_768, abs=6 * CYCLE_S)


def test_after_power_save_the_count_is_stale_until_the_crystals_next_edge(power_up):
    settle = "1: in r16, ASSR | andi r16, 7 | brne 1b"
    source = f"put ASSR, 8 | put OCR0, 99 | put TCCR0, 1 | {settle} | put TIMSK, 2 | put MCUCR, 0x38"
    chip = power_up(
        f"{source} | sei | sleep", {15: f"in r2, TCNT0 | put OCR0, 99 | {settle} | in r3, TCNT0 | halt"}
    )
    chip.run(math.inf)
    # The crystal ticks 67 times while the oscillator starts.
    assert chip.registers[2:4] == [0, 100 + 67 + 2]


@pytest.mark.parametrize(("crystal", "count"), [(True, 32), (False, 0)])
def test_the_asynchronous_timer_needs_its_crystal(power_up, crystal, count):
    chip = power_up("put ASSR, 8 | put TCCR0, 1 | 1: in r2, TCNT0 | rjmp 1b", crystal=crystal)
    chip.run(1, max_cycles=8000)
    assert chip.registers[2] == pytest.approx(count, abs=2)
