"""Time and peak memory of `import` and `lifetime` on a large capture, beside `pandas.read_csv` on it.

    python benchmarks/import_speed.py [--megabytes 1000] [--layout ppk2 table]

Each reading is a whole process. The files are written to a temporary folder and removed. POSIX only.
"""

import argparse
import json
import sys
import tempfile
from pathlib import Path

from processes import run_python

MAX_RATIO = 1.5
MAX_MEGABYTES = 300
# One second at 100 kHz, with one window of 0.2 s at 5 mA in it.
RATE = 100_000
WINDOW = range(30_000, 50_000)
WINDOW_JOULES = 3.0 * 0.005 * 0.2
MEAN_A = 0.2 * 5e-3 + 0.8 * 20e-6
LAYOUTS = {
    "ppk2": ("Timestamp(ms),Current(uA),D0-D7,D0,D1,D2,D3,D4,D5,D6,D7", ["--trigger", "D2"]),
    "table": ("time_s,current_a", ["--threshold", "2.5 mA"]),
}


def one_second(layout: str) -> str:
    """With @ for the number of the second."""
    rows = []
    for sample in range(RATE):
        high = int(sample in WINDOW)
        microamps = (5000 if high else 20) + (sample * 7919 % 2001 - 1000) / 1000
        if layout == "ppk2":
            rows.append(f"@{sample / 100:06.2f},{microamps:.3f},00{high}00000,0,0,{high},0,0,0,0,0\n")
        else:
            rows.append(f"@.{sample:05},{microamps / 1e6:.9f}\n")
    return "".join(rows)


def write_capture(path: Path, layout: str, megabytes: float) -> int:
    """Returns how many windows it holds."""
    template, seconds = one_second(layout), 0
    with path.open("w", encoding="ascii", newline="") as file:
        file.write(LAYOUTS[layout][0] + "\n")
        while file.tell() < megabytes * 1e6:
            seconds += 1
            file.write(template.replace("@", str(seconds)))
    return seconds


def meets_targets(folder: Path, layout: str, megabytes: float) -> bool:
    path = folder / "capture.csv"
    windows = write_capture(path, layout, megabytes)
    ours = run_python(
        "-m", "jouletune", "import", str(path), "--supply", "3 V", "--json", *LAYOUTS[layout][1]
    )
    energies = [window["energy_j"] for window in json.loads(ours.output)["windows"]]
    if len(energies) != windows or any(abs(energy / WINDOW_JOULES - 1) > 1e-5 for energy in energies):
        sys.exit(f"{layout}: the windows are wrong")
    life = run_python("-m", "jouletune", "lifetime", str(path), "--battery", "CR2032", "--json")
    if abs(json.loads(life.output)["mean_current_a"] / MEAN_A - 1) > 1e-3:
        sys.exit(f"{layout}: the mean current is wrong")
    peer = run_python("-c", "import sys, pandas; pandas.read_csv(sys.argv[1])", str(path))
    ratio = ours.cpu_s / peer.cpu_s
    print(
        f"{layout:6}{path.stat().st_size / 1e6:6.0f} MB {windows * RATE:11,} rows"
        f" | import {ours.cpu_s:5.1f} s CPU, {ours.wall_s:5.1f} s wall, {ours.megabytes:4.0f} MB"
        f" | lifetime {life.cpu_s:5.1f} s CPU, {life.megabytes:4.0f} MB"
        f" | read_csv {peer.cpu_s:5.1f} s CPU, {peer.wall_s:5.1f} s wall, {peer.megabytes:5.0f} MB"
        f" | CPU ratio {ratio:.2f}",
        flush=True,
    )
    return ratio <= MAX_RATIO and max(ours.megabytes, life.megabytes) < MAX_MEGABYTES


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--megabytes", type=float, default=1000)
    parser.add_argument("--layout", nargs="+", choices=list(LAYOUTS), default=list(LAYOUTS))
    arguments = parser.parse_args()
    met = True
    with tempfile.TemporaryDirectory() as folder:
        for layout in arguments.layout:
            meets_targets(Path(folder), layout, arguments.megabytes / 10)  # shows the growth; mostly start-up
            met &= meets_targets(Path(folder), layout, arguments.megabytes)
    print(f"Targets (ratio at most {MAX_RATIO}, under {MAX_MEGABYTES} MB): {'met' if met else 'MISSED'}")
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
