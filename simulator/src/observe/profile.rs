//! Cycles by call stack. Every step is charged to exactly one stack, so the parts add up.

use std::collections::BTreeMap;
use std::ops::Range;

use super::calls::{CallStack, Frame, Returned};
use super::{Function, Step};
use crate::Flow;
use crate::board::activity::Counts;

/// Beyond these, further calls are charged to their caller.
const DEEPEST: usize = 512;
const MOST_STACKS: usize = 1 << 18;
/// A handler whose stack pointer is further than this from the interrupted code's has its own stack.
const WIDEST_HANDLER_FRAME: u32 = 128;
const HANDLERS_STACK: u32 = u32::MAX;

/// One call stack. An entry's parent comes before it.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "python", pyo3::pyclass(frozen, eq, get_all, module = "jouletune._simulator"))]
pub struct ProfileEntry {
    pub parent: Option<usize>,
    pub function: Function,
    /// Tells tasks' stacks, and that of the handlers, apart. 0 is the one that windows open on.
    pub stack: u32,
    pub calls: u64,
    pub counts: Counts,
    /// The highest stack pointer with which it was entered.
    pub entry_sp: u32,
    pub lowest_sp: u32,
    /// The most that one call used. A tail call enters higher than the same caller's other calls.
    pub frame_bytes: u32,
    /// The furthest below its parent's entry that it was entered.
    pub below_parent_bytes: i64,
}

pub struct Profile {
    /// The address space cut at every function's ends: where each piece starts, and whose it is.
    pieces: Vec<(u32, Function)>,
    entries: Vec<ProfileEntry>,
    /// The stack pointer with which each entry was last entered.
    entered_at: Vec<u32>,
    /// The outermost entries, and then each entry's children, by function and stack.
    children: Vec<BTreeMap<(Function, u32), usize>>,
    /// Each frame holds its entry.
    calls: CallStack<usize>,
    /// The piece in which the last step lay. Empty after a call or a return.
    piece: Range<u32>,
    /// Each new lowest stack pointer since the frame on top last changed, and the last of them.
    lows: Vec<u32>,
    low: u32,
}

impl Profile {
    /// `functions` are addresses and sizes. Where they overlap, the smaller one owns the code.
    pub fn new(functions: &[(u32, u32)]) -> Self {
        let end = |&(start, size): &(u32, u32)| start.saturating_add(size);
        let mut cuts: Vec<u32> =
            functions.iter().flat_map(|function| [function.0, end(function)]).chain([0]).collect();
        cuts.sort_unstable();
        cuts.dedup();
        let mut pieces: Vec<(u32, Function)> = cuts.iter().map(|&cut| (cut, None)).collect();
        let mut largest_first: Vec<usize> = (0..functions.len()).collect();
        largest_first.sort_by_key(|&index| std::cmp::Reverse((functions[index].1, index)));
        for index in largest_first {
            let position = |address| cuts.partition_point(|&cut| cut < address);
            let owned = position(functions[index].0)..position(end(&functions[index]));
            pieces[owned].iter_mut().for_each(|piece| piece.1 = Some(index));
        }
        Self {
            pieces,
            entries: Vec::new(),
            entered_at: Vec::new(),
            children: vec![BTreeMap::new()],
            calls: CallStack::new(0),
            piece: 0..0,
            lows: Vec::new(),
            low: u32::MAX,
        }
    }

    pub fn take_entries(&mut self) -> Vec<ProfileEntry> {
        self.start_stack(0);
        self.children = vec![BTreeMap::new()];
        self.entered_at.clear();
        std::mem::take(&mut self.entries)
    }

    pub(super) fn start_stack(&mut self, sp: u32) {
        self.note_depth(self.top(), 0);
        (self.calls, self.piece) = (CallStack::new(sp), 0..0);
    }

    #[inline]
    pub(super) fn record(&mut self, step: &Step) {
        if !self.piece.contains(&step.pc) {
            self.follow_jump(step);
        }
        // The entry to a handler is the handler's cost; a call instruction is the caller's.
        if step.flow == Flow::Interrupt {
            self.call(step, Some(step.sp_before));
        }
        if let Some(entry) = self.top() {
            self.entries[entry].counts.add(step.counts);
        }
        if step.sp < self.low && step.flow != Flow::Return {
            self.low = step.sp;
            self.lows.push(step.sp);
        }
        match step.flow {
            Flow::Call => self.call(step, Some(step.sp_before)),
            Flow::Return => self.leave(step.sp),
            Flow::Chained => {
                self.note_depth(self.top(), 0);
                let caller_sp = self.calls.leave_handler();
                self.call(step, caller_sp);
            }
            Flow::Plain | Flow::Interrupt | Flow::Held | Flow::Stalled => {}
        }
        self.calls.note(step);
    }

