//! How long instructions take on the three-stage pipeline of the Cortex-M3 and M4.
//!
//! `plan` works out all that a block's code decides, once. The other functions give the cycles
//! that depend on operands, beyond those of the plan. `docs/studies/cortex-m-cycles.md` lists the
//! rules and their evidence.

mod cache;
mod flash;
mod float;
mod pipeline;
mod queue;
mod work;

use super::blocks::Fetched;
pub use flash::{CacheSizes, Flash, FlashAccess};
use pipeline::Pipeline;
pub use queue::{is_on_system_bus, refill};

#[derive(Clone, Copy, PartialEq)]
pub enum Multiplier {
    /// The Cortex-M4's.
    SingleCycle,
    /// The Cortex-M3's, which takes its operands 16 bits at a time.
    ByHalves,
}

#[derive(Clone, Copy, Default)]
pub struct Cost {
    /// When it is run and does not jump.
    pub cycles: u8,
    /// When its IT block's condition fails.
    pub skipped: u8,
    /// When it jumps, without the refill.
    pub taken: u8,
    pub overlaps: Overlaps,
}

/// Where the plan has saved a cycle by taking a load's address to be in RAM.
#[derive(Clone, Copy, Default)]
pub struct Overlaps(u8);

impl Overlaps {
    const WITH_PREVIOUS: u8 = 1;
    const WITH_NEXT: u8 = 2;

    /// The cycles that a load of `size` bytes of code gives back if it is on another bus.
    #[inline(always)]
    pub fn lost(self, follows_same_bus: bool, size: u8) -> i64 {
        let [before, after] =
            [Self::WITH_PREVIOUS, Self::WITH_NEXT].map(|bit| i64::from(self.0 & bit != 0));
        if !follows_same_bus {
            return before + after;
        }
        // The previous load gave back their shared cycle. Each read of flash delays a fetch, so
        // only narrow code regains it.
        if size == 2 { after - before } else { after }
    }
}

/// The cost of each instruction of a block that is entered by a jump.
pub fn plan(block: &[Fetched], multiplier: Multiplier) -> Vec<Cost> {
    let mut pipeline = Pipeline::new(&block[0], multiplier);
    block.iter().for_each(|fetched| pipeline.add(fetched));
    pipeline.finish()
}

/// The bus splits the access into aligned ones.
pub fn unaligned(address: u32, size: u32) -> u32 {
    if size == 4 && address % 2 == 1 { 2 } else { 1 }
}

/// The divider makes four bits of the quotient in a cycle, and skips the leading zeros.
#[inline]
pub fn divide(dividend: u32, divisor: u32, is_signed: bool) -> u32 {
    if dividend == 0 || divisor == 0 {
        return 0;
    }
    let zeros = |value: u32| {
        if is_signed && (value as i32) < 0 { value.leading_ones() } else { value.leading_zeros() }
    };
    zeros(divisor).checked_sub(zeros(dividend)).map_or(1, |bits| 3 + bits / 4)
}

/// A long multiplication with `Multiplier::ByHalves`, which passes over halves that are zero.
pub fn multiply_by_halves(left: u32, right: u32, accumulates: bool) -> u32 {
    let count = |holds: fn(u32) -> bool| u32::from(holds(left)) + u32::from(holds(right));
    let (short, round) = (count(|value| value >> 16 == 0), count(|value| value & 0xFFFF == 0));
    let (plain, accumulating) = match (short, round) {
        _ if left == 0 || right == 0 => (0, 0),
        (2, _) => (0, 0),
        (1, _) => (1, 2),
        (_, 2) => (0, 2),
        (_, 1) => (1, 3),
        _ => (2, 4),
    };
    if accumulates { accumulating } else { plain }
}
