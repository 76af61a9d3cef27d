import json

import pandas as pd
import pytest

import jouletune
from jouletune import InputError
from jouletune.mcu import Mcu, find_mcu

CHIP = "msp430f5438a"
# 1.3 times the data sheet, and 0.2 mA.
READINGS = """Readings of board A

Mode;Vcc (V);MCLK (MHz);Current
active;3,0;1;577 µA
;3,0;4;1,441 mA
Run;3,0;8;2,592 mA
active;3,0;16;6,616 mA
LPM3;3,0;;4,2 µA
"""


@pytest.fixture
def readings(tmp_path):
    (tmp_path / "readings.csv").write_text(READINGS, encoding="utf-8")
    return tmp_path / "readings.csv"


def test_the_file_reprices_a_run_and_answers_name_its_readings(
    command_line, readings, tmp_path, quick_config
):
    out, run = tmp_path / "board.toml", tmp_path / "run"
    printed = json.loads(command_line("correct", readings, "--mcu", CHIP, "--out", out, "--json").stdout)
    assert (printed["lines"][0]["factor"], printed["lines"][0]["offset_a"]) == pytest.approx(
        (1.3, 2e-4), 1e-2
    )
    assert str(tmp_path) not in out.read_text(encoding="utf-8")
    assert find_mcu(out) == jouletune.correct(readings, CHIP).mcu

    jouletune.sweep(quick_config(frequency="4 MHz"), run)
    plain, answer = jouletune.solve(run).best, jouletune.solve(run, mcu=out, period="1 s")
    assert answer.best.energy_j / plain.energy_j == pytest.approx(1.441 / 0.954, rel=0.005)
    assert answer.best.allowance.factor < 1.03 < plain.allowance.factor
    assert jouletune.solve(run, mcu=out, corner="worst").best.allowance.factor > plain.allowance.factor
    origin = "from 5 readings in readings.csv (active, lpm3)"
    assert origin in str(answer) and "not checked on a board" not in str(answer)
    assert origin in str(jouletune.fit(run, mcu=out))
    assert origin in str(jouletune.harvest(run, mcu=out, battery="225 mAh", period="1 s"))

    # A sweep with the file carries it, and that run serves as readings in its turn.
    jouletune.sweep(quick_config(mcu_files=str(out), repeats=2), tmp_path / "board")
    assert origin in str(jouletune.solve(tmp_path / "board"))
    again = jouletune.correct(tmp_path / "board", CHIP)
    assert again.corrected_from == "2 simulated readings in the run board (active)"
    assert again.lines[0].factor == pytest.approx(1.3, rel=0.01)
    assert not again.allowances


def test_a_slip_is_named_by_its_line_and_nothing_is_written(command_line, readings, tmp_path):
    readings.write_text(READINGS.replace("2,592 mA", "2,592 µA"), encoding="utf-8")
    result = command_line("correct", readings, "--mcu", CHIP, "--out", tmp_path / "board.toml")
    assert (
        result.exit_code == 2 and "readings.csv, line 6" in result.stderr and "Is it 2.59 mA" in result.stderr
    )
    assert not (tmp_path / "board.toml").exists()


def test_no_input_and_no_config_is_replaced(readings, tmp_path):
    jouletune.correct(readings, CHIP, tmp_path / "board.toml")
    jouletune.correct(readings, CHIP, tmp_path / "board.toml")
    with pytest.raises(InputError, match="also uses"):
        jouletune.correct(readings, tmp_path / "board.toml", tmp_path / "board.toml")
    (tmp_path / "sweep.toml").write_text("[sweep]\n", encoding="utf-8")
    with pytest.raises(InputError, match="is not an MCU file"):
        jouletune.correct(readings, CHIP, tmp_path / "sweep.toml")


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        ("supply,state,current\n3 V,LPM4,1.5 uA\n", {}, ("lpm4", 0, "flash")),
        (
            "supply,clock,what,current\n3 V,0,lpm4,1.5 uA\n",
            {"columns": {"mode": "what"}},
            ("lpm4", 0, "flash"),
        ),
        ("supply,clock,mode,current\n3 V,-,lpm4,1.5 uA\n", {}, ("lpm4", 0, "flash")),
        ("supply,current\n3 V,1.5 uA\n", {"fill": {"mode": "lpm4"}}, ("lpm4", 0, "flash")),
        ("Vcc (V),Vcore (V),f (MHz),I (mA)\n3,1.9,8,2.5\n", {}, ("active", 3, "flash")),
        ("Vcc (V),Core voltage,f (MHz),I (mA)\n3,1.6 V,8,2.5\n", {}, ("active", 1, "flash")),
        ("Vcc (V),Level,f (MHz),Memory,P (mW)\n3,2,8,SRAM,3.5\n", {}, ("active", 2, "ram")),
        ("Vcc (V),PMMCOREV,f (MHz),I (mA)\n3,3,8,1.3\n", {"fill": {"memory": "ram"}}, ("active", 3, "ram")),
    ],
)
def test_mode_level_and_memory_as_people_write_them(tmp_path, text, options, expected):
    (tmp_path / "one.csv").write_text(text, encoding="utf-8")
    (only,) = jouletune.correct(tmp_path / "one.csv", CHIP, **options).readings
    assert (only.mode, only.core_level, only.memory, only.supply_v) == (*expected, 3.0)


