"""Runs a netlist in the gate simulator, and prices what it counts."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from statistics import fmean, median

import numpy as np
from numpy.typing import NDArray

from .._simulator import Circuit
from .netlist import HIGH, Instance, Netlist
from .timing import StaticTiming

_LONGEST_DELAY_STEPS = 1000
_STEPS_PER_GATE = 10
_Gate = tuple[list[int], int, int, int]


def _table(rule: Callable[..., int], count: int) -> int:
    return sum(rule(*(row >> place & 1 for place in range(count))) << row for row in range(1 << count))


def _latch(clock: int, opens_at: int, data: int, output: int, delay: int, clear: tuple[int, int]) -> _Gate:
    """A latch as a truth table. `clear` is a net, and the level at which it acts."""
    table = _table(lambda c, d, q, r: (d if c == opens_at else q) & (r != clear[1]), 4)
    return [clock, data, output, clear[0]], output, table, delay


def _primitives(instance: Instance, delay: int, inner: int) -> Iterator[_Gate]:
    """A cell as truth tables. `inner` is a spare net."""
    cell, output = instance.cell, instance.output
    if cell.kind == "logic":
        yield [instance.inputs[pin] for pin in cell.inputs], output, cell.table, delay
        return
    clock, data = (instance.inputs[cell.roles[role]] for role in ("clock", "data"))
    pin = cell.roles.get("clear")
    clear = (instance.inputs[pin], int(pin not in cell.active_low)) if pin else (HIGH, 0)
    if cell.kind == "latch":
        yield _latch(clock, 1, data, output, delay, clear)
        return
    yield _latch(clock, 0, data, inner, 0, clear)
    if cell.kind == "flop":
        yield _latch(clock, 1, inner, output, delay, clear)
    else:
        yield [clock, inner], output, 0b1000, delay


class GateModel:
    """A netlist with its cells' delays, so with glitches. Each change settles before the next is made."""

    def __init__(self, netlist: Netlist) -> None:
        self.netlist, self._timing = netlist, StaticTiming(netlist)
        delays_s = self._timing.delays_s
        step_s = max(max(delays_s) / _LONGEST_DELAY_STEPS, median(filter(None, delays_s)) / _STEPS_PER_GATE)

        def delay(net: int) -> int:
            return 0 if net in self._timing.clock_nets else max(round(delays_s[net] / step_s), 1)

        gates: list[_Gate] = []
        self._net_count = netlist.net_count
        for instance in netlist.instances:
            gates += _primitives(instance, delay(instance.output), self._net_count)
            if instance.cell.kind != "logic":
                self._net_count += 1
        rams = [
            (
                *(ram.inputs["clock"], ram.inputs["read"], ram.inputs["write"]),
                *(ram.bus("address"), ram.bus("data"), ram.outputs, delay(ram.outputs[0])),
            )
            for ram in netlist.rams
        ]
        self.circuit = Circuit(self._net_count, gates, rams)
        self.circuit.force([HIGH], b"\1")
        self._prices = self._price_counts()
        self.parts = list(self._prices)
        self._matrix = np.array(list(self._prices.values()))

    def __getitem__(self, port: str) -> int:
        levels = self.circuit.get(self.netlist.outputs[port])
        return sum(level << place for place, level in enumerate(levels))

    def __setitem__(self, port: str, value: int) -> None:
        self.set({port: value})

    def set(self, values: Mapping[str, int]) -> None:
        """Changes inputs, all at one instant."""
        self.circuit.set(*self.levels(values))

    def levels(self, values: Mapping[str, int]) -> tuple[list[int], bytes]:
        """The nets of these inputs, and the level of each."""
        bits = [
            (net, values[port] >> place & 1)
            for port in values
            for place, net in enumerate(self.netlist.inputs[port])
        ]
        return [net for net, _ in bits], bytes(level for _, level in bits)

    def run(self, cycles: int) -> None:
        self.circuit.pulse(self.netlist.clock, cycles)

    def scramble(self, rng: np.random.Generator) -> None:
        """Gives every flip-flop, latch and byte of RAM a random value, as power-up does."""
        nets = [bit.net for bit in self.netlist.stored]
        self.circuit.force(nets, rng.integers(2, size=len(nets), dtype=np.uint8).tobytes())
        for index, ram in enumerate(self.netlist.rams):
            self.circuit.load_ram(index, rng.bytes(1 << len(ram.bus("address"))))

    def take_energy_j(self) -> NDArray[np.float64]:
        """What each of `parts` has spent since the last call, without leakage."""
        counts = np.frombuffer(self.circuit.take_counts(), np.uint64)
        return np.asarray(self._matrix @ counts.astype(np.float64))

    def _price_counts(self) -> Mapping[str, NDArray[np.float64]]:
        """For each part, the energy of a toggle of each net, then of a read and a write of each RAM."""
        netlist, timing = self.netlist, self._timing
        size = self._net_count + 2 * len(netlist.rams)
        prices: dict[str, NDArray[np.float64]] = defaultdict(lambda: np.zeros(size))
        per_farad_j = netlist.library.supply_v**2 / 2
        for instance in netlist.instances:
            cell, own = instance.cell, prices[instance.part]
            for name, net in instance.inputs.items():
                pin = cell.inputs[name]
                own[net] += (pin.capacitance_f + netlist.library.wire_f) * per_farad_j
                own[net] += pin.toggle_j(timing.slew_s(net), 0) if pin.toggle_j else 0
            slews = [timing.slew_s(net) for name, net in instance.inputs.items() if cell.inputs[name].arcs]
            own[instance.output] += cell.toggle_j(fmean(slews or [0]), timing.load_f(instance.output, 1))
        for index, ram in enumerate(netlist.rams):
            macro, own = ram.macro, prices[ram.part]
            for name, net in ram.inputs.items():
                own[net] += (macro.pin_capacitance_f + netlist.library.wire_f) * per_farad_j
                own[net] += macro.pin_toggle_j if name.startswith(("address", "data")) else 0
            own[self._net_count + 2 * index :][:2] = macro.read_j, macro.write_j
        return prices
