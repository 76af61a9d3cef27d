//! The MSP430FR5994, after its data sheet (TI SLASE54C) and TI's register header.
//!
//! It shares the CPU, MPY32, timers, watchdog, DMA and CRC16 with the F5438A. Timers and eUSCIs report
//! their own clock, as in `ta0@32768`. The CRCs report nothing, so their currents are left out. LEA, AES,
//! Comp_E, Capacitive Touch and the RAM controller are not modelled, and each is named when used.
//!
//! What those sources omit is from memory of SLAU367, and unconfirmed: reset values, which writes need a
//! password, what LPM3.5 keeps, and that a crystal waits for LOCKLPM5.

mod clock_system;
mod controller;
mod crc32;
mod key;
mod mpu;
mod power;
mod rtc_c;
mod tiny_ram;

use std::ops::Range;

use super::device::{CPUX_V2, Device};
use super::peripherals::adc::adc12_b::{self, Adc12B, REFERENCE_VOLTS};
use super::peripherals::adc::inputs::Input::{self, External, HalfSupply, Temperature};
use super::peripherals::adc::inputs::{Inputs, Sensor};
use super::peripherals::adc::sequencer;
use super::peripherals::clock_pins::Output::{self, Aclk, Mclk, Smclk};
use super::peripherals::dma::{self, Dma};
use super::peripherals::ports::{Placement, Ports, Register};
use super::peripherals::timer::{self, output_bit};
use super::peripherals::usci::{Kind, Wiring, enhanced::EnhancedUsci};
use super::peripherals::{crc::Crc, rtc, sys::Sys, watchdog};
use super::system::{MODOSC_HZ, Source, System};
use crate::Options;
use crate::board::crystal::Crystals;
use crate::board::pins::Pin;
use crate::peripheral::PeripheralList;

const INFORMATION: Range<u32> = 0x1800..0x1A00;
const MAIN: Range<u32> = 0x4000..0x4_4000;

pub const FR5994: Device = Device {
    cpu: &CPUX_V2,
    ram: 0x1C00..0x3C00,
    peripheral_space: 0x20..0x1000,
    top_speed_hz: 16e6,
    fram: &[INFORMATION, MAIN],
    // The bootloader and the descriptors.
    rom: &[0x1000..0x1800, 0x1A00..0x1B00],
    // The lengths of the descriptor's blocks, the device's id, and the tagged blocks.
    factory_data: &[
        (0x1A00, &[0x06, 0x06]),
        (0x1A04, &[0xA1, 0x82]),
        (0x1A08, &SENSOR.tagged_blocks(REFERENCE_VOLTS)),
    ],
    ports: &["P1.", "P2.", "P3.", "P4.", "P5.", "P6.", "P7.", "P8.", "PJ."],
    multiplier: 0x4C0..0x4EE,
    peripherals,
    unmodelled: &[
        (0x158..0x15C, "the RAM controller"),
        (0x182..0x19A, "the bootloader and JTAG part of SYS"),
        (0x430..0x440, "Capacitive Touch I/O 0"),
        (0x470..0x480, "Capacitive Touch I/O 1"),
        (0x5AA..0x5B0, "the MPU's IP encapsulation"),
        (0x8C0..0x8D0, "Comp_E"),
        (0x9C0..0x9D0, "AES"),
        (0xA80..0xB00, "LEA"),
    ],
    start_up_time: power::start_up_time,
};

/// Port J, for `pin`.
const J: usize = 9;

/// Pin `P<port>.<bit>`, with the value of PxSEL1 and PxSEL0 that gives it to a module.
const fn pin(port: usize, bit: u8, function: u8) -> Pin {
    Pin::new(port - 1, bit).with_function(function)
}

/// An eUSCI whose four pins lie in order from `P<port>.<bit>`.
const fn in_a_row(port: usize, bit: u8) -> [Pin; 4] {
    [pin(port, bit, 1), pin(port, bit + 1, 1), pin(port, bit + 2, 1), pin(port, bit + 3, 1)]
}

/// Each eUSCI's base, vector, first DMA line and pins.
#[rustfmt::skip]
const USCIS: [(u16, u16, u8, Wiring); 8] = [
    (0x5C0, 0xFFF0, 14, Wiring::new("UCA0", Kind::A, [pin(2, 0, 2), pin(2, 1, 2), pin(1, 5, 2), pin(1, 4, 2)])),
    (0x5E0, 0xFFE6, 16, Wiring::new("UCA1", Kind::A, [pin(2, 5, 2), pin(2, 6, 2), pin(2, 4, 2), pin(2, 3, 2)])),
    (0x600, 0xFFC2, 32, Wiring::new("UCA2", Kind::A, in_a_row(5, 4))),
    (0x620, 0xFFC0, 34, Wiring::new("UCA3", Kind::A, in_a_row(6, 0))),
    (0x640, 0xFFEE, 18, Wiring::new("UCB0", Kind::B, [pin(1, 6, 2), pin(1, 7, 2), pin(2, 2, 2), pin(1, 3, 2)])),
    (0x680, 0xFFBE, 36, Wiring::new("UCB1", Kind::B, in_a_row(5, 0))),
    (0x6C0, 0xFFBC, 38, Wiring::new("UCB2", Kind::B, in_a_row(7, 0))),
    (0x700, 0xFFBA, 40, Wiring::new("UCB3", Kind::B, in_a_row(6, 4))),
];
const UARTS: [&str; 4] = ["UCA0", "UCA1", "UCA2", "UCA3"];
/// The one that the LaunchPad wires to its USB bridge.
const USUAL_UART: &str = "UCA0";

