//! The Basic Clock Module+ of the 2xx family.
//!
//! The DCO runs at the data sheets' typical rates and does not drift. With one of the factory's four
//! settings it runs at exactly the calibrated rate. Crystals start at once.
//! A fast crystal may be on LFXT1, or on the F233's XT2.

use std::ops::Range;

use crate::board::crystal::Crystals;
use crate::board::pins::Pin;
use crate::msp430::peripherals::Write;
use crate::msp430::peripherals::clock_pins::{ClockPins, Output};
use crate::msp430::peripherals::sys::OSCILLATOR_FAULT;
use crate::msp430::system::{Clocks, Reset, Schedule, System};
use crate::peripheral::Peripheral;
use crate::time::Clock;

/// Words: BCSCTL3 is the first one's high byte, BCSCTL1 the second's, and CACTL1 the third's.
const OSCILLATORS: u16 = 0x52;
const DCO: u16 = 0x56;
const SELECTION: u16 = 0x58;

/// DCOCTL, and BCSCTL1 to BCSCTL3.
const RESET_VALUES: [u8; 4] = [0x60, 0x87, 0, 0x04];

// BCSCTL1.
const XT2_OFF: u8 = 0x80;
const HIGH_FREQUENCY_MODE: u8 = 0x40;
const RANGE: u8 = 0x0F;
// BCSCTL2.
const SMCLK_FROM_CRYSTAL: u8 = 0x08;
const EXTERNAL_RESISTOR: u8 = 0x01;
// BCSCTL3.
const LFXT1_SOURCE: u8 = 0x30;
const USE_VLO: u8 = 0x20;
const USE_EXTERNAL_CLOCK: u8 = 0x30;
const XT2_EXTERNAL_CLOCK: u8 = 0xC0;
const XT2_FAULT: u8 = 0x02;
const LFXT1_FAULT: u8 = 0x01;

const VLO_HZ: f64 = 12_000.0;

/// Each range's rate at tap 3, and the ratio between neighbouring taps.
const RANGE_MHZ: [f64; 16] =
    [0.12, 0.15, 0.21, 0.3, 0.41, 0.58, 0.8, 1.15, 1.6, 2.3, 3.4, 4.25, 5.8, 7.8, 10.5, 15.25];
const TAP_RATIO: f64 = 1.08;

/// DCOCTL and BCSCTL1 for each of `CALIBRATED_HZ`, as they lie in information segment A.
pub const CALIBRATION: [u8; 8] = [0x74, 0x8F, 0x98, 0x8E, 0x6B, 0x8D, 0xBD, 0x86];
const CALIBRATED_HZ: [f64; 4] = [16e6, 12e6, 8e6, 1e6];

pub struct BasicClock {
    crystals: Crystals,
    has_xt2: bool,
    /// As of the last `drive`.
    xt2_was_on: bool,
    pins: ClockPins,
    dco: u8,
    control_1: u8,
    control_2: u8,
    control_3: u8,
}

impl BasicClock {
    pub fn new(crystals: Crystals, has_xt2: bool, outputs: &[(Output, Pin)]) -> Self {
        let ([dco, control_1, control_2, control_3], pins) =
            (RESET_VALUES, ClockPins::new(outputs));
        Self { crystals, has_xt2, xt2_was_on: false, pins, dco, control_1, control_2, control_3 }
    }

    fn dco_hz(&self) -> f64 {
        let range = self.control_1 & RANGE;
        let is_set = |pair: &[u8]| pair[0] == self.dco && pair[1] & RANGE == range;
        if let Some(index) = CALIBRATION.chunks(2).position(is_set) {
            return CALIBRATED_HZ[index];
        }
        let tap = self.dco >> 5;
        let tap_hz = 1e6 * RANGE_MHZ[usize::from(range)] * TAP_RATIO.powi(i32::from(tap) - 3);
        // The modulator takes this many of every 32 periods from the next tap, if there is one.
        let faster = if tap == 7 { 0.0 } else { f64::from(self.dco & 0x1F) };
        32.0 * tap_hz / (32.0 - faster + faster / TAP_RATIO)
    }

    fn is_fast(&self) -> bool {
        self.control_1 & HIGH_FREQUENCY_MODE != 0
    }

    fn lfxt1(&self) -> Option<Clock> {
        match self.control_3 & LFXT1_SOURCE {
            _ if self.is_fast() => self.crystals.fast,
            0 | USE_EXTERNAL_CLOCK => self.crystals.watch(),
            USE_VLO => Some(Clock::from_hz(VLO_HZ)),
            _ => None,
        }
    }

