"""The user's own build as a recipe: runs their commands, and keeps the image only if they really made it."""

import json
import os
import re
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from hashlib import sha256
from pathlib import Path

from ..errors import BenchError, InputError
from ..files import write_whole
from ..resources import cache_folder
from .cache import taking_turns
from .image import Image
from .image_files import load_image
from .user_programs import run_program

_OBJECT_SUFFIXES = (".o", ".obj")
_IDLE_WORDS = re.compile(r"is up to date|Nothing to be done|no work to do")
_FILE_TICK_S = 0.011
"""Files are stamped by a clock that may tick only a hundred times a second."""
_REBUILD = 'Have it rebuild everything, as with build = [["make", "clean"], ["make", ...]] or `make -B`.'


class StaleBuild(InputError):
    """The command succeeded, and left an image that it did not build from its arguments."""


@dataclass(frozen=True)
class OwnBuild:
    """One run of the user's commands, with their placeholders filled in."""

    name: str
    commands: Sequence[Sequence[str]]
    folder: Path
    path: Path
    timeout_s: float
    shares_path: bool
    """With other arguments, the commands write the same file."""


class OwnBuilder:
    """Runs the builds of one project, one after another."""

    def __init__(self) -> None:
        self._home = cache_folder().resolve() / "own-builds"
        self._built: dict[str, Image] = {}

    def build(self, build: OwnBuild) -> Image:
        """Returns a copy of the image, which the next build cannot overwrite."""
        try:
            self._home.mkdir(parents=True, exist_ok=True)
            with taking_turns(self._home / f"{_key(build.folder)}.lock", build.timeout_s):
                image = self._build(build)
        except OSError as error:
            raise InputError(f"Cannot build {build.name}: {error}. Check the folder's permissions.") from None
        self._built[build.name] = image
        return image

    def _build(self, build: OwnBuild) -> Image:
        record = self._home / f"{_key(build.folder, build.commands, build.path)}.json"
        written, earlier = self._recall(record, build)
        before, started_ns = _state(build.path), _file_time_ns(record)
        printed = _run(build)
        if before is not None and _state(build.path) == before:
            if earlier and load_image(build.path).sha256 == written:
                return earlier  # these very arguments made it, and their tool finds it up to date
            if build.shares_path:
                raise StaleBuild(
                    f"{build.name}: the build did not write {build.path.name}, which other arguments may "
                    f"have made. {_REBUILD} Check 'path' too."
                )
            with _set_aside(build.path):
                printed = _run(build)
                _require_image(build)
        _require_image(build)
        image = load_image(build.path)
        self._refuse_relinked(build, image, printed, started_ns)
        # A linker may put the names of temporary files into an image whose program is the same.
        kept = earlier if earlier and _is_same_program(earlier, image) else self._keep(image)
        write_whole(record, json.dumps([image.sha256, kept.sha256]).encode())
        return kept

    def _recall(self, record: Path, build: OwnBuild) -> tuple[str | None, Image | None]:
        """Finds the hash of the file that the same commands wrote last, and the copy that stands for it."""
        with suppress(OSError, ValueError, TypeError):  # absent or damaged
            written, kept = json.loads(record.read_bytes())
            image = load_image(self._copy_of(kept, build.path))
            if image.sha256 == kept:
                return written, image
        return None, None

    def _refuse_relinked(self, build: OwnBuild, image: Image, printed: str, started_ns: int) -> None:
        """Refuses an earlier build's program, if it was only linked or copied again."""
        twin = next((name for name, other in self._built.items() if other.segments == image.segments), None)
        if twin is None:
            return
        times_ns = list(_object_times_ns(build.folder))
        is_idle = max(times_ns) < started_ns if times_ns else _IDLE_WORDS.search(printed)
        if is_idle:
            raise StaleBuild(f"{build.name}: the build compiled nothing, and gave {twin} again. {_REBUILD}")

    def _keep(self, image: Image) -> Image:
        copy = self._copy_of(image.sha256, image.path)
        write_whole(copy, image.path.read_bytes())
        return replace(image, path=copy)

    def _copy_of(self, digest: str, original: Path) -> Path:
        return self._home / digest[:32] / original.name


def _key(*parts: object) -> str:
    return sha256(json.dumps(parts, default=str).encode()).hexdigest()[:32]


def _run(build: OwnBuild) -> str:
    try:
        return "".join(run_program(command, build.folder, build.timeout_s) for command in build.commands)
    except BenchError as error:
        raise InputError(f"{build.name}: {error}") from None


def _require_image(build: OwnBuild) -> None:
    if not build.path.is_file():
        raise InputError(f"{build.name}: the build did not write {build.path}. Give its image as 'path'.")


def _state(path: Path) -> tuple[int, ...] | None:
    """Gives a value that changes whenever the file is written."""
    if not path.is_file():
        return None
    status = path.stat()
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def _file_time_ns(beside: Path) -> int:
    """Returns the present by the clock that stamps files, once that has passed every stamp so far."""
    time.sleep(_FILE_TICK_S)
    stamp = beside.with_suffix(".started")
    stamp.touch()
    return stamp.stat().st_mtime_ns


@contextmanager
def _set_aside(path: Path) -> Iterator[None]:
    """Hides the user's file while a build replaces it, and puts it back if that fails."""
    aside = path.replace(path.with_name(f".{path.name}.before-build"))
    try:
        yield
    except BaseException:
        aside.replace(path)
        raise
    aside.unlink(missing_ok=True)


def _object_times_ns(folder: Path) -> Iterator[int]:
    for parent, _, names in os.walk(folder):
        for name in names:
            if name.endswith(_OBJECT_SUFFIXES):
                yield Path(parent, name).lstat().st_mtime_ns


def _is_same_program(one: Image, other: Image) -> bool:
    return (one.segments, one.functions, one.ram_bytes) == (other.segments, other.functions, other.ram_bytes)
