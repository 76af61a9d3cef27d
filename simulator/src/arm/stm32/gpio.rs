//! The registers of a digital port. `pads.rs` puts what they say on the pins.
//!
//! It has the modes, resistors, open drain, locks and alternate functions. A floating pin reads low. Left
//! out: slew rates and VDDIO2. Reset values are unconfirmed.

use std::ops::Range;

use super::modules::Module::{self, GpioA, GpioB, GpioC, GpioD, GpioE, GpioF, GpioG, GpioH};
use super::pads::Port;
use super::signals::PORTS;
use crate::arm::system::{Reset, System};
use crate::bits::bits_of;
use crate::peripheral::{Lanes, Peripheral, Write};

pub const MODULES: [Module; PORTS] = [GpioA, GpioB, GpioC, GpioD, GpioE, GpioF, GpioG, GpioH];

const BASE: u32 = 0x4800_0000;
const PORT_BYTES: u32 = 0x400;

const MODER: u32 = 0x00;
const OTYPER: u32 = 0x04;
const OSPEEDR: u32 = 0x08;
const PUPDR: u32 = 0x0C;
const IDR: u32 = 0x10;
const ODR: u32 = 0x14;
const BSRR: u32 = 0x18;
const LCKR: u32 = 0x1C;
const AFRL: u32 = 0x20;
const AFRH: u32 = 0x24;
const BRR: u32 = 0x28;
const ASCR: u32 = 0x2C;

// A pin's field in MODER, and in PUPDR.
const OUTPUT: u32 = 1;
const ALTERNATE: u32 = 2;
const ANALOG: u32 = 3;
const PULL_UP: u32 = 1;

const LOCK_KEY: u32 = 1 << 16;
/// The key's values in the writes that lock a port.
const LOCK_SEQUENCE: [bool; 3] = [true, false, true];

#[derive(Default)]
pub struct Gpio {
    index: usize,
    modes: u32,
    speeds: u32,
    pulls: u32,
    /// AFRL and AFRH.
    functions: u64,
    lock_choice: u16,
    lock_steps: usize,
}

/// The pins whose field of two bits has this value.
fn pins_with(fields: u32, value: u32) -> u16 {
    (0..16).fold(0, |pins, bit| pins | u16::from(fields >> (2 * bit) & 3 == value) << bit)
}

impl Gpio {
    pub fn new(index: usize) -> Self {
        // Ports A and B start with the debugger's pins in use. Port H has two pins.
        let (modes, speeds, pulls) = match MODULES[index] {
            GpioA => (0xABFF_FFFF, 0x0C00_0000, 0x6400_0000),
            GpioB => (0xFFFF_FEBF, 0, 0x0000_0100),
            GpioH => (0x0000_000F, 0, 0),
            _ => (u32::MAX, 0, 0),
        };
        Self { index, modes, speeds, pulls, ..Self::default() }
    }

    fn is_locked(&self) -> bool {
        self.lock_steps == LOCK_SEQUENCE.len()
    }

    fn write_lock(&mut self, value: u32) {
        if self.is_locked() {
            return;
        }
        let has_key = value & LOCK_KEY != 0;
        let follows = has_key == LOCK_SEQUENCE[self.lock_steps] && value as u16 == self.lock_choice;
        self.lock_steps = if follows { self.lock_steps + 1 } else { has_key.into() };
        self.lock_choice = value as u16;
    }

    /// The locked bits of a register that has `width` bits for each pin.
    fn locked_fields(&self, width: usize) -> u64 {
        let pins = if self.is_locked() { self.lock_choice } else { 0 };
        bits_of(pins).fold(0, |fields, bit| fields | ((1 << width) - 1) << (width * bit))
    }

    fn configure(&mut self, address: u32, write: Write<u32>, system: &mut System) {
        let (offset, old) = (address % PORT_BYTES, self.peek(address, system));
        let locked = match offset {
            OTYPER => self.locked_fields(1),
            MODER | OSPEEDR | PUPDR => self.locked_fields(2),
            AFRL => self.locked_fields(4),
            AFRH => self.locked_fields(4) >> 32,
            _ => 0,
        } as u32;
        let value = write.merge(old) & !locked | old & locked;
        let port = &mut system.stm32.ports[self.index];
        match offset {
            MODER => self.modes = value,
            OTYPER => port.open_drain = value as u16,
            OSPEEDR => self.speeds = value,
            PUPDR => self.pulls = value,
            LCKR => self.write_lock(value),
            AFRL => self.functions = self.functions >> 32 << 32 | u64::from(value),
            AFRH => self.functions = u64::from(value) << 32 | self.functions & 0xFFFF_FFFF,
            ASCR => port.to_adc = value as u16,
            _ => {}
        }
        self.publish(system);
    }

    fn publish(&self, system: &mut System) {
        let port = &mut system.stm32.ports[self.index];
        port.has_changed = true;
        port.outputs = pins_with(self.modes, OUTPUT);
        port.alternates = pins_with(self.modes, ALTERNATE);
        port.analog = pins_with(self.modes, ANALOG);
        port.pulled_up = pins_with(self.pulls, PULL_UP);
        system.stm32.functions[self.index] = std::array::from_fn(|bit| {
            (port.alternates >> bit & 1 != 0).then_some((self.functions >> (4 * bit)) as u8 & 0xF)
        });
    }
}

impl Peripheral<System> for Gpio {
    fn addresses(&self) -> Vec<Range<u32>> {
        let base = BASE + PORT_BYTES * self.index as u32;
        std::iter::once(base..base + PORT_BYTES).collect()
    }

    fn waits_for_use(&self) -> bool {
        true
    }

    fn writes_locally(&self, address: u32, system: &System) -> bool {
        matches!(address % PORT_BYTES, ODR | BSRR | BRR)
            && !system.board.pins.is_watched(self.index)
    }

    fn peek(&self, address: u32, system: &System) -> u32 {
        let port = &system.stm32.ports[self.index];
        match address % PORT_BYTES {
            MODER => self.modes,
            OTYPER => port.open_drain.into(),
            OSPEEDR => self.speeds,
            PUPDR => self.pulls,
            IDR => system.port_inputs(self.index).into(),
            ODR => port.data.into(),
            LCKR => u32::from(self.lock_choice) | if self.is_locked() { LOCK_KEY } else { 0 },
            AFRL => self.functions as u32,
            AFRH => (self.functions >> 32) as u32,
            ASCR => port.to_adc.into(),
            _ => 0,
        }
    }

    fn read(&mut self, address: u32, _lanes: Lanes<u32>, system: &mut System) -> u32 {
        if address % PORT_BYTES == IDR {
            system.refresh_waveforms(self.index);
        }
        self.peek(address, system)
    }

    fn write(&mut self, address: u32, write: Write<u32>, system: &mut System) {
        let data = &mut system.stm32.ports[self.index].data;
        match address % PORT_BYTES {
            ODR => *data = write.merge((*data).into()) as u16,
            BSRR => *data = *data & !(write.value >> 16) as u16 | write.value as u16,
            BRR => *data &= !write.value as u16,
            // The pads follow once each module has seen which pins are now its own.
            _ => return self.configure(address, write, system),
        }
        system.drive_port(self.index);
    }

    fn reset(&mut self, _reset: Reset, system: &mut System) {
        *self = Self::new(self.index);
        system.stm32.ports[self.index] = Port::default();
        self.publish(system);
    }
}
