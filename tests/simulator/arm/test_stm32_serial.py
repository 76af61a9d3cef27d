"""The STM32L476's USARTs, SPIs and I2C ports, on the 4 MHz clock that a reset leaves."""

import pytest

from jouletune._simulator import ChipFault
from jouletune.mcu.board_file import Board
from jouletune.sim.wiring import wiring_of

CLOCK_HZ = 4e6
PORTS = {
    "USART1": (0x40013800, 37, 7, "A9 A10"),
    "USART2": (0x40004400, 38, 7, "A2 A3"),
    "USART3": (0x40004800, 39, 7, "C4 C5"),
    "UART4": (0x40004C00, 52, 8, "A0 A1"),
    "UART5": (0x40005000, 53, 8, "C12 D2"),
    "LPUART1": (0x40008000, 70, 8, "C1 C0"),
    "SPI1": (0x40013000, 35, 5, "A5 A6 A7"),
    "SPI2": (0x40003800, 36, 5, "B13 B14 B15"),
    "SPI3": (0x40003C00, 51, 6, "C10 C11 C12"),
    "I2C1": (0x40005400, 31, 4, "B8 B9"),
    "I2C2": (0x40005800, 33, 4, "B10 B11"),
    "I2C3": (0x40005C00, 72, 4, "C0 C1"),
}
"""Each one's address, interrupt, alternate function and pins."""
UART = "BRR = 417; CR1 = UE | RE | TE;"
SPI = "set_mode('B', 6, 1); CR2 = 0x700 | FRXTH; CR1 = MSTR | SSM | SSI | SPE | 5 << 3;"
SPI_BIT_CYCLES = 64
I2C = "TIMINGR = 0x10000F13; CR1 = 1;"
I2C_BIT_CYCLES = 2 * (16 + 20) + 4
ORE, IDLE, RXNE, TIMED_OUT = 8, 16, 32, 1 << 11


@pytest.fixture
def start(stm32):
    """The bus has a part at 0x48, or one that `select` selects."""

    def make(name, main, handler="", *, pins=None, select="PB6", **options):
        address, interrupt, function, usual_pins = PORTS[name]
        pins = (usual_pins if pins is None else pins).split()
        setup = "".join(f"give('{pin[0]}', {pin[1:]}, {function});" for pin in pins)
        before = f'#define PORT {address}\n#include "serial.h"\nvoid on_interrupt(void) {{ {handler} }}'
        part = {"bus": name, "registers": {"0x10": [0xC1, 0xC2, 0xC3, 0xC4, 0xC5]}}
        board = {"spi": [part | {"select": select}], "i2c": [part | {"address": 0x48}]}
        main = f"open_gates(); {setup} ENABLE_INTERRUPT({interrupt}); {main}"
        return stm32(main, before, wiring=wiring_of(Board.model_validate(board)), trigger="PA8", **options)

    return make


def window_cycles(program):
    return CLOCK_HZ * sum(span.duration_s for span in program.chip.take_spans() if span.trigger)


def talk(program, data):
    program.run(0.005)
    program.chip.uart_write(data)
    return program.run()


@pytest.mark.parametrize("name", [name for name in PORTS if "ART" in name])
def test_each_uart_echoes_from_its_interrupt(start, name):
    divider = 106667 if name == "LPUART1" else 417
    main = f"BRR = {divider}; CR1 = UE | RE | TE | RXNE; for (;;) WFI();"
    program = start(name, main, "send(RDR + 1);", uart=name)
    talk(program, b"HAL")
    assert (program.chip.take_uart(), program.chip.take_warnings()) == (b"IBM", [])


@pytest.mark.parametrize(
    ("setup", "frame_cycles"),
    [
        ("BRR = 0x341; CR1 = BIT(15);", 10 * 417),
        ("BRR = 417; CR1 = BIT(12) | BIT(10); CR2 = BIT(13);", 12 * 417),
        ("BRR = 417; CR1 = BIT(28);", 9 * 417),
        ("RCC_CR |= BIT(8); WAIT_UNTIL(RCC_CR & BIT(10)); RCC_CCIPR = 2 << 2; BRR = 1668;", 10 * 417),
    ],
    ids=["8 samples", "8E2", "7N1", "HSI16"],
)
def test_an_idle_frame_and_three_bytes_take_their_time(start, setup, frame_cycles):
    main = "window(1); CR1 |= UE | TE; send(1); send(2); send(3); WAIT_UNTIL(UART_ISR & TC); window(0);"
    program = start("USART2", setup + main, baud=None)
    program.run()
    assert program.chip.take_uart() == b"\1\2\3"
    assert window_cycles(program) == pytest.approx(4 * frame_cycles, abs=40)


