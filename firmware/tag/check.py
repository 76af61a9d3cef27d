"""The reader's commands, and verdicts on the tag's responses by the checks in shared/."""

import hashlib
import runpy
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ecdsa import SECP160r1
from ecdsa.ellipticcurve import PointJacobi
from keys import AES_KEY, ECC_KEY, GROESTL_KEY

_SHARED = Path(__file__).parents[1] / "shared"
encrypt = runpy.run_path(str(_SHARED / "aes" / "check.py"))["encrypt"]
groestl256 = runpy.run_path(str(_SHARED / "groestl" / "check.py"))["groestl256"]

ALGORITHMS = {"authenticate-aes": 1, "authenticate-groestl": 2, "authenticate-ecc": 3}
SUCCESS = b"\x90\x00"


def make_input(operation: str, seed: bytes, options: Mapping[str, Any]) -> bytes:
    if operation == "select":
        return b""
    challenge = hashlib.shake_128(b"challenge" + seed).digest(16)
    if operation == "authenticate-ecc":
        point = int.from_bytes(challenge) * SECP160r1.generator
        challenge = b"".join(int(each).to_bytes(20, "little") for each in (point.x(), point.y()))
    return bytes([0x00, 0x88, ALGORITHMS[operation], 0x00, len(challenge), *challenge, 0x00])


def _proof(operation: str, challenge: bytes) -> bytes:
    if operation == "authenticate-aes":
        return bytes(encrypt(AES_KEY, challenge))
    if operation == "authenticate-groestl":
        return bytes(groestl256(GROESTL_KEY + challenge))
    x, y = (int.from_bytes(half, "little") for half in (challenge[:20], challenge[20:]))
    return int((ECC_KEY * PointJacobi(SECP160r1.curve, x, y, 1)).x()).to_bytes(20, "little")


def check(operation: str, given: bytes, result: bytes, options: Mapping[str, Any]) -> dict[str, str]:
    if operation == "select":
        if result != bytes.fromhex(str(options["uid"])):
            raise ValueError("it is not the tag's identifier")
        return {"uid": result.hex()}
    challenge = given[5:-1]
    if result != _proof(operation, challenge) + SUCCESS:
        raise ValueError("it is not the proof of the tag's key")
    return {"challenge": challenge.hex(), "proof": result[:-2].hex()}
