"""The user's own build is swept: once for each clock and option, and never from a stale image."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import jouletune
from jouletune.resources import resource_folder

needs_make = pytest.mark.skipif(
    not (shutil.which("make") and shutil.which("avr-gcc")), reason="needs make and avr-gcc"
)
FLAGS = ["F_CPU={frequency_hz}", "OPT=-{optimise}"]
# Stands for a build. Its arguments: the file to copy, if that exists, and where to.
COPY = "import shutil, sys; open('calls', 'a').write('x'); shutil.copyfile(*sys.argv[1:3])"


@pytest.fixture
def node(tmp_path):
    """Makes the config of a project with its own Makefile."""
    folder = shutil.copytree(Path(__file__).parent / "projects" / "node", tmp_path / "node")

    def config(*command, optimise=("Os", "O3"), **keys):
        image = {"build": [*command, *FLAGS], "path": folder / "node.elf", "mcu": "atmega128"}
        sweep = {"supply": "3 V", "frequency": ["1 MHz", "8 MHz"], "options": {"optimise": list(optimise)}}
        return {"folder": folder, "sweep": sweep | {"images": image | {"function": "sample"} | keys}}

    return config


@pytest.fixture
def copying(tmp_path, counting_image):
    """Makes the config of a build that needs no compiler. Its option is a loop's count."""
    for count in (100, 200):
        counting_image(count).rename(tmp_path / f"{count}.txt")

    def config(counts=(100, 200), command=(sys.executable, "-c", COPY, "{count}.txt", "out.txt"), **sweep):
        image = {"build": command, "path": tmp_path / "out.txt", "mcu": "msp430f5438a", "trigger": "P1.0"}
        sweep = {"supply": "3 V", "options": {"count": list(counts)}, "images": image} | sweep
        return {"folder": tmp_path, "sweep": sweep}

    return config


@needs_make
def test_a_node_is_swept_under_its_own_makefile(node, tmp_path):
    config, run = node("make", "-B"), tmp_path / "run"
    rows = jouletune.sweep(config, run).measurements
    assert set(rows["status"]) == {"ok"}
    cycles = rows.groupby(["frequency_hz", "optimise"])["cycles"].mean()
    assert list(cycles.index) == [(1e6, "O3"), (1e6, "Os"), (8e6, "O3"), (8e6, "Os")]
    for level in ("O3", "Os"):  # the delay of 2 ms is all that the clock changes
        assert cycles[8e6, level] - cycles[1e6, level] == pytest.approx(14_000, abs=2)
    # By the data sheet, a first conversion takes 25 of the ADC's clocks. A byte takes 8 of the SPI's.
    assert 0 < cycles[1e6, "Os"] - 2000 - (25 + 8) * 64 < 300
    assert cycles[1e6, "O3"] < cycles[1e6, "Os"]
    assert {path.stem for path in (run / "images").iterdir()} == set(rows["image"])
    assert rows["image"].nunique() == 4
    assert rows["stack_bytes"].between(4, 8).all()  # two return addresses, and the few registers saved

    assert jouletune.sweep(config, run).measured == 0
    shutil.rmtree(config["folder"])
    again = jouletune.sweep(run / "run.json", tmp_path / "again").measurements
    assert again[["variant", "optimise", "cycles"]].equals(rows[["variant", "optimise", "cycles"]])
    answer = jouletune.solve(run, deadline="3 ms", verify=True)
    assert (answer.best.frequency_hz, answer.verification.passed) == (8e6, True)
    assert any("results are not checked" in note for note in answer.notes)


@needs_make
@pytest.mark.parametrize("built_by_hand", [False, True])
@pytest.mark.parametrize("command", [["make"], ["make", "relink"]])
def test_a_make_that_ignores_its_flags_is_refused(node, tmp_path, command, built_by_hand):
    config = node(*command)
    if built_by_hand:
        subprocess.run(["make", "-s"], cwd=config["folder"], check=True)
    with pytest.raises(jouletune.InputError, match="`make -B`"):
        jouletune.sweep(config, tmp_path / "run")
    assert not (tmp_path / "run").exists()


@needs_make
@pytest.mark.parametrize("name", ["helper", "task_switch"])
def test_a_stack_that_reaches_the_data_is_a_crash_unless_there_are_tasks(node, tmp_path, name):
    config = node("make", "-B", "CFLAGS=-mmcu=atmega128 -DF_CPU=$(F_CPU)UL $(OPT) -DDEPTH={depth}")
    config["sweep"] |= {"frequency": "8 MHz", "options": {"optimise": "Os", "depth": [1000, 3000]}}
    source = config["folder"] / "node.c"
    more = f"char data[2000]; void {name}(void) {{}}\n"
    frame = "volatile char frame[DEPTH]; frame[0] = 0; (void)frame; _delay_ms"
    source.write_text(more + source.read_text(encoding="utf-8").replace("_delay_ms", frame), encoding="utf-8")
    if name == "helper":
        with pytest.raises(jouletune.FailedResults, match=r"depth=3000.*the stack ran into data") as failed:
            jouletune.sweep(config, tmp_path / "run")
        result = failed.value.result
    else:
        result = jouletune.sweep(config, tmp_path / "run")
        assert any("went among its data" in warning for warning in result.warnings)
    shallow, deep = result.measurements.groupby("variant")["stack_bytes"].max().fillna(0)
    assert (1000 < shallow < 1020, deep) == (True, 0)


