import json
import math
import random
import shutil
import sys
from contextlib import nullcontext
from pathlib import Path
from types import SimpleNamespace

import pytest

from jouletune.errors import BenchError, InputError
from jouletune.measure.instruments.bootloader import encode_packet
from jouletune.measure.instruments.commands import run_command

# An odd start, an odd end, two segments in one word, more than a block, and an address past 64 KiB.
SEGMENTS = [(0x5C01, b"\x01\x02"), (0x5C03, random.Random(0).randbytes(600)), (0xFFFE, b"\x00\x5c")]
FAR_SEGMENT = (0x10000, b"far")


def image(segments=(*SEGMENTS, FAR_SEGMENT), path=Path("firmware.elf")):
    return SimpleNamespace(segments=list(segments), path=path)


def crc16(data):
    crc = 0xFFFF
    for byte in data:
        crc ^= byte << 8
        for _ in range(8):
            crc = (crc << 1 ^ (0x1021 if crc & 0x8000 else 0)) & 0xFFFF
    return crc.to_bytes(2, "little")


class ChipWithBootloader:
    """An F5438A behind a serial adapter, as SLAU319 describes it."""

    def __init__(self, clock, wiring=None):
        self.clock = clock
        self.wiring = wiring or {"dtr": ("reset", False), "rts": ("test", False)}
        self.pins = {"reset": False, "test": False}
        self.test_edges = 0
        self.running = None
        self.flash = dict.fromkeys(range(0xFFE0, 0x10000), 0x44)
        self.host_baud = self.baud = 9600
        self.output = b""
        self.replied_at = -1
        self.packets = []
        self.damaged_replies = set()
        self.weak_cell = None
        self.longest_test_low_s = math.inf
        self.test_fell_at = 0.0

    def set_line(self, line, asserted):
        pin, inverted = self.wiring[line]
        high = asserted == inverted
        rose, self.pins[pin] = high and not self.pins[pin], high
        if pin == "test":
            if not high:
                self.test_fell_at = self.clock.now()
            elif self.clock.now() - self.test_fell_at > self.longest_test_low_s:
                self.test_edges = 0
            self.test_edges += rose
        elif rose:
            self.running = "bootloader" if self.test_edges >= 2 and self.pins["test"] else "firmware"
            self.locked, self.baud = True, 9600
        elif not high:
            self.running, self.test_edges = None, 0

    def set_baud(self, baud):
        self.host_baud = baud

    def write(self, packet):
        if self.running != "bootloader" or self.host_baud != self.baud:
            return
        assert self.clock.now() - self.replied_at >= 0.0012
        payload = packet[3:-2]
        assert packet == b"\x80" + len(payload).to_bytes(2, "little") + payload + crc16(payload)
        assert len(payload) <= 260
        self.packets.append(packet)
        self.output, self.replied_at = b"\0", self.clock.now()
        if reply := self.carry_out(payload[0], payload[1:]):
            crc = b"??" if len(self.packets) in self.damaged_replies else crc16(reply)
            self.output += bytes([0x80, len(reply), 0]) + reply + crc

    def carry_out(self, command, arguments):
        address, rest = int.from_bytes(arguments[:3], "little"), arguments[3:]
        if command == 0x52:
            self.baud = {2: 9600, 3: 19200, 4: 38400, 5: 57600, 6: 115200}[arguments[0]]
            return None
        if command == 0x15:
            self.flash = {}
            return b"\x3b\x00"
        if command == 0x11:
            self.locked = arguments != self.contents(0xFFE0, 32)
            return b"\x3b\x05" if self.locked else b"\x3b\x00"
        if self.locked:
            return b"\x3b\x04"
        if command == 0x16:
            return b"\x3a" + crc16(self.contents(address, int.from_bytes(rest, "little")))
        if address % 2 or len(rest) % 2:
            return b"\x3b\x06"
        if address < 0x5C00 or any(place in self.flash for place in range(address, address + len(rest))):
            return b"\x3b\x01"
        self.flash.update(enumerate(rest, address))
        return b"\x3b\x00"

    def contents(self, address, size):
        return bytes(
            self.flash.get(at, 0xFF) ^ (at == self.weak_cell) for at in range(address, address + size)
        )

    def read(self, timeout_s):
        data, self.output = self.output[:2], self.output[2:]
        if not data:
            self.clock.sleep(timeout_s)
        return data


