"""What `solve` does unasked: with failures, unlike rows, sleep, and runs that cannot answer."""

import json
import shutil

import pandas as pd
import pytest

import jouletune
from jouletune.mcu import Mcu

from ..common import run_cli
from .synthetic import F5438A, paper_table, saved, sweep_table

MIXED = pd.DataFrame(
    {
        "source": ["simulated", "simulated", "measured", "measured"],
        "frequency (MHz)": [8, 12, 8, 12],
        "duration (ms)": [100, 66.7, 100, None],
        "energy (uJ)": [368, 413, 590, None],
        "status": ["ok", "ok", "ok", "brown-out"],
    }
).assign(mcu="msp430f5438a", variant="aes", **{"supply (V)": 2})
SWEEP = {
    "variants": ["secp160r1-mpy32"],
    "operations": ["sign"],
    "supply": ["2.0 V", "2.7 V"],
    "frequency": {"from": "2 MHz", "to": "24 MHz", "step": "2 MHz"},
    "repeats": 5,
}


def scaled_chip(flash, ram=None):
    chip = F5438A.model_dump()
    for table in chip["active"]:
        for point in table["points"]:
            factor = ram if ram and table["memory"] == "ram" else flash
            point |= {name: point[name] * factor for name in ("typical", "maximum") if point[name]}
    return Mcu(**chip)


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("defaults") / "plain"
    jouletune.sweep({"sweep": SWEEP}, out=folder)
    return folder


def copied(run, folder, keep=lambda table: table, change=lambda manifest: None):
    """A run with only what the first release stored, and its table and run.json changed."""
    folder.mkdir()
    shutil.copy(run / "drift.csv", folder)
    keep(pd.read_csv(run / "measurements.csv", dtype={"image": str})).to_csv(
        folder / "measurements.csv", index=False
    )
    manifest = json.loads((run / "run.json").read_text(encoding="utf-8"))
    change(manifest)
    (folder / "run.json").write_text(json.dumps(manifest), encoding="utf-8")
    return folder


def test_a_measurement_outranks_a_simulation():
    assert not jouletune.solve(MIXED, deadline="80 ms").feasible
    assert jouletune.solve(MIXED, energy="500 uJ").nearest_needs == {"energy": pytest.approx(590e-6)}


@pytest.mark.parametrize(("failed", "chosen"), [(18, 19), (17.5, 18)])
def test_a_boards_failure_rules_out_the_simulated_setting(failed, chosen):
    board = MIXED[3:].assign(variant="secp160r1-mpy32", operation="sign", mcu=None)
    board = board.assign(**{"supply (V)": 2.7, "frequency (MHz)": failed})
    best = jouletune.solve([sweep_table(), board], deadline="1/6 s").best
    assert (best.source, best.frequency_hz) == ("simulated", pytest.approx(chosen * 1e6, rel=2e-3))


def test_sleep_is_the_deepest_mode_that_keeps_ram_and_a_timer():
    answer = jouletune.solve(sweep_table(keys=(1, 1)), period="60 s")
    best = answer.best
    assert (best.sleep_mode, best.supply_v) == ("lpm3", 2.0) and "lpm3: typically 1.6 uA" in str(answer)
    assert best.sleep_energy_j == pytest.approx(2 * 1.6e-6 * (60 - best.latency_s))
    assert best.energy_bound_j == pytest.approx(best.energy_j * 0.33 / 0.29 + best.sleep_energy_j * 2.4 / 2.1)


def test_an_unknown_chip_needs_its_sleep_current(tmp_path):
    path = saved(paper_table(), tmp_path)
    result = run_cli("solve", path, "--period", "10 s")
    assert result.exit_code == 2 and '--sleep "2 uA"' in result.stderr
    assert jouletune.solve(path, period="10 s", sleep=0).best.sleep_energy_j == 0


