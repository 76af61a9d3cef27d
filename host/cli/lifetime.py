"""`jouletune lifetime`."""

from pathlib import Path
from typing import Any

import click

from .battery_options import battery_options
from .common import PATH, given, json_option, path_option, picture_option, progress_bar, quantity_option, show
from .figure_options import figure_options
from .meter_options import meter_options, window_option
from .sections import SectionedCommand, section
from .simulator_options import board_option, chip_option, crystal_option


@click.command("lifetime", cls=SectionedCommand)
@click.argument("device", type=PATH, metavar="IMAGE|CAPTURE|RUN")
@path_option(
    "--out", "RUN", "A new folder in which to store the result as a run, for `compare` and `report`."
)
@picture_option("the current and where the charge goes")
@json_option
@section(
    "The device",
    chip_option,
    quantity_option(
        "--supply",
        "V",
        "The chip's supply, or the regulator's output. The life follows the cell's own curve. "
        "Default: for an image, 3 V, or the cell's if that is higher.",
    ),
    crystal_option,
    quantity_option("--period", "s", "The time after which it all repeats. Default: it is found."),
)
@battery_options(required=True)
@section(
    "Simulating an image",
    quantity_option(
        "--duration",
        "s",
        "The time to simulate. Default: 25 h, or 73 h if it has not settled, within a budget of cycles.",
    ),
    click.option(
        "--temperature", metavar="CELSIUS", help="Take the MCU file's sleep currents for this temperature."
    ),
    board_option,
)
@section("Reading a capture", meter_options, window_option)
@figure_options
def command(device: Path, as_json: bool, **options: Any) -> None:
    """Say how long a battery lasts, and what drains it.

    An IMAGE (ELF, Intel HEX, TI-TXT) runs unchanged on the simulator, and needs --mcu. A CAPTURE is a
    meter's file in any format that `import` reads. The points of a RUN with mean currents are ranked by life.

    \b
    Examples:
      jouletune lifetime node.elf --mcu atmega128 --battery CR2032
      jouletune lifetime capture.ppk2 --battery "2 x AA"
    """
    from ..api.lifetime import lifetime

    with progress_bar(f"Reading {device.name}") as progress:
        result = lifetime(device, progress=progress, **given(options))
    show(result, as_json)
    if not result.lifetime_s:
        raise SystemExit(1)
