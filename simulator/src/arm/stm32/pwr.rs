//! Power control: the core's ranges, the sleep modes, waking from them, and the voltage detector.
//!
//! Times and thresholds are the typical ones of the data sheet's tables 25, 52 and 53.
//!
//! It has the wake-up pins and brown-out level 0. Left out: VBAT, so a brown-out clears the RTC too; the
//! other supplies' monitors; quicker waking into RAM. Unconfirmed: what outlasts standby, and a reset's 20
//! us.

use std::ops::Range;

use super::l476::{SRAM1, SRAM2};
use super::signals::{Mode, PORTS};
use crate::Effect;
use crate::arm::system::{Reset, Schedule, System};
use crate::board::pins::Pin;
use crate::board::timeline::RESET;
use crate::peripheral::{Peripheral, Write};
use crate::time::{MICROSECOND, Time, from_seconds};

const BASE: u32 = 0x4000_7000;
const CR1: u32 = 0x00;
const CR2: u32 = 0x04;
const CR3: u32 = 0x08;
const CR4: u32 = 0x0C;
const SR1: u32 = 0x10;
const SR2: u32 = 0x14;
const SCR: u32 = 0x18;
/// PUCRA, PDCRA, PUCRB and so on.
const PULLS: u32 = 0x20;
const PULLS_END: u32 = PULLS + 8 * PORTS as u32;

const DBP: u32 = 1 << 8;
const VOS: u32 = 3 << 9;
const RANGE_1: u32 = 1 << 9;
const RANGE_2: u32 = 2 << 9;
const LPR: u32 = 1 << 14;
const PVDE: u32 = 1 << 0;
const PVME: u32 = 15 << 4;
const RRS: u32 = 1 << 8;
const APC: u32 = 1 << 10;
const EIWUL: u32 = 1 << 15;
const VBE: u32 = 1 << 8;
const WUF: u32 = 0x1F;
const SBF: u32 = 1 << 8;
const REGLPS: u32 = 1 << 8;

const WAKE_UP_PINS: [Pin; 5] =
    [Pin::new(0, 0), Pin::new(2, 13), Pin::new(4, 6), Pin::new(0, 2), Pin::new(2, 5)];
const PVD_LINE: u32 = 16;
/// Falling and rising, by PLS. The eighth choice is a pin.
const PVD_V: [(f64, f64); 7] = [
    (2.05, 2.15),
    (2.20, 2.31),
    (2.36, 2.46),
    (2.52, 2.61),
    (2.64, 2.74),
    (2.81, 2.91),
    (2.90, 2.98),
];

const POWER_UP_TIME: Time = 250 * MICROSECOND;
/// The shortest pulse that the chip gives its reset pin. Unconfirmed.
const RESET_TIME: Time = 20 * MICROSECOND;
const RANGE_CHANGE_TIME: Time = 20 * MICROSECOND;
const MAIN_REGULATOR_TIME: Time = 5 * MICROSECOND;
const CYCLES_FROM_SLEEP: Time = 6;

#[derive(Default)]
pub struct Pwr {
    control: [u32; 4],
    /// SR1.
    flags: u32,
    pulls: [(u16, u16); PORTS],
    /// The wake-up pins that are at their waking level.
    active_pins: u32,
    /// They are between GPIO's pulls and those of standby, until the pads are next driven.
    pins_are_unsettled: bool,
    supply_is_low: bool,
    range_settles_at: Time,
    regulator_starts_at: Time,
    /// Until then the chip is held in reset, and whether it is powering up.
    in_reset: Option<(Time, bool)>,
    wakes_at: Option<Time>,
}

/// A part of a wake-up is a number of the MSI's cycles, so its time in µs is a line over the
/// period. This draws it through two of the sheet's points, each in MHz and µs.
fn on_msi(slow: (f64, f64), fast: (f64, f64), mhz: f64) -> f64 {
    let cycles = (slow.1 - fast.1) / (1.0 / slow.0 - 1.0 / fast.0);
    slow.1 + cycles * (1.0 / mhz - 1.0 / slow.0)
}

impl Pwr {
    fn has(&self, register: u32, bits: u32) -> bool {
        self.control[register as usize / 4] & bits != 0
    }

    fn chosen_deep_mode(&self) -> Mode {
        match self.control[0] & 7 {
            0..=2 if self.has(CR1, LPR) => Mode::Stop1,
            0 => Mode::Stop0,
            1 => Mode::Stop1,
            2 => Mode::Stop2,
            3 => Mode::Standby,
            _ => Mode::Shutdown,
        }
    }

