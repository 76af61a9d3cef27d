"""Scalars and points on NIST's B-163, and verdicts by the affine group law. It shares no formula with the
firmware, and the tests hold it against OpenSSL. avr_gf163 has the layout."""

import hashlib
from collections.abc import Mapping
from typing import Any

Point = tuple[int, int]

SIZE = 21
# FIPS 186-4, appendix D.1.3.1.
MODULUS = 1 << 163 | 0xC9
ORDER = 0x40000000000000000000292FE77E70C12A4234C33
B = 0x20A601907B8C953CA1481EB10512F78744A3205FD
GENERATOR = (0x3F0EBA16286A2D57EA0991168D4994637E8343E36, 0x0D51FBC6C71A0094FA2CDD545B11C5C0C797324F1)


def multiply(left: int, right: int) -> int:
    product = 0
    for digit in f"{right:b}":
        product = product << 1 ^ (left if digit == "1" else 0)
        product ^= MODULUS if product >> 163 else 0
    return product


def _divide(dividend: int, divisor: int) -> int:
    """By Euclid's algorithm."""
    remainder, factor, other_remainder, other_factor = divisor, 1, MODULUS, 0
    while remainder > 1:
        shift = remainder.bit_length() - other_remainder.bit_length()
        if shift < 0:
            remainder, factor, other_remainder, other_factor = (
                other_remainder,
                other_factor,
                remainder,
                factor,
            )
        remainder ^= other_remainder << abs(shift)
        factor ^= other_factor << abs(shift)
    return multiply(dividend, factor)


def _add(one: Point, other: Point) -> Point:
    """Neither point, nor their sum, is ever at infinity while the scalar is below the order."""
    (x1, y1), (x2, y2) = one, other
    slope = x1 ^ _divide(y1, x1) if one == other else _divide(y1 ^ y2, x1 ^ x2)
    x3 = multiply(slope, slope) ^ slope ^ x1 ^ x2 ^ 1
    return x3, multiply(slope, x1 ^ x3) ^ x3 ^ y1


def multiple(scalar: int, base: Point) -> Point:
    total = base
    for digit in f"{scalar:b}"[1:]:
        total = _add(total, total)
        total = _add(total, base) if digit == "1" else total
    return total


def point_at(x: int) -> Point:
    """One of the two points with this x. y / x solves t^2 + t = x + 1 + b / x^2, as the half-trace does."""
    power = half_trace = x ^ 1 ^ _divide(B, multiply(x, x))
    for _ in range(163 // 2):
        square = multiply(power, power)
        power = multiply(square, square)
        half_trace ^= power
    return x, multiply(x, half_trace)


def pack(*numbers: int) -> bytes:
    return b"".join(number.to_bytes(SIZE, "little") for number in numbers)


def _draw(label: bytes) -> int:
    return int.from_bytes(hashlib.sha256(label).digest()) % (ORDER - 1) + 1


def make_input(operation: str, seed: bytes, options: Mapping[str, Any]) -> bytes:
    return pack(_draw(b"scalar" + seed), *multiple(_draw(b"point" + seed), GENERATOR))


def self_tests(seed: bytes, options: Mapping[str, Any]) -> list[tuple[str, bytes]]:
    """The scalar -1, for which the ladder's other point ends at infinity."""
    return [("scalar-mul", pack(ORDER - 1, *GENERATOR))]


def check(operation: str, given: bytes, result: bytes, options: Mapping[str, Any]) -> dict[str, str]:
    scalar, x, y = (int.from_bytes(given[start : start + SIZE], "little") for start in (0, SIZE, 2 * SIZE))
    expected = multiple(scalar, (x, y))
    if result != pack(*expected):
        raise ValueError("it is not that multiple of the point")
    numbers = zip(("k", "px", "py", "qx", "qy"), (scalar, x, y, *expected), strict=True)
    return {"curve": options["curve"]} | {name: number.to_bytes(SIZE).hex() for name, number in numbers}
