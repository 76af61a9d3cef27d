"""Firmware on a harvester and a capacitor, and `harvest --firmware`."""

import json
import math
import shutil
from pathlib import Path

import pandas as pd
import pytest
import tomli_w
import wisp_capacitor

import jouletune
from jouletune import InputError
from jouletune.mcu import find_mcu
from jouletune.resources import resource_folder

from ..common import ADLER

WISP, FAST = "p192-ladder-f2132", "p192-ladder-f233"


@pytest.mark.parametrize(
    "case", [wisp_capacitor.CASES[0], wisp_capacitor.CASES[3]], ids=lambda case: case.variant
)
def test_a_tenth_of_the_active_power_agrees_with_an_independent_integration(case):
    answer, (time_s, sleeps) = wisp_capacitor.simulate(case), wisp_capacitor.integrate(case)
    assert (answer.best.finished, answer.best.restarts) == (True, 0)
    assert answer.output.keys() == {"k", "px", "qx"}
    assert answer.best.wall_time_s == pytest.approx(time_s, rel=0.02)
    assert answer.best.sleeps == pytest.approx(sleeps, abs=2)
    started = answer.voltage[answer.voltage["state"] != "off"]["voltage_v"]
    assert answer.best.floor_v < started.min() < case.threshold_v < started.max() == case.full_v


def test_a_capacitor_too_small_for_one_round_can_never_finish(command_line, tmp_path):
    question = [
        "harvest",
        "--firmware",
        WISP,
        "--power",
        "100 uW",
        "--capacitor",
        "4.7 uF",
        "--frequency",
        "4 MHz",
    ]
    text = command_line(*question, "--plot", tmp_path / "store.png")
    assert text.exit_code == 1
    assert "can never finish if the chip draws 1.36 times" in text.stdout
    assert (tmp_path / "store.png").read_bytes().startswith(b"\x89PNG")
    answer = json.loads(command_line(*question, "--json").stdout)
    assert (answer["feasible"], answer["best"], answer["output"]) == (False, None, None)
    assert (answer["nearest"]["ending"], answer["nearest"]["restarts"]) == ("browns-out", 1)
    assert answer["nearest"]["furthest_cycles"] < 2 * answer["longest_stretch_cycles"]
    assert answer["unconfirmed"]


def test_the_least_capacitor_is_tight():
    """With the threshold just under the full voltage, every round starts from the worst case."""
    tag = {"power": "50 uW", "frequency": "4 MHz", "voltage": "3 V", "threshold": "2.999 V"}
    least = jouletune.harvest_firmware(FAST, **tag).best
    assert least.capacitance_f == least.min_capacitance_f
    assert least.lowest_v == pytest.approx(least.floor_v, abs=0.02)
    smaller = jouletune.harvest_firmware(FAST, capacitor=0.98 * least.capacitance_f, tolerance=0, **tag)
    assert smaller.nearest.ending == "browns-out"
    at_its_marking = jouletune.harvest_firmware(FAST, capacitor=1.1 * least.capacitance_f, **tag)
    assert not at_its_marking.feasible and "20% low" in str(at_its_marking)


def test_a_store_that_finishes_only_by_luck_is_not_recommended():
    tag = {"power": "20 uW", "capacitor": "4.9 uF", "margins": False}
    answer = jouletune.harvest_firmware(FAST, **tag)
    assert (answer.best, answer.nearest.finished) == (None, True)
    assert "is not sure to finish" in str(answer)
    assert not jouletune.harvest_firmware(FAST, frequency="1 MHz", **tag).feasible


def test_ample_power_takes_the_fastest_clock_and_no_store():
    best = jouletune.harvest_firmware(FAST, power="50 mW").best
    assert (best.frequency_hz, best.sleeps, best.min_capacitance_f) == (16e6, 0, 0)


def test_the_best_clock_is_as_quick_as_any_that_is_sure():
    answer = jouletune.harvest_firmware(FAST, power="300 uW", capacitor="20 uF")
    sure = answer.table.query("finished and min_capacitance_f <= 0.8 * 20e-6")
    assert 1 < len(sure) < len(answer.clocks)
    assert answer.best.wall_time_s <= 1.02 * sure["wall_time_s"].min()
    assert answer.best.frequency_hz in set(sure["frequency_hz"])


def log(*steps):
    return pd.DataFrame(steps, columns=["time (s)", "power (uW)"])


