"""A bench as a row producer. It takes the points in batches: in turn, or side by side on copies of itself."""

from collections.abc import Iterator, Sequence
from concurrent.futures import Executor
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby
from typing import Any

from ..columns import FIRMWARE_FAILURES, Status
from ..errors import BenchError
from ..options import option
from ..protocol.link import Doubt
from .bench import Bench, open_bench
from .calibrating import load_calibration
from .config import Config
from .drift import DriftWatch, References
from .metrology.calibration import Calibration
from .plan import Plan, Point, Skipped
from .preview import preview
from .producer import DriftReading, PointResult, Preview, StoreResult
from .programs import Program
from .provenance import describe
from .station import Station
from .workers import run_tasks

MAX_FAILURES_IN_A_ROW = 6
"""Each after its retries. So many say that the bench is broken, not the settings."""
_BENCH_FAILURES = (Status.NO_ANSWER, Status.NO_TRIGGER, Status.NO_CURRENT, Status.CUT_OFF)
_MIN_WINDOWS_FOR_DRIFT = 10
_MAX_BATCH_FOR_A_COPY = 500
_WINDOWS_WORTH_A_PROCESS = 400
"""They take about as long as a new process needs to start and to simulate each window afresh."""
_WINDOWS_LIKE_A_BATCH = 12
"""A batch has a new input, so its first windows are simulated, where later ones are only replayed."""


@dataclass(frozen=True)
class Batch:
    """Points of one program, by supply. It can be sent to another process."""

    config: Config
    program: Program
    calibration: Calibration | None
    points: list[Point]
    references: dict[float, Point]
    retry_option: str
    """As the sweep's caller spells it, which another process cannot know."""
    earlier_a: References

    def measure_on(self, bench: Bench, watch: DriftWatch | None) -> Iterator[PointResult | DriftReading]:
        station = Station(bench, self.program, self.config, self.calibration)
        try:
            station.load()
        except Doubt as doubt:
            if doubt.status not in FIRMWARE_FAILURES:
                raise
            yield from (station.result(point, doubt) for point in self.points)
            return
        every, failures = self.config.bench.reference_every, 0
        for supply_v, group in groupby(self.points, lambda point: point.setting.supply_v):
            reference = self.references[supply_v]
            for index, point in enumerate(group):
                if watch and index % every == 0:
                    yield from _read_drift(station, bench, reference, watch)
                for result in station.measure(point):
                    yield replace(result, row=watch.add_row(result.row)) if watch else result
                failures = failures + 1 if result.row["status"] in _BENCH_FAILURES else 0
                if failures == MAX_FAILURES_IN_A_ROW:
                    raise BenchError(
                        f"{failures} windows in a row failed. {result.problem} "
                        f"Then run the sweep again with {self.retry_option}."
                    )
            if watch:
                yield from _read_drift(station, bench, reference, watch)

    def measure_on_a_copy(self) -> Iterator[PointResult | DriftReading]:
        watch = DriftWatch(self.earlier_a) if _can_drift(self.config, self.points) else None
        with open_bench(self.config, self.program.mcu.max_supply, str(self.points[0].key)) as bench:
            yield from self.measure_on(bench, watch)


def _can_drift(config: Config, points: Sequence[Point]) -> bool:
    return bool(config.bench.reference_every) and len(points) >= _MIN_WINDOWS_FOR_DRIFT


def _read_drift(
    station: Station, bench: Bench, point: Point, watch: DriftWatch
) -> Iterator[PointResult | DriftReading]:
    # The sweep's own rows show what is wrong with the bench.
    with suppress(Doubt):
        energy = station.window(point).energy
        row = point.columns() | {"bench_time_s": round(bench.clock.now(), 3), "current_a": energy.current_a}
        yield DriftReading(row, watch.add_reading(point, energy))
    yield from station.take_failures()


class BenchProducer:
    """A `RowProducer`. Copies of its bench run on the `executor`, or else on this machine's cores.

    `earlier_a` is what the reference points drew when the run was begun, if that was at an earlier start.
    """

    def __init__(
        self, plan: Plan, executor: Executor | None = None, earlier_a: References | None = None
    ) -> None:
        self.points: Sequence[Point] = plan.points
        self.skipped: Sequence[Skipped] = plan.skipped
        self._plan = plan
        self._executor = executor
        self._references = _reference_points(plan)
        self._earlier_a = earlier_a or {}
        self._watch: DriftWatch | None = None

    @cached_property
    def _calibration(self) -> Calibration | None:
        return load_calibration(self._plan.config.bench)

    def preview(self) -> Preview:
        return preview(self._plan)

    def describe(self) -> dict[str, Any]:
        return describe(self._plan, self._calibration)

    def produce(self, points: Sequence[Point], store: StoreResult) -> None:
        if self._plan.config.bench.traits.can_be_copied:
            self._side_by_side(points, store)
            return
        if _can_drift(self._plan.config, self.points):
            self._watch = self._watch or DriftWatch(self._earlier_a)
        with open_bench(self._plan.config, self._plan.max_supply_v) as bench:
            for _, group in groupby(points, lambda point: point.variant):
                for result in self._batch(list(group)).measure_on(bench, self._watch):
                    store(result)

    def _side_by_side(self, points: Sequence[Point], store: StoreResult) -> None:
        """Gives each copy one program and one input, so that only one process simulates each window."""
        groups: dict[tuple[int, str], list[Point]] = {}
        for point in points:
            groups.setdefault((point.repeat, point.variant), []).append(point)
        batches = [
            self._batch(group[first : first + _MAX_BATCH_FOR_A_COPY])
            for group in groups.values()
            for first in range(0, len(group), _MAX_BATCH_FOR_A_COPY)
        ]
        # The longest first, so that no core is left alone with one at the end.
        batches.sort(key=lambda batch: (batch.points[0].repeat, -batch.program.cycle_bound))
        tasks = [batch.measure_on_a_copy for batch in batches]
        work = len(points) + _WINDOWS_LIKE_A_BATCH * len(tasks)
        run_tasks(tasks, store, self._executor, most_helpers=work // _WINDOWS_WORTH_A_PROCESS)

    def _batch(self, points: list[Point]) -> Batch:
        name, retry = points[0].variant, option("retry_flagged", True)
        return Batch(
            self._plan.config,
            self._plan.programs[name],
            self._calibration,
            points,
            self._references[name],
            retry,
            self._earlier_a,
        )


def _reference_points(plan: Plan) -> dict[str, dict[float, Point]]:
    """Picks the first operation at the middle clock, for each program and supply."""
    references: dict[str, dict[float, Point]] = {name: {} for name in plan.programs}
    for (name, supply_v), group in groupby(
        plan.points, lambda point: (point.variant, point.setting.supply_v)
    ):
        operation = plan.programs[name].steady_operation
        settings = [point.setting for point in group if point.operation == operation]
        references[name][supply_v] = Point(name, operation, settings[len(settings) // 2], 0)
    return references
