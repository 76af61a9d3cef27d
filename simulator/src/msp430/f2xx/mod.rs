//! The MSP430F2132 (TI SLAS578) and MSP430F233 (SLAS547), after the 2xx family's guide (SLAU144).
//!
//! Both have the basic clock module, the brown-out reset, the watchdog, ports, both timers, USCI_A0 and B0,
//! and the classic CPU's cycles. Other peripherals, such as the flash controller, read as zero and warn.

mod analog;
mod basic_clock;
mod brown_out;
mod special;

use std::ops::Range;

use super::device::{CLASSIC_CPU, Device};
use super::peripherals::adc::{adc10::Adc10, adc12::Adc12};
use super::peripherals::clock_pins::Output::{self, Aclk, Mclk, Smclk};
use super::peripherals::ports::{Placement, Ports, Register};
use super::peripherals::timer::Input;
use super::peripherals::usci::{Kind, Wiring};
use super::peripherals::{timer, watchdog};
use super::system::{Reset, Source, System};
use crate::Options;
use crate::board::crystal::Crystals;
use crate::board::pins::Pin;
use crate::peripheral::{Peripheral, PeripheralList};
use crate::time::MILLISECOND;
use analog::{ADC10, ADC12, SEGMENT_A, segment_a};
use basic_clock::BasicClock;
use brown_out::BrownOut;
use special::SpecialFunctions;

const FAMILY_ID_ADDRESS: u32 = 0x0FF0;

pub const F2132: Device = Device {
    cpu: &CLASSIC_CPU,
    ram: 0x200..0x400,
    peripheral_space: 0..0x200,
    top_speed_hz: 16e6,
    fram: &[],
    // The bootloader and the information segments lie side by side.
    rom: &[0x0C00..0x1100, 0xE000..0x1_0000],
    factory_data: &[(FAMILY_ID_ADDRESS, &[0xF2, 0x13]), (SEGMENT_A, &segment_a(10))],
    ports: &["P1.", "P2.", "P3."],
    multiplier: 0..0,
    peripherals: |options| peripherals(options, &F2132_VARIANT),
    unmodelled: &[(0x040..0x044, "PxSEL2"), COMPARATOR, USCI_A0_EXTRAS, FLASH_CONTROLLER],
    start_up_time: |reset, _| if reset == Reset::PowerUp { 2 * MILLISECOND } else { 0 },
};

pub const F233: Device = Device {
    ram: 0x200..0x600,
    factory_data: &[(FAMILY_ID_ADDRESS, &[0xF2, 0x49]), (SEGMENT_A, &segment_a(12))],
    ports: &["P1.", "P2.", "P3.", "P4.", "P5.", "P6."],
    multiplier: 0x130..0x140,
    peripherals: |options| peripherals(options, &F233_VARIANT),
    unmodelled: &[(0x054..0x056, "the SVS"), COMPARATOR, USCI_A0_EXTRAS, FLASH_CONTROLLER],
    ..F2132
};

