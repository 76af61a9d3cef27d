//! RTC_A: two prescalers that feed a 32-bit counter or a calendar.
//!
//! The crystal is exact here, so the trim in RTCCTL2 is kept and has no effect.
//!
//! RTCRDY is taken to be low for the last 128 periods of ACLK in each second. The details are from memory
//! of TI's guide, and unconfirmed.

use std::ops::Range;

use super::clock_pins::ClockPin;
use super::{Lanes, Write, first_flag, vector_value};
use crate::Effect;
use crate::board::pins::Pin;
use crate::msp430::system::{Reset, Schedule, Source, System};
use crate::peripheral::Peripheral;
use crate::peripheral::calendar::{self, Calendar};
use crate::time::Time;

// Offsets from the base.
pub const CONTROL: u16 = 0x00;
pub const CALIBRATION: u16 = 0x02;
const PRESCALER_0: u16 = 0x08;
const PRESCALER_1: u16 = 0x0A;
pub const PRESCALER_COUNTS: u16 = 0x0C;
pub const VECTOR: u16 = 0x0E;
pub const TIME: u16 = 0x10;
pub const ALARM: u16 = 0x18;
const END: u16 = 0x1C;

// RTCCTL01. Each flag's enable lies four bits up.
const READY_FLAG: u16 = 0x0001;
const ALARM_FLAG: u16 = 0x0002;
const EVENT_FLAG: u16 = 0x0004;
const READY: u16 = 0x1000;
pub const CALENDAR_MODE: u16 = 0x2000;
pub const HOLD: u16 = 0x4000;
const BCD: u16 = 0x8000;
// RTCPSxCTL.
const PRESCALER_FLAG: u16 = 0x0001;
const PRESCALER_ENABLE: u16 = 0x0002;
const PRESCALER_HOLD: u16 = 0x0100;

/// The stage after the two prescalers: the counter, or the calendar's seconds.
const COUNTER: usize = 2;
/// RTCRDY is low for this many periods of ACLK before each second.
const UNSAFE_TICKS: u128 = 128;

#[derive(Clone, Copy)]
pub struct Layout {
    pub base: u16,
    pub vector: u16,
    /// RTCCLK.
    pub output: Pin,
    /// The two clocks that its stages can choose. The calendar takes the first.
    pub sources: [Source; 2],
}

#[derive(Clone, Copy)]
enum Feed {
    Held,
    Clock(Source),
    /// The prescaler before this stage.
    Previous,
}

#[derive(Clone, Copy)]
struct Prescaler {
    control: u16,
    count: u8,
}

impl Prescaler {
    /// Counts from one interrupt to the next.
    fn interval(self) -> u128 {
        2 << ((self.control >> 2) & 7)
    }

    /// How many multiples of `period` it passes in so many counts.
    fn passes(self, period: u128, counts: u128) -> u128 {
        (u128::from(self.count) % period + counts) / period
    }

    /// Counts until it has passed so many multiples of `period`.
    fn counts_for(self, period: u128, passes: u128) -> u128 {
        passes * period - u128::from(self.count) % period
    }
}

pub struct Rtc {
    layout: Layout,
    control: u16,
    calibration: u16,
    prescalers: [Prescaler; 2],
    /// In counter mode its first four bytes are the count.
    calendar: Calendar,
    alarm: [u8; 4],
    counted_to: Time,
    output: ClockPin,
}

impl Rtc {
    pub fn new(layout: Layout) -> Self {
        Self {
            layout,
            control: HOLD,
            calibration: 0,
            prescalers: [Prescaler { control: PRESCALER_HOLD, count: 0 }; 2],
            calendar: Calendar::default(),
            alarm: [0; 4],
            counted_to: 0,
            output: ClockPin::new(layout.output),
        }
    }

    fn is_calendar(&self) -> bool {
        self.control & CALENDAR_MODE != 0
    }

    fn feed(&self, stage: usize) -> Feed {
        let is_held = self.control & HOLD != 0;
        let (is_held, choice) = match stage {
            _ if self.is_calendar() => (is_held, if stage == 0 { 0 } else { 2 }),
            COUNTER => (is_held, (self.control >> 10) & 3),
            _ => {
                let control = self.prescalers[stage].control;
                (control & PRESCALER_HOLD != 0, (control >> 14) & if stage == 0 { 1 } else { 3 })
            }
        };
        match choice {
            _ if is_held => Feed::Held,
            0 | 1 => Feed::Clock(self.layout.sources[usize::from(choice)]),
            _ => Feed::Previous,
        }
    }

