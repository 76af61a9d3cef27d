import numpy as np
import pandas as pd
import pytest
from scipy.integrate import solve_ivp

import jouletune

from ..common import run_cli, run_json
from ..tuning.synthetic import F5438A, SIGN_CYCLES, paper_current, plain_table, saved, sweep_table

WIRINGS = {
    "direct": {},
    "ldo": {"voltage": 5.0, "dropout": 0.3, "quiescent": 1e-6},
    "converter": {"voltage": 5.0, "efficiency": 0.7, "quiescent": 2e-6},
}
KEYS = (0.998, 1.0, 1.002)
LEAKAGE_A, SLEEP_A = 3e-6, 2e-6


@pytest.fixture(scope="module")
def table():
    return sweep_table(keys=KEYS)


def active_a(point):
    return F5438A.active_current_a(point.supply_v, point.frequency_hz, point.core_level)


def integrate(result, farads, chip_a, harvest_w, start_v, seconds, until_v):
    """The circuit by scipy, in stored energy, with TI's current: the time and voltage at which it stops."""
    wiring = WIRINGS[result.connection.kind]

    def volts(joules):
        return np.sqrt(2 * max(joules[0], 0) / farads)

    def inflow(time, joules):
        chip_w = chip_a * (
            result.best.supply_v / wiring["efficiency"] if "efficiency" in wiring else volts(joules)
        )
        return [harvest_w - chip_w - (LEAKAGE_A + wiring.get("quiescent", 0)) * volts(joules)]

    def arrived(time, joules):
        return volts(joules) - until_v

    arrived.terminal = True
    path = solve_ivp(inflow, (0, seconds), [farads * start_v**2 / 2], events=arrived, rtol=1e-9, atol=1e-14)
    return path.t[-1], volts(path.y[:, -1])


def sized(table, connection, **options):
    return jouletune.harvest(
        table,
        corner="typical",
        connection=connection,
        leakage=LEAKAGE_A,
        sleep=SLEEP_A,
        **WIRINGS[connection],
        **({"tolerance": 0.2} | options),
    )


@pytest.mark.parametrize("connection", WIRINGS)
@pytest.mark.parametrize(
    ("power", "deadline", "extra"), [(5e-5, None, 0), (4e-4, 0.15, 0), (4e-3, 0.11, 0), (1e-4, None, 4e-4)]
)
def test_the_least_capacitor_completes_the_job_and_a_tenth_less_does_not(
    table, connection, power, deadline, extra
):
    result = sized(table, connection, power=power, deadline=deadline, extra_energy=extra)
    best, store = result.best, result.store
    assert store.floor_v > F5438A.level(best.core_level).min_supply_v
    longest = best.latency_bound_s
    assert longest >= SIGN_CYCLES * max(KEYS) / best.frequency_hz

    def completes(farads):
        time, volts = integrate(result, farads, active_a(best), power, store.full_v, longest, store.floor_v)
        if connection == "ldo":
            return time == longest and volts - extra / best.supply_v / farads >= store.floor_v
        left = volts**2 - 2 * extra / WIRINGS[connection].get("efficiency", 1) / farads
        return time == longest and left >= store.floor_v**2

    assert completes(store.min_capacitance_f) and completes(0.8 * store.standard_capacitance_f)
    assert not completes(0.9 * store.min_capacitance_f)


@pytest.mark.parametrize("connection", WIRINGS)
def test_charge_time_and_sustained_rate_agree_with_the_integration(table, connection):
    result = sized(table, connection, power="100 uW", capacitor="1 mF")
    store, longest = result.store, result.best.latency_bound_s
    charge, _ = integrate(result, 1e-3, SLEEP_A, 1e-4, 0.0, 1e5, store.full_v)
    _, lowest = integrate(result, 1e-3, active_a(result.best), 1e-4, store.full_v, longest, 0.1)
    recharge, _ = integrate(result, 1e-3, SLEEP_A, 1e-4, lowest, 1e5, store.full_v)
    assert (store.charge_time_s, store.lowest_v) == pytest.approx((charge, lowest), rel=1e-3)
    assert store.rate_hz == pytest.approx(1 / (longest + recharge), rel=1e-3)
    assert result.voltage.voltage_v.max() == store.full_v


def test_a_strong_harvester_needs_no_store(table):
    result = jouletune.harvest(table, power="3 mW", corner="typical")
    assert result.store.min_capacitance_f == 0
    assert active_a(result.best) * result.store.floor_v == pytest.approx(3e-3, rel=0.01)


def test_a_steady_log_gives_the_constant_powers_rate_however_it_is_sampled(table):
    steady = sized(table, "direct", power="100 uW", capacitor="470 uF").store
    for samples in (2, 3000):
        wobble = np.resize([0.999, 1.001], samples)
        log = pd.DataFrame({"time (h)": np.linspace(0, 2, samples), "power (uW)": 100 * wobble})
        store = sized(table, "direct", trace=log, capacitor="470 uF").store
        assert store.jobs_in_log == pytest.approx((7200 - steady.charge_time_s) * steady.rate_hz, abs=1.5)


