"""The paper's four variants, run as built."""

import hashlib
import struct

import ecdsa
import pytest

from jouletune.toolchain import WrongResult, find_variant

SEED, RUN = 3, 4
CURVES = {"secp160r1": ecdsa.SECP160r1, "nistp256": ecdsa.NIST256p}

# Table 3 of Mane and Schaumont: keygen, sign, verify.
PAPER = {
    "secp160r1-software": (19_343_970, 19_141_737, 57_621_281),
    "secp160r1-mpy32": (1_796_499, 2_372_103, 5_748_345),
    "nistp256-software": (124_427_469, 124_942_312, 346_290_644),
    "nistp256-mpy32": (5_225_820, 6_408_792, 15_584_937),
}


@pytest.fixture(scope="module", params=["secp160r1-mpy32", "nistp256-mpy32"])
def board(request, power_up):
    return power_up(request.param).ready()


@pytest.mark.long_but(
    "secp160r1-software-clang", "secp160r1-mpy32-clang", "nistp256-software-clang", "nistp256-mpy32-clang"
)
@pytest.mark.parametrize(
    ("name", "compiler"),
    [*((name, "clang") for name in PAPER), ("secp160r1-software", "gcc"), ("nistp256-mpy32", "gcc")],
)
def test_results_are_right_and_no_slower_than_the_paper(power_up, name, compiler):
    board = power_up(f"{name}:compiler={compiler}").ready()
    for operation, published in zip(["keygen", "sign", "verify"], PAPER[name], strict=True):
        board.checked(operation)
        assert 0.1 * published < board.cycles <= 1.15 * published
    ((operation, spoiled),) = board.variant.self_tests(b"seed")
    assert board.run(operation, spoiled) == b"\x00"
    assert board.chip.take_warnings() == []
    assert board.image.warnings == ""


def test_the_record_of_a_signature_verifies_on_its_own(board):
    record = board.checked("sign")
    key = ecdsa.VerifyingKey.from_string(bytes.fromhex(record["qx"] + record["qy"]), CURVES[record["curve"]])
    assert key.verify_digest(bytes.fromhex(record["r"] + record["s"]), bytes.fromhex(record["digest"]))


def test_a_run_depends_on_the_seed_and_input_and_on_nothing_earlier(board):
    first = board.checked("sign"), board.cycles
    board.checked("verify")
    board.checked("keygen")
    board.set_clock(3, 762)
    assert (board.checked("sign"), board.cycles) == first
    assert board.checked("sign", b"other key and digest")["r"] != first[0]["r"]
    key = board.checked("keygen")
    board.ask(SEED, b"another seed 123")
    assert board.checked("sign")["r"] != first[0]["r"]
    assert board.checked("keygen") != key
    board.ready()


def test_verify_refuses_what_is_out_of_range_or_off_the_curve(board):
    curve = CURVES[board.variant.curve]
    good = board.checked("verify")
    assert good["valid"] == "true"
    order, prime = int(curve.order), int(curve.curve.p())
    number = {name: int(good[name], 16) for name in ("qx", "qy", "digest", "r", "s")}
    changes = [{name: value ^ 1} for name, value in number.items()]
    changes += [{name: value} for name in "rs" for value in (0, order, order + 1)]
    changes += [{"qx": 0, "qy": 0}, {"qx": prime}, {"qy": prime - number["qy"]}]
    for change in changes:
        given = b"".join(value.to_bytes(len(good[name]) // 2) for name, value in (number | change).items())
        assert board.variant.check("verify", given, board.run("verify", given))["valid"] == "false"


def test_extreme_keys_and_digests_sign_and_verify(board):
    curve = CURVES[board.variant.curve]
    digest_bytes = len(board.variant.make_input("sign", b"")) - curve.baselen
    for d, fill in [(1, 0x00), (2, 0xFF), (int(curve.order) - 1, 0x80)]:
        given = d.to_bytes(curve.baselen) + bytes([fill]) * digest_bytes
        record = board.variant.check("sign", given, board.run("sign", given))
        signed = bytes.fromhex("".join(record[name] for name in ("qx", "qy", "digest", "r", "s")))
        assert board.run("verify", signed) == b"\x01"


@pytest.mark.parametrize(("code", "length"), [(0, 1), (1, 10), (2, 0), (3, 0)])
def test_a_wrong_length_or_operation_is_refused(board, code, length):
    assert board.ask(RUN, struct.pack("<BH", code, 1) + bytes(length)).kind == 2


def test_the_field_code_can_run_from_ram(power_up):
    board = power_up("secp160r1-mpy32:optimise=Os:run_from=ram").ready()
    board.checked("sign")
    assert board.ram_cycles > board.cycles / 2


def test_the_check_catches_wrong_results():
    variant, key = find_variant("nistp256-mpy32"), ecdsa.SigningKey.from_secret_exponent(7, ecdsa.NIST256p)
    pair, digest = key.to_string() + key.verifying_key.to_string(), hashlib.sha256(b"").digest()
    ((_, spoiled),) = variant.self_tests(b"seed")
    right = [
        ("keygen", b"", pair),
        ("sign", key.to_string() + digest, key.sign_digest_deterministic(digest, hashlib.sha256)),
        ("verify", variant.make_input("verify", b"seed"), b"\x01"),
        ("verify", spoiled, b"\x00"),
    ]
    for operation, given, result in right:
        assert variant.check(operation, given, result)["curve"] == "nistp256"
        for wrong in (result[:-1] + bytes([result[-1] ^ 1]), result[:-1], result + b"\x00"):
            with pytest.raises(WrongResult):
                variant.check(operation, given, wrong)
