//! The EEPROM's controller.
//!
//! The ATmega328P can erase and write apart. The time of a write is unconfirmed.

use std::ops::Range;

use crate::Effect;
use crate::avr::clocks::{Domain, Permit};
use crate::avr::modules::Module;
use crate::avr::system::{Reset, Schedule, System};
use crate::board::Board;
use crate::board::memory::BLANK;
use crate::peripheral::{Peripheral, Write};
use crate::time::Time;

// Offsets from the base.
const EECR: u16 = 0;
const EEDR: u16 = 1;
const EEARL: u16 = 2;
const EEARH: u16 = 3;

const EERE: u8 = 0x01;
const EEWE: u8 = 0x02;
const EEMWE: u8 = 0x04;
const EERIE: u8 = 0x08;
const MODE: u8 = 0x30;
const ERASE_ONLY: u8 = 0x10;
const WRITE_ONLY: u8 = 0x20;

const SEQUENCE_CYCLES: u64 = 4;
const READ_STALL_CYCLES: u64 = 4;
const WRITE_STALL_CYCLES: u64 = 2;

const KEEPS_OSCILLATOR: &str = "the chip sleeps deeply while the EEPROM is written, so a real one's \
    oscillator goes on running and draws more than is shown. Wait for EEWE first";

pub struct Layout {
    pub base: u16,
    pub vector: u16,
    pub write_time: Time,
    /// Of erasing alone or writing alone, on a chip that can.
    pub split_time: Option<Time>,
}

pub struct Eeprom {
    layout: &'static Layout,
    address: [u8; 2],
    data: u8,
    interrupts: bool,
    mode: u8,
    write: Permit,
    busy_until: Time,
}

impl Eeprom {
    pub fn new(layout: &'static Layout) -> Self {
        Self {
            layout,
            address: [0; 2],
            data: 0,
            interrupts: false,
            mode: 0,
            write: Permit::default(),
            busy_until: 0,
        }
    }

    fn control(&self, board: &Board) -> u8 {
        self.mode
            | (u8::from(self.interrupts) * EERIE)
            | (u8::from(self.write.holds(board)) * EEMWE)
            | (u8::from(board.now() < self.busy_until) * EEWE)
    }

    fn command(&mut self, value: u8, system: &mut System) {
        let board = &mut system.board;
        let control = self.control(board);
        let cell = &mut system.eeprom[usize::from(u16::from_le_bytes(self.address))];
        self.interrupts = value & EERIE != 0;
        if control & EEWE != 0 {
            return;
        }
        self.mode = if self.layout.split_time.is_some() { value & MODE } else { 0 };
        if value & EEWE != 0 && control & EEMWE != 0 {
            let (written, time) = match (self.mode, self.layout.split_time) {
                (ERASE_ONLY, Some(time)) => (BLANK, time),
                (WRITE_ONLY, Some(time)) => (*cell & self.data, time),
                _ => (self.data, self.layout.write_time),
            };
            (*cell, self.busy_until) = (written, board.now() + time);
            board.timeline.counts.cycles += WRITE_STALL_CYCLES;
        } else if value & EERE != 0 {
            self.data = *cell;
            board.timeline.counts.cycles += READ_STALL_CYCLES;
        } else if value & !control & EEMWE != 0 {
            self.write = Permit::new(SEQUENCE_CYCLES, board);
        }
    }
}

impl Peripheral<System> for Eeprom {
    fn addresses(&self) -> Vec<Range<u16>> {
        std::iter::once(self.layout.base..self.layout.base + EEARH + 1).collect()
    }

    fn waits_for_use(&self) -> bool {
        true
    }

    fn peek(&self, address: u16, system: &System) -> u8 {
        match address - self.layout.base {
            EECR => self.control(&system.board),
            EEDR => self.data,
            EEARL => self.address[0],
            _ => self.address[1],
        }
    }

    fn write(&mut self, address: u16, Write { value, .. }: Write<u8>, system: &mut System) {
        match address - self.layout.base {
            EECR => self.command(value, system),
            EEDR => self.data = value,
            _ if system.now < self.busy_until => {}
            EEARL => self.address[0] = value,
            _ => self.address[1] = value & ((system.eeprom.len() - 1) >> 8) as u8,
        }
    }

    /// A write under way goes on.
    fn reset(&mut self, _: Reset, _: &mut System) {
        (self.data, self.interrupts, self.mode, self.write) = (0, false, 0, Permit::default());
    }

    fn drive(&mut self, system: &mut System) {
        if system.now < self.busy_until && system.is_asleep && !system.runs(Domain::Adc) {
            system.board.warn(KEEPS_OSCILLATOR);
        }
    }

    fn schedule(&self, system: &System, schedule: &mut Schedule) {
        let is_busy = system.now < self.busy_until;
        let interrupts = self.interrupts && system.runs(Domain::Adc);
        if is_busy {
            schedule.turn_on(Module::EepromWrite);
            schedule.agenda.add(self.busy_until, Effect::Progress);
        }
        schedule.interrupt_if(interrupts && !is_busy, self.layout.vector);
    }
}
