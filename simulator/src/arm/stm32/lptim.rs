//! The low-power timers, which count on in the stop modes: a clock's ticks, or a pin's edges.
//!
//! Unconfirmed: the three ticks of the kernel clock that a start or a new value takes.
//!
//! They have the waveforms, the trigger pin and the time-out. Left out: the encoder, inner triggers and
//! filters.

use std::ops::Range;

use super::counting::{Crossing, Divider, Stopwatch};
use super::modules::Module;
use super::signals::{Mode, Signals};
use super::terminal::{Terminal, terminal};
use crate::Effect;
use crate::arm::system::{Reset, Schedule, System};
use crate::peripheral::{Peripheral, Write};
use crate::time::Clock;

const ISR: u32 = 0x00;
const ICR: u32 = 0x04;
const IER: u32 = 0x08;
const CFGR: u32 = 0x0C;
const CR: u32 = 0x10;
const CMP: u32 = 0x14;
const ARR: u32 = 0x18;
const CNT: u32 = 0x1C;
const OR: u32 = 0x20;

// Flags.
const CMPM: u32 = 1 << 0;
const ARRM: u32 = 1 << 1;
const EXTTRIG: u32 = 1 << 2;
/// CMPOK and ARROK.
const WRITTEN: [u32; 2] = [1 << 3, 1 << 4];

// In CFGR.
const CKSEL: u32 = 1 << 0;
const TRIGSEL: u32 = 7 << 13;
const TRIGEN: u32 = 3 << 17;
const TIMOUT: u32 = 1 << 19;
const WAVE: u32 = 1 << 20;
const WAVPOL: u32 = 1 << 21;
const PRELOAD: u32 = 1 << 22;
const COUNTMODE: u32 = 1 << 23;
const ENC: u32 = 1 << 24;

// In CR.
const ENABLE: u32 = 1 << 0;
const SNGSTRT: u32 = 1 << 1;
const CNTSTRT: u32 = 1 << 2;

const LATENCY: u128 = 3;

pub struct Unit {
    pub module: Module,
    name: &'static str,
    base: u32,
    interrupt: u16,
    exti_line: u32,
    output: Terminal,
    input: Terminal,
    trigger: Terminal,
}

pub const UNITS: &[Unit] = &[
    Unit {
        module: Module::Lptim1,
        name: "LPTIM1",
        base: 0x4000_7C00,
        interrupt: 65,
        exti_line: 32,
        output: terminal!(B 2 1, C 1 1, G 15 1),
        input: terminal!(B 5 1, C 0 1, G 10 1),
        trigger: terminal!(B 6 1, C 3 1, G 12 1),
    },
    Unit {
        module: Module::Lptim2,
        name: "LPTIM2",
        base: 0x4000_9400,
        interrupt: 66,
        exti_line: 33,
        output: terminal!(A 4 14, A 8 14, D 13 14),
        input: terminal!(B 1 14, C 0 14, D 12 14),
        trigger: terminal!(A 5 14, C 3 14, D 11 14),
    },
];

/// The counter, in steps of the prescaler's output.
#[derive(Clone, Copy, Default)]
struct Tally {
    is_counting: bool,
    is_single: bool,
    count: u16,
    compare: u16,
    top: u16,
    /// CMP and ARR as they were written. They take effect by the end of the period.
    written: [u16; 2],
    /// A single run has ended, after which a set-once output stays set.
    has_ended: bool,
}

impl Tally {
    /// The steps to the next count at which a flag or the output may change.
    fn steps_to_stop(&self) -> u128 {
        let ahead = |count: u16| u128::from(count.wrapping_sub(self.count).wrapping_sub(1)) + 1;
        let stops = [self.compare, self.compare.wrapping_add(1), self.top, 0];
        if self.count == self.top {
            1
        } else {
            stops.map(ahead).into_iter().fold(1 << 16, u128::min)
        }
    }

    /// Returns the flags that these steps raise.
    fn run(&mut self, mut steps: u128) -> u32 {
        let mut flags = 0;
        while self.is_counting && steps != 0 {
            let jump = self.steps_to_stop().min(steps);
            steps -= jump;
            if self.count == self.top {
                [self.compare, self.top] = self.written;
                (self.count, self.is_counting) = (0, !self.is_single);
                self.has_ended |= self.is_single;
                // One period raises every flag that more of them would.
                let period = u128::from(self.top) + 1;
                steps = steps.min(period + steps % period);
            } else {
                self.count = self.count.wrapping_add(jump as u16);
            }
            flags |= if self.count == self.compare && self.is_counting { CMPM } else { 0 };
            flags |= if self.count == self.top { ARRM } else { 0 };
        }
        flags
    }

