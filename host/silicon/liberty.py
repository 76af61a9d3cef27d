"""Reads a cell library from a Liberty file with lookup tables."""

import math
import re
from bisect import bisect
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from statistics import fmean

from ..errors import InputError
from ..text.decoding import decode
from .liberty_syntax import Group, parse_groups
from .library import BUFFER, INVERTER, NAND, Arc, Cell, CellKind, CellLibrary, InputPin, Lookup
from .logic import truth_table

MAX_LIBERTY_BYTES = 256 << 20
_MOST_INPUTS = 6
_PREFIXES = {"": 1.0, "m": 1e-3, "u": 1e-6, "n": 1e-9, "p": 1e-12, "f": 1e-15}
_SLEW_AXES = ("input_net_transition", "input_transition_time", "constrained_pin_transition")
_SPECIAL = ("dont_use", "pad_cell", "is_isolation_cell", "is_level_shifter", "always_on")
_DELAY_TYPES = ("combinational", "rising_edge")


def read_liberty(path: Path) -> CellLibrary:
    """Reads the cells that synthesis can use: one-output logic, plain flip-flops, latches and clock gates."""
    try:
        with path.open("rb") as file:
            content = file.read(MAX_LIBERTY_BYTES + 1)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Give the path of a Liberty file.") from None
    try:
        return _Reader(library_group(content)).library(sha256(content).hexdigest())
    except ValueError as error:
        raise InputError(
            f"{path} is no usable Liberty file: {error!s:.150}. Give the standard cells' unpacked .lib file."
        ) from None


def library_group(content: bytes) -> Group:
    if len(content) > MAX_LIBERTY_BYTES:
        raise ValueError(f"it is over {MAX_LIBERTY_BYTES >> 20} MiB")
    decoded = decode(content)
    if decoded is None:
        raise ValueError("it is not text")
    libraries = parse_groups(decoded.text).each("library")
    if len(libraries) != 1:
        raise ValueError(f"it has {len(libraries)} library groups, not one")
    return libraries[0]


def numbers(text: str) -> list[float]:
    try:
        found = [float(each) for each in text.replace(",", " ").split()]
    except ValueError:
        found = []
    if not found or not all(map(math.isfinite, found)):
        raise ValueError(f"a number is needed in place of {text!r:.40}")
    return found


def _between(axis: Sequence[float], value: float) -> tuple[int, int, float]:
    if len(axis) == 1:
        return 0, 0, 0.0
    low = min(max(bisect(axis, value) - 1, 0), len(axis) - 2)
    return low, low + 1, (value - axis[low]) / (axis[low + 1] - axis[low])


@dataclass(frozen=True)
class _Grid:
    """A `Lookup` that interpolates, and goes on in a straight line beyond its edges."""

    slews_s: Sequence[float]
    loads_f: Sequence[float]
    rows: Sequence[Sequence[float]]

    def __call__(self, slew_s: float, load_f: float) -> float:
        (top, bottom, down), (left, right, across) = (
            _between(self.slews_s, slew_s),
            _between(self.loads_f, load_f),
        )
        upper, lower = (
            row[left] + (row[right] - row[left]) * across for row in (self.rows[top], self.rows[bottom])
        )
        return upper + (lower - upper) * down


def _mean(lookups: Sequence[Lookup]) -> Lookup:
    return lambda slew_s, load_f: sum(each(slew_s, load_f) for each in lookups) / max(len(lookups), 1)


