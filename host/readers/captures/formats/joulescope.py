"""Joulescope: the CSV files of its UI, of its logging example and of pyjls."""

import math
import re
from dataclasses import replace

from ....errors import InputError
from ....options import option
from ..alignment import with_means_before
from ..columns import Column
from ..head import Head
from ..model import Capture, Kind, Timing
from ..text_capture import text_capture
from ..times import Rate

_SIGNALS = {
    "current": (Kind.CURRENT, "A"),
    "i": (Kind.CURRENT, "A"),
    "voltage": (Kind.SUPPLY, "V"),
    "v": (Kind.SUPPLY, "V"),
    "power": (Kind.POWER, "W"),
    "p": (Kind.POWER, "W"),
    "energy": (Kind.OWN_TOTAL, "J"),
}
_LOGIC = re.compile(r"gpi.*|trigger_in|[0-3t]")
_STATISTICS = {"current", "voltage", "power", "charge", "energy"}
_LOGGED = ["time", "current", "voltage", "power", "charge", "energy", "current_min", "current_max"]


def kind_and_unit(name: str) -> tuple[Kind, str]:
    signal = name.rpartition(".")[2].lower()
    return _SIGNALS.get(signal, (Kind.LOGIC if _LOGIC.fullmatch(signal) else Kind.OTHER, ""))


def open_csv(head: Head) -> Capture | None:
    if not head.headings:
        return None
    names = [name.lower() for name in head.headings]
    is_commented = any(
        cells[0].startswith("#") and names[-1] in map(str.lower, cells) for cells in head.preamble
    )
    is_statistics = set(names) >= _STATISTICS
    is_view = names[0] in ("time", "timestamp") and any(
        "." in name and kind_and_unit(name)[0] is not Kind.OTHER for name in names
    )
    if not (is_commented and (is_statistics or is_view)) and names[: len(_LOGGED)] != _LOGGED:
        return None
    columns = [Column(name, index, *kind_and_unit(name)) for index, name in enumerate(head.headings)]
    time = next((replace(c, unit="s") for c in columns if c.name.lower() in ("time", "timestamp")), None)
    # Times have few digits, so their steps look uneven in a long recording.
    if is_statistics:
        return with_means_before(text_capture(head, time, columns, Timing.FREE))
    if names[0] == "timestamp":
        capture = _from_pyjls(head, columns)
    else:
        capture = text_capture(head, time, columns, Timing.FREE)
    coarse = "These rows are averages for display, so edges are coarse. The JLS file has the samples."
    return replace(capture, averaged=True, notes=[coarse])


def _from_pyjls(head: Head, columns: list[Column]) -> Capture:
    """Reads what `pyjls csv` wrote, on corrected times.

    It spreads its times over the whole recording, but averages whole numbers of samples.
    """
    rate = head.options.rate
    if rate is None:
        raise InputError(
            f"{head.path} is from `pyjls csv`, whose times can be up to twice too long. Import the JLS file "
            f"itself, or give the rate at which that was recorded with {option('rate')}."
        )
    head = replace(head, options=replace(head.options, rate=None))
    rows, end_s = 0, 0.0
    for block in text_capture(head, replace(columns[0], unit="s"), columns, Timing.TRANSITIONS).read([]):
        rows, end_s = rows + len(block.time), block.time.max(initial=end_s)
    samples = math.ceil(min((end_s - 0.5e-6) * rate - 1e-3, 2.0**63))  # the times have six decimals
    if 0 < rows < samples and (samples + 1) % rows == 0:
        # Older releases leave out the last sample, and so average one fewer in every row.
        raise InputError(
            f"{head.path} is from `pyjls csv`, and its rows are the means of {samples // rows} or "
            f"{samples // rows + 1} samples, by the release of pyjls. Import the JLS file itself."
        )
    return text_capture(head, Rate(max(samples // max(rows, 1), 1) / rate), columns[1:], Timing.FREE)
