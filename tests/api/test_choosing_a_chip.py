import pandas as pd
import pytest

import jouletune
from jouletune.errors import InputError
from jouletune.measure.config import load_config
from jouletune.measure.preparing import select_variants
from jouletune.resources import resource_folder
from jouletune.toolchain import find_variant

from ..common import run_cli, run_json
from ..tuning.synthetic import plain_table

CHIPS = [file.parent.name for file in resource_folder("firmware").glob("platform/*/platform.toml")]


def config(**sweep):
    return {"sweep": {"supply": ["2 V"], "frequency": ["4 MHz"], "repeats": 1, **sweep}}


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("chips")
    jouletune.init(folder / "crc")
    sweep = config(
        workloads=[folder / "crc"],
        supply=["1.2 V", "1.8 V", "2 V", "3 V"],
        frequency=["1.2 MHz", "4 MHz"],
        options={"mcu": sorted(set(CHIPS) - {"tag"})},
    )
    return jouletune.sweep(sweep, folder / "run")


def test_the_template_runs_on_every_chip_at_the_settings_that_each_takes(run):
    rows = run.measurements
    assert set(rows["status"]) == {"ok"} and set(rows["mcu"]) == set(CHIPS) - {"tag"}
    assert set(rows["supply_v"][rows["variant"] == "crc:mcu=atmega328p"]) == {2, 3}
    assert any("may not leave reset below 2 V" in str(each) for each in run.skipped)


def test_the_cortex_m_is_first_and_is_drawn_with_the_others(run):
    chips = ["stm32l476", "msp430fr5994", "msp430f5438a", "atmega328p"]
    answer = jouletune.solve(run.folder, chip=chips)
    assert [chip.mcu for chip in answer.ranking] == chips and answer.tied_chips == ()
    assert answer.best.registers == {"VOS": 2, "LPR": 0, "SW": 0, "MSIRANGE": 6, "LATENCY": 0}
    assert "energy-run-crc-mcu-stm32l476" in jouletune.plot(run.folder, chip=chips[:2])


def test_the_answer_ranks_the_chips_with_their_registers(run):
    chips = ["--chip", "atmega328p", "--chip", "atmega128", "--chip", "msp430f5438a"]
    answer = run_json("solve", run.folder, *chips)
    assert [(chip["mcu"], chip["tied"]) for chip in answer["ranking"]] == [
        ("msp430f5438a", True),
        ("atmega328p", True),
        ("atmega128", False),
    ]
    assert answer["tied_chips"] == ["msp430f5438a", "atmega328p"]
    assert answer["by_chip"]["atmega328p"]["registers"]["CLKPS"] == 2
    assert run_cli("solve", run.folder, *chips).stdout.startswith("A tie between the msp430f5438a and the")


@pytest.mark.parametrize(
    ("source", "ratio", "limits", "tied"),
    [
        ("simulated", 1.65, {}, ("a", "b")),
        ("simulated", 1.75, {}, ()),
        ("simulated", 1.65, {"corner": "typical"}, ("a", "b")),
        ("simulated", 1.1, {"extra_energy": "1 J"}, ("a", "b")),
        ("simulated", 1.75, {"extra_energy": "1 J"}, ()),
        ("measured", 1.1, {}, ()),
    ],
)
def test_chips_tie_where_the_best_rests_on_a_data_sheet_and_may_be_as_dear(source, ratio, limits, tied):
    def rows(mcu, milliamps):
        table = plain_table(lambda volts, megahertz: milliamps * (1 + megahertz), megahertz=[1, 2, 4, 8])
        return table.assign(variant=mcu, mcu=mcu, source=source)

    answer = jouletune.solve(pd.concat([rows("a", 1), rows("b", ratio)]), **limits)
    assert (answer.best.mcu, answer.tied_chips) == ("a", tied)


def test_a_variant_that_does_not_fit_a_chip_costs_one_line(tmp_path):
    file = tmp_path / "sweep.toml"
    file.write_text(
        '[sweep]\nvariants = ["avr-mul160"]\nsupply = ["2 V"]\nfrequency = ["4 MHz"]\nrepeats = 1\n'
        'options = { mcu = ["atmega328p", "msp430f2132", "tag"] }\n',
        encoding="utf-8",
    )
    result = run_cli("sweep", file, "--out", tmp_path / "run")
    assert result.exit_code == 0, result.output
    assert result.stdout.count("msp430f2132 cannot run") == result.stdout.count("does not fit the tag") == 1


def test_each_chip_takes_the_options_and_values_that_it_has(tmp_path):
    jouletune.init(tmp_path / "crc")
    options = {"mcu": ["msp430f5438a", "msp430f2132", "atmega328p"], "multiplier": ["hardware", "software"]}
    variants = select_variants(load_config(config(workloads=[tmp_path / "crc"], options=options)).sweep)
    names = ["crc", "crc:multiplier=software", "crc:mcu=msp430f2132", "crc:mcu=atmega328p"]
    assert [variant.name for variant in variants] == names


def test_the_option_is_part_of_a_name_and_a_wrong_chip_is_refused():
    moved = find_variant("avr-aes128:goal=low-ram:MCU=ATmega328P")
    assert moved.name == "avr-aes128:goal=low-ram:mcu=atmega328p"
    assert moved.with_options({"mcu": "atmega128"}).name == "avr-aes128:goal=low-ram"
    with pytest.raises(InputError, match=r"sweep\.options\.mcu: there is no platform for 'uno'"):
        jouletune.sweep(config(variants=["avr-aes128"], options={"mcu": ["uno"]}), dry_run=True)


def test_the_atmega328p_reboots_and_keeps_its_uart_at_every_clock(tmp_path):
    clocks = [1e6, 2e6, 4e6, 8e6, 16e6]
    sweep = config(
        variants=["avr-mul160:mcu=atmega328p"],
        operations=["multiply", "boot"],
        supply=["5 V"],
        frequency=clocks,
    )
    rows = jouletune.sweep(sweep, tmp_path / "run").measurements
    assert list(rows["status"]) == ["ok"] * 10
    products = rows[rows["operation"] == "multiply"]
    assert list(products["duration_s"] * products["frequency_hz"]) == pytest.approx([2710] * 5, rel=0.01)


def test_a_harvests_least_store_feeds_the_modules_too():
    answer = jouletune.harvest_firmware("avr-aes128:mcu=atmega328p", power="50 uW", frequency="1 MHz")
    assert answer.feasible and answer.best.restarts == 0


@pytest.mark.long
def test_relic_signs_on_an_avr():
    profile = jouletune.profile("secp160r1-software:mcu=atmega128:depth=2")
    assert 20e6 < profile.cycles < 60e6
