"""How much more than its typical current a chip may draw, and on whose word."""

from dataclasses import dataclass

from .currents import ACTIVE
from .description import TAG_MCU, Mcu
from .prices import Activity, currents_by_name_a


@dataclass(frozen=True)
class Allowance:
    factor: float
    basis: str


NO_ALLOWANCE = Allowance(1.0, "")
PUBLISHED_BOARDS = Allowance(1.7, "the most that published boards drew")
"""For a file without maxima. docs/studies/published.md names the boards."""
NETLIST = Allowance(1.6, "for the cells' fast corner and twice the wire")
"""From two trials of openMSP430 in the default cells. The fast corner, at 1.32 V and -40 °C, took 1.25 times
the typical one's energy. 2 fF of wire to each pin added up to 26 %, and this adds that once more."""
_AS_BOARDS = f"{PUBLISHED_BOARDS.factor} times typical"
_DATA_SHEET = "the data sheet's maximum"


def active_allowance(mcu: Mcu | None, core_level: int | None) -> Allowance:
    """The allowance on a running chip's current, where that was priced from its file and not measured.

    A corrected file's own allowance, which is for the board that was read, replaces the data sheet's.
    """
    for own in mcu.allowances if mcu else ():
        if (own.mode, own.level) == (ACTIVE, core_level):
            return Allowance(own.factor, own.basis)
    return other_chips_allowance(mcu, core_level)


def other_chips_allowance(mcu: Mcu | None, core_level: int | None) -> Allowance:
    """How much more another chip of the kind may draw while it runs."""
    if mcu and mcu.name == TAG_MCU:
        return NETLIST
    ratio = mcu.worst_current_ratio(core_level) if mcu else None
    return Allowance(max(ratio, 1.0), _DATA_SHEET) if ratio else PUBLISHED_BOARDS


def trust_allowance(mcu: Mcu | None, core_level: int | None) -> Allowance:
    """How far a board may lie above the file's typical current, when two chips are compared.

    A maximum holds for the maker's test program on a bare chip, and published boards have exceeded it.
    """
    own, others = active_allowance(mcu, core_level), other_chips_allowance(mcu, core_level)
    if own != others or others == NETLIST:
        return own
    return max(others, PUBLISHED_BOARDS, key=lambda each: each.factor)


def corner_allowance(mcu: Mcu | None, core_level: int | None, corner: str) -> Allowance:
    """The active allowance in a corner. The worst adds that for other chips to a corrected file's own."""
    if corner == "typical":
        return NO_ALLOWANCE
    own, others = active_allowance(mcu, core_level), other_chips_allowance(mcu, core_level)
    if corner != "worst" or own == others:
        return own
    return Allowance(own.factor * others.factor, f"{own.basis}, and {others.basis}")


def sleep_allowance(mcu: Mcu, mode: str) -> Allowance:
    """The mode's largest ratio of maximum to typical current, unless the file's readings ask for more."""
    for own in mcu.allowances:
        if own.mode == mode:
            return Allowance(own.factor, own.basis)
    entries = [entry for entry in mcu.sleep if entry.mode == mode and entry.typical]
    ratios = [entry.maximum / entry.typical for entry in entries if entry.maximum]
    return Allowance(max(*ratios, 1.0), _DATA_SHEET) if ratios else PUBLISHED_BOARDS


def sleeper_allowance(mcu: Mcu, supply_v: float, activity: Activity) -> Allowance:
    """The allowance on a sleeping chip together with the modules that are on.

    A deep sleep's maximum is mostly leakage, and may be twenty times the typical. That says nothing of a
    module, which takes no more than published boards did.
    """
    own, currents_a = sleep_allowance(mcu, activity.mode), currents_by_name_a(mcu, supply_v, activity)
    total_a = sum(currents_a.values())
    if own.factor <= PUBLISHED_BOARDS.factor or not total_a:
        return own
    share = currents_a.get(activity.mode, 0.0) / total_a
    factor = share * own.factor + (1 - share) * PUBLISHED_BOARDS.factor
    return Allowance(factor, own.basis if share == 1 else f"{own.basis}, with modules at {_AS_BOARDS}")
