"""--help is the reference for options, and all commands speak one vocabulary."""

import inspect
import re
from collections import defaultdict

import click
import pytest

import jouletune
from jouletune.cli.main import COMMANDS, TASKS, program


def verbs(group=program, above=""):
    for name in group.list_commands(click.Context(group)):
        command = group.get_command(click.Context(group), name)
        if isinstance(command, click.Group):
            yield from verbs(command, f"{name} ")
        else:
            yield above + name, command


VERBS = dict(verbs())
OPTIONS = [
    (name, parameter)
    for name, command in VERBS.items()
    for parameter in command.params
    if isinstance(parameter, click.Option)
]
FUNCTIONS = {
    "import": ["import_capture"],
    "harvest": ["harvest", "harvest_firmware", "field_power"],
    "gateware build": ["build_gateware"],
    "gateware area": ["gateware_area"],
    "gateware check": ["check_gateware"],
}


def test_commands_are_grouped_by_task_with_a_whole_summary_on_one_line(command_line):
    text = command_line("--help").stdout
    for task, names in TASKS.items():
        lines = text.partition(f"\n{task}:\n")[2].partition("\n\n")[0].splitlines()
        assert [line.split()[0] for line in lines] == list(names)
        assert all(re.search(r"[^.]\.$", line) for line in lines)
    assert len(set(COMMANDS)) == len(COMMANDS)


@pytest.mark.parametrize("name", VERBS)
def test_no_list_of_options_is_long_and_each_option_is_in_one(command_line, name):
    text = command_line(*name.split(), "--help").stdout
    blocks = text[text.index("\nOptions:") :].split("\n\n")
    lists = [re.findall(r"^  (--[\w-]+)", block, re.MULTILINE) for block in blocks]
    assert max(map(len, lists)) <= 12
    flags = [parameter.opts[0] for verb, parameter in OPTIONS if verb == name]
    assert sorted(flag for each in lists for flag in each) == sorted(flags)


def test_harvest_groups_its_options_by_source(command_line):
    blocks = command_line("harvest", "--help").stdout.split("\n\n")
    heading_of = {flag: block.split(":")[0] for block in blocks for flag in re.findall(r"\n  (--\w+)", block)}
    assert heading_of["--battery"] == "From a battery"
    assert heading_of["--power"] == heading_of["--trace"] == "From a harvester"
    assert heading_of["--eirp"] == heading_of["--distance"] != heading_of["--reader"]


def test_each_option_has_one_name_a_meaning_and_its_default():
    for name, option in OPTIONS:
        place = f"{name} {option.opts[0]}"
        assert len(option.opts) == 1, place
        assert re.fullmatch(r"(?!Default)[A-Z].*\.", option.help), place
        assert "[default" not in option.help, place
        assert not option.show_default, place
        assert option.is_flag or option.metavar or isinstance(option.type, click.Choice), place
        assert option.multiple == ("Repeatable" in option.help), place
        if not option.is_flag and isinstance(option.default, str | int | float):
            shown = option.help.partition("Default: ")[2].removesuffix(".")
            assert shown == str(option.default).replace(" ", "").removesuffix(".0"), place


def test_a_flag_takes_the_same_kind_of_value_in_every_command():
    kinds = defaultdict(set)
    for _, option in OPTIONS:
        kinds[option.opts[0]].add(option.metavar or option.type.name)
    # These name an output, or had two meanings in the first release, which programs rely on.
    released = {
        "--out",
        "--format",
        "--board",
        "--chip",
        "--current",
        "--threshold",
        "--trigger",
        "--voltage",
    }
    assert {flag for flag, each in kinds.items() if len(each) > 1} == released


@pytest.mark.parametrize("name", VERBS)
def test_each_flag_is_a_keyword_unless_the_result_has_a_method_for_it(name):
    by_method = {
        "calibrate": {"chip"},
        "compare": {"all_points", "markdown"},
        "fit": {"residuals"},
        "harvest": {"firmware", "plot", "size", "title", "caption", "source"},
        "profile": {"top", "sort", "flame", "callgrind", "speedscope"},
        "table": {"file_format"},
        "variants": {"with_options"},
    }
    functions = [getattr(jouletune, each) for each in FUNCTIONS.get(name, [name])]
    keywords = {keyword for function in functions for keyword in inspect.signature(function).parameters}
    flags = {parameter.name for parameter in VERBS[name].params}
    assert flags - keywords == {"as_json", *by_method.get(name, ())}
