"""What a device draws, from a meter's capture of it: the mean over whole periods."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from scipy.special import stdtrit

from ...errors import InputError
from ...mcu import Mcu
from ...options import option
from ...readers.captures.model import Progress
from ...readers.captures.options import CaptureOptions
from ...readers.captures.record import ChargeRecord, read_record
from ...tuning.arrays import Floats
from ...units import format_quantity
from .bursts import Bursts, find_bursts, power_on_s, unresolved_a
from .drain import CurrentHistory, Drain, parts_of
from .repeats import NEGLIGIBLE, Repeats, find_repeats, repeats_of_period
from .stretches import gained

_CONFIDENCE = 0.95
_LONGEST_START_UP = 0.25
"""As a share of the recording."""
_START_UP_TRIES = 6
_PERIODS_SHOWN, _WAITS_SHOWN = 3, 20


@dataclass(frozen=True)
class _Average:
    mean_a: float
    uncertainty_a: float
    """Either way, from how the periods differ."""
    period_s: float | None
    seconds: float
    resting_share: float
    """Of the time."""
    peak_a: float
    history: CurrentHistory
    basis: str
    notes: tuple[str, ...] = ()


def drain_of_capture(
    path: Path,
    options: CaptureOptions,
    *,
    period_s: float | None = None,
    mcu: Mcu | None = None,
    frequency_hz: float | None = None,
    progress: Progress | None = None,
) -> Drain:
    """Reads a capture, or its one window. The chip and its clock say only which supplies the device takes."""
    least_v, chip_notes = _least_supply_v(mcu, frequency_hz)
    whole = _in_window(path, read_record(path, replace(options, windows=()), progress), options)
    _check_current(path, whole, options)
    record, bursts, repeats = _after_start_up(whole, period_s)
    _refuse_clipped(path, record)
    if repeats:
        average = _over_repeats(path, record, bursts, repeats)
    elif period_s:
        average = _filled_to_period(path, record, bursts, period_s)
    else:
        raise _under_two_periods(path, record, bursts)

    # A reading below zero is the meter's error: no device at rest charges its battery.
    rest_a, hidden_a = max(bursts.rest_a, 0.0), unresolved_a(record, bursts)
    mean_a = average.mean_a + (rest_a - bursts.rest_a) * average.resting_share
    if not mean_a > 0:
        raise _no_current(path, options)
    low_a = mean_a - average.uncertainty_a - min(hidden_a, rest_a) * average.resting_share
    high_a = mean_a + average.uncertainty_a + hidden_a * average.resting_share
    basis, notes = average.basis, [*whole.notes, *average.notes, *chip_notes]
    if hidden_a:
        basis += f", a meter that resolves only about {_amps(hidden_a, 2)}"
        notes.append(
            f"The current at rest reads {_amps(bursts.rest_a, 2)}, which this meter cannot tell from none. "
            "Measure the sleep on a finer range to narrow the range of lives."
        )
    start_up_c = max(float(whole.charges_c.sum() - record.charges_c.sum()), 0.0)
    if start_up_c > NEGLIGIBLE * mean_a * record.span_s or record.span_s < 0.9 * whole.span_s:
        notes.append(
            f"The first {_seconds(whole.span_s - record.span_s)} are taken as start-up, and counted once. "
            f"If they come again, give {option('period')}."
        )
        if power_on_s(whole) is None:  # nothing shows that the device was off before
            high_a += start_up_c / whole.span_s
            basis += ", a first burst that may come again"
    asleep_a = min(rest_a * average.resting_share, mean_a)
    is_steady = repeats is not None and repeats.is_steady
    return Drain(
        name=path.name,
        source="imported",
        mean_current_a=mean_a,
        mean_current_low_a=max(low_a, 0.0),
        mean_current_high_a=high_a,
        range_basis=basis,
        peak_current_a=max(average.peak_a, mean_a),
        period_s=average.period_s,
        span_s=whole.span_s,
        averaged_s=average.seconds,
        history=average.history,
        start_up_c=start_up_c,
        by_mode=parts_of(
            {"steady": mean_a} if is_steady else {"bursts": mean_a - asleep_a, "rest": asleep_a}
        ),
        mcu=mcu.name if mcu else None,
        supply_v=whole.supply_v,
        least_supply_v=least_v,
        most_supply_v=mcu.max_supply if mcu else None,
        unpriced=() if rest_a else ("the current at rest",),
        notes=tuple(notes),
    )


def _least_supply_v(mcu: Mcu | None, frequency_hz: float | None) -> tuple[float | None, list[str]]:
    if mcu is None:
        if frequency_hz:
            raise InputError(f"For a capture, {option('frequency')} only goes with {option('mcu')}.")
        return None, []
    supplies_v = [level.supply_for(frequency_hz or mcu.fastest_hz) for level in mcu.levels]
    if not any(supplies_v):
        raise InputError(
            f"The {mcu.name} runs at up to {format_quantity(mcu.fastest_hz, 'Hz')}. Give a lower clock."
        )
    least_v = min(filter(None, supplies_v))
    if frequency_hz or least_v <= mcu.min_supply_v:
        return least_v, []
    return least_v, [
        f"The {mcu.name} is taken to need {format_quantity(least_v, 'V')}, as at its fastest clock. "
        f"For a slower one, give {option('frequency')}."
    ]


def _in_window(path: Path, record: ChargeRecord, options: CaptureOptions) -> ChargeRecord:
    if not options.windows:
        return record
    if len(options.windows) > 1:
        raise InputError(f"A life is found from one stretch. Give {option('windows')} once.")
    (start_s, end_s), first_s, last_s = options.windows[0], *record.edges_s[[0, -1]]
    if start_s >= last_s or end_s <= first_s:
        raise InputError(f"{path} runs from {first_s:g} s to {last_s:g} s. Give a window within that.")
    return record.between(start_s, end_s)


def _check_current(path: Path, record: ChargeRecord, options: CaptureOptions) -> None:
    if record.is_flawed.all():
        _refuse_clipped(path, record)
        raise _too_gapped(path, record)
    if not record.charges_c.sum() > 0:
        _refuse_clipped(path, record)
        raise _no_current(path, options)


def _after_start_up(
    whole: ChargeRecord, period_s: float | None
) -> tuple[ChargeRecord, Bursts, Repeats | None]:
    """Leaves out start-up: the bursts just after power came, or an odd one that is under way at first."""
    on_s, end_s = power_on_s(whole), float(whole.edges_s[-1])
    record = whole if on_s is None else whole.between(on_s, end_s)
    bursts = find_bursts(record)
    early_s = bursts.ends_s[bursts.ends_s < record.edges_s[0] + _LONGEST_START_UP * record.span_s]
    if on_s is not None:
        starts_s = early_s[:_START_UP_TRIES].tolist()
    elif period_s is None and len(early_s) and bursts.starts_s[0] == record.edges_s[0]:
        starts_s = [None, float(early_s[0])]
    else:
        starts_s = []
    for start_s in starts_s:
        part = record if start_s is None else record.between(start_s, end_s)
        if part.is_flawed.all():
            continue
        own = bursts if start_s is None else find_bursts(part)
        repeats = _repeats(part, own, period_s)
        # Without a second burst, the first one may be all that the device does in a period.
        if repeats and (start_s is None or (len(own) and not repeats.is_steady)):
            return part, own, repeats
    return record, bursts, _repeats(record, bursts, period_s)


def _repeats(record: ChargeRecord, bursts: Bursts, period_s: float | None) -> Repeats | None:
    if period_s is None:
        return find_repeats(record, bursts)
    return repeats_of_period(record, period_s) if record.span_s >= 0.999 * period_s else None


def _over_repeats(path: Path, record: ChargeRecord, bursts: Bursts, repeats: Repeats) -> _Average:
    """Averages the stretches that have all of their samples."""
    starts_s, ends_s = repeats.bounds_s[:-1], repeats.bounds_s[1:]
    if repeats.is_steady and record.is_gapped.any():  # any bin stands for a steady current
        starts_s, ends_s = record.edges_s[:-1], record.edges_s[1:]
    charges_c = record.charges_between(starts_s, ends_s)
    is_whole = ~np.isnan(charges_c)
    if not is_whole.any() or (repeats.period_s is None and is_whole.mean() < 0.5):
        raise _too_gapped(path, record)
    starts_s, ends_s, charges_c = starts_s[is_whole], ends_s[is_whole], charges_c[is_whole]
    seconds, count = float((ends_s - starts_s).sum()), len(charges_c)
    mean_a = float(charges_c.sum()) / seconds
    uncertainty_a, notes = _uncertainty_a(record, charges_c, ends_s - starts_s), []
    if repeats.is_steady:
        basis = "how the current varies in the recording"
        notes.append(
            f"The current is steady for {_seconds(record.span_s)}. Whatever the device does more rarely "
            "is not counted."
        )
    elif repeats.period_s is None:
        basis = f"the scatter of {count:,} bursts"
        notes.append("The bursts have no period. The mean runs from the first to the last of them.")
    else:
        basis = (
            f"the scatter of {count:,} periods"
            if count > 1
            else "a single period, and how others of its length differ"
        )
    if not is_whole.all():
        notes.append(
            f"Samples are missing for {_seconds(_lost_s(record))}. "
            f"The mean is over the {_seconds(seconds)} that are clear of that."
        )
    resting_s = _within(record, np.diff(record.edges_s) * bursts.is_resting, starts_s, ends_s)
    shown = _PERIODS_SHOWN if repeats.period_s else count if repeats.is_steady else _WAITS_SHOWN
    peak_s = record.edges_s[record.peaks_a.argmax()]
    first = int(np.clip(np.searchsorted(ends_s, peak_s, side="right"), 0, max(count - shown, 0)))
    history = _history(record, starts_s[first : first + shown], ends_s[first : first + shown])
    peak_a = float(record.peaks_a.max())
    return _Average(
        mean_a,
        uncertainty_a,
        repeats.period_s,
        seconds,
        resting_s / seconds,
        peak_a,
        history,
        basis,
        tuple(notes),
    )


def _uncertainty_a(record: ChargeRecord, charges_c: Floats, durations_s: Floats) -> float:
    """How far off the mean of some stretches may be. A single one is compared with others of its length."""
    count, seconds = len(charges_c), float(durations_s.sum())
    mean_a = float(charges_c.sum()) / seconds
    if count == 1:
        starts_s = np.linspace(record.edges_s[0], record.edges_s[-1] - seconds, 11)
        others_a = record.charges_between(starts_s, starts_s + seconds) / seconds
        return float(np.fmax.reduce(np.abs(others_a - mean_a), initial=0.0))
    scatter_c = float(np.std(charges_c - mean_a * durations_s, ddof=1))
    return float(stdtrit(count - 1, (1 + _CONFIDENCE) / 2) * scatter_c * count**0.5 / seconds)


def _filled_to_period(path: Path, record: ChargeRecord, bursts: Bursts, period_s: float) -> _Average:
    """Takes a recording shorter than its period to hold that period's work, with rest for the remainder."""
    if record.is_gapped.any():
        raise _too_gapped(path, record)
    durations_s, total_c = np.diff(record.edges_s), float(record.charges_c.sum())
    is_cut = (bursts.starts_s <= record.edges_s[0]) | (bursts.ends_s >= record.edges_s[-1])
    filler_a, filler, filler_resting = bursts.rest_a, "the current at rest", 1.0
    if len(bursts):
        main = int(bursts.charges_c.argmax())
        if is_cut[main]:
            raise InputError(
                f"{path} is shorter than {option('period')}, and cuts its largest burst off. "
                "Record all of the burst, with some rest before and after."
            )
        sides = [(record.edges_s[0], bursts.starts_s[main]), (bursts.ends_s[main], record.edges_s[-1])]
        side = record.between(*max(sides, key=lambda times: times[1] - times[0]))
        smaller = find_bursts(side)
        repeats = find_repeats(side, smaller)
        if repeats and not repeats.is_steady and smaller.charges_c.max() < bursts.charges_c[main] / 1.5:
            between = _over_repeats(path, side, smaller, repeats)
            filler_a, filler, filler_resting = (
                between.mean_a,
                "the smaller bursts' mean",
                between.resting_share,
            )
    missing_s = period_s - record.span_s
    history = CurrentHistory.of(
        np.append(durations_s, missing_s),
        np.append(record.currents_a, filler_a),
        np.append(record.peaks_a, filler_a),
    )
    return _Average(
        mean_a=(total_c + filler_a * missing_s) / period_s,
        uncertainty_a=0.0,
        period_s=period_s,
        seconds=record.span_s,
        resting_share=(float(durations_s[bursts.is_resting].sum()) + filler_resting * missing_s) / period_s,
        peak_a=float(record.peaks_a.max()),
        history=history,
        basis="part of a single period, with no scatter",
        notes=(
            f"The recording is taken to hold all the work of a period. The other {_seconds(missing_s)} "
            f"are filled with {filler}, {_amps(max(filler_a, 0.0))}.",
        ),
    )


