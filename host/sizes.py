"""What a design takes up. Stored columns, limits, answers, `compare`, readers and figures follow `SIZES`."""

from dataclasses import dataclass, make_dataclass
from typing import TYPE_CHECKING, NamedTuple, TypedDict


class Size(NamedTuple):
    column: str
    """In tables, and as an attribute and a JSON key of an answer's points. It holds whole numbers."""
    unit: str
    unit_name: str
    label: str
    help: str
    """Of its flag."""
    headings: str
    """What people call its column: words in lower case."""
    counts_too: str | None = None
    """Another size's column, which a limit on this one covers where the rows have it."""
    note: str = ""
    """Goes with an answer that it limits, where the rows lack that column."""


# The key names the upper limit: `flash=` in Python, and `--flash` on the command line.
SIZES = {
    "flash": Size(
        "flash_bytes", "B", "bytes", "Flash", 'The most flash: "32 KiB".', "flash flashsize codesize rom"
    ),
    "ram": Size(
        "ram_bytes",
        "B",
        "bytes",
        "RAM",
        "The most RAM, with the stack where the rows have it.",
        "ram ramsize sram",
        "stack_bytes",
        "Without stack_bytes, RAM is static RAM. Leave room for the stack, which a simulated sweep gives.",
    ),
    "stack": Size("stack_bytes", "B", "bytes", "Stack", "The most stack.", "stack stacksize stackusage"),
    "area": Size(
        "area_ge",
        "GE",
        "GE",
        "Area",
        'The most chip area, in gate equivalents: "18 kGE".',
        "areage gateequivalents",
    ),
}
SIZE_COLUMNS = tuple(size.column for size in SIZES.values())

# `Sized` has a field for each size, and `SizeLimits` a keyword. Only type checkers need them spelled out.
if TYPE_CHECKING:

    @dataclass(frozen=True)
    class Sized:
        flash_bytes: int | None
        ram_bytes: int | None
        stack_bytes: int | None
        area_ge: int | None

    class SizeLimits(TypedDict, total=False):
        flash: str | float | None
        ram: str | float | None
        stack: str | float | None
        area: str | float | None

else:
    Sized = make_dataclass("Sized", [(column, int | None) for column in SIZE_COLUMNS], frozen=True)
    SizeLimits = TypedDict("SizeLimits", dict.fromkeys(SIZES, str | float | None), total=False)
