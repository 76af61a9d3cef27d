//! Sends each access to memory, the multiplier or a peripheral.

use std::collections::{BTreeMap, BTreeSet};

use super::device::Device;
use super::fram::{IN_FRAM, Touch};
use super::instruction::{ADDRESS_MASK, Width};
use super::multiplier::Multiplier;
use super::peripherals::{Lanes, Write};
use super::system::{Reset, System};
use crate::board::Board;
use crate::board::memory::{Kind, Memory, READ_ONLY, Region};
use crate::peripheral::Bus;
use crate::{Options, Trap};

/// What a read from vacant memory returns: the opcode of `jmp $`.
const VACANT: u16 = 0x3FFF;

const READ: &str = "read from";
const WRITE: &str = "write to";

/// Some instructions: a bit for each word address.
pub struct CodeAddresses(Vec<u64>);

impl CodeAddresses {
    fn new() -> Self {
        Self(vec![0; (ADDRESS_MASK as usize).div_ceil(128)])
    }

    pub fn insert(&mut self, pc: u32) {
        self.0[pc as usize / 128] |= 1 << (pc / 2 % 64);
    }

    pub fn contains(&self, pc: u32) -> bool {
        self.0[pc as usize / 128] & 1 << (pc / 2 % 64) != 0
    }
}

pub struct AddressSpace {
    /// The instructions that have reached a peripheral, and those that have had an operand in FRAM.
    pub bus_users: CodeAddresses,
    pub fram_users: CodeAddresses,
    /// The latter have grown since translated code was last dropped.
    pub has_new_fram_users: bool,
    pub has_fram: bool,
    /// On a chip with FRAM: the present step's operands in memory.
    pub touches: Vec<Touch>,
    pub system: System,
    pub multiplier: Multiplier,
    device: &'static Device,
    /// For each kind of access, the words that it has reached where the chip has nothing.
    strays: BTreeMap<&'static str, BTreeSet<u32>>,
}

impl AddressSpace {
    pub fn new(device: &'static Device, options: &Options) -> Result<Self, String> {
        let mut regions = vec![Region::new(Kind::Ram, device.ram.clone())];
        regions.extend(device.fram.iter().map(|range| Region::new(Kind::Fram, range.clone())));
        regions.extend(device.rom.iter().map(|range| Region::new(Kind::Rom, range.clone())));
        let mut memory = Memory::flat(device.cpu.address_mask() as usize + 1, &regions);
        for range in device.fram {
            memory.marks_mut(range.clone()).iter_mut().for_each(|marks| *marks |= IN_FRAM);
        }
        for (start, bytes) in device.factory_data {
            for (address, &value) in (*start..).zip(*bytes) {
                memory.program(address, value);
            }
        }
        let board = Board::new(memory, device.ports, options);
        let system = System::new(board, device.ports.len(), (device.peripherals)(options)?);
        let mut space = Self {
            system,
            multiplier: Multiplier::default(),
            device,
            strays: BTreeMap::new(),
            bus_users: CodeAddresses::new(),
            fram_users: CodeAddresses::new(),
            has_new_fram_users: false,
            has_fram: !device.fram.is_empty(),
            touches: Vec::new(),
        };
        space.reset(Reset::PowerUp);
        Ok(space)
    }

    pub fn reset(&mut self, reset: Reset) {
        self.system.status = 0;
        self.multiplier = Multiplier::default();
        self.system.reset(reset);
        // The supervisor may repeat its request while it is being reset.
        self.system.reset_request = None;
    }

    #[inline(never)]
    fn note(&mut self, touch: Touch) {
        self.touches.push(touch);
    }

    /// `cycle` is when the read happens, which only the multiplier minds.
    #[inline(always)]
    pub fn read(&mut self, address: u32, width: Width, cycle: u64) -> Result<u32, Trap> {
        if self.has_fram {
            self.note(Touch { address, width, writes: false });
        }
        match width {
            Width::Byte => match self.system.board.memory.read(address) {
                Some(value) => Ok(value.into()),
                None => Ok(u32::from(
                    self.read_outside(address & !1, Lanes::of_byte(address), cycle)?
                        >> (8 * (address & 1)),
                ) & 0xFF),
            },
            Width::Word => self.read_word(address, cycle),
            Width::Address => {
                let low = self.read_word(address, cycle)?;
                Ok((low | self.read_word((address + 2) & ADDRESS_MASK, cycle + 1)? << 16)
                    & ADDRESS_MASK)
            }
        }
    }

    #[inline(always)]
    fn read_word(&mut self, address: u32, cycle: u64) -> Result<u32, Trap> {
        match self.system.board.memory.read_plain_word(address & !1) {
            Some(value) => Ok(value.into()),
            None => self.read_marked_word(address, cycle),
        }
    }

