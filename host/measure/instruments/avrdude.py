"""Flashing an AVR through avrdude, by a bootloader or a programmer. Fuses are never written."""

import re
from pathlib import Path
from typing import Annotated

from pydantic import Field

from ...errors import BenchError
from ...toolchain import Image
from ...toolchain.text_images import write_intel_hex
from ...toolchain.user_programs import last_lines
from .context import OptionalAddress
from .programmers import ProgrammerSettings, ToolPath

_FILE = "image.hex"
_VERIFIED = re.compile(r"\d+ bytes? of flash verified")


class AvrdudeSettings(ProgrammerSettings):
    part: Annotated[str, Field(min_length=1)]
    """avrdude refuses a chip whose signature is not this one's."""
    programmer: Annotated[str, Field(min_length=1)] = "arduino"
    """avrdude's name for it: arduino, usbasp, atmelice_isp..."""
    port: OptionalAddress = None
    baud: Annotated[int, Field(gt=0)] | None = None
    program: ToolPath = "avrdude"

    def _flash(self, config_folder: Path, image: Image) -> None:
        files = {_FILE: write_intel_hex(image.flash_segments).encode("ascii")}
        output = self._run(config_folder, self._arguments(), files)
        if not _VERIFIED.search(output):
            raise BenchError(f"avrdude did not say that it verified the flash.{last_lines(output)}")

    def _arguments(self) -> list[str]:
        arguments = ["-p", self.part, "-c", self.programmer]
        arguments += ["-P", self.port] if self.port else []
        arguments += ["-b", str(self.baud)] if self.baud else []
        return [*arguments, *self.options, "-U", f"flash:w:{_FILE}:i"]
