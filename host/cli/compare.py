"""`jouletune compare`."""

from collections.abc import Iterable
from typing import Any

import click

from ..errors import FailedResults, InputError
from .common import PATH, Decorator, json_option, show
from .sections import SectionedCommand, section
from .table_options import table_options


def _percent(ctx: click.Context, param: click.Parameter, value: str | None) -> str | None:
    """A bare 0.5 could be a share or a percentage, and the wrong guess would let a regression through."""
    if value is not None and "%" not in value and value.strip("0.,"):
        raise click.BadParameter(f"write it in per cent with the sign, like 2%, not {value!r}.", ctx, param)
    return value


def _threshold_option(flag: str, text: str, **settings: Any) -> Decorator:
    return click.option(flag, metavar="SHARE", callback=_percent, help=text, **settings)


@click.command("compare", cls=SectionedCommand)
@click.argument("old", type=PATH)
@click.argument("new", type=PATH)
@click.option("--all", "all_points", is_flag=True, help="List every point, and not only those that changed.")
@click.option("--markdown", is_flag=True, help="Print Markdown, for a pull request or a job summary.")
@json_option
@section(
    "What passes",
    _threshold_option("--threshold", "The rise that still passes. Default: 2%.", default="2%"),
    _threshold_option("--energy-threshold", "The same for energy and current. Default: --threshold."),
    _threshold_option("--cycles-threshold", "The same for cycles and duration. Default: --threshold."),
    _threshold_option("--size-threshold", "The same for flash, RAM, stack and area. Default: --threshold."),
    click.option(
        "--allow-missing", is_flag=True, help="Let points pass that are missing, added or no longer flagged."
    ),
)
@section(
    "Pairing the points",
    click.option(
        "--rename", nargs=2, multiple=True, metavar="OLD NEW", help="A variant's two names. Repeatable."
    ),
    click.option(
        "--by", multiple=True, metavar="COLUMN", help="A column of yours that tells points apart. Repeatable."
    ),
    click.option(
        "--ignore",
        multiple=True,
        metavar="COLUMN",
        help="A column of yours whose values may be pooled. Repeatable.",
    ),
)
@table_options
def command(
    rename: Iterable[tuple[str, str]], all_points: bool, markdown: bool, as_json: bool, **options: Any
) -> None:
    """Compare energy, cycles and size between two runs or tables.

    Exit status 1 means that one of them rose past its threshold, or that a point is missing or flagged on
    one side; 2, that the firmware in NEW computed wrongly, crashed or hung.

    \b
    Example:
      jouletune compare runs/main runs/branch --threshold 1% --markdown
    """
    from ..api.compare import compare

    if markdown and as_json:
        raise InputError("--markdown and --json both choose the output. Keep one.")

    def print_out(comparison: Any) -> None:
        if markdown:
            click.echo(comparison.markdown(all_points))
        else:
            show(comparison, as_json, all_points=all_points)

    try:
        comparison = compare(rename=dict(rename), **options)
    except FailedResults as failed:
        print_out(failed.result)
        raise
    print_out(comparison)
    if not comparison.passed:
        raise SystemExit(1)
