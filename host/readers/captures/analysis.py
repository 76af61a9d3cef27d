"""One capture, from its path to the energy of each window."""

from collections.abc import Mapping
from copy import copy
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from ...columns import Status
from ...document import Drawn
from ...errors import InputError
from ...options import option
from ...units import format_quantity
from .edges import Comparator
from .envelope import Envelope
from .formats import open_capture
from .integration import FLAWS, Integrator
from .model import Capture, Kind, Progress, Timing
from .options import TRIGGER_TIME, CaptureOptions
from .signals import ChannelRoles
from .triggers import comparator_for, idle_trigger_note

MIN_STEPS = 2
DEFAULT_HYSTERESIS = 0.1  # of the threshold
_READINGS = ["energy_j", "charge_c", "mean_current_a", "supply_v"]


@dataclass(frozen=True)
class Total:
    """The whole capture. If it is not `ok`, only the part that has good samples has numbers."""

    start_s: float
    end_s: float
    duration_s: float
    energy_j: float | None
    charge_c: float | None
    mean_current_a: float | None
    supply_v: float | None
    status: str
    lost_s: float  # without good samples
    known_energy_j: float | None  # of the rest
    known_charge_c: float | None


@dataclass(frozen=True)
class Analysis(Drawn):
    """`windows` has the columns of `Total` up to `status`. A window that is not `ok` has only its times."""

    path: Path
    format: str
    samples: int
    channels: dict[str, str]  # role -> the channel that was used
    total: Total
    windows: pd.DataFrame
    notes: list[str]
    envelope: Envelope
    gaps: list[tuple[float, float]]
    threshold_a: float | None


@np.errstate(all="ignore")  # sums over clipped samples, which are flagged
def analyse(path: Path, options: CaptureOptions, progress: Progress | None = None) -> Analysis:
    """Integrates a capture, and gives the energy and status of the whole and of each window."""
    format_name, capture = open_capture(path, options)
    roles = ChannelRoles(path, capture, options)
    notes = list(capture.notes)
    marked, comparator, given = None, None, options.windows
    if options.trigger_file is not None:
        marked = _windows_in_second_file(options.trigger_file, capture, options, notes, progress)
        given = list(zip(marked["start_s"], marked["end_s"], strict=True))
    elif options.threshold is not None:
        hysteresis = (
            DEFAULT_HYSTERESIS * options.threshold if options.hysteresis is None else options.hysteresis
        )
        comparator = Comparator(options.threshold - hysteresis, options.threshold)
    elif options.trigger is not None:
        comparator = comparator_for(capture, roles.channels["trigger"], options, notes, progress)

    def one_pass() -> Integrator:
        watched = "trigger" if options.threshold is None else "current"
        integrator = Integrator(path, capture, copy(comparator), watched, given)
        integrate(path, integrator, roles, progress)
        return integrator

    integrator = one_pass()
    if roles.clip_at_rails():
        integrator = one_pass()
    notes += roles.notes + _idle_trigger(capture, integrator, roles)

    windows = _windows(integrator, roles, capture)
    if marked is not None:
        windows["status"] = windows["status"].where(marked["status"] == Status.OK, marked["status"])
    windows.loc[(windows["status"] == Status.OK) & ~(windows["energy_j"] > 0), "status"] = (
        Status.NO_CURRENT.value
    )
    windows.loc[windows["status"] != Status.OK, _READINGS] = np.nan
    total = _total(integrator, roles)
    notes += roles.own_totals.check(path, total.energy_j, is_chosen=options.current is not None)
    notes += _remarks(total, windows, integrator, roles, capture, options)
    if integrator.unusable_count > 2 and total.status == Status.OK:  # scopes leave an end row or two empty
        notes.append(f"{integrator.unusable_count:,} lost samples at the ends are not in the total.")
    return Analysis(
        path,
        format_name,
        integrator.sample_count,
        roles.channels,
        total,
        windows,
        notes,
        integrator.envelope,
        integrator.gaps,
        options.threshold,
    )


def integrate(path: Path, integrator: Integrator, roles: ChannelRoles, progress: Progress | None) -> None:
    for samples in roles.samples():
        integrator.add(samples)
        if progress is not None:
            progress(round(samples.progress * 1000), 1000)
    if not integrator.end > integrator.start:
        channels = " and ".join(map(repr, roles.channels.values())) or "its channels"
        raise InputError(
            f"{path} has no two samples at different times with a value for {channels}. "
            "Check that these were recorded and exported."
        )


def _idle_trigger(capture: Capture, integrator: Integrator, roles: ChannelRoles) -> list[str]:
    name = roles.channels.get("trigger")
    if name is None or integrator.comparator is None or capture.channels[name] is not Kind.LOGIC:
        return []
    return [] if integrator.comparator.has_switched else [idle_trigger_note(capture, name)]


