"""The combs' arithmetic on edge values, and their accelerators' RTL against the models."""

import itertools
import math
import random
from types import SimpleNamespace

import pytest

pytest.importorskip("amaranth")

from amaranth.sim import Simulator

from jouletune.gateware.tag.accelerators.binary_field import carryless_product, reduced
from jouletune.gateware.tag.accelerators.extensions import Extensions
from jouletune.gateware.tag.accelerators.virtual_element import (
    COLUMN,
    LOWER_DIGIT,
    REGISTERS,
    UPPER_DIGIT,
    VirtualElement,
)
from jouletune.gateware.tag.core import VARIANTS, Core
from jouletune.silicon.tag_simulator import SimulatedTag
from jouletune.toolchain import build_image, find_variant

RAM_BYTES = 512
EDGES = (0, 1, 1 << 162, (1 << 163) - 1, random.Random(2).getrandbits(163))


class Bench:
    """Gives each I/O access to the RTL and to the model, and notes when the RAM is read."""

    def __init__(self, context, logic):
        self.context, self.logic, self.model = context, logic, VirtualElement()
        self.noise = random.Random(0)
        self.cpu = SimpleNamespace(data=bytearray(self.noise.randbytes(2 * RAM_BYTES)))
        self.reads = []

    async def cycle(self, register=0, *, read=0, write=0, value=0):
        context, io, ram = self.context, self.logic.io, self.logic.ram
        for signal, level in ((io.address, register), (io.read, read), (io.write, write)):
            context.set(signal, level)
        context.set(io.write_data, value)
        *_, byte, is_enabled, address = await context.tick().sample(io.read_data, ram.enable, ram.address)
        context.set(ram.read_data, self.cpu.data[address] if is_enabled else self.noise.getrandbits(8))
        self.reads.append(is_enabled)
        return byte

    async def write(self, register, value):
        self.model.write(self.cpu, register, value)
        await self.cycle(register, write=1, value=value)

    async def read(self):
        register = self.noise.choice(REGISTERS)
        byte = await self.cycle(register, read=1)
        assert byte == self.model.read(self.cpu, register)
        return byte


def simulate(script):
    logic = VirtualElement().component(10)

    async def testbench(context):
        await script(Bench(context, logic))

    run(logic, testbench)


def run(logic, testbench):
    simulator = Simulator(logic)
    simulator.add_clock(1e-6)
    simulator.add_testbench(testbench)
    simulator.run()


