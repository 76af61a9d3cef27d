"""`jouletune run`."""

from pathlib import Path
from typing import Any

import click

from .common import PATH, given, json_option, mcu_option, path_option, quantity_option, show
from .sections import SectionedCommand, section
from .simulator_options import (
    CHIP_HELP,
    board_option,
    crystal_option,
    function_option,
    supply_option,
    trigger_option,
)
from .toolchain_options import workload_option


@click.command("run", cls=SectionedCommand)
@click.argument("image", type=PATH)
@mcu_option(CHIP_HELP, required=True)
@supply_option
@crystal_option
@board_option
@workload_option
@json_option
@section("Windows", trigger_option, function_option)
@section(
    "When it stops",
    quantity_option(
        "--duration",
        "s",
        "Stop after so much simulated time. "
        "Without it, a timer may drive its pin for 1 s after the CPU has stopped.",
    ),
    click.option(
        "--max-cycles",
        type=int,
        metavar="N",
        help="Stop after so many cycles. Default: 4000000000.",
    ),
)
@section(
    "The output",
    click.option("--uart", metavar="NAME", help="The UART to print, such as UCA0. Default: the chip's."),
    path_option(
        "--trace",
        "FILE",
        "Write a line for each instruction, up to 10,000,000: cycle, address, its cycles, disassembly.",
    ),
    path_option(
        "--vcd",
        "FILE",
        "Write the pins, window, clock and current, for GTKWave. PulseView skips real numbers, so "
        "the last two are also the wires clock_khz_N and current_na_N, one for each bit.",
    ),
)
def command(image: Path, mcu: str, as_json: bool, **options: Any) -> None:
    """Run any image on the simulator.

    IMAGE is an ELF, Intel HEX or TI-TXT file. It runs from power-up until it jumps to itself or sleeps for
    good, or up to 100,000 windows, 2,000,000 changes of mode or pulses in sleep, or 16 MiB from the UART.
    The answer has its windows, its peripherals and loads, and what the UART sent.

    \b
    Example:
      jouletune run firmware.elf --mcu msp430f5438a --trigger P1.0
    """
    from ..api.run import run

    show(run(image, mcu, **given(options)), as_json)
