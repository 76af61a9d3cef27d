//! The MPY32 hardware multiplier. Its first eight registers are the classic 16-bit multiplier.
//!
//! Times are CPU cycles. A write happens in its instruction's last cycle, and each result word
//! is valid a number of cycles later that TI's user's guide lists.
//!
//! It has the signed, accumulating, fractional and saturating modes at 8 to 32 bits. Reading a word before
//! it is valid, or after an early operand has spoiled it, is a fault. Saturation is from memory, and
//! unconfirmed.
//!
//! Where SLAU367P is silent:
//! - SUMEXT is valid when MPYC is. While writes are delayed, it is valid 3 cycles after the last operand,
//!   as RELIC needs (docs/studies/relic.md).
//! - A delayed write takes effect late, and does not stall the CPU.
//! - After 16 x 16 bits, RES2 and RES3 hold the 32-bit result's extension.
//! - After MACS, MPYC is the sum's true sign, so that it differs from SUMEXT on overflow.

use super::REGISTERS;
use super::peripherals::{Lanes, Write};
use crate::board::Usage;
use crate::board::activity::{Counter, Counts};

pub const CELLS: usize = 10;

// The parts of the state whose use window reuse tracks, in the order of `cells`.
/// With the mode and operand 1's width.
pub const OP1_LOW: u64 = 1 << REGISTERS;
pub const OP1_HIGH: u64 = OP1_LOW << 1;
/// With operand 2's width.
pub const OP2_LOW: u64 = OP1_LOW << 2;
pub const OP2_HIGH: u64 = OP1_LOW << 3;
pub const SETTINGS: u64 = OP1_LOW << 4;
/// RES1 to RES3 and the extension follow.
pub const RES0: u64 = OP1_LOW << 5;
const EXTENSION: u64 = RES0 << SUMEXT;
pub const RESULTS: u64 = RES0 * 0b1_1111;

/// The place of SUMEXT, with MPYC, after the four result words.
pub const SUMEXT: usize = 4;
const NAMES: [&str; 5] = ["RES0", "RES1", "RES2", "RES3", "SUMEXT"];

// MPY32CTL0.
const FRACTIONAL: u32 = 0x004;
const SATURATE: u32 = 0x008;
pub const SIGNED: u32 = 0x010;
pub const ACCUMULATE: u32 = 0x020;
pub const OP1_32: u32 = 0x040;
pub const OP2_32: u32 = 0x080;
pub const DELAY_WRITES: u32 = 0x100;
const DELAY_TO_32: u32 = 0x200;

/// Cycles until RES0 to RES3 and SUMEXT are valid. TI gives no time for SUMEXT, so it takes MPYC's.
pub type Latencies = [u8; 5];

/// After the write of OP2 or OP2L, by whether operand 1, and then operand 2, is 32 bits wide.
pub const AFTER_LOW: [[Latencies; 2]; 2] =
    [[[3, 3, 4, 4, 3], [3, 5, 6, 7, 7]], [[3, 5, 6, 7, 7], [3, 8, 10, 11, 11]]];
/// After the write of OP2H, by operand 1's width.
const AFTER_HIGH: [Latencies; 2] = [[0, 3, 4, 4, 4], [0, 3, 5, 6, 6]];
pub const LONGEST_GAP: usize = 7;
/// The later of those two, counted from OP2H, by how many cycles that came after OP2L.
pub static AFTER_BOTH: [[Latencies; LONGEST_GAP + 1]; 2] = {
    let mut table = [[[0; 5]; LONGEST_GAP + 1]; 2];
    let mut index = 0;
    while index < 2 * (LONGEST_GAP + 1) * 5 {
        let (wide, gap, word) = (index % 2, index / 10, index / 2 % 5);
        let (low, high) =
            (AFTER_LOW[wide][1][word].saturating_sub(gap as u8), AFTER_HIGH[wide][word]);
        table[wide][gap][word] = if low > high { low } else { high };
        index += 1;
    }
    table
};
/// While writes are delayed, SUMEXT may be read by the instruction after the last operand's.
/// TI's guide promises less. RELIC's msp-asm squaring does so, and is right only with this carry.
pub const DELAYED_SUMEXT: u8 = 3;
pub const AWAITS_HIGH: u64 = u64::MAX;

