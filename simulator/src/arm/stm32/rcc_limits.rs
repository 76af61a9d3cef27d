//! What the data sheet allows of the clocks and the supply.
//!
//! Too few wait states stop the run. A clock above its range warns.

use super::rcc_clocks::{HSEON, Oscillators, PLLS, Settings};
use crate::Fault;
use crate::arm::system::System;
use crate::board::ratings::ClockLimit;

const ABSOLUTE_MAXIMUM_V: f64 = 4.0;
/// By core level.
const LEVELS: [ClockLimit; 3] = [
    ClockLimit { hz: 2e6, reason: "low-power run" },
    ClockLimit { hz: 26e6, reason: "range 2" },
    ClockLimit { hz: 80e6, reason: "range 1" },
];
/// The highest clock in MHz that each number of wait states allows, short of the range's own.
const RANGE_1_FLASH: &[f64] = &[16.0, 32.0, 48.0, 64.0];
const RANGE_2_FLASH: &[f64] = &[6.0, 12.0, 18.0];
/// Locked to the LSE, the MSI lies a little beside its nominal clock, and ST uses it as that.
const SLACK: f64 = 1.001;

pub struct Limits {
    worst_overclock: f64,
}

impl Default for Limits {
    fn default() -> Self {
        Self { worst_overclock: SLACK }
    }
}

impl Limits {
    pub fn check(
        &mut self,
        oscillators: &Oscillators,
        settings: &Settings,
        system: &mut System,
    ) -> Result<(), Fault> {
        system.board.check_supply(ABSOLUTE_MAXIMUM_V)?;
        if settings.cr & HSEON != 0 && oscillators.crystals.fast_is_unknown() {
            let message = "the firmware needs the HSE, whose frequency is unknown: \
                           give it with --frequency, or as the image's `clock` in a sweep";
            return Err(system.board.fault("clock", message.to_owned()));
        }
        let Some(clock) = system.stm32.clocks.system else { return Ok(()) };
        check_plls(oscillators, settings, system);
        let (limit, worst) = (LEVELS[usize::from(system.core_level)], &mut self.worst_overclock);
        system.board.check_clock(("SYSCLK", clock.hz()), limit, LEVELS[2].hz, worst)?;
        check_wait_states(system)
    }
}

fn check_wait_states(system: &System) -> Result<(), Fault> {
    let (mhz, given) = (system.clock.hz() / 1e6, system.flash.access.wait_states);
    let tops = if system.stm32.is_in_range_2 { RANGE_2_FLASH } else { RANGE_1_FLASH };
    let needed = tops.iter().filter(|&top| mhz > top * SLACK).count();
    if needed <= given as usize || system.board.memory.is_ram(system.board.pc) {
        return Ok(());
    }
    let message = format!(
        "HCLK is {mhz:.3} MHz, too fast for flash with LATENCY = {given}: \
         set LATENCY to {needed} in FLASH_ACR before raising the clock or lowering the range"
    );
    Err(system.board.fault("clock", message))
}

fn check_plls(oscillators: &Oscillators, settings: &Settings, system: &mut System) {
    let now = system.now;
    let Some(input) = oscillators.pll_input(settings, now) else { return };
    let top_vco = if system.stm32.is_in_range_2 { 128.0 } else { 344.0 };
    for vco in PLLS.into_iter().filter_map(|pll| oscillators.clock(pll, now)) {
        for (part, clock, low, high) in [("input", input, 4.0, 16.0), ("VCO", vco, 64.0, top_vco)] {
            let mhz = clock.hz() / 1e6;
            if !(low / SLACK..=high * SLACK).contains(&mhz) {
                system.board.warn(&format!(
                    "a PLL's {part} is at {mhz:.3} MHz, outside {low} to {high} MHz: a real chip may fail"
                ));
            }
        }
    }
}
