"""Variants by operations, as Markdown, LaTeX or CSV."""

import csv
import io
import math
from collections import defaultdict
from dataclasses import asdict, dataclass

from ..document import Block, Displayed, Lines, Table, document_of
from ..text.spreadsheet import as_text_cell
from ..units import format_quantity
from . import wording
from .latex import as_latex
from .operation_costs import OperationCost, OperationCosts

_DIGITS = 4


@dataclass(frozen=True)
class CostTable(OperationCosts, Displayed):
    def latex(self) -> str:
        grid = _grid(self)
        return as_latex(Table(_caption(self), grid.headings, grid.rows, grid.text_columns))

    def csv(self) -> str:
        """A row for each variant and operation, in SI units, so that a spreadsheet can compute with it."""
        rows = [asdict(row) | {"corrected_from": "; ".join(self.corrected_from)} for row in self.rows]
        text = io.StringIO()
        writer = csv.writer(text, lineterminator="\n")
        writer.writerows([list(rows[0]), *(map(_csv_cell, row.values()) for row in rows)])
        return text.getvalue()


def _csv_cell(value: object) -> object:
    if isinstance(value, str):
        return as_text_cell(value.replace("\r", " "))
    return f"{value:.10g}" if isinstance(value, float) else value


@document_of.register
def _document(table: CostTable) -> list[Block]:
    return [_grid(table), Lines([_caption(table)])]


def _grid(table: CostTable) -> Table:
    """Lays out variants by operations. What all variants share is left to the caption."""
    jobs = list(dict.fromkeys((row.operation, row.task) for row in table.rows))
    described = {"Chip": _chip, "Setting": _setting, "Source": _source}
    varying = {name: text for name, text in described.items() if len(set(map(text, table.rows))) > 1}
    variants: dict[tuple[str, ...], dict[tuple[str | None, str | None], OperationCost]] = defaultdict(dict)
    for row in table.rows:
        variants[row.label, *(text(row) for text in varying.values())][row.operation, row.task] = row
    quantities = ["Cycles", "Time", "Energy"]
    if len({row.windows for row in table.rows}) > 1:
        quantities.append("Windows")
    lines = []
    for names, costs in variants.items():
        cells = [_cells(costs[job]) if job in costs else {} for job in jobs]
        for quantity in quantities:
            opening = names if quantity == quantities[0] else [""] * len(names)
            lines.append([*opening, quantity, *(cell.get(quantity, "-") for cell in cells)])
    headings = [(operation or "job") + (f" of {task}" if task else "") for operation, task in jobs]
    return Table("", ["Variant", *varying, "", *headings], lines, len(varying) + 2)


def _cells(cost: OperationCost) -> dict[str, str]:
    return {
        "Cycles": "-" if cost.cycles is None else _cycles(cost.cycles, cost.cycles_sd),
        "Time": _with_spread(cost.duration_s, cost.duration_sd_s, "s"),
        "Energy": _with_spread(cost.energy_j, cost.energy_sd_j, "J"),
        "Windows": f"{cost.windows:,}",
    }


def _cycles(mean: float, spread: float | None) -> str:
    if mean < 1e6:
        return f"{mean:,.0f}" + ("" if spread is None else f" ± {spread:,.0f}")
    return _with_spread(mean, spread, "")


def _with_spread(mean: float, spread: float | None, unit: str) -> str:
    """Both with one prefix and the same decimals: `2.376 ± 0.012 mJ`."""
    power = int(f"{mean:.{_DIGITS - 1}e}".split("e")[1])
    prefix_power = min(max(power // 3 * 3, -12), 0 if unit else 9)
    scale = math.pow(10, prefix_power)
    decimals = max(_DIGITS - 1 - (power - prefix_power), 0)
    numbers = " ± ".join(f"{value / scale:.{decimals}f}" for value in (mean, spread) if value is not None)
    prefixed = format_quantity(scale, unit).removeprefix("1").strip()
    return f"{numbers} {prefixed.replace('u', 'µ')}"


def _chip(cost: OperationCost) -> str:
    return cost.mcu or ""


def _source(cost: OperationCost) -> str:
    return cost.source


def _setting(cost: OperationCost) -> str:
    level = "" if cost.core_level is None else f", core level {cost.core_level}"
    return f"{wording.volts(cost.supply_v)}, {wording.hertz(cost.frequency_hz)}{level}"


def _caption(table: CostTable) -> str:
    counts = {row.windows for row in table.rows}
    text = "Mean ± standard deviation"
    if len(counts) == 1:
        text = "One window each" if counts == {1} else f"{text} of {min(counts):,} windows"
    for word, describe in (("on the", _chip), ("at", _setting)):
        shared, *others = set(map(describe, table.rows))
        if shared and not others:
            text += f" {word} {shared}"
    source = wording.source_text(table.source, table.corrected_from, [row.mcu for row in table.rows])
    return " ".join([f"{text}.", f"Source: {source}.", *table.notes])
