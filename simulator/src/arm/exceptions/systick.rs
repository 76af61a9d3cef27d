//! SysTick, the core's 24-bit timer.

use std::ops::Range;

use super::state::SYS_TICK;
use crate::Effect;
use crate::arm::system::{Reset, Schedule, System};
use crate::peripheral::{Lanes, Peripheral, Write};
use crate::time::{Clock, Time};

const CTRL: u32 = 0xE000_E010;
const LOAD: u32 = 0xE000_E014;
const VAL: u32 = 0xE000_E018;
const CALIB: u32 = 0xE000_E01C;

const ENABLE: u32 = 1 << 0;
const TICKINT: u32 = 1 << 1;
const CLKSOURCE: u32 = 1 << 2;
const COUNTFLAG: u32 = 1 << 16;
/// The calibration value is not exact. With a count of 0, it is not known at all.
const SKEW: u32 = 1 << 30;
/// Of the core's clock, as on the STM32s.
const REFERENCE_DIVISOR: u32 = 8;

#[derive(Default)]
pub struct SysTick {
    control: u32,
    reload: u32,
    count: u32,
    counted_to: Time,
}

impl SysTick {
    fn clock(&self, system: &System) -> Option<Clock> {
        let runs = self.control & ENABLE != 0 && system.has_clock();
        let divisor = if self.control & CLKSOURCE == 0 { REFERENCE_DIVISOR } else { 1 };
        runs.then(|| system.clock.divided(divisor))
    }

    /// Until the count next goes from 1 to 0.
    fn ticks_left(&self) -> Option<u128> {
        match (self.count, self.reload) {
            (0, 0) => None,
            (0, reload) => Some(u128::from(reload) + 1),
            (count, _) => Some(count.into()),
        }
    }
}

impl Peripheral<System> for SysTick {
    fn addresses(&self) -> Vec<Range<u32>> {
        std::iter::once(CTRL..CALIB + 4).collect()
    }

    fn waits_for_use(&self) -> bool {
        true
    }

    fn peek(&self, address: u32, _system: &System) -> u32 {
        match address {
            CTRL => self.control,
            LOAD => self.reload,
            VAL => self.count,
            _ => SKEW,
        }
    }

    fn read(&mut self, address: u32, _lanes: Lanes<u32>, system: &mut System) -> u32 {
        let value = self.peek(address, system);
        if address == CTRL {
            self.control &= !COUNTFLAG;
        }
        value
    }

    fn write(&mut self, address: u32, write: Write<u32>, system: &mut System) {
        let value = write.merge(self.peek(address, system));
        match address {
            CTRL => self.control = self.control & COUNTFLAG | value & 7,
            LOAD => self.reload = value & 0x00FF_FFFF,
            VAL => (self.count, self.control) = (0, self.control & !COUNTFLAG),
            _ => {}
        }
    }

    fn reset(&mut self, _reset: Reset, _system: &mut System) {
        *self = Self::default();
    }

    fn advance(&mut self, system: &mut System) {
        let start = std::mem::replace(&mut self.counted_to, system.now);
        let Some((clock, left)) = self.clock(system).zip(self.ticks_left()) else { return };
        let ticks = clock.ticks_between(start, system.now);
        if ticks < left {
            self.count = if ticks == 0 { self.count } else { (left - ticks) as u32 };
            return;
        }
        let period = u128::from(self.reload) + 1;
        self.count = ((period - (ticks - left) % period) % period) as u32;
        self.control |= COUNTFLAG;
        if self.control & TICKINT != 0 {
            system.exceptions.pend(1 << SYS_TICK);
            system.board.attention = true;
        }
    }

    fn schedule(&self, system: &System, schedule: &mut Schedule) {
        if self.control & TICKINT != 0 && self.clock(system).is_some() {
            schedule.requests.keep_core_clock();
        }
        let exceptions = &system.exceptions;
        let is_news = self.control & TICKINT != 0 && exceptions.pending >> SYS_TICK & 1 == 0;
        if let (true, Some(clock), Some(left)) = (is_news, self.clock(system), self.ticks_left()) {
            let acts = exceptions.would_act(SYS_TICK);
            let effect = if acts { Effect::Interrupt } else { Effect::Internal };
            schedule.agenda.add(clock.tick_after(system.now, left), effect);
        }
    }
}
