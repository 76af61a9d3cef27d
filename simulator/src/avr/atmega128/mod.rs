//! The ATmega128, and its clone JAAVR, which has the same memory map and peripherals.
//!
//! The fuses are taken as 9F, D9, FF: the crystal, with a start-up of 16,384 cycles that is unconfirmed,
//! and the brown-out detector at 2.55 V. JAAVR's real tags have other memories and peripherals.

mod control;
mod timers;

use super::clocks::UNGATED;
use super::cycles::Timing;
use super::device::{Configuration, Device};
use super::peripherals::adc::{self, Adc, Input};
use super::peripherals::comparator::{self, Comparator};
use super::peripherals::eeprom::{self, Eeprom};
use super::peripherals::external::{self, ExternalInterrupts};
use super::peripherals::ports::{Port, Ports};
use super::peripherals::spi::{self, Spi};
use super::peripherals::timer::Timers;
use super::peripherals::twi::{self, Twi};
use super::peripherals::unmodelled::{self, Unmodelled};
use super::peripherals::usart::{self, Usart};
use super::peripherals::watchdog::{self, Watchdog};
use super::system::System;
use crate::Options;
use crate::board::pins::Pin;
use crate::peripheral::PeripheralList;
use crate::time::MICROSECOND;
use control::Control;

/// The ATmega128L (Atmel document 2467) on an 8 MHz crystal, with the fuses of docs/wiring-ppk2.md.
pub const ATMEGA128: Device = Device {
    timing: Timing::Atmel,
    flash_bytes: 128 << 10,
    ram: 0x100..0x1100,
    stack_at_reset: 0,
    eeprom_bytes: 4 << 10,
    ports: &["PA", "PB", "PC", "PD", "PE", "PF", "PG"],
    peripherals,
    strobes: &[],
    source_hz: 8e6,
    fuses: [0xFF; 3],
    read_fuses: |_| Configuration::fixed(16_384, (2.55, 2.65)),
    power_on_v: (1.3, 1.3),
    lowest_supply_v: 0.0,
    absolute_maximum_v: 6.0,
};

/// Wenger, Baier and Feichtner's clone, on the carrier of ISO 14443. Their paper says nothing of
/// supply or start-up: these voltages only let the bench switch a 1.2 V core on and off.
pub const JAAVR: Device = Device {
    timing: Timing::Jaavr,
    source_hz: 13.56e6,
    read_fuses: |_| Configuration::fixed(1, (1.0, 1.0)),
    power_on_v: (0.5, 0.5),
    absolute_maximum_v: f64::INFINITY,
    ..ATMEGA128
};

pub const JAAVR_SLIM: Device = Device { timing: Timing::JaavrSlim, ..JAAVR };

const PORTS: &[Port] = &[
    ([0x39, 0x3A, 0x3B], 0xFF),
    ([0x36, 0x37, 0x38], 0xFF),
    ([0x33, 0x34, 0x35], 0xFF),
    ([0x30, 0x31, 0x32], 0xFF),
    ([0x21, 0x22, 0x23], 0xFF),
    ([0x20, 0x61, 0x62], 0xFF),
    ([0x63, 0x64, 0x65], 0x1F),
];

const PORT_B: usize = 1;
const PORT_D: usize = 3;
const PORT_E: usize = 4;
const PORT_F: usize = 5;

const BANDGAP_V: f64 = 1.23;

const EXTERNAL: external::Layout = external::Layout {
    flags: 0x58,
    masks: 0x59,
    senses: &[0x6A, 0x5A],
    pins: &[
        Pin::new(PORT_D, 0),
        Pin::new(PORT_D, 1),
        Pin::new(PORT_D, 2),
        Pin::new(PORT_D, 3),
        Pin::new(PORT_E, 4),
        Pin::new(PORT_E, 5),
        Pin::new(PORT_E, 6),
        Pin::new(PORT_E, 7),
    ],
    asynchronous: 0x0F,
    one_edge_only: 0x0F,
    first_vector: 1,
};

