"""The designs that can be synthesised, by name, and what one takes up on a chip."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..document import Displayed
from ..errors import InputError, import_extra, suggest
from ..mcu.description import TAG_MCU
from ..toolchain import build_image, list_variants
from .library import CellLibrary
from .netlist import Netlist, bind
from .synthesis import synthesise
from .tags import find_tag, tag_design
from .timing import StaticTiming

_MODEM = "modem"


@dataclass(frozen=True)
class DesignArea(Displayed):
    design: str
    area_ge: int
    parts: dict[str, int]
    """In gate equivalents, the largest first. They add up to `area_ge`."""
    area_without_core_ge: int | None
    """Of a tag: all but its core, its modem and its clock's divider."""
    max_frequency_hz: float
    library: str
    area_um2: float
    longest_path_s: float
    leakage_w: float
    supply_v: float
    counts: dict[str, int]
    """Of flip-flops, latches, clock gates, logic cells and RAM macros."""
    wire_f: float
    """The wire to each pin, as timed."""
    files: list[Path] = field(default_factory=list)


def find_design(name: str, workloads: Sequence[Path] = ()) -> tuple[str, Any]:
    """Finds a design by name. Returns the name as we spell it, and the Amaranth component."""
    cores = import_extra("jouletune.gateware.tag.core", "gateware")
    folded = name.strip().lower()
    if folded in cores.VARIANTS:
        return folded, cores.Core(cores.VARIANTS[folded])
    if folded == _MODEM:
        return folded, import_extra("jouletune.gateware.tag.modem.modem", "gateware").Modem()
    variants, base = list_variants(workloads), name.strip().split(":")[0]
    if base.lower() not in (each.name.lower() for each in variants) and not Path(base).is_dir():
        known = [*cores.VARIANTS, _MODEM, *(each.name for each in variants if each.mcu == TAG_MCU)]
        raise InputError(f"There is no design {name!r:.60}. {suggest(name, known)}")
    variant = find_tag(name, workloads)
    return variant.name, tag_design(variant, build_image(variant))


def make_netlist(component: Any, library: CellLibrary) -> Netlist:
    return bind(synthesise(component, library), library)


def design_area(name: str, netlist: Netlist) -> DesignArea:
    library, areas_ge, timing = netlist.library, netlist.areas_ge(), StaticTiming(netlist)
    parts = {part: round(area_ge) for part, area_ge in areas_ge.items()}
    beside_core_ge = sum(ge for part, ge in parts.items() if part not in ("core", _MODEM, "divider"))
    return DesignArea(
        design=name,
        area_ge=sum(parts.values()),
        parts=parts,
        area_without_core_ge=beside_core_ge if "rom" in parts else None,
        max_frequency_hz=timing.max_frequency_hz,
        library=library.name,
        area_um2=sum(areas_ge.values()) * library.gate_um2,
        longest_path_s=timing.longest_path_s,
        leakage_w=sum(netlist.leakages_w().values()),
        supply_v=library.supply_v,
        counts={
            "flip_flops": len(netlist.of_kind("flop")),
            "latches": len(netlist.of_kind("latch")),
            "clock_gates": len(netlist.of_kind("clock_gate")),
            "logic_cells": len(netlist.of_kind("logic")),
            "ram_macros": len(netlist.rams),
        },
        wire_f=library.wire_f,
    )
