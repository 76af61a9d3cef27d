"""What a job costs at some settings: its terms and waits, the sleep after it, and its worst condition."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..columns import BOOT
from ..errors import InputError
from ..mcu import Mcu
from ..mcu.allowance import NO_ALLOWANCE, Allowance, corner_allowance, other_chips_allowance, sleep_allowance
from ..mcu.rest import Rest
from ..options import option
from .arrays import Floats, Integers
from .estimates import Estimate
from .jobs import FittedJob
from .model import Model
from .question import Margins, Question
from .series import Series, as_level
from .sleep import Sleep

Columns = dict[str, NDArray[Any]]

_OF_THE_WHOLE = ("energy_j", "latency_s", "energy_bound_j", "latency_bound_s")
_OF_START_UP = ("boot_energy_j", "boot_latency_s", "boot_bound_j", "boot_latency_bound_s")
_PEAKS = ("job_current_bound_a", "boot_current_bound_a")


def job_costs(
    job: FittedJob,
    question: Question,
    estimates: Sequence[Sequence[Estimate]],
    supply_v: float,
    clocks: Floats,
    levels: Integers,
) -> Columns:
    """Prices a job from an estimate for each of its conditions and terms."""
    return worst_case(
        condition_costs(job, question.margins, estimates, supply_v, clocks, levels), question, supply_v
    )


def condition_costs(
    job: FittedJob,
    margins: Margins,
    estimates: Sequence[Sequence[Estimate]],
    supply_v: float,
    clocks: Floats,
    levels: Integers,
) -> list[Columns]:
    """What the job costs under each of its conditions, whatever its period."""
    costs = []
    for models, terms in zip(job.conditions, estimates, strict=True):
        awake = _awake(models, job.counts, terms, margins, supply_v, clocks, levels)
        sleep = _sleep_currents(models[0].series.mcu, job.sleep, margins, supply_v, levels)
        costs.append(_with_waits(awake | sleep, job.wait_s, supply_v))
    return costs


def worst_case(conditions: Sequence[Columns], question: Question, supply_v: float | Floats) -> Columns:
    """Adds the rest of the period to each condition's costs, and joins them.

    Means are those of the dearest condition, which `condition` indexes. Bounds hold for all of them.
    """
    costs = [each | _totals(each, question, supply_v) for each in conditions]
    settings = len(costs[0]["energy_j"])
    if len(costs) == 1:
        first = np.zeros(settings, dtype=np.intp)
        return costs[0] | {"condition": first, "slowest_condition": first}
    stacked = {name: np.array([cost[name] for cost in costs]) for name in costs[0]}
    dearest, each = stacked["total_energy_j"].argmax(axis=0), np.arange(settings)
    worst = {
        name: values.max(axis=0) if "_bound_" in name else values[dearest, each]
        for name, values in stacked.items()
    }
    is_slower = worst["latency_bound_s"] > 1.01 * stacked["latency_bound_s"][dearest, each]
    slowest = np.where(is_slower, stacked["latency_bound_s"].argmax(axis=0), dearest)
    return worst | {"condition": dearest, "slowest_condition": slowest}


def chip_allowance(series: Series, level: int | None, margins: Margins) -> Allowance:
    """What a series' currents are multiplied by, so that bounds hold for other chips than a typical one."""
    mcu, is_simulated = series.mcu, series.design.source == "simulated"
    if margins.corner == "typical" or (margins.corner == "maximum" and not is_simulated):
        return NO_ALLOWANCE
    if margins.corner == "worst":
        corner = option("corner", "worst")
        if mcu is None:
            raise InputError(
                f"{corner} needs the chip's data sheet. Name the chip or its file with {option('mcu')}."
            )
        if not is_simulated and mcu.worst_current_ratio(None) is None:
            raise InputError(
                f"{corner} needs maximum currents, and the {mcu.name}'s file has none. Add them."
            )
    return corner_allowance(mcu, level, margins.corner) if is_simulated else other_chips_allowance(mcu, level)


def allowance_asleep(mcu: Mcu | None, sleep: Sleep, margins: Margins) -> Allowance:
    """What the sleep current is multiplied by for a bound.

    A mode's current comes from the chip's file, so it has an allowance even where the job's was measured.
    """
    if mcu and isinstance(sleep, str) and margins.corner != "typical":
        return sleep_allowance(mcu, sleep)
    if mcu and isinstance(sleep, Rest) and margins.corner != "typical":
        return sleep.allowance(mcu, margins.corner)
    return NO_ALLOWANCE


