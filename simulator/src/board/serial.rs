//! The serial line between the host and a chip's UART.
//!
//! Each side samples the other's frame in the middle of its own bits, so a wrong rate or format
//! garbles and loses bytes as it does on a wire.

use std::collections::VecDeque;

use crate::time::{NEVER, SECOND, Time};

const USUAL_BAUD: f64 = 9600.0;

/// A change of rate by more than one part in this many spoils the frame under way.
const RATE_TOLERANCE: Time = 25;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Parity {
    None,
    Odd,
    Even,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Format {
    pub bit_time: Time,
    pub data_bits: u32,
    pub parity: Parity,
    pub stop_bits: u32,
    pub msb_first: bool,
}

impl Format {
    /// Eight data bits, no parity, one stop bit.
    pub fn plain(bit_time: Time) -> Self {
        Self { bit_time, data_bits: 8, parity: Parity::None, stop_bits: 1, msb_first: false }
    }

    pub fn baud(self) -> f64 {
        SECOND as f64 / self.bit_time as f64
    }

    pub fn frame_time(self) -> Time {
        self.bit_time * Time::from(self.first_stop_bit() + self.stop_bits)
    }

    /// Whether a frame that began in this format survives a change to `other`.
    pub fn is_close_to(self, other: Self) -> bool {
        self == Self { bit_time: self.bit_time, ..other }
            && self.bit_time.abs_diff(other.bit_time) * RATE_TOLERANCE <= self.bit_time
    }

    fn first_stop_bit(self) -> u32 {
        1 + self.data_bits + u32::from(self.parity != Parity::None)
    }

    fn in_wire_order(self, byte: u8) -> u8 {
        let unused = 8 - self.data_bits;
        if self.msb_first { byte.reverse_bits() >> unused } else { byte & (0xFF >> unused) }
    }

    /// The line's level in each bit time, from the start bit on.
    fn levels(self, byte: u8) -> u32 {
        let data = u32::from(self.in_wire_order(byte));
        let parity = (data.count_ones() & 1) ^ u32::from(self.parity == Parity::Odd);
        (data << 1) | (parity << (1 + self.data_bits)) | (u32::MAX << self.first_stop_bit())
    }

    /// What a receiver in this format makes of a frame. `None` on a framing or parity error.
    fn sample(self, byte: u8, sender: Self) -> Option<u8> {
        let sent = sender.levels(byte);
        let seen = (0..=self.first_stop_bit()).fold(
            u32::MAX << 1 << self.first_stop_bit(),
            |seen, bit| {
                let position = self.bit_time * Time::from(2 * bit + 1) / (2 * sender.bit_time);
                seen | ((sent >> position.min(31)) & 1) << bit
            },
        );
        let received = self.in_wire_order((seen >> 1) as u8 & (0xFF >> (8 - self.data_bits)));
        // A low bit after a fast receiver's stop bit starts another frame, of noise.
        let ended = self.frame_time() / sender.bit_time;
        (self.levels(received) == seen && !sent >> ended.min(31) == 0).then_some(received)
    }
}

pub struct Line {
    host: Format,
    /// The host understands any rate and format.
    adapts: bool,
    /// Bytes on their way to the chip, each with the time of its start bit.
    incoming: VecDeque<(Time, u8)>,
    /// The chip's receiver, and since when it has listened in that format.
    receiver: Option<(Format, Time)>,
    output: Vec<u8>,
    pub(crate) awaited: Option<u8>,
    pub(crate) awaited_came: bool,
    has_garbled: bool,
}

impl Line {
    pub(super) fn new(baud: Option<f64>) -> Self {
        Self {
            host: Format::plain((SECOND as f64 / baud.unwrap_or(USUAL_BAUD)) as Time),
            adapts: baud.is_none(),
            incoming: VecDeque::new(),
            receiver: None,
            output: Vec::new(),
            awaited: None,
            awaited_came: false,
            has_garbled: false,
        }
    }

    pub(crate) fn send_to_chip(&mut self, bytes: &[u8], now: Time) {
        let frame_time = self.host.frame_time();
        for &byte in bytes {
            let start = self.incoming.back().map_or(now, |(start, _)| now.max(start + frame_time));
            self.incoming.push_back((start, byte));
        }
    }

    /// Send a part's bytes, and return when the last has gone. A host that adapts takes the chip's rate.
    pub(super) fn send_from_board(&mut self, bytes: &[u8], now: Time) -> Time {
        match self.receiver {
            Some((format, _)) if self.adapts => self.host = format,
            Some(_) => {}
            // Nothing else clears away what a UART that is off has missed.
            None => _ = self.receive(now),
        }
        self.send_to_chip(bytes, now);
        self.incoming.back().map_or(now, |(start, _)| now.max(start + self.host.frame_time()))
    }

    /// When the start bit of the next byte from the host begins, or began.
    pub fn next_start(&self) -> Time {
        self.incoming.front().map_or(NEVER, |(start, _)| *start)
    }

    /// When the next byte from the host will have arrived.
    pub fn next_arrival(&self) -> Time {
        self.incoming.front().map_or(NEVER, |(start, _)| start + self.host.frame_time())
    }

    /// The chip says how it listens from now on; `None` if it does not.
    pub fn set_receiver(&mut self, format: Option<Format>, now: Time) {
        self.receiver = format.map(|format| match self.receiver {
            Some((old, since)) if old.is_close_to(format) => (format, since),
            _ => (format, now),
        });
    }

    /// The next byte that the chip's receiver has taken in by `now`. Lost ones are passed over.
    pub fn receive(&mut self, now: Time) -> Option<u8> {
        while self.next_arrival() <= now {
            let (start, byte) = self.incoming.pop_front()?;
            let received = match self.receiver {
                Some((_, since)) if since > start => None,
                Some(_) if self.adapts => Some(byte),
                Some((format, _)) => format.sample(byte, self.host),
                None => None,
            };
            if received.is_some() {
                return received;
            }
        }
        None
    }

    /// The chip has finished sending a byte. Returns a warning for the first that is not intact:
    /// a clock that is still settling sends each at another rate.
    pub fn send_to_host(&mut self, byte: u8, format: Format) -> Option<String> {
        let received = if self.adapts { Some(byte) } else { self.host.sample(byte, format) };
        self.output.extend(received);
        self.awaited_came |= received.is_some() && received == self.awaited;
        let is_first = received != Some(byte) && !self.has_garbled;
        self.has_garbled |= is_first;
        is_first.then(|| {
            format!(
                "bytes are lost or garbled: the UART sends {} data bits at {:.0} Bd, the host expects 8N1 at {:.0} Bd",
                format.data_bits,
                format.baud(),
                self.host.baud()
            )
        })
    }

    pub fn take_output(&mut self) -> Vec<u8> {
        std::mem::take(&mut self.output)
    }

    pub(crate) fn backlog(&self) -> usize {
        self.output.len()
    }
}
