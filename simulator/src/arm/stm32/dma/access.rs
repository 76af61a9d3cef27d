//! A DMA controller's reads and writes, and the cycles of HCLK that they take.

use std::ops::Range;

use crate::arm::memory::PRIVATE;
use crate::arm::system::System;
use crate::board::memory::Kind;

const APB1: Range<u32> = 0x4000_0000..0x4001_0000;
const APB2: Range<u32> = 0x4001_0000..0x4002_0000;
const PORTS: Range<u32> = 0x4800_0000..0x4800_2000;

/// To arbitrate, to work out the addresses, and to acknowledge. These cycles and those of an access
/// are from ST's AN2548, as remembered: unconfirmed.
pub const OVERHEAD_CYCLES: u32 = 3;
const APB_CYCLES: f64 = 2.0;

/// One end of a transfer.
#[derive(Clone, Copy)]
pub struct Access {
    address: u32,
    bytes: u32,
}

impl Access {
    /// The controller ignores the address's bits below the size.
    pub fn new(address: u32, bytes: u32) -> Self {
        Self { address: address & !(bytes - 1), bytes }
    }

    pub fn is_in_memory(self, system: &System) -> bool {
        system.board.memory.place(self.address).is_some()
    }

    pub fn is_in_port(self) -> bool {
        PORTS.contains(&self.address)
    }

    pub fn cycles(self, system: &System) -> u32 {
        let clocks = &system.stm32.clocks;
        let bus = match self.address {
            address if APB1.contains(&address) => clocks.apb1,
            address if APB2.contains(&address) => clocks.apb2,
            address if system.board.memory.kind(address) == Some(Kind::Rom) => {
                return 1 + system.flash.access.wait_states;
            }
            _ => return 1,
        };
        let divisor = clocks.ahb.zip(bus).map_or(1.0, |(ahb, bus)| ahb.hz() / bus.hz());
        1 + (APB_CYCLES * divisor).round() as u32
    }

    /// `None` on a bus error. Only the CPU reaches its own registers.
    pub fn read(self, system: &mut System) -> Option<u32> {
        if PRIVATE.contains(&self.address) {
            None
        } else if self.is_in_memory(system) {
            system.load_memory(self.address, self.bytes)
        } else {
            system.load_register(self.address, self.bytes)
        }
    }

    /// `None` on a bus error.
    pub fn write(self, value: u32, system: &mut System) -> Option<()> {
        if PRIVATE.contains(&self.address) {
            return None;
        }
        system.store(self.address, self.bytes, value)
    }
}
