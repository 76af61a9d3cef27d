"""Writes the arithmetic of GF(2^163) (field.h): a left-to-right comb, four bits at a time.

The plain comb looks up all 16 multiples of a factor. Höller and others' enhanced comb keeps only the even
ones, and adds the factor itself where the nibble is odd. Here it adds a row of zeros where the nibble is
even, so that the time is constant."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from byte_tables import Tables
from routines import function

Lines = Iterator[str]

SIZE = 21
PRODUCT_BYTES = 2 * SIZE - 1
WINDOW = range(2, 2 + SIZE)
EVEN_MULTIPLES = range(0, 16, 2)
ROWS: Mapping[str, Sequence[int]] = {"enhanced": (*EVEN_MULTIPLES, 1), "plain": range(16)}
SPREAD = Tables({"spread_nibble": [int(f"{byte & 0x0F:b}", 4) for byte in range(256)]}, in_ram=False)


def point(register: int, address: str) -> Lines:
    yield from (f"ldi r{register}, lo8({address})", f"ldi r{register + 1}, hi8({address})")


def advance(register: int, distance: object) -> Lines:
    yield from (f"subi r{register}, lo8(-({distance}))", f"sbci r{register + 1}, hi8(-({distance}))")


def prepare(rows: Sequence[int], *, by_columns: bool = False) -> Lines:
    """Fills the table a byte of every row at a time. In Gray's order a row is one XOR from the last, and
    four rows are within reach of Z. The row of zeros is never written. With `by_columns`, the rows' first
    bytes lie side by side, then their second bytes, and so on."""
    width = max(rows).bit_length()
    shifted, before, value, counter = range(18, 18 + width), range(22, 21 + width), 0, 25
    row_step, byte_step, reach = (1, len(rows), len(rows)) if by_columns else (SIZE, 1, 4)
    yield from ("movw r26, r24", *point(30, "multiples"), f"ldi r{counter}, {SIZE}")
    yield from (*(f"clr r{register}" for register in before), f"1: ld r{shifted[0]}, X+")
    for last, lower, higher in zip(before, shifted, shifted[1:], strict=False):
        yield from (f"mov r{higher}, r{lower}", f"lsl r{last}", f"rol r{higher}", f"mov r{last}, r{lower}")
    held, offset = 0, 0
    for index in (index ^ index >> 1 for index in range(16)):
        if index >= len(rows) or not rows[index]:
            continue
        for bit in (bit for bit in range(width) if (rows[index] ^ held) >> bit & 1):
            yield f"{'eor' if held else 'mov'} r{value}, r{shifted[bit]}"
        start = row_step * (index - index % reach)
        yield from advance(30, start - offset) if start != offset else ()
        held, offset = rows[index], start
        yield f"std Z+{row_step * (index % reach)}, r{value}"
    yield from (*advance(30, byte_step - offset), f"dec r{counter}", "breq 2f", "rjmp 1b", "2: ret")


def add_nibble(rows: Sequence[int], *, upper: bool) -> Lines:
    """Moves the window on by a byte, and adds the multiple that the next byte at r25:r24 asks for.
    The move costs nothing: each register is loaded afresh, and takes in the one above it."""
    enhanced = len(rows) < 16
    yield from ("movw r26, r24", "ld r30, X+", "movw r24, r26")
    if upper:
        yield "swap r30"
    if enhanced:
        yield from ("lsr r30", "sbc r26, r26", f"andi r26, {SIZE * rows.index(1)}", "clr r27")
        yield from advance(26, "multiples")
    yield from (f"andi r30, {7 if enhanced else 15}", f"ldi r31, {SIZE}", "mul r30, r31", "movw r30, r0")
    yield from advance(30, "multiples")
    for register in WINDOW:
        yield f"ld r{register}, Z+"
        yield from (f"eor r{register}, r{register + 1}",) if register != WINDOW[-1] else ()
        yield from ("ld r0, X+", f"eor r{register}, r0") if enhanced else ()


def comb(rows: Sequence[int], count: int, finish_byte: Sequence[str], *, upper: bool) -> Lines:
    """One nibble of each of `count` bytes. After each, the window's lowest byte is finished."""
    yield from (*point(28, "product"), *(f"clr r{register}" for register in WINDOW[1:]))
    yield from ("1:", *add_nibble(rows, upper=upper), *finish_byte)
    yield from (f"cpi r28, lo8(product+{count})", "breq 2f", "rjmp 1b", "2:")


