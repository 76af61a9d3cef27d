import struct
import zlib
from pathlib import Path

import pytest

from jouletune.protocol.frames import Frame
from jouletune.toolchain import ToolchainSettings

from ..common import ADLER

IDENTIFY, SET_CLOCK, SEED, RUN, READ, BOOT = range(1, 7)
OK, UNKNOWN, BAD_ARGUMENT, NOT_READY, SUPPLY_TOO_LOW, _, FAILED = range(7)
PLACEMENT = Path(__file__).parent / "workloads" / "placement"
ONE_CALL = struct.pack("<BH", 0, 1)
OUT, DIR, REN = 2, 4, 6


@pytest.fixture(params=["clang", "gcc"])
def compiler(request):
    return f":compiler={request.param}"


@pytest.fixture
def board(power_up, compiler):
    return power_up(f"{ADLER}{compiler}")


def identify(board):
    fields = struct.unpack("<BHHBB8s", board.ask(IDENTIFY).payload)
    return dict(zip(["version", "device", "reset", "flags", "level", "build"], fields, strict=True))


def port_register(board, port, offset):
    address = 0x320 if port == "J" else 0x200 + (port - 1) // 2 * 0x20 + (port - 1) % 2
    return board.chip.read(address + offset, 1)[0]


def adler(data):
    return zlib.adler32(data).to_bytes(4, "little")


def test_identifies_the_chip_and_the_build(board):
    brown_out_reset = 2
    assert identify(board) == {
        "version": 1,
        "device": 0x8005,
        "reset": brown_out_reset,
        "flags": 1,
        "level": 0,
        "build": board.image.build_id,
    }
    assert (board.image.variant, board.image.trigger) == (board.variant.name, "P4.0")


def test_walks_through_every_level_and_clock_without_a_fault(board):
    board.ready()
    settings = [
        (3, 762),
        (0, 7),
        (2, 610),
        (1, 366),
        (2, 488),
        (2, 489),
        (0, 244),
        (3, 30),
        (3, 762),
        (0, 19),
    ]
    for level, multiplier in settings:
        assert board.set_clock(level, multiplier) == Frame(board.sequence, OK, b"\x01")
        board.ask(RUN, ONE_CALL + b"abc")
        assert [(span.frequency_hz, span.core_level) for span in board.window] == [
            (multiplier * 32768, level)
        ]
        assert board.ask(READ).payload == adler(b"abc")
    assert board.chip.take_warnings() == []


def test_every_clock_setting_locks_and_keeps_the_uart(power_up):
    board = power_up(ADLER)
    assert [setting for setting in range(7, 763) if board.set_clock(3, setting).kind != OK] == []


def test_the_slowest_clock_keeps_up_with_a_full_frame_of_escapes(board):
    board.ready().set_clock(0, 7)
    data = bytes([0xC0, 0xDB, 0xDC, 0xDD]) * 32 + bytes(range(128))
    assert board.run("run", data) == adler(data)


@pytest.mark.parametrize(("level", "multiplier"), [(0, 245), (1, 367), (2, 611), (3, 763), (4, 32), (0, 6)])
def test_refuses_an_illegal_clock(power_up, level, multiplier):
    assert power_up(ADLER).set_clock(level, multiplier).kind == BAD_ARGUMENT


@pytest.mark.parametrize(("volts", "reached"), [(1.8, 0), (2.0, 1), (2.2, 2)])
def test_a_level_that_the_supply_cannot_hold_is_refused_without_a_reset(power_up, compiler, volts, reached):
    board = power_up(f"{ADLER}{compiler}", volts=volts).ready()
    resets = board.chip.resets
    assert board.set_clock(3, 762).kind == SUPPLY_TOO_LOW
    assert identify(board)["level"] == reached
    assert board.ask(RUN, ONE_CALL).kind == NOT_READY
    assert board.set_clock(reached, 100).kind == OK
    assert board.run("run", b"still alive") == adler(b"still alive")
    assert board.chip.resets == resets


def test_falls_back_to_the_internal_reference_without_a_crystal(power_up, compiler):
    board = power_up(f"{ADLER}{compiler}", crystal=False).ready()
    assert identify(board)["flags"] == 0
    assert board.set_clock(3, 762).payload == b"\x00"
    assert board.run("run", b"no crystal") == adler(b"no crystal")


def test_the_uart_is_silent_in_the_window_and_the_chip_sleeps_around_it(board):
    board.ready()
    board.chip.uart_write(Frame(9, RUN, struct.pack("<BH", 0, 50) + bytes(200)).encode())
    spans, sent_by_then = [], []
    for _ in range(1000):
        board.chip.run(0.001)
        step = board.chip.take_spans()
        spans += step
        sent = board.chip.take_uart()
        if any(span.trigger for span in step):
            sent_by_then.append(sent)
    assert len(sent_by_then) > 10
    assert not any(sent_by_then)
    assert {span.mode for span in spans if span.trigger} == {"active"}
    outside = [span for span in spans if not span.trigger]
    assert sum(span.duration_s for span in outside if span.mode == "active") < 0.01


def test_interrupts_stay_off_in_the_window_when_bytes_arrive(board):
    board.ready().run("run", bytes(200), calls=20)
    request = Frame(9, RUN, struct.pack("<BH", 0, 20) + bytes(200)).encode()
    board.send(request + b"\x55" * 10)
    assert sum(span.cycles for span in board.window) == board.cycles


