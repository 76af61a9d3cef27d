import json
import math
from dataclasses import replace

import calibrated_accuracy
import pytest
import tomli_w

import jouletune
from jouletune.mcu import find_mcu
from jouletune.measure.metrology.energy import Baseline, NominalScale, SupplyCircuit, window_energy
from jouletune.measure.protocols import MeterReading
from jouletune.measure.targets.capture import bracket
from jouletune.measure.virtual.bench import VirtualBench

FLAWED = {"offset": -15, "gain_error": "3 %", "nonlinearity": 0.5}
EXACT = NominalScale(0, 0)


def energy(result):
    return result.measurements["energy_j"].tolist()


def test_the_shunts_heat_is_left_out_ripple_and_all():
    # Half a second at 1 mA and half at 5 mA, from 3 V through 100 ohm.
    reading = MeterReading(1.0, 10**6, 3e-3, 13e-6, 1e-3, 5e-3)
    window = window_energy(reading, Baseline(), EXACT, SupplyCircuit(3.0, 0, 100, 0))
    assert window.energy_j == pytest.approx(0.5 * 1e-3 * 2.9 + 0.5 * 5e-3 * 2.5)
    assert (window.pin_v, window.lowest_pin_v) == pytest.approx((2.7, 2.5))


@pytest.mark.parametrize("duration_s", [0.001, 0.01, 1])
def test_the_charge_that_the_capacitor_gave_is_counted(duration_s):
    # A step from nothing to 2 mA, behind 100 ohm and 10 uF.
    seen_a = 2e-3 * (1 - 0.001 / duration_s * (1 - math.exp(-duration_s / 0.001)))
    reading = MeterReading(duration_s, 10**6, seen_a, seen_a**2, 0, 2e-3)
    window = window_energy(reading, Baseline(), EXACT, SupplyCircuit(3.0, 0, 100, 10e-6))
    assert window.current_a == pytest.approx(2e-3)


def test_only_the_random_part_averages_down():
    def measured(samples):
        reading = MeterReading(1.0, samples, 4e-3, 16e-6 + 1e-9, 3e-3, 5e-3)
        return window_energy(reading, Baseline(), NominalScale(0.03, 0), SupplyCircuit(3.0, 0.04, 0, 0))

    assert measured(10**8).random_u_j == pytest.approx(measured(10**6).random_u_j / 10, rel=0.01)
    assert measured(10**8).systematic_u_j == pytest.approx(12e-3 * 0.05 / math.sqrt(3))


def test_the_meters_own_noise_heats_no_shunt():
    reading = MeterReading(1.0, 10**6, 1e-3, 1e-6 + 0.25e-6, 0, 3e-3)
    window = window_energy(reading, Baseline(noise_a=0.5e-3), EXACT, SupplyCircuit(3.0, 0, 100, 0))
    assert window.energy_j == pytest.approx(1e-3 * 2.9)


def test_each_term_of_the_budget_has_its_size():
    steady, bare = MeterReading(0.01, 100, 2e-3, 4e-6, 0, 2e-3), SupplyCircuit(3.0, 0, 0, 0)
    # Two edges, each anywhere in one of a hundred periods.
    edges = window_energy(steady, Baseline(), EXACT, bare)
    assert edges.random_u_j / edges.energy_j == pytest.approx(math.sqrt(2 / 12) / 100, rel=1e-4)
    zero = window_energy(steady, Baseline(systematic_u_a=2e-5), EXACT, bare)
    assert zero.systematic_u_j / zero.energy_j == pytest.approx(0.01)
    # A time constant of 1 % of the window hides 1 % of the charge, and the capacitor is good to 20 %.
    tail = window_energy(steady, Baseline(), EXACT, SupplyCircuit(3.0, 0, 1, 100e-6))
    assert tail.systematic_u_j / tail.energy_j == pytest.approx(0.01 * 0.2 / math.sqrt(3), rel=0.02)


def test_a_zero_that_drifts_is_taken_from_the_middle_of_the_window():
    before, after = (
        MeterReading(0.1, 10**6, mean_a, mean_a**2, mean_a, mean_a) for mean_a in (100e-6, 120e-6)
    )
    baseline = bracket(before, after, resting_a=70e-6)
    assert baseline.zero_a == pytest.approx(40e-6)
    assert baseline.random_u_a == pytest.approx(10e-6 / math.sqrt(3))


def test_calibration_removes_flaws_that_the_host_is_not_told_of(tmp_path, quick_config):
    ideal = energy(jouletune.sweep(quick_config(), tmp_path / "ideal"))
    raw = energy(jouletune.sweep(quick_config({"virtual": FLAWED}), tmp_path / "raw"))
    config = quick_config({"virtual": FLAWED, "calibration": str(tmp_path / "meter.json")})
    assert jouletune.calibrate(config).gain == pytest.approx(1 / 1.03, rel=0.005)
    assert raw[1] == pytest.approx(1.03 * ideal[1], rel=0.005)
    assert energy(jouletune.sweep(config, tmp_path / "calibrated"))[1] == pytest.approx(ideal[1], rel=0.002)


@pytest.mark.long
def test_calibrated_energy_is_near_the_truth_and_its_interval_honest():
    rows = calibrated_accuracy.trials(40)
    table = calibrated_accuracy.summary(rows)
    assert table.query("current_ma > 4")["worst_error_percent"].max() <= 0.5
    # Few trials tell the coverage only roughly, and only over all currents together.
    assert 88 <= table["covered_percent"].mean() <= 99.5


