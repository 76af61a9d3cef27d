//! A USCI module: a UART, an SPI master or an I2C master, as its control bits choose.
//!
//! Each protocol works on [`Registers`], which have no addresses. A family places them in memory:
//! [`f5xx`] for the 5xx, [`enhanced`] for the eUSCI, and the special function registers for the 2xx.
//!
//! No bits show on the pins. A slave waits for good, and polling it is the fault `unmodelled`. The details
//! are from memory of TI's guides, and unconfirmed.

mod countdown;
pub mod enhanced;
pub mod f5xx;
mod i2c;
mod spi;
mod uart;

use crate::board::pins::Pin;
use crate::msp430::system::{Schedule, Source, System};
use i2c::I2c;
use spi::Spi;
use uart::Uart;

// The bits of `Registers::flags` and `Registers::enables`. The last four are those of I2C.
pub const RECEIVED: u8 = 0x01;
pub const TRANSMIT_READY: u8 = 0x02;
pub const START_SEEN: u8 = 0x04;
pub const STOP_SEEN: u8 = 0x08;
pub const ARBITRATION_LOST: u8 = 0x10;
pub const NOT_ACKNOWLEDGED: u8 = 0x20;
// Those of an eUSCI alone: as a UART, which has `START_SEEN` too, and on I2C.
const TRANSMIT_COMPLETE: u8 = 0x08;
const BYTES_COUNTED: u8 = 0x40;

// UCxCTL0.
const MSB_FIRST: u8 = 0x20;
const SEVEN_BITS: u8 = 0x10;
const MASTER: u8 = 0x08;
const MODE: u8 = 0x06;
const SYNCHRONOUS: u8 = 0x01;
// UCxCTL1.
const SOFTWARE_RESET: u8 = 0x01;
const FROM_SMCLK: u8 = 0xC0;
// UCxSTAT, but for I2C.
const BUSY: u8 = 0x01;
const RECEIVE_ERROR: u8 = 0x04;
const OVERRUN: u8 = 0x20;
const LOOP_BACK: u8 = 0x80;

/// A slave whose flags are read this often, with no write between, is waiting for a master.
const READS_OF_A_WAIT: u32 = 1_000;

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    /// UART and SPI.
    A,
    /// SPI and I2C.
    B,
}

#[derive(Clone, Copy)]
pub struct Wiring {
    pub name: &'static str,
    pub kind: Kind,
    /// TXD, SIMO or SDA.
    pub transmit_pin: Pin,
    /// RXD, SOMI or SCL.
    pub receive_pin: Pin,
    /// SPI's CLK and STE.
    pub clock_pin: Pin,
    pub enable_pin: Pin,
    /// Whether the host's line goes to these pins.
    pub reaches_host: bool,
    /// The DMA trigger of its receive flag. That of its transmit flag follows.
    pub dma_trigger: Option<u8>,
    /// Whether it is an eUSCI.
    pub is_enhanced: bool,
}