    fn wake_up_time(&self, system: &System) -> Time {
        let (on_hsi16, mhz) = (system.stm32.wakes_on_hsi16, system.stm32.msi_hz / 1e6);
        let from_stop = |hsi16, slow, fast| {
            if on_hsi16 { hsi16 } else { on_msi((4.0, slow), (24.0, fast), mhz) }
        };
        let microseconds = match system.stm32.mode {
            Mode::Run | Mode::Sleep => return CYCLES_FROM_SLEEP * system.clock.period(),
            Mode::Stop0 => from_stop(4.7, 6.6, 5.7),
            Mode::Stop1 if self.has(CR1, LPR) => from_stop(6.3, 8.0, 6.3).max(12.7),
            Mode::Stop1 => from_stop(6.3, 8.0, 6.3),
            Mode::Stop2 => from_stop(7.3, 10.6, 8.2),
            Mode::Standby => on_msi((4.0, 20.1), (8.0, 14.3), mhz),
            Mode::Shutdown => 256.0,
        };
        from_seconds(microseconds * 1e-6)
    }

    fn find_active_pins(&self, system: &System) -> u32 {
        if !self.has(CR3, WUF) {
            return 0;
        }
        let is_high = |(bit, pin)| u32::from(system.board.pins.is_high(pin)) << bit;
        let levels: u32 = (0..).zip(WAKE_UP_PINS).map(is_high).sum();
        (levels ^ self.control[3]) & self.control[2] & WUF
    }

    fn is_woken_from_within(&self, system: &System) -> bool {
        self.has(CR3, EIWUL) && system.stm32.rtc_wakes
    }

    fn should_wake(&self, system: &System) -> bool {
        match system.stm32.mode {
            Mode::Run => false,
            Mode::Standby | Mode::Shutdown => {
                self.flags & WUF != 0 || self.is_woken_from_within(system)
            }
            _ => system.exceptions.wait.is_none(),
        }
    }

    fn follow_sleep(&mut self, system: &mut System) {
        if self.wakes_at.is_none() && self.should_wake(system) {
            self.wakes_at = Some(system.now + self.wake_up_time(system));
        }
        if self.wakes_at.take_if(|time| system.now >= *time).is_some() {
            match system.stm32.mode {
                Mode::Standby => system.reset_request = Some(Reset::Wake),
                Mode::Shutdown => system.reset_request = Some(Reset::BrownOut),
                _ => system.stm32.mode = Mode::Run,
            }
        } else if system.stm32.mode == Mode::Run && system.exceptions.wait.is_some() {
            let is_deep = system.exceptions.sleeps_deeply();
            system.stm32.mode = if is_deep { self.chosen_deep_mode() } else { Mode::Sleep };
            if system.stm32.mode >= Mode::Standby {
                system.reset_request = Some(Reset::CoreOff);
            }
        }
    }

    fn follow_supply(&mut self, system: &mut System) {
        let thresholds = PVD_V.get(self.control[1] as usize >> 1 & 7);
        self.supply_is_low = thresholds.is_some_and(|&(falling, rising)| {
            let threshold = if self.supply_is_low { rising } else { falling };
            self.has(CR2, PVDE) && system.board.supply_v < threshold
        });
        system.stm32.set_exti_line(PVD_LINE, self.supply_is_low);
    }

    fn write_first_control(&mut self, mut value: u32, now: Time) {
        let old = self.control[0];
        if !matches!(value & VOS, RANGE_1 | RANGE_2) {
            value = value & !VOS | old & VOS;
        }
        if (old ^ value) & VOS != 0 {
            self.range_settles_at = now + RANGE_CHANGE_TIME;
        }
        if old & !value & LPR != 0 {
            self.regulator_starts_at = now + MAIN_REGULATOR_TIME;
        }
        self.control[0] = value & (7 | DBP | VOS | LPR);
    }

    fn is_low_power(&self, now: Time) -> bool {
        self.has(CR1, LPR) || now < self.regulator_starts_at
    }

    fn keeps_sram2(&self, mode: Mode) -> bool {
        mode == Mode::Standby && self.has(CR3, RRS)
    }
}

impl Peripheral<System> for Pwr {
    fn addresses(&self) -> Vec<Range<u32>> {
        std::iter::once(BASE..BASE + 0x400).collect()
    }

    fn peek(&self, address: u32, system: &System) -> u32 {
        match address - BASE {
            offset @ CR1..=CR4 => self.control[offset as usize / 4],
            SR1 => self.flags | u32::from(self.is_woken_from_within(system)) << 15,
            SR2 => {
                REGLPS
                    | u32::from(self.is_low_power(system.now)) << 9
                    | u32::from(system.now < self.range_settles_at) << 10
                    | u32::from(self.supply_is_low) << 11
            }
            offset @ PULLS..PULLS_END => {
                let (up, down) = self.pulls[(offset - PULLS) as usize / 8];
                if offset % 8 == 0 { up.into() } else { down.into() }
            }
            _ => 0,
        }
    }

