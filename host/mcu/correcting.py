"""Corrects an MCU file from a board's readings: the data sheet gives the shape, and the readings move it."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from statistics import fmean, median

import numpy as np

from ..document import Displayed
from ..errors import InputError
from ..options import option
from ..units import format_quantity
from .allowance import sleep_allowance
from .board_bounds import asleep_allowances, awake_allowances
from .corrected_file import spelled_out, with_active_currents, with_origin, with_sleep_currents
from .currents import ACTIVE, Memory, SleepCurrent
from .description import Mcu
from .left_on import modules_a
from .lines import LEAST_FACTOR, BoardLines, SheetPoint
from .next_reading import NextReading, all_corners, has_two_supplies, next_asleep, next_awake
from .prices import module_of
from .read_modules import of_the_chip_itself, with_modules_as_read
from .readings import CheckedReading, CurrentReading, PricedReading, priced, running_a

METER_ACCURACY = 0.02
"""Assumed of a multimeter's current range. All readings share this error, so none left out shows it."""
_MOST_MISFIT = 1.6
"""Programs on one published board drew up to 1.3 times their median. A slipped digit is beyond this."""
_LEAST_OFFSET_A = 1e-9

_Setting = tuple[float, float | None, int | None, Memory, float | None]


@dataclass(frozen=True)
class CurrentLine:
    """Corrected current = factor x the file's + offset. A level or memory of None stands for all others."""

    mode: str
    core_level: int | None
    memory: Memory | None
    factor: float
    offset_a: float


@dataclass(frozen=True)
class Correction(Displayed):
    mcu: Mcu = field(metadata={"json": False})
    """The corrected description, which every function takes as `mcu`."""
    corrected_from: str
    lines: list[CurrentLine]
    readings: list[CheckedReading]
    left_out_error: float | None
    """The largest, either way."""
    allowances: list[dict[str, object]]
    """mode, core_level, factor and basis, where the readings replace the data sheet's allowance."""
    next_readings: list[NextReading]
    notes: list[str]


def correct_mcu(
    mcu: Mcu,
    readings: Sequence[CurrentReading],
    origin: str,
    *,
    accuracy: float = METER_ACCURACY,
    is_simulated: bool = False,
    notes: Sequence[str] = (),
) -> Correction:
    """`origin` names the readings in the file and in answers. Simulated ones never narrow a bound."""
    before = [priced(mcu, reading) for reading in readings]
    mcu = with_modules_as_read(mcu, before)
    # Simulations add the modules, so the tables are fitted to the rest.
    every = [_bare(mcu, reading) for reading in before]
    awake = [reading for reading in every if reading.mode == ACTIVE]
    telling = of_the_chip_itself(every)
    corrected, lines = _asleep_corrected(mcu, [reading for reading in telling if reading.mode != ACTIVE])
    board: BoardLines | None = None
    left_out: dict[_Setting, float] = {}
    if awake:
        board, left_out = _fitted(mcu, awake)
        corrected = _awake_corrected(corrected, board, awake)
        lines = [*_lines_of(corrected, board), *lines]
    as_read = [
        _as_read(_checked(corrected, bare, left_out), whole)
        for bare, whole in zip(every, before, strict=True)
    ]
    _refuse_misfit(as_read)
    checked = [_checked(corrected, reading, left_out) for reading in telling]
    allowances = (
        awake_allowances(mcu, board, [*left_out.values()], checked, accuracy, is_simulated) if board else []
    )
    wider = asleep_allowances(mcu, corrected, checked)
    kept = [each for each in corrected.allowances if each.mode not in (own.mode for own in wider)]
    corrected = corrected.model_copy(update={"allowances": (*allowances, *kept, *wider)})
    modes = ", ".join(dict.fromkeys(reading.mode for reading in every))
    noun = "simulated reading" if is_simulated else "reading"
    if len(every) > 1:
        noun += "s"
    described = f"{len(every):,} {noun} in {origin} ({modes})"
    errors = [abs(each.left_out_error) for each in as_read if each.left_out_error is not None]
    return Correction(
        mcu=with_origin(corrected, described),
        corrected_from=described,
        lines=lines,
        readings=as_read,
        left_out_error=max(errors, default=None),
        allowances=[
            {"mode": each.mode, "core_level": each.level, "factor": each.factor, "basis": each.basis}
            for each in corrected.allowances
        ],
        next_readings=[each for each in (next_awake(mcu, awake, board), next_asleep(mcu, every)) if each],
        notes=[*notes, *_assumptions(mcu, readings, every, lines)],
    )


