//! What an architecture provides so that [`crate::Chip`] can run, observe and reuse it.

use crate::board::Board;
use crate::observe::{Observers, Step, TriggerFunction};
use crate::time::{NEVER, Time};

/// Something that would make a real chip misbehave.
#[derive(Clone, Debug, PartialEq)]
pub struct Fault {
    pub kind: &'static str,
    pub pc: u32,
    pub message: String,
}

impl std::fmt::Display for Fault {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "{} (PC 0x{:04X})", self.message, self.pc)
    }
}

impl std::error::Error for Fault {}

/// Why an instruction did not complete. The core leaves its registers as they were before it.
#[derive(Debug)]
pub enum Trap {
    Fault(Box<Fault>),
    /// It reaches beyond the CPU and its memory while a window is being recorded.
    /// The recording ends there, and the instruction is run again.
    Outside,
}

impl From<Fault> for Trap {
    fn from(fault: Fault) -> Self {
        Self::Fault(Box::new(fault))
    }
}

/// What a step did to the call stack.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Flow {
    Plain,
    Call,
    /// From a function or a handler. `Core::sp` is then that of the code returned to.
    Return,
    /// The step entered an interrupt handler and ran no instruction.
    Interrupt,
    /// The step left a handler and entered the next, without unstacking (ARM's tail-chaining).
    Chained,
    /// The step was a DMA transfer, for which the CPU was held.
    Held,
    /// The step was a cycle in which the CPU waited for its flash to be written or erased.
    Stalled,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Activity {
    Running,
    /// On a jump to itself.
    Spinning,
    /// Asleep, held in reset or unpowered: time passes without cycles.
    Idle,
}

/// What a coming event may do, which decides whether a waiting chip has halted.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Effect {
    /// Nothing worth waiting for.
    Internal,
    /// It goes ahead whatever the CPU does: a byte leaves, a start-up delay ends.
    Progress,
    Interrupt,
    Reset,
}

/// What a chip is doing and what lies ahead of it.
#[derive(Clone, Copy, Debug)]
pub struct Agenda {
    pub activity: Activity,
    pub next_event: Time,
    pub interrupts_enabled: bool,
    /// A byte, an input pin or the supply could set the CPU going.
    pub host_can_wake: bool,
    pub(crate) drives_pins: bool,
    effects: u8,
}

impl Agenda {
    pub fn new(activity: Activity, interrupts_enabled: bool) -> Self {
        Self {
            activity,
            next_event: NEVER,
            interrupts_enabled,
            host_can_wake: false,
            drives_pins: false,
            effects: 0,
        }
    }

    pub fn add(&mut self, time: Time, effect: Effect) {
        if time != NEVER {
            self.next_event = self.next_event.min(time);
            self.effects |= 1 << effect as u8;
        }
    }

    /// Note an enabled interrupt that only the host can cause.
    pub fn listen_to_host(&mut self) {
        self.host_can_wake |= self.interrupts_enabled;
    }

    /// Note that a timer or a clock drives a pin, so the chip has not ended when its CPU has.
    pub fn keep_going(&mut self) {
        self.drives_pins = true;
    }

    pub(crate) fn expects(&self, effect: Effect) -> bool {
        self.effects & (1 << effect as u8) != 0
    }

    /// Whether the chip will get nowhere by itself. A jump to itself ends a program even while
    /// the watchdog runs.
    pub(crate) fn is_stuck(&self) -> bool {
        let expects = |effect: Effect| self.expects(effect);
        !(self.activity == Activity::Running
            || expects(Effect::Progress)
            || (expects(Effect::Interrupt) && self.interrupts_enabled)
            || (expects(Effect::Reset) && self.activity == Activity::Idle))
    }
}

/// A CPU with its peripherals.
///
/// Whatever may change the agenda (a peripheral write, sleep, enabling interrupts, a jump to
/// itself) sets `Board::attention`, and `settle` is then called before the next instruction.
pub trait Core: Send + Sync {
    fn board(&self) -> &Board;
    fn board_mut(&mut self) -> &mut Board;

    fn set_supply(&mut self, volts: f64);
    /// Pulse the reset pin.
    fn reset(&mut self);

    /// Bring the peripherals up to the present, carry out resets, and tell the timeline the state.
    fn settle(&mut self) -> Result<Agenda, Fault>;

    /// Run one instruction, or enter the interrupt that `settle` found due.
    fn step(&mut self) -> Result<Flow, Trap>;

    /// The fast path: the same as stepping until `cycle` is reached or attention is asked for.
    fn run_until(&mut self, cycle: u64) -> Result<(), Trap> {
        self.step_until(cycle)
    }

    fn step_until(&mut self, cycle: u64) -> Result<(), Trap> {
        while self.board().timeline.counts.cycles < cycle && !self.board().attention {
            self.step()?;
        }
        Ok(())
    }

    /// Step, and show each step to the observers, and to the function that is the trigger.
    fn observe_until(
        &mut self,
        cycle: u64,
        observers: &mut Observers,
        mut function: Option<&mut TriggerFunction>,
        in_window: bool,
    ) -> Result<(), Trap> {
        let mut sp_before = self.sp();
        while self.board().timeline.counts.cycles < cycle && !self.board().attention {
            let (pc, before) = (self.pc(), self.board().timeline.counts);
            let text = observers.is_tracing(in_window).then(|| self.disassemble(pc));
            let flow = self.step()?;
            let (next_pc, sp) = (self.pc(), self.sp());
            let counts = self.board().timeline.counts.since(before);
            let step =
                Step { pc, next_pc, sp_before, sp, flow, counts, start_cycle: before.cycles };
            sp_before = sp;
            observers.record(&step, text.as_deref(), in_window);
            if let Some(function) = &mut function {
                let returned = function.has_returned(&step);
                let board = self.board_mut();
                board.in_trigger_function &= !returned;
                board.attention |= returned || (!in_window && function.address == next_pc);
            }
        }
        Ok(())
    }

    /// The byte address of the next instruction.
    fn pc(&self) -> u32;
    /// Of the stack in use, where a CPU has several.
    fn sp(&self) -> u32;
    fn registers(&self) -> Vec<u32>;
    /// Which of `registers()` holds the flags.
    fn status_register(&self) -> Option<usize> {
        None
    }

    /// `values` is as long as `registers()`.
    fn set_registers(&mut self, values: &[u32]);

    /// Read as a debugger does. `None` where the chip has nothing.
    fn peek(&mut self, address: u32) -> Option<u8>;
    /// Write memory as a debugger does, flash included. False where the chip has no memory.
    fn poke(&mut self, address: u32, value: u8) -> bool;

    fn disassemble(&self, address: u32) -> String;

    /// All state outside `Board::memory` that a recorded window can read or change, in at most
    /// 64 cells. `None` while it cannot be captured, and then nothing is reused.
    fn cells(&self) -> Option<Vec<u32>> {
        None
    }

    fn set_cells(&mut self, _cells: &[u32]) {}

    /// The cells whose use the core reports to `Board::usage`. The others always count as read.
    fn tracked_cells(&self) -> u64 {
        0
    }

    /// Identifies the program and all else that is constant during a window.
    fn fingerprint(&mut self) -> u64 {
        self.board_mut().memory.rom_fingerprint()
    }
}
