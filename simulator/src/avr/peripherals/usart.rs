//! A USART, asynchronous only.
//!
//! It has its buffers. Left out: nine data bits, and the multi-processor mode.

use std::collections::VecDeque;
use std::ops::Range;

use super::registers_at;
use crate::Effect;
use crate::avr::clocks::{Domain, Gate};
use crate::avr::modules::Module;
use crate::avr::system::{Reset, Schedule, System};
use crate::board::serial::{Format, Parity};
use crate::peripheral::{Lanes, Peripheral, Write};
use crate::time::{Clock, Time};

// UCSRnA. The same three upper bits of UCSRnB enable their interrupts.
const RECEIVED: u8 = 0x80;
const SENT: u8 = 0x40;
const EMPTY: u8 = 0x20;
const OVERRUN: u8 = 0x08;
const DOUBLE_SPEED: u8 = 0x02;
const MULTIPROCESSOR: u8 = 0x01;
// UCSRnB
const RECEIVER_ON: u8 = 0x10;
const TRANSMITTER_ON: u8 = 0x08;
const NINE_BITS: u8 = 0x04;
// UCSRnC
const SYNCHRONOUS: u8 = 0x40;
const EIGHT_BITS: u8 = 0x06;

/// Two in the buffer, and one that waits in the shift register.
const RECEIVE_DEPTH: usize = 3;

#[derive(Clone, Copy)]
enum Register {
    Data,
    Status,
    Control,
    Frame,
    RateLow,
    RateHigh,
}

#[derive(Clone, Copy)]
pub struct Layout {
    /// UDR, UCSRA, UCSRB, UCSRC, UBRRL and UBRRH.
    pub addresses: [u16; 6],
    /// For a byte received; the next two are for an empty buffer and a finished frame.
    pub vector: u16,
    pub gate: Gate,
}

struct Sending {
    byte: u8,
    format: Format,
    end: Time,
}

pub struct Usart {
    layout: Layout,
    is_wired: bool,
    /// Without the two flags that the buffers decide.
    status: u8,
    control: u8,
    frame: u8,
    /// UBRRnL and UBRRnH, which takes effect with the next write of the former.
    rate: [u8; 2],
    divisor: u16,
    /// `None` while the I/O clock stands still.
    format: Option<Format>,
    received: VecDeque<u8>,
    waiting: Option<u8>,
    sending: Option<Sending>,
}

impl Usart {
    pub fn new(layout: Layout, is_wired: bool) -> Self {
        Self {
            layout,
            is_wired,
            status: 0,
            control: 0,
            frame: EIGHT_BITS,
            rate: [0; 2],
            divisor: 0,
            format: None,
            received: VecDeque::new(),
            waiting: None,
            sending: None,
        }
    }

    fn format_at(&self, clock: Clock) -> Format {
        let samples = if self.status & DOUBLE_SPEED != 0 { 8 } else { 16 };
        Format {
            bit_time: clock.period() * samples * (Time::from(self.divisor) + 1),
            data_bits: 5 + u32::from(self.frame >> 1 & 3),
            parity: [Parity::None, Parity::None, Parity::Even, Parity::Odd]
                [usize::from(self.frame >> 4 & 3)],
            stop_bits: 1 + u32::from(self.frame >> 3 & 1),
            msb_first: false,
        }
    }

    fn send_next(&mut self, start: Time) {
        if let (None, Some(format)) = (&self.sending, self.format) {
            let end = start + format.frame_time();
            self.sending = self.waiting.take().map(|byte| Sending { byte, format, end });
        }
    }

    fn flags(&self) -> u8 {
        self.status
            | (u8::from(!self.received.is_empty()) * RECEIVED)
            | (u8::from(self.waiting.is_none()) * EMPTY)
    }

    fn register(&self, address: u16) -> Register {
        use Register::*;
        let index = self.layout.addresses.iter().position(|&own| own == address);
        [Data, Status, Control, Frame, RateLow, RateHigh]
            [index.expect("the bus sends only its own")]
    }
}

impl Peripheral<System> for Usart {
    fn addresses(&self) -> Vec<Range<u16>> {
        registers_at(self.layout.addresses)
    }

    fn waits_for_use(&self) -> bool {
        !self.is_wired
    }