    fn write(&mut self, address: u32, write: Write<u32>, system: &mut System) {
        let value = write.merge(self.peek(address, system));
        match address - BASE {
            CR1 => self.write_first_control(value, system.now),
            CR2 => {
                self.control[1] = value & 0x6FF;
                if value & PVME != 0 {
                    system.board.use_unmodelled("PWR", "PVME");
                }
                if value & 15 == 15 {
                    system.board.use_unmodelled("PWR", "PVD_IN");
                }
            }
            CR3 => self.control[2] = value & (WUF | RRS | APC | EIWUL),
            CR4 => {
                self.control[3] = value & 0x31F;
                if value & VBE != 0 {
                    system.board.use_unmodelled("PWR", "VBE");
                }
            }
            SCR => self.flags &= !write.value,
            offset @ PULLS..PULLS_END => {
                let (up, down) = &mut self.pulls[(offset - PULLS) as usize / 8];
                *(if offset % 8 == 0 { up } else { down }) = value as u16;
            }
            _ => {}
        }
    }

    fn reset(&mut self, reset: Reset, system: &mut System) {
        let (mode, now) = (system.stm32.mode, system.now);
        (self.control[0], self.control[1]) = (RANGE_1, 0);
        (self.range_settles_at, self.regulator_starts_at) = (0, 0);
        match reset {
            Reset::Module => return,
            Reset::CoreOff => {
                self.flags |= if mode == Mode::Standby { SBF } else { 0 };
                system.board.memory.lose(SRAM1);
                if !self.keeps_sram2(mode) {
                    system.board.memory.lose(SRAM2);
                }
                self.pins_are_unsettled = true;
                return;
            }
            Reset::Wake => {}
            _ => (self.control[2], self.control[3], self.pulls) = (EIWUL, 0, Default::default()),
        }
        if matches!(reset, Reset::PowerOn | Reset::BrownOut) {
            self.flags = 0;
        }
        self.in_reset = match reset {
            // Their time has passed in the mode that they end.
            Reset::Wake | Reset::BrownOut => None,
            _ if reset == Reset::PowerOn || mode == Mode::Shutdown => {
                Some((now + POWER_UP_TIME, true))
            }
            _ => Some((now + RESET_TIME, false)),
        };
        (self.wakes_at, system.stm32.mode) = (None, Mode::Run);
    }

    fn drive(&mut self, system: &mut System) {
        let now = system.now;
        if !std::mem::take(&mut self.pins_are_unsettled) {
            let active = self.find_active_pins(system);
            self.flags |= active & !std::mem::replace(&mut self.active_pins, active);
        }
        self.in_reset.take_if(|(until, _)| now >= *until);
        self.follow_sleep(system);
        self.follow_supply(system);

        let signals = &mut system.stm32;
        signals.backup_is_writable = self.has(CR1, DBP);
        signals.standby_pulls = if self.has(CR3, APC) { self.pulls } else { Default::default() };
        signals.is_in_range_2 = self.has(CR1, RANGE_2);
        system.core_level = if self.is_low_power(now) {
            0
        } else if signals.is_in_range_2 || now < self.range_settles_at {
            1
        } else {
            2
        };
        let asleep = (signals.mode != Mode::Run).then(|| signals.mode.name());
        system.held_in = self.in_reset.map(|_| RESET).or(asleep);
    }

    fn schedule(&self, system: &System, schedule: &mut Schedule) {
        let (mode, now) = (system.stm32.mode, system.now);
        let Schedule { agenda, states, .. } = schedule;
        for time in [self.range_settles_at, self.regulator_starts_at] {
            if time > now {
                agenda.add(time, Effect::Internal);
            }
        }
        if let Some((until, powers_up)) = self.in_reset {
            agenda.add(until, Effect::Progress);
            if powers_up {
                states.insert("starting");
            }
        }
        // What is driven later than this may have changed a wake-up line.
        let is_stale = self.active_pins != self.find_active_pins(system);
        if is_stale || (self.wakes_at.is_none() && self.should_wake(system)) {
            agenda.add(now, Effect::Progress);
        }
        if let Some(time) = self.wakes_at {
            agenda.add(time, Effect::Progress);
            mode.waking_name().into_iter().for_each(|name| states.insert(name));
        }
        agenda.host_can_wake |= mode >= Mode::Standby && self.has(CR3, WUF);
        if self.keeps_sram2(mode) {
            states.insert("sram2-kept");
        }
        if self.has(CR2, PVDE) {
            states.insert("pvd");
            if system.stm32.exti_heard >> PVD_LINE & 1 != 0 {
                agenda.listen_to_host();
            }
        }
    }
}
