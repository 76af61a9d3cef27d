"""RELIC's further curves, its options, and what is refused."""

import shutil

import ecdsa
import pytest

import jouletune
from jouletune import InputError
from jouletune.resources import resource_folder

CURVES = {
    "secp192r1": ecdsa.NIST192p,
    "secp224r1": ecdsa.NIST224p,
    "secp256k1": ecdsa.SECP256k1,
    "secp384r1": ecdsa.NIST384p,
}


def exercise(board, curve):
    """Runs every operation, and verifies the signature apart from the workload's own check."""
    board.checked("keygen")
    record = board.checked("sign")
    key = ecdsa.VerifyingKey.from_string(bytes.fromhex(record["qx"] + record["qy"]), curve)
    assert key.verify_digest(bytes.fromhex(record["r"] + record["s"]), bytes.fromhex(record["digest"]))
    assert board.checked("verify")["valid"] == "true"
    ((operation, spoiled),) = board.variant.self_tests(b"seed")
    assert board.run(operation, spoiled) == b"\x00"
    assert (board.chip.take_warnings(), board.image.warnings) == ([], "")


def with_curve(folder, name):
    """A copy of the workload whose table has this curve alone."""
    for part in ("relic_ecdsa", "shared"):
        shutil.copytree(resource_folder("firmware") / part, folder / part)
    file = folder / "relic_ecdsa" / "workload.toml"
    kept = [line for line in file.read_text(encoding="utf-8").splitlines() if "security_bits" not in line]
    kept.insert(kept.index("[variants]") + 1, f'{name} = {{ curve = "{name}", security_bits = 128 }}')
    file.write_text("\n".join(kept), encoding="utf-8")
    return [file.parent]


@pytest.mark.long_but("secp256k1-mpy32")
@pytest.mark.parametrize("multiplier", ["software", "mpy32"])
@pytest.mark.parametrize("curve", CURVES)
def test_each_curve_signs_and_verifies(power_up, curve, multiplier):
    exercise(power_up(f"{curve}-{multiplier}").ready(), CURVES[curve])


@pytest.mark.long_but("secp160r1-mpy32-curve1")
@pytest.mark.parametrize(
    ("name", "curve"),
    [
        ("secp160r1-software", ecdsa.SECP160r1),
        ("secp160r1-mpy32", ecdsa.SECP160r1),
        ("nistp256-mpy32", ecdsa.NIST256p),
    ],
)
def test_relics_own_arithmetic_is_right(power_up, name, curve):
    exercise(power_up(f"{name}:arithmetic=relic").ready(), curve)


def test_relics_own_arithmetic_has_none_of_our_routines():
    def functions(spec):
        return set(jouletune.profile(spec, operation="sign").functions["function"])

    assert "divide_32_by_16" in functions("secp160r1-mpy32")
    own = functions("secp160r1-mpy32:arithmetic=relic")
    assert {"bn_gcd_ext_basic", "fp_rdcs_low"} <= own
    assert not own & {"divide_32_by_16", "invert", "fp_addm_low"}


@pytest.mark.long
def test_depth_speeds_signing_and_width_verifying(power_up):
    def cycles(spec):
        board = power_up(spec).ready()
        return [board.checked(operation) and board.cycles for operation in ("sign", "verify")]

    sign, verify = cycles("nistp256-mpy32")
    assert cycles("nistp256-mpy32:depth=5")[0] < 0.8 * sign
    wider = cycles("nistp256-mpy32:width=4")
    assert wider[0] == sign
    assert wider[1] < verify


@pytest.mark.long
def test_a_further_curve_is_one_entry(power_up, tmp_path):
    """Its prime is dense, so it needs another reduction than any curve of the table."""
    board = power_up("brainpoolp256r1-mpy32", workloads=with_curve(tmp_path, "brainpoolp256r1"))
    exercise(board.ready(), ecdsa.BRAINPOOLP256r1)


@pytest.mark.parametrize(
    ("curve", "reason"), [("secp192k1", "ecdsa package.* has no curve"), ("secp128r1", "RELIC has no curve")]
)
def test_a_curve_that_cannot_be_built_gets_one_line(tmp_path, curve, reason):
    with pytest.raises(InputError, match=rf"^{curve}-mpy32 cannot be built: .*{reason} {curve}\..*\Z"):
        jouletune.build(f"{curve}-mpy32", workloads=with_curve(tmp_path, curve))


@pytest.mark.parametrize(
    ("option", "reason"), [("width=7", "Choose from: 2, 3, 4, 5, 6"), ("depth=7", "B of RAM.*Use depth=6")]
)
def test_an_option_that_cannot_be_built_gets_one_line(option, reason):
    with pytest.raises(InputError, match=rf"^.*{reason}.*\Z"):
        jouletune.build(f"nistp256-mpy32:{option}")
