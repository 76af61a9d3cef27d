//! The three ADCs, with the clock and the registers that they share.
//!
//! Modelled: sequences, injection, triggers, oversampling, offsets, watchdogs, DMA and the internal
//! channels. VREF+ and VBAT are the supply, unless the board gives them. Left out: errors and noise, dual
//! modes, the injected queue, and a timer's falling edge. Unconfirmed: overruns, and the alignment of
//! signed results.

mod converter;
mod inputs;
mod settings;

use std::ops::Range;

use super::modules::Module;
use super::signals::{Lines, Mode};
use crate::Effect;
use crate::arm::system::{Reset, Schedule, System};
use crate::peripheral::{Lanes, Peripheral, Write};
use crate::time::Clock;
use converter::Converter;
use inputs::{Source, TSEN, VREFEN};
use settings::{INJECTED, ISR, REGULAR};

const NAMES: [&str; 3] = ["ADC1", "ADC2", "ADC3"];
const STATES: [&str; 3] = ["adc-analog", "adc2-analog", "adc3-analog"];

const BASE: u32 = 0x5004_0000;
const BLOCK_BYTES: u32 = 0x100;
const CSR: u32 = BASE + 0x300;
const CCR: u32 = BASE + 0x308;
const CDR: u32 = BASE + 0x30C;

const DUAL: u32 = 0x1F;
const PRESCALERS: [u32; 12] = [1, 2, 4, 6, 8, 10, 12, 16, 32, 64, 128, 256];

pub struct Adcs {
    converters: [Converter; 3],
    /// CCR.
    common: u32,
    /// As it has been since the last `drive`.
    clock: Option<Clock>,
}

impl Default for Adcs {
    fn default() -> Self {
        Self { converters: std::array::from_fn(Converter::new), common: 0, clock: None }
    }
}

/// A register's converter, and its word in that.
fn locate(address: u32) -> (usize, usize) {
    (((address - BASE) / BLOCK_BYTES) as usize, (address % BLOCK_BYTES / 4) as usize)
}

impl Adcs {
    fn chosen_clock(&self, system: &System) -> Option<Clock> {
        let prescaler = PRESCALERS[(self.common as usize >> 18 & 0xF).min(PRESCALERS.len() - 1)];
        match self.common >> 16 & 3 {
            0 => Some(system.stm32.kernel_clock(Module::Adc)?.divided(prescaler)),
            mode => Some(system.stm32.bus_clock(Module::Adc)?.divided(1 << (mode - 1))),
        }
    }

    /// Each trigger that is waited for, with its converter.
    fn triggers(&self) -> impl Iterator<Item = (&Converter, Source)> {
        self.converters.iter().flat_map(|converter| {
            let sources = [REGULAR, INJECTED].into_iter().filter_map(|at| converter.trigger(at));
            sources.map(move |source| (converter, source))
        })
    }
}

impl Peripheral<System> for Adcs {
    fn addresses(&self) -> Vec<Range<u32>> {
        std::iter::once(BASE..CDR + 4).collect()
    }

    fn waits_for_use(&self) -> bool {
        true
    }

    fn peek(&self, address: u32, _system: &System) -> u32 {
        let (index, register) = locate(address);
        match address {
            ..CSR => self.converters[index].registers.0[register],
            CSR => self.converters[0].registers.0[ISR] | self.converters[1].registers.0[ISR] << 16,
            CCR => self.common,
            _ => 0,
        }
    }

    fn read(&mut self, address: u32, _lanes: Lanes<u32>, system: &mut System) -> u32 {
        let ((index, register), value) = (locate(address), self.peek(address, system));
        match address {
            ..CSR => system.board.attention |= self.converters[index].note_read(register),
            CDR => system.board.poll_unmodelled("the ADCs", "CDR"),
            _ => {}
        }
        value
    }

    fn write(&mut self, address: u32, write: Write<u32>, system: &mut System) {
        let (index, register) = locate(address);
        match address {
            ..CSR => self.converters[index].write(register, write, system),
            CCR => {
                self.common = write.merge(self.common);
                if self.common & DUAL != 0 {
                    system.board.use_unmodelled("the ADCs", "dual mode");
                }
            }
            _ => {}
        }
    }

    fn reset(&mut self, _reset: Reset, system: &mut System) {
        *self = Self::default();
        self.drive(system);
    }

    fn advance(&mut self, system: &mut System) {
        for converter in &mut self.converters {
            converter.advance(self.clock, self.common, system);
        }
    }

    fn drive(&mut self, system: &mut System) {
        for converter in &mut self.converters {
            converter.follow_dma(system);
            // A result may have waited for the DMA to fetch the one before.
            converter.advance(self.clock, self.common, system);
            converter.follow_dma(system);
            converter.follow_triggers(system);
        }
        self.clock = self.chosen_clock(system);
        if let Some(clock) = self.clock {
            for converter in &mut self.converters {
                converter.foresee_alarms(clock, self.common, system);
            }
        }
        (system.stm32.triggers_heard, system.stm32.triggers_are_awaited) =
            (Lines::default(), false);
        for (converter, source) in self.triggers() {
            source.forget(system);
            if let Source::Timer(module, output) = source {
                system.stm32.triggers_heard.set(module, output, self.clock.is_some());
                system.stm32.triggers_are_awaited |= converter.effect(system) != Effect::Internal;
            }
        }
    }

    fn schedule(&self, system: &System, schedule: &mut Schedule) {
        for (converter, state) in self.converters.iter().zip(STATES) {
            let (interrupt, is_high) = converter.interrupt();
            schedule.requests.interrupt(interrupt, is_high);
            if let Some(rate) = converter.rate(self.clock) {
                schedule.states.insert_clocked(state, rate);
            }
            if converter.is_at_work() {
                schedule.requests.sleep_no_deeper(Mode::Sleep);
                // A pin or the supply may trigger it, or leave a watchdog's bounds.
                if converter.effect(system) != Effect::Internal {
                    schedule.agenda.listen_to_host();
                }
            }
            if let Some(clock) = self.clock {
                let (time, effect) = converter.next_event(clock, system);
                schedule.agenda.add(time, effect);
            }
        }
        for (switch, state) in [(VREFEN, "vrefint"), (TSEN, "temperature-sensor")] {
            if self.common & switch != 0 {
                schedule.states.insert(state);
            }
        }
    }
}