    /// What a prescaler divides by for the next stage.
    fn divisor(&self, stage: usize) -> u128 {
        if self.is_calendar() {
            [256, 128][stage]
        } else {
            2 << ((self.prescalers[stage].control >> 11) & 7)
        }
    }

    /// The clock behind a stage, and its ticks until the stage has made so many counts.
    fn ticks_for(&self, stage: usize, counts: u128) -> Option<(Source, u128)> {
        match self.feed(stage) {
            Feed::Held => None,
            Feed::Clock(source) => Some((source, counts)),
            Feed::Previous => {
                let counts = self.prescalers[stage - 1].counts_for(self.divisor(stage - 1), counts);
                self.ticks_for(stage - 1, counts)
            }
        }
    }

    fn event_choice(&self) -> u16 {
        (self.control >> 8) & 3
    }

    fn count(&self) -> u128 {
        (u64::from_le_bytes(self.calendar.bytes) as u32).into()
    }

    /// Counts until the counter's lowest 8, 16, 24 or 32 bits overflow.
    fn counts_to_overflow(&self) -> u128 {
        let period = 1 << (8 * (self.event_choice() + 1));
        period - self.count() % period
    }

    fn count_by(&mut self, counts: u128) {
        if !self.is_calendar() {
            if counts >= self.counts_to_overflow() {
                self.control |= EVENT_FLAG;
            }
            let count = (self.count() + counts) as u32;
            return self.calendar.bytes[..4].copy_from_slice(&count.to_le_bytes());
        }
        for _ in 0..counts {
            self.control |= READY_FLAG;
            if self.calendar.tick() {
                if self.calendar.is_event(self.event_choice()) {
                    self.control |= EVENT_FLAG;
                }
                if self.calendar.matches(self.alarm) {
                    self.control |= ALARM_FLAG;
                }
            }
        }
    }

    fn is_ready(&self) -> bool {
        self.is_calendar()
            && self.ticks_for(COUNTER, 1).is_none_or(|(_, ticks)| ticks > UNSAFE_TICKS)
    }

    /// The enabled flags, in the order of RTCIV.
    fn pending(&self) -> u16 {
        let own = |flag: u16| self.control & (self.control >> 4) & flag != 0;
        let [first, second] =
            self.prescalers.map(|each| each.control & (each.control >> 1) & PRESCALER_FLAG != 0);
        let sources = [own(READY_FLAG), own(EVENT_FLAG), own(ALARM_FLAG), first, second];
        (0..).zip(sources).map(|(bit, is_pending)| u16::from(is_pending) << bit).sum()
    }

    fn clear_first_flag(&mut self) {
        match first_flag(self.pending()) {
            0x01 => self.control &= !READY_FLAG,
            0x02 => self.control &= !EVENT_FLAG,
            0x04 => self.control &= !ALARM_FLAG,
            0x08 => self.prescalers[0].control &= !PRESCALER_FLAG,
            0x10 => self.prescalers[1].control &= !PRESCALER_FLAG,
            _ => {}
        }
    }

    /// A change of mode, or of a calendar's format, clears the time.
    fn write_control(&mut self, value: u16) {
        let changed = std::mem::replace(&mut self.control, value & !READY) ^ value;
        if changed & CALENDAR_MODE != 0 {
            self.calendar = Calendar::default();
            self.prescalers.iter_mut().for_each(|prescaler| prescaler.count = 0);
        }
        if self.is_calendar() && changed & (CALENDAR_MODE | BCD) != 0 {
            self.calendar = Calendar::cleared(value & BCD != 0);
        }
    }
}

fn word_at(bytes: &[u8], offset: u16) -> u16 {
    u16::from_le_bytes([bytes[usize::from(offset)], bytes[usize::from(offset) + 1]])
}

fn set_word_at(bytes: &mut [u8], offset: u16, value: u16) {
    bytes[usize::from(offset)..][..2].copy_from_slice(&value.to_le_bytes());
}

impl Peripheral<System> for Rtc {
    fn addresses(&self) -> Vec<Range<u16>> {
        let base = self.layout.base;
        vec![base..base + CALIBRATION + 2, base + PRESCALER_0..base + END]
    }

    fn waits_for_use(&self) -> bool {
        true
    }

    fn peek(&self, address: u16, _: &System) -> u16 {
        match address - self.layout.base {
            CONTROL => self.control | if self.is_ready() { READY } else { 0 },
            CALIBRATION => self.calibration,
            PRESCALER_0 => self.prescalers[0].control,
            PRESCALER_1 => self.prescalers[1].control,
            PRESCALER_COUNTS => u16::from_le_bytes(self.prescalers.map(|each| each.count)),
            VECTOR => vector_value(self.pending()),
            offset @ ALARM.. => word_at(&self.alarm, offset - ALARM),
            offset => word_at(&self.calendar.bytes, offset - TIME),
        }
    }

