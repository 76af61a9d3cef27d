"""Static timing: each net's load, slew and latest change. The clock reaches every pin at once."""

import math
from collections.abc import Callable, Iterator
from graphlib import CycleError, TopologicalSorter
from statistics import fmean

from ..errors import InputError
from .library import BUFFER
from .logic import senses
from .netlist import Instance, Netlist, RamInstance
from .rtlil import CLOCK, RESET

_EDGES = (0, 1)
"""Falling and rising."""
_NEVER = (-math.inf, -math.inf)


class StaticTiming:
    """Finds a netlist's longest path and highest clock.

    Inputs change at the rising edge, and outputs are due at the next. Resets are not timed.
    A latch that is open while the clock is high passes its data on, which must come within that half of the
    cycle. Any other latch is timed as a flip-flop: it lends no time to the next cycle.
    """

    def __init__(self, netlist: Netlist) -> None:
        self._netlist, self._sinks = netlist, netlist.sinks()
        self.clock_nets = self._from_clock(lambda each: each.cell.kind == "logic")
        """The clock, and all that gates and logic make of it."""
        self._high_clocks = self._from_clock(
            lambda each: each.cell.kind == "logic" and (len(each.inputs), each.cell.table) == BUFFER
        )
        self.delays_s = [0.0] * netlist.net_count
        """Of each net's driver: the mean over its inputs and edges."""
        self._slews = [(0.0, 0.0)] * netlist.net_count
        self._arrivals = [_NEVER] * netlist.net_count
        for name, nets in netlist.inputs.items():
            for net in nets if name not in (CLOCK, RESET) else ():
                self._arrivals[net] = (0.0, 0.0)
        for ram in netlist.rams:
            for net in ram.outputs:
                self.delays_s[net] = ram.macro.access_s
                self._arrivals[net] = (ram.macro.access_s, ram.macro.access_s)
                self._slews[net] = (ram.macro.slew_s, ram.macro.slew_s)
        for instance in self._in_order():
            self._follow(instance)
        ends = list(self._ends())
        self.longest_path_s = max(arrival_s for arrival_s, _ in ends)
        if self.longest_path_s <= 0:
            raise InputError(f"No path takes any time in {netlist.library.name}. Check its tables of delay.")
        self.max_frequency_hz = 1 / max(period_s for _, period_s in ends)

    def load_f(self, net: int, edge: int) -> float:
        pins = self._sinks.get(net, ())
        return sum(self._netlist.library.wire_f + _capacitance_f(user, pin, edge) for user, pin in pins)

    def slew_s(self, net: int) -> float:
        return fmean(self._slews[net])

    def _from_clock(self, passes: Callable[[Instance], bool]) -> set[int]:
        found, waiting = set(), [self._netlist.clock]
        while waiting:
            found.add(net := waiting.pop())
            for user, pin in self._sinks.get(net, ()):
                if isinstance(user, Instance) and user.output not in found:
                    is_gated = user.cell.kind == "clock_gate" and pin == user.cell.roles["clock"]
                    if is_gated or passes(user):
                        waiting.append(user.output)
        return found

    def _is_transparent(self, instance: Instance) -> bool:
        cell = instance.cell
        return cell.kind == "latch" and instance.inputs[cell.roles["clock"]] in self._high_clocks

    def _passing(self, instance: Instance) -> list[str]:
        """The pins whose changes go on to the output."""
        if instance.cell.kind == "logic":
            return list(instance.inputs)
        return [instance.cell.roles["data"]] if self._is_transparent(instance) else []

    def _in_order(self) -> list[Instance]:
        drivers = {each.output: each for each in self._netlist.instances}
        needs = {net: [each.inputs[pin] for pin in self._passing(each)] for net, each in drivers.items()}
        try:
            return [drivers[net] for net in TopologicalSorter(needs).static_order() if net in drivers]
        except CycleError:
            raise InputError(
                "The design has a loop of logic with no register in it. Break the loop."
            ) from None

    def _causes(self, instance: Instance, edge: int) -> Iterator[tuple[str, float, float]]:
        """What can make this edge at the output: the pin, with the time and the slew of its change."""
        cell = instance.cell
        if cell.kind != "logic":
            yield cell.roles["clock"], -math.inf if cell.kind == "clock_gate" else 0.0, 0.0
        for index, pin in enumerate(self._passing(instance)):
            net = instance.inputs[pin]
            follows, inverts = senses(cell.table, index, len(cell.inputs)) if cell.function else (True, False)
            for cause, is_possible in ((edge, follows), (1 - edge, inverts)):
                if is_possible:
                    yield pin, self._arrivals[net][cause], self._slews[net][cause]

    def _follow(self, instance: Instance) -> None:
        delays = []
        arrivals, slews = [-math.inf, -math.inf], [0.0, 0.0]
        for edge in _EDGES:
            load_f = self.load_f(instance.output, edge)
            for pin, arrival_s, slew_s in self._causes(instance, edge):
                for arc in instance.cell.inputs[pin].arcs:
                    delays.append(arc.delay_s[edge](slew_s, load_f))
                    arrivals[edge] = max(arrivals[edge], arrival_s + delays[-1])
                    slews[edge] = max(slews[edge], arc.slew_s[edge](slew_s, load_f))
        self._arrivals[instance.output], self._slews[instance.output] = (
            (arrivals[0], arrivals[1]),
            (slews[0], slews[1]),
        )
        self.delays_s[instance.output] = fmean(delays or [0.0])

    def _ends(self) -> Iterator[tuple[float, float]]:
        """For each end of a path: its latest change, and the clock period that it needs."""
        for nets in self._netlist.outputs.values():
            for net in nets:
                yield max(self._arrivals[net]), max(self._arrivals[net])
        for ram in self._netlist.rams:
            for net in ram.inputs.values():
                yield max(self._arrivals[net]), max(self._arrivals[net]) + ram.macro.setup_s
        for instance in (each for each in self._netlist.instances if each.cell.kind != "logic"):
            cell, halves = instance.cell, 2 if self._is_transparent(instance) else 1
            setup_s = cell.inputs[cell.roles["data"]].setup_s
            for net in (instance.inputs[cell.roles[role]] for role in ("data", "clock")):
                arrival_s = max(self._arrivals[net])
                yield arrival_s, halves * (arrival_s + (setup_s(max(self._slews[net]), 0) if setup_s else 0))


def _capacitance_f(user: Instance | RamInstance, pin: str, edge: int) -> float:
    return user.cell.inputs[pin].most_f[edge] if isinstance(user, Instance) else user.macro.pin_capacitance_f
