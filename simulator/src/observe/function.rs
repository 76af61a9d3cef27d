//! Tells when the function that is the trigger has returned.

use super::Step;
use super::calls::{CallStack, Frame, Returned};
use crate::Flow;

/// The call that is the open window.
#[derive(Clone, Copy)]
struct Call {
    task: u32,
    depth: usize,
    is_handler: bool,
}

pub(crate) struct TriggerFunction {
    pub address: u32,
    calls: CallStack<()>,
    open: Option<Call>,
    resets: u64,
}

impl TriggerFunction {
    pub fn new(address: u32) -> Self {
        Self { address, calls: CallStack::new(0), open: None, resets: 0 }
    }

    /// Forget the calls, since a debugger has moved the CPU. An open window ends at a return.
    pub fn forget_calls(&mut self) {
        self.calls = CallStack::new(0);
        self.open = self.open.map(|_| Call { task: 0, depth: 0, is_handler: false });
    }

    pub fn note_resets(&mut self, resets: u64) {
        if resets != self.resets {
            *self = Self { resets, ..Self::new(self.address) };
        }
    }

    /// The CPU is at the function's first instruction, and no window is open.
    pub fn open(&mut self, sp: u32) {
        self.calls.unwind(sp);
        let frames = self.calls.frames();
        let is_handler = frames.last().is_some_and(|frame| frame.is_handler);
        self.open = Some(Call { task: self.calls.task(), depth: frames.len(), is_handler });
    }

    /// Follow a step. True if it has left the function.
    #[inline]
    pub fn has_returned(&mut self, step: &Step) -> bool {
        let has_returned =
            !matches!(step.flow, Flow::Plain | Flow::Held | Flow::Stalled) && self.follow(step);
        self.calls.note(step);
        has_returned
    }

    fn follow(&mut self, step: &Step) -> bool {
        let mut caller_sp = Some(step.sp_before);
        let mut is_outermost = false;
        match step.flow {
            Flow::Return => is_outermost = self.calls.leave(step.sp) == Returned::Outermost,
            Flow::Chained => caller_sp = self.calls.leave_handler(),
            _ => {}
        }
        // A function waits while other tasks run. A handler that switches to one has ended.
        let has_returned = self.open.take_if(|call| {
            if call.task == self.calls.task() {
                is_outermost || self.calls.frames().len() < call.depth
            } else {
                call.is_handler
            }
        });
        if step.flow != Flow::Return {
            let is_handler = step.flow != Flow::Call;
            self.calls.enter(Frame { data: (), sp: step.sp, caller_sp, is_handler });
        }
        has_returned.is_some()
    }
}