def _within(record: ChargeRecord, amounts: Floats, starts_s: Floats, ends_s: Floats) -> float:
    """Sums an amount of each bin over some stretches."""
    totals = np.append(0.0, np.cumsum(amounts))
    return float(gained(record.edges_s, totals, starts_s, ends_s).sum())


def _history(record: ChargeRecord, starts_s: Floats, ends_s: Floats) -> CurrentHistory:
    """The stretches one after another."""
    part = record.between(starts_s[0], ends_s[-1])
    durations_s = np.diff(part.edges_s)
    middles_s = part.edges_s[:-1] + durations_s / 2
    kept = (middles_s < ends_s[np.searchsorted(starts_s, middles_s) - 1]) & ~part.is_flawed
    return CurrentHistory.of(durations_s[kept], part.currents_a[kept], part.peaks_a[kept])


def _refuse_clipped(path: Path, record: ChargeRecord) -> None:
    """Refuses a record that clips. Those periods are the costly ones, so none may be left out."""
    if record.is_clipped.any():
        raise InputError(
            f"{path}: the current is beyond the meter's range, first at "
            f"{record.edges_s[record.is_clipped.argmax()]:.6g} s, so its charge and its peak are unknown. "
            f"Record on a wider range. If the meter reads that high, give its {option('full_scale')}."
        )


