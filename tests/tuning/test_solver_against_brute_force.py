"""Random chips, curves, failures and limits. The brute force knows the true curves, and none of the tuner."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import t as student_t

from jouletune.mcu import Mcu
from jouletune.tuning.question import Question
from jouletune.tuning.series import Dataset
from jouletune.tuning.solver import answer_question, find_design_space

REFERENCE_HZ = 250_000
TOLERANCE = 1e-3


@dataclass(frozen=True)
class Truth:
    variant: str
    supply: float
    clock: float
    energy: float
    latency: float
    slowest: float
    security: int
    flash: int

    def meets(self, limits, slack):
        needs = {
            "energy": self.energy * self.slowest,
            "deadline": self.latency * self.slowest,
            "power": self.energy / self.latency,
        }
        return (
            all(needs[name] <= limits[name] * slack for name in needs.keys() & limits.keys())
            and self.supply == limits.get("supply", self.supply)
            and self.security >= limits.get("security", 0)
            and self.flash <= limits.get("flash", np.inf)
        )


def key_bound(keys):
    if len(keys) == 1:
        return 1.0
    return 1 + student_t.ppf(0.99, len(keys) - 1) * keys.std(ddof=1) * np.sqrt(1 + 1 / len(keys))


def random_problem(random):
    """The table, the chip if it is known, and every setting that may be shipped."""
    tops = np.cumsum(random.integers(6, 10, random.integers(1, 4)))
    lowest_supplies = [1.8, 2.2, 2.6][: len(tops)]
    kind = random.choice(["multiplied", "listed", "unknown", "unknown, no levels"])
    known, has_levels = "unknown" not in kind, "no levels" not in kind
    listed = sorted({*range(4, 4 * tops[-1] + 1, 4), *random.integers(4, 4 * tops[-1], 12).tolist()})
    quarters = {"multiplied": range(4, 4 * tops[-1] + 1), "listed": listed}.get(
        kind, range(4, 4 * tops[-1] + 1, 4)
    )
    exponent = random.choice([0, 0, 0.8, -0.7])
    rows, truths = [], []
    for variant in "abc"[: random.integers(1, 4)]:
        cycles, keys = random.uniform(1e6, 3e6), random.uniform(0.95, 1.05, random.integers(1, 4))
        keys /= keys.mean()
        sizes = {
            "security_bits": int(random.choice([80, 128])),
            "flash_bytes": int(random.integers(1e4, 3e4)),
        }
        # The static term makes energy fall with the clock and the square makes it rise; steps go either way.
        static, linear, square = random.uniform(0.05, 1.0), random.uniform(0.1, 0.3), random.uniform(0, 0.01)
        gains = np.cumprod(random.choice([0.85, 1.12, 1.25], len(tops)))
        waits = 1 + 0.15 * np.arange(len(tops)) * random.integers(0, 2)
        for supply in sorted(random.choice([2.0, 2.4, 3.0], random.integers(1, 3), replace=False).tolist()):
            failed = int(random.integers(1, tops[-1] + 1)) if random.random() < 0.5 else -9
            for quarter in quarters:
                f, level = quarter / 4, int(np.searchsorted(tops, quarter / 4))
                amps = (static + linear * f + square * f**2) * gains[level] * supply**exponent * 1e-3
                latency = cycles * waits[level] / (f * 1e6)
                energy = supply * amps * latency
                legal = not known or supply >= lowest_supplies[level]
                covered = f >= (tops[level - 1] if level else 0) + 1 and abs(f - failed) >= 1
                if legal and covered:
                    truths.append(
                        Truth(variant, supply, f * 1e6, energy, latency, key_bound(keys), *sizes.values())
                    )
                if quarter % 4:
                    continue
                place = {"variant": variant, "supply_v": supply, "frequency_hz": f * 1e6} | sizes
                place |= {"core_level": level} if has_levels else {}
                for repeat, key in enumerate(keys):
                    window = {"status": "ok", "energy_j": energy * key, "duration_s": latency * key}
                    rows.append(
                        place | {"repeat": repeat} | ({"status": "brown-out"} if f == failed else window)
                    )
    levels = [
        {"level": level, "limits": [{"supply": supply, "frequency": float(top) * 1e6}]}
        for level, (supply, top) in enumerate(zip(lowest_supplies, tops, strict=True))
    ]
    choices = {"choices": [{"frequency": quarter * REFERENCE_HZ} for quarter in listed]}
    clock = choices if kind == "listed" else {"reference": REFERENCE_HZ}
    chips = {"chip": Mcu(name="chip", max_supply=3.6, levels=levels, clock=clock)} if known else {}
    return Dataset(pd.DataFrame(rows).assign(mcu="chip", source="measured"), chips), truths


def random_limits(random, truths):
    model = truths[random.integers(len(truths))]
    limits = {
        "energy": model.energy * random.uniform(0.7, 1.3),
        "deadline": model.latency * random.uniform(0.6, 1.5),
        "power": model.energy / model.latency * random.uniform(0.7, 1.4),
    }
    limits = {name: value for name, value in limits.items() if random.random() < 0.5}
    others = {"supply": model.supply, "security": 128, "flash": 22_000}
    return limits | {name: value for name, value in others.items() if random.random() < 0.2}


@pytest.mark.long_but("0")
@pytest.mark.parametrize("first_seed", range(0, 1000, 100))
def test_the_solver_agrees_with_brute_force(first_seed):
    outcomes = set()
    for seed in range(first_seed, first_seed + 100):
        random = np.random.default_rng(seed)
        dataset, truths = random_problem(random)
        question = Question(limits=random_limits(random, truths))
        space = find_design_space(dataset, question)
        answer = answer_question(space)
        outcomes.add(answer.feasible)
        surely, barely = (
            [truth for truth in truths if truth.meets(question.limits, slack)]
            for slack in (1 - TOLERANCE, 1 + TOLERANCE)
        )
        assert bool(surely) <= answer.feasible <= bool(barely), seed
        for change in answer.relaxations:
            relaxed = question.limits | {change.limit: change.needed}
            assert any(truth.meets(relaxed, 1 + TOLERANCE) for truth in truths), seed
            assert replace(space, question=Question(limits=relaxed)).feasible().any(), seed
            if change.limit in ("energy", "deadline", "power"):
                tighter = relaxed | {change.limit: change.needed * (1 - TOLERANCE)}
                assert not any(truth.meets(tighter, 1 - TOLERANCE) for truth in truths), seed
        if not answer.feasible:
            continue

        best = answer.best
        chosen = [
            t
            for t in barely
            if (t.variant, t.supply, t.clock) == (best.variant, best.supply_v, best.frequency_hz)
        ]
        assert chosen, f"seed {seed}: the answer is illegal, failed, beyond the data or over a limit"
        by_latency = "deadline" not in question.limits and question.limits.keys() & {"energy", "power"}
        costs = [truth.latency if by_latency else truth.energy for truth in (chosen[0], *surely)]
        assert costs[0] <= min(costs) * (1 + TOLERANCE), seed
        assert (best.energy_j, best.latency_s) == pytest.approx(
            (chosen[0].energy, chosen[0].latency), TOLERANCE
        ), seed

        in_ranges = {
            truth
            for span in answer.ranges
            for truth in truths
            if (span.variant, span.supply_v) == (truth.variant, truth.supply)
            and span.min_frequency_hz <= truth.clock <= span.max_frequency_hz
        }
        assert set(surely) <= in_ranges <= set(barely), seed
        energy, latency = answer.pareto.energy_j.to_numpy(), answer.pareto.latency_s.to_numpy()
        assert (np.diff(energy) < 0).all() and (np.diff(latency) > 0).all(), seed
        for truth in surely:
            assert (np.maximum(energy / truth.energy, latency / truth.latency) <= 1 + TOLERANCE).any(), seed
    assert outcomes == {True, False}
