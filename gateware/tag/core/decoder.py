"""Looks the step and the opcode up in the microcode."""

from collections.abc import Sequence

from amaranth import Cat, Module
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from .control import PARTS, Step
from .microcode import NEXT, Row

_WORD = data.StructLayout({"then": Step, **PARTS})


def _constant(row: Row) -> data.Const:
    parts = {part: {name: 1 for owner, name in row.flags if owner == part} for part in PARTS}
    return _WORD.const({"then": row.then, **parts})


class Decoder(wiring.Component):
    """Gives the cycle's control word: that of the first row that matches."""

    step: In(Step)
    opcode: In(16)
    control: Out(_WORD)

    def __init__(self, rows: Sequence[Row]) -> None:
        self._rows = rows
        super().__init__()

    def elaborate(self, platform: object) -> Module:
        m = Module()
        with m.Switch(Cat(self.opcode, self.step)):
            for row in self._rows:
                with m.Case(row.pattern):
                    m.d.comb += self.control.eq(_constant(row))
            with m.Default():
                m.d.comb += self.control.eq(_constant(Row("", NEXT)))
        return m
