"""Checks an integral against what the file itself says: its count of energy, and its column of power."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from ...errors import InputError
from ...options import option
from ...tuning.arrays import Floats
from ...units import format_quantity

TOLERANCE = 0.05


class OwnTotals:
    """`channels` maps roles to names. `count` is the file's running count of energy, if it has one."""

    def __init__(self, channels: Mapping[str, str], count: str | None) -> None:
        self._channels, self._count = channels, count
        self._has_both = {"current", "supply", "power"} <= set(channels)
        self._powers = self._products = 0.0
        self._last = np.nan
        self._counted_j = self._first_step_j = self._last_step_j = 0.0
        self._rises = self._falls = 0

    def add(self, series: Mapping[str, Floats], counts: Floats | None) -> None:
        """Adds the next block to the sums that `check` compares."""
        if self._has_both:
            current, supply, power = series["current"], series["supply"], series["power"]
            sums = power.sum(), np.einsum("i,i", current, supply)
            if not np.isfinite(sums).all():
                usable = np.isfinite(power + current + supply)
                sums = power[usable].sum(), (current * supply)[usable].sum()
            self._powers += sums[0]
            self._products += sums[1]
        if counts is not None and len(counts := counts[np.isfinite(counts)]):
            steps = np.diff(counts, prepend=self._last)
            rises = steps[steps > 0]
            self._last = counts[-1]
            self._counted_j += rises.sum()
            self._rises += len(rises)
            self._falls += int(np.count_nonzero(steps < 0))
            if len(rises):
                self._first_step_j, self._last_step_j = self._first_step_j or rises[0], rises[-1]

    def check(self, path: Path, energy_j: float | None, *, is_chosen: bool) -> list[str]:
        """Refuses a disagreement. Once the user has chosen a side, it gives a note instead."""
        channels = self._channels
        if self._has_both and _differ(abs(self._powers), abs(self._products)):
            with np.errstate(divide="ignore"):
                ratio = abs(np.divide(self._powers, self._products))
            raise InputError(
                f"{path}: {channels['power']!r} is {ratio:.3g} times {channels['supply']!r} x "
                f"{channels['current']!r}. Correct a wrong unit with {option('units')}, or choose with "
                f"{option('current', channels['current'])} or {option('current', channels['power'])}."
            )
        # A column that falls, or hardly ever rises, is not a running count.
        if self._count is None or energy_j is None or self._falls or self._rises < 3:
            return []
        if not _differ(abs(energy_j), self._counted_j, slack=self._first_step_j + self._last_step_j):
            return []
        sampled = channels.get("current") or channels["power"]
        facts = (
            f"{self._count!r} counts {format_quantity(self._counted_j, 'J', 4)}, and {sampled!r} "
            f"adds up to {format_quantity(energy_j, 'J', 4)}."
        )
        if is_chosen:
            return [f"The file's own {facts}"]
        raise InputError(
            f"{path}: its own {facts} A unit or the supply is wrong, or the rows miss bursts. Correct that, "
            f"or choose with {option('current', self._count)} or {option('current', sampled)}."
        )


def _differ(one: float, other: float, slack: float = 0.0) -> bool:
    return bool(abs(one - other) > TOLERANCE * max(one, other) + slack)
