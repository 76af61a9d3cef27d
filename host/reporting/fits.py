"""Fitted models in words."""

import math
from collections import Counter
from collections.abc import Sequence

import pandas as pd

from ..document import Block, Lead, Notes, Table, document_of, shortened
from ..tuning.fitted import Fit
from ..tuning.summary import INTERVAL, Parameter, SeriesFit
from ..units import format_quantity
from . import wording
from .wording import percent

# Parameter -> the unit that people read it in, that unit's size, and what it multiplies.
_SHOWN_AS = {
    "K": ("uA", 1e-6, ""),
    "aC": ("pF", 1e-12, " V f"),
    "I0": ("uA", 1e-6, ""),
    "I1": ("uA/MHz", 1e-12, " f"),
    **{f"I{power}": (f"uA/MHz^{power}", 1e-6 ** (power + 1), f" f^{power}") for power in range(2, 5)},
    "n0": ("", 1.0, ""),
    "n1": ("/MHz", 1e-6, " f"),
    "n2": ("/MHz^2", 1e-12, " f^2"),
}


@document_of.register
def _result_document(fit: Fit, residuals: bool = False) -> list[Block]:
    blocks = fit_document(fit.fits, fit.unconfirmed)
    if fit.corrected_from:
        blocks.append(Notes([wording.source_text(fit.source, fit.corrected_from)], "Source"))
    return [*blocks, _residuals(fit.residuals)] if residuals else blocks


def fit_document(fits: Sequence[SeriesFit], unconfirmed: Sequence[str] = ()) -> list[Block]:
    laws = ", ".join(f"{law} for {count}" for law, count in Counter(fit.model for fit in fits).most_common())
    errors = [fit.held_out_error for fit in fits if fit.held_out_error is not None]
    quality = f" Held-out frequencies are predicted within {max(*errors, 1e-4):.2%} (rms)." if errors else ""
    sources = ", ".join(dict.fromkeys(fit.source for fit in fits))
    title, shown = shortened("Models, and each one's error on held-out frequencies", fits)
    return [
        Lead(f"Fitted {len(fits)} series ({sources}): {laws}.{quality}"),
        _overview(title, shown),
        _segments(shown),
        Notes(wording.remarks(_warnings(shown), unconfirmed)),
    ]


def _name(fit: SeriesFit) -> str:
    return f"{fit.label} {fit.operation}" if fit.operation else fit.label


def _overview(title: str, fits: Sequence[SeriesFit]) -> Table:
    laws = list(dict.fromkeys(law for fit in fits for law in fit.held_out_errors))
    rows = [
        (
            _name(fit),
            fit.model,
            *(percent(fit.held_out_errors.get(law)) for law in laws),
            f"{fit.mean_cycles:,.0f}" if fit.mean_cycles else "",
            f"{fit.slowest_input - 1:+.2%}" if fit.slowest_input else "",
            str(fit.flagged_windows),
        )
        for fit in fits
    ]
    headings = (
        "Series",
        "Chosen",
        *(law.capitalize() for law in laws),
        "Mean cycles",
        "Slowest input",
        "Flagged",
    )
    return Table(title, headings, rows, 2)


def _segments(fits: Sequence[SeriesFit]) -> Table:
    rows = [
        (
            _name(fit) if index == 0 else "",
            "" if segment.core_level is None else str(segment.core_level),
            wording.clock_range(segment.min_frequency_hz, segment.max_frequency_hz),
            ", ".join(map(wording.volts, segment.supplies_v)),
            _formula([term for term in segment.parameters if term.name[0] != "n"]) or "the points themselves",
            _formula([term for term in segment.parameters if term.name[0] == "n"]),
            percent(segment.max_residual),
        )
        for fit in fits
        for index, segment in enumerate(fit.segments)
    ]
    headings = ("Series", "Level", "Clock", "Supply", "Current", "Cycles", "Worst residual")
    return Table(f"Parameters, with {INTERVAL:.0%} intervals", headings, rows, 6)


def _formula(parameters: Sequence[Parameter]) -> str:
    terms = []
    for parameter in parameters:
        unit, size, factor = _SHOWN_AS[parameter.name]
        value, reach = parameter.value / size, (parameter.high - parameter.value) / size
        finest = max(reach, abs(value) * 1e-4, 1e-6 if unit else 10)
        places = max(0, 1 - math.floor(math.log10(finest)))
        terms.append(f"({value:,.{places}f} ± {reach:,.{places}f}) {unit}{factor}".rstrip())
    return " + ".join(terms)


def _warnings(fits: Sequence[SeriesFit]) -> list[str]:
    concerned: dict[str, list[str]] = {}
    for fit in fits:
        gaps = dict.fromkeys(
            f"{step['quantity']} from {wording.clock_range(float(step['below_hz']), float(step['above_hz']))}"
            for step in fit.steps
        )
        found = [f"Steps found in the data: {'; '.join(gaps)}. No curve crosses them."] if gaps else []
        for warning in (*fit.warnings, *found):
            concerned.setdefault(warning, []).append(_name(fit))
    return [
        text if len(names) == len(fits) else f"{', '.join(names)}: {text}"
        for text, names in concerned.items()
    ]


def _residuals(residuals: pd.DataFrame) -> Table:
    rows = [
        (
            " ".join(name for name in (row["label"], row["operation"]) if isinstance(name, str)),
            wording.volts(row["supply_v"]),
            wording.hertz(row["frequency_hz"]),
            format_quantity(row["current_a"], "A", 4),
            percent(row["current_residual"]),
            percent(row["cycles_residual"]),
            "outlier" if row["outlier"] else "",
        )
        for row in residuals.to_dict("records")
    ]
    return Table("Residuals", ("Series", "Supply", "Clock", "Current", "Of current", "Of cycles", ""), rows)