def test_a_mode_that_restarts_the_chip_counts_start_up_or_is_refused():
    question = {"period": "10 s", "sleep": "lpm4.5"}
    with pytest.raises(jouletune.InputError, match=r'start-up was not measured. Add "boot"'):
        jouletune.solve(sweep_table(), **question)
    table = sweep_table(operations={"sign": 1, "boot": 0})
    table.loc[table.operation == "boot", "energy_j"] /= 10
    with pytest.raises(jouletune.InputError, match=r"restarts after lpm4.5"):
        jouletune.solve(table, boot=False, **question)
    best = jouletune.solve(table, **question).best
    amps, seconds = F5438A.active_current_a(2.0, best.frequency_hz, 0) / 10, 0.03 + 2000 / best.frequency_hz
    assert best.boot_energy_j == pytest.approx(2.0 * amps * seconds)


def test_a_run_of_the_first_release_knows_its_sleep_modes(run, tmp_path):
    def as_version_1(manifest):
        del manifest["mcus"][F5438A.name]["modes"], manifest["mcus"][F5438A.name]["format_version"]

    old = copied(run, tmp_path / "old", change=as_version_1)
    best = jouletune.solve([old, run], period="10 s").best
    assert (best.sleep_mode, best.conditions) == ("lpm3", 1)
    with pytest.raises(jouletune.InputError, match=r"restarts after lpm4.5"):
        jouletune.solve(old, period="10 s", sleep="lpm4.5")


def test_another_mcu_file_reprices_a_simulated_run_but_no_measured_one(run, tmp_path):
    plain = jouletune.solve(run).best
    assert jouletune.solve(run, mcu=scaled_chip(1.5)).best.energy_j == pytest.approx(1.5 * plain.energy_j)
    # This firmware runs from flash.
    assert jouletune.solve(run, mcu=scaled_chip(1, ram=2)).best.energy_j == pytest.approx(
        plain.energy_j, 1e-3
    )
    board = copied(run, tmp_path / "board", lambda table: table.assign(source="measured"))
    assert jouletune.solve(board, mcu=scaled_chip(1.5)).best.energy_j == pytest.approx(plain.energy_j)


def test_what_cannot_be_repriced_is_refused(run, tmp_path):
    with pytest.raises(jouletune.InputError, match="Give the run's folder"):
        jouletune.solve(run / "measurements.csv", mcu=scaled_chip(1.5))
    asleep = copied(run, tmp_path / "asleep", lambda table: table.assign(energy_j=table.energy_j / 20))
    with pytest.raises(jouletune.InputError, match="cannot reprice"):
        jouletune.solve(asleep, mcu=scaled_chip(1.5))
    with pytest.raises(jouletune.InputError, match="Leave out verify"):
        jouletune.solve(run, mcu=scaled_chip(1.5), verify=True)


def test_runs_on_different_mcu_files_stay_apart(run, tmp_path):
    def with_hot_chip(manifest):
        manifest["mcus"][F5438A.name] = scaled_chip(1.5).model_dump(mode="json")

    hot = copied(run, tmp_path / "hot", lambda rows: rows.assign(energy_j=rows.energy_j * 1.5), with_hot_chip)
    plain_j = jouletune.solve(run).best.energy_j
    best = jouletune.solve([run, hot]).best
    assert (best.energy_j, best.condition) == (pytest.approx(1.5 * plain_j), {"mcu_file": "hot"})
    apart = jouletune.solve([run, hot], by="mcu_file").by_variant.values()
    assert [point.energy_j for point in apart] == pytest.approx([plain_j, 1.5 * plain_j])
    assert jouletune.solve([run, hot], mcu=F5438A).best.energy_j == pytest.approx(plain_j)


