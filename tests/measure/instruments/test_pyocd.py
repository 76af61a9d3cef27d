import io
import random
from contextlib import chdir
from pathlib import Path
from unittest.mock import MagicMock

import pytest
from intelhex import IntelHex
from pyocd.__main__ import PyOCDTool
from pyocd.commands import commands
from pyocd.commands.execution_context import CommandExecutionContext
from pyocd.coresight.coresight_target import CoreSightTarget
from pyocd.target.builtin import BUILTIN_TARGETS, target_STM32L475xx
from pyocd.utility.cmdline import convert_session_options

from jouletune.errors import BenchError, InputError
from jouletune.measure.instruments import parse_instrument
from jouletune.toolchain import Image

CODE = random.Random(0).randbytes(300)
IMAGE = Image(Path("firmware.elf"), "", [(0x08000000, CODE), (0x08010000, b"data")])
DBGMCU = target_STM32L475xx.DBGMCU
RUN_PROGRAM = "jouletune.measure.instruments.programmers.run_program"


class ProbedChip:
    """Memory behind pyOCD's own parser and commands, as pyOCD leaves it on connecting."""

    def __init__(self):
        self.memory = {DBGMCU.CR: DBGMCU.CR_VALUE}
        self.stuck_cell = None

    def program(self, name, base_address):
        self.memory |= IntelHex(name).todict() | ({self.stuck_cell: 0} if self.stuck_cell else {})

    def run(self, arguments, folder, _timeout_s):
        self.parsed, output = PyOCDTool().build_parser().parse_args(arguments[1:]), io.StringIO()
        session, context = MagicMock(), CommandExecutionContext(output_stream=output)
        session.target.memory_map = BUILTIN_TARGETS[self.parsed.target_override].MEMORY_MAP
        session.target.get_target_context().core.core_registers.by_name = {}
        port = session.target.selected_core.ap
        port.read_memory_block8 = lambda start, size: [self.memory[start + at] for at in range(size)]
        port.write_memory_block8 = lambda start, data: self.memory.update(enumerate(data, start))
        session.target.get_memory_map.return_value = session.target.memory_map
        session.target.elf = session.target.svd_device = None
        session.target.__class__ = CoreSightTarget
        session.target.aps = {port.address: port}
        context.attach_session(session)
        with chdir(folder):
            for words in self.parsed.commands:
                context.process_command_line(" ".join(words))
        return output.getvalue()


@pytest.fixture
def chip(monkeypatch):
    chip = ProbedChip()
    monkeypatch.setattr(commands, "FileProgrammer", lambda *_, **__: chip)
    monkeypatch.setattr(RUN_PROGRAM, chip.run)
    return chip


def test_pyocd_writes_the_flash_and_lets_the_chip_sleep(instrument, chip):
    with instrument("flasher", "pyocd") as flash:
        flash(IMAGE)
    assert bytes(chip.memory[0x08000000 + at] for at in range(300)) == CODE
    assert chip.memory[DBGMCU.CR] == 0
    assert convert_session_options(chip.parsed.options) == {"resume_on_disconnect": True}


def test_a_cell_that_reads_back_wrong_stops_the_bench(instrument, chip):
    chip.stuck_cell = 0x08010002
    with instrument("flasher", "pyocd") as flash, pytest.raises(BenchError, match="byte at 0x08010002"):
        flash(IMAGE)


def test_pyocds_exact_command(instrument, monkeypatch):
    calls = []
    monkeypatch.setattr(RUN_PROGRAM, lambda arguments, *_: calls.append("|".join(arguments)) or "")
    keys = {"target": "stm32g071rbtx", "serial_number": "066F", "options": ["-f", "1m"]}
    flasher = instrument("flasher", "pyocd", debug_register=0x40015804, **keys)
    with flasher as flash, pytest.raises(BenchError, match="did not say"):
        flash(IMAGE)
    assert calls == [
        "pyocd|commander|--target|stm32g071rbtx|--uid|066F|--no-wait|--connect|under-reset"
        "|-O|resume_on_disconnect=true|-f|1m|-c|reset halt|-c|load image.hex|-c|reset halt"
        "|-c|compare 0x8000000 part0.bin|-c|compare 0x8010000 part1.bin|-c|write32 0x40015804 0"
    ]
    with pytest.raises(InputError, match="DBGMCU_CR"):
        parse_instrument("flasher", {"driver": "pyocd", **keys}, "bench.toml")
