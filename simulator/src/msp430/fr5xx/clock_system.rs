//! The clock system: the trimmed DCO, LFXT, HFXT, VLO and MODOSC, at their typical frequencies.
//!
//! LFXT starts in 0.8 or 1 s and HFXT in 0.6 or 1.6 ms, and MODOSC stands in until then. Left out:
//! tolerance, and a crystal's restart after LPM0 to LPM4.

use std::ops::Range;

use super::key::{Key, READ_BACK};
use crate::board::crystal::{Crystals, Oscillator};
use crate::board::pins::Pin;
use crate::msp430::peripherals::Write;
use crate::msp430::peripherals::clock_pins::{ClockPins, Output};
use crate::msp430::peripherals::sys::OSCILLATOR_FAULT;
use crate::msp430::system::{Clocks, MODOSC_HZ, Reset, Schedule, Source, System};
use crate::peripheral::Peripheral;
use crate::time::{Clock, MICROSECOND, MILLISECOND, Time};

const BASE: u16 = 0x160;
const RESET_VALUES: [u16; 7] = [READ_BACK, 0x000C, 0x0033, 0x0033, 0xCDC9, 0x00C0, 0x0007];

const VLO_HZ: f64 = 9_400.0;
/// By DCORSEL and DCOFSEL.
const DCO_MHZ: [[f64; 8]; 2] = [
    [1.0, 8.0 / 3.0, 3.5, 4.0, 16.0 / 3.0, 7.0, 8.0, 8.0],
    [1.0, 16.0 / 3.0, 7.0, 8.0, 16.0, 21.0, 24.0, 24.0],
];

// Where each clock's fields lie in CSCTL2 and CSCTL3.
const MCLK: u16 = 0;
const SMCLK: u16 = 4;
const ACLK: u16 = 8;
// CSCTL4.
const SMCLK_OFF: u16 = 0x0002;
const VLO_OFF: u16 = 0x0008;
// CSCTL6.
const ACLK_ON_REQUEST: u16 = 0x1;
const SMCLK_ON_REQUEST: u16 = 0x4;

// The crystals. HFXT's bits lie eight above LFXT's in CSCTL4, and one above in CSCTL5.
const LFXT: usize = 0;
const HFXT: usize = 1;
const OFF: u16 = 0x01;
const BYPASS: u16 = 0x10;
const STATES: [[&str; 4]; 2] = [
    ["lfxt_drive0", "lfxt_drive1", "lfxt_drive2", "lfxt_drive3"],
    ["hfxt_drive0", "hfxt_drive1", "hfxt_drive2", "hfxt_drive3"],
];

#[derive(Clone, Copy, PartialEq)]
enum Choice {
    Crystal(usize),
    Vlo,
    SlowModosc,
    Dco,
    Modosc,
}

pub struct ClockSystem {
    crystals: Crystals,
    /// LFXIN and HFXIN.
    crystal_pins: [Pin; 2],
    oscillators: [Oscillator; 2],
    pins: ClockPins,
    key: Key,
    registers: [u16; 7],
}

impl ClockSystem {
    pub fn new(crystal_pins: [Pin; 2], outputs: &[(Output, Pin)], crystals: Crystals) -> Self {
        Self {
            crystals,
            crystal_pins,
            oscillators: [Oscillator::OFF; 2],
            pins: ClockPins::new(outputs),
            key: Key::default(),
            registers: RESET_VALUES,
        }
    }

    fn dco(&self) -> Clock {
        let setting = usize::from(self.registers[1]);
        Clock::from_hz(DCO_MHZ[setting >> 6 & 1][setting >> 1 & 7] * 1e6)
    }

    fn choice(&self, clock: u16) -> Choice {
        match self.registers[2] >> clock & 7 {
            0 => Choice::Crystal(LFXT),
            1 => Choice::Vlo,
            2 => Choice::SlowModosc,
            _ if clock == ACLK => Choice::SlowModosc,
            3 => Choice::Dco,
            4 => Choice::Modosc,
            _ => Choice::Crystal(HFXT),
        }
    }

    /// MODOSC stands in for a crystal until its fault flag is cleared.
    fn source(&self, clock: u16) -> Choice {
        match self.choice(clock) {
            Choice::Crystal(which) if self.registers[5] >> which & 1 != 0 => {
                [Choice::SlowModosc, Choice::Modosc][which]
            }
            choice => choice,
        }
    }

    fn output(&self, clock: u16, system: &System) -> Clock {
        let source = match self.source(clock) {
            Choice::Crystal(which) => self.oscillators[which].clock(system.now),
            Choice::Vlo => Some(Clock::from_hz(VLO_HZ)),
            Choice::SlowModosc => system.clock(Source::SlowModosc),
            Choice::Dco => Some(self.dco()),
            Choice::Modosc => Some(Clock::from_hz(MODOSC_HZ)),
        };
        let divider = 1 << (self.registers[3] >> clock & 7).min(5);
        source.expect("a crystal that does not swing has its fault flag set").divided(divider)
    }

    fn crystal_has(&self, which: usize, bit: u16) -> bool {
        self.registers[4] >> (8 * which) & bit != 0
    }

    fn drive_setting(&self, which: usize) -> usize {
        usize::from(self.registers[4] >> (8 * which + 6)) & 3
    }

    /// The data sheet gives the times of the least and the greatest drive.
    fn start_up_time(&self, which: usize) -> Time {
        match (which, self.drive_setting(which)) {
            _ if self.crystal_has(which, BYPASS) => 0,
            (LFXT, 0) => 800 * MILLISECOND,
            (LFXT, _) => 1000 * MILLISECOND,
            (_, 3) => 600 * MICROSECOND,
            _ => 1600 * MICROSECOND,
        }
    }

