import json
import shutil

import pandas as pd
import pytest

import jouletune
from jouletune.runs import read_run
from jouletune.runs.option_columns import describe_options

from ..common import ADLER


@pytest.fixture
def config(quick_config):
    return quick_config(options={"optimise": ["O2", "O0"]})


def test_each_option_is_a_column_that_compare_and_plot_understand(config, tmp_path):
    run = jouletune.sweep(config, tmp_path / "run")
    table = pd.read_csv(run.folder / "measurements.csv")
    cycles = table.groupby("optimise")["cycles"].mean()
    assert cycles["O0"] > 1.5 * cycles["O2"]
    assert jouletune.compare(run.folder / "measurements.csv", run).passed

    (figure,) = jouletune.plot(run, against="optimise", size="column").values()
    (axes,) = figure.axes
    drawn = dict(
        zip((tick.get_text() for tick in axes.get_xticklabels()), axes.lines[0].get_ydata(), strict=True)
    )
    best = jouletune.solve(run).by_variant
    of_variant = table.groupby("variant")["optimise"].first()
    assert drawn == {of_variant[name]: point.total_energy_j for name, point in best.items()}
    with pytest.raises(jouletune.InputError, match="Did you mean 'optimise'"):
        jouletune.plot(run, against="optimize")


def test_a_run_without_the_columns_is_pooled_with_a_new_one_and_gains_them(config, tmp_path):
    new, old = jouletune.sweep(config, tmp_path / "new").folder, tmp_path / "old"
    shutil.copytree(new, old)
    manifest = json.loads((old / "run.json").read_bytes())
    table = pd.read_csv(old / "measurements.csv").drop(columns=list(manifest.pop("options")))
    table.to_csv(old / "measurements.csv", index=False)
    (old / ".exact.csv").unlink()
    (old / "run.json").write_text(json.dumps(manifest), encoding="utf-8")
    assert jouletune.solve([old, new]).best.conditions == 1
    assert jouletune.sweep(config, old).measured == 0
    assert set(pd.read_csv(old / "measurements.csv")["optimise"]) == {"O0", "O2"}


def test_an_option_takes_no_other_columns_name():
    options = {"a": {"status": "on", "board": "1", "depth": "3"}, "b": {"depth": "007"}}
    assert describe_options(options, ["board"]) == {
        "depth": {"a": "3", "b": "007"},
        "option_board": {"a": 1},
        "option_status": {"a": "on"},
    }


def test_a_run_is_repeated_from_its_description_and_says_what_has_changed(quick_config, tmp_path):
    workload = shutil.copytree(ADLER, tmp_path / "mine")
    first = jouletune.sweep(quick_config(workloads=str(workload), seed=7), tmp_path / "first")
    again = jouletune.sweep(first.folder / "run.json", tmp_path / "again")
    pd.testing.assert_frame_equal(read_run(again.folder).measurements, first.measurements)
    assert not again.warnings

    with (workload / "work.c").open("a", encoding="utf-8") as source:
        source.write("__attribute__((used, retain)) const char more[] = {1, 2};\n")
    (warning,) = jouletune.sweep(first.folder / "run.json", tmp_path / "changed").warnings
    assert warning.endswith("is not the firmware that first measured.")
