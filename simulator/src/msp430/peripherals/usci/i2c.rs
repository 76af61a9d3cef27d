//! A USCI as the only master of an I2C bus. A start and a stop each take one bit period.
//!
//! It has 10-bit addresses and repeated starts, and holds the clock while it waits for the CPU. Left out: a
//! part that stretches the clock.

use super::countdown::Countdown;
use super::{
    BYTES_COUNTED, NOT_ACKNOWLEDGED, RECEIVED, Registers, STOP_SEEN, TRANSMIT_READY, Wiring,
};
use crate::msp430::system::{Schedule, System};
use crate::time::Time;

// UCBxCTL0.
const TEN_BIT_SLAVE: u8 = 0x40;
// UCBxCTL1.
const TRANSMITTER: u8 = 0x10;
const SEND_STOP: u8 = 0x04;
const SEND_START: u8 = 0x02;
// UCBxCTLW1.
const COUNTS_BYTES: u16 = 0x0C;
const STOPS_AT_COUNT: u16 = 0x08;
// UCBxSTAT.
const BUS_BUSY: u8 = 0x10;
const CLOCK_HELD: u8 = 0x40;

/// What the master last put on the bus, or is putting there.
#[derive(Clone, Copy, Default, PartialEq)]
enum Stage {
    #[default]
    Free,
    /// A start and the address, up to the acknowledge bit.
    Address {
        reads: bool,
    },
    AddressAcknowledge {
        reads: bool,
    },
    Sending(u8),
    SentAcknowledge(u8),
    Accepted,
    /// Nothing acknowledged. Only a stop or a start can follow.
    Refused,
    /// All of a byte but its last bit.
    Receiving,
    ReceivingLastBit,
    ReceivedAcknowledge {
        is_last: bool,
    },
    Stop,
}

#[derive(Default)]
pub struct I2c {
    stage: Stage,
    /// While this is false on a busy bus, the master holds SCL low and waits for the firmware.
    is_clocking: bool,
    countdown: Countdown,
    /// A last byte that waits in the shift register until the one before it is read.
    held_back: Option<u8>,
}

/// The next stage and its bit periods. `None` to wait.
type Next = Option<(Stage, u32)>;

fn is_asked(registers: &Registers, conditions: u8) -> bool {
    registers.control_1 & conditions != 0
}

fn address_slave(reads: bool, registers: &Registers, system: &mut System) -> bool {
    let Wiring { name, transmit_pin, receive_pin, .. } = registers.wiring;
    if let Some(pin) = [transmit_pin, receive_pin].into_iter().find(|&pin| !system.is_selected(pin))
    {
        let pin = system.board.pins.name(pin);
        system.board.warn(&format!("{name} reaches no part: its pin {pin} is not selected"));
        return false;
    }
    let mask = if registers.has(TEN_BIT_SLAVE) { 0x3FF } else { 0x7F };
    system.board.i2c_start(name, registers.slave_address & mask, reads)
}

fn refuse(registers: &mut Registers) -> Next {
    registers.flags = registers.flags & !TRANSMIT_READY | NOT_ACKNOWLEDGED;
    registers.control_1 &= !SEND_START;
    registers.buffer_is_full = false;
    Some((Stage::Refused, 0))
}

/// A data byte begins, which an eUSCI counts.
fn count_byte(registers: &mut Registers) {
    registers.byte_count = registers.byte_count.wrapping_add(1);
    let is_counted = registers.more_control & COUNTS_BYTES != 0 && registers.byte_threshold != 0;
    if is_counted && registers.byte_count == registers.byte_threshold {
        registers.flags |= BYTES_COUNTED;
        if registers.more_control & STOPS_AT_COUNT != 0 {
            registers.control_1 |= SEND_STOP;
            registers.flags &= !TRANSMIT_READY;
        }
    }
}

impl I2c {
    pub fn status(&self) -> u8 {
        match self.stage {
            Stage::Free => 0,
            _ if self.is_clocking => BUS_BUSY,
            _ => BUS_BUSY | CLOCK_HELD,
        }
    }

    /// Let go of the bus.
    pub fn abandon(&mut self, registers: &Registers, system: &mut System) {
        if std::mem::take(self).stage != Stage::Free {
            system.board.i2c_stop(registers.wiring.name);
        }
    }

    fn start(&mut self, registers: &mut Registers) -> Next {
        let reads = !is_asked(registers, TRANSMITTER);
        registers.flags &= !NOT_ACKNOWLEDGED;
        registers.byte_count = 0;
        if reads {
            registers.buffer_is_full = false;
        } else if !registers.buffer_is_full {
            registers.flags |= TRANSMIT_READY;
        }
        // Firmware drops a byte that it does not want by clearing the flag.
        if registers.flags & RECEIVED == 0 {
            (registers.is_unread, self.held_back) = (false, None);
        }
        // Ten bits take a second byte. To read, a repeated start and the first byte follow that.
        let more = match (registers.has(TEN_BIT_SLAVE), reads) {
            (false, _) => 0,
            (true, false) => 9,
            (true, true) => 9 + 1 + 9,
        };
        Some((Stage::Address { reads }, 1 + 8 + more))
    }

