"""What a workbook's number shows under its format (ECMA-376, part 1, 18.8.31), without the rounding."""

import operator
import re
from collections.abc import Callable
from datetime import datetime, timedelta

from ...text.cells import Cell, NumberWithUnit, ScaledNumber, as_cell
from ...units import DAY_S

_TOKEN = re.compile(r'"[^"]*"|\[[^\]]*\]|[\\_*].|General|E[-+][0#]+|.', re.IGNORECASE | re.DOTALL)
_CONDITION = re.compile(r"\[(<=|>=|<>|<|>|=) *(-?\d*\.?\d+(?:E[-+]?\d+)?)\]", re.IGNORECASE)
_COMPARISONS = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "=": operator.eq,
    "<>": operator.ne,
}
_DIGITS = re.compile(r"[0#?]|General|E[-+][0#]+", re.IGNORECASE)

Showing = Callable[[float], Cell]


def showing(number_format: str, epoch: datetime) -> Showing | None:
    """A function from a stored number to its cell. None where the format changes nothing."""
    from openpyxl.styles.numbers import is_date_format, is_timedelta_format

    if is_timedelta_format(number_format):
        return lambda days: NumberWithUnit(float(f"{days * DAY_S:.13g}"), "s")
    if is_date_format(number_format):
        return lambda days: _moment(days, epoch)
    sections: list[list[str]] = [[]]
    for token in _TOKEN.findall(number_format):
        if token == ";":
            sections.append([])
        else:
            sections[-1].append(token)
    looks = list(map(_look, sections))
    if all(look == (1, "") for look in looks):
        return None
    conditions = [next(filter(None, map(_CONDITION.fullmatch, tokens)), None) for tokens in sections]

    def shown(value: float) -> Cell:
        # Without conditions, the later sections only dress up negative numbers and zero.
        for condition, (divisor, unit) in zip(conditions, looks, strict=True):
            if condition is None or _COMPARISONS[condition[1]](value, float(condition[2])):
                if unit:
                    return NumberWithUnit(value / divisor, unit)
                return value if divisor == 1 else ScaledNumber(value, divisor)
        return value

    return shown


def _look(tokens: list[str]) -> tuple[int, str]:
    """What one section divides by, and the unit that it writes after the number."""
    digits = [index for index, token in enumerate(tokens) if _DIGITS.fullmatch(token)]
    if not digits:
        return 1, ""
    after = tokens[digits[-1] + 1 :]
    commas = 0
    while after[:1] in ([","], ["."]):
        commas += after.pop(0) == ","
    commas += "".join(tokens[digits[0] : digits[-1]]).count(",.")
    unit = "".join(map(_literal, after)).strip()
    if commas and unit.upper() in ("K", "M", "G"):  # '500 k' is the stored number again
        return 1, ""
    return 1000**commas, unit if any(map(str.isalpha, unit)) else ""


def _literal(token: str) -> str:
    if token.startswith("[$"):  # a currency's symbol, where some put their unit
        return token[2:-1].partition("-")[0]
    return "" if token[0] in "[_*" else token.strip('"').removeprefix("\\")


def _moment(days: float, epoch: datetime) -> Cell:
    from openpyxl.utils.datetime import from_excel

    if 0 <= days < 1:  # openpyxl would round to a millisecond
        return str((datetime.min + timedelta(days=days)).time())
    try:
        return as_cell(from_excel(days, epoch))
    except (OverflowError, ValueError):
        return "#VALUE!"
