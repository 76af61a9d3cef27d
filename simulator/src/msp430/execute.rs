//! The plain path: one instruction at a time. The fast path is tested against it.
//!
//! In a `PUSH` or `CALL` through SP, the classic CPU lowers SP before it forms the address, as in MSPSim.
//! The CPUX reads first.

use super::alu::compute;
use super::instruction::{
    ADDRESS_MASK, CARRY, FLAGS, Form, GIE, Instruction, Op, Operand, PC, Repeat, SP, SR, Shape,
    Width,
};
use super::system::Reset;
use super::{Msp430, REGISTERS, code, cycles};
use crate::board::Board;
use crate::board::activity::{Counter, Counts};
use crate::board::memory::Kind;
use crate::{Core, Flow, Trap};

/// Where an operand's value is.
#[derive(Clone, Copy)]
enum Place {
    Register(usize),
    Memory(u32),
    Value(u32),
}

#[inline(always)]
fn ram_cycles(cycles: u8, board: &Board) -> u64 {
    if board.memory.is_within_ram(board.pc) { cycles.into() } else { 0 }
}

#[inline(always)]
fn charge(cycles: u8, board: &mut Board) {
    let ram_cycles = ram_cycles(cycles, board);
    let counts = &mut board.timeline.counts;
    counts.cycles += u64::from(cycles);
    counts.instructions += 1;
    counts.count(Counter::RamCycles, ram_cycles);
}

/// What touches only general registers and the flags, and so cannot fail.
#[inline(always)]
fn execute_simple(instruction: &Instruction, registers: &mut [u32; REGISTERS]) {
    registers[PC] += u32::from(instruction.size);
    let (status, index) =
        (registers[SR], instruction.destination.register().unwrap_or(PC) % REGISTERS);
    let source = match instruction.source {
        Operand::Register(index) => registers[usize::from(index) % REGISTERS],
        source => source.fixed_value().unwrap_or_default(),
    };
    if let Op::Jump(condition) = instruction.op {
        registers[PC] = if condition.holds(status) { source } else { registers[PC] };
    } else {
        let old = registers[index];
        let (result, flags) =
            compute(instruction.op, Width::Word, source & 0xFFFF, old & 0xFFFF, status & CARRY);
        registers[SR] = flags.map_or(status, |flags| (status & !FLAGS) | flags);
        registers[index] = if instruction.op.writes_destination() { result } else { old };
    }
}

impl Msp430 {
    #[inline(always)]
    pub(super) fn execute_next(&mut self) -> Result<Flow, Trap> {
        let address = self.registers[PC];
        let board = &mut self.space.system.board;
        board.pc = address;
        if board.memory.code_changed {
            self.forget_code();
        }
        let board = &mut self.space.system.board;
        let Some(instruction) = self.code.get(address, &mut board.memory, self.device.cpu) else {
            return self.fail_to_fetch();
        };
        match instruction.shape {
            _ if board.recording => {
                let instruction = *instruction;
                self.execute_recorded(&instruction)
            }
            Shape::Simple => {
                charge(instruction.cycles, board);
                execute_simple(instruction, &mut self.registers);
                Ok(Flow::Plain)
            }
            shape => {
                let instruction = *instruction;
                if shape == Shape::Word {
                    self.execute_word(&instruction)
                } else {
                    self.execute_any(&instruction)
                }
            }
        }
    }

    #[cold]
    fn fail_to_fetch(&mut self) -> Result<Flow, Trap> {
        if !self.device.peripheral_space.contains(&self.registers[PC]) {
            return Err(code::fetch_fault(self.board()).into());
        }
        self.change_mode()?;
        self.space.system.request_reset(Reset::PeripheralFetch);
        Ok(Flow::Plain)
    }

    /// The general path, with what is fixed for most instructions folded away by the compiler.
    #[inline(never)]
    fn execute_word(&mut self, instruction: &Instruction) -> Result<Flow, Trap> {
        let (form, width, repeat) = (Form::Classic, Width::Word, Repeat::Times(1));
        self.execute_or_undo(&Instruction {
            form,
            width,
            repeat,
            ignores_carry: false,
            ..*instruction
        })
    }

    #[inline(never)]
    fn execute_any(&mut self, instruction: &Instruction) -> Result<Flow, Trap> {
        let lowered =
            instruction.with_stack_lowered_first().filter(|_| !self.device.cpu.is_extended());
        let flow = self.execute_or_undo(lowered.as_ref().unwrap_or(instruction))?;
        if lowered.is_some() && matches!(instruction.source, Operand::Increment(_)) {
            self.registers[SP] += 2;
        }
        Ok(flow)
    }

