"""`jouletune examples`."""

from pathlib import Path

import click

from .common import PATH, json_option, print_json


@click.command("examples")
@click.argument("folder", type=PATH, default=".", metavar="[DIR]")
@json_option
def command(folder: Path, as_json: bool) -> None:
    """Copy the example configs and notebooks into a folder.

    DIR is the current folder by default. No file is overwritten.

    \b
    Example:
      jouletune examples .
    """
    from ..api.examples import examples

    files = examples(folder)
    if as_json:
        print_json({"folder": folder, "files": files})
    else:
        click.echo("\n".join(map(str, files)))
