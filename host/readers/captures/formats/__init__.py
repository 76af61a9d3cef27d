"""The formats, in the order in which they are tried.

A format is a function that takes a `Source` and returns a `Capture`, or None if the file is not its own.
To add one, write it in a module here and list it in `FORMATS`. Listed with `_text`, it takes a `Head`
instead: the separator, the headings and the first rows. `text_capture` then does the reading. `lpm01a.py` is
the shortest example.
"""

import re
from collections.abc import Callable
from pathlib import Path

from ....errors import InputError, suggest
from ....options import option
from ....text.decoding import decode
from ..head import Head, Source
from ..model import Capture
from ..options import CaptureOptions
from . import (
    energytrace,
    jls,
    joulescope,
    lpm01a,
    monsoon,
    n6705,
    otii,
    ppk2,
    rocketlogger,
    saleae,
    scopes,
    sigrok,
    table,
)


def _text(open_head: Callable[[Head], Capture | None]) -> Callable[[Source], Capture | None]:
    """Makes a format of a function that looks only at text with rows of numbers."""
    return lambda source: open_head(source.head) if source.head else None


FORMATS: dict[str, Callable[[Source], Capture | None]] = {
    "ppk2": ppk2.open_archive,
    "joulescope-jls": jls.open_jls,
    "rocketlogger-rld": rocketlogger.open_binary,
    "sigrok-session": sigrok.open_session,
    "otii": otii.open_otii,
    "ppk2-csv": _text(ppk2.open_csv),
    "energytrace-ccs": _text(energytrace.open_ccs),
    "energytrace-util": _text(energytrace.open_util),
    "rocketlogger-csv": _text(rocketlogger.open_csv),
    "joulescope-csv": _text(joulescope.open_csv),
    "lpm01a": _text(lpm01a.open_lpm01a),
    "pymonsoon": _text(monsoon.open_pymonsoon),
    "n6705": _text(n6705.open_datalog),
    "rigol": _text(scopes.open_rigol),
    "siglent": _text(scopes.open_siglent),
    "keysight": _text(scopes.open_keysight),
    "tektronix": _text(scopes.open_tektronix),
    "sigrok": _text(sigrok.open_csv),
    "saleae": _text(saleae.open_saleae),
    "table": _text(table.open_table),
}


def open_capture(path: Path, options: CaptureOptions) -> tuple[str, Capture]:
    """The format's name, and the capture. No samples are read yet."""
    if options.format is not None and options.format not in FORMATS:
        raise InputError(f"There is no format {options.format!r}. {suggest(options.format, FORMATS)}")
    source = Source(path, options)
    for name in [options.format] if options.format else FORMATS:
        if (capture := FORMATS[name](source)) is not None:
            return name, capture
    if options.format:
        raise InputError(
            f"{path} is not in the format {options.format}. Leave out {option('format')} to detect it."
        )
    if not source.start:
        problem = "is empty"
    elif decode(source.start) is None:
        problem = "is in no binary format known here"
    elif re.search(rb"(?i)time|current", source.start):
        raise InputError(f"{path} has headings and no samples. Export it again, with a stretch selected.")
    else:
        problem = "holds no rows of samples"
    raise InputError(f"{path} {problem}. Export the capture as CSV, with a time and a current on each row.")
