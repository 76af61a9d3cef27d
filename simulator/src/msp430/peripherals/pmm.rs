//! The power management module: core level, supply supervisor and monitor.
//!
//! Thresholds are the F5438A's typical ones. The core voltage follows its level at once.
//!
//! It has the key, the supervisor's and monitor's delays, and the software resets. The first instruction
//! comes 2 ms after power-up or the reset pin. Left out: the PMM's interrupts. Unconfirmed, being from
//! memory of TI's guide: the delays, and which reset clears which register.

use std::ops::Range;

use super::Write;
use crate::Effect;
use crate::board::ratings::ClockLimit;
use crate::msp430::system::{Power, Reset, Schedule, System};
use crate::peripheral::Peripheral;
use crate::time::{MICROSECOND, NEVER, Time};

const PMMCTL0: u16 = 0x120;
const PMMCTL1: u16 = 0x122;
const SVSMHCTL: u16 = 0x124;
const SVSMLCTL: u16 = 0x126;
const SVSMIO: u16 = 0x128;
const PMMIFG: u16 = 0x12C;
const PM5CTL0: u16 = 0x130;

const KEY: u16 = 0xA5;
const SOFTWARE_BOR: u16 = 0x04;
const SOFTWARE_POR: u16 = 0x08;
const REGULATOR_OFF: u16 = 0x10;

// SVSMHCTL and SVSMLCTL.
const DELAY_RUNNING: u16 = 0x0008;
const SUPERVISOR_ON: u16 = 0x0400;
const SUPERVISOR_FAST: u16 = 0x0800;
const MONITOR_ON: u16 = 0x4000;
const MONITOR_FAST: u16 = 0x8000;

// PMMIFG's flags for the low side; the high side's lie four bits up.
const DELAY_ENDED: u16 = 0x1;
const BELOW_LEVEL: u16 = 0x2;
const LEVEL_REACHED: u16 = 0x4;
const INTERRUPT_FLAGS: u16 = 0x77;
const WAS_SHUT_DOWN: u16 = 0x8000;
const HIGH_SIDE_RESETS: u16 = 0x1000;

const POWER_ON_V: f64 = 1.30;
const TRIP_V: [f64; 4] = [1.68, 1.88, 2.08, 2.18];
const RELEASE_V: [f64; 8] = [1.74, 1.94, 2.14, 2.30, 2.40, 2.70, 3.10, 3.10];
const CLOCK_LIMITS: [ClockLimit; 4] = [
    ClockLimit { hz: 8e6, reason: "core level 0" },
    ClockLimit { hz: 12e6, reason: "core level 1" },
    ClockLimit { hz: 20e6, reason: "core level 2" },
    ClockLimit { hz: 25e6, reason: "core level 3" },
];

/// A supervisor with its monitor: of the core voltage (the low side) or of the supply.
#[derive(Clone, Copy)]
struct Side {
    control: u16,
    delay_end: Time,
    was_below: bool,
}

impl Side {
    fn trip_level(self) -> usize {
        usize::from(self.control >> 8) & 3
    }

    fn release_level(self) -> usize {
        usize::from(self.control) & 7
    }

    /// Whether no part that is switched on is in its slow, frugal mode.
    fn is_fast(self) -> bool {
        let is_slow = |on: u16, fast: u16| self.control & (on | fast) == on;
        !is_slow(SUPERVISOR_ON, SUPERVISOR_FAST) && !is_slow(MONITOR_ON, MONITOR_FAST)
    }
}

const LOW: usize = 0;
const HIGH: usize = 1;

pub struct Pmm {
    unlocked: bool,
    control: [u16; 2],
    sides: [Side; 2],
    outputs: u16,
    flags: u16,
    enables: u16,
}

impl Default for Pmm {
    fn default() -> Self {
        let side = Side { control: SUPERVISOR_ON | MONITOR_ON, delay_end: NEVER, was_below: false };
        Self {
            unlocked: false,
            control: [0; 2],
            sides: [side; 2],
            outputs: 0x20,
            flags: 0,
            enables: 0x1100,
        }
    }
}

impl Pmm {
    fn level(&self) -> u16 {
        self.control[0] & 3
    }

    fn write_control(&mut self, value: u16, system: &mut System) {
        if (value & 3) > self.level() + 1 {
            system.board.warn(
                "the core level was raised by more than one step, which can crash a real chip",
            );
        }
        system.shuts_down_from = (value & REGULATOR_OFF != 0).then_some(4);
        if value & SOFTWARE_BOR != 0 {
            system.request_reset(Reset::SoftwareBor);
        } else if value & SOFTWARE_POR != 0 {
            system.request_reset(Reset::SoftwarePor);
        }
        self.control[0] = value & 0xF3;
    }

