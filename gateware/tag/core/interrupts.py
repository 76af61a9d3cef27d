"""Chooses among the interrupt requests."""

from amaranth import Module
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ..buses import interrupt_bus
from .control import pick

_VECTOR_WORDS = 2


class InterruptPriority(wiring.Component):
    """Picks the lowest request. `vector` is its word address, and `serve` acknowledges it."""

    def __init__(self, count: int) -> None:
        super().__init__(
            {"bus": Out(interrupt_bus(count)), "serve": In(1), "is_requested": Out(1), "vector": Out(8)}
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        request, acknowledge = self.bus.request, self.bus.acknowledge
        m.d.comb += self.is_requested.eq(request.any())
        if len(request):
            # Subtracting 1 flips the lowest request, and leaves those above it.
            m.d.comb += acknowledge.eq(pick((self.serve, request & ~(request - 1))))
            vectors = ((line, _VECTOR_WORDS * number) for number, line in enumerate(acknowledge, 1))
            m.d.comb += self.vector.eq(pick(*vectors))
        return m
