"""What the flashers that drive a programmer's own tool share: mspdebug, avrdude and pyOCD."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

from pydantic import Field

from ...settings import Seconds
from ...toolchain import Image
from ...toolchain.user_programs import program_in, run_program
from .context import ADDRESS, BenchContext, Flasher, FlasherSettings

ToolPath = Annotated[str, Field(min_length=1), ADDRESS]
Timeout = Annotated[Seconds, Field(gt=0)]


class ProgrammerSettings(FlasherSettings):
    program: ToolPath
    """A name on the search path, or a path from the config's folder."""
    options: tuple[str, ...] = ()
    timeout: Timeout = 120.0

    def open(self, context: BenchContext) -> AbstractContextManager[Flasher]:
        return nullcontext(partial(self._flash, context.folder))

    @abstractmethod
    def _flash(self, config_folder: Path, image: Image) -> None:
        """Writes the image, and raises BenchError unless the tool says that it has verified it."""

    def _run(self, config_folder: Path, arguments: Sequence[str], files: Mapping[str, bytes]) -> str:
        """Runs the tool in a folder that holds only `files`, and returns what it printed.

        The tools split their commands at spaces or colons, so they get plain names, never the image's path.
        """
        with TemporaryDirectory() as folder:
            for name, content in files.items():
                Path(folder, name).write_bytes(content)
            command = [program_in(config_folder, self.program), *arguments]
            return run_program(command, Path(folder), self.timeout)
