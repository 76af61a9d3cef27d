"""Truth tables of the Boolean expressions in a Liberty file."""

import re
from collections.abc import Sequence

_TOKEN = re.compile(r"[\w\[\].]+|\S")


def variable(index: int, count: int) -> int:
    """The table of one of `count` inputs. Its bit n is for when the inputs, lowest first, spell n."""
    return sum(1 << row for row in range(1 << count) if row >> index & 1)


def truth_table(expression: str, inputs: Sequence[str]) -> int:
    """Evaluates an expression for all `inputs`. Raises ValueError if it is broken or names others."""
    tokens = ["", *reversed(_TOKEN.findall(expression))]
    true = (1 << (1 << len(inputs))) - 1
    values = {"0": 0, "1": true} | {name: variable(index, len(inputs)) for index, name in enumerate(inputs)}

    def take(*wanted: str) -> bool:
        return tokens[-1] in wanted and bool(tokens.pop())

    def factor() -> int:
        if take("!"):
            return true ^ factor()
        if take("("):
            value = either()
            if not take(")"):
                raise ValueError(expression)
        elif tokens[-1] in values:
            value = values[tokens.pop()]
        else:
            raise ValueError(expression)
        while take("'"):
            value ^= true
        return value

    def exclusive() -> int:
        value = factor()
        while take("^"):
            value ^= factor()
        return value

    def both() -> int:
        value = exclusive()
        # A space between two terms means AND too.
        while take("*", "&") or tokens[-1] not in ("", ")", "+", "|"):
            value &= exclusive()
        return value

    def either() -> int:
        value = both()
        while take("+", "|"):
            value |= both()
        return value

    table = either()
    if tokens != [""]:
        raise ValueError(expression)
    return table


def senses(table: int, index: int, count: int) -> tuple[bool, bool]:
    """Whether a rise of that input can raise the output, and whether it can lower it."""
    is_high = variable(index, count)
    when_high, when_low = (table & is_high) >> (1 << index), table & ~is_high
    return bool(when_high & ~when_low), bool(when_low & ~when_high)