def test_a_store_on_a_log_is_sized_for_the_dark_and_drains_overnight(table, tmp_path):
    log = tmp_path / "log.csv"
    rows = [
        "2025-06-01 18:00;2,0;0,25",
        "2025-06-01 19:00;0;0",
        "2025-06-02 06:00;2,0;0,25",
        "2025-06-02 07:00;0;0",
    ]
    log.write_text("\r\n".join(["Roof panel", "When;Voltage (V);Current (mA)", *rows]), encoding="utf-8-sig")
    result = sized(table, "direct", trace=log)
    store, voltage = result.store, result.voltage
    dark = active_a(result.best) + LEAKAGE_A
    assert store.min_capacitance_f == pytest.approx(
        dark * result.best.latency_bound_s / (3.6 - 1.9), rel=0.005
    )
    by_day = sized(table, "direct", power="500 uW", capacitor=store.capacitance_f, tolerance=0).store
    assert store.jobs_in_log == pytest.approx(7200 * by_day.rate_hz, rel=0.02)
    assert voltage.voltage_v[voltage.time_s == 12 * 3600].max() < 0.01


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"power": "5 uW", "leakage": "2 uA"}, "never fills"),
        ({"power": "100 uW", "capacitor": "10 uF"}, "too small"),
        ({"power": "100 uW", "period": "1 s"}, "sustains one job every"),
        ({"power": "100 uW", "voltage": "1.85 V"}, "above its floor of 1.9 V"),
        ({"power": "100 uW", "voltage": "5 V"}, "use an LDO"),
        ({"power": "100 uW", "deadline": "1 ms"}, "whatever the source"),
        ({"trace": pd.DataFrame({"time_s": [0, 1], "power_w": [1e-5, 1e-5]})}, "No job finishes"),
        ({"reader": "100 uW"}, "most frugal"),
        ({"battery": "1 Ah", "voltage": "1.5 V"}, "battery's voltage"),
    ],
)
def test_a_source_that_cannot_do_says_why(table, options, reason):
    result = jouletune.harvest(table, **options)
    assert not result.feasible and reason in str(result)


def test_an_unknown_chip_needs_a_floor_and_stays_between_the_supplies_measured():
    table = plain_table(paper_current, (2.6, 3.0))
    with pytest.raises(jouletune.InputError, match="floor="):
        jouletune.harvest(table, power="100 uW", sleep=0)
    store = jouletune.harvest(table, power="100 uW", floor="2.4 V", sleep=0).store
    assert (store.full_v, store.floor_v, store.floor_set_by) == (3.0, 2.6, "data")


def test_a_batterys_charge_is_shared_by_jobs_sleep_and_self_discharge(table):
    result = jouletune.harvest(
        table, battery="220 mAh", period="1 min", sleep="2 uA", self_discharge="2%", voltage=3
    )
    awake = SIGN_CYCLES / result.best.frequency_hz
    amps = (active_a(result.best) * awake + 2e-6 * (60 - awake)) / 60 + 0.02 * 0.220 / 8766
    life = result.battery
    assert (life.lifetime_s, life.jobs) == pytest.approx((0.220 * 3600 / amps, 0.220 * 60 / amps))
    assert life.jobs_at_least < life.jobs and sum(life.shares.values()) == pytest.approx(1)


def test_a_converter_saves_what_an_ldo_burns(table):
    ldo, converter = (
        jouletune.harvest(table, battery="1 Wh", voltage="3.6 V", connection=kind)
        for kind in ("ldo", "converter")
    )
    assert converter.battery.jobs == pytest.approx(0.8 * 3600 / converter.best.energy_j)
    assert ldo.battery.jobs == pytest.approx(2.0 / 3.6 * 3600 / converter.best.energy_j)


@pytest.mark.parametrize(
    ("connection", "source_v"), [("direct", 2.0), ("ldo", 2.2), ("converter", 2.0 / 0.8)]
)
def test_a_readers_field_gets_the_fastest_clock_within_its_power(table, connection, source_v):
    best = jouletune.harvest(table, reader="3 mW", connection=connection, corner="typical").best
    one_faster = F5438A.active_current_a(2.0, best.frequency_hz + 32768, 0)
    assert active_a(best) * source_v <= 3e-3 < one_faster * source_v


def test_the_command_prints_json_and_draws_the_voltage(table, tmp_path):
    path, picture = saved(table, tmp_path), tmp_path / "new" / "store.png"
    result = run_json("harvest", path, "--power", "100 uW", "--sleep", "lpm3", "--plot", picture)
    assert result["source"] == "simulated" and result["store"]["min_capacitance_f"] > 0
    assert picture.read_bytes().startswith(b"\x89PNG")
    assert run_cli("harvest", path, "--reader", "1 uW").exit_code == 1


@pytest.mark.parametrize(
    ("arguments", "log", "message"),
    [
        ([], None, "Give one source"),
        (["--reader", "1 mW", "--power", "1 mW"], None, "Give one source"),
        (["--battery", "3 V"], None, "not a charge"),
        (["--battery", "1 Ah", "--leakage", "1 uA"], None, "only goes with"),
        (["--power", "1 mW", "--connection", "ldo"], None, "--voltage"),
        (["--power", "1 mW", "--connection", "converter", "--efficiency", "80"], None, "% sign"),
        (["--power", "1 mW", "--plot", "store.txt"], None, ".png"),
        ([], "time (s),power\n0,1\n1,1\n", "'power' has no unit"),
        ([], "time (s),lux\n0,1\n1,1\n", "one column of power"),
        ([], "time (s),power (mW)\n0,1\n2,1\n1,1\n", "line 4: the time does not rise"),
        ([], "time (s),power (mW)\n0,1\n1,\n2,1\n", "line 3: the time or the power is missing"),
        ([], "time (s),power (mW)\n0,-1\n1,-1\n", "never above zero"),
    ],
)
def test_bad_sources_name_the_remedy(table, tmp_path, arguments, log, message):
    if log:
        (tmp_path / "log.csv").write_text(log, encoding="utf-8")
    result = run_cli(
        "harvest", saved(table, tmp_path), *arguments, *(["--trace", tmp_path / "log.csv"] if log else [])
    )
    assert result.exit_code == 2
    assert message in result.stderr
