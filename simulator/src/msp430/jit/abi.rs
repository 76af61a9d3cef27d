//! How translated code is entered and left, what it keeps where, and what it may call.

use std::mem::offset_of;
use std::ops::Range;

use super::caching::CacheFrame;
use super::multiplying::guard_bits;
use super::peripherals::Access;
use super::{Head, Translations};
use crate::board::activity::{Counter, Counts};
use crate::board::{Board, Usage};
use crate::msp430::REGISTERS;
use crate::msp430::address_space::AddressSpace;
use crate::msp430::device::Device;
use crate::msp430::instruction::{CARRY, FLAGS, GIE, NEGATIVE, OVERFLOW, PC, SP, SR, ZERO};
use crate::msp430::multiplier::Multiplier;
use crate::msp430::peripherals::{Lanes, Write};
use crate::msp430::system::System;
use crate::x86::{Address, Alu, Assembler, Place, Reg, Size, Value, x64};

/// Points at the marks of address 0.
pub const MARKS: Reg = Reg::Rbp;
/// The cycles that may still be run, above a field that counts instructions down.
/// One subtraction charges both.
pub const BUDGET: Reg = Reg::R15;
pub const CYCLE_SHIFT: u32 = 20;
/// Few enough that the instructions cannot overflow their field.
const MOST_CYCLES: u64 = 1 << (CYCLE_SHIFT - 1);

/// RAX and RCX are scratch. R4 and R5, which compilers use last, stay in the frame.
const GUEST_REGISTERS: [(usize, Reg); 11] = {
    use Reg::*;
    [
        (SP, Rbx),
        (6, Rdx),
        (7, Rsi),
        (8, Rdi),
        (9, R8),
        (10, R9),
        (11, R10),
        (12, R11),
        (13, R12),
        (14, R13),
        (15, R14),
    ]
};
const KEPT_BY_CALLEE: [Reg; 6] = [Reg::Rbx, Reg::Rbp, Reg::R12, Reg::R13, Reg::R14, Reg::R15];
const KEPT_BY_CALLER: [Reg; 7] =
    [Reg::Rdx, Reg::Rsi, Reg::Rdi, Reg::R8, Reg::R9, Reg::R10, Reg::R11];

pub const FLAG_BITS: [u32; 4] = [CARRY, ZERO, NEGATIVE, OVERFLOW];

#[derive(Clone, Copy, PartialEq)]
pub enum Exit {
    /// It reached a head that has no code, or that the budget does not cover.
    Head,
    /// The next instruction is the interpreter's, or a peripheral has asked for attention.
    Interpret,
}

/// The state of translated code, copied to the host's stack while it runs.
#[repr(C, align(16))]
struct Frame {
    /// SR holds no flags here.
    registers: [u32; REGISTERS],
    flags: [u8; 4],
    lowest_sp: u32,
    budget: u64,
    /// How much of the budget went on code in RAM.
    spent_in_ram: u64,
    marks: *mut u8,
    entries: *const u32,
    buffer: *const u8,
    helpers: Helpers,
}

const fn in_frame(offset: usize) -> Address {
    Address::at(Reg::Rsp, offset as i32)
}

pub const LOWEST_SP: Address = in_frame(offset_of!(Frame, lowest_sp));
pub const SPENT_IN_RAM: Address = in_frame(offset_of!(Frame, spent_in_ram));
pub const ENTRIES: Address = in_frame(offset_of!(Frame, entries));
pub const BUFFER: Address = in_frame(offset_of!(Frame, buffer));

pub const SCRATCH: [Address; 3] = {
    let first = offset_of!(Helpers, scratch);
    [in_helpers(first), in_helpers(first + 8), in_helpers(first + 16)]
};

pub const fn in_helpers(offset: usize) -> Address {
    in_frame(offset_of!(Frame, helpers) + offset)
}

/// The byte that holds one of `FLAG_BITS`.
pub fn flag_slot(index: usize) -> Address {
    in_frame(offset_of!(Frame, flags) + index)
}

fn register_slot(index: usize) -> Address {
    in_frame(offset_of!(Frame, registers) + 4 * index)
}

pub fn home(index: usize) -> Place {
    let host = GUEST_REGISTERS.iter().find(|(guest, _)| *guest == index);
    host.map_or(register_slot(index).into(), |&(_, reg)| reg.into())
}

/// Where the shared code lies in the buffer.
#[derive(Clone, Copy)]
pub struct Routines {
    /// These two leave with the next PC in EAX.
    pub leave_at_head: usize,
    pub leave_to_interpret: usize,
    /// Calls the `Helper` in RCX with the argument in EAX, and keeps the guest's registers.
    pub call_helper: usize,
    enter: usize,
    pub end: usize,
}