    fn supervise(&self, system: &mut System) {
        let (side, supply_v) = (self.sides[HIGH], system.supply_v);
        // With the supervisor off a real chip would go on and fail somewhere. The lowest threshold stands in.
        let is_on = side.control & SUPERVISOR_ON != 0 && self.enables & HIGH_SIDE_RESETS != 0;
        let trips = supply_v < TRIP_V[if is_on { side.trip_level() } else { 0 }];
        let releases = supply_v >= RELEASE_V[side.release_level()].max(TRIP_V[side.trip_level()]);
        let (power, reset) = match system.power {
            Power::Off if supply_v < POWER_ON_V => return,
            _ if supply_v < POWER_ON_V => (Power::Off, Reset::PowerUp),
            Power::Off => (Power::Held, Reset::PowerUp),
            Power::Good if trips && side.delay_end == NEVER => (Power::Held, Reset::Supervisor),
            Power::Held if releases => {
                system.power = Power::Good;
                return;
            }
            _ => return,
        };
        if power == Power::Off {
            system.board.memory.lose_ram();
        }
        system.power = power;
        system.request_reset(reset);
    }
}

impl Peripheral<System> for Pmm {
    fn addresses(&self) -> Vec<Range<u16>> {
        vec![PMMCTL0..SVSMIO + 2, PMMIFG..PM5CTL0 + 2]
    }

    fn peek(&self, address: u16, system: &System) -> u16 {
        let side =
            |side: Side| side.control | if side.delay_end == NEVER { 0 } else { DELAY_RUNNING };
        match address {
            PMMCTL0 => 0x9600 | self.control[0],
            PMMCTL1 => self.control[1],
            SVSMHCTL => side(self.sides[HIGH]),
            SVSMLCTL => side(self.sides[LOW]),
            SVSMIO => self.outputs,
            PMMIFG => self.flags,
            PM5CTL0 => system.pins_are_locked.into(),
            _ => self.enables,
        }
    }

    fn write(&mut self, address: u16, write: Write, system: &mut System) {
        if address == PMMCTL0 && write.lanes.has_high() {
            self.unlocked = write.value >> 8 == KEY;
            if !write.lanes.has_low() {
                return;
            }
        }
        // The flags and the pins' lock can be cleared without the key.
        if !self.unlocked && !matches!(address, PMMIFG | PM5CTL0) {
            return system.request_reset(Reset::PowerKey);
        }
        match address {
            PMMCTL0 => self.write_control(write.value, system),
            PMMCTL1 => self.control[1] = write.merge(self.control[1]),
            SVSMHCTL | SVSMLCTL => {
                let side = &mut self.sides[if address == SVSMHCTL { HIGH } else { LOW }];
                side.control = write.merge(side.control) & !DELAY_RUNNING;
                side.delay_end = system.now + if side.is_fast() { 2 } else { 150 } * MICROSECOND;
            }
            SVSMIO => self.outputs = write.merge(self.outputs),
            PMMIFG => self.flags = write.merge(self.flags),
            PM5CTL0 => {
                system.pins_are_locked &= write.merge(1) & 1 != 0;
                (0..system.ports.len()).for_each(|port| system.drive_port(port));
            }
            _ => {
                self.enables = write.merge(self.enables);
                if self.enables & INTERRUPT_FLAGS != 0 {
                    system.board.warn("the PMM's interrupts are not modelled; its flags are");
                }
            }
        }
    }

    fn reset(&mut self, reset: Reset, system: &mut System) {
        if reset.is_bor() {
            *self = Self::default();
            system.shuts_down_from = None;
        }
        system.pins_are_locked &= reset != Reset::PowerUp;
        if std::mem::take(&mut system.is_shut_down) && reset != Reset::PowerUp {
            self.flags |= WAS_SHUT_DOWN;
        }
        self.unlocked = false;
    }

    fn advance(&mut self, system: &mut System) {
        for (side, shift) in self.sides.iter_mut().zip([0, 4]) {
            if side.delay_end <= system.now {
                side.delay_end = NEVER;
                self.flags |= DELAY_ENDED << shift;
                // A read may have brought this about, and the monitor has yet to be looked at.
                system.board.attention = true;
            }
        }
        let below = [
            usize::from(self.level()) < self.sides[LOW].release_level(),
            system.supply_v < RELEASE_V[self.sides[HIGH].release_level()],
        ];
        for ((side, shift), is_below) in self.sides.iter_mut().zip([0, 4]).zip(below) {
            if side.control & MONITOR_ON != 0
                && side.delay_end == NEVER
                && system.power == Power::Good
            {
                self.flags |= if is_below {
                    BELOW_LEVEL
                } else if side.was_below {
                    LEVEL_REACHED
                } else {
                    0
                } << shift;
                side.was_below = is_below;
            }
        }
    }

    fn drive(&mut self, system: &mut System) {
        self.supervise(system);
        system.core_level = self.level() as u8;
        system.clock_limit = CLOCK_LIMITS[usize::from(self.level())];
        let wake_up_time = match (self.sides[LOW].is_fast(), system.clocks.mclk.hz() >= 4e6) {
            (false, _) => 150 * MICROSECOND,
            (true, false) => 9 * MICROSECOND / 2,
            (true, true) => 7 * MICROSECOND / 2,
        };
        system.set_deep_wake_up_time(wake_up_time);
    }

    fn schedule(&self, _: &System, schedule: &mut Schedule) {
        self.sides.iter().for_each(|side| schedule.agenda.add(side.delay_end, Effect::Internal));
    }
}
