"""Options that settle how a user's table is read, for every command that takes one."""

import click

from .common import Decorator
from .sections import section


def parse_pairs(ctx: click.Context, param: click.Parameter, values: tuple[str, ...]) -> dict[str, str]:
    """The callback of a repeatable NAME=VALUE option."""
    pairs = {}
    for value in values:
        name, equals, given = value.partition("=")
        if not equals or not name.strip():
            raise click.BadParameter(f"write it as {param.metavar}, not {value!r}.", ctx, param)
        pairs[name.strip()] = given.strip()
    return pairs


def pairs_option(flag: str, name: str, metavar: str, text: str) -> Decorator:
    return click.option(
        flag, name, multiple=True, metavar=metavar, callback=parse_pairs, help=f"{text} Repeatable."
    )


decimal_option = click.option(
    "--decimal",
    type=click.Choice(["point", "comma"]),
    help="The decimal mark, where 1,234 could mean either.",
)
sheet_option = click.option(
    "--sheet", metavar="NAME", help="The sheet to read, where a workbook has several."
)

table_options = section(
    "Reading a table of yours",
    pairs_option(
        "--column",
        "columns",
        "QUANTITY=HEADING",
        "Which column holds what, by heading or number, or none: supply=Vbat.",
    ),
    pairs_option("--unit", "units", "QUANTITY=UNIT", "A unit that the table lacks: current=mA."),
    pairs_option("--fill", "fill", "QUANTITY=VALUE", "A column that the table lacks: supply=3.3V."),
    decimal_option,
    sheet_option,
)
