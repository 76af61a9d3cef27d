//! Instruction timing, from the tables in TI's family user's guides.
//!
//! Where an FR5969 was measured to differ (billzorn/msp-pymodel), the measurement stands.
//! Rows are addressing modes: Rn or a generated constant, @Rn, @Rn+, #N, x(Rn), symbolic, &abs.
//!
//! The CPUX's tables are those of SLAU367P, which stands in for the F5438A's own guide, SLAU208. The
//! classic CPU's table is TI's, as the openMSP430 manual, mspdebug and naken_asm give it.
//!
//! Where the guide is silent or disputed:
//! - `RET`, `BR Rn` and `ADDA #N,Rm` take 4, 3 and 3 cycles, as it says. Other simulators count one less.
//! - `CALL &abs` takes 5 and `BR @PC` 3, and `CMP` and `BIT` to PC take as long as to any register, as
//!   measured.
//! - `SWPBX`, `SXTX` and `RRUX` are timed as `RRAX`.
//! - A write happens in its instruction's last cycle. A source is read in cycle 2 if it is indirect, else
//!   in cycle 3.

use super::instruction::{Form, Instruction, Op, Operand, PC, Repeat, SP, Width};

pub const JUMP: u8 = 2;
pub const RETI: u8 = 5;
pub const INTERRUPT: u8 = 6;
pub const RESET: u8 = 4;

type Row = [u8; 7];

/// The cost of a two-operand instruction, by where its result goes.
pub struct DoubleCycles {
    pub to_register: Row,
    pub to_pc: Row,
    pub to_memory: Row,
    /// MOV, BIT and CMP, which read or write the destination but not both.
    pub to_memory_once: Row,
}

/// The instructions that every MSP430 has.
pub struct BaseCycles {
    pub double: DoubleCycles,
    pub shift: Row,
    pub push: Row,
    pub call: Row,
    /// CMP and BIT with the PC, which they do not write.
    pub test_pc: Row,
    /// BR @PC, whose source is the word that is fetched next anyway.
    pub branch_through_pc: u8,
}

/// What only a CPUX has. Pairs are for .B and .W, then for .A.
pub struct ExtendedCycles {
    pub double: [DoubleCycles; 2],
    pub shift: [Row; 2],
    pub push: [Row; 2],
    pub calla: Row,
    pub mova_to_register: Row,
    pub mova_to_pc: Row,
    pub mova_to_memory: u8,
    /// ADDA, SUBA and CMPA with an immediate.
    pub address_immediate: u8,
}

pub const CLASSIC: BaseCycles = BaseCycles {
    double: DoubleCycles {
        to_register: [1, 2, 2, 2, 3, 3, 3],
        to_pc: [2, 2, 3, 3, 3, 3, 3],
        to_memory: [4, 5, 5, 5, 6, 6, 6],
        to_memory_once: [4, 5, 5, 5, 6, 6, 6],
    },
    shift: [1, 3, 3, 0, 4, 4, 4],
    push: [3, 4, 5, 4, 5, 5, 5],
    call: [4, 4, 5, 5, 5, 5, 5],
    test_pc: [2, 2, 3, 3, 3, 3, 3],
    branch_through_pc: 2,
};

/// The CPUX of the 5xx and later families. That of the 2xx and 4xx differs.
pub const CPUX_V2: BaseCycles = BaseCycles {
    double: DoubleCycles {
        to_register: [1, 2, 2, 2, 3, 3, 3],
        to_pc: [3, 4, 4, 3, 5, 5, 5],
        to_memory: [4, 5, 5, 5, 6, 6, 6],
        to_memory_once: [3, 4, 4, 4, 5, 5, 5],
    },
    shift: [1, 3, 3, 0, 4, 4, 4],
    push: [3, 3, 3, 3, 4, 4, 4],
    call: [4, 4, 4, 4, 5, 5, 5],
    test_pc: [1, 2, 2, 2, 3, 3, 3],
    branch_through_pc: 3,
};

pub const CPUX_V2_EXTENDED: ExtendedCycles = ExtendedCycles {
    double: [
        DoubleCycles {
            to_register: [2, 3, 3, 3, 4, 4, 4],
            to_pc: [4, 5, 5, 4, 6, 6, 6],
            to_memory: [5, 6, 6, 6, 7, 7, 7],
            to_memory_once: [4, 5, 5, 5, 6, 6, 6],
        },
        DoubleCycles {
            to_register: [2, 4, 4, 3, 5, 5, 5],
            to_pc: [4, 6, 6, 4, 7, 7, 7],
            to_memory: [7, 9, 9, 8, 10, 10, 10],
            to_memory_once: [5, 7, 7, 6, 8, 8, 8],
        },
    ],
    shift: [[2, 4, 4, 0, 5, 5, 5], [2, 6, 6, 0, 7, 7, 7]],
    push: [[4, 4, 4, 4, 5, 5, 5], [5, 6, 6, 5, 7, 7, 7]],
    calla: [5, 6, 6, 5, 5, 7, 7],
    mova_to_register: [1, 3, 3, 2, 4, 4, 4],
    mova_to_pc: [3, 5, 5, 3, 6, 6, 6],
    mova_to_memory: 4,
    address_immediate: 3,
};

