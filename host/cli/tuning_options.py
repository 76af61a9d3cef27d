"""Options of the commands that answer from DATA. Each is a keyword of their functions."""

import click

from ..sizes import SIZES
from .common import PATH, Decorator, mcu_option, quantity_option, together
from .sections import section
from .table_options import table_options

data_argument = click.argument("data", nargs=-1, required=True, type=PATH)

operations_option = click.option(
    "--operation", metavar="NAME", multiple=True, help="Only this operation. Repeatable."
)
variants_option = click.option(
    "--variant", metavar="NAME", multiple=True, help="Only this variant. Repeatable."
)
curve_option = click.option(
    "--curve", metavar="NAME", help="Only variants on this curve, by SEC 2's or NIST's name."
)

job_options = section(
    "The job",
    click.option(
        "--operation",
        metavar="NAME",
        help='An operation, or a sum with counts and waits: "keygen + 1000*sign + 50 ms". '
        "Default: the only one, else sign.",
    ),
    click.option("--task", metavar="TEXT", help='The task, where the operation has several: "2776 bytes".'),
    quantity_option("--period", "s", "The job runs this often, and the chip sleeps in between."),
    quantity_option("--throughput", "/s", 'The same as a rate: "6 /s".'),
    click.option(
        "--sleep",
        metavar="MODE|CURRENT",
        help='How it rests between jobs and in waits: lpm3, or "2 uA". '
        "Default: a finished image's own, else the deepest mode that keeps RAM and a timer.",
    ),
    quantity_option("--extra-energy", "J", "What else each job spends, such as on a radio."),
    click.option(
        "--boot/--no-boot",
        default=None,
        help="Count the chip's start-up. Default: after sleep, if it was measured.",
    ),
)

choice_options = section(
    "What may be chosen",
    variants_option,
    curve_option,
    click.option("--chip", metavar="NAME", multiple=True, help="Only variants on this chip. Repeatable."),
    quantity_option("--supply", "V", "Only this supply, of those that were measured."),
)


def limit_options(*more: Decorator) -> Decorator:
    return section(
        "Limits",
        quantity_option(
            "--energy", "J", 'The most energy for a job, with its sleep and extra energy: "2 mJ".'
        ),
        quantity_option("--deadline", "s", 'The longest latency: "1/6 s".'),
        *more,
        click.option("--security", type=int, metavar="BITS", help="The least security level."),
        *(quantity_option(f"--{name}", size.unit, size.help) for name, size in SIZES.items()),
    )


margin_options = section(
    "Margins",
    quantity_option("--coverage", "", "The share of all inputs that the bounds hold for. Default: 99%."),
    quantity_option("--confidence", "", "The confidence of the upper bound on current. Default: 95%."),
    click.option(
        "--corner",
        type=click.Choice(["typical", "maximum", "worst"]),
        help="The chip that the bounds are for. maximum allows for the data sheet's highest current where "
        "none was measured; worst does so for all, and for the clock's tolerance. Default: maximum.",
    ),
    click.option(
        "--margins/--no-margins",
        default=True,
        help="Without them, limits apply to the mean input on a typical chip. Default: with them.",
    ),
)

data_options = section(
    "The data",
    mcu_option(
        "The chip of a table that names none, or an MCU file whose currents reprice a simulated run. "
        "It narrows nothing. Repeatable.",
        multiple=True,
    ),
    click.option("--cycles", metavar="N", help="The job's length, for a table of currents."),
    click.option(
        "--by",
        metavar="COLUMN",
        multiple=True,
        help="A column of yours whose values compete like variants, such as a compiler. Repeatable.",
    ),
    click.option(
        "--ignore",
        metavar="COLUMN",
        multiple=True,
        help="A column of yours that does not affect energy, such as a date. Repeatable.",
    ),
    table_options,
)

published_option = click.option(
    "--published", is_flag=True, help="Draw the results of five papers beside yours. They are never fitted."
)

question_options = together(
    data_argument,
    job_options,
    limit_options(
        quantity_option("--power", "W", "The most mean power: over the period, or else over the job.")
    ),
    choice_options,
    margin_options,
    data_options,
)
