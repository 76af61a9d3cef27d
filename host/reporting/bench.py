"""What happened on a bench, in words: a sweep and its preview, a check-up, and calibrations."""

from collections.abc import Sequence
from itertools import islice

import pandas as pd

from ..columns import FIRMWARE_FAILURES, MEAN_CURRENT, TARGET_FAILURES, Status, is_lifetime
from ..document import MOST_ROWS, Block, Facts, Lead, Lines, Notes, Table, document_of, shortened
from ..measure.checkup import Diagnosis
from ..measure.chip_calibration import ChipCalibration
from ..measure.metrology.calibration import Calibration
from ..measure.producer import Preview
from ..measure.sweeping import SweepResult
from ..options import option
from ..sizes import SIZES
from ..units import format_quantity

_LEAST_DRIFT_SHOWN = 0.00005
_MOST_FAILURES = 20
_MOST_CAUSE_LINES = 20


@document_of.register
def sweep_document(result: SweepResult) -> list[Block]:
    total, flagged = len(result.measurements), sum(result.flagged.values())
    new = f" ({result.measured:,} new)" if result.measured != total else ""
    lines = [f"  {count:,} {status}. {_advice(result, status)}" for status, count in result.flagged.items()]
    lines += [f"Skipped {skipped}." for skipped in result.skipped]
    if result.retries:
        lines.append(f"{result.retries:,} attempts were repeated after a fault of the meter or a link.")
    if result.drift is not None and result.drift >= _LEAST_DRIFT_SHOWN:
        lines.append(f"The reference point drifted by {result.drift:.2%}.")
    table = result.measurements
    means, windows = table[is_lifetime(table)], table[~is_lifetime(table)]
    rows = "rows" if len(means) else "windows"
    lead = f"{total:,} {result.source} {rows} in {result.folder}{new}, {flagged:,} flagged."
    lines += [each.cause.splitlines()[0] for each in result.unbuilt if each.is_misfit]
    if failed := [each.variant for each in result.unbuilt if not each.is_misfit]:
        lines.append(f"Not built: {', '.join(failed):.300}.")
    warnings = _each_once(result.warnings, set(table["variant"]))
    tables = [*([_summary(windows)] if len(windows) else []), *([_means(means)] if len(means) else [])]
    return [Lead(lead), Lines(lines), Notes(warnings, "Warning"), *tables]


def _means(table: pd.DataFrame) -> Table:
    title = "Mean current, sleep included; `jouletune lifetime` ranks the points by life"
    title, points = shortened(title, table.sort_values(MEAN_CURRENT, kind="stable").to_dict("records"))
    rows = [
        [
            point["variant"],
            f"{format_quantity(point['supply_v'], 'V')}, {format_quantity(point['frequency_hz'], 'Hz')}",
            format_quantity(point[MEAN_CURRENT], "A") if point["status"] == Status.OK else point["status"],
        ]
        for point in points
    ]
    return Table(title, ["Variant", "At", "Mean current"], rows, 2)


def _each_once(warnings: Sequence[str], variants: set[str]) -> list[str]:
    """Joins the warnings that differ only in the variant that they begin with."""
    whose: dict[str, list[str]] = {}
    for warning in warnings:
        name, _, text = warning.partition(": ")
        if name in variants:
            whose.setdefault(text, []).append(name)
        else:
            whose.setdefault(warning, [])
    joined = []
    for text, names in whose.items():
        more = f" and {len(names) - 1:,} more" if names[1:] else ""
        joined.append(f"{names[0]}{more}: {text}" if names else text)
    return joined


def _summary(table: pd.DataFrame) -> Table:
    """Lists each variant and operation at its setting of least energy, with its sizes."""
    good, work = table[table["status"] == Status.OK], ["variant", "operation"]
    # Further inputs run at a few settings only, and would make those look cheaper or dearer.
    windows = good.assign(settings=good.groupby([*work, "repeat"])["status"].transform("size"))
    shared = windows[windows["settings"] == windows.groupby(work)["settings"].transform("max")]
    means = (
        shared.groupby([*work, "supply_v", "frequency_hz"])[["energy_j", "duration_s"]].mean().reset_index()
    )
    least = means.loc[means.groupby(work)["energy_j"].idxmin()].set_index(work)
    groups = table.groupby(work)
    rows = []
    for (variant, operation), own in islice(groups, MOST_ROWS):
        row = {"Variant": str(variant), "Operation": str(operation)}
        if (variant, operation) in least.index:
            best = least.loc[[(variant, operation)]].iloc[0]
            row["At"] = (
                f"{format_quantity(best['supply_v'], 'V')}, {format_quantity(best['frequency_hz'], 'Hz')}"
            )
            row["Energy"] = format_quantity(best["energy_j"], "J")
            row["Time"] = format_quantity(best["duration_s"], "s")
        else:
            row["At"] = str(own["status"].iloc[0])
        for size in SIZES.values():
            if size.column in own and own[size.column].notna().any():
                row[size.label] = f"{own[size.column].max():,}"
        rows.append(row)
    texts = ["Variant", *(["Operation"] if table["operation"].nunique() > 1 else []), "At"]
    numbers = ["Energy", "Time", *(size.label for size in SIZES.values())]
    headings = [*texts, *(name for name in numbers if any(name in row for row in rows))]
    title = "Each at its cheapest setting, with sizes in bytes"
    if "Area" in headings:
        title += " and GE"
    if len(groups) > MOST_ROWS:
        title += f" (the first {MOST_ROWS} of {len(groups):,}; `jouletune table` has all)"
    return Table(title, headings, [[row.get(name, "") for name in headings] for row in rows], len(texts))


