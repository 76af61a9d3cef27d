//! An eUSCI's registers. Its protocols are the USCI's, with a few more flags and a byte counter.
//!
//! It adds UCTXCPTIFG, STE as an output and the automatic stop. Left out: the clock-low time-out. UCSTTIFG
//! comes with the whole byte. The timing is from memory of SLAU367, and unconfirmed.

use std::ops::Range;

use super::{
    ARBITRATION_LOST, BYTES_COUNTED, Kind, NOT_ACKNOWLEDGED, RECEIVED, START_SEEN, STOP_SEEN,
    TRANSMIT_COMPLETE, TRANSMIT_READY, Usci, Wiring,
};
use crate::msp430::peripherals::{Lanes, Write};
use crate::msp430::system::{Reset, Schedule, System};
use crate::peripheral::Peripheral;

#[derive(Clone, Copy, PartialEq)]
enum Register {
    Control,
    MoreControl,
    Divider,
    Modulation,
    Status,
    ByteThreshold,
    ReceiveBuffer,
    TransmitBuffer,
    /// The automatic baud rate and IrDA.
    Unmodelled,
    OwnAddress,
    SlaveAddress,
    Enables,
    Flags,
    Vector,
    /// It matters only to a slave, or is reserved.
    Inert,
}

/// The flags by priority, each with what the vector register reads. SPI has the first two.
const UART_FLAGS: [(u8, u16); 4] =
    [(RECEIVED, 2), (TRANSMIT_READY, 4), (START_SEEN, 6), (TRANSMIT_COMPLETE, 8)];
const I2C_FLAGS: [(u8, u16); 7] = [
    (ARBITRATION_LOST, 0x02),
    (NOT_ACKNOWLEDGED, 0x04),
    (START_SEEN, 0x06),
    (STOP_SEEN, 0x08),
    (RECEIVED, 0x16),
    (TRANSMIT_READY, 0x18),
    (BYTES_COUNTED, 0x1A),
];

pub struct EnhancedUsci {
    base: u16,
    vector: u16,
    usci: Usci,
}

impl EnhancedUsci {
    pub fn new(base: u16, vector: u16, wiring: Wiring) -> Self {
        Self { base, vector, usci: Usci::new(Wiring { is_enhanced: true, ..wiring }) }
    }

    fn register(&self, address: u16) -> Register {
        use Kind::{A, B};
        match (address - self.base, self.usci.registers.wiring.kind) {
            (0x00, _) => Register::Control,
            (0x02, _) => Register::MoreControl,
            (0x06, _) => Register::Divider,
            (0x08, A) => Register::Modulation,
            (0x0A, A) | (0x08, B) => Register::Status,
            (0x0A, B) => Register::ByteThreshold,
            (0x0C, _) => Register::ReceiveBuffer,
            (0x0E, _) => Register::TransmitBuffer,
            (0x10 | 0x12, A) => Register::Unmodelled,
            (0x14, B) => Register::OwnAddress,
            (0x20, B) => Register::SlaveAddress,
            (0x1A, A) | (0x2A, B) => Register::Enables,
            (0x1C, A) | (0x2C, B) => Register::Flags,
            (0x1E, A) | (0x2E, B) => Register::Vector,
            _ => Register::Inert,
        }
    }

    /// The flag that an access to the vector register clears, and what that reads.
    fn first_pending(&self) -> (u8, u16) {
        let registers = &self.usci.registers;
        let flags: &[_] = if registers.is_i2c() { &I2C_FLAGS } else { &UART_FLAGS };
        let pending = registers.flags & registers.enables;
        flags.iter().copied().find(|(flag, _)| pending & flag != 0).unwrap_or_default()
    }

    fn clear_first_flag(&mut self) {
        self.usci.registers.flags &= !self.first_pending().0;
    }
}

impl Peripheral<System> for EnhancedUsci {
    fn addresses(&self) -> Vec<Range<u16>> {
        let size = if self.usci.registers.wiring.kind == Kind::A { 0x20 } else { 0x30 };
        std::iter::once(self.base..self.base + size).collect()
    }

    fn waits_for_use(&self) -> bool {
        !self.usci.registers.wiring.reaches_host
    }

    fn peek(&self, address: u16, _: &System) -> u16 {
        let registers = &self.usci.registers;
        match self.register(address) {
            Register::Control => u16::from_be_bytes(registers.controls()),
            Register::MoreControl => registers.more_control,
            Register::Divider => registers.divider,
            Register::Modulation => u16::from_le_bytes([registers.modulation, registers.pattern]),
            Register::Status => u16::from_le_bytes([self.usci.status(), registers.byte_count]),
            Register::ByteThreshold => registers.byte_threshold.into(),
            Register::ReceiveBuffer => registers.received.into(),
            Register::TransmitBuffer => registers.buffered.into(),
            Register::OwnAddress => registers.own_address,
            Register::SlaveAddress => registers.slave_address,
            Register::Enables => registers.enables.into(),
            Register::Flags => registers.flags.into(),
            Register::Vector => self.first_pending().1,
            Register::Unmodelled | Register::Inert => 0,
        }
    }

    fn read(&mut self, address: u16, lanes: Lanes, system: &mut System) -> u16 {
        let value = self.peek(address, system);
        match self.register(address) {
            Register::ReceiveBuffer if lanes.has_low() => self.usci.take_received(system),
            Register::Vector if lanes.has_low() => {
                self.clear_first_flag();
                system.board.attention = true;
            }
            Register::Status | Register::Flags => self.usci.note_poll(system),
            _ => {}
        }
        value
    }

    fn write(&mut self, address: u16, write: Write, system: &mut System) {
        let (register, value) = (self.register(address), write.merge(self.peek(address, system)));
        let ([low, high], registers) = (value.to_le_bytes(), &mut self.usci.registers);
        match register {
            Register::Control => self.usci.set_controls([high, low], system),
            Register::MoreControl => registers.more_control = value,
            Register::Divider => registers.divider = value,
            Register::Modulation => (registers.modulation, registers.pattern) = (low & 0xF1, high),
            Register::Status => self.usci.set_status(low),
            Register::ByteThreshold => registers.byte_threshold = low,
            Register::TransmitBuffer if write.lanes.has_low() => self.usci.transmit(low, system),
            Register::Unmodelled if value != 0 => system
                .board
                .use_unmodelled(registers.wiring.name, "the automatic baud rate or IrDA"),
            Register::OwnAddress => registers.own_address = value,
            Register::SlaveAddress => registers.slave_address = value & 0x03FF,
            Register::Enables => registers.enables = low,
            Register::Flags => registers.flags = low,
            Register::Vector => self.clear_first_flag(),
            _ => {}
        }
    }

    fn reset(&mut self, _: Reset, system: &mut System) {
        self.usci.reset(system);
    }

    fn advance(&mut self, system: &mut System) {
        self.usci.advance(system);
    }

    fn drive(&mut self, system: &mut System) {
        self.usci.drive(system);
    }

    fn schedule(&self, system: &System, schedule: &mut Schedule) {
        self.usci.schedule(system, schedule);
        if self.first_pending().0 != 0 {
            schedule.interrupt(self.vector);
        }
    }
}
