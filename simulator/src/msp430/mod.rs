//! The MSP430 family: the classic CPU and the CPUX, after TI's family user's guides.
//!
//! A [`Device`] describes one chip: its CPU, memory map and peripherals.
//!
//! All MSP430 and MSP430X instructions run with their cycles. Interrupts have priorities and nest, and one
//! more instruction runs after EINT. Left out: errata, and the delay of DINT, which acts at once. RAM holds
//! FF after power-up, and a fetch from a peripheral resets the chip.
//!
//! A window runs from the end of the instruction that raises the trigger to the end of the one that lowers
//! it.

mod address_space;
mod alu;
mod code;
pub mod cycles;
mod decode;
pub mod device;
mod disassemble;
mod execute;
pub mod f2xx;
pub mod f5438a;
pub mod fr5xx;
mod fram;
mod instruction;
#[cfg(all(feature = "translator", target_arch = "x86_64"))]
mod jit;
mod lend;
mod multiplier;
pub mod peripherals;
mod sleep;
pub mod system;
#[cfg(test)]
mod tests;

use crate::board::Board;
use crate::board::activity::States;
use crate::board::timeline::{ACTIVE, OFF, RESET, State};
use crate::peripheral::Bus;
use crate::time::Time;
use crate::{Activity, Agenda, Core, Effect, Fault, Flow, Options, Trap};
use address_space::AddressSpace;
use code::CodeCache;
use device::Device;
use instruction::{CPUOFF, GIE, PC, SCG0, SP, SR, Width};
use lend::BUS_REQUEST;
use system::{Power, RESET_VECTOR, Reset, Schedule};

const REGISTERS: usize = 16;
const ABSOLUTE_MAXIMUM_V: f64 = 4.1;

pub fn build(device: &'static Device, options: &Options) -> Result<Box<dyn Core>, String> {
    Ok(Box::new(Msp430 {
        device,
        registers: [0; REGISTERS],
        space: AddressSpace::new(device, options)?,
        code: CodeCache::default(),
        #[cfg(all(feature = "translator", target_arch = "x86_64"))]
        jit: jit::Jit::default(),
        phase: Phase::Stopped,
        due_interrupt: None,
        has_request: false,
        no_interrupt_before: 0,
        spinning: false,
        worst_overclock: 1.0,
        last_product: 0,
    }))
}

#[derive(Clone, Copy, PartialEq)]
enum Phase {
    /// Unpowered, or held by the supervisor.
    Stopped,
    Starting {
        until: Time,
        reset: Reset,
    },
    Running,
    Asleep,
    Waking {
        until: Time,
    },
}

struct Msp430 {
    device: &'static Device,
    registers: [u32; REGISTERS],
    space: AddressSpace,
    code: CodeCache,
    #[cfg(all(feature = "translator", target_arch = "x86_64"))]
    jit: jit::Jit,
    phase: Phase,
    due_interrupt: Option<u16>,
    /// An interrupt is asked for, whether or not GIE lets it in. Only an event or a peripheral's
    /// access changes that, so without one GIE can change unnoticed.
    has_request: bool,
    /// The instruction after the one that sets GIE always runs: no interrupt before this count.
    no_interrupt_before: u64,
    /// The last instruction jumped to itself.
    spinning: bool,
    /// The highest ratio of MCLK to its limit since the CPU started.
    worst_overclock: f64,
    /// When the last multiplication that the DMA was told of ended.
    last_product: u64,
}

impl Msp430 {
    /// Bring every peripheral up to now, and carry out a reset if one asks for it.
    fn update_peripherals(&mut self) {
        self.space.system.advance();
        self.space.system.status = self.registers[SR] as u16;
        self.space.system.drive();
        if let Some(reset) = self.space.system.reset_request.take() {
            self.registers[SR] = 0;
            self.space.system.board.note_stop();
            self.space.reset(reset);
            self.begin_start_up(reset);
        }
        if self.space.system.power != Power::Good {
            self.phase = Phase::Stopped;
        } else if self.phase == Phase::Stopped {
            self.begin_start_up(Reset::PowerUp);
        }
    }

    fn begin_start_up(&mut self, reset: Reset) {
        let delay = (self.device.start_up_time)(reset, &self.space.system);
        self.phase = Phase::Starting { until: self.board().now() + delay, reset };
    }

    fn handler_at(&self, vector: u16) -> Result<u32, Fault> {
        let what = if vector == RESET_VECTOR {
            "the image has no reset vector"
        } else {
            "an interrupt has no handler"
        };
        let handler =
            decode::word_at(vector.into(), &self.board().memory).filter(|&word| word != 0xFFFF);
        let blank = || {
            self.board().fault("fetch", format!("{what}: the vector at 0x{vector:04X} is blank"))
        };
        handler.map(|address| address & !1).ok_or_else(blank)
    }

