//! Translates accesses to the multiplier at known addresses.
//!
//! Unsigned operations that keep to the timing are done in line, on the multiplier's own state.
//! Anything else, and anything that a recording has yet to note, calls the model.

use std::mem::offset_of;

use super::abi::{self, BUDGET, CYCLE_SHIFT, Helper, Helpers};
use super::emitter::{Emitter, Stub};
use crate::board::Usage;
use crate::msp430::REGISTERS;
use crate::msp430::multiplier::{
    self as model, ACCUMULATE, AFTER_BOTH, AFTER_LOW, AWAITS_HIGH, CELLS, DELAY_WRITES,
    DELAYED_SUMEXT, LONGEST_GAP, Latencies, Multiplier, OP1_32, OP1_HIGH, OP1_LOW, OP2_32,
    OP2_HIGH, OP2_LOW, RES0, RESULTS, SETTINGS, SIGNED, SUMEXT,
};
use crate::x86::{Address, Alu, Jump, Reg, Size, Test, Value, x64};

macro_rules! state {
    ($($field:tt)+) => { abi::in_helpers(offset_of!(Helpers, multiplier) + offset_of!(Multiplier, $($field)+)) };
}

const UNUSUAL: u32 = 1 << (2 * CELLS);

fn cell_bits(reads: u64, writes: u64) -> u32 {
    let cells = |parts: u64| (parts >> REGISTERS) as u32 % (1 << CELLS);
    cells(reads) | cells(writes) << CELLS
}

/// What keeps code in line from running: the reads and writes that would be news to a recording,
/// and the modes that only the model has.
pub fn guard_bits(multiplier: &Multiplier, usage: Usage) -> u32 {
    cell_bits(!(usage.read | usage.written), !usage.written)
        | if multiplier.is_usual() { 0 } else { UNUSUAL }
}

fn immediate(value: u32) -> Value {
    Value::Immediate(value as i32)
}

/// Code in line for one access, and the jumps by which it gives up. Up to those it keeps EAX.
struct InLine<'a, 'b> {
    emitter: &'a mut Emitter<'b>,
    cycles: u32,
    give_ups: Vec<Jump>,
}

impl InLine<'_, '_> {
    fn give_up_if(&mut self, test: Test) {
        self.give_ups.push(self.emitter.asm.jump_if(test));
    }

    /// Also puts the cycle of the access in RCX.
    fn begin(&mut self, reads: u64, writes: u64) {
        let guard_bits = abi::in_helpers(offset_of!(Helpers, guard_bits));
        self.emitter.asm.test(
            Size::Dword,
            guard_bits,
            immediate(cell_bits(reads, writes) | UNUSUAL),
        );
        self.give_up_if(!Test::ZERO);
        let asm = &mut self.emitter.asm;
        // NOT makes -budget - 1, hence one cycle more.
        asm.lea(
            Size::Qword,
            Reg::Rcx,
            Address::at(BUDGET, -((self.cycles as i32 + 1) << CYCLE_SHIFT)),
        );
        x64!(asm; sar rcx, BYTE CYCLE_SHIFT as i8; not rcx);
        asm.alu(Alu::Add, Size::Qword, Reg::Rcx, abi::in_helpers(offset_of!(Helpers, last_cycle)));
    }

    fn give_up_unless_mode(&mut self, bits: u32, wanted: u32) {
        for (bits, wrong) in [(bits & !wanted, !Test::ZERO), (wanted, Test::ZERO)]
            .into_iter()
            .filter(|(bits, _)| *bits != 0)
        {
            self.emitter.asm.test(Size::Dword, state!(op1_mode), immediate(bits));
            self.give_up_if(wrong);
        }
    }

    fn compare_awaiting(&mut self) {
        self.emitter.asm.alu(
            Alu::Cmp,
            Size::Qword,
            state!(done),
            Value::Immediate(AWAITS_HIGH as i32),
        );
    }

    /// As `begin`, for a write that must not disturb an operation. RCX is when it takes effect.
    fn begin_write(&mut self, reads: u64, writes: u64) {
        self.begin(reads, writes);
        self.emitter.asm.alu(Alu::Cmp, Size::Qword, Reg::Rcx, state!(done));
        let is_idle = self.emitter.asm.jump_if(!Test::CARRY);
        self.emitter.asm.test(Size::Dword, state!(settings), immediate(DELAY_WRITES));
        self.give_up_if(Test::ZERO);
        self.compare_awaiting();
        self.give_up_if(Test::ZERO);
        self.emitter.asm.mov(Size::Qword, Reg::Rcx, state!(done));
        self.emitter.asm.land(is_idle);
    }

