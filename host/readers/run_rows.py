"""A run's rows as the solver takes them: with their chips, the bench's drift, and what is missing."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from ..columns import BOOT, IMAGE_DIGITS, MEAN_CURRENT, TARGET_FAILURES, Status, is_lifetime
from ..errors import InputError
from ..mcu import Mcu
from ..mcu.left_on import NONE, PLATFORM
from ..mcu.prices import module_of
from ..mcu.repricing import price_ratios, same_active_currents, start_up_ratio
from ..mcu.rest import Rest
from ..options import option
from ..runs import Run, read_run, unmeasured
from ..runs.drift import read_drift
from ..runs.files import MANIFEST, MEASUREMENTS
from ..runs.plans import DAMAGE, is_swept, mcu_name
from ..runs.reading import records
from ..settings import validate
from ..tuning.arrays import Floats
from ..tuning.series import DRIFT, as_level, column_numbers, window_numbers

_ENERGIES = ("energy_j", "energy_u_j", "energy_u_random_j", "energy_u_systematic_j")
_OF_AN_IMAGE = "the window of "
"""A run's identity has this key for each finished image."""
_MOST_ROUNDING = 0.002
"""A sweep writes ten digits. A spreadsheet that saves what it shows can lose more than this share."""


class NoWindows(InputError):
    def __init__(self, origin: object) -> None:
        super().__init__(
            f"{origin} holds mean currents, and no window. Give its run to `jouletune lifetime`."
        )


@dataclass(frozen=True)
class RunRows:
    name: str
    table: pd.DataFrame
    mcus: dict[str, Mcu]
    """By their names in lower case."""
    missing: pd.DataFrame
    """The planned settings that have no row."""
    finished_images: frozenset[str]
    warnings: dict[str, list[str]]
    """By variant."""
    workloads: dict[str, str]
    """The name of each variant's folder."""
    unbuilt: list[str]
    options: tuple[str, ...]
    """The columns that hold build options."""
    rests: dict[tuple[str, str], Rest]


def read_run_rows(folder: Path, given: Mapping[str, Mcu]) -> RunRows:
    """Reads a run. `given` chips, by lower-case name, replace the run's own and reprice what it simulated."""
    run = read_run(folder)
    table, mcus = only_windows(run.measurements), chips_of_run(run)
    if table.empty and not run.measurements.empty:
        raise NoWindows(folder)
    refuse_rounded(table, str(folder / MEASUREMENTS))
    for name in mcus.keys() & given.keys():
        table = _repriced(table, mcus[name], given[name], folder, modules_of_run(run))
        mcus[name] = given[name]
    if drift := read_drift(folder):
        table = table.assign(**{DRIFT: drift})
    missing = unmeasured(run).query("missing == planned")
    missing = missing.assign(run=str(folder), source=run.manifest.get("source"))
    windows = [key for key in run.manifest.get("identity") or () if str(key).startswith(_OF_AN_IMAGE)]
    finished = frozenset(key.removeprefix(_OF_AN_IMAGE) for key in windows)
    try:
        images = run.manifest.get("images") or {}
        workloads = {name: str(image["workload"]) for name, image in images.items() if "workload" in image}
        warnings, unbuilt = _warnings(run, mcus), list(map(str, run.manifest.get("unbuilt") or ()))
    except DAMAGE:
        raise _damaged(run) from None
    return RunRows(
        folder.resolve().name,
        _with_known_gain_error(table, run),
        mcus,
        missing,
        finished,
        warnings=warnings,
        workloads=workloads,
        unbuilt=unbuilt,
        options=tuple(run.manifest.get("options") or ()),
        rests=rests_of_run(run),
    )


def _damaged(run: Run) -> InputError:
    return InputError(f"{run.folder / MANIFEST} is damaged. Sweep into the run again to mend it.")


def _warnings(run: Run, mcus: Mapping[str, Mcu]) -> dict[str, list[str]]:
    """Finds each variant's warnings. The first release kept one list for all of them."""
    if not is_swept(run.manifest):
        return {}
    of_variants = run.manifest.get("variant_warnings")
    if of_variants is None:
        of_variants = dict.fromkeys(run.measurements["variant"].unique(), run.manifest.get("warnings") or ())
    # An answer gives these from the chip's file, in its own place.
    caveats = {caveat for mcu in mcus.values() for caveat in mcu.caveats}
    return {name: [str(text) for text in texts if text not in caveats] for name, texts in of_variants.items()}


def chips_of_run(run: Run) -> dict[str, Mcu]:
    described, path = run.manifest.get("mcus") or {}, run.folder / MANIFEST
    if not isinstance(described, dict):
        raise InputError(f"{path}: 'mcus' is damaged. Restore it, or remove the key.")
    return {name.casefold(): validate(Mcu, chip, str(path), "mcus") for name, chip in described.items()}


def rests_of_run(run: Run) -> dict[tuple[str, str], Rest]:
    """What each finished image does between its windows, by the `variant` and `image` columns."""
    path = str(run.folder / MANIFEST)
    return {
        (name, str(image.get("sha256"))[:IMAGE_DIGITS]): validate(Rest, image["rest"], path, "images.rest")
        for name, image in (run.manifest.get("images") or {}).items()
        if "rest" in image
    }


