//! The DWT's cycle counter, and the debug registers that turn it on.

use std::ops::Range;

use crate::arm::system::{Reset, System};
use crate::peripheral::{Peripheral, Write};

const CTRL: u32 = 0xE000_1000;
const CYCCNT: u32 = 0xE000_1004;
/// Programs unlock this for the Cortex-M7's sake. The M4 has no lock.
const LAR: u32 = 0xE000_1FB0;
/// It reads 0: no debugger is attached.
const DHCSR: u32 = 0xE000_EDF0;
const DEMCR: u32 = 0xE000_EDFC;

const CYCCNTENA: u32 = 1;
const FOUR_COMPARATORS: u32 = 4 << 28;
const TRCENA: u32 = 1 << 24;

#[derive(Default)]
pub struct Dwt {
    control: u32,
    monitor_control: u32,
    count: u32,
    /// The CPU's cycle up to which `count` goes.
    counted_to: u64,
}

impl Peripheral<System> for Dwt {
    fn addresses(&self) -> Vec<Range<u32>> {
        [CTRL, CYCCNT, LAR, DHCSR, DEMCR].map(|address| address..address + 4).into()
    }

    fn waits_for_use(&self) -> bool {
        true
    }

    fn peek(&self, address: u32, _system: &System) -> u32 {
        match address {
            CTRL => self.control | FOUR_COMPARATORS,
            CYCCNT => self.count,
            DEMCR => self.monitor_control,
            _ => 0,
        }
    }

    fn write(&mut self, address: u32, write: Write<u32>, system: &mut System) {
        let value = write.merge(self.peek(address, system));
        match address {
            CTRL => self.control = value & 0x007F_1FFF,
            CYCCNT => self.count = value,
            DEMCR => self.monitor_control = value & 0x010F_07F1,
            _ => {}
        }
    }

    fn reset(&mut self, reset: Reset, _system: &mut System) {
        // The debug logic outlasts a reset of the system, but not the loss of the core's supply.
        if matches!(reset, Reset::PowerOn | Reset::CoreOff) {
            *self = Self::default();
        }
    }

    fn advance(&mut self, system: &mut System) {
        let now = system.board.timeline.counts.cycles;
        let cycles = now - std::mem::replace(&mut self.counted_to, now);
        if self.control & CYCCNTENA != 0 && self.monitor_control & TRCENA != 0 {
            self.count = self.count.wrapping_add(cycles as u32);
        }
    }
}
