"""How well `correct` predicts currents that it never saw: on seeded virtual boards, and on published ones.

Usage: python benchmarks/corrected_boards.py [BOARDS]
"""

import random
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import tomli_w

import jouletune
from jouletune.mcu import Mcu, find_mcu
from jouletune.mcu.allowance import active_allowance
from jouletune.mcu.readings import CurrentReading, priced
from jouletune.measure.config import load_config
from jouletune.measure.plan import make_plan
from jouletune.measure.station import Station
from jouletune.measure.virtual.bench import VirtualBench
from jouletune.resources import resource_folder

CHIP = find_mcu("msp430f5438a")
THREE_HZ = [1e6, 8e6, 25e6]
FIVE_HZ = [1e6, 8e6, 12e6, 20e6, 25e6]
SETTINGS = [CHIP.setting(3.0, hz) for hz in (0.25e6, 0.5e6, *np.arange(1, 26) * 1e6)]

# Mane and Schaumont, "Energy-Architecture Tuning for ECC-based RFID tags": see docs/studies/paper.md.
MANE = pd.DataFrame(
    {"supply_v": [2.0, 2.7, 2.7], "frequency_hz": [3e6, 9e6, 14e6], "current_a": [1.26e-3, 2.81e-3, 4.15e-3]}
)
# Westphal's thesis, aco401/task_characterization_model_for_performance_control: medians of 69 programs.
WESTPHAL = pd.DataFrame(
    {
        "supply_v": 3.3,
        "frequency_hz": [13.33e6, 26.67e6, 40e6, 53.33e6, 80e6, 13.33e6],
        "core_level": [2, 2, 2, 2, 2, 1],
        "current_a": [3.02e-3, 5.33e-3, 7.52e-3, 9.75e-3, 14.23e-3, 2.27e-3],
    }
)


def hidden_board(rng: random.Random) -> Mcu:
    """A factor over the range of published boards, and an offset of up to 0.7 mA."""
    factor, offset_a = rng.uniform(0.8, 1.7), rng.uniform(0, 0.7e-3)
    tables = CHIP.model_dump(mode="json", exclude_none=True)
    for point in (point for table in tables["active"] for point in table["points"]):
        point["typical"] = factor * point["typical"] + offset_a
        point.pop("maximum", None)
    return Mcu.model_validate(tables)


def currents_a(mcu: Mcu) -> np.ndarray:
    return np.array([mcu.active_current_a(3.0, each.frequency_hz, each.core_level) for each in SETTINGS])


def on_the_virtual_bench(boards: int) -> np.ndarray:
    """Each board's worst error over all settings, from three windows that the virtual bench measured."""
    workload = str(resource_folder("firmware") / "templates" / "checksum")
    sweep = {"workloads": workload, "supply": 3.0, "frequency": THREE_HZ, "repeats": 1}
    plan, worst = make_plan(load_config({"sweep": sweep})), []
    (program,) = plan.programs.values()
    with tempfile.TemporaryDirectory() as folder:
        for seed in range(boards):
            board, path = hidden_board(random.Random(seed)), Path(folder) / f"{seed}.toml"
            path.write_text(tomli_w.dumps(board.model_dump(mode="json", exclude_none=True)), encoding="utf-8")
            config = load_config({"sweep": sweep, "bench": {"virtual": {"chip": str(path)}}})
            station = Station(VirtualBench(config.bench, seed), program, config, None)
            station.load()
            rows = pd.DataFrame([station.measure(point)[-1].row for point in plan.points])
            readings = rows[["supply_v", "frequency_hz", "energy_j", "duration_s", "pin_v", "status"]]
            corrected = jouletune.correct(readings, CHIP).mcu
            worst.append(np.abs(currents_a(corrected) / currents_a(board) - 1).max())
    return np.array(worst)


def with_a_multimeter(boards: int, clocks_hz: list[float], scatter: float) -> pd.DataFrame:
    """Readings with a shared gain error of up to 1%, and a normal scatter of their own."""
    rows = []
    for seed in range(boards):
        rng = random.Random(seed)
        board, gain = hidden_board(rng), rng.uniform(0.99, 1.01)
        read = [CHIP.setting(3.0, hz) for hz in clocks_hz]
        amps = [board.active_current_a(3.0, each.frequency_hz, each.core_level) for each in read]
        table = {
            "supply_v": 3.0,
            "frequency_hz": [each.frequency_hz for each in read],
            "current_a": [each * gain * rng.gauss(1, scatter) for each in amps],
        }
        corrected = jouletune.correct(pd.DataFrame(table), CHIP, accuracy="1 %").mcu
        factors = np.array([active_allowance(corrected, each.core_level).factor for each in SETTINGS])
        predicted, true = currents_a(corrected), currents_a(board)
        fresh = true * [rng.gauss(1, scatter) for _ in SETTINGS]
        worst = np.abs(predicted / true - 1).max()
        rows.append({"worst": worst, "allowance": factors[0], "held": (fresh <= predicted * factors).mean()})
    return pd.DataFrame(rows)


def westphal_errors() -> pd.Series:
    """Corrects from the lowest, middle and highest clock at 1.2 V, and predicts the rest."""
    corrected = jouletune.correct(WESTPHAL.iloc[[0, 2, 4]], "stm32l476").mcu
    others = WESTPHAL.iloc[[1, 3, 5]]
    predicted = [
        priced(corrected, CurrentReading("", supply_v, clock_hz, read_a, core_level=level)).typical_a
        for supply_v, clock_hz, level, read_a in others.itertuples(index=False)
    ]
    return predicted / others["current_a"] - 1


def main(boards: int) -> None:
    worst = on_the_virtual_bench(boards)
    print(f"Virtual bench, {boards} boards: {(worst <= 0.03).sum()} within 3%, worst {worst.max():.2%}")
    for clocks_hz in (THREE_HZ, FIVE_HZ):
        for scatter in (0.005, 0.03):
            rows = with_a_multimeter(boards, clocks_hz, scatter)
            print(
                f"Multimeter, {len(clocks_hz)} readings, scatter {scatter:.1%}: {(rows.worst <= 0.03).sum()} "
                f"within 3%, worst {rows.worst.max():.1%}; median allowance at level 0 "
                f"{rows.allowance.median():.2f}; bounds held for {rows.held.mean():.1%} of fresh readings"
            )
    print(jouletune.correct(MANE, CHIP), jouletune.correct(WESTPHAL, "stm32l476"), sep="\n\n")
    print(jouletune.correct(WESTPHAL.iloc[[0, 2, 4]], "stm32l476").lines)
    print(WESTPHAL.assign(error=westphal_errors()).dropna())


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 100)
