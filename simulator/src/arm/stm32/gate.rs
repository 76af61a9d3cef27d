//! What RCC and PWR do to a peripheral from outside: they shut it off the bus, and reset it.

use std::ops::Range;

use super::modules::Module;
use crate::arm::system::{Reset, Schedule, System};
use crate::peripheral::{Lanes, Peripheral, Write};

#[derive(Clone, Copy)]
enum Gate {
    Clock(Module),
    Backup,
}

struct Gated<P> {
    gate: Gate,
    inner: P,
}

/// A module that reads as 0 and ignores writes without its bus clock, and that RCC can reset.
pub fn gated(
    module: Module,
    inner: impl Peripheral<System> + 'static,
) -> Box<dyn Peripheral<System>> {
    Box::new(Gated { gate: Gate::Clock(module), inner })
}

/// A module that ignores writes until PWR allows them. Its `reset` is called only when the backup
/// domain is reset.
pub fn in_backup_domain(inner: impl Peripheral<System> + 'static) -> Box<dyn Peripheral<System>> {
    Box::new(Gated { gate: Gate::Backup, inner })
}

impl<P> Gated<P> {
    fn is_readable(&self, system: &System) -> bool {
        match self.gate {
            Gate::Clock(module) => system.stm32.is_clocked(module),
            Gate::Backup => true,
        }
    }

    fn is_writable(&self, system: &System) -> bool {
        match self.gate {
            Gate::Clock(module) => {
                system.stm32.is_clocked(module) && !system.stm32.held_in_reset.has(module)
            }
            Gate::Backup => system.stm32.backup_is_writable,
        }
    }
}

impl<P: Peripheral<System>> Peripheral<System> for Gated<P> {
    fn addresses(&self) -> Vec<Range<u32>> {
        self.inner.addresses()
    }

    fn waits_for_use(&self) -> bool {
        self.inner.waits_for_use()
    }

    fn writes_locally(&self, address: u32, system: &System) -> bool {
        self.inner.writes_locally(address, system)
    }

    fn peek(&self, address: u32, system: &System) -> u32 {
        if self.is_readable(system) { self.inner.peek(address, system) } else { 0 }
    }

    fn read(&mut self, address: u32, lanes: Lanes<u32>, system: &mut System) -> u32 {
        if self.is_readable(system) { self.inner.read(address, lanes, system) } else { 0 }
    }

    fn write(&mut self, address: u32, write: Write<u32>, system: &mut System) {
        if self.is_writable(system) {
            return self.inner.write(address, write, system);
        }
        // Drivers clear registers of modules that were never on, which loses nothing.
        if write.value != 0 {
            system.board.warn(&match self.gate {
                Gate::Clock(module) => {
                    let name = module.name().to_uppercase();
                    format!(
                        "a write to {name} was lost: RCC has its clock off or holds it in reset"
                    )
                }
                Gate::Backup => "a write to the RTC was lost: set DBP in PWR_CR1 first".to_owned(),
            });
        }
    }

    fn write_flash(&mut self, address: u32, write: Write<u32>, system: &mut System) -> bool {
        self.inner.write_flash(address, write, system)
    }

    fn reset(&mut self, reset: Reset, system: &mut System) {
        if matches!(self.gate, Gate::Clock(_)) || reset == Reset::PowerOn {
            self.inner.reset(reset, system);
        }
    }

    fn start(&mut self, system: &mut System) {
        self.inner.start(system);
    }

    fn advance(&mut self, system: &mut System) {
        self.inner.advance(system);
    }

    fn drive(&mut self, system: &mut System) {
        let is_reset = match self.gate {
            Gate::Clock(module) => system.stm32.resets_due.set(module, false),
            Gate::Backup => std::mem::take(&mut system.stm32.backup_reset_is_due),
        };
        if is_reset {
            self.inner.reset(Reset::Module, system);
        }
        self.inner.drive(system);
    }

    fn schedule(&self, system: &System, schedule: &mut Schedule) {
        self.inner.schedule(system, schedule);
    }

    fn acknowledge(&mut self, vector: u16, system: &mut System) {
        self.inner.acknowledge(vector, system);
    }
}
