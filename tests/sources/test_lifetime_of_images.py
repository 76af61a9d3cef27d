"""`lifetime` on firmware that avr-gcc builds, beside sums worked out from the data sheet."""

import json
import shutil
import subprocess

import pytest

import jouletune
from jouletune import InputError
from jouletune.sources.lifetime import simulated

pytestmark = pytest.mark.skipif(not shutil.which("avr-gcc"), reason="avr-gcc is not installed")

# The ATmega128 at 3 V and 8 MHz.
ACTIVE_A, IDLE_A, POWER_SAVE_A, POWER_DOWN_A, WATCHDOG_A = 10e-3, 4e-3, 7.8e-6, 5e-6, 10e-6
CLOCK_HZ, HOUR_S, DAY_S = 8e6, 3600, 86400
PRELUDE = """
#include <avr/io.h>
#include <avr/interrupt.h>
#include <avr/sleep.h>
#include <avr/wdt.h>
#define CYCLES(n) __builtin_avr_delay_cycles(n)
#define JOB __attribute__((noinline)) static void
EMPTY_INTERRUPT(TIMER0_OVF_vect)
EMPTY_INTERRUPT(TIMER1_COMPA_vect)
/* Timer 0 runs from the watch crystal: 5 wakes each second, and 7 every eight. */
static void tick_on_crystal(uint8_t prescaler, uint8_t mode) {
    ACSR = _BV(ACD); DDRB = 1; ASSR = _BV(AS0); TCCR0 = prescaler; while (ASSR & 7);
    TIMSK = _BV(TOIE0); set_sleep_mode(mode); sei();
}
"""
RADIO = '[[loads]]\nname = "radio"\npin = "PB0"\ncurrent = "15 mA"\n'
LOADS = RADIO + '[[loads]]\nname = "divider"\ncurrent = "1 uA"\n'
WAKE_UP_CYCLES = 30
"""The interrupt's entry, its return and the loop around the sleep, roughly."""


@pytest.fixture
def life(tmp_path):
    def answer(source, battery="225 mAh", board=None, **options):
        command = ["avr-gcc", "-mmcu=atmega128", "-Os", "-x", "c", "-", "-o", str(tmp_path / "node.elf")]
        subprocess.run(command, input=PRELUDE + source, text=True, check=True)
        if board:
            (tmp_path / "board.toml").write_text(board, encoding="utf-8")
            options["board"] = tmp_path / "board.toml"
        return jouletune.lifetime(tmp_path / "node.elf", battery, mcu="atmega128", **options)

    return answer


@pytest.fixture
def small_budget(monkeypatch):
    monkeypatch.setattr(simulated, "AWAKE_CYCLES", 20_000_000)


def ticking(body, prescaler=5, mode="SLEEP_MODE_PWR_SAVE", before="", jobs=""):
    return f"""{jobs} int main(void) {{ tick_on_crystal({prescaler}, {mode}); {before};
        for (uint32_t tick = 1;; tick++) {{ sleep_mode(); {body}; }} }}"""


def currents(parts):
    return {part.name: part.mean_current_a for part in parts}


def saved_mean_a(awake_cycles, period_s):
    return POWER_SAVE_A + (ACTIVE_A - POWER_SAVE_A) * awake_cycles / CLOCK_HZ / period_s


def test_a_node_that_idles_lasts_days_and_is_told_what_has_no_price(life):
    answer = life(
        """int main(void) { OCR1A = 7812; TCCR1B = _BV(WGM12) | 5; TIMSK = _BV(OCIE1A); sei();
        for (;;) { CYCLES(50000); for (uint8_t tick = 0; tick < 10; tick++) sleep_mode(); } }""",
        duration="5 min",
    )
    assert answer.period_s == pytest.approx(10 * 7813 * 1024 / CLOCK_HZ, rel=1e-6)
    assert answer.mean_current_a - IDLE_A == pytest.approx((ACTIVE_A - IDLE_A) * 50300 / 8e7, rel=0.01)
    assert str(answer).startswith("The battery lasts at most 2.34 days, at a mean current of at least 4 mA")
    assert "timer1" in answer.unpriced
    assert not answer.waste  # timer 1 needs idle, and the delay is a thousandth


