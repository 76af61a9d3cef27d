"""The options of commands that run a finished image on the simulator."""

import click

from .common import mcu_option, path_option, quantity_option

CHIP_HELP = "The chip: its name, such as atmega328p, or an MCU file."

chip_option = mcu_option(CHIP_HELP)
board_option = path_option("--board", "FILE", "A board file: analog levels, pin events, bus parts and loads.")
supply_option = quantity_option("--supply", "V", "The supply. Default: 3 V, where the chip allows it.")
crystal_option = quantity_option(
    "--frequency", "Hz", "The board's crystal or fuse setting. Default: the MCU file's."
)
trigger_option = click.option(
    "--trigger",
    metavar="PIN",
    help="The pin that is high during a window, such as P4.0. Default: the chip's.",
)
function_option = click.option(
    "--function", metavar="NAME", help="Take each call of this function of an ELF file as a window."
)