def multiply(rows: Sequence[int]) -> Lines:
    carried, sixteen = 23, 30

    def store_shifted(register: int) -> list[str]:
        return [f"mul r{register}, r{sixteen}", f"or r0, r{carried}", f"mov r{carried}, r1", "st Y+, r0"]

    def add_stored(register: int) -> list[str]:
        return ["ld r0, Y", f"eor r0, r{register}", "st Y+, r0"]

    yield from ("push_kept", "push r24", "push r25", "movw r24, r22", f"clr r{carried}")
    # The top byte has no upper nibble.
    yield from comb(rows, SIZE - 1, [f"ldi r{sixteen}, 16", *store_shifted(WINDOW[0])], upper=True)
    yield from (line for register in WINDOW[1:] for line in store_shifted(register))
    yield from (f"st Y, r{carried}", f"sbiw r24, {SIZE - 1}")
    yield from comb(rows, SIZE, add_stored(WINDOW[0]), upper=False)
    yield from (line for register in WINDOW[1:] for line in add_stored(register))
    yield from ("pop r31", "pop r30", "jmp reduce")


def square() -> Lines:
    """A square has the bits of its root, with zeros between them."""
    spread = [SPREAD.look_up(0), "st Y+, r0"]
    yield from ("push_kept", "movw r26, r22", *point(28, "product"), SPREAD.choose("spread_nibble"), "1:")
    yield from ("ld r30, X+", *spread, "swap r30", *spread) * 5
    yield from (f"cpi r28, lo8(product+{PRODUCT_BYTES - 1})", "brne 1b", "ld r30, X", *spread)
    yield from ("movw r30, r24", "jmp reduce")


def reduce() -> Lines:
    """Ends `multiply` and `square`: stores the product's remainder at Z. Since z^163 = z^7 + z^6 + z^3 + 1,
    a byte is worth itself times z^5 + z^8 + z^11 + z^12, 21 places lower. MUL does the shifts."""
    low, byte, powers = [*WINDOW, 23], 24, {3: 25, 4: 26, 5: 27}

    def fold(source: int, place: int) -> Lines:
        yield f"eor r{low[place + 1]}, r{source}"
        for shift, target in ((5, place), (3, place + 1), (4, place + 1)):
            yield f"mul r{source}, r{powers[shift]}"
            yield from (f"eor r{low[target + half]}, r{half}" for half in (0, 1) if target + half >= 0)

    yield from (*point(28, "product"), *(f"ldi r{register}, {1 << by}" for by, register in powers.items()))
    yield from (f"ldd r{register}, Y+{place}" for place, register in enumerate(low))
    for place in reversed(range(SIZE + 1, PRODUCT_BYTES)):
        yield from (f"ldd r{byte}, Y+{place}", *fold(byte, place - SIZE))
    yield from fold(low[SIZE], 0)
    yield from (f"mov r{byte}, r{WINDOW[-1]}", f"andi r{byte}, 0xF8", f"andi r{WINDOW[-1]}, 0x07")
    yield from (*fold(byte, -1), *(f"st Z+, r{register}" for register in WINDOW), "clr r1", "pop_kept", "ret")


def each_byte(*lines: str) -> Lines:
    yield from (f"ldi r24, {SIZE // 3}", "1:", *lines * 3, "dec r24", "brne 1b", "ret")


def is_zero() -> Lines:
    yield from (
        "movw r26, r24",
        "clr r25",
        f"ldi r24, {SIZE}",
        "1: ld r0, X+",
        "or r25, r0",
        "dec r24",
        "brne 1b",
    )
    yield from ("subi r25, 1", "rol r24", "clr r25", "ret")


def sums() -> dict[str, Iterable[str]]:
    both = ("movw r26, r24", "movw r30, r22")
    pair = (
        "ld r18, X",
        "ld r19, Z",
        "mov r0, r18",
        "eor r0, r19",
        "and r0, r20",
        "eor r18, r0",
        "eor r19, r0",
    )
    return {
        "field_add": (*both, *each_byte("ld r0, X", "ld r25, Z+", "eor r0, r25", "st X+, r0")),
        "field_swap_if": (*both, "neg r20", *each_byte(*pair, "st X+, r18", "st Z+, r19")),
    }


def generate(options: Mapping[str, Any]) -> str:
    rows = ROWS[options["comb"]]
    routines = {
        "field_prepare": prepare(rows),
        "field_multiply_prepared": multiply(rows),
        "field_square": square(),
        "reduce": reduce(),
        **sums(),
        "field_is_zero": is_zero(),
    }
    memory = f".lcomm multiples, {SIZE * len(rows)}\n.lcomm product, {PRODUCT_BYTES}\n"
    code = "".join(function(name, lines) for name, lines in routines.items())
    return f'#include "assembly.inc"\n{memory}{code}{SPREAD.definitions()}'
