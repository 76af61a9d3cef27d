"""The STM32L476's simulated current in each condition of its data sheet's tables, beside those tables.

    python benchmarks/stm32_currents.py

The tables also set the prices, so this checks the clocks, the caches, the modes and that nothing counts
twice, not the data sheet. The exit status is 1 if a row is missed by over 5%.
"""

import struct
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from corrected_boards import WESTPHAL

from jouletune._simulator import Chip
from jouletune.mcu import find_mcu, prices
from jouletune.toolchain.compilers import find_zig

LIMIT = 0.05
MCU = find_mcu("stm32l476")
CLOCKS_MHZ = {0: (0.1, 0.4, 1, 2), 1: (0.1, 1, 2, 4, 8, 16, 26), 2: (16, 24, 32, 48, 64, 72, 80)}
_CACHES_OFF_UA = (
    (47, 97, 197, 358),
    (140, 270, 420, 710, 1260, 2240, 3150),
    (2930, 4160, 5490, 7640, 8960, 9060, 10000),
)
SHEET_UA = {
    "all hits": (
        (42, 78, 154, 272),
        (140, 230, 340, 550, 980, 1830, 2880),
        (2190, 3210, 4240, 6280, 8250, 9240, 10200),
    ),
    "no hits": _CACHES_OFF_UA,
    "caches off": _CACHES_OFF_UA,
    "SRAM1": (
        tuple(amps + 15 for amps in (26, 61, 130, 242)),  # ST powers the flash down, which saves this
        (120, 220, 330, 540, 970, 1830, 2880),
        (2180, 3200, 4220, 6260, 8250, 9250, 10200),
    ),
    "sleep": (
        (33, 43, 65, 96),
        (120, 150, 180, 240, 360, 610, 920),
        (710, 1010, 1300, 1880, 2410, 2690, 2960),
    ),
}
"""Tables 27, 29, 31 and 42, by core level."""
DEEP_UA = {
    ("stop0", False): (108, 111),
    ("stop1", False): (6.59, 6.65),
    ("stop1", True): (6.88, 7.12),
    ("stop2", False): (1.14, 1.18),
    ("stop2", True): (1.42, 1.64),
    ("standby", False): (0.114, 0.150),
    ("standby", True): (0.377, 0.572),
    ("shutdown", False): (0.0298, 0.0641),
}
"""Tables 45 to 49 at 1.8 and 3 V, without the RTC and with it on the LSI."""

_SOURCES = Path(__file__).parent / "arm_programs"
_LAYOUT = "SECTIONS { .text 0x08000000 : { *(.vectors) *(.text*) *(.rodata*) } /DISCARD/ : { *(.ARM.*) } }"
_TASKS = {"all hits": 0, "caches off": 0, "no hits": 1, "SRAM1": 2, "sleep": 3}
_DEEP_SLEEP = 4
_DEEP_MODES = ("stop0", "stop1", "stop2", "standby", "shutdown")
_MSI_RANGES = {0.1: 0, 0.4: 2, 1: 4, 2: 5, 4: 6}
_GUESSED_ON = "hsi16 pll@160000000 gpioa gpiob gpioc tim2 usart2 usart2-kernel apb1 pwr"
_CACHES = 3 << 9
_SETTLING_S, _CYCLES = 0.002, 20_000


class Row(NamedTuple):
    condition: str
    level: int
    setting: str
    misses_per_cycle: float
    simulated_ua: float
    sheet_ua: float

    @property
    def error(self) -> float:
        return self.simulated_ua / self.sheet_ua - 1


def build(folder: Path) -> bytes:
    zig = find_zig()
    flags = ["--target=thumbv7em-none-eabi", "-Os", "-ffreestanding", f"-I{zig.parent / 'lib' / 'include'}"]
    subprocess.run([zig, "clang", *flags, "-c", _SOURCES / "currents.c"], cwd=folder, check=True)
    (folder / "link.ld").write_text(_LAYOUT, encoding="utf-8")
    link = ["-T", "link.ld", "-e", "start", "--oformat=binary", "currents.o"]
    subprocess.run([zig, "ld.lld", *link, "-o", "flash"], cwd=folder, check=True)
    return (folder / "flash").read_bytes()


