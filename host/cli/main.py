"""The `jouletune` program: finds the command, and turns the user's errors into one line and status 2."""

import errno
import io
import os
import pathlib
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import Any

import click

from ..errors import JouletuneError, suggest
from ..options import spelled_as_flags
from ..version import __version__
from .common import note, showing_progress

_OWN_FAULT, _INTERRUPTED, _CLOSED_PIPE = 70, 130, 141

# The commands of each task, in the order of the help text. Each is the `command` of a module of its name.
TASKS = {
    "Start": ("init", "examples"),
    "Measure": ("sweep", "import"),
    "Choose a setting": ("solve", "explore", "fit", "compare"),
    "Size the source of energy": ("lifetime", "harvest"),
    "Show the results": ("plot", "table", "report", "published"),
    "Build and examine firmware": ("variants", "build", "run", "profile", "gateware"),
    "Check a bench or a board": ("doctor", "calibrate", "correct"),
}
COMMANDS = [name for names in TASKS.values() for name in names]


class _Refusal(click.ClickException):
    exit_code = 2


def _load(name: str) -> click.Command:
    module = "import_capture" if name == "import" else name  # Python keeps that word for itself
    command: click.Command = import_module(f".{module}", __package__).command
    return command


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            if ctx.resilient_parsing or cmd_name.startswith("-"):
                return None
            ctx.fail(f"No command is called '{cmd_name}'. {suggest(cmd_name, COMMANDS)}")
        return _load(cmd_name)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, COMMANDS))
        for task, names in TASKS.items():
            summaries = [(name.ljust(width), _load(name).get_short_help_str(limit=1000)) for name in names]
            with formatter.section(task):
                formatter.write_dl(summaries)

    def resolve_command(self, ctx: click.Context, args: list[str]) -> Any:
        name, command, rest = super().resolve_command(ctx, args)
        options = [each for each in command.params if isinstance(each, click.Option)] if command else []
        ctx.with_resource(spelled_as_flags({str(each.name): each.opts[0] for each in options}))
        return name, command, rest

    def make_context(self, *arguments: Any, **options: Any) -> click.Context:
        with _exit_statuses():  # --help and --version print here
            return super().make_context(*arguments, **options)

    def invoke(self, ctx: click.Context) -> Any:
        with _exit_statuses(), showing_progress():
            return super().invoke(ctx)


@contextmanager
def _exit_statuses() -> Iterator[None]:
    """Gives each failure its status. Left to click, a closed pipe or Ctrl-C would end with 1."""
    try:
        yield
    except JouletuneError as error:
        raise _Refusal(str(error)) from None
    except (KeyboardInterrupt, click.Abort):
        note("Interrupted.")
        raise SystemExit(_INTERRUPTED) from None
    except BrokenPipeError:
        raise SystemExit(_CLOSED_PIPE) from None
    except MemoryError:
        raise _Refusal("There is not enough memory. Close other programs, or give less data.") from None
    except EOFError as error:
        raise _Refusal(f"An input ended too soon ({error}). Check that it is whole.") from None
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        is_full = error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
        remedy = "Make room, or choose another disk." if is_full else "Check the path and its permissions."
        raise _Refusal(f"{place}{error.strerror or error}. {remedy}") from None


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="jouletune")
def program() -> None:
    """What does a computation cost on a microcontroller, and which voltage, clock and firmware should ship?

    \b
    Example:
      jouletune sweep configs/paper.toml --out runs/demo
      jouletune solve runs/demo --energy "2 mJ"

    `jouletune COMMAND --help` gives a command's options. Quantities are typed as "2 mJ", 167ms or 8MHz.

    Exit status: 0 done; 1 infeasible or regressed; 2 bad input, a bench fault or failed firmware.
    """


def main() -> None:
    # Opened in this order, each takes its own descriptor, which a run's file would otherwise get.
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            setattr(sys, name, pathlib.Path(os.devnull).open(mode, encoding="utf-8"))  # noqa: SIM115
            os.set_inheritable(getattr(sys, name).fileno(), True)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")  # an ASCII console cannot show every name
    try:
        program(prog_name="jouletune")
    except OSError:  # standard error did not take a refusal's message
        raise SystemExit(_Refusal.exit_code) from None
    except Exception:
        note(f"{traceback.format_exc()}This is a fault in jouletune. Please report it.")
        raise SystemExit(_OWN_FAULT) from None
    finally:
        for stream in (sys.stdout, sys.stderr):
            try:
                stream.flush()
            except OSError:  # Python would try again as it ends, complain, and change the status
                os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
