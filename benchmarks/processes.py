"""The time and memory of a whole process. It needs a POSIX system, for the child's resource usage."""

import os
import subprocess
import sys
import time
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Cost:
    cpu_s: float
    wall_s: float
    megabytes: float
    """Of its largest process."""
    output: bytes


def run(command: list[str], folder: Path | None = None, environment: Mapping[str, str] | None = None) -> Cost:
    """Runs the command, and ends the benchmark if it fails."""
    started = time.perf_counter()
    with subprocess.Popen(command, cwd=folder, env=environment, stdout=subprocess.PIPE) as process:
        assert process.stdout is not None
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{' '.join(command)} failed")
    peak_bytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return Cost(usage.ru_utime + usage.ru_stime, time.perf_counter() - started, peak_bytes / 1e6, output)


def run_python(*arguments: str) -> Cost:
    return run([sys.executable, *arguments])
