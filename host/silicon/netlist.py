"""A design as instances of a library's cells, with the buffers and ties that it needs."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from ..errors import InputError
from .library import BUFFER, INVERTER, Cell, CellKind, CellLibrary, Macro
from .rtlil import CLOCK, TOP

LOW, HIGH = 0, 1
"""The constant nets."""
MOST_PINS = 16
"""On one net. More get a tree of buffers, on the clock and the reset too."""
GLUE = "glue"
"""The part for what lies in none of the top's submodules."""


@dataclass(eq=False)
class Instance:
    cell: Cell
    part: str
    inputs: dict[str, int]
    """The net on each pin."""
    output: int


@dataclass(eq=False)
class RamInstance:
    macro: Macro
    part: str
    name: str
    """As `RtlModel` has it."""
    inputs: dict[str, int]
    """`clock`, `read`, `write`, `address0` and up, and `data0` to `data7`."""
    outputs: list[int]

    def bus(self, name: str) -> list[int]:
        return [net for pin, net in self.inputs.items() if pin.startswith(name)]


@dataclass(frozen=True)
class StoredBit:
    """The output of a flip-flop, a latch or a RAM."""

    net: int
    names: Sequence[tuple[str, int]]
    """The RTL's signals that carry it, each with the bit's place."""
    is_inverted: bool = False


@dataclass
class Netlist:
    library: CellLibrary
    inputs: Mapping[str, list[int]]
    outputs: Mapping[str, list[int]]
    net_count: int
    instances: list[Instance] = field(default_factory=list)
    rams: list[RamInstance] = field(default_factory=list)
    stored: list[StoredBit] = field(default_factory=list)

    @property
    def clock(self) -> int:
        return self.inputs[CLOCK][0]

    def sinks(self) -> dict[int, list[tuple[Instance | RamInstance, str]]]:
        """The pins on each net."""
        found = defaultdict(list)
        for user in self.users():
            for pin, net in user.inputs.items():
                found[net].append((user, pin))
        return found

    def users(self) -> Iterator[Instance | RamInstance]:
        yield from self.instances
        yield from self.rams

    def of_kind(self, kind: CellKind) -> list[Instance]:
        return [each for each in self.instances if each.cell.kind == kind]

    def areas_ge(self) -> dict[str, float]:
        """The area of each part, the largest first."""
        areas = self._by_part("area_um2")
        return {
            part: areas[part] / self.library.gate_um2 for part in sorted(areas, key=lambda part: -areas[part])
        }

    def leakages_w(self) -> dict[str, float]:
        return self._by_part("leakage_w")

    def _by_part(self, figure: str) -> dict[str, float]:
        sums: dict[str, float] = defaultdict(float)
        for user in self.users():
            sums[user.part] += getattr(user.cell if isinstance(user, Instance) else user.macro, figure)
        return dict(sums)

    def add(self, cell: Cell | None, part: str, inputs: Sequence[int], output: int | None = None) -> int:
        """Places a logic cell, and returns its output: a new net unless one is given."""
        assert cell, "a library without it is refused when it is read"
        output = self.new_net() if output is None else output
        self.instances.append(Instance(cell, part, dict(zip(cell.inputs, inputs, strict=True)), output))
        return output

    def new_net(self) -> int:
        self.net_count += 1
        return self.net_count - 1


def _nets(bits: Sequence[int | str]) -> list[int]:
    """Turns Yosys's bits into nets. It numbers its own from 2, and what it leaves undefined becomes 0."""
    return [bit if isinstance(bit, int) else int(bit == "1") for bit in bits]


def bind(module: Mapping[str, Any], library: CellLibrary) -> Netlist:
    """Gives each cell of `synthesise`'s result its place in the library."""
    names = defaultdict(list)
    for name, wire in module["netnames"].items():
        if not wire["hide_name"]:
            for place, net in enumerate(_nets(wire["bits"])):
                names[net].append((wire["attributes"].get("hdlname", name).replace(" ", "."), place))
    inputs, outputs = (
        {
            name: _nets(port["bits"])
            for name, port in module["ports"].items()
            if port["direction"] == direction
        }
        for direction in ("input", "output")
    )
    highest = max(net for wire in module["netnames"].values() for net in [HIGH, *_nets(wire["bits"])])
    netlist = Netlist(library, inputs, outputs, highest + 1)
    logic = {cell.name: cell for cell in library.logic}
    for name, found in module["cells"].items():
        kind, pins = found["type"], {pin: _nets(bits) for pin, bits in found["connections"].items()}
        part = within[1] if (within := re.match(r"(?:\$flatten\\)?(\w+)\.", name)) else GLUE
        if kind in logic:
            netlist.add(
                logic[kind], part, [pins[pin][0] for pin in logic[kind].inputs], pins[logic[kind].output][0]
            )
        elif kind == "$mem_v2":
            _add_ram(netlist, found, part, pins)
            netlist.stored += [StoredBit(net, names[net]) for net in pins["RD_DATA"]]
        else:
            _add_clocked(netlist, kind, part, {pin: net for pin, (net,) in pins.items()}, names)
    _tie(netlist)
    _buffer(netlist)
    return netlist


