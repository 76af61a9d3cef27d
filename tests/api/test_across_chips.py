import re
from pathlib import Path

import pandas as pd
import pytest

import jouletune
from jouletune.mcu import known_mcus

from ..common import run_cli, run_json
from ..tuning.synthetic import plain_table, saved


def rows(variant, mcu, milliamps, operation="hash", **labels):
    table = plain_table(lambda volts, megahertz: milliamps * (1 + megahertz), megahertz=[1, 2, 4, 8])
    return table.assign(variant=variant, mcu=mcu, operation=operation, **labels)


@pytest.fixture(scope="module")
def ladders():
    designs = [
        ("weak", "a", 1, "secp160r1", 80, 5000, 200),
        ("roomy", "a", 2, "secp192r1", 96, 5000, 900),
        ("long", "b", 3, "nistp192", 96, 20000, 200),
        ("lean", "b", 4, "nistp256", 128, 5000, 200),
    ]
    return pd.concat(
        rows(*design, "scalar-mul", curve=curve, security_bits=bits, flash_bytes=flash, ram_bytes=ram)
        for *design, curve, bits, flash, ram in designs
    )


@pytest.mark.parametrize(
    ("limits", "winner", "missed"),
    [
        ({}, "weak", {}),
        ({"security": 96}, "roomy", {"weak": ("security",)}),
        ({"security": 96, "ram": 256}, "long", {"weak": ("security",), "roomy": ("ram",)}),
        ({"ram": 256, "flash": 8192, "chip": "B"}, "lean", {"long": ("flash",)}),
    ],
)
def test_security_and_memory_decide_between_chips(ladders, limits, winner, missed):
    answer = jouletune.solve(ladders, **limits)
    assert (answer.best.variant, answer.missed_limits) == (winner, missed)
    assert any("security=" in note for note in answer.notes) == ("security" not in limits)


def test_each_chip_and_each_level_has_its_best(ladders, tmp_path):
    answer = run_json("solve", saved(ladders, tmp_path))
    assert {chip: point["variant"] for chip, point in answer["by_chip"].items()} == {"a": "weak", "b": "long"}
    by_level = {bits: point["variant"] for bits, point in answer["by_security"].items()}
    assert by_level == {"80": "weak", "96": "roomy", "128": "lean"}
    text = run_cli("solve", saved(ladders, tmp_path), "--ram", "256").stdout
    assert re.search(r"long +b +nistp192, 96 bits \*.* 20,000 B +200 B", text) and "infeasible: ram" in text


def test_a_curve_is_found_under_both_of_its_names(ladders):
    for name in "nistp192", "SECP192R1":
        assert list(jouletune.solve(ladders, curve=name).by_variant) == ["roomy", "long"]


def test_unlike_tasks_are_never_ranked_and_each_is_drawn():
    short, long = rows("short", "a", 1, task="64 bytes"), rows("long", "a", 2, task="2776 bytes")
    both = pd.concat([short, long])
    with pytest.raises(jouletune.InputError, match=r"'64 bytes', '2776 bytes'.*task="):
        jouletune.solve(both)
    answer = jouletune.solve(both, task="2776 bytes")
    assert (list(answer.by_variant), answer.task) == (["long"], "2776 bytes")
    assert {"energy-hash-64-bytes-short", "energy-hash-2776-bytes-long"} <= jouletune.plot(both).keys()
    assert len(jouletune.fit(both.assign(variant="one")).fits) == 2
    with pytest.raises(jouletune.InputError, match="no task '1 byte'"):
        jouletune.solve(both, task="1 byte")


def test_a_table_without_a_task_must_name_one_to_compete():
    data = [rows("ours", "a", 2, task="2776 bytes"), rows("theirs", "b", 1)]
    with pytest.raises(jouletune.InputError, match=r"fill=\{'task': '2776 bytes'\}"):
        jouletune.solve(data)
    assert jouletune.solve(data, fill={"task": "2776 bytes"}).best.variant == "theirs"