const DMA: dma::Layout = dma::Layout {
    base: 0x500,
    vector: 0xFFE4,
    channels: 6,
    trigger_pin: pin(1, 0, 2),
    // The last three channels listen to UCA2 and UCA3, and each to an eUSCI_B of its own.
    line: |channel, trigger| match (channel as u8, trigger) {
        (3.., 14..=17) => trigger + 18,
        (channel @ 3.., 18 | 19) => trigger + 12 + 2 * channel,
        _ => trigger,
    },
};

const COMPARATOR: timer::Input = timer::Input::Unmodelled("Comp_E");

const TA0: timer::Layout = timer::Layout {
    name: "TA0",
    base: 0x340,
    vector_register: 0x36E,
    overflow_value: 0x0E,
    vector: 0xFFEA,
    pins: &[&[pin(1, 6, 3), pin(2, 3, 1)], &[pin(1, 0, 1)], &[pin(1, 1, 1)]],
    internal_inputs: &[(1, COMPARATOR), (2, timer::Input::Aclk)],
    number: 0,
    dma_triggers: &[(0, 1), (2, 2)],
    is_timer_b: false,
    has_expansion: true,
};

/// What all timers share with TA0, and what follows from a timer's place.
const fn timer_at(name: &'static str, number: usize, base: u16, vector: u16) -> timer::Layout {
    timer::Layout { name, number, base, vector_register: base + 0x2E, vector, ..TA0 }
}

const TIMERS: [timer::Layout; 6] = [
    TA0,
    timer::Layout {
        pins: &[&[pin(1, 7, 3), pin(2, 4, 1)], &[pin(1, 2, 1)], &[pin(1, 3, 1)]],
        dma_triggers: &[(0, 3), (2, 4)],
        ..timer_at("TA1", 1, 0x380, 0xFFE2)
    },
    timer::Layout {
        pins: &[&[], &[]],
        internal_inputs: &[(0, timer::Input::Aclk), (1, COMPARATOR)],
        dma_triggers: &[(0, 5)],
        ..timer_at("TA2", 2, 0x400, 0xFFDC)
    },
    timer::Layout {
        pins: &[&[], &[]],
        internal_inputs: &[(0, timer::Input::Aclk), (1, COMPARATOR)],
        dma_triggers: &[(0, 6)],
        ..timer_at("TA3", 3, 0x440, 0xFFD6)
    },
    timer::Layout {
        pins: &[&[pin(5, 6, 2), pin(7, 4, 2)], &[pin(5, 7, 2), pin(7, 3, 2)]],
        internal_inputs: &[],
        dma_triggers: &[(0, 9)],
        ..timer_at("TA4", 4, 0x7C0, 0xFFCA)
    },
    timer::Layout {
        pins: &[
            &[pin(2, 1, 1), pin(2, 5, 1)],
            &[pin(1, 4, 1), pin(2, 6, 1)],
            &[pin(1, 5, 1), pin(2, 2, 1)],
            &[pin(3, 4, 1), pin(1, 6, 1)],
            &[pin(3, 5, 1), pin(1, 7, 1)],
            &[pin(3, 6, 1), pin(4, 4, 1)],
            &[pin(3, 7, 1), pin(2, 0, 1)],
        ],
        dma_triggers: &[(0, 7), (2, 8)],
        is_timer_b: true,
        ..timer_at("TB0", 5, 0x3C0, 0xFFF6)
    },
];

const CRYSTAL_PINS: [Pin; 2] = [pin(J, 4, 1), pin(J, 6, 1)];
const CLOCK_OUTPUTS: [(Output, Pin); 9] = [
    (Aclk, pin(2, 0, 3)),
    (Smclk, pin(3, 4, 2)),
    (Smclk, pin(3, 4, 3)),
    (Aclk, pin(5, 5, 3)),
    (Smclk, pin(5, 6, 3)),
    (Mclk, pin(5, 7, 3)),
    (Smclk, pin(J, 0, 1)),
    (Mclk, pin(J, 1, 1)),
    (Aclk, pin(J, 2, 1)),
];

const RTC: rtc::Layout = rtc::Layout {
    base: 0x4A0,
    vector: 0xFFCE,
    output: pin(1, 0, 2),
    sources: [Source::WatchCrystal; 2],
};

const SENSOR: Sensor = Sensor { volts_at_0_c: 0.700, volts_per_c: 0.0025 };

