//! ADC10 of the 2xx family, with its data transfer controller.
//!
//! Its transfers reach RAM and peripherals.

use std::ops::Range;

use super::inputs::{Inputs, Request};
use super::reference::{Reference, Setting};
use super::sequencer::{Sequencer, Timing, Wiring};
use crate::board::timeline::ACTIVE;
use crate::msp430::peripherals::{Lanes, Write};
use crate::msp430::system::{Reset, Schedule, System};
use crate::peripheral::{Bus, Peripheral};
use crate::time::{MICROSECOND, Time};

/// Words of two registers each: ADC10DTC0 and ADC10DTC1, ADC10AE0 and ADC10AE1.
const TRANSFER_CONTROL: u16 = 0x048;
const ANALOG_ENABLES: u16 = 0x04A;
const CONTROL_0: u16 = 0x1B0;
const CONTROL_1: u16 = 0x1B2;
const RESULT: u16 = 0x1B4;
const START_ADDRESS: u16 = 0x1BC;

// ADC10CTL0.
const FLAG: u16 = 0x0004;
const INTERRUPT_ENABLE: u16 = 0x0008;
const REFERENCE_ON: u16 = 0x0020;
const REFERENCE_HIGH: u16 = 0x0040;
const BURST: u16 = 0x0100;
const REFERENCE_OUT: u16 = 0x0200;
const SLOW: u16 = 0x0400;
const BUFFERED: u16 = 0x2000;
// ADC10CTL1.
const SIGNED: u16 = 0x0200;
// ADC10DTC0.
const FIRST_BLOCK_IS_FULL: u16 = 0x02;
const CONTINUOUS: u16 = 0x04;
const TWO_BLOCKS: u16 = 0x08;

const SETTLING_TIME: Time = 30 * MICROSECOND;

pub struct Layout {
    pub vector: u16,
    pub wiring: Wiring,
    pub inputs: Inputs,
}

pub struct Adc10 {
    layout: &'static Layout,
    sequencer: Sequencer,
    reference: Reference,
    result: u16,
    analog_enables: u16,
    transfer_control: u16,
    start_address: u16,
    /// How many results the controller has moved; `None` until it is given an address.
    transferred: Option<u16>,
}

impl Adc10 {
    pub fn new(layout: &'static Layout) -> Self {
        Self {
            layout,
            sequencer: Sequencer::new(layout.wiring),
            reference: Reference::default(),
            result: 0,
            analog_enables: 0,
            transfer_control: 0,
            start_address: 0x200,
            transferred: None,
        }
    }

    fn has(&self, bits: u16) -> bool {
        self.sequencer.control[0] & bits == bits
    }

    fn block_size(&self) -> u16 {
        self.transfer_control >> 8
    }

    fn reference_setting(&self) -> Setting {
        let volts = if self.has(REFERENCE_HIGH) { 2.5 } else { 1.5 };
        // One buffer serves the pin and, during conversions, the converter.
        Setting {
            volts: self.has(REFERENCE_ON).then_some(volts),
            is_output: self.has(REFERENCE_OUT) || self.has(BUFFERED),
            is_slow: self.has(SLOW),
            bursts: self.has(BURST) || !self.has(REFERENCE_OUT),
        }
    }

    fn store_result(&mut self, (sampled, end): (Time, Time), system: &mut System) {
        let [control_0, control_1] = self.sequencer.control;
        // A sequence runs from the chosen channel down to A0.
        let channel = usize::from(control_1 >> 12).saturating_sub(self.sequencer.step);
        let request = Request {
            channel,
            references: control_0 >> 13,
            bits: 10,
            is_signed: control_1 & SIGNED != 0,
            time: sampled,
        };
        let internal_v = self.reference.volts_for(&request, end, system);
        self.result = self.layout.inputs.convert(&request, internal_v, system);
        if self.block_size() == 0 || self.transfer(system) {
            self.sequencer.control[0] |= FLAG;
        }
        self.sequencer.move_on(channel == 0 || !self.sequencer.is_sequence(), timing);
        system.board.attention = true;
    }

