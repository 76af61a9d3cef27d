"""The WISP workload beside Tables 1 to 5 of Pendl, Pelnar and Hutter.

    python benchmarks/wisp_tables.py

Cycles come from the simulator, with every result checked, and sizes from the image's symbols. The exit
status is 1 if a default variant is slower than the paper's best on its chip, or overfills the WISP's memory.
"""

import sys
from dataclasses import dataclass

from elftools.elf.elffile import ELFFile

import jouletune

FREE_FLASH_BYTES, FREE_RAM_BYTES = 4800, 312
MOST_CYCLES = {"f2132": 54_630_581, "f233": 10_289_883}
OPERAND_BYTES = 48
"""The scalar and the point, which lie in the command loop's buffer."""

# The names of each layer's functions and constants start with these. A layer includes those before it.
PRODUCTS = ("wide_",)
FIELD = (*PRODUCTS, "field_", "number_", "reduce_product", "fold_carries", "store_result")
ECC = (*FIELD, "ladder_", "formulas_", "await_supply", "supervisor_interrupt", "memcpy", "memset")

# Chip, d and whether it has a squarer: the paper's settings.
PAPERS = [("f2132", 1, False), ("f2132", 1, True), ("f233", 1, False), ("f233", 1, True), ("f233", 2, False)]


@dataclass(frozen=True)
class Figures:
    multiply: int
    square: int | None
    scalar_mul: int
    flash: dict[tuple[str, ...], int]
    static_ram: int
    stack: int

    @property
    def ram(self) -> int:
        return self.static_ram + OPERAND_BYTES + self.stack


def symbol_sizes(spec: str) -> dict[str, int]:
    with jouletune.build(spec).path.open("rb") as file:
        symbols = ELFFile(file).get_section_by_name(".symtab").iter_symbols()
        return {symbol.name: symbol["st_size"] for symbol in symbols}


def profile(spec: str, operation: str):
    found = jouletune.profile(spec, operation=operation)
    if problems := [warning for warning in found.warnings if not warning.startswith("Unconfirmed")]:
        sys.exit(f"{spec}: {' '.join(problems)}")
    return found


def measure(spec: str) -> Figures:
    whole, sizes = profile(spec, "scalar-mul"), symbol_sizes(spec)
    functions = whole.functions.set_index("function")
    if strays := {name for name in functions.index if not name.startswith(ECC)} - {
        "hal_measure",
        "scalar_mul",
    }:
        sys.exit(f"{spec} runs code that no layer counts: {strays}")
    # The products call into themselves, so their callers' counts are the ones to divide by.
    each = {
        name: int(functions["inclusive_cycles"][f"wide_{name}"] // functions["calls"][f"field_{name}"])
        for name in ("multiply", "square")
        if f"field_{name}" in functions.index
    }
    static_ram = sizes.pop("wide_product") + sizes["workspace"]
    flash = {
        layer: sum(size for name, size in sizes.items() if name.startswith(layer))
        for layer in (PRODUCTS, FIELD, ECC)
    }
    stack = int(functions["inclusive_stack_bytes"]["scalar_mul"])
    return Figures(each["multiply"], each.get("square"), whole.cycles, flash, static_ram, stack)


def is_within_limits(chip: str, figures: Figures) -> bool:
    fits = figures.flash[ECC] <= FREE_FLASH_BYTES and figures.ram <= FREE_RAM_BYTES
    return fits and figures.scalar_mul <= MOST_CYCLES[chip]


def theirs(chip: str, variant: str, operation: str | None, column: str) -> int | None:
    table = jouletune.published("pendl")
    rows = table[(table["mcu"] == f"msp430{chip}") & (table["variant"] == f"Pendl: {variant}")]
    values = rows[rows["operation"].fillna("") == (operation or "")][column].dropna()
    return int(values.iloc[0]) if len(values) else None


def print_table(title: str, headings: str, rows: list[list[object]]) -> None:
    names = headings.split(", ")
    print(f"{title}\n\n| {' | '.join(names)} |\n|---|{'--:|' * (len(names) - 1)}")
    for label, *numbers in rows:
        print("|", " | ".join([label, *("" if number is None else f"{number:,}" for number in numbers)]), "|")
    print()


def main() -> int:
    defaults = {chip: measure(f"p192-ladder-{chip}") for chip in MOST_CYCLES}
    products, ladders, memory = [], [], []
    for chip, d, squares in PAPERS:
        spec = f"p192-ladder-{chip}:hybrid={d}:squaring={squares}"
        ours, setting = measure(f"{spec}:formulas=hutter"), f"d={d} with squarer" if squares else f"d={d}"
        label, product = f"{chip.upper()}, {setting}", "square" if squares else "multiply"
        products.append([label, ours.square or ours.multiply, theirs(chip, setting, product, "cycles")])
        products[-1] += [ours.flash[PRODUCTS], theirs(chip, setting, product, "flash_bytes")]
        ladders.append(
            [label, theirs(chip, setting, "scalar-mul", "cycles"), ours.scalar_mul, measure(spec).scalar_mul]
        )
        if their_flash := theirs(chip, setting, "scalar-mul", "flash_bytes"):
            their_field = theirs(chip, f"d={d}, finite-field arithmetic", None, "flash_bytes")
            memory.append([label, ours.flash[FIELD], their_field, ours.flash[ECC], their_flash])
            memory[-1] += [ours.static_ram, theirs(chip, setting, "scalar-mul", "ram_bytes"), ours.stack]
    for chip, ours in defaults.items():
        name, plain = chip.upper(), measure(f"p192-ladder-{chip}:squaring=false")
        products.append([f"{name}, strips", ours.multiply, None, plain.flash[PRODUCTS], None])
        products.append([f"{name}, strips with squarer", ours.square, None, ours.flash[PRODUCTS], None])
        like_theirs = measure(f"p192-ladder-{chip}:formulas=hutter").scalar_mul
        ladders.append([f"{name}, strips with squarer", None, like_theirs, ours.scalar_mul])
        memory.append(
            [
                f"{name}, default",
                ours.flash[FIELD],
                None,
                ours.flash[ECC],
                None,
                ours.static_ram,
                None,
                ours.stack,
            ]
        )

    print_table("Tables 1 and 2", "Setting, Cycles, The paper, Flash, The paper", products)
    print_table("Table 3", "Setting, The paper, `formulas=hutter`, `formulas=hamburg`", ladders)
    print_table(
        "Table 4",
        "Setting, Field flash, The paper, ECC flash, The paper, Static RAM, The paper, Stack",
        memory,
    )
    sizes = symbol_sizes("p192-ladder-f2132")
    others = [
        [
            f"`{name}`",
            profile("p192-ladder-f2132", name).cycles,
            sum(size for symbol, size in sizes.items() if symbol.startswith(f"{name}_")),
            theirs("f2132", variant, name, "flash_bytes"),
        ]
        for name, variant in (("sha1", "SHA-1"), ("xorshift", "xorshift"))
    ]
    print_table("Table 5", "Operation, Cycles, Flash, The paper", others)
    for chip, ours in defaults.items():
        print(
            f"{chip.upper()}: {ours.scalar_mul:,} cycles, {ours.flash[ECC]:,} B of flash, {ours.ram} B of RAM"
        )
    return int(not all(is_within_limits(chip, ours) for chip, ours in defaults.items()))


if __name__ == "__main__":
    sys.exit(main())