def _add_clocked(
    netlist: Netlist,
    kind: str,
    part: str,
    pins: Mapping[str, int],
    names: Mapping[int, list[tuple[str, int]]],
) -> None:
    library, is_inverted = netlist.library, False
    if kind == "clock_gate":
        cell, output = library.smallest("clock_gate"), pins["gated"]
        nets = {"clock": pins["clock"], "data": pins["enable"]}
    elif kind == "latch":
        cell, output, nets = library.smallest("latch"), pins["q"], {"clock": pins["open"], "data": pins["d"]}
    elif kind.startswith("$_DFF_P"):
        cell, output = library.smallest("flop", "clear" if "R" in pins else "clock"), pins["Q"]
        nets = {"clock": pins["C"], "data": pins["D"]} | ({"clear": pins["R"]} if "R" in pins else {})
        is_inverted = kind.endswith("1_")
    else:
        raise InputError(
            f"The design holds a {kind}, for which there is no cell. Write it in plain Amaranth."
        )
    assert cell
    known_as = names[output]
    if is_inverted:  # a reset to 1 clears the inverse
        nets["data"], inverse = netlist.add(library.gate(INVERTER), part, [nets["data"]]), netlist.new_net()
        netlist.add(library.gate(INVERTER), part, [inverse], output)
        output = inverse
    connected = {
        pin: nets.get(role, HIGH if pin in cell.active_low else LOW) for role, pin in cell.roles.items()
    }
    netlist.instances.append(Instance(cell, part, connected, output))
    if kind != "clock_gate":
        netlist.stored.append(StoredBit(output, known_as, is_inverted))


def _add_ram(netlist: Netlist, found: Mapping[str, Any], part: str, pins: Mapping[str, list[int]]) -> None:
    name = found["attributes"].get("hdlname", found["parameters"]["MEMID"].lstrip("\\")).replace(" ", ".")
    if pins["RD_ADDR"] != pins["WR_ADDR"] or len(set(pins["WR_EN"])) > 1:
        raise InputError(
            f"The RAM {name} must have one address for reading and writing, and write whole bytes."
        )
    fitting = (
        macro for macro in netlist.library.macros if macro.size_bytes >= int(found["parameters"]["SIZE"], 2)
    )
    inputs = {"clock": pins["WR_CLK"][0], "read": pins["RD_EN"][0], "write": pins["WR_EN"][0]}
    for bus, nets in (("address", pins["WR_ADDR"]), ("data", pins["WR_DATA"])):
        inputs |= {f"{bus}{place}": net for place, net in enumerate(nets)}
    macro = min(fitting, key=lambda macro: macro.area_um2)
    netlist.rams.append(RamInstance(macro, part, name, inputs, pins["RD_DATA"]))


def _tie(netlist: Netlist) -> None:
    """Drives constant pins from tie cells. If the library has none, they go straight to their rail."""
    sinks = netlist.sinks()
    for level in (LOW, HIGH):
        if (tie := netlist.library.gate((0, level))) and sinks[level]:
            net = netlist.add(tie, sinks[level][0][0].part, [])
            for user, pin in sinks[level]:
                user.inputs[pin] = net


def _buffer(netlist: Netlist) -> None:
    buffer = netlist.library.gate(BUFFER)
    for net, pins in netlist.sinks().items():
        while len(pins) > MOST_PINS and net not in (LOW, HIGH):
            # The fewest pins that must move go behind a buffer, which then queues up as a pin itself.
            moving = min(MOST_PINS, len(pins) - MOST_PINS + 1)
            branch = netlist.add(buffer, pins[0][0].part, [net])
            for user, pin in pins[:moving]:
                user.inputs[pin] = branch
            pins = [*pins[moving:], (netlist.instances[-1], next(iter(netlist.instances[-1].inputs)))]


def as_verilog(netlist: Netlist) -> str:
    """Writes structural Verilog. A RAM is an instance of `ram_SIZE`, to wrap around the foundry's macro."""

    def named(net: int) -> str:
        return f"1'b{net}" if net in (LOW, HIGH) else f"n{net}"

    ports = {**netlist.inputs, **netlist.outputs}
    lines = ["// Synthesised by jouletune.", f"module {TOP}({', '.join(ports)});"]
    for name, nets in ports.items():
        lines.append(f"  {'input' if name in netlist.inputs else 'output'} [{len(nets) - 1}:0] {name};")
    used = {net for user in netlist.users() for net in user.inputs.values()}
    used |= {each.output for each in netlist.instances} | {net for nets in ports.values() for net in nets}
    lines += [f"  wire n{net};" for net in sorted(used - {LOW, HIGH})]
    for name, nets in ports.items():
        for place, net in enumerate(nets):
            sides = (named(net), f"{name}[{place}]")
            lines.append("  assign {} = {};".format(*(sides if name in netlist.inputs else reversed(sides))))
    for number, user in enumerate(netlist.users()):
        if isinstance(user, Instance):
            kind, outputs = user.cell.name, {user.cell.output: user.output}
        else:
            kind = f"ram_{user.macro.size_bytes}"
            outputs = {f"read_data{place}": net for place, net in enumerate(user.outputs)}
        pins = ", ".join(f".{pin}({named(net)})" for pin, net in (user.inputs | outputs).items())
        lines.append(f"  {kind} {user.part}_{number} ({pins});")
    return "\n".join([*lines, "endmodule", ""])
