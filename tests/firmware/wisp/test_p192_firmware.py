"""The WISP workload against Python's integers, the `ecdsa` package, hashlib and mspdebug."""

import hashlib
import itertools
import math
import random
import re
import shutil
import struct
import subprocess

import pytest
import wisp_tables
from ecdsa import NIST192p

import jouletune
from jouletune import BenchError
from jouletune._simulator import Chip
from jouletune.toolchain import WrongResult

PRIME, ORDER, BASE = NIST192p.curve.p(), NIST192p.order, NIST192p.generator
VARIANTS = ["p192-ladder-f2132", "p192-ladder-f233"]
KERNELS = [f"{variant}:hybrid={width}" for variant in VARIANTS for width in (0, 1, 2)]
EDGE_SCALARS = [
    1,
    2,
    3,
    2**192 - ORDER - 1,
    2**192 - ORDER,
    2**191,
    ORDER // 2,
    ORDER // 2 + 1,
    ORDER - 2,
    ORDER - 1,
]
EDGE_ELEMENTS = [0, 1, 2**64, 2**64 + 1, 2**128 - 1, 2**192 - 2**128, PRIME - 1, PRIME, PRIME + 1, 2**192 - 1]


def encode(*numbers):
    return b"".join(number.to_bytes(24, "big") for number in numbers)


class Routines:
    """Calls the field's routines directly, with operands in the workspace."""

    def __init__(self, program):
        self.symbols = program.image.symbols
        self.chip = Chip(program.mcu.simulator, program.image.segments, trigger=None)
        self.chip.set_supply(3.0)
        self.chip.run(math.inf)
        self.result, self.first, self.second, self.halt = (
            self.symbols["workspace"] + 24 * n for n in range(4)
        )

    def prepare(self, name, a, b):
        self.chip.write(self.first, a.to_bytes(24, "little") + b.to_bytes(24, "little") + b"\xff\x3f")
        self.chip.write(0x3F0, struct.pack("<H", self.halt))
        self.chip.registers = [
            self.symbols[name],
            0x3F0,
            0,
            0,
            *range(4, 12),
            self.result,
            self.first,
            self.second,
            0,
        ]

    def call(self, name, a, b):
        self.prepare(name, a, b)
        before = self.chip.cycles
        self.chip.run(math.inf)
        assert self.chip.registers[4:11] == list(range(4, 11))
        return int.from_bytes(self.chip.read(self.result, 24), "little"), self.chip.cycles - before


@pytest.mark.long_but("p192-ladder-f2132:hybrid=0", "p192-ladder-f233:hybrid=0")
@pytest.mark.parametrize("spec", KERNELS)
def test_field_arithmetic_is_right_and_takes_one_time(firmware, spec):
    routines, chance = Routines(firmware(spec)), random.Random(1)
    # Words of all ones or all zeros make the longest carries.
    ragged = [
        sum(chance.choice([0, 0xFFFF, chance.getrandbits(16)]) << 16 * n for n in range(12))
        for _ in range(400)
    ]
    pairs = [*itertools.product(EDGE_ELEMENTS, repeat=2), *zip(ragged[::2], ragged[1::2], strict=True)]
    for name, expected in {
        "field_add": lambda a, b: a + b,
        "field_subtract": lambda a, b: a - b,
        "field_multiply": lambda a, b: a * b,
        "field_square": lambda a, _: a * a,
    }.items():
        results, cycles = zip(*(routines.call(name, a, b) for a, b in pairs), strict=True)
        assert [result % PRIME for result in results] == [expected(a, b) % PRIME for a, b in pairs], name
        assert len(set(cycles)) == 1, name


def mspdebug_surplus(opcode):
    """TI times a generated constant as a register. mspdebug times the addressing mode that encodes it."""
    source, mode = opcode >> 8 & 15, opcode >> 4 & 3
    is_constant = opcode >= 0x4000 and (source == 3 or (source == 2 and mode >= 2))
    return [0, 2, 1, 1][mode] * is_constant


@pytest.mark.skipif(not shutil.which("mspdebug"), reason="mspdebug is not installed")
@pytest.mark.parametrize("name", ["field_multiply", "field_square", "field_subtract"])
def test_mspdebug_counts_the_same_cycles(firmware, name):
    program = firmware("p192-ladder-f2132")
    routines, a, b = Routines(program), BASE.x(), BASE.y()
    routines.prepare(name, a, b)
    ram, registers = routines.chip.read(0x200, 0x200), routines.chip.registers
    commands = ["simio add tracer t", f"prog {program.image.path}"]
    commands += [f"mw {0x200 + at} {ram[at : at + 32].hex(' ')}" for at in range(0, len(ram), 32)]
    commands += [f"set {index} {value}" for index, value in enumerate(registers)]
    commands += [f"setbreak {routines.halt}", "run", "simio info t"]
    output = subprocess.run(
        ["mspdebug", "-n", "sim", *commands], capture_output=True, encoding="ascii", check=True
    )
    chip, start, surplus = routines.chip, routines.chip.cycles, 0
    while (pc := chip.registers[0]) != routines.halt:
        surplus += mspdebug_surplus(int.from_bytes(chip.read(pc, 2), "little"))
        chip.run(1, max_cycles=1)
    assert int(re.search(r"MCLK:\s*(\d+)", output.stdout)[1]) == chip.cycles - start + surplus