def test_a_failed_build_costs_only_its_rows_and_is_measured_once_mended(copying, counting_image, tmp_path):
    config, run = copying([100, 300, 200]), tmp_path / "run"
    with pytest.raises(jouletune.FailedResults, match=r"(?s)out:count=300: .* status 1.*300\.txt") as failed:
        jouletune.sweep(config, run)
    assert failed.value.result.measurements["cycles"].tolist() == [306, 606]
    assert "out:count=300 did not build, and so cannot be chosen." in jouletune.solve(run).notes

    counting_image(300).rename(tmp_path / "300.txt")
    result = jouletune.sweep(config, run)
    assert (result.measured, result.measurements["cycles"].tolist()) == (1, [306, 606, 906])
    (tmp_path / "100.txt").unlink()
    with pytest.raises(jouletune.InputError, match="no longer builds"):
        jouletune.sweep(config, run)


def test_an_old_file_is_not_taken_for_the_builds_and_is_kept(copying, tmp_path):
    old = shutil.copyfile(tmp_path / "100.txt", tmp_path / "out.txt")
    with pytest.raises(jouletune.InputError, match="did not write"):
        jouletune.sweep(copying(command=[sys.executable, "-c", ""], options={}), tmp_path / "run")
    assert old.read_bytes() == (tmp_path / "100.txt").read_bytes()


def test_a_row_holds_the_clock_that_the_image_ran_at(copying, tmp_path):
    command = [sys.executable, "-c", COPY, "{count}.txt", "out.txt", "{frequency_hz}"]
    result = jouletune.sweep(copying([100], command, frequency=["1 MHz", "8 MHz"]), tmp_path / "run")
    assert result.measurements["frequency_hz"].tolist() == [1_048_576] * 2
    (warning,) = (text for text in result.warnings if "runs at" in text)
    assert warning.startswith("out:clock=8MHz:count=100 runs at 1.049 MHz")


def test_no_shell_sees_a_value(copying, tmp_path):
    name = "$(touch x); a b"
    shutil.copyfile(tmp_path / "100.txt", tmp_path / f"{name}.txt")
    assert jouletune.sweep(copying([name]), tmp_path / "run").measurements["cycles"].tolist() == [306]
    assert not (tmp_path / "x").exists()


@pytest.mark.parametrize("key", ["build", "Build "])
def test_a_run_never_runs_its_command(copying, tmp_path, key):
    config, manifest = copying(), tmp_path / "run" / "run.json"
    jouletune.sweep(config, manifest.parent)
    assert COPY not in manifest.read_text(encoding="utf-8")
    edited = json.loads(manifest.read_text(encoding="utf-8"))
    del edited["config"]["sweep"]["images"][0]["build"]
    edited["config"]["sweep"]["images"][0][key] = config["sweep"]["images"]["build"]
    manifest.write_text(json.dumps(edited), encoding="utf-8")
    assert jouletune.solve(manifest.parent, verify=True).verification.passed
    assert (tmp_path / "calls").read_text(encoding="utf-8") == "xx"


@pytest.mark.parametrize(
    ("command", "complaint"),
    [
        ("make -B", "as a list"),
        (["make", "{count}", "{cuont}"], "Did you mean 'count'"),
        (["make"], r"Put \{count\} into the build"),
        (["make", "{count}", "{frequency_hz}"], "sweep.frequency"),
        (["no-such-tool", "{count}"], "Cannot run no-such-tool"),
    ],
)
def test_a_slip_in_the_build_is_named(copying, tmp_path, command, complaint):
    with pytest.raises(jouletune.InputError, match=complaint):
        jouletune.sweep(copying(command=command), tmp_path / "run")
    assert not (tmp_path / "run").exists()


def test_a_repeat_takes_each_image_on_the_chip_that_it_was_built_for(copying, tmp_path):
    chip = resource_folder("data") / "mcus" / "msp430f5438a.toml"
    text = chip.read_text(encoding="utf-8").replace('name = "msp430f5438a"', 'name = "mine"', 1)
    (tmp_path / "mine.toml").write_text(text, encoding="utf-8")
    options = {"count": [100], "mcu": ["mine"]}
    command = (sys.executable, "-c", COPY, "{count}.txt", "out.txt", "{mcu}")
    jouletune.sweep(
        copying(command=command, options=options, mcu_files=tmp_path / "mine.toml"), tmp_path / "a"
    )
    again = jouletune.sweep(tmp_path / "a" / "run.json", tmp_path / "b").measurements
    assert again[["mcu", "status"]].to_numpy().tolist() == [["mine", "ok"]]
