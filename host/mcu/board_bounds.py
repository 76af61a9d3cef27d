"""How far above its corrected currents a board may draw at settings that were not read."""

import math
from collections.abc import Sequence

import numpy as np

from .allowance import other_chips_allowance, sleep_allowance
from .currents import ACTIVE, BoardAllowance
from .description import Mcu
from .lines import CONFIDENCE, BoardLines
from .next_reading import all_corners, has_two_supplies
from .readings import CheckedReading


def awake_allowances(
    mcu: Mcu,
    board: BoardLines,
    left_out: Sequence[float],
    checked: Sequence[CheckedReading],
    accuracy: float,
    is_simulated: bool,
) -> list[BoardAllowance]:
    """For each level, the bound at its least certain setting. No reading lies above it.

    It narrows the data sheet's allowance only where readings check each other. Elsewhere it may widen it.
    `left_out` has each setting's left-out current over its typical one.
    """
    awake = [reading for reading in checked if reading.mode == ACTIVE]
    highest = max(reading.current_a / reading.corrected_a for reading in awake)
    doubt = max(_if_modules_were_off(reading) for reading in awake)
    points = board.pooled.points
    left_out_a = np.array(left_out) * [each.typical_a for each in points] if left_out else None
    can_narrow = left_out and not is_simulated and (mcu.regulated or has_two_supplies(awake))
    every_corner, allowances = all_corners(mcu), []
    for level in dict.fromkeys(corner.point.core_level for corner in every_corner):
        factor, basis = highest, "the highest reading"
        if left_out_a is not None:
            own = [corner.point for corner in every_corner if corner.point.core_level == level]
            factor = max(highest, 1 + max(board.reach(point, left_out_a) for point in own))
            basis = f"from the left-out error at {len(points):,} settings, at {CONFIDENCE:.0%} confidence"
        factor *= (1 + accuracy) * doubt
        read = [point for point in points if point.core_level == level]
        is_checked = read and all(board.best.has_spare_reading(level, point.memory) for point in read)
        if (can_narrow and is_checked) or factor > other_chips_allowance(mcu, level).factor:
            allowances.append(BoardAllowance(level=level, factor=_rounded_up(factor), basis=basis))
    return allowances


def asleep_allowances(mcu: Mcu, corrected: Mcu, checked: Sequence[CheckedReading]) -> list[BoardAllowance]:
    """Widens the allowance of each mode that was read, where that is too narrow.

    The mode got a factor, but its excess may as well be a load of the board's that is the same at any supply.
    """
    ends = [(volts, level.level) for level in mcu.levels for volts in (level.min_supply_v, mcu.max_supply)]
    allowances = []
    for mode in mcu.sleep_modes:
        if own := [reading for reading in checked if reading.mode == mode]:
            ratios = [each.current_a / each.corrected_a * _if_modules_were_off(each) for each in own]
            excess_a = max(reading.current_a - reading.typical_a for reading in own)
            for volts, level in ends:
                before_a, after_a = (
                    chip.sleep_current_a(
                        mode, volts, level, frequency_hz=own[0].frequency_hz, states=own[0].modules
                    )
                    for chip in (mcu, corrected)
                )
                ratios += [(before_a + excess_a) / after_a] if after_a and excess_a > 0 else []
            if max(ratios) > sleep_allowance(mcu, mode).factor:
                basis = "if the excess that was read is the board's, and the same at every supply"
                allowances.append(BoardAllowance(mode=mode, factor=_rounded_up(max(ratios)), basis=basis))
    return allowances


def _if_modules_were_off(reading: CheckedReading) -> float:
    """How much more the chip itself drew, if the firmware had stopped what was only assumed to be on."""
    return 1 + reading.modules_a / reading.current_a if reading.is_assumed else 1.0


def _rounded_up(factor: float) -> float:
    return math.ceil(factor * 1000) / 1000
