"""The options that say where a capture has its current, and how that is scaled."""

import re

import click

from .common import quantity_option, together
from .table_options import decimal_option, pairs_option, sheet_option


def _spans(ctx: click.Context, param: click.Parameter, values: tuple[str, ...]) -> list[tuple[str, str]]:
    spans = []
    for value in values:
        start, colon, end = value.partition(":")
        if not colon:
            raise click.BadParameter(f"write it like 1.2s:1.5s, not {value!r}.", ctx, param)
        # In '10:20ms' the unit is meant for both.
        shared_unit = "" if re.search(r"[^\W\d]\s*$", start) else re.sub(r".*\d", "", end)
        spans.append((start + shared_unit, end))
    return spans


meter_options = together(
    click.option(
        "--current",
        metavar="CHANNEL",
        help="The channel with the current or the shunt's voltage: CH1, or CH1-CH2 for a difference. "
        "Default: the only one that could be it.",
    ),
    quantity_option("--shunt", "ohm", "The resistor that the voltage was measured across."),
    click.option(
        "--gain",
        type=float,
        default=1.0,
        metavar="FACTOR",
        help="The gain of an amplifier after the shunt; -1 turns the leads round. Default: 1.",
    ),
    click.option(
        "--full-scale",
        metavar="VOLTAGE|CURRENT",
        help="Where that channel saturates: 80mV or 400mA. Default: found from the samples.",
    ),
    click.option("--time", metavar="COLUMN", help="The time column, where a table has several."),
    quantity_option("--rate", "Hz", "The sample rate, in place of a time column."),
    pairs_option("--unit", "units", "QUANTITY=UNIT", "A unit that the file lacks: time=ms, current=uA."),
    decimal_option,
    sheet_option,
    click.option("--format", metavar="NAME", help="The file's format, such as ppk2. Default: detected."),
)
window_option = click.option(
    "--window",
    "windows",
    multiple=True,
    metavar="START:END",
    callback=_spans,
    help="Take this stretch of the capture, by its own times: 1.2s:1.5s. Repeatable.",
)