@pytest.mark.parametrize(
    ("name", "pins", "main", "warning"),
    [
        ("USART2", None, "BRR = 208; CR1 = UE | TE; send(85);", "at 19231 Bd"),
        ("USART2", "A3", UART + "send(85);", "Give PA2 or PD5 alternate function 7"),
        ("USART1", None, UART + "send(85);", "the host listens to another UART"),
        ("USART2", None, UART + "send(85); CR1 = 0;", "Wait for TC first"),
        ("USART2", None, UART + "send(85); WAIT_UNTIL(UART_ISR & TXE); sleep_deeply(STOP1);", "its clock"),
        ("SPI1", "A6 A7", SPI + "DR8 = 1;", "its SCK has no pin"),
        ("SPI1", None, "CR1 = MSTR | SSM | SPE;", "no longer the master"),
        ("I2C1", "B8", I2C + "CR2 = 0x90 | START;", "its SDA has no pin"),
    ],
)
def test_a_mistake_loses_the_byte_and_is_named(start, name, pins, main, warning):
    program = start(name, main, pins=pins)
    program.run()
    assert b"U" not in program.chip.take_uart()
    assert [warning in text for text in program.chip.take_warnings()] == [True]


@pytest.mark.parametrize(("cr3", "notes"), [(0, [ORE | IDLE | RXNE, 1]), (1 << 12, [IDLE | RXNE, 3])])
def test_an_overrun_keeps_the_first_byte_unless_it_is_disabled(start, cr3, notes):
    main = f"CR3 = {cr3}; {UART} WAIT_UNTIL(UART_ISR & IDLE); note(UART_ISR & 0x3F); note(RDR);"
    assert talk(start("USART2", main), b"\1\2\3") == notes


@pytest.mark.parametrize(("flag", "bits"), [(IDLE, 10), (TIMED_OUT, 35)])
def test_silence_is_counted_from_the_last_byte(start, flag, bits):
    main = f"RTOR = 35; CR2 = BIT(23); {UART} receive(); receive(); window(1);"
    program = start("USART2", f"{main} WAIT_UNTIL(UART_ISR & {flag}); window(0);")
    talk(program, b"ab")
    assert window_cycles(program) == pytest.approx(bits * 417, abs=40)


@pytest.mark.parametrize(
    ("name", "mode", "enable", "notes"),
    [
        ("USART2", "STOP1", "UESM", [65]),
        ("USART2", "STOP1", "0", []),
        ("USART2", "STOP2", "UESM", []),
        ("LPUART1", "STOP2", "UESM", [65]),
    ],
)
def test_a_byte_ends_a_stop_mode_that_the_uart_works_in(start, name, mode, enable, notes):
    divider = 426667 if name == "LPUART1" else 1667
    main = f"RCC_CR |= BIT(8); RCC_CCIPR = 0x808; BRR = {divider}; CR1 = UE | RE | RXNE | {enable};"
    assert talk(start(name, f"{main} sleep_deeply({mode});", "note(RDR);", uart=name), b"A") == notes


def test_the_dma_serves_a_uart_both_ways(start):
    main = f"""static char text[3]; CR3 = 0xC0; {UART}
        start_dma(6, 2, 0, &RDR, text, 3); WAIT_UNTIL(DMA_IS_DONE(6));
        start_dma(7, 2, TO_PORT, &TDR, text, 3);"""
    program = start("USART2", main)
    talk(program, b"abc")
    assert (program.chip.take_uart(), program.chip.take_warnings()) == (b"abc", [])


@pytest.mark.parametrize("name", ["SPI1", "SPI2", "SPI3"])
def test_each_spi_reads_a_part_from_its_interrupt(start, name):
    main = "CR2 |= BIT(6); window(1); DR16 = 0x10; DR8 = 0; WAIT_UNTIL(!(SR & BSY)); window(0);"
    program = start(name, SPI + main, "note(DR8);")
    assert program.run() == [0, 0xC1, 0xC2]
    assert window_cycles(program) == pytest.approx(24 * SPI_BIT_CYCLES, abs=100)
    assert (program.chip.take_warnings(), program.chip.take_notices()) == ([], [])


@pytest.mark.parametrize(
    ("setup", "sent", "answer"),
    [
        ("CR2 = 0x700;", 0x0010, 0xC100),
        ("CR2 = 0xF00;", 0x1000, 0x00C1),
        ("CR2 = 0xF00; CR1 |= 128;", 8, 0x8300),
    ],
    ids=["packed", "16 bits", "LSB first"],
)
def test_spi_orders_a_halfword(start, setup, sent, answer):
    assert start("SPI1", f"{SPI} {setup} DR16 = {sent}; WAIT_UNTIL(SR & 1); note(DR16);").run() == [answer]


