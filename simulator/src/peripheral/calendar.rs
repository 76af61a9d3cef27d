//! The date and time of a real-time clock, in binary or BCD, and the MSP430's alarm.

// Where each field lies among the registers' bytes.
pub const SECOND: usize = 0;
pub const MINUTE: usize = 1;
pub const HOUR: usize = 2;
pub const WEEKDAY: usize = 3;
pub const DAY: usize = 4;
pub const MONTH: usize = 5;
pub const YEAR: usize = 6;

pub const SECONDS_A_DAY: u32 = 86_400;

/// In each byte of the alarm: compare this field.
const ALARM_ENABLE: u8 = 0x80;

/// Laid out as the MSP430's registers from RTCSEC to RTCYEARH. Weekdays count from 0.
#[derive(Clone, Copy, Default)]
pub struct Calendar {
    pub bytes: [u8; 8],
    pub is_bcd: bool,
}

impl Calendar {
    /// Midnight on the first of January of the year 0.
    pub fn cleared(is_bcd: bool) -> Self {
        Self { bytes: [0, 0, 0, 0, 1, 1, 0, 0], is_bcd }
    }

    pub fn get(&self, field: usize) -> u32 {
        let byte = u32::from(self.bytes[field]);
        if self.is_bcd { 10 * (byte >> 4) + (byte & 0xF) } else { byte }
    }

    pub fn set(&mut self, field: usize, value: u32) {
        self.bytes[field] = if self.is_bcd { 16 * (value / 10) + value % 10 } else { value } as u8;
    }

    /// Count a field up, from `last` back to `first`. Returns whether it went back.
    fn count(&mut self, field: usize, first: u32, last: u32) -> bool {
        let wraps = self.get(field) >= last;
        self.set(field, if wraps { first } else { self.get(field) + 1 });
        wraps
    }

    fn days_in_month(&self) -> u32 {
        // The chip takes every fourth year for a leap year, which is right from 1901 to 2099.
        match self.get(MONTH) {
            2 if self.get(YEAR) & 3 == 0 => 29,
            2 => 28,
            4 | 6 | 9 | 11 => 30,
            _ => 31,
        }
    }

    pub fn seconds_to_next_minute(&self) -> u32 {
        60 - self.get(SECOND).min(59)
    }

    /// Let a second pass. Returns whether a minute begins.
    pub fn tick(&mut self) -> bool {
        if !self.count(SECOND, 0, 59) {
            return false;
        }
        if self.count(MINUTE, 0, 59) && self.count(HOUR, 0, 23) {
            self.begin_day();
        }
        true
    }

    fn begin_day(&mut self) {
        self.count(WEEKDAY, 0, 6);
        let [last_low, last_high] = if self.is_bcd { [99, 40] } else { [0xFF, 0x0F] };
        if self.count(DAY, 1, self.days_in_month())
            && self.count(MONTH, 1, 12)
            && self.count(YEAR, 0, last_low)
        {
            self.count(YEAR + 1, 0, last_high);
        }
    }

    pub fn second_of_day(&self) -> u32 {
        3600 * self.get(HOUR).min(23) + 60 * self.get(MINUTE).min(59) + self.get(SECOND).min(59)
    }

    /// Let many seconds pass, at the cost of a step for each day.
    pub fn pass(&mut self, seconds: u64) {
        let end = u64::from(self.second_of_day()) + seconds;
        (0..end / u64::from(SECONDS_A_DAY)).for_each(|_| self.begin_day());
        let second = (end % u64::from(SECONDS_A_DAY)) as u32;
        self.set(HOUR, second / 3600);
        self.set(MINUTE, second / 60 % 60);
        self.set(SECOND, second % 60);
    }

    /// Whether a minute that begins is the event that RTCTEVx chooses: any, the hour, midnight, noon.
    pub fn is_event(&self, choice: u16) -> bool {
        let (hour, minute) = (self.get(HOUR), self.get(MINUTE));
        match choice {
            0 => true,
            1 => minute == 0,
            2 => (hour, minute) == (0, 0),
            _ => (hour, minute) == (12, 0),
        }
    }

    /// Whether the alarm's minute, hour, weekday and day, as far as they are enabled, have come.
    pub fn matches(&self, alarm: [u8; 4]) -> bool {
        let agrees = |(wanted, field): (u8, usize)| {
            wanted & ALARM_ENABLE == 0 || wanted & !ALARM_ENABLE == self.bytes[field]
        };
        is_set(alarm) && alarm.into_iter().zip([MINUTE, HOUR, WEEKDAY, DAY]).all(agrees)
    }
}

/// Whether an alarm compares any field.
pub fn is_set(alarm: [u8; 4]) -> bool {
    alarm.iter().any(|byte| byte & ALARM_ENABLE != 0)
}