def test_the_element_gives_every_multiple_with_the_same_reads_of_the_ram():
    factor, start = random.Random(1).getrandbits(163), RAM_BYTES + 200

    async def script(bench):
        for row, digit in enumerate((1, *range(2, 16, 2))):
            multiple = carryless_product(factor, digit).to_bytes(21, "little")
            bench.cpu.data[start + row : start + 8 * 21 : 8] = multiple
        patterns = set()
        for digit in range(16):
            for port, byte in ((LOWER_DIGIT, 0xA0 | digit), (UPPER_DIGIT, digit << 4 | 0x05)):
                bench.reads.clear()
                await bench.write(port, byte)
                await bench.write(COLUMN, start // 8 + 20)
                given = [await bench.read() ^ await bench.read() for _ in range(21)]
                assert int.from_bytes(given) == carryless_product(factor, digit)
                patterns.add(tuple(bench.reads))
        assert len(patterns) == 1

    simulate(script)


def test_the_element_follows_its_model_in_any_order_of_accesses():
    async def script(bench):
        for _ in range(1500):
            match bench.noise.randrange(4):
                case 0:
                    await bench.write(bench.noise.choice(REGISTERS), bench.noise.getrandbits(8))
                case 1:
                    await bench.cycle()
                case _:
                    await bench.read()

    simulate(script)


def test_fold_gives_each_byte_times_z_to_the_168():
    model = Extensions(has_fold=True)
    for byte in range(256):
        cpu = SimpleNamespace(data=bytearray(16) + bytes([0x11, 0x22, 0x33, 0, 0, 0, 0, byte]))
        assert [model.execute(cpu, opcode) for opcode in (0x0307, 0x031F, 0x03A7)] == [1, 1, 1]
        assert int.from_bytes(cpu.data[16:19], "little") == 0x332211 ^ reduced(byte << 168)


@pytest.mark.parametrize(
    ("has_fold", "opcode"),
    [(False, 0x0307), (True, 0x0200), (True, 0x9E08)],
    ids=["fold left out", "muls", "ldx from r24"],
)
def test_other_opcodes_are_not_taken(has_fold, opcode):
    assert Extensions(has_fold).execute(SimpleNamespace(data=bytearray(2 * RAM_BYTES)), opcode) is None


def test_the_instructions_are_refused_on_a_core_with_a_multiplier():
    with pytest.raises(ValueError, match="jaavr-slim"):
        Extensions(has_fold=True).microcode(VARIANTS["jaavr"])


@pytest.mark.long
def test_the_core_does_both_instructions_in_one_cycle_as_the_model_does():
    noise, model = random.Random(3), Extensions(has_fold=True)
    model.read = lambda cpu, register: 3 * register
    cpu = SimpleNamespace(data=bytearray(noise.randbytes(24)))
    program, expected = [], []
    for register, byte in enumerate(cpu.data):  # LDI r31, then MOV
        program += [0xE0F0 | byte >> 4 << 8 | byte & 15, 0x2E0F | register << 4]
    for _ in range(100):
        target, source, byte = noise.randrange(16, 24), noise.randrange(24), noise.randrange(3)
        load = 0x9C00 | target << 4 | source >> 4 << 9 | source & 15
        fold = 0x0300 | byte >> 1 << 7 | (target & 7) << 4 | (byte & 1) << 3 | source & 7
        for opcode in (load, fold):
            assert model.execute(cpu, opcode) == 1
            program += [opcode, 0xB800 | target << 4]  # OUT
            expected.append(cpu.data[target])
    program += [0xB60F, 0xB800]  # IN r0, SREG, then OUT
    slim = VARIANTS["jaavr-slim"]
    core, written = Core(slim, interrupts=0, added=model.microcode(slim)), []

    async def testbench(context):
        words = dict(enumerate(program))
        for _ in range(3 + len(program)):
            context.set(core.io.read_data, 3 * context.get(core.io.address))
            *_, fetches, address, writes, value = await context.tick().sample(
                core.program.enable, core.program.address, core.io.write, core.io.write_data
            )
            if fetches:
                context.set(core.program.data, words.get(address, 0))
            if writes:
                written.append(value)

    run(core, testbench)
    assert written == [*expected, 0]


@pytest.mark.long_but("comb4")
@pytest.mark.parametrize("name", ["comb2", "comb4", "virtual", "extended", "extended:fold=false"])
def test_products_and_squares_of_edge_values_are_right_in_place_and_take_equally_long(name):
    variant = find_variant(f"codesign-{name}")
    image = build_image(variant)
    chip, place, cycles = SimulatedTag(variant, image).chip, 0x800000 + RAM_BYTES, {}
    chip.run(math.inf, max_cycles=100_000)
    addresses = {function.name: function.address for function in image.functions}

    def call(function, operand):
        """Runs until it returns to address 0, and gives what it leaves in place of its operand."""
        top, start = 2 * RAM_BYTES - 3, chip.cycles
        chip.write(place, operand.to_bytes(21, "little"))
        chip.write(0x800000 + top + 1, bytes(2))
        before = [0, 0, *range(2, 22), *RAM_BYTES.to_bytes(2, "little") * 2, *range(26, 32)]
        chip.registers = [*before, 0, top, addresses[function], 0]
        while chip.registers[34]:
            chip.run(math.inf, max_cycles=1)
        assert all(chip.registers[kept] == before[kept] for kept in (*range(1, 18), 28, 29))
        assert cycles.setdefault(function, chip.cycles - start) == chip.cycles - start
        return int.from_bytes(chip.read(place, 21), "little")

    for left, right in itertools.combinations_with_replacement(EDGES, 2):
        call("field_prepare", left)
        assert call("field_multiply_prepared", right) == reduced(carryless_product(left, right))
        assert call("field_square", right) == reduced(carryless_product(right, right))
