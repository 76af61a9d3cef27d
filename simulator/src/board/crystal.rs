//! The crystals on a board, and the time that an oscillator takes to start on one.

use crate::Options;
use crate::time::{Clock, NEVER, Time};

pub const WATCH_HZ: f64 = 32_768.0;

/// What is fitted.
#[derive(Clone, Copy)]
pub struct Crystals {
    /// False for a board that has no crystal at all.
    pub are_fitted: bool,
    /// The high-frequency one, which only the user knows.
    pub fast: Option<Clock>,
}

impl Crystals {
    pub fn of(options: &Options) -> Self {
        Self { are_fitted: options.crystal, fast: options.source_hz.map(Clock::from_hz) }
    }

    pub fn watch(self) -> Option<Clock> {
        self.are_fitted.then(|| Clock::from_hz(WATCH_HZ))
    }

    /// Whether firmware that counts on a high-frequency crystal cannot be timed.
    pub fn fast_is_unknown(self) -> bool {
        self.are_fitted && self.fast.is_none()
    }
}

#[derive(Clone, Copy)]
pub struct Oscillator {
    crystal: Option<Clock>,
    ready_at: Time,
}

impl Oscillator {
    pub const OFF: Self = Self { crystal: None, ready_at: NEVER };

    /// Run on this crystal from now on, or stop.
    pub fn follow(&mut self, crystal: Option<Clock>, start_up_time: Time, now: Time) {
        if crystal != self.crystal {
            *self = Self { crystal, ready_at: crystal.map_or(NEVER, |_| now + start_up_time) };
        }
    }

    pub fn is_on(self) -> bool {
        self.crystal.is_some()
    }

    pub fn ready_at(self) -> Time {
        self.ready_at
    }

    /// Its clock, once it has started.
    pub fn clock(self, now: Time) -> Option<Clock> {
        self.crystal.filter(|_| now >= self.ready_at)
    }
}
