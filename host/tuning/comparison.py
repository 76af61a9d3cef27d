"""Two tables of measurements, compared point by point."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum

import pandas as pd

from ..columns import FIRMWARE_FAILURES, MEAN_CURRENT, Status, is_lifetime, own_columns
from ..document import Displayed
from ..errors import InputError, suggest
from ..options import option
from ..sizes import SIZES
from .series import column_numbers

COVERAGE = 2.0  # standard uncertainties, for about 95 %
_LABELS = ("mcu", "variant", "operation", "task")
_SETTING = ("supply_v", "frequency_hz")
_ROUNDING = 1e-9
_SAME_SUPPLY = 0.02
SLEEP_CURRENT = "sleep_current_a"
"""The column for what a finished image draws between its windows."""


@dataclass(frozen=True)
class Metric:
    name: str
    column: str
    unit: str
    limit: str  # which threshold applies


METRICS = (
    Metric("energy", "energy_j", "J", "energy"),
    Metric("current", "current_a", "A", "energy"),
    Metric("mean_current", MEAN_CURRENT, "A", "energy"),
    Metric("sleep_current", SLEEP_CURRENT, "A", "energy"),
    Metric("cycles", "cycles", "", "cycles"),
    Metric("duration", "duration_s", "s", "cycles"),
    *(Metric(name, size.column, size.unit, "size") for name, size in SIZES.items()),
)


class Verdict(StrEnum):
    """From worst to best."""

    WRONG = "wrong"  # NEW computed wrongly, crashed or hung, whatever OLD did
    FLAGGED = "flagged"  # in NEW, and not so in OLD
    REGRESSED = "regressed"
    MISSING = "missing"
    ADDED = "added"
    WAS_FLAGGED = "was-flagged"
    FLAGGED_IN_BOTH = "flagged-in-both"
    IMPROVED = "improved"
    UNCHANGED = "unchanged"


ONE_SIDED = (Verdict.MISSING, Verdict.ADDED, Verdict.WAS_FLAGGED)


@dataclass(frozen=True)
class Changes(Displayed):
    """`points` has a row a point: its `keys`, `verdict`, `passed` and `detail`, then for each of `metrics`
    `<name>_old`, `<name>_new`, `<name>_change` (a share of the old value) and `<name>_change_u`, its
    standard uncertainty. Energy also has that in two parts, `energy_change_u_random` and `_systematic`.
    """

    passed: bool
    thresholds: dict[str, float]
    paired: bool
    sources: dict[str, list[str]]
    counts: dict[str, int]
    keys: list[str]
    metrics: list[str]
    points: pd.DataFrame
    notes: list[str]


def compare_tables(
    old: pd.DataFrame,
    new: pd.DataFrame,
    thresholds: Mapping[str, float],
    *,
    paired: bool = False,
    same_bench: bool = False,
    allow_missing: bool = False,
    by: Sequence[str] = (),
    ignore: Sequence[str] = (),
) -> Changes:
    """Judges each point of `new` against `old`.

    `paired`: equal repeats had equal inputs. `same_bench`: systematic errors are common to both.
    """
    old, matched = _with_matched_lifetimes(old, new)
    keys = _keys(old, new, by, ignore)
    points, old, new = _number_points(old, new, keys)
    for side, table in (("OLD", old), ("NEW", new)):
        _refuse_unlike_rows(side, table, ignore)
    good_old, good_new = (table[table["status"] == Status.OK] for table in (old, new))
    metrics, notes = _shared_metrics(good_old, good_new)
    notes += matched
    paired = paired and all("repeat" in t and not t.duplicated(["point", "repeat"]).any() for t in (old, new))
    for metric in metrics:
        change = _change(metric, good_old, good_new, paired, same_bench)
        points = points.join(change.add_prefix(f"{metric.name}_"))

    verdicts = _judge(points, old, new, metrics, thresholds)
    failing = [Verdict.WRONG, Verdict.FLAGGED, Verdict.REGRESSED]
    if not allow_missing:
        failing += ONE_SIDED
    verdicts.insert(1, "passed", ~verdicts["verdict"].isin(failing))
    points = pd.concat([points[keys], verdicts, points.drop(columns=keys)], axis="columns")
    counts = {verdict.value: int((points["verdict"] == verdict).sum()) for verdict in Verdict}
    compared = bool(set(good_old["point"]) & set(good_new["point"]))
    if not compared:
        notes.append(
            "No point has a good window on both sides. "
            f"If a variant was renamed, give {option('rename')} its old and new names."
        )
    sources = {"old": sorted(set(old["source"].dropna())), "new": sorted(set(new["source"].dropna()))}
    if sources["old"] != sources["new"]:
        notes.append(
            "OLD and NEW come from different sources, so a change may be the bench's and not the firmware's."
        )
    passed = compared and bool(points["passed"].all())
    names = [metric.name for metric in metrics]
    return Changes(passed, dict(thresholds), paired, sources, counts, keys, names, points, notes)


def _with_matched_lifetimes(old: pd.DataFrame, new: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """Takes two lone mean currents as one device's, whose file may be renamed and whose clock is its own.

    A capture's supply is a reading, and so never quite the same.
    """
    if not all(len(table) == 1 and is_lifetime(table).all() for table in (old, new)):
        return old, []
    (was,), (now,) = old.to_dict("records"), new.to_dict("records")
    names = ["variant", "frequency_hz"]
    if math.isclose(was["supply_v"], now["supply_v"], rel_tol=_SAME_SUPPLY):
        names.append("supply_v")
    notes = []
    if was["variant"] != now["variant"]:
        notes.append(f"Each run has one mean current, so {was['variant']} is taken to be {now['variant']}.")
    return old.assign(**{name: now[name] for name in names}), notes


def _keys(old: pd.DataFrame, new: pd.DataFrame, by: Sequence[str], ignore: Sequence[str]) -> list[str]:
    """Chooses the columns that make two rows the same point. A label that only one side has cannot tell."""
    columns = {str(name).casefold(): str(name) for name in (*old.columns, *new.columns)}
    for name in (*by, *ignore):
        if name.casefold() not in columns:
            raise InputError(f"There is no column {name!r}. {suggest(name, columns.values())}")
    chosen, ignored = ([columns[name.casefold()] for name in names] for names in (by, ignore))
    labels = [name for name in _LABELS if all(name in t and t[name].notna().any() for t in (old, new))]
    keys = [name for name in dict.fromkeys([*labels, *chosen]) if name not in (*ignored, *_SETTING)]
    for side, table in (("OLD", old), ("NEW", new)):
        if absent := [name for name in keys if name not in table]:
            raise InputError(
                f"{side} has no column {absent[0]!r}. Add it, or leave it out of {option('by')}."
            )
        for name in (*own_columns(table), *_LABELS):
            if name in table and name not in (*keys, *ignored, SLEEP_CURRENT) and _varies(table, name, keys):
                raise InputError(
                    f"The column {name!r} varies in {side}. Compare each of its values with "
                    f"{option('by', name)}, or pool them with {option('ignore', name)}."
                )
    return [*keys, *_SETTING]


def _varies(table: pd.DataFrame, name: str, keys: Sequence[str]) -> bool:
    """Whether a column varies within a variant. A build option, which only tells variants apart, does not."""
    if "variant" in keys:
        return bool((table.groupby("variant", dropna=False)[name].nunique(dropna=False) > 1).any())
    return table[name].nunique(dropna=False) > 1


def _number_points(
    old: pd.DataFrame, new: pd.DataFrame, keys: list[str]
) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    """The distinct points, and both tables with the `point` that each row belongs to."""
    both = pd.concat([old[keys], new[keys]], ignore_index=True).round({"supply_v": 3, "frequency_hz": 0})
    numbers = both.groupby(keys, dropna=False, sort=True).ngroup().to_numpy()
    points = both.set_axis(numbers).loc[lambda table: ~table.index.duplicated()].sort_index()
    return points, old.assign(point=numbers[: len(old)]), new.assign(point=numbers[len(old) :])


def _refuse_unlike_rows(side: str, table: pd.DataFrame, ignore: Sequence[str]) -> None:
    """Refuses a point whose rows differ in what may only differ between OLD and NEW."""
    for name in ("source", "image", "curve", "core_level"):
        if name in table and name not in ignore and (table.groupby("point")[name].nunique() > 1).any():
            raise InputError(
                f"{side} has more than one {name} at one point. Split it, or give {option('by', name)}."
            )


def _shared_metrics(old: pd.DataFrame, new: pd.DataFrame) -> tuple[list[Metric], list[str]]:
    """Lists the metrics that both sides have, and notes on those that only one has."""

    def measured(table: pd.DataFrame) -> set[str]:
        return {each.name for each in METRICS if each.column in table and table[each.column].notna().any()}

    in_old, in_new = measured(old), measured(new)
    shared = in_old & in_new
    if len(old) and len(new) and not shared & {"energy", "current", "mean_current"}:
        if "mean_current" in in_old | in_new:
            raise InputError(
                "One side has mean currents and the other only windows. Make both in the same way."
            )
        raise InputError(
            "One side has energies and the other only currents. Add a duration column to that one."
        )
    if "energy" in shared:
        shared.discard("current")
    # At one clock a duration says what the cycles say, unless a window has none, as a boot has.
    if "cycles" in shared and all(table["cycles"][~is_lifetime(table)].notna().all() for table in (old, new)):
        shared.discard("duration")
    lone = sorted((in_old ^ in_new) - {"current"}) if len(old) and len(new) else []
    notes = [f"Only one side has {', '.join(lone)}, which is therefore not compared."] if lone else []
    return [metric for metric in METRICS if metric.name in shared], notes


def _change(
    metric: Metric, old: pd.DataFrame, new: pd.DataFrame, paired: bool, same_bench: bool
) -> pd.DataFrame:
    """Gives each point's old and new mean of a metric, its relative change, and the uncertainty of that."""
    before, after = _readings(metric, old), _readings(metric, new)
    result = _of_means(before, after)
    if paired:
        result = _of_pairs(before.merge(after, on=["point", "repeat"])).combine_first(result)
    random = (result["u"] / result["old"]).where(result["old"] > 0)
    if metric.limit == "size":
        random = result["old"] * 0
    elif paired and metric.name != "energy":
        random = random.fillna(0).where(result["old"].notna())  # one input, counted exactly on both sides
    change = (result["new"] / result["old"] - 1).where(result["new"] != result["old"], 0.0)
    systematic = change * 0
    if not same_bench:
        shares = [
            (table["systematic"] / table["value"]).groupby(table["point"]).mean() for table in (before, after)
        ]
        systematic = ((shares[0].fillna(0) ** 2 + shares[1].fillna(0) ** 2) ** 0.5) * (1 + change)
    columns = {"old": result["old"], "new": result["new"], "change": change}
    columns["change_u"] = (random**2 + systematic.fillna(0) ** 2) ** 0.5
    if metric.name == "energy":
        columns |= {"change_u_random": random, "change_u_systematic": systematic}
    return pd.DataFrame(columns)


