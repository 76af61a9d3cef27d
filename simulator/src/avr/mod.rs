//! The 8-bit AVR: the ATmega128, its clone JAAVR, and the ATmega328P.
//!
//! Addresses are those of the GNU tools: flash from 0, data from 0x800000, EEPROM from 0x810000.
//!
//! `Chip.registers` holds r0 to r31, SREG, SP, the PC in bytes, and RAMPZ. Left out: SPM, external RAM, and
//! the ATmega128's moved vectors. The interrupts' times are not confirmed in the data sheet.

pub mod atmega128;
pub mod atmega328p;
pub mod attached;
mod clocks;
mod cycles;
mod data;
pub mod device;
mod disassemble;
mod execute;
mod flash;
mod instruction;
mod modules;
mod peripherals;
mod power;
mod status;
mod system;
#[cfg(test)]
mod tests;

use std::ops::Range;

use crate::board::Board;
use crate::board::activity::{Counts, States};
use crate::peripheral::Bus;
use crate::{Activity, Agenda, Core, Effect, Fault, Flow, Options, Trap};
use attached::Attachment;
use data::{DATA_START, StackPointer};
use device::Device;
use execute::Outcome;
use flash::Flash;
use instruction::Instruction;
use modules::{Module, Modules};
use power::{Phase, Sleep};
use status::{INTERRUPTS, Status};
use system::{Reset, Schedule, System};

const REGISTERS: usize = 32;
const EEPROM_START: u32 = 0x81_0000;
const FUSES: Range<u32> = 0x82_0000..0x82_0003;
/// Fuses, lock bits and signature, all of which an image may carry.
const SETTINGS: Range<u32> = 0x82_0000..0x85_0000;

pub fn build(device: &'static Device, options: &Options) -> Result<Box<dyn Core>, String> {
    Ok(Box::new(Avr {
        device,
        registers: [0; REGISTERS],
        pc: 0,
        status: Status::default(),
        stack: StackPointer::new(device.stack_at_reset),
        rampz: 0,
        flash: Flash::new(device),
        system: System::new(device, options)?,
        attachment: options.attachment.clone(),
        phase: Phase::Off,
        due_interrupt: None,
        enabling_matters: false,
        reported: None,
        woken: false,
        no_interrupt_before: 0,
        spinning: false,
    }))
}

struct Avr {
    device: &'static Device,
    registers: [u8; REGISTERS],
    /// In words.
    pc: u16,
    status: Status,
    stack: StackPointer,
    rampz: u8,
    flash: Flash,
    system: System,
    /// It takes the place of the peripherals.
    attachment: Option<Attachment>,
    phase: Phase,
    due_interrupt: Option<u16>,
    /// Whether enabling interrupts would change the agenda that was last made.
    enabling_matters: bool,
    /// What the timeline has as on, unless a peripheral added names of its own.
    reported: Option<Modules>,
    /// The interrupt that is due has ended a sleep.
    woken: bool,
    /// No interrupt is served before this count of instructions.
    no_interrupt_before: u64,
    /// The last instruction jumped to itself.
    spinning: bool,
}

impl Avr {
    fn enter_interrupt(&mut self, vector: u16) -> Outcome<Flow> {
        self.system.board.recording = false;
        self.push::<false, 2>(self.pc.to_be_bytes())?;
        self.system.acknowledge(vector);
        self.status.set(INTERRUPTS, 0);
        self.pc = self.system.vector_table + 2 * vector;
        let wake_up = if std::mem::take(&mut self.woken) { cycles::WAKE_UP } else { 0 };
        self.system.board.timeline.counts.cycles += cycles::INTERRUPT + wake_up;
        (self.spinning, self.system.board.attention) = (false, true);
        Ok(Flow::Interrupt)
    }

    fn execute_next(&mut self) -> Outcome<Flow> {
        let pc = self.pc;
        let instruction = self.flash.decode(pc);
        self.system.instruction_cycles = instruction.cycles;
        let flow = self.execute::<false>(&instruction)?;
        let spinning = self.pc == pc && flow == Flow::Plain;
        self.system.board.attention |= spinning != self.spinning;
        self.spinning = spinning;
        Ok(flow)
    }

