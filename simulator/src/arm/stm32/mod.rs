//! ST's part of an STM32L4: clocks, power modes and peripherals around the core.

#![allow(dead_code)]

mod adc;
mod crc;
mod dma;
mod exti;
mod flash_access;
mod flash_writer;
mod gate;
mod gpio;
mod identity;
pub mod l476;
mod modules;
mod pads;
mod pwr;
mod rcc;
mod rcc_clocks;
mod rcc_limits;
mod serial;
mod signals;
mod syscfg;
mod unmodelled;

pub use flash_access::FlashControl;
pub use signals::{Mode, Signals};