    #[inline(never)]
    fn execute_recorded(&mut self, instruction: &Instruction) -> Result<Flow, Trap> {
        let ((reads, writes), usage) = (instruction.register_use(), self.board().usage);
        self.board_mut().usage.note(reads.into(), writes.into());
        // An instruction that is not completed writes nothing.
        self.execute_any(instruction).inspect_err(|_| self.board_mut().usage = usage)
    }

    #[inline(always)]
    fn execute_or_undo(&mut self, instruction: &Instruction) -> Result<Flow, Trap> {
        let stepped = |operand| {
            if let Operand::Increment(index) = operand {
                usize::from(index) % REGISTERS
            } else {
                SR
            }
        };
        let (source, destination) = (stepped(instruction.source), stepped(instruction.destination));
        let before = [SP, SR, source, destination].map(|index| (index, self.registers[index]));
        let (times, cycles) = match instruction.repeat {
            Repeat::Times(times) => (times, instruction.cycles),
            Repeat::Register(index) => {
                let times = (self.registers[usize::from(index)] & 0xF) as u8 + 1;
                (times, cycles::repeated(instruction.cycles, times))
            }
        };
        // Time moves first, so that a peripheral sees a write at the instruction's end.
        let start = self.board().timeline.counts.cycles;
        charge(cycles, self.board_mut());
        self.execute(instruction, times, start).inspect_err(|_| {
            before.into_iter().for_each(|(index, value)| self.registers[index] = value);
            let board = &mut self.space.system.board;
            self.registers[PC] = board.pc;
            let counts =
                Counts::new(cycles.into(), 1).with(Counter::RamCycles, ram_cycles(cycles, board));
            board.timeline.counts = board.timeline.counts.since(counts);
        })
    }

    #[inline(always)]
    fn execute(&mut self, instruction: &Instruction, times: u8, start: u64) -> Result<Flow, Trap> {
        let address = self.registers[PC];
        self.registers[PC] = address + if instruction.form == Form::Extended { 4 } else { 2 };
        let source_place = self.locate(instruction.source, instruction);
        let mut source =
            self.load(source_place, instruction.width, start + instruction.source_cycle())?;
        self.registers[PC] =
            (address + u32::from(instruction.size)) & self.device.cpu.address_mask();

        match instruction.op {
            Op::Jump(condition) => {
                if let (true, Place::Value(target)) =
                    (condition.holds(self.registers[SR]), source_place)
                {
                    self.registers[PC] = target;
                    self.note_spin(target == address);
                }
            }
            Op::Call | Op::Calla => {
                self.push(self.registers[PC], instruction.width)?;
                self.registers[PC] = source & !1;
                return Ok(Flow::Call);
            }
            Op::Reti => return self.return_from_interrupt(),
            Op::Pushm | Op::Popm => self.move_registers(instruction, times.into())?,
            _ => {
                self.operate(instruction, source, start)?;
                for _ in 1..times {
                    source = self.load(source_place, instruction.width, start)?;
                    self.operate(instruction, source, start)?;
                }
                if instruction.destination.is_register(PC) {
                    self.note_spin(instruction.fixed_target() == Some(address));
                    if instruction.is_return() {
                        return Ok(Flow::Return);
                    }
                }
            }
        }
        Ok(Flow::Plain)
    }

    #[inline(always)]
    fn operate(&mut self, instruction: &Instruction, source: u32, start: u64) -> Result<(), Trap> {
        let &Instruction { op, width, .. } = instruction;
        if op == Op::Push {
            return self.push(source, width);
        }
        let place = self.locate(instruction.destination, instruction);
        if op == Op::Mov {
            return self.store(place, width, source);
        }
        let destination = self.load(place, width, start + instruction.destination_cycle())?;
        let carry = if instruction.ignores_carry { 0 } else { self.registers[SR] & CARRY };
        let (result, flags) = compute(op, width, source, destination, carry);
        if let Some(flags) = flags {
            self.registers[SR] = (self.registers[SR] & !FLAGS) | flags;
        }
        if op.writes_destination() { self.store(place, width, result) } else { Ok(()) }
    }

    #[inline(always)]
    fn note_spin(&mut self, jumps_to_itself: bool) {
        if jumps_to_itself && !self.spinning {
            self.spinning = true;
            self.board_mut().attention = true;
        }
    }

