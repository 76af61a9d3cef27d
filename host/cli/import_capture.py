"""`jouletune import`."""

from pathlib import Path
from typing import Any

import click

from .common import PATH, json_option, path_option, picture_option, progress_bar, quantity_option, show
from .meter_options import meter_options, window_option
from .sections import SectionedCommand, section
from .table_options import pairs_option


@click.command("import", cls=SectionedCommand)
@click.argument("capture", type=PATH)
@picture_option("the current and its windows")
@json_option
@section(
    "Reading a capture",
    quantity_option("--supply", "V", "The voltage at the chip's pin. Default: the one recorded."),
    click.option("--voltage", metavar="CHANNEL", help="The channel that recorded the supply."),
    meter_options,
)
@section(
    "Finding its windows",
    click.option("--trigger", metavar="CHANNEL", help="The channel that is high during a window: D2."),
    click.option("--active-low", is_flag=True, help="The trigger is low during a window."),
    quantity_option("--trigger-level", "V", "Where an analog trigger switches. Default: half-way."),
    path_option("--trigger-file", "FILE", "A second capture that holds the trigger."),
    quantity_option(
        "--trigger-offset", "s", "The time to add to that file's times. Default: 0.", default=0.0
    ),
    quantity_option("--trigger-rate", "Hz", "That file's sample rate, if it has no times."),
    quantity_option("--threshold", "A", "In place of a trigger: a window opens at this current."),
    quantity_option("--hysteresis", "A", "It closes this far below. Default: a tenth of --threshold."),
    window_option,
)
@section(
    "Making a run",
    path_option("--out", "RUN", "A new folder in which to store the windows as a run."),
    pairs_option(
        "--set", "settings", "COLUMN=VALUE", "A value for every capture in the run: operation=sign."
    ),
    click.option(
        "--pattern",
        metavar="TEXT",
        help="How the files' names hold such values: {variant}_{supply}_{frequency}.",
    ),
    path_option(
        "--manifest", "FILE", "A table of the files and their values. Default: the folder's manifest.csv."
    ),
)
def command(capture: Path, as_json: bool, **options: Any) -> None:
    """Find the energy in your meter's file.

    CAPTURE is a file, or a folder of them to make a run from. It reads PPK2, Joulescope, Otii, EnergyTrace,
    RocketLogger, LPM01A, Monsoon, N6705, oscilloscopes, logic analysers and any table of time and current.

    \b
    Examples:
      jouletune import trace.ppk2 --supply 3.0V --trigger D2 --plot trace.png
      jouletune import captures/ --trigger D2 --out runs/bench
    """
    from ..api.import_capture import import_capture
    from ..readers.captures.collection import ImportedRun

    with progress_bar(f"Reading {capture.name}") as progress:
        result = import_capture(capture, progress=progress, **options)
    if isinstance(result, ImportedRun):
        pairs = zip(result.captures, result.settings, strict=True)
        captures = [_summary(each) | {"setting": setting} for each, setting in pairs]
        show(
            result, as_json, {"run": result.folder, "measurements": result.measurements, "captures": captures}
        )
    else:
        show(result, as_json, _summary(result))


def _summary(capture: object) -> dict[str, object]:
    keys = ("path", "format", "samples", "channels", "total", "windows", "notes")
    return {"source": "imported"} | {key: getattr(capture, key) for key in keys}
