//! Timer_A and Timer_B: counting modes, compare, capture, outputs and interrupts.
//!
//! A timer does not tick. When asked, it works out how far it has come and what it passed.
//!
//! It captures from pins, ACLK and software, and has Timer_B's latches and lengths. In up mode an output's
//! second action comes as the count returns to 0, so the duty is CCRn / (CCR0 + 1): one of TI's examples
//! needs that. Left out: external clocks, SCCI and grouped latches. The details are from memory of TI's
//! guide, and unconfirmed.

mod channel;
mod events;
mod signals;

use std::ops::Range;

use super::{Lanes, Write};
use crate::board::pins::Pin;
use crate::msp430::system::{Reset, Schedule, Source, System};
use crate::peripheral::Peripheral;
use crate::time::Time;
use channel::{Channel, ENABLE, INPUT, OUT};
pub use signals::{Input, output_bit};

// Offsets from the base.
const CONTROL: u16 = 0x00;
const COUNTER: u16 = 0x10;
const EXPANSION: u16 = 0x20;

// In the timer's and in each channel's control register.
const FLAG: u16 = 0x0001;
// TAxCTL.
const OVERFLOW_ENABLE: u16 = 0x0002;
const CLEAR: u16 = 0x0004;
const GROUPED_LATCHES: u16 = 0x6000;

pub struct Layout {
    pub name: &'static str,
    pub base: u16,
    /// The address of the interrupt vector register, and what it reads for an overflow.
    pub vector_register: u16,
    pub overflow_value: u16,
    /// Channel 0's vector. The one that all other sources share lies just below.
    pub vector: u16,
    /// For each channel, the pins that carry its output: first that of input A, then that of B.
    /// A lone pin feeds both.
    pub pins: &'static [&'static [Pin]],
    /// The channels whose input B lies inside the chip.
    pub internal_inputs: &'static [(usize, Input)],
    /// Its place among the chip's timers, for `output_bit`.
    pub number: usize,
    /// The channels that can trigger the DMA, each with its DMAxTSEL value.
    pub dma_triggers: &'static [(usize, u8)],
    /// Timer_B has compare latches and a choice of counter length.
    pub is_timer_b: bool,
    /// Whether it has the 5xx family's second divider.
    pub has_expansion: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Mode {
    Stopped,
    Up,
    Continuous,
    UpDown,
}

pub struct Timer {
    layout: Layout,
    control: u16,
    expansion: u16,
    count: u16,
    counts_down: bool,
    /// Ticks that the divider holds.
    prescaled: u128,
    counted_to: Time,
    /// The count can rise by less than this with nothing else happening. 0 if that is not known.
    quiet_counts: u32,
    channels: Vec<Channel>,
}

/// The channel whose control or compare register lies at this offset.
fn channel_at(offset: u16) -> usize {
    usize::from(offset % COUNTER) / 2 - 1
}

impl Timer {
    pub fn new(layout: Layout) -> Self {
        let channels = vec![Channel::default(); layout.pins.len()];
        Self {
            layout,
            control: 0,
            expansion: 0,
            count: 0,
            counts_down: false,
            prescaled: 0,
            counted_to: 0,
            quiet_counts: 0,
            channels,
        }
    }

    fn mode(&self) -> Mode {
        match (self.control >> 4) & 3 {
            0 => Mode::Stopped,
            1 => Mode::Up,
            2 => Mode::Continuous,
            _ => Mode::UpDown,
        }
    }

    /// The clock, while the timer counts.
    fn source(&self) -> Option<Source> {
        let source = match (self.control >> 8) & 3 {
            1 => Some(Source::Aclk),
            2 => Some(Source::Smclk),
            _ => None,
        };
        source.filter(|_| self.mode() != Mode::Stopped && self.top() != 0)
    }

    fn divider(&self) -> u128 {
        u128::from((self.expansion & 7) + 1) << ((self.control >> 6) & 3)
    }

    fn top(&self) -> u16 {
        match self.mode() {
            Mode::Up | Mode::UpDown => self.channels[0].latch,
            _ if self.layout.is_timer_b => {
                [0xFFFF, 0x0FFF, 0x03FF, 0x00FF][usize::from(self.control >> 11) & 3]
            }
            _ => 0xFFFF,
        }
    }

    fn period(&self) -> u32 {
        if self.mode() == Mode::UpDown {
            2 * u32::from(self.top())
        } else {
            u32::from(self.top()) + 1
        }
    }

