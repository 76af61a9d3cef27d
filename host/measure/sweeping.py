"""Fills a run from a row producer: what is left to measure, storing it, and the summary."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from ..columns import FIRMWARE_FAILURES, TARGET_FAILURES, Status, WindowKey, window_key
from ..document import Displayed
from ..readers.run_rows import chips_of_run
from ..runs import RunWriter, read_run
from ..runs.drift import read_drift
from ..runs.files import DRIFT
from ..runs.plans import describe_plan
from ..tuning.adaptive import next_settings
from .inputs import further_inputs
from .plan import Point, Skipped
from .producer import DriftReading, PointResult, RowProducer
from .programs import Unbuilt

Progress = Callable[[int, int], None]

DRIFT_WARNING = 0.005


@dataclass(frozen=True)
class Failure:
    """The windows of one operation in which the firmware computed wrongly, crashed or hung."""

    variant: str
    operation: str
    status: str
    windows: int
    supply_v: float
    """With `frequency_hz` and `repeat`, the first of them."""
    frequency_hz: float
    repeat: int
    cause: str


@dataclass(frozen=True)
class SweepResult(Displayed):
    folder: Path
    source: str
    measurements: pd.DataFrame
    """The whole run, with the rows of earlier starts."""
    measured: int
    """How many of them are new."""
    flagged: dict[str, int]
    problems: dict[str, str]
    """For each status that a new row got, its cause and remedy."""
    retries: int
    skipped: list[Skipped]
    drift: float | None
    """The widest spread of a repeated reference point, as a share of its current."""
    warnings: list[str]
    failures: list[Failure]
    unbuilt: Sequence[Unbuilt] = ()

    def __fspath__(self) -> str:
        """The result stands for its folder wherever a run is asked for."""
        return str(self.folder)


class Sweep:
    """Measures and stores the points that a run lacks.

    `inputs` says how many inputs each variant runs, where its points hold only the first.
    """

    def __init__(
        self,
        producer: RowProducer,
        writer: RunWriter,
        progress: Progress | None,
        inputs: Mapping[str, int] | None = None,
    ) -> None:
        self._producer = producer
        self._writer = writer
        self._progress = progress
        self._inputs = inputs or {}
        self._measured: set[WindowKey] = set()
        self._retries = 0
        self._problems: dict[str, str] = {}
        self._causes: dict[str, str] = dict(writer.manifest.get("causes") or {})
        self._warnings: dict[str, list[str]] = dict(writer.manifest.get("variant_warnings") or {})
        writer.record(plan=describe_plan((point.columns() for point in producer.points), self._inputs))

    def measure_all(self, *, retry_flagged: bool) -> None:
        self._measure(self._producer.points, retry_flagged=retry_flagged)
        self._measure_inputs(retry_flagged=retry_flagged)

    def search(self, limits: Mapping[str, float], *, retry_flagged: bool) -> None:
        """Measures, round by round, only the settings that could be the best within the limits."""
        settings: dict[tuple[object, ...], list[Point]] = {}
        for point in self._producer.points:
            settings.setdefault(point.place, []).append(point)
        # A setting that an earlier start left half done would look measured to the search.
        begun = {key[:-1] for key in self._writer.stored}
        unfinished = [point for setting, points in settings.items() if setting in begun for point in points]
        self._measure(unfinished, retry_flagged=retry_flagged)

        repeats = list(settings.values())
        candidates = pd.DataFrame([first.columns() for first, *_ in repeats]).drop(columns="repeat")
        mcus = {mcu.name: mcu for mcu in chips_of_run(read_run(self._writer.folder)).values()}
        while True:
            self._measure_inputs(retry_flagged=retry_flagged)
            run = read_run(self._writer.folder)
            chosen = next_settings(candidates, run.measurements, limits, mcus).index
            if not self._measure([point for index in chosen for point in repeats[index]]):
                self._writer.record(
                    searches=[*(each for each in run.searches if each != limits), dict(limits)]
                )
                return

    def _measure_inputs(self, *, retry_flagged: bool) -> None:
        while self._inputs:
            table = read_run(self._writer.folder).measurements
            wanted = further_inputs(self._producer.points, table, self._inputs)
            if not self._measure(wanted, retry_flagged=retry_flagged):
                return

    def _measure(self, wanted: Sequence[Point], *, retry_flagged: bool = False) -> bool:
        """Stores a row for each of these points that the run lacks. Returns whether there were any."""
        points = [point for point in wanted if self._is_due(point.key, retry_flagged)]
        waiting, total = {point.key for point in points}, len(self._measured) + len(points)

        def store(result: PointResult | DriftReading) -> None:
            if isinstance(result, DriftReading):
                self._store_drift(result)
                return
            self._store(result)
            waiting.discard(window_key(result.row))
            if self._progress:
                self._progress(total - len(waiting), total)

        if points:
            self._producer.produce(points, store)
        return bool(points)

    def _is_due(self, key: WindowKey, retry_flagged: bool) -> bool:
        if key not in self._writer.stored:
            return True
        is_settled = key in self._measured or self._writer.stored[key] in (Status.OK, *TARGET_FAILURES)
        return retry_flagged and not is_settled

    def _store(self, result: PointResult) -> None:
        row, key = result.row, window_key(result.row)
        self._retries += result.retries
        earlier = self._writer.stored.get(key)
        if earlier in TARGET_FAILURES:
            return  # met in a pilot or a reference window, and no later success takes it back
        if earlier == Status.OK and row["status"] not in (Status.OK, *TARGET_FAILURES):
            return  # the bench's trouble in a pilot says nothing against a row that was measured well
        name = _failure_name(row["variant"], row["operation"], row["status"])
        if result.problem and row["status"] in FIRMWARE_FAILURES and name not in self._causes:
            self._causes[name] = result.problem
            self._writer.record(causes=self._causes)
        self._keep_warnings(row["variant"], result.warnings)
        self._writer.add(row, result.output, result.warnings)
        self._measured.add(key)
        if result.problem:
            self._problems.setdefault(row["status"], result.problem)

    def _keep_warnings(self, variant: str, warnings: Sequence[str]) -> None:
        """Records them before their row, so that no answer uses the one without the other."""
        known = self._warnings.get(variant, [])
        if set(warnings).difference(known):
            self._warnings[variant] = sorted({*known, *warnings})
            self._writer.record(variant_warnings=dict(sorted(self._warnings.items())))

    def _store_drift(self, reading: DriftReading) -> None:
        self._writer.add_reference(reading.row)
        for row in reading.amended:
            if self._writer.stored.get(window_key(row)) == Status.OK:
                self._writer.add(row, None, ())

    def result(self) -> SweepResult:
        """Sums the run up, once its writer is closed."""
        folder, table = self._writer.folder, self._writer.table
        statuses = Counter(table["status"])
        del statuses[Status.OK]
        drift, warnings = read_drift(folder), list(self._writer.warnings)
        if drift is not None and drift > DRIFT_WARNING:
            warnings.append(
                f"The bench drifted, and the rows' uncertainty holds that; see {DRIFT}. For closer figures, "
                "let it warm up, calibrate, and sweep again."
            )
        if self._writer.table_is_held:
            warnings.append(
                "Another program holds the table. Close it and run the sweep again to merge the rows."
            )
        return SweepResult(
            folder=folder,
            source=self._writer.manifest["source"],
            measurements=table,
            measured=len(self._measured),
            flagged=dict(statuses.most_common()),
            problems=self._problems,
            retries=self._retries,
            skipped=list(self._producer.skipped),
            drift=drift,
            warnings=warnings,
            failures=list(self._failures(table)),
        )

    def _failures(self, table: pd.DataFrame) -> Iterator[Failure]:
        failed = table[table["status"].isin(FIRMWARE_FAILURES)]
        for _, rows in failed.groupby(["variant", "operation", "status"]):
            (first,) = rows.head(1).to_dict("records")
            names = first["variant"], first["operation"], first["status"]
            place = first["supply_v"], first["frequency_hz"], first["repeat"]
            yield Failure(*names, len(rows), *place, self._causes.get(_failure_name(*names), ""))


def _failure_name(variant: str, operation: str, status: str) -> str:
    return f"{status} in {operation} of {variant}"
