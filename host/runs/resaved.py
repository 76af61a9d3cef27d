"""Undoes what a spreadsheet does to a table that it saves: rounded numbers, and text taken for numbers."""

import re
from collections.abc import Mapping
from decimal import Decimal

import numpy as np
import pandas as pd

from ..columns import KEY_COLUMNS

_SETTINGS = ("supply_v", "frequency_hz")
_NAMES = ["mcu", "variant", "curve", "operation", "task"]
_DATE = re.compile(r"\d+[-/]\d+([-/]\d+)?")


def with_exact_settings(table: pd.DataFrame, settings: pd.DataFrame) -> pd.DataFrame:
    """Moves each rounded supply and clock back to the nearest that its variant has in `settings`."""
    table = table.copy()
    for variant, known in settings.groupby("variant"):
        rows = table["variant"] == variant
        for name in _SETTINGS:
            table.loc[rows, name] = table.loc[rows, name].replace(
                _originals(table.loc[rows, name], known[name])
            )
    return table


def _originals(cells: "pd.Series[float]", known: "pd.Series[float]") -> Mapping[float, float]:
    """Maps each rounded cell to the known value that it came from.

    A spreadsheet rounds a value wherever it stands, so one that is still there is no cell's original.
    """
    present, exact = set(cells.dropna()), {float(f"{value:.10g}") for value in known.dropna()}
    gone = np.array(sorted(exact - present))
    if not len(gone):
        return {}
    nearest = {cell: float(gone[np.abs(gone - cell).argmin()]) for cell in present - exact}
    return {cell: original for cell, original in nearest.items() if _is_rounded(cell, original)}


def with_exact_cells(table: pd.DataFrame, exact: pd.DataFrame) -> pd.DataFrame:
    """Takes rounded cells and lost columns from the run's exact copy. Any other edit stays."""
    table = table.copy()
    for name in (name for name in _NAMES if name in table and name in exact):
        spelt = {text.casefold(): text for text in exact[name].dropna().unique()}
        typed = set(table[name].dropna()) - set(exact[name].dropna())
        table[name] = table[name].replace({text: spelt.get(text.strip().casefold(), text) for text in typed})
    if _has_the_same_rows(table, exact):
        originals = exact
    else:
        table = with_exact_settings(table, exact)
        unique = exact.drop_duplicates(KEY_COLUMNS, keep=False)
        originals = table[KEY_COLUMNS].merge(unique, how="left", on=KEY_COLUMNS)
    for name in originals.columns:
        column = originals[name]
        if name not in table:
            table[name] = column
            continue
        retyped = _retyped(table[name], column)
        if retyped.sum() > 1 or len(table) == 1 or name in _SETTINGS:  # a single cell was typed by hand
            table[name] = column.where(retyped, table[name]) if retyped.any() else table[name]
    return table


def _has_the_same_rows(table: pd.DataFrame, exact: pd.DataFrame) -> bool:
    """Whether each row is still in its place. Then even clocks that were rounded to one are told apart."""
    names = [name for name in (*KEY_COLUMNS, "duration_s", "energy_j") if name in table and name in exact]
    return len(table) == len(exact) and all(
        (~_differs(table[name], exact[name]) | _retyped(table[name], exact[name])).all() for name in names
    )


def _differs(cells: pd.Series, originals: pd.Series) -> "pd.Series[bool]":
    new, old = (column.astype(object).where(column.notna(), "") for column in (cells, originals))
    return new != old


def _retyped(cells: pd.Series, originals: pd.Series) -> "pd.Series[bool]":
    changed = _differs(cells, originals) & cells.notna() & originals.notna()
    retyped = pd.Series(False, index=cells.index)
    pairs = zip(cells[changed], originals[changed], strict=True)
    retyped[changed] = np.array([_is_retyped(cell, original) for cell, original in pairs], dtype=bool)
    return retyped


def _is_retyped(cell: str | float, original: str | float) -> bool:
    if isinstance(original, str) and (
        original.casefold() == str(cell).casefold() or _DATE.fullmatch(original)
    ):
        return True
    try:
        return _is_rounded(float(str(cell).replace(",", ".")), float(original))
    except ValueError:
        return False


def _is_rounded(cell: float, original: float) -> bool:
    """Whether they are within half a unit of the cell's last digit."""
    exponent = Decimal(repr(cell)).normalize().as_tuple().exponent
    return isinstance(exponent, int) and abs(cell - original) <= 0.500001 * 10.0**exponent