    fn start(&mut self) -> Result<(), Fault> {
        // The watchdog counts from here, not from the start of the delay.
        self.space.system.start();
        self.registers[PC] = self.handler_at(RESET_VECTOR)?;
        self.space.system.board.pc = self.registers[PC];
        self.board_mut().note_start();
        (self.phase, self.spinning, self.worst_overclock) = (Phase::Running, false, 1.0);
        let system = &mut self.space.system;
        system.board.set_state(State {
            mode: ACTIVE,
            clock: Some(system.clocks.mclk),
            core_level: system.core_level,
        });
        if system.reports_in_detail {
            system.board.timeline.set_states(States::default());
        }
        system.board.timeline.counts.cycles += u64::from(cycles::RESET);
        Ok(())
    }

    fn follow_sleep(&mut self, schedule: &Schedule, now: Time) {
        let asleep = self.registers[SR] & CPUOFF != 0;
        let is_deferred =
            !asleep && self.board().timeline.counts.instructions < self.no_interrupt_before;
        let enabled = self.registers[SR] & GIE != 0;
        self.has_request = schedule.requests.maskable.is_some();
        let request = schedule
            .requests
            .maskable
            .filter(|_| enabled && !is_deferred)
            .max(schedule.requests.non_maskable);
        self.phase = match (self.phase, request) {
            (Phase::Waking { until }, _) if now < until => self.phase,
            (Phase::Asleep, Some(_)) if asleep => match self.space.system.wake_up_time(schedule) {
                0 => Phase::Running,
                delay => Phase::Waking { until: now + delay },
            },
            (_, None) if asleep => Phase::Asleep,
            _ => Phase::Running,
        };
        self.due_interrupt = request.filter(|_| self.phase == Phase::Running);
    }

    fn check_limits(&mut self) -> Result<(), Fault> {
        let system = &mut self.space.system;
        let (hz, limit) = (system.clocks.mclk.hz(), system.clock_limit);
        if let Some(name) = system.unknown_crystal {
            let message = format!(
                "the firmware needs the crystal on {name}, whose frequency is unknown: \
                 give it with --frequency, or as the image's `clock` in a sweep"
            );
            return Err(system.board.fault("clock", message));
        }
        system.board.check_supply(ABSOLUTE_MAXIMUM_V)?;
        if self.phase != Phase::Running || hz <= limit.hz {
            return Ok(());
        }
        let (top_hz, worst) = (self.device.top_speed_hz, &mut self.worst_overclock);
        system.board.check_clock(("MCLK", hz), limit, top_hz, worst)
    }

    #[inline(never)]
    fn enter_interrupt(&mut self, vector: u16) -> Result<Flow, Trap> {
        self.due_interrupt = None;
        self.board_mut().recording = false;
        self.board_mut().pc = self.registers[PC];
        let (pc, status, handler) =
            (self.registers[PC], self.registers[SR], self.handler_at(vector)?);
        let sp = self.registers[SP];
        for word in [pc, (status & 0x0FFF) | ((pc >> 4) & 0xF000)] {
            self.push(word, Width::Word).inspect_err(|_| self.registers[SP] = sp)?;
        }
        self.space.system.acknowledge(vector);
        self.registers[SR] &= SCG0;
        self.registers[PC] = handler;
        self.spinning = false;
        let board = self.board_mut();
        board.timeline.counts.cycles += u64::from(cycles::INTERRUPT);
        board.attention = true;
        Ok(Flow::Interrupt)
    }

    /// A step as if no memory had a cache or wait states.
    #[inline(always)]
    fn step_in_memory(&mut self) -> Result<Flow, Trap> {
        match self.due_interrupt {
            Some(BUS_REQUEST) => self.lend_bus(),
            Some(vector) => self.enter_interrupt(vector),
            None => self.execute_next(),
        }
    }

    /// Let a jump to itself run until `cycle`, all at once.
    fn spin_until(&mut self, cycle: u64) -> Result<(), Trap> {
        if self.space.has_fram {
            // The first turn may miss the cache.
            self.step()?;
            if self.board().timeline.counts.cycles >= cycle || self.board().attention {
                return Ok(());
            }
        }
        let before = self.board().timeline.counts;
        self.step()?;
        let counts = &mut self.board_mut().timeline.counts;
        let once = counts.since(before);
        let turns = cycle.saturating_sub(counts.cycles).div_ceil(once.cycles);
        counts.add(once.times(turns));
        Ok(())
    }
}

impl Core for Msp430 {
    #[inline]
    fn board(&self) -> &Board {
        &self.space.system.board
    }

    #[inline]
    fn board_mut(&mut self) -> &mut Board {
        &mut self.space.system.board
    }

    fn set_supply(&mut self, volts: f64) {
        self.space.system.advance();
        self.space.system.supply_v = volts;
        self.update_peripherals();
    }

    fn reset(&mut self) {
        self.space.system.request_reset(Reset::Pin);
        self.update_peripherals();
    }

