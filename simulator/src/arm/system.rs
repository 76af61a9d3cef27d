//! The signals that join a Cortex-M core and its chip's peripherals.
//!
//! Three things here are ST's, and another maker's chip would bring its own: the field `stm32`, which
//! outside that folder only `has_clock` reads; `Mode`, by which `Requests` ranks the sleep modes; and
//! `Flash`, whose caches and prefetch time the fetches. The core knows a mode only by `held_in`.

use super::device::Device;
use super::exceptions::{self, Exceptions, FIRST_INTERRUPT};
use super::fpu::Context;
use super::stm32::{Mode, Signals};
use super::timing::Flash;
use crate::board::Board;
use crate::board::memory::{Kind, Memory, Region};
use crate::peripheral::{Bus, Peripherals, Write};
use crate::time::{Clock, Time};
use crate::{Effect, Fault, Options};

#[derive(Clone, Copy, PartialEq)]
pub enum Reset {
    /// Nothing is left from before.
    PowerOn,
    /// The chip leaves a mode in which only its backup domain had power.
    BrownOut,
    Pin,
    /// SYSRESETREQ.
    Software,
    Watchdog,
    WindowWatchdog,
    /// The core and most peripherals lose their power, and the chip sleeps on.
    CoreOff,
    /// They get it back.
    Wake,
    /// Of one module alone, which the firmware asked for.
    Module,
}

pub struct System {
    pub board: Board,
    /// The time to which the peripherals are being advanced.
    pub now: Time,
    /// The CPU's clock.
    pub clock: Clock,
    /// Of the core's supply.
    pub core_level: u8,
    /// The chip keeps the CPU's clock from it, and names the mode that it is in.
    pub held_in: Option<&'static str>,
    /// The CPU's cycles pass in waiting for its memory.
    pub is_stalled: bool,
    /// The chip is being run in a way that a real one would not bear.
    pub fault: Option<Fault>,
    pub reset_request: Option<Reset>,
    pub exceptions: Exceptions,
    pub float_context: Context,
    pub flash: Flash,
    pub stm32: Signals,
    peripherals: Peripherals<Self>,
}

impl System {
    pub(super) fn new(device: &Device, options: &Options) -> Result<Self, String> {
        let hz = options.source_hz.unwrap_or(device.clock_hz);
        let flash = Region::new(Kind::Rom, device.flash.clone()).also_at(&[0]);
        let memory = Memory::mapped(&[device.memories, &[flash]].concat());
        let mut board = Board::new(memory, device.ports, options);
        board.pins.width = 16;
        let mut peripherals = exceptions::peripherals();
        peripherals.extend((device.peripherals)(options)?);
        Ok(Self {
            board,
            now: 0,
            clock: Clock::from_hz(hz),
            core_level: 0,
            held_in: None,
            is_stalled: false,
            fault: None,
            reset_request: None,
            exceptions: Exceptions::new(device.nvic),
            float_context: Context::default(),
            flash: Flash::new(device.flash.len() as u32, &device.caches),
            stm32: Signals::default(),
            peripherals: Peripherals::new(peripherals),
        })
    }

    /// Whether `clock` runs, as it does in all but deep sleep and waking from that.
    pub fn has_clock(&self) -> bool {
        !self.exceptions.sleeps_deeply() && self.stm32.mode <= Mode::Sleep
    }

    /// What a coming request on this input of the NVIC would do.
    pub fn effect_of(&self, interrupt: u16) -> Effect {
        let acts = self.exceptions.would_act(FIRST_INTERRUPT + interrupt);
        if acts { Effect::Interrupt } else { Effect::Internal }
    }
}

impl Bus for System {
    type Address = u32;
    type Word = u32;
    type Reset = Reset;
    type Requests = Requests;

    fn board_mut(&mut self) -> &mut Board {
        &mut self.board
    }

    fn peripherals(&self) -> &Peripherals<Self> {
        &self.peripherals
    }

    fn peripherals_mut(&mut self) -> &mut Peripherals<Self> {
        &mut self.peripherals
    }

    fn update_now(&mut self) {
        self.now = self.board.now();
    }
}

#[derive(Default)]
pub struct Requests {
    /// A bit for each of the NVIC's inputs that is high.
    pub lines: u128,
    /// The deepest sleep in which all that is at work goes on, if anything limits it.
    pub deepest: Option<Mode>,
}

impl Requests {
    pub fn interrupt(&mut self, interrupt: u16, is_high: bool) {
        self.lines |= u128::from(is_high) << interrupt;
    }

    /// A module is at work that needs the core's clock.
    pub fn keep_core_clock(&mut self) {
        self.sleep_no_deeper(Mode::Sleep);
    }

    /// Deeper modes than these lose what is in RAM.
    pub fn deepest_mode(&self) -> &'static str {
        self.deepest.filter(|&mode| mode < Mode::Stop2).unwrap_or(Mode::Stop2).name()
    }

    /// A module is at work that would stop in a deeper mode.
    pub fn sleep_no_deeper(&mut self, mode: Mode) {
        self.deepest = self.deepest.filter(|&deepest| deepest < mode).or(Some(mode));
    }
}

impl Write<u32> {
    /// What a register that held `old` holds afterwards.
    pub fn merge(self, old: u32) -> u32 {
        old & !self.lanes.0 | self.value
    }
}

pub type Schedule = crate::peripheral::Schedule<Requests>;
