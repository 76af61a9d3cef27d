"""The best clock and the smallest capacitor, from a run of the firmware at each clock."""

from collections.abc import Callable
from dataclasses import replace
from itertools import pairwise

import numpy as np

from ...errors import InputError
from ...mcu import IllegalSetting, Mcu, Setting
from ...mcu.allowance import corner_allowance
from ...mcu.description import corrections, unconfirmed_figures
from ...options import option
from ...readers.power_log import PowerLog
from ...sim.gaps import left_out
from ...tuning.question import Margins
from ...units import format_quantity
from ..capacitor import Phases, least_farads
from ..connection import FLOOR_HEADROOM_V
from ..store import is_enough, powers_w, rounded_up, spare_leakage_a, standard_capacitor
from .answer import FirmwareHarvest
from .circuit import StoreWiring, TagCircuit, least_supply_v
from .inputs import Stretches, bound_stretches
from .resuming import dry_run_with_cuts
from .running import FirmwareRun, PoweredTag
from .tag import BRIEF_CYCLES, DryRun, FirmwareJob, dry_run, start_up_spans

DECOUPLING_F = 100e-9
"""No store is taken to be smaller than the capacitor that a chip has anyway."""
AS_FAST = 1.02
"""Of the clocks that finish within this factor of the quickest, the one that needs least capacitance wins."""
_MOST_CLOCKS = 16
_TYPICAL = Margins(enabled=False, corner="typical")


def _clocks(mcu: Mcu) -> list[float]:
    """The clocks to try: all of a short list, else a geometric series and each core level's fastest."""
    tops = [level.limits[-1].frequency for level in mcu.levels]
    listed = mcu.clock.between(0, max(tops))
    if 0 < len(listed) <= _MOST_CLOCKS:
        return listed
    slowest = max(mcu.clock.minimum, max(tops) / 128)
    series = np.geomspace(slowest, max(tops), _MOST_CLOCKS).tolist()
    return [*(hertz for hertz in series if all(abs(hertz / top - 1) > 0.15 for top in tops)), *tops]


def _setting(mcu: Mcu, wiring: StoreWiring, margins: Margins, frequency_hz: float) -> Setting:
    if wiring.connection.kind == "direct":
        return mcu.setting(wiring.full_v, frequency_hz)
    if wiring.supply_v:
        return mcu.setting(wiring.supply_v, frequency_hz)
    least_v = least_supply_v(mcu, mcu.setting(mcu.max_supply, frequency_hz), margins)
    supply_v = max(round(least_v + FLOOR_HEADROOM_V, 2), mcu.levels[0].starts_at or 0)
    return mcu.setting(min(supply_v, mcu.max_supply), frequency_hz)


def circuits(mcu: Mcu, wiring: StoreWiring, margins: Margins, frequency_hz: float | None) -> list[TagCircuit]:
    """Makes a circuit for each clock that can run below the supervisor's threshold, or for the one given."""
    found: dict[float, TagCircuit] = {}
    problems = []
    for wanted_hz in [frequency_hz] if frequency_hz else _clocks(mcu):
        clock = format_quantity(wanted_hz, "Hz")
        try:
            circuit = TagCircuit(mcu, _setting(mcu, wiring, margins, wanted_hz), wiring, margins)
        except IllegalSetting as reason:
            remedies = f"{option('voltage')}, {option('supply')} or {option('frequency')}"
            problems.append(f"{clock} is not possible: {reason}. Change {remedies}.")
            continue
        if circuit.setting.supply_v < (starts_v := mcu.levels[0].starts_at or 0):
            remedy = option("voltage") if circuit.is_direct else option("supply")
            problems.append(
                f"The {mcu.name} is sure to start only at {format_quantity(starts_v, 'V')}. Raise {remedy}."
            )
        elif circuit.floor_v < wiring.threshold_v:
            found[circuit.setting.frequency_hz] = circuit
        else:
            floor, threshold = (
                format_quantity(volts, "V") for volts in (circuit.floor_v, wiring.threshold_v)
            )
            problems.append(
                f"At {clock} the store's floor is {floor}, but the firmware sleeps only at {threshold}. "
                f"Raise {option('voltage')} or {option('threshold')}."
            )
    if not found:
        raise InputError(problems[0])
    return [found[clock_hz] for clock_hz in sorted(found)]


def _at_each_clock(
    job_of: Callable[[int], FirmwareJob], slowest: DryRun, candidates: list[TagCircuit], margins: Margins
) -> dict[float, tuple[DryRun, Stretches]]:
    """The job's dry run and stretches by clock.

    Those of the slowest serve all, unless memory adds waits or a module's own clock follows the CPU's.
    """
    first, *others = (circuit.setting for circuit in candidates)
    found = {first.frequency_hz: (slowest, bound_stretches(job_of, slowest, first, margins))}
    fastest = dry_run(job_of(0), others[-1]) if others else slowest
    follows_clock = sum(fastest.intervals) != sum(slowest.intervals) or fastest.states != slowest.states
    for slower, setting in pairwise([first, *others]):
        run, stretches = found[slower.frequency_hz]
        own = dry_run(job_of(0), setting) if follows_clock else run
        if own.intervals != run.intervals:
            run = dry_run_with_cuts(job_of(0), setting)
            stretches = bound_stretches(job_of, run, setting, margins)
        found[setting.frequency_hz] = (
            replace(run, states=own.states, brief_states=own.brief_states),
            stretches,
        )
    return found


