"""What tests in several folders share."""

import json
from pathlib import Path

from click.testing import CliRunner

from jouletune.cli.main import program
from jouletune.resources import resource_folder

ADLER = resource_folder("firmware") / "templates" / "checksum"
FORMAT_1 = Path(__file__).parent / "fixtures" / "format-1"


def run_cli(*arguments):
    """Runs `jouletune` with the arguments. An exception that would be a traceback fails the test."""
    return CliRunner().invoke(program, list(map(str, arguments)), catch_exceptions=False)


def run_json(*arguments):
    return json.loads(run_cli(*arguments, "--json").stdout)


def edit(path, old, new):
    text = path.read_text(encoding="utf-8")
    assert old in text
    path.write_text(text.replace(old, new), encoding="utf-8")


def write(folder, files):
    """Writes each text under its name, and returns the folder."""
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
    return folder