    /// Counts until the counter next reaches `value`; `None` if it never does.
    fn distance_to(&self, value: u16) -> Option<u32> {
        let (count, value, top, period) =
            (u32::from(self.count), u32::from(value), u32::from(self.top()), self.period());
        let ahead = |from: u32, to: u32| if to > from { to - from } else { to + period - from };
        match self.mode() {
            // Above its top, the counter comes down in up/down mode and restarts in the others.
            Mode::UpDown if count > top && value < count => Some(count - value),
            _ if value > top => None,
            Mode::UpDown => {
                let phase = if self.counts_down { (period - count) % period } else { count };
                Some(ahead(phase, value).min(ahead(phase, (period - value) % period)))
            }
            _ => Some(ahead(count.min(top), value)),
        }
    }

    /// Counts until the next one at which anything happens.
    fn distance_to_next(&self) -> u32 {
        let values =
            self.channels.iter().filter(|channel| channel.compares()).map(|channel| channel.latch);
        values.chain([0, self.top()]).filter_map(|value| self.distance_to(value)).min().unwrap_or(1)
    }

    /// Move by no more than `distance_to_next`.
    fn move_by(&mut self, counts: u32) {
        let top = self.top();
        if self.mode() == Mode::UpDown {
            self.counts_down = self.count >= top || (self.counts_down && self.count != 0);
            self.count = if self.counts_down {
                self.count - counts as u16
            } else {
                self.count + counts as u16
            };
        } else {
            self.count = ((u32::from(self.count.min(top)) + counts) % self.period()) as u16;
        }
        let (count, at_top) = (self.count, self.count == self.channels[0].latch);
        let turns = count == 0 || (at_top && self.mode() == Mode::UpDown);
        let is_up = self.mode() == Mode::Up;
        self.control |= if count == 0 { FLAG } else { 0 };
        for (index, channel) in
            self.channels.iter_mut().enumerate().filter(|(_, channel)| channel.compares())
        {
            let loads =
                [true, count == 0, turns, count == channel.latch][usize::from(channel.load_mode())];
            let matches = count == channel.latch || (loads && count == channel.value);
            if loads {
                channel.latch = channel.value;
            }
            // Modes 2, 3, 6 and 7 act at channel 0's value too; in up mode, as the count leaves it.
            let second_action =
                (index > 0 && channel.output_mode() & 2 != 0).then_some(channel.output_mode() >= 6);
            let mut output =
                second_action.filter(|_| is_up && count == 0).unwrap_or(channel.output);
            if matches {
                channel.control |= FLAG;
                output = match channel.output_mode() {
                    0 => output,
                    1 | 3 => true,
                    5 | 7 => false,
                    _ => !output,
                };
            }
            channel.set_output(second_action.filter(|_| !is_up && at_top).unwrap_or(output));
        }
    }

    #[inline]
    fn count_by(&mut self, counts: u128) {
        if counts < self.quiet_counts.into() {
            self.count += counts as u16;
            self.quiet_counts -= counts as u32;
        } else if counts > 0 {
            self.count_through_events(counts);
            // A capture on channel 0 could move the top.
            let only_rises = self.mode() != Mode::UpDown
                && self.count < self.top()
                && self.channels[0].compares();
            self.quiet_counts = if only_rises { self.distance_to_next() } else { 0 };
        }
    }

    fn count_through_events(&mut self, mut counts: u128) {
        // After two periods every latch is loaded and every flag set. From then on pairs of periods change nothing.
        let mut settled_after = 4 * u128::from(u16::MAX);
        while counts > 0 && self.top() != 0 {
            let is_steady = self.count <= self.top()
                && self
                    .channels
                    .iter()
                    .all(|channel| !channel.compares() || channel.latch == channel.value);
            let pair = 2 * u128::from(self.period());
            if (is_steady || settled_after == 0) && counts >= 2 * pair {
                counts = pair + counts % pair;
            }
            let step = counts.min(self.distance_to_next().into());
            self.move_by(step as u32);
            counts -= step;
            settled_after = settled_after.saturating_sub(step);
        }
    }

    fn count_to(&mut self, time: Time, system: &System) {
        let since = std::mem::replace(&mut self.counted_to, time);
        if let Some(clock) = self.source().and_then(|source| system.clock(source)) {
            let ticks = self.prescaled + clock.ticks_between(since, time);
            let counts = if self.divider() == 1 { ticks } else { ticks / self.divider() };
            self.prescaled = ticks - counts * self.divider();
            self.count_by(counts);
        }
    }

    /// What the vector register reads: the first pending source but channel 0.
    fn vector_value(&self) -> u16 {
        let channel = (1..).zip(&self.channels[1..]).find(|(_, channel)| channel.is_pending());
        let overflowed = self.control & (OVERFLOW_ENABLE | FLAG) == OVERFLOW_ENABLE | FLAG;
        channel
            .map_or(if overflowed { self.layout.overflow_value } else { 0 }, |(index, _)| 2 * index)
    }