    fn read(&mut self, address: u16, lanes: Lanes, system: &mut System) -> u16 {
        let value = self.peek(address, system);
        if address == self.layout.base + VECTOR && lanes.has_low() {
            self.clear_first_flag();
            system.board.attention = true;
        }
        value
    }

    fn write(&mut self, address: u16, write: Write, system: &mut System) {
        let value = write.merge(self.peek(address, system));
        match address - self.layout.base {
            CONTROL => self.write_control(value),
            CALIBRATION => self.calibration = value,
            PRESCALER_0 => self.prescalers[0].control = value,
            PRESCALER_1 => self.prescalers[1].control = value,
            PRESCALER_COUNTS => {
                [self.prescalers[0].count, self.prescalers[1].count] = value.to_le_bytes();
            }
            VECTOR => self.clear_first_flag(),
            offset @ ALARM.. => set_word_at(&mut self.alarm, offset - ALARM, value),
            offset => set_word_at(&mut self.calendar.bytes, offset - TIME, value),
        }
    }

    fn reset(&mut self, reset: Reset, _: &mut System) {
        if reset.is_por() {
            *self = Self::new(self.layout);
        }
    }

    fn advance(&mut self, system: &mut System) {
        let since = std::mem::replace(&mut self.counted_to, system.now);
        let mut carried = 0;
        for stage in 0..=COUNTER {
            let counts = match self.feed(stage) {
                Feed::Held => 0,
                Feed::Clock(source) => {
                    system.clock(source).map_or(0, |clock| clock.ticks_between(since, system.now))
                }
                Feed::Previous => carried,
            };
            if stage == COUNTER {
                self.count_by(counts);
            } else {
                carried = self.prescalers[stage].passes(self.divisor(stage), counts);
                let prescaler = &mut self.prescalers[stage];
                if prescaler.passes(prescaler.interval(), counts) > 0 {
                    prescaler.control |= PRESCALER_FLAG;
                }
                prescaler.count = prescaler.count.wrapping_add(counts as u8);
            }
        }
        self.output.advance(system);
    }

    fn drive(&mut self, system: &mut System) {
        // RTCCALFx: nothing, 512 Hz, 256 Hz or 1 Hz.
        let divisor = [None, Some(64), Some(128), Some(32_768)]
            [usize::from(self.calibration >> 8) & 3]
            .filter(|_| self.control & (CALENDAR_MODE | HOLD) == CALENDAR_MODE);
        let clock = system.clock(self.layout.sources[0]);
        self.output.drive(|| Some(clock?.divided(divisor?)), system);
    }

    fn schedule(&self, system: &System, schedule: &mut Schedule) {
        if self.pending() != 0 {
            schedule.interrupt(self.layout.vector);
        }
        self.output.schedule(system, schedule);
        for (source, _) in (0..=COUNTER).filter_map(|stage| self.ticks_for(stage, 1)) {
            schedule.need(source);
        }
        let mut expect = |stage, counts, effect| {
            let Some((source, ticks)) = self.ticks_for(stage, counts) else { return };
            if let Some(clock) = system.clock(source) {
                schedule.agenda.add(clock.tick_after(self.counted_to, ticks), effect);
            }
        };
        for (stage, prescaler) in self.prescalers.into_iter().enumerate() {
            if prescaler.control & (PRESCALER_ENABLE | PRESCALER_FLAG) == PRESCALER_ENABLE {
                expect(stage, prescaler.counts_for(prescaler.interval(), 1), Effect::Interrupt);
            }
        }
        let awaits = |flag: u16| (self.control >> 4) & !self.control & flag != 0;
        if self.is_calendar() {
            if awaits(READY_FLAG) {
                expect(COUNTER, 1, Effect::Interrupt);
            }
            // Alarms and events fall on whole minutes, so each one is looked at.
            let wakes = awaits(EVENT_FLAG) || (awaits(ALARM_FLAG) && calendar::is_set(self.alarm));
            let effect = if wakes { Effect::Interrupt } else { Effect::Internal };
            expect(COUNTER, self.calendar.seconds_to_next_minute().into(), effect);
        } else if awaits(EVENT_FLAG) {
            expect(COUNTER, self.counts_to_overflow(), Effect::Interrupt);
        }
    }
}
