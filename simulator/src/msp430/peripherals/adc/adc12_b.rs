//! ADC12_B of the FRAM families, with its window comparator and the REF_A module.
//!
//! It has 32 slots. Left out: differential inputs, references below the input other than VeREF-, and the
//! low-power mode's saving.

use std::ops::Range;

use super::inputs::{Input, Inputs, Request};
use super::reference::{Reference, Setting};
use super::sequencer::{Sequencer, Timing, Wiring};
use crate::bits::bits_if;
use crate::msp430::peripherals::{Lanes, Write};
use crate::msp430::system::{Reset, Schedule, Source, System};
use crate::peripheral::Peripheral;
use crate::time::{MICROSECOND, Time};

const SLOTS: usize = 32;
const SAMPLE_CLOCKS: [u32; 11] = [4, 8, 16, 32, 64, 96, 128, 192, 256, 384, 512];
pub const REFERENCE_VOLTS: [f64; 3] = [1.2, 2.0, 2.5];
const SETTLING_TIME: Time = 40 * MICROSECOND;

const REFCTL0: u16 = 0x1B0;
const CONTROL_0: u16 = 0x800;
const CONTROL_1: u16 = 0x802;
const FORMAT: u16 = 0x804;
const MAPPING: u16 = 0x806;
const LOW_LIMIT: u16 = 0x808;
const HIGH_LIMIT: u16 = 0x80A;
/// Three words each.
const FLAGS: u16 = 0x80C;
const ENABLES: u16 = 0x812;
const VECTOR: u16 = 0x818;
const SLOT_CONTROLS: u16 = 0x820;
const RESULTS: u16 = 0x860;

// ADC12CTL1, ADC12CTL2 and ADC12CTL3.
const SAMPLE_TIMER: u16 = 0x0200;
const SIGNED: u16 = 0x0008;
const TWELVE_BITS: u16 = 0x0020;
const MAPS_SUPPLY: u16 = 0x0040;
const MAPS_SENSOR: u16 = 0x0080;
// ADC12MCTLx.
const END_OF_SEQUENCE: u16 = 0x0080;
const DIFFERENTIAL: u16 = 0x2000;
const COMPARES: u16 = 0x4000;
// The flags of the third word.
const INSIDE: u64 = 0x02 << SLOTS;
const BELOW: u64 = 0x04 << SLOTS;
const ABOVE: u64 = 0x08 << SLOTS;
const OVERFLOW: u64 = 0x10 << SLOTS;
const TIME_OVERFLOW: u64 = 0x20 << SLOTS;
const BUFFER_READY: u64 = 0x40 << SLOTS;
// REFCTL0.
const REF_ON: u16 = 0x0001;
const REF_OUT: u16 = 0x0002;
const REF_SENSOR_OFF: u16 = 0x0008;
const REF_ACTIVE: u16 = 0x0300;
const REF_BUSY: u16 = 0x0400;
const REF_READY: u16 = 0x3000;

pub struct Layout {
    pub vector: u16,
    pub dma_trigger: u8,
    pub wiring: Wiring,
    /// The 32 external channels, then the temperature sensor and half the supply.
    pub inputs: Inputs,
}

pub struct Adc12B {
    layout: &'static Layout,
    sequencer: Sequencer,
    reference: Reference,
    reference_control: u16,
    format: u16,
    mapping: u16,
    limits: [u16; 2],
    flags: u64,
    enables: u64,
    slot_controls: [u16; SLOTS],
    results: [u16; SLOTS],
}

fn resolution(format: u16) -> u32 {
    [8, 10, 12, 12][usize::from(format >> 4) & 3]
}

/// The slot that the next result goes to.
fn slot(sequencer: &Sequencer, mapping: u16) -> usize {
    (usize::from(mapping) + sequencer.step) % SLOTS
}

fn timing(sequencer: &Sequencer, format: u16, mapping: u16) -> Timing {
    // The middle half of the slots has a sample time of its own.
    let is_middle = (8..24).contains(&slot(sequencer, mapping));
    let field = usize::from(sequencer.control[0] >> if is_middle { 12 } else { 8 }) & 0xF;
    Timing {
        sample: (sequencer.control[1] & SAMPLE_TIMER != 0).then_some(SAMPLE_CLOCKS[field.min(10)]),
        conversion: resolution(format) + 2,
        predivider: [1, 4, 32, 64][usize::from(sequencer.control[1] >> 13) & 3],
    }
}

