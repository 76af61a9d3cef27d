"""`jouletune solve`."""

from typing import Any

import click

from .common import json_option, show
from .sections import SectionedCommand
from .tuning_options import question_options


@click.command("solve", cls=SectionedCommand)
@click.option(
    "--verify",
    is_flag=True,
    help="Measure the chosen setting on the run's bench, with new inputs, and compare.",
)
@json_option
@question_options
def command(as_json: bool, **options: Any) -> None:
    """Choose the variant, supply and clock that meet your limits.

    DATA is one or more run folders or tables. With a deadline, throughput or period, the best point has
    the least energy; with only an energy or power limit, the least latency; otherwise the least energy.
    Exit status 1 means that nothing fits, or that --verify disagreed; 2, that the data cannot answer.

    \b
    Examples:
      jouletune solve runs/demo --energy "2 mJ"
      jouletune solve runs/demo --deadline "1/6 s" --corner worst
      jouletune solve runs/demo --period "10 s" --security 128
    """
    from ..api.solve import solve

    solution = solve(**options)
    show(solution, as_json)
    if not solution.feasible or (solution.verification and not solution.verification.passed):
        raise SystemExit(1)
