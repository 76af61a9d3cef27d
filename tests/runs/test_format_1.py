"""Files of format version 1 must open in every later release. Never regenerate or edit these fixtures."""

import hashlib
import json
import shutil
import tomllib

import pandas as pd
import pytest
import tomli_w

import jouletune
from jouletune.mcu import find_mcu
from jouletune.measure.calibrating import load_calibration
from jouletune.measure.config import load_config
from jouletune.runs import read_run

from ..common import FORMAT_1

RELEASE = FORMAT_1.parent / "release-1"


def digests(folder):
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    return {
        path.relative_to(folder).as_posix(): hashlib.sha256(path.read_bytes()).hexdigest() for path in files
    }


def test_the_fixtures_are_as_released_and_opening_them_changes_nothing(tmp_path):
    lines = (RELEASE / "format-1.sha256").read_text(encoding="utf-8").splitlines()
    released = {name: digest for digest, name in map(str.split, lines)}
    assert digests(FORMAT_1) == released
    folder = shutil.copytree(FORMAT_1, tmp_path / "copy")
    run = folder / "run"
    for verb in (jouletune.fit, jouletune.solve, jouletune.table):
        verb(run)
    jouletune.compare(run, run)
    jouletune.harvest(run, battery="CR2032", period="1 min")
    jouletune.sweep(folder / "sweep.toml", dry_run=True)
    assert digests(folder) == released


@pytest.mark.parametrize("config", sorted(RELEASE.glob("configs/*.toml")), ids=lambda path: path.stem)
def test_each_shipped_config_opens_with_all_that_it_said(config):
    written, read = tomllib.loads(config.read_text(encoding="utf-8")), load_config(config)
    assert list(read.sweep.variants) == written["sweep"]["variants"]
    for table in ("sweep", "bench"):
        assert set(written.get(table, ())) <= getattr(read, table).model_fields_set


def test_mcu_files_of_format_1_open_whole(tmp_path):
    # A run's copy of a chip is written as `calibrate --chip` wrote its file.
    stored = read_run(FORMAT_1 / "run").manifest["mcus"]["msp430f5438a"]
    plain = json.loads(
        json.dumps(stored), object_hook=lambda row: {k: v for k, v in row.items() if v is not None}
    )
    (tmp_path / "written.toml").write_text(tomli_w.dumps(plain), encoding="utf-8")
    shipped = jouletune.solve(FORMAT_1 / "run", period="10 s").best
    for path in (RELEASE / "msp430f5438a.toml", tmp_path / "written.toml"):
        chip = find_mcu(path)
        assert chip.active_current_a(3.0, 8e6, 0) == pytest.approx(1.84e-3)
        best = jouletune.solve(FORMAT_1 / "run", mcu=path, period="10 s").best
        assert (best.sleep_mode, best.total_energy_j) == ("lpm3", pytest.approx(shipped.total_energy_j))


def test_the_manuals_mcu_file_still_answers():
    rows = pd.DataFrame({"supply_v": 3.0, "frequency_hz": [1e6, 8e6], "current_a": [350e-6, 2e-3]})
    question = {"mcu": RELEASE / "my-chip.toml", "cycles": 1e6, "period": "10 s"}
    best = jouletune.solve(rows, sleep="standby", **question).best
    assert (best.frequency_hz, best.sleep_a) == (8e6, pytest.approx(0.9e-6))


def test_a_workload_that_init_wrote_still_builds_and_passes_its_check(tmp_path):
    folder = shutil.copytree(RELEASE / "crc", tmp_path / "crc")
    tables = {"workloads": [str(folder)], "supply": "3 V", "frequency": "8 MHz", "repeats": 1}
    assert set(jouletune.sweep({"sweep": tables}, tmp_path / "run").measurements["status"]) == {"ok"}


def test_the_run_opens_whole():
    run = read_run(FORMAT_1 / "run")
    rows = run.measurements
    assert rows["status"].value_counts().to_dict() == {"ok": 8, "clipped": 2}
    assert rows.loc[0, ["supply_v", "frequency_hz", "core_level", "cycles"]].tolist() == [
        2,
        3997696,
        0,
        1455215,
    ]
    assert rows.loc[0, "energy_j"] == pytest.approx(0.0006943824157, rel=1e-12)
    assert run.manifest["seed"] == 7
    assert load_config(run.manifest["config"]).bench.shunt == 100


def test_the_run_is_solved_as_it_was():
    best = jouletune.solve(FORMAT_1 / "run", deadline="200 ms", margins=False).best
    assert (best.supply_v, best.frequency_hz, best.registers["FLLN"]) == (2.0, 11993088, 365)
    assert best.energy_j == pytest.approx(0.0007865, rel=0.001)


def test_the_calibration_opens_whole():
    calibration = load_calibration(load_config(FORMAT_1 / "sweep.toml").bench)
    assert len(calibration.points) == 10
    assert calibration.current_a(0.002036015) == pytest.approx(0.0019965, rel=1e-4)


def test_the_config_still_sweeps_the_same_points(tmp_path):
    folder = shutil.copytree(FORMAT_1, tmp_path / "copy")
    new = jouletune.sweep(folder / "sweep.toml", folder / "again")
    old = read_run(folder / "run")
    points = ["variant", "operation", "supply_v", "frequency_hz", "repeat", "status"]
    assert new.measurements[points].equals(old.measurements[points])
    # Whatever resuming compares must still be worked out the same way. Only the firmware may have changed.
    identity = json.loads((new.folder / "run.json").read_bytes())["identity"]
    changed = [key for key, value in old.manifest["identity"].items() if identity.get(key) != value]
    assert changed in ([], ["the image of secp160r1-mpy32"])


def test_a_stored_life_opens_whole():
    run = FORMAT_1.parent / "lifetime-run"
    answer = jouletune.lifetime(run, "100 mAh", self_discharge="0 %")
    (mean_a,) = read_run(run).measurements["mean_current_a"]
    assert answer.lifetime_s == pytest.approx(360 / mean_a, rel=0.001)
    assert sum(part.mean_current_a for part in answer.by_mode) == pytest.approx(mean_a)
    assert ([waste.kind for waste in answer.waste], answer.period_s) == (["deeper-sleep"], pytest.approx(1.0))