class _Reader:
    """Turns a Liberty file's groups into cells, in SI units. Raises ValueError with what is wrong."""

    def __init__(self, library: Group) -> None:
        self._library = library
        self._templates = {group.name: group for group in library.groups if group.kind.endswith("_template")}
        self._second, self._volt = self._unit("time_unit", "s", "1ns"), self._unit("voltage_unit", "v", "1V")
        self._farad = self._unit("capacitive_load_unit", "f")
        self._watt = self._unit("leakage_power_unit", "w")
        self._joule = self._farad * self._volt**2

    def _unit(self, name: str, symbol: str, default: str = "") -> float:
        found = re.fullmatch(rf"([\d.]+)[\s,]*([munpf]?){symbol}", self._library.get(name, default).lower())
        if not found:
            raise ValueError(f"it gives no {name}")
        return numbers(found[1])[0] * _PREFIXES[found[2]]

    def library(self, digest: str) -> CellLibrary:
        group = self._library
        if not group.get("nom_voltage"):
            raise ValueError("it gives no nom_voltage")
        cells: list[Cell] = []
        for each in group.each("cell"):
            try:
                cells += filter(None, [self._cell(each)])
            except ValueError as error:
                raise ValueError(f"in cell {each.name}, {error}") from None
        supply_v = numbers(group.get("nom_voltage"))[0] * self._volt
        library = CellLibrary(group.name, digest, supply_v, self._wire_f(), cells)
        needed = {
            "NAND with two inputs": library.gate(NAND),
            "inverter": library.gate(INVERTER),
            "buffer": library.gate(BUFFER),
            "flip-flop with an asynchronous clear": library.smallest("flop", "clear"),
        }
        for what, cell in needed.items():
            if cell is None:
                raise ValueError(f"it has no {what}, with an area and tables of delay")
        return library

    def _wire_f(self) -> float:
        """The capacitance of the wire to a pin, from the default wire load at its smallest fan-out."""
        for model in self._library.each("wire_load"):
            if model.name == self._library.get("default_wire_load") and model.get("fanout_length"):
                pins, *length = numbers(model.get("fanout_length"))
                return (
                    sum(length[:1]) / max(pins, 1) * numbers(model.get("capacitance", "0"))[0] * self._farad
                )
        return 0.0

    def _cell(self, group: Group) -> Cell | None:
        pins = {name.strip(): pin for pin in group.each("pin") for name in pin.name.split(",")}
        inputs = [name for name, pin in pins.items() if pin.get("direction") == "input"]
        outputs = {name: pin for name, pin in pins.items() if pin.get("direction") in ("output", "inout")}
        area_um2 = numbers(group.get("area", "0"))[0]
        use = _use(group, pins, inputs, outputs) if area_um2 > 0 and len(inputs) <= _MOST_INPUTS else None
        if use is None or not all(re.fullmatch(r"\w+", name) for name in (group.name, *inputs, *outputs)):
            return None
        kind, output, roles, active_low = use
        timed = [roles[role] for role in ("clock", "data") if role in roles] or inputs
        idle = [
            pin if pin in active_low else f"!{pin}"
            for role, pin in roles.items()
            if role in ("clear", "preset")
        ]

        def can_hold(condition: str) -> bool:
            return _table("*".join([f"({condition})", *idle]), [*inputs, *outputs][:8]) != 0

        input_pins = {name: self._input(name, pins[name], pins[output], can_hold) for name in inputs}
        if not all(input_pins[name].arcs for name in (timed if kind in ("logic", "latch") else timed[:1])):
            return None
        by_cause = [self._energy(pins[output], can_hold, name) for name in timed]
        toggle_j = _mean(
            [each for each in by_cause if each] or list(filter(None, [self._energy(pins[output], can_hold)]))
        )
        function = pins[output].get("function") if kind == "logic" else ""
        leakage_w = self._leakage(group) * self._watt
        return Cell(
            group.name, kind, area_um2, leakage_w, input_pins, output, toggle_j, function, roles, active_low
        )

    def _leakage(self, cell: Group) -> float:
        by_state = [numbers(each.get("value", "0"))[0] for each in cell.each("leakage_power")]
        if by_state and not cell.get("cell_leakage_power"):
            return fmean(by_state)
        given = cell.get("cell_leakage_power", self._library.get("default_cell_leakage_power"))
        if not given:
            raise ValueError("there is no leakage power")
        return numbers(given)[0]

    def _input(self, name: str, pin: Group, output: Group, can_hold: Callable[[str], bool]) -> InputPin:
        arcs = []
        for timing in output.each("timing"):
            is_delay = timing.get("timing_type", "combinational").startswith(_DELAY_TYPES)
            delays = self._lookups(timing, ("cell_fall", "cell_rise"), self._second)
            slews = self._lookups(timing, ("fall_transition", "rise_transition"), self._second)
            if is_delay and name in timing.get("related_pin").split() and delays and slews:
                arcs.append(Arc((delays[0], delays[-1]), (slews[0], slews[-1])))
        setups = [
            lookup
            for timing in pin.each("timing")
            if timing.get("timing_type").startswith("setup")
            for lookup in self._lookups(timing, ("fall_constraint", "rise_constraint"), self._second)
        ]
        usual = pin.get("capacitance", self._library.get("default_input_pin_cap"))
        fall_f, rise_f = (
            max(numbers(pin.get(f"{edge}_range") or pin.get(edge) or usual)) * self._farad
            for edge in ("fall_capacitance", "rise_capacitance")
        )
        return InputPin(
            numbers(usual)[0] * self._farad,
            (fall_f, rise_f),
            arcs,
            self._energy(pin, can_hold),
            (lambda slew_s, _: max(each(slew_s, 0) for each in setups)) if setups else None,
        )

    def _energy(self, pin: Group, can_hold: Callable[[str], bool], cause: str | None = None) -> Lookup | None:
        """A toggle's internal energy, as a mean over edges and the states outside a reset, or by default."""
        groups = [
            each for each in pin.each("internal_power") if cause in (None, *each.get("related_pin").split())
        ]
        by_state = [each for each in groups if each.get("when") and can_hold(each.get("when"))]
        groups = by_state or [each for each in groups if not each.get("when")]
        kinds = ("fall_power", "rise_power", "power")
        return _mean([_mean(self._lookups(each, kinds, self._joule)) for each in groups]) if groups else None

    def _lookups(self, owner: Group, kinds: Sequence[str], unit: float) -> list[Lookup]:
        return [self._grid(table, unit) for kind in kinds for table in owner.each(kind)]

    def _grid(self, table: Group, unit: float) -> _Grid:
        template = self._templates.get(table.name, Group("", ""))
        values = [value * unit for value in numbers(table.get("values"))]
        slews, loads, slew_step, load_step, size = [0.0], [0.0], 0, 0, 1
        for place in (3, 2, 1):
            if variable := template.get(f"variable_{place}"):
                axis = numbers(table.get(f"index_{place}", template.get(f"index_{place}")))
                if axis != sorted(set(axis)):
                    raise ValueError(f"an index of {table.kind} does not rise")
                if variable in _SLEW_AXES:
                    slews, slew_step = [each * self._second for each in axis], size
                elif variable == "total_output_net_capacitance":
                    loads, load_step = [each * self._farad for each in axis], size
                size *= len(axis)  # of any other axis, such as the clock's slew, the first entry is used
        if size != len(values):
            raise ValueError(f"{table.kind} has {len(values)} values for {size} places")
        rows = [
            [values[row * slew_step + column * load_step] for column in range(len(loads))]
            for row in range(len(slews))
        ]
        return _Grid(slews, loads, rows)


