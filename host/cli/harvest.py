"""`jouletune harvest`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

from ..errors import InputError
from ..files import PICTURE_FORMATS, FileKind, check_outputs
from ..options import option
from .battery_options import ageing_options, battery_option, capacitor_options, connection_options
from .common import PATH, json_option, path_option, picture_option, quantity_option, show
from .figure_options import FIGURE_OPTIONS, figure_options
from .sections import SectionedCommand, section
from .toolchain_options import workload_option
from .tuning_options import choice_options, data_options, job_options, limit_options, margin_options

if TYPE_CHECKING:
    from ..sources.answer import Harvest
    from ..sources.intermittent.answer import FirmwareHarvest, Reach

_FIELD = {"distance", "field", "eirp", "carrier", "tag_gain", "losses", "rectifier"}
_FIRMWARE_ONLY = {"frequency", "threshold", "seed", "workloads"}
_STORE = {"power", "trace", "capacitor", "tolerance", "voltage", "floor", "leakage"}
_CONNECTION = {"connection", "supply", "dropout", "efficiency", "quiescent"}
_MARGINS = {"boot", "coverage", "corner", "margins"}
_WITH_FIRMWARE = {"operation", "mcu", "decimal", *_MARGINS, *_FIRMWARE_ONLY, *_STORE, *_CONNECTION}


@click.command("harvest", cls=SectionedCommand)
@click.argument("data", nargs=-1, type=PATH)
@picture_option("the store's voltage, or the reach")
@json_option
@section("From a battery", battery_option(), ageing_options)
@section(
    "From a harvester",
    quantity_option("--power", "W", "Its constant power, which fills a store."),
    path_option("--trace", "FILE", "A log of its power against time, in place of that."),
)
@section(
    "From a reader's field, with no store",
    quantity_option("--reader", "W", "The power that the field delivers to the chip."),
)
@section(
    "From a reader at a distance, into a store",
    click.option(
        "--distance",
        metavar="LENGTH",
        multiple=True,
        help='The distance from the reader: "2 m". Default: those of --field. Repeatable, with --firmware.',
    ),
    path_option("--field", "FILE", "Your table of harvested power against distance."),
    click.option(
        "--eirp",
        metavar="POWER",
        help='For a link budget in place of that, the reader\'s EIRP: "4 W" or "36 dBm".',
    ),
    quantity_option("--carrier", "Hz", "The link's carrier. Default: 915 MHz."),
    click.option("--tag-gain", metavar="DBI", help="The gain of the tag's antenna. Default: 2.15 dBi."),
    click.option("--losses", metavar="DB", help="The loss to polarisation and mismatch. Default: 3 dB."),
    quantity_option("--rectifier", "", "The rectifier's efficiency. Default: 25%."),
)
@section(
    "The store, or a capacitor beside a cell",
    quantity_option("--capacitor", "F", "Its marking. Default: for a store, the least that will do."),
    quantity_option(
        "--voltage",
        "V",
        "The full store's voltage, or an ideal battery's. Default: for a store wired directly, "
        "the highest supply measured, or with --firmware the chip's highest.",
    ),
    capacitor_options,
)
@connection_options
@section(
    "Running firmware from the store, in place of DATA",
    click.option("--firmware", metavar="VARIANT", help="The variant to run."),
    quantity_option(
        "--frequency",
        "Hz",
        "Its clock. Default: of those within 2% of the quickest, the one with the least store.",
    ),
    quantity_option("--threshold", "V", "It is told to sleep below this. Default: 95% of --voltage."),
    click.option("--seed", type=int, metavar="N", help="The seed of its inputs. Default: 1."),
    workload_option,
)
@job_options
@limit_options()
@choice_options
@margin_options
@data_options
@figure_options
def command(
    data: tuple[Path, ...], firmware: str | None, plot: Path | None, as_json: bool, **options: Any
) -> None:
    """Size a battery or a capacitor, or fit a reader's field.

    DATA is one or more run folders or tables. Give one source; the limits are those of `solve`.
    With a --throughput or --period and no source, it finds the harvester and the store that this takes.
    With --firmware there is no DATA: the variant itself runs from the capacitor, and may sleep or brown out.
    There, --supply is a regulator's output, by default 0.1 V above the least that the clock needs.

    \b
    Examples:
      jouletune harvest runs/demo --battery CR2032 --period "1 min"
      jouletune harvest runs/demo --period "10 s" --leakage "1 uA"
      jouletune harvest runs/demo --reader "5 mW"
      jouletune harvest runs/demo --power "100 uW" --plot store.png
      jouletune harvest --firmware p192-ladder-f2132 --power "100 uW"
      jouletune harvest --firmware p192-ladder-f2132 --eirp "4 W" --distance "2 m"
    """
    if bool(data) == bool(firmware):
        raise InputError("Give either DATA (run folders or tables) or --firmware VARIANT.")
    check_outputs(plot, kind=FileKind.PICTURE, formats=PICTURE_FORMATS, new_folders=True)
    look = {name: options.pop(name) for name in FIGURE_OPTIONS}
    source_of = click.get_current_context().get_parameter_source
    given = {name: value for name, value in options.items() if source_of(name) is not ParameterSource.DEFAULT}
    result = _answer(data, firmware, given)
    if plot and (result.feasible or firmware):
        from ..reporting.canvas import save_pictures

        save_pictures({plot: result.figure(**look)})
    show(result, as_json)
    if not result.feasible:
        raise SystemExit(1)


def _answer(
    data: tuple[Path, ...], firmware: str | None, given: dict[str, Any]
) -> "Harvest | FirmwareHarvest | Reach":
    """Hands the options that were given to the function that they are for."""
    from ..api.field import field_power
    from ..api.harvest import harvest

    field = None
    if link := {name: given.pop(name) for name in _FIELD & set(given)}:
        _refuse(set(given) & {"power", "trace", "reader", "battery"}, "a distance")
        field = field_power(decimal=given.get("decimal"), **link)
    if not firmware:
        _refuse(set(given) & _FIRMWARE_ONLY, "DATA, only with --firmware")
        if field is not None:
            if len(field) > 1:
                raise InputError("With DATA, give one --distance. With --firmware, there can be several.")
            given["power"] = float(field["power_w"].iloc[0])
        return harvest(data, **given)

    from ..api.intermittent import harvest_firmware, reach

    _refuse(set(given) - _WITH_FIRMWARE, "--firmware")
    if field is None:
        return harvest_firmware(firmware, **given)
    given.pop("decimal", None)
    return reach(firmware, field, **given)


def _refuse(names: set[str], other: str) -> None:
    if names:
        raise InputError(f"{option(min(names))} does not go with {other}. Leave it out.")
