"""Finished images, kept by content.

An entry is named by a hash of the recipe. It lists all that the build read or looked for, and counts only
while that is as it was.
"""

import json
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from hashlib import sha256
from pathlib import Path
from typing import Any

from filelock import FileLock

from ..files import write_whole
from ..resources import cache_folder
from .image import Image
from .image_files import load_image
from .reads import Reads, file_state, listing, variable_state

LOCK_WAIT_S = 60.0


@contextmanager
def taking_turns(lock_file: Path, wait_s: float) -> Iterator[None]:
    """Waits for another maker of a cached file. That only saves work, so it goes on if the lock fails."""
    with ExitStack() as stack:
        with suppress(OSError, NotImplementedError):  # a time-out is an OSError too
            stack.enter_context(FileLock(lock_file, timeout=wait_s))
        yield


@dataclass(frozen=True)
class Roots:
    """Names files relative to the workload, the platform and RELIC, so that moving those changes no name."""

    folders: Mapping[str, Path]

    def name(self, path: Path) -> str:
        parts = path.parts
        for root, folder in self.folders.items():
            if parts[: len(folder.parts)] == folder.parts:
                return f"{root}:{'/'.join(parts[len(folder.parts) :])}"
        return f":{path}"

    def path(self, name: str) -> Path:
        root, _, rest = name.partition(":")
        return self.folders[root] / rest if root else Path(rest)


def _digest(value: object) -> str:
    return sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


class CacheEntry:
    def __init__(self, recipe: object, roots: Roots) -> None:
        key = _digest(recipe)[:32]
        self.folder = cache_folder().resolve() / "images"
        self.folder.mkdir(parents=True, exist_ok=True)
        self.lock_file = self.folder / f"{key}.lock"
        self._record = self.folder / f"{key}.json"
        self._roots = roots

    def find(self) -> Image | None:
        try:
            record = json.loads(self._record.read_bytes())
            if record.pop("seal") == self._seal(record):
                image = load_image(self._image(record["image"]))
                if image.sha256 == record["image"]:
                    return replace(image, warnings=record["warnings"])
        except (OSError, ValueError, LookupError, TypeError, AttributeError, RecursionError):
            pass  # absent or damaged: either way it is built again
        return None

    def keep(self, elf: bytes, warnings: str, reads: Reads, started_ns: int, *, can_move: bool) -> Image:
        """Stores the image and its reads. Only one that `can_move` serves copies of the workload too."""
        digest = sha256(elf).hexdigest()
        record: dict[str, Any] = {
            "image": digest,
            "warnings": warnings,
            "can_move": can_move,
            "names": sorted(reads.names),
            "variables": sorted(reads.variables),
        }
        for kind in ("files", "listed", "folders"):
            record[kind] = sorted(map(self._roots.name, getattr(reads, kind)))
        record["seal"] = self._seal(record)
        write_whole(self._image(digest), elf)
        # A file saved during the build may not be what the compiler read.
        if reads.is_complete and not reads.changed_between(
            started_ns, self._image(digest).stat().st_mtime_ns
        ):
            write_whole(self._record, json.dumps(record, indent=1).encode())
        return replace(load_image(self._image(digest)), warnings=warnings)

    def _seal(self, record: Mapping[str, Any]) -> str:
        """A hash of the record itself, and of the present state of all that it lists."""
        path = self._roots.path
        folders = {path(name): name for name in record["folders"]}
        search = Reads(folders=set(folders), names=set(record["names"]))
        return _digest(
            [
                record,
                self._record.name,
                record["can_move"] or str(self._roots.folders["workload"]),
                [file_state(path(name)) for name in record["files"]],
                [listing(path(name)) for name in record["listed"]],
                sorted((folders[folder], name) for folder, name in search.found()),
                [variable_state(name) for name in record["variables"]],
            ]
        )

    def _image(self, digest: str) -> Path:
        return self.folder / f"{digest[:32]}.elf"
