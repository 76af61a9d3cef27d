//! The Cortex-M4F: ARMv7E-M with its single-precision FPU.
//!
//! It has the integer and DSP instructions, unaligned accesses and bit bands. Register layouts are CMSIS's;
//! the instructions and rules were written from memory of the ARMv7-M manual. Peripherals answer with no
//! wait.
//!
//! The model `cortex-m4` is this core alone, with 1 MB of flash and 128 kB of SRAM. It has no currents,
//! pins or UART, so it runs only from Python, with `trigger=None` or a function's address.

mod blocks;
mod cpu;
mod decode;
pub mod device;
mod disassemble;
mod exceptions;
mod execute;
mod fpu;
mod instruction;
mod memory;
mod misstep;
mod run;
pub mod stm32;
mod system;
mod timing;

use crate::board::Board;
use crate::board::activity::{Counter, Counts, States};
use crate::board::memory::View;
use crate::board::timeline::{ACTIVE, OFF, RESET, State};
use crate::peripheral::Bus;
use crate::{Activity, Agenda, Core, Fault, Flow, Options, Trap};
use blocks::Blocks;
use cpu::Cpu;
use device::Device;
use fpu::Fpu;
use instruction::{LR, PC, SP};
use run::{Cursor, Pass};
use system::{Reset, Schedule, System};

const REGISTERS: usize = 16;
const SLEEP: &str = "sleep";

pub fn build(device: &'static Device, options: &Options) -> Result<Box<dyn Core>, String> {
    let system = System::new(device, options)?;
    let view = |address| system.board.memory.view(address).expect("the device has this memory");
    Ok(Box::new(Arm {
        device,
        cpu: Cpu::default(),
        fpu: Fpu::default(),
        ram_view: view(device.memories[0].range.start),
        flash_view: view(device.flash.start),
        system,
        blocks: Some(Box::new(Blocks::new(device.multiplier))),
        cursor: None,
        pass: Pass::default(),
        is_powered: false,
        is_spinning: false,
    }))
}

struct Arm {
    device: &'static Device,
    cpu: Cpu,
    fpu: Fpu,
    ram_view: View,
    flash_view: View,
    system: System,
    /// Away while they are being run.
    blocks: Option<Box<Blocks>>,
    /// `None` where the next instruction begins a block.
    cursor: Option<Cursor>,
    pass: Pass,
    is_powered: bool,
    /// The last instruction jumped to itself.
    is_spinning: bool,
}

impl Arm {
    fn with_blocks<T>(&mut self, action: impl FnOnce(&mut Self, &mut Blocks) -> T) -> T {
        let mut blocks = self.blocks.take().expect("blocks are lent once at a time");
        let result = action(self, &mut blocks);
        self.blocks = Some(blocks);
        result
    }

    /// Start from the vector table. A reset leaves r0 to r12 and RAM as they are.
    fn start(&mut self, reset: Reset) {
        self.system.board.note_stop();
        self.system.reset(reset);
        if reset == Reset::CoreOff {
            return;
        }
        self.fpu = Fpu::default();
        (self.cursor, self.is_spinning) = (None, false);
        let memory = &self.system.board.memory;
        let word = |at: u32| {
            u32::from_le_bytes(memory.bytes(at..at + 4).try_into().expect("a word has four bytes"))
        };
        // An image that lies in RAM alone starts there, as after a debugger's load.
        let (flash, ram) = (self.device.flash.start, &self.device.memories[0].range);
        let is_in_ram = word(flash + 4) == u32::MAX && ram.contains(&word(ram.start + 4));
        let table = if is_in_ram { ram.start } else { flash };
        let (sp, pc) = (word(table), word(table + 4));
        if is_in_ram {
            self.system.exceptions.vector_table = table;
        }
        self.cpu = Cpu { r: self.cpu.r, thumb: pc & 1 != 0, ..Cpu::default() };
        (self.cpu[SP], self.cpu[LR], self.cpu[PC]) = (sp & !3, u32::MAX, pc & !1);
        let board = &mut self.system.board;
        board.note_start();
        (board.stack_top, board.lowest_sp) = (sp & !3, sp & !3);
        self.system.start();
    }

    /// Carry out resets and wake the core, until the peripherals' schedule is that of what results.
    fn follow_peripherals(&mut self) -> Schedule {
        // A wait that is over as it begins puts the chip in no sleep mode.
        self.system.exceptions.wake();
        loop {
            if let Some(reset) = self.system.reset_request.take() {
                self.start(reset);
            }
            self.system.drive();
            let mut schedule = Schedule::new(self.system.exceptions.heeds_interrupts());
            self.system.schedule(&mut schedule);
            let has_woken = self.settle_exceptions(schedule.requests.lines);
            if !has_woken && self.system.reset_request.is_none() {
                return schedule;
            }
        }
    }

    fn wait_for_memory(&mut self, cycles: u64) {
        self.system
            .board
            .timeline
            .counts
            .add(Counts::new(cycles, 0).with(Counter::WaitCycles, cycles));
    }

