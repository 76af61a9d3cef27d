import pytest

pytest.importorskip("amaranth")

from amaranth import Format, Module, Print
from amaranth.lib.wiring import Component, Out

from jouletune.silicon.rtl import RtlModel


class Counter(Component):
    count: Out(8)

    def __init__(self, prints):
        super().__init__()
        self.prints = prints

    def elaborate(self, platform):
        m = Module()
        m.d.sync += self.count.eq(self.count + 1)
        if self.prints:
            m.d.sync += Print(Format("count is {}", self.count))
        return m


@pytest.mark.parametrize("prints", [False, pytest.param(True, marks=pytest.mark.long)])
def test_a_design_runs_whether_or_not_it_needs_the_cpp_library(prints):
    model = RtlModel(Counter(prints))
    model.run(3)
    assert model["count"] == 3
