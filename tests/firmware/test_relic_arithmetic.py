"""The assembly under RELIC against Python's integers, on values that random keys would never reach."""

import itertools
import random
import struct
from pathlib import Path

import ecdsa
import pytest

FIELD = Path(__file__).parent / "workloads" / "field"
CURVES = {"secp160r1": ecdsa.SECP160r1, "nistp256": ecdsa.NIST256p, "secp256k1": ecdsa.SECP256k1}
PRIMES = {name: int(curve.curve.p()) for name, curve in CURVES.items()}


def compute(board, operation, a, b, size=0, small=0):
    given = a.to_bytes(32, "little") + b.to_bytes(32, "little") + struct.pack("<HH", size, small)
    rows = struct.iter_unpack("<32sH", board.run(operation, given))
    return [(int.from_bytes(digits, "little"), returned) for digits, returned in rows]


def carry_heavy(rng, digits):
    words = (rng.choice([0, 1, 0x7FFF, 0x8000, 0xFFFF, 0xFFFF, rng.getrandbits(16)]) for _ in range(digits))
    return sum(word << 16 * index for index, word in enumerate(words))


@pytest.mark.long_but("secp160r1")
@pytest.mark.parametrize("curve", PRIMES)
def test_field_routines(power_up, curve):
    board, p, rng = power_up(f"{FIELD}:curve={curve}").ready(), PRIMES[curve], random.Random(5)
    whole = 1 << p.bit_length()
    edges = [0, 1, 2, p - 1, p - 2, p // 2, p // 2 + 1, whole // 2, whole - p, whole - p - 1, p - 2**100]
    varied = [[carry_heavy(rng, p.bit_length() // 16) % p for _ in "ab"] for _ in range(200)]
    for a, b in [*itertools.product(edges, repeat=2), *varied]:
        reduced = [(value % p, 0) for value in (a + b, a - b, 2 * a, a * b, a * a)]
        raw = [((a + b) % whole, a + b >= whole), ((a - b) % whole, a < b), (0, a == 0)]
        assert compute(board, "field", a, b) == reduced + raw, (a, b)


def test_digit_loops(power_up):
    board, rng = power_up(FIELD).ready(), random.Random(6)
    for size, bits, _ in itertools.product([0, 1, 2, 11, 16], range(16), range(2)):
        a, whole, small = carry_heavy(rng, size), 1 << 16 * size, rng.choice([0, 0xFFF0, 0x1230]) | bits
        b = rng.choice([a, a ^ 1 if size else a, carry_heavy(rng, size), carry_heavy(rng, size)])
        expected = [
            divmod(a + b, whole)[::-1],
            ((a - b) % whole, a < b),
            divmod(a << bits, whole)[::-1],
            divmod(a, 1 << bits),
            divmod(a, 2),
            divmod(a * small, whole)[::-1],
            (0, ((a > b) - (a < b)) % 2**16),
        ]
        assert compute(board, "digits", a, b, size, small)[:7] == expected, (a, b, size, small)


@pytest.mark.parametrize("curve", ["nistp256", "secp256k1"])
def test_field_routines_on_32_bit_digits(power_up, curve):
    board, p, rng = power_up(FIELD.with_name("wide_field")).ready(), PRIMES[curve], random.Random(7)
    edges = [0, 1, p - 1, p - 2, p // 2, p // 2 + 1, 2**255, 2**256 - p]
    varied = [[carry_heavy(rng, 16) % p for _ in "ab"] for _ in range(50)]
    for a, b in [*itertools.product(edges, repeat=2), *varied]:
        given = b"".join(value.to_bytes(32, "little") for value in (a, b, p))
        results = board.run("field", given + struct.pack("<I", pow(-p, -1, 2**32)))
        expected = (a + b, a - b, a * b * pow(2, -256, p))
        assert results == b"".join((value % p).to_bytes(32, "little") for value in expected), (a, b)
