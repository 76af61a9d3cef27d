import struct

import pytest

from jouletune import InputError
from jouletune._simulator import Chip
from jouletune.mcu import find_mcu
from jouletune.protocol.frames import END, Frame, FrameDecoder
from jouletune.toolchain import build_image, find_variant

SET_CLOCK, SEED, RUN, READ, CLOCK_REGISTER = 2, 3, 4, 5, 7


class Board:
    """An image in the simulator, seen only through its pins."""

    def __init__(self, spec, *, volts=3.0, crystal=True, settings=None, workloads=()):
        self.variant = find_variant(str(spec), workloads)
        try:
            self.image = build_image(self.variant, settings)
        except InputError as error:
            if "not on PATH" in str(error):
                pytest.skip(f"{str(error).split()[0]} is not installed")
            raise
        self.chip = Chip(
            self.variant.mcu,
            self.image.segments,
            trigger=self.image.trigger,
            crystal=crystal,
            stack_floor=self.image.stack_floor,
        )
        self.sequence = 0
        self.chip.set_supply(volts)
        self.chip.run(2.5)
        self.spans = self.chip.take_spans()

    def send(self, raw, seconds=600.0):
        """The first frame that comes back, if any."""
        self.chip.uart_write(raw)
        decoder, frames = FrameDecoder(40_000), []
        while not frames and self.chip.run(seconds, until_byte=END) == "byte":
            frames = decoder.feed(self.chip.take_uart())
        self.spans = self.chip.take_spans()
        return frames[0] if frames else None

    def ask(self, kind, payload=b""):
        self.sequence = (self.sequence + 1) % 256
        reply = self.send(Frame(self.sequence, kind, payload).encode())
        assert reply.sequence == self.sequence
        return reply

    def set_clock(self, level, multiplier):
        return self.ask(SET_CLOCK, struct.pack("<BH", level, multiplier))

    def send_clock_registers(self, values):
        for index, value in enumerate(values):
            assert self.ask(CLOCK_REGISTER, struct.pack("<BH", index, value)).kind == 0

    def ready(self, seed=bytes(16), setting=244):
        mcu, level = find_mcu(self.variant.mcu), 0
        if mcu.clock.sent:
            chosen = mcu.setting(3.0, 8e6)
            level, setting = chosen.core_level, chosen.clock_setting
            self.send_clock_registers(chosen.sent)
        assert self.set_clock(level, setting).kind == 0
        assert self.ask(SEED, seed).kind == 0
        return self

    @property
    def window(self):
        return [span for span in self.spans if span.trigger]

    def run(self, operation, given=b"", calls=1):
        """The result. The window's cycles are left in `cycles`."""
        code = self.variant.operations[operation].code
        assert self.ask(RUN, struct.pack("<BH", code, calls) + given).kind == 0
        self.cycles = sum(span.cycles for span in self.window)
        self.ram_cycles = sum(span.counts["ram_cycles"] for span in self.window)
        reply = self.ask(READ)
        assert reply.kind == 0
        return reply.payload

    def checked(self, operation, seed=b"seed"):
        """The check's record of one seeded job."""
        given = self.variant.make_input(operation, seed)
        return self.variant.check(operation, given, self.run(operation, given))


@pytest.fixture(scope="session")
def power_up():
    return Board
