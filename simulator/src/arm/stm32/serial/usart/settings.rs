//! A USART's control registers, and the frames that they ask for.

use crate::board::serial::{Format, Parity};
use crate::time::{Clock, Time};

// CR1. Bits 4 to 7 enable the interrupts of the same bits of ISR.
pub const ENABLED: u32 = 1 << 0;
pub const WORKS_IN_STOP: u32 = 1 << 1;
pub const RECEIVER_ON: u32 = 1 << 2;
pub const TRANSMITTER_ON: u32 = 1 << 3;
const ODD_PARITY: u32 = 1 << 9;
const PARITY: u32 = 1 << 10;
const NINE_BITS: u32 = 1 << 12;
const MUTE_MODE: u32 = 1 << 13;
pub const MATCH_INTERRUPT: u32 = 1 << 14;
const EIGHT_SAMPLES: u32 = 1 << 15;
pub const TIMEOUT_INTERRUPT: u32 = 1 << 26;
const SEVEN_BITS: u32 = 1 << 28;
// CR2
const HALF_STOP_BIT: u32 = 1 << 12;
const TWO_STOP_BITS: u32 = 1 << 13;
pub const SWAPPED: u32 = 1 << 15;
const INVERTED_DATA: u32 = 1 << 18;
const MSB_FIRST: u32 = 1 << 19;
const TIMES_OUT: u32 = 1 << 23;
// CR3
pub const ERROR_INTERRUPT: u32 = 1 << 0;
pub const RECEIVES_BY_DMA: u32 = 1 << 6;
pub const TRANSMITS_BY_DMA: u32 = 1 << 7;
pub const OVERWRITES: u32 = 1 << 12;
pub const WAKE_INTERRUPT: u32 = 1 << 22;
pub const KEEPS_CLOCK: u32 = 1 << 23;

/// What sets WUF.
#[derive(PartialEq)]
pub enum Waking {
    Address,
    StartBit,
    Byte,
}

#[derive(Default)]
pub struct Settings {
    pub cr1: u32,
    pub cr2: u32,
    pub cr3: u32,
    pub brr: u32,
    pub gtpr: u32,
    pub rtor: u32,
}

impl Settings {
    /// Whether it is enabled, with these bits of CR1.
    pub fn is_on(&self, bits: u32) -> bool {
        self.cr1 & (ENABLED | bits) == ENABLED | bits
    }

    fn data_bits(&self) -> u32 {
        let word = 8 + u32::from(self.cr1 & NINE_BITS != 0) - u32::from(self.cr1 & SEVEN_BITS != 0);
        word - u32::from(self.cr1 & PARITY != 0)
    }

    /// `None` with a divider below the least that ST's drivers allow.
    pub fn format(&self, clock: Clock, is_low_power: bool) -> Option<Format> {
        let (divider, least) = if is_low_power {
            (self.brr, 0x300)
        } else if self.cr1 & EIGHT_SAMPLES != 0 {
            (self.brr >> 4 << 3 | self.brr & 7, 8)
        } else {
            (self.brr, 16)
        };
        let parity = match (self.cr1 & PARITY != 0, self.cr1 & ODD_PARITY != 0) {
            (false, _) => Parity::None,
            (true, false) => Parity::Even,
            (true, true) => Parity::Odd,
        };
        // A ninth data bit takes its time as one more stop bit.
        let ninth_bit = self.data_bits().saturating_sub(8);
        (divider >= least).then(|| Format {
            bit_time: clock.period() * Time::from(divider) / if is_low_power { 256 } else { 1 },
            data_bits: self.data_bits().min(8),
            parity,
            stop_bits: 1 + u32::from(self.cr2 & TWO_STOP_BITS != 0) + ninth_bit,
            msb_first: self.cr2 & MSB_FIRST != 0,
        })
    }

    /// A data register's byte as the line has it, or the other way round.
    pub fn with_polarity(&self, byte: u8) -> u8 {
        let byte = if self.cr2 & INVERTED_DATA != 0 { !byte } else { byte };
        byte & 0xFF >> 8_u32.saturating_sub(self.data_bits())
    }

    /// RDR shows the parity bit above the data.
    pub fn received_word(&self, byte: u8) -> u32 {
        let data = u32::from(self.with_polarity(byte));
        let parity = (data.count_ones() & 1) ^ u32::from(self.cr1 & ODD_PARITY != 0);
        if self.cr1 & PARITY != 0 { data | parity << self.data_bits() } else { data }
    }

    pub fn matches(&self, byte: u8) -> bool {
        u32::from(self.with_polarity(byte)) == self.cr2 >> 24
    }

    /// The bit times of silence after which RTOF is set.
    pub fn timeout_bits(&self) -> Option<u32> {
        (self.cr2 & TIMES_OUT != 0).then_some(self.rtor & 0xFF_FFFF)
    }

    /// `None` unless it works in the stop modes.
    pub fn waking(&self) -> Option<Waking> {
        self.is_on(WORKS_IN_STOP).then_some(match self.cr3 >> 20 & 3 {
            2 => Waking::StartBit,
            3 => Waking::Byte,
            _ => Waking::Address,
        })
    }

    /// The names of the settings in force that are not modelled.
    pub fn unmodelled(&self) -> impl Iterator<Item = &'static str> {
        let wakes_by_address =
            self.waking() == Some(Waking::Address) && self.cr3 & WAKE_INTERRUPT != 0;
        let all = [
            (self.data_bits() > 8, "nine data bits"),
            (self.cr1 & MUTE_MODE != 0, "mute mode"),
            (self.cr2 & 1 << 11 != 0, "synchronous mode"),
            (self.cr2 & HALF_STOP_BIT != 0, "half stop bits"),
            (self.cr2 & 1 << 14 != 0, "LIN"),
            (self.cr2 & 3 << 16 != 0, "inverted pins"),
            (self.cr2 & 1 << 20 != 0, "automatic baud rate"),
            (self.cr3 & 1 << 1 != 0, "IrDA"),
            (self.cr3 & 1 << 3 != 0, "half duplex"),
            (self.cr3 & 1 << 5 != 0, "smartcard mode"),
            (self.cr3 & (3 << 8 | 1 << 14) != 0, "RTS, CTS and DE"),
            (wakes_by_address, "waking by address"),
        ];
        all.into_iter().filter_map(|(is_set, name)| is_set.then_some(name))
    }
}
