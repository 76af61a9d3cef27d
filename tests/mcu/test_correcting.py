import corrected_boards
import pytest

import jouletune
from jouletune import InputError
from jouletune.mcu import Mcu, find_mcu
from jouletune.mcu.allowance import active_allowance, corner_allowance, sleep_allowance
from jouletune.mcu.correcting import correct_mcu
from jouletune.mcu.readings import CurrentReading
from jouletune.mcu.temperatures import at_temperature

F5438A = find_mcu("msp430f5438a")
PLAIN = Mcu.model_validate(
    {
        "name": "plain",
        "max_supply": 5.5,
        "levels": [{"limits": [{"supply": 1.8, "frequency": 16e6}]}],
        "active": [{"supply": 3, "points": [{"frequency": 1e6, "typical": 300e-6}]}],
    }
)


def reading(mhz, factor=1.0, offset_a=0.0, *, mcu=F5438A, supply_v=3.0, level=None, memory="flash"):
    priced_at = mcu.setting(supply_v, mhz * 1e6).core_level if level is None else level
    amps = factor * mcu.active_current_a(supply_v, mhz * 1e6, priced_at, memory) + offset_a
    return CurrentReading(f"at {mhz} MHz", supply_v, mhz * 1e6, amps, core_level=level, memory=memory)


def corrected(*readings, mcu=F5438A, **options):
    return correct_mcu(mcu, readings, "a test", **options)


def test_one_reading_gives_a_factor_and_keeps_the_data_sheets_allowance():
    result = corrected(reading(8, 1.4))
    assert result.mcu.active_current_a(3, 20e6, 3, "ram") == pytest.approx(1.4 * 3e-3)
    assert result.left_out_error is None
    assert active_allowance(result.mcu, 0).factor == pytest.approx(0.33 / 0.29, rel=1e-4)
    assert (result.next_readings[0].frequency_hz, result.next_readings[1].mode) == (262144, "lpm3")


def test_two_readings_give_an_offset_only_if_they_lie_apart():
    (line,) = corrected(reading(1, 1.2, 4e-4), reading(8, 1.2, 4e-4)).lines
    assert (line.factor, line.offset_a) == pytest.approx((1.2, 4e-4))
    assert corrected(reading(7, 1.2), reading(8, 1.25)).lines[0].offset_a == 0


def test_an_offset_below_zero_leaves_slow_clocks_a_current():
    result = corrected(reading(8, 1.2, -5e-4), reading(25, 1.2, -5e-4))
    assert result.mcu.active_current_a(3, 262144, 0, "ram") > 0.4 * F5438A.active_current_a(
        3, 262144, 0, "ram"
    )


def test_levels_and_memories_get_their_own_lines_only_where_readings_tell_them_apart():
    low, high = (
        [reading(mhz, factor, 2e-4, level=level) for mhz in (1, 4, 8)]
        for level, factor in ((0, 1.1), (3, 1.4))
    )
    result = corrected(*low, *high)
    assert [line.core_level for line in result.lines] == [0, 3, None]
    assert result.mcu.active_current_a(3, 25e6, 3) == pytest.approx(1.4 * 8.9e-3 + 2e-4)
    assert active_allowance(result.mcu, 1).factor > 1.15 > 1.03 > active_allowance(result.mcu, 3).factor
    assert len(corrected(reading(1, 1.1), reading(8, 1.12), reading(12, 1.09), reading(25, 1.13)).lines) == 1
    in_ram = [reading(mhz, 0.9, 2e-4, level=0, memory="ram") for mhz in (1, 8)]
    assert corrected(*low, *in_ram).mcu.active_current_a(3, 12e6, 1, "ram") == pytest.approx(
        0.9 * 1.47e-3 + 2e-4
    )


def test_a_file_of_one_point_takes_an_offset_at_every_clock_and_supply():
    settings = ((1, 2.0), (8, 2.0), (16, 5.0))
    chip = corrected(*(reading(mhz, 1.2, 1e-4, mcu=PLAIN, supply_v=v) for mhz, v in settings), mcu=PLAIN).mcu
    assert chip.active_current_a(3.3, 4e6, None) == pytest.approx(1.2 * 1.32e-3 + 1e-4, rel=1e-4)
    # Readings at one supply say nothing of others, so the bound stays wide.
    one = corrected(*(reading(mhz, 1.2, 1e-4, mcu=PLAIN, supply_v=5) for mhz in (0.2, 8, 16)), mcu=PLAIN)
    assert max(abs(each.residual) for each in one.readings) < 1e-4
    assert (active_allowance(one.mcu, None).factor, one.next_readings[0].supply_v) == (1.7, 1.8)


def test_the_left_out_error_is_that_of_a_fit_without_the_setting():
    others = [reading(1, 1.2, 1e-4), reading(25, 1.2, 1e-4)]
    odd = reading(8, 1.2 * 1.05, 1.05e-4)
    result = corrected(*others, odd, odd)
    assert [each.left_out_error for each in result.readings[2:]] == pytest.approx([1 / 1.05 - 1] * 2)


