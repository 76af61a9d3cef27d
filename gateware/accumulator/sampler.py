"""Lines the trigger up with the samples of an AD9215 (Analog Devices' data sheet, "Timing")."""

from amaranth import Module, Signal, Value
from amaranth.lib import data, wiring
from amaranth.lib.cdc import FFSynchronizer
from amaranth.lib.wiring import In, Out

CODE_BITS = 10
ADC_LATENCY = 5
"""What the converter samples at one rising edge is on its pins after this many more.

It is unconfirmed. One more or less would shift both ends of a window alike, by 33 or 50 ns."""
SAMPLER_STAGES = 3
"""What is on the converter's pins before one rising edge is in `Sampler.sample` after this many."""

ADC_PINS = wiring.Signature({"code": Out(CODE_BITS), "over_range": Out(1), "trigger": Out(1)})
SAMPLE = data.StructLayout({"code": CODE_BITS, "square": 2 * CODE_BITS, "clipped": 1, "trigger": 1})

_SYNCHRONISER_STAGES = 2


def delayed(m: Module, value: Value, cycles: int) -> Value:
    for _ in range(cycles):
        stage = Signal(value.shape(), reset_less=True)
        m.d.sync += stage.eq(value)
        value = stage
    return value


class Sampler(wiring.Component):
    """`sample.trigger` is the level at the instant when `sample.code` was taken."""

    pins: In(ADC_PINS)
    sample: Out(SAMPLE)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        code, over_range = delayed(m, self.pins.code, 1), delayed(m, self.pins.over_range, 1)
        # A whole square is too slow for one cycle of an iCE40, so it is made of the halves' products.
        half = CODE_BITS // 2
        low, high = code[:half], code[half:]
        lows, mixed, highs = (delayed(m, a * b, 1) for a, b in ((low, low), (low, high), (high, high)))
        square = (highs << CODE_BITS | lows) + (mixed << half + 1)
        clipped = over_range | code.all() | ~code.any()

        trigger = Signal()
        m.submodules.synchroniser = FFSynchronizer(self.pins.trigger, trigger, stages=_SYNCHRONISER_STAGES)
        # The trigger is caught at the sampling edge itself; the code one edge after it reaches the pins.
        trigger_stages = 1 + ADC_LATENCY + SAMPLER_STAGES - _SYNCHRONISER_STAGES
        m.d.comb += [
            self.sample.code.eq(delayed(m, code, SAMPLER_STAGES - 1)),
            self.sample.square.eq(delayed(m, square, SAMPLER_STAGES - 2)),
            self.sample.clipped.eq(delayed(m, clipped, SAMPLER_STAGES - 1)),
            self.sample.trigger.eq(delayed(m, trigger, trigger_stages)),
        ]
        return m
