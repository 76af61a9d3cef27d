"""`jouletune profile`."""

from pathlib import Path
from typing import Any, Literal

import click

from ..errors import InputError
from ..files import PICTURE_FORMATS, FileKind, check_outputs, write_outputs
from .common import given, json_option, note, path_option, picture_option, quantity_option, show
from .sections import SectionedCommand, section
from .simulator_options import board_option, chip_option, function_option, supply_option
from .toolchain_options import toolchain_options


@click.command("profile", cls=SectionedCommand)
@click.argument("target", metavar="VARIANT|IMAGE")
@click.argument("new", required=False)
@supply_option
@quantity_option(
    "--frequency",
    "Hz",
    "The clock; for a finished image, its crystal or fuse setting. "
    "Default: the fastest at the lowest core level; for a finished image, the MCU file's.",
)
@chip_option
@board_option
@json_option
@section(
    "For a variant",
    click.option(
        "--operation",
        metavar="NAME",
        help="The operation to do. Default: the only one, else sign, else the first.",
    ),
    click.option("--repeats", type=int, metavar="N", help="Add up so many inputs. Default: 1."),
    click.option("--seed", type=int, metavar="N", help="The seed of the inputs, as in a sweep. Default: 1."),
    toolchain_options,
)
@section(
    "For a finished image, which also takes --trigger",
    function_option,
    quantity_option("--duration", "s", "Stop after so much simulated time."),
    click.option(
        "--max-cycles", type=int, metavar="N", help="Stop after so many cycles. Default: 1000000000."
    ),
)
@section(
    "The output",
    click.option(
        "--top", type=click.IntRange(0), default=25, metavar="N", help="List so many functions. Default: 25."
    ),
    click.option(
        "--sort",
        type=click.Choice(["self", "inclusive"]),
        default="self",
        help="Rank a function by its own cost, or with all that it calls. Default: self.",
    ),
    picture_option("a flame graph by energy", "--flame"),
    path_option("--callgrind", "FILE", "Write cycles and picojoules by function, for KCachegrind."),
    path_option(
        "--speedscope", "FILE", "Write cycles and nanojoules, for speedscope's Left Heavy and Sandwich views."
    ),
)
def command(
    top: int,
    sort: Literal["self", "inclusive"],
    flame: Path | None,
    callgrind: Path | None,
    speedscope: Path | None,
    as_json: bool,
    **request: Any,
) -> None:
    """Show the cycles, energy, calls and stack of each function.

    It runs a variant, a workload's folder or an ELF image on the simulator. NEW is a second one, to compare
    with the first.

    \b
    Examples:
      jouletune profile secp160r1-mpy32 --flame sign.svg
      jouletune profile secp160r1-software secp160r1-mpy32
      jouletune profile mine.elf --mcu msp430f5438a --function main
    """
    from ..api.profile import profile
    from ..sim.profiling.results import Profile

    if request["new"] and (callgrind or speedscope):
        raise InputError("--callgrind and --speedscope hold one profile. Profile each target on its own.")
    check_outputs(flame, kind=FileKind.PICTURE, formats=PICTURE_FORMATS)
    check_outputs(callgrind, kind=FileKind.CALLGRIND)
    check_outputs(speedscope, kind=FileKind.SPEEDSCOPE)
    check_outputs(flame, callgrind, speedscope, inputs=(request["target"], request["new"], request["board"]))
    result = profile(**given(request))
    if flame:
        from ..reporting.canvas import save_pictures

        save_pictures({flame: result.flame_graph()})
    if isinstance(result, Profile):
        if callgrind:
            write_outputs({callgrind: result.callgrind()})
        if speedscope:
            write_outputs({speedscope: result.speedscope()})
        show(result, as_json, top=top, sort=sort)
    else:
        show(result, as_json, top=top)
    for path in filter(None, (flame, callgrind, speedscope)):
        note(f"Wrote {path}")
