"""`jouletune sweep`."""

from pathlib import Path
from typing import Any

import click

from ..errors import FailedResults
from .common import PATH, json_option, note, path_option, progress_bar, quantity_option, show
from .sections import SectionedCommand, section
from .simulator_options import board_option, chip_option, function_option, trigger_option


@click.command("sweep", cls=SectionedCommand)
@click.argument("config", type=PATH, metavar="CONFIG|IMAGE")
@path_option("--out", "RUN", "The run's folder. If it holds a part of this sweep, the rest is measured.")
@click.option("--dry-run", is_flag=True, help="List the points and the expected time. Touch no instrument.")
@click.option("--retry-flagged", is_flag=True, help="Measure again where the bench was at fault.")
@click.option(
    "--scheduler",
    metavar="ADDRESS",
    help='Simulate on this Dask scheduler; "local" starts one. Default: on every core of this computer.',
)
@board_option
@json_option
@section(
    "Measuring only what an answer needs",
    click.option("--adaptive", is_flag=True, help="Search for the best setting within these limits."),
    quantity_option("--energy", "J", "The most energy."),
    quantity_option("--deadline", "s", "The longest latency."),
    quantity_option("--power", "W", "The most mean power."),
)
@section(
    "For an image, in place of a config",
    chip_option,
    quantity_option("--supply", "V", "A supply to measure at. Repeatable.", multiple=True),
    quantity_option(
        "--frequency",
        "Hz",
        "The clock that it was built for. Repeatable, if it takes commands.",
        multiple=True,
    ),
    path_option("--workload", "DIR", "The workload whose commands it takes."),
    trigger_option,
    function_option,
)
def command(config: Path, out: Path | None, dry_run: bool, as_json: bool, **options: Any) -> None:
    """Measure energy and time across supply, clock and firmware.

    CONFIG is a TOML file, or the run.json of a run to repeat. An IMAGE (ELF, Intel HEX, TI-TXT) needs --mcu
    and --supply. Exit status 2 means that some firmware failed to build or to run; the rest is measured.

    \b
    Example:
      jouletune sweep configs/paper.toml --out runs/demo
    """
    from ..api.sweep import sweep

    if dry_run:
        show(sweep(config, dry_run=True, **options), as_json)
        return
    if out is None:
        raise click.MissingParameter(param_type="option", param_hint="'--out'")
    try:
        with progress_bar("Measuring") as progress:
            result = sweep(config, out, progress=progress, **options)
    except KeyboardInterrupt:
        note("The rows so far are safe. Run the same command to go on.")
        raise
    except FailedResults as failed:
        _show(failed.result, as_json)
        raise
    _show(result, as_json)


def _show(result: Any, as_json: bool) -> None:
    summary = {name: value for name, value in vars(result).items() if name != "measurements"}
    show(result, as_json, {"windows": len(result.measurements), **summary})
