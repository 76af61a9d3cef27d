"""What `harvest` answers when it is told no more than the source."""

import pandas as pd
import pytest
from scipy.integrate import solve_ivp

import jouletune
from jouletune import InputError

from ..common import ADLER
from ..tuning.synthetic import F5438A, SIGN_CYCLES, paper_current, plain_table, sweep_table

YEAR_S = 365.25 * 86400
COIN_CELL = {"battery": "220 mAh", "voltage": "3 V"}


@pytest.fixture(scope="module")
def table():
    return sweep_table(keys=(1, 1, 1))


def with_start_up(amps):
    """The job, and a start-up of 30 ms and 2,000 cycles at a current of its own."""
    table = sweep_table(operations={"sign": 1, "boot": 1}, keys=(1, 1, 1), supplies=(2.0,))
    is_boot = table.operation == "boot"
    table.loc[is_boot, "energy_j"] = (table.supply_v * amps * table.duration_s)[is_boot]
    return table


def charge_c(point):
    amps = F5438A.active_current_a(3.0, point.frequency_hz, point.core_level)
    return amps * SIGN_CYCLES / point.frequency_hz


def test_sleep_is_priced_and_named(table):
    answer = jouletune.harvest(table, power="5 uW")
    assert not answer.feasible and "never fills" in answer.reason and "lpm3" in answer.reason
    answer, named = (jouletune.harvest(table, power="20 uW", sleep=mode) for mode in (None, "lpm3"))
    assert answer.store == named.store and "lpm3" in str(answer)
    assert answer.store.rate_hz < 0.75 * jouletune.harvest(table, power="20 uW", sleep=0).store.rate_hz


def test_the_sleep_of_an_unknown_chip_is_asked_for():
    with pytest.raises(InputError, match="sleep="):
        jouletune.harvest(plain_table(paper_current, (2.0, 3.0)), power="100 uW", floor="2 V")


@pytest.mark.parametrize(
    "source", [COIN_CELL | {"period": "1 s"}, {"power": "100 uW"}], ids=["battery", "store"]
)
def test_a_mode_that_restarts_the_chip_is_refused_without_start_up(table, source):
    with pytest.raises(InputError, match="boot"):
        jouletune.harvest(table, sleep="lpm4.5", **source)


def test_a_battery_pays_for_each_restart():
    answer = jouletune.harvest(with_start_up(1e-4), period="10 s", sleep="lpm4.5", **COIN_CELL)
    start_up_c = 1e-4 * (0.03 + 2000 / answer.best.frequency_hz)
    amps = (charge_c(answer.best) + start_up_c + 1e-7 * (10 - answer.best.latency_s)) / 10
    assert answer.battery.average_current_a == pytest.approx(amps, rel=1e-4)


@pytest.mark.parametrize(
    ("amps", "watts", "extra_j"), [(2e-4, 1e-4, 0), (1e-5, 1e-3, 0), (2e-2, 1e-4, 3e-4), (2e-2, 8e-3, 0)]
)
def test_a_store_pays_for_start_up_at_its_own_current(amps, watts, extra_j):
    question = {"power": watts, "extra_energy": extra_j, "deadline": 0.4, "margins": False}
    answer = jouletune.harvest(with_start_up(amps), **question)
    best, store = answer.best, answer.store
    job_s = SIGN_CYCLES / best.frequency_hz

    def lowest_v(farads):
        volts = [3.6]
        for load_a, seconds in ((amps, 0.03 + 2000 / best.frequency_hz), (charge_c(best) / job_s, job_s)):
            path = solve_ivp(
                lambda _, v, a=load_a: (watts / v - a) / farads, (0, seconds), volts[-1:], rtol=1e-8
            )
            volts.append(min(path.y[0, -1], 3.6))
        return min(*volts, (volts[-1] ** 2 - 2 * extra_j / farads) ** 0.5)

    assert lowest_v(0.985 * store.min_capacitance_f) < store.floor_v <= lowest_v(store.min_capacitance_f)
    assert store.lowest_v == pytest.approx(lowest_v(store.min_capacitance_f), rel=1e-3)


def test_a_store_is_for_the_data_sheets_maximum_unless_it_is_called_typical(table):
    bound, typical, bare = (
        jouletune.harvest(table, power="10 uW", **options)
        for options in ({}, {"corner": "typical"}, {"margins": False})
    )
    for answer, factor in ((bound, 0.33 / 0.29), (typical, 1), (bare, 1)):
        assert answer.store.min_capacitance_f == pytest.approx(factor * charge_c(answer.best) / 1.7, rel=0.01)
        assert ("(simulated, typical)" in str(answer)) == (factor == 1)


def test_a_batterys_least_life_is_for_the_data_sheets_maximum(table):
    answer = jouletune.harvest(table, period="10 s", **COIN_CELL)
    job_c, sleep_c = charge_c(answer.best), 2.1e-6 * (10 - answer.best.latency_s)
    assert answer.battery.jobs == pytest.approx(792 / (job_c + sleep_c))
    most_c = job_c * 0.33 / 0.29 + sleep_c * 2.4 / 2.1 + 0.01 * 792 * 10 / YEAR_S
    assert answer.battery.jobs_at_least == pytest.approx(792 / most_c)
    assert "At least" in str(answer)
    assert "At least" not in str(jouletune.harvest(table, period="10 s", margins=False, **COIN_CELL))


