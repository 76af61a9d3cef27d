//! Exceptions, sleep, and the core's own peripherals.
//!
//! Modelled: both stacks, privilege, priority groups, the three masks, lazy stacking, VTOR, SYSRESETREQ,
//! WFI, WFE, SEVONPEND and SLEEPONEXIT. SLEEPDEEP stops SysTick. By Arm's figures an entry takes 12 cycles,
//! a return 10, tail-chaining 6, and saving or restoring the FPU 17.
//!
//! Left out: fault handlers, since a fault stops the run with its cause; late arrival; interrupting a
//! divide or a multiple transfer; the MPU and ITM. Unconfirmed: the rules of WFE and SLEEPONEXIT, the ID
//! registers, and that the cycle counter stops in sleep.

mod dwt;
mod frames;
mod nvic;
mod scb;
mod special;
mod state;
mod systick;
mod unmodelled;

use super::Arm;
use super::system::System;
use crate::peripheral::{Bus, PeripheralList};
pub use state::{Exceptions, FIRST_INTERRUPT, Layout};
use state::{
    NMI, PEND_SV, SV_CALL, SYS_TICK, Set, TRAP_DIVISION, TRAP_UNALIGNED, UNPRIVILEGED_PENDING, Wait,
};

/// What every Cortex-M4 has on its private bus.
pub fn peripherals() -> PeripheralList<System> {
    vec![
        Box::new(unmodelled::Unmodelled),
        Box::new(nvic::Nvic),
        Box::new(scb::Scb::default()),
        Box::new(systick::SysTick::default()),
        Box::new(dwt::Dwt::default()),
    ]
}

pub fn name_exception(number: u16) -> String {
    match number {
        NMI => "the NMI".to_owned(),
        SV_CALL => "SVCall".to_owned(),
        PEND_SV => "PendSV".to_owned(),
        SYS_TICK => "SysTick".to_owned(),
        _ => format!("interrupt {}", number - FIRST_INTERRUPT),
    }
}

impl Arm {
    /// Follow the interrupt lines, and find what the core is to take next. Returns whether it woke.
    pub(super) fn settle_exceptions(&mut self, lines: Set) -> bool {
        let exceptions = &mut self.system.exceptions;
        exceptions.follow_lines(lines << FIRST_INTERRUPT);
        let has_woken = exceptions.wake();
        exceptions.next = exceptions.due();
        exceptions.frame_is_kept &= exceptions.wait.is_some() || exceptions.next.is_some();
        has_woken
    }

    fn begin_wait(&mut self, wait: Wait) {
        // Deep sleep stops clocks, whose ticks so far must be counted first.
        self.system.advance();
        self.system.exceptions.wait = Some(wait);
    }

    #[inline(always)]
    pub(super) fn exception_is_due(&self) -> bool {
        self.system.exceptions.next.is_some()
    }

    pub(super) fn is_asleep(&self) -> bool {
        self.system.exceptions.wait.is_some()
    }

    pub(super) fn exception_number(&self) -> u32 {
        self.system.exceptions.current.into()
    }

    pub(super) fn is_in_handler(&self) -> bool {
        self.system.exceptions.current != 0
    }

    pub(super) fn uses_main_stack(&self) -> bool {
        !self.system.exceptions.uses_process_stack
    }

    pub(super) fn traps_unaligned(&self) -> bool {
        self.system.exceptions.configuration & TRAP_UNALIGNED != 0
    }

    pub(super) fn traps_division_by_zero(&self) -> bool {
        self.system.exceptions.configuration & TRAP_DIVISION != 0
    }

    /// Whether the running code may reach this address on the private bus.
    pub(super) fn may_reach_private(&self, address: u32) -> bool {
        let exceptions = &self.system.exceptions;
        exceptions.is_privileged()
            || unmodelled::ITM.contains(&address)
            || (address == nvic::STIR && exceptions.configuration & UNPRIVILEGED_PENDING != 0)
    }
}
