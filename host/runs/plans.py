"""What a sweep set out to measure, as run.json records it."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from typing import Any

import pandas as pd

from ..columns import COLUMNS, Row
from ..mcu import IllegalSetting, Mcu
from ..units import format_quantity

DAMAGE = (AttributeError, LookupError, TypeError, ValueError, ArithmeticError)
"""What reading a plan raises after run.json was edited."""


def describe_plan(points: Iterable[Row], inputs: Mapping[str, int]) -> dict[str, Any]:
    """Sums up a sweep's points for run.json. `inputs` is how many a variant runs at some setting."""
    operations: dict[str, dict[str, set[float]]] = {}
    settings: dict[str, dict[float, dict[float, int | None]]] = {}
    repeats = 1
    for point in points:
        operations.setdefault(point["variant"], {}).setdefault(point["operation"], set()).add(
            point["frequency_hz"]
        )
        clocks = settings.setdefault(point["variant"], {}).setdefault(point["supply_v"], {})
        clocks[point["frequency_hz"]] = point["core_level"]
        repeats = max(repeats, point["repeat"] + 1)
    return {
        variant: {
            "operations": list(operations[variant]),
            **_own_clocks(operations[variant]),
            "repeats": repeats,
            "inputs": inputs.get(variant, repeats),
            "settings": [
                {"supply_v": supply_v, "frequency_hz": list(clocks), "core_level": list(clocks.values())}
                for supply_v, clocks in supplies.items()
            ],
        }
        for variant, supplies in settings.items()
    }


def _own_clocks(clocks: Mapping[str, set[float]]) -> dict[str, Any]:
    """Lists each operation's clocks, where firmware changes its clock between them."""
    if len(set(map(frozenset, clocks.values()))) == 1:
        return {}
    return {"clocks": {operation: sorted(own) for operation, own in clocks.items()}}


def is_swept(manifest: Mapping[str, Any]) -> bool:
    """Whether a sweep made the run, so that it has a config and a plan, and can be resumed."""
    return "identity" in manifest


def has_lifetimes(manifest: Mapping[str, Any]) -> bool:
    """Whether the sweep gives each setting a row with its mean current."""
    return bool((manifest.get("identity") or {}).get("sweep.lifetime"))


def may_hold_lifetimes(manifest: Mapping[str, Any]) -> bool:
    """Whether such a sweep made the run, or `lifetime` did. It saves reading the rows of any other."""
    return has_lifetimes(manifest) or "lifetime" in manifest


def plan_of(manifest: Mapping[str, Any], table: pd.DataFrame) -> dict[str, Any]:
    """Raises one of `DAMAGE` if run.json no longer tells."""
    plan: dict[str, Any] = manifest.get("plan") or describe_plan(_points_of_config(manifest, table), {})
    return plan


def planned_settings(manifest: Mapping[str, Any], table: pd.DataFrame) -> pd.DataFrame:
    """Lists each variant's supplies and clocks. It is empty if run.json does not tell."""
    types = {name: COLUMNS[name] for name in ("variant", "supply_v", "frequency_hz")}
    try:
        rows = [
            setting | {"variant": variant}
            for variant, wanted in plan_of(manifest, table).items()
            for setting in settings_of(wanted["settings"])
        ]
        return pd.DataFrame(rows, columns=list(types)).astype(types)
    except DAMAGE:
        return pd.DataFrame(columns=list(types))


def settings_of(supplies: Iterable[Mapping[str, Any]]) -> Iterator[dict[str, Any]]:
    for supply in supplies:
        for frequency_hz, level in zip(supply["frequency_hz"], supply["core_level"], strict=True):
            yield {"supply_v": supply["supply_v"], "frequency_hz": frequency_hz, "core_level": level}


def mcu_name(manifest: Mapping[str, Any], table: pd.DataFrame, variant: str) -> str | None:
    """Finds a variant's chip. The first release recorded it only in the rows."""
    names = table.loc[table["variant"] == variant, "mcu"].dropna()
    mcus = manifest.get("mcus") or {}
    only = next(iter(mcus)) if len(mcus) == 1 else None
    name: str | None = manifest.get("images", {}).get(variant, {}).get("mcu") or next(iter(names), only)
    return name


def _points_of_config(manifest: Mapping[str, Any], table: pd.DataFrame) -> Iterator[Row]:
    """Works out the plan of a run from the first release, which recorded none."""
    sweep, identity, mcus = manifest["config"]["sweep"], manifest["identity"], manifest["mcus"]
    for variant, operations in identity["sweep.operations"].items():
        name = mcu_name(manifest, table, variant)
        own_clock_hz = identity.get(f"the window of {variant}", [None])[-1]
        # A variant with no row yet may be for any of the run's chips.
        for mcu in map(Mcu.model_validate, [mcus[name]] if name in mcus else mcus.values()):
            for supply_v in sweep["supply"]:
                if own_clock_hz and _was_skipped(manifest, supply_v, variant):
                    continue
                for frequency_hz in [own_clock_hz] if own_clock_hz else sweep["frequency"]:
                    with suppress(IllegalSetting):
                        setting = mcu.setting(supply_v, frequency_hz)
                        for operation in operations:
                            yield {
                                "variant": variant,
                                "operation": operation,
                                "supply_v": supply_v,
                                "frequency_hz": own_clock_hz or setting.frequency_hz,
                                "core_level": setting.core_level,
                                "repeat": sweep["repeats"] - 1,
                            }


def _was_skipped(manifest: Mapping[str, Any], supply_v: float, variant: str) -> bool:
    """Tells whether a finished image's own core level ruled the supply out."""
    reason = f" at {format_quantity(supply_v, 'V')}: {variant} sets core level"
    return any(reason in line for line in manifest.get("skipped", ()))
