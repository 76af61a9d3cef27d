//! The unified clock system: the DCO with its FLL, XT1, XT2, REFO, VLO and the clocks' pins.
//!
//! Oscillators run at their typical frequencies, without jitter. The FLL moves the DCO by one
//! modulation step in each reference period, shown here one tap (32 steps) at a time.
//!
//! A watch crystal on XT1 starts in 0.5 s, or 1 s below full drive, unless the board has none. A fast
//! crystal on XT1 or XT2 starts in 0.3 or 0.5 ms. Each of the DCO's ranges is the geometric middle of what
//! sibling chips' data sheets give. Left out: drift, tolerance, and a fast crystal's restart after sleep.
//! Unconfirmed: the watch crystal's start-up time, the VLO's 9.4 kHz and the highest DCO range.

use std::ops::Range;

use super::Write;
use super::clock_pins::{ClockPins, Output};
use super::sys::OSCILLATOR_FAULT;
use crate::Effect;
use crate::board::crystal::{Crystals, Oscillator, WATCH_HZ};
use crate::board::pins::Pin;
use crate::msp430::system::{Clocks, Reset, Schedule, Source, System};
use crate::peripheral::Peripheral;
use crate::time::{Clock, MICROSECOND, MILLISECOND, NEVER, Time};

const BASE: u16 = 0x160;
const RESET_VALUES: [u16; 9] = [0, 0x0020, 0x101F, 0, 0x0044, 0, 0xC1CD, 0x0403, 0x0707];

const VLO_HZ: f64 = 9_400.0;
/// For each DCORSEL, the least and greatest frequency of tap 0 and of tap 31, in MHz.
const DCO_RANGES: [[[f64; 2]; 2]; 8] = [
    [[0.07, 0.20], [0.70, 1.70]],
    [[0.15, 0.36], [1.47, 3.45]],
    [[0.32, 0.75], [3.17, 7.38]],
    [[0.64, 1.51], [6.07, 14.0]],
    [[1.3, 3.2], [12.3, 28.2]],
    [[2.5, 6.0], [23.7, 54.1]],
    [[4.6, 10.7], [39.0, 88.0]],
    [[8.5, 19.6], [60.0, 135.0]],
];
const STEPS_PER_TAP: u16 = 32;
const LAST_POSITION: u16 = 31 * STEPS_PER_TAP;

// UCSCTL6.
const XT1_OFF: u16 = 0x0001;
const SMCLK_OFF: u16 = 0x0002;
const XT1_BYPASS: u16 = 0x0010;
const XT1_FAST: u16 = 0x0020;
const XT2_OFF: u16 = 0x0100;
const XT2_BYPASS: u16 = 0x1000;
// UCSCTL7.
const DCO_FAULT: u16 = 0x1;
const XT1_FAULT: u16 = 0x2;
const XT1_FAST_FAULT: u16 = 0x4;
const XT2_FAULT: u16 = 0x8;
const FAULTS: u16 = 0xF;
// UCSCTL8.
const ACLK_ON_REQUEST: u16 = 0x1;
const SMCLK_ON_REQUEST: u16 = 0x4;

// Where each clock's fields lie in UCSCTL4 and UCSCTL5.
const MCLK: u16 = 0;
const SMCLK: u16 = 4;
const ACLK: u16 = 8;
const ACLK_ON_PINS: u16 = 12;

const XT1: usize = 0;
const XT2: usize = 1;
/// By the drive setting, what a high-frequency oscillator's state is called.
const STATES: [[&str; 4]; 2] = [
    ["xt1_drive0", "xt1_drive1", "xt1_drive2", "xt1_drive3"],
    ["xt2_drive0", "xt2_drive1", "xt2_drive2", "xt2_drive3"],
];

pub struct Layout {
    /// XIN and XT2IN.
    pub crystal_pins: [Pin; 2],
    pub outputs: &'static [(Output, Pin)],
}

/// Where the FLL is taking the DCO.
#[derive(Clone, Copy)]
struct Goal {
    position: u16,
    hz: f64,
    reference: Clock,
}