@pytest.mark.parametrize(
    ("options", "question"),
    [
        ({"battery": "220", "voltage": 3}, "needs its unit"),
        ({"battery": 2.2e2, "voltage": 3}, "needs its unit"),
        ({"battery": "0.66 Wh"}, "battery's voltage"),
        ({"battery": "220 mAh", "extra_energy": "1 mJ"}, "battery's voltage"),
        (COIN_CELL | {"connection": "ldo"}, "quiescent="),
        (COIN_CELL | {"shelf_life": 5}, "Give its unit"),
    ],
)
def test_what_a_battery_needs_is_asked_for(table, options, question):
    with pytest.raises(InputError, match=question):
        jouletune.harvest(table, period="10 s", **options)


def test_a_capacity_is_shown_and_an_unsaid_voltage_is_the_worst(table):
    in_energy, in_charge, unsaid = (
        jouletune.harvest(table, period="10 min", **battery)
        for battery in ({"battery": "0.66 Wh", "voltage": 3}, COIN_CELL, {"battery": "220 mAh"})
    )
    assert in_energy.battery.lifetime_s == pytest.approx(in_charge.battery.lifetime_s)
    assert "220 mAh at 3 V" in str(in_energy) and "220 mAh at 3.6 V" in str(unsaid)
    assert unsaid.battery.lifetime_s < in_charge.battery.lifetime_s


@pytest.mark.parametrize(("given", "years"), [(None, 10), ("20 years", 20)])
def test_life_ends_at_the_shelf_life(table, given, years):
    answer = jouletune.harvest(table, period="1 h", sleep="0.1 uA", shelf_life=given, **COIN_CELL)
    life = answer.battery
    assert (life.lifetime_s, life.lifetime_at_least_s) == (years * YEAR_S, years * YEAR_S)
    assert (life.jobs, life.limited_by) == (years * 8766, "shelf-life")
    assert ("Ganssle" in str(answer)) == (given is None)


@pytest.mark.parametrize(
    "source", [{"power": "100 uW"}, {"trace": pd.DataFrame({"time_s": [0, 900], "power_w": 1e-4})}], ids=str
)
def test_the_greatest_rate_is_the_same_whatever_rate_was_asked_for(table, source):
    (reason,) = {jouletune.harvest(table, throughput=rate, **source).reason for rate in (1, 6, 10, 1000)}
    seconds = float(reason.split("every ")[1].split()[0])
    assert jouletune.harvest(table, throughput=0.99 / seconds, **source).feasible
    assert not jouletune.harvest(table, throughput=1.01 / seconds, **source).feasible


def test_a_run_that_may_lack_the_answer_is_refused(tmp_path):
    workload, run = str(ADLER), tmp_path / "run"
    sweep = {"workloads": [workload], "supply": "3 V", "frequency": [1e6, 4e6, 6e6, 8e6], "repeats": 2}
    jouletune.sweep({"sweep": sweep}, out=run)
    assert jouletune.harvest(run, reader="2 mW").best.frequency_hz < 4e6
    rows = pd.read_csv(run / "measurements.csv", dtype=str)
    rows[rows.frequency_hz.astype(float) > 2e6].to_csv(run / "measurements.csv", index=False)
    with pytest.raises(InputError, match="has not measured"):
        jouletune.harvest(run, reader="2 mW")
    assert jouletune.harvest(run, reader="50 mW").best.frequency_hz > 7e6


def test_a_store_holds_for_the_worst_board(table):
    boards = pd.concat([table.assign(board="A"), table.assign(board="B", energy_j=1.2 * table.energy_j)])
    alone, both = (jouletune.harvest(rows, power="10 uW") for rows in (table, boards))
    assert both.store.min_capacitance_f == pytest.approx(1.2 * alone.store.min_capacitance_f, rel=0.01)
    assert "board B" in str(both)


def test_a_period_must_be_kept_through_the_dark(table):
    log = pd.DataFrame({"time (h)": [0, 1, 2, 3], "power (uW)": [500, 0, 500, 500]})
    answer = jouletune.harvest(table, trace=log, throughput="1 /min")
    assert answer.store.longest_wait_s == pytest.approx(3600, rel=0.005)
    assert "between two jobs" in jouletune.harvest(table, trace=log, period="1 min").reason


def test_a_capacitor_must_be_enough_at_the_low_end_of_its_tolerance(table):
    least_f = jouletune.harvest(table, power="100 uW").store.min_capacitance_f
    for farads, tolerance, is_enough in ((1.24, None, False), (1.26, None, True), (1.12, "10%", True)):
        answer = jouletune.harvest(table, power="100 uW", capacitor=farads * least_f, tolerance=tolerance)
        assert answer.feasible == is_enough


@pytest.mark.parametrize("period", [None, 30])
def test_an_unsaid_leakage_gets_a_limit_that_keeps_the_rate(table, period):
    answer = jouletune.harvest(table, power="100 uW", period=period)
    leaky = jouletune.harvest(table, power="100 uW", period=period, leakage=answer.store.spare_leakage_a)
    wanted_hz = 1 / period if period else 0.9 * answer.store.rate_hz
    assert wanted_hz <= leaky.store.rate_hz < answer.store.rate_hz
    assert "if nothing leaks" in str(answer) and "if nothing leaks" not in str(leaky)
