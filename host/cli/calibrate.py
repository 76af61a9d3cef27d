"""`jouletune calibrate`."""

from pathlib import Path

import click

from ..errors import InputError
from .common import PATH, json_option, path_option, quantity_option, show


@click.command("calibrate")
@click.argument("config", type=PATH)
@path_option("--out", "FILE", "The file to write. Default: for the meter, the config's bench.calibration.")
@quantity_option(
    "--current",
    "A",
    "A load to calibrate with; give five or more. Default: ten across the meter's range. Repeatable.",
    "currents",
    multiple=True,
)
@quantity_option("--accuracy", "", "Your ammeter's accuracy, at k = 2. Default: 0.1%.", default="0.1 %")
@click.option("--chip", is_flag=True, help="Measure the chip instead, and write a corrected MCU file.")
@json_option
def command(
    config: Path, out: Path | None, currents: tuple[float, ...], accuracy: float, chip: bool, as_json: bool
) -> None:
    """Calibrate the meter, or the simulator from a chip.

    On a real bench it asks you to connect each load in the target's place, and to type an ammeter's reading.
    With --chip it flashes the calibration image, and sets the chip's timings and currents beside the
    simulator's.

    \b
    Example:
      jouletune calibrate configs/paper.toml --out calibration.json
    """
    from ..api.calibrate import calibrate, calibrate_chip
    from ..measure.config import load_config

    if chip:
        if currents:
            raise InputError("--current is for the meter. Calibrate that first, then run --chip without it.")
        result = calibrate_chip(config, out)
        show(
            result,
            as_json,
            {"source": result.source, "path": out, "timings": result.timings, "currents": result.currents},
        )
    else:
        out = out or load_config(config).bench.calibration
        if out is None:
            raise InputError("Name the calibration's file, with --out or as bench.calibration in the config.")
        calibration = calibrate(config, out, currents=currents, accuracy=accuracy)
        figures = {"path": out, "gain": calibration.gain, "nonlinearity": calibration.nonlinearity}
        show(calibration, as_json, figures | calibration.model_dump(mode="json"))
    if out and not as_json:
        key = "sweep.mcu_files" if chip else "bench.calibration"
        click.echo(f"\nSaved as {out}; sweeps use it once {key} names it.")