fn mode(operand: Operand) -> usize {
    match operand {
        Operand::Register(_) | Operand::Constant(_) => 0,
        Operand::Indirect(_) => 1,
        Operand::Increment(_) => 2,
        Operand::Immediate(_) => 3,
        Operand::Indexed(..) => 4,
        Operand::Symbolic(_) => 5,
        Operand::Absolute(_) => 6,
    }
}

impl DoubleCycles {
    fn of(&self, instruction: &Instruction) -> u8 {
        let row = match instruction.destination {
            destination if destination.is_register(PC) => &self.to_pc,
            Operand::Register(_) => &self.to_register,
            _ if matches!(instruction.op, Op::Mov | Op::Bit | Op::Cmp) => &self.to_memory_once,
            _ => &self.to_memory,
        };
        row[mode(instruction.source)]
    }
}

impl BaseCycles {
    pub(super) fn of(&self, instruction: &Instruction) -> u8 {
        let to_pc = instruction.destination.is_register(PC);
        match instruction.op {
            Op::Jump(_) => JUMP,
            Op::Reti => RETI,
            Op::Push => self.push[mode(instruction.source)],
            Op::Call => self.call[mode(instruction.source)],
            Op::Rrc | Op::Rra | Op::Swpb | Op::Sxt => self.shift[mode(instruction.destination)],
            Op::Cmp | Op::Bit if to_pc => self.test_pc[mode(instruction.source)],
            Op::Mov if to_pc && instruction.source == Operand::Indirect(PC as u8) => {
                self.branch_through_pc
            }
            _ => self.double.of(instruction),
        }
    }
}

/// The cycles of `times` passes of an extended instruction: its extension word is fetched once.
pub(super) fn repeated(single_pass: u8, times: u8) -> u8 {
    1 + (single_pass - 1) * times
}

impl ExtendedCycles {
    pub(super) fn of(&self, instruction: &Instruction) -> u8 {
        let &Instruction { op, source, destination, .. } = instruction;
        let long = usize::from(instruction.width == Width::Address);
        let from_stack =
            u8::from(matches!(source, Operand::Indexed(base, _) if usize::from(base) == SP));
        let times = if let Repeat::Times(times) = instruction.repeat { times } else { 1 };
        if instruction.form == Form::Address {
            return match op {
                Op::Pushm | Op::Popm => 2 + (times << long),
                Op::Rrc | Op::Rra | Op::Rla | Op::Rru => times,
                Op::Calla => self.calla[mode(source)] + from_stack,
                _ if destination.is_memory() => self.mova_to_memory,
                _ if destination.is_register(PC) => self.mova_to_pc[mode(source)],
                Op::Add | Op::Sub | Op::Cmp if matches!(source, Operand::Immediate(_)) => {
                    self.address_immediate
                }
                _ => self.mova_to_register[mode(source)],
            };
        }
        let single_pass = match op {
            Op::Push => self.push[long][mode(source)] + from_stack,
            Op::Rrc | Op::Rra | Op::Swpb | Op::Sxt => self.shift[long][mode(destination)],
            // POPX to memory has a row of its own, which agrees with this one.
            _ => {
                let has_word = mode(source) >= mode(Operand::Immediate(0));
                let is_quick = has_word
                    && destination.is_register(PC)
                    && matches!(op, Op::Mov | Op::Add | Op::Sub);
                self.double[long].of(instruction) - u8::from(is_quick)
            }
        };
        repeated(single_pass, times)
    }
}

impl Instruction {
    /// The cycle in which a source in memory is read, counted from 1: after the words that lead to it.
    pub(super) fn source_cycle(&self) -> u64 {
        let has_word = !matches!(self.source, Operand::Indirect(_) | Operand::Increment(_));
        2 + u64::from(has_word) + u64::from(self.form == Form::Extended)
    }

    /// The cycle in which a destination in memory is read: just before it is written, if it is.
    pub(super) fn destination_cycle(&self) -> u64 {
        u64::from(self.cycles) - u64::from(self.op.writes_destination())
    }
}
