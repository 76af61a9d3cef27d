//! Programming and erasing the flash. The times are those of the data sheet's table 63.
//!
//! Both stall code in the same bank. Left out: option bytes, protection and power-down. Unconfirmed: the
//! order of the error flags.

use std::ops::Range;

use super::signals::Mode;
use crate::Effect;
use crate::arm::system::{Reset, Schedule, System};
use crate::peripheral::{Peripheral, Write};
use crate::time::{MICROSECOND, Time};

const BASE: u32 = 0x4002_2000;
const INTERRUPT: u16 = 4;
const PDKEYR: u32 = 0x04;
const KEYR: u32 = 0x08;
const OPTKEYR: u32 = 0x0C;
const SR: u32 = 0x10;
const CR: u32 = 0x14;
const ECCR: u32 = 0x18;
const OPTR: u32 = 0x20;

const KEYS: [u32; 2] = [0x4567_0123, 0xCDEF_89AB];
const OPTION_KEYS: [u32; 2] = [0x0819_2A3B, 0x4C5D_6E7F];
/// As the chip leaves the factory: no protection, brown-out level 0, watchdogs by software.
const OPTIONS: u32 = 0xFFEF_F8AA;

const EOP: u32 = 1 << 0;
const OPERR: u32 = 1 << 1;
const PROGERR: u32 = 1 << 3;
const PGAERR: u32 = 1 << 5;
const SIZERR: u32 = 1 << 6;
const PGSERR: u32 = 1 << 7;
const ERRORS: u32 = PROGERR | PGAERR | SIZERR | PGSERR;
const BSY: u32 = 1 << 16;

const PG: u32 = 1 << 0;
const PER: u32 = 1 << 1;
const MER1: u32 = 1 << 2;
const MER2: u32 = 1 << 15;
const STRT: u32 = 1 << 16;
const OPTSTRT: u32 = 1 << 17;
const FSTPG: u32 = 1 << 18;
const EOPIE: u32 = 1 << 24;
const ERRIE: u32 = 1 << 25;
const OBL_LAUNCH: u32 = 1 << 27;
const OPTLOCK: u32 = 1 << 30;
const LOCK: u32 = 1 << 31;
const SETTINGS: u32 = 0x0704_8FFF;

const FLASH: u32 = 0x0800_0000;
const BANK_BYTES: u32 = 0x8_0000;
const PAGE_BYTES: u32 = 0x800;
const WRITE_TIME: Time = 8169 * MICROSECOND / 100;
/// A 32nd of a row's.
const FAST_WRITE_TIME: Time = 1910 * MICROSECOND / 32;
const PAGE_ERASE_TIME: Time = 22_020 * MICROSECOND;
const BANK_ERASE_TIME: Time = 22_130 * MICROSECOND;

#[derive(Default)]
pub struct FlashWriter {
    control: u32,
    status: u32,
    /// The last key that was written, with its register.
    last_key: (u32, u32),
    /// The first half of a double word, with its address.
    first_word: Option<(u32, u32)>,
    busy_until: Option<Time>,
}

/// Of an address in the flash, or in its alias at 0.
fn bank_of(address: u32) -> u32 {
    address / BANK_BYTES % 2
}

impl FlashWriter {
    fn fail(&mut self, error: u32) {
        self.status |= error | if self.control & ERRIE == 0 { 0 } else { OPERR };
        self.first_word = None;
    }

    /// Code in a bank that is being changed waits for the end.
    fn begin(&mut self, range: &Range<u32>, time: Time, system: &mut System) {
        self.busy_until = Some(self.busy_until.unwrap_or(system.now) + time);
        let pc = system.board.pc;
        let banks = bank_of(range.start)..=bank_of(range.end - 1);
        system.is_stalled |= !system.board.memory.is_ram(pc) && banks.contains(&bank_of(pc));
    }

    fn erase(&mut self, system: &mut System) {
        let bank = |number: u32| FLASH + number * BANK_BYTES;
        let (range, time) = match self.control & (PG | PER | MER1 | MER2 | FSTPG) {
            _ if self.status & ERRORS != 0 => return self.fail(PGSERR),
            PER => {
                let start = FLASH + (self.control >> 3 & 0x1FF) * PAGE_BYTES;
                (start..start + PAGE_BYTES, PAGE_ERASE_TIME)
            }
            MER1 => (bank(0)..bank(1), BANK_ERASE_TIME),
            MER2 => (bank(1)..bank(2), BANK_ERASE_TIME),
            both if both == MER1 | MER2 => (bank(0)..bank(2), BANK_ERASE_TIME),
            _ => return self.fail(PGSERR),
        };
        self.begin(&range, time, system);
        range.for_each(|address| _ = system.board.memory.program(address, 0xFF));
    }

