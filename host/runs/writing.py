"""Writes a run so that no stop, however abrupt, loses a row that was reported as stored."""

import errno
import json
import shutil
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any
from uuid import uuid4

import pandas as pd
from filelock import FileLock, SoftFileLock, Timeout

from ..columns import COLUMNS, IMAGE_DIGITS, KEY_COLUMNS, MEAN_CURRENT, Row, Status, WindowKey, window_key
from ..errors import BenchError, InputError
from ..files import drafted, write_whole
from ..version import __version__
from .files import (
    DAMAGED_OUTPUTS,
    DRIFT,
    EXACT,
    FORMAT_VERSION,
    IMAGES,
    LOCK,
    MANIFEST,
    MEASUREMENTS,
    OUTPUTS,
    PENDING,
    Append,
    append_text,
    csv_line,
    is_run,
)
from .identity import check_same_experiment
from .option_columns import OptionColumns
from .plans import has_lifetimes, is_swept, planned_settings
from .reading import Run, read_run, records
from .sharing import keep_private_copy, shareable

_FLAGS = frozenset(Status) - {Status.OK, Status.NO_VALUE}
"""A row with any other status keeps its output, since a user may have typed that status."""
_ROWS_AT_A_TIME = 500
"""A row as a dictionary takes many times the memory that it does in a table."""


def as_table(rows: Iterable[Row]) -> pd.DataFrame:
    """Gives new rows the columns and types that they would have when read from a run."""
    return pd.DataFrame(list(rows), columns=list(COLUMNS)).astype(COLUMNS)


def write_run(
    folder: Path,
    measurements: pd.DataFrame,
    provenance: Mapping[str, object],
    outputs: Sequence[Mapping[str, object]] = (),
) -> None:
    """Writes a whole run at once, into a new or empty folder."""
    with _locked(folder):
        check_new(folder)
        columns = list(dict.fromkeys([*COLUMNS, *measurements.columns]))
        try:
            for name in (EXACT, MEASUREMENTS):
                write_whole(folder / name, _table_lines(columns, measurements))
            if outputs:
                write_whole(folder / OUTPUTS, [json.dumps(output) + "\n" for output in outputs])
            _write_manifest(folder, {**_new_manifest(), **provenance})
        except BaseException:
            for name in (MEASUREMENTS, OUTPUTS):  # alone, they would bar the folder
                (folder / name).unlink(missing_ok=True)
            raise


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    check_usable(folder)
    folder.mkdir(parents=True, exist_ok=True)
    with ExitStack() as held:
        try:
            try:
                held.enter_context(FileLock(folder / LOCK, timeout=0))
            except OSError as error:
                if error.errno not in (errno.ENOLCK, errno.EOPNOTSUPP):
                    raise
                # A network share without locks. This file names its owner, and is void once that has died.
                held.enter_context(SoftFileLock(folder / f"{LOCK}.owner", timeout=0.2))
        except Timeout:
            raise InputError(
                f"Another sweep or import is writing {folder}. Wait for it, or choose a new folder."
            ) from None
        check_usable(folder)
        yield


