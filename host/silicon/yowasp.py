"""Runs Yosys and nextpnr from their YoWASP wheels."""

import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

from ..errors import JouletuneError, import_extra
from ..resources import cache_folder
from ..toolchain.cache import taking_turns


def run_yowasp(package: str, tool: str, folder: Path, *arguments: str) -> None:
    """Runs a tool through this Python, so it need not be on PATH. It sees only paths below `folder`."""
    import_extra(package, "gateware")
    # YoWASP compiles a tool on first use, and overwrites the result even while another process runs it.
    used = cache_folder() / "silicon" / f"{tool}-{version(package)}.used"
    if not used.exists():
        used.parent.mkdir(parents=True, exist_ok=True)
        with taking_turns(used.with_suffix(".lock"), wait_s=600):
            if not used.exists():
                _run(package, tool, folder, arguments)
                used.touch()
                return
    _run(package, tool, folder, arguments)


def _run(package: str, tool: str, folder: Path, arguments: tuple[str, ...]) -> None:
    script = f"import sys, {package}; sys.exit({package}.run_{tool}(sys.argv[1:]))"
    finished = subprocess.run(
        [sys.executable, "-c", script, *arguments],
        cwd=folder,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
    )
    if finished.returncode:
        lines = (finished.stdout + finished.stderr).strip().splitlines()
        reason = next((line for line in lines if line.startswith("ERROR")), "".join(lines[-1:]))
        raise JouletuneError(
            f"{tool} failed: {reason.rstrip('.')}. Check that there is free memory and disk, and "
            'reinstall the tools with: pip install ".[gateware]"'
        )
