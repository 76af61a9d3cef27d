"""Finds the period of a capture's bursts, which jitter and carry noise.

The largest bursts set the pace, and smaller ones ride along. So a device that samples each second and sends
each minute has the period of a minute.
"""

from dataclasses import dataclass

import numpy as np

from ...readers.captures.record import ChargeRecord
from ...tuning.arrays import Flags, Floats, Integers
from .bursts import Bursts
from .stretches import typical_start_s

NEGLIGIBLE = 0.005
"""A share of the charge that need not repeat."""
TWO_PERIODS = 1.98
"""A recording's last sample comes a step before its end."""
_OTHER_KIND = 1.5
"""A burst is of another kind if the next larger one has this many times its charge."""
_JITTER = 0.08
_CLEARLY_BETTER = 4
_ENOUGH_AT_RANDOM = 10
_MOST_LAGS = 4000
_MOST_COMPARED = 20_000
_MOST_KINDS = 20


@dataclass(frozen=True, eq=False)
class Repeats:
    """Stretches of a record that stand for the whole of a device's life."""

    bounds_s: Floats
    """Each ends a stretch and starts the next."""
    period_s: float | None
    """None where the current is steady, or its bursts come at random."""
    is_steady: bool = False


def find_repeats(record: ChargeRecord, bursts: Bursts) -> Repeats | None:
    """The whole periods in a record. None if it has bursts that matter, and under two periods of them."""
    total_c = abs(float(record.charges_c.sum()))
    is_cut = (bursts.starts_s <= record.edges_s[0]) | (bursts.ends_s >= record.edges_s[-1])
    ranked = np.argsort(-bursts.charges_c, kind="stable")
    sizes_c = bursts.charges_c[ranked]
    kinds = np.split(ranked, np.flatnonzero(sizes_c[:-1] > _OTHER_KIND * sizes_c[1:])[:_MOST_KINDS] + 1)
    for kind in filter(len, kinds):
        starts_s = _starts_of_kind(record, bursts, np.sort(kind), is_cut)
        if found := _repeats_of(record, starts_s):
            return found
        if bursts.charges_c[kind].sum() > NEGLIGIBLE * total_c:
            return None
    if bursts.charges_c.sum() > _MOST_KINDS * NEGLIGIBLE * total_c:
        return None
    bounds_s = np.linspace(record.edges_s[0], record.edges_s[-1], _ENOUGH_AT_RANDOM + 1)
    return Repeats(bounds_s, None, is_steady=True)


def _starts_of_kind(record: ChargeRecord, bursts: Bursts, kind: Integers, is_cut: Flags) -> Floats:
    """When bursts of one kind start. One that is cut off counts only beside a single whole one."""
    whole = kind[~is_cut[kind]]
    if len(whole) != 1:
        return bursts.starts_s[whole]
    durations_s = bursts.ends_s - bursts.starts_s
    heights = bursts.charges_c / durations_s / (bursts.charges_c / durations_s)[whole]
    is_alike = (np.abs(heights - 1) < 1 - 1 / _OTHER_KIND) & (durations_s < 1.1 * durations_s[whole])
    is_first = bursts.starts_s <= record.edges_s[0]
    starts_s = np.where(is_first, bursts.ends_s - durations_s[whole], bursts.starts_s)
    return starts_s[np.union1d(whole, np.flatnonzero(is_cut & is_alike))]


def _repeats_of(record: ChargeRecord, starts_s: Floats) -> Repeats | None:
    if len(starts_s) < 2:
        return None
    first_s, last_s = record.edges_s[[0, -1]]
    starts_s = starts_s + max(first_s - starts_s[0], 0.0)  # a burst that began before the recording
    charges_c = record.charges_between(starts_s[:-1], starts_s[1:])
    waits_s = np.where(np.isnan(charges_c), np.nan, np.diff(starts_s))
    if np.isnan(waits_s).all():
        return Repeats(starts_s, None)  # the caller refuses it for its flaws
    lag = _pattern_length(waits_s, charges_c)
    # Were the bursts to go on as they did, none would be missing before the first or after the last.
    silence_s = max(_known_s(record, first_s, starts_s[0]), _known_s(record, starts_s[-1], last_s))
    if silence_s > (1.5 if lag else 3) * np.nanmax(waits_s):
        return None
    if lag is None:
        return Repeats(starts_s, None) if len(waits_s) >= _ENOUGH_AT_RANDOM else None
    bounds_s = starts_s[::lag]
    is_whole = ~np.isnan(record.charges_between(bounds_s[:-1], bounds_s[1:]))
    period_s = (
        float(np.diff(bounds_s)[is_whole].mean()) if is_whole.any() else lag * float(np.nanmean(waits_s))
    )
    return Repeats(bounds_s, period_s) if record.span_s >= TWO_PERIODS * period_s else None


def _known_s(record: ChargeRecord, start_s: float, end_s: float) -> float:
    """The time between two moments, without the gaps."""
    durations_s = np.diff(np.clip(record.edges_s, start_s, end_s))
    return float(durations_s[~record.is_gapped].sum())


def _pattern_length(waits_s: Floats, charges_c: Floats) -> int | None:
    """After how many bursts both the waits and the charges between them come again, if they do."""
    waits_s, charges_c = waits_s[:_MOST_COMPARED], charges_c[:_MOST_COMPARED]
    lags = np.arange(1, min(len(waits_s) - 1, _MOST_LAGS) + 1)
    if np.count_nonzero(~np.isnan(waits_s)) < 2:
        return 1
    timing, charging = (
        np.array([_misfit(values, lag) for lag in lags.tolist()]) for values in (waits_s, charges_c)
    )
    misfit = np.where(timing < _JITTER, np.maximum(timing, charging), np.inf)
    # A few bursts may agree by chance, so a pattern that is not seen twice must be exact, or the only one.
    is_twice = 2 * lags <= len(waits_s)
    if len(waits_s) >= _ENOUGH_AT_RANDOM or np.isfinite(misfit[is_twice]).any():
        misfit[~is_twice & ((misfit > NEGLIGIBLE) | (3 * lags > 2 * len(waits_s)))] = np.inf
    best = misfit.min()
    if not np.isfinite(best):
        return None
    if len(waits_s) < _ENOUGH_AT_RANDOM and misfit[0] < _JITTER / 2:
        return 1
    return int(lags[np.argmax(misfit <= max(_CLEARLY_BETTER * best, NEGLIGIBLE))])


def _misfit(values: Floats, lag: int) -> float:
    """How far values differ from those so many later, as a share of their size."""
    earlier, later = values[:-lag], values[lag:]
    size = float(np.nansum(np.abs(earlier + later))) / 2
    return float(np.nansum(np.abs(later - earlier))) / size if size else np.inf


def repeats_of_period(record: ChargeRecord, period_s: float) -> Repeats:
    """As many of a stated period as fit, placed where a small error in it changes their charge least."""
    count = max(int(record.span_s / period_s + 1e-3), 1)
    starts_s = record.edges_s[0] + np.linspace(0, max(record.span_s - count * period_s, 0.0), 101)
    totals_c = np.append(0.0, np.cumsum(record.charges_c))
    start_s = typical_start_s(record.edges_s, totals_c, starts_s, count * period_s)
    every = max(count // _MOST_COMPARED, 1)
    return Repeats(
        np.minimum(start_s + period_s * np.arange(0, count + 1, every), record.edges_s[-1]), period_s
    )
