//! What reaches the pins: a port's own outputs, the alternate functions, and standby's resistors.

use std::ops::Range;

use super::signals::{Mode, PORTS};
use crate::arm::system::{Reset, System};
use crate::bits::bits_of;
use crate::board::pins::Drive;
use crate::peripheral::{Peripheral, Write};

/// How GPIO has set up a port, with a bit for each pin.
#[derive(Clone, Copy, Default)]
pub struct Port {
    pub outputs: u16,
    pub alternates: u16,
    pub analog: u16,
    pub open_drain: u16,
    pub pulled_up: u16,
    /// ODR.
    pub data: u16,
    /// ASCR: the switches to the ADCs that are closed.
    pub to_adc: u16,
    /// The pins have yet to follow a new set-up.
    pub has_changed: bool,
}

impl System {
    /// What a port's digital inputs see. An analog pin reads low.
    pub fn port_inputs(&self, index: usize) -> u16 {
        self.board.pins.wide_levels(index) & !self.stm32.ports[index].analog
    }

    #[inline]
    pub fn drive_port(&mut self, index: usize) {
        let (signals, port) = (&self.stm32, self.stm32.ports[index]);
        let (mut driven, mut high) = (port.outputs, port.data & port.outputs);
        for bit in bits_of(port.alternates) {
            if let Some(function) = signals.functions[index][bit] {
                let outputs = signals.outputs[index][usize::from(function)];
                driven |= outputs.driven & 1 << bit;
                high |= outputs.high & 1 << bit;
            }
        }
        let drive = if signals.mode >= Mode::Standby {
            let (up, down) = signals.standby_pulls[index];
            Drive { outputs: 0, high: 0, pulled_up: up & !down }
        } else {
            let outputs = driven & !(port.open_drain & high);
            Drive { outputs, high, pulled_up: port.pulled_up & !port.analog }
        };
        self.board.pins.drive_from_chip(index, drive, self.now);
    }
}

/// Follows all that moves pins but a port's output data. It has no registers.
#[derive(Default)]
pub struct Pads {
    was_in_standby: bool,
}

impl Peripheral<System> for Pads {
    fn addresses(&self) -> Vec<Range<u32>> {
        Vec::new()
    }

    fn peek(&self, _address: u32, _system: &System) -> u32 {
        0
    }

    fn write(&mut self, _address: u32, _write: Write<u32>, _system: &mut System) {}

    fn reset(&mut self, _reset: Reset, _system: &mut System) {}

    fn drive(&mut self, system: &mut System) {
        let is_in_standby = system.stm32.mode >= Mode::Standby;
        let was_in_standby = std::mem::replace(&mut self.was_in_standby, is_in_standby);
        for index in 0..PORTS {
            let port = &mut system.stm32.ports[index];
            let has_changed = std::mem::take(&mut port.has_changed);
            if has_changed || port.alternates != 0 || is_in_standby || was_in_standby {
                system.drive_port(index);
            }
        }
    }
}
