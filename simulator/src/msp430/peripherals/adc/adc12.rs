//! ADC12 of the 2xx family, and ADC12_A of the 5xx family with the REF module.
//!
//! It has both ways of sampling, timers as triggers, the overflows, the temperature and supply channels,
//! and the factory's calibration. Left out: ADC12CLK on its pin.

use std::ops::Range;

use super::inputs::{Input, Inputs, Request};
use super::reference::{Reference, Setting};
use super::sequencer::{Sequencer, Timing, Wiring};
use crate::msp430::peripherals::{Lanes, Write, first_flag, vector_value};
use crate::msp430::system::{Reset, Schedule, System};
use crate::peripheral::Peripheral;
use crate::time::Time;

const SLOTS: usize = 16;
const SAMPLE_CLOCKS: [u32; 16] =
    [4, 8, 16, 32, 64, 96, 128, 192, 256, 384, 512, 768, 1024, 1024, 1024, 1024];

// ADC12CTL0.
const TIME_OVERFLOW_ENABLE: u16 = 0x0004;
const OVERFLOW_ENABLE: u16 = 0x0008;
const REFERENCE_ON: u16 = 0x0020;
const REFERENCE_HIGH: u16 = 0x0040;
// ADC12CTL1.
const SAMPLE_TIMER: u16 = 0x0200;
// ADC12CTL2.
const BURST: u16 = 0x0001;
const REFERENCE_OUT: u16 = 0x0002;
const SLOW: u16 = 0x0004;
const SIGNED: u16 = 0x0008;
const TWELVE_BITS: u16 = 0x0020;
const SENSOR_OFF: u16 = 0x0080;
const PREDIVIDE: u16 = 0x0100;
// ADC12MCTLx.
const END_OF_SEQUENCE: u8 = 0x80;
// REFCTL0.
const REF_ON: u16 = 0x0001;
const REF_OUT: u16 = 0x0002;
const REF_SENSOR_OFF: u16 = 0x0008;
const REF_MASTER: u16 = 0x0080;
const REF_WRITABLE: u16 = 0x00BB;
const REF_ACTIVE: u16 = 0x0300;
const REF_BUSY: u16 = 0x0400;
// The first two sources of ADC12IV.
const OVERFLOW: u16 = 0x1;
const TIME_OVERFLOW: u16 = 0x2;

pub struct Layout {
    /// The addresses of ADC12CTL0, ADC12IFG (which ADC12IE and ADC12IV follow), ADC12MCTL0 and
    /// ADC12MEM0.
    pub control: u16,
    pub flags: u16,
    pub slot_controls: u16,
    pub results: u16,
    /// The address of REFCTL0. A chip with the REF module also has ADC12CTL2.
    pub shared_reference: Option<u16>,
    pub vector: u16,
    /// Its DMAxTSEL value, on a chip with DMA.
    pub dma_trigger: Option<u8>,
    pub settling_time: Time,
    pub wiring: Wiring,
    pub inputs: Inputs,
}

#[derive(Clone, Copy)]
enum Register {
    Control(usize),
    Format,
    Flags,
    Enables,
    Vector,
    /// The first of two.
    SlotControls(usize),
    Result(usize),
    SharedReference,
}

pub struct Adc12 {
    layout: &'static Layout,
    sequencer: Sequencer,
    reference: Reference,
    format: u16,
    reference_control: u16,
    flags: u16,
    enables: u16,
    overflows: u16,
    slot_controls: [u8; SLOTS],
    results: [u16; SLOTS],
}

impl Adc12 {
    pub fn new(layout: &'static Layout) -> Self {
        Self {
            layout,
            sequencer: Sequencer::new(layout.wiring),
            reference: Reference::default(),
            format: TWELVE_BITS,
            reference_control: if layout.shared_reference.is_some() { REF_MASTER } else { 0 },
            flags: 0,
            enables: 0,
            overflows: 0,
            slot_controls: [0; SLOTS],
            results: [0; SLOTS],
        }
    }

