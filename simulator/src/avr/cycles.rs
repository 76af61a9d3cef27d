//! Cycles for each instruction, from the instruction set summary of the ATmega128's data sheet.
//!
//! JAAVR takes one cycle less for the multiplications, ST, STD, PUSH, IJMP, RJMP, CBI, SBI, RCALL, ICALL,
//! LPM, ELPM, CALL, RET and RETI.

use super::instruction::Op;

/// From the request to the first instruction at the vector.
pub const INTERRUPT: u64 = 4;
/// The CPU stands still for this long before it serves the interrupt that woke it.
pub const WAKE_UP: u64 = 4;

#[derive(Clone, Copy, PartialEq)]
pub enum Timing {
    Atmel,
    /// Section III.B of Wenger, Baier and Feichtner, "JAAVR", with the switch set to fast.
    Jaavr,
    /// The same, but with no multiplier and a MOVW of two cycles.
    JaavrSlim,
}

/// A branch that is taken costs one more, and a skip one for each word that it passes over.
pub fn of(op: Op, timing: Timing) -> u8 {
    use Op::*;
    let (atmel, jaavr) = match op {
        Mul | Muls | Mulsu | Fmul | Fmuls | Fmulsu => (2, 1),
        Std | StInc | StDec | Push | Ijmp | Rjmp | Cbi | Sbi => (2, 1),
        Rcall | Icall | Lpm | LpmInc | Elpm | ElpmInc => (3, 2),
        Call | Ret | Reti => (4, 3),
        Adiw | Sbiw | Ldd | LdInc | LdDec | Lds | Sts | Pop => (2, 2),
        Jmp => (3, 3),
        Movw if timing == Timing::JaavrSlim => (1, 2),
        _ => (1, 1),
    };
    if timing == Timing::Atmel { atmel } else { jaavr }
}