def test_an_hourly_message_is_counted_with_no_options(life):
    jobs = """JOB sample(void) { CYCLES(1000); }
        JOB send(void) { PORTB = 1; CYCLES(1600000); PORTB = 0; }"""
    body = "sample(); if (++seconds == 3600) { seconds = 0; send(); }"
    answer = life(ticking(body, before="uint16_t seconds = 0", jobs=jobs), board=LOADS)
    chip_a = saved_mean_a(3600 * (1000 + WAKE_UP_CYCLES) + 1_600_000, HOUR_S)
    assert (answer.period_s, answer.span_s) == pytest.approx((HOUR_S, 25 * HOUR_S))
    assert answer.mean_current_a == pytest.approx(chip_a + 15e-3 * 0.2 / HOUR_S + 1e-6, rel=0.003)
    assert currents(answer.by_load) == pytest.approx(
        {"radio": 15e-3 * 0.2 / HOUR_S, "divider": 1e-6}, rel=1e-3
    )
    assert sum(currents(answer.by_mode + answer.by_load).values()) == pytest.approx(answer.mean_current_a)
    functions = currents(answer.by_function)
    assert sum(functions.values()) == pytest.approx(currents(answer.by_mode)["active"])
    assert functions["send"] == pytest.approx(ACTIVE_A * 0.2 / HOUR_S, rel=0.04)
    assert functions["sample"] == pytest.approx(ACTIVE_A * 1000 / CLOCK_HZ, rel=0.04)
    assert answer.peak_current_a == pytest.approx(ACTIVE_A + 15e-3 + 1e-6)
    history = answer.drain.history
    assert history.durations_s[history.currents_a > 0.02].sum() == pytest.approx(0.2, rel=1e-3)
    assert history.durations_s @ history.currents_a / HOUR_S == pytest.approx(answer.mean_current_a, rel=1e-3)


def test_a_daily_job_makes_the_run_go_on_until_it_has_repeated(life):
    body = "if (++ticks == 10800) { ticks = 0; CYCLES(8000000); }"
    answer = life(ticking(body, prescaler=7, before="uint16_t ticks = 0"))
    assert (answer.period_s, answer.span_s) == pytest.approx((DAY_S, 73 * HOUR_S))
    assert answer.mean_current_a == pytest.approx(saved_mean_a(8e6 + 10800 * WAKE_UP_CYCLES, DAY_S), rel=1e-3)


def test_start_up_is_left_out_of_the_mean_and_taken_off_the_battery(life):
    joining = "for (uint8_t tries = 0; tries < 20; tries++) { sleep_mode(); CYCLES(800000); }"
    answer = life(ticking("CYCLES(8000)", before=joining), duration="200 s")
    assert answer.period_s == pytest.approx(1)
    assert answer.mean_current_a == pytest.approx(saved_mean_a(8000 + WAKE_UP_CYCLES, 1), rel=0.003)
    assert answer.drain.start_up_c == pytest.approx(20 * 0.1 * ACTIVE_A, rel=0.05)


def test_two_bursts_at_uneven_distances_are_one_period(life):
    answer = life(ticking("if (tick % 12 == 0 || tick % 12 == 5) CYCLES(80000)"), duration="100 s")
    assert answer.period_s == pytest.approx(12)


def test_firmware_without_a_period_gets_the_mean_of_its_run(life):
    body = "if ((random = random * 1664525 + 1013904223) < 1UL << 29) CYCLES(8000)"
    answer = life(ticking(body, prescaler=3, before="uint32_t random = 1"), duration="30 min")
    assert answer.mean_current_a == pytest.approx(saved_mean_a(1000 + 120, 0.25), rel=0.04)
    assert answer.period_s is None
    assert "no period" in answer.warnings[0]


def test_a_change_late_in_the_run_widens_the_range(life):
    answer = life(ticking("if (tick > 70) CYCLES(80000)"), duration="100 s")
    assert any("has not settled" in warning for warning in answer.warnings)
    assert answer.drain.mean_current_low_a < 1.05 * saved_mean_a(WAKE_UP_CYCLES, 1)


def test_firmware_that_never_sleeps(life, small_budget):
    answer = life("JOB spin(void) { for (;;) CYCLES(4000); } int main(void) { ACSR = _BV(ACD); spin(); }")
    assert answer.lifetime_s == pytest.approx(22.5 * HOUR_S, rel=1e-3)
    assert (answer.period_s, answer.is_upper_limit) == (None, False)
    assert "never sleeps" in answer.warnings[0]
    assert "ran out after 2.5 s" in answer.notes[0]
    (waste,) = answer.waste
    assert waste.kind == "busy-wait"
    assert "spin()" in waste.finding


@pytest.mark.parametrize("period", ["10 ms", "2 s"])
def test_a_stated_period_does_not_hide_that_it_never_sleeps(life, small_budget, period):
    answer = life("int main(void) { ACSR = _BV(ACD); for (;;) CYCLES(4000); }", period=period)
    assert "never sleeps" in answer.warnings[0]


def test_firmware_that_hangs_after_a_while_is_charged_for_that(life, small_budget):
    answer = life(ticking("if (tick == 600) for (;;) CYCLES(4000)"))
    assert answer.mean_current_a == pytest.approx(ACTIVE_A)


def test_firmware_that_never_wakes(life):
    answer = life("int main(void) { CYCLES(80000); set_sleep_mode(SLEEP_MODE_PWR_DOWN); sleep_mode(); }")
    assert answer.mean_current_a == pytest.approx(POWER_DOWN_A)
    assert "never wakes" in answer.warnings[0]


