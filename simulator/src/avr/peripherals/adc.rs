//! The 10-bit analog-to-digital converter.
//!
//! It has every input, gain and reference, and the ATmega328P's triggers and temperature sensor. AREF is
//! the supply, unless the board gives it. Left out: noise and settling. Unconfirmed: the time of a
//! differential conversion.

use std::ops::Range;

use super::registers_at;
use crate::Effect;
use crate::avr::clocks::{Domain, Gate};
use crate::avr::modules::Module;
use crate::avr::system::{AnalogPin, Reset, Schedule, System};
use crate::peripheral::{Lanes, Peripheral, Write};
use crate::time::{Ticks, Time};

// ADCSRA
const ENABLED: u8 = 0x80;
const START: u8 = 0x40;
const AUTOMATIC: u8 = 0x20;
const DONE: u8 = 0x10;
const INTERRUPTS: u8 = 0x08;
// ADCSRB
const LENDS_MULTIPLEXER: u8 = 0x40;
const TRIGGER: u8 = 0x07;
// ADMUX
const LEFT_ADJUSTED: u8 = 0x20;

const CONVERSION_CLOCKS: u64 = 13;
/// The first conversion after the ADC is enabled takes this many more, before its sample.
const WARM_UP_CLOCKS: u64 = 12;
/// The sample is held one and a half clocks into the thirteen.
const HALF_CLOCKS_AFTER_SAMPLE: u64 = 23;
/// CPU cycles from a trigger until the prescaler restarts.
const TRIGGER_CYCLES: u64 = 3;

pub enum Input {
    /// By its place in `Layout::pins`.
    Single(u8),
    Difference {
        positive: u8,
        negative: u8,
        gain: f64,
    },
    Volts(f64),
    /// The sensor's volts at a temperature in °C.
    Temperature(fn(f64) -> f64),
}

pub struct Triggers {
    /// ADCSRB.
    pub control: u16,
    /// The interrupts whose flags can start a conversion, from selection 1 up. 0 runs freely.
    pub vectors: [u16; 7],
}

pub struct Layout {
    /// ADCL. ADCH is the next.
    pub result: u16,
    pub control: u16,
    pub multiplexer: u16,
    pub triggers: Option<Triggers>,
    pub vector: u16,
    pub pins: [AnalogPin; 8],
    /// What the multiplexer's five lowest bits choose.
    pub input: fn(u8) -> Input,
    pub internal_reference_v: f64,
    pub gate: Gate,
}

#[derive(Clone, Copy)]
struct Conversion {
    start: u64,
    end: u64,
    /// ADMUX as it was at the start.
    selection: u8,
    sample: Option<u16>,
}

pub struct Adc {
    layout: &'static Layout,
    ticks: Ticks,
    /// Without START, which `conversion` decides.
    control: u8,
    selection: u8,
    trigger_control: u8,
    trigger_level: bool,
    result: u16,
    /// ADCL has been read and ADCH has not, so results are lost.
    is_locked: bool,
    /// The prescaler counts from here.
    enabled_at: u64,
    is_warm: bool,
    conversion: Option<Conversion>,
    cpu_ran: bool,
}

impl Adc {
    pub fn new(layout: &'static Layout) -> Self {
        Self {
            layout,
            ticks: Ticks::default(),
            control: 0,
            selection: 0,
            trigger_control: 0,
            trigger_level: false,
            result: 0,
            is_locked: false,
            enabled_at: 0,
            is_warm: false,
            conversion: None,
            cpu_ran: true,
        }
    }

    fn divider(&self) -> u64 {
        1 << (self.control & 7).max(1)
    }

    fn is_trigger_control(&self, address: u16) -> bool {
        self.layout.triggers.as_ref().is_some_and(|triggers| triggers.control == address)
    }

    fn is_differential(&self) -> bool {
        matches!((self.layout.input)(self.selection & 0x1F), Input::Difference { .. })
    }

