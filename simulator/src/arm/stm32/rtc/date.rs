//! The RTC's date and time: the prescalers, the calendar as its registers show it, and the search
//! for an alarm's next match.

use crate::arm::stm32::counting::Divider;
use crate::peripheral::calendar::{
    Calendar, DAY, HOUR, MINUTE, MONTH, SECOND, SECONDS_A_DAY, WEEKDAY, YEAR,
};

const PM: u8 = 0x40;
/// In an alarm: compare the weekday, and not the day of the month.
const BY_WEEKDAY: u32 = 1 << 30;
/// The calendar starts this many ticks of RTCCLK after its initialisation.
const START_TICKS: u128 = 4;
/// Two-digit years and weekdays come round together after seven centuries.
const SECONDS_A_ROUND: u128 = 7 * 36_525 * SECONDS_A_DAY as u128;
/// An alarm that can match needs no more jumps than two months, a day, an hour and a minute have
/// days, hours, minutes and seconds.
const MOST_JUMPS: usize = 62 + 24 + 60 + 60 + 1;

/// A step is a tick of the asynchronous prescaler's output, which counts the subseconds down.
#[derive(Clone, Copy)]
pub struct Date {
    calendar: Calendar,
    pub has_twelve_hours: bool,
    /// PRER.
    pub prescalers: u32,
    /// SSR.
    pub subseconds: u32,
    divider: Divider,
}

impl Default for Date {
    fn default() -> Self {
        Self {
            calendar: Calendar::cleared(true),
            has_twelve_hours: false,
            prescalers: 0x007F_00FF,
            subseconds: 0,
            divider: Divider(128),
        }
    }
}

impl Date {
    fn ticks_a_step(&self) -> u128 {
        u128::from(self.prescalers >> 16) + 1
    }

    fn first_subsecond(&self) -> u32 {
        self.prescalers & 0x7FFF
    }

    /// TR.
    pub fn time(&self) -> u32 {
        let mut shown = self.calendar;
        if self.has_twelve_hours {
            let hour = shown.get(HOUR);
            shown.set(HOUR, (hour + 11) % 12 + 1);
            shown.bytes[HOUR] |= if hour >= 12 { PM } else { 0 };
        }
        u32::from_le_bytes([shown.bytes[SECOND], shown.bytes[MINUTE], shown.bytes[HOUR], 0])
    }

    pub fn set_time(&mut self, time: u32) {
        let [second, minute, hour, _] = time.to_le_bytes();
        let calendar = &mut self.calendar;
        calendar.bytes[..=HOUR].copy_from_slice(&[second & 0x7F, minute & 0x7F, hour & 0x3F]);
        if self.has_twelve_hours {
            calendar.set(HOUR, calendar.get(HOUR) % 12 + if hour & PM != 0 { 12 } else { 0 });
        }
    }

    fn weekday(&self) -> u8 {
        self.calendar.bytes[WEEKDAY].wrapping_add(1)
    }

    /// DR.
    pub fn day(&self) -> u32 {
        let bytes = self.calendar.bytes;
        u32::from_le_bytes([bytes[DAY], self.weekday() << 5 | bytes[MONTH], bytes[YEAR], 0])
    }

    pub fn set_day(&mut self, date: u32) {
        let [day, month, year, _] = date.to_le_bytes();
        let fields = [(month >> 5).wrapping_sub(1), day & 0x3F, month & 0x1F, year];
        self.calendar.bytes[WEEKDAY..=YEAR].copy_from_slice(&fields);
    }

    pub fn start(&mut self) {
        self.subseconds = self.first_subsecond();
        self.divider = Divider(START_TICKS + self.ticks_a_step());
    }

    pub fn add_seconds(&mut self, seconds: u128) {
        if seconds != 0 {
            self.calendar.pass((seconds % SECONDS_A_ROUND) as u64);
        }
    }

    /// It does nothing in a day's first hour.
    pub fn subtract_hour(&mut self) {
        self.calendar.set(HOUR, self.calendar.get(HOUR).saturating_sub(1));
    }

    /// Returns the steps and the seconds that these ticks of RTCCLK make.
    pub fn count(&mut self, ticks: u128) -> (u128, u128) {
        let steps = self.divider.count(ticks, self.ticks_a_step());
        let mut to_second = Divider(u128::from(self.subseconds) + 1);
        let seconds = to_second.count(steps, u128::from(self.first_subsecond()) + 1);
        self.subseconds = to_second.0 as u32 - 1;
        self.add_seconds(seconds);
        (steps, seconds)
    }

    pub fn ticks_for(&self, steps: u128) -> u128 {
        self.divider.ticks_for(steps, self.ticks_a_step())
    }

    /// The steps until this many seconds have begun.
    pub fn steps_for(&self, seconds: u128) -> u128 {
        let to_second = Divider(u128::from(self.subseconds) + 1);
        to_second.ticks_for(seconds, u128::from(self.first_subsecond()) + 1)
    }

    /// The length in seconds of the largest field that the alarm compares and finds different.
    fn mismatch(&self, alarm: u32) -> Option<u32> {
        let [second, minute, hour, _] = self.time().to_le_bytes();
        let wanted = alarm.to_le_bytes();
        let (day, day_bits) = if alarm & BY_WEEKDAY != 0 {
            (self.weekday(), 0x0F)
        } else {
            (self.calendar.bytes[DAY], 0x3F)
        };
        let hour_bits = if self.has_twelve_hours { 0x7F } else { 0x3F };
        let fields = [
            (wanted[3], day, day_bits, SECONDS_A_DAY),
            (wanted[2], hour, hour_bits, 3600),
            (wanted[1], minute, 0x7F, 60),
            (wanted[0], second, 0x7F, 1),
        ];
        // A field's top bit masks it.
        let differs = |(wanted, has, bits, _): &(u8, u8, u8, u32)| {
            wanted & 0x80 == 0 && wanted & bits != *has
        };
        fields.into_iter().find(differs).map(|(.., seconds)| seconds)
    }

    /// The steps until an alarm with these values of ALRMxR and ALRMxSSR next matches.
    pub fn steps_to_alarm(&self, alarm: u32, fraction: u32) -> Option<u128> {
        let mask = (1 << (fraction >> 24)) - 1;
        // The subseconds count down, so this is how long they take from `from` to a match.
        let wait = |from: u32| Some(from.wrapping_sub(fraction) & mask).filter(|&w| w <= from);
        if mask != 0 && self.mismatch(alarm).is_none() {
            let in_this_second = self.subseconds.checked_sub(1).and_then(wait);
            if let Some(steps) = in_this_second {
                return Some(u128::from(steps) + 1);
            }
        }
        let (mut later, mut seconds, mut jump) = (*self, 0, 1);
        for _ in 0..MOST_JUMPS {
            later.add_seconds(jump);
            seconds += jump;
            let Some(unit) = later.mismatch(alarm) else {
                return Some(self.steps_for(seconds) + u128::from(wait(self.first_subsecond())?));
            };
            jump = (unit - later.calendar.second_of_day() % unit).into();
        }
        None
    }
}