pub struct Ucs {
    crystals: Crystals,
    crystal_pins: [Pin; 2],
    oscillators: [Oscillator; 2],
    /// What XT1 and XT2 deliver: nothing until they have started and their faults are cleared.
    crystal_clocks: [Option<Clock>; 2],
    pins: ClockPins,
    registers: [u16; 9],
    /// The DCO's tap and modulation as one number.
    position: u16,
    dco: Clock,
    goal: Goal,
    next_move: Time,
}

impl Ucs {
    pub fn new(layout: Layout, crystals: Crystals) -> Self {
        let clock = Clock::from_hz(WATCH_HZ);
        let goal = Goal { position: 0, hz: WATCH_HZ, reference: clock };
        let mut ucs = Self {
            crystals,
            crystal_pins: layout.crystal_pins,
            oscillators: [Oscillator::OFF; 2],
            crystal_clocks: [None; 2],
            pins: ClockPins::new(layout.outputs),
            registers: RESET_VALUES,
            position: 0,
            dco: clock,
            goal,
            next_move: NEVER,
        };
        ucs.restore_defaults();
        ucs
    }

    /// The chip comes out of reset with its FLL locked.
    fn restore_defaults(&mut self) {
        (self.registers, self.next_move) = (RESET_VALUES, NEVER);
        (self.oscillators, self.crystal_clocks) = ([Oscillator::OFF; 2], [None; 2]);
        self.aim();
        (self.position, self.dco) = (self.goal.position, Clock::from_hz(self.goal.hz));
    }

    fn field(&self, register: usize, lowest_bit: u16) -> u16 {
        (self.registers[register] >> lowest_bit) & 7
    }

    fn power_of_two(&self, register: usize, lowest_bit: u16) -> u32 {
        1 << self.field(register, lowest_bit).min(5)
    }

    /// The frequencies of tap 0 and tap 31 on a typical chip: the geometric middle of TI's limits.
    fn dco_ends(&self) -> [f64; 2] {
        DCO_RANGES[usize::from(self.field(1, 4))]
            .map(|[least, greatest]| (least * greatest).sqrt() * 1e6)
    }

    fn hz_at(&self, position: u16) -> f64 {
        let [first, last] = self.dco_ends();
        first
            * (last / first).powf(f64::from(position.min(LAST_POSITION)) / f64::from(LAST_POSITION))
    }

    fn aim(&mut self) {
        // REFO stands in for a crystal that has failed.
        let reference = self
            .fll_crystal()
            .and_then(|which| self.crystal_clocks[which])
            .unwrap_or(Clock::from_hz(WATCH_HZ))
            .divided([1, 2, 4, 8, 12, 16, 16, 16][usize::from(self.field(3, 0))]);
        let multiplier =
            f64::from((self.registers[2] & 0x3FF).max(1) + 1) * f64::from(self.power_of_two(2, 12));
        let [first, last] = self.dco_ends();
        let hz = (reference.hz() * multiplier).clamp(first, last);
        let position =
            ((hz / first).ln() / (last / first).ln() * f64::from(LAST_POSITION)).round() as u16;
        self.goal = Goal { position, hz, reference };
    }

    fn next_steps(&self) -> u16 {
        self.position.abs_diff(self.goal.position).min(STEPS_PER_TAP)
    }

    fn plan_move(&mut self, from: Time) {
        let is_locked = self.dco.hz() == self.goal.hz;
        self.next_move = if is_locked {
            NEVER
        } else {
            self.goal.reference.tick_after(from, self.next_steps().max(1).into())
        };
    }

    fn has(&self, bits: u16) -> bool {
        self.registers[6] & bits != 0
    }

    /// The crystal that a clock is taken from.
    fn crystal_of(&self, clock: u16) -> Option<usize> {
        match self.field(4, clock) {
            0 => Some(XT1),
            5.. => Some(XT2),
            _ => None,
        }
    }

    fn fll_crystal(&self) -> Option<usize> {
        match self.field(3, 4) {
            0 | 1 => Some(XT1),
            5.. => Some(XT2),
            _ => None,
        }
    }

