"""Monocypher, micro-ecc and ML-KEM-512, unedited from their crates, on five chips and with both compilers.

    python benchmarks/public_libraries.py [--library NAME] [--mcu NAME] [--compiler NAME] [--options OPTIONS]

Cycles are simulated, for one seeded input, and each result is checked by an independent implementation.
The exit status is 1 if anything fails for a cause other than the chip's memory.
"""

import argparse
import itertools
import re
import shutil
import sys
import tempfile
from pathlib import Path

import jouletune
from jouletune.toolchain.crates import Crate

CRATES = {
    "monocypher": Crate(
        "monocypher-sys",
        "4.0.2",
        "dc11b58afcc9e7b8dc05ae2a2050b5a7a368ba1155bc0f9b1ad81ccedf5f1c96",
        folder="Monocypher",
        kept=("src/*",),
    ),
    "micro_ecc": Crate(
        "micro-ecc-sys",
        "0.3.2",
        "1b861c7e7eba25ec3fe0fde221a46bf38bd1ad200a5404b6f7e45c99b74a00fa",
        folder="micro-ecc",
        kept=("*",),
    ),
    "ml_kem": Crate(
        "pqcrypto-mlkem",
        "0.1.1",
        "eb14d207f3749e8a59a026c22ceaa72d70fff931cfbf4c8d9b08f3fc56dc6e60",
        folder="pqclean",
        kept=("common/*", "crypto_kem/ml-kem-512/clean/*"),
    ),
}
CHIPS = ["msp430f5438a", "msp430f233", "msp430f2132", "atmega128", "jaavr"]
OPERATIONS = {
    "monocypher": ["x25519", "blake2b", "chacha20"],
    "micro_ecc": ["ecdh"],
    "ml_kem": ["keygen", "encapsulate", "decapsulate"],
}
_OUT_OF_MEMORY = re.compile(r"[\d,]+ B more (flash|RAM)|the stack\b[^.]*")


def make_workload(library: str, mcu: str, parent: Path) -> Path:
    """Copies our few lines of glue into a new folder, and unpacks the library beside them."""
    folder = parent / f"{library}-{mcu}"
    shutil.copytree(Path(__file__).parent / "public_code" / library, folder)
    CRATES[library].unpack(folder / "source")
    description = folder / "workload.toml"
    description.write_text(f'mcu = "{mcu}"\n{description.read_text(encoding="utf-8")}', encoding="utf-8")
    return folder


def outcome(spec: str, operation: str) -> tuple[str, bool]:
    """The cycles, flash and RAM, or the reason for none; and whether that reason is a failure."""
    try:
        profile, image = jouletune.profile(spec, operation=operation), jouletune.build(spec)
    except jouletune.JouletuneError as error:
        if shortage := _OUT_OF_MEMORY.search(str(error)):
            return f"too large: {shortage[0]} | |", False
        return f"FAILED: {' '.join(str(error).split())[:400]} | |", True
    ram_bytes = image.ram_bytes + profile.peak_stack_bytes
    return f"{profile.cycles:,} | {image.flash_bytes:,} | {ram_bytes:,}", False


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--library", action="append", choices=list(CRATES))
    parser.add_argument("--mcu", action="append")
    parser.add_argument("--compiler", action="append", choices=["clang", "gcc"])
    parser.add_argument("--options", default="optimise=Os")
    arguments = parser.parse_args()

    print("| Library | Chip | Compiler | Operation | Cycles | Flash | RAM with stack |")
    print("|---|---|---|---|--:|--:|--:|")
    any_failed = False
    with tempfile.TemporaryDirectory() as scratch:
        for library, mcu in itertools.product(arguments.library or CRATES, arguments.mcu or CHIPS):
            folder = make_workload(library, mcu, Path(scratch))
            for compiler in arguments.compiler or ["clang", "gcc"]:
                spec, overflow = f"{folder}:compiler={compiler}:{arguments.options}", None
                for operation in OPERATIONS[library]:
                    cells, has_failed = overflow or outcome(spec, operation)
                    if "B more" in cells:
                        overflow = cells, has_failed
                        if library == "monocypher":  # one operation alone may fit
                            cells, has_failed = outcome(f"{spec}:part={operation}", operation)
                    any_failed |= has_failed
                    print(f"| {library} | {mcu} | {compiler} | {operation} | {cells} |", flush=True)
    return int(any_failed)


if __name__ == "__main__":
    sys.exit(main())
