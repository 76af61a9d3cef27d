"""`jouletune correct`."""

from pathlib import Path
from typing import Any

import click

from .common import PATH, given, json_option, quantity_option, show
from .table_options import table_options


@click.command("correct")
@click.argument("readings", type=PATH)
@click.option("--mcu", required=True, metavar="NAME|FILE", help="The chip that was read.")
@click.option("--out", required=True, type=PATH, metavar="FILE.toml", help="The MCU file to write.")
@click.option("--variant", metavar="NAME", multiple=True, help="Only this variant. Repeatable.")
@click.option("--operation", metavar="NAME", multiple=True, help="Only this operation. Repeatable.")
@click.option(
    "--memory",
    type=click.Choice(["flash", "ram"], case_sensitive=False),
    help="Where the code ran, in rows that do not say.  [default: flash]",
)
@click.option(
    "--firmware", type=PATH, metavar="IMAGE", help="What ran. A simulation shows what it leaves on."
)
@click.option(
    "--modules", metavar="NAMES", help="What was on, in rows that do not say, or none.  [default: reset]"
)
@quantity_option("--accuracy", "", "Your meter's, which the bounds allow for.  [default: 2 %]")
@table_options
@json_option
def command(out: Path, as_json: bool, **options: Any) -> None:
    """Correct a chip's currents from a few readings of your board.

    READINGS is a run, or a table of supply, clock and current, with a column 'mode' for readings asleep.
    One reading gives a factor on the data sheet's currents, and more give a factor and an offset.

    \b
    Example:
      jouletune correct readings.csv --mcu msp430f5438a --out my-board.toml
      jouletune solve runs/demo --mcu my-board.toml
    """
    from ..api.correct import correct

    show(correct(out=out, **given(options)), as_json, saved_as=str(out))