def test_it_browns_out_in_a_gap_of_the_field_and_starts_again():
    tag = {"frequency": "1 MHz", "capacitor": "1 uF", "voltage": "2.4 V"}
    answer = jouletune.harvest_firmware(FAST, trace=log((0, 2000), (2, 0), (3, 2000), (20, 0)), **tag)
    assert (answer.best.restarts, answer.best.finished) == (1, True)
    assert answer.best.wall_time_s == pytest.approx(3 + answer.cycles / 1e6, rel=0.01)

    short = jouletune.harvest_firmware(FAST, trace=log((0, 2000), (2, 0), (3, 2000), (6, 0)), **tag)
    assert (short.nearest.ending, short.nearest.wall_time_s) == ("log-ended", pytest.approx(6))


def test_it_sleeps_through_a_gap_unless_the_store_leaks_away():
    tag = {"frequency": "1 MHz", "capacitor": "10 uF", "trace": log((0, 2000), (2, 0), (12, 2000), (30, 0))}
    tag["margins"] = False
    kept, leaky = (jouletune.harvest_firmware(FAST, leakage=amps, **tag).best for amps in (0, 5e-6))
    assert (kept.sleeps, kept.restarts, leaky.restarts) == (1, 0, 1)
    assert leaky.wall_time_s - kept.wall_time_s == pytest.approx(2, abs=0.1)


def test_a_dense_log_of_a_pulsed_field_gives_the_time_of_its_mean():
    tag = {"frequency": "4 MHz", "capacitor": "47 uF"}
    pulsed = log(*((index / 1000, 400 * (index % 2)) for index in range(100_000)))
    steady = jouletune.harvest_firmware(FAST, power="200 uW", **tag).best
    assert jouletune.harvest_firmware(FAST, trace=pulsed, **tag).best.wall_time_s == pytest.approx(
        steady.wall_time_s, rel=0.005
    )


def test_less_power_than_sleep_takes_is_not_blamed_on_the_capacitor():
    assert "while the chip sleeps" in str(jouletune.harvest_firmware(FAST, power="50 nW", frequency="1 MHz"))


def test_leakage_above_the_harvest_never_fills_the_store():
    answer = jouletune.harvest_firmware(FAST, power="5 uW", leakage="2 uA", frequency="1 MHz")
    assert answer.nearest.ending == "never-fills"
    assert "never fills" in str(answer)


def test_behind_a_converter_the_time_follows_from_the_energy():
    wiring = {"connection": "converter", "efficiency": "80%", "voltage": "5 V", "supply": "2.2 V"}
    answer = jouletune.harvest_firmware(FAST, power="200 uW", frequency="4 MHz", margins=False, **wiring)
    energy_j = 2.2 * 275e-6 * answer.cycles / 1e6 / 0.8
    assert answer.best.wall_time_s - answer.best.charge_time_s == pytest.approx(energy_j / 200e-6, rel=0.01)


def test_firmware_with_no_supply_check_needs_a_store_for_the_whole_job():
    answer = jouletune.harvest_firmware(str(ADLER), power="1 uW", frequency="8 MHz", boot=False)
    assert (answer.mcu, answer.supply_checks, answer.best.sleeps) == ("msp430f5438a", 0, 0)
    assert answer.warnings == []
    charge_c = 1.84e-3 * 0.33 / 0.29 * answer.longest_stretch_cycles / answer.best.frequency_hz
    assert answer.best.min_capacitance_f == pytest.approx(charge_c / (3.6 - 1.9), rel=0.02)


def test_a_module_with_no_current_is_named(tmp_path):
    workload = shutil.copytree(ADLER, tmp_path / "sender")
    (source,) = workload.glob("*.c")
    # UCB0 sends a byte as an SPI master.
    send = "volatile uint8_t *b = (void *)0x5E0; b[1] = 9; b[6] = 2; b[0] = 0x80; b[14] = 1;"
    text = source.read_text(encoding="utf-8").replace("    result = compute", f"{send} result = compute")
    source.write_text(text, encoding="utf-8")
    answer = jouletune.harvest_firmware(str(workload), power="1 mW", frequency="8 MHz", margins=False)
    assert answer.warnings[-1].startswith("The energy leaves out spi")
    assert "The energy leaves out spi" in " ".join(str(answer).split())


def test_the_store_allows_for_other_chips_unless_it_is_called_typical():
    tag = {"power": "10 uW", "frequency": "1 MHz"}
    bound, typical = (jouletune.harvest_firmware(FAST, corner=name, **tag) for name in (None, "typical"))
    ratio = bound.best.min_capacitance_f / typical.best.min_capacitance_f
    assert ratio == pytest.approx(bound.allowance.factor, rel=0.02) and ratio > 1.1
    assert (bound.inputs, bound.inputs_vary) == (10, False)
    assert "(simulated, typical)" in str(typical) and "(simulated)" in str(bound)
    same_store = jouletune.harvest_firmware(FAST, capacitor=bound.best.capacitance_f, margins=False, **tag)
    assert bound.typical_wall_time_s == same_store.best.wall_time_s