def _advice(result: SweepResult, status: str) -> str:
    if status in FIRMWARE_FAILURES:
        variants = dict.fromkeys(each.variant for each in result.failures if each.status == status)
        return f"In {', '.join(variants):.300}."
    if status in TARGET_FAILURES:
        cause = result.problems.get(status, "The target failed.")
        return f"{cause} These rows stay, and no answer will choose their settings."
    return result.problems.get(status, f"{option('retry_flagged', True)} measures them again.")


def failures_in_words(result: SweepResult) -> str:
    """Says which variants of a sweep did not build, which results were wrong or never came, and why."""
    lines, failed = [], [each for each in result.unbuilt if not each.is_misfit]
    if failed:
        lines.append(
            f"Some firmware did not build. The rest is in {result.folder}. Mend it, and sweep again."
        )
    for unbuilt in failed[:_MOST_FAILURES]:
        cause = unbuilt.cause if unbuilt.variant in unbuilt.cause else f"{unbuilt.variant}: {unbuilt.cause}"
        lines += [f"  {line}" for line in cause.splitlines()[:_MOST_CAUSE_LINES]]
    if more := len(failed[_MOST_FAILURES:]):
        lines.append(f"  And {more:,} more; see the JSON.")
    if result.failures:
        lines.append(
            f"The firmware failed. The rows are stored in {result.folder}. Mend it, and choose a new folder."
        )
    for each in result.failures[:_MOST_FAILURES]:
        setting = f"{format_quantity(each.supply_v, 'V')} and {format_quantity(each.frequency_hz, 'Hz', 4)}"
        lines.append(
            f"  {each.variant}, {each.operation}: {each.windows:,} {each.status}, first at {setting} with "
            f"repeat {each.repeat}. {each.cause}".rstrip()
        )
    if more := len(result.failures[_MOST_FAILURES:]):
        lines.append(f"  And {more:,} more; see the table's status column.")
    return "\n".join(lines)


@document_of.register
def preview_document(preview: Preview) -> list[Block]:
    lead = (
        f"{len(preview.points):,} windows, about {format_quantity(preview.bench_time_s, 's', 2)} on the bench"
    )
    if not preview.bench_time_s:
        lead = f"{len(preview.points):,} jobs to simulate gate by gate, with no bench"
    elif preview.source == "simulated":
        lead += " (simulated time: the virtual bench takes seconds)"
    rows = [
        [
            points["variant"].iloc[0],
            format_quantity(points["supply_v"].iloc[0], "V"),
            " ".join(points["operation"].unique()),
            " ".join(f"{hz / 1e6:.4g}" for hz in points["frequency_hz"].unique()),
            f"{len(points):,}",
            format_quantity(points["bench_time_s"].sum(), "s", 2),
        ]
        for _, points in preview.points.groupby(["variant", "supply_v"], sort=False)
    ]
    return [
        Lead(f"{lead}."),
        Lines([f"Skipped {skipped}." for skipped in preview.skipped]),
        Table("", ["variant", "supply", "operations", "clocks, MHz", "windows", "time"], rows, 4),
    ]


@document_of.register
def diagnosis_document(diagnosis: Diagnosis) -> list[Block]:
    bench = "virtual bench" if diagnosis.source == "simulated" else "bench"
    return [
        Lead(f"The {bench} is {'ready' if diagnosis.healthy else 'not ready'}."),
        Facts([(check.name, f"{check.outcome}: {check.detail}") for check in diagnosis.checks]),
    ]


@document_of.register
def calibration_document(calibration: Calibration) -> list[Block]:
    lead = (
        f"Gain {calibration.gain:.4f}, zero {format_quantity(calibration.zero_a, 'A')}, within "
        f"{calibration.nonlinearity:.2%} of linear ({calibration.source})."
    )
    rows = [
        [
            format_quantity(point.true_a, "A", 5),
            format_quantity(point.reading_a, "A", 5),
            format_quantity(calibration.current_a(point.reading_a), "A", 5),
            format_quantity(calibration.uncertainty_a(point.reading_a), "A", 2),
        ]
        for point in calibration.points
    ]
    return [Lead(lead), Table("", ["ammeter", "meter", "corrected", "uncertainty"], rows, 0)]


@document_of.register
def chip_document(result: ChipCalibration) -> list[Block]:
    ratios = result.currents["current_a"] / result.currents["simulated_a"]
    lead = (
        f"{result.timings['agrees'].sum()} of {len(result.timings)} timings are the simulator's, and the "
        f"currents are {ratios.min():.2f} to {ratios.max():.2f} times its own ({result.source})."
    )
    timings = [
        [
            row["instruction"],
            f"{row['cycles']:g}",
            f"{row['simulated_cycles']:g}",
            "" if row["agrees"] else "differs",
        ]
        for row in result.timings.to_dict("records")
    ]
    currents = [
        [
            row["code"],
            "" if row["core_level"] is None else str(row["core_level"]),
            format_quantity(row["frequency_hz"], "Hz"),
            format_quantity(row["current_a"], "A"),
            format_quantity(row["simulated_a"], "A"),
            f"{ratio:.3f}",
        ]
        for row, ratio in zip(result.currents.to_dict("records"), ratios, strict=True)
    ]
    return [
        Lead(lead),
        Table("", ["instruction", "cycles", "simulator", ""], timings),
        Table("", ["code", "level", "clock", "current", "simulator", "ratio"], currents),
    ]
