"""Flashing a Cortex-M through pyOCD, with an ST-LINK or any other probe that it knows."""

import re
from pathlib import Path
from typing import Annotated, Self

from pydantic import Field, model_validator

from ...errors import BenchError
from ...toolchain import Image
from ...toolchain.text_images import write_intel_hex
from ...toolchain.user_programs import last_lines
from .context import OptionalAddress
from .programmers import ProgrammerSettings, ToolPath

_FILE = "image.hex"
_MATCHED = re.compile(r"All (\d+) bytes match")
_STM32L4_DBGMCU_CR = 0xE0042004


class PyocdSettings(ProgrammerSettings):
    target: Annotated[str, Field(min_length=1)] = "stm32l475xg"
    """pyOCD's name for the chip. It knows no STM32L476 without a pack, but the L475 has the same flash."""
    serial_number: OptionalAddress = None
    debug_register: Annotated[int, Field(gt=0, lt=2**32)] | None = None
    """Cleared after flashing. pyOCD sets bits in an STM32's DBGMCU_CR that keep its clocks on in sleep."""
    program: ToolPath = "pyocd"

    @model_validator(mode="after")
    def _knows_debug_register(self) -> Self:
        if self.target.lower().startswith("stm32") and self._register is None:
            raise ValueError("give the address of this STM32's DBGMCU_CR as 'debug_register'.")
        return self

    @property
    def _register(self) -> int | None:
        is_l4 = self.target.lower().startswith("stm32l4")
        return self.debug_register or (_STM32L4_DBGMCU_CR if is_l4 else None)

    def _flash(self, config_folder: Path, image: Image) -> None:
        segments = [(address, data) for address, data in image.flash_segments if data]
        # `load` reads nothing back. The reset after it empties the flash's caches, and holds the new code.
        steps = ["reset halt", f"load {_FILE}", "reset halt"]
        files = {_FILE: write_intel_hex(segments).encode("ascii")}
        for number, (address, data) in enumerate(segments):
            files[f"part{number}.bin"] = data
            steps.append(f"compare {address:#x} part{number}.bin")
        if self._register:
            steps.append(f"write32 {self._register:#x} 0")
        output = self._run(config_folder, self._arguments(steps), files)
        # A mismatch leaves the exit status at 0.
        if [int(size) for size in _MATCHED.findall(output)] != [len(data) for _, data in segments]:
            raise BenchError(f"pyOCD did not say that all of the flash matches.{last_lines(output)}")

    def _arguments(self, steps: list[str]) -> list[str]:
        arguments = ["commander", "--target", self.target]
        arguments += ["--uid", self.serial_number] if self.serial_number else []
        # A chip in a deep sleep answers only in reset. Unless it resumes, the commander leaves debug powered.
        arguments += ["--no-wait", "--connect", "under-reset", "-O", "resume_on_disconnect=true"]
        return [*arguments, *self.options, *(part for step in steps for part in ("-c", step))]
