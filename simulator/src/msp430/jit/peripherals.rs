//! Translates an operand that is a peripheral's register, as calls to the bus.
//!
//! The instruction works on a copy in the frame, which is fetched before it and stored after it.
//! A write that concerns other modules is left to the interpreter, since `settle` follows it anyway.

use std::mem::offset_of;

use super::abi::{self, Helpers};
use super::emitter::{Emitter, Target, TraceExit};
use super::operands::{Location, size_of};
use crate::bits::bits_if;
use crate::msp430::fram::IN_FRAM;
use crate::msp430::instruction::{FLAGS, Instruction, Op, Width};
use crate::msp430::peripherals::{Lanes, Write};
use crate::msp430::system::System;
use crate::peripheral::Bus;
use crate::x86::{Address, Alu, Reg, Size, Test, Value};

const READS: u32 = 1;
const WRITES: u32 = 2;
const ONE_BYTE: u32 = 4;

/// From here up, a register and an offset may have wrapped round.
const FIRST_DOUBTFUL_ADDRESS: u32 = 0xFFFE;

/// The access under way.
#[derive(Default)]
pub struct Access {
    pc: u32,
    address: u32,
    kind: u32,
    value: u32,
    /// What `Board::attention` was after it.
    attention: bool,
}

const fn slot(offset: usize) -> Address {
    abi::in_helpers(offset_of!(Helpers, access) + offset)
}

const VALUE: Address = slot(offset_of!(Access, value));

impl Access {
    fn lanes(&self) -> Lanes {
        if self.kind & ONE_BYTE == 0 { Lanes::BOTH } else { Lanes::of_byte(self.address) }
    }

    /// False, with nothing done, if the interpreter must take the instruction.
    #[inline]
    fn fetch(&mut self, system: &mut System) -> bool {
        let (address, writes) = (self.address & !1, self.kind & WRITES != 0);
        if system.board.recording || address >= FIRST_DOUBTFUL_ADDRESS {
            return false;
        }
        let word = if writes && !system.writes_locally(address) {
            None
        } else if self.kind & READS == 0 {
            Some(0)
        } else {
            system.read_register(address, self.lanes())
        };
        // A pointer that led to a peripheral before may lead to memory now.
        let word = word.or_else(|| {
            let memory = &mut system.board.memory;
            let word =
                memory.read_plain_word(address).filter(|_| memory.marks(address) & IN_FRAM == 0)?;
            (!writes || memory.write_plain_word(address, word)).then_some(word)
        });
        let Some(word) = word else { return false };
        let lanes = self.lanes().0;
        self.value = u32::from((word & lanes) >> lanes.trailing_zeros());
        true
    }

    #[inline]
    fn store(&self, value: u16, system: &mut System) -> bool {
        let (address, lanes) = (self.address & !1, self.lanes());
        let write = Write { value: value << lanes.0.trailing_zeros(), lanes };
        if system.write_local_register(address, write).is_none() {
            let old = system.board.memory.read_plain_word(address).unwrap_or_default();
            system.board.memory.write_plain_word(address, write.merge(old));
        }
        true
    }
}

/// Carry out half of an access at the time that the argument gives. The argument's value is
/// what to store, or a source to be kept through a fetch. Returns that, or -1.
extern "sysv64" fn on_bus<const STORES: bool>(
    helpers: &mut Helpers,
    argument: u32,
    budget: u64,
) -> i32 {
    let (value, cycle) = helpers.unpack(argument, budget);
    // SAFETY: `abi::run` made the pointer from its own `&mut`, and leaves the system alone meanwhile.
    let system = unsafe { &mut *helpers.system };
    let (uncharged, access) = (cycle - helpers.first_cycle, &mut helpers.access);
    system.board.pc = access.pc;
    system.board.timeline.counts.cycles += uncharged;
    let is_done = if STORES { access.store(value as u16, system) } else { access.fetch(system) };
    system.board.timeline.counts.cycles -= uncharged;
    access.attention = system.board.attention;
    if is_done { value as i32 } else { -1 }
}

impl Emitter<'_> {
    /// Fetch the instruction's destination if that is in memory, or else its source.
    /// Returns where the copy is. It keeps the source of a destination in EAX, and uses ECX.
    pub fn fetch_from_bus(&mut self, instruction: &Instruction, location: Location) -> Address {
        let is_destination = instruction.destination.is_memory();
        let kind = bits_if(!is_destination || instruction.op != Op::Mov, READS)
            | bits_if(is_destination && instruction.op.writes_destination(), WRITES)
            | bits_if(instruction.width == Width::Byte, ONE_BYTE);
        self.save_flags();
        self.load_address(Reg::Rcx, location);
        self.asm.mov(Size::Dword, slot(offset_of!(Access, address)), Reg::Rcx);
        for (offset, value) in [(offset_of!(Access, pc), self.pc), (offset_of!(Access, kind), kind)]
        {
            self.asm.mov(Size::Dword, slot(offset), Value::Immediate(value as i32));
        }
        self.asm.load(Size::Word, Reg::Rax, Reg::Rax);
        self.call_at(on_bus::<false>, self.cycles_to(instruction.cycles.into()));
        self.asm.test(Size::Dword, Reg::Rax, Reg::Rax);
        self.interpret_if(Test::SIGN);
        VALUE
    }

    /// After the instruction, whose cycles are counted: store its result, and stop for attention.
    pub fn finish_on_bus(&mut self, instruction: &Instruction) {
        self.at.flags.save_from_host(FLAGS, &mut self.asm);
        if instruction.destination.is_memory() && instruction.op.writes_destination() {
            self.asm.load(size_of(instruction.width), Reg::Rax, VALUE);
            self.call_at(on_bus::<true>, self.cycles_to(0));
        }
        self.pass_through_cache(instruction, FLAGS);
        let attention = slot(offset_of!(Access, attention));
        self.asm.alu(Alu::Cmp, Size::Byte, attention, Value::Immediate(0));
        let target = Target::Interpreter(self.pc + u32::from(instruction.size));
        self.leave_if(!Test::ZERO, TraceExit { from: self.at, target, live: FLAGS });
    }
}
