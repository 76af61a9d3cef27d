import itertools
import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest

import jouletune
from jouletune import BenchError, InputError
from jouletune.toolchain import load_image, save_image
from jouletune.toolchain.compilers import find_compiler

from ..common import ADLER, run_cli

MCU = "msp430f5438a"
COLUMNS = ["calls", "self_cycles", "inclusive_cycles", "self_stack_bytes", "inclusive_stack_bytes"]


def assemble(folder, source, vectors=0xFFFE):
    clang = find_compiler("clang", [], None)
    (folder / "foreign.s").write_text(source, encoding="utf-8")
    (folder / "link.ld").write_text(
        f"SECTIONS {{ .text 0x5C00 : {{ *(.text) }} .reset {vectors} : {{ KEEP(*(.reset)) }} }}",
        encoding="utf-8",
    )
    for command in (
        [*clang.compile_command, "--target=msp430", "-c", "foreign.s", "-o", "foreign.o"],
        [*clang.link_command, "-e", "start", "-T", "link.ld", "foreign.o", "-o", "foreign.elf"],
    ):
        subprocess.run(command, cwd=folder, check=True, capture_output=True)
    return folder / "foreign.elf"


@pytest.fixture(scope="module")
def source():
    return (Path(__file__).parent / "foreign.S").read_text(encoding="utf-8")


@pytest.fixture(scope="module")
def foreign(tmp_path_factory, source):
    return assemble(tmp_path_factory.mktemp("foreign"), source)


@pytest.fixture(scope="module")
def signing():
    return jouletune.profile("secp160r1-mpy32")


def test_every_figure_of_a_program_counted_from_tis_table(foreign):
    profile = jouletune.profile(foreign, mcu=MCU, trigger="P1.0")
    countdown = 18 + 18 + 16
    assert profile.functions.set_index("function")[COLUMNS].T.to_dict("list") == {
        "countdown": [6, 2 * countdown, 2 * (countdown + 8), 4, 3 * 4 + 100],
        "leaf": [4, 4 * 8, 4 * 8, 100, 100],
        "pulse": [2, 2 * 14, 2 * (14 + countdown + 16), 2, 2 + 3 * 4 + 100],
        "(refo on)": [0, 0, 0, 0, 0],
    }
    assert (profile.windows, profile.cycles, profile.warnings) == (2, 164, [])


def test_a_size_that_is_too_large_does_not_swallow_the_next_function(tmp_path, source):
    image = assemble(tmp_path, source.replace(". - pulse", ". - pulse + 4"))
    calls = jouletune.profile(image, mcu=MCU, trigger="P1.0").functions.set_index("function")["calls"]
    assert calls.to_dict() == {"countdown": 6, "leaf": 4, "pulse": 2, "(refo on)": 0}


def test_the_windows_are_those_that_run_reports(foreign):
    for window in ({"trigger": "P1.0"}, {"function": "leaf"}):
        profile = jouletune.profile(foreign, mcu=MCU, supply="2.2 V", **window)
        windows = jouletune.run(foreign, MCU, supply="2.2 V", **window).windows
        assert (profile.windows, profile.cycles) == (len(windows), sum(each.cycles for each in windows))
        assert profile.energy_j == pytest.approx(sum(each.energy_j for each in windows), rel=1e-12)


def test_sleep_in_a_window_has_a_row_of_its_own(tmp_path, source):
    """The watchdog, as a timer, ends a sleep in LPM0 after 32,768 clock periods."""
    nap = "mov #0x5A1C, &0x15C\n bis #1, &0x100\n bis #0x18, r2\n nop\n mov #0x5A80, &0x15C\n mov #3, r12"
    handler = 'begin woken\n bic #0x18, 0(r1)\n reti\n .section .reset,"a"\n .word woken, 0, 0, 0, 0'
    source = source.replace("mov #3, r12", nap).replace('.section .reset,"a",@progbits', handler)
    image = assemble(tmp_path, source, vectors=0xFFF4)
    profile = jouletune.profile(image, mcu=MCU, trigger="P1.0")
    table = profile.functions.set_index("function")
    assert table.loc["woken", "calls"] == 2
    assert table.loc["(asleep)", "self_energy_j"] == pytest.approx(2 * 0.03125 * 3.0 * 69e-6, rel=0.06)
    assert table["self_energy_j"].sum() == pytest.approx(profile.energy_j, rel=1e-12)


