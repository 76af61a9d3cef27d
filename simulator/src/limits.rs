//! How far a run may go, and why it has stopped.

use crate::time::{NEVER, Time};

/// Where a run ends at the latest. Time and cycles count from the chip's making.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    pub time: Time,
    pub cycles: u64,
    /// Stop when the host has received this byte.
    pub byte: Option<u8>,
}

impl Default for Limits {
    fn default() -> Self {
        Self { time: NEVER, cycles: u64::MAX, byte: None }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Stop {
    Time,
    Cycles,
    Byte,
    /// On a jump to itself, or asleep for good.
    Halted,
    /// The same, but a timer or a clock goes on driving a pin.
    Coasting,
    /// Take the spans, the UART's output and the pin changes, and run again.
    Full,
    /// The caller's `proceed` said no.
    Cancelled,
}
