//! What every architecture shares: memory, time, pins, the parts outside, and warnings.

pub mod activity;
pub mod analog;
pub mod buses;
pub mod crystal;
pub mod memory;
pub mod notices;
pub mod parts;
pub mod pins;
pub mod ratings;
pub mod registers;
mod script;
pub mod serial;
pub mod timeline;

use std::collections::HashSet;

use crate::time::Time;
use crate::{Fault, Options};
use memory::Memory;
use notices::Notices;
use parts::Parts;
use pins::Pins;
use serial::Line;
use timeline::{State, Timeline};

const MOST_WARNINGS: usize = 200;

/// Which of a core's cells a recording has read before writing, and which it has written.
#[derive(Clone, Copy, Default)]
pub struct Usage {
    pub read: u64,
    pub written: u64,
}

impl Usage {
    #[inline]
    pub fn note(&mut self, reads: u64, writes: u64) {
        // Nearly always there is nothing new, and then not storing is much the quicker.
        if ((reads & !self.read) | writes) & !self.written != 0 {
            self.read |= reads & !self.written;
            self.written |= writes;
        }
    }
}

pub struct Board {
    pub memory: Memory,
    pub timeline: Timeline,
    pub pins: Pins,
    pub line: Line,
    pub parts: Parts,
    pub supply_v: f64,
    /// The address of the instruction being run, for faults and warnings.
    pub pc: u32,
    /// Set by the core to have `Core::settle` called before the next instruction.
    pub attention: bool,
    /// A window is being recorded, so peripherals answer with `Trap::Outside`.
    /// The core clears this when it enters an interrupt, which discards the recording.
    pub recording: bool,
    pub usage: Usage,
    /// Resets since the chip first started.
    pub resets: u64,
    /// Accesses to peripherals, which tell a loop that polls from one that works.
    pub register_reads: u64,
    pub register_writes: u64,
    /// The lowest stack pointer since the last window opened.
    pub lowest_sp: u32,
    /// The first value that the program gave the stack pointer.
    pub stack_top: u32,
    pub stack_floor: u32,
    pub(crate) in_trigger_function: bool,
    has_started: bool,
    notices: Notices,
    warnings: Vec<String>,
    warned: HashSet<String>,
    overclock: Option<String>,
}

impl Board {
    /// `ports` holds what comes before the bit number in each port's pin names, such as "P1.".
    pub fn new(memory: Memory, ports: &'static [&'static str], options: &Options) -> Self {
        Self {
            memory,
            timeline: Timeline::new(options.sum_spans),
            pins: Pins::new(ports),
            line: Line::new(options.baud),
            parts: Parts::default(),
            supply_v: 0.0,
            pc: 0,
            attention: false,
            recording: false,
            usage: Usage::default(),
            resets: 0,
            register_reads: 0,
            register_writes: 0,
            lowest_sp: u32::MAX,
            stack_top: 0,
            stack_floor: options.stack_floor.unwrap_or(0),
            in_trigger_function: false,
            has_started: false,
            notices: Notices::default(),
            warnings: Vec::new(),
            warned: HashSet::new(),
            overclock: None,
        }
    }

    pub fn now(&self) -> Time {
        self.timeline.now()
    }

    /// Tell the timeline what holds from now on.
    pub fn set_state(&mut self, state: State) {
        let trigger = self.in_trigger_function || self.pins.trigger_is_high();
        self.timeline.enter(state, trigger);
    }

    /// The core calls this when a reset or a loss of power stops the CPU.
    pub fn note_stop(&mut self) {
        self.recording = false;
        self.in_trigger_function = false;
    }

    /// The core calls this when the CPU starts from its reset vector.
    pub fn note_start(&mut self) {
        self.resets += u64::from(self.has_started);
        self.has_started = true;
        self.lowest_sp = u32::MAX;
    }

    /// The core calls this with every value that the program gives the stack pointer.
    #[inline]
    pub fn note_sp(&mut self, sp: u32) -> Result<(), Fault> {
        if sp < self.lowest_sp {
            if sp < self.stack_floor {
                return Err(self.stack_overflow(sp));
            }
            if self.lowest_sp == u32::MAX {
                self.stack_top = sp;
            }
            self.lowest_sp = sp;
        }
        Ok(())
    }

    #[cold]
    fn stack_overflow(&self, sp: u32) -> Fault {
        let floor = self.stack_floor;
        self.fault(
            "stack",
            format!("the stack ran into data: SP is 0x{sp:04X}, data ends at 0x{floor:04X}"),
        )
    }

    pub fn fault(&self, kind: &'static str, message: String) -> Fault {
        Fault { kind, pc: self.pc, message }
    }

    /// Warn once for each text, with the program counter of its first cause.
    pub fn warn(&mut self, text: &str) {
        if self.warned.len() < MOST_WARNINGS && !self.warned.contains(text) {
            self.warned.insert(text.to_owned());
            self.warnings.push(format!("{text} (PC 0x{:04X})", self.pc));
            if self.warned.len() == MOST_WARNINGS {
                self.warnings.push(format!("no more than {MOST_WARNINGS} warnings are shown"));
            }
        }
    }

    /// Warn in place of a warning not yet taken that begins with `topic`, whose PC it keeps.
    pub fn revise_warning(&mut self, topic: &str, text: &str) {
        match self.warnings.iter_mut().find(|warning| warning.starts_with(topic)) {
            Some(warning) => warning.replace_range(..warning.rfind(" (PC").unwrap_or(0), text),
            None => self.warnings.push(format!("{text} (PC 0x{:04X})", self.pc)),
        }
    }

    pub fn take_warnings(&mut self) -> Vec<String> {
        std::mem::take(&mut self.warnings)
    }
}
