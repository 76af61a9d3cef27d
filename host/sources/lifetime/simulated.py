"""The drain of a finished image: it runs unchanged on the simulator, sleep included."""

import math
from dataclasses import replace

import numpy as np

from ...columns import Status
from ...errors import InputError
from ...mcu import Mcu
from ...mcu.board_file import Board
from ...mcu.currents import ACTIVE
from ...mcu.prices import current_a, level_of
from ...mcu.temperatures import at_temperature, check_modes_at_temperature
from ...options import option
from ...protocol.link import Doubt
from ...sim.long_run import LongRun
from ...sim.session import MAX_CYCLES
from ...toolchain import Image
from ...toolchain.stacks import guarding_data
from ...tuning.arrays import Floats
from ...units import format_quantity
from .averaging import Averaging, choose_averaging
from .drain import CurrentHistory, Drain, Saving
from .ledger import UNPOWERED, Ledger
from .span_log import SpanLog
from .waste import find_waste, unpriced_left_on

HOUR_S = 3600.0
USUAL_SPAN_S = 25 * HOUR_S
LONGER_SPAN_S = 73 * HOUR_S
"""For a run that has not settled by then: it shows a daily job three times."""
LONGEST_SPAN_S = 366 * 24 * HOUR_S
AWAKE_CYCLES = MAX_CYCLES
MOST_EVENTS = 60_000_000
"""As `Chip.events` counts them. Brief wake-ups spend few cycles, and a timer's edges none."""
_WORTH_MENDING = 0.02
_NOTABLE_DRIFT = 0.01


class UnfitFirmware(InputError):
    """The firmware gives no drain that could be trusted at this setting."""

    def __init__(self, status: Status, message: str) -> None:
        super().__init__(message)
        self.status = status

    def __reduce__(self) -> tuple[type["UnfitFirmware"], tuple[Status, str]]:
        return UnfitFirmware, (self.status, str(self))


