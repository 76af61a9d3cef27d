"""The tuner on what the virtual bench measures from real firmware."""

import pytest

import jouletune

from ..common import run_cli

SWEEP = {
    "variants": ["secp160r1-mpy32"],
    "operations": ["sign"],
    "supply": ["2.0 V", "2.7 V"],
    "frequency": {"from": "1 MHz", "to": "25 MHz", "step": "1 MHz"},
    "repeats": 2,
}


@pytest.fixture(scope="module")
def full_run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("full") / "run"
    jouletune.sweep({"sweep": SWEEP | {"operations": ["sign", "boot"]}}, out=folder)
    return folder


def limit_met_at(run, name, clock_hz):
    """Limits follow the firmware, whose cycle counts may improve."""
    predicted = jouletune.fit(run, operation="sign").predict(2.7, clock_hz)
    best = jouletune.solve(run).best
    if name == "deadline":
        return {name: predicted["latency_s"].item() * best.latency_bound_s / best.latency_s}
    return {name: predicted["energy_j"].item() * best.energy_bound_j / best.energy_j}


def test_a_clock_between_the_measured_ones_is_confirmed_on_the_bench(full_run):
    answer = jouletune.solve(full_run, verify=True, **limit_met_at(full_run, "deadline", 16.3e6))
    assert not answer.best.measured
    assert answer.verification.passed
    power_w = answer.verification.energy_j / answer.verification.latency_s
    assert power_w == pytest.approx(answer.best.power_w, rel=0.005)


def test_a_job_with_counts_and_waits_is_confirmed_on_the_bench(full_run):
    operation = jouletune.solve(full_run).operation
    answer = jouletune.solve(full_run, operation=f"20*{operation} + 100 s", verify=True)
    best, verification = answer.best, answer.verification
    assert verification.passed
    assert verification.latency_s - 100 == pytest.approx(best.latency_s - 100, rel=0.05)
    assert verification.energy_j == pytest.approx(best.energy_j, rel=0.05)
    assert "with the waits as predicted" in str(answer)


def test_a_sweeps_result_stands_for_its_folder(tmp_path):
    result = jouletune.sweep({"sweep": SWEEP | {"frequency": ["4 MHz"]}}, out=tmp_path / "mine")
    expected = jouletune.solve(result.folder).best
    assert jouletune.solve([result], verify=True).best == expected
    assert jouletune.report(result, tmp_path / "report.html").best == expected
    assert jouletune.explore(result, "deadline", points=2).points[-1].best == expected
    assert str(jouletune.compare(result, result)) == str(jouletune.compare(result.folder, result.folder))


def test_a_whole_duty_cycle_is_confirmed_on_the_bench(full_run):
    result = run_cli("solve", full_run, "--period", "2 s", "--sleep", "lpm4.5", "--verify")
    assert result.exit_code == 0
    assert "with start-up" in result.stdout and "Confirmed." in result.stdout


@pytest.mark.parametrize("name", ["deadline", "energy"])
def test_an_adaptive_sweep_lands_on_the_full_sweeps_answer(full_run, tmp_path, name):
    limits = limit_met_at(full_run, name, 16.3e6)
    rows = jouletune.sweep({"sweep": SWEEP}, out=tmp_path / "run", adaptive=True, **limits).measurements
    assert len(rows) <= 37 * SWEEP["repeats"] / 4
    found, best = (jouletune.solve(run, **limits).best for run in (tmp_path / "run", full_run))
    assert found.energy_j == pytest.approx(best.energy_j, rel=0.01)
    with pytest.raises(jouletune.InputError, match=r"With power=.* cannot answer this"):
        jouletune.explore(tmp_path / "run", "power")
