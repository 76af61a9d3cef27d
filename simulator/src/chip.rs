//! Runs a core against limits, and follows its trigger windows.

use crate::board::Board;
use crate::board::notices::Notice;
use crate::board::parts::Wiring;
use crate::board::pins::Change;
use crate::board::timeline::Span;
use crate::limits::{Limits, Stop};
use crate::observe::{Observers, Sampler, TriggerFunction};
use crate::reuse::Recording;
use crate::time::NEVER;
use crate::{Activity, Agenda, Core, Fault, Options, Reuse, Segment, Trap, Trigger, models};

/// A run stops when this many spans, bytes or pin changes wait to be taken.
const MOST_BACKLOG: usize = 1 << 20;
/// A host that awaits a byte is shown this many others, so that it can give up on a flood.
const MOST_BEFORE_AWAITED: usize = 1024;

pub struct Chip {
    model: String,
    core: Box<dyn Core>,
    fast: bool,
    reuse: Option<Reuse>,
    recording: Option<Recording>,
    pub observers: Observers,
    trigger_function: Option<TriggerFunction>,
    /// The stack pointer at the opening of the window that is open.
    window_sp: Option<u32>,
    window_is_new: bool,
    window_lowest_sp: Option<u32>,
    /// The deepest stack before the last window opened, since it was last taken.
    earlier_stack_bytes: Option<u32>,
    /// A halt is reported at once the first time. A later run lets its time pass.
    halt_reported: bool,
    /// How often the peripherals have had to be brought up to date, which is what takes the time.
    pub events: u64,
    awaits_interrupt: bool,
}

impl Chip {
    /// An unpowered chip that holds the image.
    pub fn new(model: &str, segments: &[Segment], options: &Options) -> Result<Self, String> {
        if options.baud.is_some_and(|baud| !(1.0..=1e8).contains(&baud)) {
            return Err("the baud rate must lie between 1 and 100,000,000".to_owned());
        }
        if let Some(hz) = options.source_hz.filter(|hz| !(1e3..=1e9).contains(hz)) {
            return Err(format!("its clock must be from 1 kHz to 1 GHz, not {hz} Hz"));
        }
        let mut chip = Self {
            model: model.to_owned(),
            core: models::build(model, options)?,
            fast: options.fast,
            reuse: options.reuse.clone(),
            recording: None,
            observers: Observers::default(),
            trigger_function: None,
            window_sp: None,
            window_is_new: false,
            window_lowest_sp: None,
            earlier_stack_bytes: None,
            halt_reported: false,
            events: 0,
            awaits_interrupt: false,
        };
        match &options.trigger {
            Some(Trigger::Pin(name)) => {
                chip.board_mut().pins.trigger = Some(chip.board().pins.find(name)?)
            }
            Some(Trigger::Function(address)) => {
                chip.trigger_function = Some(TriggerFunction::new(*address))
            }
            None => {}
        }
        for (address, bytes) in segments {
            chip.write(*address, bytes)?;
        }
        Ok(chip)
    }

    /// The board, to look at.
    ///
    /// ```
    /// # use jouletune_simulator::{Chip, Options, board::memory::Memory};
    /// # let mut chip = Chip::new("msp430f5438a", &[], &Options::default()).unwrap();
    /// # let small = Memory::new(16, 0..16, &[]);
    /// assert!(chip.board().memory.is_ram(0x2000) && !small.is_ram(0x2000));
    /// ```
    ///
    /// Translated code has the memory's layout built in, so nothing can replace the memory:
    ///
    /// ```compile_fail,E0594
    /// # use jouletune_simulator::{Chip, Options, board::memory::Memory};
    /// # let mut chip = Chip::new("msp430f5438a", &[], &Options::default()).unwrap();
    /// # let small = Memory::new(16, 0..16, &[]);
    /// chip.board().memory = small;
    /// ```
    ///
    /// ```compile_fail,E0624
    /// # use jouletune_simulator::{Chip, Options, board::memory::Memory};
    /// # let mut chip = Chip::new("msp430f5438a", &[], &Options::default()).unwrap();
    /// # let small = Memory::new(16, 0..16, &[]);
    /// chip.board_mut().memory = small;
    /// ```
    pub fn board(&self) -> &Board {
        self.core.board()
    }