    fn clear_first_flag(&mut self) {
        match self.vector_value() {
            0 => {}
            value if value == self.layout.overflow_value => self.control &= !FLAG,
            value => self.channels[usize::from(value / 2)].control &= !FLAG,
        }
    }

    fn write_control(&mut self, value: u16, system: &mut System) {
        self.control = value & !CLEAR;
        if value & CLEAR != 0 {
            (self.count, self.prescaled, self.counts_down) = (0, 0, false);
        }
        if self.mode() != Mode::Stopped
            && (matches!((value >> 8) & 3, 0 | 3) || value & GROUPED_LATCHES != 0)
        {
            system.board.use_unmodelled(self.layout.name, "an external clock or a grouped latch");
        }
    }

    fn write_channel(&mut self, offset: u16, value: u16) {
        let Some(channel) = self.channels.get_mut(channel_at(offset)) else { return };
        if offset < COUNTER {
            channel.control = (value & !INPUT) | (channel.control & INPUT);
            if channel.output_mode() == 0 {
                channel.set_output(value & OUT != 0);
            }
        } else {
            channel.value = value;
        }
        if !self.layout.is_timer_b || channel.load_mode() == 0 {
            channel.latch = channel.value;
        }
    }
}

impl Peripheral<System> for Timer {
    fn addresses(&self) -> Vec<Range<u16>> {
        let Layout { base, vector_register, .. } = self.layout;
        let size = 2 + 2 * self.channels.len() as u16;
        let expansion =
            base + EXPANSION..base + EXPANSION + 2 * u16::from(self.layout.has_expansion);
        vec![
            base..base + size,
            base + COUNTER..base + COUNTER + size,
            expansion,
            vector_register..vector_register + 2,
        ]
    }

    fn waits_for_use(&self) -> bool {
        true
    }

    fn writes_locally(&self, address: u16, _: &System) -> bool {
        self.is_compare_register(address)
    }

    fn peek(&self, address: u16, _: &System) -> u16 {
        match address.wrapping_sub(self.layout.base) {
            _ if address == self.layout.vector_register => self.vector_value(),
            CONTROL => self.control,
            COUNTER => self.count,
            EXPANSION => self.expansion,
            offset if offset < COUNTER => self.channels[usize::from(offset / 2) - 1].control,
            offset => self.channels[usize::from((offset - COUNTER) / 2) - 1].value,
        }
    }

    fn read(&mut self, address: u16, lanes: Lanes, system: &mut System) -> u16 {
        let value = self.peek(address, system);
        if address == self.layout.vector_register && lanes.has_low() {
            self.clear_first_flag();
            system.board.attention = true;
        }
        value
    }

    fn write(&mut self, address: u16, write: Write, system: &mut System) {
        let value = write.merge(self.peek(address, system));
        if self.is_compare_register(address) {
            return self.write_compare(address - self.layout.base, value, system);
        }
        self.quiet_counts = 0;
        match address.wrapping_sub(self.layout.base) {
            _ if address == self.layout.vector_register => self.clear_first_flag(),
            CONTROL => self.write_control(value, system),
            COUNTER => self.count = value,
            EXPANSION => self.expansion = value & 7,
            offset => self.write_channel(offset, value),
        }
        self.prescaled %= self.divider();
    }

    fn reset(&mut self, reset: Reset, _: &mut System) {
        self.quiet_counts = 0;
        if reset.is_por() {
            (self.control, self.expansion, self.count, self.prescaled, self.counts_down) =
                (0, 0, 0, 0, false);
            self.channels.fill(Channel::default());
        }
    }

    fn advance(&mut self, system: &mut System) {
        self.capture_aclk(system);
        self.count_to(system.now, system);
    }

    fn drive(&mut self, system: &mut System) {
        for index in 0..self.channels.len() {
            self.drive_channel(index, system);
        }
    }

    fn schedule(&self, system: &System, schedule: &mut Schedule) {
        if self.channels[0].is_pending() {
            schedule.interrupt(self.layout.vector);
        } else if self.vector_value() != 0 {
            schedule.interrupt(self.layout.vector - 2);
        }
        if self.channels.iter().any(|channel| !channel.compares() && channel.control & ENABLE != 0)
        {
            schedule.agenda.listen_to_host();
        }
        self.schedule_aclk_capture(system, schedule);
        let Some(source) = self.source() else { return };
        schedule.need(source);
        let name = if system.reports_in_detail { self.layout.name } else { "timer" };
        schedule.name_working(name, Some(source), system);
        self.schedule_counts(system, &mut schedule.agenda);
    }

    fn acknowledge(&mut self, vector: u16, _: &mut System) {
        if vector == self.layout.vector {
            self.channels[0].control &= !FLAG;
        }
    }
}