    fn register(&self, address: u16) -> Register {
        let Layout { control, flags, slot_controls, results, .. } = *self.layout;
        let past = |base: u16| usize::from(address.wrapping_sub(base));
        match (past(flags), past(control)) {
            (0, _) => Register::Flags,
            (2, _) => Register::Enables,
            (4, _) => Register::Vector,
            (_, 0 | 2) => Register::Control(past(control) / 2),
            (_, 4) => Register::Format,
            _ if past(slot_controls) < SLOTS => Register::SlotControls(past(slot_controls)),
            _ if past(results) < 2 * SLOTS => Register::Result(past(results) / 2),
            _ => Register::SharedReference,
        }
    }

    fn timing(&self) -> Timing {
        timing(&self.sequencer, self.format)
    }

    fn follows_ref_module(&self) -> bool {
        self.reference_control & REF_MASTER != 0
    }

    fn reference_setting(&self) -> Setting {
        let (control, shared) = (self.sequencer.control[0], self.reference_control);
        let (is_on, volts, is_output) = if self.follows_ref_module() {
            let volts = [1.5, 2.0, 2.5, 2.5][usize::from(shared >> 4) & 3];
            (shared & REF_ON != 0, volts, shared & REF_OUT != 0)
        } else {
            let volts = if control & REFERENCE_HIGH != 0 { 2.5 } else { 1.5 };
            (control & REFERENCE_ON != 0, volts, self.format & REFERENCE_OUT != 0)
        };
        let (is_slow, bursts) = (self.format & SLOW != 0, self.format & BURST != 0);
        Setting { volts: is_on.then_some(volts), is_output, is_slow, bursts }
    }

    fn sensor_is_off(&self) -> bool {
        if self.follows_ref_module() {
            self.reference_control & REF_SENSOR_OFF != 0
        } else {
            self.format & SENSOR_OFF != 0
        }
    }

    fn vector_value(&self) -> u16 {
        match (self.overflows, self.flags & self.enables) {
            (0, 0) => 0,
            (0, pending) => 4 + vector_value(pending),
            (overflows, _) => vector_value(overflows),
        }
    }

    fn note_overflow(&mut self, flag: u16, enable: u16) {
        if self.sequencer.control[0] & enable != 0 {
            self.overflows |= flag;
        }
    }

    /// What any access to a register does.
    fn touch(&mut self, register: Register, system: &mut System) {
        match register {
            Register::Vector => self.overflows &= !first_flag(self.overflows),
            Register::Result(slot) => self.flags &= !(1 << slot),
            _ => return,
        }
        system.board.attention = true;
    }

    fn store_result(&mut self, (sampled, end): (Time, Time), system: &mut System) {
        let (slot, format) = (slot(&self.sequencer), self.format);
        let (control, flag) = (self.slot_controls[slot], 1 << slot);
        let request = Request {
            channel: usize::from(control & 0xF),
            references: u16::from(control >> 4) & 7,
            bits: resolution(format),
            is_signed: format & SIGNED != 0,
            time: sampled,
        };
        let inputs = &self.layout.inputs;
        if matches!(inputs.channels[request.channel], Input::Temperature) && self.sensor_is_off() {
            system.board.warn("the ADC converted the temperature sensor, which is off");
        }
        let internal_v = self.reference.volts_for(&request, end, system);
        self.results[slot] = inputs.convert(&request, internal_v, system);
        if self.flags & flag != 0 {
            self.note_overflow(OVERFLOW, OVERFLOW_ENABLE);
        }
        self.flags |= flag;
        let is_last = !self.sequencer.is_sequence() || control & END_OF_SEQUENCE != 0;
        if let Some(trigger) =
            self.layout.dma_trigger.filter(|_| is_last && self.enables & flag == 0)
        {
            system.trigger_dma(trigger);
        }
        self.sequencer.move_on(is_last, |sequencer| timing(sequencer, format));
        system.board.attention = true;
    }
}

/// The slot that the next result goes to.
fn slot(sequencer: &Sequencer) -> usize {
    (usize::from(sequencer.control[1] >> 12) + sequencer.step) % SLOTS
}

fn resolution(format: u16) -> u32 {
    [8, 10, 12, 12][usize::from(format >> 4) & 3]
}