    #[inline]
    fn top(&self) -> Option<usize> {
        self.calls.frames().last().map(|frame| frame.data)
    }

    /// Give an entry the lowest stack pointer that it had, down to `floor`.
    fn note_depth(&mut self, entry: Option<usize>, floor: u32) {
        if let (Some(entry), Some(&low)) = (entry, self.lows.iter().rfind(|&&low| low >= floor)) {
            let (entered_at, entry) = (self.entered_at[entry], &mut self.entries[entry]);
            entry.lowest_sp = entry.lowest_sp.min(low);
            entry.frame_bytes = entry.frame_bytes.max(entered_at.saturating_sub(low));
        }
        self.lows.clear();
        self.low = u32::MAX;
    }

    fn locate(&mut self, pc: u32) -> Function {
        let next = self.pieces.partition_point(|&(start, _)| start <= pc);
        let (start, function) = self.pieces[next - 1];
        self.piece = start..self.pieces.get(next).map_or(u32::MAX, |piece| piece.0);
        function
    }

    fn call(&mut self, step: &Step, caller_sp: Option<u32>) {
        self.note_depth(self.top(), 0);
        let function = self.locate(step.next_pc);
        let is_handler = step.flow != Flow::Call;
        self.push(function, Frame { data: 0, sp: step.sp, caller_sp, is_handler });
    }

    fn leave(&mut self, sp: u32) {
        let (entry, entry_sp) = (self.top(), self.calls.frames().last().map_or(0, |top| top.sp));
        let has_switched = self.calls.leave(sp) == Returned::ToOtherTask;
        // A function that switches tasks ends on the other's stack, which is not its own use.
        self.note_depth(entry, if has_switched && sp < entry_sp { sp } else { 0 });
        self.piece = 0..0;
    }

    /// The step lies in another piece of code, and no call led there.
    fn follow_jump(&mut self, step: &Step) {
        let function = self.locate(step.pc);
        self.note_depth(self.top(), 0);
        self.calls.unwind(step.sp_before);
        // The frames from the last call on share its return address.
        let chain = self.calls.last_call().unwrap_or(0);
        let frames = &self.calls.frames()[chain..];
        match frames.iter().position(|frame| self.entries[frame.data].function == function) {
            Some(position) => self.calls.truncate(chain + position + 1),
            None => {
                let jump =
                    Frame { data: 0, sp: step.sp_before, caller_sp: None, is_handler: false };
                self.push(function, jump);
            }
        }
    }

    fn push(&mut self, function: Function, frame: Frame<usize>) {
        let parent = self.top();
        let pushed = frame.caller_sp.map_or(0, |caller_sp| caller_sp.wrapping_sub(frame.sp));
        let stack = match parent {
            _ if frame.is_handler && pushed > WIDEST_HANDLER_FRAME => HANDLERS_STACK,
            Some(parent) => self.entries[parent].stack,
            None => self.calls.task(),
        };
        let siblings = parent.map_or(0, |parent| parent + 1);
        let known = self.children[siblings].get(&(function, stack)).copied();
        let is_full = self.calls.frames().len() >= DEEPEST
            || (known.is_none() && self.entries.len() >= MOST_STACKS);
        if let Some(data) = parent.filter(|_| is_full) {
            // A call keeps a frame even so, for its return to find.
            if frame.caller_sp.is_some() {
                self.calls.enter(Frame { data, ..frame });
            }
            return;
        }
        let below_parent_bytes =
            parent.map_or(0, |parent| i64::from(self.entered_at[parent]) - i64::from(frame.sp));
        let index = known.unwrap_or_else(|| {
            self.entered_at.push(frame.sp);
            self.children[siblings].insert((function, stack), self.entries.len());
            self.children.push(BTreeMap::new());
            self.entries.push(ProfileEntry {
                parent,
                function,
                stack,
                calls: 0,
                counts: Counts::default(),
                entry_sp: frame.sp,
                lowest_sp: frame.sp,
                frame_bytes: 0,
                below_parent_bytes,
            });
            self.entries.len() - 1
        });
        let entry = &mut self.entries[index];
        entry.calls += 1;
        entry.entry_sp = entry.entry_sp.max(frame.sp);
        entry.below_parent_bytes = entry.below_parent_bytes.max(below_parent_bytes);
        self.entered_at[index] = frame.sp;
        self.calls.enter(Frame { data: index, ..frame });
    }
}
