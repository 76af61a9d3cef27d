//! Simulated time, in whole attoseconds so that sums are exact and never depend on their order.

pub type Time = u128;

pub const NEVER: Time = Time::MAX;
pub const SECOND: Time = 1_000_000_000_000_000_000;
pub const MILLISECOND: Time = SECOND / 1_000;
pub const MICROSECOND: Time = SECOND / 1_000_000;

/// Longer than this counts as for ever, which keeps every sum of times far from overflow.
const LONGEST_SECONDS: f64 = 1e15;

pub fn from_seconds(seconds: f64) -> Time {
    if seconds > LONGEST_SECONDS { NEVER } else { (seconds * SECOND as f64).round() as Time }
}

pub fn to_seconds(time: Time) -> f64 {
    time as f64 / SECOND as f64
}

/// A clock that ticks at every multiple of its period, so it needs no state of its own.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Clock {
    hz: f64,
    period: u64,
}

impl Clock {
    pub fn from_hz(hz: f64) -> Self {
        Self { hz, period: (SECOND as f64 / hz) as u64 }
    }

    pub fn hz(self) -> f64 {
        self.hz
    }

    pub fn period(self) -> Time {
        self.period.into()
    }

    pub fn divided(self, divisor: u32) -> Self {
        Self {
            hz: self.hz / f64::from(divisor),
            period: self.period.saturating_mul(divisor.into()),
        }
    }

    /// How many ticks fall after `start`, up to and including `end`.
    pub fn ticks_between(self, start: Time, end: Time) -> u128 {
        end / self.period() - start / self.period()
    }

    /// As a square wave, it is high for the first half of each period.
    pub fn is_high(self, time: Time) -> bool {
        time % self.period() < self.period() / 2
    }

    /// When that wave first rises or falls after `time`.
    pub fn edge_after(self, time: Time) -> Time {
        let start = time - time % self.period();
        start + if self.is_high(time) { self.period() / 2 } else { self.period() }
    }

    /// When the `count`th tick after `start` falls.
    pub fn tick_after(self, start: Time, count: u128) -> Time {
        (start / self.period() + count) * self.period()
    }
}

/// Counts the ticks of a clock that stops, starts and changes, without visiting them.
#[derive(Clone, Copy, Default)]
pub struct Ticks {
    /// 0 while the clock stands still.
    period: Time,
    since: Time,
    before: u64,
}

impl Ticks {
    pub fn starting_at(count: u64) -> Self {
        Self { before: count, ..Self::default() }
    }

    pub fn runs(&self) -> bool {
        self.period != 0
    }

    /// Count this clock from `now` on.
    #[inline]
    pub fn follow(&mut self, clock: Option<Clock>, now: Time) {
        let period = clock.map_or(0, Clock::period);
        if period != self.period {
            *self = Self { period, since: now, before: self.at(now) };
        }
    }

    pub fn at(&self, time: Time) -> u64 {
        self.before + time.saturating_sub(self.since).checked_div(self.period).unwrap_or(0) as u64
    }

    /// When the count gets there. A tick before the clock's last change is dated at that change.
    #[inline]
    pub fn time_of(&self, tick: u64) -> Time {
        match tick.saturating_sub(self.before) {
            0 => self.since,
            _ if !self.runs() => NEVER,
            ahead => self.since + Time::from(ahead) * self.period,
        }
    }
}