def test_the_fifos_fill_and_overrun(start):
    main = """DR16 = 0x10; DR16 = 0; DR8 = 0; note(SR); WAIT_UNTIL(!(SR & BSY)); note(SR);
        note(DR16); note(SR); note(SR); note(DR16); note(SR);"""
    assert start("SPI1", SPI + main).run() == [0x1880, 0x643, 0xC100, 0x443, 0x403, 0xC3C2, 2]


def test_nss_selects_a_part_while_the_spi_is_enabled(start):
    read = "CR1 = MSTR | SPE; DR16 = 0x10; WAIT_UNTIL(SR & 1); note(DR16); CR1 = MSTR;"
    program = start("SPI1", f"CR2 = 0x704; {read} {read}", pins="A4 A5 A6 A7", select="PA4")
    assert program.run() == [0xC100, 0xC100]


def test_the_dma_packs_an_odd_count_of_bytes(start):
    main = """static volatile uint16_t out[3] = {0x10}, in[3]; CR2 = 0x6700;
        start_dma(2, 1, HALFWORDS, &DR16, in, 3); start_dma(3, 1, HALFWORDS | TO_PORT, &DR16, out, 3);
        CR2 |= 3; WAIT_UNTIL(DMA_IS_DONE(2)); note(in[0]); note(in[1]); note(in[2]); note(SR);"""
    assert start("SPI1", SPI + main).run() == [0xC100, 0xC3C2, 0xC4, 2]


@pytest.mark.parametrize("name", ["I2C1", "I2C2", "I2C3"])
def test_each_i2c_port_reads_a_register_after_a_repeated_start(start, name):
    main = """CR1 |= I2C_RXNE; window(1); CR2 = 0x90 | 1 << 16 | START;
        WAIT_UNTIL(I2C_ISR & TXIS); TDR = 0x10; WAIT_UNTIL(I2C_ISR & I2C_TC);
        CR2 = 0x90 | 2 << 16 | READ | AUTOEND | START; WAIT_UNTIL(I2C_ISR & STOPF);
        window(0); note(I2C_ISR);"""
    program = start(name, I2C + main, "note(RDR);")
    assert program.run() == [0xC1, 0xC2, 0x21]
    assert window_cycles(program) == pytest.approx((5 * 9 + 3) * I2C_BIT_CYCLES, abs=76)
    assert (program.chip.take_warnings(), program.chip.take_notices()) == ([], [])


def test_i2c_reloads_its_count_and_waits_for_a_slow_reader(start):
    main = """TDR = 0x10; CR2 = 0x90 | 1 << 16 | AUTOEND | START; WAIT_UNTIL(I2C_ISR & STOPF);
        I2C_ICR = STOPF;
        CR2 = 0x90 | 1 << 16 | READ | RELOAD | START; WAIT_UNTIL(I2C_ISR & TCR);
        CR2 = 0x90 | 2 << 16 | READ; for (volatile int turn = 0; turn < 1000; turn++) {}
        note(I2C_ISR); note(RDR); WAIT_UNTIL(I2C_ISR & I2C_RXNE); note(RDR); WAIT_UNTIL(I2C_ISR & I2C_TC);
        note(RDR); CR2 |= STOP; WAIT_UNTIL(I2C_ISR & STOPF); note(I2C_ISR);"""
    assert start("I2C1", I2C + main).run() == [0x8005, 0xC1, 0xC2, 0xC3, 0x21]


def test_the_dma_serves_i2c_both_ways(start):
    main = """static volatile uint8_t out[] = {0x20, 7, 8}, in[2]; CR1 |= 0xC000;
        start_dma(6, 3, TO_PORT, &TDR, out, 3); start_dma(7, 3, 0, &RDR, in, 2);
        CR2 = 0x90 | 3 << 16 | START; WAIT_UNTIL(I2C_ISR & I2C_TC);
        CR2 = 0x90 | 2 << 16 | READ | AUTOEND | START; WAIT_UNTIL(DMA_IS_DONE(7));
        note(in[0]); note(in[1]);"""
    assert start("I2C1", I2C + main).run() == [7, 8]


def test_an_address_that_no_part_has_is_refused_and_stopped(start):
    program = start("I2C1", I2C + "CR2 = 0x92 | 1 << 16 | START; WAIT_UNTIL(I2C_ISR & STOPF); note(I2C_ISR);")
    assert program.run() == [0x31]
    assert [notice[1:3] for notice in program.chip.take_notices()] == [("I2C1", "0x49")]


@pytest.mark.parametrize(
    ("name", "main"),
    [
        ("SPI2", "CR1 = SPE; WAIT_UNTIL(SR & 1);"),
        ("I2C2", "AT(8) = 0x8040; CR1 = 1; WAIT_UNTIL(I2C_ISR & 8);"),
    ],
)
def test_a_slave_that_waits_ends_the_run(start, name, main):
    with pytest.raises(ChipFault, match=f"slave mode of {name}"):
        start(name, main).run(5)
