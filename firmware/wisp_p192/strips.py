"""Multiplication in strips: four words of one operand stay in registers while the other streams past.

wide_row adds strip times stream to the product in memory, a word a step. The four words above that
stay in registers, which it also starts from. r13 points at the stream and r14 at the product.
"""

from collections.abc import Iterator
from dataclasses import dataclass

from pieces import WORDS, add_words, clear, function, product_word, shift_and_add

WIDTH = 4
STRIP = ["r4", "r5", "r6", "r7"]
SUMS = ["r8", "r9", "r10", "r11", "r12"]


def _rotated(step: int) -> list[str]:
    """With the multiplier, the register whose word has just been stored becomes the highest."""
    return [SUMS[(step + index) % len(SUMS)] for index in range(len(SUMS))]


def _multiplier_row() -> Iterator[str]:
    """Alternate words' products do not overlap, so two chains of carries do. r15 points at RESHI."""
    for step in range(WORDS):
        sums = _rotated(step)
        yield from (f".Lstep_{step}:", "mov_next_to_absolute 13, MPY", f"clr {sums[WIDTH]}")
        for index in (0, 2, 1, 3):
            yield f"mov {STRIP[index]}, &OP2"
            yield f"{'addc' if index else 'add'} &RESLO, {sums[index]}"
            yield f"addc @r15, {sums[index + 1]}"
            if index == 2:
                yield from (f"adc {sums[WIDTH]}", f"add {sums[0]}, {2 * step}(r14)")
    yield "ret"


def _software_row() -> list[str]:
    """r15 counts the steps."""
    *high, word = SUMS
    return [
        f"4: mov @r13+, {word}",
        *shift_and_add(STRIP, high, word),
        *add_words([word], ["0(r14)", *high]),
        *("incd r14", "dec r15", "jnz 4b", "ret"),
    ]


@dataclass(frozen=True)
class Row:
    """One call of wide_row. The stream's address is on top of the stack, and the strip's `depth` below."""

    has_multiplier: bool
    strip: int
    stream: range
    depth: int = 0

    def run(self, *, takes_carry: bool = False) -> Iterator[str]:
        skipped = WORDS - len(self.stream) if self.has_multiplier else 0
        sums = _rotated(skipped)
        yield from clear(sums[:WIDTH])
        if takes_carry:
            yield f"adc {sums[0]}"
        yield f"mov {self.depth}(r1), r13"
        if self.strip:
            yield f"add #{2 * self.strip}, r13"
        yield from (f"mov @r13+, {register}" for register in STRIP)
        yield "mov @r1, r13"
        if self.stream.start:
            yield f"add #{2 * self.stream.start}, r13"
        yield f"mov #wide_product + {2 * (self.strip + self.stream.start - skipped)}, r14"
        if self.has_multiplier:
            yield f"call #.Lstep_{skipped}"
        else:
            yield from (f"mov #{len(self.stream)}, r15", "call #wide_row")

    @property
    def high(self) -> list[str]:
        return _rotated(WORDS if self.has_multiplier else 0)[:WIDTH]

    @property
    def high_words(self) -> list[str]:
        return [product_word(self.strip + self.stream.stop + index) for index in range(WIDTH)]

    def run_and_store(self) -> Iterator[str]:
        yield from self.run()
        yield from (f"mov {source}, {word}" for source, word in zip(self.high, self.high_words, strict=True))


def _multiply(has_multiplier: bool) -> Iterator[str]:
    yield from ("push r13", "push r14")
    if has_multiplier:
        yield "mov #RESHI, r15"
    yield from clear(map(product_word, range(WORDS)))
    for strip in range(0, WORDS, WIDTH):
        yield from Row(has_multiplier, strip, range(WORDS), depth=2).run_and_store()
    yield from ("add #4, r1", "ret")


def _square(has_multiplier: bool) -> Iterator[str]:
    """Each strip times the words above it, all that doubled, and then each strip times itself."""
    top = 2 * WORDS - WIDTH
    yield "push r13"
    if has_multiplier:
        yield "mov #RESHI, r15"
    yield from clear(map(product_word, [*range(WORDS), *range(top, 2 * WORDS)]))
    for strip in range(0, WORDS - WIDTH, WIDTH):
        yield from Row(has_multiplier, strip, range(strip + WIDTH, WORDS)).run_and_store()
    doubled = [product_word(index) for index in range(WIDTH, top + 1)]
    yield f"mov #wide_product + {2 * WIDTH}, r14"
    yield from add_words(["@r14+"] * len(doubled), doubled)
    for strip in range(0, WORDS, WIDTH):
        row = Row(has_multiplier, strip, range(strip, strip + WIDTH))
        yield from row.run(takes_carry=strip > 0)
        yield from add_words(row.high, row.high_words)
    yield from ("incd r1", "ret")


def routines(has_multiplier: bool, squares: bool) -> list[str]:
    lines = function("wide_row", _multiplier_row() if has_multiplier else _software_row())
    lines += function("wide_multiply", _multiply(has_multiplier))
    if squares:
        lines += function("wide_square", _square(has_multiplier))
    return lines
