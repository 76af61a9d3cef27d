//! Power-up, the brown-out detector, resets and sleep.

use super::Avr;
use super::clocks::Domain;
use super::data::StackPointer;
use super::modules::Module;
use super::status::Status;
use super::system::{Requests, Reset};
use crate::board::timeline::{ACTIVE, OFF, RESET, State};
use crate::peripheral::Bus;
use crate::time::{MICROSECOND, Time};
use crate::{Agenda, Effect, Fault};

/// With the oscillator kept running.
const STANDBY_WAKE_UP_CYCLES: u32 = 6;
const DETECTOR_WAKE_UP: Time = 60 * MICROSECOND;
const ERASED: u16 = 0xFFFF;

#[derive(Clone, Copy, PartialEq)]
pub enum Sleep {
    Idle,
    AdcNoiseReduction,
    PowerDown,
    PowerSave,
    Standby,
    ExtendedStandby,
}

impl Sleep {
    /// The last of the domains that go on running.
    fn leaves_running(self) -> Domain {
        match self {
            Self::Idle => Domain::Io,
            Self::AdcNoiseReduction => Domain::Adc,
            Self::PowerSave | Self::ExtendedStandby => Domain::Crystal,
            Self::PowerDown | Self::Standby => Domain::Unclocked,
        }
    }

    /// The deepest mode in which all that now runs would go on.
    pub(super) fn deepest(agenda: &Agenda, requests: &Requests) -> Self {
        use Module::*;
        let is_on = |module| requests.current.has(module);
        let has_own_clock = is_on(WatchTimer) || is_on(Watchdog);
        let needs_clock =
            [Timer0, Timer1, Timer2, Timer3, Spi, I2c, Uart, EepromWrite].into_iter().any(is_on)
                || requests.awaits_adc
                || agenda.host_can_wake
                || agenda.drives_pins
                || (agenda.expects(Effect::Interrupt) && !has_own_clock);
        match (needs_clock, is_on(WatchTimer)) {
            (true, _) => Self::Idle,
            (false, true) => Self::PowerSave,
            (false, false) => Self::PowerDown,
        }
    }

    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Idle => "idle",
            Self::AdcNoiseReduction => "adc-noise-reduction",
            Self::PowerDown => "power-down",
            Self::PowerSave => "power-save",
            Self::Standby => "standby",
            Self::ExtendedStandby => "standby-extended",
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Phase {
    Off,
    /// Powered, but held in reset by the brown-out detector.
    Held,
    Starting {
        until: Time,
    },
    Running,
    Asleep(Sleep),
    Waking {
        from: Sleep,
        until: Time,
    },
}

impl Avr {
    pub(super) fn follow_supply(&mut self) {
        let (trips_v, releases_v) = self.system.brown_out_v().unwrap_or_default();
        let is_stopped = matches!(self.phase, Phase::Off | Phase::Held);
        let (falling_v, rising_v) = self.device.power_on_v;
        let needed_v = if self.phase == Phase::Off { rising_v } else { falling_v };
        self.system.is_powered = self.system.supply_v >= needed_v;
        if !self.system.is_powered {
            if self.phase != Phase::Off {
                self.stop(Reset::PowerOn, Phase::Off);
                self.system.board.memory.lose_ram();
            }
        } else if is_stopped && self.system.supply_v >= releases_v {
            self.phase = self.starting();
        } else if self.phase == Phase::Off {
            self.phase = Phase::Held;
        } else if !is_stopped && self.system.supply_v < trips_v {
            self.stop(Reset::BrownOut, Phase::Held);
        }
    }

    pub(super) fn begin_reset(&mut self, cause: Reset) {
        if !matches!(self.phase, Phase::Off | Phase::Held) {
            self.stop(cause, self.starting());
        }
    }

    fn starting(&self) -> Phase {
        let fused = &self.system.configuration;
        let cycles = fused.start_up_cycles + fused.reset_cycles;
        Phase::Starting { until: self.after_source_cycles(cycles) + fused.reset_delay }
    }

    /// A fuse takes effect when the power next comes on.
    pub(super) fn program_fuse(&mut self, index: usize, value: u8) {
        self.system.fuses[index] = value;
        if self.phase == Phase::Off {
            self.stop(Reset::PowerOn, Phase::Off);
        }
    }

