"""`jouletune published`."""

import click

from .common import json_option, print_document, print_json


@click.command("published")
@click.option("--paper", metavar="AUTHOR", help="Only this paper: hoeller, mane, pendl, uhsadel or wenger.")
@click.option("--operation", metavar="NAME", help="Only this operation.")
@json_option
def command(paper: str | None, operation: str | None, as_json: bool) -> None:
    """List the results that five papers print.

    They are cycles, memory, area and power. --json has every column, the notes included.
    `plot --published` draws them beside your rows.

    \b
    Example:
      jouletune published --paper wenger --operation encrypt
    """
    from ..api.published import published
    from ..reporting.listings import published_document

    table = published(paper, operation)
    if as_json:
        print_json(table.astype(object).where(table.notna(), None))
    else:
        print_document(published_document(table))
