"""Picks two operands, and adds, combines or shifts them."""

from amaranth import Cat, Const, Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from .control import ALU, pick
from .status import FLAGS


class Alu(wiring.Component):
    """Computes the result and its flags within the cycle."""

    control: In(ALU)
    opcode: In(16)
    first: In(8)
    """Rd, or the I/O register that is read."""
    second: In(8)
    table_byte: In(8)
    flags: In(FLAGS)
    result: Out(8)
    computed: Out(FLAGS)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        control, opcode, computed = self.control, self.opcode, self.computed
        bit = Mux(control.status_mask, opcode[4:7], opcode[:3])
        operand = pick(
            (control.register, self.second),
            (control.constant, Cat(opcode[:4], opcode[8:12])),
            (control.short_constant, Cat(opcode[:4], opcode[6:8])),
            (control.mask | control.status_mask, Const(1, 1) << bit),
            (control.table, self.table_byte),
        )
        # BLD sets its bit as SBI does, or clears it as CBI does.
        invert = control.invert | control.copy_bit & ~self.flags.transfer
        xor = control.xor | control.copy_bit & self.flags.transfer
        left, right = Signal(8), Signal(8)
        m.d.comb += [left.eq(pick((control.left, self.first))), right.eq(operand ^ invert.replicate(8))]

        carry_in = control.with_carry & self.flags.carry | control.one
        total = Signal(9)
        m.d.comb += total.eq((Cat(1, left) + Cat(carry_in ^ invert, right))[1:])
        carries = Signal(9)
        m.d.comb += carries.eq(total ^ left ^ right)
        m.d.comb += self.result.eq(
            pick(
                (control.add, total[:8]),
                (xor, left ^ right),
                (control.both, left & right),
                (control.shift, Cat(left[1:], carry_in | control.signed & left[7])),
                (control.swap, Cat(left[4:], left[:4])),
            )
        )

        negative = self.result[7]
        overflow = pick((control.add, carries[7] ^ carries[8]), (control.shift, negative ^ left[0]))
        m.d.comb += [
            computed.carry.eq(Mux(control.shift, left[0], carries[8] ^ invert)),
            computed.zero.eq(self.result == 0),
            computed.negative.eq(negative),
            computed.overflow.eq(overflow),
            computed.sign.eq(negative ^ overflow),
            computed.half_carry.eq(carries[4] ^ invert),
        ]
        return m
