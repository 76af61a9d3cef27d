import pytest

import jouletune
from jouletune.toolchain import builder, compilers


@pytest.fixture
def workload(tmp_path):
    """A fresh copy of the template, in a folder whose name is hard on shells, globs and make rules."""
    folder = tmp_path / "my work [1] $x #ü" / "sum"
    jouletune.init(folder)
    return folder


@pytest.fixture
def tools_run(monkeypatch, tmp_path):
    """Starts from an empty cache and lists the commands that builds run."""
    monkeypatch.setenv("JOULETUNE_CACHE", str(tmp_path / "a cache"))
    commands = []

    def run_tool(command, *rest):
        commands.append(command)
        return compilers.run_tool(command, *rest)

    monkeypatch.setattr(builder, "run_tool", run_tool)
    return commands
