import numpy as np
import pytest
from amaranth import Module, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out
from silicon_checks import synthesised_tag

from jouletune._simulator import Circuit
from jouletune.errors import JouletuneError
from jouletune.silicon.air import Field
from jouletune.silicon.designs import make_netlist
from jouletune.silicon.energy import job_energy
from jouletune.silicon.gates import GateModel
from jouletune.silicon.library import INVERTER, default_library
from jouletune.silicon.netlist import Netlist
from jouletune.silicon.reader import Reader
from jouletune.silicon.recording import Recorder

_NOT, _AND = 0b01, 0b1000


def _counts(circuit):
    return np.frombuffer(circuit.take_counts(), np.uint64).tolist()


@pytest.mark.parametrize(("inverter_delay", "toggles"), [(5, 2), (2, 0)])
def test_a_glitch_counts_only_if_it_outlasts_the_gate(inverter_delay, toggles):
    circuit = Circuit(3, [([0], 1, _NOT, inverter_delay), ([0, 1], 2, _AND, 3)], [])
    circuit.force([], b"")
    circuit.pulse(0, 1)
    assert _counts(circuit) == [2, 2, toggles]


def test_a_ram_counts_its_reads_and_writes():
    clock, read, write, address, data, output = range(6)
    circuit = Circuit(6, [], [(clock, read, write, [address], [data], [output], 1)])
    circuit.set([write, address, data], b"\1\1\1")
    circuit.pulse(clock, 1)
    circuit.set([write, read], b"\0\1")
    circuit.pulse(clock, 3)
    assert circuit.get([output]) == b"\1" and _counts(circuit)[6:] == [3, 1]


def test_bad_circuits_are_refused():
    with pytest.raises(ValueError, match="never comes to rest"):
        Circuit(1, [([0], 0, _NOT, 1)], []).force([], b"")
    with pytest.raises(ValueError, match="out of range"):
        Circuit(1, [([1], 0, _NOT, 1)], [])


def test_an_inverter_costs_its_charge_and_its_internal_energy():
    library = default_library()
    cell, netlist = library.gate(INVERTER), Netlist(library, {"clk": [2], "a": [3]}, {"y": [4]}, 5)
    netlist.add(cell, "part", [3], 4)
    gates = GateModel(netlist)
    gates["a"] = 1
    charge_j = (cell.inputs["A"].capacitance_f + 1.99e-15) * 1.2**2 / 2
    assert gates["y"] == 0
    assert gates.take_energy_j() == pytest.approx([charge_j + cell.toggle_j(0, 0)], rel=1e-9, abs=0)


@pytest.mark.long
def test_sampled_energy_is_that_of_the_whole_job():
    tag = synthesised_tag("tag-aes")
    sampled, whole = (tag.cost("authenticate-aes", 12, b"", whole).energy for whole in (False, True))
    assert (whole.simulated_cycles, whole.sampling_error_j) == (whole.cycles, 0)
    assert sampled.simulated_cycles < 0.6 * whole.cycles
    assert abs(sampled.energy_j - whole.energy_j) < min(0.03 * whole.energy_j, 4 * sampled.sampling_error_j)
    assert whole.by_part_j["ram"] > 100 * 10e-12 and whole.peak_power_w > 0


@pytest.mark.long
def test_a_job_with_one_short_burst_is_sampled_more_closely():
    tag = synthesised_tag("tag-aes")
    slow, fast = (tag.cost("authenticate-aes", divisor, b"").energy for divisor in (12, 1))
    assert fast.simulated_cycles / fast.cycles > slow.simulated_cycles / slow.cycles
    assert fast.sampling_error_j < 0.01 * fast.energy_j


def test_a_reader_selects_the_netlist_of_a_tag_from_random_states():
    class Probed(GateModel):
        def trace(self, cycles, names):
            rows = []
            for _ in range(cycles):
                rows.append([self[name] for name in names])
                self.run(1)
            return np.array(rows).reshape(cycles, len(names))

    tag = Probed(synthesised_tag("tag").netlist)
    for seed in range(3):
        tag.scramble(np.random.default_rng(seed))
        tag.set({"rst": 1, "divisor": 12})
        tag.run(1)
        tag["rst"] = 0
        tag.run(5000)
        reader = Reader(Field([tag]))
        assert reader.request() is not None and reader.select().hex() == "e1a53c960f5ac3"


class _Counter(wiring.Component):
    enable: In(1)
    count: Out(8, init=0x5A)

    def __init__(self, step):
        self.step = step
        super().__init__()

    def elaborate(self, platform):
        m, total = Module(), Signal(8, init=0x5A)
        with m.If(self.enable):
            m.d.sync += total.eq(total + self.step)
        m.d.comb += self.count.eq(total)
        return m


def _count(netlist, enabled_cycles):
    recorder = Recorder(_Counter(1), netlist, 50, 4)
    recorder.begin(0)
    for enable, cycles in ((1, enabled_cycles), (0, 1000 - enabled_cycles)):
        recorder["enable"] = enable
        recorder.run(cycles)
    return job_energy(GateModel(netlist), recorder, 1e-3, 1e6)


def test_a_gated_register_rests():
    netlist = make_netlist(_Counter(1), default_library())
    idle, half, busy = (_count(netlist, cycles) for cycles in (0, 500, 1000))
    assert idle.energy_j < busy.energy_j / 5
    assert half.energy_j == pytest.approx((idle.energy_j + busy.energy_j) / 2, rel=0.1, abs=0)
    assert busy.peak_power_w == pytest.approx(busy.energy_j / 1e-3, rel=0.1, abs=0)


def test_a_netlist_that_is_not_the_rtl_gives_no_energy():
    with pytest.raises(JouletuneError, match=r"part ways .* in (total|count)"):
        _count(make_netlist(_Counter(3), default_library()), 1000)


class _Ring(wiring.Component):
    out: Out(1)

    def elaborate(self, platform):
        m, ring = Module(), Signal(70)
        m.d.sync += ring.eq(ring << 1 | ~ring[-1])
        m.d.comb += self.out.eq(ring[-1])
        return m


def test_each_bit_of_a_wide_register_is_handed_to_the_netlist():
    netlist = make_netlist(_Ring(), default_library())
    recorder = Recorder(_Ring(), netlist, 10, 4)
    recorder.begin(0)
    recorder.run(1000)
    assert len(recorder.nets) == 70
    assert job_energy(GateModel(netlist), recorder, 1e-3, 1e6).simulated_cycles < 100
