//! From words in memory to an [`Instruction`].
//!
//! Where sources differ:
//! - `ADDA` and `SUBA` from R2 and R3 take the constants 4 and 2. TI's compiler relies on the second.
//! - Bits 19:16 of a lone extended operand lie in bits 3:0 of the extension word, where the guide and GNU
//!   objdump have them. GNU as 2.40 puts them in bits 10:7.

use super::device::Cpu;
use super::instruction::{
    ADDRESS_MASK, CG, Condition, Form, Instruction, Op, Operand, PC, Repeat, SR, Shape, Width,
};
use crate::board::memory::Memory;

const DOUBLE_OPS: [Op; 12] = [
    Op::Mov,
    Op::Add,
    Op::Addc,
    Op::Subc,
    Op::Sub,
    Op::Cmp,
    Op::Dadd,
    Op::Bit,
    Op::Bic,
    Op::Bis,
    Op::Xor,
    Op::And,
];
const SINGLE_OPS: [Op; 6] = [Op::Rrc, Op::Swpb, Op::Rra, Op::Sxt, Op::Push, Op::Call];
const ADDRESS_OPS: [Op; 4] = [Op::Mov, Op::Cmp, Op::Add, Op::Sub];
const SHIFT_OPS: [Op; 4] = [Op::Rrc, Op::Rra, Op::Rla, Op::Rru];
const CONDITIONS: [Condition; 8] = {
    use Condition::*;
    [NotZero, Zero, NoCarry, Carry, Negative, GreaterOrEqual, Less, Always]
};

/// `None` if the words are no instruction of this CPU, or do not all lie in memory.
pub fn decode(address: u32, memory: &Memory, cpu: &Cpu) -> Option<Instruction> {
    let mut decoder = Decoder { memory, cpu, next: address, extension: None };
    let mut instruction = decoder.instruction()?;
    instruction.size = (decoder.next - address) as u8;
    instruction.cycles = cpu.cycles_of(&instruction);
    instruction.shape = instruction.shape_at(address);
    Some(instruction)
}

pub fn word_at(address: u32, memory: &Memory) -> Option<u32> {
    Some(u32::from(memory.peek(address)?) | u32::from(memory.peek(address + 1)?) << 8)
}

fn field(word: u32, lowest_bit: u32, bits: u32) -> u32 {
    (word >> lowest_bit) & ((1 << bits) - 1)
}

fn sign_extended(word: u32) -> u32 {
    word as i16 as u32 & ADDRESS_MASK
}

fn plain(op: Op, form: Form, width: Width, source: Operand, destination: Operand) -> Instruction {
    Instruction {
        shape: Shape::Other,
        op,
        form,
        width,
        source,
        destination,
        repeat: Repeat::Times(1),
        ignores_carry: false,
        size: 0,
        cycles: 0,
    }
}

struct Decoder<'a> {
    memory: &'a Memory,
    cpu: &'a Cpu,
    next: u32,
    extension: Option<u32>,
}

