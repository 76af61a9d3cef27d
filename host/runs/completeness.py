"""How much of its plan a run still lacks."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from ..columns import BOOT, COLUMNS, LIFETIME, Status, window_key
from ..errors import InputError
from .files import MANIFEST
from .plans import DAMAGE, has_lifetimes, is_swept, mcu_name, plan_of, settings_of
from .reading import Run, records

_SETTING = ["variant", "operation", "supply_v", "frequency_hz", "core_level"]


def unmeasured(run: Run) -> pd.DataFrame:
    """Lists the planned settings that lack windows, with the number `planned` and the number `missing`."""
    try:
        rows = list(_lacking(run))
    except DAMAGE:
        raise InputError(
            f"{run.folder / MANIFEST} no longer tells which rows the sweep planned. Run the sweep again to "
            "mend it, or give the table itself instead of its folder."
        ) from None
    types = {name: COLUMNS[name] for name in ("mcu", *_SETTING)} | {"planned": "int64", "missing": "int64"}
    return pd.DataFrame(rows, columns=list(types)).astype(types)


def _lacking(run: Run) -> Iterator[dict[str, Any]]:
    if not is_swept(run.manifest):  # imported, so nothing was planned
        return
    plan = plan_of(run.manifest, run.measurements)
    table = run.measurements.dropna(subset=[*_SETTING[:-1], "repeat"])
    keys = {window_key(row) for row in records(table[[*_SETTING, "repeat"]])}
    repeats: dict[tuple[object, ...], list[int]] = {}
    for window in keys:
        repeats.setdefault(window[:-1], []).append(window[-1])
    good = table[table["status"] == Status.OK]
    working = set(zip(good["variant"], good["operation"], strict=True))
    for variant, wanted in plan.items():
        for operation in wanted["operations"]:
            labels = {
                "mcu": mcu_name(run.manifest, run.measurements, variant),
                "variant": variant,
                "operation": operation,
            }
            settings = {
                window_key(labels | setting | {"repeat": 0})[:-1]: labels | setting
                for setting in settings_of(wanted["settings"])
                if "clocks" not in wanted or setting["frequency_hz"] in wanted["clocks"][operation]
            }
            fullest = max(settings, key=lambda key: len(repeats.get(key, ())))
            needs_inputs = operation != BOOT and (variant, operation) in working
            for place, setting in settings.items():
                planned = wanted["inputs"] if place == fullest and needs_inputs else wanted["repeats"]
                if operation == LIFETIME and has_lifetimes(run.manifest):
                    planned = 1
                if missing := planned - sum(0 <= repeat < planned for repeat in repeats.get(place, ())):
                    yield setting | {"planned": planned, "missing": missing}