impl Routines {
    pub fn assemble() -> (Self, Vec<u8>) {
        const FRAME_BYTES: i32 = size_of::<Frame>() as i32;
        let mut asm = Assembler::new(0);
        let copy_frame = |asm: &mut Assembler, to: Reg, from: Reg| {
            for offset in (0..FRAME_BYTES).step_by(16) {
                x64!(asm; movups xmm0, [Rq(from) + offset]; movups [Rq(to) + offset], xmm0);
            }
        };

        let leave_at_head = asm.position();
        asm.mov(Size::Dword, Reg::Rcx, Value::Immediate(Exit::Head as i32));
        let leave = asm.jump();
        let leave_to_interpret = asm.position();
        asm.mov(Size::Dword, Reg::Rcx, Value::Immediate(Exit::Interpret as i32));
        asm.land(leave);
        asm.mov(Size::Dword, register_slot(PC), Reg::Rax);
        asm.mov(Size::Qword, in_frame(offset_of!(Frame, budget)), BUDGET);
        GUEST_REGISTERS
            .iter()
            .for_each(|&(index, reg)| asm.mov(Size::Dword, register_slot(index), reg));
        asm.mov(Size::Qword, Reg::Rdi, Address::at(Reg::Rsp, FRAME_BYTES));
        copy_frame(&mut asm, Reg::Rdi, Reg::Rsp);
        asm.alu(Alu::Add, Size::Qword, Reg::Rsp, Value::Immediate(FRAME_BYTES + 8));
        KEPT_BY_CALLEE.iter().rev().for_each(|&reg| x64!(asm; pop Rq(reg)));
        x64!(asm; mov eax, ecx; ret);

        // With the return address these are eight pushes, which keep the stack aligned.
        let enter = asm.position();
        KEPT_BY_CALLEE.iter().chain([&Reg::Rdi]).for_each(|&reg| x64!(asm; push Rq(reg)));
        asm.alu(Alu::Sub, Size::Qword, Reg::Rsp, Value::Immediate(FRAME_BYTES));
        copy_frame(&mut asm, Reg::Rsp, Reg::Rdi);
        asm.mov(Size::Qword, Reg::Rcx, Reg::Rsi);
        asm.mov(Size::Qword, BUDGET, in_frame(offset_of!(Frame, budget)));
        asm.mov(Size::Qword, MARKS, in_frame(offset_of!(Frame, marks)));
        GUEST_REGISTERS
            .iter()
            .for_each(|&(index, reg)| asm.mov(Size::Dword, reg, register_slot(index)));
        x64!(asm; jmp rcx);

        // Eight again.
        let call_helper = asm.position();
        KEPT_BY_CALLER.iter().for_each(|&reg| x64!(asm; push Rq(reg)));
        asm.lea(Size::Qword, Reg::Rdi, in_helpers(8 * 8));
        x64!(asm; mov esi, eax; mov rdx, Rq(BUDGET); call rcx);
        KEPT_BY_CALLER.iter().rev().for_each(|&reg| x64!(asm; pop Rq(reg)));
        x64!(asm; ret);

        (
            Self { leave_at_head, leave_to_interpret, call_helper, enter, end: asm.position() },
            asm.code.ops,
        )
    }
}

/// The part of the frame that helpers work on.
pub struct Helpers {
    pub multiplier: Multiplier,
    usage: Usage,
    pub guard_bits: u32,
    addresses: Range<u32>,
    /// The cycle count at which the budget would be used up.
    pub last_cycle: u64,
    /// The board's cycle count, which stands still while translated code runs.
    pub first_cycle: u64,
    pub system: *mut System,
    pub access: Access,
    /// The bits of SR that only the interpreter may change.
    pub guarded_status: u32,
    /// The budget after the last instruction that set GIE.
    pub enabled_at: u64,
    pub scratch: [u64; 3],
    pub cache: CacheFrame,
}

/// Its argument is an address or a value. Above that, from bit `CYCLE_SHIFT`, lie the cycles up
/// to the access that the budget has not been charged for yet.
pub type Helper = extern "sysv64" fn(&mut Helpers, u32, u64) -> i32;

impl Helpers {
    fn update_guard_bits(&mut self) {
        self.guard_bits = guard_bits(&self.multiplier, self.usage);
    }

    pub fn unpack(&self, argument: u32, budget: u64) -> (u32, u64) {
        (
            argument % (1 << CYCLE_SHIFT),
            self.last_cycle + u64::from(argument >> CYCLE_SHIFT) - (budget >> CYCLE_SHIFT),
        )
    }
}

/// The word at an address, or -1 if that is no valid read of the multiplier.
pub extern "sysv64" fn read_multiplier(helpers: &mut Helpers, argument: u32, budget: u64) -> i32 {
    let (address, cycle) = helpers.unpack(argument, budget);
    if !helpers.addresses.contains(&address) {
        return -1;
    }
    let value = helpers.multiplier.read(
        (address - helpers.addresses.start) & !1,
        cycle,
        &mut helpers.usage,
    );
    helpers.update_guard_bits();
    value.map_or(-1, i32::from)
}