def _bare(mcu: Mcu, reading: PricedReading) -> PricedReading:
    """Takes off the modules, at their corrected currents."""
    at = (reading.mode, reading.supply_v, reading.frequency_hz, reading.core_level)
    added_a = sum(modules_a(mcu, reading.modules, *at).values(), 0.0)
    reading = replace(reading, modules_a=added_a, typical_a=reading.typical_a - reading.modules_a + added_a)
    return reading.without_modules()


def _as_read(bare: CheckedReading, whole: PricedReading) -> CheckedReading:
    """Puts the modules back, so that currents and errors are those of what the meter saw."""
    share = bare.current_a / whole.current_a
    return replace(
        bare,
        current_a=whole.current_a,
        typical_a=whole.typical_a,
        corrected_a=bare.corrected_a + bare.modules_a,
        residual=(bare.corrected_a + bare.modules_a) / whole.current_a - 1,
        left_out_error=bare.left_out_error and bare.left_out_error * share,
    )


def _setting(reading: PricedReading) -> _Setting:
    """Readings that differ only in the third digit of supply or clock do not check each other."""
    return (
        round(reading.supply_v, 1),
        float(f"{reading.frequency_hz:.2g}"),
        reading.core_level,
        reading.memory,
        reading.cache_misses,
    )


def _fitted(mcu: Mcu, awake: Sequence[PricedReading]) -> tuple[BoardLines, dict[_Setting, float]]:
    """The fit to each setting's mean, and each setting's left-out current over its typical one."""
    settings: dict[_Setting, list[PricedReading]] = {}
    for reading in awake:
        settings.setdefault(_setting(reading), []).append(reading)
    points = [
        SheetPoint(level, memory, fmean(each.typical_a for each in own))
        for (_, _, level, memory, _), own in settings.items()
    ]
    amps = np.array([fmean(each.current_a for each in own) for own in settings.values()])
    lowest_a = min(
        *(point.typical for table in spelled_out(mcu, _supplies_v(awake)).active for point in table.points),
        *(corner.point.typical_a for corner in all_corners(mcu)),
    )
    board = BoardLines(points, amps, lowest_a)
    if board.pooled.line((None, None))[0] < LEAST_FACTOR * 0.999:
        raise _misfit(awake, "the currents do not rise with the clock as a running chip's do")
    left_out_a = board.left_out_a()
    if left_out_a is None:
        return board, {}
    return board, dict(zip(settings, left_out_a / [point.typical_a for point in points], strict=True))


def _supplies_v(awake: Sequence[PricedReading]) -> list[float]:
    supplies_v = [reading.supply_v for reading in awake]
    return [min(supplies_v), max(supplies_v)] if has_two_supplies(awake) else [median(supplies_v)]


def _awake_corrected(mcu: Mcu, board: BoardLines, awake: Sequence[PricedReading]) -> Mcu:
    whole = spelled_out(mcu, _supplies_v(awake))
    if board.best.shape.by_memory:
        listed = {table.memory for table in whole.active}
        stand_in = "flash" if "flash" in listed else whole.active[0].memory
        copies = [
            table.model_copy(update={"memory": memory})
            for memory in sorted({reading.memory for reading in awake} - listed)
            for table in whole.active
            if table.memory == stand_in and not table.count
        ]
        whole = whole.model_copy(update={"active": (*whole.active, *copies)})
    return with_active_currents(
        whole, lambda table, point: board.current_a(SheetPoint(table.level, table.memory, point.typical))
    )


def _lines_of(mcu: Mcu, board: BoardLines) -> list[CurrentLine]:
    groups = sorted(board.best.groups, key=lambda group: (group[0] or 0, group[1] or ""))
    lines = [CurrentLine(ACTIVE, *group, *board.best.line(group)) for group in groups]
    if not all(board.best.covers(table.level, table.memory) for table in mcu.active):
        lines.append(CurrentLine(ACTIVE, None, None, *board.pooled.line((None, None))))
    return lines


def _asleep_corrected(mcu: Mcu, asleep: Sequence[PricedReading]) -> tuple[Mcu, list[CurrentLine]]:
    """Each mode that was read gets a factor.

    The others get an offset, or a mode would look cheapest only because nobody read it. What all the readings
    have above the data sheet's maximum is the board's. And a mode draws all that a deeper one does.
    """
    if not asleep:
        return mcu, []
    excess_a = min(
        each.current_a - each.typical_a * sleep_allowance(mcu, each.mode).factor for each in asleep
    )
    lines = {}
    for mode in mcu.sleep_modes:
        if ratios := [each.current_a / each.typical_a for each in asleep if each.mode == mode]:
            lines[mode] = CurrentLine(mode, None, None, fmean(ratios), 0.0)
            continue
        of_deeper_a = [
            each.current_a - each.typical_a
            for each in asleep
            if each.typical_a <= mcu.sleep_current_a(mode, each.supply_v, each.core_level)
        ]
        if (offset_a := max([excess_a, *of_deeper_a])) > _LEAST_OFFSET_A:
            lines[mode] = CurrentLine(mode, None, None, 1.0, offset_a)

    def current_a(entry: SleepCurrent) -> float:
        line, typical_a = lines.get(entry.mode), entry.typical
        # A factor would swell what other states save, so no entry costs less than one that was read.
        if read := {each.modules for each in asleep if each.mode == entry.mode}:
            at = (entry.mode, entry.supply, entry.level)
            read_a = [mcu.sleep_current_a(*at, frequency_hz=entry.frequency, states=on) for on in read]
            typical_a = max(typical_a, min(read_a))
        return line.factor * typical_a + line.offset_a if line else typical_a

    return with_sleep_currents(mcu, current_a), list(lines.values())


