//! The two-wire interface (I2C) as the bus's only master. It moves whole bytes, and leaves its
//! pins still.

use std::ops::Range;

use crate::Effect;
use crate::avr::clocks::{Domain, Gate};
use crate::avr::modules::Module;
use crate::avr::system::{Reset, Schedule, System};
use crate::board::Board;
use crate::peripheral::{Lanes, Peripheral, Write};
use crate::time::Ticks;

// Offsets from the base.
const TWBR: u16 = 0;
const TWSR: u16 = 1;
const TWAR: u16 = 2;
const TWDR: u16 = 3;
const TWCR: u16 = 4;
// TWCR
const DONE: u8 = 0x80;
const ACKNOWLEDGES: u8 = 0x40;
const START: u8 = 0x20;
const STOP: u8 = 0x10;
const COLLISION: u8 = 0x08;
const ENABLED: u8 = 0x04;
const INTERRUPTS: u8 = 0x01;
// Status codes. Those of an address or a byte are higher by NOT_ACKNOWLEDGED where it was not.
const STARTED: u8 = 0x08;
const RESTARTED: u8 = 0x10;
const WRITE_ADDRESSED: u8 = 0x18;
const SENT: u8 = 0x28;
const READ_ADDRESSED: u8 = 0x40;
const RECEIVED: u8 = 0x50;
const NOT_ACKNOWLEDGED: u8 = 0x08;
const NO_STATUS: u8 = 0xF8;

const BUS: &str = "TWI";

pub struct Layout {
    pub base: u16,
    pub vector: u16,
    pub gate: Gate,
}

#[derive(Clone, Copy)]
enum Operation {
    Start,
    Byte,
    Stop,
}

pub struct Twi {
    layout: &'static Layout,
    ticks: Ticks,
    rate: u8,
    prescaler: u8,
    own_address: u8,
    data: u8,
    control: u8,
    /// The last status code, from a start until the stop.
    status: Option<u8>,
    /// What is under way, and the tick at which it ends.
    operation: Option<(Operation, u64)>,
}

impl Twi {
    pub fn new(layout: &'static Layout) -> Self {
        Self {
            layout,
            ticks: Ticks::default(),
            rate: 0,
            prescaler: 0,
            own_address: 0xFE,
            data: 0xFF,
            control: 0,
            status: None,
            operation: None,
        }
    }

    /// Begin what the control register asks for, unless the interface is busy or waits for the CPU.
    fn proceed(&mut self, tick: u64) {
        if self.control & (ENABLED | DONE) != ENABLED || self.operation.is_some() {
            return;
        }
        if self.status.is_none() {
            self.control &= !STOP;
        }
        // A period for a start or a stop is unconfirmed: the data sheet gives only their least times.
        let (operation, periods) = if self.control & STOP != 0 {
            (Operation::Stop, 1)
        } else if self.control & START != 0 {
            (Operation::Start, 1)
        } else if self.status.is_some() {
            (Operation::Byte, 9)
        } else {
            return;
        };
        let period = 16 + ((2 * u64::from(self.rate)) << (2 * self.prescaler));
        self.operation = Some((operation, tick + periods * period));
    }

    /// Returns the status code.
    fn move_byte(&mut self, status: u8, board: &mut Board) -> u8 {
        let (code, is_acknowledged) = match status {
            STARTED | RESTARTED => {
                let reads = self.data & 1 != 0;
                let code = if reads { READ_ADDRESSED } else { WRITE_ADDRESSED };
                (code, board.i2c_start(BUS, (self.data >> 1).into(), reads))
            }
            ..READ_ADDRESSED => (SENT, board.i2c_write(BUS, self.data)),
            _ => {
                self.data = board.i2c_read(BUS);
                (RECEIVED, self.control & ACKNOWLEDGES != 0)
            }
        };
        if is_acknowledged { code } else { code + NOT_ACKNOWLEDGED }
    }

    fn release(&mut self, board: &mut Board) {
        board.i2c_stop(BUS);
        (self.control, self.status, self.operation) = (self.control & !STOP, None, None);
    }
}

impl Peripheral<System> for Twi {
    fn addresses(&self) -> Vec<Range<u16>> {
        std::iter::once(self.layout.base..self.layout.base + TWCR + 1).collect()
    }

    fn waits_for_use(&self) -> bool {
        true
    }

    fn reset(&mut self, _: Reset, system: &mut System) {
        *self = Self::new(self.layout);
        system.board.i2c_stop(BUS);
    }

    fn advance(&mut self, system: &mut System) {
        while let Some((operation, end)) =
            self.operation.take_if(|(_, end)| self.ticks.time_of(*end) <= system.now)
        {
            self.status = Some(match (operation, self.status) {
                (Operation::Stop, _) => {
                    self.release(&mut system.board);
                    self.proceed(end);
                    continue;
                }
                (_, None) => STARTED,
                (Operation::Start, Some(_)) => RESTARTED,
                (Operation::Byte, Some(status)) => self.move_byte(status, &mut system.board),
            });
            self.control |= DONE;
        }
    }

    fn drive(&mut self, system: &mut System) {
        self.ticks.follow(system.module_clock(Domain::Io, self.layout.gate), system.now);
    }

    fn schedule(&self, _: &System, schedule: &mut Schedule) {
        if !self.ticks.runs() {
            return;
        }
        let is_asking = self.control & (DONE | INTERRUPTS) == DONE | INTERRUPTS;
        schedule.interrupt_if(is_asking, self.layout.vector);
        if let Some((_, end)) = self.operation {
            schedule.turn_on(Module::I2c);
            schedule.agenda.add(self.ticks.time_of(end), Effect::Progress);
        }
    }

    fn peek(&self, address: u16, _: &System) -> u8 {
        match address - self.layout.base {
            TWBR => self.rate,
            TWSR => {
                self.status.filter(|_| self.control & DONE != 0).unwrap_or(NO_STATUS)
                    | self.prescaler
            }
            TWAR => self.own_address,
            TWDR => self.data,
            _ => self.control,
        }
    }

    fn read(&mut self, address: u16, _: Lanes<u8>, system: &mut System) -> u8 {
        // A master leaves its own address as a reset made it.
        let listens = self.control & (ENABLED | ACKNOWLEDGES) == ENABLED | ACKNOWLEDGES
            && self.own_address != 0xFE;
        let is_idle = self.status.is_none() && self.operation.is_none();
        if address == self.layout.base + TWCR && listens && is_idle {
            system.board.poll_unmodelled("the TWI as a slave", "TWCR");
        }
        self.peek(address, system)
    }

    fn write(&mut self, address: u16, Write { value, .. }: Write<u8>, system: &mut System) {
        if system.is_gated(self.layout.gate) {
            return;
        }
        match address - self.layout.base {
            TWBR => self.rate = value,
            TWSR => self.prescaler = value & 3,
            TWAR => self.own_address = value,
            TWDR if self.control & DONE == 0 => self.control |= COLLISION,
            TWDR => (self.data, self.control) = (value, self.control & !COLLISION),
            _ => {
                let kept = self.control & (COLLISION | (DONE & !value));
                self.control =
                    kept | (value & (ACKNOWLEDGES | START | STOP | ENABLED | INTERRUPTS));
                if value & ENABLED == 0 {
                    self.release(&mut system.board);
                }
                self.proceed(self.ticks.at(system.access_end()));
            }
        }
    }
}
