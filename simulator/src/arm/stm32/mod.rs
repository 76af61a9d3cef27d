//! ST's part of an STM32L4: clocks, power modes and peripherals around the core.

mod adc;
mod counting;
mod crc;
mod dma;
mod exti;
mod flash_access;
mod flash_writer;
mod gate;
mod gpio;
mod identity;
mod iwdg;
pub mod l476;
mod lptim;
mod modules;
mod pads;
mod pwr;
mod rcc;
mod rcc_clocks;
mod rcc_limits;
mod rtc;
mod serial;
mod signals;
mod syscfg;
mod terminal;
mod tim;
mod unmodelled;
mod wwdg;

pub use flash_access::FlashControl;
pub use signals::{Mode, Signals};
