"""How few cycles between power failures let a job finish that keeps its state in FRAM.

Nothing tells where its checkpoints lie, so the power is cut at a fixed count of cycles, again and again.
A job that finishes so has crossed every stretch between two checkpoints within that count.
"""

from collections import Counter
from dataclasses import replace

from ...mcu import Setting
from .tag import MOST_RESTARTS, DryRun, FirmwareJob, TagAttempt, dry_run

_PRECISION = 1.02
"""The count that is found is at most this factor above the least."""
_MOST_WORK = 8
"""A count with which the job takes more than so many times its own cycles is taken as too few."""


class _Cut(Exception):
    pass


def dry_run_with_cuts(job: FirmwareJob, setting: Setting, like: DryRun | None = None) -> DryRun:
    """Makes the job's dry run, with `resumes_within` where it applies. `like` is that of another input."""
    run = dry_run(job, setting)
    if not job.fram or len(run.intervals) > 1:
        return run
    likely = like.resumes_within if like and like.intervals == run.intervals else None
    if likely and (mixes := _mixes_if_finished(job, setting, run, likely)):
        return replace(run, resumes_within=likely, mixes=mixes)
    enough, too_few = run.intervals[0], run.intervals[0] // (MOST_RESTARTS + 1)
    while enough > _PRECISION * too_few + 1:
        cycles = max(round((enough * too_few) ** 0.5), too_few + 1)
        if mixes := _mixes_if_finished(job, setting, run, cycles):
            enough, run = cycles, replace(run, resumes_within=cycles, mixes=mixes)
        else:
            too_few = cycles
    return run


def _mixes_if_finished(
    job: FirmwareJob, setting: Setting, run: DryRun, cycles: int
) -> list[dict[str, float]]:
    """Cuts the power so many cycles into each attempt. Gives their mixes, or none if the job never ends."""
    tag, counts = TagAttempt(job), list[Counter[str]]()

    def run_window() -> None:
        while not tag.is_done:
            if tag.cycles >= cycles:
                raise _Cut
            for span in tag.step(cycles - tag.cycles):
                counts[-1].update(span.counts)

    for _ in range(min(MOST_RESTARTS + 1, _MOST_WORK * run.intervals[0] // cycles)):
        counts.append(Counter())
        try:
            tag.perform(setting, setting.supply_v, run_window)
        except _Cut:
            if not tag.lose_power():
                break
        else:
            return [{name: count / cycles for name, count in each.items()} for each in counts]
    return []
