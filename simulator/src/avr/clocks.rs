//! The clock domains that sleep stops, and timed sequences.

use crate::board::Board;

/// In the order in which deeper sleep leaves them running: each runs whenever a later one does.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Domain {
    /// What needs no clock, or has its own as the watchdog does.
    Unclocked,
    /// The asynchronous timer's watch crystal.
    Crystal,
    Adc,
    Io,
    Cpu,
}

/// A module's bit in the power reduction register. While that is set, its clock stands still and
/// it takes no writes.
#[derive(Clone, Copy)]
pub struct Gate(pub u8);

pub const UNGATED: Gate = Gate(0);

/// The few CPU cycles after the first write of a timed sequence, in which the next step counts.
#[derive(Clone, Copy, Default)]
pub struct Permit {
    last_cycle: Option<u64>,
}

impl Permit {
    pub fn new(cycles: u64, board: &Board) -> Self {
        Self { last_cycle: Some(board.timeline.counts.cycles + cycles) }
    }

    pub fn holds(self, board: &Board) -> bool {
        self.last_cycle.is_some_and(|last| board.timeline.counts.cycles <= last)
    }

    /// Whether it held. It does so no longer.
    pub fn take(&mut self, board: &Board) -> bool {
        std::mem::take(self).holds(board)
    }
}