    /// Run predecoded instructions until `cycle`, or until one of them declines.
    fn run_fast(&mut self, cycle: u64) {
        let code = self.flash.predecoded();
        while self.system.board.timeline.counts.cycles < cycle {
            let mut left = code.block_from(self.pc);
            if left.words > 0
                && self.system.board.timeline.counts.cycles + u64::from(left.cycles) < cycle
            {
                let done = self.operate_on(code.instructions(self.pc, left.words));
                self.pc += done;
                let counts = &mut self.system.board.timeline.counts;
                if done < left.words {
                    left.cycles -= code.block_from(self.pc).cycles;
                }
                counts.add(Counts::new(left.cycles.into(), done.into()));
            }
            if self.execute::<true>(code.instruction(self.pc)).is_err() {
                return;
            }
        }
    }

    /// How many of them ran before one declined.
    #[inline(never)]
    fn operate_on(&mut self, block: &[Instruction]) -> u16 {
        let declined = block.iter().position(|each| self.operate::<true>(each).is_err());
        declined.unwrap_or(block.len()) as u16
    }

    /// Let a jump to itself run until `cycle`, all at once.
    fn spin_until(&mut self, cycle: u64) -> Result<(), Trap> {
        let start = self.system.board.timeline.counts.cycles;
        self.step()?;
        let counts = &mut self.system.board.timeline.counts;
        let each = counts.cycles - start;
        let instructions = cycle.saturating_sub(counts.cycles).div_ceil(each);
        counts.add(Counts::new(each, 1).times(instructions));
        Ok(())
    }

    #[inline]
    fn schedule(&self) -> Schedule {
        let mut schedule = Schedule::new(self.status.has(INTERRUPTS));
        self.system.schedule(&mut schedule);
        schedule
    }

    #[inline]
    fn report(&mut self, modules: Modules, mut states: States) {
        let whole = states.names().is_empty().then_some(modules);
        if whole.is_none() || whole != self.reported {
            modules.add_names_to(&mut states);
            self.system.board.timeline.set_states(states);
        }
        self.reported = whole;
    }

    fn forget_pending(&mut self) {
        (self.spinning, self.due_interrupt) = (false, None);
    }
}

