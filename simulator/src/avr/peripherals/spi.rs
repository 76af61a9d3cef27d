//! The SPI as a master. It moves whole bytes, and leaves its clock and data pins still.

use std::ops::Range;

use crate::Effect;
use crate::avr::clocks::{Domain, Gate};
use crate::avr::modules::Module;
use crate::avr::system::{Reset, Schedule, System};
use crate::board::pins::Pin;
use crate::peripheral::{Lanes, Peripheral, Write};
use crate::time::Ticks;

// Offsets from the base.
const SPCR: u16 = 0;
const SPSR: u16 = 1;
const SPDR: u16 = 2;
// SPCR
const INTERRUPTS: u8 = 0x80;
const ENABLED: u8 = 0x40;
const LSB_FIRST: u8 = 0x20;
const MASTER: u8 = 0x10;
// SPSR
const DONE: u8 = 0x80;
const COLLISION: u8 = 0x40;
const DOUBLE_SPEED: u8 = 0x01;

const BUS: &str = "SPI";
const SELECT_FLOATS: &str = "the SPI's SS pin floats, so a real chip may stop being the master. \
    Make it an output, or pull it up";

pub struct Layout {
    pub base: u16,
    pub vector: u16,
    /// SS, by which another master takes the bus.
    pub select: Pin,
    pub gate: Gate,
}

pub struct Spi {
    layout: &'static Layout,
    ticks: Ticks,
    control: u8,
    status: u8,
    /// The flags that the last read of SPSR showed. The next access to SPDR clears them.
    seen: u8,
    received: u8,
    /// The byte that is being sent, and the tick at which it ends.
    transfer: Option<(u8, u64)>,
}

impl Spi {
    pub fn new(layout: &'static Layout) -> Self {
        let ticks = Ticks::default();
        Self { layout, ticks, control: 0, status: 0, seen: 0, received: 0, transfer: None }
    }

    fn is_master(&self) -> bool {
        self.control & (ENABLED | MASTER) == ENABLED | MASTER
    }

    fn is_slave(&self) -> bool {
        self.control & (ENABLED | MASTER) == ENABLED
    }

    fn in_line_order(&self, byte: u8) -> u8 {
        if self.control & LSB_FIRST != 0 { byte.reverse_bits() } else { byte }
    }

    fn send(&mut self, byte: u8, system: &mut System) {
        if self.transfer.is_some() {
            self.status |= COLLISION;
        } else if self.is_master() {
            let bit_cycles =
                [4, 16, 64, 128][usize::from(self.control & 3)] >> (self.status & DOUBLE_SPEED);
            self.transfer = Some((byte, self.ticks.at(system.access_end()) + 8 * bit_cycles));
            if !system.is_output(self.layout.select)
                && !system.board.pins.is_high(self.layout.select)
            {
                system.board.warn(SELECT_FLOATS);
            }
        }
    }
}

impl Peripheral<System> for Spi {
    fn addresses(&self) -> Vec<Range<u16>> {
        std::iter::once(self.layout.base..self.layout.base + SPDR + 1).collect()
    }

    fn waits_for_use(&self) -> bool {
        true
    }

    fn reset(&mut self, _: Reset, _: &mut System) {
        *self = Self::new(self.layout);
    }

    fn advance(&mut self, system: &mut System) {
        let has_ended = |(_, end): &mut (u8, u64)| self.ticks.time_of(*end) <= system.now;
        if let Some((byte, _)) = self.transfer.take_if(has_ended) {
            let answer = system.board.spi_exchange(BUS, self.in_line_order(byte));
            self.received = self.in_line_order(answer);
            self.status |= DONE;
        }
    }

    fn drive(&mut self, system: &mut System) {
        self.ticks.follow(system.module_clock(Domain::Io, self.layout.gate), system.now);
        let select = self.layout.select;
        if self.is_master() && !system.is_output(select) && system.board.pins.is_driven_low(select)
        {
            (self.control, self.status) = (self.control & !MASTER, self.status | DONE);
        }
        if !self.is_master() {
            self.transfer = None;
        }
    }

    fn schedule(&self, _: &System, schedule: &mut Schedule) {
        if !self.ticks.runs() {
            return;
        }
        let is_asking = self.control & INTERRUPTS != 0 && self.status & DONE != 0;
        schedule.interrupt_if(is_asking, self.layout.vector);
        if let Some((_, end)) = self.transfer {
            schedule.turn_on(Module::Spi);
            schedule.agenda.add(self.ticks.time_of(end), Effect::Progress);
        }
    }

    fn acknowledge(&mut self, vector: u16, _: &mut System) {
        if vector == self.layout.vector {
            self.status &= !DONE;
        }
    }

    fn peek(&self, address: u16, _: &System) -> u8 {
        match address - self.layout.base {
            SPCR => self.control,
            SPSR => self.status,
            _ => self.received,
        }
    }

    fn read(&mut self, address: u16, _: Lanes<u8>, system: &mut System) -> u8 {
        match address - self.layout.base {
            SPSR if self.is_slave() && self.status & DONE == 0 => {
                system.board.poll_unmodelled("the SPI as a slave", "SPSR");
            }
            SPSR => self.seen = self.status & (DONE | COLLISION),
            SPDR => {
                self.status &= !std::mem::take(&mut self.seen);
                system.board.attention |= self.control & INTERRUPTS != 0;
            }
            _ => {}
        }
        self.peek(address, system)
    }

    fn write(&mut self, address: u16, Write { value, .. }: Write<u8>, system: &mut System) {
        if system.is_gated(self.layout.gate) {
            return;
        }
        match address - self.layout.base {
            SPCR => {
                self.control = value;
                if self.is_slave() && value & INTERRUPTS != 0 {
                    system.board.use_unmodelled("the SPI as a slave", "SPCR");
                }
            }
            SPSR => self.status = (self.status & !DOUBLE_SPEED) | (value & DOUBLE_SPEED),
            _ => {
                self.status &= !std::mem::take(&mut self.seen);
                self.send(value, system);
            }
        }
    }
}
