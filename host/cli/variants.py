"""`jouletune variants`."""

from pathlib import Path

import click

from .common import json_option, print_document, print_json
from .toolchain_options import workload_option


@click.command("variants")
@workload_option
@click.option("--options", "with_options", is_flag=True, help="List each variant's build options instead.")
@json_option
def command(workloads: tuple[Path, ...], with_options: bool, as_json: bool) -> None:
    """List the firmware variants that can be built and swept.

    \b
    Example:
      jouletune variants --options
    """
    from ..api.variants import variants
    from ..reporting.listings import options_table, variants_table

    table = variants(workloads)
    if as_json:
        print_json(table)
    else:
        print_document([options_table(table) if with_options else variants_table(table)])
