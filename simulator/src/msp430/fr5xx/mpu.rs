//! The memory protection unit, as far as it guards FRAM against writes.
//!
//! It has its reset and NMI. Left out: the rights to read and execute, and IP encapsulation.

use std::ops::Range;

use super::key::{Key, READ_BACK};
use super::power::is_brown_out;
use super::{INFORMATION, MAIN};
use crate::msp430::peripherals::{Lanes, Write};
use crate::msp430::system::{Reset, Schedule, System};
use crate::peripheral::Peripheral;

const MPUCTL0: u16 = 0x5A0;
const MPUCTL1: u16 = 0x5A2;
const MPUSEGB2: u16 = 0x5A4;
const MPUSEGB1: u16 = 0x5A6;
const MPUSAM: u16 = 0x5A8;
/// Only this unit's violations ever show in it.
const SYSSNIV: u16 = 0x19C;
const SYSTEM_NMI_VECTOR: u16 = 0xFFFC;

// MPUCTL0.
const ENABLE: u16 = 0x01;
const LOCK: u16 = 0x02;
const NMI_ENABLE: u16 = 0x10;
// Each segment's four bits of MPUSAM.
const MAY_WRITE: u16 = 0x2;
const RESETS: u16 = 0x8;

/// The three main segments and the information memory.
const VIOLATIONS: [Reset; 4] =
    [Reset::Segment1, Reset::Segment2, Reset::Segment3, Reset::InformationSegment];

#[derive(Default)]
pub struct Mpu {
    key: Key,
    control: u16,
    flags: u16,
    /// The NMI has been taken for these flags. It cannot interrupt its own handler.
    is_answered: bool,
    borders: [u16; 2],
    rights: u16,
    /// What the memory has been told to refuse.
    protected: [Range<u32>; 4],
}

impl Mpu {
    fn segments(&self) -> [Range<u32>; 4] {
        // Borders lie on whole kilobytes.
        let [one, other] =
            self.borders.map(|border| (u32::from(border & !0x3F) << 4).clamp(MAIN.start, MAIN.end));
        let (low, high) = (one.min(other), one.max(other));
        [MAIN.start..low, low..high, high..MAIN.end, INFORMATION]
    }

    fn has_right(&self, segment: usize, right: u16) -> bool {
        self.rights >> (4 * segment) & right != 0
    }

    fn forbids_writes(&self, segment: usize) -> bool {
        self.control & ENABLE != 0 && !self.has_right(segment, MAY_WRITE)
    }

    /// The segment whose violation SYSSNIV shows, and the value that it shows.
    fn first_violation(&self) -> Option<(usize, u16)> {
        let in_order = [(3, 0x0A), (0, 0x0C), (1, 0x0E), (2, 0x10)];
        let pending = if self.control & NMI_ENABLE != 0 { self.flags } else { 0 };
        in_order.into_iter().find(|(segment, _)| pending >> segment & 1 != 0)
    }
}

impl Peripheral<System> for Mpu {
    fn addresses(&self) -> Vec<Range<u16>> {
        vec![MPUCTL0..MPUSAM + 2, SYSSNIV..SYSSNIV + 2]
    }

    fn peek(&self, address: u16, _: &System) -> u16 {
        match address {
            MPUCTL0 => READ_BACK | self.control,
            MPUCTL1 => self.flags,
            MPUSEGB1 => self.borders[0],
            MPUSEGB2 => self.borders[1],
            MPUSAM => self.rights,
            _ => self.first_violation().map_or(0, |(_, value)| value),
        }
    }

    fn read(&mut self, address: u16, _: Lanes, system: &mut System) -> u16 {
        let value = self.peek(address, system);
        if let Some((segment, _)) = self.first_violation().filter(|_| address == SYSSNIV) {
            self.flags &= !(1 << segment);
            system.board.attention = true;
        }
        value
    }

    fn write(&mut self, address: u16, write: Write, system: &mut System) {
        if address == SYSSNIV {
            return self.flags = 0;
        }
        if !self.key.guard(address == MPUCTL0, write, Reset::MpuKey, system) {
            return;
        }
        let value = write.merge(self.peek(address, system));
        match address {
            MPUCTL1 => self.flags = value & 0xF,
            _ if self.control & LOCK != 0 => {}
            MPUCTL0 => self.control = value & (ENABLE | LOCK | NMI_ENABLE),
            MPUSEGB1 => self.borders[0] = value,
            MPUSEGB2 => self.borders[1] = value,
            _ => self.rights = value,
        }
    }

    fn write_flash(&mut self, address: u32, _: Write, system: &mut System) -> bool {
        let Some(segment) = self.segments().iter().position(|range| range.contains(&address))
        else {
            return false;
        };
        system.board.warn("a write to FRAM was ignored: the MPU or WPROT protects it");
        if self.forbids_writes(segment) {
            (self.flags, self.is_answered) = (self.flags | 1 << segment, false);
            if self.has_right(segment, RESETS) {
                system.request_reset(VIOLATIONS[segment]);
            }
        }
        true
    }

    fn reset(&mut self, reset: Reset, _: &mut System) {
        self.key = Key::default();
        if is_brown_out(reset) {
            (self.control, self.flags, self.borders, self.rights) = (0, 0, [0; 2], 0x7777);
        }
    }

    fn drive(&mut self, system: &mut System) {
        let mut protected = self.segments();
        for (segment, range) in protected.iter_mut().enumerate() {
            if !system.fram.is_read_only && !self.forbids_writes(segment) {
                *range = 0..0;
            }
        }
        if protected != self.protected {
            let memory = &mut system.board.memory;
            let before = std::mem::replace(&mut self.protected, protected.clone());
            before.into_iter().for_each(|range| memory.protect(range, false));
            protected.into_iter().for_each(|range| memory.protect(range, true));
        }
    }

    fn schedule(&self, _: &System, schedule: &mut Schedule) {
        if self.first_violation().is_some() && !self.is_answered {
            schedule.non_maskable_interrupt(SYSTEM_NMI_VECTOR);
        }
    }

    fn acknowledge(&mut self, vector: u16, _: &mut System) {
        self.is_answered |= vector == SYSTEM_NMI_VECTOR;
    }
}
