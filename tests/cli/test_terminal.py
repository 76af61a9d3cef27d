"""What the commands print on a terminal of 80 columns."""

import shlex
import sys
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest

import jouletune
from jouletune.cli.main import program
from jouletune.resources import resource_folder
from jouletune.sources.lifetime.drain import DrainPart

FIXTURES = Path(__file__).parents[1] / "fixtures"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("terminal")
    jouletune.build(str(resource_folder("configs") / "node"), folder / "node.elf")
    (folder / "readings.csv").write_text("Vcc (V),f (MHz),I (mA)\n3,1,0.45\n3,8,2.6\n", encoding="utf-8")
    samples = "".join(f"{time},{5 if time % 10 == 3 else 0.01}\n" for time in range(50))
    (folder / "trace.csv").write_text(f"Time (ms),Current (mA)\n{samples}", encoding="utf-8")
    rows = [
        {"variant": f"secp160r1-mpy32-tuned:mcu={mcu}:run_from={memory}", "mcu": mcu, "operation": "sign"}
        | {"supply_v": 3.0, "frequency_hz": clock, "duration_s": 4e5 / clock, "source": "simulated"}
        | {"current_a": 1e-4 + clock * (1 + index + len(memory)) * 5e-11, "security_bits": 80}
        | {"flash_bytes": 34_446 + index, "ram_bytes": 1000 * len(memory), "stack_bytes": 1330 + index}
        for index, mcu in enumerate(["msp430f5438a", "msp430fr5994", "stm32l476"])
        for memory in ("flash", "ram")
        for clock in (1e6, 2e6, 4e6, 8e6)
    ]
    chips = pd.DataFrame(rows)
    chips.to_csv(folder / "chips.csv", index=False)
    chips.assign(current_a=chips["current_a"] * 1.01).to_csv(folder / "dearer.csv", index=False)
    return folder


@pytest.fixture
def printed(folder, monkeypatch, capsys):
    def run(command, *, on_terminal):
        monkeypatch.chdir(folder)
        monkeypatch.setattr(sys.stdout, "isatty", lambda: on_terminal)
        monkeypatch.setenv("COLUMNS", "80")
        program(shlex.split(command.replace("FIXTURES", FIXTURES.as_posix())), standalone_mode=False)
        return capsys.readouterr().out

    return run


@pytest.mark.parametrize(
    "command",
    [
        "solve 'FIXTURES/format-1/run' --period 10s",
        "fit 'FIXTURES/format-1/run' --residuals",
        "harvest 'FIXTURES/format-1/run' --battery CR2032 --period 1min",
        "solve chips.csv --flash 64KiB",
        "explore chips.csv --vary deadline",
        "compare chips.csv dearer.csv --all",
        "solve 'FIXTURES/codesign.csv'",
        "lifetime node.elf --mcu msp430f5438a --battery CR2032 --duration 30s",
        "lifetime 'FIXTURES/lifetime-run' --battery CR2032",
        "run node.elf --mcu msp430f5438a --duration 2s",
        "profile avr-aes128",
        "import trace.csv --supply 3V --threshold 1mA",
        "correct readings.csv --mcu msp430f5438a --out mine.toml",
        "published",
        "variants",
        "variants --options",
        "doctor",
    ],
    ids=lambda command: " ".join(command.split()[:2]),
)
def test_it_fits_and_has_every_number_that_a_pipe_gets(printed, command):
    fitted, piped = (printed(command, on_terminal=each) for each in (True, False))
    assert max(map(len, fitted.splitlines())) <= 80
    numbers = {word for word in piped.split() if word[0].isdigit() and word[-1].isdigit()}
    assert numbers
    assert numbers <= {word.removesuffix(":") for word in fitted.split()}


def test_a_peripherals_own_clock_is_shown_in_words(folder):
    timer = "ta0@32768"
    life = jouletune.lifetime(FIXTURES / "lifetime-run", "CR2032")
    life = replace(life, drain=replace(life.drain, by_peripheral=(DrainPart(timer, 1e-6),)))
    ran = jouletune.run(folder / "node.elf", "msp430f5438a", duration="1 s")
    ran = replace(ran, peripherals=[replace(ran.peripherals[0], name=timer)])
    for text in (str(life), str(ran)):
        assert "ta0 at 32.77 kHz" in text
        assert "@" not in text


def test_an_image_built_without_the_command_loop_runs_by_itself(folder):
    assert not jouletune.run(folder / "node.elf", "msp430f5438a", duration="1 s").warnings
    profile = jouletune.profile(folder / "node.elf", mcu="msp430f5438a", function="sample", duration="3 s")
    assert "sample" in set(profile.functions["function"])


def test_a_tags_answer_says_that_it_comes_from_a_netlist(printed):
    answer = printed("solve 'FIXTURES/codesign.csv'", on_terminal=False)
    assert "simulated gate by gate from the tag's netlist" in answer
    assert "typical currents" not in answer
    assert "typical currents" in printed("solve chips.csv", on_terminal=False)
