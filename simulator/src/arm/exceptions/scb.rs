//! The system control block, with the FPU's context registers.

use std::ops::Range;

use super::nvic::{priority_word, set_priorities};
use super::state::{Exceptions, FIRST_INTERRUPT, NMI, PEND_SV, SV_CALL, SYS_TICK, Set};
use crate::arm::fpu::{Context, Status};
use crate::arm::system::{Reset, System};
use crate::peripheral::{Peripheral, Write};

const ACTLR: u32 = 0xE000_E008;
const CPUID: u32 = 0xE000_ED00;
const ICSR: u32 = 0xE000_ED04;
const VTOR: u32 = 0xE000_ED08;
const AIRCR: u32 = 0xE000_ED0C;
const SCR: u32 = 0xE000_ED10;
const CCR: u32 = 0xE000_ED14;
const SHPR: u32 = 0xE000_ED18;
const SHCSR: u32 = 0xE000_ED24;
/// Up to here lie the faults' status registers. They stay 0, as a fault ends the run.
const FAULTS_END: u32 = 0xE000_ED40;
const CPACR: u32 = 0xE000_ED88;
const FPCCR: u32 = 0xE000_EF34;
const FPCAR: u32 = 0xE000_EF38;
const FPDSCR: u32 = 0xE000_EF3C;
const MVFR0: u32 = 0xE000_EF40;
const MVFR1: u32 = 0xE000_EF44;

const CORTEX_M4_R0P1: u32 = 0x410F_C241;
const AIRCR_KEY: u32 = 0x05FA;
const SYSRESETREQ: u32 = 1 << 2;
const FAULT_ENABLES: u32 = 7 << 16;
/// The three faults, SVCall, the debug monitor, PendSV and SysTick.
const WITH_PRIORITY: Set = 0b1101_1000_0111_0000;
/// Exceptions, and their bits in a register.
const ICSR_SET: [(u16, u32); 3] = [(NMI, 31), (PEND_SV, 28), (SYS_TICK, 26)];
const ICSR_CLEAR: [(u16, u32); 2] = [(PEND_SV, 27), (SYS_TICK, 25)];
const SHCSR_ACTIVE: [(u16, u32); 3] = [(SV_CALL, 7), (PEND_SV, 10), (SYS_TICK, 11)];
const SHCSR_PENDING: [(u16, u32); 1] = [(SV_CALL, 15)];

#[derive(Default)]
pub struct Scb {
    auxiliary: u32,
    fault_enables: u32,
}

fn to_bits(set: Set, places: &[(u16, u32)]) -> u32 {
    places.iter().map(|&(number, bit)| ((set >> number & 1) as u32) << bit).sum()
}

fn to_set(bits: u32, places: &[(u16, u32)]) -> Set {
    places.iter().map(|&(number, bit)| Set::from(bits >> bit & 1) << number).sum()
}

fn interrupt_status(exceptions: &Exceptions) -> u32 {
    let returns_to_base = exceptions.active.count_ones() <= 1;
    to_bits(exceptions.pending, &ICSR_SET)
        | u32::from(exceptions.pending >> FIRST_INTERRUPT != 0) << 22
        | u32::from(exceptions.first_pending().unwrap_or(0)) << 12
        | u32::from(returns_to_base) << 11
        | u32::from(exceptions.current)
}

impl Peripheral<System> for Scb {
    fn addresses(&self) -> Vec<Range<u32>> {
        vec![ACTLR..ACTLR + 4, CPUID..FAULTS_END, CPACR..CPACR + 4, FPCCR..MVFR1 + 4]
    }

    fn peek(&self, address: u32, system: &System) -> u32 {
        let (exceptions, context) = (&system.exceptions, &system.float_context);
        match address {
            ACTLR => self.auxiliary,
            CPUID => CORTEX_M4_R0P1,
            ICSR => interrupt_status(exceptions),
            VTOR => exceptions.vector_table,
            AIRCR => !AIRCR_KEY << 16 | u32::from(exceptions.grouping) << 8,
            SCR => exceptions.sleep_control,
            CCR => exceptions.configuration,
            SHPR..SHCSR => priority_word(exceptions, address - SHPR + 4),
            SHCSR => {
                self.fault_enables
                    | to_bits(exceptions.active, &SHCSR_ACTIVE)
                    | to_bits(exceptions.pending, &SHCSR_PENDING)
            }
            CPACR => context.access,
            FPCCR => context.control,
            FPCAR => context.address,
            FPDSCR => context.default_modes,
            MVFR0 => 0x1011_0021,
            MVFR1 => 0x1100_0011,
            _ => 0,
        }
    }

    fn write(&mut self, address: u32, write: Write<u32>, system: &mut System) {
        let value = write.merge(self.peek(address, system));
        let (exceptions, context) = (&mut system.exceptions, &mut system.float_context);
        match address {
            ACTLR => {
                self.auxiliary = value & 0x307;
                if self.auxiliary != 0 {
                    system.board.use_unmodelled("the SCB", "ACTLR");
                }
            }
            ICSR => {
                exceptions.pending &= !to_set(write.value, &ICSR_CLEAR);
                exceptions.pend(to_set(write.value, &ICSR_SET));
            }
            VTOR => exceptions.vector_table = value & 0x3FFF_FF80,
            AIRCR if value >> 16 == AIRCR_KEY => {
                exceptions.grouping = (value >> 8 & 7) as u8;
                if value & SYSRESETREQ != 0 {
                    system.reset_request = Some(Reset::Software);
                }
            }
            SCR => exceptions.sleep_control = value & 0x16,
            CCR => exceptions.configuration = value & 0x31B,
            SHPR..SHCSR => set_priorities(exceptions, address - SHPR + 4, write, WITH_PRIORITY),
            SHCSR => {
                self.fault_enables = value & FAULT_ENABLES;
                exceptions.active &= !to_set(!value, &SHCSR_ACTIVE);
                exceptions.active |= to_set(value, &SHCSR_ACTIVE);
                exceptions.pending &= !to_set(!value, &SHCSR_PENDING);
                exceptions.pend(to_set(value, &SHCSR_PENDING));
            }
            CPACR => context.access = value & 0x00F0_0000,
            FPCCR => context.control = value & 0xC000_017B,
            FPCAR => context.address = value & !7,
            FPDSCR => context.default_modes = value & Status::MODES,
            _ => {}
        }
    }

    fn reset(&mut self, _reset: Reset, system: &mut System) {
        (*self, system.float_context) = (Self::default(), Context::default());
    }
}