    fn settle(&mut self) -> Result<Agenda, Fault> {
        self.watch_multiplier();
        self.update_peripherals();
        let now = self.board().now();
        if matches!(self.phase, Phase::Starting { until, .. } if now >= until) {
            self.start()?;
        }
        let mut schedule = Schedule::new(self.registers[SR] & GIE != 0);
        if matches!(self.phase, Phase::Stopped | Phase::Starting { .. }) {
            self.due_interrupt = None;
        } else {
            self.space.system.schedule(&mut schedule);
            schedule.name_needed_oscillators();
            if !self.space.system.is_shut_down {
                self.follow_sleep(&schedule, now);
                self.follow_dma(&mut schedule);
            }
            if self.phase == Phase::Asleep {
                self.space.system.follow_shutdown(&mut schedule);
            }
        }
        let system = &mut self.space.system;
        let is_lent = self.due_interrupt == Some(BUS_REQUEST);
        let (mode, clock) = match self.phase {
            _ if is_lent => (ACTIVE, Some(system.clocks.mclk)),
            Phase::Stopped if system.power == Power::Off => (OFF, None),
            Phase::Starting { reset, .. } if system.reports_in_detail => {
                schedule.states.insert(if reset == Reset::WakeUp {
                    "waking_lpmx5"
                } else {
                    "starting"
                });
                (RESET, None)
            }
            Phase::Stopped | Phase::Starting { .. } => (RESET, None),
            Phase::Running => (ACTIVE, Some(system.clocks.mclk)),
            Phase::Asleep | Phase::Waking { .. } => {
                system.name_sleep_states(self.phase != Phase::Asleep, &mut schedule);
                (system.sleep_mode(&schedule), Some(system.clocks.mclk))
            }
        };
        system.board.set_state(State { mode, clock, core_level: system.core_level });
        let watchdog_clock = system.watchdog_clock;
        system.board.timeline.set_deepest_mode(|| schedule.deepest_mode(watchdog_clock));
        system.board.timeline.set_states(schedule.states);
        self.check_limits()?;

        let mut agenda = schedule.agenda;
        match self.phase {
            _ if is_lent => agenda.activity = Activity::Running,
            Phase::Stopped => agenda.host_can_wake = true,
            Phase::Starting { until, .. } | Phase::Waking { until } => {
                agenda.add(until, Effect::Progress)
            }
            Phase::Asleep => {}
            Phase::Running => {
                let waits = schedule.requests.maskable.is_some() && agenda.interrupts_enabled;
                if waits {
                    agenda.add(now, Effect::Interrupt);
                }
                let spins = self.spinning && self.due_interrupt.is_none();
                agenda.activity = if spins { Activity::Spinning } else { Activity::Running };
            }
        }
        self.space.system.next_event = agenda.next_event;
        Ok(agenda)
    }

    #[inline(always)]
    fn step(&mut self) -> Result<Flow, Trap> {
        if self.space.has_fram { self.step_on_fram() } else { self.step_in_memory() }
    }

    fn run_until(&mut self, cycle: u64) -> Result<(), Trap> {
        if self.spinning && self.due_interrupt.is_none() {
            return self.spin_until(cycle);
        }
        #[cfg(all(feature = "translator", target_arch = "x86_64"))]
        return self.run_translated(cycle);
        #[cfg(not(all(feature = "translator", target_arch = "x86_64")))]
        self.step_until(cycle)
    }

    fn pc(&self) -> u32 {
        self.registers[PC]
    }

    fn sp(&self) -> u32 {
        self.registers[SP]
    }

    fn registers(&self) -> Vec<u32> {
        self.registers.to_vec()
    }

    fn status_register(&self) -> Option<usize> {
        Some(SR)
    }

    fn set_registers(&mut self, values: &[u32]) {
        for (index, &value) in values.iter().enumerate() {
            self.registers[index] = value & self.device.cpu.register_mask(index);
        }
        (self.spinning, self.due_interrupt) = (false, None);
    }

    fn peek(&mut self, address: u32) -> Option<u8> {
        self.space.peek(address)
    }

    fn poke(&mut self, address: u32, value: u8) -> bool {
        self.spinning = false;
        self.board_mut().memory.program(address, value)
    }

    fn disassemble(&self, address: u32) -> String {
        disassemble::at(address, &self.board().memory, self.device.cpu)
    }

    fn cells(&self) -> Option<Vec<u32>> {
        let counts = self.board().timeline.counts;
        let multiplier = self.space.multiplier.cells(counts.cycles)?;
        let is_at_rest =
            self.due_interrupt.is_none() && counts.instructions >= self.no_interrupt_before;
        let (fram, has_request) = (self.space.system.fram.cells(), [self.has_request.into()]);
        is_at_rest.then(|| [&self.registers[..], &multiplier, &fram, &has_request].concat())
    }

    fn set_cells(&mut self, cells: &[u32]) {
        let (registers, multiplier) = cells.split_at(REGISTERS);
        self.registers.copy_from_slice(registers);
        self.space.multiplier.set_cells(multiplier);
        self.space.system.fram.cache.0.copy_from_slice(&multiplier[multiplier::CELLS..][..2]);
    }

    fn tracked_cells(&self) -> u64 {
        // PC, SP, SR, the cache and the request for an interrupt always count as read.
        (1 << (REGISTERS + multiplier::CELLS)) - (1 << 3)
    }
}
