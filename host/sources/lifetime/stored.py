"""A `Drain` as a run keeps it: its row's figures, and the whole of it as JSON."""

import json
from dataclasses import asdict
from functools import cache
from typing import Any

import numpy as np
from pydantic import ConfigDict, TypeAdapter

from ...columns import MEAN_CURRENT, Status
from ...errors import InputError
from .drain import CurrentHistory, Drain

_DIGITS = ".10g"


def figures_of(drain: Drain) -> dict[str, Any]:
    return {
        "status": Status.OK.value,
        MEAN_CURRENT: drain.mean_current_a,
        "peak_current_a": drain.peak_current_a,
    }


def output_of(drain: Drain) -> dict[str, Any]:
    """The keys for its line in outputs.jsonl."""

    def as_list(values: np.ndarray[Any, Any]) -> list[float]:
        return [float(format(value, _DIGITS)) for value in values]

    return {"drain": json.loads(json.dumps(asdict(drain), default=as_list))}


def restored_drain(stored: object, origin: str) -> Drain:
    try:
        (drain,) = _drains().validate_python([json.loads(json.dumps(stored), object_hook=_with_arrays)])
    except (ValueError, TypeError, OverflowError, RecursionError):
        drain = None
    if drain is None or not 0 < drain.mean_current_a <= drain.mean_current_high_a:
        raise InputError(f"{origin} is damaged. Restore it, or make the run again in a new folder.")
    return drain


@cache
def _drains() -> TypeAdapter[list[Drain]]:
    """Makes the validator of stored drains. It is of a list: a bare dataclass takes no config."""
    return TypeAdapter(list[Drain], config=ConfigDict(arbitrary_types_allowed=True, allow_inf_nan=False))


def _with_arrays(table: dict[str, Any]) -> dict[str, Any] | CurrentHistory:
    if "durations_s" not in table:
        return table
    steps = np.array([table["durations_s"], table.get("currents_a"), table.get("peaks_a")], dtype=float)
    if steps.ndim != 2 or not np.isfinite(steps).all() or not (steps[0] > 0).any():
        raise ValueError("the history has no steps")
    return CurrentHistory.of(*steps)
