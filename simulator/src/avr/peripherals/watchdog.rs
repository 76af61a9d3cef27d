//! The watchdog. Any write may start it; stopping it or changing its time takes the timed sequence.
//!
//! The ATmega328P's can interrupt. It counts 128 kHz, where the data sheet's curve shows 114 to 117.

use std::ops::Range;

use super::registers_at;
use crate::Effect;
use crate::avr::clocks::Permit;
use crate::avr::modules::Module;
use crate::avr::system::{Reset, Schedule, System};
use crate::peripheral::{Peripheral, Write};
use crate::time::{Time, from_seconds};

const PRESCALER: u8 = 0x07;
const WDE: u8 = 0x08;
const WDCE: u8 = 0x10;
const WDP3: u8 = 0x20;
const WDIE: u8 = 0x40;
const WDIF: u8 = 0x80;

const SEQUENCE_CYCLES: u64 = 4;
const LARGEST_PRESCALER: u8 = 9;

pub struct Layout {
    pub control: u16,
    /// The kind that can interrupt also has two longer times, and stays on after its own reset.
    pub vector: Option<u16>,
    /// The time-out without the prescaler, at a supply.
    pub shortest_s: fn(f64) -> f64,
}

pub struct Watchdog {
    layout: &'static Layout,
    control: u8,
    change: Permit,
}

impl Watchdog {
    pub fn new(layout: &'static Layout) -> Self {
        Self { layout, control: 0, change: Permit::default() }
    }

    fn prescaler(&self) -> u8 {
        (self.control & PRESCALER) | (self.control & WDP3) >> 2
    }

    fn period(&self, system: &System) -> Time {
        let shortest = from_seconds((self.layout.shortest_s)(system.watchdog_restart.1));
        shortest << self.prescaler().min(LARGEST_PRESCALER)
    }

    fn counts(&self, system: &System) -> bool {
        self.control & (WDE | WDIE) != 0 && !system.is_in_reset()
    }

    /// With both modes on, it resets only if its interrupt has not been served.
    fn resets_next(&self) -> bool {
        self.control & WDE != 0 && self.control & (WDIE | WDIF) != WDIE
    }

    /// The fuse, and the flag of the watchdog's own reset, overrule the program.
    fn apply_overrides(&mut self, system: &System) {
        if system.configuration.watchdog_is_forced {
            self.control = (self.control | WDE) & !WDIE;
        }
        if self.layout.vector.is_some() && system.reset_causes & Reset::Watchdog as u8 != 0 {
            self.control |= WDE;
        }
    }
}

impl Peripheral<System> for Watchdog {
    fn addresses(&self) -> Vec<Range<u16>> {
        registers_at([self.layout.control])
    }

    /// The newer kind's fuse can start it.
    fn waits_for_use(&self) -> bool {
        self.layout.vector.is_none()
    }

    fn reset(&mut self, _: Reset, system: &mut System) {
        *self = Self::new(self.layout);
        self.apply_overrides(system);
    }

    fn advance(&mut self, system: &mut System) {
        if !self.counts(system) {
            return;
        }
        let period = self.period(system);
        let elapsed = system.now.saturating_sub(system.watchdog_restart.0);
        if elapsed < period {
            return;
        }
        if self.resets_next() {
            system.reset_request = Some(Reset::Watchdog);
        } else {
            self.control |= WDIF;
            system.watchdog_restart.0 += elapsed - elapsed % period;
        }
    }

    fn schedule(&self, system: &System, schedule: &mut Schedule) {
        if !self.counts(system) {
            return;
        }
        schedule.turn_on(Module::Watchdog);
        let period = self.period(system);
        let time_out = system.watchdog_restart.0 + period;
        if self.control & WDE != 0 {
            let reset = if self.resets_next() { time_out } else { time_out + period };
            schedule.agenda.add(reset, Effect::Reset);
        }
        if let Some(vector) = self.layout.vector.filter(|_| self.control & WDIE != 0) {
            schedule.interrupt_if(self.control & WDIF != 0, vector);
            if self.control & WDIF == 0 {
                schedule.agenda.add(time_out, Effect::Interrupt);
            }
        }
    }

    fn acknowledge(&mut self, vector: u16, _: &mut System) {
        if Some(vector) == self.layout.vector {
            self.control &= if self.control & WDE != 0 { !(WDIF | WDIE) } else { !WDIF };
        }
    }

    fn peek(&self, _: u16, system: &System) -> u8 {
        self.control | if self.change.holds(&system.board) { WDCE } else { 0 }
    }

    fn write(&mut self, _: u16, Write { value, .. }: Write<u8>, system: &mut System) {
        const GUARDED: u8 = WDE | WDP3 | PRESCALER;
        let value =
            if self.layout.vector.is_some() { value } else { value & !(WDIF | WDIE | WDP3) };
        if self.control & (WDE | WDIE) == 0 {
            system.restart_watchdog();
        }
        let unlocks = value & (WDCE | WDE) == WDCE | WDE;
        let may_change = self.change.take(&system.board) && value & WDCE == 0;
        let guarded = if may_change { value } else { self.control | (value & WDE) };
        self.control = (guarded & GUARDED) | (value & WDIE) | (self.control & !value & WDIF);
        self.apply_overrides(system);
        if unlocks {
            self.change = Permit::new(SEQUENCE_CYCLES, &system.board);
        }
        if self.prescaler() > LARGEST_PRESCALER {
            system.board.use_unmodelled("the watchdog", "a reserved time-out");
        }
    }
}
