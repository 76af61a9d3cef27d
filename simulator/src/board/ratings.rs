//! Faults and warnings for a supply or a clock above what the data sheet allows.

use super::Board;
use crate::Fault;

/// Shipped firmware overruns its core level's limit, even by far, and so only gets a warning.
/// A clock this far above what any level allows is a mistake in setting it.
const FAR_ABOVE_TOP_SPEED: f64 = 1.25;

#[derive(Clone, Copy)]
pub struct ClockLimit {
    pub hz: f64,
    /// What sets the limit, such as "core level 0".
    pub reason: &'static str,
}

impl Board {
    pub fn check_supply(&self, absolute_maximum_v: f64) -> Result<(), Fault> {
        let volts = self.supply_v;
        if volts <= absolute_maximum_v {
            return Ok(());
        }
        let message = format!(
            "the supply of {volts} V is above the absolute maximum of {absolute_maximum_v} V"
        );
        Err(self.fault("supply", message))
    }

    /// Check a clock, by its name and its hertz. A warning comes when it is further above its limit
    /// than the ratio `worst`, which then follows.
    pub fn check_clock(
        &mut self,
        (name, hz): (&str, f64),
        limit: ClockLimit,
        top_speed_hz: f64,
        worst: &mut f64,
    ) -> Result<(), Fault> {
        let above = |limit_hz: f64, reason: &str| {
            let (mhz, limit_mhz) = (hz / 1e6, limit_hz / 1e6);
            format!("{name} is {mhz:.3} MHz, above the limit of {limit_mhz:.3} MHz for {reason}")
        };
        if hz > top_speed_hz * FAR_ABOVE_TOP_SPEED {
            return Err(self.fault("clock", above(top_speed_hz, "this chip")));
        }
        if hz / limit.hz > *worst {
            *worst = hz / limit.hz;
            let text = format!("{}: a real chip may fail", above(limit.hz, limit.reason));
            self.revise_warning(&format!("{name} is "), &text);
            self.overclock = Some(text);
        }
        Ok(())
    }

    pub fn take_overclock(&mut self) -> Option<String> {
        self.overclock.take()
    }
}
