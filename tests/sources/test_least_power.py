import pytest

import jouletune

from ..common import run_json
from ..tuning.synthetic import saved, sweep_table

TABLE = sweep_table()


@pytest.mark.parametrize(
    "wiring",
    [{}, {"leakage": "5 uA"}, {"connection": "ldo", "voltage": "4 V"}, {"capacitor": "10 mF"}],
    ids=str,
)
def test_the_harvester_and_store_named_keep_the_rate_and_less_power_does_not(wiring):
    needs = jouletune.harvest(TABLE, period="10 s", **wiring)
    bought = wiring | {"period": "10 s", "capacitor": needs.store.capacitance_f}
    assert jouletune.harvest(TABLE, power=needs.needed_power_w, **bought).store.rate_hz >= 0.1
    assert not jouletune.harvest(TABLE, power=0.985 * needs.needed_power_w, **bought).feasible


def test_behind_a_converter_the_power_is_the_energy_of_a_period_over_the_efficiency():
    wiring = {"connection": "converter", "voltage": "4 V", "efficiency": "50%", "sleep": 0}
    needs = jouletune.harvest(TABLE, throughput="0.2", corner="typical", margins=False, **wiring)
    assert needs.needed_power_w == pytest.approx(needs.best.energy_j * 0.2 / 0.5, rel=0.01)


def test_the_command_names_both_and_refuses_a_rate_beyond_the_chip(tmp_path, command_line):
    path = saved(TABLE, tmp_path)
    assert run_json("harvest", path, "--period", "10 s")["needed_power_w"] > 0
    assert "uW with a store of" in command_line("harvest", path, "--period", "10 s").output
    assert command_line("harvest", path, "--period", "1 ms").exit_code == 1