def _readings(metric: Metric, table: pd.DataFrame) -> pd.DataFrame:
    columns = {"repeat": "repeat", "value": metric.column, "systematic": "energy_u_systematic_j"}
    columns |= {"random": "energy_u_random_j", "total": "energy_u_j"}
    readings = table[["point"]].assign(**{name: column_numbers(table, at) for name, at in columns.items()})
    readings["variance"] = readings["random"].fillna(readings["total"]) ** 2
    if metric.name != "energy":
        readings[["variance", "systematic"]] = float("nan")
    return readings.dropna(subset="value")


def _variance_of_mean(
    values: "pd.Series[float]", stated: "pd.Series[float]", points: "pd.Series[int]"
) -> "pd.Series[float]":
    """Each point's variance: from its repeats' scatter, but never below what the meter states."""
    larger = pd.concat([values.groupby(points).var(), stated.groupby(points).mean()], axis="columns")
    return larger.max(axis="columns") / values.groupby(points).size()


def _of_means(before: pd.DataFrame, after: pd.DataFrame) -> pd.DataFrame:
    old, new = (table.groupby("point")["value"].mean() for table in (before, after))
    of_old, of_new = (
        _variance_of_mean(each["value"], each["variance"], each["point"]) for each in (before, after)
    )
    return pd.DataFrame({"old": old, "new": new, "u": (of_new + of_old * (new / old) ** 2) ** 0.5})


