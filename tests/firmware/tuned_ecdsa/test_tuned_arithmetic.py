"""The firmware's field, scalar and hash routines against Python's, on values that random keys never reach."""

import hashlib
import itertools

import pytest


@pytest.fixture(params=["hardware", "software"])
def multiplier(request):
    return f":multiplier={request.param}"


@pytest.mark.long_but("secp160r1-hardware")
def test_field_operations_are_fully_reduced_and_take_one_path(parts, multiplier):
    chip = parts(multiplier)
    p, unscale = chip.p, pow(chip.radix, -1, chip.p)
    varied = zip(chip.samples(p, 80), chip.samples(p, 80), strict=True)
    for a, b in [*itertools.combinations(chip.edges(p), 2), *varied]:
        expected = [a + b, b - a, a * pow(2, -1, p), a * b * unscale, a * b * unscale, a * a * unscale]
        assert chip.compute("field", a, b) == [value % p for value in expected], (a, b)
    assert len(chip.paths["field"]) == 1


@pytest.mark.long_but("secp160r1-hardware")
def test_inversion_modulo_the_prime_and_the_order(parts, multiplier):
    chip = parts(multiplier)
    p, n = chip.p, chip.n
    for x, a, b in zip(chip.samples(p, 5), reversed(chip.samples(n, 5)), chip.samples(n, 5), strict=True):
        expected = [x and chip.radix**2 * pow(x, -1, p) % p, b and a * pow(b << 30, -1, n) % n]
        assert chip.compute("invert", x, a, b) == expected, (x, a, b)
    assert len(chip.paths["invert"]) == 1


@pytest.mark.long_but("secp160r1-hardware")
def test_scalar_products_take_unreduced_operands(parts, multiplier):
    chip = parts(multiplier)
    n, whole = chip.n, 1 << 8 * chip.curve.baselen
    unscale = pow(2, -30 * (n.bit_length() // 30 + 2), n)
    varied = zip(*(chip.samples(modulus, 10) for modulus in (n, whole - 1, n)), strict=True)
    for a, b, c in [*itertools.product([0, n - 1, n, whole - 1], repeat=3), *varied]:
        assert chip.compute("modular", a, b, c) == [(a * b + c) * unscale % n], (a, b, c)
    assert len(chip.paths["modular"]) == 1


def test_sha256_across_block_boundaries(parts):
    chip = parts()
    for size in [0, 1, 3, 54, 55, 56, 57, 63, 64, 65, 119, 120, 127, 128, 300]:
        for message in (chip.random.randbytes(size), b"\xff" * size):
            assert chip.board.run("sha256", message) == hashlib.sha256(message).digest(), size
