"""Firmware that computes wrongly, crashes or hangs fails the sweep, and costs only its own rows."""

import json

import pytest

import jouletune
from jouletune.measure.virtual.board import VirtualBoard

WORK = "static void work(void) {"
RECURSION = """__attribute__((unused)) static int deep(volatile int n) {
    volatile char bytes[64];
    bytes[0] = n;
    return n ? deep(n - 1) + bytes[0] : 0;
}
"""


def self_test(operation):
    return (
        "def check(",
        f"def self_tests(seed, options):\n    return [({operation!r}, b'abc')]\n\n\ndef check(",
    )


def failed_sweep(config, folder):
    with pytest.raises(jouletune.FailedResults) as failed:
        jouletune.sweep(config, folder)
    return str(failed.value), failed.value.result


def test_a_wrong_result_fails_the_sweep_and_is_never_a_number(tmp_path, quick_config, copy_of_template):
    workload = copy_of_template(tmp_path / "wrong", work=("low = 1", "low = 2"))
    message, result = failed_sweep(quick_config(workloads=workload), tmp_path / "run")
    assert "wrong, run: 2 wrong-result, first at 2.7 V and 3.998 MHz with repeat 0" in message
    assert result.flagged == {"wrong-result": 2}
    assert result.measurements["energy_j"].isna().all()
    assert (tmp_path / "run" / "outputs.jsonl").read_bytes() == b""
    assert jouletune.solve(tmp_path / "run").notes[0].startswith("Every result of wrong was wrong.")


def test_the_commands_exit_with_2_on_a_wrong_result(tmp_path, copy_of_template, command_line):
    sweep = ('[sweep.options]\nfast = [true, false]\noptimise = ["O2", "Os"]', "")
    workload = copy_of_template(tmp_path / "wrong", work=("low = 1", "low = 2"), sweep=sweep)
    swept = command_line("sweep", f"{workload}/sweep.toml", "--out", tmp_path / "run", "--json")
    assert json.loads(swept.stdout)["flagged"] == {"wrong-result": 11}
    compared = command_line("compare", tmp_path / "run", tmp_path / "run", "--allow-missing")
    assert compared.stdout.startswith("Failed. Points: 11 wrong.")
    profiled = command_line("profile", workload)
    assert (swept.exit_code, compared.exit_code, profiled.exit_code) == (2, 2, 2)
    assert "wrong, run" in swept.stderr
    assert "wrong, run" in compared.stderr
    assert "wrong's run is wrong" in profiled.stderr


def test_an_input_that_goes_wrong_condemns_every_setting(tmp_path, quick_config, copy_of_template):
    rarely = ("current->length);", "current->length) + (current->data[0] >= 224);")
    config = quick_config(workloads=copy_of_template(tmp_path / "w", work=rarely), repeats=None)
    rows = failed_sweep(config, tmp_path / "run")[1].measurements
    assert set(rows[rows["repeat"] == 0]["status"]) == {"ok"}
    assert rows[rows["status"] == "wrong-result"]["frequency_hz"].nunique() == 2


def test_a_variant_that_crashes_costs_only_its_own_rows(tmp_path, quick_config, copy_of_template):
    crash = WORK, f"{RECURSION}{WORK} if (!OPTION_FAST) deep(30000);"
    config = quick_config(
        workloads=copy_of_template(tmp_path / "w", work=crash), options={"fast": [False, True]}
    )
    for _ in range(2):  # a second start measures nothing, and still names the cause
        message, result = failed_sweep(config, tmp_path / "run")
        assert "w:fast=false, run: 2 crash" in message
        assert "in deep(): the stack ran into data" in message
        statuses = result.measurements.groupby("variant")["status"].agg(list).to_dict()
        assert statuses == {"w": ["ok", "ok"], "w:fast=false": ["crash", "crash"]}


def test_a_workload_that_overclocks_its_chip_gives_no_row_to_choose(tmp_path, quick_config, copy_of_template):
    # MCLK is taken straight from the DCO, at a tap of about 27 MHz, and then put back.
    overclock = """
        volatile unsigned *ucs = (volatile unsigned *)0x160, tap = ucs[0], range = ucs[1];
        unsigned source = ucs[4], divider = ucs[5];
        ucs[0] = 12 << 8, ucs[1] = 0x70, ucs[5] = divider & ~7, ucs[4] = (source & ~7) | 3;
        ucs[4] = source, ucs[5] = divider, ucs[1] = range, ucs[0] = tap;
    """
    config = quick_config(workloads=copy_of_template(tmp_path / "w", work=(WORK, WORK + overclock)))
    result = jouletune.sweep(config, tmp_path / "run")
    assert set(result.measurements["status"]) == {"clock-fault"}
    assert any("above the limit" in text for text in result.warnings)


