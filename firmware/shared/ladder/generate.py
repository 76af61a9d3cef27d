"""Writes a curve's constants, and the arithmetic of its field (field.h) from the prime alone."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from curves import CURVES
from multiplication import multiply
from routines import function

Lines = Iterator[str]
Term = tuple[str, int]
"""A byte in memory or a register, and its factor."""

ZERO, BYTE, FACTOR, TOP = "r18", "r19", "r20", "r24"
SUM = ["r21", "r22", "r23"]


def header(options: Mapping[str, Any]) -> str:
    curve = CURVES[options["curve"]]
    prime, size = int(curve.curve.p()), curve.verifying_key_length // 2
    numbers = {
        "PRIME": (prime, size),
        "FOUR_B": (4 * int(curve.curve.b()) % prime, size),
        "ORDER": (int(curve.order), size + 1),
    }
    macros = {"FIELD_BYTES": size, "ORDER_BYTES": curve.baselen, "ORDER_BITS": curve.order.bit_length()}
    for name, (number, length) in numbers.items():
        macros[name] = "{" + ", ".join(map(hex, number.to_bytes(length, "little"))) + "}"
    return "".join(f"#define {name} {value}\n" for name, value in macros.items())


def signed_digits(number: int, size: int) -> list[int]:
    """In base 256, from -127 to 128 but for the last. Those of a special prime are few and small."""
    digits = []
    for _ in range(size - 1):
        digits.append((number + 127) % 256 - 127)
        number = (number - digits[-1]) >> 8
    return [*digits, number]


def sum_columns(columns: Sequence[Sequence[Term]], biases: Sequence[int]) -> Lines:
    """Stores each column's sum through X, and leaves the last carry in TOP. A column's bias is added to
    it, and must keep it from going below zero."""
    most = max(
        bias + sum(255 * factor for _, factor in terms if factor > 0)
        for terms, bias in zip(columns, biases, strict=True)
    )
    registers = SUM[: 2 if most < 0xFF00 else 3]
    yield from (f"clr {register}" for register in registers)
    for terms, bias in zip(columns, biases, strict=True):
        for index, register in enumerate(registers if bias else ()):
            yield f"{'sbci' if index else 'subi'} {register}, {-bias >> 8 * index & 0xFF}"
        for source, factor in terms:
            if source != TOP:
                yield f"{'ld' if source == 'X' else 'ldd'} {BYTE}, {source}"
            byte, (first, other) = (
                TOP if source == TOP else BYTE,
                ("add", "adc") if factor > 0 else ("sub", "sbc"),
            )
            addend, times = [byte, ZERO, ZERO], abs(factor)
            if times > 2:
                yield from (f"ldi {FACTOR}, {times}", f"mul {byte}, {FACTOR}")
                addend, times = ["r0", "r1", ZERO], 1
            for index, register in [*enumerate(registers)] * times:
                yield f"{other if index else first} {register}, {addend[index]}"
        yield from (f"st X+, {registers[0]}", f"clr {registers[0]}")
        registers = [*registers[1:], registers[0]]
    yield f"mov {TOP}, {registers[0]}"


def floor_biases(columns: Sequence[Sequence[Term]]) -> list[int]:
    return [sum(-255 * factor for _, factor in terms if factor < 0) for terms in columns]


def reduce_product(prime: int, size: int) -> Lines:
    """Each byte of the product at Z is spread over the columns of its weight's residue."""
    # Residues from -p/4 to 3p/4 have the fewest digits: 2^159 stays as it is for secp160r1.
    residues = [(256**index + prime // 4) % prime - prime // 4 for index in range(2 * size)]
    by_byte = [signed_digits(residue, size) for residue in residues]
    columns = [[(f"Z+{j}", digits[i]) for j, digits in enumerate(by_byte) if digits[i]] for i in range(size)]
    floors = floor_biases(columns)
    # Together the biases make a multiple of the prime.
    rest = -sum(floor << 8 * index for index, floor in enumerate(floors)) % prime
    biases = [floor + byte for floor, byte in zip(floors, rest.to_bytes(size, "little"), strict=True)]
    largest = sum(bias << 8 * i for i, bias in enumerate(biases))
    largest += sum(255 * max(factor, 0) << 8 * i for i, terms in enumerate(columns) for _, factor in terms)
    assert largest >> 8 * size < 255, "the carry does not fit its register"
    yield from ("movw r26, r24", "movw r30, r22", f"clr {ZERO}", *sum_columns(columns, biases))
    yield "jmp field_settle"


def settle(prime: int, size: int) -> Lines:
    """For TOP * 256^size plus the number that ends at X: takes TOP + 1 primes off, and passes on a mask
    that says whether that was one too many."""
    digits = signed_digits(256**size - prime, size)
    columns = [[("X", 1), (TOP, digit)] if digit else [("X", 1)] for digit in digits]
    # These add up to 256^size exactly, so the last carry is 1 or 2.
    biases = [256] + [255] * (size - 1) if any(floor_biases(columns)) else [0] * size
    yield from (f"sbiw r26, {size}", f"inc {TOP}", f"clr {ZERO}", *sum_columns(columns, biases))
    yield from (f"subi {TOP}, {2 if biases[0] else 1}", "clr r1", "jmp field_restore")


def restore(prime: int, size: int) -> Lines:
    """Adds the prime, masked by TOP, to the number that ends at X."""
    yield from (f"sbiw r26, {size}", "clc")
    for byte in prime.to_bytes(size, "little"):
        addend = {0: "r1", 0xFF: TOP}.get(byte, FACTOR)
        if addend == FACTOR:
            yield from (f"ldi {FACTOR}, {byte}", f"and {FACTOR}, {TOP}")
        yield from (f"ld {BYTE}, X", f"adc {BYTE}, {addend}", f"st X+, {BYTE}")
    yield "ret"


def field(options: Mapping[str, Any]) -> str:
    curve = CURVES[options["curve"]]
    prime, size = int(curve.curve.p()), curve.verifying_key_length // 2
    method = "operand-caching" if options["multiplication"] == "unrolled" else "looped-operand-caching"
    length = f"ldi r18, {size}"
    return "".join(
        [
            '#include "assembly.inc"\n',
            multiply(method, size),
            function("field_reduce", reduce_product(prime, size)),
            function("field_settle", settle(prime, size)),
            function("field_restore", restore(prime, size)),
            function("field_add", [length, "call bytes_add", f"neg {TOP}", "jmp field_settle"]),
            function("field_subtract", [length, "call bytes_subtract", "jmp field_restore"]),
        ]
    )