impl Core for Avr {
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
        self.system.supply_v = volts;
        self.follow_supply();
    }

    fn reset(&mut self) {
        self.system.advance();
        self.begin_reset(Reset::Pin);
    }

    fn settle(&mut self) -> Result<Agenda, Fault> {
        self.system.advance();
        let now = self.system.board.now();
        if let Some(reset) = self.system.reset_request.take() {
            self.begin_reset(reset);
        }
        self.system.drive();
        let enabled = self.status.has(INTERRUPTS);
        let mut schedule = self.schedule();
        // The clocks that start with the CPU bring events of their own.
        if self.follow_phase(enabled && schedule.requests.first.is_some(), now) {
            schedule = self.schedule();
        }
        let Schedule { mut agenda, states, mut requests } = schedule;
        let request = requests.first.filter(|_| enabled);
        if let Phase::Waking { from: Sleep::PowerDown | Sleep::PowerSave, .. } = self.phase {
            requests.current.insert(Module::OscillatorStart);
        }
        self.system.board.set_state(self.state());
        self.system.board.timeline.set_deepest_mode(|| Sleep::deepest(&agenda, &requests).name());
        self.report(requests.current, states);
        self.enabling_matters = !enabled || requests.first.is_some();
        self.check_supply()?;

        self.due_interrupt = None;
        match self.phase {
            Phase::Off | Phase::Held => agenda.host_can_wake = true,
            Phase::Starting { until } | Phase::Waking { until, .. } => {
                agenda.add(until, Effect::Progress)
            }
            Phase::Asleep(_) => {}
            Phase::Running => {
                if request.is_some() {
                    agenda.add(now, Effect::Interrupt);
                }
                let is_deferred =
                    self.system.board.timeline.counts.instructions < self.no_interrupt_before;
                self.due_interrupt = request.filter(|_| !is_deferred);
                self.woken &= request.is_some();
                let spins = self.spinning && self.due_interrupt.is_none();
                agenda.activity = if spins { Activity::Spinning } else { Activity::Running };
            }
        }
        Ok(agenda)
    }

    fn step(&mut self) -> Result<Flow, Trap> {
        self.system.board.pc = self.pc();
        let outcome = match self.due_interrupt.take() {
            Some(vector) => self.enter_interrupt(vector),
            None => self.execute_next(),
        };
        outcome.map_err(|trap| trap.expect("only the fast path declines"))
    }

    fn run_until(&mut self, cycle: u64) -> Result<(), Trap> {
        if self.due_interrupt.is_some() {
            return self.step().map(drop);
        }
        if self.spinning {
            return self.spin_until(cycle);
        }
        while !self.system.board.attention {
            self.run_fast(cycle);
            if self.system.board.timeline.counts.cycles >= cycle {
                break;
            }
            self.step()?;
        }
        Ok(())
    }

    fn pc(&self) -> u32 {
        2 * u32::from(self.pc)
    }

    fn sp(&self) -> u32 {
        self.stack.top()
    }

    /// r0 to r31, SREG, SP, the PC in bytes, and RAMPZ.
    fn registers(&self) -> Vec<u32> {
        let others =
            [self.status.bits().into(), self.stack.value.into(), self.pc(), self.rampz.into()];
        self.registers.iter().map(|&value| u32::from(value)).chain(others).collect()
    }

    fn status_register(&self) -> Option<usize> {
        Some(REGISTERS)
    }

    fn set_registers(&mut self, values: &[u32]) {
        self.registers = std::array::from_fn(|index| values[index] as u8);
        if let [status, stack, pc, rampz] = values[REGISTERS..] {
            (self.status, self.stack) =
                (Status::new(status as u8), StackPointer::new(stack as u16));
            (self.pc, self.rampz) = (self.flash.wrap((pc / 2) as u16), rampz as u8 & 1);
        }
        self.forget_pending();
    }

    fn peek(&mut self, address: u32) -> Option<u8> {
        match address {
            ..DATA_START => (address < self.device.flash_bytes).then(|| self.flash.byte(address)),
            DATA_START..EEPROM_START => {
                let address = address - DATA_START;
                let known =
                    self.system.board.memory.peek(address).or(self.cpu_register(address as u16));
                known.or_else(|| self.system.peek_register(address))
            }
            _ => self.system.eeprom.get((address - EEPROM_START) as usize).copied(),
        }
    }

    fn poke(&mut self, address: u32, value: u8) -> bool {
        self.forget_pending();
        if address < self.device.flash_bytes {
            self.flash.program(address, value);
            return true;
        }
        if (DATA_START..EEPROM_START).contains(&address) {
            return self.system.board.memory.write(address - DATA_START, value);
        }
        if FUSES.contains(&address) {
            self.program_fuse((address - FUSES.start) as usize, value);
        }
        let cell = self.system.eeprom.get_mut(address.wrapping_sub(EEPROM_START) as usize);
        cell.map(|cell| *cell = value).is_some() || SETTINGS.contains(&address)
    }

    fn disassemble(&self, address: u32) -> String {
        disassemble::at((address / 2) as u16, &self.flash)
    }

    fn cells(&self) -> Option<Vec<u32>> {
        let is_deferred = self.system.board.timeline.counts.instructions < self.no_interrupt_before;
        let is_plain = self.due_interrupt.is_none() && !is_deferred && self.stack.is_whole();
        is_plain.then(|| self.registers())
    }

    fn set_cells(&mut self, cells: &[u32]) {
        self.set_registers(cells);
    }

    fn fingerprint(&mut self) -> u64 {
        self.flash.fingerprint()
    }
}