def test_the_parts_add_up_to_the_window(signing):
    table = signing.functions.set_index("function")
    assert signing.cycles == round(signing.duration_s * signing.frequency_hz)
    assert table["self_cycles"].sum() == table.loc["hal_measure", "inclusive_cycles"] == signing.cycles
    assert table["self_energy_j"].sum() == pytest.approx(signing.energy_j, rel=1e-12)
    assert table.loc["cp_ecdsa_sig", "calls"] == 1
    # TI's table: 1.84 mA from flash at 8 MHz and core level 0.
    assert signing.energy_j / signing.duration_s / 3.0 == pytest.approx(1.84e-3, rel=0.002)


def test_code_in_ram_is_charged_the_current_of_ram():
    table = jouletune.profile(f"{ADLER}:run_from=ram").functions.set_index("function")
    per_cycle = table["self_energy_j"] / table["self_cycles"]
    assert per_cycle["work"] / per_cycle["hal_measure"] == pytest.approx(0.88 / 1.84, rel=0.002)


def test_a_saved_image_is_commanded_like_its_variant(signing, tmp_path):
    jouletune.build("secp160r1-mpy32", tmp_path / "saved.elf")
    assert jouletune.profile(tmp_path / "saved.elf").functions.equals(signing.functions)


def test_a_difference_accounts_for_the_whole_change():
    result = json.loads(run_cli("profile", f"{ADLER}:fast=false", ADLER, "--repeats", 2, "--json").stdout)
    change = (result["new"]["cycles"] - result["old"]["cycles"]) / 2
    assert sum(row["change_self_cycles"] for row in result["functions"]) == change < 0
    first = result["functions"][0]
    assert (first["function"], first["new_calls"]) == ("__mspabi_divul", 2)
    assert first["old_calls"] >= 256
    assert re.search(
        r"total .* -[\d,]+ +-[\d.]+ uJ", run_cli("profile", f"{ADLER}:fast=false", ADLER, "--top", 1).stdout
    )


def test_the_table_keeps_its_sum_when_it_is_cut_short(foreign):
    printed = run_cli("profile", foreign, "--mcu", MCU, "--trigger", "P1.0", "--top", 1).stdout
    assert "164 cycles in 2 windows" in printed
    assert "(simulated)" in printed
    assert re.findall(r"^  (countdown|\(3 more\)) +6 +(\d+)", printed, re.M) == [
        ("countdown", "104"),
        ("(3 more)", "60"),
    ]


@pytest.mark.skipif(not shutil.which("callgrind_annotate"), reason="callgrind_annotate is not installed")
@pytest.mark.parametrize(("column", "flag"), [("self_cycles", "no"), ("inclusive_cycles", "yes")])
def test_valgrind_reads_the_same_costs_from_the_callgrind_file(signing, tmp_path, column, flag):
    (tmp_path / "out").write_text(signing.callgrind(), encoding="utf-8")
    command = ["callgrind_annotate", "--threshold=100", "--auto=no", f"--inclusive={flag}", tmp_path / "out"]
    report = subprocess.run(command, check=True, capture_output=True, encoding="utf-8").stdout
    read = {
        name: int(cycles.replace(",", ""))
        for cycles, name in re.findall(r"([\d,]+) .*firmware:(\w+)", report)
    }
    assert read == signing.functions.set_index("function")[column].to_dict()


