//! The CRC unit, with its choice of polynomial, width and bit order.
//!
//! Left out: its wait for a busy unit.

use std::ops::Range;

use crate::arm::system::{Reset, System};
use crate::peripheral::{Peripheral, Write};

const DR: u32 = 0x4002_3000;
const IDR: u32 = DR + 0x04;
const CR: u32 = DR + 0x08;
const INIT: u32 = DR + 0x10;
const POL: u32 = DR + 0x14;

const RESTART: u32 = 1;
const REVERSES_OUTPUT: u32 = 1 << 7;
const SETTINGS: u32 = 0xF8;

pub struct Crc {
    remainder: u32,
    /// A byte for the firmware's own use.
    spare: u8,
    control: u32,
    initial: u32,
    polynomial: u32,
}

impl Default for Crc {
    fn default() -> Self {
        Self { remainder: !0, spare: 0, control: 0, initial: !0, polynomial: 0x04C1_1DB7 }
    }
}

impl Crc {
    /// How many of a word's bits lie above the polynomial.
    fn unused_bits(&self) -> u32 {
        32 - [32, 16, 8, 7][self.control as usize >> 3 & 3]
    }

    /// Take in the low `bits` of `data`, from the top.
    fn feed(&mut self, data: u32, bits: u32) {
        let reversed = data.reverse_bits();
        let at_top = match self.control >> 5 & 3 {
            0 => data << (32 - bits),
            1 => reversed.swap_bytes() << (32 - bits),
            2 if bits == 32 => reversed.rotate_left(16),
            _ => reversed,
        };
        let unused = self.unused_bits();
        let mut remainder = self.remainder << unused ^ at_top;
        for _ in 0..bits {
            remainder = (remainder << 1) ^ ((remainder >> 31) * (self.polynomial << unused));
        }
        self.remainder = remainder >> unused;
    }
}

impl Peripheral<System> for Crc {
    fn addresses(&self) -> Vec<Range<u32>> {
        std::iter::once(DR..POL + 4).collect()
    }

    fn waits_for_use(&self) -> bool {
        true
    }

    fn writes_locally(&self, _address: u32, _system: &System) -> bool {
        true
    }

    fn peek(&self, address: u32, _system: &System) -> u32 {
        match address {
            DR if self.control & REVERSES_OUTPUT != 0 => {
                self.remainder.reverse_bits() >> self.unused_bits()
            }
            DR => self.remainder & u32::MAX >> self.unused_bits(),
            IDR => self.spare.into(),
            CR => self.control,
            INIT => self.initial,
            POL => self.polynomial,
            _ => 0,
        }
    }

    fn write(&mut self, address: u32, write: Write<u32>, system: &mut System) {
        let (value, lanes) = (write.merge(self.peek(address, system)), write.lanes.0);
        match address {
            DR => self.feed(write.value >> lanes.trailing_zeros(), lanes.count_ones()),
            IDR => self.spare = value as u8,
            CR => {
                self.control = value & SETTINGS;
                if value & RESTART != 0 {
                    self.remainder = self.initial;
                }
            }
            INIT => (self.initial, self.remainder) = (value, value),
            POL => self.polynomial = value,
            _ => {}
        }
    }

    fn reset(&mut self, _reset: Reset, _system: &mut System) {
        *self = Self::default();
    }
}
