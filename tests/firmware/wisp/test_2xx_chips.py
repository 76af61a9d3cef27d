"""The MSP430F2132 and F233 in the simulator, and their platform."""

import math
import random
import shutil
import struct
from pathlib import Path

import pytest

import jouletune
from jouletune._simulator import Chip
from jouletune.mcu import IllegalSetting, find_mcu
from jouletune.protocol.frames import Frame, FrameDecoder

MODELS = ["msp430f2132", "msp430f233"]
CALIBRATED = {16: 0x10F8, 12: 0x10FA, 8: 0x10FC, 1: 0x10FE}


def calibrate(megahertz):
    address = CALIBRATED[megahertz]
    return f"mov.b #0, &0x56 | mov.b &{address + 1}, &0x57 | mov.b &{address}, &0x56"


def last_clock_hz(chip):
    chip.run(math.inf)
    return chip.take_spans()[-1].frequency_hz


@pytest.mark.parametrize("megahertz", CALIBRATED)
@pytest.mark.parametrize("divider", range(4))
def test_the_factory_settings_give_their_clocks(classic_chip, megahertz, divider):
    chip = classic_chip(f"{calibrate(megahertz)} | mov.b #{divider << 4}, &0x58 | nop")
    assert last_clock_hz(chip) == megahertz * 1e6 / 2**divider


def test_the_dco_starts_near_1_mhz_and_modulation_lies_between_taps(classic_chip):
    assert 0.8e6 < last_clock_hz(classic_chip("nop")) < 1.5e6
    clocks = [
        last_clock_hz(classic_chip(f"mov.b #{control}, &0x56 | nop")) for control in range(0x60, 0x81, 8)
    ]
    assert clocks == sorted(set(clocks))
    assert clocks[-1] / clocks[0] == pytest.approx(1.08)


@pytest.mark.parametrize(("crystal", "oscillator", "hertz"), [(True, 0x04, 32768), (False, 0x20, 12000)])
def test_mclk_can_run_from_the_slow_oscillators(classic_chip, crystal, oscillator, hertz):
    chip = classic_chip(f"mov.b #{oscillator}, &0x53 | mov.b #0xC0, &0x58 | nop", crystal=crystal)
    assert last_clock_hz(chip) == hertz


def test_a_missing_crystal_is_flagged_and_mclk_keeps_the_dco(classic_chip):
    source = "mov.b #0xC0, &0x58 | bic.b #2, &0x02 | nop"
    for crystal in (True, False):
        chip = classic_chip(source, crystal=crystal)
        assert (last_clock_hz(chip) > 1e6) != crystal
        assert (chip.read(0x02, 1)[0] & 2, chip.read(0x53, 1)[0] & 1) == ((0, 0) if crystal else (2, 1))


@pytest.mark.parametrize("model", MODELS)
def test_the_simulator_and_the_data_file_agree_on_the_clock_limits(classic_chip, model):
    mcu = find_mcu(model)
    for megahertz in (8, 12, 16):
        least_v = mcu.levels[0].supply_for(megahertz * 1e6)
        assert last_clock_hz(classic_chip(f"{calibrate(megahertz)} | nop", model, least_v)) == megahertz * 1e6
        for supply_v, warns in ((least_v, False), (least_v - 0.11, True)):
            chip = classic_chip(f"{calibrate(megahertz)} | nop", model, supply_v)
            chip.run(math.inf)
            assert (
                f"MCLK is {megahertz}.000 MHz, above the limit" in " ".join(chip.take_warnings())
            ) == warns
        with pytest.raises(IllegalSetting):
            mcu.setting(least_v - 0.01, megahertz * 1e6)


@pytest.mark.parametrize("model", MODELS)
def test_current_follows_the_supply_and_is_marked_unconfirmed(model):
    mcu = find_mcu(model)
    assert mcu.active_current_a(3.0, 4e6, None) > 1.35 * mcu.active_current_a(2.2, 4e6, None)
    assert any("currents" in figure for figure in mcu.unconfirmed)


def test_a_brown_out_holds_the_chip_and_shows_as_a_power_on(classic_chip):
    chip = classic_chip("mov.b &0x02, r5 | mov.b #0, &0x02")
    chip.run(math.inf)
    chip.reset()
    chip.run(math.inf)
    assert chip.registers[5] & 0x0D == 0x08
    for volts in (1.7, 1.75):
        chip.set_supply(volts)
        chip.run(0.01)
        assert chip.take_spans()[-1].mode == "reset"
    chip.set_supply(1.8)
    chip.run(math.inf)
    assert (chip.resets, chip.registers[5] & 0x0D) == (2, 0x04)


def test_only_the_f233_multiplies_and_has_the_second_half_of_ram(classic_chip):
    source = "mov #1234, &0x130 | mov #5678, &0x138 | mov &0x13A, r4 | mov &0x13C, r5 | mov r4, &0x5FE"
    large, small = (classic_chip(source, model) for model in reversed(MODELS))
    for chip in (large, small):
        chip.run(math.inf)
    assert large.registers[4] + (large.registers[5] << 16) == 1234 * 5678
    assert large.take_warnings() == []
    warnings = " ".join(small.take_warnings())
    assert "write to 3 words between 0x0130 and 0x05FE, where the chip has nothing" in warnings
    assert "read from 2 words between 0x013A and 0x013C, where the chip has nothing" in warnings