def test_only_good_measured_rows_of_the_chip_count(tmp_path):
    rows = [
        f"{CHIP},measured,ok,2.2",
        f"{CHIP},simulated,ok,1.84",
        f"{CHIP},measured,clipped,9",
        "x,measured,ok,5",
    ]
    text = "supply_v,frequency_hz,mcu,source,status,current (mA)\n" + "".join(
        f"3,8e6,{row}\n" for row in rows
    )
    (tmp_path / "mixed.csv").write_text(text, encoding="utf-8")
    result = jouletune.correct(tmp_path / "mixed.csv", CHIP)
    assert [each.current_a for each in result.readings] == [pytest.approx(2.2e-3)]
    assert "line 4 (clipped)" in result.notes[0]
    with pytest.raises(InputError, match="no row of 'atmega128'"):
        jouletune.correct(tmp_path / "mixed.csv", "atmega128")


def test_no_current_is_passed_over_in_silence(tmp_path):
    path = tmp_path / "readings.csv"
    path.write_text(
        "V,MHz,Current (mA),Time (ms),Mode\n3,1,0.4,10,active\n3,,0.003,,lpm3\n", encoding="utf-8"
    )
    assert [each.current_a for each in jouletune.correct(path, CHIP).readings] == pytest.approx([4e-4, 3e-6])
    path.write_text("V,MHz,Active (mA),Sleep (uA)\n3,1,0.4,3\n", encoding="utf-8")
    assert "Not used: 'Sleep (uA)'" in jouletune.correct(path, CHIP).notes[0]


@pytest.mark.parametrize(("name", "clock_hz"), [("atmega328p", 1e6), ("stm32l476", 26e6)])
def test_a_run_is_read_and_repriced_with_its_platforms_modules(quick_config, tmp_path, name, clock_hz):
    run, out = tmp_path / "run", tmp_path / "board.toml"
    jouletune.sweep(quick_config(options={"mcu": [name]}, supply="3.3 V", frequency=clock_hz, calls=20), run)
    same = jouletune.correct(run, name)
    assert same.lines[0].factor == pytest.approx(1, abs=0.005)
    read_a = 2 * same.readings[0].current_a
    read = pd.DataFrame({"supply_v": [3.3], "frequency_hz": clock_hz, "current_a": read_a})
    jouletune.correct(read, name, out, fill={"modules": "platform"})
    ratio = jouletune.solve(run, mcu=out).best.energy_j / jouletune.solve(run).best.energy_j
    assert ratio == pytest.approx(2, rel=0.002)


@pytest.mark.parametrize(
    "cell", ["ADC, Brown-out", "adc/brown_out", "adc and brown_out", "adc & brown_out", "adc|brown_out"]
)
def test_modules_are_read_as_people_list_them(cell):
    read = pd.DataFrame({"supply_v": [5.0], "mode": "power-down", "current_a": 350e-6, "modules": cell})
    assert jouletune.correct(read, "atmega328p").readings[0].modules == ("adc", "brown_out")


def test_a_module_with_capitals_in_a_users_file_can_be_named():
    radio = {"Radio": {"current": "1 mA", "source": "its data sheet"}}
    chip = Mcu.model_validate(find_mcu("msp430f5438a").model_dump() | {"modules": radio})
    read = pd.DataFrame({"supply_v": [3.0], "frequency_hz": 8e6, "current_a": 2.84e-3, "modules": "Radio"})
    (reading,) = jouletune.correct(read, chip).readings
    assert (reading.modules, reading.typical_a) == (("Radio",), pytest.approx(2.84e-3))
