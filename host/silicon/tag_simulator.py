"""A tag on the instruction-set simulator: its own ROM, a modem of whole bytes, and its accelerators' models.

The air takes no time here, so the cycles are those in which the CPU is awake."""

import math
from collections import deque
from collections.abc import Callable, Sequence
from typing import Any

from .._simulator import Chip, ChipFault
from ..errors import FailedResults
from ..toolchain import Image, Variant
from .accelerators import blamed_on_accelerators, make_accelerators
from .air import TagReply
from .reader import SELECTION_DELAYS, frame_bits, with_crc

SLEEP = 0x9588
SUPPLY_V = 1.2
_IO_START = 0x20
# As in firmware/platform/tag/modem.h.
_DATA, _STATUS, _TAIL = range(3)
_WRONG_CRC, _ENDED, _FULL = 0x10, 0x40, 0x80
_CLOSE_WITH_CRC = 0x01


class _ByteModem:
    """The modem's registers, with each request there at once. A reply cannot complete a byte."""

    def __init__(self) -> None:
        self.is_listening = True
        self.reply = b""
        self._request: deque[int] = deque()
        self._ending, self._tail = 0, 0

    def receive(self, bits: Sequence[int]) -> None:
        count, tail_bits = divmod(len(bits), 9)
        values = [sum(bit << at for at, bit in enumerate(bits[9 * n : 9 * n + 8])) for n in range(count + 1)]
        request = bytes(values[:count])
        self._request, self._tail = deque(request), values[count] << 8 - tail_bits & 0xFF
        self._ending = _ENDED | tail_bits | (0 if with_crc(request[:-2]) == request else _WRONG_CRC)
        self.is_listening, self.reply = False, b""

    def read(self, cpu: object, register: int) -> int:
        if register == _DATA:
            return self._request.popleft() if self._request else 0
        if register == _STATUS:
            return _FULL if self._request else self._ending
        return self._tail

    def write(self, cpu: object, register: int, value: int) -> int:
        if register == _DATA:
            self.reply += bytes([value])
        elif register == _STATUS:
            self.is_listening = True
            if self.reply and value & _CLOSE_WITH_CRC:
                self.reply = with_crc(self.reply)
        return 0


class _Outside:
    """All that lies outside the core. It is also the `Cpu` that the accelerators' models are given."""

    def __init__(self, variant: Variant) -> None:
        size = int(variant.values["ram_bytes"])
        self.ram, self.data = range(size, 2 * size), bytearray()
        self._variant = variant
        self.reset()

    def reset(self) -> None:
        """Makes a new modem and new accelerators, since a model keeps its state in itself."""
        self.modem, self.accelerators = _ByteModem(), list(make_accelerators(self._variant).values())
        self.owners: dict[int, Any] = {
            _IO_START + register: self.modem for register in (_DATA, _STATUS, _TAIL)
        }
        self.owners |= {_IO_START + at: each for each in self.accelerators for at in each.registers}
        self._windows = {address: each for each in self.accelerators for address in each.window}

    def load(self, address: int) -> int:
        return self.data[self._in_ram(address)]

    def store(self, address: int, value: int) -> None:
        self.data[self._in_ram(address)] = value

    def _in_ram(self, address: int) -> int:
        place = self._windows[address].translate(address) if address in self._windows else address
        if place not in self.ram:
            raise FailedResults(f"nothing is at the data address {place:#x}")
        return int(place)


class _Attachment:
    """Answers the simulator. It keeps what a model raises, which cannot pass through the simulator."""

    def __init__(self, outside: _Outside) -> None:
        self.ram, self._outside = outside.ram, outside
        self.error: BaseException | None = None
        self.load, self.store = self._keeping_error(self._load), self._keeping_error(self._store)
        self.execute = self._keeping_error(self._execute)

    def _keeping_error(self, method: Callable[..., int]) -> Callable[..., int]:
        def call(data: bytearray, *arguments: int) -> int:
            self._outside.data = data
            try:
                return method(*arguments)
            except BaseException as error:
                self.error = error
                raise

        return call

    def _load(self, address: int) -> int:
        outside = self._outside
        if address in outside.owners:
            return int(outside.owners[address].read(outside, address - _IO_START)) & 0xFF
        return outside.load(address)

    def _store(self, address: int, value: int) -> int:
        outside = self._outside
        if address in outside.owners:
            return int(outside.owners[address].write(outside, address - _IO_START, value))
        outside.store(address, value)
        return 0

    def _execute(self, opcode: int) -> int:
        if opcode == SLEEP:
            return 0 if self._outside.modem.is_listening else 1
        for accelerator in self._outside.accelerators:
            if cycles := accelerator.execute(self._outside, opcode):
                return int(cycles)
        raise FailedResults(f"neither the core nor an accelerator has the opcode {opcode:#06x}")


class SimulatedTag:
    """Takes the place of a `Reader`'s field. The calls of `function` are its chip's windows."""

    def __init__(
        self, variant: Variant, image: Image, function: int | None = None, frequency_hz: float | None = None
    ) -> None:
        self._variant, self._image = variant, image
        self._outside = _Outside(variant)
        self._attachment = _Attachment(self._outside)
        longest = max(each.max_cycles for each in variant.operations.values())
        self._most_cycles = variant.setup_cycles + longest
        self.chip = Chip(
            f"tag-{variant.values['core']}",
            image.segments,
            trigger=function,
            source_hz=frequency_hz,
            stack_floor=image.stack_floor,
            attachment=self._attachment,
        )
        self.chip.set_supply(SUPPLY_V)

    def reset(self) -> None:
        """Resets the whole tag, as a fresh field does."""
        self._outside.reset()
        self.chip.reset()

    def exchange(self, bits: Sequence[int], timeout_cycles: int) -> TagReply | None:
        """Gives the tag a frame, and runs it until it waits for the next."""
        modem = self._outside.modem
        self._run()
        modem.receive(bits)
        self.chip.registers = self.chip.registers  # which ends its wait
        self._run()
        if not (modem.is_listening and modem.reply):
            return None
        return TagReply(list(frame_bits(modem.reply)), SELECTION_DELAYS[bits[-1]])

    def _run(self) -> None:
        try:
            stop = self.chip.run(math.inf, max_cycles=self._most_cycles)
        except ChipFault as fault:
            error = self._attachment.error
            if error and not isinstance(error, FailedResults):
                with blamed_on_accelerators(self._variant):
                    raise error from None
            place = self._image.function_at(fault.pc) or f"{fault.pc:#x}"
            raise FailedResults(f"The simulated tag stopped in {place}: {error or fault.args[0]}") from None
        if stop != "halted":
            raise FailedResults(
                f"{self._variant.name} gave no answer in {self._most_cycles:,} cycles. Look for an endless "
                "loop, or raise max_cycles in its workload.toml."
            )