extern "sysv64" fn write_multiplier<const OFFSET: u32>(
    helpers: &mut Helpers,
    argument: u32,
    budget: u64,
) -> i32 {
    let (value, cycle) = helpers.unpack(argument, budget);
    helpers.multiplier.write(
        OFFSET,
        Write { value: value as u16, lanes: Lanes::BOTH },
        cycle,
        &mut helpers.usage,
    );
    helpers.update_guard_bits();
    0
}

/// The helper that writes a word to the multiplier's register at this offset.
pub fn multiplier_writer(offset: u32) -> Helper {
    macro_rules! writers {
        ($($word:literal)*) => { [$(write_multiplier::<{ 2 * $word }> as Helper),*] };
    }
    writers!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22)[offset as usize / 2]
}

/// The parts of the core that translated code works on.
pub struct Guest<'a> {
    pub registers: &'a mut [u32; REGISTERS],
    pub space: &'a mut AddressSpace,
    pub has_request: bool,
    pub no_interrupt_before: &'a mut u64,
}

/// Run from a translated head, for no more than `cycles`.
pub fn run(
    translations: &Translations,
    head: Head,
    Guest { registers, space, has_request, no_interrupt_before }: Guest,
    device: &Device,
    cycles: u64,
) -> Exit {
    let marks = space.system.board.memory.marks_pointer(translations.extent);
    let Board { usage, lowest_sp, .. } = space.system.board;
    let first_cycle = space.system.board.timeline.counts.cycles;
    let unguarded = FLAGS | if has_request { 0 } else { GIE };
    let cycles = cycles.min(MOST_CYCLES);
    let budget = ((cycles + 1) << CYCLE_SHIFT) - 1;
    let helpers = Helpers {
        multiplier: space.multiplier,
        usage,
        guard_bits: guard_bits(&space.multiplier, usage),
        addresses: device.multiplier.clone(),
        last_cycle: first_cycle + cycles,
        first_cycle,
        system: &raw mut space.system,
        access: Access::default(),
        guarded_status: device.cpu.register_mask(SR) & !unguarded,
        enabled_at: u64::MAX,
        scratch: [0; 3],
        cache: CacheFrame::new(space.system.fram.cache),
    };
    let buffer = translations.buffer.start();
    let mut frame = Frame {
        registers: *registers,
        flags: FLAG_BITS.map(|bit| u8::from(registers[SR] & bit != 0)),
        lowest_sp,
        budget,
        spent_in_ram: 0,
        marks,
        entries: translations.entries.as_ptr(),
        buffer,
        helpers,
    };
    frame.registers[SR] &= !FLAGS;
    // SAFETY: `enter` is the routine assembled above, which follows this signature, and the entry is
    // code from `translate`. That code reaches only the frame, the table of entries and the memory's
    // store, which is the one that it was made for and which only its helpers use meanwhile. It stays
    // inside the store because no register holds more than an address, offsets are within the
    // guards, and the marks are tested before each access.
    let exit = unsafe {
        let enter: extern "sysv64" fn(*mut Frame, *const u8) -> u32 =
            std::mem::transmute(buffer.add(translations.routines.enter));
        enter(&raw mut frame, buffer.add(translations.entries[head.index()] as usize))
    };
    let board = &mut space.system.board;
    (*registers, space.multiplier, board.usage) =
        (frame.registers, frame.helpers.multiplier, frame.helpers.usage);
    registers[SR] |=
        FLAG_BITS.iter().zip(frame.flags).map(|(bit, flag)| bit * u32::from(flag)).sum::<u32>();
    space.multiplier.count_into(&mut board.timeline.counts);
    let spent = budget - frame.budget;
    let counts = Counts::new(spent >> CYCLE_SHIFT, spent % (1 << CYCLE_SHIFT));
    board.timeline.counts.add(counts.with(Counter::RamCycles, frame.spent_in_ram >> CYCLE_SHIFT));
    if space.has_fram {
        let fram = &mut space.system.fram;
        fram.cache = frame.helpers.cache.cache();
        board.timeline.counts.add(frame.helpers.cache.traffic().counts(fram.timing));
    }
    // Wait states may have come since, but no instruction.
    let enabled_at = frame.helpers.enabled_at;
    if enabled_at != u64::MAX && (enabled_at ^ frame.budget) % (1 << CYCLE_SHIFT) == 0 {
        *no_interrupt_before = board.timeline.counts.instructions + 1;
    }
    if exit == Exit::Interpret as u32 { Exit::Interpret } else { Exit::Head }
}
