"""sigrok (PulseView, sigrok-cli) and its fork DSView: CSV, and sigrok's .sr sessions."""

import configparser
import math
import re
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from ....errors import InputError
from ....tuning.arrays import Floats
from ....units import parse_quantity, unit_scale
from ...tables.workbook import ZIP_MAGIC
from ..archives import MAX_METADATA_BYTES, MAX_UNPACKED_BYTES, ZIP_ERRORS, damaged_archive
from ..columns import Column, holds_logic, kind_of_unit
from ..head import Head, Source
from ..model import BLOCK_SAMPLES, Capture, Kind, SampleBlock, Timing
from ..text_capture import text_capture
from ..times import Rate, first_numbers

_TIME_LABEL = re.compile(r"time ?(?:\((\w+)\))?|samples|(\w*seconds)", re.IGNORECASE)
_STATED_RATE = re.compile(r"sample ?rate: (\d[\d.]*(?: ?[kMG]?Hz)?)", re.IGNORECASE)


def open_csv(head: Head) -> Capture | None:
    if "libsigrok" not in head.text:
        return None
    labels = [] if re.match(r";|,|#|META ", ",".join(head.preamble[-1])) else head.preamble[-1]
    listed = re.search(r"Channels \(\d+/\d+\):(.*)", head.text, re.IGNORECASE)
    names = [name.strip() for name in listed[1].split(",") if name.strip()] if listed else []
    stated = _STATED_RATE.findall(head.text)
    rate = head.options.rate or (parse_quantity(stated[-1], "Hz") if stated else 0)

    # Beside the channels, there may be a time first and the analyser's own trigger last.
    label = _TIME_LABEL.fullmatch(labels[0]) if labels else None
    has_time = bool(label) if labels else head.width > len(names) > 0 and not holds_logic(head.column(0))
    time: Column | Rate | None = Rate(1 / rate) if rate else None
    if has_time:
        time = _time_column(head, (label[1] or label[2] or label[0]).lower() if label else "time", rate)
    # Labels are units by default ('logic', 'V'), so the comment names the channels better.
    offset = 1 if has_time else 0
    labels = labels[offset:] + [""] * head.width
    names = names or [
        f"D{at}" if labels[at] in ("logic", "") else labels[at] for at in range(head.width - offset)
    ]
    columns = [
        _column(head, name, index + offset, label)
        for index, (name, label) in enumerate(zip(names, labels, strict=False))
    ]
    is_sampled = not has_time and any(column.kind is not Kind.LOGIC for column in columns)
    if isinstance(time, Rate):  # it holds a given rate already
        head = replace(head, options=replace(head.options, rate=None))
    capture = text_capture(head, time, columns, Timing.FIXED_RATE if is_sampled else Timing.TRANSITIONS)
    return replace(capture, read=lambda names: map(_with_junk_marked, capture.read(names)))


def _with_junk_marked(block: SampleBlock) -> SampleBlock:
    """Marks absurdly small values as clipped.

    With logic beside it, libsigrok 0.5.2 can print stray memory as an analog channel: 4.5e-41.
    """
    values = {name: np.where((x != 0) & (abs(x) < 1e-30), np.inf, x) for name, x in block.values.items()}
    return replace(block, values=values)


def _time_column(head: Head, label: str, rate: float) -> Column | Rate:
    scale = unit_scale(label, "s")
    if label == "samples" and rate:
        return Rate(1 / rate, index=0)
    if not rate or "libsigrok4DSL" in head.text:
        return Column("time", 0, unit=label if scale else "")
    # Under `Time`, the unit is the first of s, ms, us and so on that is no longer than a sample.
    scale = scale or 1000.0 ** -math.ceil(math.log10(rate) / 3 - 1e-9)
    # Up to 0.5, libsigrok adds up a period that it has cut to whole units, and begins at one period.
    tick, times = math.floor(1 / (rate * scale) + 1e-9), first_numbers(head, 0)
    if re.search(r"libsigrok 0\.[0-5]\b", head.text) and tick and not (times % tick).any():
        return Rate(1 / (rate * tick), start=-1 / rate if times[0] else 0, index=0)
    return Rate(scale, index=0)


def _column(head: Head, name: str, index: int, label: str) -> Column:
    unit = "" if label == name else label
    if bracketed := re.fullmatch(r"(.+?) ?\(Unit: ?(\w+)\)", label):  # DSView's scope
        name, unit = bracketed.groups()
    if kind := kind_of_unit(unit):
        return Column(name, index, kind, unit)
    return Column(name, index, Kind.LOGIC if holds_logic(head.column(index)) else Kind.VOLTAGE)


