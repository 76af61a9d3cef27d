"""Random tables that no curve fits well. The brute force knows only their rows, and none of the tuner."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
from scipy.stats import t as student_t

from jouletune.mcu import Mcu
from jouletune.tuning.question import Margins, Question
from jouletune.tuning.series import Dataset
from jouletune.tuning.solver import answer_question, find_design_space

TOLERANCE = 1e-3
MEGAHERTZ = (1, 2, 3, 4, 6, 8, 10, 12, 16, 20, 24)


@dataclass(frozen=True)
class Measured:
    """A setting: its means and its highest window, each on its worst board."""

    energy: float
    latency: float
    most_energy: float
    most_latency: float


def random_problem(random):
    """The dataset, the chip's listed clocks, each setting, the keys' bound, and the dearest board."""
    megahertz = np.sort(random.choice(MEGAHERTZ, random.choice([3, 4, 5, 5, 9]), replace=False))
    kind = random.choice(["listed", "continuous", "unknown"])
    listed = [f for f in MEGAHERTZ if f == megahertz[0] or random.random() < 0.7]
    supplies = random.choice([1.8, 2.4, 3.6], random.integers(1, 3), replace=False)
    boards = dict(zip("ABC", random.uniform(0.9, 1.2, random.integers(1, 4)), strict=False))
    keys = random.uniform(0.98, 1.02, random.integers(3, 6))
    keys /= keys.mean()
    static, exponent = random.uniform(0.05, 1), random.choice([0, 1, -0.7])
    # Up to 2% of roughness, and perhaps one clock that is far dearer, cheaper or slower than the rest.
    roughness = 1 + random.uniform(-0.02, 0.02, len(megahertz)) * (len(megahertz) < 6)
    waits = np.ones(len(megahertz))
    if random.random() < 0.5:
        factor = random.choice([0.7, 1.25, 2])
        (waits if factor > 1 and random.random() < 0.5 else roughness)[random.integers(len(waits))] *= factor
    rows, measured = [], {}
    for supply in supplies.tolist():
        for f, rough, wait in zip(megahertz.tolist(), roughness, waits, strict=True):
            amps, latency = (static + 0.2 * f + 0.004 * f**2) * rough * supply**exponent * 1e-3, wait / f
            rows += [
                (board, supply, f * 1e6, repeat, latency * key, supply * amps * gain * latency * key)
                for board, gain in boards.items()
                for repeat, key in enumerate(keys)
            ]
            energy = supply * amps * max(boards.values()) * latency
            measured[supply, f * 1e6] = Measured(energy, latency, energy * keys.max(), latency * keys.max())
    columns = ["board", "supply_v", "frequency_hz", "repeat", "duration_s", "energy_j"]
    table = pd.DataFrame(rows, columns=columns).assign(mcu="chip", source="measured", status="ok")
    clock = {"choices": [{"frequency": f * 1e6} for f in listed]} if kind == "listed" else {}
    levels = [{"limits": [{"supply": 1.8, "frequency": 24e6}]}]
    chips = (
        {} if kind == "unknown" else {"chip": Mcu(name="chip", max_supply=3.6, levels=levels, clock=clock)}
    )
    made = {f * 1e6 for f in listed} if kind == "listed" else None
    reach = student_t.ppf(0.99, len(keys) - 1) * keys.std(ddof=1) * np.sqrt(1 + 1 / len(keys))
    return Dataset(table, chips), made, measured, 1 + reach, max(boards, key=boards.get)


@pytest.mark.long_but("0")
@pytest.mark.parametrize("first_seed", range(0, 400, 100))
def test_no_answer_is_dearer_than_a_measured_point_nor_bounded_below_one(first_seed):
    outcomes = set()
    for seed in range(first_seed, first_seed + 100):
        random = np.random.default_rng(seed)
        dataset, made, measured, key_bound, worst_board = random_problem(random)
        margins = Margins(enabled=bool(seed % 2))
        factor = key_bound if margins.enabled else 1
        model = list(measured.values())[random.integers(len(measured))]
        limits = {"deadline": model.latency * factor, "energy": model.energy * factor}
        limits = {name: value * random.choice([0.9, 1.005, 1.2]) for name, value in limits.items()}
        answer = answer_question(find_design_space(dataset, Question(limits=limits, margins=margins)))
        outcomes.add(answer.feasible)
        meeting = [
            point.energy
            for (_, clock), point in measured.items()
            if (made is None or clock in made)
            and point.energy * factor <= limits["energy"]
            and point.latency * factor <= limits["deadline"]
        ]
        assert answer.feasible or not meeting, seed
        if not (best := answer.best):
            continue

        assert best.energy_j <= min(meeting, default=np.inf) * (1 + TOLERANCE), seed
        assert best.energy_j <= best.energy_bound_j <= limits["energy"] * (1 + 1e-9), seed
        assert best.latency_s <= best.latency_bound_s <= limits["deadline"] * (1 + 1e-9), seed
        assert best.power_w <= best.power_bound_w, seed
        assert best.condition in ({"board": worst_board}, {}), seed
        clocks = [clock for supply, clock in measured if supply == best.supply_v]
        assert min(clocks) <= best.frequency_hz <= max(clocks), seed
        if point := measured.get((best.supply_v, best.frequency_hz)):
            assert (best.energy_j, best.latency_s) == pytest.approx((point.energy, point.latency)), seed
            if margins.enabled:
                assert best.energy_bound_j >= max(point.most_energy, point.energy * factor * 0.9999), seed
                assert best.latency_bound_s >= max(point.most_latency, point.latency * factor * 0.9999), seed
        if made:
            ends = {
                clock for span in answer.ranges for clock in (span.min_frequency_hz, span.max_frequency_hz)
            }
            assert {best.frequency_hz, *ends} <= made | set(clocks), seed
    assert outcomes == {True, False}