    fn board_mut(&mut self) -> &mut Board {
        self.core.board_mut()
    }

    pub fn take_uart(&mut self) -> Vec<u8> {
        self.board_mut().line.take_output()
    }

    pub fn take_spans(&mut self) -> Vec<Span> {
        self.board_mut().timeline.take_spans()
    }

    /// Keep the order of the spans that are summed, and sample where their cycles are spent.
    pub fn start_sampling(&mut self, functions: Vec<(u32, u32)>) {
        self.board_mut().timeline.sequence = Some(Vec::new());
        self.observers.sampler = Some(Sampler::new(functions));
    }

    pub fn take_sequence(&mut self) -> Vec<[f64; 2]> {
        self.board_mut().timeline.sequence.as_mut().map(std::mem::take).unwrap_or_default()
    }

    pub fn take_warnings(&mut self) -> Vec<String> {
        self.board_mut().take_warnings()
    }

    pub fn take_overclock(&mut self) -> Option<String> {
        self.board_mut().take_overclock()
    }

    pub fn take_notices(&mut self) -> Vec<Notice> {
        self.board_mut().take_notices()
    }

    /// Connect a board's parts, before the chip is powered.
    pub fn plug(&mut self, wiring: Wiring) -> Result<(), String> {
        self.board_mut().plug(wiring)
    }

    /// Log pin changes from now on; with `clocks`, also each edge of a clock that is put out.
    pub fn watch_pins(&mut self, clocks: bool) {
        self.board_mut().pins.logs_clocks = clocks;
        let now = self.board().now();
        self.board_mut().pins.start_logging(now);
    }

    pub fn stop_watching_pins(&mut self) {
        self.board_mut().pins.stop_logging();
    }

    pub fn take_pin_changes(&mut self) -> Vec<Change> {
        self.board_mut().pins.take_changes()
    }

    pub fn set_supply(&mut self, volts: f64) {
        self.board_mut().set_supply(volts);
        self.core.set_supply(volts);
    }

    pub fn reset(&mut self) {
        self.halt_reported = false;
        self.core.reset();
    }

    pub fn uart_write(&mut self, bytes: &[u8]) {
        let now = self.board().now();
        self.board_mut().line.send_to_chip(bytes, now);
    }

    /// Drive an input from outside; `None` lets go of it.
    pub fn drive_pin(&mut self, name: &str, high: Option<bool>) -> Result<(), String> {
        let (pin, now) = (self.board().pins.find(name)?, self.board().now());
        self.board_mut().pins.drive_from_host(pin, high, now);
        Ok(())
    }

    pub fn read(&mut self, address: u32, size: u32) -> Result<Vec<u8>, String> {
        (0..size)
            .map(|offset| address.saturating_add(offset))
            .map(|address| self.core.peek(address).ok_or_else(|| self.no_memory(address)))
            .collect()
    }

    pub fn write(&mut self, address: u32, bytes: &[u8]) -> Result<(), String> {
        self.note_debugger_write();
        for (offset, &value) in (0..).zip(bytes) {
            let address = address.saturating_add(offset);
            if !self.core.poke(address, value) {
                return Err(self.no_memory(address));
            }
        }
        Ok(())
    }

    fn no_memory(&self, address: u32) -> String {
        format!("the {} has no memory at 0x{address:04X}", self.model)
    }

    pub fn registers(&self) -> Vec<u32> {
        self.core.registers()
    }