    #[inline(never)]
    fn read_marked_word(&mut self, address: u32, cycle: u64) -> Result<u32, Trap> {
        let (address, memory) = (address & !1, &mut self.system.board.memory);
        match (memory.read(address), memory.read(address + 1)) {
            (Some(low), Some(high)) => Ok(u16::from_le_bytes([low, high]).into()),
            _ => self.read_outside(address, Lanes::BOTH, cycle).map(u32::from),
        }
    }

    #[inline(always)]
    pub fn write(&mut self, address: u32, width: Width, value: u32) -> Result<(), Trap> {
        if self.has_fram {
            self.note(Touch { address, width, writes: true });
        }
        match width {
            Width::Byte if self.system.board.memory.write(address, value as u8) => Ok(()),
            Width::Byte => self.write_outside(address & !1, Write::byte(address, value as u8)),
            Width::Word => self.write_word(address, value as u16),
            Width::Address => {
                self.write_word(address, value as u16)?;
                self.write_word((address + 2) & ADDRESS_MASK, (value >> 16) as u16 & 0xF)
            }
        }
    }

    #[inline(always)]
    fn write_word(&mut self, address: u32, value: u16) -> Result<(), Trap> {
        if self.system.board.memory.write_plain_word(address & !1, value) {
            Ok(())
        } else {
            self.write_marked_word(address, value)
        }
    }

    #[inline(never)]
    fn write_marked_word(&mut self, address: u32, value: u16) -> Result<(), Trap> {
        let (address, memory) = (address & !1, &mut self.system.board.memory);
        if memory.write(address, value as u8) && memory.write(address + 1, (value >> 8) as u8) {
            return Ok(());
        }
        self.write_outside(address, Write { value, lanes: Lanes::BOTH })
    }

    #[inline(never)]
    fn read_outside(&mut self, address: u32, lanes: Lanes, cycle: u64) -> Result<u16, Trap> {
        let board = &mut self.system.board;
        if self.device.multiplier.contains(&address) {
            let offset = address - self.device.multiplier.start;
            let value = self.multiplier.read(offset, cycle, &mut board.usage);
            return value.map_err(|problem| board.fault("multiplier", problem.to_string()).into());
        }
        if board.recording {
            return Err(Trap::Outside);
        }
        self.bus_users.insert(board.pc);
        Ok(self.system.read_register(address, lanes).unwrap_or_else(|| {
            let is_peripheral = self.warn_unmapped(address, READ);
            if is_peripheral { 0 } else { VACANT }
        }))
    }

    #[inline(never)]
    fn write_outside(&mut self, address: u32, write: Write) -> Result<(), Trap> {
        let board = &mut self.system.board;
        if self.device.multiplier.contains(&address) {
            let offset = address - self.device.multiplier.start;
            self.multiplier.write(offset, write, board.timeline.counts.cycles, &mut board.usage);
            self.multiplier.count_into(&mut board.timeline.counts);
            return Ok(());
        }
        if board.recording {
            return Err(Trap::Outside);
        }
        self.bus_users.insert(board.pc);
        if self.system.write_register(address, write).is_some() {
            return Ok(());
        }
        if self.system.board.memory.marks(address) & READ_ONLY == 0 {
            self.warn_unmapped(address, WRITE);
        } else if !self.system.write_flash(address, write) {
            let text = "a write to flash was ignored: the flash controller is not set up for it";
            self.system.board.warn(text);
        }
        Ok(())
    }

    /// Returns whether a peripheral lies at the address.
    fn warn_unmapped(&mut self, address: u32, access: &'static str) -> bool {
        let name = self.device.unmodelled.iter().find(|(range, _)| range.contains(&address));
        match name {
            Some((_, name)) => {
                let (board, register) =
                    (&mut self.system.board, format!("register 0x{address:04X}"));
                if access == READ {
                    board.poll_unmodelled(name, &register);
                } else {
                    board.use_unmodelled(name, &register);
                }
            }
            None => self.warn_stray(address, access),
        }
        name.is_some()
    }

    /// One warning sums up all reads where the chip has nothing, and one all writes.
    fn warn_stray(&mut self, address: u32, access: &'static str) {
        let words = self.strays.entry(access).or_default();
        if !words.insert(address) {
            return;
        }
        let place = match (words.first(), words.last()) {
            (Some(first), Some(last)) if first != last => {
                format!("{} words between 0x{first:04X} and 0x{last:04X}", words.len())
            }
            _ => format!("0x{address:04X}"),
        };
        let text = format!("{access} {place}, where the chip has nothing");
        self.system.board.revise_warning(access, &text);
    }

    /// Read without side effects.
    pub fn peek(&mut self, address: u32) -> Option<u8> {
        let word = if self.device.multiplier.contains(&address) {
            self.multiplier.peek((address & !1) - self.device.multiplier.start)
        } else if let Some(word) = self.system.peek_register(address & !1) {
            word
        } else {
            return self.system.board.memory.peek(address);
        };
        Some(word.to_le_bytes()[address as usize & 1])
    }
}
