"""`jouletune correct`."""

from pathlib import Path
from typing import Any

import click

from .common import PATH, given, json_option, mcu_option, path_option, quantity_option, show
from .sections import SectionedCommand
from .table_options import table_options
from .tuning_options import operations_option, variants_option


@click.command("correct", cls=SectionedCommand)
@click.argument("readings", type=PATH)
@mcu_option("The chip that was read: its name, or an MCU file.", required=True)
@path_option("--out", "FILE", "The MCU file to write, ending in .toml.", required=True)
@path_option("--image", "FILE", "The image that ran. A simulation of it shows which modules were on.")
@quantity_option("--accuracy", "", "Your meter's accuracy, which the bounds allow for. Default: 2%.")
@variants_option
@operations_option
@json_option
@table_options
def command(out: Path, as_json: bool, **options: Any) -> None:
    """Correct a chip's currents from a few readings of your board.

    READINGS is a run, or a table of supply, clock and current, with a column 'mode' for readings asleep.
    One reading gives a factor on the data sheet's currents, and more give a factor and an offset.
    Code is taken to run from flash, with the modules on that a reset leaves on. If not, give --image, add
    the columns 'memory' and 'modules', or fill them: --fill memory=ram --fill modules=none.

    \b
    Example:
      jouletune correct readings.csv --mcu msp430f5438a --out my-board.toml
      jouletune solve runs/demo --mcu my-board.toml
    """
    from ..api.correct import correct

    show(correct(out=out, **given(options)), as_json, saved_as=str(out))
