"""Captures and their settings, as the measurements of a run."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from ...columns import COLUMNS, Status
from ...document import Displayed
from ...errors import InputError
from ...options import option
from .analysis import Analysis, analyse
from .model import Progress
from .naming import READING_KEYS, ListedCapture, Setting
from .options import CaptureOptions

# Keys of a setting that a run names otherwise. What a capture gives cannot also be set.
_COLUMN_OF = {"supply": "supply_v", "frequency": "frequency_hz"}
_MEASURED = ("energy", "duration", "current", "status", "energy_j", "duration_s", "source")


@dataclass(frozen=True)
class ImportedRun(Displayed):
    folder: Path | None
    measurements: pd.DataFrame
    captures: list[Analysis]
    settings: list[Setting]  # of each capture


def analyse_all(
    entries: Sequence[ListedCapture], options: CaptureOptions, progress: Progress | None
) -> list[Analysis]:
    for entry in entries:  # before the long part
        if "frequency" not in entry.setting:
            raise _unknown(entry.path, "frequency", "8MHz")
        if measured := [key for key in _MEASURED if key in entry.setting]:
            raise InputError(
                f"{entry.path}: the {measured[0]} comes from the capture. Remove it from the settings."
            )

    def report(index: int) -> Progress | None:
        return progress and (lambda done, total: progress(index * total + done, len(entries) * total))

    return [analyse(entry.path, _options_of(entry, options), report(at)) for at, entry in enumerate(entries)]


def measurements_of(
    entries: Sequence[ListedCapture], analyses: Sequence[Analysis], options: CaptureOptions
) -> pd.DataFrame:
    """Tabulates the captures with a row a window. Where no windows were asked for, a capture is one."""
    rows = []
    for entry, analysis in zip(entries, analyses, strict=True):
        recorded = analysis.total.supply_v
        supply = entry.setting.get("supply") or options.supply or (recorded and round(recorded, 2))
        if not supply:
            raise _unknown(entry.path, "supply", "3.3V")
        setting = {
            _COLUMN_OF.get(key, key): value for key, value in entry.setting.items() if key not in READING_KEYS
        }
        setting |= {"supply_v": supply, "source": "imported"}
        has_windows = _options_of(entry, options).has_windows
        windows = analysis.windows if has_windows else pd.DataFrame([vars(analysis.total)])
        if windows.empty:
            rows.append(setting | {"status": Status.NO_TRIGGER.value})
        for window in windows.to_dict("records"):
            status = window["status"]
            if status == Status.OK and not (window["energy_j"] or 0) > 0:
                status = Status.NO_CURRENT.value
            readings = (
                {name: window[name] for name in ("duration_s", "energy_j")} if status == Status.OK else {}
            )
            if readings and "supply" in analysis.channels:
                readings["pin_v"] = window["supply_v"]
            rows.append(setting | readings | {"status": status})
    table = pd.DataFrame(rows)
    table = table.reindex(columns=list(dict.fromkeys([*COLUMNS, *table.columns])))
    # A capture may hold several windows, so a number in its name only puts it in order.
    settings = [name for name in table if name not in ("repeat", "status", "duration_s", "energy_j", "pin_v")]
    table = table.sort_values("repeat", kind="stable")
    table["repeat"] = table.groupby(settings, dropna=False).cumcount()
    numeric = {name: kind for name, kind in COLUMNS.items() if kind != "str"}
    try:
        return table.sort_index().astype(numeric)
    except (TypeError, ValueError) as error:
        raise InputError(
            f"A setting is not the number that its column needs ({error}). Correct it."
        ) from None


def _options_of(entry: ListedCapture, options: CaptureOptions) -> CaptureOptions:
    setting = entry.setting
    if "supply" in setting:
        options = replace(options, supply=None, nominal_supply=float(setting["supply"]))
    if "shunt" in setting:
        options = replace(options, shunt=float(setting["shunt"]))
    if "trigger" in setting:
        options = replace(options, trigger=str(setting["trigger"]))
    if "trigger_file" in setting:
        options = replace(options, trigger_file=entry.path.parent / str(setting["trigger_file"]))
    return options


def _unknown(path: Path, key: str, example: str) -> InputError:
    return InputError(
        f"{path}: the {key} is not known. Put it in the file's name (aes_3.3V_8MHz.csv) or in a "
        f"manifest.csv, or give your own value as in {option('settings', {key: example})}."
    )