def test_the_terms_of_a_sum_keep_their_own_tasks():
    parts = [("hash", "64 bytes"), ("hash", "2776 bytes"), ("encrypt", "16 bytes")]
    table = pd.concat(rows("both", "a", 1, operation, task=task) for operation, task in parts)
    answer = jouletune.solve(table, operation="hash+encrypt", task="64 bytes")
    assert answer.task == "64 bytes + 16 bytes"


def test_variants_without_the_default_operation_are_not_dropped_in_silence():
    table = pd.concat([rows("signer", "a", 9, "sign", security_bits=80), rows("product", "b", 1, "multiply")])
    answer = jouletune.solve(table)
    assert list(answer.by_variant) == ["signer"] and any("multiply" in note for note in answer.notes)
    assert {"survey-sign", "survey-multiply"} <= jouletune.plot(table).keys()
    assert "survey-multiply" not in jouletune.plot(table, security=80)


def test_a_faster_setting_is_offered_only_where_it_costs_next_to_nothing():
    flat = plain_table(lambda volts, megahertz: megahertz * (1 + megahertz / 4000), megahertz=[1, 2, 4, 8])
    answer = jouletune.solve(flat)
    assert (answer.best.frequency_hz, answer.nearly_as_cheap.frequency_hz) == (1e6, 8e6)
    steep = plain_table(lambda volts, megahertz: megahertz * (1 + megahertz / 10), megahertz=[1, 2, 4, 8])
    assert jouletune.solve(steep).nearly_as_cheap is None


def test_the_survey_shows_the_answers_figures_by_security_level(ladders):
    limits = {"security": 96, "ram": 256}
    best = jouletune.solve(ladders, **limits).best
    panels = jouletune.plot(ladders, **limits)["survey-scalar-mul"].axes
    assert [text.get_text() for text in panels[0].get_yticklabels()] == [
        *("80-bit security", "weak (misses security)"),
        *("96-bit security", "long", "roomy (misses ram)"),
        *("128-bit security", "lean"),
    ]
    starred = {
        axes.get_xlabel(): line.get_xydata().tolist()
        for axes in panels
        for line in axes.lines
        if line.get_marker() == "*" and len(line.get_xdata())
    }
    assert starred["Energy"] == [[best.energy_j, 3]] and starred["Latency"] == [[best.latency_s, 3]]
    assert (starred["Flash"], starred["RAM"]) == ([[20000, 3]], [[200, 3]])


@pytest.mark.long
def test_a_real_sweep_weighs_both_architectures(tmp_path):
    sweep = {
        "variants": ["p192-ladder-f233", "avr-gf163", "jaavr-gf163", "avr-aes128"],
        "operations": ["scalar-mul", "xorshift", "encrypt"],
        "supply": ["1.2 V", "2.7 V"],
        "frequency": ["4 MHz"],
    }
    table = jouletune.sweep({"sweep": sweep}, out=tmp_path).measurements
    assert table[table["operation"] == "xorshift"]["security_bits"].isna().all()
    answer = jouletune.solve(tmp_path, operation="scalar-mul")
    assert answer.by_chip.keys() == {"msp430f233", "atmega128", "jaavr"} and answer.best.mcu == "jaavr"
    assert jouletune.solve(tmp_path, operation="scalar-mul", security=96).best.mcu == "msp430f233"
    assert jouletune.solve(tmp_path, operation="encrypt").task == "16 bytes"


def test_the_tuner_and_the_reports_name_no_chip():
    package = Path(jouletune.__file__).parent
    starts = [name + "[\"']" * (name == "tag") for name in known_mcus()]  # which is also a plain word
    names = re.compile("|".join(rf"[\"']{start}" for start in (*starts, "avr(?!dude)", "msp430")))
    files = [
        path
        for folder in ("tuning", "reporting", "measure", "sources", "sim", "readers")
        for path in (package / folder).rglob("*.py")
    ]
    assert len(files) > 50
    assert [path.name for path in files if names.search(path.read_text(encoding="utf-8"))] == []
