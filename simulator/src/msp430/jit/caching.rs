//! Translates what an instruction asks of the FRAM and its cache.
//!
//! A trace soon knows which lines its own code has put in the cache, and from there on hits and
//! misses are counted while translating. A write, or a read through a pointer, is looked up as the
//! code runs, and ends that knowledge. Only instructions that the interpreter has seen with an
//! operand in FRAM get that code: in any other, the mark `IN_FRAM` leads back to the interpreter.

use std::mem::offset_of;

use super::abi::{self, BUDGET, CYCLE_SHIFT, Helpers, MARKS};
use super::emitter::{Emitter, Stub};
use crate::msp430::fram::{Cache, IN_FRAM, LINE_SHIFT, Traffic};
use crate::msp430::instruction::{Instruction, Width};
use crate::x86::{Address, Alu, Reg, Shift, Size, Test, Value};

/// PUSHM and POPM have the most.
const MOST_OPERANDS: usize = 16;
/// Misses are counted above reads, so that one addition does for both.
const MISS_SHIFT: u32 = 21;

/// The part of the frame that this code works on.
#[derive(Default)]
pub struct CacheFrame {
    /// Each set's newer and older line. The sets are eight bytes apart, as their lines are.
    /// A line has a word of its own, so that a look-up need not wait for the one before it.
    sets: [[u32; 2]; 2],
    reads_and_misses: u64,
    writes: u64,
    /// The base registers of the present instruction's operands.
    bases: [u32; MOST_OPERANDS],
}

impl CacheFrame {
    pub fn new(cache: Cache) -> Self {
        Self { sets: cache.0.map(|set| [set & 0xFFFF, set >> 16]), ..Self::default() }
    }

    pub fn cache(&self) -> Cache {
        Cache(self.sets.map(|[newer, older]| older << 16 | newer))
    }

    pub fn traffic(&self) -> Traffic {
        Traffic {
            reads: self.reads_and_misses % (1 << MISS_SHIFT),
            read_misses: self.reads_and_misses >> MISS_SHIFT,
            writes: self.writes,
        }
    }
}

const fn slot(offset: usize) -> Address {
    abi::in_helpers(offset_of!(Helpers, cache) + offset)
}

const SETS: Address = slot(offset_of!(CacheFrame, sets));
const READS_AND_MISSES: Address = slot(offset_of!(CacheFrame, reads_and_misses));
const WRITES: Address = slot(offset_of!(CacheFrame, writes));
const BASES: Address = slot(offset_of!(CacheFrame, bases));

/// From a set's newer line to its older one.
const OLDER: i32 = 4;

/// Accesses that were counted while translating.
#[derive(Clone, Copy, Default)]
pub struct Tally {
    reads_and_misses: i32,
    writes: i32,
}

/// An operand of the present instruction that may lie in FRAM.
pub struct FramOperand {
    has_base: bool,
    offset: i32,
    width: Width,
    pub reads: bool,
    writes: bool,
}

/// Each set's newer and older line, where the translation knows them.
pub type KnownLines = [[Option<u32>; 2]; 2];

fn immediate(value: u32) -> Value {
    Value::Immediate(value as i32)
}

