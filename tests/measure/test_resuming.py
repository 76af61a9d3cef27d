import os
import signal
import subprocess
import sys
import time

import pytest
import tomli_w
from filelock import FileLock

import jouletune
from jouletune.runs import read_run

FILES = ("measurements.csv", "outputs.jsonl")
SIGNING = {
    "sweep": {
        "variants": "secp160r1-mpy32",
        "operations": "sign",
        "supply": ["2.0 V", "2.7 V"],
        "frequency": {"from": "1 MHz", "to": "25 MHz", "step": "0.5 MHz"},
        "repeats": 2,
    }
}


def contents(folder):
    return [(folder / name).read_bytes() for name in FILES]


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    return contents(jouletune.sweep(SIGNING, tmp_path_factory.mktemp("run")).folder)


@pytest.mark.long_but("SIGKILL")
@pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")
@pytest.mark.parametrize("ending", ["SIGINT", "SIGKILL"])
def test_a_stopped_sweep_resumes_to_the_same_rows(tmp_path, unbroken, ending):
    (tmp_path / "sweep.toml").write_text(tomli_w.dumps(SIGNING), encoding="utf-8")
    table = tmp_path / "run" / "measurements.csv"
    arguments = [sys.executable, "-m", "jouletune", "sweep", "sweep.toml", "--out", "run"]
    # A shell starts background jobs with Ctrl-C ignored, and children inherit that.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    process = subprocess.Popen(arguments, cwd=tmp_path, stderr=subprocess.PIPE, text=True)
    signal.signal(signal.SIGINT, before)
    while process.poll() is None and not (table.exists() and table.read_bytes().count(b"\n") > 5):
        time.sleep(0.002)
    process.send_signal(getattr(signal, ending))
    assert "Traceback" not in process.communicate()[1]
    assert process.returncode != 0
    stored = len(read_run(table.parent).measurements)

    result = jouletune.sweep(SIGNING, table.parent)
    assert 0 < result.measured == len(result.measurements) - stored
    assert contents(table.parent) == unbroken


@pytest.mark.parametrize("cut", [1, 5, 60])
def test_a_torn_last_line_is_never_read_as_a_number(tmp_path, quick_config, cut):
    whole = contents(jouletune.sweep(quick_config(repeats=2), tmp_path).folder)
    (tmp_path / FILES[0]).write_bytes(whole[0][:-cut])
    # Without only its line end, the row is whole.
    assert len(read_run(tmp_path).measurements) == (4 if cut == 1 else 3)
    assert jouletune.sweep(quick_config(repeats=2), tmp_path).measured == (0 if cut == 1 else 1)
    assert contents(tmp_path) == whole


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"supply": "3 V"}, "sweep.supply"),
        ({"seed": 2}, "sweep.seed"),
        ({"bench": {"gain": 2}}, "bench.gain"),
        ({"options": {"fast": [True, False]}}, "sweep.variants"),
    ],
)
def test_another_sweep_is_not_mixed_in(tmp_path, quick_config, change, named):
    before = contents(jouletune.sweep(quick_config(), tmp_path).folder)
    with pytest.raises(jouletune.InputError, match=named):
        jouletune.sweep(quick_config(**change), tmp_path)
    assert contents(tmp_path) == before


def test_another_image_is_not_mixed_in(tmp_path, quick_config):
    jouletune.sweep(quick_config(), tmp_path)
    with pytest.raises(jouletune.InputError, match="image of checksum"):
        jouletune.sweep(quick_config() | {"toolchain": {"trigger": "P4.1"}}, tmp_path)


def test_two_sweeps_cannot_write_one_run(tmp_path, quick_config):
    with FileLock(tmp_path / ".lock"), pytest.raises(jouletune.InputError, match="Another sweep"):
        jouletune.sweep(quick_config(), tmp_path)


def test_a_folder_with_other_files_is_left_alone(tmp_path, quick_config):
    (tmp_path / "measurements.csv").write_text("mine", encoding="utf-8")
    with pytest.raises(jouletune.InputError, match="not a run"):
        jouletune.sweep(quick_config(), tmp_path)
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [b"mine"]


def test_flagged_rows_stay_until_they_are_retried(tmp_path, quick_config):
    clipping = quick_config({"virtual": {"faults": {"clipping": 1}}})
    assert jouletune.sweep(clipping, tmp_path / "run").flagged == {"clipped": 2}
    assert jouletune.sweep(quick_config(), tmp_path / "run").flagged == {"clipped": 2}
    assert jouletune.sweep(quick_config(), tmp_path / "run", retry_flagged=True).flagged == {}
    assert contents(tmp_path / "run") == contents(jouletune.sweep(quick_config(), tmp_path / "clean").folder)


def test_a_column_that_the_user_added_is_kept(tmp_path, quick_config):
    table = jouletune.sweep(quick_config(), tmp_path).folder / FILES[0]
    heading, first, _ = table.read_text(encoding="utf-8").splitlines()
    table.write_text(f"{heading},remark\r\n{first},warm day\r\n", encoding="utf-8-sig")
    rows = jouletune.sweep(quick_config(), tmp_path).measurements
    assert rows["remark"].fillna("").tolist() == ["warm day", ""]


def test_a_run_from_a_later_release_is_refused(tmp_path):
    (tmp_path / "run.json").write_text('{"format_version": 2}', encoding="utf-8")
    with pytest.raises(jouletune.InputError, match="Upgrade"):
        read_run(tmp_path)


@pytest.mark.parametrize(("separator", "encoding"), [(";", "cp1252"), ("\t", "utf-16")])
def test_a_table_saved_again_by_a_european_spreadsheet_still_opens(
    tmp_path, quick_config, separator, encoding
):
    rows = jouletune.sweep(quick_config(), tmp_path).measurements
    text = (tmp_path / FILES[0]).read_text(encoding="utf-8").replace(",", separator).replace(".", ",")
    (tmp_path / FILES[0]).write_bytes(text.replace("\n", "\r\n").strip().encode(encoding))
    assert read_run(tmp_path).measurements.equals(rows)
    assert jouletune.sweep(quick_config(), tmp_path).measured == 0
