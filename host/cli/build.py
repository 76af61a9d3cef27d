"""`jouletune build`."""

from pathlib import Path
from typing import Any

import click

from .common import json_option, note, path_option, print_json
from .toolchain_options import toolchain_options


@click.command("build")
@click.argument("variant")
@path_option(
    "--out",
    "FILE",
    "The image to write: .elf, .hex (Intel HEX) or .txt (TI-TXT). Default: it stays in the cache.",
)
@toolchain_options
@json_option
def command(variant: str, out: Path | None, as_json: bool, **toolchain: Any) -> None:
    """Build a variant's image, and give its flash and RAM.

    VARIANT is a name from `jouletune variants` or a workload's folder, with any options after colons.

    \b
    Example:
      jouletune build secp160r1-mpy32:optimise=Os --out firmware.elf
    """
    from ..api.build import build

    image = build(variant, out, **toolchain)
    if image.warnings:
        note(image.warnings)
    if as_json:
        keys = ("variant", "path", "sha256", "flash_bytes", "ram_bytes", "compiler", "trigger")
        build_id = image.build_id and image.build_id.hex()
        print_json({key: getattr(image, key) for key in keys} | {"build_id": build_id})
    else:
        click.echo(f"{image.variant}: {image.flash_bytes:,} B of flash, {image.ram_bytes:,} B of static RAM")
        click.echo(f"Built by {image.compiler}: {image.path}")
