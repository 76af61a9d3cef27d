//! A chip's timers, with the flag, mask and prescaler registers that they share.
//!
//! They have every mode, with outputs, capture, clock pins and the 32 kHz crystal. Left out: that crystal's
//! start-up, of up to a second. Rarer cases, such as a missed match, are unconfirmed.

mod counter;
mod layout;
mod unit;

use std::ops::Range;

use super::registers_at;
use crate::avr::system::{Reset, Schedule, System};
use crate::peripheral::{Bus, Lanes, Peripheral, Write};
use crate::time::{NEVER, Time};
use layout::Register;
pub use layout::{Asynchronous, Capture, Channel, Interrupt, Layout, TimerLayout};
use unit::Timer;

const HOLDS_PRESCALERS: u8 = 0x80;
/// Their places in `Interrupt::registers`.
const FLAGS: usize = 0;
const MASKS: usize = 1;

pub struct Timers {
    layout: &'static Layout,
    /// Empty from a reset until they are next driven.
    timers: Vec<Timer>,
    /// By address: the timer that has a register of its own there, and which.
    owners: [Option<(usize, Register)>; 0x100],
    prescaler_control: u8,
    cycles_at_reset: u64,
}

impl Timers {
    pub fn new(layout: &'static Layout) -> Self {
        let mut owners = [None; 0x100];
        for (index, timer) in layout.timers.iter().enumerate() {
            for (address, register) in timer.registers() {
                owners[usize::from(address)] = Some((index, register));
            }
        }
        Self { layout, timers: Vec::new(), owners, prescaler_control: 0, cycles_at_reset: 0 }
    }

    /// Serve what falls due up to `time`, in order, so that each edge has its own moment.
    #[inline]
    fn advance_until(&mut self, time: Time, system: &mut System) {
        loop {
            let due = self.timers.iter().map(Timer::due_time).min().unwrap_or(NEVER);
            if due > time {
                return;
            }
            let mut has_outputs = false;
            for timer in self.timers.iter_mut().filter(|timer| timer.due_time() == due) {
                has_outputs |= timer.counter.has_outputs();
                timer.catch_up(due);
                has_outputs |= timer.counter.has_outputs();
            }
            if has_outputs {
                self.drive_outputs(due, system);
            }
        }
    }

    fn drive_outputs(&self, time: Time, system: &mut System) {
        let outputs = self.timers.iter().flat_map(|timer| {
            let channels = timer.layout.channels.iter().enumerate();
            channels.filter_map(|(index, own)| Some((own.pin, timer.counter.output(index)?)))
        });
        system.set_waveforms(outputs, time);
    }

    /// A timer's bits in a shared register of flags or masks.
    fn shared_bits(timer: &Timer, address: u16) -> u8 {
        let bits = timer.layout.interrupts().map(|(event, Interrupt { registers, bit, .. })| {
            let is_flagged = address == registers[FLAGS] && timer.flags & event != 0;
            let is_enabled = address == registers[MASKS] && timer.enabled & event != 0;
            u8::from(is_flagged || is_enabled) << bit
        });
        bits.sum()
    }

    fn write_shared(timer: &mut Timer, address: u16, value: u8) {
        for (event, Interrupt { registers, bit, .. }) in timer.layout.interrupts() {
            let written = if value >> bit & 1 != 0 { event } else { 0 };
            if address == registers[FLAGS] {
                timer.flags &= !written;
            } else if address == registers[MASKS] {
                timer.enabled = (timer.enabled & !event) | written;
            }
        }
    }

    fn write_prescaler_control(&mut self, value: u8, system: &mut System) {
        let holds = value & HOLDS_PRESCALERS != 0;
        self.prescaler_control = value;
        for timer in &mut self.timers {
            timer.control_prescaler(value & timer.layout.prescaler != 0, holds);
            if !holds {
                self.prescaler_control &= !timer.layout.prescaler;
            }
        }
        (self.layout.other_bits)(value, system);
    }
}

impl Peripheral<System> for Timers {
    fn addresses(&self) -> Vec<Range<u16>> {
        let own = (0..0x100).filter(|&address| self.owners[usize::from(address)].is_some());
        let interrupts = self.layout.timers.iter().flat_map(TimerLayout::interrupts);
        let shared = interrupts.flat_map(|(_, interrupt)| interrupt.registers);
        registers_at(own.chain(shared).chain([self.layout.prescaler_control]))
    }

    fn waits_for_use(&self) -> bool {
        true
    }

    /// `write` involves the other modules where it must.
    fn writes_locally(&self, _: u16, _: &System) -> bool {
        true
    }