    /// The steps until one of these flags is raised.
    fn steps_to(mut self, flags: u32) -> Option<u128> {
        // The rest of this period, which may pass through 0, and all of the next.
        const MOST_STOPS: usize = 10;
        if flags == 0 {
            return None;
        }
        let mut steps = 0;
        for _ in 0..MOST_STOPS {
            let jump = self.steps_to_stop();
            steps += jump;
            if self.run(jump) & flags != 0 {
                return Some(steps);
            }
        }
        None
    }
}

pub struct Lptim {
    unit: &'static Unit,
    flags: u32,
    interrupts: u32,
    configuration: u32,
    option: u32,
    is_enabled: bool,
    /// It has been started, and a trigger will set it counting.
    is_armed: bool,
    tally: Tally,
    divider: Divider,
    /// Of CMP and ARR.
    writes: [Crossing; 2],
    input_was_high: bool,
    trigger_was_high: bool,
    watch: Stopwatch,
}

impl Lptim {
    pub fn new(unit: &'static Unit) -> Self {
        Self {
            unit,
            flags: 0,
            interrupts: 0,
            configuration: 0,
            option: 0,
            is_enabled: false,
            is_armed: false,
            tally: Tally { top: 1, written: [0, 1], ..Tally::default() },
            divider: Divider(1),
            writes: Default::default(),
            input_was_high: false,
            trigger_was_high: false,
            watch: Stopwatch::default(),
        }
    }

    fn has(&self, setting: u32) -> bool {
        self.configuration & setting != 0
    }

    fn divisor(&self) -> u128 {
        1 << (self.configuration >> 9 & 7)
    }

    fn counts_edges(&self) -> bool {
        self.has(CKSEL | COUNTMODE)
    }

    fn clock(&self, system: &System) -> Option<Clock> {
        system.stm32.kernel_clock(self.unit.module)
    }

    /// With a pin for its clock it needs no other, only its power.
    fn sees_edges(&self, system: &System) -> bool {
        let is_powered = system.stm32.mode <= Signals::deepest_powered(self.unit.module);
        self.is_enabled && (self.clock(system).is_some() || (self.has(CKSEL) && is_powered))
    }

    fn count(&mut self, ticks: u128) {
        if self.tally.is_counting {
            self.flags |= self.tally.run(self.divider.count(ticks, self.divisor()));
        }
    }

    fn start_counting(&mut self) {
        let latency = if self.counts_edges() { 0 } else { LATENCY };
        (self.tally.is_counting, self.tally.count) = (true, 0);
        self.divider = Divider(latency + self.divisor());
    }

    fn set_control(&mut self, value: u32) {
        let was_enabled = std::mem::replace(&mut self.is_enabled, value & ENABLE != 0);
        let tally = &mut self.tally;
        if !self.is_enabled {
            (tally.is_counting, tally.has_ended, tally.count) = (false, false, 0);
            [tally.compare, tally.top] = tally.written;
            self.is_armed = false;
        } else if was_enabled && value & (SNGSTRT | CNTSTRT) != 0 {
            tally.is_single = value & CNTSTRT == 0;
            self.is_armed = self.has(TRIGEN);
            if !self.is_armed && !self.tally.is_counting {
                self.start_counting();
            }
        }
    }

    fn trigger(&mut self) {
        if self.has(WAVE) && self.tally.has_ended {
            return;
        }
        if !self.tally.is_counting || self.has(TIMOUT) {
            self.flags |= EXTTRIG;
            self.start_counting();
        }
    }

    fn output(&self) -> bool {
        let tally = &self.tally;
        (tally.count > tally.compare || (self.has(WAVE) && tally.has_ended)) != self.has(WAVPOL)
    }

    fn is_requesting(&self) -> bool {
        self.flags & self.interrupts != 0
    }
}

impl Peripheral<System> for Lptim {
    fn addresses(&self) -> Vec<Range<u32>> {
        std::iter::once(self.unit.base..self.unit.base + OR + 4).collect()
    }

    fn waits_for_use(&self) -> bool {
        true
    }

    fn peek(&self, address: u32, _system: &System) -> u32 {
        match address - self.unit.base {
            ISR => self.flags,
            IER => self.interrupts,
            CFGR => self.configuration,
            CR => self.is_enabled.into(),
            CMP => self.tally.written[0].into(),
            ARR => self.tally.written[1].into(),
            CNT => self.tally.count.into(),
            OR => self.option,
            _ => 0,
        }
    }

