"""Column headings: their words, their unit, and which quantity they name."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

from ...text.cells import tidy
from ...units import COUNT, POWER_OR_DBM, unit_scale

# Words that leave a heading's meaning as it is, and words that make it another quantity.
_NEUTRAL = {"avg", "average", "mean", "measured", "total", "typ", "typical", "active", "in", "per", "op"}
_OTHER = re.compile(
    "sleep|idle|standby|lpm.?|peak|max|min|maximum|minimum|std|stdev|stddev|sd|sigma|error|err|u|uncertainty|"
    "limit|budget|shunt|drop|ripple|leakage|start|end|sample|sampling|vcore|core|pin|wake|wakeup"
)
_BRACKETS = re.compile(r"[(\[{<]([^)\]}>]*)[)\]}>]")
# 'Current at 3.3 V' or 'Time (8 MHz)'. In 'Channel 1 V' the number is no voltage.
_SETTING = re.compile(
    r"(?:@ ?|\bat |\b(?:vcc|vdd|f) ?= ?)?(?<![\w.,])"
    r"(?:(?P<frequency>\d+(?:[.,]\d+)? ?[kM]?Hz)|"
    r"(?P<supply>\d+[.,]\d+ ?V|\d+V|(?:(?<=[@=])|(?<=[@=t] )|^)\d+ V))(?!\w)",
    re.IGNORECASE,
)
_PER = re.compile(r"(?:(?<![^\W_])per[ _-]|(?<=[a-zA-Z])Per(?=[A-Z])|/ ?)([^\W_]+)", re.IGNORECASE)
CLOCK_UNITS = {"hz": 1.0, "khz": 1e3, "mhz": 1e6, "ghz": 1e9}
_JOBS = re.compile(
    "call|op|operation|job|run|task|iter|iteration|loop|inference|execution|cycle|byte|bit|block"
)
_RATES = re.compile(r"[mu]?s|sec|second|min|minute|h|hour|day|year|[kmg]?hz|v|volt")


@dataclass(frozen=True)
class ColumnKind:
    """What a column may hold. `names` are whole headings; `keywords` count beside a fitting unit."""

    column: str
    unit: str | None  # None for a label
    names: str
    keywords: str = ""
    may_be_qualified: bool = False  # whether 'Max range' is a range


@dataclass(frozen=True)
class HeadingMatch:
    unit: str  # as written; empty if the heading has none
    whole: bool
    per: str = ""  # 'mhz' of 'Current per MHz', or 'call' of 'uJ/call'


def words_of(text: str) -> list[str]:
    text = re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", text) if not re.search(r"[ _(\[]", text) else text
    return re.findall(r"[^\W_]+", text.lower())


def same_heading(one: str, other: str) -> bool:
    return "".join(words_of(tidy(one))) == "".join(words_of(tidy(other)))


def settings_in(heading: str) -> dict[str, str]:
    """`Current at 3.3 V (mA)` -> {supply: 3.3 V}."""
    return {str(match.lastgroup): match[str(match.lastgroup)] for match in _SETTING.finditer(tidy(heading))}


@lru_cache(maxsize=64)  # each heading is tried as every kind
def without_settings(heading: str) -> str:
    return " ".join(re.sub(r"[(\[][ ,]*[)\]]", "", _SETTING.sub("", tidy(heading))).split())


@lru_cache(maxsize=64)
def split_per(text: str) -> tuple[str, str]:
    """`Energy per call (uJ)` -> (`Energy (uJ)`, call), and `uA/MHz` -> (uA, mhz). `f/MHz` stays whole."""
    for match in _PER.finditer(text):
        before, per = text[: match.start()], match[1].lower()
        if match[0][0] == "/":
            is_per = _JOBS.fullmatch(per) or (per in CLOCK_UNITS and not _names_clock(before))
        else:
            is_per = match[0][3] in " _-" or (match[0].startswith("Per") and match[1][0].isupper())
        if is_per:
            rest = f"{before.rstrip(' _')} {text[match.end() :].lstrip(' _')}"
            return re.sub(r" (?=[)\]])|[(\[] *[)\]]", "", rest).strip(), per
    return text, ""


def _names_clock(text: str) -> bool:
    return bool(re.search(r"\bf|freq|fréq|clock|clk|takt|speed|rate", text, re.IGNORECASE))


def is_unit(text: str) -> bool:
    unit = split_per(text)[0]
    return bool(unit) and any(
        unit_scale(unit, kind) for kind in ("V", "A", POWER_OR_DBM, "J", "Hz", "s", "C", "m")
    )


def is_qualified(heading: str) -> bool:
    """Whether a word such as 'sleep' or 'peak' makes this another quantity than the job's."""
    return any(map(_OTHER.fullmatch, words_of(heading)))