def check_usable(folder: Path) -> None:
    """Refuses a place where a run would be mixed with, or written over, something else."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file. Give a new folder for the run.")
    if folder.is_dir() and not is_run(folder) and not all(map(_is_disposable, folder.iterdir())):
        raise InputError(f"{folder} holds other files and is not a run. Give a new or empty folder.")


def check_new(folder: Path) -> None:
    """Refuses a place where `write_run` cannot write."""
    check_usable(folder)
    if is_run(folder):
        raise InputError(f"{folder} already holds a run. Choose a new folder.")


def _is_disposable(path: Path) -> bool:
    """Hidden files, and the empty table of a sweep that was killed as it began."""
    if path.name == MEASUREMENTS:
        return path.read_bytes() == csv_line(COLUMNS).encode()
    return path.name.startswith(".")


def _new_manifest() -> dict[str, Any]:
    created = datetime.now(UTC).isoformat(timespec="seconds")
    return {"format_version": FORMAT_VERSION, "jouletune": __version__, "created": created}


def _write_manifest(folder: Path, manifest: Mapping[str, object]) -> None:
    write_whole(folder / MANIFEST, [json.dumps(shareable(manifest, folder), indent=2), "\n"])


def _resumed_manifest(run: Run, provenance: Mapping[str, Any]) -> dict[str, Any]:
    """Returns what the run's description keeps from earlier starts. A run with no row keeps nothing."""
    folder = run.folder
    if not is_swept(run.manifest):
        raise InputError(f"{folder} was not made by a sweep, so it cannot be resumed. Choose a new folder.")
    if run.measurements.empty:
        (folder / DRIFT).unlink(missing_ok=True)
        return {}
    check_same_experiment(run, provenance["identity"], provenance.get("defaults", {}))
    planned = set(map(_setting_key, records(planned_settings(run.manifest, run.measurements).dropna())))
    for row in records(run.measurements[KEY_COLUMNS[:-1]].drop_duplicates()):
        if planned and _setting_key(row) not in planned:
            raise InputError(
                f"{folder / MEASUREMENTS} has a row that this sweep does not make: {row['variant']} at "
                f"{row['supply_v']:g} V and {row['frequency_hz']:.0f} Hz. Remove it, or choose a new folder."
            )
    return run.manifest


def _setting_key(row: Row) -> tuple[object, ...]:
    return window_key({**row, "operation": "", "repeat": 0})


def _rows(table: pd.DataFrame) -> Iterator[Row]:
    for first in range(0, len(table), _ROWS_AT_A_TIME):
        yield from records(table.iloc[first : first + _ROWS_AT_A_TIME])


def _table_lines(columns: list[str], table: pd.DataFrame) -> Iterator[str]:
    yield csv_line(columns)
    for row in _rows(table):
        yield csv_line(row.get(name) for name in columns)


