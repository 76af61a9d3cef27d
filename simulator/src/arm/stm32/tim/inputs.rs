//! What reaches a timer from pins and other timers: captures, the slave modes and outer clocks.
//!
//! An edge acts as soon as it comes. The digital filters, which only drop glitches, are left out.

use super::counter::{CEN, DIR, MATCH};
use super::layout::place_of;
use super::{Module, TIF, Tim};
use crate::Effect;
use crate::arm::system::{Schedule, System};
use crate::time::Clock;

// In CR2, and in SMCR.
const TI1S: u32 = 1 << 7;
const ECE: u32 = 1 << 14;
const ETP: u32 = 1 << 15;
/// Channel 1's flag in SR for a capture that came before the last was read.
const OVERCAPTURE: u32 = 1 << 9;

#[derive(Clone, Copy, PartialEq)]
enum Slave {
    Free,
    /// With a bit for each of the two inputs whose edges count.
    Encoder(u32),
    Reset,
    Gated,
    Trigger,
    Clocked,
    ResetAndTrigger,
}

/// A timer's TRGO, as other timers see it.
#[derive(Clone, Copy, Default)]
pub struct Link {
    /// It counts every rise, so that each slave can tell those that it has not seen.
    pub rises: u32,
    pub is_high: bool,
    /// A bit for each timer that follows it.
    pub slaves: u16,
}

/// What the inputs were when they were last looked at.
#[derive(Clone, Copy, Default)]
pub struct Inputs {
    /// A bit for each of TI1 to TI4.
    levels: u32,
    external: bool,
    /// The rises of ETR, for its prescaler.
    external_rises: u32,
    /// The master that is followed, and its rises.
    master: Option<(usize, u32)>,
    /// TRGI.
    trigger: bool,
    /// Each channel's edges since its last capture.
    edges: [u8; 4],
}

impl Tim {
    fn slave(&self) -> Slave {
        match self.slave_control & 7 | self.slave_control >> 13 & 8 {
            0 => Slave::Free,
            inputs @ 1..=3 => Slave::Encoder(inputs),
            4 => Slave::Reset,
            5 => Slave::Gated,
            6 => Slave::Trigger,
            7 => Slave::Clocked,
            _ => Slave::ResetAndTrigger,
        }
    }

    fn trigger_choice(&self) -> usize {
        self.slave_control as usize >> 4 & 7
    }

    fn master(&self) -> Option<usize> {
        let is_used = !matches!(self.slave(), Slave::Free | Slave::Encoder(_));
        self.layout.masters.get(self.trigger_choice()).filter(|_| is_used).map(|&it| place_of(it))
    }

    pub(super) fn is_enabled(&self) -> bool {
        self.counter.has(CEN) && (self.slave() != Slave::Gated || self.inputs.trigger)
    }

    /// The clock that it counts, unless it stands or counts edges.
    pub(super) fn counted_clock(&self, system: &System) -> Option<Clock> {
        let counts_edges = matches!(self.slave(), Slave::Encoder(_) | Slave::Clocked)
            || self.slave_control & ECE != 0;
        if counts_edges || !self.is_enabled() {
            return None;
        }
        system.stm32.kernel_clock(self.layout.module)
    }

    /// Whether OR1 puts the LSE (or else the LSI) on TI1, so that firmware can measure it.
    pub(super) fn measures_lse(&self) -> Option<bool> {
        match (self.layout.module, self.stored(super::OR1)) {
            (Module::Tim15, 1) | (Module::Tim16, 2) => Some(true),
            (Module::Tim16, 1) => Some(false),
            _ => None,
        }
    }

    fn measured_clock(&self, system: &System) -> Option<Clock> {
        if self.measures_lse()? { system.stm32.clocks.lse } else { system.stm32.clocks.lsi }
    }

    fn input_levels(&self, system: &System) -> u32 {
        let pins = (0..).zip(self.layout.channels);
        let levels: u32 = pins.map(|(bit, pin)| u32::from(pin.is_high(system)) << bit).sum();
        let first = if self.measures_lse().is_some() {
            self.measured_clock(system).is_some_and(|clock| clock.is_high(system.now)).into()
        } else if self.master_control & TI1S != 0 {
            (levels & 7).count_ones() & 1
        } else {
            levels & 1
        };
        levels & !1 | first
    }

    /// An input's level after a channel's polarity, and whether it has just made that one's edge.
    fn sense(&self, input: usize, channel: usize, moved: u32) -> (bool, bool) {
        let polarity = self.enables >> (4 * channel) & 0b1010;
        let level = (self.inputs.levels >> input & 1 != 0) != (polarity == 0b0010);
        (level, moved >> input & 1 != 0 && (level || polarity == 0b1010))
    }

    pub(super) fn capture(&mut self, index: usize) -> u32 {
        self.counter.channels[index].compare.set(self.counter.count, false);
        if self.flags & MATCH << index != 0 {
            self.flags |= OVERCAPTURE << index;
        }
        MATCH << index
    }

