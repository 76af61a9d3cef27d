"""The options of commands that build firmware."""

import click

from .common import path_option, together
from .simulator_options import trigger_option

workload_option = path_option(
    "--workload",
    "DIR",
    "A workload of yours, in which to find variants. Repeatable.",
    "workloads",
    multiple=True,
)

toolchain_options = together(
    workload_option,
    click.option("--compiler", type=click.Choice(["clang", "gcc"]), help="The C compiler. Default: clang."),
    path_option("--gcc", "PATH", "GCC's program or folder, if it is not on the search path."),
    path_option("--relic", "DIR", "A checkout of RELIC. Default: the pinned release."),
    trigger_option,
)