    fn program(&mut self, address: u32, value: u64, system: &mut System) {
        let range = address..address + 8;
        // The check bits allow nothing but zeros over what has been written.
        if value != 0 && system.board.memory.bytes(range.clone()) != [0xFF; 8] {
            return self.fail(PROGERR);
        }
        self.begin(
            &range,
            if self.control & PG == 0 { FAST_WRITE_TIME } else { WRITE_TIME },
            system,
        );
        for (address, byte) in range.zip(value.to_le_bytes()) {
            system.board.memory.program(address, byte);
        }
    }

    fn take_key(&mut self, register: u32, key: u32, system: &mut System) {
        let (keys, lock) = if register == KEYR { (KEYS, LOCK) } else { (OPTION_KEYS, OPTLOCK) };
        let last = std::mem::replace(&mut self.last_key, (register, key));
        if last == (register, keys[0]) && key == keys[1] {
            self.control &= !lock;
        } else if key != keys[0] {
            system
                .board
                .warn("a wrong key was written to the flash: a real chip takes a bus fault");
        }
    }
}

impl Peripheral<System> for FlashWriter {
    fn addresses(&self) -> Vec<Range<u32>> {
        std::iter::once(BASE + PDKEYR..BASE + 0x400).collect()
    }

    fn waits_for_use(&self) -> bool {
        true
    }

    fn peek(&self, address: u32, _system: &System) -> u32 {
        match address - BASE {
            SR => self.status | self.busy_until.map_or(0, |_| BSY),
            CR => self.control,
            OPTR => OPTIONS,
            // An area that starts after its end protects nothing.
            0x24 | 0x44 => 0xFFFF_FFFF,
            0x28 | 0x48 => 0xFFFF_0000,
            0x2C | 0x30 | 0x4C | 0x50 => 0xFF00_FFFF,
            _ => 0,
        }
    }

    fn write(&mut self, address: u32, write: Write<u32>, system: &mut System) {
        let value = write.merge(self.peek(address, system));
        match address - BASE {
            PDKEYR | ECCR => {}
            register @ (KEYR | OPTKEYR) => self.take_key(register, value, system),
            SR => self.status &= !write.value,
            CR if self.control & LOCK != 0 => {}
            CR => {
                self.control = (self.control | value) & (LOCK | OPTLOCK) | value & SETTINGS;
                if value & (OPTSTRT | OBL_LAUNCH) != 0 {
                    system.board.use_unmodelled("FLASH", "the option bytes");
                }
                if value & STRT != 0 {
                    self.erase(system);
                }
            }
            _ => system.board.use_unmodelled("FLASH", "the option bytes"),
        }
    }

    fn write_flash(&mut self, address: u32, write: Write<u32>, system: &mut System) -> bool {
        if self.control & (PG | FSTPG) == 0 {
            system.board.warn("a write to flash was lost: it is not being programmed");
            self.fail(PGSERR);
        } else if self.status & ERRORS != 0 {
            self.fail(PGSERR);
        } else if write.lanes.0 != u32::MAX {
            self.fail(SIZERR);
        } else {
            match self.first_word.take() {
                None if address % 8 == 0 => self.first_word = Some((address, write.value)),
                Some((first, low)) if address == first + 4 => {
                    self.program(first, u64::from(write.value) << 32 | u64::from(low), system);
                }
                _ => self.fail(PGAERR),
            }
        }
        true
    }

    fn reset(&mut self, _reset: Reset, system: &mut System) {
        *self = Self { control: LOCK | OPTLOCK, ..Self::default() };
        system.is_stalled = false;
    }

    fn advance(&mut self, system: &mut System) {
        if self.busy_until.take_if(|time| system.now >= *time).is_some() {
            self.status |= if self.control & EOPIE == 0 { 0 } else { EOP };
            (system.is_stalled, system.board.attention) = (false, true);
        }
    }

    fn schedule(&self, _system: &System, schedule: &mut Schedule) {
        let ends = self.status & EOP != 0 && self.control & EOPIE != 0;
        let fails = self.status & OPERR != 0 && self.control & ERRIE != 0;
        schedule.requests.interrupt(INTERRUPT, ends || fails);
        if let Some(time) = self.busy_until {
            schedule.agenda.add(time, Effect::Progress);
            schedule.states.insert("flash-writing");
            schedule.requests.sleep_no_deeper(Mode::Sleep);
        }
    }
}