    fn is_wanted(&self, which: usize) -> bool {
        !self.has([XT1_OFF, XT2_OFF][which])
            || self.fll_crystal() == Some(which)
            || [MCLK, SMCLK, ACLK].into_iter().any(|clock| self.crystal_of(clock) == Some(which))
    }

    fn is_fast(&self, which: usize) -> bool {
        which == XT2 || self.has(XT1_FAST)
    }

    fn is_bypassed(&self, which: usize) -> bool {
        self.has([XT1_BYPASS, XT2_BYPASS][which])
    }

    fn drive_setting(&self, which: usize) -> usize {
        usize::from(self.registers[6] >> [6, 14][which]) & 3
    }

    fn start_up_time(&self, which: usize) -> Time {
        match (self.is_fast(which), self.drive_setting(which)) {
            _ if self.is_bypassed(which) => 0,
            (true, 0 | 1) => 500 * MICROSECOND,
            (true, _) => 300 * MICROSECOND,
            (false, 3) => 500 * MILLISECOND,
            (false, _) => 1000 * MILLISECOND,
        }
    }

    /// Whether a high-frequency oscillator swings, in the mode that the chip is in.
    fn draws_current(&self, which: usize, system: &System) -> bool {
        let feeds =
            |clock: u16, is_stopped: bool| !is_stopped && self.crystal_of(clock) == Some(which);
        let is_needed = (!self.has([XT1_OFF, XT2_OFF][which]) && !system.stops_aclk())
            || (self.fll_crystal() == Some(which) && !system.stops_fll())
            || feeds(MCLK, system.stops_cpu())
            || feeds(SMCLK, system.stops_smclk())
            || feeds(ACLK, system.stops_aclk());
        self.is_fast(which) && !self.is_bypassed(which) && is_needed
    }

    /// Whether this choice of a source means REFO: by name, or in place of a failed watch crystal.
    fn is_refo(&self, choice: u16) -> bool {
        choice == 2 || (choice == 0 && !self.is_fast(XT1) && self.crystal_clocks[XT1].is_none())
    }

    fn schedule_refo(&self, system: &System, schedule: &mut Schedule) {
        let feeds = |clock: u16| self.is_refo(self.field(4, clock));
        if (self.is_refo(self.field(3, 4)) && !system.stops_fll())
            || (feeds(MCLK) && !system.stops_cpu())
            || (feeds(SMCLK) && !system.stops_smclk())
            || (feeds(ACLK) && !system.stops_aclk())
        {
            schedule.states.insert("refo");
        }
        for (clock, source) in [(SMCLK, Source::Smclk), (ACLK, Source::Aclk)] {
            if feeds(clock) && system.clock(source).is_some() {
                schedule.name_if_needed(source, "refo");
            }
        }
    }

    fn drive_crystals(&mut self, system: &mut System) {
        system.unknown_crystal = None;
        for which in [XT1, XT2] {
            let (is_wanted, is_fast) = (self.is_wanted(which), self.is_fast(which));
            let is_on = is_wanted && system.is_selected(self.crystal_pins[which]);
            if is_on && is_fast && self.crystals.fast_is_unknown() {
                system.unknown_crystal = Some(["XT1", "XT2"][which]);
            }
            let crystal = match (is_on, is_fast) {
                (false, _) => None,
                (true, true) => self.crystals.fast,
                (true, false) => self.crystals.watch(),
            };
            let start_up_time = self.start_up_time(which);
            self.oscillators[which].follow(crystal, start_up_time, system.now);

            let clock = self.oscillators[which].clock(system.now);
            let fault = [if is_fast { XT1_FAST_FAULT } else { XT1_FAULT }, XT2_FAULT][which];
            if is_wanted && clock.is_none() {
                self.registers[7] |= fault;
            }
            let clock = clock.filter(|_| self.registers[7] & fault == 0);
            let before = std::mem::replace(&mut self.crystal_clocks[which], clock);
            if before != clock && self.fll_crystal() == Some(which) {
                self.aim();
                self.next_move = NEVER;
            }
        }
        let tap = self.position / STEPS_PER_TAP;
        if (tap == 0 || tap == 31) && !system.stops_fll() {
            self.registers[7] |= DCO_FAULT;
        }
        if self.registers[7] & FAULTS != 0 {
            system.sfr_flags |= OSCILLATOR_FAULT;
        }
    }