/// Why a result word could not be read.
pub enum Problem {
    Early { word: usize, cycles: u64 },
    NoHighWord { word: usize },
    Spoiled { word: usize },
}

impl std::fmt::Display for Problem {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        match *self {
            Self::Early { word, cycles } => {
                let plural = if cycles == 1 { "" } else { "s" };
                write!(
                    formatter,
                    "the multiplier's {} was read {cycles} cycle{plural} too early",
                    NAMES[word]
                )
            }
            Self::NoHighWord { word } => write!(
                formatter,
                "the multiplier's {} was read before OP2H was written",
                NAMES[word]
            ),
            Self::Spoiled { word } => write!(
                formatter,
                "the multiplier's {} is undefined: a register was written before an operation had finished",
                NAMES[word]
            ),
        }
    }
}

/// What an operation leaves.
#[derive(Clone, Copy, Default)]
pub struct Sum {
    pub result: u64,
    pub extension: u16,
    pub carry: bool,
    /// A bit for each word that is undefined, because its operation was disturbed.
    spoiled: u8,
}

/// Translated code works on these fields too.
#[derive(Clone, Copy, Default)]
pub struct Multiplier {
    pub op1: [u32; 2],
    pub op2: [u32; 2],
    /// MPY32CTL0, by what sets its bits: a write of operand 1, of operand 2, or of the register.
    pub op1_mode: u32,
    pub op2_mode: u32,
    pub settings: u32,
    /// From the write of OP2L until that of OP2H, this still holds what is to be added to.
    pub sum: Sum,
    /// The cycle of the write from which `latencies` count.
    pub started: u64,
    pub latencies: Latencies,
    /// When all is valid.
    pub done: u64,
    /// The cycles of the operations that have started, until the timeline takes them.
    pub uncounted: u64,
}

impl Multiplier {
    /// `None` while an operation runs.
    pub fn cells(&self, cycle: u64) -> Option<[u32; CELLS]> {
        let Sum { result, extension, carry, spoiled } = self.sum;
        let words =
            [result, result >> 16, result >> 32, result >> 48].map(|word| u32::from(word as u16));
        let [res0, res1, res2, res3, last] = std::array::from_fn(|word| {
            let value =
                words.get(word).copied().unwrap_or(u32::from(extension) | u32::from(carry) << 16);
            value | u32::from(spoiled >> word) << 31
        });
        let (op1, op2) = (self.op1[0] | self.op1_mode << 16, self.op2[0] | self.op2_mode << 16);
        (cycle >= self.done).then_some([
            op1,
            self.op1[1],
            op2,
            self.op2[1],
            self.settings,
            res0,
            res1,
            res2,
            res3,
            last,
        ])
    }

    pub fn set_cells(&mut self, cells: &[u32]) {
        let (words, last) = (&cells[5..CELLS], cells[5 + SUMEXT]);
        (self.op1, self.op1_mode) = ([cells[0] & 0xFFFF, cells[1]], cells[0] >> 16);
        (self.op2, self.op2_mode) = ([cells[2] & 0xFFFF, cells[3]], cells[2] >> 16);
        self.settings = cells[4];
        self.sum = Sum {
            result: words[..SUMEXT]
                .iter()
                .rfold(0, |result, &word| result << 16 | u64::from(word as u16)),
            extension: last as u16,
            carry: last & 1 << 16 != 0,
            spoiled: words.iter().rfold(0, |spoiled, word| spoiled << 1 | (word >> 31) as u8),
        };
    }

    #[inline(always)]
    pub fn count_into(&mut self, counts: &mut Counts) {
        counts.count(Counter::MultiplierBusy, std::mem::take(&mut self.uncounted));
    }