impl Decoder<'_> {
    fn word(&mut self) -> Option<u32> {
        self.next += 2;
        word_at(self.next - 2, self.memory)
    }

    fn instruction(&mut self) -> Option<Instruction> {
        let word = self.word()?;
        match word {
            0x4000.. => self.double(word),
            0x2000.. => Some(self.jump(word)),
            0x1000..0x12C0 => self.single(word),
            0x1300 => {
                Some(plain(Op::Reti, Form::Classic, Width::Word, Operand::NONE, Operand::NONE))
            }
            _ if !self.cpu.is_extended() => None,
            0x1800.. => self.extended(word),
            0x1400.. => Self::multiple(word),
            0x1340..0x13C0 => self.calla(word),
            ..0x1000 => self.address_instruction(word),
            _ => None,
        }
    }

    fn jump(&self, word: u32) -> Instruction {
        let offset = ((word as i32) << 22) >> 21;
        let target = self.next.wrapping_add_signed(offset) & self.cpu.address_mask();
        let op = Op::Jump(CONDITIONS[field(word, 10, 3) as usize]);
        plain(op, Form::Classic, Width::Word, Operand::Immediate(target), Operand::NONE)
    }

    fn form(&self) -> Form {
        if self.extension.is_some() { Form::Extended } else { Form::Classic }
    }

    fn width(&self, word: u32, op: Op) -> Option<Width> {
        let has_no_byte_form = matches!(op, Op::Swpb | Op::Sxt);
        let is_long = self.extension.is_some_and(|extension| field(extension, 6, 1) == 0);
        match (is_long, field(word, 6, 1) == 1, has_no_byte_form) {
            (false, false, _) => Some(Width::Word),
            (false, true, false) => Some(Width::Byte),
            (true, true, false) | (true, false, true) => Some(Width::Address),
            _ => None,
        }
    }

    /// Bits 19:16 of an operand's word, from this place in the extension word.
    fn high_bits(&self, lowest_bit: u32) -> Option<u32> {
        self.extension.map(|extension| field(extension, lowest_bit, 4) << 16)
    }

    fn source(
        &mut self,
        register: u32,
        mode: u32,
        high: Option<u32>,
        width: Width,
    ) -> Option<Operand> {
        Some(match (register as usize, mode) {
            (CG, 3) => Operand::Constant(width.mask()),
            (CG, _) => Operand::Constant(mode),
            (SR, 2 | 3) => Operand::Constant(1 << mode),
            (PC, 3) => Operand::Immediate((self.word()? | high.unwrap_or(0)) & width.mask()),
            (_, 0) => Operand::Register(register as u8),
            (_, 1) => self.indexed(register, high)?,
            (_, 2) => Operand::Indirect(register as u8),
            _ => Operand::Increment(register as u8),
        })
    }

    fn indexed(&mut self, register: u32, high: Option<u32>) -> Option<Operand> {
        let (position, word) = (self.next, self.word()?);
        let offset = high.map_or(sign_extended(word), |high| high | word);
        Some(match register as usize {
            SR | CG => Operand::Absolute(word | high.unwrap_or(0)),
            PC if high.is_none() && position <= 0xFFFF => {
                Operand::Symbolic((position + offset) & 0xFFFF)
            }
            PC => Operand::Symbolic((position + offset) & ADDRESS_MASK),
            _ => Operand::Indexed(register as u8, offset),
        })
    }

    fn double(&mut self, word: u32) -> Option<Instruction> {
        let op = DOUBLE_OPS[(word >> 12) as usize - 4];
        let width = self.width(word, op)?;
        let source = self.source(field(word, 8, 4), field(word, 4, 2), self.high_bits(7), width)?;
        let destination = match field(word, 7, 1) {
            0 => Operand::Register(field(word, 0, 4) as u8),
            _ => self.indexed(field(word, 0, 4), self.high_bits(0))?,
        };
        Some(plain(op, self.form(), width, source, destination))
    }

    fn single(&mut self, word: u32) -> Option<Instruction> {
        let op = SINGLE_OPS[field(word, 7, 3) as usize];
        let width = self.width(word, op)?;
        let operand =
            self.source(field(word, 0, 4), field(word, 4, 2), self.high_bits(0), width)?;
        match (op, operand) {
            (Op::Call, _) if self.extension.is_some() => None,
            (Op::Push | Op::Call, _) => Some(plain(op, self.form(), width, operand, Operand::NONE)),
            (_, Operand::Immediate(_)) => None,
            _ => Some(plain(op, self.form(), width, Operand::NONE, operand)),
        }
    }

    fn extended(&mut self, extension: u32) -> Option<Instruction> {
        self.extension = Some(extension);
        let mut instruction = match self.word()? {
            word @ 0x4000.. => self.double(word)?,
            word @ 0x1000..0x12C0 => self.single(word)?,
            _ => return None,
        };
        let is_direct = |operand| matches!(operand, Operand::Register(_) | Operand::Constant(_));
        if is_direct(instruction.source) && is_direct(instruction.destination) {
            let count = field(extension, 0, 4) as u8;
            instruction.repeat = if field(extension, 7, 1) == 1 {
                Repeat::Register(count)
            } else {
                Repeat::Times(count + 1)
            };
            instruction.ignores_carry = field(extension, 8, 1) == 1;
        }
        Some(instruction)
    }

    fn multiple(word: u32) -> Option<Instruction> {
        let (count, first) = (field(word, 4, 4) as u8 + 1, field(word, 0, 4) as u8);
        let width = if field(word, 8, 1) == 1 { Width::Word } else { Width::Address };
        let (op, fits) = if field(word, 9, 1) == 0 {
            (Op::Pushm, count <= first + 1)
        } else {
            (Op::Popm, first + count <= 16)
        };
        let instruction = plain(op, Form::Address, width, Operand::NONE, Operand::Register(first));
        fits.then_some(Instruction { repeat: Repeat::Times(count), ..instruction })
    }

    /// `x(Rn)` with a signed 16-bit offset and a 20-bit sum.
    fn short_indexed(&mut self, register: u32) -> Option<Operand> {
        let high = sign_extended(word_at(self.next, self.memory)?) & !0xFFFF;
        self.indexed(register, Some(high))
    }

    fn calla(&mut self, word: u32) -> Option<Instruction> {
        let low = field(word, 0, 4);
        let source = match field(word, 4, 4) {
            4 => Operand::Register(low as u8),
            5 => self.short_indexed(low)?,
            6 => Operand::Indirect(low as u8),
            7 => Operand::Increment(low as u8),
            8 => Operand::Absolute(low << 16 | self.word()?),
            9 => self.indexed(PC as u32, Some(low << 16))?,
            11 => Operand::Immediate(low << 16 | self.word()?),
            _ => return None,
        };
        Some(plain(Op::Calla, Form::Address, Width::Address, source, Operand::NONE))
    }

    fn address_instruction(&mut self, word: u32) -> Option<Instruction> {
        let (high, kind, low) = (field(word, 8, 4), field(word, 4, 4), field(word, 0, 4));
        let (from, to) = (Operand::Register(high as u8), Operand::Register(low as u8));
        let (op, source, destination) = match kind {
            // Word 0 would be MOVA @PC,PC. No program means that: it has run into cleared memory.
            0 if word == 0 => return None,
            0 => (Op::Mov, Operand::Indirect(high as u8), to),
            1 => (Op::Mov, Operand::Increment(high as u8), to),
            2 => (Op::Mov, Operand::Absolute(high << 16 | self.word()?), to),
            3 => (Op::Mov, self.short_indexed(high)?, to),
            4 | 5 => {
                let width = if kind == 4 { Width::Address } else { Width::Word };
                let shift =
                    plain(SHIFT_OPS[high as usize & 3], Form::Address, width, Operand::NONE, to);
                return Some(Instruction { repeat: Repeat::Times((high >> 2) as u8 + 1), ..shift });
            }
            6 => (Op::Mov, from, Operand::Absolute(low << 16 | self.word()?)),
            7 => (Op::Mov, from, self.short_indexed(low)?),
            8..12 => {
                (ADDRESS_OPS[kind as usize & 3], Operand::Immediate(high << 16 | self.word()?), to)
            }
            // TI's guide omits these constants, but TI's compiler steps pointers with them.
            14.. if from.is_register(SR) || from.is_register(CG) => {
                let constant = if from.is_register(SR) { 4 } else { 2 };
                (ADDRESS_OPS[kind as usize & 3], Operand::Constant(constant), to)
            }
            _ => (ADDRESS_OPS[kind as usize & 3], from, to),
        };
        Some(plain(op, Form::Address, Width::Address, source, destination))
    }
}
