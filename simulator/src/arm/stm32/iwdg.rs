//! The independent watchdog, which runs on the LSI in every mode but shutdown.
//!
//! It is started by software, as the option bytes say when a chip is new. Unconfirmed: it runs on
//! through the reset that ends standby.
//! Left out: the option bytes that start or freeze it.

use std::ops::Range;

use super::Mode;
use super::counting::{Crossing, Divider, Stopwatch};
use crate::Effect;
use crate::arm::system::{Reset, Schedule, System};
use crate::peripheral::{Peripheral, Write};

const KR: u32 = 0x4000_3000;
const PR: u32 = KR + 0x04;
const RLR: u32 = KR + 0x08;
const SR: u32 = KR + 0x0C;
const WINR: u32 = KR + 0x10;

const UNLOCK: u32 = 0x5555;
const RELOAD: u32 = 0xAAAA;
const START: u32 = 0xCCCC;
const MOST: u32 = 0xFFF;
/// A new setting shows in SR for up to this many ticks of the divided clock, says ST's driver.
const UPDATE_TICKS: u128 = 5;

pub struct Iwdg {
    is_running: bool,
    is_unlocked: bool,
    prescaler: u32,
    reload: u32,
    window: u32,
    count: u32,
    divider: Divider,
    /// Of the prescaler, the reload value and the window.
    updates: [Crossing; 3],
    watch: Stopwatch,
}

impl Default for Iwdg {
    fn default() -> Self {
        Self {
            is_running: false,
            is_unlocked: false,
            prescaler: 0,
            reload: MOST,
            window: MOST,
            count: MOST,
            divider: Divider(4),
            updates: Default::default(),
            watch: Stopwatch::default(),
        }
    }
}

impl Iwdg {
    fn divisor(&self) -> u128 {
        4 << self.prescaler.min(6)
    }

    fn refresh(&mut self) {
        (self.count, self.divider) = (self.reload, Divider(self.divisor()));
    }

    fn bite(&mut self, system: &mut System) {
        self.is_running = false;
        system.reset_request = Some(Reset::Watchdog);
        system.board.attention = true;
    }
}

impl Peripheral<System> for Iwdg {
    fn addresses(&self) -> Vec<Range<u32>> {
        std::iter::once(KR..WINR + 4).collect()
    }

    fn waits_for_use(&self) -> bool {
        true
    }

    fn peek(&self, address: u32, _system: &System) -> u32 {
        match address {
            PR => self.prescaler,
            RLR => self.reload,
            SR => (0..).zip(self.updates).map(|(bit, it)| u32::from(!it.is_over()) << bit).sum(),
            WINR => self.window,
            _ => 0,
        }
    }

    fn write(&mut self, address: u32, write: Write<u32>, system: &mut System) {
        let value = write.merge(self.peek(address, system));
        let update = Crossing(UPDATE_TICKS * self.divisor());
        match address {
            KR => {
                self.is_unlocked = value & 0xFFFF == UNLOCK;
                match value & 0xFFFF {
                    START => self.is_running = true,
                    RELOAD if self.is_running && self.count > self.window => self.bite(system),
                    RELOAD => self.refresh(),
                    _ => {}
                }
                system.stm32.iwdg_runs = self.is_running;
            }
            _ if !self.is_unlocked => {}
            PR => (self.prescaler, self.updates[0]) = (value & 7, update),
            RLR => (self.reload, self.updates[1]) = (value & MOST, update),
            WINR => {
                (self.window, self.updates[2]) = (value & MOST, update);
                self.refresh();
            }
            _ => {}
        }
    }

    fn reset(&mut self, reset: Reset, system: &mut System) {
        let is_standby = matches!(reset, Reset::CoreOff | Reset::Wake);
        if !is_standby || system.stm32.mode == Mode::Shutdown {
            *self = Self::default();
            system.stm32.iwdg_runs = false;
        }
    }

    fn advance(&mut self, system: &mut System) {
        let ticks = self.watch.lap(system.now).ticks(system.stm32.clocks.lsi);
        for update in &mut self.updates {
            update.count(ticks);
        }
        if self.is_running {
            match u128::from(self.count).checked_sub(self.divider.count(ticks, self.divisor())) {
                Some(count) => self.count = count as u32,
                None => self.bite(system),
            }
        }
    }

    fn schedule(&self, system: &System, schedule: &mut Schedule) {
        if let Some(lsi) = system.stm32.clocks.lsi.filter(|_| self.is_running) {
            let ticks = self.divider.ticks_for(u128::from(self.count) + 1, self.divisor());
            schedule.agenda.add(lsi.tick_after(system.now, ticks), Effect::Reset);
            schedule.states.insert("iwdg");
            schedule.requests.sleep_no_deeper(Mode::Standby);
        }
    }
}
