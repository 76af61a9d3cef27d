//! The power management module: the supply's supervisor, LPMx.5 and the lock on the pins.
//!
//! The chip starts at 1.88 V and resets below 1.80 V, losing RAM. Left out: the lower threshold while the
//! supervisor is off.

use std::ops::Range;

use super::key::{Key, READ_BACK};
use crate::board::ratings::ClockLimit;
use crate::msp430::peripherals::Write;
use crate::msp430::system::{PortPins, Power, Reset, System};
use crate::peripheral::Peripheral;
use crate::time::{MICROSECOND, Time};

const PMMCTL0: u16 = 0x120;
const PMMIFG: u16 = 0x12A;
const PM5CTL0: u16 = 0x130;

const SOFTWARE_BOR: u16 = 0x04;
const SOFTWARE_POR: u16 = 0x08;
const REGULATOR_OFF: u16 = 0x10;
const SUPERVISES_SLEEP: u16 = 0x40;

/// Below this the chip counts as unpowered.
const POWER_ON_V: f64 = 1.30;
const TRIP_V: f64 = 1.80;
const RELEASE_V: f64 = 1.88;

/// The supervisor's reset is a brown-out reset in this family.
pub fn is_brown_out(reset: Reset) -> bool {
    reset.is_bor() || reset == Reset::Supervisor
}

pub fn start_up_time(reset: Reset, system: &System) -> Time {
    MICROSECOND
        * match reset {
            Reset::WakeUp if system.sleeps_unsupervised && !system.keeps_time => 400,
            Reset::WakeUp => 250,
            Reset::Pin | Reset::SoftwareBor => 300,
            Reset::PowerUp | Reset::Supervisor => 500,
            _ => 0,
        }
}

#[derive(Default)]
pub struct PowerManager {
    key: Key,
    control: u16,
    flags: u16,
}

impl Peripheral<System> for PowerManager {
    fn addresses(&self) -> Vec<Range<u16>> {
        vec![PMMCTL0..PMMCTL0 + 2, PMMIFG..PMMIFG + 2, PM5CTL0..PM5CTL0 + 2]
    }

    fn peek(&self, address: u16, system: &System) -> u16 {
        match address {
            PMMCTL0 => READ_BACK | self.control,
            PMMIFG => self.flags,
            _ => system.pins_are_locked.into(),
        }
    }

    fn write(&mut self, address: u16, write: Write, system: &mut System) {
        match address {
            PMMIFG => self.flags = write.merge(self.flags),
            PM5CTL0 => {
                system.pins_are_locked = write.merge(system.pins_are_locked.into()) & 1 != 0;
                (0..system.ports.len()).for_each(|port| system.drive_port(port));
            }
            _ if self.key.guard(true, write, Reset::PowerKey, system) => {
                let value = write.merge(self.control);
                self.control = value & (REGULATOR_OFF | SUPERVISES_SLEEP);
                system.shuts_down_from = (value & REGULATOR_OFF != 0).then_some(3);
                system.sleeps_unsupervised = value & SUPERVISES_SLEEP == 0;
                if value & SOFTWARE_BOR != 0 {
                    system.request_reset(Reset::SoftwareBor);
                } else if value & SOFTWARE_POR != 0 {
                    system.request_reset(Reset::SoftwarePor);
                }
            }
            _ => {}
        }
    }

    fn reset(&mut self, reset: Reset, system: &mut System) {
        system.reports_in_detail = true;
        let was_shut_down = std::mem::take(&mut system.is_shut_down);
        self.key = Key::default();
        self.flags |= match reset {
            Reset::SoftwareBor => 0x0100,
            Reset::Pin => 0x0200,
            Reset::SoftwarePor => 0x0400,
            Reset::Supervisor => 0x2000,
            Reset::WakeUp => 0x8000,
            _ => 0,
        };
        if reset == Reset::PowerUp {
            self.flags = 0;
        }
        if !is_brown_out(reset) {
            return;
        }
        (self.control, system.shuts_down_from) = (SUPERVISES_SLEEP, None);
        if !was_shut_down || system.power != Power::Good {
            // The pins float until the firmware unlocks them.
            system.pins_are_locked = false;
            for port in 0..system.ports.len() {
                system.ports[port] = PortPins { out: system.ports[port].out, ..Default::default() };
                system.drive_port(port);
            }
        }
        system.pins_are_locked = true;
    }

    fn start(&mut self, system: &mut System) {
        // Until now the start-up time depended on how the chip had slept.
        system.sleeps_unsupervised = self.control & SUPERVISES_SLEEP == 0;
    }

    fn drive(&mut self, system: &mut System) {
        system.clock_limit = ClockLimit { hz: 16e6, reason: "this chip" };
        let supply_v = system.supply_v;
        let (power, reset) = match system.power {
            Power::Off if supply_v < POWER_ON_V => return,
            _ if supply_v < POWER_ON_V => (Power::Off, Reset::PowerUp),
            Power::Off => (Power::Held, Reset::PowerUp),
            Power::Good if supply_v < TRIP_V => (Power::Held, Reset::Supervisor),
            Power::Held if supply_v >= RELEASE_V => return system.power = Power::Good,
            _ => return,
        };
        // What an image puts in RAM is there at the first start, as after a debugger's load.
        if system.power != Power::Off {
            system.board.memory.lose_ram();
        }
        system.power = power;
        system.request_reset(reset);
    }
}