    fn xt2_is_on(&self) -> bool {
        self.has_xt2 && self.control_1 & XT2_OFF == 0
    }

    fn xt2(&self) -> Option<Clock> {
        self.crystals.fast.filter(|_| self.xt2_is_on())
    }

    fn faults(&self) -> u8 {
        let xt2 = if self.xt2_is_on() && self.xt2().is_none() { XT2_FAULT } else { 0 };
        xt2 | if self.lfxt1().is_none() { LFXT1_FAULT } else { 0 }
    }

    /// Firmware often switches XT2 on in passing, as it sets the DCO's range. It counts on the
    /// crystal only once it takes a clock from it or clears its fault.
    fn unknown_crystal(&self, system: &System) -> Option<&'static str> {
        let needs_xt2 = self.control_2 >> 6 == 2
            || self.control_2 & SMCLK_FROM_CRYSTAL != 0
            || (system.sfr_flags & OSCILLATOR_FAULT == 0 && self.xt2_was_on);
        match self.crystals.fast_is_unknown() {
            true if self.is_fast() => Some("LFXT1"),
            true if self.xt2_is_on() && needs_xt2 => Some("XT2"),
            _ => None,
        }
    }
}

/// The divider whose two bits start at `shift`.
fn divisor(register: u8, shift: u8) -> u32 {
    1 << ((register >> shift) & 3)
}

impl Peripheral<System> for BasicClock {
    fn addresses(&self) -> Vec<Range<u16>> {
        vec![OSCILLATORS..OSCILLATORS + 2, DCO..SELECTION + 2]
    }

    fn peek(&self, address: u16, _: &System) -> u16 {
        u16::from_le_bytes(match address {
            OSCILLATORS => [0, self.control_3 | self.faults()],
            DCO => [self.dco, self.control_1],
            _ => [self.control_2, 0],
        })
    }

    fn write(&mut self, address: u16, write: Write, system: &mut System) {
        let [low, high] = write.merge(self.peek(address, system)).to_le_bytes();
        match address {
            OSCILLATORS => self.control_3 = high & !(XT2_FAULT | LFXT1_FAULT),
            DCO => (self.dco, self.control_1) = (low, high),
            _ => {
                self.control_2 = low;
                if high != 0 {
                    system.board.use_unmodelled("Comparator_A+", "CACTL1");
                }
                if low & EXTERNAL_RESISTOR != 0 {
                    system.board.use_unmodelled("the DCO", "the external resistor");
                }
            }
        }
    }

    fn reset(&mut self, _: Reset, _: &mut System) {
        [self.dco, self.control_1, self.control_2, self.control_3] = RESET_VALUES;
    }

    fn advance(&mut self, system: &mut System) {
        self.pins.advance(system);
    }

    fn drive(&mut self, system: &mut System) {
        let (dco, low) = (Clock::from_hz(self.dco_hz()), self.lfxt1());
        let xt2_or_low = if self.has_xt2 { self.xt2() } else { low };
        // MCLK falls back on the DCO when its crystal fails. SMCLK stops.
        let mclk = [None, None, xt2_or_low, low][usize::from(self.control_2 >> 6)].unwrap_or(dco);
        let smclk = if self.control_2 & SMCLK_FROM_CRYSTAL == 0 { Some(dco) } else { xt2_or_low };
        let smclk = smclk.filter(|_| !system.stops_smclk());
        let aclk = low.filter(|_| !system.stops_aclk());
        system.clocks = Clocks {
            mclk: mclk.divided(divisor(self.control_2, 4)),
            smclk: smclk.map(|clock| clock.divided(divisor(self.control_2, 1))),
            aclk: aclk.map(|clock| clock.divided(divisor(self.control_1, 4))),
            vlo: None,
        };
        self.pins.drive(1, system);
        system.unknown_crystal = self.unknown_crystal(system);
        self.xt2_was_on = self.xt2_is_on();
        if self.faults() != 0 {
            system.sfr_flags |= OSCILLATOR_FAULT;
        }
    }

    fn schedule(&self, system: &System, schedule: &mut Schedule) {
        self.pins.schedule(system, schedule);
        let is_external = self.control_3 & LFXT1_SOURCE == USE_EXTERNAL_CLOCK;
        if self.is_fast() && self.lfxt1().is_some() && !is_external && !system.stops_aclk() {
            schedule.states.insert("xt1");
        }
        let is_external = self.control_3 & XT2_EXTERNAL_CLOCK == XT2_EXTERNAL_CLOCK;
        if self.xt2().is_some() && !is_external {
            schedule.states.insert("xt2");
        }
    }
}
