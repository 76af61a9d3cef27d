//! The 5xx family's flash controller: erasing and programming, and the time that they take.
//!
//! Code in flash is held until the operation ends, and those cycles count. Code in RAM runs on
//! and polls BUSY.
//!
//! It writes bytes, words, long words and blocks in 75 us, erases segments, banks or all in 27.5 ms, and
//! has the locks. Left out: wear, the programming current, reads while it is busy, and the bootloader. The
//! times and details are from memory of TI's documents, and unconfirmed.

use std::ops::Range;

use super::Write;
use super::sys::{FLASH_VIOLATION, USER_NMI_VECTOR};
use crate::board::memory::BLANK;
use crate::msp430::system::{Reset, Schedule, System};
use crate::peripheral::Peripheral;
use crate::time::{MICROSECOND, MILLISECOND, Time};

const FCTL1: u16 = 0x140;
const FCTL3: u16 = 0x144;
const FCTL4: u16 = 0x146;
const KEY: u8 = 0xA5;

// FCTL1.
const ERASE_SEGMENT: u8 = 0x02;
const ERASE_BANK: u8 = 0x04;
const ERASE_ALL: u8 = ERASE_SEGMENT | ERASE_BANK;
const WRITE_WORD: u8 = 0x40;
const WRITE_LONG: u8 = 0x80;
const WRITE_BLOCK: u8 = WRITE_WORD | WRITE_LONG;
// FCTL3.
const BUSY: u8 = 0x01;
const KEY_VIOLATED: u8 = 0x02;
const ACCESS_VIOLATED: u8 = 0x04;
const READY: u8 = 0x08;
const LOCK: u8 = 0x10;
const LOCK_A: u8 = 0x40;
// FCTL4.
const LOCK_INFO: u8 = 0x80;

/// The data sheet gives only limits: 64 to 85 us, 37 to 49 us and 23 to 32 ms. These are their middles.
const WRITE_TIME: Time = 149 * MICROSECOND / 2;
const BLOCK_WRITE_TIME: Time = 43 * MICROSECOND;
const ERASE_TIME: Time = 55 * MILLISECOND / 2;

const INFO: Range<u32> = 0x1800..0x1A00;
const INFO_A: Range<u32> = 0x1980..0x1A00;
const INFO_SEGMENT: u32 = 128;
const MAIN_SEGMENT: u32 = 512;
/// A bank is 64 KB of addresses. What lies beyond the last one belongs to the first.
const BANK_BITS: u32 = 0x3_0000;

pub struct Flash {
    main: Range<u32>,
    mode: u8,
    status: u8,
    options: u8,
    busy_until: Time,
    /// A long word being gathered: its address, its bytes, and which of them have been written.
    long_word: (u32, [u8; 4], u8),
}

impl Flash {
    pub fn new(main: Range<u32>) -> Self {
        Self {
            main,
            mode: 0,
            status: LOCK | LOCK_A,
            options: 0,
            busy_until: 0,
            long_word: (0, [BLANK; 4], 0),
        }
    }

    fn is_writable(&self, address: u32) -> bool {
        let info_is_open = self.options & LOCK_INFO == 0
            && !(INFO_A.contains(&address) && self.status & LOCK_A != 0);
        self.status & LOCK == 0
            && (self.main.contains(&address) || (INFO.contains(&address) && info_is_open))
    }

    fn erase(&mut self, address: u32, system: &mut System) -> Time {
        let mut erase = |address| _ = system.board.memory.program(address, BLANK);
        match self.mode & ERASE_ALL {
            ERASE_SEGMENT => {
                let size = if INFO.contains(&address) { INFO_SEGMENT } else { MAIN_SEGMENT };
                (address & !(size - 1)..=address | (size - 1)).for_each(erase);
            }
            _ if !self.main.contains(&address) => return 0,
            ERASE_BANK => {
                self.main.clone().filter(|other| (other ^ address) & BANK_BITS == 0).for_each(erase)
            }
            _ => self.main.clone().for_each(&mut erase),
        }
        self.mode &= !ERASE_ALL;
        ERASE_TIME
    }

    /// Programming can only clear bits.
    fn program(&mut self, address: u32, write: Write, system: &mut System) -> Time {
        let (start, bytes, written) = &mut self.long_word;
        if *start != address & !3 || *written == 0 {
            (*start, *bytes, *written) = (address & !3, [BLANK; 4], 0);
        }
        let offset = address as usize & 2;
        let old = u16::from_le_bytes([bytes[offset], bytes[offset + 1]]);
        bytes[offset..offset + 2].copy_from_slice(&write.merge(old).to_le_bytes());
        *written |=
            (u8::from(write.lanes.has_low()) | u8::from(write.lanes.has_high()) << 1) << offset;
        if self.mode & WRITE_LONG != 0 && *written != 0b1111 {
            return 0;
        }
        *written = 0;
        let memory = &mut system.board.memory;
        for (address, byte) in (*start..).zip(*bytes) {
            memory.program(address, memory.peek(address).unwrap_or(BLANK) & byte);
        }
        if self.mode & WRITE_BLOCK == WRITE_BLOCK { BLOCK_WRITE_TIME } else { WRITE_TIME }
    }
}

impl Peripheral<System> for Flash {
    fn addresses(&self) -> Vec<Range<u16>> {
        vec![FCTL1..FCTL1 + 2, FCTL3..FCTL4 + 2]
    }

    fn peek(&self, address: u16, system: &System) -> u16 {
        let value = match address {
            FCTL1 => self.mode,
            FCTL3 => self.status | if system.now < self.busy_until { BUSY } else { READY },
            _ => self.options,
        };
        0x9600 | u16::from(value)
    }

    fn write(&mut self, address: u16, write: Write, system: &mut System) {
        if !write.has_key(KEY) {
            self.status |= KEY_VIOLATED;
            return system.request_reset(Reset::FlashKey);
        }
        let value = write.value as u8;
        match address {
            FCTL1 => self.mode = value,
            // Writing a 1 toggles LOCKA.
            FCTL3 => {
                self.status = (value & (KEY_VIOLATED | ACCESS_VIOLATED | LOCK))
                    | ((self.status ^ value) & LOCK_A)
            }
            _ => self.options = value,
        }
    }

    fn write_flash(&mut self, address: u32, write: Write, system: &mut System) -> bool {
        if self.mode & (ERASE_ALL | WRITE_BLOCK) == 0 || system.now < self.busy_until {
            self.status |= ACCESS_VIOLATED;
            return false;
        }
        if !self.is_writable(address) {
            return false;
        }
        let duration = if self.mode & ERASE_ALL != 0 {
            self.erase(address, system)
        } else {
            self.program(address, write, system)
        };
        self.busy_until = system.now + duration;
        let board = &mut system.board;
        if !board.memory.is_ram(board.pc) {
            board.timeline.counts.cycles = board.timeline.cycle_at(self.busy_until);
        }
        true
    }

    fn reset(&mut self, reset: Reset, _: &mut System) {
        let key_violated = if reset.is_por() { 0 } else { self.status & KEY_VIOLATED };
        *self = Self::new(self.main.clone());
        self.status |= key_violated;
    }

    fn schedule(&self, system: &System, schedule: &mut Schedule) {
        if self.status & ACCESS_VIOLATED != 0 && system.sfr_enables & FLASH_VIOLATION != 0 {
            schedule.non_maskable_interrupt(USER_NMI_VECTOR);
        }
    }
}