    fn write(&mut self, address: u32, write: Write<u32>, system: &mut System) {
        let value = write.merge(self.peek(address, system));
        let mut leave_out = |is_used: bool, setting: &str| {
            if is_used {
                system.board.use_unmodelled(self.unit.name, setting);
            }
        };
        match address - self.unit.base {
            ICR => self.flags &= !value,
            IER => self.interrupts = value & 0x7F,
            CFGR => {
                leave_out(value & ENC != 0, "CFGR (the encoder)");
                leave_out(value & TRIGEN != 0 && value & TRIGSEL != 0, "CFGR (inner triggers)");
                self.configuration = value & 0x01FE_EEDF;
            }
            CR => self.set_control(value),
            offset @ (CMP | ARR) if self.is_enabled => {
                let index = usize::from(offset == ARR);
                self.tally.written[index] = value as u16;
                self.writes[index] = Crossing(LATENCY);
                if !(self.has(PRELOAD) && self.tally.is_counting) {
                    [self.tally.compare, self.tally.top] = self.tally.written;
                }
            }
            CMP | ARR => system.board.warn(&format!(
                "a write to CMP or ARR of {} was lost: set ENABLE first",
                self.unit.name
            )),
            OR => {
                leave_out(value != 0, "OR");
                self.option = value & 3;
            }
            _ => {}
        }
    }

    fn reset(&mut self, _reset: Reset, _system: &mut System) {
        *self = Self::new(self.unit);
    }

    fn advance(&mut self, system: &mut System) {
        let ticks = self.watch.lap(system.now).ticks(self.clock(system));
        for (write, flag) in self.writes.iter_mut().zip(WRITTEN) {
            self.flags |= if write.count(ticks) { flag } else { 0 };
        }
        if !self.counts_edges() {
            self.count(ticks);
            self.unit.output.drive(Some(self.output()), system);
        }
    }

    fn drive(&mut self, system: &mut System) {
        let unit = self.unit;
        let (input, trigger) = (unit.input.is_high(system), unit.trigger.is_high(system));
        let input_moved = std::mem::replace(&mut self.input_was_high, input) != input;
        let trigger_moved = std::mem::replace(&mut self.trigger_was_high, trigger) != trigger;
        if self.sees_edges(system) {
            // CKPOL chooses rising, falling or both edges. TRIGEN has a bit for each.
            let is_counted = self.configuration >> 1 & 3 != u32::from(input);
            let is_chosen = self.has(if trigger { 1 << 17 } else { 1 << 18 }) && !self.has(TRIGSEL);
            if trigger_moved && is_chosen && self.is_armed {
                self.trigger();
            }
            if input_moved && is_counted && self.counts_edges() {
                self.count(1);
            }
        }
        unit.output.drive(Some(self.output()), system);
        system.stm32.set_exti_line(unit.exti_line, self.is_requesting());
    }

    fn schedule(&self, system: &System, schedule: &mut Schedule) {
        let unit = self.unit;
        let is_heard = system.stm32.exti_heard >> unit.exti_line & 1 != 0;
        let gets_through = is_heard || system.stm32.mode <= Mode::Sleep;
        schedule.requests.interrupt(unit.interrupt, gets_through && self.is_requesting());
        if self.tally.is_counting || self.is_armed {
            let deepest = if self.has(CKSEL) {
                Signals::deepest_powered(unit.module)
            } else {
                system.stm32.deepest_mode(unit.module)
            };
            schedule.requests.sleep_no_deeper(deepest);
            if self.interrupts != 0 && (self.is_armed || self.counts_edges()) {
                schedule.agenda.listen_to_host();
            }
        }
        let Some(clock) = self.clock(system) else { return };
        let awaited = self.interrupts & !self.flags;
        let effect = if is_heard { Effect::Interrupt } else { system.effect_of(unit.interrupt) };
        for (write, flag) in self.writes.into_iter().zip(WRITTEN) {
            if awaited & flag != 0 && !write.is_over() {
                schedule.agenda.add(clock.tick_after(system.now, write.0), effect);
            }
        }
        if !self.tally.is_counting || self.counts_edges() {
            return;
        }
        let time_of =
            |steps| clock.tick_after(system.now, self.divider.ticks_for(steps, self.divisor()));
        if let Some(steps) = self.tally.steps_to(awaited & (CMPM | ARRM)) {
            schedule.agenda.add(time_of(steps), effect);
        }
        if unit.output.carry_waveform(system, schedule) {
            schedule.agenda.add(time_of(self.tally.steps_to_stop()), unit.output.effect(system));
        }
    }
}
