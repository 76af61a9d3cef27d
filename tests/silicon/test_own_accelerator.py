import json
import shutil
from pathlib import Path

import pytest

import jouletune
from jouletune.errors import FailedResults, InputError

pytest.importorskip("amaranth")

_EXAMPLE = Path(__file__).parents[1] / "fixtures" / "accelerator"
_BYTES = 20


@pytest.fixture
def edited(tmp_path):
    """Makes a copy of the example with one text of one file replaced."""

    def make(name, old, new):
        folder = shutil.copytree(_EXAMPLE, tmp_path / "own")
        text = (folder / name).read_text()
        assert old in text
        (folder / name).write_text(text.replace(old, new))
        return str(folder)

    return make


def test_its_model_agrees_with_its_rtl(command_line):
    result = command_line("gateware", "check", _EXAMPLE, "--json")
    assert result.exit_code == 0
    agreement = json.loads(result.stdout)
    assert agreement["cycles"] > agreement["instructions"] + _BYTES > 1000


def test_a_model_that_is_a_cycle_off_is_found(edited):
    with pytest.raises(FailedResults, match=f"RTL takes {_BYTES + 2} cycles .* simulator {_BYTES + 1} "):
        jouletune.check_gateware(edited("summer.py", "return value + 1 if", "return value if"))


def test_a_wrong_answer_names_the_side_that_gave_it(edited):
    with pytest.raises(FailedResults, match=r"On the simulator: .*not the sum"):
        jouletune.check_gateware(edited("summer.py", "return self.total", "return self.total ^ 1"))


@pytest.mark.long
def test_it_is_a_part_of_its_own_in_a_sweep_and_held_cycles_are_in_a_profile(tmp_path):
    sweep = {"variants": [str(_EXAMPLE)], "supply": "1.2 V", "frequency": "13.56 MHz"}
    run = jouletune.sweep({"sweep": sweep | {"repeats": 1}}, tmp_path / "run")
    assert len(run.measurements) == 1 and not run.flagged
    for output in map(json.loads, (run.folder / "outputs.jsonl").read_text().splitlines()):
        areas_ge = output["area_by_part_ge"]
        assert 25 * 6 < areas_ge["summer"] < 600 and output["energy_by_part_j"]["summer"] > 0
        assert output["area_without_core_ge"] == sum(
            areas_ge[part] for part in ("mirror", "summer", "rom", "ram", "glue")
        )
    assert _BYTES < jouletune.profile(_EXAMPLE).cycles < _BYTES + 20


def test_each_repeat_of_a_profile_starts_from_a_new_model(edited, monkeypatch):
    monkeypatch.setattr("jouletune.silicon.tag_profile._cycle_energy_j", lambda *arguments: 1e-12)
    # This model adds to its last sum, so its answer is right only after a reset.
    keeps_its_sum = edited("summer.py", "(self.first + sum(", "(self.total + sum(")
    assert jouletune.profile(keeps_its_sum, repeats=3).cycles == 3 * jouletune.profile(_EXAMPLE).cycles


@pytest.mark.filterwarnings("ignore::amaranth.hdl.UnusedElaboratable")
@pytest.mark.parametrize(
    ("name", "old", "new", "text"),
    [
        ("workload.toml", "summer.py", "sumer.py", "no script .*sumer.py"),
        ("workload.toml", "accelerators.summer", "accelerators.ram", "already has a part 'ram'"),
        ("workload.toml", 'mcu = "tag"', 'mcu = "jaavr"', "cannot have any"),
        ("summer.py", "def accelerator", "def make", r"must define accelerator\(options\)"),
        ("summer.py", "= 8, 9", "= 1, 2", "0x1 in its registers"),
        ("summer.py", '"io": In(io_bus()), ', "", r"summer.py, line \d+: AttributeError"),
        ("summer.py", "    registers =", "    window = range(0x80, 0x90)\n    registers =", "the port cpu"),
        ("summer.py", "        return self.total", "        return self.sum", r"line \d+: AttributeError"),
        ("summer.py", "RAM_START = 0x100", "RAM_START = (", "SyntaxError"),
    ],
)
def test_a_fault_in_it_gets_a_short_error(edited, name, old, new, text):
    with pytest.raises(InputError, match=text):
        jouletune.check_gateware(edited(name, old, new))


def test_an_address_that_nothing_answers_stops_the_simulator(edited):
    with pytest.raises(FailedResults, match=r"tag_answer: nothing is at the data address 0x2a"):
        jouletune.check_gateware(edited("answer.c", "IO(8)", "IO(10)"))