def test_firmware_that_wakes_through_its_watchdogs_reset(life):
    source = """int main(void) { CYCLES(80000); wdt_enable(WDTO_2S);
        set_sleep_mode(SLEEP_MODE_PWR_DOWN); sleep_mode(); }"""
    answer = life(source, duration="2 min")
    assert 1.8 < answer.period_s < 2.3
    assert answer.mean_current_a == pytest.approx(
        ACTIVE_A * 0.01 / answer.period_s + POWER_DOWN_A + WATCHDOG_A, rel=0.02
    )
    assert "the time in reset" in answer.unpriced
    assert any("restarts about every" in warning for warning in answer.warnings)


def test_a_watchdog_resets_firmware_that_has_come_to_its_end(life):
    answer = life("int main(void) { wdt_enable(WDTO_2S); for (;;); }", duration="20 s")
    assert 1.8 < answer.period_s < 2.3
    assert answer.mean_current_a == pytest.approx(ACTIVE_A, rel=0.04)
    assert any("restarts about every" in warning for warning in answer.warnings)


@pytest.mark.parametrize(
    ("job", "is_wait"),
    [
        ("CYCLES(40000)", True),
        ("for (volatile uint16_t count = 0; count < 2000; count++)", True),
        ("uint8_t start = TCNT0; while ((uint8_t)(TCNT0 - start) < 2)", True),
        ("static uint16_t x = 1; uint16_t y = x; for (int n = 0; n < 3000; n++) y = y * 5 + 1; x = y", False),
        ("static uint8_t b[2000]; for (int n = 1; n < 2000; n++) b[n] += b[n - 1] + n", False),
        ("for (uint16_t n = 0; n < 4000; n++) { PORTB = 1; PORTB = 0; }", False),
    ],
)
def test_a_busy_wait_is_told_from_work(life, job, is_wait):
    answer = life(ticking("job()", jobs=f"JOB job(void) {{ {job}; }}"), duration="20 s")
    assert [waste.kind for waste in answer.waste] == ["busy-wait"] * is_wait
    for waste in answer.waste:
        assert waste.mean_current_a < POWER_SAVE_A + 0.05 * (answer.mean_current_a - POWER_SAVE_A)


def test_a_deeper_sleep_gives_the_life_that_is_promised(life):
    (waste,) = life(ticking("", mode="SLEEP_MODE_IDLE"), "CR2032", duration="1 min").waste
    assert (waste.kind, waste.remedy) == ("deeper-sleep", "sleep in power-save")
    assert waste.lifetime_s == pytest.approx(
        life(ticking(""), "CR2032", duration="1 min").lifetime_s, rel=0.01
    )


def test_what_is_left_on_in_sleep_is_named(life):
    answer = life(ticking("", before="PORTB = 1; ADCSRA = _BV(ADEN)"), board=RADIO, duration="1 min")
    (waste,) = answer.waste
    assert (waste.kind, waste.finding) == ("module-left-on", "radio (PB0) stays on while the chip sleeps")
    assert waste.mean_current_a < 1.02 * POWER_SAVE_A
    assert any(note.endswith("not known: adc.") for note in answer.notes)


def test_the_clock_and_the_supply_are_the_users(life):
    answer = life(ticking("", mode="SLEEP_MODE_IDLE"), frequency="4 MHz", duration="20 s")
    assert answer.mean_current_a == pytest.approx(2e-3, rel=1e-3)
    assert life(ticking(""), supply="4.5 V", duration="20 s").mean_current_a == pytest.approx(
        10.4e-6, rel=0.02
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"temperature": "85 C"}, "no sleep currents for 85 °C, only for 25"),
        ({"temperature": "185 F"}, "not in degrees Celsius"),
        ({"supply": "2 V"}, "runs from 2.7 V"),
        ({"duration": "3 years"}, "At most a year"),
        ({"duration": "1 ms"}, "still starting"),
        ({"duration": "10 s", "period": "1 min"}, "shorter than the period"),
    ],
)
def test_refusals(life, options, message):
    with pytest.raises(InputError, match=message):
        life(ticking(""), **options)


def test_the_command_gives_json_and_a_figure(life, tmp_path, command_line):
    answer = life(ticking("CYCLES(8000)"), "CR2032", duration="20 s")
    arguments = [tmp_path / "node.elf", "--mcu", "atmega128", "--battery", "CR2032", "--duration", "20 s"]
    shown = json.loads(command_line("lifetime", *arguments, "--json", "--plot", tmp_path / "life.svg").stdout)
    assert shown["lifetime_low_s"] < shown["lifetime_s"] == answer.lifetime_s <= shown["lifetime_high_s"]
    assert shown["by_mode"][0] == {"name": "active", "mean_current_a": answer.by_mode[0].mean_current_a}
    assert (tmp_path / "life.svg").stat().st_size
    over_time, _, parts = answer.figure().axes
    assert over_time.get_yscale() == "log"
    assert "mode: power-save" in [label.get_text() for label in parts.get_yticklabels()]
