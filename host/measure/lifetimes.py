"""A row producer for `[sweep] lifetime`: each point's mean current over whole periods, beside its windows."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import pandas as pd

from ..columns import LIFETIME, Status
from ..errors import InputError
from ..mcu import find_mcu
from ..protocol.link import Doubt
from ..sim.gaps import MissingPart
from .config import Config
from .plan import Plan, Point, Skipped
from .producer import PointResult, Preview, RowProducer, StoreResult, label_columns
from .programs import Program
from .workers import run_tasks

Simulate = Callable[[Program, float, Config], PointResult]
"""Gives a program's figures at a supply. It raises Doubt if the firmware fails, and can be pickled."""


@dataclass(frozen=True)
class LifetimeSimulation:
    """How a life is simulated, which `sources` knows and the bench does not."""

    simulate: Simulate
    default_span_s: float


def without_lifetimes(plan: Plan) -> Plan:
    return replace(plan, points=[point for point in plan.points if point.operation != LIFETIME])


class LifetimeProducer:
    """A `RowProducer`. It hands the points that are windows to `windows`."""

    def __init__(
        self, plan: Plan, windows: RowProducer, simulation: LifetimeSimulation, executor: Executor | None
    ) -> None:
        self.points: Sequence[Point] = plan.points
        self.skipped: Sequence[Skipped] = plan.skipped
        self._plan, self._windows, self._simulation, self._executor = plan, windows, simulation, executor

    def describe(self) -> dict[str, Any]:
        return self._windows.describe()

    def preview(self) -> Preview:
        span_s = self._plan.config.sweep.duration or self._simulation.default_span_s
        own = pd.DataFrame([point.columns() for point in self.points if point.operation == LIFETIME])
        preview = Preview(own.assign(bench_time_s=span_s), self._plan.skipped, span_s * len(own), "simulated")
        if not self._windows.points:
            return preview
        windows = self._windows.preview()
        return replace(
            preview,
            points=pd.concat([windows.points, preview.points], ignore_index=True),
            bench_time_s=windows.bench_time_s + preview.bench_time_s,
        )

    def produce(self, points: Sequence[Point], store: StoreResult) -> None:
        if windows := [point for point in points if point.operation != LIFETIME]:
            self._windows.produce(windows, store)
        plan = self._plan
        tasks = [
            partial(_result, self._simulation.simulate, plan.programs[point.variant], point, plan.config)
            for point in points
            if point.operation == LIFETIME
        ]
        # Starting a process takes longer than a short span does.
        run_tasks(tasks, store, self._executor, most_helpers=0 if plan.config.sweep.duration else len(tasks))


def _result(simulate: Simulate, program: Program, point: Point, config: Config) -> Iterator[PointResult]:
    labels = label_columns(program, point, config.bench.traits.source)
    if chip := config.bench.virtual.chip:
        program = replace(program, mcu=find_mcu(chip))
    try:
        result = simulate(program, point.setting.supply_v, config)
    except MissingPart:
        raise
    except (Doubt, InputError) as refusal:
        status = getattr(refusal, "status", Status.NO_VALUE)
        yield PointResult(labels | {"status": status.value}, problem=str(refusal))
    else:
        caveats = program.mcu.caveats  # which are the chip's, and no one variant's
        warnings = [text if text in caveats else f"{program.name}: {text}" for text in result.warnings]
        yield replace(
            result,
            row=labels | result.row,
            output=point.columns() | (result.output or {}),
            warnings=[*program.warnings, *warnings],
        )
