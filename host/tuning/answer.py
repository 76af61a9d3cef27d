"""What the solver says. Field names are the JSON keys."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from ..columns import BOOT
from ..document import Displayed
from ..mcu import Mcu
from ..mcu.allowance import Allowance
from ..sizes import SIZE_COLUMNS, Sized
from .costs import allowance_asleep, chip_allowance
from .estimates import cycles_margin
from .jobs import FittedJob
from .question import Margins, Question
from .series import NamedDesign, as_level
from .sleep import mode_of, unpriced_in

_CONSTANT_TIME = 5e-4
"""A margin on cycles below this is the meter's jitter."""


@dataclass(frozen=True)
class DesignPoint(Sized, NamedDesign):
    """A design at a setting. Energy and latency are for the mean input; bounds hold the margins."""

    security_bits: int | None
    supply_v: float
    frequency_hz: float
    core_level: int | None
    energy_j: float
    latency_s: float
    total_energy_j: float
    """With sleep and extra energy."""
    power_w: float
    """Averaged over the period, or else over the job."""
    energy_bound_j: float
    """Of the total."""
    latency_bound_s: float
    power_bound_w: float
    boot_energy_j: float
    """The part of `energy_j` that is start-up."""
    wait_s: float
    wait_energy_j: float
    """The parts of `latency_s` and `energy_j` that are waits, spent asleep."""
    sleep_energy_j: float
    """Of the rest of the period."""
    registers: dict[str, int]
    """What to write to the chip for this clock and core level."""
    measured: bool
    """False for a clock between measured ones."""
    inputs: int
    """How many the bounds were drawn from."""
    bounded: bool
    """False where one input is all that is known. The bounds then say nothing of another."""
    constant_time: bool
    """Every input took the same cycles."""
    allowance: Allowance
    """For chips that draw more than the typical current."""
    sleep_mode: str | None
    sleep_a: float
    sleep_allowance: Allowance
    sleep_unpriced: tuple[str, ...]
    """The modules that are on in that sleep and have no price. With any, a bound is no promise."""
    conditions: int
    """How many boards or temperatures the bounds hold for."""
    slowest_condition: dict[str, str]
    """The one that sets the bound on latency."""
    drift: float
    """How far the bench drifted during the run, as a share."""


@dataclass(frozen=True)
class RankedChip:
    mcu: str
    against_best: float
    """Its least energy or latency, over the best chip's."""
    tied: bool
    """It shares the first place."""


@dataclass(frozen=True)
class Range:
    """Clocks that all meet the limits. It spans a step only if both fits, continued, stay feasible."""

    variant: str | None
    supply_v: float
    min_frequency_hz: float
    max_frequency_hz: float
    label: str


@dataclass(frozen=True)
class Relaxation:
    """A limit, and the nearest value at which `point` would meet it."""

    limit: str
    given: float
    needed: float
    point: DesignPoint


@dataclass(frozen=True)
class Pacing:
    """The best variant over a whole period, at its fastest and its slowest feasible clock."""

    race: DesignPoint
    crawl: DesignPoint


@dataclass(frozen=True)
class Verification:
    """What `verify` measured at the best point."""

    passed: bool
    windows: int
    energy_j: float | None
    latency_s: float | None
    problems: tuple[str, ...]


