"""A capture of any length as charge over time, fine enough to find its bursts in."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ...columns import Status
from ...errors import InputError
from ...options import option
from ...tuning.arrays import Flags, Floats, Integers
from .analysis import integrate
from .formats import open_capture
from .integration import Integrator, Steps
from .model import Progress
from .options import CaptureOptions
from .signals import ChannelRoles

MOST_BINS = 1 << 19
_READINGS_A_BLOCK = 4096
_MOST_READINGS = 1 << 18


@dataclass(frozen=True, eq=False)
class ChargeRecord:
    """Bins of one or more samples, without a break. A gapped or clipped bin's charge is not known."""

    edges_s: Floats
    """When each bin starts, and when the last one ends."""
    charges_c: Floats
    currents_a: Floats
    """As the meter shows it. Where the charge is from a count of energy, that moves in coarse steps."""
    peaks_a: Floats
    is_gapped: Flags
    is_clipped: Flags
    readings_a: Floats
    """Some runs of single samples, which show the meter's noise and its smallest step."""
    resolution_a: float = 0.0
    """The meter's, where its format tells it."""
    supply_v: float | None = None
    notes: tuple[str, ...] = ()

    @property
    def span_s(self) -> float:
        return float(self.edges_s[-1] - self.edges_s[0])

    @property
    def is_flawed(self) -> Flags:
        return self.is_gapped | self.is_clipped

    @property
    def known_s(self) -> Floats:
        """For how long each bin's current is known."""
        return np.where(self.is_flawed, 0.0, np.diff(self.edges_s))

    def between(self, start_s: float, end_s: float) -> "ChargeRecord":
        """The part between two times. A bin that is cut keeps its current."""
        first = max(int(np.searchsorted(self.edges_s, start_s, side="right")) - 1, 0)
        last = min(int(np.searchsorted(self.edges_s, end_s)), len(self.charges_c))
        whole_s, bins = self.edges_s[first : last + 1], slice(first, last)
        edges_s = np.clip(whole_s, start_s, end_s)
        return replace(
            self,
            edges_s=edges_s,
            charges_c=self.charges_c[bins] * np.diff(edges_s) / np.diff(whole_s),
            currents_a=self.currents_a[bins],
            peaks_a=self.peaks_a[bins],
            is_gapped=self.is_gapped[bins],
            is_clipped=self.is_clipped[bins],
        )

    def charges_between(self, starts_s: Floats, ends_s: Floats) -> Floats:
        """The charge of each stretch. NaN where it touches a flaw, which may hide the start of a burst."""
        totals_c = np.append(0.0, np.cumsum(self.charges_c))
        flaws = np.append(0, np.cumsum(self.is_flawed))
        first = np.maximum(np.searchsorted(self.edges_s, starts_s) - 1, 0)
        last = np.minimum(np.searchsorted(self.edges_s, ends_s), len(self.charges_c))
        charges_c = np.interp(ends_s, self.edges_s, totals_c) - np.interp(starts_s, self.edges_s, totals_c)
        return np.where(flaws[last] > flaws[first], np.nan, charges_c)


