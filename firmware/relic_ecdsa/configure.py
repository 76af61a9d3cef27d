"""Fills in RELIC's relic_conf.h.in, which is all that its CMake build is needed for."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from curve_facts import Curve, read_curve

SWITCHED_ON = ["STRIP", "QUIET", "FP_PMERS", "EP_MIXED", "EP_PRECO"]
MODULES = ["BN", "FP", "EP", "EC", "MD", "CP"]

SETTINGS: dict[str, object] = {
    "ARITH": "EASY",
    "ALLOC": "AUTO",
    "RAND": "CALL",
    "MD_MAP": "SH256",
    "EC_CUR": "PRIME",
    # Integers modulo the curve's order.
    "BN_MAGNI": "DOUBLE",
    "BN_MUL": "COMBA",
    "BN_SQR": "MULTP",
    "BN_MOD": "BASIC",
    "BN_MXP": "BASIC",
    "BN_GCD": "BASIC",
    "BN_GEN": "BASIC",
    # The field.
    "FP_MUL": "COMBA",
    "FP_SQR": "COMBA",
    "FP_INV": "LOWER",
    "FP_SMB": "BASIC",
    "FP_EXP": "BASIC",
    "FP_WIDTH": 2,
    # The curve: Jacobian coordinates, a windowed NAF, and a comb for the generator.
    "EP_ADD": "JACOB",
    "EP_MUL": "LWNAF",
    "EP_FIX": "COMBS",
    "EP_SIM": "INTER",
}

# Parts of RELIC that are not built still have to get through the preprocessor.
UNUSED = {"FB_POLYN": 163, "FB_WIDTH": 2, "EB_DEPTH": 2, "EB_WIDTH": 2, "ED_DEPTH": 2, "ED_WIDTH": 2}

RAM_BYTES = 16_384  # the MSP430F5438A's
LEAST_OTHER_RAM_BYTES = 1_000


def check_comb_fits(curve: Curve, depth: int) -> None:
    """The linker sees only a point's three coordinates and flag. RELIC puts two more on the stack."""
    point_bytes = 5 * 2 * -(-curve.bits // 16) + 2
    deepest = ((RAM_BYTES - LEAST_OTHER_RAM_BYTES) // point_bytes).bit_length() - 1
    if depth > deepest:
        needed = LEAST_OTHER_RAM_BYTES + (point_bytes << depth)
        raise NotImplementedError(
            f"making its comb takes over {needed:,} B of RAM, and the chip has {RAM_BYTES:,}. "
            f"Use depth={deepest} or less."
        )


def generate(options: Mapping[str, Any], template: Path, relic_sources: Path) -> str:
    curve = read_curve(options, relic_sources)
    if options["mcu"] == "msp430f5438a":  # on another chip, the simulator reports the stack's overflow
        check_comb_fits(curve, options["depth"])
    digit_bits = options["digit_bits"]
    chosen = {
        "WSIZE": digit_bits,
        "ALIGN": digit_bits // 8,
        "ARCH": "ARM" if digit_bits == 32 else "MSP",
        "FP_PRIME": curve.bits,
        "BN_PRECI": -(-curve.order.bit_length() // digit_bits) * digit_bits,
        "FP_ADD": "BASIC" if options["arithmetic"] == "relic" else "INTEG",  # BASIC as in its MSP430 presets
        # On 32-bit digits, RELIC's C for a sparse prime is slower than Montgomery's reduction.
        "FP_RDC": "QUICK" if curve.is_sparse and digit_bits == 16 else "MONTY",
        "EP_WIDTH": options["width"],
        "EP_DEPTH": options["depth"],
    }
    values = UNUSED | SETTINGS | chosen
    kind = "EP_ENDOM" if curve.has_endomorphism else "EP_PLAIN"
    defined = {*SWITCHED_ON, kind, *(f"WITH_{module}" for module in MODULES), *values}
    text = re.sub(
        r"#cmakedefine (\w+)(.*)",
        lambda line: f"#define {line[1]}{line[2]}" if line[1] in defined else "",
        template.read_text(encoding="utf-8"),
    )
    return re.sub(r"@(\w+)@", lambda name: str(values.get(name[1], 0)), text)