def drain_of_image(
    mcu: Mcu,
    image: Image,
    supply_v: float,
    *,
    source_hz: float | None = None,
    may_ignore_source: bool = False,
    duration_s: float | None = None,
    temperature_c: float | None = None,
    board: Board | None = None,
    period_s: float | None = None,
) -> Drain:
    """Simulates 25 hours or a budget of cycles, or else `duration_s`, and averages over whole periods.

    Firmware that never runs from `source_hz` gets a warning, unless it `may_ignore_source`.
    """
    if duration_s and duration_s > LONGEST_SPAN_S:
        raise InputError(f"At most a year is simulated. Lower {option('duration')}.")
    board, priced = board or Board(), mcu
    if temperature_c is not None:
        board = board.model_copy(update={"temperature": temperature_c})
        priced = at_temperature(mcu, temperature_c)
    log = SpanLog(priced, supply_v, board)
    run = LongRun(priced, guarding_data(image)[0], supply_v, log.add, source_hz=source_hz, board=board)
    budgets = (1 << 62, math.inf) if duration_s else (AWAKE_CYCLES, MOST_EVENTS)

    def average_after(span_s: float) -> tuple[bool, Averaging]:
        is_whole = run.edges_s[-1] >= span_s - 1e-9 or _run_until(run, span_s, *budgets)
        return is_whole, choose_averaging(run, log, _charges_c(run, supply_v), period_s)

    first_span_s = duration_s or max(USUAL_SPAN_S, 2.1 * (period_s or 0.0))
    # A clock that the supply cannot carry is refused before the whole budget is spent on it.
    if not _run_until(run, first_span_s, AWAKE_CYCLES // 100, budgets[1]):
        so_far = run.between(run.edges_s[-1] / 2, run.edges_s[-1])
        _least_supply_v(Ledger(priced, board, supply_v, so_far), image.path.name)
    is_whole, averaging = average_after(first_span_s)
    # A chip that sleeps on may have set its alarm for tomorrow.
    may_show_more = averaging.is_steady or not averaging.is_settled
    if is_whole and may_show_more and not duration_s and not period_s:
        is_whole, averaging = average_after(LONGER_SPAN_S)

    ledger = Ledger(priced, board, supply_v, run.between(averaging.start_s, averaging.end_s))
    if temperature_c is not None:
        check_modes_at_temperature(mcu, temperature_c, {tally.mode for tally in ledger.tallies})
    _check_running(run, log, ledger, averaging)
    plain = _drain(run, log, ledger, averaging)
    unused_source = [] if may_ignore_source else run.session.unused_source()
    return replace(
        plain,
        temperature_c=temperature_c,
        savings=_savings(plain, ledger, averaging),
        notes=tuple(_notes(run, ledger, temperature_c, is_whole=is_whole)),
        warnings=(*_warnings(run, ledger, averaging), *unused_source, *ledger.mcu.caveats),
    )


def _run_until(run: LongRun, span_s: float, max_cycles: int, max_events: float) -> bool:
    session = run.session
    try:
        is_whole = run.run_until(span_s, max_cycles, max_events)
    except Doubt as doubt:
        after = format_quantity(session.chip.time_s, "s")
        message = f"{session.image.path.name}, after {after}: {doubt}"
        raise session.gaps.refusal() or UnfitFirmware(doubt.status, message) from None
    if refusal := session.gaps.refusal():
        raise refusal
    return is_whole


def _charges_c(run: LongRun, supply_v: float) -> Floats:
    mcu, loads = run.session.mcu, run.session.board.loads
    charges_c = [
        sum(tally.duration_s * current_a(mcu, supply_v, tally, loads) for tally in stretch)
        for stretch in run.stretches
    ]
    return np.cumsum([0.0, *charges_c])


def _check_running(run: LongRun, log: SpanLog, ledger: Ledger, averaging: Averaging) -> None:
    name, supply = run.session.image.path.name, format_quantity(ledger.supply_v, "V")
    if sum(share for tally, share in ledger.shares() if tally.mode in UNPOWERED) > 0.5:
        status = Status.TARGET_RESET if run.resets[-1] else Status.BROWN_OUT
        raise UnfitFirmware(
            status,
            f"At {supply}, {name} spends most of its time in reset, for which no current is known. "
            + (
                f"It restarted {run.resets[-1]:,} times: look at its watchdog."
                if run.resets[-1]
                else f"Raise {option('supply')}, or {option('duration')} if the chip is still starting."
            ),
        )
    has_missed_a_period = run.edges_s[-1] - log.last_change_s() > 1.5 * (averaging.period_s or math.inf)
    if averaging.is_steady or has_missed_a_period:
        try:
            run.session.gaps.check_halt()
        except Doubt as doubt:
            raise UnfitFirmware(doubt.status, f"{name}: {doubt}") from None


def _least_supply_v(ledger: Ledger, name: str) -> float:
    mcu, needed_v = ledger.mcu, 0.0
    for tally in ledger.tallies:
        if tally.mode in UNPOWERED:
            continue
        level = mcu.level(level_of(mcu, tally))
        own_v = level.supply_for(tally.frequency_hz) if tally.mode == ACTIVE else level.min_supply_v
        if own_v is None or own_v > ledger.supply_v + 1e-9:
            at_level = "" if level.level is None else f" at core level {level.level}"
            if own_v is None:
                reason = "is not specified for that. Lower the clock"
            else:
                reason = (
                    f"needs {format_quantity(own_v, 'V')} for that, and has "
                    f"{format_quantity(ledger.supply_v, 'V')}. Lower the clock, or raise {option('supply')}"
                )
            clock = format_quantity(tally.frequency_hz, "Hz", 4)
            raise UnfitFirmware(
                Status.CLOCK_FAULT, f"{name} runs at {clock}{at_level}. The {mcu.name} {reason}."
            )
        needed_v = max(needed_v, own_v)
    return needed_v


def _drain(run: LongRun, log: SpanLog, ledger: Ledger, averaging: Averaging) -> Drain:
    name = run.session.image.path.name
    own = ledger.at_supply(ledger.supply_v)
    before_c = float(np.interp(averaging.start_s, run.edges_s, _charges_c(run, ledger.supply_v)))
    bases = " and ".join(ledger.bases()) or "no allowance"
    busiest = max(ledger.tallies, key=lambda tally: (tally.cycles, tally.duration_s))
    is_drifting = max(averaging.half_ratios) > 1 + _NOTABLE_DRIFT
    bare = Drain(
        name=name,
        source="simulated",
        mean_current_a=0.0,
        mean_current_low_a=0.0,
        mean_current_high_a=0.0,
        peak_current_a=own.peak_current_a,
        range_basis=f"the chip's currents from typical up to {bases}"
        + (", and the two halves of the run" if is_drifting else ""),
        period_s=averaging.period_s,
        span_s=run.edges_s[-1],
        averaged_s=averaging.end_s - averaging.start_s,
        history=_history(log, averaging, own.peak_current_a, run.edges_s[-1]),
        start_up_c=_start_up_c(before_c, own.mean_current_a, averaging),
        by_mode=(),
        mcu=ledger.mcu.name,
        frequency_hz=busiest.frequency_hz,
        core_level=level_of(ledger.mcu, busiest),
        supply_v=ledger.supply_v,
        least_supply_v=_least_supply_v(ledger, name),
        most_supply_v=ledger.mcu.max_supply,
        unpriced=(*ledger.unpriced(), *run.session.gaps.unmodelled_peripherals()),
    )
    return _priced(bare, ledger, averaging)


def _start_up_c(before_c: float, mean_a: float, averaging: Averaging) -> float:
    """What was drawn before the averaged time beyond the mean, and beyond one period's unevenness."""
    return max(before_c - mean_a * (averaging.start_s + (averaging.period_s or 0.0)), 0.0)


def _priced(drain: Drain, ledger: Ledger, averaging: Averaging) -> Drain:
    own, most = ledger.at_supply(ledger.supply_v), ledger.most()
    return replace(
        drain,
        mean_current_a=own.mean_current_a,
        mean_current_low_a=own.mean_current_a * min(1.0, *averaging.half_ratios),
        mean_current_high_a=most.mean_current_a * max(1.0, *averaging.half_ratios),
        peak_current_a=own.peak_current_a,
        peak_current_high_a=most.peak_current_a,
        by_mode=ledger.by_mode(),
        by_load=ledger.by_load(),
        by_function=ledger.by_function(),
        by_peripheral=ledger.by_peripheral(),
        by_supply=ledger.by_supply(),
    )


def _history(log: SpanLog, averaging: Averaging, peak_a: float, run_end_s: float) -> CurrentHistory:
    """One period, or all the averaged time if that misses the peak."""
    if period_s := averaging.period_s:
        start_s = max(run_end_s - 2 * period_s, min(averaging.start_s, run_end_s - period_s))
        history = log.history(start_s, start_s + period_s)
        if history.peaks_a.max() >= 0.99 * peak_a:
            return history.around_its_peak()
    return log.history(averaging.start_s, averaging.end_s)


def _savings(drain: Drain, ledger: Ledger, averaging: Averaging) -> tuple[Saving, ...]:
    savings = []
    for kind, finding, remedy, tallies in find_waste(ledger):
        if kind == "deeper-sleep" and averaging.is_steady:
            continue  # it never woke, so the run does not show what is to wake it
        mended = replace(ledger, tallies=tallies)
        # Where in a burst the waits lie is not known, so those bursts keep their whole length.
        history = drain.history if kind == "busy-wait" else _repriced(drain.history, ledger, mended)
        savings.append(
            Saving(kind, finding, remedy, _priced(replace(drain, history=history), mended, averaging))
        )
    most_a = (1 - _WORTH_MENDING) * drain.mean_current_a
    worthwhile = [saving for saving in savings if saving.drain.mean_current_a <= most_a]
    return tuple(sorted(worthwhile, key=lambda saving: saving.drain.mean_current_a))


def _repriced(history: CurrentHistory, ledger: Ledger, mended: Ledger) -> CurrentHistory:
    """Gives each step the current of its condition's mended twin."""
    currents_a, peaks_a = history.currents_a.copy(), history.peaks_a.copy()
    for before_a, after_a in zip(ledger.currents_a(), mended.currents_a(), strict=True):
        if after_a != before_a:
            currents_a[np.isclose(history.currents_a, before_a, atol=0)] = after_a
            peaks_a[np.isclose(history.peaks_a, before_a, atol=0)] = after_a
    return CurrentHistory(history.durations_s, currents_a, peaks_a)


def _notes(run: LongRun, ledger: Ledger, temperature_c: float | None, *, is_whole: bool) -> list[str]:
    mcu, notes = ledger.mcu, []
    if not is_whole:
        budget = "awake cycles" if run.session.ending == "cycle-limit" else "wake-ups and timer events"
        notes.append(
            f"The budget of {budget} ran out after {format_quantity(run.edges_s[-1], 's')}, so what "
            f"happens more rarely was not seen. Simulate longer with {option('duration')}."
        )
    unlisted = {tally.mode for tally in ledger.tallies} - {ACTIVE, *UNPOWERED, *mcu.sleep_modes}
    if unlisted:
        notes.append(
            f"The {mcu.name}'s file has no current for {', '.join(sorted(unlisted))}, "
            "which is charged as a lighter sleep."
        )
    if left_on := unpriced_left_on(ledger):
        notes.append(f"Left on while the chip sleeps, at a cost that is not known: {', '.join(left_on)}.")
    if temperature_c is not None:
        notes.append(
            f"Only the sleep currents are those of {temperature_c:g} °C, not the rest nor the battery."
        )
    return notes


def _warnings(run: LongRun, ledger: Ledger, averaging: Averaging) -> list[str]:
    session, warnings = run.session, []
    since = format_quantity(averaging.start_up_s, "s")
    counted = ledger.tallies[-1:] if averaging.is_steady else ledger.tallies
    never_sleeps = all(tally.mode == ACTIVE for tally in counted)
    if never_sleeps:
        warnings.append(f"It never sleeps after {since}, and is mostly in {ledger.by_function()[0].name}.")
    if averaging.is_steady and not never_sleeps:
        warnings.append(
            f"It never wakes after {since}, so this is the life of a device whose CPU stays asleep. "
            f"If a pin or a byte wakes it, give those events with {option('board', 'board.toml')}."
        )
    elif averaging.period_s is None and not averaging.is_steady:
        warnings.append("It has no period, so the mean is that of all the time after start-up.")
    elif averaging.period_s and averaging.periods_seen < 2:
        warnings.append(f"Only one period was seen. Confirm it with a longer {option('duration')}.")
    first, second = averaging.half_ratios
    if max(first, second) > 1 + _NOTABLE_DRIFT:
        mean_a = ledger.at_supply(ledger.supply_v).mean_current_a
        warnings.append(
            f"The mean has not settled: {format_quantity(first * mean_a, 'A')} in the first half, and "
            f"{format_quantity(second * mean_a, 'A')} in the second. Try a longer {option('duration')}."
        )
    if resets := run.resets[-1] - round(float(np.interp(averaging.start_s, run.edges_s, run.resets))):
        every = format_quantity((run.edges_s[-1] - averaging.start_s) / resets, "s")
        warnings.append(f"The chip restarts about every {every}. If it should not, look at its watchdog.")
    return warnings + session.warnings(with_unpriced=False)
