"""The platform's arithmetic helpers against Python's integers and the host's floating point."""

import itertools
import random
import struct
from pathlib import Path

import numpy as np
import pytest

ARITHMETIC = Path(__file__).parent / "workloads" / "arithmetic"
BUILDS = [
    "",
    ":multiplier=software:optimise=Os",
    pytest.param(":compiler=gcc:multiplier=software", marks=pytest.mark.long),
    ":mcu=stm32l476:optimise=Oz",
]


@pytest.fixture(scope="module", params=BUILDS)
def board(request, power_up):
    return power_up(f"{ARITHMETIC}{request.param}").ready()


def signed(value, bits):
    return value - (value >> bits - 1 << bits)


def integer_results(a, b, bits):
    a, b = a % 2**bits, b % 2**bits
    c, d = signed(a, bits), signed(b, bits)
    quotient = abs(c) // abs(d) * (1 if (c < 0) == (d < 0) else -1)
    shift = b % bits
    results = [a * b, a // b, a % b, quotient, c - quotient * d, a << shift, a >> shift, c >> shift]
    return b"".join((value % 2**bits).to_bytes(bits // 8, "little") for value in results)


def test_integers(board):
    rng = random.Random(1)
    edges = [1, 0x7FFF, 0x8001, 0xFFFF_0001, 0x8000_0001, 2**63 + 1, 2**64 - 1, 2**64 - 2]
    varied = [(rng.getrandbits(rng.randint(1, 64)), rng.getrandbits(rng.randint(1, 64))) for _ in range(150)]
    for a, b in [*itertools.product([0, *edges], edges), *varied]:
        if b % 2**16:
            expected = b"".join(integer_results(a, b, bits) for bits in (16, 32, 64))
            assert board.run("integers", struct.pack("<QQ", a, b)) == expected, (a, b)


def same_bits(actual, expected):
    return actual.tobytes() == expected.tobytes() or (np.isnan(actual) and np.isnan(expected))


# GCC brings its own floating point.
@pytest.mark.parametrize("board", [build for build in BUILDS if "gcc" not in build], indirect=True)
@pytest.mark.parametrize(
    ("operation", "real", "other"), [("floats", np.float32, np.float64), ("doubles", np.float64, np.float32)]
)
def test_floating_point_rounds_as_ieee_754(board, operation, real, other):
    rng, limits, size = np.random.default_rng(2), np.finfo(real), np.dtype(real).itemsize
    tiny = limits.smallest_subnormal
    edges = [0, -0.0, 1, -1, 1 + limits.eps, limits.eps / 2, 1.5, tiny, -3 * tiny, limits.tiny, limits.max]
    pairs = list(itertools.product([*edges, np.inf, -np.inf, np.nan], repeat=2))
    pairs += list(np.frombuffer(rng.bytes(200 * size), real).reshape(-1, 2))
    pairs += list(rng.normal(size=(150, 2)) * 10.0 ** rng.integers(-42, 37, size=(150, 1)))
    for pair in pairs:
        a, b = both = np.array(pair, real)
        result = board.run(operation, both.tobytes())
        with np.errstate(all="ignore"):
            expected = [a + b, a - b, a * b, a / b, other(a)]
        actual = [*np.frombuffer(result[: 4 * size], real), *np.frombuffer(result[4 * size + 1 :], other)]
        assert all(map(same_bits, actual, expected)), (a, b, actual, expected)
        assert result[4 * size] == (8 if np.isnan(both).any() else (a < b) + 2 * (a == b) + 4 * (a > b))


def test_conversions_between_integers_and_reals(board):
    rng = random.Random(3)
    halfway_and_a_bit = 2**60 + 2**36 + 1  # rounding to double first would round it down
    values = [0, 1, 3, 2**24 + 1, 2**31, 2**32 - 1, 2**53 + 1, 2**63, 2**64 - 1, halfway_and_a_bit]
    for value in values + [rng.getrandbits(rng.randint(1, 64)) for _ in range(60)]:
        expected = b""
        for whole in (np.int32, np.uint32, np.int64, np.uint64):
            start = np.array([value], np.uint64).astype(whole)
            single, twice = start.astype(np.float32), start.astype(np.float64)
            parts = [single, twice, (single / 2).astype(whole), (twice / 2).astype(whole)]
            expected += b"".join(part.tobytes() for part in parts)
        assert board.run("conversions", struct.pack("<Q", value)) == expected, value


def test_memory_routines_at_every_alignment(board):
    rng = random.Random(4)
    for to, source, size in itertools.product([4, 5, 8], [4, 7, 8], [0, 1, 2, 3, 16, 17]):
        data = bytes([to, source, size]) + rng.randbytes(29)
        copied, filled, moved = bytearray(32), bytearray(32), bytearray(data)
        copied[to : to + size] = moved[to : to + size] = data[source : source + size]
        filled[to : to + size] = data[3:4] * size
        greater = data[to : to + size] > data[source : source + size]
        assert board.run("memory", data) == copied + filled + moved + bytes([greater])