    /// REFO stands in for a watch crystal that has failed, and DCOCLKDIV for a fast one.
    fn output(&self, clock: u16) -> Clock {
        let divided_dco = || self.dco.divided(self.power_of_two(2, 12));
        let source = match self.field(4, clock) {
            0 if self.is_fast(XT1) => self.crystal_clocks[XT1].unwrap_or_else(divided_dco),
            0 | 2 => Clock::from_hz(WATCH_HZ),
            1 => Clock::from_hz(VLO_HZ),
            3 => self.dco,
            4 => divided_dco(),
            _ => self.crystal_clocks[XT2].unwrap_or_else(divided_dco),
        };
        source.divided(self.power_of_two(5, clock))
    }
}

impl Peripheral<System> for Ucs {
    fn addresses(&self) -> Vec<Range<u16>> {
        std::iter::once(BASE..BASE + 2 * RESET_VALUES.len() as u16).collect()
    }

    fn peek(&self, address: u16, _: &System) -> u16 {
        match usize::from(address - BASE) / 2 {
            0 => self.position << 3,
            index => self.registers[index],
        }
    }

    fn write(&mut self, address: u16, write: Write, system: &mut System) {
        let (index, range) = (usize::from(address - BASE) / 2, self.field(1, 4));
        let value = write.merge(self.peek(address, system));
        self.registers[index] = value;
        if index == 0 {
            self.position = (value >> 3) & 0x3FF;
        }
        if index == 0 || range != self.field(1, 4) {
            self.dco = Clock::from_hz(self.hz_at(self.position));
        }
        if index <= 3 {
            self.aim();
            self.next_move = NEVER;
        }
    }

    fn reset(&mut self, _: Reset, _: &mut System) {
        self.restore_defaults();
    }

    fn advance(&mut self, system: &mut System) {
        self.pins.advance(system);
        while self.next_move <= system.now {
            let steps = self.next_steps();
            self.position = if self.goal.position > self.position {
                self.position + steps
            } else {
                self.position - steps
            };
            let is_there = self.position == self.goal.position;
            self.dco =
                Clock::from_hz(if is_there { self.goal.hz } else { self.hz_at(self.position) });
            self.plan_move(self.next_move);
            system.board.attention = true;
        }
    }

    fn drive(&mut self, system: &mut System) {
        self.drive_crystals(system);
        if system.stops_fll() {
            self.next_move = NEVER;
        } else if self.next_move == NEVER {
            self.plan_move(system.now);
        }

        // A peripheral that uses a stopped clock gets it anyway, unless that is switched off.
        let runs =
            |is_stopped: bool, on_request: u16| !is_stopped || self.registers[8] & on_request != 0;
        let smclk_runs =
            runs(system.stops_smclk() || self.registers[6] & SMCLK_OFF != 0, SMCLK_ON_REQUEST);
        system.clocks = Clocks {
            mclk: self.output(MCLK),
            smclk: smclk_runs.then(|| self.output(SMCLK)),
            aclk: runs(system.stops_aclk(), ACLK_ON_REQUEST).then(|| self.output(ACLK)),
            vlo: Some(Clock::from_hz(VLO_HZ)),
        };
        self.pins.drive(self.power_of_two(5, ACLK_ON_PINS), system);
    }

    fn schedule(&self, system: &System, schedule: &mut Schedule) {
        schedule.agenda.add(self.next_move, Effect::Internal);
        self.pins.schedule(system, schedule);
        self.schedule_refo(system, schedule);
        for which in [XT1, XT2] {
            if self.oscillators[which].is_on() && self.draws_current(which, system) {
                schedule.states.insert(STATES[which][self.drive_setting(which)]);
            }
        }
    }
}
