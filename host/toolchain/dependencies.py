"""What a compiler, an assembler and a linker read, from their own reports.

They name the files that they found. Where they looked first follows from their search folders.
"""

import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from .reads import Reads

SEARCH_VARIABLES = (
    "CPATH",
    "C_INCLUDE_PATH",
    "CPLUS_INCLUDE_PATH",
    "LIBRARY_PATH",
    "COMPILER_PATH",
    "GCC_EXEC_PREFIX",
)
OTHER_VARIABLES = ("CCC_OVERRIDE_OPTIONS", "SOURCE_DATE_EPOCH")

_PROBE = re.compile(r"""(define\s+)?__has_(?:include|include_next|embed)\s*\(\s*(?:["<]([^">\n]+))?""")
_MENTION = re.compile(r"\.(?:include|incbin)\b", re.IGNORECASE)
_DIRECTIVE = re.compile(r"""(?:^|[;:$]|\*/)[ \t]*\.(include|incbin)\b[ \t]*(?:"([^"\\\n]+)")?""", re.I | re.M)
_GNU_LD_ATTEMPT = re.compile(
    r"^(?:attempt to open (.+) (?:succeeded|failed)|(?:opened|cannot find) script file (.+))$", re.MULTILINE
)
_THIN_ARCHIVE = b"!<thin>"


def text_of(path: Path) -> str:
    return os.fsdecode(path.read_bytes()) if path.is_file() else ""


def prerequisites(rule_file: Path) -> list[Path]:
    """The files of the first make rule, as compilers and linkers write it. They ran in its folder."""
    rule = re.sub(r"\\\r?\n", " ", text_of(rule_file)).partition("\n")[0].partition(":")[2]
    names = re.findall(r"(?:\\[ #]|[^ \t\r])+", rule)
    return [rule_file.parent / re.sub(r"\\([ #])", r"\1", name).replace("$$", "$") for name in names]


def gnu_ld_attempts(printed: str, folder: Path) -> list[Path]:
    """Every file that `ld --verbose` tried. Debian's avr-ld is too old to write a make rule."""
    return [folder / (library or script) for library, script in _GNU_LD_ATTEMPT.findall(printed)]


def named_in(flags: Iterable[str], folder: Path) -> Reads:
    """The files and search folders that flags name, as in `-L/x`, `-specs=/x` and the flags in `@/x`."""
    reads = Reads(variables={*SEARCH_VARIABLES, *OTHER_VARIABLES})
    waiting = [*flags]
    waiting += [part for name in SEARCH_VARIABLES for part in os.environ.get(name, "").split(os.pathsep)]
    for flag in waiting:
        for part in {flag, *re.split("[,=]", flag)}:
            name = re.sub(r"^(?:@|-[A-Z]|-[a-z]+)", "", part)
            if not (Path(name).is_absolute() or name.startswith("..")):
                continue
            path = folder / name
            if part.startswith("@") and path not in reads.files:
                waiting += [re.sub("[\"']", "", word) for word in _words(text_of(path))]
            (reads.files if path.is_file() else reads.folders).add(path)
    return reads


def _words(text: str) -> list[str]:
    return [word.replace("\\ ", " ") for word in re.findall(r"""(?:"[^"]*"|'[^']*'|\\ |\S)+""", text)]


def searched(files: Sequence[Path], folders: Iterable[Path]) -> Reads:
    """The files, and each name by which one can have been found in a search folder or beside another."""
    reads = Reads(files=set(files), folders={*folders, *(path.parent for path in files)})
    known = {folder.parts for folder in reads.folders}
    for parts in (path.parts for path in files):
        reads.names |= {"/".join(parts[cut:]) for cut in range(1, len(parts)) if parts[:cut] in known}
    return reads


def probed(texts: Iterable[str]) -> Reads:
    """What `__has_include` asks for. No compiler lists a file that it did not find."""
    probes = [
        name for text in texts if "__has_" in text for defined, name in _PROBE.findall(text) if not defined
    ]
    absolute = {Path(name) for name in probes if Path(name).is_absolute()}
    names = {Path(name).as_posix() for name in probes if name and Path(name) not in absolute}
    return Reads(files=absolute, names=names, is_complete=all(probes))


def may_include_in_assembly(texts: Iterable[str]) -> bool:
    return any(map(_MENTION.search, texts))


def included_in_assembly(assembly: str, folders: Sequence[Path]) -> Reads:
    """Follows `.include` and `.incbin` through preprocessed assembly: clang reports neither."""
    reads, waiting, followed = Reads(folders=set(folders)), [assembly], set[Path]()
    for text in waiting:
        for directive, name in _DIRECTIVE.findall(text):
            if not name:  # an assembler macro makes the name
                reads.is_complete = False
                continue
            reads.names.add(Path(name).as_posix())
            for path in filter(Path.is_file, (folder / name for folder in folders)):
                reads.files.add(path)
                if directive.lower() == "include" and path not in followed:
                    followed.add(path)
                    waiting.append(text_of(path))
    return reads


def linked(files: Sequence[Path], folders: Iterable[Path]) -> Reads:
    reads = searched(files, folders)
    reads.is_complete = not any(map(is_thin_archive, filter(Path.is_file, files)))
    return reads


def is_thin_archive(path: Path) -> bool:
    """Whether an archive's members lie outside it. Not every linker names those."""
    with path.open("rb") as file:
        return file.read(len(_THIN_ARCHIVE)) == _THIN_ARCHIVE
