//! RTC_C: the counter and calendar of RTC_A behind a password, on the watch crystal itself.
//! It has a supply of its own, and so runs on in LPM3.5.
//! Left out: the trims.

use std::ops::Range;

use super::key::{Key, READ_BACK};
use super::power::is_brown_out;
use crate::Effect;
use crate::msp430::peripherals::rtc::{self, Layout, Rtc};
use crate::msp430::peripherals::{Lanes, Write};
use crate::msp430::system::{Reset, Schedule, System};
use crate::peripheral::Peripheral;

// Offsets from the base. The rest are those of RTC_A.
const FLAGS: u16 = 0x00;
const CONTROL: u16 = 0x02;
const OFFSET_TRIM: u16 = 0x04;
const TEMPERATURE_TRIM: u16 = 0x06;
const TO_BCD: u16 = 0x1C;
const TO_BINARY: u16 = 0x1E;

pub struct RtcC {
    base: u16,
    rtc: Rtc,
    key: Key,
    /// The crystal is exact here, so they have no effect.
    trims: [u16; 2],
    converted: [u16; 2],
}

/// The number whose digits in base `to` are those of `value` in base `from`.
fn rebase(value: u16, from: u16, to: u16) -> u16 {
    (0..4).map(|digit| value / from.pow(digit) % from * to.pow(digit)).fold(0, u16::wrapping_add)
}

impl RtcC {
    pub fn new(layout: Layout) -> Self {
        let (rtc, key) = (Rtc::new(layout), Key::default());
        Self { base: layout.base, rtc, key, trims: [0; 2], converted: [0; 2] }
    }

    fn runs(&self, system: &System) -> bool {
        self.rtc.peek(self.base + rtc::CONTROL, system) & rtc::HOLD == 0
    }

    fn schedule_clock(&self, system: &System, schedule: &mut Schedule) {
        self.rtc.schedule(system, schedule);
        if self.runs(system) {
            schedule.states.insert("rtc");
            if system.watch_crystal.is_none() {
                schedule.agenda.add(system.watch_crystal_starts, Effect::Progress);
            }
        }
    }

    fn write_byte(&mut self, offset: u16, value: u8, system: &mut System) {
        self.rtc.write(self.base + (offset & !1), Write::byte(offset.into(), value), system);
    }
}

impl Peripheral<System> for RtcC {
    fn addresses(&self) -> Vec<Range<u16>> {
        std::iter::once(self.base..self.base + TO_BINARY + 2).collect()
    }

    fn waits_for_use(&self) -> bool {
        true
    }

    fn peek(&self, address: u16, system: &System) -> u16 {
        let inner = |offset| self.rtc.peek(self.base + offset, system);
        match address - self.base {
            FLAGS => READ_BACK | inner(rtc::CONTROL) & 0xFF,
            CONTROL => inner(rtc::CONTROL) >> 8 | inner(rtc::CALIBRATION) & 0x0300,
            OFFSET_TRIM => self.trims[0],
            TEMPERATURE_TRIM => self.trims[1],
            // The first value is that of the crystal's failure.
            rtc::VECTOR if inner(rtc::VECTOR) != 0 => inner(rtc::VECTOR) + 2,
            TO_BCD => self.converted[0],
            TO_BINARY => self.converted[1],
            offset => inner(offset),
        }
    }

    fn read(&mut self, address: u16, lanes: Lanes, system: &mut System) -> u16 {
        let value = self.peek(address, system);
        if address == self.base + rtc::VECTOR {
            self.rtc.read(address, lanes, system);
        }
        value
    }

    fn write(&mut self, address: u16, write: Write, system: &mut System) {
        let (offset, value) = (address - self.base, write.merge(self.peek(address, system)));
        let is_guarded = matches!(offset, FLAGS..=OFFSET_TRIM | rtc::PRESCALER_COUNTS)
            || (rtc::TIME..rtc::ALARM).contains(&offset);
        if is_guarded && !self.key.admits(offset == FLAGS, write) {
            return system.board.warn("a write to RTC_C was ignored: it needs RTCKEY in RTCCTL0_H");
        }
        let [low, high] = value.to_le_bytes();
        match offset {
            FLAGS => self.write_byte(rtc::CONTROL, low, system),
            CONTROL => {
                self.write_byte(rtc::CONTROL + 1, low, system);
                self.write_byte(rtc::CALIBRATION + 1, high, system);
            }
            OFFSET_TRIM => self.trims[0] = value,
            TEMPERATURE_TRIM => self.trims[1] = value & 0x80FF,
            TO_BCD => self.converted[0] = rebase(value & 0x0FFF, 10, 16),
            TO_BINARY => self.converted[1] = rebase(value, 16, 10),
            _ => self.rtc.write(address, write, system),
        }
        system.needs_watch_crystal = self.runs(system);
    }

    fn reset(&mut self, reset: Reset, system: &mut System) {
        self.key = Key::default();
        if is_brown_out(reset) && !(reset == Reset::WakeUp && system.keeps_time) {
            self.rtc.reset(reset, system);
            let control = (rtc::HOLD | rtc::CALENDAR_MODE) >> 8;
            self.write_byte(rtc::CONTROL + 1, control as u8, system);
            (self.trims, system.needs_watch_crystal) = ([0; 2], false);
        }
    }

    fn advance(&mut self, system: &mut System) {
        self.rtc.advance(system);
    }

    fn drive(&mut self, system: &mut System) {
        self.rtc.drive(system);
    }

    fn schedule(&self, system: &System, schedule: &mut Schedule) {
        self.schedule_clock(system, schedule);
        if system.shuts_down_from.is_some() && self.runs(system) {
            let mut own = Schedule::new(true);
            self.schedule_clock(system, &mut own);
            schedule.requests.in_shutdown = Some(Box::new(own));
        }
    }
}
