import inspect
from typing import get_args

import pytest

import jouletune

FUNCTIONS = [name for name in jouletune.__all__ if name.islower()]


@pytest.mark.parametrize("name", FUNCTIONS)
def test_help_lists_every_keyword_with_a_default_that_it_takes(name):
    for parameter in inspect.signature(getattr(jouletune, name)).parameters.values():
        assert parameter.kind is not parameter.VAR_KEYWORD
        assert parameter.default is not None or type(None) in get_args(parameter.annotation), parameter


def test_an_unknown_keyword_is_refused_before_any_file_is_read():
    with pytest.raises(TypeError, match=r"solve\(\) .* 'dedline'\. Did you mean 'deadline'\?"):
        jouletune.solve("absent", dedline="1 s")


def test_an_error_names_a_keyword_in_python_and_a_flag_on_the_command_line(command_line):
    with pytest.raises(jouletune.InputError, match="mcu= and a supply, like supply='3 V'"):
        jouletune.sweep("node.elf", dry_run=True)
    assert '--mcu and a supply, like --supply "3 V"' in command_line("sweep", "node.elf", "--dry-run").stderr
