import pytest
from codesign import MOST_CYCLES, run_ladder

import jouletune
from jouletune.resources import resource_folder
from jouletune.silicon.reader import Reader
from jouletune.silicon.tag_simulator import SimulatedTag
from jouletune.silicon.tags import find_tag
from jouletune.toolchain import WrongResult, build_image

pytest.importorskip("amaranth")

SIZE = 21
WRONG_DATA = b"\x6a\x80"


@pytest.fixture(scope="module")
def agreed_x(openssl, tmp_path_factory):
    """OpenSSL's Diffie-Hellman, which also finds the point's y."""
    if b"sect163r2" not in openssl("ecparam", "-list_curves"):
        pytest.skip("this openssl lacks binary curves")
    folder = tmp_path_factory.mktemp("keys")

    def derive(key, x):
        # SEC 1's ECPrivateKey, and a SubjectPublicKeyInfo with a compressed point.
        (folder / "own").write_bytes(bytes.fromhex(f"30230201010415{key:042x}a00706052b8104000f"))
        (folder / "peer").write_bytes(bytes.fromhex(f"302b301006072a8648ce3d020106052b8104000f03170002{x}"))
        files = ("-inkey", folder / "own", "-peerkey", folder / "peer")
        return int.from_bytes(openssl("pkeyutl", "-derive", "-keyform", "DER", "-peerform", "DER", *files))

    return derive


@pytest.mark.long_but("codesign-wide")
@pytest.mark.parametrize("name", MOST_CYCLES)
def test_a_partition_agrees_with_openssl_in_the_same_cycles_for_each_key(name, agreed_x, checker):
    multiply, counts = checker("avr-gf163")["multiply"], set()
    for key in (1, 0x3A5C96F0E1D2C3B4A5968778695A4B3C2D1E0F137):
        run = run_ladder(f"{name}:key={key:x}", key.to_bytes(SIZE))
        x, z = (int(run.record[part], 16) for part in ("proof_x", "proof_z"))
        assert z and x == multiply(agreed_x(key, run.record["challenge"]), z)
        counts.add(run.cycles)
    (cycles,) = counts
    assert 100_000 < cycles <= MOST_CYCLES[name]


@pytest.mark.parametrize("challenge", [bytes(SIZE), bytes(SIZE - 1) + b"\x08", b"\x01" * (SIZE - 1)])
def test_a_challenge_that_is_no_x_is_refused(challenge):
    variant = find_tag("codesign-wide")
    reader = Reader(SimulatedTag(variant, build_image(variant)))
    reader.request()
    reader.select()
    reader.activate()
    assert reader.command(bytes([0x00, 0x88, 3, 0x00, len(challenge), *challenge])) == WRONG_DATA


def test_the_check_refuses_a_wrong_proof_and_one_at_infinity():
    variant = find_tag("codesign-wide:key=1")
    given = variant.make_input("authenticate-ecc", b"")
    one = (1).to_bytes(SIZE, "little")
    variant.check("authenticate-ecc", given, given[5:-1] + one + b"\x90\x00")
    for proof in (one + one, bytes(2 * SIZE)):
        with pytest.raises(WrongResult):
            variant.check("authenticate-ecc", given, proof + b"\x90\x00")


@pytest.mark.long
def test_the_config_has_every_partition():
    points = jouletune.sweep(resource_folder("configs") / "codesign.toml", dry_run=True).points
    assert set(points["variant"]) >= set(MOST_CYCLES)