    fn reset(&mut self, _: Reset, _: &mut System) {
        *self = Self::new(self.layout, self.is_wired);
    }

    fn advance(&mut self, system: &mut System) {
        let (board, now) = (&mut system.board, system.now);
        while let Some(Sending { byte, format, end }) = self.sending.take_if(|at| at.end <= now) {
            let warning = self.is_wired.then(|| board.line.send_to_host(byte, format)).flatten();
            warning.inspect(|warning| board.warn(warning));
            if self.waiting.is_none() {
                self.status |= SENT;
            }
            self.send_next(end);
        }
        while let Some(byte) = self.is_wired.then(|| board.line.receive(now)).flatten() {
            if self.received.len() == RECEIVE_DEPTH {
                self.received.pop_back();
                self.status |= OVERRUN;
            }
            self.received.push_back(byte);
        }
    }

    fn drive(&mut self, system: &mut System) {
        let clock = system.module_clock(Domain::Io, self.layout.gate);
        let format = clock.map(|clock| self.format_at(clock));
        let (board, now) = (&mut system.board, system.now);
        let is_spoiled = |at: &mut Sending| !format.is_some_and(|new| at.format.is_close_to(new));
        if self.sending.take_if(is_spoiled).is_some() {
            board.warn("a byte is lost: the USART's clock changed or stopped while it was sent");
            self.status |= SENT;
        }
        if self.control & NINE_BITS != 0
            || self.frame & SYNCHRONOUS != 0
            || self.status & MULTIPROCESSOR != 0
        {
            board.use_unmodelled("the USART's 9-bit, synchronous or multi-processor mode", "UCSR");
        }
        self.format = format;
        self.send_next(now);
        if self.is_wired {
            board.line.set_receiver(format.filter(|_| self.control & RECEIVER_ON != 0), now);
        }
    }

    fn schedule(&self, system: &System, schedule: &mut Schedule) {
        if self.format.is_none() {
            return;
        }
        for (flag, vector) in [RECEIVED, EMPTY, SENT].into_iter().zip(self.layout.vector..) {
            schedule.interrupt_if(self.flags() & self.control & flag != 0, vector);
        }
        if let Some(sending) = &self.sending {
            schedule.agenda.add(sending.end, Effect::Progress);
            schedule.turn_on(Module::Uart);
        }
        if self.is_wired && self.control & (RECEIVER_ON | RECEIVED) == RECEIVER_ON | RECEIVED {
            schedule.agenda.add(system.board.line.next_arrival(), Effect::Interrupt);
            schedule.agenda.listen_to_host();
        }
    }

    fn acknowledge(&mut self, vector: u16, _: &mut System) {
        if vector == self.layout.vector + 2 {
            self.status &= !SENT;
        }
    }

    fn peek(&self, address: u16, _: &System) -> u8 {
        match self.register(address) {
            Register::Data => self.received.front().copied().unwrap_or(0),
            Register::Status => self.flags(),
            Register::Control => self.control,
            Register::Frame => self.frame,
            Register::RateLow => self.rate[0],
            Register::RateHigh => self.rate[1],
        }
    }

    fn read(&mut self, address: u16, _: Lanes<u8>, system: &mut System) -> u8 {
        let value = self.peek(address, system);
        if let Register::Data = self.register(address) {
            self.received.pop_front();
            self.status &= !OVERRUN;
            system.board.attention = true;
        }
        value
    }

    fn write(&mut self, address: u16, Write { value, .. }: Write<u8>, system: &mut System) {
        const MODES: u8 = DOUBLE_SPEED | MULTIPROCESSOR;
        if system.is_gated(self.layout.gate) {
            return;
        }
        match self.register(address) {
            Register::Data if self.control & TRANSMITTER_ON != 0 => {
                self.waiting = self.waiting.or(Some(value));
            }
            Register::Status => {
                self.status = (self.status & !MODES & !(value & SENT)) | (value & MODES);
            }
            Register::Control => {
                self.control = value;
                if value & RECEIVER_ON == 0 {
                    self.received.clear();
                }
            }
            Register::Frame => self.frame = value & 0x7F,
            Register::RateLow => {
                self.rate[0] = value;
                self.divisor = u16::from_le_bytes(self.rate);
            }
            Register::RateHigh => self.rate[1] = value & 0x0F,
            Register::Data => {}
        }
    }
}