type Unmodelled = (Range<u32>, &'static str);

const COMPARATOR: Unmodelled = (0x05A..0x05C, "Comparator_A+");
const USCI_A0_EXTRAS: Unmodelled = (0x05C..0x060, "USCI_A0's automatic baud rate and IrDA");
const FLASH_CONTROLLER: Unmodelled = (0x128..0x12E, "the flash controller");

/// Pin `P<port>.<bit>`.
const fn pin(port: usize, bit: u8) -> Pin {
    Pin::new(port - 1, bit)
}

/// The peripherals in which the two chips differ.
struct Variant {
    ports: usize,
    has_xt2: bool,
    clock_outputs: &'static [(Output, Pin)],
    adc: fn() -> Box<dyn Peripheral<System>>,
    /// For each timer, the channels whose input B lies inside the chip.
    internal_inputs: [&'static [(usize, Input)]; 2],
    /// Each timer's name, and the pins of each of its channels.
    timers: [(&'static str, &'static [&'static [Pin]]); 2],
}

const FIRST_TIMER_PINS: &[&[Pin]] =
    &[&[pin(1, 1), pin(2, 2), pin(1, 5)], &[pin(1, 2), pin(1, 6)], &[pin(1, 3), pin(1, 7)]];

const COMPARATOR_OUTPUT: Input = Input::Unmodelled("Comparator_A+");
const FIRST_TIMER_INPUTS: &[(usize, Input)] = &[(1, COMPARATOR_OUTPUT), (2, Input::Aclk)];

const F2132_VARIANT: Variant = Variant {
    ports: 3,
    has_xt2: false,
    clock_outputs: &[(Smclk, pin(1, 4)), (Aclk, pin(2, 0)), (Smclk, pin(2, 1))],
    adc: || Box::new(Adc10::new(&ADC10)),
    internal_inputs: [FIRST_TIMER_INPUTS, &[(0, Input::Aclk), (1, COMPARATOR_OUTPUT)]],
    timers: [("TA0", FIRST_TIMER_PINS), ("TA1", &[&[pin(3, 6)], &[pin(3, 7)]])],
};

const F233_VARIANT: Variant = Variant {
    ports: 6,
    has_xt2: true,
    clock_outputs: &[
        (Smclk, pin(1, 4)),
        (Aclk, pin(2, 0)),
        (Mclk, pin(5, 4)),
        (Smclk, pin(5, 5)),
        (Aclk, pin(5, 6)),
    ],
    adc: || Box::new(Adc12::new(&ADC12)),
    internal_inputs: [FIRST_TIMER_INPUTS, &[]],
    timers: [("TA", FIRST_TIMER_PINS), ("TB", &[&[pin(4, 0)], &[pin(4, 1)], &[pin(4, 2)]])],
};

/// Each timer's base, its vector register and channel 0's vector.
const TIMER_ADDRESSES: [(u16, u16, u16); 2] = [(0x160, 0x12E, 0xFFF2), (0x180, 0x11E, 0xFFFA)];

/// Each port's PxIN, which the other registers follow, and its PxREN.
const PORT_ADDRESSES: [(u16, u16); 6] =
    [(0x20, 0x27), (0x28, 0x2F), (0x18, 0x10), (0x1C, 0x11), (0x30, 0x12), (0x34, 0x13)];

const UCA0: Wiring = Wiring {
    reaches_host: true,
    ..Wiring::new("UCA0", Kind::A, [pin(3, 4), pin(3, 5), pin(3, 0), pin(3, 3)])
};
const UCB0: Wiring = Wiring::new("UCB0", Kind::B, [pin(3, 1), pin(3, 2), pin(3, 3), pin(3, 0)]);

const WATCHDOG: watchdog::Layout = watchdog::Layout {
    address: 0x120,
    vector: 0xFFF4,
    reset_value: 0,
    setting: |control| {
        let source = if control & 0x04 == 0 { Source::Smclk } else { Source::Aclk };
        (source, [15, 13, 9, 6][usize::from(control) & 3])
    },
};

fn port_registers(count: usize) -> Vec<Placement> {
    use Register::*;
    let mut placements = Vec::new();
    for (port, &(base, resistor)) in PORT_ADDRESSES[..count].iter().enumerate() {
        let registers: &[Register] = if port < 2 {
            &[In, Out, Direction, Flags, FallingEdge, Enable, Select]
        } else {
            &[In, Out, Direction, Select]
        };
        placements.extend((base..).zip(registers).map(|(at, &register)| (at, port, register)));
        placements.push((resistor, port, Resistor));
    }
    placements
}

fn peripherals(options: &Options, variant: &Variant) -> Result<PeripheralList<System>, String> {
    options.wired_uart(&[UCA0.name], UCA0.name)?;
    let mut all: PeripheralList<System> = vec![
        Box::new(BrownOut),
        Box::new(BasicClock::new(Crystals::of(options), variant.has_xt2, variant.clock_outputs)),
        Box::new(SpecialFunctions::new([UCA0, UCB0])),
        Box::new(watchdog::Watchdog::new(WATCHDOG)),
    ];
    for (number, (name, pins)) in variant.timers.into_iter().enumerate() {
        let (base, vector_register, vector) = TIMER_ADDRESSES[number];
        let is_timer_b = name == "TB";
        all.push(Box::new(timer::Timer::new(timer::Layout {
            name,
            base,
            vector_register,
            overflow_value: if is_timer_b { 0x0E } else { 0x0A },
            vector,
            pins,
            internal_inputs: variant.internal_inputs[number],
            number,
            dma_triggers: &[],
            is_timer_b,
            has_expansion: false,
        })));
    }
    all.push((variant.adc)());
    all.push(Box::new(Ports::new(port_registers(variant.ports), &[0xFFE4, 0xFFE6])));
    Ok(all)
}
