import json
import shutil
from pathlib import Path

import pytest

import jouletune
from jouletune.measure.repeating import config_of_run
from jouletune.runs import read_manifest
from jouletune.runs.sharing import shareable, without_folders

from ..common import FORMAT_1

FIRST_RELEASE = FORMAT_1 / "run"
FLASH = ["true", "--password", "MADE-UP", "{image}"]
LAB = f"""
[bench]
meter = {{ driver = "accumulator", port = "/no/such/port" }}
supply = {{ driver = "korad", port = "/no/such/port" }}
target = {{ port = "/no/such/port" }}
flasher = {{ driver = "command", flash = {json.dumps(FLASH)} }}
"""


def verified(run):
    return jouletune.solve(run, verify=True).verification.passed


@pytest.fixture
def cache(tmp_path, monkeypatch):
    """Where private copies go, apart from the built images."""
    monkeypatch.setattr("jouletune.runs.sharing.cache_folder", lambda: tmp_path / "cache")
    return tmp_path / "cache"


def test_a_moved_project_verifies_and_a_copy_verifies_its_own_firmware(project, tmp_path):
    jouletune.sweep(project / "sweep.toml", project / "run")
    moved = project.rename(tmp_path / "moved")
    assert verified(moved / "run")
    copy = shutil.copytree(moved, tmp_path / "copy")
    workload = copy / "crc" / "workload.toml"
    workload.write_bytes(workload.read_bytes().replace(b"[true, false]", b"[false, true]"))
    with pytest.raises(jouletune.InputError, match="crc has changed"):
        verified(copy / "run")


def test_a_run_that_left_its_project_says_so_and_the_advice_works(project, tmp_path, cache):
    rows = jouletune.sweep(project / "sweep.toml", project / "run").measurements
    run = (project / "run").rename(tmp_path / "archived")
    assert jouletune.run(run / "images" / f"{rows['image'][0]}.elf", "msp430f5438a", max_cycles=9).cycles
    assert verified(run)
    shutil.rmtree(cache)
    with pytest.raises(jouletune.InputError, match=r"lost its project: sweep\.workloads"):
        verified(run)
    assert jouletune.sweep(project / "sweep.toml", run).measured == 0
    shutil.rmtree(cache)
    assert verified(run)


def test_a_finished_image_is_verified_from_the_runs_own_copy(tmp_path):
    image = tmp_path / "pulse.txt"
    code = "B2 40 80 5A 5C 01 D2 C3 02 02 D2 D3 04 02 D2 D3 02 02 3F 40 E8 03 1F 83 FE 23 D2 C3 02 02 FF 3F"
    image.write_text(f"@5C00\n{code}\n@FFFE\n00 5C\nq\n", encoding="utf-8")
    jouletune.sweep(image, tmp_path / "run", mcu="msp430f5438a", supply="3 V", trigger="P1.0")
    image.unlink()
    assert verified(tmp_path / "run")


@pytest.mark.parametrize("forgotten", ["cache", "config"])
def test_a_labs_commands_stay_out_of_the_run_and_are_found_again(project, tmp_path, cache, forgotten):
    with (project / "sweep.toml").open("a", encoding="utf-8") as file:
        file.write(LAB)
    with pytest.raises(jouletune.BenchError):
        jouletune.sweep(project / "sweep.toml", project / "run")
    stored = (project / "run" / "run.json").read_text(encoding="utf-8")
    assert not [text for text in ("MADE-UP", "--password", "/no/such", tmp_path.name) if text in stored]
    shutil.rmtree(cache) if forgotten == "cache" else (project / "sweep.toml").unlink()
    bench = config_of_run(project / "run", read_manifest(project / "run")).bench
    assert (bench.flasher.flash, bench.target.port) == (FLASH, "/no/such/port")


def test_no_way_leads_through_the_home_folder(tmp_path, monkeypatch):
    home = tmp_path / "alice"
    monkeypatch.setattr(Path, "home", lambda: home)
    manifest = {"config": {"folder": str(home), "sweep": {"workloads": [str(home / "work" / "crc")]}}}
    outside = {"folder": "<elsewhere>/~", "sweep": {"workloads": ["<elsewhere>/crc"]}}
    assert shareable(manifest, tmp_path / "run")["config"] == outside
    assert shareable(manifest, home / "run")["config"] == {
        "folder": "../",
        "sweep": {"workloads": ["../work/crc"]},
    }


@pytest.mark.parametrize(
    ("text", "cut"),
    [
        ("Read /home/alice/lab/a.csv, twice", "Read a.csv, twice"),
        (r"in 'C:\Users\alice\a.csv'", "in 'a.csv'"),
        ("290 uA/MHz at 6 /s, I/O, https://example.org/a/b", None),
    ],
)
def test_only_paths_are_cut_from_a_sentence(text, cut):
    assert without_folders(text) == (cut or text)


def test_the_report_of_an_old_run_shows_no_secret(tmp_path):
    run = shutil.copytree(FIRST_RELEASE, tmp_path / "run")
    manifest = read_manifest(run)
    manifest["config"]["folder"] = "/home/alice"
    manifest["config"]["toolchain"]["gcc"] = r"C:\Users\alice\gcc"
    manifest["config"]["bench"]["flasher"] = {"driver": "mspdebug", "options": ["--password", "MADE-UP"]}
    manifest["config"]["bench"]["target"] = {"port": "rfc2217://alice:MADE-UP@bench", "set_clock": FLASH}
    manifest["warnings"] = ["Cannot read /home/alice/a.csv"]
    (run / "run.json").write_text(json.dumps(manifest), encoding="utf-8")
    jouletune.report(run, tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text(encoding="utf-8").partition('id="provenance"')[2]
    assert "mspdebug" in page and "alice" not in page and "MADE-UP" not in page
