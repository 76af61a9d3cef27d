//! From a trace to host code.

use super::Head;
use super::abi::{self, BUDGET, CYCLE_SHIFT, Routines};
use super::caching::{KnownLines, Tally};
use super::emitter::{Emitter, Point, Target, TraceExit, cost_of};
use super::flags::Flags;
use super::operands::size_of;
use super::trace::{End, LOOKAHEAD_CYCLES, Route, Step, Trace};
use crate::board::memory::Memory;
use crate::msp430::device::Device;
use crate::msp430::fram::Timing;
use crate::msp430::instruction::{CG, Condition, Instruction, Op, Operand, PC, SP, Width};
use crate::x86::{Address, Alu, Assembler, Jump, Place, Reg, Size, Test, Value};

/// SP and R4 to R15.
const ALL_WIDE: u16 = 0xFFF0 | 1 << SP;

/// The code, for position `origin` in the buffer, and its jumps to other heads.
pub fn translate(
    trace: &Trace,
    origin: usize,
    routines: Routines,
    memory: &Memory,
    device: &Device,
    timing: Timing,
) -> (Vec<u8>, Vec<(Jump, Head)>) {
    let mut emitter = Emitter {
        asm: Assembler::new(origin),
        at: Point {
            flags: Flags::SAVED,
            wide: if trace.head.is_wide { ALL_WIDE } else { 0 },
            cost: 0,
            tally: Tally::default(),
        },
        pc: trace.head.pc,
        live: 0,
        uses_bus: false,
        uses_fram: false,
        fram_operands: Vec::new(),
        known_lines: KnownLines::default(),
        timing,
        memory,
        device,
        routines,
        in_ram: memory.is_ram(trace.head.pc),
        stubs: Vec::new(),
        links: Vec::new(),
    };
    let needed = (trace.cycles + LOOKAHEAD_CYCLES * (1 + timing.wait_states)) << CYCLE_SHIFT;
    emitter.asm.alu(Alu::Cmp, Size::Qword, BUDGET, Value::Immediate(needed as i32));
    let out_of_budget = emitter.asm.jump_if(Test::CARRY);
    if emitter.in_ram {
        emitter.asm.alu(Alu::Add, Size::Qword, abi::SPENT_IN_RAM, BUDGET);
    }
    trace.steps.iter().for_each(|step| emitter.step(step));
    let target = match trace.end {
        End::Goto(pc) => Target::Head(pc),
        End::Interpret(pc) => Target::Interpreter(pc),
        End::Computed => Target::Computed,
    };
    emitter.leave(TraceExit { from: emitter.at, target, live: trace.live_at_end });
    emitter.emit_stubs();
    emitter.asm.land(out_of_budget);
    emitter.asm.mov(Size::Dword, Reg::Rax, Value::Immediate(trace.head.pc as i32));
    emitter.asm.jump_to(routines.leave_at_head);
    (emitter.asm.code.ops, emitter.links)
}