    pub fn set_registers(&mut self, values: &[u32]) -> Result<(), String> {
        let count = self.core.registers().len();
        if values.len() != count {
            return Err(format!("the {} has {count} registers, not {}", self.model, values.len()));
        }
        self.note_debugger_write();
        let place = (self.core.pc(), self.core.sp());
        self.core.set_registers(values);
        let has_moved = place != (self.core.pc(), self.core.sp());
        if let Some(function) = self.trigger_function.as_mut().filter(|_| has_moved) {
            function.forget_calls();
        }
        Ok(())
    }

    pub fn disassemble(&self, address: u32) -> String {
        self.core.disassemble(address)
    }

    /// The deepest stack since the last call, inside windows and out. None until the program sets one up.
    pub fn take_stack_bytes(&mut self) -> Option<u32> {
        let deepest = self.earlier_stack_bytes.take().max(self.recent_stack_bytes());
        if self.window_sp.is_none() {
            let sp = self.core.sp();
            let board = self.board_mut();
            board.lowest_sp = board.lowest_sp.max(sp);
        }
        deepest
    }

    fn recent_stack_bytes(&self) -> Option<u32> {
        self.board().stack_top.checked_sub(self.board().lowest_sp)
    }

    /// The lowest stack pointer in the last window that closed.
    pub fn window_lowest_sp(&self) -> Option<u32> {
        self.window_lowest_sp
    }

    fn note_debugger_write(&mut self) {
        self.halt_reported = false;
        self.board_mut().recording = false;
    }

    pub fn run(&mut self, limits: Limits) -> Result<Stop, Fault> {
        self.run_while(limits, &mut || true)
    }

    /// Run, and ask `proceed` every few milliseconds of real time whether to go on.
    pub fn run_while(
        &mut self,
        limits: Limits,
        proceed: &mut dyn FnMut() -> bool,
    ) -> Result<Stop, Fault> {
        const SLICE_CYCLES: u64 = 1 << 22;
        const SLICE_EVENTS: u32 = 1 << 14;
        let line = &mut self.board_mut().line;
        (line.awaited, line.awaited_came) = (limits.byte, false);
        let mut slice_end = self.cycles() + SLICE_CYCLES;
        let mut events = 0;
        loop {
            let agenda = self.settle()?;
            if let Some(stop) = self.reason_to_stop(&agenda, limits) {
                return Ok(stop);
            }
            events += 1;
            self.events += 1;
            if self.cycles() >= slice_end || events == SLICE_EVENTS {
                if !proceed() {
                    return Ok(Stop::Cancelled);
                }
                (slice_end, events) = (self.cycles() + SLICE_CYCLES, 0);
            }
            let until = agenda.next_event.min(limits.time);
            if agenda.activity == Activity::Idle {
                self.board_mut().timeline.idle_until(until);
                continue;
            }
            let last_cycle =
                self.board().timeline.cycle_at(until).min(limits.cycles).max(self.cycles() + 1);
            if !self.replay(last_cycle) {
                self.execute(last_cycle.min(slice_end))?;
            }
        }
    }

    fn cycles(&self) -> u64 {
        self.board().timeline.counts.cycles
    }

    fn settle(&mut self) -> Result<Agenda, Fault> {
        let mut agenda = self.core.settle()?;
        while self.board_mut().play_script() {
            agenda = self.core.settle()?;
        }
        let board = self.board_mut();
        board.report_pins();
        board.schedule_script(&mut agenda);
        board.check_waiting()?;
        if let Some(function) = &mut self.trigger_function {
            let (pc, sp, board) = (self.core.pc(), self.core.sp(), self.core.board_mut());
            function.note_resets(board.resets);
            let is_entered = pc == function.address && agenda.activity != Activity::Idle;
            if is_entered && !board.in_trigger_function {
                function.open(sp);
                board.in_trigger_function = true;
                board.set_state(board.timeline.state());
            }
        }
        self.board_mut().attention = false;
        if !self.board().recording {
            self.finish_recording();
        }
        match (self.window_sp, self.board().timeline.trigger()) {
            (None, true) => {
                let sp = self.core.sp();
                (self.window_sp, self.window_is_new) = (Some(sp), true);
                self.earlier_stack_bytes = self.earlier_stack_bytes.max(self.recent_stack_bytes());
                // Before the program has set the stack pointer, it says nothing about the stack.
                let board = self.board_mut();
                board.lowest_sp = board.lowest_sp.max(sp);
                board.forget_polls();
                self.observers.open_window(sp);
            }
            (Some(_), false) => {
                self.board_mut().recording = false;
                self.finish_recording();
                (self.window_sp, self.window_is_new) = (None, false);
                self.window_lowest_sp = Some(self.board().lowest_sp).filter(|&sp| sp != u32::MAX);
                self.observers.close_window();
            }
            _ => {}
        }
        Ok(agenda)
    }

