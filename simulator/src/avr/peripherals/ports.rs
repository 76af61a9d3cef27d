//! The digital ports.
//!
//! They have pull-ups. Left out: the inputs' synchronising delay.

use std::ops::Range;

use super::registers_at;
use crate::avr::system::{Reset, System};
use crate::board::pins::{Drive, Pin};
use crate::peripheral::{Bus, Lanes, Peripheral, Write};
use crate::time::Time;

/// The addresses of PINx, DDRx and PORTx, and the pins that exist.
pub type Port = ([u16; 3], u8);

const INPUT: usize = 0;
const DIRECTION: usize = 1;

/// What decides the levels of a port's pins.
#[derive(Clone, Copy, Default)]
pub struct PortSignals {
    outputs: u8,
    high: u8,
    /// The pins on which a timer's waveform is low, and high. A pin may carry two.
    waveforms: [u8; 2],
    /// The pins that the chip itself looks at.
    pub sensed: u8,
    pub timer_inputs: u8,
    /// The pins whose digital input is switched off, and reads as low.
    pub inputs_off: u8,
}

impl System {
    pub fn is_output(&self, pin: Pin) -> bool {
        self.ports[pin.port].outputs & pin.mask() != 0
    }

    pub fn input_levels(&self, port: usize) -> u8 {
        self.board.pins.levels(port) & !self.ports[port].inputs_off
    }

    /// Whether the moment of a change on this pin matters.
    pub fn is_watched(&self, pin: Pin) -> bool {
        self.ports[pin.port].sensed & pin.mask() != 0 || self.board.pins.is_watched(pin.port)
    }

    /// The timers' outputs take the place of these pins' port bits, and of no others.
    pub fn set_waveforms(&mut self, levels: impl Iterator<Item = (Pin, bool)>, time: Time) {
        self.ports.iter_mut().for_each(|port| port.waveforms = [0; 2]);
        for (pin, is_high) in levels {
            self.ports[pin.port].waveforms[usize::from(is_high)] |= pin.mask();
        }
        self.drive_ports(time);
    }

    /// Whether a change of these bits of PORTx concerns nothing but the pins themselves.
    fn goes_unheard(&self, port: usize, bits: u8) -> bool {
        let PortSignals { outputs, sensed, timer_inputs, .. } = self.ports[port];
        let is_wired = |bit: u8| self.board.pins.needs_clock_edges(Pin::new(port, bit));
        bits & (!outputs | sensed | timer_inputs) == 0
            && self.ports.iter().all(|any| any.waveforms == [0; 2])
            && !(0..8).any(|bit| bits >> bit & 1 != 0 && is_wired(bit))
    }

    fn drive_ports(&mut self, time: Time) {
        for (index, port) in self.ports.iter().enumerate() {
            let [some_low, some_high] = port.waveforms;
            // Where two waveforms disagree, the port's bit decides: that is the output modulator.
            let agreed = some_low ^ some_high;
            let high = (port.high & !agreed) | (some_high & agreed);
            let pulled_up = if self.pull_ups_off { 0 } else { port.high };
            let drive = Drive { outputs: port.outputs, high, pulled_up };
            self.board.pins.drive_from_chip(index, drive, time);
        }
        self.ports_are_stale = false;
    }

    pub fn set_pull_ups_off(&mut self, are_off: bool) {
        (self.pull_ups_off, self.ports_are_stale) = (are_off, true);
    }
}

pub struct Ports {
    pub ports: &'static [Port],
    /// Whether writing ones to PINx toggles those bits of PORTx.
    pub input_toggles: bool,
}

impl Ports {
    /// The port, and which of its registers.
    fn locate(&self, address: u16) -> (usize, usize) {
        let found = self.ports.iter().enumerate().find_map(|(port, (addresses, _))| {
            Some((port, addresses.iter().position(|&own| own == address)?))
        });
        found.expect("the bus sends only its own")
    }
}

impl Peripheral<System> for Ports {
    fn addresses(&self) -> Vec<Range<u16>> {
        registers_at(self.ports.iter().flat_map(|(addresses, _)| *addresses))
    }

    /// `write` involves the other modules where it must.
    fn writes_locally(&self, _: u16, _: &System) -> bool {
        true
    }

    fn peek(&self, address: u16, system: &System) -> u8 {
        match self.locate(address) {
            (port, INPUT) => system.input_levels(port) & self.ports[port].1,
            (port, DIRECTION) => system.ports[port].outputs,
            (port, _) => system.ports[port].high,
        }
    }

    /// Once the program has read a waveform's pin, the timer keeps that pin up to date.
    fn read(&mut self, address: u16, _: Lanes<u8>, system: &mut System) -> u8 {
        if let (port, INPUT) = self.locate(address) {
            let signals = &mut system.ports[port];
            let unseen = (signals.waveforms[0] | signals.waveforms[1]) & !signals.sensed;
            if unseen != 0 {
                signals.sensed |= unseen;
                system.board.attention = true;
                system.advance();
                system.drive();
            }
        }
        self.peek(address, system)
    }

    fn write(&mut self, address: u16, write: Write<u8>, system: &mut System) {
        let (port, register) = self.locate(address);
        let value = write.value & self.ports[port].1;
        let toggled = match register {
            INPUT if self.input_toggles => value,
            INPUT | DIRECTION => 0,
            _ => system.ports[port].high ^ value,
        };
        if toggled == 0 && (register != DIRECTION || value == system.ports[port].outputs) {
            return;
        }
        if register != DIRECTION && system.goes_unheard(port, toggled) {
            system.ports[port].high ^= toggled;
            return system.drive_ports(system.access_end());
        }
        system.advance();
        system.ports[port].high ^= toggled;
        if register == DIRECTION {
            system.ports[port].outputs = value;
        }
        (system.ports_are_stale, system.board.attention) = (true, true);
    }

    fn reset(&mut self, _: Reset, system: &mut System) {
        system.ports.fill(PortSignals::default());
        system.ports_are_stale = true;
    }

    fn drive(&mut self, system: &mut System) {
        if system.ports_are_stale {
            system.drive_ports(system.now);
        }
    }
}
