import os
import random
import select
import shutil
import threading
from contextlib import ExitStack, contextmanager
from pathlib import Path
from types import SimpleNamespace

import pytest

from jouletune.errors import BenchError
from jouletune.measure import bench as bench_module
from jouletune.measure.config import load_config
from jouletune.resources import resource_folder
from jouletune.toolchain import Image

CODE = random.Random(0).randbytes(300)
IMAGE = Image(Path("firmware.elf"), "", [(0, CODE), (0x820000, b"\x5f\xde\xfe")])

needs_avrdude = pytest.mark.skipif(
    not shutil.which("avrdude") or os.name == "nt", reason="avrdude is not installed"
)


class UnoBootloader(threading.Thread):
    """The STK500 commands of Atmel's note AVR061 that an Uno answers, behind a pseudo-terminal."""

    def __init__(self):
        super().__init__(daemon=True)
        self.own_end, self.other_end = os.openpty()
        self.flash, self.address = bytearray(b"\xff" * 0x8000), 0
        self.signature, self.stuck_cell, self.is_stopped = b"\x1e\x95\x0f", None, False

    def take(self, count):
        taken = b""
        while len(taken) < count and not self.is_stopped:
            if select.select([self.own_end], [], [], 0.02)[0]:
                taken += os.read(self.own_end, count - len(taken))
        return taken

    def run(self):
        while command := self.take(1):
            reply = self.answer(command)
            self.take(1)
            os.write(self.own_end, b"\x14" + reply + b"\x10")

    def answer(self, command):
        given = self.take({b"A": 1, b"B": 20, b"E": 5, b"U": 2, b"V": 4, b"d": 3, b"t": 3}.get(command, 0))
        page = slice(self.address, self.address + int.from_bytes(given[:2]))
        if command == b"U":
            self.address = 2 * int.from_bytes(given, "little")
        elif command == b"d":
            self.flash[page] = self.take(page.stop - page.start)
            if self.stuck_cell:
                self.flash[self.stuck_cell] = 0
        return {b"A": b"\x04", b"V": b"\0", b"t": bytes(self.flash[page]), b"u": self.signature}.get(
            command, b""
        )


@pytest.fixture
def uno(instrument):
    board = UnoBootloader()
    board.start()
    with instrument(
        "flasher", "avrdude", part="atmega328p", port=os.ttyname(board.other_end), baud=115200
    ) as board.program:
        yield board
    board.is_stopped = True
    board.join()
    os.close(board.own_end)
    os.close(board.other_end)


@needs_avrdude
def test_avrdude_writes_an_unos_flash(uno):
    uno.program(IMAGE)
    assert uno.flash[: len(CODE) + 1] == CODE + b"\xff"


@needs_avrdude
@pytest.mark.parametrize(
    ("fault", "value", "message"),
    [("stuck_cell", 7, "mismatch"), ("signature", b"\x1e\x94\x06", "signature")],
)
def test_a_bad_cell_and_another_chip_are_caught(uno, fault, value, message):
    setattr(uno, fault, value)
    with pytest.raises(BenchError, match=message):
        uno.program(IMAGE)


def test_avrdude_gets_its_options_and_must_say_that_it_verified(instrument, monkeypatch):
    calls = []
    monkeypatch.setattr(
        "jouletune.measure.instruments.programmers.run_program",
        lambda arguments, *_: calls.append(" ".join(arguments)) or "300 bytes of flash written",
    )
    keys = {"part": "m128", "programmer": "stk500v2", "port": "COM3", "baud": 19200, "options": ["-B", "4"]}
    with instrument("flasher", "avrdude", **keys) as flash, pytest.raises(BenchError, match="verified"):
        flash(IMAGE)
    assert calls == ["avrdude -p m128 -c stk500v2 -P COM3 -b 19200 -B 4 -U flash:w:image.hex:i"]


def test_the_bench_gives_up_the_targets_port_while_the_bootloader_has_it(monkeypatch):
    events = []

    @contextmanager
    def open_link(port, baud):
        events.append("open")
        yield port
        events.append("close")

    monkeypatch.setattr(bench_module, "open_link", open_link)
    with ExitStack() as devices:
        bench = bench_module.LabBench(
            load_config(resource_folder("configs") / "bench-uno.toml"), 5.5, devices
        )
        vars(bench).update(meter=None, _flasher=lambda image: events.append("flash"))
        for _ in range(2):
            bench.flash(SimpleNamespace(image=IMAGE))
            assert bench.link == "/dev/ttyACM0"
    assert events == ["flash", "open", "close"] * 2
