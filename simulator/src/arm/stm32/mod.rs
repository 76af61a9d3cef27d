//! ST's part of an STM32L4: clocks, power modes and peripherals around the core.

#![allow(dead_code)]

mod gate;
pub mod l476;
mod modules;
mod signals;

pub use signals::{Mode, Signals};
