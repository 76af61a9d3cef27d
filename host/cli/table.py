"""`jouletune table`."""

from typing import Any

import click

from .common import json_option, print_json, quantity_option
from .sections import SectionedCommand
from .tuning_options import curve_option, data_argument, data_options, operations_option, variants_option


@click.command("table", cls=SectionedCommand)
@data_argument
@click.option(
    "--format",
    "file_format",
    type=click.Choice(["markdown", "latex", "csv"]),
    default="markdown",
    help="The table's format. Default: markdown.",
)
@operations_option
@variants_option
@curve_option
@quantity_option("--supply", "V", "At this supply. Default: that of the setting that most variants share.")
@quantity_option("--frequency", "Hz", "At the measured clock nearest to this, within 3%. Default: likewise.")
@json_option
@data_options
def command(file_format: str, as_json: bool, **options: Any) -> None:
    """Tabulate variants by operations, for a paper or a spreadsheet.

    DATA is one or more run folders or tables. Each cell is the mean and standard deviation of cycles,
    time or energy, at a setting that the table states.

    \b
    Example:
      jouletune table runs/demo --format latex
    """
    from ..api.table import table

    result = table(**options)
    if as_json:
        print_json(result)
    else:
        writers = {"markdown": result.markdown(), "latex": result.latex(), "csv": result.csv()}
        click.echo(writers[file_format].rstrip("\n"))
