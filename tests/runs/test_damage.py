import errno
import json
import shutil

import pandas as pd
import pytest
from filelock import FileLock, SoftFileLock

import jouletune
from jouletune import InputError
from jouletune.runs import read_run, write_run

from ..common import FORMAT_1

FIRST_RELEASE = FORMAT_1 / "run"


@pytest.fixture
def old(tmp_path):
    return shutil.copytree(FIRST_RELEASE, tmp_path / "old")


@pytest.mark.parametrize(
    ("column", "cell", "cause"),
    [
        ("supply_v", "inf", "row 1 has inf as its supply_v"),
        ("frequency_hz", "", "row 1 has nothing as its frequency_hz"),
        ("energy_j", "1e308", r"1e\+308 as its energy_j"),
        ("cycles", "inf", "no longer as jouletune wrote it"),
        ("repeat", "", "row 1 has no repeat"),
    ],
)
def test_an_impossible_cell_is_named(old, resave, column, cell, cause):
    resave(old, **{column: lambda _: cell})
    with pytest.raises(InputError, match=cause):
        jouletune.solve(old)


def test_a_table_without_its_source_takes_the_runs(old):
    pd.read_csv(old / "measurements.csv").drop(columns="source").to_csv(old / "measurements.csv", index=False)
    assert jouletune.solve(old).source == "simulated"


def test_a_pending_file_without_its_keys_is_named(old):
    (old / "measurements.pending.csv").write_text(
        "supply_v,frequency_hz,status\n2,1e6,ok\n", encoding="utf-8"
    )
    with pytest.raises(InputError, match=r"pending\.csv .* no heading variant"):
        read_run(old)


@pytest.mark.parametrize("key", ["config", "images", "source"])
def test_sweeping_again_mends_a_manifest_that_lost_a_key(project, key):
    folder = jouletune.sweep(project / "sweep.toml", project / "run").folder
    whole = json.loads((folder / "run.json").read_bytes())
    (folder / "run.json").write_text(
        json.dumps({k: v for k, v in whole.items() if k != key}), encoding="utf-8"
    )
    if key != "source":
        with pytest.raises(InputError, match="again"):
            jouletune.solve(folder, verify=True)
    assert jouletune.sweep(project / "sweep.toml", folder).measured == 0
    assert json.loads((folder / "run.json").read_bytes()) == whole


@pytest.mark.parametrize("tail", [b"\xff", b'{"supply_v": Infinity, "frequency_hz": 1}\n', b"[" * 100_000])
def test_a_damaged_line_of_outputs_is_dropped_alone(project, tail):
    outputs = jouletune.sweep(project / "sweep.toml", project / "run").folder / "outputs.jsonl"
    whole = outputs.read_bytes()
    outputs.write_bytes(b"\xef\xbb\xbf" + whole + tail)
    jouletune.sweep(project / "sweep.toml", outputs.parent)
    assert outputs.read_bytes() == whole
    aside = [path.read_bytes() for path in outputs.parent.glob("outputs.damaged.txt")]
    assert aside == ([tail] if tail.endswith(b"\n") else [])


def test_a_table_that_a_failed_save_emptied_loses_no_row(project):
    table = jouletune.sweep(project / "sweep.toml", project / "run").folder / "measurements.csv"
    whole = table.read_bytes()
    table.write_bytes(b"")
    assert jouletune.sweep(project / "sweep.toml", table.parent).measured == 0
    assert table.read_bytes() == whole


def test_an_import_takes_the_runs_lock(tmp_path):
    with FileLock(tmp_path / ".lock"), pytest.raises(InputError, match="Another sweep or import"):
        write_run(tmp_path, read_run(FIRST_RELEASE).measurements, {"source": "imported"})
    assert not (tmp_path / "measurements.csv").exists()


@pytest.mark.filterwarnings("ignore:flock not supported")
@pytest.mark.parametrize("code", [errno.ENOLCK, errno.EOPNOTSUPP, errno.ENOSYS])
def test_a_file_system_without_locks_takes_one_writer(tmp_path, monkeypatch, code):
    def flock(*_):
        raise OSError(code, "no locks")

    monkeypatch.setattr(pytest.importorskip("fcntl"), "flock", flock)
    rows = read_run(FIRST_RELEASE).measurements
    held = SoftFileLock(tmp_path / (".lock" if code == errno.ENOSYS else ".lock.owner"))
    with held, pytest.raises(InputError, match="Another"):
        write_run(tmp_path, rows, {"source": "imported"})
    write_run(tmp_path, rows, {"source": "imported"})
    assert len(read_run(tmp_path).measurements) == len(rows)


@pytest.mark.parametrize(
    "entry", [{"warnings": 5}, {"variant_warnings": ["slow"]}, {"variant_warnings": {"crc": None}}]
)
def test_warnings_that_were_edited_into_another_shape_are_named(old, entry):
    manifest = json.loads((old / "run.json").read_bytes()) | entry
    (old / "run.json").write_text(json.dumps(manifest), encoding="utf-8")
    with pytest.raises(InputError, match=f"is damaged at '{next(iter(entry))}'"):
        jouletune.solve(old)
