"""The PMM, the UCS, the watchdog and the resets."""

import pytest

from jouletune._simulator import Chip, ChipFault

WATCH = 32_768
READ_CAUSE = "mov &SYSRSTIV, r5 | mov #0, &SYSRSTIV"


def wait_for(flag):
    return f"bit #{flag}, &PMMIFG | jeq $-{4 if flag == 1 else 6} | bic #{flag}, &PMMIFG"


def raise_to(level):
    """TI's procedure. It gives up, at `end`, if the supply is too low."""
    steps = (
        f"mov #0, &PMMIFG | mov #{0x4400 + to}, &SVSMHCTL | {wait_for(0x10)} | bit #0x20, &PMMIFG | jne end"
        f" | mov #{0x4400 + 0x101 * to}, &SVSMHCTL | {wait_for(0x10)} | mov.b #{to}, &PMMCTL0"
        f" | mov #{0x4400 + 0x101 * to}, &SVSMLCTL | {wait_for(1)}"
        for to in range(1, level + 1)
    )
    return " | ".join(["mov.b #0xA5, &PMMCTL0+1", *steps, "mov.b #0, &PMMCTL0+1"])


def lock_to(multiplier, dco_range, divider=0):
    setting = f"mov #{dco_range << 4}, &UCSCTL1 | mov #{divider << 12 | multiplier - 1}, &UCSCTL2"
    return f"bis #0x40, sr | mov #0, &UCSCTL0 | {setting} | bic #0x40, sr"


def idle(run, seconds):
    run.finish().chip.run(seconds)
    return run.chip.take_spans()


@pytest.mark.parametrize(("supply", "level"), [(1.8, 0), (2.0, 1), (2.2, 2), (2.4, 3)])
def test_the_supply_decides_how_far_the_core_level_goes(program, supply, level):
    run = program(raise_to(3), supply=supply).finish()
    assert (run.chip.take_spans()[-1].core_level, run.chip.resets, run.chip.take_warnings()) == (level, 0, [])


@pytest.mark.parametrize(
    ("level", "multiplier", "dco_range"), [(0, 244, 4), (1, 366, 5), (2, 610, 5), (3, 762, 6)]
)
def test_the_fll_locks_up_to_the_limit_of_each_level_and_warns_beyond(program, level, multiplier, dco_range):
    spans = idle(program(f"{raise_to(level)} | {lock_to(multiplier, dco_range)}"), 0.1)
    assert spans[-1].frequency_hz == multiplier * WATCH
    for more in (0, 1, 100):
        run = program(f"{raise_to(level)} | {lock_to(multiplier + more, dco_range)}")
        hz = (multiplier + more) * WATCH
        assert idle(run, 0.1)[-1].frequency_hz == hz
        warnings = run.chip.take_warnings()
        assert len(warnings) == (more > 0)
        for text in warnings:
            assert text.startswith(f"MCLK is {hz / 1e6:.3f} MHz, above") and f"core level {level}" in text


def test_a_clock_far_above_the_top_speed_is_a_fault(program):
    assert idle(program(lock_to(953, 6)), 0.1)[-1].frequency_hz == 953 * WATCH
    with pytest.raises(ChipFault, match=r"above the limit of 25\.000 MHz for this chip") as fault:
        idle(program(lock_to(954, 6)), 0.1)
    assert fault.value.kind == "clock"


def test_the_dco_climbs_for_at_most_1024_reference_periods(program):
    spans = idle(program(lock_to(122, 4, divider=1)), 0.1)
    climb = [span.frequency_hz for span in spans[-20:]]
    assert climb == sorted(set(climb)) and climb[-1] == 122 * WATCH
    assert 0.01 < spans[-1].start_s - spans[0].start_s < 1024 / WATCH


@pytest.mark.parametrize(("dco_range", "faults"), [(0, 1), (4, 0), (7, 1)])
def test_a_frequency_outside_the_range_sets_dcoffg(program, dco_range, faults):
    run = program(
        f"mov #1, &UCSCTL5 | {lock_to(122, dco_range)}", "look: mov #0, &UCSCTL7 | mov &UCSCTL7, r5 | br #end"
    )
    idle(run, 0.1)
    assert run.set(r0=run.symbols["look"]).finish()[5] & 1 == faults


@pytest.mark.parametrize(
    ("setting", "hz"),
    [
        ("#0x43, &UCSCTL4", 64 * WATCH),
        ("#0x42, &UCSCTL4", WATCH),
        ("#0x41, &UCSCTL4", 9400),
        ("#3, &UCSCTL5", 4 * WATCH),
    ],
)
def test_mclk_sources_and_dividers(program, setting, hz):
    assert idle(program(f"mov {setting}"), 0.01)[-1].frequency_hz == hz


AWAIT_CRYSTAL = "again: bic #0xF, &UCSCTL7 | bic #2, &SFRIFG1 | bit #2, &SFRIFG1 | jne again"


def test_the_crystal_takes_half_a_second_to_start(program):
    assert program(f"bis.b #3, &P7SEL | {AWAIT_CRYSTAL}").finish().chip.time_s == pytest.approx(
        0.502, abs=0.001
    )


