"""Flashing through mspdebug, with any JTAG or Spy-Bi-Wire probe that it knows."""

import re
from pathlib import Path
from typing import Annotated

from pydantic import Field

from ...errors import BenchError
from ...toolchain import Image
from ...toolchain.text_images import write_ti_txt
from ...toolchain.user_programs import last_lines
from .context import OptionalAddress
from .programmers import ProgrammerSettings, Timeout, ToolPath

_FILE = "image.txt"
_TOTAL = re.compile(r"Done, (\d+) bytes total")
_VERSION = re.compile(r"MSPDebug version (\d+)\.(\d+)")
_OLDEST_FOR_TILIB = (0, 25)


class MspdebugSettings(ProgrammerSettings):
    probe: Annotated[str, Field(min_length=1)] = "tilib"
    """mspdebug's name for it: tilib, uif, ezfet, olimex..."""
    jtag: bool = False
    port: OptionalAddress = None
    serial_number: OptionalAddress = None
    program: ToolPath = "mspdebug"
    timeout: Timeout = 300.0

    def _flash(self, config_folder: Path, image: Image) -> None:
        if self.probe == "tilib":
            self._check_version(config_folder)
        files = {_FILE: write_ti_txt(image.segments).encode("ascii")}
        output = self._run(config_folder, self._arguments(), files)
        size = sum(len(data) for _, data in image.segments)
        if [int(total) for total in _TOTAL.findall(output)] != [size, size]:
            raise BenchError(f"mspdebug did not both write and verify {size} bytes.{last_lines(output)}")

    def _check_version(self, config_folder: Path) -> None:
        found = _VERSION.search(self._run(config_folder, ["--version"], {}))
        if found and (int(found[1]), int(found[2])) < _OLDEST_FOR_TILIB:
            raise BenchError(
                f"TI's library needs mspdebug 0.25 or later. This is {found[1]}.{found[2]}, which can report "
                "success and write nothing. Build a newer one and give it as `program`, or run TI's "
                "MSP Flasher with the command flasher."
            )

    def _arguments(self) -> list[str]:
        arguments = ["-n", *self.options]
        arguments += ["-j"] if self.jtag else []
        arguments += ["-d", self.port] if self.port else []
        arguments += ["-s", self.serial_number] if self.serial_number else []
        return [*arguments, self.probe, f"prog {_FILE}", f"verify {_FILE}"]
