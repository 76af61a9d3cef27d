import pytest
from click.testing import CliRunner
from hypothesis import settings

from jouletune.cli.main import program
from jouletune.resources import resource_folder

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.hookimpl(tryfirst=True)  # before -m selects
def pytest_collection_modifyitems(items):
    for item in items:
        quick = item.get_closest_marker("long_but")
        if quick and item.callspec.id not in quick.args:
            item.add_marker(pytest.mark.long)


@pytest.fixture
def command_line():
    """Runs `jouletune` with the arguments. An exception that would be a traceback fails the test."""
    return lambda *arguments: CliRunner().invoke(program, list(map(str, arguments)), catch_exceptions=False)


@pytest.fixture
def quick_config():
    """Makes a config's tables for a workload whose window is a few thousand cycles."""

    def make(bench=None, **sweep):
        workload = str(resource_folder("firmware") / "templates" / "checksum")
        defaults = {"workloads": workload, "supply": "2.7 V", "frequency": ["4 MHz", "16 MHz"], "repeats": 1}
        return {"sweep": defaults | sweep, "bench": bench or {}}

    return make