class RunWriter:
    """A sweep's sole hold on a run folder. Use `RunWriter.open`."""

    def __init__(self, folder: Path, manifest: dict[str, Any], append: Append) -> None:
        self.folder = folder
        self.manifest = manifest
        """What run.json holds, before paths and secrets are taken out. `record` changes both."""
        self.stored: dict[WindowKey, str] = {}
        """The status of each window that the run holds, while it is open."""
        self.warnings: dict[str, None] = {}
        """Those of the new rows, each once. run.json gets them as the writer closes."""
        self._append = append
        self._labels: Mapping[str, object] = manifest.get("labels", {})
        self._options: OptionColumns = manifest.get("options", {})
        self._figures = [MEAN_CURRENT] if has_lifetimes(manifest) else []
        self._columns = list(COLUMNS)
        self.table_is_held = False
        self.table = pd.DataFrame()
        """The whole run, once the writer has closed."""

    @classmethod
    @contextmanager
    def open(
        cls,
        folder: Path,
        provenance: Mapping[str, Any],
        append: Append = append_text,
    ) -> Iterator["RunWriter"]:
        """Starts the run, or resumes it if its `identity` is that of `provenance`."""
        with _locked(folder):
            if is_run(folder):
                run = read_run(folder)
                earlier, table = _resumed_manifest(run, provenance), run.measurements
                del run
            else:
                earlier, table = {}, as_table([])
                write_whole(folder / MEASUREMENTS, [csv_line(COLUMNS)])
            # Written at every start, since the project may have moved.
            manifest = {**_new_manifest(), "id": uuid4().hex, **earlier, **provenance}
            manifest.pop("defaults", None)
            _write_manifest(folder, manifest)
            keep_private_copy(str(manifest["id"]), manifest.get("config", {}))
            writer = cls(folder, manifest, append)
            writer._tidy(table)
            del table  # a long sweep does not hold its rows
            yield writer
            if writer.warnings:
                writer.record(warnings=list(writer.warnings))
            writer.stored.clear()  # makes room for the table
            writer.table = writer._tidy(read_run(folder).measurements)
            writer.stored.clear()

    def keep_image(self, path: Path, sha256: str) -> None:
        """Copies an image that the rows name into the run."""
        copy = self.folder / IMAGES / f"{sha256[:IMAGE_DIGITS]}{path.suffix}"
        with self._reporting_failure():
            if not copy.exists():
                write_whole(copy, path.read_bytes())

    def record(self, **entries: object) -> None:
        """Puts these entries into run.json."""
        self.manifest |= entries
        with self._reporting_failure():
            _write_manifest(self.folder, self.manifest)

    def add(self, row: Row, output: Mapping[str, object] | None, warnings: Iterable[str]) -> None:
        """Stores a row, after its output: an output without a row is dropped on resuming."""
        options = {name: values.get(row["variant"]) for name, values in self._options.items()}
        line = csv_line(map({**row, **options, **self._labels}.get, self._columns))
        with self._reporting_failure():
            if output is not None:
                self._append(self.folder / OUTPUTS, json.dumps(output) + "\n")
            # A row that replaces an earlier one waits beside the table too, so that the table never has both.
            if self.table_is_held or window_key(row) in self.stored:
                self._append_with_heading(PENDING, self._columns, line)
            else:
                try:
                    self._append(self.folder / MEASUREMENTS, line)
                except PermissionError:
                    self.table_is_held = True
                    self._append_with_heading(PENDING, self._columns, line)
                else:
                    append_text(self.folder / EXACT, line)
        self.stored[window_key(row)] = row["status"]
        self.warnings |= dict.fromkeys(warnings)

    def add_reference(self, reading: Row) -> None:
        with self._reporting_failure(), suppress(PermissionError):
            self._append_with_heading(DRIFT, list(reading), csv_line(reading.values()))

    def _append_with_heading(self, name: str, columns: list[str], line: str) -> None:
        if not (self.folder / name).exists():
            write_whole(self.folder / name, [csv_line(columns)])
        self._append(self.folder / name, line)

    @contextmanager
    def _reporting_failure(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise BenchError(
                f"Cannot write to {self.folder}: {error.strerror}. The rows so far are safe. "
                "Make room or close the program that holds it, then run the same command to go on."
            ) from None

    def _tidy(self, table: pd.DataFrame) -> pd.DataFrame:
        """Drops torn lines, merges pending rows and sorts, so that a resumed run equals an unbroken one."""
        *first, last = COLUMNS  # the last shows whether a line was cut short
        self._columns = list(
            dict.fromkeys([*first, *self._figures, *self._options, *self._labels, last, *table.columns])
        )
        keys = [window_key(row) for row in _rows(table[KEY_COLUMNS])]
        order = sorted(range(len(keys)), key=keys.__getitem__)
        self.stored = dict(zip(keys, table["status"], strict=True))
        table = table.iloc[order].reset_index(drop=True)
        with self._reporting_failure():
            write_whole(self.folder / OUTPUTS, self._outputs_of_good_rows())
            write_whole(self.folder / EXACT, _table_lines(self._columns, table))
            try:
                with drafted(self.folder / MEASUREMENTS) as draft:
                    shutil.copyfile(self.folder / EXACT, draft)
            except PermissionError:
                self.table_is_held = True
                write_whole(self.folder / PENDING, _table_lines(self._columns, table))
            else:
                self.table_is_held = False
                (self.folder / PENDING).unlink(missing_ok=True)
            with suppress(FileNotFoundError, PermissionError):
                references = (self.folder / DRIFT).read_bytes()
                write_whole(self.folder / DRIFT, references[: references.rfind(b"\n") + 1])
        return table

    def _outputs_of_good_rows(self) -> Iterator[str]:
        """Yields the last output of each `ok` row, in the rows' order, and holds only where each starts."""
        starts = dict.fromkeys(sorted(key for key, status in self.stored.items() if status not in _FLAGS), -1)
        with suppress(FileNotFoundError), (self.folder / OUTPUTS).open("rb") as file:
            for line in file:
                try:
                    if (key := window_key(json.loads(line.decode("utf-8-sig")))) in starts:
                        starts[key] = file.tell() - len(line)
                except (ValueError, KeyError, TypeError, OverflowError, RecursionError):
                    # A stop tears only the last line. Anything else was edited, and is the user's to mend.
                    if line.strip() and (line.endswith(b"\n") or b"\r" in line):
                        with (self.folder / DAMAGED_OUTPUTS).open("ab") as aside:
                            aside.write(line)
            for start in (start for start in starts.values() if start >= 0):
                file.seek(start)
                yield file.readline().decode("utf-8-sig").rstrip("\r\n") + "\n"
