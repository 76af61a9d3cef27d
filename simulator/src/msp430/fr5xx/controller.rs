//! The FRAM controller's registers: wait states, write protection and the power switch.
//!
//! FRAM takes 6 us to wake. Left out: bit errors, and the controller's NMIs.

use std::ops::Range;

use super::key::{Key, READ_BACK};
use crate::msp430::fram::{Fram, wait_states_for};
use crate::msp430::peripherals::Write;
use crate::msp430::system::{Reset, Schedule, System};
use crate::peripheral::Peripheral;

const FRCTL0: u16 = 0x140;
const GCCTL0: u16 = 0x144;
const GCCTL1: u16 = 0x146;

// FRCTL0.
const WRITE_PROTECT: u16 = 0x01;
const AUTOMATIC_WAITS: u16 = 0x08;
// GCCTL0.
const POWER: u16 = 0x04;
const PROTECTION_NMI: u16 = 0x10;

#[derive(Default)]
pub struct FramController {
    key: Key,
    control: u16,
    general_control: u16,
    /// It goes off after the instruction that asks for that, which may lie in FRAM itself.
    goes_off: bool,
}

impl Peripheral<System> for FramController {
    fn addresses(&self) -> Vec<Range<u16>> {
        vec![FRCTL0..FRCTL0 + 2, GCCTL0..GCCTL1 + 2]
    }

    fn peek(&self, address: u16, system: &System) -> u16 {
        match address {
            FRCTL0 => READ_BACK | self.control,
            GCCTL0 => self.general_control | if system.fram.timing.is_off { 0 } else { POWER },
            _ => 0,
        }
    }

    fn write(&mut self, address: u16, write: Write, system: &mut System) {
        if !self.key.guard(address == FRCTL0, write, Reset::FlashKey, system) {
            return;
        }
        let value = write.merge(self.peek(address, system));
        match address {
            FRCTL0 => self.control = value & 0xF9,
            GCCTL0 => {
                (self.general_control, self.goes_off) = (value & !POWER, value & POWER == 0);
                system.fram.timing.is_off &= self.goes_off;
                if value & PROTECTION_NMI != 0 {
                    system.board.use_unmodelled("the FRAM controller", "the NMI of WPROT");
                }
            }
            _ => {}
        }
    }

    fn reset(&mut self, _: Reset, system: &mut System) {
        (*self, system.fram) = (Self::default(), Fram::default());
    }

    fn drive(&mut self, system: &mut System) {
        let (fram, needed) = (&mut system.fram, wait_states_for(system.clocks.mclk.hz()));
        let is_automatic = self.control & AUTOMATIC_WAITS != 0;
        fram.timing.wait_states = if is_automatic { needed } else { u32::from(self.control >> 4) };
        fram.timing.is_overrun = fram.timing.wait_states < needed;
        fram.timing.is_off |= std::mem::take(&mut self.goes_off);
        fram.is_read_only = self.control & WRITE_PROTECT != 0;
    }

    fn schedule(&self, system: &System, schedule: &mut Schedule) {
        if system.fram.timing.is_off && !system.stops_cpu() {
            schedule.states.insert("fram_off");
        }
    }
}
