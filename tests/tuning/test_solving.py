import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import jouletune
from jouletune.tuning.question import make_question
from jouletune.tuning.verification import compare_with_windows

from ..common import run_cli, run_json
from .synthetic import (
    F5438A,
    KEY_BOUND,
    KEYS,
    SIGN_CYCLES,
    VARIANTS,
    flag,
    near,
    paper_current,
    paper_table,
    plain_table,
    saved,
    sweep_table,
)

OWN_CHIP = """
name = "tagchip"
max_supply = "3.6 V"
unconfirmed = ["the limit of clock against supply"]
[[levels]]
limits = [{ supply = "1.8 V", frequency = "4 MHz" }, { supply = "3.3 V", frequency = "16 MHz" }]
"""


@pytest.fixture(scope="module")
def table():
    return sweep_table(VARIANTS, {"sign": 1, "verify": 2.4, "boot": 0})


def test_the_slowest_clock_on_a_known_line_of_currents_is_that_of_the_closed_form():
    slowest = {
        span.supply_v: span.min_frequency_hz for span in jouletune.solve(paper_table(), energy="2 mJ").ranges
    }
    exact = {volts: 0.47 / (2e-3 / volts / SIGN_CYCLES * 1e9 - 0.262) * 1e6 for volts in (2.0, 2.7)}
    assert slowest == pytest.approx(exact, rel=1e-4)
    assert slowest == pytest.approx({2.0: 3e6, 2.7: 9e6}, rel=0.05)

    (span,) = jouletune.solve(paper_table(), deadline="1/6 s").ranges
    assert (span.supply_v, span.min_frequency_hz) == (2.7, pytest.approx(14.2326e6, rel=1e-4))
    energy = jouletune.fit(paper_table()).predict(2.7, span.min_frequency_hz).energy_j.item()
    assert energy == pytest.approx(1.9e-3, rel=0.01)


def test_a_deadline_holds_for_other_inputs_at_a_clock_that_the_fll_makes(table):
    answer = jouletune.solve(table, deadline="1/6 s")
    multiplier = int(np.ceil(SIGN_CYCLES * KEY_BOUND * 6 / 32768))
    assert answer.best.frequency_hz == multiplier * 32768
    assert {"PMMCOREV": 2, "FLLN": multiplier - 1}.items() <= answer.best.registers.items()
    assert answer.binding == ("deadline",)
    assert jouletune.solve(table, throughput="6 /s", boot=False).best.frequency_hz == multiplier * 32768
    assert jouletune.solve(table, deadline="1/6 s", margins=False).best.frequency_hz == 435 * 32768


def test_a_period_holds_for_other_inputs(table):
    best = jouletune.solve(table, period="1/6 s", boot=False).best
    assert best.frequency_hz == np.ceil(SIGN_CYCLES * KEY_BOUND * 6 / 32768) * 32768


def test_a_power_limit_holds_for_the_bound_and_not_only_for_the_mean(table):
    best = jouletune.solve(table, power="5 mW", corner="worst").best
    assert 1.05 * best.power_w < best.power_bound_w <= 5e-3


def test_a_variant_of_unknown_size_does_not_meet_a_limit_on_it(table):
    unknown = table["variant"] == "secp160r1-mpy32"
    sized = table.assign(flash_bytes=np.where(unknown, np.nan, 20_000))
    assert jouletune.solve(sized).best.variant == "secp160r1-mpy32"
    assert "secp160r1-mpy32" not in jouletune.solve(sized, flash="32 KiB").by_variant


def test_without_limits_the_best_is_not_the_fastest(table):
    answer = jouletune.solve(table)
    assert (answer.operation, answer.best.supply_v, answer.best.frequency_hz) == ("sign", 2.0, 244 * 32768)
    assert {curve: point.variant for curve, point in answer.by_curve.items()} == {
        "secp160r1": "secp160r1-mpy32",
        "nistp256": "nistp256-mpy32",
    }


def test_a_sum_of_operations_runs_at_one_setting(table):
    one, both = (jouletune.solve(table, operation=name).best for name in ("sign", "Sign + verify + sign"))
    assert (both.energy_j, both.latency_s) == pytest.approx((4.4 * one.energy_j, 4.4 * one.latency_s))


def test_sizes_and_security_choose_the_variant(table):
    assert jouletune.solve(table, security=128).best.variant == "nistp256-mpy32"
    assert jouletune.solve(table, flash="27 KiB").best.variant == "secp160r1-software"
    answer = jouletune.solve(table, security=128, ram=1100)
    assert {change.limit: change.needed for change in answer.relaxations} == {"security": 80, "ram": 1542}


def test_a_relaxation_as_printed_is_feasible(table):
    answer = jouletune.solve(table, energy="1.8 mJ", deadline="170 ms")
    lines = [line.split() for line in str(answer).split("would do")[1].split("\n\n")[0].splitlines()[2:]]
    assert [line[0] for line in lines] == ["energy", "deadline"]
    for limit, _, _, number, unit, *_ in lines:
        assert jouletune.solve(table, **answer.limits | {limit: number + unit}).feasible


