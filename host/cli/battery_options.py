"""The options that describe a battery, its capacitor and its wiring."""

import click

from .common import Decorator, quantity_option, together
from .sections import section


def battery_option(*, required: bool = False) -> Decorator:
    return click.option(
        "--battery",
        metavar="CELL",
        required=required,
        help='CR2032, CR2450, CR123A, "2 x AA", LS14500, LiPo, a cell\'s file, or an ideal "220 mAh".',
    )


connection_options = section(
    "Between the source and the chip",
    click.option(
        "--connection",
        type=click.Choice(["direct", "ldo", "converter"]),
        default="direct",
        help="A wire, a linear regulator or a switching one. Default: direct.",
    ),
    quantity_option("--dropout", "V", "The regulator's dropout. Default: 0.2 V."),
    quantity_option("--efficiency", "", "The converter's efficiency. Default: 80%."),
    quantity_option(
        "--quiescent", "A", "The regulator's own current. A battery that lasts through sleep needs it."
    ),
)
ageing_options = together(
    quantity_option(
        "--self-discharge",
        "",
        'The share of its full capacity that the battery loses each year: "1%". Default: the cell\'s own.',
    ),
    quantity_option("--shelf-life", "s", "Its life ends by then. Default: the cell's own, else 10 years."),
)
capacitor_options = together(
    quantity_option("--tolerance", "", "How far below its marking the capacitor may be. Default: 20%."),
    quantity_option("--leakage", "A", "What the capacitor and any supervisor draw all the time."),
    quantity_option("--floor", "V", "The lowest voltage of the source. Default: what the chip needs."),
)


def battery_options(*, required: bool) -> Decorator:
    return section(
        "The battery",
        battery_option(required=required),
        quantity_option("--voltage", "V", "An ideal battery's voltage."),
        ageing_options,
        quantity_option("--capacitor", "F", "A capacitor beside a real cell, which carries the peaks."),
        capacitor_options,
        connection_options,
    )