impl Emitter<'_> {
    fn step(&mut self, step: &Step) {
        let instruction = &step.instruction;
        (self.pc, self.live, self.uses_bus) = (step.address, step.live_before, step.uses_bus);
        self.uses_fram = step.uses_fram;
        let is_jump = matches!(instruction.op, Op::Jump(_));
        if is_jump {
            self.pass_through_cache(instruction, step.live_before);
        }
        match (instruction.op, &step.route) {
            (Op::Jump(condition), Route::Branch { leaves_if, to, live }) => {
                let holds = self.at.flags.test(condition, self.live, &mut self.asm);
                let from = Point { cost: self.at.cost + cost_of(instruction), ..self.at };
                self.leave_if(
                    if *leaves_if { holds } else { !holds },
                    TraceExit { from, target: Target::Head(*to), live: *live },
                );
            }
            (Op::Jump(condition), Route::Skip(skipped)) => {
                self.skip(condition, skipped, step.live_after)
            }
            (Op::Jump(_), _) => {}
            (Op::Push, _) => self.push(instruction),
            (Op::Call | Op::Calla, _) => self.call(instruction),
            (Op::Pushm, _) => self.push_many(instruction),
            (Op::Popm, _) => self.pop_many(instruction),
            _ if instruction.writes_status() => self.write_status(instruction, step.live_after),
            (Op::Mov, _) => self.mov(instruction),
            _ => self.operate(instruction, step.live_after),
        }
        self.step_source(instruction);
        self.at.cost += cost_of(instruction);
        if step.uses_bus {
            self.finish_on_bus(instruction);
        } else if !is_jump {
            self.pass_through_cache(instruction, step.live_after);
        }
    }

    fn skip(&mut self, condition: Condition, skipped: &[Instruction], live: u32) {
        let runs = !self.at.flags.test(condition, self.live, &mut self.asm);
        let cost: i32 = skipped.iter().map(cost_of).sum();
        self.asm.lea(Size::Qword, Reg::Rax, Address::at(BUDGET, -cost));
        self.asm.move_if(runs, Size::Qword, BUDGET, Reg::Rax.into());
        // Writing a word would also clear bits 19:16.
        for index in skipped.iter().filter_map(|instruction| instruction.destination.register()) {
            if self.is_wide(index) {
                let reg = self.in_register(index, Reg::Rcx);
                self.asm.load(Size::Word, Reg::Rax, reg);
                self.asm.move_if(runs, Size::Dword, reg, Reg::Rax.into());
                self.write_back(index, reg);
            }
        }
        self.compute_if(runs, skipped, live);
    }

    fn operate(&mut self, instruction: &Instruction, live: u32) {
        if let Some(bits) = instruction.forced_flags() {
            return self.force_flags(bits, instruction.op == Op::Bis);
        }
        match instruction.destination.register() {
            Some(SP) => self.adjust_stack(instruction, live),
            Some(index) => self.compute_in_register(instruction, index, live),
            None => {
                let source = self.source(instruction);
                let bytes = self.destination(instruction);
                self.compute(instruction, bytes.into(), source, live);
            }
        }
    }

    /// ADD or SUB of a constant.
    fn adjust_stack(&mut self, instruction: &Instruction, live: u32) {
        let amount = instruction.source.fixed_value().unwrap_or_default() as i32;
        let sp = self.in_register(SP, Reg::Rcx);
        self.save_flags();
        self.asm.lea(
            Size::Dword,
            Reg::Rcx,
            Address::at(sp, if instruction.op == Op::Add { amount } else { -amount }),
        );
        self.asm.alu(
            Alu::And,
            Size::Dword,
            Reg::Rcx,
            Value::Immediate(instruction.width.mask() as i32),
        );
        self.check_stack_depth();
        self.compute_in_register(instruction, SP, live);
    }

    fn mov(&mut self, instruction: &Instruction) {
        let (source, width) = (self.source(instruction), instruction.width);
        match (instruction.destination.register(), instruction.destination) {
            (Some(CG), _) => {}
            (Some(PC), _) => self.asm.load(size_of(width), Reg::Rax, source),
            (Some(index), _) => {
                let is_wide = match instruction.source {
                    _ if width != Width::Address => false,
                    Operand::Register(from) => self.is_wide(from.into()),
                    source => source.fixed_value().is_none_or(|value| value > 0xFFFF),
                };
                // A plain move costs the host nothing, where one that clears the top costs a cycle.
                let is_clean = instruction.source.is_memory()
                    || (width == Width::Word
                        && !instruction.source.register().is_some_and(|from| self.is_wide(from)));
                let reg = if let Place::Reg(reg) = abi::home(index) { reg } else { Reg::Rcx };
                self.asm.load(if is_clean { Size::Dword } else { size_of(width) }, reg, source);
                self.write_back(index, reg);
                self.set_wide(index, is_wide);
            }
            (_, Operand::Absolute(address) | Operand::Symbolic(address))
                if self.device.multiplier.contains(&address) =>
            {
                self.asm.load(Size::Word, Reg::Rax, source);
                self.write_multiplier(address, self.cycles_to(instruction.cycles.into()));
            }
            _ => {
                let bytes = self.destination(instruction);
                self.asm.mov(size_of(width), bytes, source);
            }
        }
    }

    /// Check room for `count` values on the stack, and return where each goes, first one first.
    fn stack_room(&mut self, width: Width, count: i32) -> Vec<Address> {
        let stride = width.stride(SP) as i32;
        let sp = self.in_register(SP, Reg::Rcx);
        self.asm.lea(Size::Dword, Reg::Rcx, Address::at(sp, -stride * count));
        self.check_stack_depth();
        let place = |index| {
            let location = self.on_stack(-stride * index);
            self.checked(location, width, true)
        };
        (1..=count).map(place).collect()
    }

    fn push_values(&mut self, width: Width, values: &[Value]) {
        let places = self.stack_room(width, values.len() as i32);
        for (place, &value) in places.into_iter().zip(values) {
            let value = if let Value::In(Place::Memory(slot)) = value {
                self.asm.mov(Size::Dword, Reg::Rcx, slot);
                Reg::Rcx.into()
            } else {
                value
            };
            self.asm.mov(size_of(width), place, value);
        }
        self.step_register(SP, -(width.stride(SP) as i32) * values.len() as i32);
    }

    fn push(&mut self, instruction: &Instruction) {
        let value = self.source(instruction);
        self.push_values(instruction.width, &[value]);
    }

    fn call(&mut self, instruction: &Instruction) {
        if instruction.is_computed_jump() {
            let target = self.source(instruction);
            self.asm.load(size_of(instruction.width), Reg::Rax, target);
        }
        let back = (self.pc + u32::from(instruction.size)) & instruction.width.mask();
        self.push_values(instruction.width, &[Value::Immediate(back as i32)]);
    }

    fn push_many(&mut self, instruction: &Instruction) {
        let first = instruction.destination.register().unwrap_or_default();
        let values: Vec<Value> = (0..instruction.times().into())
            .map(|offset| abi::home(first - offset).into())
            .collect();
        self.push_values(instruction.width, &values);
    }

    fn pop_many(&mut self, instruction: &Instruction) {
        let (width, count) = (instruction.width, i32::from(instruction.times()));
        let stride = width.stride(SP) as i32;
        let place = |index| {
            let location = self.on_stack(stride * index);
            self.checked(location, width, false)
        };
        let places: Vec<Address> = (0..count).map(place).collect();
        for (index, place) in (instruction.destination.register().unwrap_or_default()..).zip(places)
        {
            self.load_memory(width, Reg::Rax, place);
            self.write_back(index, Reg::Rax);
            self.set_wide(index, width == Width::Address);
        }
        self.step_register(SP, stride * count);
    }
}
