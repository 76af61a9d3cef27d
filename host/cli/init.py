"""`jouletune init`."""

import os
import shlex
import subprocess
from pathlib import Path

import click

from .common import PATH, json_option, print_json


@click.command("init")
@click.argument("folder", type=PATH, metavar="DIR")
@json_option
def command(folder: Path, as_json: bool) -> None:
    """Write a small workload to put your own function in.

    \b
    Example:
      jouletune init crc
      jouletune sweep crc/sweep.toml --out crc/run
    """
    from ..api.init import init

    files = init(folder)
    if as_json:
        print_json({"folder": folder, "files": files})
        return
    as_typed = subprocess.list2cmdline if os.name == "nt" else shlex.join
    click.echo(f"Wrote {', '.join(file.name for file in files)} into {folder}.")
    click.echo("Put your code in work.c and its expected result in check.py, then run:")
    click.echo(
        "  " + as_typed(["jouletune", "sweep", str(folder / "sweep.toml"), "--out", str(folder / "run")])
    )
    click.echo("  " + as_typed(["jouletune", "solve", str(folder / "run")]))
