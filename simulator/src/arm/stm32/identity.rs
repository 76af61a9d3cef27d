//! What the factory has written into the chip, and the debug unit that names it.
//!
//! The words are unconfirmed.

use std::ops::Range;

use crate::arm::system::{Reset, System};
use crate::peripheral::{Lanes, Peripheral, Write};

/// The ADC's readings at 3.0 V: of the temperature sensor at 30 and 110 °C, and of VREFINT.
const TS_CAL1: u32 = 1037;
const TS_CAL2: u32 = 1310;
const VREFINT_CAL: u32 = 1654;

/// The one-time programmable bytes, the factory's words and the first bank's option bytes.
const INFORMATION: Range<u32> = 0x1FFF_7000..0x1FFF_7828;
const OTP_END: u32 = 0x1FFF_7400;
/// The package is an LQFP64. The unique number is a made-up one.
const FACTORY_WORDS: [(u32, u32); 7] = [
    (0x1FFF_7500, 0xFFFF_FFE0),
    (0x1FFF_7590, 0x0020_0030),
    (0x1FFF_7594, 0x4D49_5301),
    (0x1FFF_7598, 0x2030_3030),
    (0x1FFF_75A8, VREFINT_CAL << 16 | TS_CAL1),
    (0x1FFF_75C8, TS_CAL2 << 16 | 0xFFFF),
    (0x1FFF_75E0, 0xFFFF_0000 | 1024),
];

const IDCODE: u32 = 0xE004_2000;
const DBGMCU_CR: u32 = IDCODE + 4;
const STM32L476_REVISION_4: u32 = 0x1007_6415;
/// They keep clocks running in sleep, stop and standby, for a debugger.
const KEEPS_CLOCKS: u32 = 7;

#[derive(Default)]
pub struct Identity {
    /// DBGMCU_CR, and the three that freeze modules while a debugger halts the CPU.
    debug: [u32; 4],
}

fn factory_word(address: u32) -> Option<u32> {
    let word = FACTORY_WORDS.iter().find(|(at, _)| *at == address).map(|(_, word)| *word);
    word.or((address < OTP_END).then_some(u32::MAX))
}

impl Peripheral<System> for Identity {
    fn addresses(&self) -> Vec<Range<u32>> {
        vec![INFORMATION, IDCODE..DBGMCU_CR + 16]
    }

    fn waits_for_use(&self) -> bool {
        true
    }

    fn peek(&self, address: u32, _system: &System) -> u32 {
        match address {
            IDCODE => STM32L476_REVISION_4,
            DBGMCU_CR.. => self.debug[(address - DBGMCU_CR) as usize / 4],
            _ => factory_word(address).unwrap_or(u32::MAX),
        }
    }

    fn read(&mut self, address: u32, _lanes: Lanes<u32>, system: &mut System) -> u32 {
        if INFORMATION.contains(&address) && factory_word(address).is_none() {
            system.board.use_unmodelled("the information block", &format!("0x{address:08X}"));
        }
        self.peek(address, system)
    }

    fn write(&mut self, address: u32, write: Write<u32>, system: &mut System) {
        if INFORMATION.contains(&address) {
            system.board.use_unmodelled("the information block", &format!("0x{address:08X}"));
        } else if address != IDCODE {
            let value = write.merge(self.peek(address, system));
            self.debug[(address - DBGMCU_CR) as usize / 4] = value;
            if address == DBGMCU_CR && value & KEEPS_CLOCKS != 0 {
                system.board.use_unmodelled("DBGMCU", "CR");
            }
        }
    }

    fn reset(&mut self, reset: Reset, _system: &mut System) {
        if matches!(reset, Reset::PowerOn | Reset::BrownOut) {
            *self = Self::default();
        }
    }
}
