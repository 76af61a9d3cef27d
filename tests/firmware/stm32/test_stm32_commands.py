"""Each command on the STM32L476, against the data sheet's currents and the manual's cycles."""

import subprocess
from pathlib import Path

import pandas as pd
import pytest
import tomli_w

import jouletune
from jouletune.toolchain.compilers import find_zig

from ...common import run_json

HERE = Path(__file__).parent
CHIP = "stm32l476"
CHAIN = f"xtea-chain-ram:mcu={CHIP}"
LOOP_CYCLES = 1000 * (10 + 1 + 2)
"""Of node.c's `work`: eleven sums, and a taken branch with a refill of one cycle."""
AT_4_MHZ_A = 0.69e-3
"""Range 1 by the line through table 27's 16 and 24 MHz gives 0.66 mA. The MSI and port A add the rest."""


def build_commands(frequency_hz, out):
    zig, target = str(find_zig()), ["--target=thumbv7em-none-eabi", "-mcpu=cortex-m4", "-ffreestanding"]
    headers = f"-I{find_zig().parent / 'lib' / 'include'}"
    return [
        [zig, "clang", *target, headers, "-Os", f"-DF_CPU={frequency_hz}", "-c", str(HERE / "node.c")],
        [zig, "ld.lld", "--nmagic", "-T", str(HERE / "node.ld"), "node.o", "-o", out],
    ]


@pytest.fixture(scope="module")
def node(tmp_path_factory):
    folder = tmp_path_factory.mktemp("node")
    for command in build_commands(4_000_000, "node.elf"):
        subprocess.run(command, cwd=folder, check=True)
    return folder / "node.elf"


def test_run_and_profile_give_the_manuals_cycles_at_the_data_sheets_current(node):
    windows = jouletune.run(node, CHIP, duration="2.5 s").windows
    assert [window.cycles for window in windows] == pytest.approx([LOOP_CYCLES] * 3, abs=10)
    assert windows[-1].energy_j == pytest.approx(3 * AT_4_MHZ_A * LOOP_CYCLES / 4e6, rel=0.02)
    functions = jouletune.profile(node, mcu=CHIP, max_cycles=30_000).functions.set_index("function")
    assert functions.loc["work", "calls"] == 3


def test_lifetime_adds_the_work_to_stop_2(node):
    life = jouletune.lifetime(node, "CR2032", mcu=CHIP, duration="60 s")
    assert life.period_s == pytest.approx(1, rel=1e-3)
    assert life.mean_current_a == pytest.approx(AT_4_MHZ_A * LOOP_CYCLES / 4e6 + 1.64e-6, rel=0.02)


def test_a_finished_image_and_an_own_build_are_swept(node, tmp_path):
    images = [
        {"path": str(node), "mcu": CHIP, "name": "finished", "run_time": "1.5 s"},
        {"build": build_commands("{frequency_hz}", "own.elf"), "path": "own.elf", "mcu": CHIP},
    ]
    images[1] |= {"function": "work", "run_time": "1.5 s"}
    sweep = {"supply": ["3 V"], "frequency": ["4 MHz", "16 MHz"], "repeats": 1, "images": images}
    (tmp_path / "sweep.toml").write_text(tomli_w.dumps({"sweep": sweep}), encoding="utf-8")
    rows = jouletune.sweep(tmp_path / "sweep.toml", tmp_path / "run").measurements
    assert set(rows["status"]) == {"ok"} and set(rows["core_level"]) == {2}
    rows = rows.drop_duplicates("variant")
    assert sorted(rows["frequency_hz"]) == [4e6, 4e6, 16e6]
    assert list(rows["duration_s"] * rows["frequency_hz"]) == pytest.approx([LOOP_CYCLES] * 3, rel=0.002)


@pytest.fixture(scope="module")
def swept(tmp_path_factory):
    sweep = {
        "variants": [CHAIN],
        "supply": ["3 V"],
        "frequency": ["100 kHz", "24 MHz", "80 MHz"],
        "repeats": 1,
        "options": {"run_from": ["flash", "ram"]},
    }
    return jouletune.sweep({"sweep": sweep}, tmp_path_factory.mktemp("swept") / "run")


def test_a_sweep_draws_the_data_sheets_currents_from_either_memory(swept):
    rows = swept.measurements.assign(current_a=lambda rows: rows["energy_j"] / rows["duration_s"] / 3)
    assert set(rows["status"]) == {"ok"}
    currents_a = rows.set_index(["variant", "frequency_hz"])["current_a"]
    # In low-power run, ST's row for RAM has the flash powered down, and the platform leaves it on.
    for variant, slowest_a in (CHAIN, 42e-6), (f"{CHAIN}:run_from=ram", 26e-6 + 15e-6):
        assert [currents_a[variant, 100e3], currents_a[variant, 80e6]] == pytest.approx(
            [slowest_a, 10.2e-3], rel=0.02
        )


def test_an_answer_gives_the_range_the_wait_states_and_the_source(swept):
    registers = run_json("solve", swept.folder, "--deadline", "600 us")["best"]["registers"]
    assert registers.items() >= {"VOS": 1, "LATENCY": 4, "SW": 3, "PLLN": 40, "PLLR": 0}.items()


def test_a_corrected_file_reprices_the_run(swept, tmp_path):
    readings = pd.DataFrame({"supply (V)": 3, "clock (MHz)": [80], "current (mA)": [1.44 * 10.2]})
    jouletune.correct(readings, CHIP, tmp_path / "board.toml")
    plain, corrected = (
        jouletune.solve(swept.folder, deadline="600 us", **mcu).best
        for mcu in ({}, {"mcu": tmp_path / "board.toml"})
    )
    assert corrected.energy_j / plain.energy_j == pytest.approx(1.44, rel=0.01)


def test_a_harvests_least_store_holds_the_jobs_charge():
    answer = jouletune.harvest_firmware(CHAIN, power="1 uW", frequency="80 MHz", boot=False, corner="typical")
    # The trigger's port, which would add 3.8%, is clocked only at the window's edges.
    charge = 10.2e-3 * answer.cycles / 80e6
    assert answer.best.min_capacitance_f == pytest.approx(charge / (3.6 - answer.best.floor_v), rel=0.02)
    assert (answer.best.finished, answer.best.restarts) == (True, 0)


@pytest.mark.long
def test_relic_signs_and_a_tail_call_has_its_own_frame():
    profile = jouletune.profile(f"secp160r1-mpy32:mcu={CHIP}")
    assert 0.8e6 < profile.cycles < 1.3e6
    # It is a leaf, which some callers reach both by a call and by a jump.
    assert profile.functions.set_index("function").loc["bn_trim", "inclusive_stack_bytes"] <= 16