@dataclass(frozen=True)
class Answer(Displayed):
    feasible: bool
    source: str
    operation: str | None
    objective: str
    """What `best` has least of: "energy" or "latency"."""
    limits: dict[str, float]
    """Those that were given, in SI units."""
    margins: Margins
    counts_boot: bool
    extra_energy_j: float
    notes: tuple[str, ...]
    unconfirmed: tuple[str, ...]
    """The figures that the chips' files mark as unconfirmed."""
    corrected_from: tuple[str, ...]
    """The readings from which the chip's file was corrected."""
    task: str | None = None
    best: DesignPoint | None = None
    """None when nothing fits."""
    nearly_as_cheap: DesignPoint | None = None
    """The best variant's fastest setting within 0.5% of its energy, if that is 1.5 times as fast or more."""
    binding: tuple[str, ...] = ()
    """The limits without which a better point could be chosen."""
    by_curve: dict[str, DesignPoint] = field(default_factory=dict)
    by_security: dict[str, DesignPoint] = field(default_factory=dict)
    """The best at each level, by its number of bits."""
    by_chip: dict[str, DesignPoint] = field(default_factory=dict)
    ranking: tuple[RankedChip, ...] = ()
    """The chips, best first."""
    tied_chips: tuple[str, ...] = ()
    """The best chip and those that the data cannot tell from it. Empty if it wins clearly."""
    tie_allowance: Allowance | None = None
    """How much dearer than stated the best chip may be, where several compete for energy."""
    by_variant: dict[str, DesignPoint] = field(default_factory=dict)
    infeasible_variants: tuple[str, ...] = ()
    missed_limits: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """For each infeasible variant, the limits that none of its settings meets."""
    undecided_variants: tuple[str, ...] = ()
    """No measured setting of theirs meets the limits, but one that their run has not measured might."""
    ranges: tuple[Range, ...] = ()
    pacing: Pacing | None = None
    """Only with a period or a throughput."""
    nearest: DesignPoint | None = None
    """When nothing fits: the point whose worst miss is smallest."""
    nearest_needs: dict[str, float] = field(default_factory=dict)
    """The limits that `nearest` misses, at the values that it would meet."""
    relaxations: tuple[Relaxation, ...] = ()
    """When nothing fits: each limit whose change alone would do."""
    pareto: pd.DataFrame = field(default_factory=pd.DataFrame, compare=False)
    """The feasible points that no other beats in both energy and latency, by rising latency."""
    verification: Verification | None = None


def design_point(job: FittedJob, question: Question, row: Mapping[str, Any]) -> DesignPoint:
    """Makes the point of a row of the candidates, whose columns are named like its fields."""
    level, margins = as_level(row["core_level"]), question.margins
    dearest, slowest = (job.conditions[row[name]][0].series for name in ("condition", "slowest_condition"))
    # Start-up has no input.
    models = [model for model in job.every_model if model.series.operation != BOOT]
    spreads = [model.points.cycles.spread for model in models or job.every_model]
    inputs = min(spread.inputs for spread in spreads)
    bounded = inputs > 1 or not models or job.length_is_stated
    alike = all(cycles_margin(model, Margins()) < 1 + _CONSTANT_TIME for model in models)

    values = {name: value for name, value in row.items() if name in DesignPoint.__dataclass_fields__}
    values |= job.design.named(job.label)
    values |= {column: job.size(column) for column in ("security_bits", *SIZE_COLUMNS)}
    values |= {"core_level": level, "energy_bound_j": row["total_bound_j"]}
    values["condition"] = dict(dearest.design.condition)
    values["slowest_condition"] = dict(slowest.design.condition)
    return DesignPoint(
        **values,
        registers=_registers(job.mcu, row["frequency_hz"], level)
        if job.mcu and not job.sets_own_clock
        else {},
        wait_s=job.wait_s,
        inputs=inputs,
        bounded=bounded,
        constant_time=bounded and alike,
        allowance=chip_allowance(dearest, level, margins),
        sleep_mode=mode_of(job.sleep),
        sleep_allowance=allowance_asleep(dearest.mcu, job.sleep, margins),
        sleep_unpriced=unpriced_in(job.mcu, job.sleep),
        conditions=len(job.conditions),
        drift=max(model.series.drift for model in job.every_model),
    )


def _registers(mcu: Mcu, frequency_hz: float, level: int | None) -> dict[str, int]:
    clock = mcu.clock.nearest(frequency_hz)
    is_made = clock and abs(clock.frequency_hz / frequency_hz - 1) < 1e-6
    return mcu.registers_for(level, clock if is_made else None)
