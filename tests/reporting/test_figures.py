import re

import numpy as np
import pandas as pd
import pytest

import jouletune

from ..common import run_cli, run_json
from ..tuning.synthetic import flag, near, paper_current, plain_table, saved, sweep_table


def marked(axes, label):
    (line,) = [line for line in axes.lines if line.get_label().strip() == label]
    return line


def test_limits_and_the_chosen_point_are_marked_and_no_line_crosses_a_step():
    table, limits = sweep_table(), {"energy": "2.9 mJ", "deadline": "1/6 s"}
    best = jouletune.solve(table, **limits).best
    figure = jouletune.plot(table, **limits)["energy-sign-secp160r1-mpy32"]
    by_latency, by_clock = figure.axes
    assert "simulated" in figure.get_supxlabel()
    assert marked(by_latency, "chosen").get_xydata().tolist() == [[best.latency_s, best.energy_j]]
    assert marked(by_clock, "energy 2.9 mJ").get_ydata()[0] == 2.9e-3
    assert marked(by_latency, "deadline 166.7 ms").get_xdata()[0] == pytest.approx(1 / 6)
    assert (
        len(marked(by_latency, "2 V").get_xdata()) == 12
        and len(marked(by_latency, "2.7 V").get_xdata()) == 25
    )
    curves = [
        line.get_xdata()
        for line in by_clock.lines
        if line.get_linestyle() != "None" and len(line.get_xdata()) > 99
    ]
    assert len(curves) == 4
    for step in (8.5e6, 12.5e6, 20.5e6):
        assert not any(((clocks[:-1] < step) & (clocks[1:] > step)).any() for clocks in curves)


def test_markers_are_measurements_and_published_rows_stand_beside_them():
    ours = plain_table(paper_current, noise=0.01).assign(variant="ours", source="measured")
    theirs = plain_table(lambda v, f: 9.0, megahertz=[8]).assign(variant="theirs", source="published")
    figures = jouletune.plot(pd.concat([ours, theirs]))
    assert list(figures) == ["energy-all-variants", "energy-ours"]
    assert marked(figures["energy-ours"].axes[0], "3 V").get_ydata() == pytest.approx(
        ours.energy_j.to_numpy()
    )
    assert (
        marked(figures["energy-all-variants"].axes[0], "published, not fitted").get_ydata()
        == theirs.energy_j[0]
    )


def test_any_name_gives_a_safe_file_and_stays_text(tmp_path):
    names = ["a:opt=O2", "A/opt=o2", "../$\\frac{$", "_漢字"]
    table = pd.concat(
        [plain_table(paper_current, megahertz=[1, 2, 4]).assign(variant=name) for name in names]
    )
    files = run_json("plot", saved(table, tmp_path), "--out", tmp_path / "out", "--format", "svg")["files"]
    written = [path.name for path in (tmp_path / "out").iterdir()]
    assert len(written) == len(files) == 5
    assert all(re.fullmatch(r"energy[a-z0-9-]*\.svg", name) for name in written)
    legend = jouletune.plot(table)["energy-all-variants"].legends[0]
    assert set(names) <= {text.get_text() for text in legend.get_texts()}


@pytest.mark.parametrize(
    "options",
    [{"power": "5 mW"}, {"period": "1 h", "sleep": "lpm3", "power": "9 uW"}, {"energy": "1 uJ"}],
    ids=str,
)
def test_every_kind_of_question_is_drawn_with_failures_and_outliers(options):
    table = sweep_table(keys=(1,), noise=0.002)
    table = flag(table, near(table, 10), "brown-out")
    table["energy_j"] *= np.where(near(table, 17), 1.5, 1)
    figures = jouletune.plot(table, fits=True, **options)
    assert len(marked(figures["fit-sign-secp160r1-mpy32"].axes[0], "outlier, left out").get_xdata()) == 1
    assert figures["energy-sign-secp160r1-mpy32"]._repr_png_().startswith(b"\x89PNG")


def test_operations_without_a_default_are_all_drawn():
    figures = jouletune.plot(sweep_table(operations={"hash": 1, "encrypt": 2}, keys=(1,), supplies=(2.0,)))
    assert {"energy-hash-all-variants", "energy-encrypt-all-variants"} <= figures.keys()


def test_bad_input_writes_nothing(tmp_path):
    path = saved(sweep_table(), tmp_path)
    assert run_cli("plot", path, "--out", tmp_path / "out", "--variant", "none").exit_code == 2
    assert run_cli("plot", path, "--out", path).exit_code == 2
    assert run_cli("report", path, "--out", path).exit_code == 2
    assert list(tmp_path.iterdir()) == [path]