/// A slot's ADC12VRSEL as `Request::references` has it, where that can be said.
fn references(control: u16) -> Option<u16> {
    match control >> 8 & 0xF {
        0 => Some(0),
        1 => Some(1),
        3 | 4 => Some(2),
        12 => Some(4),
        13 => Some(5),
        14 | 15 => Some(6),
        _ => None,
    }
}

fn word_of(bits: u64, offset: u16) -> u16 {
    (bits >> (8 * offset)) as u16
}

fn set_word_of(bits: &mut u64, offset: u16, value: u16) {
    *bits = *bits & !(0xFFFF << (8 * offset)) | u64::from(value) << (8 * offset);
}

impl Adc12B {
    pub fn new(layout: &'static Layout) -> Self {
        Self {
            layout,
            sequencer: Sequencer::new(layout.wiring),
            reference: Reference::default(),
            reference_control: 0,
            format: TWELVE_BITS,
            mapping: 0,
            limits: [0, 0x0FFF],
            flags: 0,
            enables: 0,
            slot_controls: [0; SLOTS],
            results: [0; SLOTS],
        }
    }

    fn timing(&self) -> Timing {
        timing(&self.sequencer, self.format, self.mapping)
    }

    fn slot(&self) -> usize {
        slot(&self.sequencer, self.mapping)
    }

    fn reference_v(&self) -> f64 {
        REFERENCE_VOLTS[usize::from(self.reference_control >> 4 & 3).min(2)]
    }

    fn uses_reference(&self) -> bool {
        references(self.slot_controls[self.slot()]).is_some_and(|choice| choice & 3 == 1)
    }

    /// The flag that comes first, and what the vector register reads for it.
    fn first_pending(&self) -> (u64, u16) {
        let pending = self.flags & self.enables;
        if pending == 0 {
            return (0, 0);
        }
        let in_order = [OVERFLOW, TIME_OVERFLOW, ABOVE, BELOW, INSIDE]
            .into_iter()
            .chain((0..SLOTS).map(|slot| 1 << slot))
            .chain([BUFFER_READY]);
        in_order.zip((2..).step_by(2)).find(|(flag, _)| pending & flag != 0).unwrap_or_default()
    }

    /// What any access to a register does. Only its result clears a slot's flag.
    fn touch(&mut self, address: u16, system: &mut System) {
        match address {
            VECTOR => self.flags &= !(self.first_pending().0 >> SLOTS << SLOTS),
            RESULTS.. => self.flags &= !(1 << ((address - RESULTS) / 2)),
            _ => return,
        }
        system.board.attention = true;
    }

    fn convert(&self, (sampled, end): (Time, Time), system: &mut System) -> u16 {
        let control = self.slot_controls[self.slot()];
        if control & DIFFERENTIAL != 0 || references(control).is_none() {
            system.board.use_unmodelled("ADC12_B", "a differential input or this ADC12VRSEL");
        }
        let channel = match usize::from(control) % SLOTS {
            30 if self.mapping & MAPS_SENSOR != 0 => SLOTS,
            31 if self.mapping & MAPS_SUPPLY != 0 => SLOTS + 1,
            channel => channel,
        };
        let request = Request {
            channel,
            references: references(control).unwrap_or(0),
            bits: resolution(self.format),
            is_signed: self.format & SIGNED != 0,
            time: sampled,
        };
        let inputs = &self.layout.inputs;
        let sensor_is_off = self.reference_control & REF_SENSOR_OFF != 0;
        if matches!(inputs.channels[channel], Input::Temperature) && sensor_is_off {
            system.board.warn("the ADC converted the temperature sensor, which is off");
        }
        // Without REFON the converter switches the reference on for itself.
        let internal_v = if self.reference.is_on() {
            self.reference.volts_for(&request, end, system)
        } else {
            Some(self.reference_v().min(system.supply_v))
        };
        inputs.convert(&request, internal_v, system)
    }

    /// The window comparator's flag for a result.
    fn compare(&self, result: u16) -> u64 {
        let sign = if self.format & SIGNED != 0 { 0x8000 } else { 0 };
        match self.limits.map(|limit| limit ^ sign) {
            [low, _] if result ^ sign < low => BELOW,
            [_, high] if result ^ sign > high => ABOVE,
            _ => INSIDE,
        }
    }