def _of_pairs(pairs: pd.DataFrame) -> pd.DataFrame:
    """The means and the ratio's uncertainty, from which the cost of a pair's shared input drops out."""
    means = pairs.groupby("point")[["value_x", "value_y"]].mean()
    ratio = pairs["point"].map(means["value_y"] / means["value_x"])
    variance = _variance_of_mean(
        pairs["value_y"] - ratio * pairs["value_x"],
        pairs["variance_y"] + ratio**2 * pairs["variance_x"],
        pairs["point"],
    )
    return pd.DataFrame({"old": means["value_x"], "new": means["value_y"], "u": variance**0.5})


def _judge(
    points: pd.DataFrame,
    old: pd.DataFrame,
    new: pd.DataFrame,
    metrics: Sequence[Metric],
    thresholds: Mapping[str, float],
) -> pd.DataFrame:
    statuses: list[dict[int, list[str]]] = [{}, {}]
    for side, table in zip(statuses, (old, new), strict=True):
        for point, status in zip(table["point"].tolist(), table["status"].tolist(), strict=True):
            side.setdefault(point, []).append(str(status))
    rows, limits = [], {metric.name: thresholds[metric.limit] for metric in metrics}
    for number, point in zip(points.index, points.to_dict("records"), strict=True):
        changes = {
            name: (point[f"{name}_change"], point[f"{name}_change_u"], limits[name]) for name in limits
        }
        verdict, detail = _verdict(statuses[0].get(number, []), statuses[1].get(number, []), changes)
        rows.append((verdict.value, detail))
    return pd.DataFrame(rows, index=points.index, columns=["verdict", "detail"])


