"""`jouletune.build_gateware`, `gateware_area` and `check_gateware`: a design for an FPGA, and on a chip."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ..errors import InputError
from ..files import as_path, check_outputs, write_outputs
from ..operations import workload_operation
from ..options import option
from ..reporting import area  # noqa: F401 (lays the result out)
from ..silicon.designs import DesignArea, design_area, find_design, make_netlist
from ..silicon.fpga import Gateware, build_meter, build_tag, export_tag
from ..silicon.liberty import read_liberty
from ..silicon.library import default_library
from ..silicon.lockstep import Agreement, compare_with_rtl
from ..silicon.netlist import as_verilog
from ..silicon.tags import cpu_divisor, find_tag
from ..toolchain import build_image
from ..units import parse_quantity

METER = "meter"
_BOARD_FREQUENCY = "3.39 MHz"


def build_gateware(
    board: str | None,
    out: Path | str,
    design: str = METER,
    *,
    frequency: str | float | None = None,
    workloads: Sequence[Path | str] = (),
) -> Gateware:
    """Builds for "icebreaker" a bitstream that meets timing, and for "lx9" sources for Xilinx ISE.

    `design` is "meter" or a variant that runs on the tag. A tag without a board is written as Verilog. On
    a board, `frequency` is its CPU's clock: 3.39 MHz, the default, or 1.13 MHz.
    """
    if frequency is not None and (design == METER or board is None):
        raise InputError(
            f"Only a tag on a board has its frequency built in. Leave out {option('frequency')}."
        )
    if design == METER:
        if board is None:
            raise InputError(
                f"The meter needs a board. Add {option('board', 'icebreaker')} or {option('board', 'lx9')}."
            )
        return build_meter(board, as_path(out))
    variant = find_tag(design, [Path(folder) for folder in workloads])
    if board is None:
        return export_tag(variant, as_path(out))
    divisor = cpu_divisor(parse_quantity(_BOARD_FREQUENCY if frequency is None else frequency, "Hz"))
    return build_tag(variant, divisor, board, as_path(out))


def gateware_area(
    design: str,
    *,
    library: Path | str | None = None,
    out: Path | str | None = None,
    workloads: Sequence[Path | str] = (),
) -> DesignArea:
    """Synthesises a design for a chip, and gives its gate equivalents by part and its highest clock.

    `design` is "jaavr", "jaavr-classic", "jaavr-slim", "modem" or a variant that runs on the tag. `library`
    is a Liberty file, in place of the figures from IHP's SG13G2. The folder `out` gets the netlist.
    """
    files = [] if out is None else [as_path(out) / "netlist.v"]
    check_outputs(*files, inputs=[library] if library else [], new_folders=True)
    cells = default_library() if library is None else read_liberty(as_path(library))
    name, component = find_design(design, [Path(folder) for folder in workloads])
    netlist = make_netlist(component, cells)
    write_outputs({file: as_verilog(netlist) for file in files})
    return replace(design_area(name, netlist), files=files)


def check_gateware(
    variant: str, *, operation: str | None = None, workloads: Sequence[Path | str] = ()
) -> Agreement:
    """Does one job on a tag's RTL and on the simulator, with its accelerators' models.

    Raises FailedResults at the first instruction that differs or takes another time, or on another answer.
    """
    tag = find_tag(variant, [Path(folder) for folder in workloads])
    return compare_with_rtl(tag, build_image(tag), workload_operation(tag.name, tag.operations, operation))
