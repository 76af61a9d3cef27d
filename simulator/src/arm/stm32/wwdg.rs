//! The window watchdog, which counts its bus's clock and so rests in the stop modes.
//!
//! It has the time-out, the window and the early warning. Left out: the option byte that starts it.

use std::ops::Range;

use super::counting::{Divider, Stopwatch};
use super::modules::Module;
use crate::Effect;
use crate::arm::system::{Reset, Schedule, System};
use crate::peripheral::{Peripheral, Write};

const CR: u32 = 0x4000_2C00;
const CFR: u32 = CR + 0x04;
const SR: u32 = CR + 0x08;

const COUNT: u32 = 0x7F;
const WDGA: u32 = 1 << 7;
const EWI: u32 = 1 << 9;
/// The early warning comes at this count, and the reset at the next.
const LAST_COUNT: u32 = 0x40;
const INTERRUPT: u16 = 0;

pub struct Wwdg {
    is_active: bool,
    count: u32,
    configuration: u32,
    has_warned: bool,
    divider: Divider,
    watch: Stopwatch,
}

impl Default for Wwdg {
    fn default() -> Self {
        Self {
            is_active: false,
            count: COUNT,
            configuration: COUNT,
            has_warned: false,
            divider: Divider(4096),
            watch: Stopwatch::default(),
        }
    }
}

impl Wwdg {
    fn divisor(&self) -> u128 {
        4096 << (self.configuration >> 7 & 3)
    }

    /// The counter runs round and round while the watchdog is not active.
    fn counts_to(&self, count: u32) -> u128 {
        u128::from(self.count.wrapping_sub(count + 1) & COUNT) + 1
    }

    fn bite(&mut self, system: &mut System) {
        self.is_active = false;
        system.reset_request = Some(Reset::WindowWatchdog);
        system.board.attention = true;
    }
}

impl Peripheral<System> for Wwdg {
    fn addresses(&self) -> Vec<Range<u32>> {
        std::iter::once(CR..SR + 4).collect()
    }

    fn waits_for_use(&self) -> bool {
        true
    }

    fn peek(&self, address: u32, _system: &System) -> u32 {
        match address {
            CR => self.count | if self.is_active { WDGA } else { 0 },
            CFR => self.configuration,
            _ => self.has_warned.into(),
        }
    }

    fn write(&mut self, address: u32, write: Write<u32>, system: &mut System) {
        let value = write.merge(self.peek(address, system));
        match address {
            CR => {
                let is_early = self.is_active && self.count > self.configuration & COUNT;
                self.is_active |= value & WDGA != 0;
                self.count = value & COUNT;
                if is_early || (self.is_active && self.count < LAST_COUNT) {
                    self.bite(system);
                }
            }
            CFR => self.configuration = self.configuration & EWI | value & 0x3FF,
            _ => self.has_warned &= value & 1 != 0,
        }
    }

    fn reset(&mut self, _reset: Reset, _system: &mut System) {
        *self = Self::default();
    }

    fn advance(&mut self, system: &mut System) {
        let ticks = self.watch.lap(system.now).ticks(system.stm32.bus_clock(Module::Wwdg));
        let counts = self.divider.count(ticks, self.divisor());
        self.has_warned |= counts >= self.counts_to(LAST_COUNT);
        if self.is_active && counts >= self.counts_to(LAST_COUNT - 1) {
            self.bite(system);
        }
        self.count = self.count.wrapping_sub(counts as u32) & COUNT;
    }

    fn schedule(&self, system: &System, schedule: &mut Schedule) {
        let warns = self.configuration & EWI != 0;
        schedule.requests.interrupt(INTERRUPT, warns && self.has_warned);
        let Some(clock) = system.stm32.bus_clock(Module::Wwdg) else { return };
        let time_of = |count| {
            let ticks = self.divider.ticks_for(self.counts_to(count), self.divisor());
            clock.tick_after(system.now, ticks)
        };
        if warns && !self.has_warned {
            schedule.agenda.add(time_of(LAST_COUNT), system.effect_of(INTERRUPT));
        }
        if self.is_active {
            schedule.agenda.add(time_of(LAST_COUNT - 1), Effect::Reset);
        }
    }
}
