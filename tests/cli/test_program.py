import os
import subprocess
import sys
from pathlib import Path

import pytest
import tomli_w

import jouletune
from jouletune.cli.main import COMMANDS
from jouletune.resources import resource_folder

PROGRAM = [sys.executable, "-m", "jouletune"]
COMMANDS_PAGE = Path(__file__).parents[2] / "docs" / "commands.md"


@pytest.mark.parametrize("name", COMMANDS)
def test_each_command_has_an_example_and_a_line_in_the_manual(command_line, name):
    assert f"jouletune {name}" in command_line(name, "--help").stdout.partition("Example")[2]
    assert f"| `{name}" in COMMANDS_PAGE.read_text(encoding="utf-8")


def test_help_loads_no_heavy_library():
    script = (
        "import sys; from jouletune.cli.main import program; program(['--help'], standalone_mode=False); "
        "print('loaded:', *{'numpy', 'pandas', 'matplotlib', 'pydantic', 'rich'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).endswith("loaded:\n")


def test_every_public_name_loads():
    assert [name for name in jouletune.__all__ if not callable(getattr(jouletune, name))] == []
    with pytest.raises(AttributeError):
        _ = jouletune.no_such_verb


@pytest.mark.parametrize(
    "arguments",
    [
        ["sweep", "absent.toml", "--out", "run"],
        ["sweep", ".", "--out", "run"],
        ["solv"],
        ["fit", "absent"],
        ["solve", "."],
        ["solve", "absent", "--energy", "2 mV"],
        ["plot", "absent", "--out", "plots"],
        ["report", "absent", "--out", "report.html"],
        ["harvest", "absent", "--power", "1 mW"],
        ["compare", "absent", "absent"],
        ["import", "absent.csv"],
        ["build", "absent"],
        ["run", "absent.elf", "--mcu", "msp430f5438a"],
        ["profile", "absent"],
        ["doctor", "absent.toml"],
        ["calibrate", "absent.toml"],
    ],
)
def test_bad_input_is_a_short_error_and_writes_nothing(command_line, tmp_path, monkeypatch, arguments):
    monkeypatch.chdir(tmp_path)
    result = command_line(*arguments)
    assert (result.exit_code, result.stdout) == (2, "")
    assert result.stderr.splitlines()[-1].startswith("Error: ")
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("argument", "closed", "status"),
    [("variants", "stdout", 141), ("--help", "stdout", 141), ("solv", "stderr", 2)],
)
def test_a_closed_pipe_ends_quietly(argument, closed, status):
    reader, writer = os.pipe()
    os.close(reader)
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, closed: writer}
    result = subprocess.run([*PROGRAM, argument], **streams, check=False)
    os.close(writer)
    assert (result.returncode, result.stdout or result.stderr or None) == (status, None)


@pytest.mark.skipif(os.name != "posix", reason="closes a descriptor")
def test_a_sweep_needs_no_standard_error(tmp_path, quick_config):
    config = tmp_path / "sweep.toml"
    config.write_text(tomli_w.dumps(quick_config(repeats=1)), encoding="utf-8")
    command = [*PROGRAM, "sweep", config, "--out", tmp_path / "run"]
    assert b"0 flagged" in subprocess.check_output(command, preexec_fn=lambda: os.close(2))


def test_a_pipe_gets_no_progress_or_colour_even_on_an_ascii_console(tmp_path):
    config = resource_folder("configs") / "quick.toml"
    result = subprocess.run(
        [*PROGRAM, "sweep", config, "--out", tmp_path / "läuft"],
        env=os.environ | {"PYTHONIOENCODING": "ascii"},
        capture_output=True,
        check=True,
    )
    assert result.stderr == b""
    assert b"0 flagged" in result.stdout
    assert b"\x1b" not in result.stdout


def test_examples_are_copied_and_never_overwritten(command_line, tmp_path):
    assert command_line("examples", tmp_path).exit_code == 0
    assert list(tmp_path.glob("notebooks/*.ipynb"))
    assert (tmp_path / "configs" / "node" / "node.c").is_file()
    (tmp_path / "configs" / "paper.toml").write_text("mine", encoding="utf-8")
    assert command_line("examples", tmp_path).exit_code == 2
    assert (tmp_path / "configs" / "paper.toml").read_text(encoding="utf-8") == "mine"