    fn store_result(&mut self, times: (Time, Time), system: &mut System) {
        let (slot, result) = (self.slot(), self.convert(times, system));
        let (control, flag) = (self.slot_controls[slot], 1 << slot);
        self.results[slot] = result;
        self.flags |= flag
            | if self.flags & flag != 0 { OVERFLOW } else { 0 }
            | if control & COMPARES != 0 { self.compare(result) } else { 0 }
            | if self.uses_reference() { BUFFER_READY } else { 0 };
        let is_last = !self.sequencer.is_sequence() || control & END_OF_SEQUENCE != 0;
        if is_last && self.enables & flag == 0 {
            system.trigger_dma(self.layout.dma_trigger);
        }
        let (format, mapping) = (self.format, self.mapping);
        self.sequencer.move_on(is_last, |sequencer| timing(sequencer, format, mapping));
        system.board.attention = true;
    }

    fn reference_status(&self, now: Time) -> u16 {
        let is_in_use = self.sequencer.is_converting() && self.uses_reference();
        bits_if(self.reference.is_on() || is_in_use, REF_ACTIVE)
            | bits_if(is_in_use, REF_BUSY)
            | bits_if(self.reference.is_settled(now), REF_READY)
    }
}

impl Peripheral<System> for Adc12B {
    fn addresses(&self) -> Vec<Range<u16>> {
        vec![REFCTL0..REFCTL0 + 2, CONTROL_0..VECTOR + 2, SLOT_CONTROLS..RESULTS + 2 * SLOTS as u16]
    }

    fn waits_for_use(&self) -> bool {
        true
    }

    fn peek(&self, address: u16, system: &System) -> u16 {
        match address {
            CONTROL_0 => self.sequencer.read(0),
            CONTROL_1 => self.sequencer.read(1),
            FORMAT => self.format,
            MAPPING => self.mapping,
            LOW_LIMIT => self.limits[0],
            HIGH_LIMIT => self.limits[1],
            FLAGS..ENABLES => word_of(self.flags, address - FLAGS),
            ENABLES..VECTOR => word_of(self.enables, address - ENABLES),
            VECTOR => self.first_pending().1,
            SLOT_CONTROLS..RESULTS => self.slot_controls[usize::from(address - SLOT_CONTROLS) / 2],
            RESULTS.. => self.results[usize::from(address - RESULTS) / 2],
            _ => self.reference_control | self.reference_status(system.now),
        }
    }

    fn read(&mut self, address: u16, _: Lanes, system: &mut System) -> u16 {
        let value = self.peek(address, system);
        self.touch(address, system);
        value
    }

    fn write(&mut self, address: u16, write: Write, system: &mut System) {
        let value = write.merge(self.peek(address, system));
        match address {
            CONTROL_0 => self.sequencer.write(0, value),
            CONTROL_1 => self.sequencer.write(1, value),
            LOW_LIMIT => self.limits[0] = value,
            HIGH_LIMIT => self.limits[1] = value,
            FLAGS..ENABLES => set_word_of(&mut self.flags, address - FLAGS, value),
            ENABLES..VECTOR => set_word_of(&mut self.enables, address - ENABLES, value),
            RESULTS.. => self.results[usize::from(address - RESULTS) / 2] = value,
            REFCTL0 => {
                self.reference_control = value & 0x3B;
                let volts = (value & REF_ON != 0).then(|| self.reference_v());
                let setting =
                    Setting { volts, is_output: value & REF_OUT != 0, ..Setting::default() };
                self.reference.set(setting, SETTLING_TIME, system.now);
            }
            _ if self.sequencer.is_enabled() => {}
            FORMAT => self.format = value,
            MAPPING => self.mapping = value,
            SLOT_CONTROLS.. => self.slot_controls[usize::from(address - SLOT_CONTROLS) / 2] = value,
            _ => {}
        }
        self.touch(address, system);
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
            self.flags |= TIME_OVERFLOW;
        }
    }

    fn schedule(&self, system: &System, schedule: &mut Schedule) {
        if self.first_pending().0 != 0 {
            schedule.interrupt(self.layout.vector);
        }
        let is_awaited = (self.enables != 0 && schedule.agenda.interrupts_enabled)
            || system.dma_listens_to(self.layout.dma_trigger);
        self.sequencer.schedule(self.timing(), is_awaited, system, schedule);
        let is_converting = self.sequencer.is_converting();
        self.reference.name_state(is_converting, schedule);
        if is_converting && self.sequencer.uses_own_oscillator() {
            schedule.states.insert("modosc");
            // A fast clock, which allows no sleep deeper than SMCLK does.
            schedule.need(Source::Smclk);
        }
        if is_converting && self.uses_reference() {
            schedule.states.insert("ref_buffer");
            if !self.reference.is_on() {
                schedule.states.insert("ref");
            }
        }
    }
}
