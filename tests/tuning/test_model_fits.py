import numpy as np
import pandas as pd
import pytest

import jouletune
from jouletune.tuning.arrays import t_quantile

from ..common import run_cli, run_json
from .synthetic import (
    F5438A,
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


def level_3(supply, megahertz):
    return 1e3 * F5438A.active_current_a(supply, megahertz * 1e6, 3)


def only_fit(table, **options):
    (fit,) = jouletune.fit(table, **options).fits
    return fit


def parameters(segment):
    return {parameter.name: parameter for parameter in segment.parameters}


def step_clocks(fit):
    return sorted({round(step["below_hz"] / 1e6) for step in fit.steps})


@pytest.mark.parametrize(("freedom", "tabulated"), [(1, 6.314), (10, 1.812), (np.inf, 1.645), (0, 1.645)])
def test_t_quantiles_are_one_sided(freedom, tabulated):
    assert t_quantile(0.95, freedom) == pytest.approx(tabulated, abs=0.001)


@pytest.mark.parametrize("held_out", [range(2, 25, 2), range(3, 25, 4), range(10, 15)], ids=str)
def test_level_3_with_noise_predicts_held_out_frequencies_within_two_percent(held_out):
    kept = [f for f in range(1, 26) if f not in held_out]
    truth = [level_3(3.0, f) * 1e-3 for f in held_out]
    for seed in range(20):
        fit = jouletune.fit(plain_table(level_3, megahertz=kept, noise=0.005, seed=seed).assign(core_level=3))
        predicted = fit.predict("3 V", [f * 1e6 for f in held_out])
        assert predicted.current_a.tolist() == pytest.approx(truth, rel=0.02), seed


def test_the_papers_line_is_recovered_as_a_regulated_core():
    fit = only_fit(paper_table())
    found = parameters(*fit.segments)
    assert (fit.model, fit.warnings) == ("regulated", ())
    assert (found["I0"].value, found["I0"].unit) == (pytest.approx(0.47e-3), "A")
    assert (found["I1"].value, found["I1"].unit) == (pytest.approx(0.262e-9), "A/Hz")
    assert found["n0"].value == pytest.approx(SIGN_CYCLES)


def test_equation_3_is_chosen_where_dynamic_energy_goes_with_the_square_of_the_supply():
    fit = only_fit(plain_table(lambda v, f: 0.2 + 0.09 * v * f, supplies=(2.0, 3.3), noise=0.003))
    assert fit.model == "equation 3"
    assert parameters(*fit.segments)["aC"].value == pytest.approx(90e-12, rel=0.01)


def test_intervals_hold_the_truth_about_as_often_as_they_claim():
    tables = [
        plain_table(paper_current, noise=0.005, seed=seed).assign(variant=f"v{seed}") for seed in range(200)
    ]
    slopes = jouletune.fit(pd.concat(tables)).parameters.query("name == 'I1'")
    assert 0.89 <= ((slopes.low < 0.262e-9) & (slopes.high > 0.262e-9)).mean() <= 0.99


def test_one_supply_cannot_tell_the_models_apart():
    assert "cannot tell" in str(jouletune.fit(plain_table(paper_current)))


def test_a_current_that_follows_neither_model_gets_a_curve_for_each_supply():
    fit = only_fit(plain_table(lambda v, f: v**2 * (0.1 + 0.03 * f), supplies=(1.8, 3.6)))
    assert fit.model == "per supply"
    assert "Neither equation 3 nor a regulated core fits" in fit.warnings[0]


def test_rough_data_get_no_curve_and_lose_no_point():
    table = plain_table(paper_current, noise=0.15)
    fit = only_fit(table)
    assert (fit.model, fit.outliers) == ("points only", ())
    assert "Neither model fits" in fit.warnings[0]
    assert jouletune.solve(table).best.energy_j == pytest.approx(table.energy_j.min())


@pytest.mark.parametrize("seed", range(10))
def test_steps_are_found_without_core_levels_and_never_crossed(seed):
    table = sweep_table(keys=(1.0,), noise=0.005, seed=seed).drop(columns=["core_level", "mcu"])
    fit = jouletune.fit(table)
    assert step_clocks(*fit.fits) == [8, 12, 20]
    assert fit.predict(2.7, [8.5e6, 12.5e6, 20.5e6]).empty
    assert len(fit.predict(2.7, [7.5e6, 13.5e6])) == 2


@pytest.mark.parametrize("noise", [0, 0.005, 0.02])
def test_a_smooth_sweep_shows_no_step_and_no_outlier(noise):
    tables = [plain_table(level_3, noise=noise, seed=seed).assign(variant=f"v{seed}") for seed in range(50)]
    assert sum(bool(fit.steps or fit.outliers) for fit in jouletune.fit(pd.concat(tables)).fits) <= 1


@pytest.mark.parametrize("levels", [True, False])
@pytest.mark.parametrize("factor", [0.3, 0.8, 1.4, 10])
@pytest.mark.parametrize("megahertz", [1, 2, 5, 10, 13, 16, 20, 22, 25])
def test_one_outlier_is_reported_and_does_not_bend_the_fit(megahertz, factor, levels):
    table = sweep_table(keys=(1.0,), noise=0.002).drop(columns=[] if levels else ["core_level"])
    outlier = near(table, megahertz, 2.7)
    spoiled = jouletune.fit(table.assign(energy_j=table.energy_j.where(~outlier, table.energy_j * factor)))
    assert [round(point["frequency_hz"] / 1e6) for point in spoiled.fits[0].outliers] == [megahertz]
    assert "Outlier" in str(spoiled)
    others = table[~outlier & (table.supply_v == 2.7)]
    assert spoiled.predict(2.7, others.frequency_hz).energy_j.tolist() == pytest.approx(
        others.energy_j.tolist(), 0.007
    )


def test_one_outlying_repeat_is_outvoted_and_is_not_the_slowest_input():
    table = sweep_table()
    table.loc[near(table, 16) & (table.repeat == 1), ["energy_j", "duration_s"]] *= 2
    fit = only_fit(table)
    assert (fit.slowest_input, fit.mean_cycles) == pytest.approx((max(KEYS), SIGN_CYCLES))
    assert "Outlying repeat" in fit.warnings[0]


def test_a_slow_input_is_no_outlier_even_without_a_repeat_column():
    table = sweep_table(keys=[0.99] * 9 + [1.09]).drop(columns="repeat")
    assert only_fit(table).slowest_input == pytest.approx(1.09)


def test_missing_and_flagged_repeats_do_not_shift_the_mean_key():
    table = sweep_table()
    table = flag(table, (table.repeat == 2) & (table.frequency_hz > 10e6), "gapped")
    table = table[~((table.repeat == 0) & near(table, 4))]
    fit = jouletune.fit(table)
    assert fit.residuals.cycles.tolist() == pytest.approx([SIGN_CYCLES] * len(fit.residuals))
    assert fit.fits[0].slowest_input == pytest.approx(max(KEYS))


def test_wait_states_are_a_step_in_cycles():
    table = plain_table(
        paper_current, cycles=lambda f: 1e6 * (1 + 0.2 * ((f - 1) // 8)), megahertz=range(1, 25)
    )
    fit = jouletune.fit(table)
    assert step_clocks(*fit.fits) == [8, 16]
    assert fit.predict(3.0, [7.5e6, 12.5e6]).latency_s.tolist() == pytest.approx([1 / 7.5, 1.2 / 12.5])


def test_a_fixed_wait_makes_cycles_grow_with_the_clock():
    found = parameters(*only_fit(plain_table(paper_current, cycles=lambda f: 1e6 + 2e4 * f)).segments)
    assert (found["n0"].value, found["n1"].value) == pytest.approx((1e6, 0.02))


@pytest.mark.parametrize("column", ["mcu", "source", "image", "operation"])
def test_unlike_rows_are_never_pooled(column):
    table = pd.concat(
        [plain_table(paper_current).assign(**{column: name}) for name in ("measured", "published")]
    )
    assert len(jouletune.fit(table).fits) == 2


def test_each_value_of_a_varying_column_is_fitted_apart():
    table = pd.concat(
        [plain_table(paper_current).assign(temperature=degrees, lab="A") for degrees in (25, 85)]
    )
    assert [fit.condition for fit in jouletune.fit(table).fits] == [
        {"temperature": "25"},
        {"temperature": "85"},
    ]
    with pytest.raises(jouletune.InputError, match=r"ignore='taken'.*by='taken'"):
        jouletune.fit(
            table.assign(taken=[f"at {second} s" for second in range(len(table))]), by="temperature"
        )
    assert [fit.by for fit in jouletune.fit(table, by="Temperature").fits] == [
        {"temperature": "25"},
        {"temperature": "85"},
    ]
    assert len(jouletune.fit(table, ignore="temperature").fits) == 1
    with pytest.raises(jouletune.InputError, match="Did you mean 'temperature'"):
        jouletune.fit(table, by="temprature")


def test_readings_of_one_supply_are_one_setting():
    table = plain_table(paper_current)
    table["supply_v"] += np.resize([-0.002, 0.0, 0.003], len(table))
    assert only_fit(table).segments[0].supplies_v == (3.0,)


def test_the_command_prints_parameters_residuals_and_json(tmp_path):
    path = saved(sweep_table(VARIANTS, noise=0.002), tmp_path)
    text = run_cli("fit", path, "--variant", "nistp256-mpy32", "--residuals").stdout
    assert text.startswith("Fitted 1 series (simulated): regulated")
    assert "uA/MHz" in text and "Residuals" in text
    result = run_json("fit", path)
    assert [segment["core_level"] for segment in result["fits"][0]["segments"]] == [0, 1, 2, 3]
    assert len(result["residuals"]) == 3 * 37