@dataclass(frozen=True)
class _Track:
    """Where a session keeps one channel: in these members, as floats or as a bit of each sample."""

    members: list[str]
    sample_bytes: int
    bit: int | None = None


def open_session(source: Source) -> Capture | None:
    path = source.path
    if not source.start.startswith(ZIP_MAGIC):
        return None
    try:
        with zipfile.ZipFile(path) as archive:
            if not {"version", "metadata"} <= set(archive.namelist()):
                return None
            sizes = {member.filename: member.file_size for member in archive.infolist()}
            with archive.open("metadata") as file:
                metadata = configparser.ConfigParser(interpolation=None)
                metadata.read_string(file.read(MAX_METADATA_BYTES).decode())
        device = metadata["device 1"]
        rate = source.options.rate or parse_quantity(device["samplerate"], "Hz")
        tracks = _tracks(device, list(sizes))
        if not tracks or not rate > 0:
            raise ValueError("it has no channel, or no sample rate")
    except (*ZIP_ERRORS, configparser.Error, KeyError, ValueError) as error:
        raise damaged_archive(path, error) from None
    if sum(sizes.values()) > MAX_UNPACKED_BYTES:
        raise InputError(
            f"{path} unpacks to over {MAX_UNPACKED_BYTES // 10**9} GB. Save the part that you need."
        )
    # A session keeps no units. Its analog channels are volts, as an analyser's or a scope's are.
    kinds = {name: Kind.VOLTAGE if track.bit is None else Kind.LOGIC for name, track in tracks.items()}
    timing = Timing.FIXED_RATE if Kind.VOLTAGE in kinds.values() else Timing.TRANSITIONS
    return Capture(kinds, partial(_read_session, path, rate, tracks), timing, numbered_inputs=True)


def _tracks(device: Mapping[str, str], members: list[str]) -> dict[str, _Track]:
    def numbered(stem: str) -> list[str]:
        found = [name for name in members if re.fullmatch(rf"{re.escape(stem)}(-\d+)?", name)]
        return sorted(found, key=lambda name: (len(name), name))

    tracks = {}
    for key, name in device.items():
        if analog := re.fullmatch(r"analog(\d+)", key):
            tracks[name] = _Track(numbered(f"analog-1-{analog[1]}"), 4)
        elif probe := re.fullmatch(r"probe(\d+)", key):
            size, bit = int(device["unitsize"]), int(probe[1]) - 1
            if not 0 <= bit < 8 * size <= 512:
                raise ValueError(f"{key} is not among {size} bytes")
            tracks[name] = _Track(numbered(device["capturefile"]), size, bit)
    return tracks


def _read_session(
    path: Path, rate: float, tracks: Mapping[str, _Track], names: Sequence[str]
) -> Iterator[SampleBlock]:
    read = [tracks[name] for name in names or list(tracks)[:1]]
    try:
        with zipfile.ZipFile(path) as archive:
            total = sum(archive.getinfo(name).file_size for name in read[0].members) // read[0].sample_bytes
            done = 0
            for parts in zip(*(_values(archive, track) for track in read), strict=False):
                count = min(map(len, parts))
                time = np.arange(done, done + count, dtype=np.float64) / rate
                done += count
                values = {name: part[:count] for name, part in zip(names, parts, strict=False)}
                yield SampleBlock(time, values, done / max(total, 1))
    except ZIP_ERRORS as error:
        raise damaged_archive(path, error) from None


def _values(archive: zipfile.ZipFile, track: _Track) -> Iterator[Floats]:
    """Yields a channel's values in blocks of one length, however the members divide them."""

    def decoded(content: bytes) -> Floats:
        count = len(content) // track.sample_bytes
        if track.bit is None:
            return np.frombuffer(content, "<f4", count).astype(np.float64)
        own_bytes = np.frombuffer(content, np.uint8)[track.bit // 8 :: track.sample_bytes][:count]
        return (own_bytes >> track.bit % 8 & 1).astype(np.float64)

    block_bytes, content = BLOCK_SAMPLES * track.sample_bytes, b""
    for member in track.members:
        with archive.open(member) as file:
            while more := file.read(block_bytes - len(content)):
                content += more
                if len(content) == block_bytes:
                    yield decoded(content)
                    content = b""
    yield decoded(content)
