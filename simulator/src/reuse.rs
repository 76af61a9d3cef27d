//! Remembers what trigger windows did, keyed on the state that they read before writing it.
//!
//! A recording runs from the window's opening to the first instruction that reaches beyond the
//! CPU, its multiplier and memory; normally that is the one which lowers the trigger. Such a
//! recording is a pure function of what it read, at any clock and supply. It is replayed only if
//! it ends before the next event, so timers, interrupts and time limits see what they would have.
//!
//! Sleep, or a change of GIE while an interrupt is pending, ends a recording too. The key also holds the
//! image, and the FRAM's cache and wait states. A long window counts as having read the registers that its
//! first 1,000 instructions leave alone. The memory holds 64 MB, and forgets the oldest windows first.

use std::collections::{HashMap, VecDeque};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::Core;
use crate::board::Usage;
use crate::board::activity::Counts;
use crate::board::memory::Runs;

const MOST_BYTES: usize = 64 << 20;
/// Bounds the search for a hit.
const MOST_PER_ENTRY_POINT: usize = 4096;
/// A shorter window is quicker to run than to remember.
const FEWEST_CYCLES: u64 = 2_000;

/// The model, the program's fingerprint, the stack's floor and the first instruction.
type EntryPoint = (String, u64, u32, u32);

struct RecordedWindow {
    read_cells: Vec<(usize, u32)>,
    read_memory: Runs,
    written_cells: Vec<(usize, u32)>,
    written_memory: Runs,
    counts: Counts,
    lowest_sp: u32,
}

impl RecordedWindow {
    fn size(&self) -> usize {
        const OVERHEAD: usize = 64;
        let runs = self.read_memory.iter().chain(&self.written_memory);
        16 * OVERHEAD + runs.map(|(_, run)| OVERHEAD + run.len()).sum::<usize>()
    }

    fn applies(&self, cells: &[u32], core: &dyn Core) -> bool {
        self.read_cells.iter().all(|&(index, value)| cells[index] == value)
            && core.board().memory.holds(&self.read_memory)
    }

    fn replay(&self, mut cells: Vec<u32>, core: &mut dyn Core) {
        let board = core.board_mut();
        board.memory.write_runs(&self.written_memory);
        board.timeline.counts.add(self.counts);
        board.lowest_sp = self.lowest_sp;
        self.written_cells.iter().for_each(|&(index, value)| cells[index] = value);
        core.set_cells(&cells);
    }
}

#[derive(Default)]
struct Store {
    windows: HashMap<EntryPoint, VecDeque<RecordedWindow>>,
    bytes: usize,
    hits: u64,
    misses: u64,
}

impl Store {
    fn insert(&mut self, entry_point: EntryPoint, window: RecordedWindow) {
        self.bytes += window.size();
        let list = self.windows.entry(entry_point).or_default();
        list.push_front(window);
        if list.len() > MOST_PER_ENTRY_POINT {
            self.bytes -= list.pop_back().map_or(0, |oldest| oldest.size());
        }
        while self.bytes > MOST_BYTES {
            self.windows.retain(|_, list| {
                self.bytes -= list.pop_back().map_or(0, |oldest| oldest.size());
                !list.is_empty()
            });
        }
    }
}

/// A bounded memory of windows. Clones share it, across threads too.
#[derive(Clone, Default)]
pub struct Reuse(Arc<Mutex<Store>>);

pub(crate) struct Recording {
    reuse: Reuse,
    entry_point: EntryPoint,
    cells: Vec<u32>,
    counts: Counts,
}

impl Reuse {
    pub fn hits(&self) -> u64 {
        self.store().hits
    }

    pub fn misses(&self) -> u64 {
        self.store().misses
    }

    fn store(&self) -> MutexGuard<'_, Store> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// At the opening of a window: replay it if it is known and ends by `last_cycle`, and start
    /// a recording if it is unknown.
    pub(crate) fn replay_or_record(
        &self,
        model: &str,
        core: &mut dyn Core,
        last_cycle: u64,
    ) -> Option<Recording> {
        let cells = core.cells()?;
        let entry_point =
            (model.to_owned(), core.fingerprint(), core.board().stack_floor, core.pc());
        let counts = core.board().timeline.counts;
        let mut store = self.store();
        let known = store.windows.get(&entry_point);
        match known.and_then(|list| list.iter().find(|window| window.applies(&cells, core))) {
            Some(window) if counts.cycles + window.counts.cycles <= last_cycle => {
                window.replay(cells, core);
                store.hits += 1;
                None
            }
            Some(_) => {
                store.misses += 1;
                None
            }
            None => {
                store.misses += 1;
                drop(store);
                let untracked = !core.tracked_cells();
                let board = core.board_mut();
                board.usage = Usage { read: untracked, written: 0 };
                board.recording = true;
                board.memory.start_logging();
                Some(Recording { reuse: self.clone(), entry_point, cells, counts })
            }
        }
    }
}

impl Recording {
    /// Keep the recording up to the present, unless something has cleared `Board::recording`.
    pub(crate) fn finish(self, core: &mut dyn Core) {
        let cells = core.cells();
        let board = core.board_mut();
        let (read_memory, written_memory) = board.memory.stop_logging();
        let counts = board.timeline.counts.since(self.counts);
        let undisturbed = std::mem::take(&mut board.recording);
        let Some(cells) = cells.filter(|_| undisturbed && counts.cycles >= FEWEST_CYCLES) else {
            return;
        };
        let select = |cells: Vec<u32>, mask: u64| {
            cells.into_iter().enumerate().filter(|(index, _)| (mask >> index) & 1 != 0).collect()
        };
        let window = RecordedWindow {
            read_cells: select(self.cells, board.usage.read),
            read_memory,
            written_cells: select(cells, board.usage.read | board.usage.written),
            written_memory,
            counts,
            lowest_sp: board.lowest_sp,
        };
        self.reuse.store().insert(self.entry_point, window);
    }
}
