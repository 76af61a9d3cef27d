//! SYSCFG: which port each of EXTI's pin lines listens to.
//!
//! Left out: remapping memory.

use std::ops::Range;

use crate::arm::system::{Reset, System};
use crate::peripheral::{Peripheral, Write};

const BASE: u32 = 0x4001_0000;

// Registers, counted in words.
const MEMRMP: usize = 0;
const CFGR1: usize = 1;
const EXTICR1: usize = 2;
const EXTICR4: usize = 5;
const SCSR: usize = 6;
const SWPR: usize = 8;
const SKR: usize = 9;

const CFGR1_AT_RESET: u32 = 0x7C00_0001;

#[derive(Default)]
pub struct Syscfg {
    words: [u32; SKR + 1],
}

impl Peripheral<System> for Syscfg {
    fn addresses(&self) -> Vec<Range<u32>> {
        std::iter::once(BASE..BASE + 4 * self.words.len() as u32).collect()
    }

    fn waits_for_use(&self) -> bool {
        true
    }

    fn peek(&self, address: u32, _system: &System) -> u32 {
        self.words[(address - BASE) as usize / 4]
    }

    fn write(&mut self, address: u32, write: Write<u32>, system: &mut System) {
        let index = (address - BASE) as usize / 4;
        let value = write.merge(self.words[index]);
        self.words[index] = if matches!(index, SCSR | SKR) { 0 } else { value };
        match index {
            EXTICR1..=EXTICR4 => {
                let ports = &mut system.stm32.exti_ports[4 * (index - EXTICR1)..][..4];
                ports.copy_from_slice(&[0, 4, 8, 12].map(|shift| (value >> shift) as u8 & 7));
            }
            MEMRMP if value != 0 => system.board.use_unmodelled("SYSCFG", "MEMRMP"),
            SCSR if value != 0 => system.board.use_unmodelled("SYSCFG", "SRAM2ER"),
            SWPR if value != 0 => system.board.use_unmodelled("SYSCFG", "SWPR"),
            _ => {}
        }
    }

    fn reset(&mut self, _reset: Reset, system: &mut System) {
        *self = Self::default();
        self.words[CFGR1] = CFGR1_AT_RESET;
        system.stm32.exti_ports.fill(0);
    }
}
