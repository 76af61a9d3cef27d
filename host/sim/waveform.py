"""A Value Change Dump (IEEE 1364) of a simulated chip's pins and current, for GTKWave or PulseView."""

import heapq
import pickle
from collections.abc import Iterable
from pathlib import Path
from typing import IO

from vcd import VCDWriter

from ..files import drafted
from ..mcu import Mcu
from ..mcu.prices import current_a
from .session import Span

_Change = tuple[float, str, float]
_LEVELS = {"current_ma": ("current_na", 1e6), "clock_mhz": ("clock_khz", 1e3)}
"""libsigrok 0.5.2 reads single wires only, so each real is also a whole number, a wire to a bit."""


class Waveform:
    """Writes a VCD. That names its signals before any pin has moved, so changes wait in `spool`."""

    def __init__(self, mcu: Mcu, supply_v: float, spool: IO[bytes]) -> None:
        self._mcu = mcu
        self._supply_v = supply_v
        self._spool = spool
        self._slices = 0
        self._pins: set[str] = set()
        self._peaks = dict.fromkeys(_LEVELS, 0.0)

    def add(self, spans: Iterable[Span], pin_changes: list[tuple[float, str, bool]]) -> None:
        levels: list[_Change] = [
            change
            for span in spans
            for change in (
                (span.start_s, "current_ma", 1e3 * current_a(self._mcu, self._supply_v, span)),
                (span.start_s, "clock_mhz", span.frequency_hz / 1e6),
                (span.start_s, "window", span.trigger),
            )
        ]
        for _, name, value in levels:
            if name in _LEVELS:
                self._peaks[name] = max(self._peaks[name], value)
        self._pins.update(pin for _, pin, _ in pin_changes)
        pickle.dump(list(heapq.merge(levels, pin_changes, key=lambda change: change[0])), self._spool)
        self._slices += 1

    def save(self, path: Path, end_s: float) -> None:
        self._spool.seek(0)
        comment = (
            f"Simulated {self._mcu.name} at {self._supply_v} V; currents are the data sheet's typical ones."
        )
        with (
            drafted(path) as draft,
            draft.open("w", encoding="utf-8") as file,
            VCDWriter(file, timescale="1 ns", comment=comment) as vcd,
        ):
            signals = {name: vcd.register_var("chip", name, "real") for name in _LEVELS}
            for name in ("window", *sorted(self._pins)):
                signals[name] = vcd.register_var("chip", name.replace(".", "_"), "wire", size=1, init=0)
            bits = {
                name: [
                    vcd.register_var("chip.bits", f"{whole}_{bit}", "wire", size=1, init=0)
                    for bit in range(round(self._peaks[name] * scale).bit_length())
                ]
                for name, (whole, scale) in _LEVELS.items()
            }
            time_ns, numbers = 0, dict.fromkeys(_LEVELS, 0)
            for _ in range(self._slices):
                for time_s, name, value in pickle.load(self._spool):
                    time_ns = max(time_ns, round(time_s * 1e9))
                    vcd.change(signals[name], time_ns, value)
                    if name in _LEVELS and (number := round(value * _LEVELS[name][1])) != numbers[name]:
                        numbers[name] = number
                        for bit, wire in enumerate(bits[name]):
                            vcd.change(wire, time_ns, number >> bit & 1)
            vcd.flush(max(time_ns, round(end_s * 1e9)))
