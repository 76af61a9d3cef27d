//! The supply of a chip with no core regulator: a brown-out reset, and a clock limit that follows it.

use std::ops::Range;

use crate::board::ratings::ClockLimit;
use crate::msp430::peripherals::Write;
use crate::msp430::system::{Power, Reset, System};
use crate::peripheral::Peripheral;
use crate::time::MICROSECOND;

/// The highest thresholds that the data sheets allow, falling and rising.
const TRIP_V: f64 = 1.71;
const RELEASE_V: f64 = 1.8;

/// The fastest MCLK against the supply, with straight lines in between.
const LIMITS: [(f64, f64); 3] = [(1.8, 4.15e6), (2.7, 12e6), (3.3, 16e6)];

/// A bench that makes up for its shunt comes near the wanted supply, not onto it. So a chip faults
/// only when its clock would be too fast even with this much more.
const ALLOWANCE_V: f64 = 0.1;

const WAKE_UP_MICROSECONDS: u128 = 2;

fn fastest_clock_hz(supply_v: f64) -> f64 {
    let gains = LIMITS.windows(2).map(|pair| {
        let [(low_v, low_hz), (high_v, high_hz)] = [pair[0], pair[1]];
        (high_hz - low_hz) * ((supply_v - low_v) / (high_v - low_v)).clamp(0.0, 1.0)
    });
    LIMITS[0].1 + gains.sum::<f64>()
}

pub struct BrownOut;

impl Peripheral<System> for BrownOut {
    fn addresses(&self) -> Vec<Range<u16>> {
        Vec::new()
    }

    fn peek(&self, _: u16, _: &System) -> u16 {
        0
    }

    fn write(&mut self, _: u16, _: Write, _: &mut System) {}

    fn reset(&mut self, _: Reset, _: &mut System) {}

    fn drive(&mut self, system: &mut System) {
        let was_good = system.power == Power::Good;
        system.power = match system.supply_v {
            volts if volts >= if was_good { TRIP_V } else { RELEASE_V } => Power::Good,
            volts if volts > 0.0 => Power::Held,
            _ => Power::Off,
        };
        if was_good && system.power != Power::Good {
            system.request_reset(Reset::PowerUp);
        }
        let hz = fastest_clock_hz(system.supply_v + ALLOWANCE_V);
        system.clock_limit = ClockLimit { hz, reason: "this supply" };
        system.set_deep_wake_up_time(WAKE_UP_MICROSECONDS * MICROSECOND);
    }
}