@pytest.fixture
def chip(context, plug_in):
    chip = ChipWithBootloader(context.clock)
    chip.opened = plug_in("bootloader", chip)
    return chip


@pytest.fixture
def flash(instrument):
    def run(contents, driver="bootloader", **keys):
        with instrument("flasher", driver, **keys) as flasher:
            flasher(contents)

    return run


def holds_the_image(chip):
    return all(chip.contents(address, len(data)) == data for address, data in image().segments)


def test_packets_are_those_in_tis_guide():
    assert encode_packet(b"\x19").hex(" ") == "80 01 00 19 e8 62"
    assert encode_packet(b"\x3b\x00").hex(" ") == "80 02 00 3b 00 60 c4"


@pytest.mark.parametrize("baud", [9600, 57600])
def test_the_bootloader_erases_writes_verifies_and_starts(baud, chip, flash):
    flash(image(), port="COM7", baud=baud)
    assert holds_the_image(chip)
    assert chip.packets[:2] == [
        bytes.fromhex("80 01 00 15 64 a3"),
        bytes.fromhex(f"80 21 00 11 {'ff' * 32} 9e e6"),
    ]
    assert (chip.running, chip.pins) == ("firmware", {"reset": True, "test": False})
    assert [(port.baud, port.parity, port.closed) for port in chip.opened] == [(9600, "E", True)]


def test_an_adapter_wired_otherwise_needs_its_settings(chip, flash):
    chip.wiring = {"rts": ("reset", False), "dtr": ("test", True)}
    with pytest.raises(BenchError, match=r"does not answer.*P1\.1"):
        flash(image(), port="COM7")
    flash(image(), port="COM7", swap_lines=True, invert_test=True)
    assert holds_the_image(chip)


def test_a_chip_with_erratum_sys10_is_sent_to_a_probe(chip, flash):
    chip.longest_test_low_s = 15e-6
    with pytest.raises(BenchError, match=r"before revision F.*SYS10.*mspdebug"):
        flash(image(), port="COM7")


def test_a_bootloader_that_has_answered_is_not_blamed_on_its_entry(chip, flash):
    chip.set_baud = lambda baud: None  # the adapter stays at 9600 Bd
    with pytest.raises(BenchError, match=r"stopped answering.*lower the baud rate"):
        flash(image(), port="COM7", baud=115200)


def test_a_damaged_reply_starts_the_programming_again_but_not_for_ever(chip, flash):
    chip.damaged_replies = {5}
    flash(image(), port="COM7", baud=38400)
    assert holds_the_image(chip)
    chip.damaged_replies = range(1000)
    with pytest.raises(BenchError, match="damaged"):
        flash(image(), port="COM7")


def test_a_bad_cell_and_an_image_for_another_chip_are_caught(chip, flash):
    chip.weak_cell = 0x5D10
    with pytest.raises(BenchError, match=r"differs from the image.*0x5d00"):
        flash(image(), port="COM7")
    with pytest.raises(BenchError, match="could not write at 0x4400"):
        flash(image([(0x4400, b"ab")]), port="COM7")


needs_mspdebug = pytest.mark.skipif(not shutil.which("mspdebug"), reason="mspdebug is not installed")


@needs_mspdebug
def test_mspdebug_flashes_and_verifies_its_simulated_chip(flash):
    flash(image(SEGMENTS), "mspdebug", probe="sim")


@needs_mspdebug
def test_mspdebug_reports_an_image_that_does_not_verify(flash, monkeypatch):
    overlapping = "@8000\n61 62\n@9000\n65\n@8000\n41 42\nq\n"
    monkeypatch.setattr("jouletune.measure.instruments.mspdebug.write_ti_txt", lambda _: overlapping)
    with pytest.raises(BenchError, match="mismatch"):
        flash(image([(0x8000, b"ab")]), "mspdebug", probe="sim")


