"""`jouletune gateware`."""

from pathlib import Path

import click

from .common import json_option, note, path_option, print_json, show
from .toolchain_options import workload_option


@click.group("gateware")
def command() -> None:
    """Build the FPGA meter or an RFID tag, or size and check a tag.

    \b
    Example:
      jouletune gateware build --board icebreaker --out build/meter
    """


@command.command("build")
@click.argument("design", default="meter")
@click.option("--board", metavar="NAME", help="The FPGA board: icebreaker, or for the meter also lx9.")
@path_option("--out", "DIR", "The folder to write the files into.", required=True)
@click.option(
    "--frequency",
    metavar="FREQUENCY",
    help="A tag's CPU clock on the board: 3.39 or 1.13 MHz. Default: 3.39 MHz.",
)
@workload_option
@json_option
def build(
    design: str, board: str | None, out: Path, frequency: str | None, workloads: list[Path], as_json: bool
) -> None:
    """Make a bitstream for the iCEBreaker, or Verilog.

    DESIGN is meter (the default) or a variant that runs on the tag. Verilog is written for the meter on
    the Spartan-6 LX9, and for a tag without a board.

    \b
    Examples:
      jouletune gateware build --board icebreaker --out build/meter
      jouletune gateware build tag-aes --out build/tag
    """
    from ..api.gateware import build_gateware
    from ..units import format_quantity

    gateware = build_gateware(board, out, design, frequency=frequency, workloads=workloads)
    if as_json:
        print_json(gateware)
        return
    for file in gateware.files:
        click.echo(file)
    if limit_hz := gateware.max_sample_rate_hz or gateware.max_frequency_hz:
        clock = "sample clock" if gateware.max_sample_rate_hz else "carrier"
        limit = format_quantity(limit_hz, "Hz")
        note(f"Timing is met: the {clock} could run at {limit}. Logic cells: {gateware.logic_cells}.")
    elif gateware.board:
        note("Build these with the FPGA maker's tools, which also check the timing.")


@command.command("area")
@click.argument("design")
@path_option("--library", "FILE", "A Liberty file of standard cells. Default: figures from IHP's SG13G2.")
@path_option("--out", "DIR", "A folder to write the netlist into.")
@workload_option
@json_option
def area(design: str, library: Path | None, out: Path | None, workloads: list[Path], as_json: bool) -> None:
    """Synthesise a design, and give its area and highest clock.

    DESIGN is jaavr, jaavr-classic, jaavr-slim, modem, or a variant that runs on the tag. Its area is given
    by part, in gate equivalents (GE).

    \b
    Example:
      jouletune gateware area modem
    """
    from ..api.gateware import gateware_area

    show(gateware_area(design, library=library, out=out, workloads=workloads), as_json)


@command.command("check")
@click.argument("variant")
@click.option(
    "--operation",
    metavar="NAME",
    help="The operation to do. Default: the only one, else sign, else the first.",
)
@workload_option
@json_option
def check(variant: str, operation: str | None, workloads: list[Path], as_json: bool) -> None:
    """Check a tag's RTL against the simulator's models.

    Both do one job, and are compared instruction by instruction. Exit status 2 means that they differ.

    \b
    Example:
      jouletune gateware check tag-aes
    """
    from ..api.gateware import check_gateware

    show(check_gateware(variant, operation=operation, workloads=workloads), as_json)