impl Wiring {
    /// `pins` are those above, in order.
    pub const fn new(name: &'static str, kind: Kind, pins: [Pin; 4]) -> Self {
        let [transmit_pin, receive_pin, clock_pin, enable_pin] = pins;
        let (reaches_host, dma_trigger) = (false, None);
        Self {
            name,
            kind,
            transmit_pin,
            receive_pin,
            clock_pin,
            enable_pin,
            reaches_host,
            dma_trigger,
            is_enhanced: false,
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Mode {
    /// By UCSWRST.
    Held,
    Uart,
    Spi,
    I2c,
    /// Of SPI or I2C. No board has a master, so nothing ever comes.
    Slave,
}

pub struct Registers {
    wiring: Wiring,
    control_0: u8,
    control_1: u8,
    status: u8,
    pub divider: u16,
    pub modulation: u8,
    /// An eUSCI's UCBRSx, UCxCTLW1, UCBCNTx and UCBxTBCNT.
    pattern: u8,
    more_control: u16,
    byte_count: u8,
    byte_threshold: u8,
    pub enables: u8,
    pub flags: u8,
    pub own_address: u16,
    pub slave_address: u16,
    received: u8,
    is_unread: bool,
    buffered: u8,
    buffer_is_full: bool,
}

impl Registers {
    pub fn controls(&self) -> [u8; 2] {
        [self.control_0, self.control_1]
    }

    /// The receive buffer and the transmit buffer.
    pub fn buffers(&self) -> [u8; 2] {
        [self.received, self.buffered]
    }

    pub fn is_i2c(&self) -> bool {
        self.wiring.kind == Kind::B && self.control_0 & MODE == MODE
    }

    fn mode(&self) -> Mode {
        if self.control_1 & SOFTWARE_RESET != 0 {
            Mode::Held
        } else if self.wiring.kind == Kind::A && !self.has(SYNCHRONOUS) {
            Mode::Uart
        } else if !self.has(MASTER) {
            Mode::Slave
        } else if self.is_i2c() {
            Mode::I2c
        } else {
            Mode::Spi
        }
    }

    /// Whether a bit of UCxCTL0 is set.
    fn has(&self, bit: u8) -> bool {
        self.control_0 & bit != 0
    }

    fn source(&self) -> Option<Source> {
        [None, Some(Source::Aclk), Some(Source::Smclk), Some(Source::Smclk)]
            [usize::from(self.control_1 >> 6)]
    }

    /// What UCSWRST keeps them at.
    fn hold(&mut self) {
        self.flags = if self.is_i2c() { 0 } else { TRANSMIT_READY };
        (self.enables, self.buffer_is_full, self.is_unread) = (0, false, false);
        self.status &= LOOP_BACK;
    }

    /// Move the transmit buffer to a shift register.
    fn take_buffered(&mut self) -> Option<u8> {
        std::mem::take(&mut self.buffer_is_full).then(|| {
            self.flags |= TRANSMIT_READY;
            self.buffered
        })
    }

    /// `overrun` holds the status bits to set if the last byte is lost.
    fn receive(&mut self, byte: u8, overrun: u8) {
        self.status |= if self.flags & RECEIVED != 0 { overrun } else { 0 };
        (self.received, self.is_unread) = (byte, true);
        self.flags |= RECEIVED;
    }
}

pub struct Usci {
    pub registers: Registers,
    uart: Uart,
    spi: Spi,
    i2c: I2c,
    /// Why a byte was last lost. A loop that loses millions need not word its warning each time.
    last_loss: &'static str,
    reads_as_slave: u32,
}

impl Usci {
    pub fn new(wiring: Wiring) -> Self {
        let registers = Registers {
            wiring,
            control_0: if wiring.kind == Kind::B { SYNCHRONOUS } else { 0 },
            control_1: SOFTWARE_RESET
                | if wiring.is_enhanced && wiring.kind == Kind::B { FROM_SMCLK } else { 0 },
            status: 0,
            divider: 0,
            modulation: 0,
            pattern: 0,
            more_control: 0,
            byte_count: 0,
            byte_threshold: 0,
            enables: 0,
            flags: TRANSMIT_READY,
            own_address: 0,
            slave_address: 0,
            received: 0,
            is_unread: false,
            buffered: 0,
            buffer_is_full: false,
        };
        let (uart, spi, i2c) = Default::default();
        Self { registers, uart, spi, i2c, last_loss: "", reads_as_slave: 0 }
    }

    pub fn reset(&mut self, system: &mut System) {
        self.i2c.abandon(&self.registers, system);
        *self = Self::new(self.registers.wiring);
    }

    pub fn is_held(&self) -> bool {
        self.registers.mode() == Mode::Held
    }

    /// UCxCTL0 and UCxCTL1.
    pub fn set_controls(&mut self, [control_0, control_1]: [u8; 2], system: &mut System) {
        let (before, registers) = (self.registers.mode(), &mut self.registers);
        (registers.control_0, registers.control_1) = (control_0, control_1);
        let (mode, name) = (registers.mode(), registers.wiring.name);
        if before == Mode::Held {
            registers.hold();
        }
        if mode != before {
            let was_sending = self.uart.abandon() | self.spi.abandon();
            self.i2c.abandon(registers, system);
            if was_sending {
                let cause = if mode == Mode::Held { "UCSWRST was set" } else { "its mode changed" };
                system.board.warn(&format!("{name} lost a byte: {cause} while it was being sent"));
            }
        }
        match mode {
            Mode::Held | Mode::Slave => {}
            _ if registers.source().is_none() => {
                system.board.use_unmodelled(name, "the external clock")
            }
            Mode::Uart if registers.has(MODE) => {
                system.board.use_unmodelled(name, "the multiprocessor or automatic baud rate mode")
            }
            _ => {}
        }
    }

    pub fn status(&self) -> u8 {
        let registers = &self.registers;
        if registers.is_i2c() {
            return registers.status | self.i2c.status();
        }
        let is_busy = self.uart.is_busy() || self.spi.is_busy() || registers.buffer_is_full;
        registers.status | if is_busy { BUSY } else { 0 }
    }

    pub fn set_status(&mut self, value: u8) {
        self.registers.status = value & if self.registers.is_i2c() { LOOP_BACK } else { !BUSY };
    }

    /// The receive buffer has been read.
    pub fn take_received(&mut self, system: &mut System) {
        let registers = &mut self.registers;
        registers.flags &= !RECEIVED;
        registers.status &= LOOP_BACK;
        registers.is_unread = false;
        system.board.attention = true;
        self.signal_dma(system);
    }

    pub fn transmit(&mut self, byte: u8, system: &mut System) {
        let registers = &mut self.registers;
        let loss = match registers.mode() {
            Mode::Held => Some("UCSWRST was set"),
            Mode::Slave => None,
            _ => registers.buffer_is_full.then_some("the last had not left the buffer"),
        };
        if let Some(why) = loss.filter(|&why| std::mem::replace(&mut self.last_loss, why) != why) {
            let name = registers.wiring.name;
            system.board.warn(&format!("{name} lost a byte: it was written while {why}"));
        }
        (registers.buffered, registers.buffer_is_full) = (byte, true);
        registers.flags &= !TRANSMIT_READY;
        self.reads_as_slave = 0;
        self.signal_dma(system);
    }

    /// The flags or the status have been read, which a slave may do for ever.
    pub fn note_poll(&mut self, system: &mut System) {
        if self.registers.mode() == Mode::Slave {
            self.reads_as_slave = self.reads_as_slave.saturating_add(1);
            if self.reads_as_slave > READS_OF_A_WAIT {
                system.board.poll_unmodelled(self.registers.wiring.name, "the bus master");
            }
        }
    }

    pub fn pending(&self) -> u8 {
        let all = if self.registers.is_i2c() { 0x3F } else { RECEIVED | TRANSMIT_READY };
        self.registers.flags & self.registers.enables & all
    }

    /// A flag triggers the DMA unless its interrupt is enabled, and the transfer resets it.
    fn signal_dma(&mut self, system: &mut System) {
        let registers = &mut self.registers;
        let Some(first) = registers.wiring.dma_trigger else { return };
        registers.flags &= !((system.dma_answered >> first) as u8 & (RECEIVED | TRANSMIT_READY));
        system.dma_answered &= !(0b11 << first);
        for (trigger, flag) in (first..).zip([RECEIVED, TRANSMIT_READY]) {
            system.set_dma_level(trigger, registers.flags & !registers.enables & flag != 0);
        }
    }

    pub fn advance(&mut self, system: &mut System) {
        self.signal_dma(system);
        match self.registers.mode() {
            Mode::Spi => self.spi.advance(&mut self.registers, system),
            Mode::I2c => self.i2c.advance(&mut self.registers, system),
            _ => {}
        }
        self.uart.advance(&mut self.registers, system);
        self.signal_dma(system);
    }

    pub fn drive(&mut self, system: &mut System) {
        match self.registers.mode() {
            Mode::Held => self.registers.hold(),
            Mode::Spi => self.spi.drive(&mut self.registers, system),
            Mode::I2c => self.i2c.drive(&mut self.registers, system),
            Mode::Uart | Mode::Slave => {}
        }
        self.uart.drive(&mut self.registers, system);
        if self.registers.wiring.is_enhanced {
            self.spi.drive_select(&self.registers, system);
        }
        self.signal_dma(system);
    }

    /// Everything but the interrupt requests, whose vectors differ between families.
    pub fn schedule(&self, system: &System, schedule: &mut Schedule) {
        match self.registers.mode() {
            Mode::Spi => self.spi.schedule(&self.registers, system, schedule),
            Mode::I2c => self.i2c.schedule(&self.registers, system, schedule),
            _ => {}
        }
        self.uart.schedule(&self.registers, system, schedule);
    }
}
