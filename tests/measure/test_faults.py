from pathlib import Path

import fault_campaign
import pytest

import jouletune
from jouletune.columns import TARGET_FAILURES, window_key
from jouletune.measure import batches
from jouletune.measure.virtual.board import VirtualBoard
from jouletune.reporting.bench import failures_in_words
from jouletune.runs import read_run


@pytest.fixture
def sweep_with(tmp_path, quick_config):
    def sweep(faults, folder="run", retry_flagged=False, **changes):
        config = quick_config({"virtual": {"faults": faults, "fault_seed": 3}}, **changes)
        try:
            return jouletune.sweep(config, tmp_path / folder, retry_flagged=retry_flagged)
        except jouletune.FailedResults as failed:
            return failed.result

    return sweep


@pytest.mark.parametrize(
    ("fault", "status"),
    [
        ("clipping", "clipped"),
        ("overflow", "overflow"),
        ("brown-out", "brown-out"),
        ("reset", "target-reset"),
        ("hang", "hang"),
        ("missing-trigger", "no-trigger"),
        ("double-trigger", "extra-trigger"),
        ("current-limit", "current-limit"),
    ],
)
def test_a_lasting_fault_ends_as_a_flagged_row(sweep_with, fault, status):
    result = sweep_with({fault: 1})
    assert result.flagged == {status: 2}
    assert result.measurements[["energy_j", "duration_s", "cycles"]].isna().all(axis=None)
    assert result.problems[status] in str(result) + failures_in_words(result)


@pytest.mark.long_but("clipping-0.12", "corrupt-bytes-0.03")
@pytest.mark.parametrize(
    ("fault", "chance"),
    [
        *((fault, 0.12) for fault in ("clipping", "overflow", "missing-trigger", "double-trigger")),
        *((fault, 0.03) for fault in ("corrupt-bytes", "lost-bytes", "late-bytes")),
    ],
)
def test_a_passing_fault_is_retried_to_the_right_row(sweep_with, fault, chance):
    clean = sweep_with({}, "clean", repeats=12).measurements
    result = sweep_with({fault: chance}, repeats=12)
    good = result.measurements["status"] == "ok"
    assert result.retries > 0
    assert not result.measurements["status"].isin(TARGET_FAILURES).any()
    assert good.sum() >= len(clean) - 1
    assert fault_campaign.count_wrong(result.measurements[good], clean[good]) == 0


@pytest.mark.parametrize(("fault", "status"), fault_campaign.FAILURE_OF.items())
def test_every_failure_of_the_target_is_stored_and_stays(sweep_with, fault, status):
    with fault_campaign.watching_failures() as struck:
        result = sweep_with({fault: 0.2}, repeats=6)
    rows = result.measurements
    assert 0 < len(struck) < len(rows)
    assert {window_key(row) for row in rows[rows["status"] == status].to_dict("records")} == struck
    assert (result.flagged, result.retries) == ({status: len(struck)}, 0)
    again = sweep_with({}, retry_flagged=True, repeats=6)
    assert (again.measured, again.flagged) == (0, result.flagged)


def test_a_setting_that_browned_out_once_is_never_chosen(sweep_with):
    result = sweep_with({"brown-out": 0.4}, supply="2 V", frequency="12 MHz", repeats=6)
    assert set(result.measurements["status"]) == {"ok", "brown-out"}
    assert jouletune.solve(result.folder).best is None


def test_a_cut_link_is_no_hang(tmp_path, quick_config, monkeypatch):
    def cut(done, total):
        monkeypatch.setattr(VirtualBoard, "receive", lambda board, data: None)

    rows = jouletune.sweep(quick_config(), tmp_path, progress=cut).measurements
    assert rows["status"].tolist() == ["ok", "no-answer"]
    monkeypatch.undo()
    assert jouletune.sweep(quick_config(), tmp_path, retry_flagged=True).flagged == {}


@pytest.mark.parametrize(
    ("fault", "chance", "advice"), [("unplugged", 0.004, "Plug it in"), ("full-disk", 0.1, "Make room")]
)
def test_a_stop_is_clear_and_loses_nothing(sweep_with, tmp_path, fault, chance, advice):
    with pytest.raises(jouletune.BenchError, match=advice):
        sweep_with({fault: chance}, repeats=12)
    stored = len(read_run(tmp_path / "run").measurements)
    resumed = sweep_with({}, repeats=12)
    assert resumed.measured == 24 - stored
    assert resumed.measurements.equals(sweep_with({}, "clean", repeats=12).measurements)


def test_rows_wait_beside_a_table_that_a_spreadsheet_holds(sweep_with, tmp_path, monkeypatch):
    sweep_with({"missing-trigger": 1}, "run")
    table = tmp_path / "run" / "measurements.csv"
    table.write_bytes(table.read_bytes().splitlines(keepends=True)[0])
    replace = Path.replace

    def refuse_the_table(draft, target):
        if target == table:
            raise PermissionError(13, "Permission denied")
        return replace(draft, target)

    with monkeypatch.context() as held:
        held.setattr(Path, "replace", refuse_the_table)
        result = sweep_with({"locked-table": 1})
    assert table.read_bytes().count(b"\n") == 1
    assert len(result.measurements) == 2
    assert "Close it" in str(result)
    assert sweep_with({}).measured == 0
    assert table.read_bytes() == (sweep_with({}, "clean").folder / table.name).read_bytes()


def test_a_dead_bench_stops_the_sweep_early(sweep_with, tmp_path):
    with pytest.raises(jouletune.BenchError, match=r"in a row failed\. The meter saw no trigger"):
        sweep_with({"missing-trigger": 1}, frequency=[n * 1e6 for n in range(1, 20)])
    assert len(read_run(tmp_path / "run").measurements) == batches.MAX_FAILURES_IN_A_ROW


def test_an_ac_coupled_meter_gives_no_number(tmp_path, quick_config):
    result = jouletune.sweep(quick_config({"virtual": {"ac_coupled": True}}), tmp_path)
    assert result.flagged == {"no-current": 2}


@pytest.mark.long
def test_a_latch_up_behind_a_cut_request_is_no_hang():
    tally = fault_campaign.campaign(1, first_seed=133)
    assert (tally["hang"], tally["current-limit"]) == (0, 3)


@pytest.mark.long
def test_a_pilot_that_meets_the_current_limit_costs_no_good_row():
    tally = fault_campaign.campaign(1, first_seed=2336)
    assert (tally["lost rows"], tally["ok"] + tally["current-limit"]) == (0, 6)


@pytest.mark.long
def test_random_mixes_of_faults_give_no_wrong_row_and_lose_none():
    tally = fault_campaign.campaign(12)
    assert [tally[name] for name in fault_campaign.MUST_BE_NONE] == [0, 0, 0, 0]
    assert tally["ok"] > 0
    assert tally["retries"] > 0
