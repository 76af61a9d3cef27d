"""`explore` against separate calls of `solve`, and what it shows."""

import pandas as pd
import pytest

import jouletune
from jouletune.tuning import jobs

from ..common import run_cli, run_json
from .synthetic import flag, near, paper_table, saved, sweep_table

TABLE = sweep_table(("secp160r1-mpy32", "nistp256-mpy32"), noise=0.002)
WITH_FAILURE = flag(TABLE, near(TABLE, 10, 2.0), "hang")
# The slower board is the cheaper one, and one variant ran on neither.
BOARDS = pd.concat(
    [
        WITH_FAILURE.assign(board="A"),
        TABLE.assign(board="B", duration_s=TABLE.duration_s * 1.1, energy_j=TABLE.energy_j * 0.999),
        sweep_table(("secp160r1-software",)).assign(board="C", source="measured"),
    ]
)


@pytest.mark.parametrize(
    ("table", "vary", "ends", "others"),
    [
        (WITH_FAILURE, "energy", ("0.9 mJ", "3 mJ"), {}),
        (WITH_FAILURE, "deadline", (0.2, 2), {"security": 128, "operation": "sign + 50 ms"}),
        (TABLE, "power", ("0.3 mW", "30 mW"), {}),
        (WITH_FAILURE, "throughput", (0.1, 12), {"energy": "2 mJ"}),
        (BOARDS, "throughput", (0.001, 7), {"sleep": "lpm0"}),
    ],
)
def test_every_point_is_what_solve_answers(table, vary, ends, others):
    result = jouletune.explore(table, vary, from_=ends[0], to=ends[1], points=7, **others)
    assert len(result.points) == 7 and len(result.stretches()) > 1
    for point in result.points:
        assert point.best == jouletune.solve(table, **others, **{vary: point.limit}).best


@pytest.mark.parametrize("vary", ["energy", "deadline", "power", "throughput"])
def test_the_default_range_ends_at_the_tightest_limit_and_fits_once(vary, monkeypatch):
    fitted, fit_series = [], jobs.fit_series
    monkeypatch.setattr(jobs, "fit_series", lambda series: fitted.append(series) or fit_series(series))
    points = jouletune.explore(TABLE, vary, points=20).points
    assert len(fitted) == 2
    assert all(point.best for point in points)
    tighter = points[-1].limit * 1.001 if vary == "throughput" else points[0].limit / 1.001
    assert not jouletune.solve(TABLE, **{vary: tighter}).feasible
    if vary != "throughput":
        assert not jouletune.solve(TABLE, **{vary: points[-1].limit}).binding


def test_the_default_rates_end_at_the_greatest_that_a_power_limit_affords():
    last = jouletune.explore(TABLE, "throughput", power="20 uW", points=2).points[-1]
    assert last.best.power_bound_w == pytest.approx(20e-6)
    assert not jouletune.solve(TABLE, power="20 uW", throughput=last.limit * 1.001).feasible


def test_the_table_and_the_figure_show_each_change(tmp_path):
    picture = tmp_path / "new" / "deadline.svg"
    result = jouletune.explore(TABLE, "deadline", from_="50 ms", to="1 s", plot=picture)
    choices = [(each[0].best.supply_v, each[0].best.core_level) for each in result.stretches()[1:]]
    assert choices == [(2.7, 3), (2.7, 2), (2.0, 1), (2.0, 0)]
    assert "nothing fits" in str(result) and str(result).count("secp160r1-mpy32") == 4
    assert [text.get_text() for text in result.figure().legends[0].texts] == [
        "nothing fits",
        *(f"secp160r1-mpy32, {supply:g} V, level {level}" for supply, level in choices),
    ]
    assert "<svg" in picture.read_text(encoding="utf-8")


def test_the_command_prints_solves_json_and_exits_1_if_nothing_fits(tmp_path):
    path = saved(paper_table(), tmp_path)
    asked = ("explore", path, "--vary", "energy", "--points", 3)
    first, _, last = run_json(*asked, "--from", "2 mJ", "--to", "1 mJ")["points"]
    assert first == {"limit": 1e-3, "best": None}
    assert last == {"limit": 2e-3, "best": run_json("solve", path, "--energy", "2 mJ")["best"]}
    result = run_cli(*asked, "--to", "1 uJ", "--plot", tmp_path / "none.png")
    assert result.exit_code == 1 and result.stdout.startswith("No setting")
    assert not (tmp_path / "none.png").exists()


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (("energy", "--energy", "2 mJ"), "Leave out --energy"),
        (("throughput", "--period", "1 s"), "Leave out --period"),
        (("energy", "--from", "2 s"), "--from: '2 s' is not an energy"),
        (("energy", "--points", "1"), "from 2 to 10,000"),
        (("energy", "--sleep", "2 uA"), "Give --period"),
        (("energy", "--plot", "figure.txt"), "End its name with"),
    ],
)
def test_a_question_that_cannot_be_explored_is_refused(tmp_path, arguments, complaint):
    result = run_cli("explore", saved(paper_table(), tmp_path), "--vary", *arguments)
    assert result.exit_code == 2 and complaint in result.stderr
