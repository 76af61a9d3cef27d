"""What AES, Grøstl and the binary ladder must all do."""

import struct

import pytest
from avr_boards import Ours

from jouletune.protocol.board import Command
from jouletune.toolchain import WrongResult

LEAN_AND_FAST = [
    ("avr-aes128:goal=low-ram", "avr-aes128"),
    ("avr-groestl256:goal=low-ram", "avr-groestl256"),
    ("avr-gf163", "avr-gf163:comb=plain"),
]
SPECS = [spec for pair in LEAN_AND_FAST for spec in pair]


@pytest.mark.long_but("avr-aes128", "avr-groestl256", "avr-gf163")
@pytest.mark.parametrize("spec", SPECS)
def test_the_same_instructions_run_whatever_the_secret(spec):
    board = Ours(spec)
    board.chip.start_path_hashes()
    for operation in board.variant.operations:
        inputs = [board.variant.make_input(operation, bytes([seed]) * 16) for seed in range(2)]
        inputs += [
            given for name, given in board.variant.self_tests(bytes(16)) if name == operation != "hash"
        ]
        cycles = {board.run(operation, given).cycles for given in inputs}
        paths = board.chip.take_path_hashes()
        assert (len(cycles), len(paths), len(set(paths))) == (1, len(inputs), 1)


@pytest.mark.parametrize("spec", SPECS)
def test_repeated_calls_give_the_same_result(spec):
    board = Ours(spec)
    for operation in board.variant.operations:
        assert board.run_seeded(operation, 1, calls=2).result == board.run_seeded(operation, 1).result


@pytest.mark.parametrize(("lean", "fast"), LEAN_AND_FAST)
def test_the_option_trades_ram_for_time(lean, fast):
    lean, fast = Ours(lean), Ours(fast)
    assert lean.image.ram_bytes < fast.image.ram_bytes
    for operation in lean.variant.operations:
        assert lean.run_seeded(operation, 1).cycles > fast.run_seeded(operation, 1).cycles


@pytest.mark.parametrize("spec", [lean for lean, _ in LEAN_AND_FAST])
def test_a_wrong_result_or_a_short_input_is_noticed(spec):
    board = Ours(spec)
    for name, given in board.variant.self_tests(bytes(16)):
        result = board.run(name, given).result
        board.variant.check(name, given, result)
        for wrong in bytes([result[0] ^ 1]) + result[1:], result[:-1]:
            with pytest.raises(WrongResult):
                board.variant.check(name, given, wrong)
        request = struct.pack("<BH", board.variant.operations[name].code, 1) + given[:-1]
        assert board.ask(Command.RUN, request).kind == 2
