"""Nordic's Power Profiler Kit II, as its Power Profiler app saves it: CSV, and .ppk2 archives."""

import json
import re
import zipfile
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

import numpy as np

from ....errors import InputError
from ....text.cells import Cell, tidy
from ....text.numbers import CellError
from ...tables.workbook import ZIP_MAGIC
from ..archives import MAX_METADATA_BYTES, MAX_UNPACKED_BYTES, ZIP_ERRORS, damaged_archive
from ..columns import Column, described_columns
from ..head import Head, Source
from ..model import BLOCK_SAMPLES, BOTH_LEVELS, Capture, Kind, SampleBlock, Timing
from ..text_capture import text_capture
from ..times import time_column
from .ppk2_samples import CURRENT, as_measured

# Deflate reaches about 1000 to 1 on constant samples, and a meter's noise stays far below that.
MAX_EXPANSION = 200
_ANY_EXPANSION_BELOW_BYTES = 200 * 10**6

_LOGIC = [f"D{bit}" for bit in range(8)]
_FRAME = np.dtype([("microamps", "<f4"), ("bits", ">u2")])
_LEVEL_OF_BITS = np.array([np.nan, 0.0, 1.0, BOTH_LEVELS])
_LEVEL_OF_CHARACTER = {"-": np.nan, "0": 0.0, "1": 1.0, "X": BOTH_LEVELS}


def open_csv(head: Head) -> Capture | None:
    names = [name.replace(" ", "").replace("μ", "u").lower() for name in head.headings]
    own = {"timestamp(ms)", "current(ua)", "d0-d7", *map(str.lower, _LOGIC)}
    if "current(ua)" not in names or len(own.intersection(names)) < min(2, len(names)):
        return None
    described = described_columns(head, head.headings)
    time = time_column(head, described)
    columns = [Column(CURRENT, names.index("current(ua)"), Kind.CURRENT, "uA")]
    columns += [column for column in described if names[column.index] not in own]  # added by the user
    for bit, name in enumerate(_LOGIC):
        if name.lower() in names:
            columns.append(Column(name, names.index(name.lower()), Kind.LOGIC))
        elif "d0-d7" in names:
            columns.append(Column(name, names.index("d0-d7"), Kind.LOGIC, parse=partial(_level, bit=bit)))
    return as_measured(text_capture(head, time, columns, Timing.FIXED_RATE), is_rounded=True)


def _level(cell: Cell, bit: int) -> float:
    # D0 comes first. A spreadsheet takes the cell for a number and drops its leading zeros.
    levels = tidy(cell).upper().zfill(8)
    if not re.fullmatch(r"[-01X]{8}", levels):
        raise CellError(f"{tidy(cell)[:40]!r} is not eight logic levels. Export the capture again")
    return _LEVEL_OF_CHARACTER[levels[bit]]


def open_archive(source: Source) -> Capture | None:
    path = source.path
    if not source.start.startswith(ZIP_MAGIC):
        return None
    try:
        with zipfile.ZipFile(path) as archive:
            if "session.raw" not in archive.namelist():
                return None
            _refuse_endless(path, archive.getinfo("session.raw"))
            with archive.open("metadata.json") as file:
                stated = json.loads(file.read(MAX_METADATA_BYTES))["metadata"]["samplesPerSecond"]
        rate = source.options.rate or float(stated)
        if not 0 < rate < np.inf:
            raise ValueError(f"its sample rate is {stated}")
    except InputError:
        raise
    except (*ZIP_ERRORS, KeyError, TypeError, ValueError) as error:
        raise damaged_archive(path, error) from None
    channels = {CURRENT: Kind.CURRENT} | dict.fromkeys(_LOGIC, Kind.LOGIC)
    return as_measured(Capture(channels, partial(_read_frames, path, rate)), is_rounded=False)


def _refuse_endless(path: Path, session: zipfile.ZipInfo) -> None:
    """Refuses an archive that would unpack past the limit.

    zipfile never delivers more than the stated size.
    """
    limit = min(MAX_UNPACKED_BYTES, max(_ANY_EXPANSION_BELOW_BYTES, MAX_EXPANSION * path.stat().st_size))
    if session.file_size > limit:
        raise InputError(
            f"{path} unpacks to {session.file_size / 1e6:,.0f} MB. The limit is {MAX_EXPANSION} times the "
            f"archive's size, and {MAX_UNPACKED_BYTES // 10**9} GB. Export the part that you need as CSV."
        )


def _read_frames(path: Path, rate: float, names: Sequence[str]) -> Iterator[SampleBlock]:
    try:
        with zipfile.ZipFile(path) as archive, archive.open("session.raw") as file:
            total, done = archive.getinfo("session.raw").file_size // _FRAME.itemsize, 0
            while len(content := file.read(BLOCK_SAMPLES * _FRAME.itemsize)) >= _FRAME.itemsize:
                frames = np.frombuffer(content, _FRAME, len(content) // _FRAME.itemsize)
                values = {
                    name: frames["microamps"].astype(np.float64) / 1e6
                    if name == CURRENT
                    else _LEVEL_OF_BITS[frames["bits"] >> 2 * _LOGIC.index(name) & 3]
                    for name in names
                }
                time = np.arange(done, done + len(frames), dtype=np.float64) / rate
                done += len(frames)
                yield SampleBlock(time, values, done / total)
    except ZIP_ERRORS as error:
        raise damaged_archive(path, error) from None