    /// Move the result to its address, if the controller waits for one. Returns whether a block is full.
    fn transfer(&mut self, system: &mut System) -> bool {
        let Some(count) = self.transferred else { return false };
        let address = u32::from(self.start_address.wrapping_add(2 * count));
        // The write is not the CPU's, so a window that holds it cannot be replayed.
        system.board.recording = false;
        let (memory, [low, high]) = (&mut system.board.memory, self.result.to_le_bytes());
        let write = Write { value: self.result, lanes: Lanes::BOTH };
        let is_stored = (memory.write(address, low) && memory.write(address + 1, high))
            || system.write_register(address, write).is_some();
        if !is_stored {
            system.board.warn("ADC10's transfers reach only RAM and the modelled peripherals");
        }

        let (count, size) = (count + 1, self.block_size());
        let total = if self.transfer_control & TWO_BLOCKS != 0 { 2 * size } else { size };
        if count >= total {
            self.transfer_control &= !FIRST_BLOCK_IS_FULL;
            self.transferred = (self.transfer_control & CONTINUOUS != 0).then_some(0);
            return true;
        }
        self.transferred = Some(count);
        if count == size {
            self.transfer_control |= FIRST_BLOCK_IS_FULL;
        }
        count == size
    }
}

fn timing(sequencer: &Sequencer) -> Timing {
    let sample = [4, 8, 16, 64][usize::from(sequencer.control[0] >> 11) & 3];
    Timing { sample: Some(sample), conversion: 13, predivider: 1 }
}

impl Peripheral<System> for Adc10 {
    fn addresses(&self) -> Vec<Range<u16>> {
        vec![
            TRANSFER_CONTROL..ANALOG_ENABLES + 2,
            CONTROL_0..RESULT + 2,
            START_ADDRESS..START_ADDRESS + 2,
        ]
    }

    fn waits_for_use(&self) -> bool {
        true
    }

    fn peek(&self, address: u16, _: &System) -> u16 {
        match address {
            TRANSFER_CONTROL => self.transfer_control,
            ANALOG_ENABLES => self.analog_enables,
            CONTROL_0 => self.sequencer.read(0),
            CONTROL_1 => self.sequencer.read(1),
            RESULT => self.result,
            _ => self.start_address,
        }
    }

    fn write(&mut self, address: u16, write: Write, system: &mut System) {
        let value = write.merge(self.peek(address, system));
        match address {
            TRANSFER_CONTROL => {
                self.transfer_control =
                    (value & !FIRST_BLOCK_IS_FULL) | (self.transfer_control & FIRST_BLOCK_IS_FULL);
                self.transferred = self.transferred.filter(|_| self.block_size() != 0);
            }
            ANALOG_ENABLES => self.analog_enables = value,
            CONTROL_0 => self.sequencer.write(0, value),
            CONTROL_1 => self.sequencer.write(1, value),
            START_ADDRESS => {
                self.start_address = value & !1;
                self.transferred = (self.block_size() != 0).then_some(0);
            }
            _ => {}
        }
        self.reference.set(self.reference_setting(), SETTLING_TIME, system.now);
    }

    fn reset(&mut self, reset: Reset, _: &mut System) {
        if reset.is_por() {
            *self = Self::new(self.layout);
        }
    }

    fn advance(&mut self, system: &mut System) {
        let mut has_transferred = false;
        while let Some(times) = self.sequencer.advance(timing(&self.sequencer), system) {
            has_transferred |= self.transferred.is_some();
            self.store_result(times, system);
        }
        // The controller takes the bus from a running CPU for a cycle between two instructions.
        let timeline = &mut system.board.timeline;
        if has_transferred && timeline.state().mode == ACTIVE {
            timeline.counts.cycles += 1;
        }
    }

    fn drive(&mut self, system: &mut System) {
        self.sequencer.follow_trigger(timing(&self.sequencer), system);
    }

    fn schedule(&self, system: &System, schedule: &mut Schedule) {
        if self.has(INTERRUPT_ENABLE | FLAG) {
            schedule.interrupt(self.layout.vector);
        }
        let is_awaited = self.has(INTERRUPT_ENABLE)
            && schedule.agenda.interrupts_enabled
            && (self.block_size() == 0 || self.transferred.is_some());
        self.sequencer.schedule(timing(&self.sequencer), is_awaited, system, schedule);
        self.reference.name_state(self.sequencer.is_converting(), schedule);
    }

    fn acknowledge(&mut self, vector: u16, _: &mut System) {
        if vector == self.layout.vector {
            self.sequencer.control[0] &= !FLAG;
        }
    }
}