    /// Whether the chip has halted with interrupts enabled.
    pub fn awaits_interrupt(&self) -> bool {
        self.awaits_interrupt
    }

    fn reason_to_stop(&mut self, agenda: &Agenda, limits: Limits) -> Option<Stop> {
        let board = self.core.board();
        let halted = agenda.is_stuck() && !(agenda.host_can_wake && limits.time != NEVER);
        self.halt_reported &= halted;
        self.awaits_interrupt = halted && agenda.interrupts_enabled;
        let backlog = [
            board.timeline.backlog(),
            board.line.backlog(),
            board.pins.backlog(),
            self.observers.backlog(),
        ];
        if board.line.awaited_came {
            Some(Stop::Byte)
        } else if halted
            && (!self.halt_reported || limits.time == NEVER || board.now() >= limits.time)
        {
            self.halt_reported = true;
            Some(if agenda.drives_pins { Stop::Coasting } else { Stop::Halted })
        } else if board.now() >= limits.time {
            Some(Stop::Time)
        } else if board.timeline.counts.cycles >= limits.cycles {
            Some(Stop::Cycles)
        } else {
            let is_flooded = limits.byte.is_some() && board.line.backlog() > MOST_BEFORE_AWAITED;
            (is_flooded || backlog.iter().any(|&count| count >= MOST_BACKLOG)).then_some(Stop::Full)
        }
    }

    fn is_observed(&self) -> bool {
        self.trigger_function.is_some() || self.observers.want_steps(self.window_sp.is_some())
    }

    /// Skip a window that has just opened, if it is known. Otherwise it may be recorded.
    fn replay(&mut self, last_cycle: u64) -> bool {
        let before = self.cycles();
        if std::mem::take(&mut self.window_is_new) && !self.is_observed() {
            let (model, core) = (&self.model, self.core.as_mut());
            self.recording = self
                .reuse
                .as_ref()
                .and_then(|reuse| reuse.replay_or_record(model, core, last_cycle));
        }
        self.cycles() != before
    }

    fn execute(&mut self, last_cycle: u64) -> Result<(), Fault> {
        let (is_observed, now) = (self.is_observed(), self.cycles());
        let outcome = match (is_observed, &mut self.observers.sampler) {
            (true, _) => self.core.observe_until(
                last_cycle,
                &mut self.observers,
                self.trigger_function.as_mut(),
                self.window_sp.is_some(),
            ),
            (false, Some(sampler)) if now >= sampler.next_stretch() => {
                sampler.follow(self.core.as_mut(), last_cycle)
            }
            (false, Some(sampler)) => self.core.run_until(last_cycle.min(sampler.next_stretch())),
            (false, None) if self.fast => self.core.run_until(last_cycle),
            (false, None) => self.core.step_until(last_cycle),
        };
        match outcome {
            Err(Trap::Fault(fault)) => {
                self.board_mut().recording = false;
                return Err(*fault);
            }
            Ok(()) if !self.board().attention => {}
            Ok(()) | Err(Trap::Outside) => self.finish_recording(),
        }
        Ok(())
    }

    fn finish_recording(&mut self) {
        if let Some(recording) = self.recording.take() {
            recording.finish(self.core.as_mut());
        }
    }
}
