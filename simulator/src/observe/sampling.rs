//! Where a long run spends its cycles, from short stretches that are followed step by step.
//!
//! All of a run's first cycles are followed. Later the stretches thin out, at random distances so
//! that none keeps step with the program, and each stands for the cycles that were passed over.

use std::collections::BTreeMap;

use super::Function;
use super::waiting::{Pastime, WaitWatch};
use crate::board::activity::Counts;
use crate::{Core, Flow, Trap};

const STRETCH_CYCLES: u64 = 512;
/// After this many cycles, the share that is followed is this divided by the cycles so far.
const WHOLLY_FOLLOWED: u64 = 1 << 20;

/// The place of a summed span, a function, what it did, and estimates of its cycles and counts.
pub type Sample = (usize, Function, &'static str, u64, Counts);

pub struct Sampler {
    /// Addresses and sizes, by rising address.
    functions: Vec<(u32, u32)>,
    /// The cycle at which the coming stretch starts, or at which the open one started.
    start: u64,
    /// How many stretches that one stands for.
    weight: u64,
    open: Option<WaitWatch>,
    steps: Vec<(usize, Function, Counts)>,
    sums: BTreeMap<(usize, Function, Pastime), Counts>,
    random: u64,
}

impl Sampler {
    pub fn new(functions: Vec<(u32, u32)>) -> Self {
        let (steps, sums) = (Vec::new(), BTreeMap::new());
        Self { functions, start: 0, weight: 1, open: None, steps, sums, random: 1 }
    }

    /// The cycle up to which the fast path may run.
    pub(crate) fn next_stretch(&self) -> u64 {
        self.start
    }

    /// Step until `cycle`, the end of the stretch, or a call for attention.
    pub(crate) fn follow(&mut self, core: &mut dyn Core, cycle: u64) -> Result<(), Trap> {
        let place = core.board_mut().timeline.place_of_sum();
        let end = self.start + STRETCH_CYCLES;
        let mut watch = self.open.take().unwrap_or_default();
        let mut counts = core.board().timeline.counts;
        while counts.cycles < cycle.min(end) && !core.board().attention {
            let pc = core.pc();
            let flow = core.step()?;
            watch.note(core, pc, flow);
            let spent = core.board().timeline.counts.since(counts);
            counts.add(spent);
            // The entry to a handler is the handler's cost.
            let function = self.function_at(if flow == Flow::Interrupt { core.pc() } else { pc });
            match self.steps.last_mut() {
                Some(last) if (last.0, last.1) == (place, function) => last.2.add(spent),
                _ => self.steps.push((place, function, spent)),
            }
        }
        if counts.cycles < end {
            self.open = Some(watch);
        } else {
            self.book(watch.verdict());
            self.plan(counts.cycles);
        }
        Ok(())
    }

    /// Take them with the spans, whose places they name.
    pub fn take_samples(&mut self) -> Vec<Sample> {
        self.book(self.open.as_ref().map_or(Pastime::Working, WaitWatch::verdict));
        let sums = std::mem::take(&mut self.sums).into_iter();
        sums.map(|((place, function, pastime), counts)| {
            (place, function, pastime.name(), counts.cycles, counts)
        })
        .collect()
    }

    fn function_at(&self, pc: u32) -> Function {
        let index = self.functions.partition_point(|&(start, _)| start <= pc).checked_sub(1)?;
        let (start, size) = self.functions[index];
        (pc - start < size).then_some(index)
    }

    fn book(&mut self, pastime: Pastime) {
        for (place, function, counts) in self.steps.drain(..) {
            self.sums.entry((place, function, pastime)).or_default().add(counts.times(self.weight));
        }
    }

    fn plan(&mut self, now: u64) {
        self.weight = 1 + now / WHOLLY_FOLLOWED;
        self.random = self.random.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        let longest_gap = 2 * (self.weight - 1) * STRETCH_CYCLES;
        self.start = now + (self.random >> 24) % (longest_gap + 1);
    }
}
