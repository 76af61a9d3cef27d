//! What tells one Cortex-M chip from another.

use std::ops::Range;

use super::exceptions::Layout;
use super::stm32::FlashControl;
use super::system::System;
use super::timing::{CacheSizes, Multiplier};
use crate::Options;
use crate::board::memory::{Kind, Region};
use crate::peripheral::PeripheralList;

pub struct Device {
    /// It is seen at address 0 as well.
    pub flash: Range<u32>,
    pub caches: CacheSizes,
    pub multiplier: Multiplier,
    /// All but the flash. The first is the busiest RAM.
    pub memories: &'static [Region],
    /// What comes before the bit number in each port's pin names.
    pub ports: &'static [&'static str],
    /// They are advanced and driven in this order.
    pub peripherals: fn(&Options) -> Result<PeripheralList<System>, String>,
    pub nvic: Layout,
    /// The CPU's clock after a reset.
    pub clock_hz: f64,
    /// Below the first supply the chip forgets everything, until it is back at the second.
    pub power_on_v: (f64, f64),
}

const SRAM: Range<u32> = 0x2000_0000..0x2002_0000;

/// The core alone, with an STM32L476's memories, flash interface, NVIC and supervisor.
pub const CORTEX_M4: Device = Device {
    flash: 0x0800_0000..0x0810_0000,
    caches: CacheSizes { instruction_lines: 32, data_lines: 8 },
    multiplier: Multiplier::SingleCycle,
    memories: &[Region::new(Kind::Ram, SRAM)],
    ports: &[],
    peripherals: |_| Ok(vec![Box::new(FlashControl::default())]),
    nvic: Layout { interrupts: 82, priority_bits: 4 },
    clock_hz: 4e6,
    power_on_v: (1.64, 1.66),
};

/// The same with a Cortex-M3's multiplier, to set beside measurements of that core.
pub const CORTEX_M3_TIMING: Device = Device { multiplier: Multiplier::ByHalves, ..CORTEX_M4 };
