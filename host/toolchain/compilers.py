"""Finds clang (in the ziglang package) or a GCC. What is special to a chip comes from its platform.toml."""

import os
import re
import shutil
import subprocess
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path

from ..errors import InputError
from ..options import option
from ..resources import cache_folder
from .description import CompilerTable


@dataclass(frozen=True)
class Compiler:
    identity: str
    """Changes whenever the output might."""
    compile_command: Sequence[str]
    link_command: Sequence[str]
    """Followed by the script, the output and the objects, and then by `libraries`."""
    libraries: Sequence[str]
    path_flag: str = "-ffile-prefix-map"
    """Keeps the build's folders out of the image."""
    is_gcc: bool = False
    has_oz: bool = True

    def linker_flags(self, *flags: str) -> list[str]:
        return [f"-Wl,{flag}" if self.is_gcc else flag for flag in flags]


def find_compiler(family: str, tables: Sequence[CompilerTable], gcc: Path | None) -> Compiler:
    flags = [flag for table in tables for flag in table.flags]
    link_flags = [flag for table in tables for flag in table.link_flags]
    if family == "clang":
        zig = find_zig()
        headers = ["-nostdinc", "-isystem", str(zig.parent / "lib" / "include")]
        return Compiler(
            f"ziglang {version('ziglang')} {flags} {link_flags}",
            [str(zig), "clang", *headers, "-fno-color-diagnostics", *flags],
            [str(zig), "ld.lld", "--gc-sections", "--nmagic", "--error-limit=0"],
            link_flags,
        )
    names = [table.program for table in tables if table.program]
    if not names:
        raise InputError("This MCU's platform names no GCC. Use compiler=clang.")
    program = find_gcc(names[-1], gcc)
    return Compiler(
        f"{_version(program)} {program} {program.stat().st_mtime_ns} {flags} {link_flags}",
        [str(program), *flags],
        [str(program), *flags, "-nostdlib", "-Wl,--gc-sections"],
        [*link_flags, "-lgcc"],
        "-fdebug-prefix-map" if _is_before(program, 8) else Compiler.path_flag,
        is_gcc=True,
        has_oz=not _is_before(program, 12),
    )


def find_zig() -> Path:
    package = find_spec("ziglang")
    program = package and package.origin and shutil.which("zig", path=Path(package.origin).parent)
    if not program:
        raise InputError(
            "The ziglang package, which holds the compiler, is missing. Install jouletune again."
        )
    return Path(program)


def find_gcc(name: str, given: Path | None) -> Path:
    if given is not None:
        given = given.expanduser().absolute()
        folders = os.pathsep.join(map(str, [given, given / "bin"]))
        found = shutil.which(name, path=folders) or shutil.which(given)
        if found is None:
            raise InputError(f"toolchain.gcc: there is no {name} at {given}. Name the program or its folder.")
        return Path(found)
    built_here = os.pathsep.join(map(str, sorted(cache_folder().glob("*-gcc-*/bin"))))
    found = shutil.which(name) or shutil.which(name, path=built_here)
    if found is None:
        raise InputError(
            f'{name} is not on PATH. Name it with {option("gcc")}, or with gcc = "PATH" under [toolchain].'
        )
    return Path(found).absolute()


@cache
def _version(program: Path) -> str:
    return run_tool([str(program), "--version"], None, f"{program} --version failed").partition("\n")[0]


def _is_before(program: Path, release: int) -> bool:
    """Whether it is older than that release of GCC. Debian's avr-gcc is 5."""
    found = re.search(r"\) (\d+)\.\d", _version(program))
    return found is not None and int(found[1]) < release


def run_tool(
    command: Sequence[str], folder: Path | None, failure: str, variables: Mapping[str, str] | None = None
) -> str:
    """Runs a tool, and gives what it printed. If it fails, the error is `failure` followed by that."""
    try:
        done = subprocess.run(
            command,
            cwd=folder,
            env={**os.environ, **(variables or {})},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        )
    except OSError as error:
        raise InputError(
            f"Cannot start {command[0]}: {error.strerror}. Check that it is installed."
        ) from None
    printed = done.stdout.decode(errors="replace").rstrip()
    if done.returncode:
        raise InputError(f"{failure}:\n{printed or f'it ended with status {done.returncode}'}")
    return printed
