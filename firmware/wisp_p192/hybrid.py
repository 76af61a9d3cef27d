"""The hybrid multiplication of Gura et al.: columns of blocks, each block d by d words. d = 1 is Comba's.

A block reads its words upward from r13 and r14, and leaves r14 on the block before its own.
"""

from collections.abc import Iterator

from pieces import WORDS, add_words, clear, function, product_word, shift_and_add

HELD = ["r9", "r10"]
"""One operand's words of the block."""
HIGH = ["r11", "r12"]
STREAMED = "r15"


def _sums(width: int) -> list[str]:
    return [f"r{4 + index}" for index in range(2 * width + 1)]


def _multiplier_block(width: int, times: int) -> Iterator[str]:
    """r15 points at RESHI. RESLO is ready too late for an indirect read."""
    yield from (f"mov @r14+, {register}" for register in HELD[:width])
    for row in range(width):
        yield "mov_next_to_absolute 13, MPY"
        for column in range(width):
            yield f"mov {HELD[column]}, &OP2"
            yield from add_words(["&RESLO", "@r15"], _sums(width)[row + column :]) * times


def _software_block(width: int, times: int) -> Iterator[str]:
    yield from (f"mov @r13+, {register}" for register in HELD[:width])
    yield from clear(HIGH[:width])
    for column in range(width):
        yield from (f"mov @r14+, {STREAMED}", "call #wide_row")
        yield from add_words([STREAMED], _sums(width)[column:]) * times
    yield from add_words(HIGH[:width], _sums(width)[width:]) * times


def _columns(width: int, has_multiplier: bool, squares: bool) -> Iterator[str]:
    """Each column calls into a run of blocks, as far from its end as it has blocks."""
    count, sums = WORDS // width, _sums(width)
    name = ".Lsquare" if squares else ".Lmultiply"
    if squares:
        yield "mov r13, r14"
    if has_multiplier:
        yield "mov #RESHI, r15"
    yield from clear(sums)
    at_a = at_b = 0
    for column in range(2 * count - 1):
        first = max(0, column - count + 1)
        blocks = min(column, count - 1) - first + 1
        for pointer, step in (("r13", first - at_a), ("r14", column - first - at_b)):
            if step:
                yield f"add #{2 * width * step}, {pointer}"
        # A square's column holds each block twice, but for the one on the diagonal.
        runs = {2: blocks // 2, 1: blocks % 2} if squares else {1: blocks}
        yield from (f"call #{name}_{times}_{length}" for times, length in runs.items() if length)
        at_a = first + sum(runs.values())
        at_b = column - at_a
        yield from (f"mov {sums[index]}, {product_word(column * width + index)}" for index in range(width))
        yield from (f"mov {source}, {target}" for source, target in zip(sums[width:], sums, strict=False))
        yield from clear(sums[width + 1 :])
    yield from (f"mov {sums[index]}, {product_word(2 * WORDS - width + index)}" for index in range(width))
    yield "ret"

    block = _multiplier_block if has_multiplier else _software_block
    for times, longest in ({2: count // 2, 1: 1} if squares else {1: count}).items():
        for length in range(longest, 0, -1):
            yield from (f"{name}_{times}_{length}:", *block(width, times), f"sub #{4 * width}, r14")
        yield "ret"


def routines(width: int, has_multiplier: bool, squares: bool) -> list[str]:
    lines = function("wide_multiply", _columns(width, has_multiplier, squares=False))
    if squares:
        lines += function("wide_square", _columns(width, has_multiplier, squares=True))
    if not has_multiplier:
        lines += function("wide_row", [*shift_and_add(HELD[:width], HIGH[:width], STREAMED), "ret"])
    return lines
