//! What the ADCs' channels and triggers are wired to.

use crate::arm::stm32::modules::Module::{self, Tim1, Tim2, Tim3, Tim4, Tim6, Tim8, Tim15};
use crate::arm::stm32::signals::Output::{
    self, Channel1, Channel2, Channel3, Channel4, Trigger, Trigger2,
};
use crate::arm::system::System;
use crate::board::pins::Pin;
use crate::time::{MICROSECOND, NEVER, Time};

// The common CCR's switches for the internal channels.
pub const VREFEN: u32 = 1 << 22;
pub const TSEN: u32 = 1 << 23;
const VBATEN: u32 = 1 << 24;

// Typical values, from tables 26 and 87 of the data sheet. `identity.rs` holds their readings.
const VREFINT_V: f64 = 1.212;
const SENSOR_AT_30_C_V: f64 = 0.76;
const SENSOR_V_PER_C: f64 = 2.5e-3;
const VREFINT_SAMPLING: Time = 4 * MICROSECOND;
const SENSOR_SAMPLING: Time = 5 * MICROSECOND;

fn sensor_v(celsius: f64) -> f64 {
    SENSOR_AT_30_C_V + SENSOR_V_PER_C * (celsius - 30.0)
}

/// The pins of channels 1 to 16 on ADC1 and ADC2, and of channels 6 to 13 on ADC3.
const PINS: [&str; 16] = [
    "PC0", "PC1", "PC2", "PC3", "PA0", "PA1", "PA2", "PA3", "PA4", "PA5", "PA6", "PA7", "PC4",
    "PC5", "PB0", "PB1",
];
const ADC3_PINS: [&str; 8] = ["PF3", "PF4", "PF5", "PF6", "PF7", "PF8", "PF9", "PF10"];

/// One look at a channel.
#[derive(Clone, Copy)]
pub struct Sample {
    /// 0 for ADC1.
    pub converter: usize,
    pub channel: usize,
    /// The common CCR.
    pub switches: u32,
    pub duration: Time,
    pub end: Time,
}

impl Sample {
    /// Where the input lies in the range. What is not connected reads mid-scale.
    pub fn fraction(self, is_differential: bool, system: &mut System) -> f64 {
        let board = &system.board;
        let reference_v = board.peek_analog("VREF+", None, self.end).unwrap_or(board.supply_v);
        let volts = self.volts(system);
        if !is_differential {
            return volts.map_or(0.5, |volts| volts / reference_v);
        }
        let negative_v = Self { channel: self.channel + 1, ..self }.volts(system);
        volts.zip(negative_v).map_or(0.5, |(plus, minus)| 0.5 + (plus - minus) / reference_v / 2.0)
    }

    /// When the board next changes what this sample depends on.
    pub fn next_change(self, system: &System) -> Time {
        let pins = [self.channel, self.channel + 1].map(|channel| Self { channel, ..self }.pin());
        let inputs = pins.into_iter().flatten().map(|(name, pin)| (name, Some(pin)));
        let all = inputs.chain([("VREF+", None), ("VBAT", None)]);
        all.map(|(name, pin)| system.board.next_analog_change(name, pin, self.end))
            .fold(NEVER, Time::min)
    }

    fn pin(self) -> Option<(&'static str, Pin)> {
        let name = match (self.converter, self.channel) {
            (0 | 1, 1..=16) | (2, 1..=4) => PINS[self.channel - 1],
            (2, 6..=13) => ADC3_PINS[self.channel - 6],
            _ => return None,
        };
        let bit = name[2..].parse().expect("a pin's name ends in its number");
        Some((name, Pin::new(usize::from(name.as_bytes()[1] - b'A'), bit)))
    }

    fn volts(self, system: &mut System) -> Option<f64> {
        if let Some((name, pin)) = self.pin() {
            return self.pin_volts(name, pin, system);
        }
        let board = &mut system.board;
        let (name, switch, least_sampling, volts) = match (self.converter, self.channel) {
            (0, 0) => ("VREFINT", VREFEN, VREFINT_SAMPLING, VREFINT_V),
            (0 | 2, 17) => {
                let volts = sensor_v(board.parts.temperature_c);
                ("the temperature sensor", TSEN, SENSOR_SAMPLING, volts)
            }
            (0 | 2, 18) => {
                let volts = board.peek_analog("VBAT", None, self.end).unwrap_or(board.supply_v);
                ("VBAT", VBATEN, 0, volts / 3.0)
            }
            (converter, channel) => {
                board.use_unmodelled(super::NAMES[converter], &format!("channel {channel}"));
                return None;
            }
        };
        if self.switches & switch == 0 {
            board.warn(&format!("{name} is off in ADC_CCR, so mid-scale was read"));
            return None;
        }
        if self.duration < least_sampling {
            let least = least_sampling / MICROSECOND;
            board.warn(&format!("a real chip misreads {name} unless it is sampled for {least} us"));
        }
        Some(volts)
    }

    fn pin_volts(self, name: &str, pin: Pin, system: &mut System) -> Option<f64> {
        if system.stm32.ports[pin.port].to_adc & pin.wide_mask() == 0 {
            let text = format!("{name}'s switch is open in GPIO's ASCR, so mid-scale was read");
            system.board.warn(&text);
            return None;
        }
        system.board.analog_level(name, Some(pin), self.end)
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Source {
    Timer(Module, Output),
    Exti(u8),
}

/// By EXTSEL, and by JEXTSEL.
#[rustfmt::skip]
pub const TRIGGERS: [[Source; 16]; 2] = {
    use Source::{Exti, Timer};
    [
        [
            Timer(Tim1, Channel1), Timer(Tim1, Channel2), Timer(Tim1, Channel3),
            Timer(Tim2, Channel2), Timer(Tim3, Trigger), Timer(Tim4, Channel4), Exti(11),
            Timer(Tim8, Trigger), Timer(Tim8, Trigger2), Timer(Tim1, Trigger),
            Timer(Tim1, Trigger2), Timer(Tim2, Trigger), Timer(Tim4, Trigger),
            Timer(Tim6, Trigger), Timer(Tim15, Trigger), Timer(Tim3, Channel4),
        ],
        [
            Timer(Tim1, Trigger), Timer(Tim1, Channel4), Timer(Tim2, Trigger),
            Timer(Tim2, Channel1), Timer(Tim3, Channel4), Timer(Tim4, Trigger), Exti(15),
            Timer(Tim8, Channel4), Timer(Tim1, Trigger2), Timer(Tim8, Trigger),
            Timer(Tim8, Trigger2), Timer(Tim3, Channel3), Timer(Tim3, Trigger),
            Timer(Tim3, Channel1), Timer(Tim6, Trigger), Timer(Tim15, Trigger),
        ],
    ]
};

impl Source {
    pub fn has_fired(self, system: &System) -> bool {
        match self {
            Self::Timer(module, output) => system.stm32.triggers.is_high(module, output),
            Self::Exti(line) => system.stm32.exti_pulses >> line & 1 != 0,
        }
    }

    pub fn forget(self, system: &mut System) {
        match self {
            Self::Timer(module, output) => _ = system.stm32.triggers.set(module, output, false),
            Self::Exti(line) => system.stm32.exti_pulses &= !(1 << line),
        }
    }
}
