//! Where each serial port of the STM32L476 lies, and the pins that it can have.

use super::{Port, i2c, spi, usart};
use crate::arm::stm32::modules::Module;
use crate::board::pins::Pin;

const A: usize = 0;
const B: usize = 1;
const C: usize = 2;
const D: usize = 3;
const E: usize = 4;
const F: usize = 5;
const G: usize = 6;

/// Pins by port and bit, all in one alternate function.
const fn pins<const N: usize>(function: u8, places: [(usize, u8); N]) -> [Pin; N] {
    let (mut pins, mut at) = ([Pin::new(0, 0); N], 0);
    while at < N {
        pins[at] = Pin::new(places[at].0, places[at].1).with_function(function);
        at += 1;
    }
    pins
}

pub static UARTS: [usart::Layout; 6] = [
    usart::Layout {
        port: Port { name: "USART1", module: Module::Usart1, base: 0x4001_3800, interrupt: 37 },
        exti_line: 26,
        transmit: &pins(7, [(A, 9), (B, 6), (G, 9)]),
        receive: &pins(7, [(A, 10), (B, 7), (G, 10)]),
    },
    usart::Layout {
        port: Port { name: "USART2", module: Module::Usart2, base: 0x4000_4400, interrupt: 38 },
        exti_line: 27,
        transmit: &pins(7, [(A, 2), (D, 5)]),
        receive: &pins(7, [(A, 3), (D, 6)]),
    },
    usart::Layout {
        port: Port { name: "USART3", module: Module::Usart3, base: 0x4000_4800, interrupt: 39 },
        exti_line: 28,
        transmit: &pins(7, [(B, 10), (C, 4), (C, 10), (D, 8)]),
        receive: &pins(7, [(B, 11), (C, 5), (C, 11), (D, 9)]),
    },
    usart::Layout {
        port: Port { name: "UART4", module: Module::Uart4, base: 0x4000_4C00, interrupt: 52 },
        exti_line: 29,
        transmit: &pins(8, [(A, 0), (C, 10)]),
        receive: &pins(8, [(A, 1), (C, 11)]),
    },
    usart::Layout {
        port: Port { name: "UART5", module: Module::Uart5, base: 0x4000_5000, interrupt: 53 },
        exti_line: 30,
        transmit: &pins(8, [(C, 12)]),
        receive: &pins(8, [(D, 2)]),
    },
    usart::Layout {
        port: Port { name: "LPUART1", module: Module::Lpuart1, base: 0x4000_8000, interrupt: 70 },
        exti_line: 31,
        transmit: &pins(8, [(B, 11), (C, 1), (G, 7)]),
        receive: &pins(8, [(B, 10), (C, 0), (G, 8)]),
    },
];

pub static SPIS: [spi::Layout; 3] = [
    spi::Layout {
        port: Port { name: "SPI1", module: Module::Spi1, base: 0x4001_3000, interrupt: 35 },
        clock: &pins(5, [(A, 5), (B, 3), (E, 13), (G, 2)]),
        input: &pins(5, [(A, 6), (B, 4), (E, 14), (G, 3)]),
        output: &pins(5, [(A, 7), (B, 5), (E, 15), (G, 4)]),
        select: &pins(5, [(A, 4), (A, 15), (E, 12), (G, 5)]),
    },
    spi::Layout {
        port: Port { name: "SPI2", module: Module::Spi2, base: 0x4000_3800, interrupt: 36 },
        clock: &pins(5, [(B, 10), (B, 13), (D, 1)]),
        input: &pins(5, [(B, 14), (C, 2), (D, 3)]),
        output: &pins(5, [(B, 15), (C, 3), (D, 4)]),
        select: &pins(5, [(B, 9), (B, 12), (D, 0)]),
    },
    spi::Layout {
        port: Port { name: "SPI3", module: Module::Spi3, base: 0x4000_3C00, interrupt: 51 },
        clock: &pins(6, [(B, 3), (C, 10), (G, 9)]),
        input: &pins(6, [(B, 4), (C, 11), (G, 10)]),
        output: &pins(6, [(B, 5), (C, 12), (G, 11)]),
        select: &pins(6, [(A, 4), (A, 15), (G, 12)]),
    },
];

pub static I2CS: [i2c::Layout; 3] = [
    i2c::Layout {
        port: Port { name: "I2C1", module: Module::I2c1, base: 0x4000_5400, interrupt: 31 },
        clock: &pins(4, [(B, 6), (B, 8), (G, 14)]),
        data: &pins(4, [(B, 7), (B, 9), (G, 13)]),
    },
    i2c::Layout {
        port: Port { name: "I2C2", module: Module::I2c2, base: 0x4000_5800, interrupt: 33 },
        clock: &pins(4, [(B, 10), (B, 13), (F, 1)]),
        data: &pins(4, [(B, 11), (B, 14), (F, 0)]),
    },
    i2c::Layout {
        port: Port { name: "I2C3", module: Module::I2c3, base: 0x4000_5C00, interrupt: 72 },
        clock: &pins(4, [(C, 0), (G, 7)]),
        data: &pins(4, [(C, 1), (G, 8)]),
    },
];
