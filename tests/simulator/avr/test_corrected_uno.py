"""A board that was read with some firmware simulates that firmware at the current that was read."""

import subprocess

import pandas as pd
import pytest

import jouletune
from jouletune import InputError
from jouletune.mcu import find_mcu
from jouletune.mcu.allowance import active_allowance, sleep_allowance
from jouletune.mcu.prices import current_a
from jouletune.sim.session import Session
from jouletune.toolchain import load_image

UNO = find_mcu("atmega328p")
SKETCH = """
#include <avr/interrupt.h>
#include <avr/power.h>
#include <avr/sleep.h>
int main(void) {{
    {}
    for (volatile int turn = 0; turn < 3000; turn++) {{}}
    set_sleep_mode(SLEEP_MODE_PWR_DOWN); sei(); sleep_mode();
}}
"""


def readings(*rows):
    columns = ["supply (V)", "clock (MHz)", "mode", "current (uA)", "modules"]
    return pd.DataFrame(rows, columns=columns[: len(rows[0])])


def simulated_ua(mcu, path, supply_v):
    """The current of the longest span of each mode."""
    session = Session(mcu, load_image(path), sum_spans=True)
    session.chip.set_supply(supply_v)
    spans = sorted(session.run(0.5) + session.run(0.5), key=lambda span: span.duration_s)
    return {span.mode: 1e6 * current_a(mcu, supply_v, span) for span in spans}


@pytest.fixture
def sketch(avr_gcc, tmp_path):
    def build(setup):
        command = ["avr-gcc", "-mmcu=atmega328p", "-Os", "-x", "c", "-", "-o", tmp_path / "sketch.elf"]
        subprocess.run(command, input=SKETCH.format(setup), text=True, check=True)
        return tmp_path / "sketch.elf"

    return build


def test_firmware_that_stops_nothing_is_the_default(sketch):
    result = jouletune.correct(readings((5, 16, "active", 12700), (5, None, "power-down", 30)), UNO)
    drawn = simulated_ua(result.mcu, sketch(""), 5.0)
    assert (drawn["active"], drawn["power-down"]) == pytest.approx((12700, 30), rel=0.002)
    assert [each.residual for each in result.readings] == pytest.approx([0, 0], abs=1e-4)
    assert "timer2_clock" in " ".join(result.notes)


@pytest.mark.parametrize("asleep_ua", [250, 385])
@pytest.mark.parametrize("setup", ["ADCSRA = 0x87;", "ADCSRA = 0x87; ACSR = 0x80; PRR = 0xEE;"])
def test_an_image_shows_what_it_leaves_on(sketch, setup, asleep_ua):
    image, read = sketch(setup), readings((5, 16, "active", 12700), (5, None, "power-down", asleep_ua))
    drawn = simulated_ua(jouletune.correct(read, UNO, image=image).mcu, image, 5.0)
    assert (drawn["active"], drawn["power-down"]) == pytest.approx((12700, asleep_ua), rel=0.002)
    with pytest.raises(InputError, match="or 'adc' left on"):
        jouletune.correct(read, UNO)
    with pytest.raises(InputError, match="does not enter idle, only active, power-down"):
        jouletune.correct(readings((5, 16, "idle", 3000)), UNO, image=image)


def test_sleeps_read_with_and_without_a_module_correct_it():
    """Cameron's readings, in Arduino Applied."""
    read = {"none": 7, "brown_out": 49, "adc": 360, "ADC + brown_out": 385}
    rows = [(5, None, "power-down-watchdog", amps, names) for names, amps in read.items()]
    result = jouletune.correct(readings(*rows[:3]), UNO)
    assert [1e6 * each.corrected_a for each in result.readings] == pytest.approx([7, 49, 360])
    all_four = jouletune.correct(readings(*rows), UNO)
    assert max(abs(each.residual) for each in all_four.readings) < 0.06


def test_a_sleep_too_low_for_the_detector_was_without_it():
    result = jouletune.correct(readings((3.3, None, "power-down-watchdog", 4.5)), UNO)
    assert result.mcu.sleep_current_a("power-down-watchdog", 3.3) == pytest.approx(4.5e-6)
    assert result.mcu.modules == UNO.modules


def test_bounds_hold_if_what_was_assumed_to_be_on_was_not():
    rows = [
        (volts, mhz, "active", 1.3e6 * UNO.active_current_a(volts, mhz * 1e6, None))
        for volts in (3, 5)
        for mhz in (1, 4, 8)
    ]
    chip = jouletune.correct(readings(*rows, (5, None, "power-down-watchdog", 27)), UNO).mcu
    for volts, mhz, _, read_ua in rows:
        assert (
            chip.active_current_a(volts, mhz * 1e6, None) * active_allowance(chip, None).factor
            > read_ua / 1e6
        )
    mode = "power-down-watchdog"
    assert chip.sleep_current_a(mode, 5) * sleep_allowance(chip, mode).factor >= 27e-6
    assert (
        active_allowance(jouletune.correct(readings(*rows), UNO, fill={"modules": "none"}).mcu, None).factor
        < 1.03
    )


@pytest.mark.parametrize(
    ("names", "message"),
    [("adx", "no module 'adx'.*adc"), ("adc@fast", "whole hertz"), ("eeprom_write", "too little")],
)
def test_modules_that_cannot_have_been_on_are_refused(names, message):
    with pytest.raises(InputError, match=f"line 1: .*{message}"):
        jouletune.correct(readings((5, 8, "active", 6000, names)), UNO)
