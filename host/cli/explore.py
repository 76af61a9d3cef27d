"""`jouletune explore`."""

from typing import Any

import click

from .common import json_option, picture_option, show
from .figure_options import figure_options
from .sections import SectionedCommand
from .tuning_options import question_options


@click.command("explore", cls=SectionedCommand)
@click.option(
    "--vary",
    type=click.Choice(["energy", "deadline", "power", "throughput"]),
    required=True,
    help="The limit that varies.",
)
@click.option("--from", "from_", metavar="LIMIT", help="Its first value. Default: from the data.")
@click.option("--to", metavar="LIMIT", help="Its last value. Default: from the data.")
@click.option(
    "--points", type=int, default=200, metavar="N", help="How many values, up to 10,000. Default: 200."
)
@picture_option("the answers")
@json_option
@question_options
@figure_options
def command(as_json: bool, **options: Any) -> None:
    """Show how the best setting changes with a limit.

    DATA is one or more run folders or tables. Each value of the limit gets the answer that `solve` would
    give, within the other limits. By default the range is that over which the answer changes.
    Exit status 1 means that no value can be met, and nothing is drawn.

    \b
    Examples:
      jouletune explore runs/demo --vary deadline --plot deadline.png
      jouletune explore runs/demo --vary energy --from "1 mJ" --to "5 mJ" --security 128
    """
    from ..api.explore import explore

    result = explore(**options)
    show(result, as_json)
    if not result.feasible:
        raise SystemExit(1)
