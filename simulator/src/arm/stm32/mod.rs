//! ST's part of an STM32L4: clocks, power modes and peripherals around the core.

#![allow(dead_code)]

mod crc;
mod exti;
mod gate;
mod gpio;
pub mod l476;
mod modules;
mod pads;
mod serial;
mod signals;
mod syscfg;
mod unmodelled;

pub use signals::{Mode, Signals};
