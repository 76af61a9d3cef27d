//! Where each serial port of the STM32L476 lies, and the pins that it can have.

use super::{Port, i2c, spi, usart};
use crate::arm::stm32::modules::Module;
use crate::arm::stm32::terminal::terminal;

pub static UARTS: [usart::Layout; 6] = [
    usart::Layout {
        port: Port { name: "USART1", module: Module::Usart1, base: 0x4001_3800, interrupt: 37 },
        exti_line: 26,
        transmit: terminal!(A 9 7, B 6 7, G 9 7),
        receive: terminal!(A 10 7, B 7 7, G 10 7),
    },
    usart::Layout {
        port: Port { name: "USART2", module: Module::Usart2, base: 0x4000_4400, interrupt: 38 },
        exti_line: 27,
        transmit: terminal!(A 2 7, D 5 7),
        receive: terminal!(A 3 7, D 6 7),
    },
    usart::Layout {
        port: Port { name: "USART3", module: Module::Usart3, base: 0x4000_4800, interrupt: 39 },
        exti_line: 28,
        transmit: terminal!(B 10 7, C 4 7, C 10 7, D 8 7),
        receive: terminal!(B 11 7, C 5 7, C 11 7, D 9 7),
    },
    usart::Layout {
        port: Port { name: "UART4", module: Module::Uart4, base: 0x4000_4C00, interrupt: 52 },
        exti_line: 29,
        transmit: terminal!(A 0 8, C 10 8),
        receive: terminal!(A 1 8, C 11 8),
    },
    usart::Layout {
        port: Port { name: "UART5", module: Module::Uart5, base: 0x4000_5000, interrupt: 53 },
        exti_line: 30,
        transmit: terminal!(C 12 8),
        receive: terminal!(D 2 8),
    },
    usart::Layout {
        port: Port { name: "LPUART1", module: Module::Lpuart1, base: 0x4000_8000, interrupt: 70 },
        exti_line: 31,
        transmit: terminal!(B 11 8, C 1 8, G 7 8),
        receive: terminal!(B 10 8, C 0 8, G 8 8),
    },
];

pub static SPIS: [spi::Layout; 3] = [
    spi::Layout {
        port: Port { name: "SPI1", module: Module::Spi1, base: 0x4001_3000, interrupt: 35 },
        clock: terminal!(A 5 5, B 3 5, E 13 5, G 2 5),
        input: terminal!(A 6 5, B 4 5, E 14 5, G 3 5),
        output: terminal!(A 7 5, B 5 5, E 15 5, G 4 5),
        select: terminal!(A 4 5, A 15 5, E 12 5, G 5 5),
    },
    spi::Layout {
        port: Port { name: "SPI2", module: Module::Spi2, base: 0x4000_3800, interrupt: 36 },
        clock: terminal!(B 10 5, B 13 5, D 1 5),
        input: terminal!(B 14 5, C 2 5, D 3 5),
        output: terminal!(B 15 5, C 3 5, D 4 5),
        select: terminal!(B 9 5, B 12 5, D 0 5),
    },
    spi::Layout {
        port: Port { name: "SPI3", module: Module::Spi3, base: 0x4000_3C00, interrupt: 51 },
        clock: terminal!(B 3 6, C 10 6, G 9 6),
        input: terminal!(B 4 6, C 11 6, G 10 6),
        output: terminal!(B 5 6, C 12 6, G 11 6),
        select: terminal!(A 4 6, A 15 6, G 12 6),
    },
];

pub static I2CS: [i2c::Layout; 3] = [
    i2c::Layout {
        port: Port { name: "I2C1", module: Module::I2c1, base: 0x4000_5400, interrupt: 31 },
        clock: terminal!(B 6 4, B 8 4, G 14 4),
        data: terminal!(B 7 4, B 9 4, G 13 4),
    },
    i2c::Layout {
        port: Port { name: "I2C2", module: Module::I2c2, base: 0x4000_5800, interrupt: 33 },
        clock: terminal!(B 10 4, B 13 4, F 1 4),
        data: terminal!(B 11 4, B 14 4, F 0 4),
    },
    i2c::Layout {
        port: Port { name: "I2C3", module: Module::I2c3, base: 0x4000_5C00, interrupt: 72 },
        clock: terminal!(C 0 4, G 7 4),
        data: terminal!(C 1 4, G 8 4),
    },
];
