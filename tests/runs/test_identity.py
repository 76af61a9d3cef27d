import json
import shutil

import pytest

import jouletune
from jouletune import InputError
from jouletune.measure.config import load_config
from jouletune.measure.plan import make_plan
from jouletune.measure.provenance import describe
from jouletune.resources import resource_folder
from jouletune.runs import RunWriter, read_run

from ..common import FORMAT_1, edit

CHIP = resource_folder("data") / "mcus" / "msp430f5438a.toml"


def sweep(project):
    return jouletune.sweep(project / "sweep.toml", project / "run")


@pytest.mark.parametrize(
    ("file", "old", "new", "named"),
    [
        ("crc/check.py", "randbytes(256)", "randbytes(32)", "crc's check.py has changed"),
        ("crc/workload.toml", ".run]", '.run]\ntask = "32 bytes"', 'task of crc.* to "32 bytes"'),
        ("sweep.toml", "[bench]", '[bench]\nsupply_tolerance = "1 %"', "tolerance .* not set to 0.01"),
        ("sweep.toml", "[bench]", '[sweep.labels]\nboard = "B"\n[bench]', "sweep.labels.board"),
        ("sweep.toml", 'chip = "chip.toml"', "", "bench.virtual.chip"),
        ("sweep.toml", 'chip = "chip.toml"', 'chip = "chip.toml"\nnoise = 2', "bench.virtual.noise"),
        ("chip.toml", "1.84 mA", "2.84 mA", "the chip in bench.virtual.chip"),
    ],
)
def test_a_change_that_decides_rows_is_named(project, file, old, new, named):
    shutil.copy(CHIP, project / "chip.toml")
    edit(project / "sweep.toml", "repeats = 2", 'repeats = 1\n[bench]\n[bench.virtual]\nchip = "chip.toml"')
    sweep(project)
    before = {path: path.read_bytes() for path in (project / "run").glob("*.*")}
    edit(project / file, old, new)
    with pytest.raises(InputError, match=named):
        sweep(project)
    assert {path: path.read_bytes() for path in before} == before


def test_what_decides_no_row_may_change(project):
    sweep(project)
    edit(project / "sweep.toml", '["2.25 V", "2.7 V"]', '["2700 mV", "2.25 V"]')
    edit(project / "sweep.toml", "repeats = 2", 'repeats = 2\n[bench]\ncurrent_limit = "80 mA"')
    assert sweep(project).measured == 0


def test_a_run_without_rows_takes_a_mended_config(project):
    with RunWriter.open(project / "run", describe(make_plan(load_config(project / "sweep.toml")), None)):
        pass
    edit(project / "sweep.toml", "repeats = 2", "repeats = 1")
    assert sweep(project).measured == 4


@pytest.fixture
def first_release(tmp_path):
    """Its run, as if today's firmware had been measured."""
    folder = shutil.copytree(FORMAT_1, tmp_path / "copy")
    [program] = make_plan(load_config(folder / "sweep.toml")).programs.values()
    manifest = json.loads((folder / "run" / "run.json").read_bytes())
    edit(folder / "run" / "run.json", manifest["images"][program.name]["sha256"], program.image.sha256)
    return folder


def test_a_run_of_the_first_release_resumes_and_loses_its_absolute_paths(first_release):
    before = read_run(first_release / "run").measurements
    result = sweep(first_release)
    assert result.measured == 0
    assert result.measurements[before.columns].equals(before)
    assert read_run(result.folder).manifest["config"]["bench"]["calibration"] == "../calibration.json"


def test_a_run_of_the_first_release_is_held_to_what_it_did_not_compare(first_release):
    edit(first_release / "sweep.toml", "[bench]", '[bench]\nsupply_tolerance = "1 %"')
    with pytest.raises(InputError, match="supply_tolerance"):
        sweep(first_release)