    #[inline(always)]
    fn locate(&mut self, operand: Operand, instruction: &Instruction) -> Place {
        match operand {
            Operand::Register(index) => Place::Register(index.into()),
            Operand::Constant(value) | Operand::Immediate(value) => Place::Value(value),
            Operand::Absolute(address) | Operand::Symbolic(address) => Place::Memory(address),
            Operand::Indirect(index) => Place::Memory(self.registers[usize::from(index)]),
            Operand::Increment(index) => {
                let (index, address) = (usize::from(index), self.registers[usize::from(index)]);
                self.registers[index] = (address + instruction.width.stride(index))
                    & self.device.cpu.register_mask(index);
                Place::Memory(address)
            }
            Operand::Indexed(index, offset) => {
                let base = self.registers[usize::from(index)];
                let stays_low = instruction.form == Form::Classic && base <= 0xFFFF;
                Place::Memory((base + offset) & if stays_low { 0xFFFF } else { ADDRESS_MASK })
            }
        }
    }

    #[inline(always)]
    fn load(&mut self, place: Place, width: Width, cycle: u64) -> Result<u32, Trap> {
        match place {
            Place::Register(index) => Ok(self.registers[index] & width.mask()),
            Place::Memory(address) => self.space.read(address, width, cycle),
            Place::Value(value) => Ok(value),
        }
    }

    #[inline(always)]
    fn store(&mut self, place: Place, width: Width, value: u32) -> Result<(), Trap> {
        match place {
            Place::Register(index) => self.set_register(index, value),
            Place::Memory(address) => self.space.write(address, width, value),
            Place::Value(_) => Ok(()),
        }
    }

    #[inline(always)]
    fn set_register(&mut self, index: usize, value: u32) -> Result<(), Trap> {
        let value = value & self.device.cpu.register_mask(index);
        if index == SP {
            self.board_mut().note_sp(value)?;
        } else if index == SR && (value ^ self.registers[SR]) & !FLAGS != 0 {
            if self.has_request || (value ^ self.registers[SR]) & !(FLAGS | GIE) != 0 {
                self.change_mode()?;
            }
            if value & !self.registers[SR] & GIE != 0 {
                self.no_interrupt_before = self.board().timeline.counts.instructions + 1;
            }
        }
        self.registers[index] = value;
        Ok(())
    }

    /// Sleep and interrupts are beyond what a recording can know of.
    fn change_mode(&mut self) -> Result<(), Trap> {
        let board = self.board_mut();
        board.attention = true;
        if board.recording { Err(Trap::Outside) } else { Ok(()) }
    }

    #[inline(always)]
    pub(super) fn push(&mut self, value: u32, width: Width) -> Result<(), Trap> {
        self.set_register(SP, self.registers[SP].wrapping_sub(width.stride(SP)))?;
        let (sp, board) = (self.registers[SP], self.board());
        if !board.memory.is_ram(sp) && board.memory.kind(sp) != Some(Kind::Fram) {
            return Err(board
                .fault("stack", format!("the stack lies outside RAM: SP is 0x{sp:04X}"))
                .into());
        }
        self.space.write(sp, width, value)
    }

    fn pop(&mut self, width: Width) -> Result<u32, Trap> {
        let sp = self.registers[SP];
        self.registers[SP] = (sp + width.stride(SP)) & self.device.cpu.address_mask();
        self.space.read(sp, width, self.board().timeline.counts.cycles)
    }

    fn return_from_interrupt(&mut self) -> Result<Flow, Trap> {
        self.change_mode()?;
        let (status, low) = (self.pop(Width::Word)?, self.pop(Width::Word)?);
        self.registers[SR] = status & self.device.cpu.register_mask(SR);
        self.set_register(PC, (status & 0xF000) << 4 | low)?;
        Ok(Flow::Return)
    }

    fn move_registers(&mut self, instruction: &Instruction, count: usize) -> Result<(), Trap> {
        let Operand::Register(first) = instruction.destination else { return Ok(()) };
        let (first, width) = (usize::from(first), instruction.width);
        for offset in 0..count {
            if instruction.op == Op::Pushm {
                self.push(self.registers[first - offset], width)?;
            } else {
                let value = self.pop(width)?;
                self.set_register(first + offset, value)?;
            }
        }
        Ok(())
    }

    #[cold]
    pub(super) fn forget_code(&mut self) {
        self.code.clear(&mut self.space.system.board.memory);
        #[cfg(all(feature = "translator", target_arch = "x86_64"))]
        self.jit.clear();
    }
}