def test_an_overclock_is_flagged_whatever_the_chip_calls_its_clock(tmp_path, quick_config, copy_of_template):
    # Low-power run allows 2 MHz. The MSI is raised to 4 MHz, and then put back.
    overclock = """
        volatile uint32_t *rcc_cr = (volatile uint32_t *)0x40021000, before = *rcc_cr;
        *rcc_cr = (before & ~0xF0u) | 6 << 4;
        *rcc_cr = before;
    """
    workload = copy_of_template(tmp_path / "w", work=(WORK, WORK + overclock))
    config = quick_config(workloads=workload, options={"mcu": "stm32l476"}, frequency=["1 MHz", "2 MHz"])
    result = jouletune.sweep(config, tmp_path / "run")
    assert result.measurements["status"].tolist() == ["clock-fault", "clock-fault"]
    assert "SYSCLK is 4.000 MHz, above the limit of 2.000 MHz" in result.problems["clock-fault"]


@pytest.mark.parametrize(
    ("body", "cause"), [("", "did not finish"), ("*(volatile char *)0x060E = 65", "floods the UART")]
)
def test_an_endless_loop_is_a_hang(tmp_path, quick_config, copy_of_template, monkeypatch, body, cause):
    def run(board, *arguments):
        intervals = run_board(board, *arguments)
        busy_s.extend(interval.duration_s for interval in intervals if interval.trigger)
        return intervals

    run_board, busy_s = VirtualBoard.run, []
    monkeypatch.setattr(VirtualBoard, "run", run)
    workload = copy_of_template(tmp_path / "w", work=(WORK, f"{WORK} for (;;) {body};"))
    message, result = failed_sweep(quick_config(workloads=workload, frequency="4 MHz"), tmp_path / "run")
    assert (result.flagged, result.retries) == ({"hang": 1}, 0)
    assert cause in message
    # One wait for its 100 million cycles, or for 1,024 bytes at 9600 Bd.
    assert sum(busy_s) == pytest.approx(1.07 if body else 26.5, rel=0.05)


def test_a_failed_self_test_costs_only_that_images_rows(tmp_path, quick_config, copy_of_template):
    bug = "low = 1", "low = 1 + (length == 3 && !OPTION_FAST)"
    workload = copy_of_template(tmp_path / "w", work=bug, check=self_test("run"))
    message, result = failed_sweep(
        quick_config(workloads=workload, options={"fast": [False, True]}), tmp_path / "run"
    )
    assert "w:fast=false fails its self-test" in message
    assert result.measurements["status"].tolist() == ["ok", "ok", "wrong-result", "wrong-result"]


def test_a_self_test_of_no_operation_is_refused(tmp_path, quick_config, copy_of_template):
    workload = copy_of_template(tmp_path / "w", check=self_test("rnu"))
    with pytest.raises(jouletune.InputError, match=r"'rnu'.*Did you mean 'run'"):
        jouletune.sweep(quick_config(workloads=workload), tmp_path / "run")
    assert not (tmp_path / "run").exists()


def test_a_variant_that_does_not_build_costs_only_its_own_rows(tmp_path, copy_of_template, command_line):
    slip = WORK, f"#if !OPTION_FAST\n#error no slow form\n#endif\n{WORK}"
    workload = copy_of_template(tmp_path / "w", work=slip, sweep=('optimise = ["O2", "Os"]', ""))
    swept = command_line("sweep", f"{workload}/sweep.toml", "--out", tmp_path / "run", "--json")
    assert swept.exit_code == 2
    assert "w:fast=false: work.c does not compile" in swept.stderr
    assert "no slow form" in swept.stderr
    assert [each["variant"] for each in json.loads(swept.stdout)["unbuilt"]] == ["w:fast=false"]
    assert jouletune.solve(tmp_path / "run", verify=True).best.variant == "w"
