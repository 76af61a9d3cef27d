"""`jouletune report`."""

from dataclasses import fields
from pathlib import Path
from typing import Any

import click

from .battery_options import battery_options
from .common import json_option, path_option, print_json
from .sections import SectionedCommand
from .tuning_options import published_option, question_options


@click.command("report", cls=SectionedCommand)
@path_option("--out", "FILE", "The page to write, ending in .html.", required=True)
@published_option
@json_option
@question_options
@battery_options(required=False)
def command(out: Path, as_json: bool, **options: Any) -> None:
    """Write the answer and its evidence as one HTML file.

    DATA is one or more run folders or tables. The limits are those of `solve`. If nothing fits, the page
    says what would, and the exit status is 1. A run's mean currents get a section, ranked by --battery.

    \b
    Example:
      jouletune report runs/demo --deadline "1/6 s" --out runs/report.html
    """
    from ..api.report import report

    solution = report(out=out, **options)
    if as_json:
        shown = [field.name for field in fields(solution) if field.metadata.get("json", True)]
        print_json({"file": out} | {name: getattr(solution, name) for name in shown})
    else:
        click.echo(f"{str(solution).splitlines()[0]}\nWrote {out}")
    if not getattr(solution, "feasible", True):
        raise SystemExit(1)
