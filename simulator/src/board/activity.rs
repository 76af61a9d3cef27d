//! What a chip does that costs charge, by name: things that are counted, and things that are on.

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};

/// Declares the counters. Spans, profiles, reuse and Python take their names from here.
macro_rules! counters {
    ($($(#[$doc:meta])* $counter:ident = $name:literal,)*) => {
        #[derive(Clone, Copy)]
        pub enum Counter { $($(#[$doc])* $counter,)* }

        const COUNTER_NAMES: &[&str] = &[$($name),*];
    };
}

counters! {
    /// Cycles of the instructions that lay in RAM.
    RamCycles = "ram_cycles",
    /// Cycles of the instructions that lay in flash while its cache was off, with their waits.
    UncachedCycles = "uncached_cycles",
    /// Reads and writes that the cache did not spare the flash or FRAM.
    CacheMisses = "cache_misses",
    /// Reads of FRAM that its cache answered.
    CacheHits = "cache_hits",
    /// These are among the misses too.
    FramWrites = "fram_writes",
    /// Cycles in which the CPU waited for flash or FRAM. They are among those of its code's memory too.
    WaitCycles = "wait_states",
    /// Cycles that an MSP430's multiplier took for its operations, beside the CPU's.
    MultiplierBusy = "multiplier_busy",
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Counts {
    pub cycles: u64,
    pub instructions: u64,
    counters: [u64; COUNTER_NAMES.len()],
}

impl Counts {
    #[inline]
    pub fn new(cycles: u64, instructions: u64) -> Self {
        Self { cycles, instructions, ..Self::default() }
    }

    #[inline]
    pub fn with(mut self, counter: Counter, count: u64) -> Self {
        self.counters[counter as usize] = count;
        self
    }

    #[inline]
    pub fn count(&mut self, counter: Counter, more: u64) {
        self.counters[counter as usize] += more;
    }

    /// The cycles in flash and in RAM, and each other count that is not zero, by name. Cycles that
    /// no counter claims were run from flash or FRAM.
    pub fn named(self) -> impl Iterator<Item = (&'static str, u64)> {
        let [ram, uncached] =
            [Counter::RamCycles, Counter::UncachedCycles].map(|at| self.counters[at as usize]);
        let counters = COUNTER_NAMES.iter().copied().zip(self.counters);
        let shown = counters.filter(|&(name, count)| count > 0 || name == "ram_cycles");
        [("flash_cycles", self.cycles - ram - uncached)].into_iter().chain(shown)
    }

    #[inline]
    pub fn since(self, earlier: Self) -> Self {
        self.combine(earlier, |now, earlier| now - earlier)
    }

    #[inline]
    pub fn add(&mut self, more: Self) {
        *self = self.combine(more, |count, more| count + more);
    }

    pub fn times(self, factor: u64) -> Self {
        self.combine(self, |count, _| count * factor)
    }

    #[inline(always)]
    fn combine(self, other: Self, each: impl Fn(u64, u64) -> u64) -> Self {
        Self {
            cycles: each(self.cycles, other.cycles),
            instructions: each(self.instructions, other.instructions),
            counters: std::array::from_fn(|at| each(self.counters[at], other.counters[at])),
        }
    }
}

/// The names of what is on, such as a module or a pin, in alphabetical order.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct States(Vec<&'static str>);

impl States {
    pub fn insert(&mut self, name: &'static str) {
        if let Err(place) = self.0.binary_search(&name) {
            self.0.insert(place, name);
        }
    }

    /// A module whose current follows a clock of its own: its name, `@`, and that clock in hertz.
    pub fn insert_clocked(&mut self, module: &'static str, hz: u32) {
        static NAMES: Mutex<BTreeMap<(u32, &str), &str>> = Mutex::new(BTreeMap::new());
        let mut names = NAMES.lock().unwrap_or_else(PoisonError::into_inner);
        let name = names.entry((hz, module));
        self.insert(name.or_insert_with(|| format!("{}@{hz}", module.to_lowercase()).leak()));
    }

    pub(super) fn extend(&mut self, more: &Self) {
        more.0.iter().for_each(|name| self.insert(name));
    }

    pub fn names(&self) -> &[&'static str] {
        &self.0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_cycles_of_each_memory_add_up_and_misses_stand_apart() {
        let mut counts = Counts::new(10, 4).with(Counter::UncachedCycles, 3);
        counts.count(Counter::CacheMisses, 2);
        let named =
            [("flash_cycles", 7), ("ram_cycles", 0), ("uncached_cycles", 3), ("cache_misses", 2)];
        assert!(counts.named().eq(named));
    }
}
