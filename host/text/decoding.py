"""Bytes to text, for files whose encoding nobody wrote down."""

import re
from typing import NamedTuple

from charset_normalizer import CharsetMatch, from_bytes

# Latin-1 has a meaning for every byte, so a file in a code page other than Windows-1252 keeps its numbers.
_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252", "latin_1"]
_CONTROL = re.compile(r"[\x01-\x08\x0e-\x19]")


class Decoded(NamedTuple):
    text: str  # with \n for every kind of line end
    encoding: str


def decode(content: bytes) -> Decoded | None:
    """Reads bytes as text. None if they are binary data."""
    matches = from_bytes(content, cp_isolation=_ENCODINGS, threshold=100, preemptive_behaviour=False)
    match = max(matches, key=_plainness, default=None)
    if match is None or ("\0" in str(match) and _CONTROL.search(str(match), 0, 4096)):
        return None
    text = str(match).replace("\r\n", "\n").replace("\r", "\n")
    return Decoded(text, "utf_8_sig" if match.encoding == "utf_8" and match.bom else match.encoding)


def _plainness(match: CharsetMatch) -> tuple[float, bool]:
    """Ranks a match by its share of ASCII. The library's rank, for prose, can misread UTF-8's `μA`."""
    plain = str(match).encode("ascii", "ignore").replace(b"\0", b"")
    return len(plain) / max(len(str(match)), 1), match.encoding != "latin_1"
