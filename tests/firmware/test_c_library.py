"""The C library and C++ on each architecture and compiler, against Python's formatting and mathematics."""

import math
import struct
from pathlib import Path

import pytest

WORKLOADS = Path(__file__).parent / "workloads"
RUN, FAILED = 4, 6
WHOLE = [
    "atmega128:part=all",
    pytest.param("atmega128:part=all:compiler=gcc", marks=pytest.mark.long),
    pytest.param("msp430f5438a:part=all:compiler=gcc", marks=pytest.mark.long),
    pytest.param("msp430f5438a:part=all:mcu=stm32l476", marks=pytest.mark.long),
]
TEXT, MATHEMATICS = [*WHOLE, "msp430f5438a"], [*WHOLE, "msp430f5438a:part=mathematics"]


@pytest.fixture(scope="module")
def start(power_up):
    def started(folder, spec):
        board = power_up(spec, workloads=[WORKLOADS / folder])
        return board.ready(setting={"msp430f5438a": 244, "msp430f233": 1000}.get(board.variant.mcu, 1))

    return started


@pytest.fixture(
    scope="module", params=[*TEXT, pytest.param("msp430f233:compiler=gcc", marks=pytest.mark.long)]
)
def board(request, start):
    return start("c_library", f"library-{request.param}")


def test_integers_are_parsed_and_printed(board):
    assert board.run("integers", b" -2147483647ab") == b"-2147483647|80000001|ab  |-647"
    assert board.run("integers", b"0x12345") == b"74565|00012345|    |565"


@pytest.mark.parametrize("board", TEXT, indirect=True)
def test_reals_and_long_numbers_are_parsed_and_printed(board):
    for text in ("3.14159", "-0.001234", "1e-20", "1234.5", "0", "99.999"):
        value, wide = float(text), 2**62 + 12345
        expected = f"{value:.2f}|{value:.4e}|{value:g}|{wide // 7}"
        assert board.run("reals", f"{text} {wide}".encode()).decode() == expected


@pytest.mark.parametrize("board", MATHEMATICS, indirect=True)
def test_mathematics(board):
    for x in (0.015625, 0.75, 2, 10.5, 80.25):
        results = struct.unpack("<5f", board.run("mathematics", struct.pack("<f", x)))
        expected = [math.sqrt(x), math.sin(x), math.exp(x), math.log(x), math.floor(x)]
        assert results == pytest.approx(expected, rel=3e-7)


def test_the_heap_is_bounded_and_costs_each_job_the_same(board):
    half = board.variant.platform.last("heap_bytes") // 2
    cycles = []
    for _ in range(2):
        assert board.run("heap", b"%d" % (half - 8)) == b"ab"
        cycles.append(board.cycles)
        assert board.run("heap", b"%d" % (half + 8)) == b""
    assert cycles[0] == cycles[1]
    assert board.image.ram_bytes > 2 * half


@pytest.mark.parametrize("how", [b"assert", b"exit"])
def test_a_job_that_stops_fails_and_the_next_is_served(board, how):
    for _ in range(40):  # more often than a stack that was not emptied would bear
        assert (
            board.ask(RUN, struct.pack("<BH", board.variant.operations["stop"].code, 1) + how).kind == FAILED
        )
        assert not board.spans[-1].trigger
    assert board.run("stop", b"go on") == b""


@pytest.mark.long_but("msp430f5438a")
@pytest.mark.parametrize(
    "build",
    [
        "msp430f5438a",
        "atmega128:optimise=Oz",
        "atmega128:compiler=gcc:optimise=Oz",
        "atmega128:mcu=stm32l476:optimise=Oz",
    ],
)
def test_cpp(start, build):
    board = start("cpp", f"cpp-{build}")
    for _ in range(2):
        assert list(board.run("run", bytes([10, 20, 30]))) == [13, 24, 35]