def test_the_command_writes_all_three_files(foreign, tmp_path):
    files = {"--flame": "flame.svg", "--callgrind": "callgrind.out", "--speedscope": "profile.json"}
    flags = [part for flag, name in files.items() for part in (flag, tmp_path / name)]
    answer = json.loads(
        run_cli("profile", foreign, "--mcu", MCU, "--trigger", "P1.0", "--json", *flags).stdout
    )
    document = json.loads((tmp_path / "profile.json").read_text(encoding="utf-8"))
    names, (cycles, energy) = [frame["name"] for frame in document["shared"]["frames"]], document["profiles"]
    weights = {
        " ".join(names[frame] for frame in sample): weight
        for sample, weight in zip(cycles["samples"], cycles["weights"], strict=True)
    }
    assert weights["pulse countdown countdown countdown leaf"] == weights["pulse leaf"] == 16
    assert (cycles["endValue"], energy["endValue"]) == (164, pytest.approx(answer["energy_j"] * 1e9))
    assert "summary: 164 " in (tmp_path / "callgrind.out").read_text(encoding="utf-8")
    assert "countdown" in (tmp_path / "flame.svg").read_text(encoding="utf-8")


def test_the_flame_graphs_bars_lie_within_their_callers(signing):
    bars = [patch.get_bbox() for patch in signing.flame_graph().axes[0].patches]
    rows = [[bar for bar in bars if bar.y0 < row < bar.y1] for row in range(8)]
    assert [bar.width for bar in rows[0]] == [pytest.approx(signing.energy_j)]
    for below, above in itertools.pairwise(rows):
        assert above
        assert all(any(base.x0 <= bar.x0 and bar.x1 <= base.x1 * 1.000001 for base in below) for bar in above)


@pytest.mark.parametrize(
    ("flags", "complaint"),
    [
        ([], "Say which chip"),
        (["--mcu", MCU], "opened no window"),
        (["--mcu", MCU, "--function", "laef"], "Did you mean 'leaf'"),
        (["--mcu", MCU, "--repeats", "2"], "runs by itself"),
        (["--mcu", MCU, "--supply", "5 V"], "at most 3.6 V"),
        (["--flame", "picture.bmp"], "End its name with .png"),
        (["--callgrind", "no/such/folder/out"], "Cannot write"),
    ],
)
def test_bad_requests_for_an_image(foreign, flags, complaint):
    result = run_cli("profile", foreign, *flags)
    assert (result.exit_code, complaint in result.stderr) == (2, True), result.stderr


def test_bad_requests_for_a_variant_or_a_file_without_symbols(foreign, tmp_path):
    save_image(load_image(foreign), tmp_path / "foreign.hex")
    for target, arguments, complaint in [
        (tmp_path / "foreign.hex", {"mcu": MCU}, "names no functions"),
        (ADLER, {"operation": "rnu"}, "Did you mean 'run'"),
        (ADLER, {"supply": "1.8 V", "frequency": "20 MHz"}, "needs at least 2.2 V"),
        (ADLER, {"repeats": 0}, "repeats"),
    ]:
        with pytest.raises(InputError, match=complaint):
            jouletune.profile(target, **arguments)


def test_a_wrong_result_and_a_hang_are_errors(tmp_path):
    jouletune.init(tmp_path)
    code = (tmp_path / "work.c").read_text(encoding="utf-8")
    (tmp_path / "work.c").write_text(code.replace("low = 1", "low = 2"), encoding="utf-8")
    with pytest.raises(BenchError, match="is wrong: expected 0x"):
        jouletune.profile(tmp_path)
    (tmp_path / "work.c").write_text(code.replace("current = job;", "for (;;) {}"), encoding="utf-8")
    description = (tmp_path / "workload.toml").read_text(encoding="utf-8")
    impatient = description.replace("[operations.run]", "[operations.run]\nmax_cycles = 1_000_000")
    (tmp_path / "workload.toml").write_text(impatient, encoding="utf-8")
    with pytest.raises(BenchError, match="gave no answer"):
        jouletune.profile(tmp_path)
