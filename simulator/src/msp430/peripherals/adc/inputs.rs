//! What a converter's channels are wired to, and the code that an ideal converter gives for each.

use crate::board::analog::quantise;
use crate::board::pins::Pin;
use crate::msp430::system::System;
use crate::time::Time;

#[derive(Clone, Copy)]
pub enum Input {
    /// The data sheet's name for it, and its port pin if it has one.
    External(&'static str, Option<Pin>),
    Temperature,
    HalfSupply,
}

/// The temperature sensor's straight line.
#[derive(Clone, Copy)]
pub struct Sensor {
    pub volts_at_0_c: f64,
    pub volts_per_c: f64,
}

impl Sensor {
    const fn volts(self, celsius: f64) -> f64 {
        self.volts_at_0_c + self.volts_per_c * celsius
    }

    /// What the factory would record for this temperature and reference.
    pub const fn calibration(self, celsius: f64, reference_v: f64, bits: u32) -> u16 {
        quantise(self.volts(celsius) / reference_v, bits)
    }

    /// The die's record, and the calibration of a converter and a reference that have no errors.
    pub const fn tagged_blocks(self, references_v: [f64; 3]) -> [u8; 38] {
        let mut words = [0; 19];
        // Each block starts with its tag and its length.
        (words[0], words[6], words[15]) = (0x0A08, 0x1011, 0x0612);
        words[7] = UNITY;
        let mut index = 0;
        while index < 3 {
            let volts = references_v[index];
            words[9 + 2 * index] = self.calibration(30.0, volts, 12);
            words[10 + 2 * index] = self.calibration(85.0, volts, 12);
            words[16 + index] = UNITY;
            index += 1;
        }
        let (mut bytes, mut index) = ([0; 38], 0);
        while index < words.len() {
            [bytes[2 * index], bytes[2 * index + 1]] = words[index].to_le_bytes();
            index += 1;
        }
        bytes
    }
}

/// The factory's factor for a gain or a reference that needs no correction.
pub const UNITY: u16 = 0x8000;

pub struct Inputs {
    pub channels: &'static [Input],
    /// The pins of VeREF+ and VeREF-, where they are port pins.
    pub reference_pins: [Option<Pin>; 2],
    pub sensor: Sensor,
}

/// One conversion.
pub struct Request {
    pub channel: usize,
    /// SREFx. Its low bits choose the supply, the internal reference or VeREF+, and bit 2 VeREF-.
    pub references: u16,
    pub bits: u32,
    /// Two's complement, aligned to the left.
    pub is_signed: bool,
    /// When the sample was taken.
    pub time: Time,
}

impl Inputs {
    /// What the result register gets. `internal_v` is the internal reference, if that is on.
    pub fn convert(&self, request: &Request, internal_v: Option<f64>, system: &mut System) -> u16 {
        let fraction = self.fraction(request, internal_v, system).unwrap_or(0.5);
        let code = quantise(fraction, request.bits);
        if request.is_signed { (code << (16 - request.bits)) ^ 0x8000 } else { code }
    }

    /// Where the input lies between the references. `None` if the board leaves one of them open.
    fn fraction(
        &self,
        request: &Request,
        internal_v: Option<f64>,
        system: &mut System,
    ) -> Option<f64> {
        let (board, time) = (&mut system.board, request.time);
        let input_v = match self.channels[request.channel] {
            Input::External(name, pin) => board.analog_level(name, pin, time),
            Input::Temperature => Some(self.sensor.volts(board.parts.temperature_c)),
            Input::HalfSupply => Some(system.supply_v / 2.0),
        };
        let high_v = match request.references & 3 {
            0 => Some(system.supply_v),
            1 => internal_v,
            _ => board.analog_level("VeREF+", self.reference_pins[0], time),
        };
        let low_v = match request.references & 4 {
            0 => Some(0.0),
            _ => board.analog_level("VeREF-", self.reference_pins[1], time),
        };
        Some((input_v? - low_v?) / (high_v? - low_v?))
    }
}
