//! The voltages that the board puts on a chip's analog inputs.

use super::Board;
use super::notices::Topic;
use super::pins::Pin;
use crate::time::{NEVER, Time};

/// The nearest of a converter's codes to a fraction of its range.
pub const fn quantise(fraction: f64, bits: u32) -> u16 {
    (fraction.clamp(0.0, 1.0) * ((1 << bits) - 1) as f64 + 0.5) as u16
}

/// Values that each hold from their time on, in order of time. They may start over every `period`.
#[derive(Clone, Debug)]
pub struct Steps<T> {
    pub steps: Vec<(Time, T)>,
    pub period: Option<Time>,
}

impl<T> Steps<T> {
    /// When the round that `time` lies in began, and how many of its steps have come.
    fn locate(&self, time: Time) -> (Time, usize) {
        let start = self.period.map_or(0, |period| time - time % period);
        (start, self.steps.partition_point(|(at, _)| *at <= time - start))
    }

    /// `None` before the very first step.
    pub fn at(&self, time: Time) -> Option<&T> {
        match self.locate(time) {
            (0, 0) => None,
            (_, 0) => self.steps.last().map(|(_, value)| value),
            (_, count) => Some(&self.steps[count - 1].1),
        }
    }

    /// When the first step after `time` falls.
    pub fn next(&self, time: Time) -> Time {
        let (start, count) = self.locate(time);
        match (self.steps.get(count), self.steps.first(), self.period) {
            (Some((at, _)), ..) => start.saturating_add(*at),
            (None, Some((at, _)), Some(period)) => start.saturating_add(period).saturating_add(*at),
            _ => NEVER,
        }
    }
}

#[derive(Clone, Debug)]
pub struct AnalogSource {
    /// A pin, or the data sheet's name for the input.
    pub name: String,
    pub pin: Option<Pin>,
    pub volts: Steps<f64>,
}

impl Board {
    fn analog_source(&self, name: &str, pin: Option<Pin>) -> Option<&AnalogSource> {
        self.parts.analog.iter().find(|source| {
            source.name.eq_ignore_ascii_case(name) || (pin.is_some() && source.pin == pin)
        })
    }

    /// The volts on an input, which the board may know by its name, such as "A0", or by its pin.
    /// A pin that is driven high or low is at the supply or at ground.
    pub fn peek_analog(&self, name: &str, pin: Option<Pin>, time: Time) -> Option<f64> {
        let time = time.saturating_sub(self.parts.powered_at);
        let given = self.analog_source(name, pin).and_then(|source| source.volts.at(time));
        given.copied().or_else(|| {
            let pin = pin.filter(|&pin| self.pins.is_driven(pin))?;
            Some(if self.pins.is_high(pin) { self.supply_v } else { 0.0 })
        })
    }

    /// Sample an input. On `None` the caller reads mid-scale, and the host is told so.
    pub fn analog_level(&mut self, name: &str, pin: Option<Pin>, time: Time) -> Option<f64> {
        let level = self.peek_analog(name, pin, time);
        if level.is_none() {
            self.notice(Topic::OpenAnalogInput, name, "");
        }
        level
    }

    /// When the board next changes that input after `time`. It holds still in between.
    pub fn next_analog_change(&self, name: &str, pin: Option<Pin>, time: Time) -> Time {
        let start = self.parts.powered_at;
        let source = self.analog_source(name, pin);
        source.map_or(NEVER, |source| {
            source.volts.next(time.saturating_sub(start)).saturating_add(start)
        })
    }
}
