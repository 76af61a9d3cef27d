"""Reads a job that is a sum of operations and waits, such as `keygen + 1000*sign + 50 ms`."""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass

from ..errors import InputError
from ..options import option, positive_quantity

MAX_TERMS = 64
MAX_COUNT = 10**9
_PLUS = re.compile(r"(?<![\d.][eE])\+|\+(?!\d)")  # but not the sign of an exponent
_NUMBER = re.compile(r"[-.]?\d")
_EXAMPLE = "keygen + 1000*sign + 50 ms"


@dataclass(frozen=True)
class Mix:
    counts: dict[str | None, int]
    """How often each operation runs. None is the one job of a table that names no operation."""
    text: str | None
    wait_s: float = 0.0
    """All its waits together."""


def read_mix(asked: str, available: Collection[str], spelled: Callable[[str], str]) -> Mix:
    """Reads a sum of operations and waits.

    `spelled` gives an operation's name as the data have it, or refuses the name.
    """
    known = {name.casefold() for name in available}
    terms = [asked] if asked in available else [term.strip() for term in _PLUS.split(asked)]
    if len(terms) > MAX_TERMS:
        raise InputError(f"{option('operation')} takes a sum of at most {MAX_TERMS} terms, not {len(terms)}.")
    counts: dict[str | None, int] = {}
    texts, wait_s = [], 0.0
    for term in terms:
        count, name = (1, term) if term.casefold() in known else _counted(term, known)
        if name.casefold() not in known and _NUMBER.match(name):
            wait_s += count * _wait_s(name)
        else:
            name = spelled(name)
            counts[name] = counts.get(name, 0) + count
        texts.append(name if count == 1 else f"{count}*{name}")
    if not counts:
        raise InputError(f"The job only waits. Name an operation too, like {option('operation', _EXAMPLE)}.")
    return Mix(counts, "+".join(texts), wait_s)


def _counted(term: str, known: Collection[str]) -> tuple[int, str]:
    """Splits `1000*sign` or `sign*1000` into its count and its name."""
    factors = [factor.strip() for factor in re.split("[*\N{MULTIPLICATION SIGN}]", term)]
    if len(factors) > 2 or not all(factors):
        raise _unreadable(term)
    if len(factors) == 1:
        return 1, term
    written, name = factors
    if written.casefold() in known or not _NUMBER.match(written):
        name, written = factors
    try:
        count = positive_quantity("operation", written, None)
    except InputError:
        raise _unreadable(term) from None
    if not count.is_integer() or count > MAX_COUNT:
        raise InputError(
            f"{option('operation')}: the count in {term!r} must be whole, and at most {MAX_COUNT:,}."
        )
    return int(count), name


def _wait_s(term: str) -> float:
    if not term[-1].isalpha():  # a bare number may be a count that has lost its operation
        raise _unreadable(term)
    try:
        return positive_quantity("operation", term, "s", zero_allowed=True)
    except InputError:
        raise _unreadable(term) from None


def _unreadable(term: str) -> InputError:
    return InputError(
        f"{term!r:.60} is no operation of the data, count of one, or wait with its unit. "
        f"Write the job like {option('operation', _EXAMPLE)}."
    )