    fn reset(&mut self, _: Reset, system: &mut System) {
        self.timers.clear();
        for timer in self.layout.timers {
            for pin in timer.capture.iter().map(|capture| capture.pin).chain(timer.clock_pin) {
                system.ports[pin.port].timer_inputs |= pin.mask();
            }
        }
        self.cycles_at_reset = system.board.timeline.counts.cycles;
        self.write_prescaler_control(0, system);
    }

    fn advance(&mut self, system: &mut System) {
        self.advance_until(system.now, system);
    }

    fn drive(&mut self, system: &mut System) {
        if self.timers.is_empty() {
            let cycles = system.board.timeline.counts.cycles - self.cycles_at_reset;
            self.timers.extend(self.layout.timers.iter().map(|layout| Timer::new(layout, cycles)));
        }
        let mut has_changed = false;
        for timer in &mut self.timers {
            has_changed |= timer.follow(system);
        }
        if has_changed {
            self.drive_outputs(system.now, system);
        }
    }

    fn schedule(&self, system: &System, schedule: &mut Schedule) {
        for timer in &self.timers {
            timer.schedule(system, schedule);
        }
    }

    fn acknowledge(&mut self, vector: u16, system: &mut System) {
        for timer in self.timers.iter_mut().filter(|timer| timer.flags & timer.enabled != 0) {
            if let Some((event, _)) =
                timer.layout.interrupts().find(|(_, own)| own.vector == vector)
            {
                timer.catch_up(system.now);
                timer.flags &= !event;
                timer.plan();
            }
        }
    }

    fn peek(&self, address: u16, system: &System) -> u8 {
        let mut timers = self.timers.clone();
        timers.iter_mut().for_each(|timer| timer.catch_up(system.now));
        let value = |address: u16| {
            let (index, register) = self.owners[usize::from(address)]?;
            Some(timers.get(index)?.value(address, register))
        };
        match self.owners[usize::from(address)] {
            Some((_, Register::Upper)) => (value(address - 1).unwrap_or(0) >> 8) as u8,
            Some(_) => value(address).unwrap_or(0) as u8,
            None if address == self.layout.prescaler_control => self.prescaler_control,
            None => timers.iter().map(|timer| Self::shared_bits(timer, address)).sum(),
        }
    }

    /// Reading the lower byte of a count or a capture latches the upper one.
    fn read(&mut self, address: u16, _: Lanes<u8>, system: &mut System) -> u8 {
        let time = system.access_time();
        self.advance_until(time, system);
        let Some((index, register)) = self.owners[usize::from(address)] else {
            if address == self.layout.prescaler_control {
                return self.prescaler_control;
            }
            self.timers.iter_mut().for_each(|timer| timer.catch_up(time));
            return self.timers.iter().map(|timer| Self::shared_bits(timer, address)).sum();
        };
        let timer = &mut self.timers[index];
        timer.catch_up(time);
        let [lower, upper] = timer.value(address, register).to_le_bytes();
        match register {
            Register::Count | Register::Capture => timer.latch = upper,
            Register::Upper => {
                if let Some((_, Register::Compare(channel))) = self.owners[usize::from(address - 1)]
                {
                    return (timer.counter.buffers[channel] >> 8) as u8;
                }
            }
            _ => {}
        }
        lower
    }

    /// A write lands at the end of its cycle, and so wins over that cycle's count.
    fn write(&mut self, address: u16, Write { value, .. }: Write<u8>, system: &mut System) {
        let (time, owner) = (system.access_end(), self.owners[usize::from(address)]);
        let is_quiet =
            owner.is_some_and(|(index, own)| self.timers[index].takes_quietly(own, value));
        if !is_quiet {
            system.board.attention = true;
            system.advance();
        }
        self.advance_until(time, system);
        if let Some((index, register)) = owner {
            let timer = &mut self.timers[index];
            let due = timer.due_time();
            if !system.is_gated(timer.layout.gate) {
                timer.catch_up(time);
                timer.write(address, register, value);
                timer.plan();
            }
            system.board.attention |= timer.due_time() != due;
            if matches!(register, Register::Control(_)) && !is_quiet {
                self.drive_outputs(time, system);
            }
            return;
        }
        for timer in &mut self.timers {
            timer.catch_up(time);
            Self::write_shared(timer, address, value);
        }
        if address == self.layout.prescaler_control {
            self.write_prescaler_control(value, system);
        }
        self.timers.iter_mut().for_each(Timer::plan);
    }
}