    /// Start on the ADC clock's next edge, unless it is off or busy.
    fn request(&mut self, time: Time) {
        if self.control & ENABLED != 0 && self.conversion.is_none() {
            let clocks = (self.ticks.at(time) - self.enabled_at) / self.divider() + 1;
            self.begin(self.enabled_at + clocks * self.divider());
        }
    }

    /// A trigger restarts the prescaler, and its conversion takes half a clock more.
    fn trigger(&mut self, time: Time) {
        let (was_warm, half_clock) = (self.is_warm, self.divider() / 2);
        self.enabled_at = self.ticks.at(time);
        self.begin(self.enabled_at + TRIGGER_CYCLES + if was_warm { half_clock } else { 0 });
    }

    fn begin(&mut self, start: u64) {
        let mut clocks = CONVERSION_CLOCKS;
        if !std::mem::replace(&mut self.is_warm, true) {
            clocks += WARM_UP_CLOCKS;
        } else if self.is_differential() {
            // The gain stage runs at half the ADC's clock, and the conversion waits for its edge.
            clocks += 1 - (start - self.enabled_at) / self.divider() % 2;
        }
        let end = start + clocks * self.divider();
        self.conversion = Some(Conversion { start, end, selection: self.selection, sample: None });
    }

    fn sample(&self, selection: u8, time: Time, system: &mut System) -> u16 {
        let reference_v = match selection >> 6 {
            0 => system.board.peek_analog("AREF", None, time).unwrap_or(system.supply_v),
            1 => system.supply_v,
            _ => self.layout.internal_reference_v,
        };
        let temperature_c = system.board.parts.temperature_c;
        let mut share = |index: u8| {
            let (name, pin) = self.layout.pins[usize::from(index)];
            system.board.analog_level(name, pin, time).map_or(0.5, |volts| volts / reference_v)
        };
        let unsigned = |share: f64| (share * 1024.0).clamp(0.0, 1023.0) as u16;
        match (self.layout.input)(selection & 0x1F) {
            Input::Single(index) => unsigned(share(index)),
            Input::Volts(volts) => unsigned(volts / reference_v),
            Input::Temperature(volts) => unsigned(volts(temperature_c) / reference_v),
            Input::Difference { positive, negative, gain } => {
                let code = (share(positive) - share(negative)) * gain * 512.0;
                code.floor().clamp(-512.0, 511.0) as i16 as u16 & 0x3FF
            }
        }
    }

    /// Nothing has read the conversions before the last two, so they need not be made.
    fn skip_unread(&self, end: u64, now: Time) -> u64 {
        let clocks = CONVERSION_CLOCKS + u64::from(self.is_differential());
        let length = clocks * self.divider();
        end + ((self.ticks.at(now) - end) / length).saturating_sub(1) * length
    }

    fn write_control(&mut self, value: u8, time: Time) {
        if self.control & ENABLED == 0 {
            (self.enabled_at, self.is_warm) = (self.ticks.at(time), false);
        }
        self.control = (value & !(START | DONE)) | (self.control & !value & DONE);
        if value & ENABLED == 0 {
            self.conversion = None;
        } else if value & START != 0 {
            self.request(time);
        }
    }

    fn tell_other_modules(&self, system: &mut System) {
        if let Some(triggers) = &self.layout.triggers {
            let source = usize::from(self.trigger_control & TRIGGER).checked_sub(1);
            let is_armed = self.control & (ENABLED | AUTOMATIC) == ENABLED | AUTOMATIC;
            let vector = source.filter(|_| is_armed).map(|index| triggers.vectors[index]);
            if vector != std::mem::replace(&mut system.adc_trigger, vector) {
                system.adc_trigger_level = false;
            }
            system.comparator_takes_multiplexer = self.trigger_control & LENDS_MULTIPLEXER != 0;
        }
        let pin = self.layout.pins[usize::from(self.selection & 7)];
        system.idle_multiplexer = (self.control & ENABLED == 0).then_some(pin);
    }
}

impl Peripheral<System> for Adc {
    fn addresses(&self) -> Vec<Range<u16>> {
        let Layout { result, control, multiplexer, .. } = *self.layout;
        let triggers = self.layout.triggers.iter().map(|triggers| triggers.control);
        registers_at(triggers.chain([result, result + 1, control, multiplexer]))
    }