impl Emitter<'_> {
    /// Keep an operand's address until the instruction is done.
    pub fn note_operand(&mut self, base: Option<Reg>, offset: i32, width: Width, writes: bool) {
        if let Some(base) = base {
            self.asm.mov(Size::Dword, BASES.plus(4 * self.fram_operands.len() as i32), base);
        }
        let has_base = base.is_some();
        self.fram_operands.push(FramOperand { has_base, offset, width, reads: !writes, writes });
    }

    /// Call this once the instruction can no longer be handed to the interpreter.
    /// It keeps the flags `live` and a computed jump's EAX, and uses ECX.
    pub fn pass_through_cache(&mut self, instruction: &Instruction, live: u32) {
        for address in (self.pc..self.pc + instruction.fetched_bytes()).step_by(2) {
            if self.memory.marks(address) & IN_FRAM != 0 {
                self.read_fixed_line(address >> LINE_SHIFT, live);
            }
        }
        if self.fram_operands.is_empty() {
            return;
        }
        if instruction.is_computed_jump() {
            self.asm.mov(Size::Dword, abi::SCRATCH[0], Reg::Rax);
        }
        for (index, operand) in (0..).zip(std::mem::take(&mut self.fram_operands)) {
            let base = operand.has_base.then(|| BASES.plus(4 * index));
            let FramOperand { offset, reads, writes, .. } = operand;
            if operand.width != Width::Address {
                self.access_word(base, offset, reads, writes, live);
                continue;
            }
            // Both words are read before either is written.
            for (reads, writes) in [(reads, false), (false, writes)] {
                if reads || writes {
                    self.access_word(base, offset, reads, writes, live);
                    self.access_word(base, offset + 2, reads, writes, live);
                }
            }
        }
        if instruction.is_computed_jump() {
            self.asm.mov(Size::Dword, Reg::Rax, abi::SCRATCH[0]);
        }
    }

    /// Add to the frame's counts, or take from them.
    pub fn apply_tally(&mut self, op: Alu, tally: Tally) {
        for (counter, count) in [(READS_AND_MISSES, tally.reads_and_misses), (WRITES, tally.writes)]
        {
            if count != 0 {
                self.asm.alu(op, Size::Qword, counter, Value::Immediate(count));
            }
        }
    }

    /// Take back what was counted for an operand that has turned out to lie outside FRAM.
    pub fn refund(&mut self, tally: Tally) {
        self.apply_tally(Alu::Sub, tally);
        let cost = tally.writes * self.wait_cost();
        self.asm.lea(Size::Qword, BUDGET, Address::at(BUDGET, cost));
    }

    fn wait_cost(&self) -> i32 {
        (self.timing.wait_states << CYCLE_SHIFT) as i32
    }

    fn read_fixed_line(&mut self, line: u32, live: u32) {
        let (index, set) = (line as usize % 2, SETS.plus(8 * (line % 2) as i32));
        self.at.tally.reads_and_misses += 1;
        let [newer, older] = self.known_lines[index];
        if newer == Some(line) {
            return;
        }
        self.known_lines[index] = [Some(line), newer];
        if let (Some(newer), Some(older)) = (newer, older) {
            if line != older {
                self.at.tally.reads_and_misses += 1 << MISS_SHIFT;
                self.at.cost += self.wait_cost();
            }
            self.asm.mov(Size::Dword, set.plus(OLDER), immediate(newer));
            return self.asm.mov(Size::Dword, set, immediate(line));
        }
        self.at.flags.save_from_host(live, &mut self.asm);
        let is_newer = newer.is_none().then(|| {
            self.asm.mov(Size::Dword, Reg::Rcx, set);
            self.asm.alu(Alu::Cmp, Size::Dword, Reg::Rcx, immediate(line));
            self.asm.jump_if(Test::ZERO)
        });
        self.asm.alu(Alu::Cmp, Size::Dword, set.plus(OLDER), immediate(line));
        self.asm.mov(Size::Dword, set.plus(OLDER), newer.map_or(Reg::Rcx.into(), immediate));
        self.asm.mov(Size::Dword, set, immediate(line));
        self.miss_unless_equal();
        is_newer.into_iter().for_each(|jump| self.asm.land(jump));
    }

    fn miss_unless_equal(&mut self) {
        let hits = self.asm.jump_if(Test::ZERO);
        self.miss();
        self.asm.land(hits);
    }

    fn miss(&mut self) {
        self.asm.alu(Alu::Add, Size::Qword, READS_AND_MISSES, immediate(1 << MISS_SHIFT));
        if self.timing.wait_states != 0 {
            self.asm.alu(Alu::Sub, Size::Qword, BUDGET, Value::Immediate(self.wait_cost()));
        }
    }

    /// The line is in EAX.
    fn read_line(&mut self, set: Address) {
        self.asm.mov(Size::Dword, Reg::Rcx, set);
        self.asm.alu(Alu::Cmp, Size::Dword, Reg::Rcx, Reg::Rax);
        let is_newer = self.asm.jump_if(Test::ZERO);
        self.asm.alu(Alu::Cmp, Size::Dword, set.plus(OLDER), Reg::Rax);
        self.asm.mov(Size::Dword, set.plus(OLDER), Reg::Rcx);
        self.asm.mov(Size::Dword, set, Reg::Rax);
        self.miss_unless_equal();
        self.asm.land(is_newer);
    }

    /// The same for a write. If a read before it misses, the older line makes room and is lost too.
    fn drop_line(&mut self, set: Address, is_read_first: bool) {
        self.asm.alu(Alu::Cmp, Size::Dword, set.plus(OLDER), Reg::Rax);
        let is_older = self.asm.jump_if(Test::ZERO);
        self.asm.alu(Alu::Cmp, Size::Dword, set, Reg::Rax);
        let is_absent = self.asm.jump_if(!Test::ZERO);
        self.asm.mov(Size::Dword, Reg::Rax, set.plus(OLDER));
        self.asm.mov(Size::Dword, set, Reg::Rax);
        if is_read_first {
            let was_newer = self.asm.jump();
            self.asm.land(is_absent);
            self.miss();
            self.asm.land(was_newer);
        }
        self.asm.land(is_older);
        self.asm.mov(Size::Dword, set.plus(OLDER), immediate(0));
        if !is_read_first {
            self.asm.land(is_absent);
        }
    }

    fn look_up(&mut self, set: Address, reads: bool, writes: bool) {
        if writes { self.drop_line(set, reads) } else { self.read_line(set) }
    }

    /// A read, a write, or one and then the other. It is counted as lying in FRAM, which it mostly does.
    fn access_word(
        &mut self,
        base: Option<Address>,
        offset: i32,
        reads: bool,
        writes: bool,
        live: u32,
    ) {
        if base.is_none() && self.memory.marks(offset as u32) & IN_FRAM == 0 {
            return;
        }
        if base.is_none() && !writes {
            return self.read_fixed_line(offset as u32 >> LINE_SHIFT, live);
        }
        self.at.flags.save_from_host(live, &mut self.asm);
        self.known_lines = KnownLines::default();
        let tally = Tally { reads_and_misses: reads.into(), writes: writes.into() };
        self.at.tally.reads_and_misses += tally.reads_and_misses;
        self.at.tally.writes += tally.writes;
        self.at.cost += tally.writes * self.wait_cost();

        self.asm.mov(Size::Dword, Reg::Rax, base.map_or(Value::Immediate(offset), Value::from));
        if base.is_some() && offset != 0 {
            self.asm.alu(Alu::Add, Size::Dword, Reg::Rax, Value::Immediate(offset));
        }
        let marks = Address { base: MARKS, index: Some(Reg::Rax), offset: 0 };
        self.asm.test(Size::Byte, marks, Value::Immediate((IN_FRAM as i8).into()));
        let lies_elsewhere = self.asm.jump_if(Test::ZERO);
        self.asm.shift(Shift::Shr, Size::Dword, Reg::Rax.into(), LINE_SHIFT as u8);
        // Each set has its own code. The host forwards stores far more quickly at fixed addresses.
        self.asm.test(Size::Byte, Reg::Rax, immediate(1));
        let is_odd = self.asm.jump_if(!Test::ZERO);
        self.look_up(SETS, reads, writes);
        let is_done = self.asm.jump();
        self.asm.land(is_odd);
        self.look_up(SETS.plus(8), reads, writes);
        self.asm.land(is_done);
        self.stubs.push((lies_elsewhere, Stub::Refund { tally, resume: self.asm.position() }));
    }
}