def split_unit(heading: str, unit: str | None) -> tuple[list[str], str]:
    """Splits a heading into words and unit: `Avg current (mA)` -> ([avg, current], mA).

    Brackets give the unit even when it is of a wrong kind.
    """
    heading = tidy(heading)
    notes = [note.strip() for note in _BRACKETS.findall(heading) if note.strip().lower() not in _NEUTRAL]
    if unit is None:
        return words_of(heading), ""
    if notes:
        fitting = [note for note in notes if unit_scale(note.removeprefix("in "), unit)]
        written = (fitting or notes)[-1]
        rest = heading.replace(written, "") if len(notes) > 1 else _BRACKETS.sub(" ", heading)
        return words_of(rest), written.removeprefix("in ")
    words = words_of(heading)
    if words and unit != COUNT and unit_scale(words[-1], unit):
        return words[:-1], words[-1]
    return words, ""


def match_heading(heading: str, quantity: ColumnKind) -> HeadingMatch | None:
    """Whether the heading names this quantity, and in which unit."""
    if quantity.unit is None:
        return _match_plain(heading, quantity)
    heading, per = split_per(without_settings(heading))
    if per and not _may_be_per(quantity, per):
        return None
    match = _match_plain(heading, quantity)
    return match and replace(match, per=per)


def _may_be_per(quantity: ColumnKind, per: str) -> bool:
    """Whether a quantity may be given per this: a current per MHz or an energy per call, but not per day."""
    if quantity.unit in ("A", "W"):
        return per in CLOCK_UNITS or bool(_JOBS.fullmatch(per))
    is_of_a_job = quantity.unit in ("J", "s", "C", COUNT) and bool(quantity.keywords)
    return is_of_a_job and not _RATES.fullmatch(per) and not _OTHER.fullmatch(per)


def _match_plain(heading: str, quantity: ColumnKind) -> HeadingMatch | None:
    words, written = split_unit(heading, quantity.unit)
    name = "".join(word for word in words if word not in _NEUTRAL)
    names = quantity.names.split()
    if name in names or "".join(words) in names:
        return HeadingMatch(written, whole=True)
    if quantity.unit is None:
        return None
    if quantity.unit == COUNT:
        scaled = quantity.keywords and name in ("kcycles", "mcycles")
        return HeadingMatch(name, whole=True) if scaled else None
    for known in names:  # 'currentmA', 'freqMHz'
        rest = name.removeprefix(known)
        if len(known) > 2 and rest != name and not written and unit_scale(rest, quantity.unit):
            return HeadingMatch(rest, whole=True)
    if not written or not unit_scale(written, quantity.unit) or not quantity.keywords:
        return None
    is_other = not quantity.may_be_qualified and any(map(_OTHER.fullmatch, words))
    if not name or (set(words) & set(quantity.keywords.split()) and not is_other):
        return HeadingMatch(written, whole=False)
    return None


def is_unit_row(cells: list[str]) -> bool:
    """Whether this row holds only the units of the headings above it."""
    written = [text for cell in cells if (text := tidy(cell).strip("()[]-# "))]
    units = list(filter(is_unit, written))
    return (
        len(units) * 2 >= len(written)
        and any(cells)
        and not any(re.match(r"[-+.,]?\d", text) for text in written)
    )


def find_headings(rows: Sequence[list[str]], scores: Sequence[int]) -> tuple[list[str], slice]:
    """The first row of the highest score, with any units under it, and the rows that they take up."""
    top = scores.index(max(scores))
    headings = [" ".join(tidy(cell).split()) for cell in rows[top]]
    headings[0] = headings[0].lstrip("#/ ")
    if top + 1 == len(rows) or not is_unit_row(rows[top + 1]):
        return headings, slice(top, top + 1)
    for index, cell in enumerate(rows[top + 1][: len(headings)]):
        unit = tidy(cell).strip("()[]-# ")
        if unit and words_of(headings[index])[1:][-1:] != [unit.lower()]:
            headings[index] += f" ({unit})"
    return headings, slice(top, top + 2)