    /// Let a jump to itself run until `cycle`. Once the flash has settled, its turns are alike.
    fn spin_until(&mut self, cycle: u64) -> Result<(), Trap> {
        const SETTLING_TURNS: usize = 4;
        let mut before = self.system.board.timeline.counts;
        for _ in 0..SETTLING_TURNS {
            before = self.system.board.timeline.counts;
            if before.cycles >= cycle || self.system.board.attention {
                return Ok(());
            }
            self.step()?;
        }
        let counts = &mut self.system.board.timeline.counts;
        let turn = counts.since(before);
        counts.add(turn.times(cycle.saturating_sub(counts.cycles).div_ceil(turn.cycles)));
        Ok(())
    }
}

impl Core for Arm {
    #[inline]
    fn board(&self) -> &Board {
        &self.system.board
    }

    #[inline]
    fn board_mut(&mut self) -> &mut Board {
        &mut self.system.board
    }

    fn set_supply(&mut self, volts: f64) {
        self.system.advance();
        let (falling_v, rising_v) = self.device.power_on_v;
        if self.is_powered && volts < falling_v {
            self.is_powered = false;
            self.system.board.note_stop();
            self.system.board.memory.lose_ram();
            self.system.reset(Reset::PowerOn);
        } else if !self.is_powered && volts >= rising_v {
            self.is_powered = true;
            self.start(Reset::PowerOn);
        }
    }

    fn reset(&mut self) {
        self.system.advance();
        if self.is_powered {
            self.start(Reset::Pin);
        }
    }

    fn settle(&mut self) -> Result<Agenda, Fault> {
        if !self.is_powered {
            self.system.board.set_state(State { mode: OFF, clock: None, core_level: 0 });
            self.system.board.timeline.set_states(States::default());
            let mut agenda = Agenda::new(Activity::Idle, false);
            agenda.host_can_wake = true;
            return Ok(agenda);
        }
        self.system.advance();
        let Schedule { mut agenda, states, requests } = self.follow_peripherals();
        let held_in = self.system.held_in.or(self.is_asleep().then_some(SLEEP));
        agenda.activity = if held_in.is_some() {
            Activity::Idle
        } else if self.is_spinning && !self.exception_is_due() {
            Activity::Spinning
        } else {
            Activity::Running
        };
        let System { board, clock, core_level, fault, .. } = &mut self.system;
        let (mode, core_level) = (held_in.unwrap_or(ACTIVE), *core_level);
        board.set_state(State { mode, clock: (mode != RESET).then_some(*clock), core_level });
        board.timeline.set_deepest_mode(|| requests.deepest_mode());
        board.timeline.set_states(states);
        fault.take().map_or(Ok(agenda), Err)
    }

    fn step(&mut self) -> Result<Flow, Trap> {
        if self.system.is_stalled {
            self.wait_for_memory(1);
            return Ok(Flow::Stalled);
        }
        self.with_blocks(Self::step_in)
    }

    fn run_until(&mut self, cycle: u64) -> Result<(), Trap> {
        if self.system.is_stalled {
            self.wait_for_memory(cycle.saturating_sub(self.system.board.timeline.counts.cycles));
            return Ok(());
        }
        if self.is_spinning && !self.exception_is_due() {
            return self.spin_until(cycle);
        }
        self.with_blocks(|arm, blocks| {
            while !arm.system.board.attention {
                if arm.cpu.thumb && !arm.exception_is_due() && !arm.traps_unaligned() {
                    arm.run_fast(blocks, cycle);
                }
                if arm.system.board.timeline.counts.cycles >= cycle {
                    break;
                }
                arm.step_in(blocks)?;
            }
            Ok(())
        })
    }

    fn pc(&self) -> u32 {
        self.cpu.pc()
    }

    fn sp(&self) -> u32 {
        self.cpu.sp()
    }

    /// r0 to r15, xPSR, s0 to s31 and FPSCR.
    fn registers(&self) -> Vec<u32> {
        let xpsr = self.cpu.psr() | self.exception_number();
        [&self.cpu.r[..REGISTERS], &[xpsr], &self.fpu.registers()].concat()
    }

    fn status_register(&self) -> Option<usize> {
        Some(REGISTERS)
    }

    fn set_registers(&mut self, values: &[u32]) {
        self.cpu.r[..REGISTERS].copy_from_slice(&values[..REGISTERS]);
        self.cpu[SP] &= !3;
        self.cpu[PC] &= !1;
        self.cpu.set_psr(values[REGISTERS]);
        self.fpu.set_registers(&values[REGISTERS + 1..]);
        (self.cursor, self.is_spinning) = (None, false);
    }

    fn peek(&mut self, address: u32) -> Option<u8> {
        self.system.board.memory.peek(address).or_else(|| {
            let word = self.system.peek_register(address & !3);
            word.map(|word| word.to_le_bytes()[address as usize % 4])
        })
    }

    fn poke(&mut self, address: u32, value: u8) -> bool {
        self.is_spinning = false;
        self.system.board.memory.program(address, value)
    }

    fn disassemble(&self, address: u32) -> String {
        let it = if address == self.cpu.pc() { self.cpu.it } else { 0 };
        disassemble::at(address, it, &self.system.board.memory)
    }
}
