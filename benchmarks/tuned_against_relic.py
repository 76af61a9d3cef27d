"""A P-256 signature on the MSP430F5438A's multiplier: the tuned code against RELIC, at equal flash.

    python benchmarks/tuned_against_relic.py [--compilers clang gcc] [--keys 10]

RELIC is built with each compiler, optimisation level and arithmetic, and the deepest comb that RAM holds.
The NAF's width does not touch signing, so it is the least. The fastest build of each arithmetic is then set
beside the fastest tuned build that takes no more flash. Cycles are means over seeded keys, all checked.
"""

import argparse
import itertools
import sys
from dataclasses import dataclass

import jouletune

RELIC = "nistp256-mpy32:depth=6:width=2"
TUNED = "nistp256-mpy32-tuned"
LEVELS = ("Os", "O2", "O3")
COMBS = (8, 32, 128, 256, 512, 1024)


@dataclass(frozen=True)
class Signer:
    spec: str
    cycles: int
    flash_bytes: int
    ram_bytes: int
    stack_bytes: int


def measure(spec: str, keys: int) -> Signer:
    """Profiles one build's signing, and prints its row."""
    profile = jouletune.profile(spec, operation="sign", repeats=keys)
    if profile.warnings:
        sys.exit(f"{spec}: {' '.join(profile.warnings)}")
    image = jouletune.build(spec)
    cycles = round(profile.cycles / profile.windows)
    figures = (cycles, image.flash_bytes, image.ram_bytes, profile.peak_stack_bytes)
    print(f"| `{spec}` | {' | '.join(f'{figure:,}' for figure in figures)} |", flush=True)
    return Signer(spec, *figures)


def fastest(signers: list[Signer]) -> Signer:
    return min(signers, key=lambda signer: signer.cycles)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--compilers", nargs="+", choices=["clang", "gcc"], default=["clang"])
    parser.add_argument("--keys", type=int, default=10)
    arguments = parser.parse_args()

    print("| Variant | Cycles to sign | Flash, B | Static RAM, B | Stack, B |\n|---|--:|--:|--:|--:|")
    tuned = [measure(f"{TUNED}:comb={comb}", arguments.keys) for comb in COMBS]
    verdicts = []
    for arithmetic in ("jouletune", "relic"):
        specs = [
            f"{RELIC}:arithmetic={arithmetic}:compiler={compiler}:optimise={level}"
            for compiler, level in itertools.product(arguments.compilers, LEVELS)
        ]
        relic = fastest([measure(spec, arguments.keys) for spec in specs])
        rival = fastest([signer for signer in tuned if signer.flash_bytes <= relic.flash_bytes])
        verdicts.append(f"{rival.spec} takes {relic.cycles / rival.cycles:.2f} times fewer than {relic.spec}")
    print("", *verdicts, sep="\n")


if __name__ == "__main__":
    main()
