"""Writes the tag's key. The default is an example that anyone can read, so a real tag needs its own."""

import hashlib
import re
import runpy
from collections.abc import Mapping
from pathlib import Path
from typing import Any

CURVE = runpy.run_path(str(Path(__file__).parents[1] / "shared" / "gf163" / "check.py"))


def key_of(options: Mapping[str, Any]) -> int:
    text = str(options["key"])
    if text == "example":
        return int(int.from_bytes(hashlib.shake_128(b"example B-163 key").digest(32)) % CURVE["ORDER"])
    if not re.fullmatch(r"[0-9A-Fa-f]+", text) or not 0 < int(text, 16) < CURVE["ORDER"]:
        raise SystemExit(f"The option key cannot be '{text}'. Give 1 to n - 1 in hexadecimal.")
    return int(text, 16)


def generate(options: Mapping[str, Any]) -> str:
    return f"#define KEY {{{', '.join(map(hex, CURVE['pack'](key_of(options))))}}}\n"
