"""The firmware's point arithmetic against the `ecdsa` package, with every exceptional addition."""

import itertools
import runpy

import pytest

from jouletune.resources import resource_folder

GENERATORS = resource_folder("firmware") / "tuned_ecdsa" / "generators"


@pytest.fixture
def comb_of(curve, monkeypatch):
    monkeypatch.syspath_prepend(GENERATORS)
    chosen_comb = runpy.run_path(str(GENERATORS / "comb.py"))["chosen_comb"]
    return lambda points: chosen_comb({"curve": curve, "comb": points})


def last_entry_scalars(comb, n):
    """Every k whose last addition meets its own entry: k is then twice that entry."""
    digit = max(range(0, comb.digits, comb.columns))
    terms = [digit + tooth * comb.digits for tooth in range(comb.teeth)]
    found = []
    for bits in itertools.product([0, 1], repeat=comb.teeth):
        k = 2 * sum((2 * bit - 1) << term for bit, term in zip(bits, terms, strict=True)) % n
        recoded = ((k if k % 2 else k - n) + 2 ** (comb.teeth * comb.digits) - 1) // 2
        if all(recoded >> term & 1 == bit for bit, term in zip(bits, terms, strict=True)):
            found.append(k)
    return found


def test_additions_of_equal_opposite_and_infinite_points(parts):
    chip = parts()
    for k in [1, 2, chip.n - 1, *(chip.random.randrange(chip.n) for _ in range(5))]:
        for j, z in itertools.product([k, -k, 0, 2 * k, 12345], [1, chip.p - 1, chip.carry_heavy(chip.p)]):
            x, y = chip.multiple(j) or (0, 0)
            first = [x * z**2, y * z**3, z] if j else [z**2 - 1, z**3, 0]
            result = chip.compute("group", *chip.stored(*first, *chip.multiple(k)))
            sums = [chip.affine(result[start : start + 3]) for start in (0, 3, 6)]
            assert sums == [chip.multiple(2 * j), *[chip.multiple(j + k)] * 2], (j, k, z)


@pytest.mark.long_but("secp160r1-512-False")
@pytest.mark.parametrize(
    ("curve", "points", "has_doubling_scalars"),
    [("secp160r1", 512, False), ("secp160r1", 2048, True), ("nistp256", 32, True), ("nistp256", 512, True)],
)
def test_comb_is_right_and_takes_one_path_for_every_scalar(parts, comb_of, points, has_doubling_scalars):
    chip = parts(f":comb={points}")
    doubling = last_entry_scalars(comb_of(points), chip.n)
    assert bool(doubling) == has_doubling_scalars
    for k in [*chip.samples(chip.n, 2), *doubling]:
        assert chip.affine(chip.compute("generator", k)) == chip.multiple(k), k
    assert len(chip.paths["generator"]) == 1


@pytest.mark.parametrize("curve", ["nistp256"])
@pytest.mark.parametrize("order", [67, 101, 127, 131, 251])
@pytest.mark.parametrize("layout", [(2, 4, 2), (2, 5, 3), (3, 3, 1), (3, 3, 3), (2, 5, 5), (5, 2, 2)])
def test_guarded_steps_agree_with_trying_every_sign(comb_of, order, layout):
    comb = type(comb_of(8))(*layout)
    steps = sorted(range(comb.digits), key=lambda digit: (-(digit % comb.columns), digit))
    sums, unsafe = {0}, []
    for digit in steps:
        for tooth in range(comb.teeth):
            sums = {total + (sign << digit + tooth * comb.digits) for total in sums for sign in (1, -1)}
        unsafe.append(any(total % order == 0 for total in sums))
    assert comb.guarded_steps(order) == len(steps) - unsafe.index(True)


def test_interleaved_multiplication(parts):
    chip = parts()
    n, anything = chip.n, chip.random.randrange(chip.n)
    # With q = G or -G and small scalars, the running sum meets its next term, its opposite and infinity.
    close = itertools.product([0, 1, 2, n - 1], [0, 1, n - 1], [1, n - 1])
    cancelling = [(-anything * 7 % n, anything, 7), (anything * 7 % n, anything, 7)]
    varied = ((anything, v, anything) for v in chip.samples(n, 1)[-5:])
    for u, v, d in [*close, *cancelling, *varied]:
        result = chip.compute("both", u, v, *chip.stored(*chip.multiple(d)))
        assert chip.affine(result) == chip.multiple(u + v * d), (u, v, d)
    assert len(chip.paths["both"]) > 1  # so the hashes do tell paths apart
