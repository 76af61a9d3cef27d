//! The STM32L476RG, as on the NUCLEO-L476RG.
//!
//! It has 1 MB of flash, 96 kB of SRAM1, and 32 kB of SRAM2 at 0x10000000. An image that lies in SRAM1
//! alone starts there. Left out: the boot loader, and SRAM2's parity.

use std::ops::Range;

use super::gate::gated;
use super::modules::Module;
use crate::Options;
use crate::arm::device::{CORTEX_M4, Device};
use crate::arm::system::System;
use crate::board::memory::{Kind, Region};
use crate::peripheral::PeripheralList;

pub const SRAM1: Range<u32> = 0x2000_0000..0x2001_8000;
/// Unlike other STM32L4s, this one does not show it again after SRAM1.
pub const SRAM2: Range<u32> = 0x1000_0000..0x1000_8000;

pub const DEVICE: Device = Device {
    memories: &[Region::new(Kind::Ram, SRAM1), Region::new(Kind::Ram, SRAM2)],
    ports: &["PA", "PB", "PC", "PD", "PE", "PF", "PG", "PH"],
    peripherals,
    ..CORTEX_M4
};

/// A signal's source comes before those who follow it.
fn peripherals(options: &Options) -> Result<PeripheralList<System>, String> {
    // What is not modelled comes first, so that the others take their addresses from it.
    let mut all: PeripheralList<System> = vec![Box::new(super::unmodelled::Unmodelled::default())];

    // Power, clocks and flash.
    all.push(gated(Module::Pwr, super::pwr::Pwr::default()));
    all.push(Box::new(super::rcc::Rcc::new(options)));
    all.push(Box::new(super::flash_access::FlashControl::default()));
    all.push(Box::new(super::flash_writer::FlashWriter::default()));
    all.push(Box::new(super::identity::Identity::default()));

    // Timers, the RTC and the watchdogs.
    all.push(super::gate::in_backup_domain(super::rtc::Rtc::new()));
    all.push(Box::new(super::iwdg::Iwdg::default()));
    all.push(gated(Module::Wwdg, super::wwdg::Wwdg::default()));
    for layout in &super::tim::LAYOUTS {
        all.push(gated(layout.module, super::tim::Tim::new(layout)));
    }
    for unit in super::lptim::UNITS {
        all.push(gated(unit.module, super::lptim::Lptim::new(unit)));
    }

    // Serial ports.
    all.extend(super::serial::peripherals(options)?);

    // Pins and their interrupts.
    for (index, module) in super::gpio::MODULES.into_iter().enumerate() {
        all.push(gated(module, super::gpio::Gpio::new(index)));
    }
    all.push(Box::new(super::pads::Pads::default()));
    all.push(gated(Module::Syscfg, super::syscfg::Syscfg::default()));
    all.push(Box::new(super::exti::Exti::default()));

    // The ADC, CRC and DMA.
    all.push(gated(Module::Adc, super::adc::Adcs::default()));
    all.push(gated(Module::Crc, super::crc::Crc::default()));
    for (index, module) in super::dma::MODULES.into_iter().enumerate() {
        all.push(gated(module, super::dma::Dma::new(index)));
    }

    Ok(all)
}