def test_when_no_single_change_helps_the_nearest_point_says_what_would(table):
    answer = jouletune.solve(table, energy="0.5 mJ", deadline="10 ms")
    assert (answer.best, answer.relaxations) == (None, ())
    assert jouletune.solve(table, **answer.nearest_needs).feasible


def test_the_nearest_miss_keeps_its_security(table):
    assert jouletune.solve(table, security=128, energy="1.2 mJ").nearest.security_bits == 128


def test_the_bound_on_energy_covers_the_truth_at_its_confidence():
    tables = [
        plain_table(paper_current, noise=0.01, seed=seed).assign(variant=f"v{seed}") for seed in range(100)
    ]
    truth = plain_table(paper_current).energy_j.min()
    covered = {}
    for confidence in ("50%", "95%"):
        points = jouletune.solve(
            pd.concat(tables), deadline=SIGN_CYCLES / 25e6, confidence=confidence
        ).by_variant
        covered[confidence] = np.mean([point.energy_bound_j >= truth for point in points.values()])
    assert 0.5 < covered["50%"] < 0.8 and covered["95%"] >= 0.95


def test_the_meters_own_uncertainty_does_not_average_away():
    table = plain_table(paper_current)
    best = jouletune.solve(table.assign(energy_u_j=0.02 * table.energy_j)).best
    assert best.energy_bound_j / best.energy_j == pytest.approx(1 + 1.645 * 0.02, rel=1e-4)


def test_the_worst_corner_uses_maxima_and_keeps_a_fast_clock_legal(table):
    best = jouletune.solve(table, corner="worst", margins=False).best
    assert best.frequency_hz * 1.035 <= 8e6 < (best.frequency_hz + 32768) * 1.035
    assert best.latency_bound_s / best.latency_s == pytest.approx(1 / 0.965)
    assert best.energy_bound_j / best.energy_j == pytest.approx(0.33 / 0.29 / 0.965)


def test_a_period_adds_start_up_sleep_and_extra_energy(table):
    answer = jouletune.solve(table, period="10 s", sleep="LPM3", extra_energy="100 uJ")
    best = answer.best
    amps = F5438A.active_current_a(2.0, best.frequency_hz, 0)
    awake = 0.03 + (SIGN_CYCLES + 2000) / best.frequency_hz
    total = 2.0 * (amps * awake + F5438A.sleep_current_a("lpm3", 2.0, 0) * (10 - awake)) + 100e-6
    assert answer.counts_boot
    assert (best.latency_s, best.total_energy_j, best.power_w) == pytest.approx((awake, total, total / 10))
    assert answer.pacing.crawl.total_energy_j > best.total_energy_j < answer.pacing.race.total_energy_j
    assert not jouletune.solve(table, period="10 s", sleep="lpm3", power=0.9 * best.power_w).feasible


def test_costly_sleep_turns_racing_into_running_slowly():
    table = plain_table(lambda v, f: 0.5 + 0.2 * f + 0.0005 * f**2)
    cheap, costly = (jouletune.solve(table, period="3 s", sleep=amps) for amps in ("1 uA", "0.5 mA"))
    assert cheap.best == cheap.pacing.race
    assert costly.best == costly.pacing.crawl


def test_a_failed_setting_and_the_clocks_beside_it_are_never_chosen(table):
    spoiled = flag(table, near(table, 18) & (table.repeat == 1), "wrong-result")
    answer = jouletune.solve(spoiled, deadline="1/6 s")
    assert answer.best.frequency_hz == pytest.approx(19e6, rel=1e-3)
    assert "failed" in str(answer)
    clipped_once = flag(table, near(table, 18) & (table.repeat == 1), "clipped")
    assert jouletune.solve(clipped_once, deadline="1/6 s").best.frequency_hz < 18e6


def test_no_range_spans_a_core_level_that_failed(table):
    answer = jouletune.solve(
        flag(table, table.core_level == 2, "brown-out"), supply=2.7, variant="nistp256-mpy32"
    )
    assert [
        (round(span.min_frequency_hz / 1e6), round(span.max_frequency_hz / 1e6)) for span in answer.ranges
    ] == [
        (1, 12),
        (21, 25),
    ]


def test_when_every_window_failed_nothing_is_feasible(table):
    answer = jouletune.solve(flag(table, table.repeat >= 0, "clipped"))
    assert not answer.feasible and "No setting in the data both worked" in str(answer)


def test_data_sheet_currents_need_cycles_and_few_points_say_so():
    currents = pd.DataFrame({"Vcc (V)": [3, 3], "Clock (MHz)": [1, 8], "Current (mA)": [0.29, 1.84]})
    assert jouletune.fit(currents).fits[0].mean_cycles is None
    with pytest.raises(jouletune.InputError, match="cycles=2372103"):
        jouletune.solve(currents)
    answer = jouletune.solve(currents, cycles="2,372,103", power="3 mW", mcu="msp430f5438a")
    assert (answer.best.frequency_hz, answer.best.energy_j) == (1e6, pytest.approx(3 * 0.29e-9 * SIGN_CYCLES))
    assert "Too few points" in str(answer)


