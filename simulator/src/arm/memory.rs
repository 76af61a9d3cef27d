//! The CPU's loads and stores: to memory, the private bus and the chip's peripherals.

use std::ops::Range;

use super::Arm;
use super::misstep::Misstep;
use super::system::System;
use super::timing;
use crate::peripheral::{Bus, Lanes, Write};

/// The core's own registers: NVIC, SysTick, the cycle counter.
pub(super) const PRIVATE: Range<u32> = 0xE000_0000..0xE010_0000;
/// Each word of these is one bit of the megabyte that lies 32 MB below its start.
const BIT_BANDS: [Range<u32>; 2] = [0x2200_0000..0x2400_0000, 0x4200_0000..0x4400_0000];

/// The byte and the bit that a word of a bit band stands for.
fn banded_bit(address: u32) -> Option<(u32, u32)> {
    let band = BIT_BANDS.iter().find(|band| band.contains(&address))?;
    Some((band.start - 0x0200_0000 + (address - band.start) / 32, address / 4 % 8))
}

/// The bits of its word that an aligned access reaches, and how far up they lie.
fn lanes(address: u32, size: u32) -> (Lanes<u32>, u32) {
    let shift = 8 * (address % 4);
    (Lanes(u32::MAX >> (32 - 8 * size) << shift), shift)
}

/// Aligned accesses of 1, 2 or 4 bytes, by the CPU or a DMA controller. `None` is a bus error.
impl System {
    pub(super) fn load_memory(&mut self, address: u32, size: u32) -> Option<u32> {
        (0..size).try_fold(0, |value, at| {
            Some(value | u32::from(self.board.memory.read(address + at)?) << (8 * at))
        })
    }

    pub(super) fn load_register(&mut self, address: u32, size: u32) -> Option<u32> {
        let (lanes, shift) = lanes(address, size);
        Some((self.read_register(address & !3, lanes)? & lanes.0) >> shift)
    }

    pub(super) fn store(&mut self, address: u32, size: u32, value: u32) -> Option<()> {
        let memory = &mut self.board.memory;
        if memory.is_ram(address) {
            let mut bytes = (0..size).zip(value.to_le_bytes());
            return bytes.all(|(at, byte)| memory.write(address + at, byte)).then_some(());
        }
        let (lanes, shift) = lanes(address, size);
        let write = Write { value: value << shift & lanes.0, lanes };
        if memory.place(address).is_some() {
            return self.write_flash(address & !3, write).then_some(());
        }
        self.write_register(address & !3, write)
    }
}

impl Arm {
    /// Read 1, 2 or 4 bytes at any address.
    pub(super) fn load(&mut self, address: u32, size: u32) -> Result<u32, Misstep> {
        if address % size == 0 {
            return self.load_aligned(address, size);
        }
        self.allow_unaligned(address, size)?;
        let (first, last) = (address & !3, address.wrapping_add(size - 1) & !3);
        let missing = |_| Misstep::Read(address);
        let low = self.load_aligned(first, 4).map_err(missing)?;
        let high = if last == first { 0 } else { self.load_aligned(last, 4).map_err(missing)? };
        let both = u64::from(high) << 32 | u64::from(low);
        Ok((both >> (8 * (address % 4))) as u32 & lanes(0, size).0.0)
    }

    /// Write the low 1, 2 or 4 bytes of `value` at any address.
    pub(super) fn store(&mut self, address: u32, size: u32, value: u32) -> Result<(), Misstep> {
        if address % size == 0 {
            return self.store_aligned(address, size, value);
        }
        self.allow_unaligned(address, size)?;
        (0..size)
            .try_for_each(|at| self.store_aligned(address.wrapping_add(at), 1, value >> (8 * at)))
    }

    fn check_privilege(&self, address: u32) -> Result<(), Misstep> {
        let is_barred = PRIVATE.contains(&address) && !self.may_reach_private(address);
        if is_barred { Err(Misstep::Unprivileged(address)) } else { Ok(()) }
    }

    fn allow_unaligned(&mut self, address: u32, size: u32) -> Result<(), Misstep> {
        if self.traps_unaligned() || PRIVATE.contains(&address) {
            return Err(Misstep::Unaligned(address));
        }
        self.stall(timing::unaligned(address, size));
        Ok(())
    }

    /// For the instructions that fault unless their address is a multiple of `size`.
    pub(super) fn load_aligned(&mut self, address: u32, size: u32) -> Result<u32, Misstep> {
        if address % size != 0 {
            return Err(Misstep::Unaligned(address));
        }
        if self.system.board.memory.place(address).is_some() {
            if self.is_flash(address) {
                self.note_flash_read(address);
            }
            return self.system.load_memory(address, size).ok_or(Misstep::Read(address));
        }
        if let Some((byte, bit)) = banded_bit(address) {
            return Ok(self.load_aligned(byte, 1)? >> bit & 1);
        }
        self.check_privilege(address)?;
        self.system.load_register(address, size).ok_or(Misstep::Read(address))
    }

    pub(super) fn store_aligned(
        &mut self,
        address: u32,
        size: u32,
        value: u32,
    ) -> Result<(), Misstep> {
        if address % size != 0 {
            return Err(Misstep::Unaligned(address));
        }
        if let Some((byte, bit)) = banded_bit(address) {
            let others = self.load_aligned(byte, 1)? & !(1 << bit);
            return self.store_aligned(byte, 1, others | (value & 1) << bit);
        }
        self.check_privilege(address)?;
        self.system.store(address, size, value).ok_or(Misstep::Write(address))
    }

    pub(super) fn is_flash(&self, address: u32) -> bool {
        self.flash_view.place(address).is_some() || address < self.flash_view.size
    }
}
