//! The low-power modes: how deep a sleep really is, what it is called, and how it ends.
//!
//! A clock that a running peripheral requests makes the mode shallower. The F5438A takes 150 us to wake
//! from LPM2 and deeper, or 3.5 or 4.5 us with a fast supervisor. LPM4.5 loses RAM, locks the pins and ends
//! in a reset; its details are unconfirmed.

use super::system::{Requests, Reset, Schedule, Source, System};
use crate::Effect;
use crate::time::Time;

const MODES: [&str; 5] = ["lpm0", "lpm1", "lpm2", "lpm3", "lpm4"];
const WAKING: [&str; 5] =
    ["waking_lpm0", "waking_lpm1", "waking_lpm2", "waking_lpm3", "waking_lpm4"];

impl System {
    /// How deep the sleep really is: a clock that a peripheral keeps running makes it shallower.
    fn sleep_depth(&self, schedule: &Schedule) -> usize {
        let keeps = |source: Source| {
            schedule.requests.clocks[source as usize] && self.clock(source).is_some()
        };
        let smclk_runs = !self.stops_smclk() || keeps(Source::Smclk);
        let aclk_runs = !self.stops_aclk() || Source::SLOW.into_iter().any(keeps);
        match (smclk_runs, self.stops_fll(), aclk_runs) {
            (true, false, _) => 0,
            (true, true, _) => 1,
            (false, false, _) => 2,
            (false, true, true) => 3,
            (false, true, false) => 4,
        }
    }

    /// Turn a deep sleep into LPMx.5, if the regulator is to go off. Then only a clock that has
    /// its own supply is left of the schedule. It, a port or the reset pin can start the chip again.
    pub(super) fn follow_shutdown(&mut self, schedule: &mut Schedule) {
        if !self.is_shut_down {
            let is_deep = self.shuts_down_from.is_some_and(|at| self.sleep_depth(schedule) >= at);
            if !is_deep || self.watchdog_clock.is_some() {
                return;
            }
            (self.is_shut_down, self.pins_are_locked) = (true, true);
            self.keeps_time = schedule.requests.in_shutdown.is_some();
            self.board.memory.lose_ram();
        }
        let Requests { port_listens, port_wakes, oscillators, .. } = schedule.requests;
        *schedule = schedule.requests.in_shutdown.take().map_or(Schedule::new(true), |own| *own);
        schedule.requests.oscillators = oscillators;
        schedule.name_needed_oscillators();
        if port_wakes || schedule.requests.maskable.take().is_some() {
            self.request_reset(Reset::WakeUp);
            schedule.agenda.add(self.now, Effect::Progress);
        } else if port_listens {
            schedule.agenda.listen_to_host();
        }
    }

    pub(super) fn sleep_mode(&self, schedule: &Schedule) -> &'static str {
        match (self.is_shut_down, self.keeps_time) {
            (true, true) => "lpm3.5",
            (true, false) => "lpm4.5",
            (false, _) => MODES[self.sleep_depth(schedule)],
        }
    }

    pub(super) fn name_sleep_states(&self, is_waking: bool, schedule: &mut Schedule) {
        if self.sleeps_unsupervised && (self.is_shut_down || self.sleep_depth(schedule) >= 2) {
            schedule.states.insert("supervisor_off");
        }
        if is_waking && self.reports_in_detail {
            match self.sleep_depth(schedule) {
                depth @ (1 | 2) => schedule.states.insert(WAKING[depth]),
                depth => schedule.states.insert_clocked(WAKING[depth], self.dco_hz),
            }
        }
    }

    pub(super) fn wake_up_time(&self, schedule: &Schedule) -> Time {
        self.wake_up_times[self.sleep_depth(schedule)]
    }

    /// For a chip that wakes at once from LPM0 and LPM1.
    pub fn set_deep_wake_up_time(&mut self, time: Time) {
        self.wake_up_times = [0, 0, time, time, time];
    }
}

impl Schedule {
    /// The deepest mode in which all that now runs would go on.
    pub(super) fn deepest_mode(&self, watchdog_clock: Option<Source>) -> &'static str {
        let needs =
            |source| self.requests.clocks[source as usize] || watchdog_clock == Some(source);
        let awaits_byte = self.agenda.host_can_wake && !self.requests.port_listens;
        if needs(Source::Smclk) || self.agenda.drives_pins {
            "lpm0"
        } else if Source::SLOW.into_iter().any(needs) || awaits_byte {
            "lpm3"
        } else {
            "lpm4"
        }
    }
}
