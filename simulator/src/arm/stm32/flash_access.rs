//! The STM32L4's FLASH_ACR, in which firmware chooses the wait states, prefetch and caches.

use std::ops::Range;

use crate::arm::system::{Reset, System};
use crate::arm::timing::FlashAccess;
use crate::peripheral::{Peripheral, Write};

const ACR: Range<u32> = 0x4002_2000..0x4002_2004;
const LATENCY: u32 = 0b111;
const PRFTEN: u32 = 1 << 8;
const ICEN: u32 = 1 << 9;
const DCEN: u32 = 1 << 10;
const ICRST: u32 = 1 << 11;
const DCRST: u32 = 1 << 12;
const RUN_PD: u32 = 1 << 13;
const SLEEP_PD: u32 = 1 << 14;
const WRITABLE: u32 = LATENCY | PRFTEN | ICEN | DCEN | ICRST | DCRST | RUN_PD | SLEEP_PD;

#[derive(Default)]
pub struct FlashControl {
    value: u32,
}

impl FlashControl {
    fn set(&mut self, value: u32, system: &mut System) {
        self.value = value;
        let flash = &mut system.flash;
        flash.access = FlashAccess {
            wait_states: value & LATENCY,
            prefetches: value & PRFTEN != 0,
            caches_instructions: value & ICEN != 0,
            caches_data: value & DCEN != 0,
        };
        // A cache can be emptied only while it is off.
        if value & (ICRST | ICEN) == ICRST {
            flash.instruction_cache.clear();
        }
        if value & (DCRST | DCEN) == DCRST {
            flash.data_cache.clear();
        }
    }
}

impl Peripheral<System> for FlashControl {
    fn addresses(&self) -> Vec<Range<u32>> {
        vec![ACR]
    }

    fn peek(&self, _address: u32, _system: &System) -> u32 {
        self.value
    }

    fn write(&mut self, _address: u32, write: Write<u32>, system: &mut System) {
        self.set(write.merge(self.value) & WRITABLE, system);
        if self.value & (RUN_PD | SLEEP_PD) != 0 {
            system.board.use_unmodelled("FLASH", "power-down");
        }
    }

    fn reset(&mut self, _reset: Reset, system: &mut System) {
        system.flash.forget();
        self.set(ICEN | DCEN, system);
    }
}