_Use = tuple[CellKind, str, dict[str, str], list[str]]


def _use(cell: Group, pins: dict[str, Group], inputs: list[str], outputs: dict[str, Group]) -> _Use | None:
    """The kind, the output, the pins' roles and those that act at 0. None for a cell of no use here."""
    # Libraries mark their clock gates dont_use, so that only the gating step places them.
    if cell.get("clock_gating_integrated_cell") == "latch_posedge":
        marks = {"clock": "clock_gate_clock_pin", "data": "clock_gate_enable_pin"}
        roles = {
            role: name for role, mark in marks.items() for name in inputs if pins[name].get(mark) == "true"
        }
        is_plain = len(roles) == len(inputs) == 2 and len(outputs) == 1
        return ("clock_gate", next(iter(outputs)), roles, []) if is_plain else None
    if any(cell.get(mark) == "true" for mark in _SPECIAL) or any(
        pin.get("three_state") for pin in pins.values()
    ):
        return None
    for state in cell.each("ff"):
        return _storage("flop", state, {"clock": "clocked_on", "data": "next_state"}, inputs, outputs)
    for state in cell.each("latch"):
        return _storage("latch", state, {"clock": "enable", "data": "data_in"}, inputs, outputs)
    if len(outputs) == 1:
        ((name, pin),) = outputs.items()
        if _table(pin.get("function"), inputs) is not None:
            return "logic", name, {}, []
    return None


def _storage(
    kind: CellKind, state: Group, keys: dict[str, str], inputs: list[str], outputs: dict[str, Group]
) -> _Use | None:
    roles, active_low = {}, []
    for role, key in (keys | {"clear": "clear", "preset": "preset"}).items():
        for name in inputs:
            table = _table(state.get(key), [name])
            if table == BUFFER[1] or (table == INVERTER[1] and role not in keys):
                roles[role] = name
                if table == INVERTER[1]:
                    active_low.append(name)
    stored = state.name.split(",")[0].strip()
    output = next(
        (name for name, pin in outputs.items() if _table(pin.get("function"), [stored]) == BUFFER[1]), None
    )
    if output and set(keys) <= set(roles) and sorted(roles.values()) == sorted(inputs):
        return kind, output, roles, active_low
    return None


def _table(expression: str, inputs: list[str]) -> int | None:
    try:
        return truth_table(expression, inputs)
    except (ValueError, RecursionError):
        return None
