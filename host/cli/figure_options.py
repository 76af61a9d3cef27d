"""The options of every command that draws a figure for a paper."""

import click

from .sections import section

FIGURE_OPTIONS = ("size", "title", "caption", "source")

figure_options = section(
    "The figure",
    click.option(
        "--size",
        type=click.Choice(["column", "two-columns", "slide"]),
        help="Make it 8.5, 17.8 or 25.4 cm wide. Default: a size for a screen.",
    ),
    click.option("--title", metavar="TEXT", help='Replace its title; "" for none.'),
    click.option("--caption", metavar="TEXT", help='Replace its caption; "" for none.'),
    click.option(
        "--source/--no-source",
        default=True,
        help="Say in it whether the numbers are simulated or measured. Default: it says so.",
    ),
)