def _awake(
    models: Sequence[Model],
    counts: Sequence[int],
    terms: Sequence[Estimate],
    margins: Margins,
    supply_v: float,
    clocks: Floats,
    levels: Integers,
) -> Columns:
    """Sums the energy and time of a job's operations, with their bounds, and finds its highest current."""
    costs = {name: np.zeros(len(clocks)) for name in (*_OF_THE_WHOLE, *_OF_START_UP, *_PEAKS)}
    series, allowance = models[0].series, np.ones(len(clocks))
    for level in np.unique(levels):
        allowance[levels == level] = chip_allowance(series, as_level(level), margins).factor
    tolerance = margins.clock_tolerance(series.mcu)
    for model, count, term in zip(models, counts, terms, strict=True):
        # Every run is taken at its bound, since all may have the same input, as with one key.
        latency = count * term.cycles / clocks
        latency_bound = count * term.cycles_bound / (clocks * (1 - tolerance))
        current_bound = term.current_bound_a * allowance
        energy, energy_bound = supply_v * term.current_a * latency, supply_v * current_bound * latency_bound
        is_boot = model.series.operation == BOOT and len(models) > 1
        for names in (_OF_THE_WHOLE, _OF_START_UP) if is_boot else (_OF_THE_WHOLE,):
            for name, value in zip(names, (energy, latency, energy_bound, latency_bound), strict=True):
                costs[name] += value
        peak = "boot_current_bound_a" if is_boot else "job_current_bound_a"
        costs[peak] = np.maximum(costs[peak], current_bound * model.series.crest_at(clocks) * (1 + tolerance))
    return costs | {"current_bound_a": np.maximum(*(costs[name] for name in _PEAKS))}


def _sleep_currents(
    mcu: Mcu | None, sleep: Sleep, margins: Margins, supply_v: float, levels: Integers
) -> Columns:
    amps = np.full(len(levels), sleep if isinstance(sleep, float) else 0.0)
    if mcu and isinstance(sleep, str):
        for level in np.unique(levels):
            amps[levels == level] = mcu.sleep_current_a(sleep, supply_v, as_level(level))
    elif mcu and isinstance(sleep, Rest):
        amps[:] = sleep.current_a(mcu, supply_v)
    return {"sleep_a": amps, "sleep_bound_a": amps * allowance_asleep(mcu, sleep, margins).factor}


def _with_waits(costs: Columns, wait_s: float, supply_v: float) -> Columns:
    waiting = supply_v * costs["sleep_a"] * wait_s
    if not wait_s:
        return costs | {"wait_energy_j": waiting}
    return costs | {
        "wait_energy_j": waiting,
        "energy_j": costs["energy_j"] + waiting,
        "energy_bound_j": costs["energy_bound_j"] + supply_v * costs["sleep_bound_a"] * wait_s,
        "latency_s": costs["latency_s"] + wait_s,
        "latency_bound_s": costs["latency_bound_s"] + wait_s,
        "current_bound_a": np.maximum(costs["current_bound_a"], costs["sleep_bound_a"]),
    }


def _totals(costs: Columns, question: Question, supply_v: float | Floats) -> Columns:
    """Gives the energy and power of a whole period: the job, the sleep after it and the extra energy."""
    period, extra = question.period_s, question.extra_energy_j
    volt_seconds = supply_v * np.maximum((period or 0.0) - costs["latency_s"], 0)
    asleep, asleep_bound = costs["sleep_a"] * volt_seconds, costs["sleep_bound_a"] * volt_seconds
    total, bound = costs["energy_j"] + asleep + extra, costs["energy_bound_j"] + asleep_bound + extra
    if period:
        power, power_bound = total / period, bound / period
    else:
        power = total / costs["latency_s"]
        power_bound = np.maximum(supply_v * costs["current_bound_a"] + extra / costs["latency_s"], power)
    return {
        "sleep_energy_j": asleep,
        "sleep_bound_j": asleep_bound,
        "total_energy_j": total,
        "total_bound_j": bound,
        "power_w": power,
        "power_bound_w": power_bound,
    }
