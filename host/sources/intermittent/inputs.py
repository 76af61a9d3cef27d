"""The cycles that a store must last, over the inputs that a job may be given."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ...mcu import Setting
from ...tuning.arrays import Floats
from ...tuning.question import Margins
from ...tuning.spread import find_spread
from .resuming import dry_run_with_cuts
from .tag import DryRun, FirmwareJob

INPUTS = 10
INPUTS_IF_THEY_VARY = 30
_known: dict[tuple[object, ...], tuple[int, int]] = {}
"""The stretches of inputs that this process has run: a study asks about one image many times."""


@dataclass(frozen=True)
class Stretches:
    first_cycles: int
    """From the job's start to its first supply check, or to its end, or to progress that FRAM keeps."""
    later_cycles: int
    """The longest between any later two."""
    inputs: int
    vary: bool


def bound_stretches(
    job_of: Callable[[int], FirmwareJob], first: DryRun, setting: Setting, margins: Margins
) -> Stretches:
    """Runs more inputs after the `first`, and bounds their stretches as `solve` bounds a latency."""
    seen = [_stretches(first)]
    while margins.enabled and len(seen) < (INPUTS if len(set(seen)) == 1 else INPUTS_IF_THEY_VARY):
        job = job_of(len(seen))
        key = job.image.path, job.image.build_id, job.operation, job.seed, job.given, setting.frequency_hz
        if key not in _known:
            _known[key] = _stretches(dry_run_with_cuts(job, setting, first))
        seen.append(_known[key])
    first_cycles, later_cycles = (_bound(cycles, margins) for cycles in np.array(seen, dtype=float).T)
    return Stretches(first_cycles, later_cycles, len(seen), len(set(seen)) > 1)


def _bound(cycles: Floats, margins: Margins) -> int:
    if np.ptp(cycles) == 0:
        return int(cycles[0])
    inputs = np.arange(len(cycles))
    spread = find_spread(cycles / cycles.mean(), np.zeros_like(inputs), inputs, resolution=0.0)
    return math.ceil(float(cycles.mean()) * (1 + spread.reach(margins.coverage)))


def _stretches(run: DryRun) -> tuple[int, int]:
    return run.resumes_within or run.intervals[0], max(run.intervals[1:], default=0)
