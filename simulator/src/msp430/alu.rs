//! Results and flags.

use super::instruction::{ADDRESS_MASK, CARRY, Condition, NEGATIVE, OVERFLOW, Op, Width, ZERO};
use crate::bits::bits_if;

impl Condition {
    #[inline(always)]
    pub(super) fn holds(self, status: u32) -> bool {
        let less = (status & NEGATIVE != 0) != (status & OVERFLOW != 0);
        match self {
            Self::NotZero => status & ZERO == 0,
            Self::Zero => status & ZERO != 0,
            Self::NoCarry => status & CARRY == 0,
            Self::Carry => status & CARRY != 0,
            Self::Negative => status & NEGATIVE != 0,
            Self::GreaterOrEqual => !less,
            Self::Less => less,
            Self::Always => true,
        }
    }
}

#[inline(always)]
fn flags(result: u32, width: Width, carry: bool, overflow: bool) -> u32 {
    bits_if(carry, CARRY)
        | bits_if(result == 0, ZERO)
        | bits_if(result & width.sign() != 0, NEGATIVE)
        | bits_if(overflow, OVERFLOW)
}

#[inline]
pub fn decimal_add(source: u32, destination: u32, mut carry: u32, width: Width) -> (u32, bool) {
    let mut result = 0;
    for shift in (0..width.mask().count_ones()).step_by(4) {
        let digit = ((source >> shift) & 0xF) + ((destination >> shift) & 0xF) + carry;
        carry = u32::from(digit > 9);
        result |= ((digit + 6 * carry) & 0xF) << shift;
    }
    (result, carry != 0)
}

/// The result of an operation, and the flags if it sets them.
#[inline(always)]
pub fn compute(
    op: Op,
    width: Width,
    source: u32,
    destination: u32,
    carry: u32,
) -> (u32, Option<u32>) {
    let (mask, sign) = (width.mask(), width.sign());
    let add = |addend: u32, carry: u32| {
        let sum = destination + addend + carry;
        let overflow = (destination ^ sum) & (addend ^ sum) & sign != 0;
        (sum & mask, Some(flags(sum & mask, width, sum > mask, overflow)))
    };
    let logic = |result: u32, overflow| (result, Some(flags(result, width, result != 0, overflow)));
    let shift_right = |top: u32| {
        let result = destination >> 1 | top;
        (result, Some(flags(result, width, destination & 1 != 0, false)))
    };
    match op {
        Op::Add => add(source, 0),
        Op::Addc => add(source, carry),
        Op::Sub | Op::Cmp => add(!source & mask, 1),
        Op::Subc => add(!source & mask, carry),
        Op::Rla => add(destination, 0),
        Op::Dadd => {
            let (result, carry) = decimal_add(source, destination, carry, width);
            (result, Some(flags(result, width, carry, false)))
        }
        Op::And | Op::Bit => logic(source & destination, false),
        Op::Xor => logic(source ^ destination, source & destination & sign != 0),
        Op::Bic => (!source & destination, None),
        Op::Bis => (source | destination, None),
        Op::Rrc => shift_right(carry * sign),
        Op::Rra => shift_right(destination & sign),
        Op::Rru => shift_right(0),
        Op::Swpb => ((destination & 0xF_0000) | u32::from((destination as u16).swap_bytes()), None),
        // A register takes all 20 bits even from SXT.W.
        Op::Sxt => (
            destination as i8 as u32 & ADDRESS_MASK,
            logic(destination as i8 as u32 & mask, false).1,
        ),
        _ => (source, None),
    }
}
