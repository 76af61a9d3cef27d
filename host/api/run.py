"""`jouletune.run`: run any image on the simulator, from reset."""

from collections.abc import Sequence
from pathlib import Path

from ..errors import InputError
from ..files import FileKind, as_path, check_outputs
from ..mcu import find_mcu
from ..mcu.board_file import load_board
from ..mcu.description import TAG_MCU
from ..options import Quantity, option, optional_quantity
from ..reporting import execution  # noqa: F401 (lays the result out)
from ..sim.execution import Execution, execute
from ..sim.session import MAX_CYCLES
from ..toolchain import load_image
from ..units import parse_quantity


def run(
    image: str | Path,
    mcu: str | Path,
    *,
    trigger: str | None = None,
    function: str | None = None,
    supply: str | float | None = None,
    frequency: Quantity | None = None,
    duration: Quantity | None = None,
    board: str | Path | None = None,
    uart: str | None = None,
    max_cycles: int = MAX_CYCLES,
    trace: str | Path | None = None,
    vcd: str | Path | None = None,
    workloads: Sequence[Path | str] = (),
) -> Execution:
    """Runs an ELF, Intel HEX or TI-TXT image. A window is a pulse of `trigger`, or a call of `function`.

    `frequency` is the board's crystal or fuse setting. `board` is a board file, and `uart` the UART to read.
    On the tag a reader asks for each operation. `workloads` are folders in which to find the image's variant.
    """
    description, loaded = find_mcu(mcu), load_image(Path(image))
    supply_v = description.usual_supply_v if supply is None else parse_quantity(supply, "V")
    description.check_supply(supply_v)
    if not 0 < max_cycles <= 1 << 62:
        raise InputError(f"{option('max_cycles')} must be above zero, and at most 2^62.")
    check_outputs(trace, vcd, inputs=[loaded.path, board])
    check_outputs(trace, kind=FileKind.TRACE)
    check_outputs(vcd, kind=FileKind.WAVEFORM)
    if description.name == TAG_MCU:
        from ..silicon.tag_profile import execute_tag  # no other chip needs synthesis loaded
        from ..silicon.tags import find_tag
        from ..sim.profiling.recording import setting_to_profile

        unwanted = {"trigger": trigger, "duration": duration, "board": board, "uart": uart, "vcd": vcd}
        for name, value in (unwanted | {"max_cycles": max_cycles != MAX_CYCLES}).items():
            if value:
                raise InputError(f"The tag has no pins, and ends with its job. Leave out {option(name)}.")
        if loaded.variant is None:
            raise InputError(f"{image} names no variant. Give the ELF file that `jouletune build` wrote.")
        variant = find_tag(loaded.variant, [Path(folder) for folder in workloads])
        setting = setting_to_profile(description, supply_v, frequency)
        return execute_tag(variant, loaded, description, setting, function, as_path(trace) if trace else None)
    return execute(
        description,
        loaded,
        supply_v,
        trigger=trigger,
        function=function,
        max_cycles=max_cycles,
        trace=as_path(trace) if trace else None,
        vcd=as_path(vcd) if vcd else None,
        duration_s=optional_quantity("duration", duration, "s"),
        source_hz=optional_quantity("frequency", frequency, "Hz"),
        uart_name=uart,
        board=load_board(board) if board else None,
    )