    fn drive_crystal(&mut self, which: usize, system: &mut System) {
        let is_wanted = !self.crystal_has(which, OFF)
            || (which == LFXT && system.needs_watch_crystal)
            || [MCLK, SMCLK, ACLK]
                .map(|clock| self.choice(clock))
                .contains(&Choice::Crystal(which));
        let is_on = is_wanted && system.is_selected(self.crystal_pins[which]);
        if is_on && which == HFXT && self.crystals.fast_is_unknown() {
            system.unknown_crystal = Some("HFXT");
        }
        let crystal = [self.crystals.watch(), self.crystals.fast][which].filter(|_| is_on);
        let start_up_time = self.start_up_time(which);
        self.oscillators[which].follow(crystal, start_up_time, system.now);
        if is_wanted && self.oscillators[which].clock(system.now).is_none() {
            self.registers[5] |= 1 << which;
        }
    }

    /// What an oscillator is called while it draws current. The modes' currents hold the DCO's.
    fn state(&self, oscillator: Choice) -> Option<&'static str> {
        match oscillator {
            Choice::Crystal(which) => {
                let swings = self.oscillators[which].is_on() && !self.crystal_has(which, BYPASS);
                swings.then(|| STATES[which][self.drive_setting(which)])
            }
            Choice::Vlo => Some("vlo"),
            Choice::SlowModosc | Choice::Modosc => Some("modosc"),
            Choice::Dco => None,
        }
    }

    fn stops_smclk(&self, system: &System) -> bool {
        system.stops_smclk() || self.registers[4] & SMCLK_OFF != 0
    }
}

impl Peripheral<System> for ClockSystem {
    fn addresses(&self) -> Vec<Range<u16>> {
        std::iter::once(BASE..BASE + 2 * RESET_VALUES.len() as u16).collect()
    }

    fn peek(&self, address: u16, _: &System) -> u16 {
        self.registers[usize::from(address - BASE) / 2]
    }

    fn write(&mut self, address: u16, write: Write, system: &mut System) {
        if self.key.guard(address == BASE, write, Reset::ClockKey, system) && address != BASE {
            let register = &mut self.registers[usize::from(address - BASE) / 2];
            *register = write.merge(*register);
        }
    }

    fn reset(&mut self, reset: Reset, system: &mut System) {
        (self.key, self.registers) = (Key::default(), RESET_VALUES);
        self.oscillators[HFXT] = Oscillator::OFF;
        if reset != Reset::WakeUp || !system.keeps_time {
            self.oscillators[LFXT] = Oscillator::OFF;
        }
    }

    fn advance(&mut self, system: &mut System) {
        self.pins.advance(system);
    }

    fn drive(&mut self, system: &mut System) {
        system.unknown_crystal = None;
        self.drive_crystal(LFXT, system);
        self.drive_crystal(HFXT, system);
        if self.registers[5] & 3 != 0 {
            system.sfr_flags |= OSCILLATOR_FAULT;
        }
        let runs =
            |is_stopped: bool, on_request: u16| !is_stopped || self.registers[6] & on_request != 0;
        system.clocks = Clocks {
            mclk: self.output(MCLK, system),
            smclk: runs(self.stops_smclk(system), SMCLK_ON_REQUEST)
                .then(|| self.output(SMCLK, system)),
            aclk: runs(system.stops_aclk(), ACLK_ON_REQUEST).then(|| self.output(ACLK, system)),
            vlo: Some(Clock::from_hz(VLO_HZ)),
        };
        system.watch_crystal = self.oscillators[LFXT].clock(system.now);
        system.watch_crystal_starts = self.oscillators[LFXT].ready_at();
        self.pins.drive(1, system);

        let (dco_period, tenth) = (self.dco().period(), MICROSECOND / 10);
        let (light, deep) = (4 * tenth + 3 * dco_period / 2, 66 * tenth + 2 * dco_period);
        system.dco_hz = self.dco().hz().round() as u32;
        system.wake_up_times = [light, 6 * MICROSECOND, 6 * MICROSECOND, deep, deep];
    }

    fn schedule(&self, system: &System, schedule: &mut Schedule) {
        self.pins.schedule(system, schedule);
        let mut name_if = |is_on: bool, oscillator| {
            if let Some(state) = self.state(oscillator).filter(|_| is_on) {
                schedule.states.insert(state);
            }
        };
        let (is_awake, has_aclk) = (!system.stops_cpu(), !system.stops_aclk());
        name_if(has_aclk && !self.crystal_has(LFXT, OFF), Choice::Crystal(LFXT));
        name_if(!system.stops_smclk() && !self.crystal_has(HFXT, OFF), Choice::Crystal(HFXT));
        name_if(has_aclk && self.registers[4] & VLO_OFF == 0, Choice::Vlo);
        for (clock, runs) in [(MCLK, is_awake), (SMCLK, !self.stops_smclk(system))] {
            name_if(runs, self.choice(clock));
            name_if(runs, self.source(clock));
        }
        // MODOSC stands in for ACLK's crystal only while a peripheral asks for that clock.
        name_if(has_aclk, self.choice(ACLK));
        let may_run = |source| source == Source::WatchCrystal || system.clock(source).is_some();
        for (source, oscillator) in [
            (Source::Aclk, self.source(ACLK)),
            (Source::Smclk, self.source(SMCLK)),
            (Source::Vlo, Choice::Vlo),
            (Source::SlowModosc, Choice::Modosc),
            (Source::WatchCrystal, Choice::Crystal(LFXT)),
        ] {
            if let Some(state) = self.state(oscillator).filter(|_| may_run(source)) {
                schedule.name_if_needed(source, state);
            }
        }
    }
}