@pytest.mark.parametrize(("setup", "crystal"), [("bis.b #3, &P7SEL", False), ("nop", True)])
def test_the_fault_stays_without_a_crystal_or_its_pins(program, setup, crystal):
    assert program(f"{setup} | {AWAIT_CRYSTAL}", crystal=crystal).chip.run(1.1) == "time"


def test_the_fault_clears_once_nothing_uses_xt1(program):
    run = program(f"mov #0x20, &UCSCTL3 | bis #0x200, &UCSCTL4 | {AWAIT_CRYSTAL}", crystal=False)
    assert run.finish().chip.time_s < 0.003


def test_a_brown_out_holds_the_chip_until_the_supply_is_back(program):
    run = program(f"{READ_CAUSE} | cmp #2, r5 | jne end | mov #77, &RAM | {raise_to(2)}").finish()
    chip = run.chip
    for volts, mode in [(2.10, "active"), (2.05, "reset"), (2.10, "reset"), (2.20, "active")]:
        chip.set_supply(volts)
        chip.run(0.01)
        assert chip.take_spans()[-1].mode == mode
    assert (run[5], chip.resets, run.word("RAM")) == (0x0E, 1, 77)


def test_losing_power_loses_ram_and_the_core_level(program):
    run = program(raise_to(1)).finish()
    run.chip.write(0x2000, b"\0\0")
    run.chip.set_supply(0)
    assert run.chip.run(1) == "time"
    last = run.chip.take_spans()[-1]
    assert (last.mode, last.duration_s, last.core_level, run.word("RAM")) == ("off", 1, 0, 0xFFFF)


def test_too_high_a_supply_is_a_fault(program):
    with pytest.raises(ChipFault, match="absolute maximum"):
        program("nop", supply=5)


@pytest.mark.parametrize(
    ("action", "cause", "level"),
    [
        ("mov #0xA505, &PMMCTL0", 0x06, 0),
        ("mov #0xA509, &PMMCTL0", 0x14, 1),
        ("mov #0x5A0F, &WDTCTL | bis #LPM0, sr", 0x16, 1),
        ("mov #0x80, &WDTCTL", 0x18, 1),
        ("mov.b #0x80, &WDTCTL", 0x18, 1),
        ("mov #0, &FCTL3", 0x1A, 1),
        ("mov #0x4400, &SVSMHCTL", 0x20, 1),
        ("mov #1, &PMMCTL0", 0x20, 1),
    ],
)
def test_resets_leave_their_cause_and_keep_ram(program, action, cause, level):
    run = program(f"{READ_CAUSE} | cmp #2, r5 | jne end | mov #77, &RAM | {raise_to(1)} | {action}").finish()
    assert (run[5], run.word("RAM"), run.chip.resets) == (cause, 77, 1)
    assert run.chip.take_spans()[-1].core_level == level


def test_reset_causes_queue_by_priority(program):
    run = program("nop", "read: mov &SYSRSTIV, r5 | mov &SYSRSTIV, r6 | mov &SYSRSTIV, r7 | br #end").finish()
    run.chip.reset()
    run.finish().set(r0=run.symbols["read"]).finish()
    assert (run[5], run[6], run[7]) == (2, 4, 0)


def test_the_watchdog_runs_from_reset_for_32768_cycles(program):
    run = program("nop")
    run.chip.write(0xE000, bytes.fromhex("0343 fe3f"))  # nop, and a jump back to it
    run.chip.reset()
    run.chip.run(1, max_cycles=32_760)
    assert run.chip.resets == 1
    run.chip.run(1, max_cycles=16)
    assert run.chip.resets == 2


def test_feeding_the_watchdog_keeps_it_quiet(program):
    chip = program("again: mov #0x5A0E, &WDTCTL | jmp again").chip
    assert (chip.run(0.01), chip.resets) == ("time", 0)


@pytest.mark.parametrize(
    ("control", "period_s"), [(0x3E, 512 / WATCH), (0x1D, 8192 / 32 / WATCH), (0x5F, 64 / 9400)]
)
def test_the_interval_timer(program, control, period_s):
    run = program(
        f"mov #{0x5A00 | control}, &WDTCTL | bis #1, &SFRIE1 | bis #LPM0+GIE, sr",
        "on_watchdog: add #1, r5 | reti",
    )
    run.chip.run(10.5 * period_s)
    assert run[5] == 10


def test_the_descriptor_names_the_device(program):
    assert program("mov &0x1A04, r5").finish()[5] == 0x8005


@pytest.mark.parametrize("model", ["msp430f5438a", "atmega128", "stm32l476"])
@pytest.mark.parametrize("source_hz", [0, -1, 1e30, float("nan")])
def test_an_impossible_crystal_is_refused(model, source_hz):
    with pytest.raises(ValueError, match="from 1 kHz to 1 GHz"):
        Chip(model, [], trigger=None, source_hz=source_hz)


def test_a_bare_core_has_no_pin_for_a_trigger():
    with pytest.raises(ValueError, match="has no pins"):
        Chip("cortex-m4", [], trigger="PA8")
