"""The tuned variants as a host sees them, against the `ecdsa` package and RFC 6979."""

import hashlib
import itertools
import struct

import ecdsa
import pytest
from ecdsa.ellipticcurve import PointJacobi
from tuned_cycles import LIMITS
from tuned_paths import VARIANTS, paths_taken

from .conftest import CURVES

RUN, FAILED = 4, 6
REFUSAL_CYCLES = 20_000

# RFC 6979, appendix A.2.5: P-256 with SHA-256.
RFC_KEY = "C9AFA9D845BA75166B5C215767B1D6934E50C3DB36E89B127B8A622B120F6721"
RFC_SIGNATURES = {
    b"sample": "EFD48B2AACB6A8FD1140DD9CD45E81D69D2C877B56AAF991C34D0EA84EAF3716"
    "F7CB1C942D657C41D436C7A1B6E29F65F3E900DBB9AFF4064DC4AB2F843ACDA8",
    b"test": "F1ABB023518351CD71D881567B1EA663ED3EFCF6C5132B354F28D3B0B7D38367"
    "019F4113742A2B14BD25926B49C649155F267E60D3814B4C0CC84250E46F0083",
}


class Signer:
    def __init__(self, board):
        self.board, self.curve = board.ready(), CURVES[board.variant.curve]
        self.p, self.n, self.g = int(self.curve.curve.p()), int(self.curve.order), self.curve.generator
        self.field_bytes, self.scalar_bytes = self.p.bit_length() // 8, self.curve.baselen

    def sign(self, d, digest):
        result = self.board.run("sign", d.to_bytes(self.scalar_bytes) + digest)
        return int.from_bytes(result[: self.scalar_bytes]), int.from_bytes(result[self.scalar_bytes :])

    def nonce(self, d, z):
        r, s = self.sign(d, z.to_bytes(self.field_bytes))
        return (z + r * d) * pow(s, -1, self.n) % self.n

    def accepts(self, x, y, z, r, s):
        """The firmware's verdict, once the `ecdsa` package has agreed."""
        sizes = [self.field_bytes] * 3 + [self.scalar_bytes] * 2
        given = b"".join(map(int.to_bytes, map(int, (x, y, z, r, s)), sizes))
        result = self.board.run("verify", given)
        self.board.variant.check("verify", given, result)
        return result == b"\1"

    def point_from(self, least_x):
        for x in itertools.count(least_x):
            square = (x**3 - 3 * x + int(self.curve.curve.b())) % self.p
            if pow(y := pow(square, (self.p + 1) // 4, self.p), 2, self.p) == square:
                return PointJacobi(self.curve.curve, x, y, 1, self.n)
        return None

    def key_for(self, total, z, r, s):
        """The public key with which verification arrives at the point `total`."""
        key = (s * total + (-z % self.n) * self.g) * pow(r, -1, self.n)
        return key.x(), key.y()


@pytest.fixture
def signer(power_up, curve):
    return Signer(power_up(f"{curve}-mpy32-tuned"))


@pytest.mark.long_but("secp160r1-mpy32-tuned-clang", "nistp256-mpy32-tuned-clang")
@pytest.mark.parametrize("compiler", ["clang", "gcc"])
@pytest.mark.parametrize("name", VARIANTS)
def test_defaults_are_right_take_one_path_and_meet_the_limits(power_up, name, compiler):
    board = power_up(f"{name}:compiler={compiler}")
    paths = paths_taken(board, keys=3)
    assert [len(found) for found in paths.values()] == [1, 1]
    assert paths["sign"].pop()[1] <= LIMITS[name]["sign"]
    assert 0 < board.cycles <= LIMITS[name]["verify"]


@pytest.mark.long
@pytest.mark.parametrize(
    "options", ["optimise=O0:comb=8", "optimise=O3:nonce=rfc6979:compiler=gcc", "optimise=Os:run_from=ram"]
)
def test_other_options_are_right_and_take_one_path(power_up, options):
    board = power_up(f"secp160r1-mpy32-tuned:{options}")
    assert [len(found) for found in paths_taken(board, keys=4).values()] == [1, 1]
    assert (board.ram_cycles > 0.9 * board.cycles) == ("run_from=ram" in options)


def test_keys_and_nonces_are_the_documented_hash(signer):
    def derived(message):
        blocks = range(2 if signer.field_bytes == 32 else 1)
        wide = int.from_bytes(b"".join(hashlib.sha256(message + bytes([i])).digest() for i in blocks))
        return wide * pow(2, -300 if signer.field_bytes == 32 else -210, signer.n) % signer.n

    for seed in (bytes(16), bytes(range(16))):
        signer.board.ready(seed)
        assert int.from_bytes(signer.board.run("keygen")[: signer.scalar_bytes]) == derived(seed)
        for d, z in itertools.product([1, signer.n - 2], [0, 2**159]):
            message = d.to_bytes(signer.scalar_bytes) + z.to_bytes(signer.field_bytes) + seed
            assert signer.nonce(d, z) == derived(message)


def test_rfc6979_vectors(power_up):
    board = power_up("nistp256-mpy32-tuned:nonce=rfc6979").ready()
    for message, signature in RFC_SIGNATURES.items():
        given = bytes.fromhex(RFC_KEY) + hashlib.sha256(message).digest()
        assert board.run("sign", given) == bytes.fromhex(signature)


@pytest.mark.long_but("nistp256")
def test_rfc6979_takes_one_path_whichever_candidate_is_in_range(power_up, curve, monkeypatch):
    signer = Signer(power_up(f"{curve}-mpy32-tuned:nonce=rfc6979"))
    signer.board.chip.start_path_hashes()
    d = int(RFC_KEY, 16) % signer.n
    key = ecdsa.SigningKey.from_secret_exponent(d, signer.curve, hashlib.sha256)
    # With this key, P-256 rejects its first candidate for "wv[vnX". That is from C2SP's CCTV test vectors.
    digests = [hashlib.sha256(text).digest() for text in (b"wv[vnX", b"a", b"b", b"c")] + [b"\xff" * 32]
    conversions, convert = [], ecdsa.rfc6979.bits2int
    monkeypatch.setattr(ecdsa.rfc6979, "bits2int", lambda *given: conversions.append(0) or convert(*given))
    tries = set()
    for digest in (digest[: signer.field_bytes] for digest in digests):
        conversions.clear()
        assert signer.sign(d, digest) == key.sign_digest_deterministic(digest, sigencode=lambda *rs: rs[:2])
        tries.add(len(conversions))
    assert len(tries) > 1
    assert len(set(signer.board.chip.take_path_hashes())) == 1


def test_a_private_key_out_of_range_signs_nothing(signer):
    for d in (0, signer.n, 256**signer.scalar_bytes - 1):
        given = d.to_bytes(signer.scalar_bytes) + b"\1" * signer.field_bytes
        code = signer.board.variant.operations["sign"].code
        assert signer.board.ask(RUN, struct.pack("<BH", code, 1) + given).kind == FAILED


def test_verification_refuses_bad_numbers_before_any_multiple(signer):
    p, n, q = signer.p, signer.n, signer.point_from(1)
    # With a zero digest and r = s, verification arrives at the key itself.
    good = {"x": q.x(), "y": q.y(), "z": 0, "r": q.x(), "s": q.x()}
    assert signer.accepts(**good)
    scalars = [{name: value} for name in "rs" for value in (0, n, n + q.x(), 256**signer.scalar_bytes - 1)]
    keys = [{"x": q.x() + p}, {"y": q.y() ^ 1}, {"y": p}, {"x": 0, "y": 0}, {"x": p, "y": p}]
    for change in scalars + keys:
        assert not signer.accepts(**good | change), change
        assert signer.board.cycles < REFUSAL_CYCLES, change


def test_verification_refuses_any_spoiled_number(signer):
    q, z = 77 * signer.g, 2**150 + 3
    r, s = signer.sign(77, z.to_bytes(signer.field_bytes))
    good = {"x": q.x(), "y": q.y(), "z": z, "r": r, "s": s}
    assert signer.accepts(**good)
    assert signer.accepts(**good | {"s": signer.n - s})
    for change in ({"y": signer.p - q.y()}, {"z": z ^ 1}, {"r": r ^ 1}, {"s": s ^ 2**100}):
        assert not signer.accepts(**good | change), change


def test_verification_of_sums_that_double_or_vanish(signer):
    g, n = signer.g, signer.n
    r = int((2 * g).x()) % n
    assert signer.accepts(g.x(), g.y(), r, r, r)
    given = b"".join(int(value).to_bytes(signer.field_bytes) for value in (g.x(), signer.p - g.y(), r))
    assert signer.board.run("verify", given + r.to_bytes(signer.scalar_bytes) * 2) == b"\0"


def test_verification_compares_x_modulo_the_order_and_not_the_prime(signer):
    p, n = signer.p, signer.n
    total = signer.point_from(n + 1 if p > n else 1)
    r = int(total.x()) - n if p > n else int(total.x()) + p
    assert signer.accepts(*signer.key_for(total, 5, r, 7), 5, r, 7) == (p > n)
    if p > n:
        total = signer.point_from(1)
        for r in (int(total.x()) + p - n, int(total.x()) + 2**256 - n):
            assert not signer.accepts(*signer.key_for(total, 5, r, 7), 5, r, 7)
