import re

import pytest

from jouletune.measure.config import load_config
from jouletune.measure.instruments import DRIVERS
from jouletune.resources import resource_folder

EXAMPLES = sorted(resource_folder("configs").glob("bench-*.toml"))


@pytest.mark.long_but("bench-chipwhisperer", "bench-joulescope", "bench-openadc", "bench-ppk2", "bench-uno")
@pytest.mark.parametrize("example", EXAMPLES, ids=lambda path: path.stem)
def test_each_example_plans_a_sweep_without_its_instruments(example, command_line):
    result = command_line("sweep", example, "--dry-run")
    assert result.exit_code == 0, result.output
    assert load_config(example).sweep.variants[0] in result.stdout


def test_every_driver_is_in_an_example_and_each_commented_alternative_is_valid(tmp_path):
    named = set()
    for example in EXAMPLES:
        text = example.read_text(encoding="utf-8")
        supplies = re.findall(r"^# (supply = .*)", text, re.MULTILINE)
        versions = [text.replace('supply = { driver = "korad"', f"{line} #") for line in supplies]
        versions += [text, text.replace("supply_is_ammeter = true", "").replace("# ammeter =", "ammeter =")]
        for version in versions:
            (tmp_path / "bench.toml").write_text(version, encoding="utf-8")
            instruments = load_config(tmp_path / "bench.toml").bench.instruments
            named |= {(role, settings.driver) for role, settings in instruments.items()}
    every = {(role, name) for role, drivers in DRIVERS.items() for name in drivers}
    assert every - named == {("flasher", "manual")}  # which is what a config without a flasher gets