def test_the_bound_replaces_the_data_sheets_only_where_readings_check_each_other():
    good = [reading(mhz, 1.3 + noise, 2e-4) for mhz, noise in ((1, 0), (4, 0.01), (8, -0.01), (25, 0))]
    result = corrected(*good)
    narrow = active_allowance(result.mcu, 0).factor
    assert 1.02 + max(abs(each.residual) for each in result.readings) < narrow < 1.08
    assert active_allowance(result.mcu, 2).basis == "the data sheet's maximum"
    assert corner_allowance(result.mcu, 0, "worst").factor == pytest.approx(narrow * 0.33 / 0.29, rel=1e-4)
    assert not corrected(*good, is_simulated=True).allowances
    assert not corrected(reading(8, 1.0), mcu=result.mcu).allowances


def test_heat_does_not_put_the_data_sheet_back_in_place_of_a_sleep_that_was_read():
    chip = corrected(CurrentReading("x", 3.0, None, 200e-6, "lpm3", modules=("none",))).mcu
    with pytest.raises(InputError, match="no sleep currents for 85 °C, only for 25"):
        at_temperature(chip, 85)
    assert corrected(reading(8, 1.4)).mcu.temperatures == F5438A.temperatures


def test_a_sleep_that_was_read_draws_no_less_with_the_supervisor_off():
    fram = find_mcu("msp430fr5994")
    chip = corrected(CurrentReading("x", 3.0, None, 20e-6, "lpm4.5"), mcu=fram).mcu
    assert chip.sleep_current_a("lpm4.5", 3, states=["supervisor_off"]) == pytest.approx(20e-6)
    saved_a = chip.sleep_current_a("lpm4", 3) - chip.sleep_current_a("lpm4", 3, states=["supervisor_off"])
    assert saved_a == pytest.approx(0.2e-6)


def test_a_board_that_leaks_asleep_does_so_in_modes_that_were_not_read():
    chip = corrected(CurrentReading("", 3.0, None, 25e-6, "LPM 3")).mcu
    assert chip.sleep_current_a("lpm3", 3, 0) == pytest.approx(25e-6)
    assert chip.default_sleep_mode() == "lpm3"
    assert chip.sleep_current_a("lpm4", 3, 0) == pytest.approx(1.2e-6 + 25e-6 - 2.4e-6)
    assert chip.sleep_current_a("lpm3", 1.8, 0) * sleep_allowance(chip, "lpm3").factor >= 24.4e-6
    assert chip.active == F5438A.active


def test_a_mode_that_was_not_read_costs_more_than_a_deeper_one_that_was():
    chip = corrected(CurrentReading("", 3.0, None, 1.9e-6, "Stop 2"), mcu=find_mcu("stm32l476")).mcu
    assert chip.sleep_current_a("stop1", 3) == pytest.approx(7.12e-6 + 1.9e-6 - 1.64e-6)
    assert chip.sleep_current_a("standby", 3) == pytest.approx(0.572e-6)


@pytest.mark.parametrize(
    ("wrong", "message"),
    [
        (reading(8, 0.001), "at 8 MHz: 1.84 uA cannot be right.* Is it 1.84 mA"),
        (reading(8, 1000), "at 8 MHz: 1.84 A cannot be right.* Is it 1.84 mA"),
        (reading(8, 10), "at 8 MHz: .* least like the others"),
        (CurrentReading("x", 3.0, None, 2.4e-3, "lpm3"), "x: .* Is it 2.4 uA"),
        (CurrentReading("x", 3.0, None, 2e-3), "x: the clock is missing"),
        (CurrentReading("x", 3.0, None, 2e-6, "sleep"), "x: .* no mode 'sleep'.* lpm3"),
        (CurrentReading("x", 3.0, 32768, 20e-6), "x: .* starts at 250 kHz"),
        (CurrentReading("x", 1.8, 25e6, 9e-3), "x: .* not specified for 1.8 V and 25 MHz"),
        (CurrentReading("x", 3.0, 1e6, 3e-4, core_v=1.2), r"x: .* no such core level.* 0 \(1.4 V\)"),
    ],
)
def test_an_absurd_reading_is_refused_by_its_place(wrong, message):
    with pytest.raises(InputError, match=message):
        corrected(reading(1, 1.1), wrong, reading(20, 1.1))


def test_currents_that_do_not_follow_the_clock_are_refused():
    with pytest.raises(InputError, match="do not rise with the clock"):
        corrected(*(reading(mhz, 0, 2e-3) for mhz in (1, 8, 20)))


def test_three_readings_predict_a_virtual_board():
    assert corrected_boards.on_the_virtual_bench(3).max() < 0.03


def test_bounds_from_three_scattered_readings_hold():
    assert corrected_boards.with_a_multimeter(30, corrected_boards.THREE_HZ, 0.03)["held"].mean() > 0.95


def test_published_readings_that_were_left_out():
    assert corrected_boards.westphal_errors().iloc[:2].abs().max() < 0.05
    mane = jouletune.correct(corrected_boards.MANE, F5438A)
    # As docs/studies/corrected-boards.md gives them.
    assert [each.left_out_error for each in mane.readings] == pytest.approx([0.325, -0.079, 0.116], abs=0.001)
    assert active_allowance(mane.mcu, 0).factor > 1.325
