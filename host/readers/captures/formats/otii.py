"""Qoitech's Otii: a folder with a file for each channel, or one file with a wall-clock column."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from ....errors import InputError
from ....options import option
from ....tuning.arrays import Floats
from ..columns import Column, described_columns
from ..head import Source
from ..model import Capture, Kind, SampleBlock, Timing
from ..options import CaptureOptions
from ..text_capture import text_capture
from ..times import time_column

# 'Main current - Arc.csv': only the name says what the values are.
_FILE_NAME = re.compile(r"(?P<channel>(?:main|adc|sense[-+]?) \w+|gpi ?\d)(?: - (?P<device>.+))?\.csv", re.I)
# The same, as people shorten it. Other meters' files have these names too, so the headings must agree.
_SHORT_NAME = re.compile(
    r"(?P<channel>(?:main_?)?(?:current|voltage|power))(?: - (?P<device>.+))?\.csv", re.I
)
_KINDS = {
    "main current": (Kind.CURRENT, "A"),
    "main voltage": (Kind.SUPPLY, "V"),
    "main power": (Kind.POWER, "W"),
    "adc current": (Kind.CURRENT, "A"),
}


def is_recording(folder: Path) -> bool:
    return any(map(_channel_in_name, folder.iterdir()))


def is_channel_file(path: Path) -> bool:
    head = Source(path, CaptureOptions()).head if path.is_file() and path.suffix.lower() == ".csv" else None
    return head is not None and [name.lower() for name in head.headings] == ["timestamp", "value"]


def _channel_in_name(path: Path) -> re.Match[str] | None:
    short = _SHORT_NAME.fullmatch(path.name)
    return _FILE_NAME.fullmatch(path.name) or (short if short and is_channel_file(path) else None)


def open_otii(source: Source) -> Capture | None:
    path = source.path
    if path.is_dir():
        return _open_channels(source, path, None)
    head = source.head
    names = [name.lower() for name in head.headings] if head else []
    if head and any(re.search(r"wall.clock.time|^(arc|ace) main ", name) for name in names):
        columns = described_columns(head, head.headings)
        time = time_column(head, columns)
        return replace(text_capture(head, time, columns, Timing.FREE), averaged=True)
    if names[:2] != ["timestamp", "value"]:
        return None
    if named := _FILE_NAME.fullmatch(path.name) if source.options.units else _channel_in_name(path):
        return _open_channels(source, path.parent, named)
    if source.options.units or source.options.format:
        return None
    raise InputError(
        f"{path} looks like an Otii channel, but only its first name, such as 'Main current - Arc.csv', says "
        "which. Restore the name. For a current in amperes, you can also give "
        f"{option('units', {'time': 's', 'value': 'A'})}."
    )


def _open_channels(source: Source, folder: Path, chosen: re.Match[str] | None) -> Capture | None:
    """Opens a folder's channel files as one capture. A `chosen` file brings the others of its device."""
    files = [named for path in sorted(folder.iterdir()) if (named := _channel_in_name(path))]
    files = [named for named in files if chosen is None or named["device"] == chosen["device"]]
    # The first current is the default, so the file that was named goes first, then the main output.
    files.sort(
        key=lambda named: (chosen is None or named[0] != chosen[0], named[0][:3].lower() in ("adc", "sen"))
    )
    several = len({named["device"] for named in files}) > 1
    channels = {}
    for named in files:
        name, channel = named[0][:-4] if several else named["channel"], named["channel"].lower()
        if _SHORT_NAME.fullmatch(named[0]):
            channel = "main " + channel.removeprefix("main").lstrip("_")
        other = (Kind.VOLTAGE, "V") if channel.endswith("voltage") else (Kind.OTHER, "")
        kind, unit = _KINDS.get(channel, (Kind.LOGIC, "") if channel.startswith("gpi") else other)
        if head := Source(folder / named[0], source.options).head:
            time, values = Column("time", 0, unit="s"), Column(name, 1, kind, unit)
            channels[name] = text_capture(head, time, [values], Timing.FIXED_RATE)
    if not channels:
        return None
    kinds = {name: capture.channels[name] for name, capture in channels.items()}
    currents = [name for name, kind in kinds.items() if kind is Kind.CURRENT]
    main = currents[0] if currents and not several else None
    return Capture(kinds, partial(_read_aligned, channels), Timing.FREE, averaged=True, main_current=main)


def _read_aligned(channels: Mapping[str, Capture], names: Sequence[str]) -> Iterator[SampleBlock]:
    """Reads the channels on the times of the first one."""
    leader, *others = names or list(channels)[:1]
    followers = {name: _Follower(name, channels[name]) for name in others}
    for block in channels[leader].read([leader]):
        if len(block.time):
            aligned = {name: follower.values_at(block.time) for name, follower in followers.items()}
            yield replace(block, values={**block.values, **aligned})


class _Follower:
    """A channel with times of its own. Each value holds until the next."""

    def __init__(self, name: str, capture: Capture) -> None:
        self._name = name
        self._is_logic = capture.channels[name] is Kind.LOGIC
        self._blocks = capture.read([name])
        self._time: Floats = np.empty(0)
        self._values: Floats = np.empty(0)
        self._last_step = 0.0

    def values_at(self, time: Floats) -> Floats:
        """The values that hold at these times, which go on from those of the last call."""
        while (not len(self._time) or self._time[-1] <= time[-1]) and (block := next(self._blocks, None)):
            self._time = np.concatenate((self._time, block.time))
            self._values = np.concatenate((self._values, block.values[self._name]))
        if not len(self._time):
            return np.full(len(time), np.nan)
        if len(self._time) > 1:
            self._last_step = self._time[-1] - self._time[-2]
        places = np.maximum(np.searchsorted(self._time, time, side="right") - 1, 0)
        values = self._values[places]
        if not self._is_logic and self._last_step:  # a logic file lists only changes; others must keep up
            values[time > self._time[-1] + 2 * self._last_step] = np.nan
        self._time, self._values = self._time[places[-1] :], self._values[places[-1] :]
        return values
