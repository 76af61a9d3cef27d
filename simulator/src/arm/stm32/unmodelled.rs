//! The modules that are not modelled. Their registers hold what was written, and tell the host.

use std::collections::HashMap;
use std::ops::Range;

use crate::arm::system::{Reset, System};
use crate::peripheral::{Lanes, Peripheral, Write};

/// Each module's name, base and bytes.
const MODULES: [(&str, u32, u32); 17] = [
    ("LCD", 0x4000_2400, 0x400),
    ("CAN1", 0x4000_6400, 0x400),
    ("DAC1", 0x4000_7400, 0x400),
    ("OPAMP", 0x4000_7800, 0x400),
    ("SWPMI1", 0x4000_8800, 0x400),
    ("VREFBUF", 0x4001_0030, 0x1D0),
    ("COMP", 0x4001_0200, 0x200),
    ("the firewall", 0x4001_1C00, 0x400),
    ("SDMMC1", 0x4001_2800, 0x400),
    ("SAI1", 0x4001_5400, 0x400),
    ("SAI2", 0x4001_5800, 0x400),
    ("DFSDM1", 0x4001_6000, 0x400),
    ("TSC", 0x4002_4000, 0x400),
    ("USB", 0x5000_0000, 0x1000),
    ("RNG", 0x5006_0800, 0x400),
    ("FMC", 0xA000_0000, 0x400),
    ("QUADSPI", 0xA000_1000, 0x400),
];

#[derive(Default)]
pub struct Unmodelled {
    values: HashMap<u32, u32>,
}

/// The module and the register.
fn names(address: u32) -> (&'static str, String) {
    let module = MODULES.iter().find(|&&(_, base, bytes)| (base..base + bytes).contains(&address));
    (module.expect("only these are claimed").0, format!("0x{address:08X}"))
}

impl Peripheral<System> for Unmodelled {
    fn addresses(&self) -> Vec<Range<u32>> {
        MODULES.map(|(_, base, bytes)| base..base + bytes).into()
    }

    fn waits_for_use(&self) -> bool {
        true
    }

    fn peek(&self, address: u32, _system: &System) -> u32 {
        self.values.get(&address).copied().unwrap_or(0)
    }

    fn read(&mut self, address: u32, _lanes: Lanes<u32>, system: &mut System) -> u32 {
        let (module, register) = names(address);
        system.board.poll_unmodelled(module, &register);
        self.peek(address, system)
    }

    fn write(&mut self, address: u32, write: Write<u32>, system: &mut System) {
        let (module, register) = names(address);
        system.board.use_unmodelled(module, &register);
        self.values.insert(address, write.merge(self.peek(address, system)));
    }

    fn reset(&mut self, _reset: Reset, _system: &mut System) {
        self.values.clear();
    }
}
