"""Quantities as people type and read them (`2 mJ`, `167ms`, `1/6 s`), to and from SI floats."""

import math
import re

from .errors import InputError
from .text.cells import tidy
from .text.numbers import CellError, DecimalMark, split_number

DAY_S = 86_400
COUNT = "count"
POWER_OR_DBM = "W or dBm"  # a level in dBm is left for `from_dbm`

_MULTIPLES = {"k": 1e3, "kilo": 1e3, "x1000": 1e3, "thousands": 1e3, "m": 1e6, "millions": 1e6}
# SI unit -> what it measures, an example, and each spelling (lower case) with its size in that unit.
_UNITS: dict[str, tuple[str, str, dict[str, float]]] = {
    "V": ("a voltage", "2.7 V", {"v": 1, "volt": 1, "volts": 1, "vdc": 1}),
    "A": ("a current", "4 mA", {"a": 1, "amp": 1, "amps": 1, "ampere": 1, "amperes": 1, "adc": 1}),
    "W": ("a power", "5 mW", {"w": 1, "watt": 1, "watts": 1}),
    "J": ("an energy", "2 mJ", {"j": 1, "joule": 1, "joules": 1, "wh": 3600}),
    "C": ("a charge", "220 mAh", {"c": 1, "ah": 3600}),
    "F": ("a capacitance", "10 uF", {"f": 1}),
    "m": ("a distance", "40 cm", {"m": 1, "cm": 0.01}),
    "Hz": ("a frequency", "8 MHz", {"hz": 1, "hertz": 1, "s/s": 1, "sps": 1}),
    "ohm": ("a resistance", "10 ohm", {"ohm": 1, "ohms": 1, "ω": 1, "r": 1, "": 1}),
    "B": ("a size", "32 KiB", {"b": 1, "byte": 1, "bytes": 1, "kb": 1024, "kib": 1024}),
    "GE": ("an area in gate equivalents", "18 kGE", {"ge": 1, "gates": 1, "k": 1e3}),
    "/s": ("a rate", "6 /s", {"/s": 1, "hz": 1, "/min": 1 / 60, "/h": 1 / 3600, "/day": 1 / 86400}),
    COUNT: ("a number", "1000", _MULTIPLES),
    POWER_OR_DBM: ("a power", "5 mW", {"w": 1, "watt": 1, "watts": 1, "dbm": 1}),
    "": ("a share", "5 %", {"%": 0.01, "ppm": 1e-6}),
    "s": (
        "a time",
        "167 ms",
        {"s": 1, "sec": 1, "secs": 1, "second": 1, "seconds": 1, "min": 60, "h": 3600, "hour": 3600}
        | {"hours": 3600, "d": 86400, "day": 86400, "days": 86400, "year": 31557600, "years": 31557600},
    ),
}
_PREFIXES = {"g": 1e9, "mega": 1e6, "k": 1e3, "kilo": 1e3, "m": 1e-3, "milli": 1e-3, "u": 1e-6, "μ": 1e-6}
_PREFIXES |= {"micro": 1e-6, "n": 1e-9, "nano": 1e-9, "p": 1e-12}
_IN_MILLIONS = ("Hz", "ohm", "B", "GE")  # nothing else is so large on a microcontroller's bench
_SYMBOLS = dict(zip(range(-18, 13, 3), [*"afpnum", "", *"kMGT"], strict=True))


def parse_quantity(value: str | float, unit: str) -> float:
    """Reads a value in the SI `unit`. A bare number is taken to be in that unit already."""
    meaning, example, _ = _UNITS[unit]
    refusal = InputError(f"{value!r} is not {meaning}. Write it like '{example}'.")
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        raise refusal
    fraction = re.fullmatch(r"(.*\d)\s*/\s*([\d.,].*)", str(value))
    if fraction:
        number, (divisor, written) = typed_number(fraction[1], unit)[0], typed_number(fraction[2], unit)
    else:
        divisor, (number, written) = 1.0, typed_number(str(value), unit)
    scale = unit_scale(written, unit)
    if scale is None or not divisor:
        raise refusal
    if written.startswith("M") and scale == 1e-3 * (unit_scale(written[1:], unit) or 0):
        raise refusal  # a heading in capitals says 'MJ' for mJ, but a typed one may be 10^9 times that
    # Rounding to 15 digits makes '2700 mV' the same float as '2.7 V'.
    result = float(f"{number * scale / divisor:.15g}")
    if not math.isfinite(result):
        raise refusal
    return result


def typed_number(text: str, unit: str) -> tuple[float, str]:
    """Splits an option into its number, or NaN, and its unit. `1,250` is refused, except as a count."""
    try:
        decimal = DecimalMark("." if unit == COUNT or "," not in text else None)
        return split_number(text, decimal) or (math.nan, "")
    except CellError as error:
        raise InputError(f"{error}.") from None


def unit_scale(written: str, unit: str) -> float | None:
    """How many of the SI `unit` one `written` unit is (`mA` -> 0.001), or None if it is another kind.

    Case is ignored, so `MJ` is mJ and `mhz` is MHz. Only ohms come in both milli and mega.
    """
    spellings = _UNITS[unit][2]
    lower = "".join(tidy(written).split()).rstrip(".").lower()
    if unit == COUNT:
        lower = re.sub(r"cycles?|cyc|clocks|clk|ticks|count|#", "", lower)
    if not lower or lower in spellings:
        return spellings.get(lower, 1.0)
    if unit in ("", COUNT):
        return None
    for prefix, size in _PREFIXES.items():
        if lower.startswith(prefix) and lower[len(prefix) :] in spellings:
            if prefix == "m" and unit in _IN_MILLIONS and (unit != "ohm" or "M" in written[:1]):
                size = 1e6
            return size * spellings[lower[len(prefix) :]] if size < 1e6 or unit in _IN_MILLIONS else None
    return None


def format_quantity(value: float, unit: str, digits: int = 3) -> str:
    """`0.00193, "J"` -> `1.93 mJ`."""
    if unit == "s" and abs(value) >= 1000:
        for name, size in (("years", 31557600), ("days", 86400), ("h", 3600), ("min", 60)):
            if abs(value) >= 2 * size:
                return f"{float(f'{value / size:.{digits}g}'):g} {name}"  # 120, and not 1.2e+02
    if not math.isfinite(value):
        return f"{value} {unit}".strip()
    mantissa, exponent = f"{value:.{digits - 1}e}".split("e")
    power = int(exponent) // 3 * 3
    number = f"{float(f'{mantissa}e{int(exponent) - power}') + 0:.15g}"
    space = " " if unit else ""
    if power in _SYMBOLS:
        return f"{number}{space}{_SYMBOLS[power]}{unit}"
    return f"{number}e{power}{space}{unit}"


def from_dbm(level: float) -> float:
    """The power in watts."""
    return 10 ** (min(max(level, -300), 300) / 10 - 3)