def _windows_in_second_file(
    path: Path, measured: Capture, options: CaptureOptions, notes: list[str], progress: Progress | None
) -> pd.DataFrame:
    """Finds the windows in a trigger file, on the time axis of the `measured` capture."""
    own = CaptureOptions(
        trigger=options.trigger, decimal=options.decimal, rate=options.trigger_rate, is_trigger_file=True
    )
    capture = _open_trigger_file(path, own, options.units)
    roles = ChannelRoles(path, capture, own, trigger_only=True)
    comparator = comparator_for(capture, roles.channels["trigger"], options, notes, progress)
    integrator = Integrator(path, capture, comparator)
    integrate(path, integrator, roles, progress)
    notes += _idle_trigger(capture, integrator, roles)
    shift = options.trigger_offset
    if capture.epoch_ns is not None and measured.epoch_ns is not None:
        shift += (capture.epoch_ns - measured.epoch_ns) / 1e9
        notes.append(
            f"The two files are aligned by their dates; {option('trigger_offset')} corrects for their clocks."
        )
    elif not shift:
        notes.append(
            f"Time 0 is taken to be the same moment in both files; "
            f"{option('trigger_offset')} shifts the trigger."
        )
    windows = _windows(integrator, roles, replace(capture, timing=Timing.TRANSITIONS))
    windows[["start_s", "end_s"]] += shift
    return windows


def _open_trigger_file(path: Path, options: CaptureOptions, units: Mapping[str, str]) -> Capture:
    """Opens a trigger file as a list of edges. One that gives no unit of time takes the capture's."""
    own_unit = {"time": units[TRIGGER_TIME]} if TRIGGER_TIME in units else {}
    try:
        name, capture = open_capture(path, replace(options, units=own_unit))
    except InputError:
        if own_unit or "time" not in units:
            raise
        name, capture = open_capture(path, replace(options, units={"time": units["time"]}))
    return replace(capture, timing=Timing.TRANSITIONS) if name in ("table", "otii") else capture


def _spans(starts: pd.DataFrame, ends: pd.DataFrame, roles: ChannelRoles) -> pd.DataFrame:
    """Turns the running totals at some starts and ends into each span's energy, charge, means and status."""
    change, channels = ends - starts, roles.channels
    duration = change["time"]
    unknown = duration * np.nan
    charge = change["current"] if "current" in channels else unknown
    supply = change["supply"] / duration if "supply" in channels else unknown.fillna(roles.supply or np.nan)
    if "energy" in channels:
        energy = change["energy"]
        charge = energy / supply
    elif roles.supply is not None:
        energy = charge * roles.supply
    else:
        energy = change["power"] if "power" in channels or "current" in channels else unknown
    status = pd.Series(Status.OK.value, index=change.index, dtype="str")
    for flaw in FLAWS:
        status[change[flaw] > 0] = flaw.value
    spans = {"start_s": starts["time"], "end_s": ends["time"], "duration_s": duration, "energy_j": energy}
    spans |= {"charge_c": charge, "mean_current_a": charge / duration, "supply_v": supply}
    return pd.DataFrame({**spans, "status": status})


def _windows(integrator: Integrator, roles: ChannelRoles, capture: Capture) -> pd.DataFrame:
    starts, ends, cut_off = integrator.readings()
    windows = _spans(starts, ends, roles)
    if capture.timing is not Timing.TRANSITIONS:
        short = (ends["steps"] - starts["steps"] < MIN_STEPS - 1e-6) & (windows["status"] == Status.OK)
        windows.loc[short, "status"] = Status.TOO_SHORT.value
    windows.loc[cut_off, "status"] = Status.CUT_OFF.value
    return windows


def _total(integrator: Integrator, roles: ChannelRoles) -> Total:
    ends = pd.DataFrame([integrator.totals])
    ends[Status.EXTRA_TRIGGER] = 0.0  # a doubt about edges is none about the whole
    start, end, lost_s = integrator.start, integrator.end, integrator.lost_s
    # The means are over the time that has samples.
    row = _spans((ends * 0).assign(time=start + lost_s), ends, roles).iloc[0]
    energy, charge, current, supply = (
        float(row[name]) if np.isfinite(row[name]) else None for name in _READINGS
    )
    whole = (energy, charge, current) if row["status"] == Status.OK else (None, None, None)
    return Total(start, end, end - start, *whole, supply, row["status"], lost_s, energy, charge)


def _remarks(
    total: Total,
    windows: pd.DataFrame,
    integrator: Integrator,
    roles: ChannelRoles,
    capture: Capture,
    options: CaptureOptions,
) -> list[str]:
    remarks = []
    if not {"current", "power", "energy"} & set(roles.channels):
        remarks.append(
            f"This file holds only logic ({', '.join(capture.channels)}). "
            f"For energies, import the current's capture with this one as {option('trigger_file')}."
        )
    elif (total.known_energy_j or 0) < 0:
        remarks.append(
            "The energy is negative. If the leads were the other way round, "
            f"give {option('gain', -options.gain)}."
        )
    if total.status != Status.OK:
        causes = {Status.GAPPED: "missing", Status.CLIPPED: "beyond the meter's range"}
        cause = " or ".join(text for flaw, text in causes.items() if integrator.totals[flaw])
        remarks.append(
            f"Samples are {cause} for {format_quantity(total.lost_s, 's')}, so there is no total. "
            f"A window that is clear of them has its energy: see {option('plot')} and {option('windows')}."
        )
    if integrator.totals[Status.GAPPED] > 2 and total.lost_s > total.duration_s / 2:
        rate = format_quantity((integrator.sample_count - 1) / total.duration_s, "Hz", 4)
        remarks.append(
            f"If none is missing, and a PC stamped them in bursts, give the meter's {option('rate')}. "
            f"The mean rate is {rate}."
        )
    if options.has_windows and windows.empty:
        remarks.append(f"No window was found. {option('plot')} shows the trace.")
    return remarks