def test_a_users_chip_file_limits_the_clock_and_repeats_what_is_unconfirmed(tmp_path):
    chip = tmp_path / "chip.toml"
    chip.write_text(OWN_CHIP, encoding="utf-8")
    answer = jouletune.solve(plain_table(paper_current, supplies=(2.5,)), mcu=chip)
    assert answer.best.frequency_hz == pytest.approx(9.6e6, rel=0.002) and answer.best.frequency_hz <= 9.6e6
    assert "Unconfirmed for the tagchip: the limit of clock against supply" in str(answer)
    with pytest.raises(jouletune.InputError, match="describes the tagchip, but the data name other"):
        jouletune.solve(paper_table().assign(mcu="other"), mcu=chip)


def test_chips_compete_and_published_rows_do_not():
    def rows(mcu, source, scale):
        return plain_table(lambda v, f: scale * paper_current(v, f)).assign(
            mcu=mcu, source=source, variant="aes"
        )

    answer = jouletune.solve(
        [rows("a", "measured", 1), rows("b", "measured", 0.5), rows("c", "published", 0.1)]
    )
    assert (answer.best.mcu, list(answer.by_variant)) == ("b", ["aes, a", "aes, b"])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--energy", "2 ms"], "not an energy"),
        (["--deadline", "-1 s"], "above zero"),
        (["--operation", "sing"], "Did you mean 'sign'"),
        (["--variant", "secp160r1-mpy23"], "Did you mean"),
        (["--variant", "nistp256-mpy32", "--curve", "secp160r1"], "No row has"),
        (["--supply", "3.3 V"], "Choose from 2 V, 2.7 V"),
        (["--sleep", "lpm3"], "--period"),
        (["--period", "1 s", "--sleep", "nap"], "Its modes: lpm0"),
        (["--period", "1 s", "--throughput", "2"], "Give one of them"),
        (["--confidence", "95"], "like '95%'"),
        (["--cycles", "many"], "not a number"),
        (["--boot"], '"boot"'),
        (["--verify"], "folder"),
    ],
)
def test_bad_options_name_the_remedy(tmp_path, arguments, message):
    result = run_cli("solve", saved(sweep_table(VARIANTS, keys=(1,)), tmp_path), *arguments)
    assert result.exit_code == 2
    assert message in result.stderr


def test_a_misspelt_keyword_is_not_ignored(table):
    with pytest.raises(TypeError, match="dedline"):
        jouletune.solve(table, dedline="1 s")


def test_the_command_gives_the_promised_json_and_exit_status(table, tmp_path):
    path = saved(table, tmp_path)
    answer = run_json("solve", path, "--energy", "2 mJ")
    assert (answer["feasible"], answer["source"], answer["operation"]) == (True, "simulated", "sign")
    promised = {"mcu", "variant", "curve", "supply_v", "frequency_hz", "core_level", "energy_j", "latency_s"}
    assert promised <= answer["best"].keys() & answer["by_curve"]["secp160r1"].keys()
    assert {"variant", "supply_v", "min_frequency_hz", "max_frequency_hz"} <= answer["ranges"][0].keys()
    assert run_cli("solve", path, "--energy", "2 mJ").stdout.splitlines()[0].endswith("(simulated).")
    assert run_cli("solve", path, "--energy", "2 uJ").exit_code == 1
    assert run_json("solve", path, "--energy", "2 uJ")["best"] is None


def test_solve_imports_no_matplotlib_and_scipy_only_once_it_fits(table, tmp_path):
    script = "import sys; from jouletune import solve; assert 'scipy' not in sys.modules; "
    script += "str(solve(sys.argv[1])); print({'matplotlib', 'scipy.stats'} & {*sys.modules})"
    result = subprocess.run(
        [sys.executable, "-c", script, saved(table, tmp_path)], capture_output=True, check=True
    )
    assert result.stdout.strip() == b"set()"


@pytest.mark.parametrize(
    ("change", "problem"),
    [
        ({"energy_j": 1.1}, "The energy is +10.0%"),
        ({"duration_s": 1.21, "energy_j": 1.21}, "deadline limit is missed"),
        ({"status": "brown-out"}, "flagged: brown-out"),
    ],
)
def test_verification_notices_a_bench_that_disagrees(table, change, problem):
    best = jouletune.solve(table, deadline="1/6 s").best
    windows = pd.DataFrame(
        {"energy_j": np.multiply(KEYS, best.energy_j), "duration_s": np.multiply(KEYS, best.latency_s)}
    )
    windows = windows.assign(operation="sign", status="ok")
    question = make_question(deadline="1/6 s")
    assert compare_with_windows(best, question, {"sign": 1}, windows).passed
    for name, value in change.items():
        windows[name] = value if name == "status" else windows[name] * value
    verification = compare_with_windows(best, question, {"sign": 1}, windows)
    assert not verification.passed and problem in verification.problems[0]
