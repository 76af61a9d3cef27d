"""The coprocessors' RTL against their models, and both against the check's own arithmetic."""

import random
import runpy
from pathlib import Path
from types import SimpleNamespace

import pytest

pytest.importorskip("amaranth")

from amaranth import Module
from amaranth.sim import Simulator

from jouletune.gateware.tag.accelerators import comba
from jouletune.gateware.tag.accelerators.digit_serial import (
    COMMANDS,
    FROM_RAM,
    FROM_RESULT,
    MULTIPLY,
    SQUARE,
    TO_FACTOR,
    TO_RAM,
    DigitSerial,
)

multiply = runpy.run_path(str(Path(__file__).parents[3] / "firmware/shared/gf163/check.py"))["multiply"]

ONES, HIGHEST = (1 << 163) - 1, 1 << 162
ANY, OTHER = (random.Random(seed).getrandbits(163) for seed in (1, 2))
PAIRS = [(ONES, ONES), (HIGHEST, HIGHEST), (0, ANY), (ANY, 1), (ANY, OTHER)]
FIRST, SECOND, THIRD, SPARE = 0, 21, 117, 235


class Bench:
    """Gives each OUT to the RTL and to the model, which must take as long and leave the same RAM."""

    def __init__(self, context, logic, model):
        self.context, self.logic, self.model = context, logic, model
        self.noise = random.Random(0)
        self.ram = bytearray(self.noise.randbytes(256))

    def __getitem__(self, address):
        return int.from_bytes(self.ram[address : address + 21], "little")

    def __setitem__(self, address, element):
        self.ram[address : address + 21] = element.to_bytes(21, "little")

    async def out(self, register, value):
        context, io, bus = self.context, self.logic.io, self.logic.ram
        cpu = SimpleNamespace(data=bytearray(256) + self.ram)
        cycles = self.model.write(cpu, register, value)
        context.set(io.address, register)
        context.set(io.write_data, value)
        context.set(io.write, 1)
        await context.tick()
        context.set(io.write, 0)
        for _ in range(cycles):
            sampled = context.tick().sample(
                self.logic.hold, bus.enable, bus.write, bus.address, bus.write_data
            )
            *_, holds, is_enabled, writes, address, byte = await sampled
            assert holds
            if is_enabled and writes:
                self.ram[address - 256] = byte
            is_read = is_enabled and not writes
            context.set(bus.read_data, self.ram[address - 256] if is_read else self.noise.getrandbits(8))
        assert not context.get(self.logic.hold)
        assert self.ram == cpu.data[256:]

    async def command(self, flags, address=0):
        await self.out(COMMANDS.start + flags, address + 20)


def simulate(model, script):
    m = Module()
    m.submodules.logic = logic = model.component(9)

    async def testbench(context):
        await script(Bench(context, logic, model))

    simulator = Simulator(m)
    simulator.add_clock(1e-6)
    simulator.add_testbench(testbench)
    simulator.run()


async def multiply_by_columns(bench, *addresses):
    for register, address in zip(comba.REGISTERS, addresses, strict=True):
        await bench.out(register, address)


def test_comba_multiplies_edge_values():
    async def script(bench):
        for bench[FIRST], bench[SECOND] in PAIRS:
            await multiply_by_columns(bench, FIRST, SECOND, SPARE, THIRD)
            assert bench[THIRD] == multiply(bench[FIRST], bench[SECOND])
        # Spare bits that are set spoil that product alone.
        bench[THIRD] = (1 << 168) - 1
        await multiply_by_columns(bench, THIRD, THIRD, SPARE, THIRD)
        await multiply_by_columns(bench, FIRST, SECOND, SPARE, THIRD)
        assert bench[THIRD] == multiply(ANY, OTHER)

    simulate(comba.Comba(), script)


@pytest.mark.parametrize(
    ("right", "quotient", "product"),
    [(SECOND, SPARE, FIRST), (SECOND, SPARE, SECOND), (FIRST, SPARE, FIRST), (SECOND, THIRD, THIRD)],
)
def test_combas_product_may_replace_a_factor_or_the_quotient(right, quotient, product):
    async def script(bench):
        bench[FIRST], bench[SECOND] = ANY, OTHER
        expected = multiply(ANY, bench[right])
        await multiply_by_columns(bench, FIRST, right, quotient, product)
        assert bench[product] == expected

    simulate(comba.Comba(), script)


@pytest.mark.long_but("4-False")
@pytest.mark.parametrize(("width", "has_squarer"), [(1, False), (2, True), (4, False), (8, True)])
def test_digit_serial_multiplies_adds_and_squares_in_place(width, has_squarer):
    async def script(bench):
        for left, right in PAIRS:
            bench[FIRST], bench[SPARE] = left, right
            product = multiply(left, right)
            await bench.command(FROM_RAM | TO_FACTOR, FIRST)
            await bench.command(MULTIPLY, SPARE)
            await bench.command(FROM_RESULT | TO_RAM, SPARE)
            assert bench[SPARE] == product
            await bench.command(FROM_RAM | FROM_RESULT | TO_RAM | TO_FACTOR, FIRST)
            assert bench[FIRST] == product ^ left
            await bench.command(SQUARE if has_squarer else MULTIPLY, FIRST)
            await bench.command(FROM_RESULT | TO_RAM, FIRST)
            assert bench[FIRST] == multiply(product ^ left, product ^ left)

    simulate(DigitSerial(width, has_squarer), script)


@pytest.mark.long_but("False")
@pytest.mark.parametrize("has_squarer", [False, True])
def test_digit_serial_follows_its_model_in_every_command_on_any_bytes(has_squarer):
    async def script(bench):
        for flags in bench.noise.sample(range(16), 16):
            await bench.command(FROM_RAM | TO_FACTOR, bench.noise.randrange(SPARE))
            await bench.out(COMMANDS[flags], bench.noise.getrandbits(8))
            await bench.command(FROM_RESULT | TO_RAM, FIRST)
            await bench.command(MULTIPLY, THIRD)
            await bench.command(FROM_RESULT | TO_RAM, SECOND)

    simulate(DigitSerial(8, has_squarer), script)


def test_a_width_that_does_not_divide_a_byte_is_refused():
    with pytest.raises(ValueError, match="width"):
        DigitSerial(3, True)
