"""The 8 by 8 bit multiplier, for signed and unsigned factors alike."""

from amaranth import Cat, Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from .control import MULTIPLIER, pick
from .status import FLAGS


class Multiplier(wiring.Component):
    """Multiplies within the cycle. Unless it is enabled, `product` is zero and nothing inside toggles."""

    control: In(MULTIPLIER)
    left: In(8)
    right: In(8)
    product: Out(16)
    computed: Out(FLAGS)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        control = self.control
        left, right = Signal(8, name="left_factor"), Signal(8, name="right_factor")
        m.d.comb += Cat(left, right).eq(pick((control.enable, Cat(self.left, self.right))))
        # Baugh and Wooley: a bit x of negative weight is added as ~x - 1, and the -1s sum to a constant.
        total = (control.left_signed + control.right_signed) << 7
        for place in range(8):
            row = pick((right[place], left)) ^ control.left_signed << 7
            if place == 7:
                row ^= control.right_signed.replicate(8)
            total += row << place
        product = Signal(16, name="unshifted")
        m.d.comb += [
            product.eq(total ^ control.left_signed << 15),
            self.product.eq(Mux(control.fractional, product << 1, product)),
            self.computed.carry.eq(product[15]),
            self.computed.zero.eq(self.product == 0),
        ]
        return m
