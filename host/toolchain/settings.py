"""The `[toolchain]` table of a config."""

import re
from typing import Literal

from pydantic import field_validator

from ..settings import FilePath, Settings, validate


class ToolchainSettings(Settings):
    compiler: Literal["clang", "gcc"] = "clang"
    """For variants that name no compiler themselves."""
    gcc: FilePath | None = None
    """The program, its `bin` folder, or the folder above that. By default it is looked for on PATH."""
    relic: FilePath | None = None
    """A checkout of RELIC, in place of the pinned release."""
    trigger: str | None = None
    """A pin such as P4.0. By default, the platform's own."""

    @field_validator("trigger")
    @classmethod
    def _name_a_pin(cls, written: str | None) -> str | None:
        if written is None:
            return None
        port, bit = split_pin(written)
        return f"P{port}.{bit}"


def split_pin(written: str) -> tuple[str, int]:
    """The port and the bit of a pin such as P4.0, P0.13 or PB13."""
    pin = re.fullmatch(r"P([1-9]?[0-9](?=\.)|[A-Z])\.?([12]?[0-9]|3[01])", written.strip().upper())
    if pin is None:
        raise ValueError(f"'{written}' is not a pin. Write it like \"P4.0\".")
    return pin[1], int(pin[2])


def given_settings(**arguments: object) -> ToolchainSettings:
    """Makes the settings from a function's arguments, of which None means the default."""
    return validate(ToolchainSettings, {k: v for k, v in arguments.items() if v is not None}, "toolchain")