@needs_mspdebug
def test_the_installed_mspdebugs_version_is_understood(flash, monkeypatch):
    monkeypatch.setattr("jouletune.measure.instruments.mspdebug._OLDEST_FOR_TILIB", (9, 0))
    with pytest.raises(BenchError, match=r"This is 0\.\d+,"):
        flash(image(), "mspdebug")


def test_mspdebug_gets_its_options_and_a_silent_success_is_not_believed(flash, monkeypatch):
    calls = []
    monkeypatch.setattr(
        "jouletune.measure.instruments.programmers.run_program",
        lambda arguments, *_: calls.append(arguments) or "",
    )
    with pytest.raises(BenchError, match="did not both write and verify 607 bytes"):
        flash(image(), "mspdebug", probe="uif", jtag=True, port="COM3", options=["--force-reset"])
    assert calls == [
        ["mspdebug", "-n", "--force-reset", "-j", "-d", "COM3", "uif", "prog image.txt", "verify image.txt"]
    ]


@pytest.mark.parametrize("version", ["0.22", "0.24", "0.25", "0.26"])
def test_tis_library_is_used_only_with_an_mspdebug_that_knows_it(version, flash, monkeypatch):
    written = []

    def mspdebug(arguments, *_):
        """An old one can report success and write nothing."""
        banner = f"MSPDebug version {version} - debugging tool for MSP430 MCUs\n"
        if "--version" in arguments:
            return banner
        written.append(version >= "0.25")
        return banner + "Done, 607 bytes total\n" * 2

    monkeypatch.setattr("jouletune.measure.instruments.programmers.run_program", mspdebug)
    with nullcontext() if version >= "0.25" else pytest.raises(BenchError, match=f"0.25.*is {version}"):
        flash(image(), "mspdebug")
    assert written == [True] * (version >= "0.25")


def python(code, *arguments):
    return [sys.executable, "-c", f"import json, sys; {code}", *arguments]


def test_placeholders_are_filled_once_and_no_shell_sees_them(tmp_path):
    path = tmp_path / "my {supply_v} $HOME; & 'a'.hex"
    command = python(
        "print(json.dumps(sys.argv[1:]))", "{image}", "-f{frequency_hz}", "{core_level}@{supply_v}", "*"
    )
    output = run_command(command, image=path, frequency_hz=16e6, core_level=0, supply_v=2.7)
    assert json.loads(output) == [str(path.resolve()), "-f16000000", "0@2.7", "*"]


def test_the_users_commands_run_in_order_in_the_configs_folder(flash, context):
    log = "open('log', 'a').write(sys.argv[1] + ' ')"
    commands = {step: python(log, step) for step in ("flash", "verify", "reset")}
    flash(image(), "command", **commands)
    flash(image(), "command", flash=commands["flash"])
    assert (context.folder / "log").read_text(encoding="utf-8") == "flash verify reset flash "


@pytest.mark.parametrize(
    ("keys", "raised", "complaint"),
    [
        ({"verify": python("sys.exit('byte 7 differs')")}, BenchError, r"status 1\. It ended with:\s+byte 7"),
        ({"flash": ["no-such-flash-tool"]}, BenchError, "Cannot run no-such-flash-tool.*Install it"),
        ({"flash": python("import time; time.sleep(60)"), "timeout": "50 ms"}, BenchError, "within 0.05 s"),
        ({"flash": python("pass", "{supply_v}")}, InputError, "has no value"),
    ],
)
def test_a_failing_command_is_explained(keys, raised, complaint, flash):
    with pytest.raises(raised, match=complaint):
        flash(image(), "command", **{"flash": python("pass")} | keys)


def test_the_manual_flasher_names_the_image(flash, context):
    shown = []
    context.prompt = shown.append
    flash(image(), "manual")
    assert "firmware.elf" in shown[0]
