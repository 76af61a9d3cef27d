//! Observers that see every instruction: the profile, the trace and the hash of the path taken.

mod calls;
mod function;
mod profile;
mod sampling;
#[cfg(test)]
mod tests;
mod trace;
mod waiting;

use std::hash::{DefaultHasher, Hasher};

use crate::Flow;
use crate::board::activity::Counts;
pub(crate) use function::TriggerFunction;
pub use profile::{Profile, ProfileEntry};
pub use sampling::{Sample, Sampler};
pub use trace::Trace;

/// An index into the functions given, or `None` for code that lies in none of them.
type Function = Option<usize>;

/// One instruction, or the entry to an interrupt handler.
pub(crate) struct Step {
    pub pc: u32,
    pub next_pc: u32,
    pub sp_before: u32,
    /// The stack pointer afterwards.
    pub sp: u32,
    pub flow: Flow,
    pub counts: Counts,
    pub start_cycle: u64,
}

/// A hash for each window of the addresses of its instructions, in order.
#[derive(Default)]
pub struct PathHashes {
    open: DefaultHasher,
    pub closed: Vec<u64>,
}

#[derive(Default)]
pub struct Observers {
    pub profile: Option<Profile>,
    pub trace: Option<Trace>,
    pub path_hashes: Option<PathHashes>,
    pub sampler: Option<Sampler>,
}

impl Observers {
    #[inline]
    pub(crate) fn is_tracing(&self, in_window: bool) -> bool {
        self.trace.as_ref().is_some_and(|trace| trace.covers(in_window))
    }

    pub(crate) fn want_steps(&self, in_window: bool) -> bool {
        self.is_tracing(in_window)
            || (in_window && (self.profile.is_some() || self.path_hashes.is_some()))
    }

    pub(crate) fn open_window(&mut self, sp: u32) {
        if let Some(profile) = &mut self.profile {
            profile.start_stack(sp);
        }
    }

    pub(crate) fn close_window(&mut self) {
        if let Some(hashes) = &mut self.path_hashes {
            hashes.closed.push(std::mem::take(&mut hashes.open).finish());
        }
    }

    #[inline]
    pub(crate) fn record(&mut self, step: &Step, disassembly: Option<&str>, in_window: bool) {
        if let (Some(trace), Some(disassembly)) = (&mut self.trace, disassembly) {
            trace.record(step, disassembly);
        }
        if in_window {
            if let Some(profile) = &mut self.profile {
                profile.record(step);
            }
            if let Some(hashes) = &mut self.path_hashes {
                hashes.open.write_u32(step.pc);
            }
        }
    }

    pub(crate) fn backlog(&self) -> usize {
        self.path_hashes.as_ref().map_or(0, |hashes| hashes.closed.len())
    }
}
