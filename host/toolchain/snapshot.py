"""A script with the modules and data files that it uses, as they were at one moment."""

import ast
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from hashlib import sha256
from pathlib import Path

MAX_FILE_BYTES = 64 << 20
"""A larger file is neither sent nor hashed."""
_WRITING = {"w", "a", "x", "wb", "ab", "xb", "w+", "a+", "write_text", "write_bytes", "FileHandler"}


@dataclass(frozen=True)
class Snapshot:
    files: Mapping[Path, bytes] = field(repr=False)
    folders: tuple[Path, ...]
    """Those that it imports from."""
    digest: str
    """Of the contents alone, so that a moved project keeps it."""

    def is_on_disk(self) -> bool:
        return all(_content(path) == content for path, content in self.files.items())

    def write_into(self, mirror: Path) -> None:
        for path, content in self.files.items():
            copy = mirrored(path, mirror)
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_bytes(content)


def mirrored(path: Path, mirror: Path) -> Path:
    return mirror.joinpath(*path.parts[1:])


def take_snapshot(script: Path, opened: Iterable[Path], folders: Iterable[Path]) -> Snapshot:
    """Takes what loading the script `opened`, and what its functions name: modules, and files beside them."""
    folders = sorted(folders)
    files: dict[Path, bytes] = {}
    waiting, named, writes = [script, *opened], set[Path](), False
    for path in waiting:
        if path in files or (content := _content(path)) is None:
            continue
        files[path] = content
        if path.suffix == ".py" or path == script:
            nodes = _nodes(content)
            texts = {n.value for n in nodes if isinstance(n, ast.Constant) and isinstance(n.value, str)}
            writes |= bool(_WRITING & (texts | {n.attr for n in nodes if isinstance(n, ast.Attribute)}))
            waiting += _imported(nodes, path, folders)
            waiting += [file for text in texts for file in _module_files(text, [path.parent])]
            named |= _named_files(texts, path.parent)
    data = {path: content for path in named - files.keys() if (content := _content(path)) is not None}
    # A named file may be the script's own log, which must not keep a run from resuming.
    deciding = files if writes else files | data
    hashes = sorted({sha256(content.replace(b"\r\n", b"\n")).hexdigest() for content in deciding.values()})
    used = tuple(folder for folder in folders if any(path.is_relative_to(folder) for path in files))
    return Snapshot(files | data, used, sha256("".join(hashes).encode()).hexdigest()[:16])


def _content(path: Path) -> bytes | None:
    with suppress(OSError, ValueError):
        if path.is_file() and path.stat().st_size <= MAX_FILE_BYTES:
            return path.read_bytes()
    return None


def _nodes(source: bytes) -> list[ast.AST]:
    try:
        return list(ast.walk(ast.parse(source)))
    except (SyntaxError, ValueError):  # reported if it is ever imported
        return []


def _imported(nodes: list[ast.AST], module: Path, folders: list[Path]) -> Iterator[Path]:
    for node in nodes:
        if isinstance(node, ast.Import):
            for alias in node.names:
                yield from _module_files(alias.name, folders)
        elif isinstance(node, ast.ImportFrom):
            above = list(module.parents)[node.level - 1 : node.level] if node.level else folders
            for alias in node.names:
                yield from _module_files(f"{node.module or ''}.{alias.name}".strip(".*"), above)


def _module_files(name: str, folders: list[Path]) -> Iterator[Path]:
    """Where a dotted name, and each package above it, may lie."""
    parts = name.split(".")
    if all(map(str.isidentifier, parts)):
        for path in folders:
            for part in parts:
                path /= part
                yield from (path.with_suffix(".py"), path / "__init__.py")


def _named_files(texts: set[str], home: Path) -> set[Path]:
    """The paths that strings may spell, whole or as a folder and a file."""
    names = [text for text in texts if 0 < len(text) < 200 and text.isprintable() and not Path(text).anchor]
    folders = [home]
    for name in names:
        with suppress(OSError):
            if (home / name).is_dir():
                folders.append(home / name)
    return {folder / name for folder in folders for name in names}