fn timing(sequencer: &Sequencer, format: u16) -> Timing {
    // Each half of the slots has a sample time of its own.
    let field = sequencer.control[0] >> if slot(sequencer) < SLOTS / 2 { 8 } else { 12 };
    Timing {
        sample: (sequencer.control[1] & SAMPLE_TIMER != 0)
            .then_some(SAMPLE_CLOCKS[usize::from(field) & 0xF]),
        conversion: resolution(format) + 1,
        predivider: if format & PREDIVIDE != 0 { 4 } else { 1 },
    }
}

impl Peripheral<System> for Adc12 {
    fn addresses(&self) -> Vec<Range<u16>> {
        let Layout { control, flags, slot_controls, results, shared_reference, .. } = *self.layout;
        let mut all = vec![
            control..control + 4,
            flags..flags + 6,
            slot_controls..slot_controls + SLOTS as u16,
            results..results + 2 * SLOTS as u16,
        ];
        if let Some(address) = shared_reference {
            all.extend([control + 4..control + 6, address..address + 2]);
        }
        all
    }

    fn waits_for_use(&self) -> bool {
        true
    }

    fn peek(&self, address: u16, _: &System) -> u16 {
        match self.register(address) {
            Register::Control(index) => self.sequencer.read(index),
            Register::Format => self.format,
            Register::Flags => self.flags,
            Register::Enables => self.enables,
            Register::Vector => self.vector_value(),
            Register::SlotControls(slot) => {
                u16::from_le_bytes([self.slot_controls[slot], self.slot_controls[slot + 1]])
            }
            Register::Result(slot) => self.results[slot],
            Register::SharedReference => {
                let busy = if self.sequencer.is_converting() { REF_BUSY } else { 0 };
                self.reference_control | if self.reference.is_on() { REF_ACTIVE | busy } else { 0 }
            }
        }
    }

    fn read(&mut self, address: u16, _: Lanes, system: &mut System) -> u16 {
        let value = self.peek(address, system);
        self.touch(self.register(address), system);
        value
    }

    fn write(&mut self, address: u16, write: Write, system: &mut System) {
        let (register, value) = (self.register(address), write.merge(self.peek(address, system)));
        let is_locked = self.sequencer.is_enabled();
        match register {
            Register::Control(index) => self.sequencer.write(index, value),
            Register::Format => {
                let writable = if is_locked { BURST | REFERENCE_OUT | SLOW | SIGNED } else { !0 };
                self.format = (self.format & !writable) | (value & writable);
            }
            Register::Flags => self.flags = value,
            Register::Enables => self.enables = value,
            Register::SlotControls(slot) if !is_locked => {
                self.slot_controls[slot..slot + 2].copy_from_slice(&value.to_le_bytes());
            }
            Register::Result(slot) => self.results[slot] = value,
            Register::SharedReference => self.reference_control = value & REF_WRITABLE,
            Register::SlotControls(_) | Register::Vector => {}
        }
        self.touch(register, system);
        self.reference.set(self.reference_setting(), self.layout.settling_time, system.now);
    }

    fn reset(&mut self, reset: Reset, _: &mut System) {
        if reset.is_por() {
            *self = Self::new(self.layout);
        }
    }

    fn advance(&mut self, system: &mut System) {
        while let Some(times) = self.sequencer.advance(self.timing(), system) {
            self.store_result(times, system);
        }
    }

    fn drive(&mut self, system: &mut System) {
        if self.sequencer.follow_trigger(self.timing(), system) {
            self.note_overflow(TIME_OVERFLOW, TIME_OVERFLOW_ENABLE);
        }
    }

    fn schedule(&self, system: &System, schedule: &mut Schedule) {
        if self.vector_value() != 0 {
            schedule.interrupt(self.layout.vector);
        }
        let may_interrupt = self.enables != 0 || self.sequencer.control[0] & OVERFLOW_ENABLE != 0;
        let is_awaited = (may_interrupt && schedule.agenda.interrupts_enabled)
            || self.layout.dma_trigger.is_some_and(|trigger| system.dma_listens_to(trigger));
        self.sequencer.schedule(self.timing(), is_awaited, system, schedule);
        self.reference.name_state(self.sequencer.is_converting(), schedule);
    }
}
