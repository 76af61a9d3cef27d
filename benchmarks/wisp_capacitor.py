"""The virtual harvester against an independent integration of the capacitor's equation.

    python benchmarks/wisp_capacitor.py

The peer shares no code with the virtual supply. It takes the cycles between supply checks from a run on a
steady supply, and follows C dv/dt = P / v - I(v) with SciPy's Runge-Kutta method. Each source gives 10% of
the active power at the full store's voltage. Both sides take typical currents, and leave out start-up.
The exit status is 1 if a wall time differs by over 2%.
"""

import math
import struct
import sys
from dataclasses import dataclass
from functools import cache
from itertools import groupby

from scipy.integrate import solve_ivp

import jouletune
from jouletune._simulator import Chip
from jouletune.protocol.board import Command
from jouletune.protocol.frames import Frame
from jouletune.sources.intermittent.answer import FirmwareHarvest
from jouletune.toolchain import find_variant

LIMIT = 0.02
SHARE = 0.1
ASLEEP_A = 0.1e-6
# Amperes at 1 MHz, with 2.2 V and with 3.0 V.
ACTIVE_A = {"p192-ladder-f2132": (250e-6, 350e-6), "p192-ladder-f233": (275e-6, 386e-6)}


@dataclass(frozen=True)
class Case:
    variant: str
    megahertz: int
    microfarads: float
    full_v: float
    threshold_v: float

    def active_a(self, volts: float) -> float:
        low, high = ACTIVE_A[self.variant]
        return self.megahertz * (low + (high - low) * (volts - 2.2) / 0.8)

    @property
    def power_w(self) -> float:
        return SHARE * self.full_v * self.active_a(self.full_v)


CASES = [
    Case("p192-ladder-f2132", 4, 47, 3.0, 2.6),
    Case("p192-ladder-f2132", 1, 15, 3.6, 3.42),
    Case("p192-ladder-f2132", 8, 470, 3.3, 2.6),
    Case("p192-ladder-f233", 4, 22, 2.7, 2.5),
    Case("p192-ladder-f233", 12, 100, 3.6, 3.1),
]


@cache
def cycles_between_checks(spec: str) -> list[int]:
    variant, image = find_variant(spec), jouletune.build(spec)
    chip = Chip(variant.mcu, image.segments, trigger=image.symbols["await_supply"])
    chip.set_supply(3.0)
    chip.run(0.1)
    job = struct.pack("<BH", 0, 1) + variant.make_input("scalar-mul", b"peer")
    clock = struct.pack("<BH", 0, 1000)
    for command, payload in ((Command.SET_CLOCK, clock), (Command.SEED, bytes(16)), (Command.RUN, job)):
        chip.take_spans()
        chip.uart_write(Frame(1, command, payload).encode())
        chip.run(math.inf)
    spans = chip.take_spans()
    first = next(index for index, span in enumerate(spans) if span.trigger)
    last = max(index for index, span in enumerate(spans) if span.trigger)
    runs = groupby(spans[first - 1 : last + 2], lambda span: span.trigger)
    return [sum(span.cycles for span in run) for is_check, run in runs if not is_check]


def integrate(case: Case) -> tuple[float, int]:
    """The wall time from an empty store, and the sleeps."""
    farads, power_w = case.microfarads * 1e-6, case.power_w

    def running(_: float, volts: list[float]) -> list[float]:
        return [(power_w / volts[0] - case.active_a(volts[0])) / farads]

    def seconds_per_volt(volts: float, _: list[float]) -> list[float]:
        return [farads / (power_w / volts - ASLEEP_A)]

    time_s, volts, sleeps = farads * case.full_v**2 / 2 / power_w, case.full_v, 0
    for cycles in cycles_between_checks(case.variant):
        if volts <= case.threshold_v:
            time_s += solve_ivp(seconds_per_volt, (volts, case.full_v), [0.0], rtol=1e-8, atol=1e-10).y[0, -1]
            volts, sleeps = case.full_v, sleeps + 1
        seconds = cycles / (case.megahertz * 1e6)
        volts = solve_ivp(running, (0, seconds), [volts], rtol=1e-8).y[0, -1]
        time_s += seconds
    return time_s, sleeps


def simulate(case: Case) -> FirmwareHarvest:
    return jouletune.harvest_firmware(
        case.variant,
        power=case.power_w,
        frequency=case.megahertz * 1e6,
        capacitor=case.microfarads * 1e-6,
        voltage=case.full_v,
        threshold=case.threshold_v,
        margins=False,
        boot=False,
    )


def main() -> int:
    print("| Variant | Clock | Store | Power | Wall time | The peer | Difference | Sleeps | The peer |")
    print("|---|--:|---|--:|--:|--:|--:|--:|--:|")
    worst = 0.0
    for case in CASES:
        ours, (time_s, sleeps) = simulate(case).best, integrate(case)
        if ours is None:
            sys.exit(f"{case} did not finish.")
        difference = ours.wall_time_s / time_s - 1
        worst = max(worst, abs(difference))
        print(
            f"| `{case.variant}` | {case.megahertz} MHz | {case.microfarads} µF, {case.full_v} to "
            f"{case.threshold_v} V | {case.power_w * 1e6:.0f} µW | {ours.wall_time_s:.2f} s | "
            f"{time_s:.2f} s | {difference:+.2%} | {ours.sleeps} | {sleeps} |"
        )
    return int(worst > LIMIT)


if __name__ == "__main__":
    sys.exit(main())
