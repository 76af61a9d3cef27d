"""The folder that `plot` fills. A figure carries a seal, which tells it from a file of the user's."""

import zlib
from collections.abc import Mapping
from hashlib import sha256
from pathlib import Path

from ..errors import InputError
from ..files import PICTURE_FORMATS, format_of, write_outputs
from .canvas import Picture

_MARK = b"jouletune plot "
_PNG_END_BYTES = 12
_MOST_BYTES = 64 << 20


def replace_figures(folder: Path, pictures: Mapping[str, Picture], file_format: str) -> None:
    """Saves the pictures by their stems, and removes the figures of an earlier `plot`.

    An earlier figure in another format is drawn again. A file that was edited or renamed is the user's.
    """
    earlier = [path for path in sorted(folder.glob("*")) if _is_sealed(path)]
    paths = [folder / f"{stem}.{file_format}" for stem in pictures]
    for path in paths:
        if path.exists() and path not in earlier and not _is_from_the_first_release(path):
            raise InputError(f"{path} is not as `plot` wrote it. Move it, or choose another folder.")
    paths += [path for path in earlier if path.stem in pictures and path not in paths]
    write_outputs({path: _sealed(path, pictures[path.stem].render(format_of(path))) for path in paths})
    for path in set(earlier) - set(paths):
        path.unlink()


def _seal(path: Path, content: bytes) -> bytes:
    """A comment in the file's format, with a digest of its name and content."""
    text = _MARK + sha256(path.name.encode(errors="replace") + content).hexdigest()[:16].encode()
    if format_of(path) == "png":
        chunk = b"tEXtComment\0" + text
        return (len(chunk) - 4).to_bytes(4) + chunk + zlib.crc32(chunk).to_bytes(4)
    return b"<!-- %b -->\n" % text if format_of(path) == "svg" else b"%% %b\n" % text


def _place_of_seal(path: Path, content: bytes) -> int:
    return len(content) - (_PNG_END_BYTES if format_of(path) == "png" else 0)


def _sealed(path: Path, content: bytes) -> bytes:
    place = _place_of_seal(path, content)
    return content[:place] + _seal(path, content) + content[place:]


def _content(path: Path) -> bytes:
    """Reads a file, or gives nothing for one that cannot be a figure."""
    is_figure = format_of(path) in PICTURE_FORMATS and path.is_file() and path.stat().st_size < _MOST_BYTES
    return path.read_bytes() if is_figure else b""


def _is_sealed(path: Path) -> bool:
    content = _content(path)
    end = _place_of_seal(path, content)
    return _MARK in content and content == _sealed(
        path, content[: end - len(_seal(path, b""))] + content[end:]
    )


def _is_from_the_first_release(path: Path) -> bool:
    """Whether it is an unsealed figure, as the first release drew. That is replaced, and never removed."""
    content = _content(path)
    return b"Matplotlib" in content and _MARK not in content and b"inkscape" not in content
