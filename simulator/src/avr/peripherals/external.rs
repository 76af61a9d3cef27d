//! The external interrupts, INT0 and up.
//!
//! The ATmega328P's INT0 and INT1 wake it on edges too, as Atmel told Nick Gammon.

use std::ops::Range;

use super::registers_at;
use crate::avr::clocks::Domain;
use crate::avr::system::{Reset, Schedule, System};
use crate::board::pins::Pin;
use crate::peripheral::{Peripheral, Write};

pub struct Layout {
    pub flags: u16,
    pub masks: u16,
    /// EICRA, and EICRB where there are more than four pins.
    pub senses: &'static [u16],
    pub pins: &'static [Pin],
    /// These see edges with the I/O clock stopped.
    pub asynchronous: u8,
    /// These cannot ask for both edges.
    pub one_edge_only: u8,
    pub first_vector: u16,
}

pub struct ExternalInterrupts {
    layout: &'static Layout,
    /// Two bits for each pin.
    senses: [u8; 2],
    enabled: u8,
    flags: u8,
    levels: u8,
}

impl ExternalInterrupts {
    pub fn new(layout: &'static Layout) -> Self {
        Self { layout, senses: [0; 2], enabled: 0, flags: 0, levels: 0 }
    }

    /// The pins whose sense is 0 (low), 1 (any edge), 2 (falling) or 3 (rising).
    fn sensing(&self, sense: u16) -> u8 {
        let senses = u16::from_le_bytes(self.senses);
        (0..8).filter(|pin| senses >> (2 * pin) & 3 == sense).map(|pin| 1 << pin).sum()
    }
}

impl Peripheral<System> for ExternalInterrupts {
    fn addresses(&self) -> Vec<Range<u16>> {
        let Layout { flags, masks, senses, .. } = *self.layout;
        registers_at(senses.iter().copied().chain([flags, masks]))
    }

    fn waits_for_use(&self) -> bool {
        true
    }

    fn reset(&mut self, _: Reset, _: &mut System) {
        *self = Self::new(self.layout);
    }

    fn drive(&mut self, system: &mut System) {
        let Layout { pins, asynchronous, one_edge_only, first_vector, .. } = *self.layout;
        let is_high = |pin: &Pin| u8::from(system.board.pins.is_high(*pin));
        let levels = pins.iter().rev().fold(0, |levels, pin| levels << 1 | is_high(pin));
        let seen = if system.runs(Domain::Io) { 0xFF } else { asynchronous };
        let changed = (levels ^ std::mem::replace(&mut self.levels, levels)) & seen;
        if changed != 0 {
            let any = self.sensing(1) & !one_edge_only;
            self.flags |=
                changed & (any | (self.sensing(2) & !levels) | (self.sensing(3) & levels));
        }
        if system.adc_trigger == Some(first_vector) {
            system.adc_trigger_level = self.flags & 1 != 0;
        }
    }

    fn schedule(&self, system: &System, schedule: &mut Schedule) {
        if system.adc_trigger == Some(self.layout.first_vector) {
            schedule.agenda.listen_to_host();
        }
        if self.enabled != 0 {
            let asking = self.enabled & (self.flags | (!self.levels & self.sensing(0)));
            let vector = self.layout.first_vector + asking.trailing_zeros() as u16;
            schedule.interrupt_if(asking != 0, vector);
            schedule.agenda.listen_to_host();
        }
    }

    fn acknowledge(&mut self, vector: u16, _: &mut System) {
        let number = vector.wrapping_sub(self.layout.first_vector);
        self.flags &= !1u8.checked_shl(number.into()).unwrap_or(0);
    }

    fn peek(&self, address: u16, _: &System) -> u8 {
        match self.layout.senses.iter().position(|&own| own == address) {
            Some(index) => self.senses[index],
            None if address == self.layout.flags => self.flags,
            None => self.enabled,
        }
    }

    fn write(&mut self, address: u16, Write { value, .. }: Write<u8>, system: &mut System) {
        // Pins that nothing sensed may have changed unseen.
        self.drive(system);
        match self.layout.senses.iter().position(|&own| own == address) {
            Some(index) => self.senses[index] = value,
            None if address == self.layout.flags => self.flags &= !value,
            None => self.enabled = value & 0xFF >> (8 - self.layout.pins.len()),
        }
        // A pin that interrupts by its level has no flag.
        let by_level = self.sensing(0);
        self.flags &= !by_level;
        for (number, pin) in self.layout.pins.iter().enumerate() {
            if (self.enabled | !by_level) >> number & 1 != 0 {
                system.ports[pin.port].sensed |= pin.mask();
            }
        }
    }
}
