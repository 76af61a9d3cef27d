//! The interface of a peripheral, on every architecture.
//!
//! Peripherals do not tick: each rests until it is accessed or an event that it scheduled falls
//! due. They reach each other through their family's [`Bus`]: its signals, and its registers.

mod bus;
pub mod calendar;
#[cfg(test)]
mod tests;

use std::ops::Range;

use crate::board::activity::States;
use crate::{Activity, Agenda};
pub use bus::{Bus, Peripherals};

/// A mask of the bits of a word that an access reaches.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Lanes<Word>(pub Word);

/// A write to a word. The bits of `value` outside `lanes` are 0.
#[derive(Clone, Copy, Debug)]
pub struct Write<Word> {
    pub value: Word,
    pub lanes: Lanes<Word>,
}

/// What the peripherals ask for now and expect later.
pub struct Schedule<Requests> {
    pub agenda: Agenda,
    /// What is on, by name. Spans are cut where this changes, and the host prices each name.
    pub states: States,
    /// Interrupts and clocks, by the family's rules of priority.
    pub requests: Requests,
}

impl<Requests: Default> Schedule<Requests> {
    pub fn new(interrupts_enabled: bool) -> Self {
        let agenda = Agenda::new(Activity::Idle, interrupts_enabled);
        Self { agenda, states: States::default(), requests: Requests::default() }
    }
}

pub type PeripheralList<B> = Vec<Box<dyn Peripheral<B>>>;

/// A module on a family's bus. Addresses are those of whole words.
///
/// Before a write every peripheral is advanced, and after it every one is driven and asked for its
/// schedule. Before a read or a local write only the one that is accessed is advanced.
pub trait Peripheral<B: Bus>: Send + Sync {
    /// Where two peripherals claim a word, the later in the chip's list has it.
    fn addresses(&self) -> Vec<Range<B::Address>>;

    /// Whether it need not be advanced, driven or asked for its schedule until it is first accessed.
    fn waits_for_use(&self) -> bool {
        false
    }

    /// Whether a write here concerns no other module, which makes it quick. If it changes the
    /// schedule, `write` sets `Board::attention`.
    fn writes_locally(&self, _address: B::Address, _system: &B) -> bool {
        false
    }

    /// Read as a debugger does, without side effects.
    fn peek(&self, address: B::Address, system: &B) -> B::Word;

    /// Read as the CPU does. A side effect that changes the schedule sets `Board::attention`.
    fn read(&mut self, address: B::Address, _lanes: Lanes<B::Word>, system: &mut B) -> B::Word {
        self.peek(address, system)
    }

    fn write(&mut self, address: B::Address, write: Write<B::Word>, system: &mut B);

    /// The bus makes these pairs of calls as one, which a polling loop notices.
    fn advance_and_read(
        &mut self,
        address: B::Address,
        lanes: Lanes<B::Word>,
        system: &mut B,
    ) -> B::Word {
        self.advance(system);
        self.read(address, lanes, system)
    }

    fn advance_and_write(&mut self, address: B::Address, write: Write<B::Word>, system: &mut B) {
        self.advance(system);
        self.write(address, write, system);
    }

    /// The CPU writes to flash. Returns whether this peripheral dealt with it.
    fn write_flash(&mut self, _address: u32, _write: Write<B::Word>, _system: &mut B) -> bool {
        false
    }

    fn reset(&mut self, reset: B::Reset, system: &mut B);

    /// The delay after a reset is over, and the CPU is about to run.
    fn start(&mut self, _system: &mut B) {}

    /// Let time pass up to `system.now`, under the clocks that `system` holds.
    fn advance(&mut self, _system: &mut B) {}

    /// Set the signals that this peripheral drives, from its registers and the other signals.
    fn drive(&mut self, _system: &mut B) {}

    /// Ask for interrupts and clocks, name what is on, and say when `advance` will next change
    /// something that matters.
    fn schedule(&self, _system: &B, _schedule: &mut Schedule<B::Requests>) {}

    /// The CPU has taken the interrupt with this vector, which may be another peripheral's.
    fn acknowledge(&mut self, _vector: u16, _system: &mut B) {}
}
