"""A program that follows the first release's manual keeps working. Add to its fixtures, and change none."""

import inspect
import json
import shlex
import shutil
import tomllib
from pathlib import Path

import click
import pytest
from filelock import FileLock

import jouletune
from jouletune.cli.main import program

RELEASE = Path(__file__).parents[1] / "fixtures" / "release-1"
INTERFACE, EXAMPLES = (
    tomllib.loads((RELEASE / f"{name}.toml").read_text(encoding="utf-8"))
    for name in ("interface", "examples")
)
QUICK = ("tables", "captures", "simulator")


@pytest.mark.parametrize("name", INTERFACE["flags"])
def test_a_command_takes_its_options_as_it_did(name):
    command = program
    for word in name.split():
        command = command.get_command(click.Context(command), word)
    options = {"/".join(each.opts + each.secondary_opts): each for each in command.params}
    for written in INTERFACE["flags"][name].split():
        flag, takes_value, choices = written.removesuffix("*").partition("=")
        option = options[flag]
        assert (option.is_flag, option.multiple) == (not takes_value, written.endswith("*")), flag
        assert not choices or set(choices.split("|")) <= set(option.type.choices), flag


@pytest.mark.parametrize("name", INTERFACE["parameters"])
def test_a_function_takes_its_arguments_as_it_did(name):
    in_order, _, keywords = (part.split() for part in INTERFACE["parameters"][name].partition("*"))
    signature = inspect.signature(getattr(jouletune, name))
    assert list(signature.bind(*in_order, **dict.fromkeys(keywords)).arguments)[: len(in_order)] == in_order


@pytest.fixture(scope="module")
def demo(tmp_path_factory, worker_id):
    """The run of that release's `make demo`, swept once for all workers."""
    scratch = tmp_path_factory.getbasetemp()
    folder = (scratch if worker_id == "master" else scratch.parent) / "release-1-demo"
    with FileLock(folder.with_suffix(".lock")):
        jouletune.sweep(RELEASE / "configs" / "paper.toml", folder)
    return folder


def has_key(value, path):
    for key in path.split("."):
        value = value[0] if isinstance(value, list) else value
        if key not in value:
            return False
        value = value[key]
    return True


@pytest.mark.parametrize(
    "name", [name if name in QUICK else pytest.param(name, marks=pytest.mark.long) for name in EXAMPLES]
)
def test_the_examples_still_run(name, request, tmp_path, monkeypatch, command_line):
    example = EXAMPLES[name]
    monkeypatch.chdir(shutil.copytree(RELEASE, tmp_path / "reader"))
    if "runs/demo" in str(example):
        shutil.copytree(request.getfixturevalue("demo"), "runs/demo")
    for path, text in example.get("files", {}).items():
        Path(path).parent.mkdir(exist_ok=True)
        Path(path).write_text(text, encoding="utf-8")
    for line in example.get("commands", "").splitlines():
        result = command_line(*shlex.split(line, comments=True))
        assert result.exit_code == line.endswith("# exits 1"), f"{line}: {result.output}"
        assert result.stdout, line
    for line, keys in example.get("keys", {}).items():
        result = command_line(*shlex.split(line), "--json")
        assert result.exit_code == 0, f"{line}: {result.stderr}"
        assert [key for key in keys.split() if not has_key(json.loads(result.stdout), key)] == [], line
    exec(example.get("python", ""), {"jouletune": jouletune})