def test_a_timer_on_aclk_ends_lpm3_but_one_on_smclk_does_not(classic_chip):
    def sleep(source):
        timer = f"mov #327, &0x172 | mov #0x10, &0x162 | mov #{source | 0x10}, &0x160 | bis #0xD8, sr"
        handler = "jmp end | tick: mov #0, &0x160 | bic #0xD8, 0(sp) | reti"
        chip = classic_chip(f"{timer} | mov #1, r7 | {handler}", vectors={"tick": 0xFFF2})
        chip.run(math.inf)
        return chip.registers[7], sum(span.duration_s for span in chip.take_spans() if span.mode == "lpm3")

    assert sleep(0x100) == (1, pytest.approx(0.01, rel=0.01))
    assert sleep(0x200)[0] == 0


def test_the_uart_receives_in_lpm3(classic_chip):
    uart = (
        "mov.b #0x30, &0x1B | mov.b #0x81, &0x61 | mov.b #104, &0x62 | mov.b #0x80, &0x61 | mov.b #1, &0x01"
    )
    echo = "jmp end | echo: mov.b &0x66, &0x67 | reti"
    chip = classic_chip(f"{calibrate(1)} | {uart} | bis #0xD8, sr | {echo}", vectors={"echo": 0xFFEE})
    chip.run(0.01)
    chip.uart_write(b"tag")
    chip.run(0.01)
    assert (chip.take_uart(), chip.take_warnings()) == (b"tag", [])


def test_the_watchdog_resets_after_32768_cycles(classic_chip):
    chip = classic_chip(f"{calibrate(1)} | mov #0x5A08, &0x120")
    chip.run(1, max_cycles=50)
    chip.run(0.0325)
    assert chip.resets == 0
    chip.run(0.0005)
    assert chip.resets == 1


def ask(chip, kind, payload=b""):
    chip.uart_write(Frame(kind, kind, payload).encode())
    chip.run(math.inf)
    (reply,) = FrameDecoder().feed(chip.take_uart())
    return reply


@pytest.fixture(params=MODELS)
def commanded(request):
    image = jouletune.build(f"p192-ladder-{request.param.removeprefix('msp430')}")
    chip = Chip(request.param, image.segments, trigger=image.trigger, stack_floor=image.stack_floor)
    chip.set_supply(3.3)
    chip.run(math.inf)
    return chip, find_mcu(request.param)


def test_the_platform_makes_every_listed_clock_from_every_other(commanded):
    chip, mcu = commanded
    assert struct.unpack_from("<H", ask(chip, 1).payload, 1) == (mcu.device_id,)
    for old in mcu.clock.choices:
        for new in mcu.clock.choices:
            chip.set_supply(
                mcu.levels[0].supply_for(
                    max(old.frequency, new.frequency, chip.take_spans()[-1].frequency_hz)
                )
            )
            for clock in (old, new):
                assert ask(chip, 2, struct.pack("<BH", 0, clock.setting)).kind == 0
            chip.run(0.001)
            assert chip.take_spans()[-1].frequency_hz == new.frequency
            assert chip.read(0x58, 1)[0] >> 4 == new.registers["DIVM"]
            assert chip.read(0x56, 2) == chip.read(CALIBRATED[new.registers["DCO_MHZ"]], 2)
            chip.run(0.001)
    assert ask(chip, 2, struct.pack("<BH", 0, 6700)).kind == 2
    assert chip.take_warnings() == []


def test_erased_calibration_is_refused(commanded):
    chip, _ = commanded
    chip.write(CALIBRATED[16], b"\xff\xff")
    assert ask(chip, 2, struct.pack("<BH", 0, 16000)).kind == 5


def test_boot_is_one_window(commanded):
    chip, _ = commanded
    chip.take_spans()
    assert ask(chip, 6, struct.pack("<BH", 0, 8000)).kind == 0
    window = [span for span in chip.take_spans() if span.trigger]
    assert (chip.resets, window[-1].frequency_hz) == (1, 8e6)


@pytest.mark.long_but("msp430f2132-clang", "msp430f233-clang")
@pytest.mark.parametrize("compiler", ["clang", "gcc"])
@pytest.mark.parametrize("mcu", MODELS)
def test_ordinary_c_arithmetic(firmware, tmp_path, mcu, compiler):
    shutil.copy(Path(__file__).parent / "arithmetic.c", tmp_path)
    (tmp_path / "check.py").write_text("def check(*_): pass\n", encoding="utf-8")
    description = f'mcu = "{mcu}"\noperations = {{ run = {{}} }}\ncompile = {{ sources = "*.c" }}\n'
    (tmp_path / "workload.toml").write_text(description, encoding="utf-8")
    program, chance = firmware(f"{tmp_path}:compiler={compiler}:optimise=Os"), random.Random(1)
    for _ in range(10):
        a, b = chance.getrandbits(64), chance.getrandbits(30) + 1
        signed, low = a - (a >> 63 << 64), a % 2**32
        results = [
            a * b,
            a // b,
            a << b % 64,
            a >> b % 64,
            signed >> b % 64,
            low % b,
            low >> 11,
            low << 13 & 2**32 - 1,
        ]
        assert program.run("run", struct.pack("<QQ", a, b))[0] == struct.pack(
            "<8Q", *(r % 2**64 for r in results)
        )
