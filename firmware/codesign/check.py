"""The reader's challenges, and verdicts on the tag's projective proofs by shared/gf163/check.py."""

from collections.abc import Mapping
from typing import Any

from key import CURVE, key_of

SIZE = CURVE["SIZE"]
SUCCESS = b"\x90\x00"


def _x_of(given: bytes) -> int:
    return int.from_bytes(given[5:-1], "little")


def make_input(operation: str, seed: bytes, options: Mapping[str, Any]) -> bytes:
    x = CURVE["make_input"](operation, seed, options)[SIZE : 2 * SIZE]
    return bytes([0x00, 0x88, 3, 0x00, SIZE, *x, 0x00])


def check(operation: str, given: bytes, result: bytes, options: Mapping[str, Any]) -> dict[str, str]:
    if result[2 * SIZE :] != SUCCESS:
        raise ValueError("it is not X, Z and the status of success")
    x, z = (int.from_bytes(result[start : start + SIZE], "little") for start in (0, SIZE))
    expected, _ = CURVE["multiple"](key_of(options), CURVE["point_at"](_x_of(given)))
    if z == 0 or z >> 163 or x != CURVE["multiply"](expected, z):
        raise ValueError("X / Z is not the x of the key times the challenge")
    numbers = {"challenge": _x_of(given), "proof_x": x, "proof_z": z, "qx": expected}
    return {name: number.to_bytes(SIZE).hex() for name, number in numbers.items()}
