"""Runs a program of the user's, such as a build or a flasher. Arguments are a list; no shell sees them."""

import re
import subprocess
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryFile

import psutil

from ..document import printable
from ..errors import BenchError

PLACEHOLDER = re.compile(r"(?<!\$)\{([A-Za-z_][A-Za-z0-9_]*)\}")
"""Such as {image}. ${NAME} is left to the program."""
_KEPT_OUTPUT_BYTES = 1 << 16
_SHOWN_LINES = 6


def as_arguments(command: object, example: str) -> list[str]:
    """Checks a command from a settings file. Raises ValueError."""
    if not isinstance(command, list | tuple) or not command or not command[0]:
        raise ValueError(f"give the program and each argument as a list, like {example}.")
    if not all(isinstance(argument, str | int | float) for argument in command):
        raise ValueError("every item of the list must be text or a number.")
    return [str(argument) for argument in command]


def program_in(folder: Path, name: str) -> str:
    """Makes a program's path absolute, and leaves a bare name to the search path."""
    return str((folder / name).absolute()) if "/" in name or "\\" in name else name


def run_program(arguments: Sequence[str], folder: Path, timeout_s: float) -> str:
    """Returns what the program printed. Raises BenchError if it fails."""
    name = arguments[0]
    # Windows would look for ./tool beside the caller, not in the folder where it runs.
    program = program_in(folder, name)
    # With a pipe, a server that the program leaves running would keep us waiting.
    with TemporaryFile() as log:
        try:
            process = subprocess.Popen(
                [program, *arguments[1:]],
                cwd=folder,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=subprocess.STDOUT,
            )
        except (OSError, ValueError) as error:
            reason = getattr(error, "strerror", None) or error
            raise BenchError(f"Cannot run {name}: {reason}. Install it, or give its full path.") from None
        try:
            status = process.wait(timeout_s)
        except subprocess.TimeoutExpired:
            raise BenchError(
                f"{name} did not finish within {timeout_s:g} s. Run it by hand, or raise the timeout."
            ) from None
        finally:
            if process.poll() is None:
                _kill_with_children(process)
        log.seek(max(0, log.seek(0, 2) - _KEPT_OUTPUT_BYTES))
        output = log.read().decode("utf-8", errors="replace")
    if status:
        raise BenchError(f"{name} failed with status {status}.{last_lines(output)}")
    return output


def _kill_with_children(process: subprocess.Popen[bytes]) -> None:
    """Ends a program and all that it started. A compiler left running could overwrite the next image."""
    children = psutil.Process(process.pid).children(recursive=True)
    process.kill()
    for child in children:
        with suppress(psutil.Error):
            child.kill()
    process.wait()


def last_lines(output: str) -> str:
    lines = [printable(line[:200]) for line in output.splitlines() if line.strip()]
    # A build's last lines are make's own, and the compiler's complaint lies further up.
    errors = [line for line in lines[:-_SHOWN_LINES] if "error:" in line]
    shown = [*errors[:1], *lines[-_SHOWN_LINES:]]
    return " It ended with:\n  " + "\n  ".join(shown) if shown else " Run it by hand to see why."
