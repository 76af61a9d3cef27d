//! The state of a translation under way, and the ways out of a trace.

use super::Head;
use super::abi::{self, BUDGET, CYCLE_SHIFT, Helper, Routines};
use super::caching::{FramOperand, KnownLines, Tally};
use super::flags::Flags;
use crate::board::memory::Memory;
use crate::msp430::device::Device;
use crate::msp430::fram::Timing;
use crate::msp430::instruction::{FLAGS, Instruction};
use crate::x86::{Address, Alu, Assembler, Jump, Reg, Size, Test, Value, x64};

/// What is known at one point of a trace.
#[derive(Clone, Copy)]
pub struct Point {
    pub flags: Flags,
    /// The registers that may hold more than 16 bits.
    pub wide: u16,
    /// What has run since the head, in the budget's units. It is charged on the way out.
    pub cost: i32,
    /// The same for accesses to FRAM.
    pub tally: Tally,
}

#[derive(Clone, Copy)]
pub enum Target {
    Head(u32),
    Interpreter(u32),
    /// The address in EAX.
    Computed,
}

#[derive(Clone, Copy)]
pub struct TraceExit {
    pub from: Point,
    pub target: Target,
    pub live: u32,
}

/// Code that seldom runs, and is put after the trace.
pub enum Stub {
    Leave(TraceExit),
    /// An operand was counted as lying in FRAM, and does not.
    Refund {
        tally: Tally,
        resume: usize,
    },
    /// What the multiplier's code in line falls back on. More jumps than one may lead here.
    CallModel {
        others: Vec<Jump>,
        helper: Helper,
        cycles: u32,
        resume: usize,
        otherwise: TraceExit,
    },
    /// A word that is not plain memory may be the multiplier's.
    ReadMultiplier {
        address: Address,
        cycles: u32,
        resume: usize,
        otherwise: TraceExit,
    },
}

pub struct Emitter<'a> {
    pub asm: Assembler,
    pub at: Point,
    /// The address of the instruction being translated, and the flags that are live before it.
    pub pc: u32,
    pub live: u32,
    /// Its operand in memory is taken to be a peripheral's register.
    pub uses_bus: bool,
    /// Its operands may lie in FRAM, and these have been translated so far.
    pub uses_fram: bool,
    pub fram_operands: Vec<FramOperand>,
    pub known_lines: KnownLines,
    pub timing: Timing,
    pub memory: &'a Memory,
    pub device: &'a Device,
    pub routines: Routines,
    pub in_ram: bool,
    pub stubs: Vec<(Jump, Stub)>,
    /// Jumps that lead to the interpreter until they are aimed at their head's code.
    pub links: Vec<(Jump, Head)>,
}

pub fn cost_of(instruction: &Instruction) -> i32 {
    (i32::from(instruction.cycles) << CYCLE_SHIFT) + 1
}

impl Emitter<'_> {
    /// Call this before code that changes the host's flags, ahead of the instruction's effect.
    pub fn save_flags(&mut self) {
        self.at.flags.save_from_host(self.live, &mut self.asm);
    }

    /// The way to hand the present instruction, not yet begun, to the interpreter.
    pub fn exit_to_interpreter(&self) -> TraceExit {
        TraceExit { from: self.at, target: Target::Interpreter(self.pc), live: self.live }
    }

    pub fn leave_if(&mut self, test: Test, exit: TraceExit) {
        let jump = self.asm.jump_if(test);
        self.stubs.push((jump, Stub::Leave(exit)));
    }

    pub fn interpret_if(&mut self, test: Test) {
        self.leave_if(test, self.exit_to_interpreter());
    }

    /// Call a helper with EAX, for an access `cycles` after the trace's head. It uses ECX.
    pub fn call_at(&mut self, helper: Helper, cycles: u32) {
        self.asm.alu(
            Alu::Or,
            Size::Dword,
            Reg::Rax,
            Value::Immediate((cycles << CYCLE_SHIFT) as i32),
        );
        x64!(self.asm; mov rcx, QWORD helper as usize as i64);
        self.asm.call_to(self.routines.call_helper);
    }

    /// Call a helper, and go on at `resume` unless it fails.
    fn call_helper(&mut self, helper: Helper, cycles: u32, resume: usize, otherwise: TraceExit) {
        self.call_at(helper, cycles);
        self.asm.test(Size::Dword, Reg::Rax, Reg::Rax);
        self.leave_if(Test::SIGN, otherwise);
        self.asm.jump_to(resume);
    }

    /// The cycles from the trace's head to a cycle of the present instruction.
    pub fn cycles_to(&self, cycle: u64) -> u32 {
        (self.at.cost >> CYCLE_SHIFT) as u32 + cycle as u32
    }

    pub fn leave(&mut self, TraceExit { mut from, target, live }: TraceExit) {
        let asm = &mut self.asm;
        from.flags.save_all(if matches!(target, Target::Computed) { FLAGS } else { live }, asm);
        asm.lea(Size::Qword, BUDGET, Address::at(BUDGET, -from.cost));
        if self.in_ram {
            asm.alu(Alu::Sub, Size::Qword, abi::SPENT_IN_RAM, BUDGET);
        }
        self.apply_tally(Alu::Add, from.tally);
        let asm = &mut self.asm;
        let is_wide = from.wide != 0;
        let (pc, routine) = match target {
            Target::Interpreter(pc) => (pc, self.routines.leave_to_interpret),
            Target::Head(pc) => {
                self.links.push((asm.jump(), Head { pc, is_wide }));
                (pc, self.routines.leave_at_head)
            }
            Target::Computed => {
                asm.alu(Alu::And, Size::Dword, Reg::Rax, Value::Immediate(!1));
                asm.mov(Size::Qword, Reg::Rcx, abi::ENTRIES);
                x64!(asm; mov ecx, [BYTE rcx + rax * 4 + 4 * i8::from(is_wide)]);
                asm.alu(Alu::Add, Size::Qword, Reg::Rcx, abi::BUFFER);
                return x64!(asm; jmp rcx);
            }
        };
        asm.mov(Size::Dword, Reg::Rax, Value::Immediate(pc as i32));
        asm.jump_to(routine);
    }

    pub fn emit_stubs(&mut self) {
        while let Some((jump, stub)) = self.stubs.pop() {
            self.asm.land(jump);
            match stub {
                Stub::Leave(exit) => self.leave(exit),
                Stub::Refund { tally, resume } => {
                    self.refund(tally);
                    self.asm.jump_to(resume);
                }
                Stub::ReadMultiplier { address, cycles, resume, otherwise } => {
                    self.asm.lea(Size::Dword, Reg::Rax, address);
                    self.asm.alu(
                        Alu::Cmp,
                        Size::Dword,
                        Reg::Rax,
                        Value::Immediate(self.device.multiplier.end as i32),
                    );
                    self.leave_if(!Test::CARRY, otherwise);
                    self.call_helper(abi::read_multiplier, cycles, resume, otherwise);
                }
                Stub::CallModel { others, helper, cycles, resume, otherwise } => {
                    others.into_iter().for_each(|jump| self.asm.land(jump));
                    self.call_helper(helper, cycles, resume, otherwise);
                }
            }
        }
    }
}