def test_the_store_lasts_for_inputs_that_it_was_not_sized_on():
    tag = {"power": "10 uW", "frequency": "8 MHz", "boot": False}
    answer = jouletune.harvest_firmware("secp160r1-mpy32", corner="typical", **tag)
    others = [
        jouletune.harvest_firmware("secp160r1-mpy32", margins=False, seed=seed, **tag) for seed in range(2, 8)
    ]
    needed_f = [other.best.min_capacitance_f for other in others]
    assert answer.inputs == 30
    assert min(needed_f) < max(needed_f) <= answer.best.min_capacitance_f < 1.1 * max(needed_f)


def test_firmware_pays_for_its_start_up_as_a_sweep_measures_it(tmp_path):
    workload = str(ADLER)
    sweep = {
        "workloads": [workload],
        "operations": "boot",
        "supply": "3 V",
        "frequency": "8 MHz",
        "repeats": 1,
    }
    boot = jouletune.sweep({"sweep": sweep}, out=tmp_path / "run").measurements.iloc[0]
    tag = {"power": "1 uW", "frequency": "8 MHz", "margins": False}
    counted, free = (jouletune.harvest_firmware(workload, boot=flag, **tag).best for flag in (None, False))
    assert counted.start_up_s == pytest.approx(boot.duration_s, rel=0.01)
    extra_f = counted.min_capacitance_f - free.min_capacitance_f
    assert extra_f == pytest.approx(boot.energy_j / 3 / (3.6 - 1.9), rel=0.03)
    assert counted.lowest_v == pytest.approx(1.9, abs=0.03)


def test_a_chip_file_of_ones_own_replaces_the_shipped_one(command_line, tmp_path):
    shipped = (resource_folder("data") / "mcus" / "msp430f233.toml").read_text(encoding="utf-8")
    (tmp_path / "mine.toml").write_text(shipped.replace('"275 uA"', '"550 uA"'), encoding="utf-8")
    question = [
        "harvest",
        "--power",
        "9 uW",
        "--frequency",
        "1 MHz",
        "--mcu",
        tmp_path / "mine.toml",
        "--json",
        "--corner=typical",
    ]
    question += ["--connection", "ldo", "--voltage", "3.4 V", "--supply", "2.2 V", "--threshold", "3.399 V"]
    answer = json.loads(command_line(*question, "--firmware", FAST).stdout)
    charge_c = 550e-6 * answer["longest_stretch_cycles"] / 1e6
    assert answer["best"]["min_capacitance_f"] == pytest.approx(charge_c / (3.4 - 2.4), rel=0.02)
    assert "is built for the msp430f2132" in command_line(*question, "--firmware", WISP).stderr


def test_a_store_stays_above_the_only_supply_for_which_the_file_gives_a_current(tmp_path):
    chip = find_mcu("msp430f233").model_dump(mode="json", exclude_defaults=True)
    chip["active"] = [table for table in chip["active"] if table["supply"] == 3.0]
    (tmp_path / "mine.toml").write_text(tomli_w.dumps(chip), encoding="utf-8")
    tag = {"power": "100 uW", "frequency": "1 MHz", "margins": False}
    assert jouletune.harvest_firmware(FAST, mcu=tmp_path / "mine.toml", **tag).best.floor_v == 3.0


def test_a_link_budget_is_friis():
    field = jouletune.field_power(["3 m", "1 m"], eirp="36 dBm", tag_gain="2 dBi", losses=3, rectifier="50%")
    path_loss_db = 20 * math.log10(915) + 20 * math.log10(0.003) + 32.45
    assert list(field["distance_m"]) == [1, 3]
    assert 10 * math.log10(field["power_w"][1] * 2e3) == pytest.approx(36 + 2 - 3 - path_loss_db, abs=0.01)


