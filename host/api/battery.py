"""The options that describe a battery and its wiring, which `lifetime` and `harvest` share."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Annotated, TypedDict, Unpack

from ..errors import InputError
from ..files import as_path
from ..options import Quantity, either, option, optional_quantity, positive_quantity
from ..sources.battery_file import CellFile, known_cells, read_cell
from ..sources.cells import SHELF_LIFE_S, Battery
from ..sources.connection import Connection
from ..units import DAY_S
from .source_options import read_connection, read_leakage, read_share, read_tolerance, refuse_options

MAX_IN_SERIES = 100
_IN_SERIES = re.compile(r"(\d{1,9})\s*[x\xd7*]\s*(.+)", re.IGNORECASE)


class BatteryOptions(TypedDict, total=False):
    voltage: Quantity | None
    self_discharge: Quantity | None
    shelf_life: Quantity | None
    capacitor: Quantity | None
    tolerance: Quantity | None
    leakage: Quantity | None
    floor: Quantity | None
    connection: Annotated[str, "direct"]
    dropout: Quantity | None
    efficiency: Quantity | None
    quiescent: Quantity | None


def read_battery(
    battery: Quantity | Path,
    *,
    rests: bool = True,
    is_typical: bool = False,
    **options: Unpack[BatteryOptions],
) -> tuple[Battery, Connection]:
    """Reads a cell's name or file, several in series, or a bare capacity.

    A device that `rests` needs its regulator's own current. Where all `is_typical`, so is the capacitor.
    """
    quiescent = options.get("quiescent")
    connection = read_connection(
        options.get("connection") or "direct", options.get("dropout"), options.get("efficiency"), quiescent
    )
    if rests and connection.kind != "direct" and quiescent is None:
        raise InputError(
            "A regulator drains the battery while the chip sleeps. "
            f"Give its own current from its data sheet, like {option('quiescent', '1 uA')}."
        )
    named = _named(battery)
    of_circuit = {name: options.get(name) for name in ("capacitor", "tolerance", "leakage", "floor")}
    if named.cell is None:
        refuse_options(f"a real cell, like {option('battery', 'CR2032')}", **of_circuit)
    else:
        refuse_options("a bare capacity: a cell has its own curve", voltage=options.get("voltage"))
    if options.get("capacitor") is None:
        refuse_options(option("capacitor"), tolerance=options.get("tolerance"))
    shelf_life_s = optional_quantity("shelf_life", options.get("shelf_life"), "s") or named.shelf_life_s
    if shelf_life_s < DAY_S:
        raise InputError(
            f"A shelf life is at least a day. Give its unit, like {option('shelf_life', '5 years')}."
        )
    yearly = options.get("self_discharge")
    return replace(
        named,
        voltage_v=optional_quantity("voltage", options.get("voltage"), "V"),
        self_discharge=None if yearly is None else read_share("self_discharge", yearly, 0.0),
        shelf_life_s=shelf_life_s,
        capacitance_f=optional_quantity("capacitor", options.get("capacitor"), "F") or 0.0,
        tolerance=read_tolerance(options.get("tolerance"), is_typical=is_typical),
        leakage_a=read_leakage(options.get("leakage")),
        floor_v=optional_quantity("floor", options.get("floor"), "V"),
    ), connection


def _named(battery: Quantity | Path) -> Battery:
    written, count = str(battery).strip(), 1
    series = _IN_SERIES.fullmatch(written)
    if series and not (written.lower().endswith(".toml") and as_path(written).exists()):
        count, written = int(series[1]), series[2]
        if not 1 <= count <= MAX_IN_SERIES:
            raise InputError(f"{option('battery')} takes 1 to {MAX_IN_SERIES} cells in series, not {count}.")
    if cell := _cell(written):
        return Battery(cell=cell, count=count, shelf_life_s=cell.shelf_life or SHELF_LIFE_S)
    if count > 1 or not re.match(r"[-+]?[\d.,]", written):
        raise InputError(
            f"No cell is called {written!r:.60}. Choose from {either(known_cells())}, give the path of a "
            f"cell's TOML file, or only a capacity, like {option('battery', '220 mAh')}."
        )
    is_energy = written.lower().endswith(("wh", "j"))
    size = positive_quantity("battery", written, "J" if is_energy else "C")
    if not set(written.lower()) & set("hjc"):
        raise InputError(f"A battery's capacity needs its unit, like {option('battery', f'{written} mAh')}.")
    return Battery(capacity=size, is_energy=is_energy)


def _cell(written: str) -> CellFile | None:
    if written.lower().endswith(".toml"):
        return read_cell(as_path(written))
    plain = re.sub(r"[-\s]", "", written).casefold()
    return next((cell for name, cell in known_cells().items() if name.casefold() == plain), None)