def _checked(corrected: Mcu, reading: PricedReading, left_out: dict[_Setting, float]) -> CheckedReading:
    """Asks the corrected file itself, so that a residual is that of what answers will use."""
    supply_v, clock_hz, level, error = reading.supply_v, reading.frequency_hz, reading.core_level, None
    if reading.mode == ACTIVE and clock_hz:
        amps = running_a(corrected, reading, clock_hz, level)
        if left_out:
            error = float(left_out[_setting(reading)]) * reading.typical_a / reading.current_a - 1
    else:
        amps = corrected.sleep_current_a(
            reading.mode, supply_v, level, frequency_hz=clock_hz, states=reading.modules
        )
    residual = amps / (reading.current_a or _LEAST_OFFSET_A) - 1
    return CheckedReading(**vars(reading), corrected_a=amps, residual=residual, left_out_error=error)


def _refuse_misfit(checked: Sequence[CheckedReading]) -> None:
    for each in checked:
        # Sleep currents follow supply and temperature far more than running ones do.
        most = _MOST_MISFIT if each.mode == ACTIVE else _MOST_MISFIT**2
        if not 1 / most <= 1 + each.residual <= most:
            same_mode = [other for other in checked if other.mode == each.mode]
            raise _misfit(same_mode, "no factor and offset fit all the readings")


def _misfit(readings: Sequence[PricedReading], problem: str) -> InputError:
    """Names the reading whose ratio to the data sheet is least like the others'."""
    logs = [float(np.log(each.current_a / each.typical_a)) for each in readings]
    usual = median([*logs, 0.0] if len(logs) % 2 == 0 else logs)
    odd = readings[int(np.argmax(np.abs(np.array(logs) - usual)))]
    return InputError(
        f"{odd.place}: {problem}. This one, {format_quantity(odd.current_a, 'A')}, is the least like the "
        f"others, at {odd.current_a / odd.typical_a:.3g} times the typical current. Check its digits, its "
        "clock and its mode, and that all readings are of one board running code from one memory."
    )


def _assumptions(
    mcu: Mcu, readings: Sequence[CurrentReading], every: Sequence[PricedReading], lines: Sequence[CurrentLine]
) -> list[str]:
    notes = []
    if len(mcu.levels) > 1 and any(each.core_level is None and not each.core_v for each in readings):
        notes.append(
            "A reading with no core level is taken at the lowest that allows its clock. "
            "If yours was higher, add a column 'core level' or 'core voltage'."
        )
    memories = {reading.memory for reading in every if reading.mode == ACTIVE}
    if memories == {"flash"} and any(table.memory == "ram" for table in mcu.active):
        notes.append("The code is taken to run from flash. Currents from RAM are moved alike, unchecked.")
    in_flash = [each for each in every if (each.mode, each.memory) == (ACTIVE, "flash")]
    if any(table.count for table in mcu.active) and any(each.cache_misses is None for each in in_flash):
        notes.append(
            "The code is taken to miss the cache as often as the data sheet's usual code does. "
            "Add a column 'misses per cycle': a profile's cache_misses over its cycles."
        )
    if any(line.offset_a for line in lines if line.mode != ACTIVE):
        notes.append(
            "Asleep, the board draws more than the data sheet says. "
            "The excess is added to the modes that were not read."
        )
    if memories and not any(line.offset_a for line in lines if line.mode == ACTIVE):
        notes.append(
            "A factor alone hides a load that is the same at every clock: trust it near the clock read."
        )
    if assumed := {module_of(name) for each in every if each.is_assumed for name in each.modules}:
        notes.append(
            f"The firmware is taken to have left on {', '.join(sorted(assumed))}. If yours differs, give it "
            f"with {option('image', 'node.elf')}, or add a column 'modules'. Either narrows the bounds."
        )
    if memories:
        notes.append("It holds for the board, the temperature and the kind of code that were read.")
    return notes
