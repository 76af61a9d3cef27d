"""`jouletune plot`."""

from pathlib import Path
from typing import Any

import click

from ..files import PICTURE_FORMATS
from .common import json_option, path_option, print_json
from .figure_options import figure_options
from .sections import SectionedCommand
from .tuning_options import published_option, question_options


@click.command("plot", cls=SectionedCommand)
@path_option(
    "--out",
    "DIR",
    "The folder for the figures. Those that `plot` left there earlier are removed.",
    required=True,
)
@click.option(
    "--format",
    "file_format",
    type=click.Choice(PICTURE_FORMATS),
    default="png",
    help="The files' format. Default: png.",
)
@click.option(
    "--against",
    metavar="NAME",
    help="Draw each variant's least energy against a build option, security, flash, ram, stack or area.",
)
@click.option("--fits", is_flag=True, help="Also draw each fit with its residuals.")
@click.option(
    "--series",
    type=(str, str),
    multiple=True,
    metavar="VARIANT NAME",
    callback=lambda _context, _option, pairs: dict(pairs),
    help="Draw this variant under this name, and no others. Repeatable.",
)
@published_option
@json_option
@figure_options
@question_options
def command(out: Path, file_format: str, as_json: bool, **options: Any) -> None:
    """Draw energy against latency and clock.

    DATA is one or more run folders or tables. The limits of `solve` and the chosen point are marked.
    With several chips or --published, a survey sets energy, time and memory side by side.

    \b
    Example:
      jouletune plot runs/demo --energy "2 mJ" --out runs/plots
    """
    from ..api.plot import plot

    stems = plot(out=out, file_format=file_format, **options)
    files = [out / f"{stem}.{file_format}" for stem in stems]
    if as_json:
        print_json({"files": files})
    else:
        click.echo("\n".join(map(str, files)))
