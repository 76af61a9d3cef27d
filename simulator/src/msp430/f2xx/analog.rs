//! How the 2xx chips' converters are wired, and what the factory records in information segment A.
//!
//! The wiring is unconfirmed.

use super::basic_clock::CALIBRATION;
use super::pin;
use crate::msp430::peripherals::adc::inputs::Input::{External, HalfSupply, Temperature};
use crate::msp430::peripherals::adc::inputs::{Inputs, Sensor, UNITY};
use crate::msp430::peripherals::adc::sequencer::Wiring;
use crate::msp430::peripherals::adc::{adc10, adc12};
use crate::msp430::peripherals::timer::output_bit;
use crate::time::MILLISECOND;

const SENSOR: Sensor = Sensor { volts_at_0_c: 0.986, volts_per_c: 0.00355 };
const OSCILLATOR_HZ: f64 = 5e6;

pub const ADC10: adc10::Layout = adc10::Layout {
    vector: 0xFFEA,
    wiring: Wiring {
        oscillator_hz: OSCILLATOR_HZ,
        requests_mclk: false,
        triggers: &[output_bit(0, 1), output_bit(0, 0), output_bit(0, 2)],
    },
    inputs: Inputs {
        channels: &[
            External("A0", Some(pin(2, 0))),
            External("A1", Some(pin(2, 1))),
            External("A2", Some(pin(2, 2))),
            External("A3", Some(pin(2, 3))),
            External("A4", Some(pin(2, 4))),
            External("A5", Some(pin(3, 0))),
            External("A6", Some(pin(3, 6))),
            External("A7", Some(pin(3, 7))),
            External("VeREF+", Some(pin(2, 4))),
            External("VeREF-", Some(pin(2, 3))),
            Temperature,
            HalfSupply,
            HalfSupply,
            HalfSupply,
            HalfSupply,
            HalfSupply,
        ],
        reference_pins: [Some(pin(2, 4)), Some(pin(2, 3))],
        sensor: SENSOR,
    },
};

pub const ADC12: adc12::Layout = adc12::Layout {
    control: 0x1A0,
    flags: 0x1A4,
    slot_controls: 0x080,
    results: 0x140,
    shared_reference: None,
    vector: 0xFFEA,
    dma_trigger: None,
    // With the 10 µF that the reference's pin must have.
    settling_time: 17 * MILLISECOND,
    wiring: Wiring {
        oscillator_hz: OSCILLATOR_HZ,
        requests_mclk: false,
        triggers: &[output_bit(0, 1), output_bit(1, 0), output_bit(1, 1)],
    },
    inputs: Inputs {
        channels: &[
            External("A0", Some(pin(6, 0))),
            External("A1", Some(pin(6, 1))),
            External("A2", Some(pin(6, 2))),
            External("A3", Some(pin(6, 3))),
            External("A4", Some(pin(6, 4))),
            External("A5", Some(pin(6, 5))),
            External("A6", Some(pin(6, 6))),
            External("A7", Some(pin(6, 7))),
            External("VeREF+", None),
            External("VeREF-", None),
            Temperature,
            HalfSupply,
            HalfSupply,
            HalfSupply,
            HalfSupply,
            HalfSupply,
        ],
        reference_pins: [None; 2],
        sensor: SENSOR,
    },
};

pub const SEGMENT_A: u32 = 0x10C0;

/// The segment of a chip whose converter has so many bits: a checksum, then tagged blocks.
pub const fn segment_a(bits: u32) -> [u8; 64] {
    let mut words = [0xFFFF; 32];
    // Each block starts with its tag and its length: empty, the ADC's, empty, the DCO's.
    (words[1], words[13], words[22], words[27]) = (0x16FE, 0x1008, 0x08FE, 0x0801);
    (words[14], words[15], words[16], words[19]) = (UNITY, 0, UNITY, UNITY);
    words[17] = SENSOR.calibration(30.0, 1.5, bits);
    words[18] = SENSOR.calibration(85.0, 1.5, bits);
    words[20] = SENSOR.calibration(30.0, 2.5, bits);
    words[21] = SENSOR.calibration(85.0, 2.5, bits);
    let (mut bytes, mut checksum, mut index) = ([0; 64], 0, 1);
    while index < words.len() {
        if index >= 28 {
            let at = 2 * (index - 28);
            words[index] = u16::from_le_bytes([CALIBRATION[at], CALIBRATION[at + 1]]);
        }
        [bytes[2 * index], bytes[2 * index + 1]] = words[index].to_le_bytes();
        checksum ^= words[index];
        index += 1;
    }
    [bytes[0], bytes[1]] = checksum.wrapping_neg().to_le_bytes();
    bytes
}