def _verdict(
    old: list[str], new: list[str], changes: Mapping[str, tuple[float, float, float]]
) -> tuple[Verdict, str]:
    """Judges a point by its windows' statuses, and each metric's change, uncertainty and threshold."""
    flagged_old, flagged_new = ([status for status in side if status != Status.OK] for side in (old, new))
    details = [
        f"{name}: {len(bad)} of {len(side)} {', '.join(sorted(set(bad)))}"
        for name, bad, side in (("OLD", flagged_old, old), ("NEW", flagged_new, new))
        if bad
    ]
    worse = [name for name, (change, _, limit) in changes.items() if change > limit + _ROUNDING]
    if not new:
        verdict, details = Verdict.MISSING, ["not in NEW"]
    elif set(flagged_new) & set(FIRMWARE_FAILURES):
        verdict = Verdict.WRONG
    elif set(flagged_new) - set(flagged_old) or len(flagged_new) * len(old) > len(flagged_old) * len(new):
        verdict = Verdict.FLAGGED
    elif not old:
        verdict, details = Verdict.ADDED, ["not in OLD"]
    elif Status.OK not in old:
        verdict = Verdict.WAS_FLAGGED if Status.OK in new else Verdict.FLAGGED_IN_BOTH
    elif worse:
        verdict = Verdict.REGRESSED
        unsure = all(change - COVERAGE * u <= limit for change, u, limit in (changes[name] for name in worse))
        details.insert(0, ", ".join(worse) + (" (within its uncertainty of the threshold)" if unsure else ""))
    elif any(change < -limit - _ROUNDING for change, _, limit in changes.values()):
        verdict = Verdict.IMPROVED
    else:
        verdict = Verdict.UNCHANGED
    return verdict, "; ".join(details)