@pytest.mark.long_but("p192-ladder-f2132", "p192-ladder-f233")
@pytest.mark.parametrize(
    "spec",
    [
        *VARIANTS,
        "p192-ladder-f233:formulas=hutter:hybrid=2:squaring=false",
        "p192-ladder-f233:optimise=O0",
        "p192-ladder-f233:compiler=gcc",
    ],
)
def test_every_scalar_gives_the_right_point_in_the_same_cycles(firmware, spec):
    program, chance, cycles = firmware(spec), random.Random(2), set()
    for scalar in [*EDGE_SCALARS, *(chance.randrange(1, ORDER) for _ in range(6))]:
        point = BASE * chance.randrange(1, ORDER)
        result, taken = program.run("scalar-mul", encode(scalar, point.x()))
        assert result == encode((point * scalar).x()), scalar
        cycles.add(taken)
    assert len(cycles) == 1


@pytest.mark.parametrize("chip", wisp_tables.MOST_CYCLES)
def test_the_ladder_beats_the_paper_within_the_wisps_free_memory(chip):
    figures = wisp_tables.measure(f"p192-ladder-{chip}")
    assert wisp_tables.is_within_limits(chip, figures), figures


def test_repeated_calls_in_one_window_give_the_same_point(tmp_path):
    sweep = {
        "variants": VARIANTS[1],
        "operations": "scalar-mul",
        "supply": "3 V",
        "frequency": "8 MHz",
        "calls": 3,
    }
    assert set(jouletune.sweep({"sweep": sweep}, out=tmp_path / "run").measurements["status"]) == {"ok"}


def test_sha1_of_every_length(firmware):
    program = firmware(VARIANTS[0])
    for length in range(56):
        message = random.Random(length).randbytes(length)
        assert program.run("sha1", message)[0] == hashlib.sha1(message).digest()


def test_xorshift_gives_marsaglias_sequence(firmware):
    """The seed of his paper, "Xorshift RNGs", and the outputs that every port of it prints."""
    result, _ = firmware(VARIANTS[0]).run("xorshift", struct.pack(">I", 2463534242))
    assert struct.unpack(">6I", result)[:3] == (723471715, 2497366906, 2064144800)


@pytest.mark.parametrize(
    ("operation", "given"),
    [
        ("scalar-mul", encode(0, BASE.x())),
        ("scalar-mul", encode(ORDER, BASE.x())),
        ("scalar-mul", encode(5, 0)),
        ("scalar-mul", encode(5, PRIME)),
        ("scalar-mul", encode(5)),
        ("sha1", bytes(56)),
        ("xorshift", bytes(4)),
    ],
)
def test_input_outside_the_domain_is_refused(firmware, operation, given):
    with pytest.raises(BenchError, match="status 2"):
        firmware(VARIANTS[0]).run(operation, given)


@pytest.mark.parametrize("operation", ["scalar-mul", "sha1", "xorshift"])
def test_the_check_notices_one_wrong_bit(firmware, operation):
    program = firmware(VARIANTS[1])
    given = program.variant.make_input(operation, b"seed")
    result, _ = program.run(operation, given)
    assert program.variant.check(operation, given, result)
    with pytest.raises(WrongResult):
        program.variant.check(operation, given, result[:-1] + bytes([result[-1] ^ 1]))


def test_one_sweep_spans_both_chips_and_solve_chooses_between_them(command_line, tmp_path):
    sweep = {"variants": VARIANTS, "operations": ["scalar-mul", "boot"], "repeats": 1}
    sweep |= {"supply": ["1.8 V", "3.3 V"], "frequency": ["1 MHz", "4 MHz", "16 MHz"]}
    table = jouletune.sweep({"sweep": sweep}, out=tmp_path / "run").measurements
    assert set(table["status"]) == {"ok"}
    rows = (
        table[table["operation"] == "scalar-mul"].set_index(["mcu", "supply_v", "frequency_hz"]).sort_index()
    )
    assert len(rows) == 10
    slow = rows.loc["msp430f2132", 3.3, 1e6]
    assert slow["energy_j"] == pytest.approx(3.3 * 387.5e-6 * slow["cycles"] / 1e6, rel=0.01)

    answer = command_line("solve", tmp_path / "run", "--deadline", "2 s")
    assert "p192-ladder-f233 at 1.8 V and 4 MHz" in answer.stdout
    assert "Unconfirmed for the msp430f233" in answer.stdout