def test_the_window_holds_only_the_calls(power_up):
    board = power_up(PLACEMENT).ready()
    return_cycles = 4
    for calls in (1, 2, 1000):
        board.run("nothing", calls=calls)
        assert board.cycles == 11 + 7 * (calls - 1) + return_cycles * calls


def test_a_reset_is_noticed(board):
    assert board.ask(RUN, ONE_CALL).kind == NOT_READY
    board.ready().run("run")
    board.chip.reset()
    board.chip.run(2.5)
    assert [board.ask(READ).kind, board.ask(RUN, ONE_CALL).kind] == [NOT_READY, NOT_READY]
    reset_pin = 4
    assert identify(board)["reset"] == reset_pin


@pytest.mark.parametrize(
    ("kind", "payload", "status"),
    [
        (0, b"", UNKNOWN),
        (7, b"abc", UNKNOWN),
        (IDENTIFY, b"x", BAD_ARGUMENT),
        (SET_CLOCK, b"\x00\x20", BAD_ARGUMENT),
        (SEED, bytes(15), BAD_ARGUMENT),
        (RUN, b"\x00\x01", BAD_ARGUMENT),
        (RUN, b"\x00\x00\x00", BAD_ARGUMENT),
        (RUN, ONE_CALL + bytes(257), BAD_ARGUMENT),
        (RUN, ONE_CALL + b"\xff" * 900, BAD_ARGUMENT),
    ],
)
def test_bad_requests_are_answered_and_harm_nothing(power_up, kind, payload, status):
    board = power_up(ADLER).ready()
    assert board.ask(kind, payload) == Frame(board.sequence, status)
    assert board.run("run", b"fine") == adler(b"fine")


def test_a_damaged_frame_gets_no_answer_and_never_passes_for_a_result(board):
    board.ready().run("run", b"abc")
    for damaged in (b"\xc0\x01\x05\x00\x00\xc0", b"\xc0\xff\xff\xc0", b"\xc0\xdb\xc0"):
        assert board.send(damaged, seconds=0.1) is None
    assert board.set_clock(0, 100).kind == OK
    assert board.ask(READ).payload == adler(b"abc")
    assert board.send(b"\xc0" + b"noise over the result" + b"\xc0", seconds=0.1) is None
    assert board.ask(READ).kind == NOT_READY


def test_a_result_longer_than_the_buffer_is_a_failure(power_up):
    board = power_up(PLACEMENT).ready()
    assert board.ask(RUN, struct.pack("<BH", board.variant.operations["overlong"].code, 1)).kind == FAILED


def test_boot_holds_the_trigger_through_start_up_level_and_lock(board):
    board.ready()
    resets = board.chip.resets
    assert board.ask(BOOT, struct.pack("<BH", 3, 762)) == Frame(board.sequence, OK, b"\x01")
    window = board.window
    assert board.chip.resets == resets + 1
    assert (window[0].core_level, window[-1].core_level, window[-1].frequency_hz) == (0, 3, 762 * 32768)
    assert 0.031 < window[-1].start_s - window[0].start_s < 0.045
    assert board.ask(RUN, ONE_CALL).kind == NOT_READY
    board.ask(SEED, bytes(16))
    assert board.run("run", b"booted") == adler(b"booted")


def test_an_ordinary_start_leaves_the_trigger_low_and_no_pin_floating(board):
    assert board.window == []
    held = [port_register(board, port, DIR) | port_register(board, port, REN) for port in range(1, 11)]
    assert held == [0xFF] * 9 + [0xFE]  # the board itself holds P10.0
    assert port_register(board, "J", DIR) | port_register(board, "J", REN) == 0x0F


def test_no_pin_fights_the_bench_that_drives_it(board):
    for port, pin in [(1, 2), (5, 7)]:  # from the flashing adapter and the USB bridge, which idle high
        assert [port_register(board, port, offset) >> pin & 1 for offset in (DIR, REN, OUT)] == [0, 1, 1]
    assert port_register(board, "J", DIR) == 0x01  # a JTAG probe drives all but TDO


def test_the_bootloaders_input_can_still_be_the_trigger(power_up):
    board = power_up(ADLER, settings=ToolchainSettings(trigger="P1.2"))
    assert [port_register(board, 1, offset) >> 2 & 1 for offset in (DIR, REN, OUT)] == [1, 0, 0]


def test_the_trigger_can_be_another_pin(power_up):
    board = power_up(ADLER, settings=ToolchainSettings(trigger="p1.3")).ready()
    board.run("run", b"abc")
    assert board.image.trigger == "P1.3"
    assert board.cycles > 100


def test_code_runs_from_ram_on_request(power_up, compiler):
    flash, ram = (power_up(f"{ADLER}{compiler}:run_from={place}").ready() for place in ("flash", "ram"))
    assert flash.run("run", bytes(256)) == ram.run("run", bytes(256))
    assert flash.cycles == ram.cycles > 0
    assert flash.ram_cycles == 0
    assert ram.ram_cycles > 0.7 * ram.cycles
    assert ram.image.ram_bytes > flash.image.ram_bytes


def test_a_function_in_ram_reads_a_table_above_64_kb(power_up, compiler):
    board = power_up(f"{PLACEMENT}{compiler}").ready()
    assert board.image.symbols["squares"] >= 0x10000
    for index in (0, 7, 20_000):
        assert board.run("far", struct.pack("<H", index)) == struct.pack("<II", index**2, (index + 1) ** 2)
    assert 0 < board.ram_cycles < board.cycles