    fn waits_for_use(&self) -> bool {
        true
    }

    fn reset(&mut self, _: Reset, system: &mut System) {
        *self = Self::new(self.layout);
        self.tell_other_modules(system);
    }

    fn advance(&mut self, system: &mut System) {
        while let Some(conversion) = self.conversion {
            let held = conversion.end.saturating_sub(HALF_CLOCKS_AFTER_SAMPLE * self.divider() / 2);
            let held_at = self.ticks.time_of(held);
            if held_at > system.now {
                return;
            }
            let sample = match conversion.sample {
                Some(sample) => sample,
                None => self.sample(conversion.selection, held_at, system),
            };
            if self.ticks.time_of(conversion.end) > system.now {
                self.conversion = Some(Conversion { sample: Some(sample), ..conversion });
                return;
            }
            if !self.is_locked {
                self.result = sample;
            }
            (self.control, self.conversion) = (self.control | DONE, None);
            if self.control & AUTOMATIC != 0 && self.trigger_control & TRIGGER == 0 {
                self.begin(self.skip_unread(conversion.end, system.now));
            }
        }
    }

    /// Halting the CPU starts a conversion, in the sleep modes that leave the ADC its clock.
    fn drive(&mut self, system: &mut System) {
        self.ticks.follow(system.module_clock(Domain::Adc, self.layout.gate), system.now);
        let level = system.adc_trigger_level;
        let has_risen = !std::mem::replace(&mut self.trigger_level, level) && level;
        if has_risen && self.conversion.is_none() && self.ticks.runs() {
            self.trigger(system.now);
        }
        let cpu_runs = system.runs(Domain::Cpu);
        if std::mem::replace(&mut self.cpu_ran, cpu_runs) && !cpu_runs && self.ticks.runs() {
            self.request(system.now);
        }
    }

    fn schedule(&self, _: &System, schedule: &mut Schedule) {
        if self.control & ENABLED != 0 {
            schedule.turn_on(Module::Adc);
        }
        if self.control & INTERRUPTS != 0 && self.ticks.runs() {
            schedule.interrupt_if(self.control & DONE != 0, self.layout.vector);
            schedule.requests.awaits_adc = self.conversion.is_some();
            if let Some(conversion) = self.conversion.filter(|_| self.control & DONE == 0) {
                schedule.agenda.add(self.ticks.time_of(conversion.end), Effect::Interrupt);
            }
        }
    }

    fn acknowledge(&mut self, vector: u16, _: &mut System) {
        if vector == self.layout.vector {
            self.control &= !DONE;
        }
    }

    fn peek(&self, address: u16, _: &System) -> u8 {
        if address == self.layout.control {
            self.control | (u8::from(self.conversion.is_some()) * START)
        } else if address == self.layout.multiplexer {
            self.selection
        } else if self.is_trigger_control(address) {
            self.trigger_control
        } else {
            let shift = if self.selection & LEFT_ADJUSTED != 0 { 6 } else { 0 };
            (self.result << shift).to_le_bytes()[usize::from(address - self.layout.result)]
        }
    }

    fn read(&mut self, address: u16, _: Lanes<u8>, system: &mut System) -> u8 {
        if let half @ 0..2 = address.wrapping_sub(self.layout.result) {
            self.is_locked = half == 0;
        }
        self.peek(address, system)
    }

    fn write(&mut self, address: u16, Write { value, .. }: Write<u8>, system: &mut System) {
        if system.is_gated(self.layout.gate) {
            return;
        }
        if address == self.layout.control {
            self.write_control(value, system.access_end());
        } else if self.is_trigger_control(address) {
            self.trigger_control = value & (LENDS_MULTIPLEXER | TRIGGER);
        } else if address == self.layout.multiplexer {
            self.selection = value;
            let tick = self.ticks.at(system.now);
            if let Some(conversion) = self.conversion.as_mut().filter(|own| tick < own.start) {
                conversion.selection = value;
            }
        }
        self.tell_other_modules(system);
    }
}