    fn read(&mut self, word: usize) {
        self.begin(RES0 << word | SETTINGS, 0);
        self.compare_awaiting();
        self.give_up_if(Test::ZERO);
        let asm = &mut self.emitter.asm;
        asm.alu(Alu::Sub, Size::Qword, Reg::Rcx, state!(started));
        asm.load(Size::Byte, Reg::Rax, state!(latencies).plus(word as i32));
        if word == SUMEXT {
            asm.test(Size::Dword, state!(settings), immediate(DELAY_WRITES));
            let is_undelayed = asm.jump_if(Test::ZERO);
            asm.mov(Size::Dword, Reg::Rax, immediate(DELAYED_SUMEXT.into()));
            asm.land(is_undelayed);
        }
        asm.alu(Alu::Cmp, Size::Qword, Reg::Rcx, Reg::Rax);
        let exit = self.emitter.exit_to_interpreter();
        self.emitter.leave_if(Test::LESS, exit);
        let place = if word == SUMEXT {
            state!(sum.extension)
        } else {
            state!(sum.result).plus(2 * word as i32)
        };
        self.emitter.asm.load(Size::Word, Reg::Rax, place);
    }

    /// Operand 2's low word is in EAX, and the cycle in RCX.
    fn start(&mut self, mode: u32, latencies: Latencies) {
        let asm = &mut self.emitter.asm;
        asm.mov(Size::Dword, state!(op2), Reg::Rax);
        asm.mov(Size::Dword, state!(op2_mode), immediate(mode));
        asm.mov(Size::Qword, state!(started), Reg::Rcx);
        let [results @ .., extension] = latencies;
        asm.mov(Size::Dword, state!(latencies), immediate(u32::from_le_bytes(results)));
        asm.mov(Size::Byte, state!(latencies).plus(SUMEXT as i32), immediate(extension.into()));
    }

    /// Multiply RAX by RCX to a result of this size.
    fn multiply(&mut self, size: Size) {
        let asm = &mut self.emitter.asm;
        let wide = usize::from(matches!(size, Size::Qword));
        asm.alu(
            Alu::Add,
            Size::Qword,
            state!(uncounted),
            immediate(AFTER_LOW[wide][wide][3].into()),
        );
        match size {
            Size::Qword => x64!(asm; imul rax, rcx),
            _ => x64!(asm; imul eax, ecx),
        }
        // This clears the carry.
        asm.test(Size::Dword, state!(op1_mode), immediate(ACCUMULATE));
        let is_plain = asm.jump_if(Test::ZERO);
        asm.alu(Alu::Add, size, Reg::Rax, state!(sum.result));
        asm.land(is_plain);
        asm.mov(Size::Qword, state!(sum.result), Reg::Rax);
        x64!(asm; setc al; movzx eax, al);
        asm.mov(Size::Word, state!(sum.extension), Reg::Rax);
        asm.mov(Size::Byte, state!(sum.carry), Reg::Rax);
    }

    fn multiply_16(&mut self) {
        self.give_up_unless_mode(SIGNED | OP1_32, 0);
        self.begin_write(OP1_LOW | SETTINGS | (RES0 * 0b11), OP2_LOW | RESULTS);
        self.start(0, AFTER_LOW[0][0]);
        let asm = &mut self.emitter.asm;
        asm.lea(Size::Qword, Reg::Rcx, Address::at(Reg::Rcx, AFTER_LOW[0][0][3].into()));
        asm.mov(Size::Qword, state!(done), Reg::Rcx);
        asm.mov(Size::Dword, Reg::Rcx, state!(op1));
        self.multiply(Size::Dword);
    }

