//! The watchdog timer, which is also an interval timer.
//!
//! It has both modes, all clocks and periods, and the key. Armed, it keeps its clock in every sleep.

use std::ops::Range;

use super::Write;
use crate::Effect;
use crate::msp430::system::{Reset, Schedule, Source, System};
use crate::peripheral::Peripheral;
use crate::time::{Clock, Time};

const KEY: u8 = 0x5A;
const HOLD: u8 = 0x80;
const INTERVAL_MODE: u8 = 0x10;
const CLEAR: u8 = 0x08;
/// Its bit in the special function registers.
const FLAG: u16 = 0x01;

/// What differs between the families' watchdogs.
pub struct Layout {
    pub address: u16,
    pub vector: u16,
    pub reset_value: u8,
    /// The clock, and the power of two that it counts to, for a value of WDTCTL.
    pub setting: fn(u8) -> (Source, u32),
}

pub struct Watchdog {
    layout: Layout,
    control: u8,
    count: u128,
    counted_to: Time,
    /// Held by a reset.
    waiting: bool,
}

impl Watchdog {
    pub fn new(layout: Layout) -> Self {
        Self { control: layout.reset_value, layout, count: 0, counted_to: 0, waiting: true }
    }

    /// The clock and the period in ticks, while it counts.
    fn setting(&self) -> Option<(Source, u128)> {
        let (source, power) = (self.layout.setting)(self.control);
        (self.control & HOLD == 0 && !self.waiting).then_some((source, 1 << power))
    }

    /// As a watchdog, it falls back on MCLK when its own clock fails.
    fn clock(&self, source: Source, system: &System) -> Option<Clock> {
        let fallback = (self.control & INTERVAL_MODE == 0).then_some(system.clocks.mclk);
        system.clock(source).or(fallback)
    }

    fn set_control(&mut self, control: u8, system: &mut System) {
        self.control = control;
        let is_armed = control & (HOLD | INTERVAL_MODE) == 0;
        system.watchdog_clock = is_armed.then_some((self.layout.setting)(control).0);
    }
}

impl Peripheral<System> for Watchdog {
    fn addresses(&self) -> Vec<Range<u16>> {
        std::iter::once(self.layout.address..self.layout.address + 2).collect()
    }

    fn peek(&self, _: u16, _: &System) -> u16 {
        0x6900 | u16::from(self.control)
    }

    fn write(&mut self, _: u16, write: Write, system: &mut System) {
        if !write.has_key(KEY) {
            return system.request_reset(Reset::WatchdogKey);
        }
        self.set_control(write.value as u8 & !CLEAR, system);
        if write.value as u8 & CLEAR != 0 {
            self.count = 0;
        }
    }

    fn reset(&mut self, reset: Reset, system: &mut System) {
        self.set_control(self.layout.reset_value, system);
        (self.count, self.waiting) = (0, true);
        if matches!(reset, Reset::WatchdogTimeout | Reset::WatchdogKey) {
            system.sfr_flags |= FLAG;
        }
    }

    fn start(&mut self, _: &mut System) {
        self.waiting = false;
    }

    fn advance(&mut self, system: &mut System) {
        let since = std::mem::replace(&mut self.counted_to, system.now);
        let Some((source, period)) = self.setting() else { return };
        let ticks =
            self.clock(source, system).map_or(0, |clock| clock.ticks_between(since, system.now));
        if self.count % period + ticks >= period {
            if self.control & INTERVAL_MODE == 0 {
                system.request_reset(Reset::WatchdogTimeout);
            }
            system.sfr_flags |= FLAG;
        }
        self.count += ticks;
    }

    fn schedule(&self, system: &System, schedule: &mut Schedule) {
        let is_timer = self.control & INTERVAL_MODE != 0;
        let is_pending = is_timer && system.sfr_flags & FLAG != 0;
        let is_enabled = system.sfr_enables & FLAG != 0;
        if is_pending && is_enabled {
            schedule.interrupt(self.layout.vector);
        }
        let Some((source, period)) = self.setting() else { return };
        schedule.need(source);
        // Even a flag that is only polled needs an event, because it lies in another module.
        if let Some(clock) = self.clock(source, system).filter(|_| !is_pending) {
            let effect = match (is_timer, is_enabled) {
                (false, _) => Effect::Reset,
                (true, true) => Effect::Interrupt,
                (true, false) => Effect::Internal,
            };
            schedule
                .agenda
                .add(clock.tick_after(self.counted_to, period - self.count % period), effect);
        }
    }

    fn acknowledge(&mut self, vector: u16, system: &mut System) {
        if vector == self.layout.vector {
            system.sfr_flags &= !FLAG;
        }
    }
}
