"""The STM32L476's real-time clock and watchdogs."""

from datetime import datetime, timedelta

import pytest

HEADER = '#include "timers.h"\n'
CLEARING = HEADER + "void on_interrupt(void) { clear_rtc_flags(); }"
NOTE_CALENDAR = "note(RTC->TR); note(RTC->DR);"
DAY_S = 86_400


def registers(moment):
    """TR and DR."""
    return [int(f"{moment:%H%M%S}", 16), int(f"{moment:%y%m%d}", 16) | moment.isoweekday() << 13]


def set_to(moment, control=0):
    time, date = registers(moment)
    return f"start_rtc(); set_calendar({date}, {time}, {control});"


@pytest.mark.parametrize(
    ("control", "reload", "seconds"),
    [(0, 2047, 1), (3, 49151, 3), (4, 59, 60), (6, DAY_S - 65537, DAY_S)],
)
def test_the_wake_up_timer_ends_stop_and_the_calendar_keeps_up(stm32, control, reload, seconds):
    start = datetime(2024, 2, 27, 23, 59, 58)
    main = f"""{set_to(start)} RTC->WUTR = {reload}; RTC->CR = {control} | BIT(5) | BIT(10) | BIT(14);
        for (int i = 0; i < 3; i++) sleep_deeply(STOP2);
        WAIT_UNTIL(RTC->SSR == 250) {NOTE_CALENDAR}"""
    program = stm32(main, CLEARING)
    assert program.run(4 * DAY_S) == registers(start + timedelta(seconds=3 * seconds))
    assert program.chip.time_s == pytest.approx(3 * seconds + 5 / 256, abs=2e-3)
    assert program.chip.events < 300


@pytest.mark.parametrize(
    ("alarm", "fraction", "due", "subseconds"),
    [
        (0x80808030, 0, datetime(2023, 1, 31, 12, 1, 30), 255),
        (0x80060500, 0, datetime(2023, 2, 1, 6, 5, 0), 255),
        (0x31000000, 0, datetime(2023, 3, 31), 255),
        (0x47235959, 0, datetime(2023, 2, 5, 23, 59, 59), 255),
        (0x80808080, 0x06000010, datetime(2023, 1, 31, 12, 0, 45), 0xD0),
        (0x80808050, 0x0F000007, datetime(2023, 1, 31, 12, 0, 50), 7),
    ],
)
def test_an_alarm_comes_at_its_next_match(stm32, alarm, fraction, due, subseconds):
    start = datetime(2023, 1, 31, 12, 0, 45)
    main = f"""{set_to(start)} RTC->ALRMR[1] = {alarm}; RTC->ALRMSSR[1] = {fraction};
        RTC->CR = BIT(9) | BIT(13); sleep_deeply(STOP2); note(RTC->SSR); {NOTE_CALENDAR}"""
    program = stm32(main, CLEARING)
    assert program.run(100 * DAY_S) == [subseconds, *registers(due)]
    expected_s = (due - start).total_seconds() + (255 - subseconds) / 256
    assert program.chip.time_s == pytest.approx(expected_s, abs=1e-3)


def test_twelve_hours_pass_from_pm_to_am(stm32):
    main = f"""start_rtc(); set_calendar(0x99F231, 0x515959, BIT(6)); RTC->ALRMR[0] = 0x80120001;
        RTC->CR |= BIT(8) | BIT(12); sleep_deeply(STOP2); {NOTE_CALENDAR}"""
    assert stm32(main, CLEARING).run(5) == [0x120001, 0x002101]


def test_smooth_calibration_changes_the_rate(stm32):
    main = """start_rtc(); set_calendar(0x2101, 0, 0); RTC->CALR = 0x8000 | 12; RTC->WUTR = 9999;
        RTC->CR = 4 | BIT(10) | BIT(14); sleep_deeply(STOP2);"""
    program = stm32(main, CLEARING)
    program.run(DAY_S)
    assert program.chip.time_s == pytest.approx(10_000 * (1 - 500 / 2**20), abs=1e-3)


def test_the_keys_and_the_initialisation_mode_guard_the_registers(stm32):
    main = """start_rtc(); RTC->TR = 0x10; note(RTC->TR); RTC->WPR = 0xFF; RTC->WUTR = 5; note(RTC->WUTR);
        RTC->BKP[31] = 7; note(RTC->BKP[31]); RTC->WPR = 0x53; RTC->WUTR = 5; note(RTC->WUTR);
        RCC_BDCR = BIT(16); RCC_BDCR = 0; note(RTC->BKP[31]); note(RTC->ISR);"""
    assert stm32(main, HEADER).run() == [0, 0xFFFF, 7, 0xFFFF, 0, 7]


@pytest.mark.parametrize("mode", ["STANDBY", "SHUTDOWN"])
def test_the_rtc_outlasts_the_deepest_modes_and_ends_them(stm32, mode):
    main = f"""start_rtc(); __asm__ volatile("cpsid i"); clear_rtc_flags();
        if (RTC->BKP[0]++ == 0) {{
            set_calendar(0x2101, 0, 0); RTC->WUTR = 9; RTC->CR = 4 | BIT(10) | BIT(14);
        }}
        if (RTC->BKP[0] < 4) sleep_deeply({mode});
        note(RTC->BKP[0]); note(RTC->TR);"""
    program = stm32(main, CLEARING)
    assert program.run(100) == [4, 0x30]
    assert program.chip.time_s == pytest.approx(30, abs=0.01)


def after_reset(body):
    """Runs the body once, and notes the flags of the reset that follows."""
    return f"if (RCC_CSR >> 29) {{ note(RCC_CSR >> 29); return 0; }} {body}"


@pytest.mark.parametrize("mode", ["STOP2", "STANDBY"])
def test_the_independent_watchdog_bites_in_sleep(stm32, mode):
    body = f"""IWDG->KR = 0xCCCC; IWDG->RLR = 1; IWDG->KR = 0x5555; IWDG->PR = 3; IWDG->RLR = 1999;
        IWDG->KR = 0xAAAA; sleep_deeply({mode});"""
    program = stm32(after_reset(body), HEADER)
    assert program.run(10) == [1]
    assert program.chip.time_s == pytest.approx(2000 * 32 / 32e3, abs=1e-3)


def test_the_independent_watchdog_bites_when_fed_early(stm32):
    body = "IWDG->KR = 0xCCCC; IWDG->KR = 0x5555; IWDG->WINR = 100; note(9); IWDG->KR = 0xAAAA; note(8);"
    assert stm32(after_reset(body), HEADER).run() == [9, 1]


def test_the_window_watchdog_warns_and_then_bites(stm32):
    handler = "void on_interrupt(void) { note(WWDG->CR); WWDG->SR = 0; }"
    body = """RCC_APB1ENR1 |= BIT(11); WWDG->CFR = 0x27F; WWDG->CR = 0xC9; ENABLE_INTERRUPT(0);
        for (;;) WFI();"""
    program = stm32(after_reset(body), HEADER + handler)
    assert program.run() == [0xC0, 2]
    assert program.chip.time_s == pytest.approx(10 * 4096 / 4e6, abs=5e-4)


def test_the_window_watchdog_bites_when_fed_early(stm32):
    body = """RCC_APB1ENR1 |= BIT(11); WWDG->CFR = 0x7D; WWDG->CR = 0xFF; WAIT_UNTIL(WWDG->CR == 0xFD)
        WWDG->CR = 0x7F; note(9); WWDG->CR = 0x7F; note(8);"""
    assert stm32(after_reset(body), HEADER).run() == [9, 2]
