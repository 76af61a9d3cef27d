"""Measures a chip's instruction timings and currents with its calibration image, beside the simulator's."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date
from typing import get_args

import pandas as pd

from ..document import Displayed
from ..errors import InputError
from ..mcu import Mcu, Setting
from ..mcu.corrected_file import with_active_currents, with_origin
from ..mcu.currents import ACTIVE, ActiveCurrent, ActivePoint, Memory
from ..mcu.left_on import PLATFORM, modules_a, named_states
from ..toolchain import list_variants
from .bench import open_bench
from .calibrating import load_calibration
from .config import BenchSettings, Config
from .plan import Point
from .preparing import prepare_programs, select_variants
from .programs import Program
from .station import Station

# The image's operations: an empty loop, loops of one instruction each, and loops that draw a steady current.
_EMPTY, _ONE_CYCLE, _CURRENT = "empty", "mov-register", "current-"
_SAME_CYCLES = 0.05


@dataclass(frozen=True)
class ChipCalibration(Displayed):
    source: str
    timings: pd.DataFrame
    """instruction, cycles, simulated_cycles, agrees."""
    currents: pd.DataFrame
    """code, core_level, supply_v, frequency_hz, current_a, simulated_a."""
    mcu: Mcu
    """The description with the measured currents in place of the data sheet's."""


def calibrate_chip(config: Config, mcu: Mcu) -> ChipCalibration:
    name = f"{mcu.name}-calibration"
    if name not in (variant.name for variant in list_variants(config.sweep.workloads)):
        raise InputError(f"The {mcu.name} has no calibration image. Write a variant called {name}.")
    supplies = [table.supply for table in mcu.active]
    only_the_image = {"variants": [name], "images": [], "options": {}, "operations": [], "calls": 1}
    config = config.model_copy(
        update={"sweep": config.sweep.model_copy(update=only_the_image | {"supply": supplies})}
    )
    (program,) = prepare_programs(config, select_variants(config.sweep))
    with _station(config.model_copy(update={"bench": BenchSettings()}), program) as simulator:
        simulated = _timings(simulator, program)
        # Where counts have a price, no one table says what the loops should draw.
        is_counted = any(table.count for table in mcu.active)
        expected_a = [row["current_a"] for row in _currents(simulator, program)] if is_counted else None
    with _station(config, program) as station:
        timings = pd.DataFrame({"cycles": _timings(station, program), "simulated_cycles": simulated})
        currents = pd.DataFrame(_currents(station, program))
    if expected_a:
        currents["simulated_a"] = pd.Series(expected_a)
    timings["agrees"] = (timings["cycles"] - timings["simulated_cycles"]).abs() < _SAME_CYCLES
    timings = timings.rename_axis("instruction").reset_index()
    source = config.bench.traits.source
    return ChipCalibration(source, timings, currents, _corrected(mcu, timings, currents, source))


@contextmanager
def _station(config: Config, program: Program) -> Iterator[Station]:
    calibration = load_calibration(config.bench)
    with open_bench(config, program.mcu.max_supply) as bench:
        station = Station(bench, program, config, calibration)
        station.load()
        yield station


def _timings(station: Station, program: Program) -> dict[str, float]:
    """Times each instruction against a one-cycle one, so that an error of the clock cancels."""
    table = program.mcu.active[0]
    setting = _setting(program.mcu, table, table.points[0])
    durations_s = {
        operation: station.window(Point(program.name, operation, setting, 0)).energy.duration_s
        for operation in program.operations
        if not operation.startswith(_CURRENT)
    }
    loop_s = durations_s.pop(_EMPTY)
    cycle_s = durations_s[_ONE_CYCLE] - loop_s
    return {name: round((duration_s - loop_s) / cycle_s, 2) for name, duration_s in durations_s.items()}


def _currents(station: Station, program: Program) -> Iterator[dict[str, object]]:
    """Measures the current at each entry of the data sheet. A loop with no table goes with flash's."""
    mcu = program.mcu
    codes = [name.removeprefix(_CURRENT) for name in program.operations if name.startswith(_CURRENT)]
    for table in (table for table in mcu.active if not table.count):
        for code in (code for code in codes if _memory_of(code) == table.memory):
            for entry in table.points:
                setting = _setting(mcu, table, entry)
                yield {
                    "code": code,
                    "core_level": table.level,
                    "supply_v": table.supply,
                    "frequency_hz": setting.frequency_hz,
                    "current_a": station.window(
                        Point(program.name, _CURRENT + code, setting, 0)
                    ).energy.current_a,
                    "simulated_a": table.typical_a(setting.frequency_hz)
                    + _platform_a(mcu, table.supply, setting.frequency_hz, table.level),
                }


def _platform_a(mcu: Mcu, supply_v: float, frequency_hz: float, level: int | None) -> float:
    """What the platform's modules add to a window. No table holds it."""
    states = named_states(mcu, [PLATFORM], ACTIVE, frequency_hz)
    return sum(modules_a(mcu, states, ACTIVE, supply_v, frequency_hz, level).values())


def _memory_of(code: str) -> str:
    return code if code in get_args(Memory) else "flash"


def _setting(mcu: Mcu, table: ActiveCurrent, entry: ActivePoint) -> Setting:
    """Returns the entry's setting at the table's core level, even where a lower one would do."""
    clock = mcu.clock.nearest(entry.frequency, mcu.level(table.level).max_frequency_hz(table.supply))
    if clock is None:
        raise InputError(f"The {mcu.name} cannot run at {table.supply} V. Mend its [[active]] table.")
    return mcu.setting_at(table.supply, table.level, clock)


def _corrected(mcu: Mcu, timings: pd.DataFrame, currents: pd.DataFrame, source: str) -> Mcu:
    # The chip's clock is near an entry's, not at it, so the ratio carries over and not the current itself.
    in_tables = currents[currents["code"].isin(get_args(Memory))]

    def current_a(table: ActiveCurrent, entry: ActivePoint) -> float:
        """By the nearest window. Rows of a count, and a memory with no loop, follow flash."""
        rows = (
            in_tables[in_tables["core_level"].isin([table.level])] if table.level is not None else in_tables
        )
        own = rows[rows["code"] == table.memory]
        nearest = min(
            (rows[rows["code"] == "flash"] if own.empty else own).to_dict("records"),
            key=lambda row: (abs(row["supply_v"] - table.supply), abs(row["frequency_hz"] - entry.frequency)),
        )
        apart_a = _platform_a(mcu, nearest["supply_v"], nearest["frequency_hz"], table.level)
        return float(entry.typical * (nearest["current_a"] - apart_a) / (nearest["simulated_a"] - apart_a))

    corrected = with_active_currents(mcu, current_a)
    remarks = [
        f"On this chip {row.instruction} takes {row.cycles:g} cycles; "
        f"the simulator counts {row.simulated_cycles:g}."
        for row in timings[~timings["agrees"]].itertuples()
    ]
    origin = f"{len(in_tables)} {source} windows of `calibrate --chip` on {date.today()}"
    return with_origin(corrected, origin).model_copy(update={"unconfirmed": (*mcu.unconfirmed, *remarks)})
