//! The ATmega328P's system control: resets, sleep, the clock prescaler and power reduction.

use std::ops::Range;

use super::{PORT_C, PORT_D, PRADC, PRSPI, PRTIM0, PRTIM1, PRTIM2, PRTWI, PRUSART0};
use crate::avr::clocks::{Domain, Gate, Permit};
use crate::avr::modules::Module;
use crate::avr::peripherals::registers_at;
use crate::avr::system::{Reset, Schedule, System};
use crate::bits::bits_if;
use crate::peripheral::{Peripheral, Write};

const GPIOR0: u16 = 0x3E;
const GPIOR1: u16 = 0x4A;
const GPIOR2: u16 = 0x4B;
const SMCR: u16 = 0x53;
const MCUSR: u16 = 0x54;
const MCUCR: u16 = 0x55;
const CLKPR: u16 = 0x61;
const PRR: u16 = 0x64;
const DIDR0: u16 = 0x7E;
const DIDR1: u16 = 0x7F;

const SLEEP_ENABLE: u8 = 0x01;
// MCUCR
const BODS: u8 = 0x40;
const BODSE: u8 = 0x20;
const PUD: u8 = 0x10;
const IVSEL: u8 = 0x02;
const IVCE: u8 = 0x01;

const CLKPCE: u8 = 0x80;
const LARGEST_PRESCALER: u8 = 8;
const PRR_BITS: u8 = 0xEF;

const SEQUENCE_CYCLES: u64 = 4;
const BODS_CYCLES: u64 = 3;

/// Each draws current while it runs, whether or not its module works.
const MODULE_CLOCKS: [(Module, Domain, Gate); 7] = [
    (Module::AdcClock, Domain::Adc, PRADC),
    (Module::SpiClock, Domain::Io, PRSPI),
    (Module::Timer0Clock, Domain::Io, PRTIM0),
    (Module::Timer1Clock, Domain::Io, PRTIM1),
    (Module::Timer2Clock, Domain::Io, PRTIM2),
    (Module::TwiClock, Domain::Io, PRTWI),
    (Module::UsartClock, Domain::Io, PRUSART0),
];

#[derive(Default)]
pub struct Control {
    general: [u8; 3],
    sleep: u8,
    /// The clock is divided by two to this power.
    prescaler: u8,
    prescaler_change: Permit,
    detector_change: Permit,
    vector_change: Permit,
}

impl Control {
    fn write_mcucr(&mut self, value: u8, system: &mut System) {
        system.set_pull_ups_off(value & PUD != 0);
        if value & (BODS | BODSE) == BODS | BODSE {
            self.detector_change = Permit::new(SEQUENCE_CYCLES, &system.board);
        } else if self.detector_change.take(&system.board) && value & BODS != 0 {
            system.sleep_without_detector = Permit::new(BODS_CYCLES, &system.board);
        }
        if value & IVCE != 0 {
            self.vector_change = Permit::new(SEQUENCE_CYCLES, &system.board);
        } else if self.vector_change.take(&system.board) {
            let is_moved = value & IVSEL != 0;
            system.vector_table = if is_moved { system.configuration.boot_section } else { 0 };
        }
    }

    fn write_clkpr(&mut self, value: u8, system: &mut System) {
        if value == CLKPCE {
            // Writing it again does not extend the time.
            if !self.prescaler_change.holds(&system.board) {
                self.prescaler_change = Permit::new(SEQUENCE_CYCLES, &system.board);
            }
        } else if value & CLKPCE == 0 && self.prescaler_change.take(&system.board) {
            if value & 0x0F > LARGEST_PRESCALER {
                system.board.use_unmodelled("the clock prescaler", "a reserved divider");
            }
            self.prescaler = (value & 0x0F).min(LARGEST_PRESCALER);
            system.clock = system.source.divided(1 << self.prescaler);
        }
    }
}

impl Peripheral<System> for Control {
    fn addresses(&self) -> Vec<Range<u16>> {
        registers_at([GPIOR0, GPIOR1, GPIOR2, SMCR, MCUSR, MCUCR, CLKPR, PRR, DIDR0, DIDR1])
    }

    fn writes_locally(&self, address: u16, _: &System) -> bool {
        address <= MCUSR
    }

    fn peek(&self, address: u16, system: &System) -> u8 {
        match address {
            GPIOR0 => self.general[0],
            GPIOR1 => self.general[1],
            GPIOR2 => self.general[2],
            SMCR => self.sleep,
            MCUSR => system.reset_causes,
            MCUCR => {
                bits_if(system.sleep_without_detector.holds(&system.board), BODS)
                    | bits_if(system.pull_ups_off, PUD)
                    | bits_if(system.vector_table != 0, IVSEL)
                    | bits_if(self.vector_change.holds(&system.board), IVCE)
            }
            CLKPR => self.prescaler | bits_if(self.prescaler_change.holds(&system.board), CLKPCE),
            PRR => system.gated,
            DIDR0 => system.ports[PORT_C].inputs_off,
            _ => system.ports[PORT_D].inputs_off >> 6,
        }
    }

    fn write(&mut self, address: u16, Write { value, .. }: Write<u8>, system: &mut System) {
        match address {
            GPIOR0 => self.general[0] = value,
            GPIOR1 => self.general[1] = value,
            GPIOR2 => self.general[2] = value,
            SMCR => {
                self.sleep = value & 0x0F;
                system.sleep_mode = (value & SLEEP_ENABLE != 0).then_some(self.sleep >> 1);
            }
            // A reset flag can only be cleared.
            MCUSR => system.reset_causes &= value,
            MCUCR => self.write_mcucr(value, system),
            CLKPR => self.write_clkpr(value, system),
            PRR => system.gated = value & PRR_BITS,
            DIDR0 => system.ports[PORT_C].inputs_off = value & 0x3F,
            _ => system.ports[PORT_D].inputs_off = value << 6,
        }
    }

    fn reset(&mut self, reset: Reset, system: &mut System) {
        let divider = system.configuration.divider_at_reset;
        *self = Self { prescaler: divider.ilog2() as u8, ..Self::default() };
        system.note_reset(reset);
        (system.clock, system.sleep_mode) = (system.source.divided(divider), None);
        (system.vector_table, system.sleep_without_detector) = (0, Permit::default());
        system.set_pull_ups_off(false);
    }

    fn schedule(&self, system: &System, schedule: &mut Schedule) {
        if system.is_powered && system.brown_out_v().is_some() {
            schedule.turn_on(Module::BrownOut);
        }
        if system.comparator_is_enabled && system.runs(Domain::Adc) {
            schedule.turn_on(Module::Comparator);
        }
        for (module, domain, gate) in MODULE_CLOCKS {
            if system.runs(domain) && !system.is_gated(gate) {
                schedule.turn_on(module);
            }
        }
    }
}
