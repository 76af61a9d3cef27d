//! The MSP430F5438A, after its data sheet (TI SLAS655).
//!
//! The data sheet and TI's register header give the limits, the memory map, the wake-up times, the
//! supervisor's thresholds and the ADC's wiring. Left out: the RAM controller, which reads as 0 and ignores
//! writes. Unconfirmed: the timers' pins.

use std::ops::Range;

use super::device::{CPUX_V2, Device};
use super::peripherals::adc::adc12::{self, Adc12};
use super::peripherals::adc::inputs::Input::{External, HalfSupply, Temperature};
use super::peripherals::adc::inputs::{Inputs, Sensor};
use super::peripherals::adc::sequencer;
use super::peripherals::clock_pins::Output::{Aclk, Mclk, Smclk};
use super::peripherals::dma::{self, Dma};
use super::peripherals::ports::{Placement, Ports, Register};
use super::peripherals::rtc::{self, Rtc};
use super::peripherals::ucs::{self, Ucs};
use super::peripherals::usci::{Kind, Wiring, f5xx::PlacedUsci};
use super::peripherals::{crc::Crc, flash::Flash, pmm::Pmm, sys::Sys, timer, watchdog};
use super::system::{Source, System};
use crate::Options;
use crate::board::crystal::Crystals;
use crate::board::pins::Pin;
use crate::peripheral::PeripheralList;
use crate::time::{MICROSECOND, MILLISECOND};

const MAIN_FLASH: Range<u32> = 0x5C00..0x4_5C00;

pub const DEVICE: Device = Device {
    cpu: &CPUX_V2,
    ram: 0x1C00..0x5C00,
    peripheral_space: 0x100..0xFF0,
    top_speed_hz: 25e6,
    fram: &[],
    // The bootloader, the information segments and the descriptors lie side by side.
    rom: &[0x1000..0x1B00, MAIN_FLASH],
    // The lengths of the descriptor's blocks, the device's id, and the tagged blocks.
    factory_data: &[
        (0x1A00, &[0x06, 0x06]),
        (0x1A04, &[0x05, 0x80]),
        (0x1A08, &SENSOR.tagged_blocks([1.5, 2.0, 2.5])),
    ],
    ports: &["P1.", "P2.", "P3.", "P4.", "P5.", "P6.", "P7.", "P8.", "P9.", "P10.", "P11.", "PJ."],
    multiplier: 0x4C0..0x4EE,
    peripherals,
    unmodelled: &[
        (0x158..0x15A, "the RAM controller"),
        (0x182..0x19A, "the bootloader and JTAG part of SYS"),
    ],
    start_up_time: |reset, _| if reset.is_bor() { 2 * MILLISECOND } else { 0 },
};

/// Pin `P<port>.<bit>`.
const fn pin(port: usize, bit: u8) -> Pin {
    Pin::new(port - 1, bit)
}

/// The USCIs lie side by side from here on.
const FIRST_USCI: u16 = 0x5C0;
/// The first four have two DMA triggers each, from this one on.
const FIRST_USCI_TRIGGER: u8 = 16;
/// Each one's vector and pins.
const USCIS: [(u16, Wiring); 8] = [
    (0xFFF2, Wiring::new("UCA0", Kind::A, [pin(3, 4), pin(3, 5), pin(3, 0), pin(3, 3)])),
    (0xFFF0, Wiring::new("UCB0", Kind::B, [pin(3, 1), pin(3, 2), pin(3, 3), pin(3, 0)])),
    (0xFFDC, Wiring::new("UCA1", Kind::A, [pin(5, 6), pin(5, 7), pin(3, 6), pin(5, 5)])),
    (0xFFDA, Wiring::new("UCB1", Kind::B, [pin(3, 7), pin(5, 4), pin(5, 5), pin(3, 6)])),
    (0xFFE8, Wiring::new("UCA2", Kind::A, [pin(9, 4), pin(9, 5), pin(9, 0), pin(9, 3)])),
    (0xFFE6, Wiring::new("UCB2", Kind::B, [pin(9, 1), pin(9, 2), pin(9, 3), pin(9, 0)])),
    (0xFFD8, Wiring::new("UCA3", Kind::A, [pin(10, 4), pin(10, 5), pin(10, 0), pin(10, 3)])),
    (0xFFD6, Wiring::new("UCB3", Kind::B, [pin(10, 1), pin(10, 2), pin(10, 3), pin(10, 0)])),
];
const UARTS: [&str; 4] = ["UCA0", "UCA1", "UCA2", "UCA3"];
/// The one that TI's board wires to its USB bridge.
const USUAL_UART: &str = "UCA1";

type TimerPins = &'static [&'static [Pin]];

/// Name, base, channel 0's vector, and each channel's pins.
const TIMERS: [(&str, u16, u16, TimerPins); 3] = [
    (
        "TA0",
        0x340,
        0xFFEC,
        &[
            &[pin(1, 1), pin(8, 0)],
            &[pin(1, 2), pin(8, 1)],
            &[pin(1, 3), pin(8, 2)],
            &[pin(1, 4), pin(8, 3)],
            &[pin(1, 5), pin(8, 4)],
        ],
    ),
    (
        "TA1",
        0x380,
        0xFFE2,
        &[&[pin(2, 1), pin(8, 5)], &[pin(2, 2), pin(8, 6)], &[pin(2, 3), pin(7, 3)]],
    ),
    (
        "TB0",
        0x3C0,
        0xFFF8,
        &[
            &[pin(4, 0)],
            &[pin(4, 1)],
            &[pin(4, 2)],
            &[pin(4, 3)],
            &[pin(4, 4)],
            &[pin(4, 5)],
            &[pin(4, 6)],
        ],
    ),
];

