//! The serial ports: USART, SPI and I2C. They move whole frames, and leave their data pins still.
//!
//! Registers and bits are those of ST's header. What they do follows ST's drivers, and is
//! unconfirmed where those do not show it.

mod i2c;
mod layouts;
mod spi;
mod usart;

use super::gate::gated;
use super::modules::Module;
use super::terminal::Terminal;
use crate::Options;
use crate::arm::system::System;
use crate::peripheral::PeripheralList;

/// Each port has a kilobyte, whose unused words read as 0.
const PORT_BYTES: u32 = 0x400;
/// It reaches the Nucleo's ST-LINK.
const USUAL_UART: &str = "USART2";

/// What every port has.
struct Port {
    /// As the data sheet and board files have it.
    name: &'static str,
    module: Module,
    base: u32,
    interrupt: u16,
}

pub fn peripherals(options: &Options) -> Result<PeripheralList<System>, String> {
    let wired =
        options.wired_uart(&layouts::UARTS.each_ref().map(|at| at.port.name), USUAL_UART)?;
    let uarts = layouts::UARTS.iter();
    let uarts = uarts.map(|at| gated(at.port.module, usart::Usart::new(at, at.port.name == wired)));
    let spis = layouts::SPIS.iter().map(|at| gated(at.port.module, spi::Spi::new(at)));
    let i2cs = layouts::I2CS.iter().map(|at| gated(at.port.module, i2c::I2c::new(at)));
    Ok(uarts.chain(spis).chain(i2cs).collect())
}

/// The cause and the remedy where GPIO gives a signal none of its pins.
fn lacks_pin(signal: &str, Terminal(pins): Terminal, system: &System) -> String {
    let names: Vec<_> = pins.iter().map(|&pin| system.board.pins.name(pin)).collect();
    let (names, function) = (names.join(" or "), pins[0].function);
    format!("its {signal} has no pin. Give {names} alternate function {function}")
}
