"""`jouletune fit`."""

from typing import Any

import click

from .common import json_option, show
from .sections import SectionedCommand
from .tuning_options import curve_option, data_argument, data_options, operations_option, variants_option


@click.command("fit", cls=SectionedCommand)
@data_argument
@operations_option
@variants_option
@curve_option
@click.option("--residuals", is_flag=True, help="List the residual at every setting.")
@json_option
@data_options
def command(residuals: bool, as_json: bool, **options: Any) -> None:
    """Fit current and cycles against supply and clock.

    DATA is one or more run folders or tables. Each variant, operation and core level gets its own curve.

    \b
    Example:
      jouletune fit runs/demo --variant secp160r1-mpy32 --operation sign --residuals
    """
    from ..api.fit import fit

    show(fit(**options), as_json, residuals=residuals)