    /// An image that has no boot loader runs as if the boot loader had handed over at once.
    fn start(&mut self) {
        let fused = self.system.configuration;
        let boot = fused.boot_section;
        if fused.starts_in_boot_section
            && self.flash.word(boot) != ERASED
            && self.flash.word(boot - 1) == ERASED
        {
            self.pc = boot;
        }
        if let (Some(hz), true) = (fused.internal_hz, self.system.ignores_chosen_source()) {
            let message = format!("the image's fuses choose a {hz} Hz clock, not the board's");
            self.system.board.warn(&message);
        }
        self.system.restart_watchdog();
        self.system.board.note_start();
    }

    fn after_source_cycles(&self, cycles: u32) -> Time {
        self.system.board.now() + Time::from(cycles) * self.system.source.period()
    }

    /// A reset leaves r0 to r31 and RAM as they are.
    fn stop(&mut self, cause: Reset, phase: Phase) {
        (self.pc, self.status, self.rampz) = (0, Status::default(), 0);
        self.stack = StackPointer::new(self.device.stack_at_reset);
        (self.woken, self.no_interrupt_before) = (false, 0);
        self.forget_pending();
        self.system.board.note_stop();
        (self.system.running, self.system.is_asleep) = (Domain::Unclocked, false);
        (self.system.gated, self.system.reset_request) = (0, None);
        self.system.detector_is_asleep = false;
        if cause == Reset::PowerOn {
            self.system.configure((self.device.read_fuses)(self.system.fuses));
        }
        self.system.reset(cause);
        self.phase = phase;
    }

    pub(super) fn fall_asleep(&mut self) {
        let Some(mode) = self.system.sleep_mode else { return };
        let sleep = match mode {
            0 => Sleep::Idle,
            1 => Sleep::AdcNoiseReduction,
            2 => Sleep::PowerDown,
            3 => Sleep::PowerSave,
            6 => Sleep::Standby,
            7 => Sleep::ExtendedStandby,
            _ => {
                self.system
                    .board
                    .warn("the program chose a reserved sleep mode; it is taken as idle");
                Sleep::Idle
            }
        };
        self.phase = Phase::Asleep(sleep);
        (self.system.running, self.system.is_asleep) = (sleep.leaves_running(), true);
        self.system.detector_is_asleep =
            self.system.sleep_without_detector.take(&self.system.board)
                && !self.system.runs(Domain::Adc);
    }

    /// Returns whether the CPU or the brown-out detector has just begun to run.
    pub(super) fn follow_phase(&mut self, is_requested: bool, now: Time) -> bool {
        if let (Phase::Asleep(from), true) = (self.phase, is_requested) {
            let mut until = self.after_source_cycles(match from {
                Sleep::Idle | Sleep::AdcNoiseReduction => 0,
                Sleep::PowerDown | Sleep::PowerSave => self.system.configuration.start_up_cycles,
                Sleep::Standby | Sleep::ExtendedStandby => STANDBY_WAKE_UP_CYCLES,
            });
            let detector_slept = std::mem::take(&mut self.system.detector_is_asleep);
            if detector_slept && self.system.brown_out_v().is_some() {
                until = until.max(now + DETECTOR_WAKE_UP);
            }
            self.phase = Phase::Waking { from, until };
            if detector_slept {
                self.follow_supply();
                return true;
            }
        }
        match self.phase {
            Phase::Starting { until } if now >= until => self.start(),
            Phase::Waking { until, .. } if now >= until => self.woken = true,
            _ => return false,
        }
        self.phase = Phase::Running;
        (self.system.running, self.system.is_asleep) = (Domain::Cpu, false);
        self.system.drive();
        true
    }

    pub(super) fn state(&self) -> State {
        let clock = Some(self.system.clock);
        let (mode, clock) = match self.phase {
            Phase::Off => (OFF, None),
            Phase::Held | Phase::Starting { .. } => (RESET, None),
            Phase::Running => (ACTIVE, clock),
            Phase::Asleep(sleep) | Phase::Waking { from: sleep, .. } => (sleep.name(), clock),
        };
        State { mode, clock, core_level: 0 }
    }

    pub(super) fn check_supply(&mut self) -> Result<(), Fault> {
        self.system.board.check_supply(self.device.absolute_maximum_v)?;
        let (volts, least) = (self.system.supply_v, self.device.lowest_supply_v);
        if volts < least && self.phase == Phase::Running {
            let message = format!("the CPU runs below {least} V, where a real one may go astray");
            self.system.board.warn(&message);
        }
        Ok(())
    }
}
