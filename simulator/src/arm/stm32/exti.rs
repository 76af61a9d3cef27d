//! EXTI: edges on pins and on internal lines, as interrupts, events and triggers for the ADCs.
//!
//! Unconfirmed: that a masked line sets no flag.

use std::ops::Range;

use crate::Effect;
use crate::arm::system::{Reset, Schedule, System};
use crate::bits::bits_of;
use crate::board::pins::Pin;
use crate::peripheral::{Peripheral, Write};

const BASE: u32 = 0x4001_0400;
/// The registers come twice: for lines 0 to 31, and for the rest.
const BANK_BYTES: u32 = 0x20;

const IMR: u32 = 0x00;
const EMR: u32 = 0x04;
const RTSR: u32 = 0x08;
const FTSR: u32 = 0x0C;
const SWIER: u32 = 0x10;
const PR: u32 = 0x14;

const ALL_LINES: u64 = 0xFF_FFFF_FFFF;
const PIN_LINES: u64 = 0xFFFF;
/// These have a choice of edges and a pending bit. The others pass their module's request on.
const CONFIGURABLE: u64 = 0x78_007D_FFFF;
const DIRECT: u64 = ALL_LINES & !CONFIGURABLE;

/// The lines that share each input of the NVIC.
const INTERRUPTS: [(u64, u16); 12] = [
    (1 << 0, 6),
    (1 << 1, 7),
    (1 << 2, 8),
    (1 << 3, 9),
    (1 << 4, 10),
    (0x1F << 5, 23),
    (0x3F << 10, 40),
    (1 << 16 | 0xF << 35, 1),
    (1 << 18, 41),
    (1 << 19, 2),
    (1 << 20, 3),
    (3 << 21, 64),
];

#[derive(Default)]
pub struct Exti {
    interrupts: u64,
    events: u64,
    rising: u64,
    falling: u64,
    software: u64,
    pending: u64,
    /// Of the pins that have an edge chosen, when they were last seen.
    levels: u16,
}

impl Exti {
    fn chosen_pins(&self) -> u16 {
        (self.rising | self.falling) as u16
    }

    fn sample(&self, system: &mut System) -> u16 {
        bits_of(self.chosen_pins()).fold(0, |levels, line| {
            let port = usize::from(system.stm32.exti_ports[line]);
            // Whatever moves this pin must now show each edge.
            system.board.pins.wire(Pin::new(port, line as u8));
            levels | system.port_inputs(port) & 1 << line
        })
    }

    fn fire(&mut self, lines: u64, system: &mut System) {
        self.pending |= lines & self.interrupts & CONFIGURABLE;
        system.exceptions.event |= lines & self.events != 0;
        system.stm32.exti_pulses |= lines as u16;
    }

    fn heard(&self) -> u64 {
        (self.interrupts | self.events) & (self.rising | self.falling | DIRECT)
    }
}

/// A register's offset in its bank, and its first line.
fn locate(address: u32) -> (u32, u32) {
    let offset = address - BASE;
    (offset % BANK_BYTES, 32 * (offset / BANK_BYTES))
}

impl Peripheral<System> for Exti {
    fn addresses(&self) -> Vec<Range<u32>> {
        std::iter::once(BASE..BASE + 2 * BANK_BYTES).collect()
    }

    fn waits_for_use(&self) -> bool {
        true
    }

    fn peek(&self, address: u32, _system: &System) -> u32 {
        let (offset, first_line) = locate(address);
        let lines = match offset {
            IMR => self.interrupts,
            EMR => self.events,
            RTSR => self.rising,
            FTSR => self.falling,
            SWIER => self.software,
            PR => self.pending,
            _ => 0,
        };
        (lines >> first_line) as u32
    }

    fn write(&mut self, address: u32, write: Write<u32>, system: &mut System) {
        self.drive(system);
        let (offset, first_line) = locate(address);
        let [ones, lanes] = [write.value, write.lanes.0].map(|bits| u64::from(bits) << first_line);
        let merge = |old: u64| old & !lanes | ones;
        match offset {
            IMR => self.interrupts = merge(self.interrupts) & ALL_LINES,
            EMR => self.events = merge(self.events) & ALL_LINES,
            RTSR => self.rising = merge(self.rising) & CONFIGURABLE,
            FTSR => self.falling = merge(self.falling) & CONFIGURABLE,
            SWIER => {
                self.fire(ones & !self.software & CONFIGURABLE, system);
                self.software = merge(self.software) & CONFIGURABLE;
            }
            PR => {
                self.pending &= !ones;
                self.software &= !ones;
            }
            _ => {}
        }
        self.levels = self.sample(system);
        system.stm32.exti_heard = self.heard();
    }

    fn reset(&mut self, _reset: Reset, system: &mut System) {
        *self = Self { interrupts: DIRECT, ..Self::default() };
        system.stm32.exti_heard = self.heard();
    }

    fn drive(&mut self, system: &mut System) {
        let levels = self.sample(system);
        let before = std::mem::replace(&mut self.levels, levels);
        let rises = std::mem::take(&mut system.stm32.exti_rises) | u64::from(levels & !before);
        let falls = std::mem::take(&mut system.stm32.exti_falls) | u64::from(before & !levels);
        self.fire(rises & (self.rising | DIRECT) | falls & self.falling, system);
    }

    fn schedule(&self, system: &System, schedule: &mut Schedule) {
        let pins = self.heard() & PIN_LINES;
        if self.pending | pins == 0 {
            return;
        }
        for (lines, interrupt) in INTERRUPTS {
            schedule.requests.interrupt(interrupt, self.pending & self.interrupts & lines != 0);
            if pins & self.interrupts & lines != 0
                && system.effect_of(interrupt) == Effect::Interrupt
            {
                schedule.agenda.listen_to_host();
            }
        }
        if pins & self.events != 0 {
            schedule.agenda.listen_to_host();
        }
    }
}
