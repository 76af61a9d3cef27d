//! Where a timer's events go: to its flags and pins, the DMA, the ADC and other timers.

use super::counter::{CEN, FALL, MATCH, RISE, STOP, UPDATE, URS};
use super::layout::Design;
use super::{BDTR, BIF, COMIF, MOE, Mode, TIF, Tim};
use crate::Effect;
use crate::arm::stm32::signals::Output;
use crate::arm::system::{Schedule, System};
use crate::time::Time;

/// The counter was set back by UG or by a trigger.
const RESTART: u32 = 1 << 16;
const ENABLE_RISES: u32 = 1 << 17;
const MATCHES: u32 = 15 * MATCH;
/// The flags behind each of a layout's interrupts.
const INTERRUPT_FLAGS: [u32; 4] = [UPDATE, MATCHES, TIF | COMIF, BIF];
const CHANNELS: [Output; 4] =
    [Output::Channel1, Output::Channel2, Output::Channel3, Output::Channel4];

// In CR2, and in BDTR.
const CCDS: u32 = 1 << 3;
const OSSI: u32 = 1 << 10;
const OSSR: u32 = 1 << 11;

impl Tim {
    /// What TRGO shows. TIM16 and TIM17 give their only channel to TIM15.
    fn master_mode(&self) -> u32 {
        let has_choice = self.layout.channels.len() != 1;
        if has_choice { self.master_control >> 4 & 7 } else { 4 }
    }

    /// The events at which TRGO or TRGO2 rises.
    fn trigger_events(mode: u32) -> u32 {
        match mode {
            0 => RESTART,
            1 => ENABLE_RISES,
            2 => UPDATE,
            3 => MATCH,
            4..8 => RISE << (mode - 4),
            10 => (RISE | FALL) << 3,
            _ => 0,
        }
    }

    /// Each trigger for the ADC, with the events that cause it.
    fn triggers(&self) -> impl Iterator<Item = (Output, u32)> + use<> {
        let is_advanced = self.layout.design == Design::Advanced;
        let second = if is_advanced { Self::trigger_events(self.master_control >> 20) } else { 0 };
        let channels = (0..).zip(CHANNELS).map(|(index, output)| (output, RISE << index));
        let first = Self::trigger_events(self.master_mode());
        channels.chain([(Output::Trigger, first), (Output::Trigger2, second)])
    }

    /// Each request to the DMA, with the events that cause it as DIER is set.
    fn dma_requests(&self) -> impl Iterator<Item = (Output, u32)> + use<> {
        let (enabled, on_update) = (self.requests_enabled >> 8, self.master_control & CCDS != 0);
        let channels = (0..).zip(CHANNELS).map(move |(index, output)| {
            let events = enabled & MATCH << index;
            (output, if on_update && events != 0 { UPDATE } else { events })
        });
        let others = [(Output::Update, UPDATE), (Output::Trigger, TIF | COMIF)];
        channels.chain(others.map(|(output, events)| (output, enabled & events)))
    }

    /// A request that is no longer enabled is taken back.
    pub(super) fn withdraw_requests(&self, system: &mut System) {
        for (output, _) in self.dma_requests().filter(|&(_, events)| events == 0) {
            system.stm32.dma_requests.set(self.layout.module, output, false);
        }
    }

    pub(super) fn raise(&mut self, events: u32, system: &mut System) {
        self.flags |= events & 0xFF;
        for (output, _) in self.dma_requests().filter(|(_, causes)| causes & events != 0) {
            system.stm32.dma_requests.set(self.layout.module, output, true);
            self.last_request = Some(output);
        }
    }

    fn trigger_others(&mut self, mut events: u32, system: &mut System) {
        let (module, signals, is_enabled) =
            (self.layout.module, &mut system.stm32, self.is_enabled());
        if !std::mem::replace(&mut self.was_enabled, is_enabled) && is_enabled {
            events |= ENABLE_RISES;
        }
        for (output, _) in self.triggers().filter(|(_, causes)| causes & events != 0) {
            if signals.triggers_heard.is_high(module, output) {
                signals.triggers.set(module, output, true);
            }
        }
        let (link, mode) = (&mut signals.timer_links[self.place], self.master_mode());
        link.rises = link.rises.wrapping_add((events & Self::trigger_events(mode) != 0).into());
        link.is_high = match mode {
            1 => is_enabled,
            4.. => self.counter.channels[mode as usize - 4].reference,
            _ => false,
        };
    }

    pub(super) fn announce(&mut self, events: u32, system: &mut System) {
        self.raise(events & (UPDATE | MATCHES | TIF), system);
        self.trigger_others(events, system);
        self.begin_dead_times(events, system);
    }

