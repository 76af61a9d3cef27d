"""The virtual bench's accumulator must give the gateware's bytes."""

import random
from collections import deque
from itertools import groupby

import numpy as np
import pytest

from jouletune.measure.instruments.accumulator_protocol import CodeSums, MeterCommand, MeterReply, State
from jouletune.measure.virtual.accumulator import AccumulatorModel
from jouletune.protocol.frames import Frame, FrameDecoder

pytest.importorskip("amaranth")
from amaranth.sim import Simulator

from jouletune.gateware.accumulator.meter import Core

# From the AD9215's data sheet and from the design: deliberately not imported from the gateware.
ADC_LATENCY = 5
CYCLES_TO_GATE = 9


class Rig:
    """Drives the gateware sample by sample, and gives the model the same stream in stretches."""

    def __init__(self, ctx, core, model, rng):
        self.ctx, self.core, self.model, self.rng = ctx, core, model, rng
        self.converter = deque([0] * (ADC_LATENCY + 1))
        self.in_flight = deque([(False, 0)] * CYCLES_TO_GATE)
        self.unfed = []
        self.trigger = False
        self.codes = (0, 1023)
        self.replies = []

    async def tick(self):
        code = self.rng.randint(*self.codes)
        self.converter.append(code)
        self.in_flight.append((self.trigger, code))
        self.ctx.set(self.core.adc.code, self.converter.popleft())
        self.ctx.set(self.core.adc.trigger, self.trigger)
        self.unfed.append(self.in_flight.popleft())
        watched = (self.core.executing, self.core.to_send.valid, self.core.to_send.payload)
        return (await self.ctx.tick().sample(*watched))[2:]

    def feed_model(self):
        for trigger, stretch in groupby(self.unfed, key=lambda sample: sample[0]):
            codes = [code for _, code in stretch]
            self.model.feed(trigger, len(codes), lambda n, c=codes: np.bincount(c[:n], minlength=1024))
        self.unfed = []

    async def wiggle(self):
        self.codes = self.rng.choice([(0, 1023), (500, 700), (1020, 1023), (0, 3), (600, 600)])
        longest = self.rng.choice([1, 3, 30, 90])
        for _ in range(self.rng.randint(1, 6 if longest > 3 else 24)):
            self.trigger = not self.trigger
            for _ in range(self.rng.randint(1, longest)):
                await self.tick()
        for _ in range(CYCLES_TO_GATE):
            await self.tick()

    async def exchange(self, request):
        self.ctx.set(self.core.received.valid, 1)
        for byte in request:
            self.ctx.set(self.core.received.payload, byte)
            await self.tick()
        self.ctx.set(self.core.received.valid, 0)
        reply, quiet, executed = b"", 0, False
        while quiet < 8 and reply.count(0xC0) < 2:
            executing, valid, byte = await self.tick()
            if executing:
                executed = True
                self.feed_model()
                self.model.receive(request)
            reply, quiet = (reply + bytes([byte]), 0) if valid else (reply, quiet + 1)
        if not executed:
            self.model.receive(request)
        assert reply.hex(" ") == self.model.take_output().hex(" "), f"after {request.hex(' ')}"
        frames = FrameDecoder().feed(reply)
        self.replies += frames
        return frames[0] if frames else None

    async def ask(self, kind, payload=b""):
        sequence = self.rng.choice([0xC0, 0xDB, self.rng.randrange(256)])
        return await self.exchange(Frame(sequence, kind, payload).encode())

    async def fetch(self, number):
        return await self.ask(MeterCommand.FETCH, (number % 65536).to_bytes(2, "little"))


def run(scenario, seed, **sizes):
    core, rigs = Core(**sizes), []

    async def bench(ctx):
        ctx.set(core.to_send.ready, 1)
        rigs.append(Rig(ctx, core, AccumulatorModel(**sizes), random.Random(seed)))
        await scenario(rigs[0], rigs[0].rng)

    simulator = Simulator(core)
    simulator.add_clock(1 / 30e6)
    simulator.add_testbench(bench)
    simulator.run()
    return rigs[0].replies


def windows_in(replies):
    return [CodeSums.decode(reply.payload) for reply in replies if len(reply.payload) == 30]


async def random_session(rig, rng):
    await rig.ask(MeterCommand.IDENTIFY)
    await rig.ask(MeterCommand.STOP)
    for gating in (0, 1) * 5:
        await rig.ask(MeterCommand.CONFIGURE, bytes([rng.choice([20, 30]), gating]))
        await rig.wiggle()
        for _ in range(rng.randint(1, 2)):
            if rng.random() < 0.25:
                await rig.ask(MeterCommand.SAMPLE, rng.choice([1, 2, 63, 64, 1 << 39]).to_bytes(5, "little"))
            else:
                await rig.ask(MeterCommand.ARM)
            await rig.wiggle()
        await rig.fetch(rng.randint(0, 2))
        await rig.wiggle()
        await rig.ask(MeterCommand.STATUS)
        stored = State.decode((await rig.ask(MeterCommand.STOP)).payload).stored
        for number in [*range(stored), stored - 1, stored, 0]:
            await rig.fetch(number)


@pytest.mark.long
@pytest.mark.parametrize("seed", range(2))
def test_same_bytes_at_full_size(seed):
    windows = windows_in(run(random_session, seed))
    assert len(windows) > 30
    assert {0, 2} == {window.flags for window in windows}
    assert {True, False} == {window.clipped > 0 for window in windows}


@pytest.mark.long_but("2")
@pytest.mark.parametrize("seed", range(2, 5))
def test_same_bytes_when_counts_overflow_and_the_fifo_loses_windows(seed):
    replies = run(random_session, seed, count_bits=6, fifo_depth=4)
    assert any(window.flags & 1 for window in windows_in(replies))
    assert any(State.decode(reply.payload).lost for reply in replies if len(reply.payload) == 11)


def test_same_bytes_for_damaged_and_senseless_requests():
    async def nonsense(rig, rng):
        for _ in range(150):
            payload = bytes(
                rng.choices([0, 0, 1, 2, 20, 30, 0xC0, 0xDB], k=rng.choice([0, 2, 2, 5, 8, 9, 20]))
            )
            request = bytearray(Frame(rng.randrange(256), rng.randrange(9), payload).encode())
            if rng.random() < 0.4:
                place = rng.randrange(1, len(request))
                request[place:place] = rng.choice([b"\xdb", b"\xdb\xdc", b"\xdb\xdb", b"\x55"])
            await rig.exchange(bytes(request))
        await rig.exchange(b"\xc0\xff\xff\xc0")  # a correct CRC of nothing

    replies = run(nonsense, 0)
    assert {reply.kind for reply in replies} == set(MeterReply)
    assert 40 < len(replies) < 120


def test_the_sums_hold_an_hour_at_full_scale():
    from jouletune.gateware.accumulator.windows import WINDOW

    hour = 3600 * 30_000_000
    top = {"samples": hour, "clipped": hour, "total": 1023 * hour, "total_of_squares": 1023**2 * hour}
    assert all(getattr(WINDOW.const(top), name) == value for name, value in top.items())

    model = AccumulatorModel()
    model.receive(Frame(1, MeterCommand.ARM).encode())
    model.feed(False, 1, None)
    model.feed(True, hour, lambda n: np.bincount([1023]) * n)
    model.feed(False, 1, None)
    model.receive(Frame(2, MeterCommand.FETCH, b"\0\0").encode())
    assert windows_in(FrameDecoder().feed(model.take_output())) == [CodeSums(0, 1023, 1023, **top)]