def test_drift_and_an_uncalibrated_gain_widen_the_bound(run, tmp_path):
    def margin(folder):
        best = jouletune.solve(folder).best
        return best.power_bound_w / best.power_w

    drifted = copied(run, tmp_path / "drifted")
    readings = pd.read_csv(drifted / "drift.csv")[:1]
    readings = pd.concat([readings.assign(current_a=0.96e-3), readings.assign(current_a=1.04e-3)])
    readings.to_csv(drifted / "drift.csv", index=False)
    assert margin(drifted) / margin(run) == pytest.approx(1.08, rel=1e-3)
    assert "drift of 8.0%" in str(jouletune.solve(drifted))
    off = copied(
        run, tmp_path / "off", change=lambda m: m["config"]["bench"]["virtual"].update(gain_error=-0.03)
    )
    assert margin(off) / margin(run) == pytest.approx(1 + 1.645 * 0.03, rel=2e-3)


def test_an_unfinished_run_refuses_only_what_it_cannot_know(run, tmp_path):
    cut = copied(run, tmp_path / "cut", lambda table: table[table.supply_v == 2.0])
    result = run_cli("solve", cut, "--deadline", "100 ms")
    assert result.exit_code == 2 and "has not measured secp160r1-mpy32 at 2.7 V" in result.stderr
    assert run_cli("report", cut, "--deadline", "100 ms", "--out", tmp_path / "page.html").exit_code == 2
    assert run_cli("solve", cut, "--deadline", "1 ms").exit_code == 1
    found, best = (jouletune.solve(folder, deadline="1 s").best for folder in (cut, run))
    assert (found.frequency_hz, found.energy_j) == pytest.approx((best.frequency_hz, best.energy_j), rel=1e-4)
    dear = copied(run, tmp_path / "dear", lambda table: table[table.supply_v == 2.7])
    with pytest.raises(jouletune.InputError, match=r"at 2 V and .* may be better"):
        jouletune.solve(dear)


def test_a_variant_that_a_run_has_not_begun_may_be_the_best(run, tmp_path):
    def with_another(manifest):
        manifest["plan"]["tuned"] = manifest["plan"]["secp160r1-mpy32"]

    begun = copied(run, tmp_path / "begun", change=with_another)
    with pytest.raises(jouletune.InputError, match="has not measured tuned"):
        jouletune.solve(begun)
    assert jouletune.solve(begun, variant="secp160r1-mpy32").feasible


def test_an_adaptive_run_answers_its_own_question_and_refuses_a_harder_one(run, tmp_path):
    jouletune.sweep({"sweep": SWEEP}, out=tmp_path / "run", adaptive=True, deadline="1 s")
    found, best = (jouletune.solve(folder, deadline="1 s").best for folder in (tmp_path / "run", run))
    assert found.energy_j == pytest.approx(best.energy_j, rel=0.01)
    with pytest.raises(jouletune.InputError, match=r"made for another question.* may meet the limits"):
        jouletune.solve(tmp_path / "run", deadline="100 ms")


def test_an_image_that_sets_its_own_clock_is_given_no_registers(run, tmp_path):
    window = {"the window of secp160r1-mpy32": ["P4.0", None, 8e6]}
    finished = copied(run, tmp_path / "finished", change=lambda manifest: manifest["identity"].update(window))
    assert jouletune.solve(run).best.registers and not jouletune.solve(finished).best.registers


def test_energies_that_a_spreadsheet_rounded_are_refused(run, tmp_path):
    rounded = pd.read_csv(run / "measurements.csv").round({"energy_j": 4})
    with pytest.raises(jouletune.InputError, match="energy_j was rounded"):
        jouletune.solve(saved(rounded, tmp_path))


@pytest.mark.parametrize(
    "text",
    [
        "Time (ms),Energy (uJ)\n3,8,1e300,1e300\n3,4,1e300,1e300",
        "cycles,Current (mA)\n3,1,1e25,1\n3,2,1e25,2",
    ],
)
def test_absurd_readings_are_refused_in_one_line(tmp_path, text):
    (tmp_path / "huge.csv").write_text(f"Supply (V),Clock (MHz),{text}\n", encoding="utf-8")
    result = run_cli("solve", tmp_path / "huge.csv")
    assert result.exit_code == 2 and len(result.stderr.splitlines()) == 1 and "Correct" in result.stderr