class Chooser:
    """Runs a job at each candidate clock, and chooses. `job_of` numbers its inputs, and the first is run."""

    def __init__(
        self,
        job_of: Callable[[int], FirmwareJob],
        candidates: list[TagCircuit],
        margins: Margins,
        capacitance_f: float | None,
        *,
        is_named: bool,
        counts_start_up: bool,
    ) -> None:
        self._job, self._candidates, self._margins = job_of(0), candidates, margins
        self._capacitance_f, self._is_named = capacitance_f, is_named
        self._dry_run = dry_run_with_cuts(self._job, candidates[0].setting)
        self._at_clock = _at_each_clock(job_of, self._dry_run, candidates, margins)
        for circuit in candidates:
            dry, _ = self._at_clock[circuit.setting.frequency_hz]
            circuit.running = circuit.running_with(dry.states, dry.mixes)
            circuit.running_steadily = circuit.running_with(dry.states - dry.brief_states, dry.mixes)
        settings = [circuit.setting for circuit in candidates]
        self._start_ups = {
            each.frequency_hz: start_up_spans(self._job, each) if counts_start_up else [] for each in settings
        }

    def choose(self, harvest: float | PowerLog) -> FirmwareHarvest:
        """Runs the job at each clock on this harvest, and answers with the best run or the nearest."""
        job, wiring = self._job, self._candidates[0].wiring
        least_w, mean_w, _ = powers_w(harvest)
        runs, good = [], []
        for circuit in self._candidates:
            needed_f = self._least_capacitance_f(circuit, least_w)
            runs.append(
                self._run(circuit, harvest, self._capacitance_f or max(needed_f, DECOUPLING_F), needed_f)
            )
            if self._is_named:  # the user's own tag may brown out in a log's gaps, and start again
                needed_f = self._least_capacitance_f(circuit, mean_w)
            if runs[-1].finished and is_enough(self._capacitance_f or np.inf, needed_f, wiring.tolerance):
                good.append(runs[-1])
        quickest_s = min((run.wall_time_s for run in good), default=0.0)
        as_fast = [run for run in good if run.wall_time_s <= AS_FAST * quickest_s]
        best = min(as_fast, key=lambda run: (run.min_capacitance_f, run.wall_time_s), default=None)
        if self._capacitance_f:
            nearest = min(runs, key=lambda run: run.min_capacitance_f)
        else:
            nearest = min(runs, key=lambda run: (-run.furthest_cycles, run.min_capacitance_f))
        dry, stretches = self._at_clock[(best or nearest).frequency_hz]
        intervals, level = dry.intervals, (best or nearest).core_level
        part_f = standard_capacitor(best.min_capacitance_f, wiring.tolerance) if best else None
        return FirmwareHarvest(
            feasible=best is not None,
            source="simulated",
            mcu=job.mcu.name,
            variant=job.variant.name,
            operation=job.operation,
            power_w=mean_w,
            wiring=wiring,
            margins=self._margins,
            allowance=corner_allowance(job.mcu, level, self._margins.corner),
            best=best,
            nearest=None if best else nearest,
            typical_wall_time_s=self._typical_wall_time_s(best, harvest) if best else None,
            spare_leakage_a=spare_leakage_a(mean_w, wiring.full_v) if wiring.leakage_a is None else None,
            standard_capacitance_f=part_f,
            clocks=runs,
            cycles=sum(intervals),
            resumes=dry.resumes_within is not None,
            supply_checks=len(intervals) - 1,
            longest_stretch_cycles=max(stretches.first_cycles, stretches.later_cycles),
            inputs=stretches.inputs,
            inputs_vary=stretches.vary,
            output=self._dry_run.record if best else None,
            unconfirmed=unconfirmed_figures([job.mcu]),
            corrected_from=corrections([job.mcu]),
            warnings=self._warnings(),
        )

    def _warnings(self) -> list[str]:
        at_start = [name for spans in self._start_ups.values() for span in spans for name in span.states]
        return list(dict.fromkeys(self._dry_run.warnings + left_out(self._job.mcu, at_start)))

    def _start_up(self, circuit: TagCircuit) -> Phases:
        return circuit.phases_of(self._start_ups[circuit.setting.frequency_hz])

    def _run(
        self, circuit: TagCircuit, harvest: float | PowerLog, farads: float, least_f: float
    ) -> FirmwareRun:
        tag = PoweredTag(circuit, self._start_up(circuit), harvest, farads, least_f)
        return tag.run(self._job, self._dry_run.record)

    def _typical_wall_time_s(self, best: FirmwareRun, harvest: float | PowerLog) -> float | None:
        if self._margins.corner != "typical":
            own = next(each for each in self._candidates if each.setting.frequency_hz == best.frequency_hz)
            typical = TagCircuit(self._job.mcu, own.setting, own.wiring, _TYPICAL)
            best = self._run(typical, harvest, best.capacitance_f, best.min_capacitance_f)
        return best.wall_time_s if best.finished else None

    def _least_capacitance_f(self, circuit: TagCircuit, harvest_w: float) -> float:
        """The store that lasts from full to the first supply check, and from the threshold to any other."""
        # A slow clock draws no more, so this errs on the safe side.
        slowest_hz = circuit.setting.frequency_hz * (1 - self._margins.clock_tolerance(self._job.mcu))
        _, stretches = self._at_clock[circuit.setting.frequency_hz]

        def stretch(cycles: int) -> Phases:
            brief = min(cycles, BRIEF_CYCLES)
            rest = cycles - brief
            return [(circuit.running, brief / slowest_hz), (circuit.running_steadily, rest / slowest_hz)]

        first = [*self._start_up(circuit), *stretch(stretches.first_cycles)]
        later = stretch(stretches.later_cycles)
        farads = [
            least_farads(phases, harvest_w, start_v, circuit.floor_v)
            for phases, start_v in ((first, circuit.wiring.full_v), (later, circuit.wiring.threshold_v))
        ]
        return float(rounded_up(np.array(farads)).max())