    /// Which result word lies at this offset.
    #[inline(always)]
    pub fn result_word(offset: u32) -> Option<usize> {
        match offset {
            0x24..0x2C => Some((offset as usize - 0x24) / 2),
            0x0A | 0x0C => Some((offset as usize - 0x0A) / 2),
            0x0E => Some(SUMEXT),
            _ => None,
        }
    }

    /// Nothing is spoiled, and no setting is on but that of delaying writes until all is done.
    #[inline(always)]
    pub fn is_usual(&self) -> bool {
        self.sum.spoiled == 0 && self.settings & !DELAY_WRITES == 0
    }

    /// The first cycle in which a result word may be read.
    #[inline(always)]
    fn ready(&self, word: usize) -> u64 {
        let is_early_carry = word == SUMEXT && self.settings == DELAY_WRITES;
        self.started + u64::from(if is_early_carry { DELAYED_SUMEXT } else { self.latencies[word] })
    }

    /// A valid result word in the usual mode, which is what nearly every read is.
    #[inline(always)]
    fn read_plain(&self, offset: u32, cycle: u64, usage: &mut Usage) -> Option<u16> {
        let word = Self::result_word(offset)?;
        let is_ready = self.done != AWAITS_HIGH && cycle >= self.ready(word);
        (is_ready && self.is_usual()).then(|| {
            usage.note(RES0 << word | SETTINGS, 0);
            if word == SUMEXT {
                self.sum.extension
            } else {
                (self.sum.result >> (16 * word)) as u16
            }
        })
    }

    #[inline]
    pub fn read(&self, offset: u32, cycle: u64, usage: &mut Usage) -> Result<u16, Problem> {
        if let Some(value) = self.read_plain(offset, cycle, usage) {
            return Ok(value);
        }
        usage.note(Self::parts_behind(offset), 0);
        if let Some(word) = Self::result_word(offset) {
            let ready = self.ready(word);
            if self.done == AWAITS_HIGH && (word > 0 || self.settings & SATURATE != 0) {
                return Err(Problem::NoHighWord { word });
            } else if cycle < ready {
                return Err(Problem::Early { word, cycles: ready - cycle });
            } else if (self.sum.spoiled >> word) & 1 != 0
                && (self.done != AWAITS_HIGH || self.op1_mode & ACCUMULATE != 0)
            {
                return Err(Problem::Spoiled { word });
            }
        }
        Ok(self.peek(offset))
    }

    /// What a register's value can depend on.
    fn parts_behind(offset: u32) -> u64 {
        match offset {
            _ if Self::result_word(offset).is_some() => RESULTS | SETTINGS | OP1_LOW | OP2_LOW,
            0x08 | 0x20 => OP2_LOW,
            0x22 => OP2_HIGH,
            0x2C => EXTENSION | SETTINGS | OP1_LOW | OP2_LOW,
            0x12 | 0x16 | 0x1A | 0x1E => OP1_HIGH,
            _ => OP1_LOW,
        }
    }

    pub fn peek(&self, offset: u32) -> u16 {
        let value = match (Self::result_word(offset), Self::parts_behind(offset)) {
            (Some(SUMEXT), _) => self.sum.extension.into(),
            (Some(word), _) => (self.presented() >> (16 * word)) as u32,
            (_, OP1_LOW) => self.op1[0],
            (_, OP1_HIGH) => self.op1[1],
            (_, OP2_LOW) => self.op2[0],
            (_, OP2_HIGH) => self.op2[1],
            _ => self.op1_mode | self.op2_mode | self.settings | u32::from(self.sum.carry),
        };
        value as u16
    }

    fn result_bits(&self) -> u32 {
        if (self.op1_mode & OP1_32) | self.op2_mode == 0 { 32 } else { 64 }
    }