    /// A stop or a repeated start, if the firmware has asked for one.
    fn condition(&mut self, registers: &mut Registers) -> Next {
        if is_asked(registers, SEND_STOP) {
            registers.buffer_is_full = false;
            Some((Stage::Stop, 1))
        } else if is_asked(registers, SEND_START) {
            self.start(registers)
        } else {
            None
        }
    }

    /// Finish the stage whose bits have gone. Where this waits, it has changed nothing on the bus.
    fn next(&mut self, registers: &mut Registers, system: &mut System) -> Next {
        let name = registers.wiring.name;
        let ends = is_asked(registers, SEND_STOP | SEND_START);
        match self.stage {
            Stage::Free if is_asked(registers, SEND_START) => self.start(registers),
            Stage::Free => {
                registers.control_1 &= !SEND_STOP;
                None
            }
            // A transmitter holds back the acknowledge bit until it knows what follows.
            Stage::Address { reads } => {
                if registers.wiring.is_enhanced {
                    registers.control_1 &= !SEND_START;
                }
                let is_ready = reads || registers.buffer_is_full || is_asked(registers, SEND_STOP);
                is_ready.then_some((Stage::AddressAcknowledge { reads }, 1))
            }
            Stage::AddressAcknowledge { reads } => {
                if !address_slave(reads, registers, system) {
                    return refuse(registers);
                }
                if !registers.wiring.is_enhanced {
                    registers.control_1 &= !SEND_START;
                }
                Some(if reads { (Stage::Receiving, 7) } else { (Stage::Accepted, 0) })
            }
            Stage::Sending(byte) => {
                (ends || registers.buffer_is_full).then_some((Stage::SentAcknowledge(byte), 1))
            }
            Stage::SentAcknowledge(byte) => {
                if !system.board.i2c_write(name, byte) {
                    return refuse(registers);
                }
                Some((Stage::Accepted, 0))
            }
            // A condition comes before a byte that waits in the buffer.
            Stage::Accepted => self
                .condition(registers)
                .or_else(|| Some((Stage::Sending(registers.take_buffered()?), 8))),
            Stage::Receiving => {
                (ends || !registers.is_unread).then_some((Stage::ReceivingLastBit, 1))
            }
            Stage::ReceivingLastBit => {
                self.held_back = Some(system.board.i2c_read(name));
                self.hand_over(registers);
                Some((Stage::ReceivedAcknowledge { is_last: ends }, 1))
            }
            Stage::ReceivedAcknowledge { is_last: false } => Some((Stage::Receiving, 7)),
            Stage::ReceivedAcknowledge { is_last: true } | Stage::Refused => {
                self.condition(registers)
            }
            Stage::Stop => {
                system.board.i2c_stop(name);
                registers.flags |= if registers.wiring.is_enhanced { STOP_SEEN } else { 0 };
                registers.control_1 &= !SEND_STOP;
                Some((Stage::Free, 0))
            }
        }
    }

    fn hand_over(&mut self, registers: &mut Registers) {
        if let Some(byte) = self.held_back.take_if(|_| !registers.is_unread) {
            registers.receive(byte, 0);
        }
    }

    /// Go on from `time` to the next stage that takes any, or to a wait.
    fn proceed(&mut self, time: Time, registers: &mut Registers, system: &mut System) {
        self.is_clocking = false;
        while let Some((stage, bits)) = self.next(registers, system) {
            self.stage = stage;
            if matches!(stage, Stage::Sending(_) | Stage::Receiving) {
                count_byte(registers);
            }
            if bits != 0 {
                self.is_clocking = true;
                return self.countdown.start(time, bits, registers);
            }
        }
    }

    pub fn advance(&mut self, registers: &mut Registers, system: &mut System) {
        while self.is_clocking && self.countdown.end() <= system.now {
            self.proceed(self.countdown.end(), registers, system);
            system.board.attention = true;
        }
    }

    pub fn drive(&mut self, registers: &mut Registers, system: &mut System) {
        self.countdown.follow_clock(registers, system);
        self.hand_over(registers);
        if !self.is_clocking {
            self.proceed(system.now, registers, system);
        }
    }

    pub fn schedule(&self, registers: &Registers, system: &System, schedule: &mut Schedule) {
        if self.stage != Stage::Free {
            schedule.name_working("i2c", registers.source(), system);
        }
        if self.is_clocking {
            self.countdown.schedule(registers, schedule);
        }
    }
}
