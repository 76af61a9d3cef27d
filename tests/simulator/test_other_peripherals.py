"""Ports, CRC16, the flash controller, and what is not modelled."""

from binascii import crc_hqx

import pytest

from jouletune._simulator import ChipFault

UNLOCK = "mov #0xA500, &FCTL3"


def test_inputs_follow_the_host_then_the_resistor(program):
    run = program("mov.b #0x06, &P1REN | mov.b #0x82, &P1OUT | mov.b #0x80, &P1DIR").finish()
    assert run.word("P1IN") & 0xFF == 0x82
    for pin, high in [("P1.0", True), ("P1.1", False), ("P1.2", True), ("P1.2", None)]:
        run.chip.drive_pin(pin, high)
    assert run.word("P1IN") & 0xFF == 0x81


@pytest.mark.parametrize(("falling", "flags"), [(0, [1, 1]), (1, [0, 1])])
def test_an_edge_sets_the_flag(program, falling, flags):
    run = program(f"mov.b #{falling}, &P1IES").finish()
    for high, flag in zip((True, False), flags, strict=True):
        run.chip.drive_pin("P1.0", high)
        assert run.word("P1IFG") == flag


@pytest.mark.parametrize("setup", ["nop", "bis.b #1, &P4DIR | bis.b #1, &P4SEL"])
def test_the_trigger_needs_its_pin_to_be_a_plain_output(program, setup):
    assert program(f"{setup} | bis.b #1, &P4OUT | nop").finish().windows() == []


def crc_of(program, register, suffix, data):
    step = 1 if suffix else 2
    writes = (
        f"mov{suffix} #{int.from_bytes(data[at : at + step], 'little')}, &{register}"
        for at in range(0, len(data), step)
    )
    run = program(f"mov #0xFFFF, &CRCINIRES | {' | '.join(writes)}").finish()
    return run.word("CRCINIRES"), run.word("CRCRESR")


def test_crc_gives_the_values_in_the_guide(program):
    assert crc_of(program, "CRCDI", ".b", b"123456789") == (0x89F6, 0x6F91)
    assert crc_of(program, "CRCDIRB", ".b", b"123456789")[0] == 0x29B1


def test_crc_of_words_equals_pythons(program):
    data = bytes(range(7, 250, 9))[:20]
    assert crc_of(program, "CRCDIRB", "", data)[0] == crc_hqx(data, 0xFFFF)


def test_programming_only_clears_bits_and_holds_the_cpu(program):
    run = program(
        f"{UNLOCK} | mov #0xA540, &FCTL1 | write: mov #0x0FF0, &0x8000 | mov.b #0x3C, &0x8001"
    ).run_to("write")
    assert 64e-6 < run.step() / 1_048_576 < 85e-6
    assert run.finish().word(0x8000) == 0x0CF0


def test_a_long_word_is_written_when_it_is_whole(program):
    run = program(f"{UNLOCK} | mov #0xA580, &FCTL1 | mov #0x11, &0x8000 | half: mov #0x22, &0x8002")
    assert run.run_to("half").words(0x8000, 2) == [0xFFFF, 0xFFFF]
    assert run.finish().words(0x8000, 2) == [0x11, 0x22]


@pytest.mark.parametrize(
    ("mode", "address", "erased"),
    [
        (2, 0x20210, [0x20200, 0x203FE]),
        (2, 0x1890, [0x1880]),
        (2, 0x1990, []),
        (4, 0x20000, [0x201FE, 0x20200, 0x203FE, 0x20400]),
    ],
    ids=["main segment", "info segment", "locked info A", "bank"],
)
def test_erasing(program, mode, address, erased):
    places = [0x187E, 0x1880, 0x1900, 0x1980, 0x1FFFE, 0x201FE, 0x20200, 0x203FE, 0x20400, 0x30000]
    run = program(f"{UNLOCK} | mov #{0xA500 | mode}, &FCTL1 | movx #0, &{address}")
    for place in places:
        run.chip.write(place, b"\0\0")
    run.finish()
    assert [place for place in places if run.word(place) == 0xFFFF] == erased
    assert (0.023 < run.chip.time_s - 0.002 < 0.032) == bool(erased)


def test_code_in_ram_runs_on_while_flash_is_busy(program):
    code = "code: mov #0, &0x8000 | add #1, r5 | bit #1, &FCTL3 | jne $-6 | ret"
    run = program(f"{UNLOCK} | mov #0xA502, &FCTL1 | call #RAM", code)
    run.chip.write(0x2000, run.chip.read(run.symbols["code"], 14))
    assert run.finish()[5] * 6 / 1_048_576 == pytest.approx(0.0275, rel=0.01)


def test_hot_code_in_flash_can_be_reprogrammed(program):
    loop = "mov #100, r5 | again: call #step | sub #1, r5 | jne again"
    patch = f"{UNLOCK} | mov #0xA540, &FCTL1 | mov #0x10, &step+2"
    run = program(f"{loop} | {patch} | {loop.replace('again', 'more')}", "step: add #0x11, r6 | ret")
    assert run.finish()[6] == 100 * 0x11 + 100 * 0x10


@pytest.mark.parametrize(
    ("source", "warning"),
    [
        ("mov #0, &0x8000", "a write to flash was ignored"),
        ("mov #0xA503, &PMMCTL0", "raised by more than one step"),
        ("movx &0x50000, r5", "read from 0x50000, where the chip has nothing"),
        ("mov #1, &0", "write to 0x0000, where the chip has nothing"),
    ],
)
def test_a_warning_names_the_thing_and_the_pc_once(program, source, warning):
    run = program(f"{source} | {source}").finish()
    (text,) = run.chip.take_warnings()
    assert warning in text
    assert text.endswith(f"(PC 0x{run.symbols['start']:04X})")


def test_a_wait_on_what_is_not_modelled_ends_with_its_name(program):
    run = program("mov #1, &0x158 | wait: bit #1, &0x158 | jeq wait")
    with pytest.raises(ChipFault, match="waits on register 0x0158 of the RAM controller"):
        run.finish()
    notice = ("unmodelled", "the RAM controller", "register 0x0158", run.symbols["start"], False)
    assert run.chip.take_notices() == [notice]


def test_an_address_without_a_model_is_never_silent(program):
    def is_silent(address):
        chip = program(f"mov &{address}, r5").finish().chip
        return not (chip.take_warnings() or chip.take_notices())

    # Between the modules of the F5438A, where the chip has nothing.
    gaps = [(0, 0x100), (0x1C0, 0x200), (0x2C0, 0x320), (0x400, 0x4A0), (0x540, 0x5C0), (0x740, 0x800)]
    empty = [address for start, end in gaps for address in range(start, end, 6)]
    ram_controller, mailbox = 0x158, 0x186
    assert list(filter(is_silent, [*empty, ram_controller, mailbox])) == []
    assert all(map(is_silent, ["WDTCTL", "P1OUT", "TA0R", "ADC12CTL0"]))


def test_a_short_pulse_on_an_output_sets_its_flag(program):
    run = program("bis.b #1, &P1DIR | bis.b #1, &P1OUT | bic.b #1, &P1OUT | mov.b &P1IFG, r5")
    assert run.finish()[5] == 1
