"""`jouletune.correct`: an MCU file with your board's currents, from a few readings."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Unpack

from ..errors import InputError
from ..files import FileKind, as_path, check_outputs, write_outputs
from ..mcu import Mcu, find_mcu
from ..mcu.corrected_file import as_toml
from ..mcu.correcting import METER_ACCURACY, Correction, correct_mcu
from ..options import Quantity, lists_keywords, option, positive_quantity
from ..readers.current_readings import read_current_readings
from ..readers.dataset import TableOptions, as_tuple
from ..readers.tables import DataSource
from ..reporting import corrections  # noqa: F401 (lays the correction out)
from ..sim.habits import as_image_runs
from ..toolchain import load_image


@lists_keywords
def correct(
    readings: DataSource,
    mcu: str | Path | Mcu,
    out: str | Path | None = None,
    *,
    variant: str | Sequence[str] | None = None,
    operation: str | Sequence[str] | None = None,
    image: str | Path | None = None,
    accuracy: Quantity = METER_ACCURACY,
    **options: Unpack[TableOptions],
) -> Correction:
    """Moves the chip's currents to those in a table, a run or a DataFrame, and writes its file to `out`.

    `accuracy` is the meter's. A simulation of the `image` that ran shows which modules were on, in rows
    that do not say; or give `fill={"modules": "adc"}`, and for code in RAM `fill={"memory": "ram"}`.
    """
    inputs = [as_path(each) for each in (readings, mcu, image) if isinstance(each, str | PathLike)]
    check_outputs(out, kind=FileKind.MCU, formats=["toml"], inputs=inputs)
    share = positive_quantity("accuracy", accuracy, "", zero_allowed=True)
    if share > 0.2:
        raise InputError(
            f"A meter that is {share:.0%} off is no use here. Write {option('accuracy', '1 %')}."
        )
    chip = mcu if isinstance(mcu, Mcu) else find_mcu(mcu)
    board = read_current_readings(
        readings,
        chip.name,
        variant=as_tuple(variant),
        operation=as_tuple(operation),
        **options,
    )
    taken = as_image_runs(chip, load_image(as_path(image)), board.readings) if image else board.readings
    correction = correct_mcu(
        chip, taken, board.origin, accuracy=share, is_simulated=board.is_simulated, notes=board.notes
    )
    if out:
        write_outputs({as_path(out): as_toml(correction.mcu)})
    return correction
