//! A DMA controller's reads and writes, and the cycles of HCLK that they take.

use std::ops::Range;

use crate::arm::system::System;
use crate::board::memory::Kind;
use crate::peripheral::{Bus, Lanes, Write};

const APB1: Range<u32> = 0x4000_0000..0x4001_0000;
const APB2: Range<u32> = 0x4001_0000..0x4002_0000;
const PORTS: Range<u32> = 0x4800_0000..0x4800_2000;
/// Only the CPU reaches its own registers.
const PRIVATE_START: u32 = 0xE000_0000;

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

    fn lanes(self) -> (Lanes<u32>, u32) {
        let shift = 8 * (self.address % 4);
        (Lanes(u32::MAX >> (32 - 8 * self.bytes) << shift), shift)
    }

    /// `None` on a bus error.
    pub fn read(self, system: &mut System) -> Option<u32> {
        if self.is_in_memory(system) {
            let memory = &mut system.board.memory;
            return (0..self.bytes).try_fold(0, |value, at| {
                Some(value | u32::from(memory.read(self.address + at)?) << (8 * at))
            });
        }
        if self.address >= PRIVATE_START {
            return None;
        }
        let (lanes, shift) = self.lanes();
        Some((system.read_register(self.address & !3, lanes)? & lanes.0) >> shift)
    }

    /// `None` on a bus error.
    pub fn write(self, value: u32, system: &mut System) -> Option<()> {
        if system.board.memory.is_ram(self.address) {
            let memory = &mut system.board.memory;
            let mut bytes = (0..self.bytes).zip(value.to_le_bytes());
            return bytes.all(|(at, byte)| memory.write(self.address + at, byte)).then_some(());
        }
        if self.address >= PRIVATE_START {
            return None;
        }
        let (lanes, shift) = self.lanes();
        let write = Write { value: value << shift & lanes.0, lanes };
        if self.is_in_memory(system) {
            return system.write_flash(self.address & !3, write).then_some(());
        }
        system.write_register(self.address & !3, write)
    }
}