def _settled(
    flash: bytes, condition: tuple[int, ...], supply_v: float, clock_hz: float, source_hz: float
) -> tuple[float, float]:
    """Gives the misses in a cycle and the microamperes, once the program has set the chip up."""
    segments = [(0x08000000, flash), (0x08080000, struct.pack("<7I", *condition))]
    chip = Chip("stm32l476", segments, trigger=None, source_hz=source_hz)
    chip.set_supply(supply_v)
    chip.run(_SETTLING_S + _CYCLES / clock_hz)
    chip.take_spans()
    chip.run(_CYCLES / clock_hz)
    (span,) = chip.take_spans()
    return prices.counts_per_cycle(span).get("cache_misses", 0), prices.current_a(MCU, supply_v, span) * 1e6


def clocked_rows(flash: bytes) -> Iterator[Row]:
    """As ST ran them: level 0 on the MSI, the others on an external clock, with the PLL above 48 MHz."""
    for name, by_level in SHEET_UA.items():
        for level, clocks_mhz in CLOCKS_MHZ.items():
            for mhz, sheet_ua in zip(clocks_mhz, by_level[level], strict=True):
                waits = sum(each.up_to < mhz * 1e6 for each in MCU.level(level).ranges)
                flash_acr = waits | (0 if name == "caches off" else _CACHES)
                pwr_cr1 = (2 << 9 | 1 << 14, 2 << 9, 1 << 9)[level]
                source = 0 if level == 0 else 3 if mhz > 48 else 2
                msi_range = _MSI_RANGES[mhz if level == 0 else 4]
                condition = (_TASKS[name], source, msi_range, int(mhz / 4), flash_acr, pwr_cr1, 0)
                found = _settled(flash, condition, 3.0, mhz * 1e6, mhz * 1e6 if source == 2 else 8e6)
                yield Row(name, level, f"{mhz:g} MHz", *found, sheet_ua)


def deep_rows(flash: bytes) -> Iterator[Row]:
    for (mode, has_rtc), by_supply in DEEP_UA.items():
        condition = (_DEEP_SLEEP, 0, _MSI_RANGES[4], 0, _CACHES, 1 << 9 | _DEEP_MODES.index(mode), has_rtc)
        for supply_v, sheet_ua in zip((1.8, 3.0), by_supply, strict=True):
            found = _settled(flash, condition, supply_v, 4e6, 8e6)
            yield Row(f"{mode}, RTC" if has_rtc else mode, 2, f"{supply_v:g} V", *found, sheet_ua)


def measure(folder: Path) -> list[Row]:
    flash = build(folder)
    return [*clocked_rows(flash), *deep_rows(flash)]


def print_published_board() -> None:
    for supply_v, clock_hz, level, read_a in WESTPHAL.itertuples(index=False):
        bare_a = MCU.active_current_a(supply_v, clock_hz, level)
        guessed_a = sum(
            prices.module_currents_a(MCU, supply_v, clock_hz, level, _GUESSED_ON.split()).values()
        )
        print(
            f"Westphal at {clock_hz / 1e6:g} MHz, level {level}: bare {bare_a / read_a - 1:+.0%}, "
            f"with modules {(bare_a + guessed_a) / read_a - 1:+.0%}"
        )


def main() -> int:
    with TemporaryDirectory() as folder:
        rows = measure(Path(folder))
    print("| Condition | Level | At | Misses a cycle | Simulated, µA | Data sheet, µA | Error |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    for row in rows:
        print(
            f"| {row.condition} | {row.level} | {row.setting} | {row.misses_per_cycle:.3f} "
            f"| {row.simulated_ua:.5g} | {row.sheet_ua} | {row.error:+.1%} |"
        )
    print_published_board()
    return int(any(abs(row.error) > LIMIT for row in rows))


if __name__ == "__main__":
    sys.exit(main())