const ADC: adc::Layout = adc::Layout {
    result: 0x24,
    control: 0x26,
    multiplexer: 0x27,
    triggers: None,
    vector: 21,
    pins: [
        ("ADC0", Some(Pin::new(PORT_F, 0))),
        ("ADC1", Some(Pin::new(PORT_F, 1))),
        ("ADC2", Some(Pin::new(PORT_F, 2))),
        ("ADC3", Some(Pin::new(PORT_F, 3))),
        ("ADC4", Some(Pin::new(PORT_F, 4))),
        ("ADC5", Some(Pin::new(PORT_F, 5))),
        ("ADC6", Some(Pin::new(PORT_F, 6))),
        ("ADC7", Some(Pin::new(PORT_F, 7))),
    ],
    input: adc_input,
    internal_reference_v: 2.56,
    gate: UNGATED,
};

fn adc_input(selection: u8) -> Input {
    match selection {
        0..8 => Input::Single(selection),
        8..16 => {
            let negative = selection >> 1 & 2;
            let gain = if selection & 2 == 0 { 10.0 } else { 200.0 };
            Input::Difference { positive: negative + (selection & 1), negative, gain }
        }
        16..24 => Input::Difference { positive: selection & 7, negative: 1, gain: 1.0 },
        24..30 => Input::Difference { positive: selection & 7, negative: 2, gain: 1.0 },
        30 => Input::Volts(BANDGAP_V),
        _ => Input::Volts(0.0),
    }
}

const COMPARATOR: comparator::Layout = comparator::Layout {
    control: 0x28,
    vector: 23,
    positive: ("AIN0", Some(Pin::new(PORT_E, 2))),
    negative: ("AIN1", Some(Pin::new(PORT_E, 3))),
    bandgap_v: BANDGAP_V,
};

const SPI: spi::Layout =
    spi::Layout { base: 0x2D, vector: 17, select: Pin::new(PORT_B, 0), gate: UNGATED };

const TWI: twi::Layout = twi::Layout { base: 0x70, vector: 33, gate: UNGATED };

/// A write takes 8,448 cycles of the internal 1 MHz oscillator.
const EEPROM: eeprom::Layout =
    eeprom::Layout { base: 0x3C, vector: 22, write_time: 8_448 * MICROSECOND, split_time: None };

/// The data sheet gives 14.8 ms at 3 V and 14.0 ms at 5 V.
const WATCHDOG: watchdog::Layout = watchdog::Layout {
    control: 0x41,
    vector: None,
    shortest_s: |supply_v| 14.8e-3 - 0.4e-3 * (supply_v.min(6.0) - 3.0),
};

const USART0: usart::Layout =
    usart::Layout { addresses: [0x2C, 0x2B, 0x2A, 0x95, 0x29, 0x90], vector: 18, gate: UNGATED };
const USART1: usart::Layout =
    usart::Layout { addresses: [0x9C, 0x9B, 0x9A, 0x9D, 0x99, 0x98], vector: 30, gate: UNGATED };

const UNMODELLED: &[unmodelled::Name] = &[
    (0x42, "the on-chip debugger", "OCDR"),
    (0x68, "self-programming", "SPMCSR"),
    (0x6C, "external memory", "XMCRB"),
    (0x6D, "external memory", "XMCRA"),
    (0x6F, "the RC oscillator", "OSCCAL"),
];

fn peripherals(options: &Options) -> Result<PeripheralList<System>, String> {
    let wired = options.wired_uart(&["USART0", "USART1"], "USART0")?;
    Ok(vec![
        Box::new(Unmodelled::new(UNMODELLED)),
        Box::new(Control::default()),
        Box::new(Ports { ports: PORTS, input_toggles: false }),
        Box::new(ExternalInterrupts::new(&EXTERNAL)),
        Box::new(Adc::new(&ADC)),
        Box::new(Comparator::new(&COMPARATOR)),
        Box::new(Timers::new(&timers::TIMERS)),
        Box::new(Spi::new(&SPI)),
        Box::new(Twi::new(&TWI)),
        Box::new(Watchdog::new(&WATCHDOG)),
        Box::new(Eeprom::new(&EEPROM)),
        Box::new(Usart::new(USART0, wired == "USART0")),
        Box::new(Usart::new(USART1, wired == "USART1")),
    ])
}