    fn multiply_32(&mut self) {
        self.give_up_unless_mode(SIGNED | OP1_32, OP1_32);
        self.compare_awaiting();
        self.give_up_if(!Test::ZERO);
        // MPY32CTL0 may have been written since OP2L.
        self.emitter.asm.test(Size::Dword, state!(op2_mode), immediate(OP2_32));
        self.give_up_if(Test::ZERO);
        self.begin(OP1_LOW | OP1_HIGH | SETTINGS | (RES0 * 0b1111), OP2_HIGH | RESULTS);
        let asm = &mut self.emitter.asm;
        asm.mov(Size::Dword, state!(op2).plus(4), Reg::Rax);
        // The operation goes on from the later of the two writes. The gap between them picks the latencies.
        asm.mov(Size::Qword, Reg::Rax, state!(started));
        x64!(asm; cmp rcx, rax; cmovb rcx, rax);
        asm.mov(Size::Qword, state!(started), Reg::Rcx);
        x64!(asm; sub rcx, rax; mov eax, LONGEST_GAP as i32; cmp rcx, rax; cmovae ecx, eax);
        const { assert!(size_of::<Latencies>() == 5) };
        let table = AFTER_BOTH[1].as_ptr() as i64;
        x64!(asm; lea ecx, [rcx + rcx * 4]; mov rax, QWORD table; add rcx, rax);
        for (size, offset) in [(Size::Dword, 0), (Size::Byte, SUMEXT as i32)] {
            asm.load(size, Reg::Rax, Address::at(Reg::Rcx, offset));
            asm.mov(size, state!(latencies).plus(offset), Reg::Rax);
        }
        asm.load(Size::Byte, Reg::Rax, Address::at(Reg::Rcx, 3));
        asm.alu(Alu::Add, Size::Qword, Reg::Rax, state!(started));
        asm.mov(Size::Qword, state!(done), Reg::Rax);
        for (reg, halves) in [(Reg::Rax, state!(op1)), (Reg::Rcx, state!(op2))] {
            asm.mov(Size::Dword, reg, halves.plus(4));
            x64!(asm; shl Rd(reg), 16);
            asm.alu(Alu::Or, Size::Dword, reg, halves);
        }
        self.multiply(Size::Qword);
    }

    fn write(&mut self, offset: u32) {
        match (offset, Multiplier::result_word(offset), model::op1_mode_at(offset)) {
            (0x08, ..) => self.multiply_16(),
            (0x22, ..) => self.multiply_32(),
            (0x20, ..) => {
                self.begin_write(OP1_LOW | SETTINGS, OP2_LOW);
                self.start(OP2_32, AFTER_LOW[0][1]);
                self.emitter.asm.mov(
                    Size::Qword,
                    state!(done),
                    Value::Immediate(AWAITS_HIGH as i32),
                );
            }
            (_, Some(word @ 0..SUMEXT), _) => {
                self.begin_write(0, RES0 << word);
                self.emitter.asm.mov(
                    Size::Word,
                    state!(sum.result).plus(2 * word as i32),
                    Reg::Rax,
                );
            }
            (_, _, Some(mode)) => {
                let is_high = mode & OP1_32 != 0;
                self.begin_write(0, OP1_LOW | if is_high { OP1_HIGH } else { 0 });
                self.emitter.asm.mov(
                    Size::Dword,
                    state!(op1).plus(4 * i32::from(is_high)),
                    Reg::Rax,
                );
                self.emitter.asm.mov(Size::Dword, state!(op1_mode), immediate(mode));
            }
            _ => self.give_ups.push(self.emitter.asm.jump()),
        }
    }
}

impl Emitter<'_> {
    /// Code in line, and behind it the call that it falls back on.
    fn access_multiplier(
        &mut self,
        helper: Helper,
        address: u32,
        cycles: u32,
        in_line: impl FnOnce(&mut InLine, u32),
    ) {
        self.save_flags();
        let offset = (address - self.device.multiplier.start) & !1;
        let mut access = InLine { emitter: self, cycles, give_ups: Vec::new() };
        in_line(&mut access, offset);
        let mut others = access.give_ups;
        let (resume, otherwise) = (self.asm.position(), self.exit_to_interpreter());
        if let Some(last) = others.pop() {
            self.stubs.push((last, Stub::CallModel { others, helper, cycles, resume, otherwise }));
        }
    }

    /// Read a word into EAX.
    pub fn read_multiplier(&mut self, address: u32, cycles: u32) {
        self.asm.mov(Size::Dword, Reg::Rax, immediate(address));
        self.access_multiplier(abi::read_multiplier, address, cycles, |access, offset| {
            match Multiplier::result_word(offset) {
                Some(word) => access.read(word),
                None => access.give_ups.push(access.emitter.asm.jump()),
            }
        });
    }

    /// Write the word in EAX.
    pub fn write_multiplier(&mut self, address: u32, cycles: u32) {
        let writer = abi::multiplier_writer(address - self.device.multiplier.start);
        self.access_multiplier(writer, address, cycles, |access, offset| access.write(offset));
    }
}
