import pytest
from hypothesis import settings

from .common import ADLER, run_cli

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
    return run_cli


@pytest.fixture
def quick_config():
    """Makes a config's tables for a workload whose window is a few thousand cycles."""

    def make(bench=None, **sweep):
        workload = str(ADLER)
        defaults = {"workloads": workload, "supply": "2.7 V", "frequency": ["4 MHz", "16 MHz"], "repeats": 1}
        return {"sweep": defaults | sweep, "bench": bench or {}}

    return make
