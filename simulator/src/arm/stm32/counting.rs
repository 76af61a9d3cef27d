//! Counting ticks, which the timers, the RTC and the watchdogs share.

use crate::time::{Clock, Time};

/// Gives out the ticks that have fallen since it was last asked.
#[derive(Clone, Copy, Default)]
pub struct Stopwatch(Option<Time>);

impl Stopwatch {
    /// The time since the last call. The first call starts the watch.
    pub fn lap(&mut self, now: Time) -> Lap {
        Lap { start: self.0.replace(now).unwrap_or(now), end: now }
    }
}

#[derive(Clone, Copy)]
pub struct Lap {
    start: Time,
    end: Time,
}

impl Lap {
    pub fn ticks(self, clock: Option<Clock>) -> u128 {
        clock
            .filter(|_| self.start != self.end)
            .map_or(0, |c| c.ticks_between(self.start, self.end))
    }
}

/// Counts down, and starts again from a period. It holds the ticks until it next runs out.
#[derive(Clone, Copy, Default)]
pub struct Divider(pub u128);

impl Divider {
    /// Returns how often it ran out.
    pub fn count(&mut self, ticks: u128, period: u128) -> u128 {
        if ticks < self.0 || ticks == 0 {
            self.0 -= ticks;
            return 0;
        }
        let beyond = ticks - self.0;
        self.0 = period - beyond % period;
        1 + beyond / period
    }

    /// The ticks until it has run out this often.
    pub fn ticks_for(self, times: u128, period: u128) -> u128 {
        self.0 + (times - 1) * period
    }
}

/// The ticks that a write still needs to reach a slower clock's side of a module.
#[derive(Clone, Copy, Default)]
pub struct Crossing(pub u128);

impl Crossing {
    /// Returns whether it has just arrived.
    pub fn count(&mut self, ticks: u128) -> bool {
        let arrives = (1..=ticks).contains(&self.0);
        self.0 = self.0.saturating_sub(ticks);
        arrives
    }

    pub fn is_over(self) -> bool {
        self.0 == 0
    }
}
