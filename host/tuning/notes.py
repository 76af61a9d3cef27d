"""What the reader of an answer should know about the data behind it."""

from collections.abc import Iterator

import numpy as np

from ..columns import BOOT
from ..mcu import Mcu
from ..mcu.rest import Rest
from ..options import option
from .jobs import FittedJob
from .question import Margins
from .series import NO_LEVEL, condition_text
from .sleep import unpriced_in
from .spread import Spread

_ENOUGH_INPUTS, _WIDE = 10, 0.1
_LEAST_SHARE = 0.00005


def job_notes(job: FittedJob, margins: Margins) -> Iterator[str]:
    """Yields the warnings about one job's rows, chip and sleep."""
    yield from job.warnings
    for model in job.every_model:
        # The answer says why no setting worked, and an image with its own clock needs no fit.
        if len(set(model.points.frequency_hz)) > (1 if job.sets_own_clock else 0):
            yield from model.warnings
    spreads = [model.points.cycles.spread for model in job.every_model if model.series.operation != BOOT]
    widest = max(spreads, key=lambda spread: spread.reach(margins.coverage), default=Spread())
    reach = widest.reach(margins.coverage)
    if margins.enabled and widest.inputs < _ENOUGH_INPUTS and reach > _WIDE:
        yield (
            f"With only {widest.inputs} inputs, the bound on time is {reach:.0%} above the mean. "
            f"Measure {_ENOUGH_INPUTS} or more to narrow it."
        )
    if job.mcu is None:
        yield (
            "The chip's limits are unknown, so the answer is one of the measured settings. "
            f"Name the chip or its file with {option('mcu')}."
        )
    elif job.mcu.levels[0].level is not None and (job.models[0].points.level == NO_LEVEL).any():
        yield "The table gives no core level, so the lowest legal one is assumed."
    if job.mcu and isinstance(job.sleep, str) and job.mcu.mode(job.sleep) is None:
        yield (
            f"The {job.mcu.name}'s file does not say what '{job.sleep}' keeps, so it is taken to keep RAM. "
            "Add a [[modes]] entry."
        )
    if job.mcu and isinstance(job.sleep, Rest):
        yield from _rest_notes(job.label, job.sleep, job.mcu)
    sizes = [len(models[0].points.level) + len(models[0].points.failed) for models in job.conditions]
    if min(sizes) < max(sizes):
        fewest = dict(job.conditions[int(np.argmin(sizes))][0].series.design.condition)
        yield (
            f"Only settings that every value of {', '.join(fewest)} covers are chosen, and "
            f"{condition_text(fewest)} has {min(sizes)} of {max(sizes)}."
        )


def _rest_notes(label: str, rest: Rest, mcu: Mcu) -> Iterator[str]:
    modes = ", ".join(f"{share:.2%} {mode}" for mode, share in rest.shares.items() if share >= _LEAST_SHARE)
    yield (
        f"The time between jobs is counted as {label} spent it in simulation: {modes}. "
        f"{option('sleep')} tries another mode. `jouletune lifetime` watches for longer, and sees rare work."
    )
    if modules := unpriced_in(mcu, rest):
        yield f"The sleep leaves out {', '.join(modules)}, for which the {mcu.name}'s file has no current."