const fn analog(name: &'static str, port: usize, bit: u8) -> Input {
    External(name, Some(pin(port, bit, 3)))
}

#[rustfmt::skip]
const ADC_CHANNELS: [Input; 34] = [
    analog("A0", 1, 0), analog("A1", 1, 1), analog("A2", 1, 2), analog("A3", 1, 3),
    analog("A4", 1, 4), analog("A5", 1, 5), analog("A6", 2, 3), analog("A7", 2, 4),
    analog("A8", 4, 0), analog("A9", 4, 1), analog("A10", 4, 2), analog("A11", 4, 3),
    analog("A12", 3, 0), analog("A13", 3, 1), analog("A14", 3, 2), analog("A15", 3, 3),
    analog("A16", 7, 4), analog("A17", 7, 5), analog("A18", 7, 6), analog("A19", 7, 7),
    External("A20", None), External("A21", None), External("A22", None), External("A23", None),
    External("A24", None), External("A25", None), External("A26", None), External("A27", None),
    External("A28", None), External("A29", None), External("A30", None), External("A31", None),
    Temperature, HalfSupply,
];

const ADC: adc12_b::Layout = adc12_b::Layout {
    vector: 0xFFEC,
    dma_trigger: 26,
    wiring: sequencer::Wiring {
        oscillator_hz: MODOSC_HZ,
        requests_mclk: true,
        triggers: &[
            output_bit(0, 1),
            output_bit(5, 0),
            output_bit(5, 1),
            output_bit(1, 1),
            output_bit(2, 1),
            output_bit(3, 1),
            output_bit(4, 1),
        ],
    },
    inputs: Inputs {
        channels: &ADC_CHANNELS,
        reference_pins: [Some(pin(1, 1, 3)), Some(pin(1, 0, 3))],
        sensor: SENSOR,
    },
};

const WATCHDOG: watchdog::Layout = watchdog::Layout {
    address: 0x15C,
    vector: 0xFFF2,
    reset_value: 0x04,
    setting: |control| {
        let sources = [Source::Smclk, Source::Aclk, Source::Vlo, Source::SlowModosc];
        let powers = [31, 27, 23, 19, 15, 13, 9, 6];
        (sources[usize::from(control >> 5) & 3], powers[usize::from(control) & 7])
    },
};

const PORT_VECTORS: [u16; 8] = [0xFFDE, 0xFFD8, 0xFFD2, 0xFFD0, 0xFFC6, 0xFFC4, 0xFFB8, 0xFFB6];

fn port_registers() -> Vec<Placement> {
    use Register::*;
    let all = [(0, In), (2, Out), (4, Direction), (6, Resistor)];
    let selects = [(0x0A, SelectBit(0)), (0x0C, SelectBit(1)), (0x16, FlipSelect)];
    let interrupts = [(0x18, FallingEdge), (0x1A, Enable), (0x1C, Flags)];
    let mut placements = Vec::new();
    for port in 0..FR5994.ports.len() {
        // Ports lie in pairs, byte by byte. Port J stands alone, and has no interrupts.
        let (is_j, half) = (port == J - 1, port as u16 % 2);
        let pair = if is_j { 0x320 } else { 0x200 + 0x20 * (port as u16 / 2) };
        let registers = all.iter().chain(&selects).chain(interrupts.iter().filter(|_| !is_j));
        placements.extend(registers.map(|&(offset, kind)| (pair + half + offset, port, kind)));
        placements.extend((!is_j).then_some((pair + 0x0E + 0x10 * half, port, Vector)));
    }
    placements
}

fn peripherals(options: &Options) -> Result<PeripheralList<System>, String> {
    let wired = options.wired_uart(&UARTS, USUAL_UART)?;
    let crystals = Crystals::of(options);
    let mut all: PeripheralList<System> = vec![
        Box::new(Sys::default()),
        Box::new(power::PowerManager::default()),
        Box::new(clock_system::ClockSystem::new(CRYSTAL_PINS, &CLOCK_OUTPUTS, crystals)),
        Box::new(controller::FramController::default()),
        Box::new(mpu::Mpu::default()),
        Box::new(watchdog::Watchdog::new(WATCHDOG)),
        Box::new(tiny_ram::TinyRam::default()),
        Box::new(Crc::default()),
        Box::new(crc32::Crc32::default()),
    ];
    for (base, vector, line, wiring) in USCIS {
        let wiring =
            Wiring { reaches_host: wiring.name == wired, dma_trigger: Some(line), ..wiring };
        all.push(Box::new(EnhancedUsci::new(base, vector, wiring)));
    }
    for layout in TIMERS {
        all.push(Box::new(timer::Timer::new(layout)));
    }
    all.push(Box::new(Adc12B::new(&ADC)));
    all.push(Box::new(rtc_c::RtcC::new(RTC)));
    all.push(Box::new(Ports::new(port_registers(), &PORT_VECTORS)));
    // After all that can trigger it.
    all.push(Box::new(Dma::new(DMA)));
    Ok(all)
}