@pytest.mark.parametrize(
    ("stored", "bench", "refusal"),
    [
        ({"created": "2020-01-01T00:00:00Z"}, {}, "stale"),
        ({}, {"gain": 2}, "gain = 4.0"),
        ({}, {"virtual": {"sample_rate": "20 MHz"}}, "sample_rate"),
        ({"format_version": 2}, {}, "later jouletune"),
        ({"points": []}, {}, "points"),
    ],
)
def test_a_stale_or_mismatched_calibration_is_refused(tmp_path, quick_config, stored, bench, refusal):
    path = tmp_path / "meter.json"
    jouletune.calibrate(quick_config(), path)
    path.write_text(json.dumps(json.loads(path.read_bytes()) | stored), encoding="utf-8")
    with pytest.raises(jouletune.InputError, match=refusal):
        jouletune.sweep(quick_config(bench | {"calibration": str(path)}), tmp_path / "run")
    assert not (tmp_path / "run").exists()


def test_a_run_does_not_go_on_under_another_calibration(tmp_path, quick_config):
    config = quick_config({"calibration": str(tmp_path / "meter.json")})
    jouletune.calibrate(config)
    jouletune.sweep(config, tmp_path / "run")
    jouletune.calibrate(config, accuracy="1 %")
    with pytest.raises(jouletune.InputError, match="calibration has changed"):
        jouletune.sweep(config, tmp_path / "run")


def test_a_current_above_the_calibrated_range_is_flagged(tmp_path, quick_config):
    config = quick_config({"calibration": str(tmp_path / "meter.json")})
    jouletune.calibrate(config, currents=[f"{n * 0.4} mA" for n in range(1, 6)])
    assert jouletune.sweep(config, tmp_path / "run").flagged == {"out-of-calibration": 1}


def test_a_bent_meter_fails_and_leaves_the_old_calibration(tmp_path, quick_config):
    path = tmp_path / "meter.json"
    jouletune.calibrate(quick_config(), path)
    good = path.read_bytes()
    with pytest.raises(jouletune.BenchError, match="from linear"):
        jouletune.calibrate(quick_config({"virtual": {"nonlinearity": 20}}), path)
    assert path.read_bytes() == good
    assert (tmp_path / "meter.rejected.json").exists()


def test_a_chip_that_differs_from_its_data_sheet_gets_a_corrected_file(tmp_path, quick_config):
    tables = find_mcu("msp430f5438a").model_dump(mode="json", exclude_none=True)
    for table in tables["active"]:
        for point in table["points"]:
            point["typical"] *= 1.2 - 0.05 * table["level"] if table["memory"] == "flash" else 0.9
    (tmp_path / "real.toml").write_text(tomli_w.dumps(tables), encoding="utf-8")
    on_that_chip = quick_config({"virtual": {"chip": str(tmp_path / "real.toml")}})

    result = jouletune.calibrate_chip(on_that_chip, tmp_path / "corrected.toml")
    # From the cycle tables of TI's CPUX chapter.
    expected = {"mov-to-memory": 3, "add-to-memory": 4, "call-and-ret": 8, "calla-and-reta": 10}
    assert result.timings.set_index("instruction")["cycles"][list(expected)].to_dict() == expected
    assert result.timings["agrees"].all()
    corrected = find_mcu(tmp_path / "corrected.toml")
    assert corrected.active_current_a(3, 8e6, 0) == pytest.approx(1.2 * 1.84e-3, rel=0.002)
    assert corrected.active_current_a(3, 12e6, 3, "ram") == pytest.approx(0.9 * 1.78e-3, rel=0.002)
    predicted = jouletune.sweep(quick_config(mcu_files=str(tmp_path / "corrected.toml")), tmp_path / "a")
    assert energy(predicted) == pytest.approx(
        energy(jouletune.sweep(on_that_chip, tmp_path / "b")), rel=0.002
    )


def test_an_instruction_that_a_chip_runs_faster_is_reported(tmp_path, quick_config, monkeypatch):
    # By TI's tables RLAM takes a cycle for each bit, so this chip seems to shift by four in two cycles.
    by_four, by_two = b"\x5f\x0e" * 64, b"\x5f\x06" * 64

    def flash(bench, program):
        if bench._flaws.gain_error:  # the user's bench, and not the simulator that it is compared with
            segments = [(at, content.replace(by_four, by_two)) for at, content in program.image.segments]
            program = replace(program, image=replace(program.image, segments=segments))
        flash_unchanged(bench, program)

    flash_unchanged = VirtualBench.flash
    monkeypatch.setattr(VirtualBench, "flash", flash)
    result = jouletune.calibrate_chip(quick_config({"virtual": {"gain_error": "1 %"}}), tmp_path / "c.toml")
    differing = result.timings[~result.timings["agrees"]]
    assert differing[["instruction", "cycles", "simulated_cycles"]].to_numpy().tolist() == [["rlam-4", 2, 4]]
    remark = "On this chip rlam-4 takes 2 cycles; the simulator counts 4."
    assert remark in find_mcu(tmp_path / "c.toml").unconfirmed


@pytest.mark.parametrize("version", ["Infinity", "NaN", '"one"'])
def test_a_calibration_whose_version_is_no_number_is_refused(tmp_path, quick_config, version):
    (tmp_path / "meter.json").write_text(f'{{"format_version": {version}}}', encoding="utf-8")
    with pytest.raises(jouletune.InputError, match="is not a calibration"):
        jouletune.sweep(quick_config({"calibration": tmp_path / "meter.json"}), tmp_path / "run")