@pytest.mark.parametrize(
    "text",
    [
        "distance (cm),power (uW)\n10,1000\n40,10\n",
        "\ufeffPower [dBm];Distance [m]\r\n-20;0,4\r\n0;0,1\r\n",
        "distance_m,power_w\n0.1,0.0009\n0.1,0.0011\n0.4,1e-5\n",
        "DISTANCE (CM),POWER (U W)\n10,1000\n40,10\n",
        "distance\tpower\n100 mm\t1 mW\n40 cm\t10 µW\n",
    ],
)
def test_a_measured_field_is_interpolated_and_never_extended(tmp_path, text):
    path = tmp_path / "field.csv"
    path.write_text(text, encoding="utf-8", newline="")
    assert list(jouletune.field_power(field=path)["power_w"]) == pytest.approx([1e-3, 1e-5])
    assert jouletune.field_power("20 cm", field=path)["power_w"][0] == pytest.approx(1e-4)
    with pytest.raises(InputError, match="covers 10 cm to 40 cm, not 50 cm"):
        jouletune.field_power("50 cm", field=path)


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("distance,power\n1,2\n", "'distance' has no unit"),
        ("distance (m),power (uW)\n1,0\n", "line 2.*above zero"),
        ("distance (m),volts\n1,2\n", "one column each"),
        ("distance (m),power (uW)\n1,\n", "number is missing"),
    ],
)
def test_a_bad_field_is_refused(tmp_path, text, problem):
    (tmp_path / "field.csv").write_text(text, encoding="utf-8")
    with pytest.raises(InputError, match=problem):
        jouletune.field_power(field=tmp_path / "field.csv")


def test_distances_are_answered_beside_the_published_points(command_line, tmp_path):
    question = ["harvest", "--firmware", WISP, "--eirp", "4 W", "--distance", "2 m", "--distance", "4 m"]
    question += ["--frequency", "2 MHz", "--capacitor", "470 uF"]
    answer = json.loads(command_line(*question, "--json", "--plot", tmp_path / "reach.svg").stdout)
    near, far = (found["typical_wall_time_s"] for found in answer["answers"])
    assert far / near == pytest.approx(4, rel=0.03)
    points = [(point["distance_m"], point["duration_s"], point["source"]) for point in answer["published"]]
    assert points == [(0.02, 8.3, "published"), (0.1, 9.1, "published"), (0.4, 56.2, "published")]
    figure = (tmp_path / "reach.svg").read_text(encoding="utf-8")
    assert "published, not fitted" in figure and "the same, typical" in figure


def test_measured_data_and_the_firmware_itself_need_the_same_store(tmp_path):
    sweep = {"variants": WISP, "operations": "sha1", "supply": ["1.8 V", "3.3 V"], "frequency": "1 MHz"}
    jouletune.sweep({"sweep": sweep | {"repeats": 1}}, out=tmp_path / "run")
    data = jouletune.harvest(tmp_path / "run", power="100 uW", margins=False).store
    tag = {"operation": "sha1", "power": "100 uW", "voltage": 3.3, "frequency": 1e6}
    run = jouletune.harvest_firmware(WISP, margins=False, boot=False, **tag).best
    assert (data.full_v, data.floor_v) == (3.3, run.floor_v)
    assert data.min_capacitance_f == pytest.approx(run.min_capacitance_f, rel=0.01)


def test_a_distance_also_serves_measured_data(command_line, tmp_path):
    sweep = {"variants": FAST, "operations": "sha1", "supply": "3 V", "frequency": "4 MHz", "repeats": 1}
    jouletune.sweep({"sweep": sweep}, out=tmp_path / "run")
    answer = command_line("harvest", tmp_path / "run", "--eirp", "4 W", "--distance", "2 m", "--json")
    expected_w = jouletune.field_power(2, eirp=4)["power_w"][0]
    assert json.loads(answer.stdout)["store"]["mean_power_w"] == pytest.approx(expected_w)


@pytest.mark.parametrize(
    ("arguments", "problem"),
    [
        ("", "Give one harvester"),
        ("--eirp 4W --distance 40cm", "near field"),
        ("--distance 2m", "needs a link budget"),
        ("--eirp 4W", "distances"),
        ("--eirp 4W --distance 2m --rectifier 25", "at most 100%"),
        ("--eirp 4W --distance 2m --power 1mW", "--power does not go with a distance"),
        ("--power 1mW --battery 1mAh", "--battery does not go with --firmware"),
        ("--power 1mW --deadline 1s", "--deadline does not go with --firmware"),
        ("--power 1mW --threshold 3.6V", "below the full store"),
        ("--power 1mW --voltage 5V", "at most 3.6 V"),
        ("--power 1mW --voltage 1.9V", "Raise --voltage"),
        ("--power 1mW --voltage 3V --frequency 16MHz", "needs at least 3.3 V"),
        ("--power 1mW --corner worst --frequency 16MHz", "end of its tolerance"),
        ("--power 1mW --tolerance 100%", "below 100%"),
        ("--power 1mW --supply 2V", "regulator"),
        ("--power 1mW --operation sign", "no operation 'sign'"),
        ("--power 0", "above zero"),
        (f"--power 1mW {Path('runs', 'demo')}", "either DATA"),
    ],
)
def test_bad_questions_are_refused(command_line, arguments, problem):
    answer = command_line("harvest", "--firmware", WISP, *arguments.split())
    assert answer.exit_code == 2
    assert problem in " ".join(answer.stderr.split())
