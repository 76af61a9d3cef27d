"""`jouletune.lifetime`: how long a battery lasts, and what drains it."""

from functools import partial
from pathlib import Path
from typing import Unpack

from ..columns import Status
from ..errors import InputError
from ..files import PICTURE_FORMATS, FileKind, as_path, check_outputs
from ..mcu import Mcu, find_mcu
from ..mcu.board_file import load_board, read_celsius
from ..options import Quantity, lists_keywords, option, optional_quantity
from ..readers.captures.model import Progress
from ..readers.dataset import run_folders
from ..reporting import lifetime as _layout  # noqa: F401 (lays the result out)
from ..runs import is_run
from ..runs.writing import check_new
from ..sources.cells import Battery
from ..sources.connection import Connection
from ..sources.lifetime.answer import Lifetime, lifetime_of
from ..sources.lifetime.ranking import rank_by_life
from ..sources.lifetime.simulated import UnfitFirmware, drain_of_image
from ..toolchain import is_image, load_image
from .battery import read_battery
from .lifetime_capture import BatteryAndMeterOptions, captured_drain, split_options
from .lifetime_runs import read_drains, stored
from .source_options import refuse_options


@lists_keywords
def lifetime(
    device: str | Path,
    battery: Quantity | Path,
    *,
    mcu: str | Path | None = None,
    supply: Quantity | None = None,
    frequency: Quantity | None = None,
    duration: Quantity | None = None,
    period: Quantity | None = None,
    temperature: Quantity | None = None,
    board: str | Path | None = None,
    out: str | Path | None = None,
    plot: str | Path | None = None,
    size: str | None = None,
    title: str | None = None,
    caption: str | None = None,
    source: bool = True,
    progress: Progress | None = None,
    **options: Unpack[BatteryAndMeterOptions],
) -> Lifetime:
    """Gives a battery's life under an image, which runs unchanged on the simulator, or under a capture.

    `frequency` is the board's crystal or fuse setting, and `board` a board file. A capture is read as
    `import_capture` reads it, and `progress` is called with (done, total).

    `out` is a new folder that stores the result as a run. If `device` is such a run, or a sweep's with
    `lifetime = true`, the result is that of its longest-lived point, with `best` and all the `points`.
    `plot` saves the result's `figure()`, with that `size`, `title`, `caption` and `source`.
    """
    check_outputs(
        plot, kind=FileKind.PICTURE, formats=PICTURE_FORMATS, new_folders=True, inputs=[device, board]
    )
    result = _life(
        device,
        battery,
        options,
        mcu=mcu,
        supply=supply,
        frequency=frequency,
        duration=duration,
        period=period,
        temperature=temperature,
        board=board,
        out=out,
        progress=progress,
    )
    if plot:
        from ..reporting.canvas import save_pictures  # matplotlib loads only to draw

        save_pictures({as_path(plot): result.figure(size=size, title=title, caption=caption, source=source)})
    return result


def _life(
    device: str | Path,
    battery: Quantity | Path,
    options: BatteryAndMeterOptions,
    *,
    mcu: str | Path | None,
    supply: Quantity | None,
    frequency: Quantity | None,
    duration: Quantity | None,
    period: Quantity | None,
    temperature: Quantity | None,
    board: str | Path | None,
    out: str | Path | None,
    progress: Progress | None,
) -> Lifetime:
    of_battery, meter = split_options(options)
    cell, connection = read_battery(battery, **of_battery)
    for folder in filter(is_run, run_folders(device)):
        of_simulation = {"duration": duration, "temperature": temperature, "board": board}
        others = {"mcu": mcu, "frequency": frequency, "period": period, "out": out}
        refuse_options("an image or a capture, and not with a run", **of_simulation, **others, **meter)
        return rank_by_life(read_drains(folder, optional_quantity("supply", supply, "V")), cell, connection)
    if out is not None:
        check_new(as_path(out))
    if not is_image(as_path(device)):
        recorded = captured_drain(
            as_path(device),
            meter,
            mcu=mcu,
            supply=supply,
            frequency=frequency,
            period=period,
            progress=progress,
            duration=duration,
            temperature=temperature,
            board=board,
        )
        return stored(lifetime_of(recorded, cell, connection), out)
    refuse_options("a capture", **meter)
    image = load_image(as_path(device))
    if mcu is None:
        raise InputError(f"Name the chip that runs {image.path.name}, like {option('mcu', 'atmega128')}.")
    description = find_mcu(mcu)
    drain_at = partial(
        drain_of_image,
        description,
        image,
        source_hz=optional_quantity("frequency", frequency, "Hz"),
        duration_s=optional_quantity("duration", duration, "s"),
        period_s=optional_quantity("period", period, "s"),
        temperature_c=None if temperature is None else _temperature_c(temperature),
        board=load_board(board) if board else None,
    )
    supply_v = _supply_v(description, optional_quantity("supply", supply, "V"), cell, connection)
    try:
        drain = drain_at(supply_v)
    except UnfitFirmware as unfit:
        # Cells that are too low for the clock when half used still run it until then.
        fresh_v = 0.0 if supply or cell.is_ideal else float(cell.specimens["typical"].open_v[0])
        if unfit.status != Status.CLOCK_FAULT or fresh_v <= supply_v:
            raise
        drain = drain_at(round(fresh_v, 2))
    return stored(lifetime_of(drain, cell, connection), out, image)


def _supply_v(mcu: Mcu, given_v: float | None, battery: Battery, connection: Connection) -> float:
    """The supply to simulate at. The life follows the cell's own curve, wherever that starts."""
    if connection.kind == "direct":
        battery.check_direct(mcu.max_supply, mcu.name)
        given_v = given_v or battery.voltage_v
    elif given_v is None:
        raise InputError(f"Give the regulator's output, like {option('supply', '3 V')}.")
    supply_v = given_v or max(battery.usual_v or 0.0, mcu.usual_supply_v)
    mcu.check_supply(supply_v)
    return supply_v


def _temperature_c(written: Quantity) -> float:
    try:
        return read_celsius(written) if isinstance(written, str) else float(written)
    except ValueError as error:
        raise InputError(f"{option('temperature')}: {error}") from None
