//! The digital ports, with their edge interrupts.
//!
//! They have resistors, and a floating pin reads low. Left out: drive strength.

use std::ops::Range;

use super::{Lanes, Write, first_flag, vector_value};
use crate::msp430::system::{PortPins, Reset, Schedule, System};
use crate::peripheral::Peripheral;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Register {
    In,
    Out,
    Direction,
    Resistor,
    Select,
    /// PxSEL0 or PxSEL1, and PxSELC, which flips a pin's bit in both.
    SelectBit(u8),
    FlipSelect,
    /// Holds what is written and has no effect here, as the drive strength.
    Inert,
    FallingEdge,
    Enable,
    Flags,
    Vector,
}

/// One byte of the address space: its address, its port and its meaning.
pub type Placement = (u16, usize, Register);

#[derive(Clone, Copy, Default)]
struct Port {
    inert: u8,
    falling_edge: u8,
    enables: u8,
    flags: u8,
    levels: u8,
}

impl Port {
    fn pending(self) -> u16 {
        (self.flags & self.enables).into()
    }
}

pub struct Ports {
    /// The port and the meaning of the byte at each address.
    registers: Vec<Option<(u8, Register)>>,
    /// The vectors of the first ports, which are those with interrupts.
    vectors: &'static [u16],
    ports: Vec<Port>,
}

impl Ports {
    pub fn new(placements: Vec<Placement>, vectors: &'static [u16]) -> Self {
        let end = placements.iter().map(|placement| placement.0 + 1).max().unwrap_or(0);
        let mut registers = vec![None; end.into()];
        for &(address, port, register) in &placements {
            registers[usize::from(address)] = Some((port as u8, register));
        }
        let count = placements.iter().map(|placement| placement.1 + 1).max().unwrap_or(0);
        Self { registers, vectors, ports: vec![Port::default(); count] }
    }

    fn at(&self, address: u16) -> Option<(usize, Register)> {
        let (port, register) = (*self.registers.get(usize::from(address))?)?;
        Some((port.into(), register))
    }

    #[inline(always)]
    fn read_byte(&self, address: u16, system: &System) -> u8 {
        let Some((index, register)) = self.at(address) else { return 0 };
        let (port, pins) = (&self.ports[index], &system.ports[index]);
        match register {
            Register::In => system.board.pins.levels(index),
            Register::Out => pins.out,
            Register::Direction => pins.direction,
            Register::Resistor => pins.resistor,
            Register::Select => pins.select,
            Register::SelectBit(bit) => pins.select_bits[usize::from(bit)],
            Register::FlipSelect => 0,
            Register::Inert => port.inert,
            Register::FallingEdge => port.falling_edge,
            Register::Enable => port.enables,
            Register::Flags => port.flags,
            Register::Vector => vector_value(port.pending()) as u8,
        }
    }

    #[inline(always)]
    fn write_byte(&mut self, address: u16, value: u8, system: &mut System) {
        let Some((index, register)) = self.at(address) else { return };
        let (port, pins) = (&mut self.ports[index], &mut system.ports[index]);
        match register {
            Register::In => {}
            Register::Out => pins.out = value,
            Register::Direction => pins.direction = value,
            Register::Resistor => pins.resistor = value,
            Register::Select => pins.select = value,
            Register::SelectBit(bit) => {
                pins.select_bits[usize::from(bit)] = value;
                pins.select = pins.select_bits[0] | pins.select_bits[1];
            }
            Register::FlipSelect => {
                pins.select_bits = pins.select_bits.map(|bits| bits ^ value);
                pins.select = pins.select_bits[0] | pins.select_bits[1];
            }
            Register::Inert => port.inert = value,
            Register::FallingEdge => port.falling_edge = value,
            Register::Enable => port.enables = value,
            Register::Flags => port.flags = value,
            Register::Vector => port.flags &= !first_flag(port.pending()) as u8,
        }
        system.drive_port(index);
    }
}

impl Peripheral<System> for Ports {
    fn addresses(&self) -> Vec<Range<u16>> {
        let addresses = (0..self.registers.len() as u16).filter(|&at| self.at(at).is_some());
        addresses.map(|address| address..address + 1).collect()
    }

    fn writes_locally(&self, address: u16, system: &System) -> bool {
        [address, address + 1].into_iter().filter_map(|address| self.at(address)).all(
            |(index, register)| {
                let is_plain = system.ports[index].select == 0 && self.ports[index].enables == 0;
                matches!(register, Register::Out | Register::Direction)
                    && is_plain
                    && !system.board.pins.is_watched(index)
            },
        )
    }

    fn peek(&self, address: u16, system: &System) -> u16 {
        u16::from_le_bytes([self.read_byte(address, system), self.read_byte(address + 1, system)])
    }

    #[inline(always)]
    fn read(&mut self, address: u16, lanes: Lanes, system: &mut System) -> u16 {
        if lanes == Lanes::HIGH {
            return u16::from(self.read_byte(address + 1, system)) << 8;
        }
        let value = match lanes {
            Lanes::LOW => self.read_byte(address, system).into(),
            _ => self.peek(address, system),
        };
        if matches!(self.at(address), Some((_, Register::Vector))) {
            self.write_byte(address, 0, system);
            system.board.attention = true;
        }
        value
    }

    #[inline(always)]
    fn write(&mut self, address: u16, write: Write, system: &mut System) {
        let [low, high] = write.value.to_le_bytes();
        if write.lanes.has_low() {
            self.write_byte(address, low, system);
        }
        if write.lanes.has_high() {
            self.write_byte(address + 1, high, system);
        }
    }

    fn advance_and_read(&mut self, address: u16, lanes: Lanes, system: &mut System) -> u16 {
        // Only the flags depend on edges. A write looks for those before it moves a pin.
        let byte = address + u16::from(lanes == Lanes::HIGH);
        if lanes == Lanes::BOTH
            || matches!(self.at(byte), Some((_, Register::Flags | Register::Vector)))
        {
            self.advance(system);
        }
        self.read(address, lanes, system)
    }

    fn reset(&mut self, reset: Reset, system: &mut System) {
        for (index, port) in self.ports.iter_mut().enumerate() {
            // No reset touches PxOUT. It is undefined at power-up, and 0 here.
            let out = if reset == Reset::PowerUp { 0 } else { system.ports[index].out };
            let applied_select_bits = system.ports[index].applied_select_bits;
            system.ports[index] = PortPins { out, applied_select_bits, ..PortPins::default() };
            system.drive_port(index);
            // The flag of the pin that ended LPMx.5 is kept for the program.
            let flags = if reset == Reset::WakeUp { port.flags & port.enables } else { 0 };
            *port = Port { levels: system.board.pins.levels(index), flags, ..Port::default() };
        }
    }

    #[inline]
    fn advance(&mut self, system: &mut System) {
        for (index, port) in self.ports.iter_mut().enumerate().take(self.vectors.len()) {
            let levels = system.board.pins.levels(index);
            port.flags |=
                (levels ^ port.levels) & (levels ^ port.falling_edge) & !system.ports[index].select;
            port.levels = levels;
        }
    }

    fn schedule(&self, _: &System, schedule: &mut Schedule) {
        for (port, &vector) in self.ports.iter().zip(self.vectors) {
            if port.pending() != 0 {
                schedule.interrupt(vector);
                schedule.requests.port_wakes = true;
            } else if port.enables != 0 {
                schedule.requests.port_listens = true;
                schedule.agenda.listen_to_host();
            }
        }
    }
}