    /// After a reference moves, both of a pair's outputs are inactive for the time that DTG gives.
    fn begin_dead_times(&mut self, events: u32, system: &System) {
        let ticks = match self.stored(BDTR) & 0xFF {
            0 => return,
            code @ ..0x80 => code,
            code @ ..0xC0 => 2 * (64 + code % 64),
            code @ ..0xE0 => 8 * (32 + code % 32),
            code => 16 * (32 + code % 32),
        };
        let Some(clock) = system.stm32.kernel_clock(self.layout.module) else { return };
        let end = clock.tick_after(system.now, (ticks << (self.counter.control >> 8 & 3)).into());
        for index in 0..self.layout.complements.len() {
            if events & (RISE | FALL) << index != 0 && self.enables >> (4 * index) & 5 == 5 {
                self.dead_until[index] = end;
            }
        }
    }

    /// With URS set, this update asks for no interrupt and no transfer.
    pub(super) fn restart(&mut self, system: &mut System) {
        let events = self.counter.restart();
        if !self.counter.has(URS) {
            self.raise(events & UPDATE, system);
        }
        self.announce(events & !UPDATE, system);
        self.trigger_others(events & UPDATE | RESTART, system);
    }

    fn outputs_are_on(&self) -> bool {
        !self.layout.has_break() || self.stored(BDTR) & MOE != 0
    }

    /// The levels of a channel's pin and of its complement. `None` floats.
    fn levels(&self, index: usize, now: Time) -> [Option<bool>; 2] {
        let (channel, bits) = (self.counter.channels[index], self.enables >> (4 * index));
        let is_enabled = [bits & 1 != 0, bits & 4 != 0];
        if !channel.is_output() || is_enabled == [false; 2] {
            return [None; 2];
        }
        [0, 1].map(|side| {
            let is_inverted = bits >> (2 * side) & 2 != 0;
            if !self.outputs_are_on() {
                let idle = self.master_control >> (8 + 2 * index + side) & 1 != 0;
                (self.stored(BDTR) & OSSI != 0).then_some(idle)
            } else if is_enabled[side] {
                let is_complement = side == 1 && is_enabled[0];
                let is_active = channel.reference != is_complement && now >= self.dead_until[index];
                Some(is_active != is_inverted)
            } else {
                (self.stored(BDTR) & OSSR != 0).then_some(is_inverted)
            }
        })
    }

    pub(super) fn drive_pins(&mut self, system: &mut System) {
        for (index, terminal) in self.layout.channels.iter().enumerate() {
            let levels = self.levels(index, system.now);
            if std::mem::replace(&mut self.driven[index], levels) != levels {
                terminal.drive(levels[0], system);
                if let Some(complement) = self.layout.complements.get(index) {
                    complement.drive(levels[1], system);
                }
            }
        }
    }

    pub(super) fn request_interrupts(&self, schedule: &mut Schedule) {
        for (interrupt, flags) in self.layout.interrupts.into_iter().zip(INTERRUPT_FLAGS) {
            schedule.requests.interrupt(interrupt, self.flags & self.requests_enabled & flags != 0);
        }
    }

    /// Ask to be advanced at the counter's next event that anything waits for.
    pub(super) fn schedule_outputs(&self, system: &System, schedule: &mut Schedule) {
        if self.counter.has(CEN) {
            schedule.requests.sleep_no_deeper(Mode::Sleep);
        }
        for (index, &end) in
            self.dead_until.iter().enumerate().filter(|(_, end)| **end > system.now)
        {
            let pair = [self.layout.channels[index], self.layout.complements[index]];
            if pair.into_iter().any(|terminal| terminal.carry_waveform(system, schedule)) {
                schedule.agenda.add(end, Effect::Internal);
            }
        }
        let Some(clock) = self.counted_clock(system) else { return };
        let (layout, signals) = (self.layout, &system.stm32);
        let expect = |events: u32, effect: Effect, schedule: &mut Schedule| {
            if let Some(ticks) = self.counter.ticks_to(events) {
                schedule.agenda.add(clock.tick_after(system.now, ticks), effect);
            }
        };
        let awaited = self.requests_enabled & !self.flags;
        expect(awaited & UPDATE, system.effect_of(layout.interrupts[0]), schedule);
        expect(awaited & MATCHES, system.effect_of(layout.interrupts[1]), schedule);
        for (output, events) in self.dma_requests().filter(|&(_, events)| events != 0) {
            if let Some(effect) = signals.dma_effect(layout.module, output) {
                expect(events, effect, schedule);
            }
        }
        for (output, events) in self.triggers() {
            if signals.triggers_heard.is_high(layout.module, output) {
                expect(events, signals.trigger_effect(), schedule);
            }
        }
        if signals.timer_links[self.place].slaves != 0 {
            let events = match self.master_mode() {
                1 => STOP,
                mode @ 4.. => (RISE | FALL) << (mode - 4),
                mode => Self::trigger_events(mode),
            };
            expect(events, Effect::Progress, schedule);
        }
        for (index, terminal) in layout.channels.iter().enumerate() {
            let terminals = [Some(terminal), layout.complements.get(index)];
            for (terminal, level) in terminals.into_iter().flatten().zip(self.driven[index]) {
                if level.is_some()
                    && self.outputs_are_on()
                    && terminal.carry_waveform(system, schedule)
                {
                    expect((RISE | FALL) << index, terminal.effect(system), schedule);
                }
            }
        }
    }
}
