//! The MSP430's peripherals, and the 16-bit accesses that they take.

pub mod adc;
pub mod clock_pins;
pub mod crc;
pub mod dma;
pub mod flash;
pub mod pmm;
pub mod ports;
pub mod rtc;
pub mod sys;
pub mod timer;
pub mod ucs;
pub mod usci;
pub mod watchdog;

pub type Lanes = crate::peripheral::Lanes<u16>;
pub type Write = crate::peripheral::Write<u16>;

impl Lanes {
    pub const LOW: Self = Self(0x00FF);
    pub const HIGH: Self = Self(0xFF00);
    pub const BOTH: Self = Self(0xFFFF);

    pub fn of_byte(address: u32) -> Self {
        if address & 1 == 0 { Self::LOW } else { Self::HIGH }
    }

    pub fn has_low(self) -> bool {
        self != Self::HIGH
    }

    pub fn has_high(self) -> bool {
        self != Self::LOW
    }
}

impl Write {
    pub fn byte(address: u32, value: u8) -> Self {
        Self { value: u16::from(value) << (8 * (address & 1)), lanes: Lanes::of_byte(address) }
    }

    /// What a register that held `old` holds afterwards.
    pub fn merge(self, old: u16) -> u16 {
        (old & !self.lanes.0) | self.value
    }

    /// Whether it writes a whole word with this password in the high byte.
    pub fn has_key(self, key: u8) -> bool {
        self.lanes == Lanes::BOTH && self.value >> 8 == u16::from(key)
    }
}

/// What an interrupt vector register reads for these flags, of which bit 0 comes first.
fn vector_value(pending: u16) -> u16 {
    if pending == 0 { 0 } else { 2 * (pending.trailing_zeros() as u16 + 1) }
}

/// The flag that reading an interrupt vector register clears.
fn first_flag(pending: u16) -> u16 {
    pending & pending.wrapping_neg()
}
