"""Every AVR variant against its limit and its check, and the multiplications and ladders in depth."""

import math
import random

import pytest
from avr_boards import DATA_START, PC, Ours, avr_variants, with_each_option
from avr_cycles import LIMITS
from ecdsa.curves import NIST192p, NIST224p, NIST256p, SECP160r1

from jouletune.protocol.board import Command

CURVES = {"secp160r1": SECP160r1, "secp192r1": NIST192p, "secp224r1": NIST224p, "nistp256": NIST256p}
BUILDS = [build.name for variant in avr_variants() for build in with_each_option(variant)]


@pytest.mark.long_but("avr-aes128", "avr-secp160r1", "avr-gf163", "avr-groestl256", "avr-mul160")
@pytest.mark.parametrize("name", BUILDS)
def test_results_are_right_in_constant_time_and_within_the_limit(name):
    board = Ours(name)
    for operation in board.variant.operations:
        (cycles,) = {board.run_seeded(operation, seed).cycles for seed in (1, 2)}
        assert ":" in name or cycles <= LIMITS[name, operation]
    for operation, given in board.variant.self_tests(bytes(16)):
        board.variant.check(operation, given, board.run(operation, given).result)
    assert board.image.warnings == ""
    assert board.chip.take_warnings() == []


def test_every_workload_has_a_limit_and_a_jaavr_variant():
    variants = avr_variants()
    assert {(variant.name, operation) for variant in variants for operation in variant.operations} == set(
        LIMITS
    )
    assert [f"ja{variant.name}" for variant in variants] == [clone.name for clone in avr_variants("jaavr")]


@pytest.mark.long_but("avr-aes128")
@pytest.mark.parametrize(
    "name", sorted({each.checker.path: each.name for each in avr_variants()[::-1]}.values())
)
def test_one_variant_of_each_folder_with_gcc_on_jaavr(avr_gcc, name):
    ordinary, clone = Ours(name), Ours(f"ja{name}:compiler=gcc")
    for operation in clone.variant.operations:
        (cycles,) = {clone.run_seeded(operation, seed).cycles for seed in (1, 2)}
        assert cycles < ordinary.run_seeded(operation, 1).cycles


@pytest.mark.parametrize("method", ["hybrid", "product-scanning", "operand-caching"])
def test_multiplications_carry(method):
    board, rng = Ours(f"avr-mul160:method={method}"), random.Random(1)
    for _ in range(150):
        given = bytes(rng.choices([0, 1, 0xFE, 0xFF, rng.randrange(256)], [1, 1, 2, 12, 2], k=40))
        board.variant.check("multiply", given, board.run("multiply", given).result)


@pytest.mark.long_but("secp160r1-unrolled")
@pytest.mark.parametrize("multiplication", ["unrolled", "looped"])
@pytest.mark.parametrize("curve", CURVES)
def test_field_arithmetic_at_its_edges(curve, multiplication):
    board, prime = Ours(f"avr-{curve}:multiplication={multiplication}"), int(CURVES[curve].curve.p())
    chip, size, rng = board.chip, (prime.bit_length() + 7) // 8, random.Random(1)
    # Each routine returns to a jump to itself, at the word address 0xFF00.
    chip.write(0x1FE00, b"\xff\xcf")
    chip.reset()
    chip.run(1.0, max_cycles=1)
    chip.write(DATA_START + 0x10FE, b"\xff\x00")

    def call(routine, left, right, length=size):
        chip.write(DATA_START + 0x800, left.to_bytes(length, "little"))
        chip.write(DATA_START + 0x900, right.to_bytes(size, "little"))
        chip.registers = [0] * 20 + [0, 9, 0, 8, 0, 10] + [0] * 7 + [0x10FD, board.image.symbols[routine], 0]
        before = chip.cycles
        assert (chip.run(math.inf), chip.registers[PC]) == ("halted", 0x1FE00)
        times.setdefault(routine, set()).add(chip.cycles - before)
        return int.from_bytes(chip.read(DATA_START + 0xA00, size), "little")

    def words(count):
        return int.from_bytes(
            b"".join(rng.choice([bytes(4), b"\xff" * 4, rng.randbytes(4)]) for _ in range(count))
        )

    times = {}
    numbers = [0, 1, 2, prime - 1, prime - 2, prime // 2, prime // 2 + 1, 256**size - prime]
    numbers += [words(size // 4) % prime for _ in range(12)]
    for left in numbers:
        for right in numbers:
            assert call("field_add", left, right) == (left + right) % prime
            assert call("field_subtract", left, right) == (left - right) % prime
            assert call("field_multiply", left, right) == left * right % prime
    for wide in [prime, prime**2, 256 ** (2 * size) - 1, *(words(size // 2) for _ in range(500))]:
        assert call("field_reduce", wide, 0, 2 * size) == wide % prime
    assert all(len(cycles) == 1 for cycles in times.values())


def request(curve, scalar, point=None):
    return scalar.to_bytes(curve.baselen) + (point or bytes(curve.generator.to_bytes()))


@pytest.mark.long_but("secp160r1")
@pytest.mark.parametrize("name", CURVES)
def test_scalars_at_which_a_ladder_meets_infinity(name):
    board, curve = Ours(f"avr-{name}"), CURVES[name]
    order, cycles = int(curve.order), set()
    for scalar in (1, 2, 3, order // 2, order // 2 + 1, order - 2):
        window = board.run("scalar-mul", request(curve, scalar))
        assert window.result == (scalar * curve.generator).to_bytes(), scalar
        cycles.add(window.cycles)
    assert len(cycles) == 1


def test_the_key_pair_of_rfc_6979_appendix_a_2_5():
    scalar = 0xC9AFA9D845BA75166B5C215767B1D6934E50C3DB36E89B127B8A622B120F6721
    assert Ours("avr-nistp256").run("scalar-mul", request(NIST256p, scalar)).result.hex().upper() == (
        "60FED4BA255A9D31C961EB74C6356D68C049B8923B61FA6CE669622E60F29FB6"
        "7903FE1008B8BC99A41AE9E95628BC64F2F1B20C2D7E9F5177A3C294D4462299"
    )


@pytest.mark.long_but("clang")
def test_the_ladder_takes_one_path_whatever_the_secret(compiler):
    board = Ours(f"avr-secp160r1:compiler={compiler}")
    board.chip.start_path_hashes()
    board.run_seeded("scalar-mul", 1)
    for scalar in (1, int(SECP160r1.order) - 1):
        board.run("scalar-mul", request(SECP160r1, scalar))
    first, *others = board.chip.take_path_hashes()
    assert others == [first, first]


def test_the_ladder_refuses_a_bad_scalar_or_point():
    board, curve = Ours("avr-secp160r1"), SECP160r1
    good = request(curve, 5)
    assert board.run("scalar-mul", good, calls=2).result == (5 * curve.generator).to_bytes()
    prime = int(curve.curve.p())
    y_at_zero = pow(int(curve.curve.b()), (prime + 1) // 4, prime).to_bytes(20)
    at_zero = request(curve, 5, bytes(20) + y_at_zero)
    board.variant.check("scalar-mul", at_zero, board.run("scalar-mul", at_zero).result)
    unreduced = request(curve, 5, prime.to_bytes(20) + y_at_zero)
    for bad in (request(curve, 0), request(curve, int(curve.order)), good[:-1] + b"\0", good[:-1], unreduced):
        assert board.ask(Command.RUN, b"\0\1\0" + bad).kind == 2
