"""All that a build or a script took from outside itself, and whether it is still the same."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from hashlib import file_digest, sha256
from pathlib import Path
from typing import Self


def file_hash(path: Path) -> str:
    with path.open("rb") as file:
        return file_digest(file, "sha256").hexdigest()


@dataclass
class Reads:
    files: set[Path] = field(default_factory=set)
    """Read, or asked for in vain. They are spelled as the tool did: `a/../b` is not `b` if `a` is a link."""
    listed: set[Path] = field(default_factory=set)
    """Folders of which every name counts."""
    folders: set[Path] = field(default_factory=set)
    names: set[str] = field(default_factory=set)
    """Each of the names may have been sought in each of the folders."""
    variables: set[str] = field(default_factory=set)
    """Of the environment."""
    is_complete: bool = True
    """False if something was read that cannot be named. Nothing may then be reused.

    That is so for a thin archive, a script that starts a program, and a file name that a macro gives to
    `__has_include`, or to clang's `.include` or `.incbin`.
    """

    def __len__(self) -> int:
        return len(self.files) + len(self.listed) + len(self.folders) + len(self.names) + len(self.variables)

    def add(self, other: Self) -> None:
        self.files |= other.files
        self.listed |= other.listed
        self.folders |= other.folders
        self.names |= other.names
        self.variables |= other.variables
        self.is_complete &= other.is_complete

    def found(self) -> Iterator[tuple[Path, str]]:
        """Each sought name that exists, with its folder. One listing is quicker than a probe for each."""
        by_start: dict[str, list[str]] = {}
        for name in self.names:
            by_start.setdefault(name.partition("/")[0].casefold(), []).append(name)
        for folder in self.folders:
            for start in by_start.keys() & {"..", *map(str.casefold, listing(folder))}:
                yield from ((folder, name) for name in by_start[start] if os.access(folder / name, os.F_OK))

    def changed_between(self, start_ns: int, end_ns: int) -> bool:
        """Whether a file was saved, moved or removed in that time."""
        paths = {*self.listed, *(folder / name for folder, name in self.found())}
        paths |= {path if path.exists() else path.parent for path in self.files if not path.is_dir()}
        stats = [path.stat() for path in paths if path.exists()]
        return any(
            start_ns < time <= end_ns for each in stats for time in (each.st_mtime_ns, each.st_ctime_ns)
        )


def listing(folder: Path) -> list[str]:
    try:
        return sorted(os.listdir(folder))  # noqa: PTH208 (only names are wanted)
    except OSError:
        return []


def file_state(path: Path) -> str:
    """A file's hash, or what is there in its place."""
    try:
        if path.is_file():
            return file_hash(path)
        if path.is_symlink():
            return f"link to {path.readlink()}"
        return "no file" if path.exists() else "nothing"
    except OSError:
        return "unreadable"


def variable_state(name: str) -> str:
    """Hashes a variable of the environment, whose value may be a secret."""
    return sha256(ascii(os.environ.get(name)).encode()).hexdigest()
