"""Finds the longest path from chosen registers in the delay file (SDF) that nextpnr writes.

nextpnr holds every path to one clock period, and cannot be told that some have several."""

import re
from collections import defaultdict
from graphlib import TopologicalSorter

_CLOCK_PINS = ("CLK", "RCLK")
_PICOSECOND = 1e-12
_DELAY = r"\(\d+:\d+:(\d+)\)"


def longest_path_s(sdf: str, prefixes: tuple[str, ...]) -> float:
    """The longest time from a clock edge at a cell with one of the prefixes, to any register's setup."""
    arcs_into: dict[str, dict[str, int]] = defaultdict(dict)
    arrivals: dict[str, int] = {}
    setups: dict[str, int] = {}
    for text in sdf.split("(INSTANCE ")[1:]:
        cell = text[: text.index(")\n")]
        for source, sink, delay in re.findall(rf"\(INTERCONNECT (\S+) (\S+) {_DELAY}", text):
            arcs_into[sink][source] = int(delay)
        for source, sink, delay in re.findall(rf"\(IOPATH (\S+) (\S+) {_DELAY}", text):
            if source not in _CLOCK_PINS:
                arcs_into[f"{cell}/{sink}"][f"{cell}/{source}"] = int(delay)
            elif cell.startswith(prefixes):
                arrivals[f"{cell}/{sink}"] = int(delay)
        for pin, delay in re.findall(rf"\(SETUPHOLD \(posedge (\S+)\) \(\S+ \S+\) {_DELAY}", text):
            setups[f"{cell}/{pin}"] = int(delay)

    for pin in TopologicalSorter(arcs_into).static_order():
        if reached := [arrivals[each] + delay for each, delay in arcs_into[pin].items() if each in arrivals]:
            arrivals[pin] = max(reached)
    return max(arrivals[pin] + setup for pin, setup in setups.items() if pin in arrivals) * _PICOSECOND