    /// The result as it is read. Fractions and saturation leave the registers themselves plain.
    fn presented(&self) -> u64 {
        // RES0 needs only operand 2's low word, so it does not wait for OP2H.
        let sum = if self.done == AWAITS_HIGH { self.next_sum() } else { self.sum };
        let (bits, shift) = (self.result_bits(), u32::from(self.settings & FRACTIONAL != 0));
        let (mask, value) =
            (u64::MAX >> (64 - bits), with_sign(sum.result, sum.carry, bits) << shift);
        let value = if self.settings & SATURATE != 0 { saturated(value, bits) } else { value };
        (sum.result & !mask) | (value as u64 & mask)
    }

    #[inline(always)]
    pub fn write(&mut self, offset: u32, write: Write, mut cycle: u64, usage: &mut Usage) {
        if offset == 0x22 {
            if self.done == AWAITS_HIGH {
                self.op2[1] = operand(write, self.op1_mode);
                let gap = cycle.saturating_sub(self.started).min(LONGEST_GAP as u64);
                let latencies = AFTER_BOTH[usize::from(self.op1_mode & OP1_32 != 0)][gap as usize];
                usage.note(0, OP2_HIGH);
                self.multiply(cycle.max(self.started), latencies, usage);
            }
            return;
        }
        if cycle < self.done {
            cycle = self.disturb(offset, cycle);
        }
        match (offset, Self::result_word(offset)) {
            (_, Some(SUMEXT)) => {}
            (_, Some(word)) => {
                usage.note(if write.lanes == Lanes::BOTH { 0 } else { RES0 << word }, RES0 << word);
                let (kept, shift) = (!(u64::from(write.lanes.0) << (16 * word)), 16 * word);
                self.sum.result = (self.sum.result & kept) | u64::from(write.value) << shift;
                self.sum.spoiled &= !(1 << word);
            }
            (0x08, _) => {
                (self.op2[0], self.op2_mode) = (operand(write, self.op1_mode), 0);
                usage.note(0, OP2_LOW);
                self.multiply(cycle, AFTER_LOW[usize::from(self.op1_mode & OP1_32 != 0)][0], usage);
            }
            (0x20, _) => {
                (self.op2[0], self.op2_mode) = (write.value.into(), OP2_32);
                (self.started, self.latencies, self.done) = (cycle, AFTER_LOW[0][1], AWAITS_HIGH);
                usage.note(OP1_LOW | SETTINGS, OP2_LOW);
            }
            (0x2C, _) => self.write_control(write, usage),
            _ => {
                self.op1_mode = op1_mode_at(offset).unwrap_or_default();
                let is_high = self.op1_mode & OP1_32 != 0;
                self.op1[usize::from(is_high)] = operand(write, self.op1_mode);
                // A high word joins the low one that is there.
                if is_high {
                    usage.note(OP1_LOW, OP1_LOW | OP1_HIGH)
                } else {
                    usage.note(0, OP1_LOW)
                }
            }
        }
    }

    /// A write comes while an operation runs. Returns when it takes effect.
    #[inline(always)]
    fn disturb(&mut self, offset: u32, cycle: u64) -> u64 {
        if self.settings & (DELAY_WRITES | DELAY_TO_32) == DELAY_WRITES && self.done != AWAITS_HIGH
        {
            self.done
        } else if offset == 0x2C {
            cycle
        } else {
            self.spoil(cycle)
        }
    }

    /// The words that are not ready when a write takes effect never will be.
    #[inline(never)]
    fn spoil(&mut self, mut cycle: u64) -> u64 {
        if self.done == AWAITS_HIGH {
            self.sum.spoiled = 0b1_1111;
        } else if self.settings & DELAY_WRITES != 0 {
            cycle = cycle.max(self.started + u64::from(self.latencies[1]));
        }
        let elapsed = cycle.saturating_sub(self.started).min(u8::MAX.into()) as u8;
        for (word, latency) in self.latencies.iter_mut().enumerate() {
            self.sum.spoiled |= u8::from(*latency > elapsed) << word;
            *latency = elapsed.min(*latency);
        }
        self.done = cycle;
        cycle
    }