/// Each timer's channels that trigger the DMA, with their DMAxTSEL values.
const TIMER_TRIGGERS: [&[(usize, u8)]; 3] =
    [&[(0, 1), (2, 2)], &[(0, 3), (2, 4)], &[(0, 5), (2, 6)]];

const CLOCKS: ucs::Layout = ucs::Layout {
    crystal_pins: [pin(7, 0), pin(5, 2)],
    outputs: &[
        (Aclk, pin(1, 0)),
        (Smclk, pin(1, 6)),
        (Mclk, pin(2, 0)),
        (Aclk, pin(2, 6)),
        (Smclk, pin(4, 7)),
        (Aclk, pin(11, 0)),
        (Mclk, pin(11, 1)),
        (Smclk, pin(11, 2)),
    ],
};

const RTC: rtc::Layout = rtc::Layout {
    base: 0x4A0,
    vector: 0xFFD2,
    output: pin(2, 4),
    sources: [Source::Aclk, Source::Smclk],
};

const SENSOR: Sensor = Sensor { volts_at_0_c: 0.680, volts_per_c: 0.00225 };

const ADC: adc12::Layout = adc12::Layout {
    control: 0x700,
    flags: 0x70A,
    slot_controls: 0x710,
    results: 0x720,
    shared_reference: Some(0x1B0),
    vector: 0xFFEE,
    dma_trigger: Some(24),
    settling_time: 75 * MICROSECOND,
    wiring: sequencer::Wiring {
        oscillator_hz: 4.8e6,
        requests_mclk: true,
        triggers: &[timer::output_bit(0, 0), timer::output_bit(2, 0), timer::output_bit(2, 1)],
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
            External("A8", Some(pin(5, 0))),
            External("A9", Some(pin(5, 1))),
            Temperature,
            HalfSupply,
            External("A12", Some(pin(7, 4))),
            External("A13", Some(pin(7, 5))),
            External("A14", Some(pin(7, 6))),
            External("A15", Some(pin(7, 7))),
        ],
        reference_pins: [Some(pin(5, 0)), Some(pin(5, 1))],
        sensor: SENSOR,
    },
};

const DMA: dma::Layout = dma::Layout {
    base: 0x500,
    vector: 0xFFE4,
    channels: 3,
    trigger_pin: pin(2, 7),
    line: |_, trigger| trigger,
};

const WATCHDOG: watchdog::Layout = watchdog::Layout {
    address: 0x15C,
    vector: 0xFFF4,
    reset_value: 0x04,
    setting: |control| {
        let source =
            [Source::Smclk, Source::Aclk, Source::Vlo, Source::Vlo][usize::from(control >> 5) & 3];
        (source, [31, 27, 23, 19, 15, 13, 9, 6][usize::from(control) & 7])
    },
};

fn port_registers() -> Vec<Placement> {
    use Register::*;
    let mut placements = Vec::new();
    for port in 0..DEVICE.ports.len() {
        // Ports lie in pairs, byte by byte. Port J stands alone.
        let base = if DEVICE.ports[port] == "PJ." {
            0x320
        } else {
            0x200 + 0x20 * (port as u16 / 2) + port as u16 % 2
        };
        let registers = [In, Out, Direction, Resistor, Inert, Select];
        placements.extend(
            (0..).zip(registers).map(|(index, register)| (base + 2 * index, port, register)),
        );
        if port < 2 {
            let vector = (0x20E + 0x10 * port as u16, port, Vector);
            placements.extend([
                (base + 0x18, port, FallingEdge),
                (base + 0x1A, port, Enable),
                (base + 0x1C, port, Flags),
                vector,
            ]);
        }
    }
    placements
}

fn peripherals(options: &Options) -> Result<PeripheralList<System>, String> {
    let wired = options.wired_uart(&UARTS, USUAL_UART)?;
    let mut all: PeripheralList<System> = vec![
        Box::new(Sys::default()),
        Box::new(Pmm::default()),
        Box::new(Ucs::new(CLOCKS, Crystals::of(options))),
        Box::new(watchdog::Watchdog::new(WATCHDOG)),
        Box::new(Flash::new(MAIN_FLASH)),
        Box::new(Crc::default()),
    ];
    for (index, (vector, wiring)) in (0u8..).zip(USCIS) {
        let dma_trigger = (index < 4).then_some(FIRST_USCI_TRIGGER + 2 * index);
        let wiring = Wiring { reaches_host: wiring.name == wired, dma_trigger, ..wiring };
        all.push(Box::new(PlacedUsci::new(FIRST_USCI + 0x20 * u16::from(index), vector, wiring)));
    }
    for (number, (name, base, vector, pins)) in TIMERS.into_iter().enumerate() {
        let is_timer_b = name == "TB0";
        let layout = timer::Layout {
            name,
            base,
            vector_register: base + 0x2E,
            overflow_value: 0x0E,
            vector,
            pins,
            internal_inputs: if is_timer_b { &[(6, timer::Input::Aclk)] } else { &[] },
            number,
            dma_triggers: TIMER_TRIGGERS[number],
            is_timer_b,
            has_expansion: true,
        };
        all.push(Box::new(timer::Timer::new(layout)));
    }
    all.push(Box::new(Adc12::new(&ADC)));
    all.push(Box::new(Rtc::new(RTC)));
    all.push(Box::new(Ports::new(port_registers(), &[0xFFDE, 0xFFD4])));
    // After all that can trigger it.
    all.push(Box::new(Dma::new(DMA)));
    Ok(all)
}