def _too_gapped(path: Path, record: ChargeRecord) -> InputError:
    return InputError(
        f"{path}: samples are missing for {_seconds(_lost_s(record))}, first at "
        f"{record.edges_s[record.is_gapped.argmax()]:.6g} s, and too little is clear of that. Record again, "
        f"at a lower rate. If none is missing, and a PC stamped them, give the meter's {option('rate')}."
    )


def _under_two_periods(path: Path, record: ChargeRecord, bursts: Bursts) -> InputError:
    return InputError(
        f"{path} has bursts, but its {_seconds(record.span_s)} hold under two periods of them: the largest "
        f"comes at {bursts.starts_s[bursts.charges_c.argmax()]:.4g} s. Record for longer, or say how often "
        f"it comes, like {option('period', '60 s')}."
    )


def _no_current(path: Path, options: CaptureOptions) -> InputError:
    return InputError(
        f"{path}: the mean current is not above zero. If the leads were the other way round, "
        f"give {option('gain', -options.gain)}."
    )


def _lost_s(record: ChargeRecord) -> float:
    return float(np.diff(record.edges_s)[record.is_gapped].sum())


def _seconds(value: float) -> str:
    return format_quantity(value, "s")


def _amps(value: float, digits: int = 3) -> str:
    return format_quantity(value, "A", digits)