    fn capture_edges(&mut self, moved: u32, is_triggered: bool) -> u32 {
        let mut events = 0;
        for index in 0..self.layout.channels.len() {
            let setting = self.counter.channels[index].setting;
            if setting & 3 == 0 || self.enables >> (4 * index) & 1 == 0 {
                self.inputs.edges[index] = 0;
                continue;
            }
            let has_edge = match setting & 3 {
                1 => self.sense(index, index, moved).1,
                2 => self.sense(index ^ 1, index, moved).1,
                _ => is_triggered,
            };
            self.inputs.edges[index] += u8::from(has_edge);
            if self.inputs.edges[index] >= 1 << (setting >> 2 & 3) {
                self.inputs.edges[index] = 0;
                events |= self.capture(index);
            }
        }
        events
    }

    fn count_encoder(&mut self, inputs: u32, moved: u32) -> u32 {
        if moved & inputs == 0 {
            return 0;
        }
        // It counts up while the first input leads the second.
        let are_alike = self.sense(0, 0, moved).0 == self.sense(1, 1, moved).0;
        let is_falling = are_alike == (moved & inputs & 1 != 0);
        self.counter.control = self.counter.control & !DIR | if is_falling { DIR } else { 0 };
        self.counter.run(1)
    }

    /// ETR's level, and whether it has just risen, after its polarity and its prescaler.
    fn sense_external(&mut self, system: &System) -> (bool, bool) {
        let level = self.layout.external.is_high(system);
        let has_moved = std::mem::replace(&mut self.inputs.external, level) != level;
        let level = level != (self.slave_control & ETP != 0);
        let rises = has_moved && level;
        self.inputs.external_rises = (self.inputs.external_rises + u32::from(rises)) % 8;
        (level, rises && self.inputs.external_rises % (1 << (self.slave_control >> 12 & 3)) == 0)
    }

    /// The master's level, and its rises since the last look.
    fn sense_master(&mut self, system: &mut System) -> (bool, u32) {
        let (links, bit) = (&mut system.stm32.timer_links, 1 << self.place);
        let before = self.inputs.master.take();
        if let Some((master, _)) = before {
            links[master].slaves &= !bit;
        }
        let Some(master) = self.master() else { return (false, 0) };
        let link = &mut links[master];
        link.slaves |= bit;
        self.inputs.master = Some((master, link.rises));
        let seen = before.filter(|&(old, _)| old == master).map_or(link.rises, |(_, rises)| rises);
        (link.is_high, link.rises.wrapping_sub(seen))
    }

    /// Act on the edges that have come since the last call.
    pub(super) fn follow_inputs(&mut self, system: &mut System) {
        let levels = self.input_levels(system);
        let moved = std::mem::replace(&mut self.inputs.levels, levels) ^ levels;
        let (external, from_master) = (self.sense_external(system), self.sense_master(system));
        let counted = |(level, has_edge): (bool, bool)| (level, u32::from(has_edge));
        let (level, rises) = match self.trigger_choice() {
            0..4 => from_master,
            4 => (false, moved & 1),
            5 => counted(self.sense(0, 0, moved)),
            6 => counted(self.sense(1, 1, moved)),
            _ => counted(external),
        };
        let gate_moved = std::mem::replace(&mut self.inputs.trigger, level) != level;
        let is_quiet = moved == 0 && rises == 0 && !gate_moved && !external.1;
        if is_quiet || system.stm32.kernel_clock(self.layout.module).is_none() {
            return;
        }
        let mut events = self.capture_edges(moved, rises != 0);
        let slave = self.slave();
        match slave {
            Slave::Encoder(inputs) => events |= self.count_encoder(inputs, moved),
            Slave::Gated if gate_moved => events |= TIF,
            Slave::Free | Slave::Gated => {}
            _ if rises == 0 => {}
            Slave::Clocked => events |= TIF | self.counter.run(rises.into()),
            _ => {
                events |= TIF;
                if slave != Slave::Trigger {
                    self.restart(system);
                }
                if slave != Slave::Reset {
                    self.counter.control |= CEN;
                }
            }
        }
        if external.1 && self.slave_control & ECE != 0 && self.is_enabled() {
            events |= self.counter.run(1);
        }
        self.announce(events, system);
    }

    pub(super) fn schedule_inputs(&self, clock: Clock, system: &System, schedule: &mut Schedule) {
        let channels = &self.counter.channels[..self.layout.channels.len()];
        let captures =
            |index: usize| !channels[index].is_output() && self.enables >> (4 * index) & 1 != 0;
        let follows_edges = self.slave() != Slave::Free || self.slave_control & ECE != 0;
        if !follows_edges && !(0..channels.len()).any(captures) {
            return;
        }
        schedule.requests.sleep_no_deeper(super::Mode::Sleep);
        if self.requests_enabled != 0 {
            schedule.agenda.listen_to_host();
        }
        let effect = if self.requests_enabled != 0 { Effect::Interrupt } else { Effect::Internal };
        if let Some(measured) = self.measured_clock(system) {
            schedule.agenda.add(measured.edge_after(system.now), effect);
        }
        // A master that was itself triggered may have moved after this timer last looked.
        if let Some((master, seen)) = self.inputs.master {
            let link = system.stm32.timer_links[master];
            if (link.rises, link.is_high) != (seen, self.inputs.trigger) {
                schedule.agenda.add(clock.tick_after(system.now, 1), Effect::Progress);
            }
        }
    }
}
