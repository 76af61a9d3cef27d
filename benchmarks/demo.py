"""The demo's time and memory. Needs a POSIX system, for the children's resource usage.

python benchmarks/demo.py            the sweep once built, and the same with ten times the points
python benchmarks/demo.py --fresh    `make demo` in a fresh clone with empty caches, in a folder with a space
"""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from processes import Cost, run

CHECKOUT = Path(__file__).resolve().parent.parent
CONFIG = CHECKOUT / "configs" / "paper.toml"


def measure(label: str, command: list[str], folder: Path, environment: dict[str, str] | None = None) -> Cost:
    """Runs a command, and prints what it took."""
    cost = run(command, folder, environment)
    print(
        f"{label:28}{cost.wall_s:7.1f} s{cost.cpu_s:7.1f} s of CPU"
        f"{cost.megabytes:7.0f} MB in its largest process"
    )
    return cost


def built(scratch: Path) -> None:
    program = [sys.executable, "-m", "jouletune"]
    subprocess.run([*program, "sweep", CONFIG, "--dry-run"], check=True, stdout=subprocess.DEVNULL)  # builds
    once = measure("sweep", [*program, "sweep", str(CONFIG), "--out", "runs/demo"], scratch)
    finer = CONFIG.read_text(encoding="utf-8").replace('step = "1 MHz"', 'step = "0.094 MHz"')
    (scratch / "finer.toml").write_text(finer, encoding="utf-8")
    tenfold = measure(
        "sweep, ten times the points", [*program, "sweep", "finer.toml", "--out", "finer"], scratch
    )
    rows = [
        (scratch / name / "measurements.csv").read_bytes().count(b"\n") - 1 for name in ("runs/demo", "finer")
    ]
    print(
        f"{rows[1] / rows[0]:.1f} times the {rows[0]:,} rows took {tenfold.wall_s / once.wall_s:.1f} times "
        f"as long, and {tenfold.megabytes / once.megabytes:.2f} times the memory"
    )


def fresh(scratch: Path) -> None:
    clone = scratch / "fresh clone"
    subprocess.run(["git", "clone", "--quiet", CHECKOUT, clone], check=True)
    caches = {
        name: str(scratch / name)
        for name in ("CARGO_HOME", "JOULETUNE_CACHE", "XDG_CACHE_HOME", "PIP_CACHE_DIR")
    }
    environment = os.environ | caches
    measure("make demo, fresh", ["make", "demo"], clone, environment)
    shutil.rmtree(clone / "runs")
    measure("make demo, once built", ["make", "demo"], clone, environment)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        (fresh if "--fresh" in sys.argv else built)(Path(folder))