class _Bins:
    """Gathers steps into bins, and joins those in pairs whenever there are too many."""

    def __init__(self, path: Path, supply_v: float | None) -> None:
        self._path, self._supply_v = path, supply_v
        self._steps_a_bin, self._count = 1, 0
        self._blocks: list[Floats] = []  # rows: start, charge, the current's area, peak, gapped, clipped
        self._readings: list[Floats] = []

    def add(self, steps: Steps) -> None:
        """Gathers the next block's steps into bins."""
        durations_s = np.diff(steps.time)
        if not len(durations_s):
            return
        charges_c = self._charges_c(steps)
        currents_a = steps.series["current"][:-1] if "current" in steps.series else charges_c / durations_s
        if not np.isfinite(currents_a.sum()):
            currents_a = np.where(np.isfinite(currents_a), currents_a, 0.0)
        if len(self._readings) * _READINGS_A_BLOCK < _MOST_READINGS:
            self._readings.append(currents_a[:_READINGS_A_BLOCK].copy())
        starts = np.arange(0, len(durations_s), self._steps_a_bin)
        block = np.zeros((6, len(starts)))
        block[0], block[1] = steps.time[starts], np.add.reduceat(charges_c, starts)
        block[2] = np.add.reduceat(steps.areas.get("current", charges_c), starts)
        block[3] = np.maximum.reduceat(currents_a, starts)
        block[4, steps.flaws[Status.GAPPED] // self._steps_a_bin] = 1
        block[5, steps.flaws[Status.CLIPPED] // self._steps_a_bin] = 1
        self._blocks.append(block)
        self._count += len(starts)
        while self._count > MOST_BINS:
            self._blocks = [_joined(np.hstack(self._blocks), np.arange(0, self._count, 2))]
            self._count, self._steps_a_bin = self._blocks[0].shape[1], 2 * self._steps_a_bin

    def record(self, end_s: float) -> ChargeRecord:
        bins = np.hstack(self._blocks)
        # Samples may share a time stamp, and a bin must last.
        bins = _joined(bins, np.flatnonzero((np.diff(bins[0], prepend=-np.inf) > 0) & (bins[0] < end_s)))
        edges_s, readings_a = np.append(bins[0], end_s), np.concatenate(self._readings)
        currents_a = bins[2] / np.diff(edges_s)
        peaks_a = np.maximum(bins[3], currents_a)
        return ChargeRecord(edges_s, bins[1], currents_a, peaks_a, bins[4] > 0, bins[5] > 0, readings_a)

    def _charges_c(self, steps: Steps) -> Floats:
        """The charge of each step. As in `import`, a meter's count of energy outranks its current."""
        supply_v = steps.series["supply"][:-1] if "supply" in steps.series else self._supply_v
        if "current" in steps.areas and ("energy" not in steps.areas or supply_v is None):
            return steps.areas["current"]
        energies_j = steps.areas.get("energy", steps.areas.get("power"))
        if energies_j is None:
            raise InputError(f"{self._path} holds only logic. Give a capture of the current.")
        if supply_v is None:
            raise InputError(
                f"{self._path} holds power, which gives a current only at a voltage. "
                f"Give that, like {option('supply', '3 V')}."
            )
        return np.where(np.greater(supply_v, 0), energies_j / supply_v, 0.0)


def _joined(bins: Floats, starts: Integers) -> Floats:
    most = np.maximum.reduceat(bins[3:], starts, axis=1)
    return np.vstack([bins[0, starts], np.add.reduceat(bins[1:3], starts, axis=1), most])


@np.errstate(all="ignore")  # sums over clipped samples, which are flagged
def read_record(path: Path, options: CaptureOptions, progress: Progress | None = None) -> ChargeRecord:
    """Reads a capture block by block. A current needs no supply, so none is asked for."""
    _, capture = open_capture(path, options)
    roles = ChannelRoles(path, capture, replace(options, nominal_supply=np.nan))

    def one_pass() -> tuple[Integrator, _Bins]:
        bins = _Bins(path, options.supply)
        integrator = Integrator(path, capture, on_steps=bins.add)
        integrate(path, integrator, roles, progress)
        return integrator, bins

    integrator, bins = one_pass()
    if roles.clip_at_rails():
        integrator, bins = one_pass()
    known_s, supply_v = integrator.end - integrator.start - integrator.lost_s, options.supply
    if supply_v is None and "supply" in roles.channels and known_s > 0:
        supply_v = round(integrator.totals["supply"] / known_s, 3)
    return replace(
        bins.record(integrator.end),
        resolution_a=capture.resolution_a / abs(options.gain),
        supply_v=supply_v,
        notes=(*capture.notes, *roles.notes),
    )