    fn write_control(&mut self, write: Write, usage: &mut Usage) {
        let parts = Self::parts_behind(0x2C);
        usage.note(parts, parts);
        let control = u32::from(write.merge(self.peek(0x2C)));
        self.settings = control & (FRACTIONAL | SATURATE | DELAY_WRITES | DELAY_TO_32);
        (self.op1_mode, self.op2_mode) =
            (control & (SIGNED | ACCUMULATE | OP1_32), control & OP2_32);
        self.sum.carry = control & 1 != 0;
    }

    fn multiply(&mut self, cycle: u64, latencies: Latencies, usage: &mut Usage) {
        let (is_wide, accumulates, saturates) = (
            self.op1_mode & OP1_32 != 0,
            self.op1_mode & ACCUMULATE != 0,
            self.settings & SATURATE != 0,
        );
        let part = |part: u64, is_used: bool| if is_used { part } else { 0 };
        let added = (RES0 * if self.result_bits() == 32 { 0b11 } else { 0b1111 })
            | part(EXTENSION, saturates);
        usage
            .note(OP1_LOW | SETTINGS | part(OP1_HIGH, is_wide) | part(added, accumulates), RESULTS);
        self.sum = self.next_sum();
        self.uncounted +=
            u64::from(AFTER_LOW[usize::from(is_wide)][usize::from(self.op2_mode != 0)][3]);
        (self.started, self.latencies) =
            (cycle, if saturates { [latencies[SUMEXT]; 5] } else { latencies });
        self.done = cycle + u64::from(self.latencies[3]);
    }

    fn next_sum(&self) -> Sum {
        let (bits, is_signed, old) = (self.result_bits(), self.op1_mode & SIGNED != 0, self.sum);
        let number = |[low, high]: [u32; 2], is_wide: bool| match (is_signed, is_wide) {
            (false, false) => i128::from(low),
            (false, true) => i128::from(low | high << 16),
            (true, false) => i128::from(low as i16),
            (true, true) => i128::from((low | high << 16) as i32),
        };
        let mut sum =
            number(self.op1, self.op1_mode & OP1_32 != 0) * number(self.op2, self.op2_mode != 0);
        let mut spoiled = 0;
        if self.op1_mode & ACCUMULATE != 0 {
            sum += if is_signed && self.settings & SATURATE != 0 {
                saturated(with_sign(old.result, old.carry, bits), bits)
            } else {
                with_sign(old.result, is_signed && (old.result >> (bits - 1)) & 1 != 0, bits)
            };
            // An undefined word spoils all that its carry could reach.
            let added = old.spoiled & ((1 << (bits / 16)) - 1);
            spoiled = (added | added.wrapping_neg()) & 0b1_1111;
        }
        let (carry, is_negative) =
            ((sum >> bits) & 1 != 0, is_signed && (sum >> (bits - 1)) & 1 != 0);
        let extension = if is_signed { u16::from(is_negative) * 0xFFFF } else { carry.into() };
        Sum { result: with_sign(sum as u64, is_negative, bits) as u64, extension, carry, spoiled }
    }
}

/// The mode and width that writing a word of operand 1 at this offset sets.
pub fn op1_mode_at(offset: u32) -> Option<u32> {
    match offset {
        0x00..0x08 => Some((offset / 2) << 4),
        0x10..0x20 => Some(((offset - 0x10) / 4) << 4 | if offset & 2 != 0 { OP1_32 } else { 0 }),
        _ => None,
    }
}

/// An operand's word. A signed mode extends a byte's sign.
#[inline(always)]
fn operand(write: Write, mode: u32) -> u32 {
    let extends = write.lanes == Lanes::LOW && mode & SIGNED != 0;
    (if extends { write.value as i8 as u16 } else { write.value }).into()
}

/// The low `bits` of a value, under a sign that is given apart.
fn with_sign(value: u64, is_negative: bool, bits: u32) -> i128 {
    i128::from(value & (u64::MAX >> (64 - bits))) - (i128::from(is_negative) << bits)
}

fn saturated(value: i128, bits: u32) -> i128 {
    value.clamp(-1 << (bits - 1), (1 << (bits - 1)) - 1)
}
