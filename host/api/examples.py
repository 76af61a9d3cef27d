"""`jouletune.examples`: copies of the example configs and notebooks."""

from pathlib import Path

from ..errors import InputError
from ..files import as_path, write_outputs
from ..resources import resource_folder

_PATTERNS = (("configs", "*.toml"), ("configs", "node/*.*"), ("notebooks", "*.ipynb"))


def examples(folder: str | Path) -> list[Path]:
    """Writes `configs/` and `notebooks/` into the folder, and returns the files. Nothing is overwritten."""
    copies = {
        as_path(folder) / kind / source.relative_to(resource_folder(kind)): source
        for kind, pattern in _PATTERNS
        for source in sorted(resource_folder(kind).glob(pattern))
    }
    for copy, source in copies.items():
        if copy.exists() and copy.read_bytes() != source.read_bytes():
            raise InputError(f"{copy} exists and differs from the example. Choose another folder.")
    write_outputs({copy: source.read_bytes() for copy, source in copies.items() if not copy.exists()})
    return list(copies)