def modules_of_run(run: Run) -> dict[str, tuple[str, ...]]:
    """What each variant has on in its windows, where the run says so and its chip's file knows of it."""
    chips, found = chips_of_run(run), dict[str, tuple[str, ...]]()
    try:
        for name, image in (run.manifest.get("images") or {}).items():
            if "workload" in image:
                found[name] = (PLATFORM,)
            elif "modules" in image and (mcu := chips.get(image["mcu"].casefold())):
                known = tuple(each for each in image["modules"] if module_of(each) in mcu.modules)
                found[name] = known or (NONE,)
    except DAMAGE:
        raise _damaged(run) from None
    return found


def only_windows(table: pd.DataFrame) -> pd.DataFrame:
    """Drops the rows of mean currents. Where the firmware failed in one, so has its setting."""
    own = is_lifetime(table)
    if not own.any():
        return table
    windows = table[~own].drop(columns=MEAN_CURRENT).reset_index(drop=True)
    for row in records(table[own & table["status"].isin(TARGET_FAILURES)]):
        at_setting = windows["variant"].eq(row["variant"]) & windows["supply_v"].eq(row["supply_v"])
        windows.loc[at_setting, "status"] = row["status"]
    return windows


def rest_currents_a(run: Run) -> Floats:
    """For each window of a finished image, the typical current until the next. NaN where that is unknown."""
    table, chips = run.measurements, chips_of_run(run)
    currents_a = np.full(len(table), np.nan)
    for (variant, _), rest in rests_of_run(run).items():
        mcu = chips.get(str(mcu_name(run.manifest, table, variant)).casefold())
        windows = table["variant"].eq(variant) & table["energy_j"].notna()
        if mcu and mcu.active and mcu.sleep:
            for supply_v in table["supply_v"][windows].unique():
                currents_a[windows & table["supply_v"].eq(supply_v)] = rest.current_a(mcu, supply_v)
    return currents_a


def simulated_on(table: pd.DataFrame, mcu: Mcu) -> pd.Series:
    """Flags the good rows whose currents came from a file of this chip."""
    chips = table.reindex(columns=["mcu", "source", "status"]).astype(str)
    of_chip = chips["mcu"].str.casefold() == mcu.name.casefold()
    return of_chip & (chips["source"] == "simulated") & (chips["status"] == Status.OK)


def _repriced(
    table: pd.DataFrame, old: Mcu, new: Mcu, folder: Path, modules: Mapping[str, tuple[str, ...]]
) -> pd.DataFrame:
    """Scales each simulated window's energy to the new file. A file of limits alone changes none."""
    simulated = simulated_on(table, old).to_numpy()
    if not new.active or not old.active or same_active_currents(old, new) or not simulated.any():
        return table
    numbers, ratios = window_numbers(table), np.ones(len(table))
    labels = {"boot": table["operation"].eq(BOOT).to_numpy(), "variant": table["variant"].to_numpy()}
    windows = pd.DataFrame(numbers).assign(**labels)[simulated]
    for _, own in windows.groupby(["supply_v", "frequency_hz", "level", *labels]):
        first = own.iloc[0]
        setting = (first["supply_v"], first["frequency_hz"], as_level(first["level"]))
        if first["boot"]:
            ratios[own.index] = start_up_ratio(old, new, *setting)
        else:
            on = modules.get(first["variant"], ())
            ratios[own.index] = price_ratios(old, new, *setting, own["current_a"].to_numpy(), on)
    if np.isnan(ratios).any():
        raise InputError(
            f"{option('mcu')} cannot reprice {folder}: its windows did more than run code, such as sleep, "
            "or their mix of code is unknown. Sweep again, with the file in sweep.mcu_files."
        )
    return table.assign(**{str(name): table[name] * ratios for name in table if name in _ENERGIES})


def _with_known_gain_error(table: pd.DataFrame, run: Run) -> pd.DataFrame:
    """Adds an uncalibrated virtual meter's gain error to the uncertainty, which runs of 0.1.0 left out."""
    try:
        error = abs(float(run.manifest["config"]["bench"]["virtual"]["gain_error"]))
    except (KeyError, TypeError, ValueError):
        return table
    if not error or run.manifest.get("calibration") or run.manifest.get("source") != "simulated":
        return table
    least = error * column_numbers(table, "energy_j")
    return table.assign(energy_u_systematic_j=np.fmax(column_numbers(table, "energy_u_systematic_j"), least))


def refuse_rounded(table: pd.DataFrame, origin: str) -> None:
    """Refuses a sweep's rows whose readings have lost their digits. Other tables may be as coarse."""
    if "image" not in table or "energy_u_random_j" not in table:
        return
    good = table[(table["status"] == Status.OK) & table["image"].notna()]
    # A duration can be round by nature, but then it still agrees with the cycles.
    exact_s = column_numbers(good, "cycles") / column_numbers(good, "frequency_hz")
    disagrees = (np.abs(column_numbers(good, "duration_s") - exact_s) > 0.02 * exact_s).any()
    for name in ("energy_j", "duration_s") if disagrees else ("energy_j",):
        values = column_numbers(good, name)
        if len(values := values[np.isfinite(values)]) > 1 and _is_rounded(values):
            raise InputError(
                f"{origin}: {name} was rounded when the table was saved again, and no longer "
                "tells the settings apart. Restore the table, or sweep into a new folder."
            )


def _is_rounded(values: Floats) -> bool:
    """Whether all end at one decimal place, or after two digits, where that loses too much."""
    if (values <= 0).any():
        return True
    coarse = 10 ** np.ceil(np.log10(2 * _MOST_ROUNDING * values.min()))
    return any(
        np.allclose(values / step, np.round(values / step), rtol=0, atol=1e-6)
        for step in (coarse, 10 ** (np.floor(np.log10(values)) - 1))
    )
