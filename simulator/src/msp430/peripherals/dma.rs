//! The DMA controller: its registers, triggers and priorities.
//!
//! It puts one [`Transfer`] at a time on `System::dma_transfer`. The core carries that out in place
//! of an instruction, so that it reaches all that the CPU does.
//!
//! It has every mode and trigger of SLAU367P and SLAS655, and the NMI's abort. It holds the CPU for the
//! guide's maximum: 2 cycles a transfer, and 2 for each trigger (3 in sleep, after the wake-up time). Those
//! cycles count as active, in sleep too. A channel that is enabled with size 0 takes its addresses at its
//! first transfer, which one of TI's examples needs. Left out: a transfer in mid-instruction, as without
//! DMARMWDIS. Unconfirmed: the bursts.

use std::ops::Range;

use super::{Lanes, Write, first_flag, vector_value};
use crate::Effect;
use crate::board::pins::Pin;
use crate::board::timeline::ACTIVE;
use crate::msp430::instruction::{ADDRESS_MASK, Width};
use crate::msp430::system::{Reset, Schedule, System};
use crate::peripheral::Peripheral;
use crate::time::Time;

// The values of DMAxTSEL that are the same on every chip.
const SOFTWARE_TRIGGER: u8 = 0;
pub const MULTIPLIER_TRIGGER: u8 = 29;
const CHAINED_TRIGGER: u8 = 30;
const PIN_TRIGGER: u8 = 31;

// Offsets from the base. Each channel's trigger has a byte before `SETTINGS`.
const SETTINGS: u16 = 0x08;
const VECTOR: u16 = 0x0E;
const CHANNEL_BYTES: u16 = 0x10;
// Offsets in a channel. An address has two words.
const CONTROL: u16 = 0x0;
const SIZE: u16 = 0xA;

// DMACTL4.
const YIELDS_TO_NMI: u16 = 0x1;
const ROUND_ROBIN: u16 = 0x2;
const AFTER_WHOLE_INSTRUCTIONS: u16 = 0x4;
// DMAxCTL.
const REQUEST: u16 = 0x0001;
const ABORTED: u16 = 0x0002;
const INTERRUPT_ENABLE: u16 = 0x0004;
const FLAG: u16 = 0x0008;
const ENABLE: u16 = 0x0010;
const LEVEL: u16 = 0x0020;
const SOURCE_BYTE: u16 = 0x0040;
const BLOCK: u16 = 0x1000;
const BURSTS: u16 = 0x2000;
const REPEATS: u16 = 0x4000;

// The two ends of a transfer.
const SOURCE: usize = 0;
const DESTINATION: usize = 1;

/// In a burst-block, the CPU runs for two cycles after every four transfers.
const BURST_TRANSFERS: u8 = 4;
const CPU_TURN_CYCLES: Time = 2;
const FIRST_NMI_VECTOR: u16 = 0xFFFA;

#[derive(Clone, Copy)]
pub struct Layout {
    pub base: u16,
    pub vector: u16,
    pub channels: usize,
    /// DMAE0.
    pub trigger_pin: Pin,
    /// The trigger line that a channel means by a value of DMAxTSEL.
    pub line: fn(usize, u8) -> u8,
}

/// One byte or word to move.
#[derive(Clone, Copy)]
pub struct Transfer {
    pub source: (u32, Width),
    pub destination: (u32, Width),
    /// The trigger that it answers, as a bit, if it is the first to do so.
    pub answers: u64,
    /// MCLK cycles to synchronise beforehand, and to wait afterwards.
    pub cycles_before: u64,
    pub cycles_after: u64,
    pub yields_to_nmi: bool,
}

#[derive(Clone, Copy, Default)]
struct Channel {
    /// DMAxTSEL, and the line that it stands for.
    choice: u8,
    trigger: u8,
    control: u16,
    /// As they were written.
    addresses: [u32; 2],
    size: u16,
    /// The working copies, made when the channel is enabled.
    next_addresses: [u32; 2],
    full_size: u16,
    is_triggered: bool,
    /// The trigger's level when it was last seen.
    was_high: bool,
}

impl Channel {
    fn has(self, bits: u16) -> bool {
        self.control & bits != 0
    }

    fn is_ready(self) -> bool {
        self.has(ENABLE) && self.is_triggered && self.size != 0
    }

    fn end(self, end: usize) -> (u32, Width) {
        let width = if self.has(SOURCE_BYTE << end) { Width::Byte } else { Width::Word };
        (self.next_addresses[end], width)
    }

    /// Whether the next transfer is the last that its trigger causes.
    fn is_at_last(self) -> bool {
        let never_ends = self.has(BURSTS) && self.has(REPEATS);
        !self.has(BLOCK | BURSTS) || (self.size == 1 && !never_ends)
    }

    fn set_control(&mut self, value: u16) {
        if !self.has(ENABLE) || value & ENABLE == 0 {
            self.is_triggered = false;
        }
        if !self.has(ENABLE) && value & ENABLE != 0 {
            self.make_copies();
        }
        self.control = value & 0x7FFF;
    }

    fn make_copies(&mut self) {
        (self.next_addresses, self.full_size) = (self.addresses, self.size);
    }

    fn count_transfer(&mut self) {
        for end in [SOURCE, DESTINATION] {
            let (address, width) = self.end(end);
            let bytes = if width == Width::Byte { 1 } else { 2 };
            let step = [0, 0, -bytes, bytes][usize::from(self.control >> (8 + 2 * end)) & 3];
            self.next_addresses[end] = address.wrapping_add_signed(step) & ADDRESS_MASK;
        }
        self.is_triggered &= !self.is_at_last();
        self.control &= !REQUEST;
        self.size = self.size.saturating_sub(1);
        if self.size == 0 {
            (self.next_addresses, self.size) = (self.addresses, self.full_size);
            self.control |= FLAG;
            if !self.has(REPEATS) {
                self.control &= !ENABLE;
            }
        }
    }
}

pub struct Dma {
    layout: Layout,
    settings: u16,
    channels: Vec<Channel>,
    /// The channel whose transfer the core was given.
    offered: Option<usize>,
    /// The channel that is in the middle of a block, which no other can interrupt.
    owner: Option<usize>,
    /// The channel that comes first under round-robin priority.
    first_in_turn: usize,
    /// While MCLK is being started for a transfer in a deep sleep: when it will run.
    clock_runs_at: Option<Time>,
    transfers_in_burst: u8,
    cpu_turn_ends: Option<Time>,
    /// By how much the CPU has overrun its turns, since it stops only between instructions.
    cpu_debt: Time,
}

impl Dma {
    pub fn new(layout: Layout) -> Self {
        Self {
            layout,
            settings: 0,
            channels: vec![Channel::default(); layout.channels],
            offered: None,
            owner: None,
            first_in_turn: 0,
            clock_runs_at: None,
            transfers_in_burst: 0,
            cpu_turn_ends: None,
            cpu_debt: 0,
        }
    }

    /// A bit for each channel that asks for the interrupt.
    fn pending(&self) -> u16 {
        let asks = |channel: &Channel| channel.has(FLAG) && channel.has(INTERRUPT_ENABLE);
        self.channels.iter().rfold(0, |bits, channel| bits << 1 | u16::from(asks(channel)))
    }

    fn clear_first_flag(&mut self) {
        let index = first_flag(self.pending()).trailing_zeros() as usize;
        if let Some(channel) = self.channels.get_mut(index) {
            channel.control &= !FLAG;
        }
    }

    fn take_triggers(&mut self, system: &mut System) {
        let edges = std::mem::take(&mut system.dma_triggers);
        for index in 0..self.channels.len() {
            // The flags chain in rings of three channels.
            let previous = self.channels[index - index % 3 + (index + 2) % 3];
            let channel = &mut self.channels[index];
            let is_high = match channel.trigger {
                SOFTWARE_TRIGGER => channel.has(REQUEST),
                CHAINED_TRIGGER => previous.has(FLAG),
                trigger => system.dma_levels >> trigger & 1 != 0,
            };
            let was_high = std::mem::replace(&mut channel.was_high, is_high);
            let fires = match channel.trigger {
                SOFTWARE_TRIGGER => is_high,
                _ if channel.has(LEVEL) && (is_high || was_high) => {
                    channel.is_triggered = false;
                    is_high
                }
                CHAINED_TRIGGER => is_high && !was_high,
                trigger => edges >> trigger & 1 != 0,
            };
            channel.is_triggered |= fires && channel.has(ENABLE);
        }
    }

    fn finish_transfer(&mut self, index: usize, system: &System) {
        let before = self.channels[index];
        self.channels[index].count_transfer();
        if before.is_at_last() {
            (self.owner, self.first_in_turn) = (None, (index + 1) % self.channels.len());
            return;
        }
        if self.owner.replace(index).is_none() {
            (self.transfers_in_burst, self.cpu_debt) = (0, 0);
        }
        self.transfers_in_burst = (self.transfers_in_burst + 1) % BURST_TRANSFERS;
        if before.has(BURSTS) && self.transfers_in_burst == 0 {
            let turn = CPU_TURN_CYCLES * system.clocks.mclk.period();
            let repaid = self.cpu_debt.min(turn);
            self.cpu_debt -= repaid;
            self.cpu_turn_ends = Some(system.now + turn - repaid);
        }
    }

    fn next_channel(&self) -> Option<usize> {
        let first = if self.settings & ROUND_ROBIN != 0 { self.first_in_turn } else { 0 };
        let mut in_order = (first..self.channels.len()).chain(0..first);
        self.owner.or_else(|| in_order.find(|&index| self.channels[index].is_ready()))
    }

    /// Choose the channel that may use the bus now.
    fn arbitrate(&mut self, system: &System) -> Option<usize> {
        if self.owner.take_if(|&mut index| !self.channels[index].is_ready()).is_some() {
            self.cpu_turn_ends = None;
        }
        if let Some(end) = self.cpu_turn_ends.take_if(|&mut end| end <= system.now) {
            self.cpu_debt += system.now - end;
        }
        let next = self.next_channel().filter(|_| self.cpu_turn_ends.is_none());
        let is_deep = matches!(system.board.timeline.state().mode, "lpm2" | "lpm3" | "lpm4");
        if next.is_none() || self.owner.is_some() || !is_deep {
            self.clock_runs_at = None;
            return next;
        }
        let start = *self.clock_runs_at.get_or_insert(system.now + system.wake_up_times[3]);
        next.filter(|_| start <= system.now)
    }

    fn transfer(&self, index: usize, system: &System) -> Transfer {
        let channel = self.channels[index];
        let is_first = self.owner.is_none();
        let to_synchronise = if system.board.timeline.state().mode == ACTIVE { 1 } else { 2 };
        Transfer {
            source: channel.end(SOURCE),
            destination: channel.end(DESTINATION),
            answers: u64::from(is_first) << channel.trigger,
            cycles_before: if is_first { to_synchronise } else { 0 },
            cycles_after: channel.is_at_last().into(),
            yields_to_nmi: self.settings & YIELDS_TO_NMI != 0,
        }
    }

    /// A register's channel, if it has one, and its offset in that.
    fn locate(&self, address: u16) -> (Option<usize>, u16) {
        let offset = address - self.layout.base;
        (usize::from(offset / CHANNEL_BYTES).checked_sub(1), offset % CHANNEL_BYTES)
    }
}

impl Peripheral<System> for Dma {
    fn addresses(&self) -> Vec<Range<u16>> {
        let Layout { base, channels, .. } = self.layout;
        std::iter::once(base..base + CHANNEL_BYTES * (1 + channels as u16)).collect()
    }

    fn waits_for_use(&self) -> bool {
        true
    }

    fn peek(&self, address: u16, _: &System) -> u16 {
        let trigger = |index: u16| self.channels.get(usize::from(index)).map_or(0, |it| it.choice);
        match self.locate(address) {
            (None, offset @ ..SETTINGS) => u16::from_le_bytes([offset, offset + 1].map(trigger)),
            (None, SETTINGS) => self.settings,
            (None, VECTOR) => vector_value(self.pending()),
            (Some(index), CONTROL) => self.channels[index].control,
            (Some(index), SIZE) => self.channels[index].size,
            (Some(index), offset @ ..SIZE) => {
                let address = self.channels[index].addresses[usize::from(offset - 2) / 4];
                (if offset % 4 == 0 { address >> 16 } else { address }) as u16
            }
            _ => 0,
        }
    }

    fn read(&mut self, address: u16, lanes: Lanes, system: &mut System) -> u16 {
        let value = self.peek(address, system);
        if address == self.layout.base + VECTOR && lanes.has_low() {
            self.clear_first_flag();
            system.board.attention = true;
        }
        value
    }

    fn write(&mut self, address: u16, write: Write, system: &mut System) {
        let value = write.merge(self.peek(address, system));
        match self.locate(address) {
            (None, offset @ ..SETTINGS) => {
                let channels = self.channels.iter_mut().enumerate().skip(offset.into());
                for ((index, channel), choice) in channels.zip(value.to_le_bytes()) {
                    channel.choice = choice & 0x1F;
                    channel.trigger = (self.layout.line)(index, channel.choice);
                }
            }
            (None, SETTINGS) => {
                self.settings = value & (YIELDS_TO_NMI | ROUND_ROBIN | AFTER_WHOLE_INSTRUCTIONS)
            }
            (None, VECTOR) => self.clear_first_flag(),
            (Some(index), CONTROL) => self.channels[index].set_control(value),
            (Some(index), SIZE) => self.channels[index].size = value,
            (Some(index), offset @ ..SIZE) => {
                // Writing the low word clears bits 19:16.
                let address = &mut self.channels[index].addresses[usize::from(offset - 2) / 4];
                let high = (u32::from(value) << 16 | *address & 0xFFFF) & ADDRESS_MASK;
                *address = if offset % 4 == 0 { high } else { value.into() };
            }
            _ => {}
        }
    }

    fn reset(&mut self, reset: Reset, system: &mut System) {
        if reset.is_por() {
            *self = Self::new(self.layout);
            (system.dma_triggers, system.dma_listens, system.dma_transfer) = (0, 0, None);
        }
    }

    fn advance(&mut self, system: &mut System) {
        if let Some(index) = self.offered.take_if(|_| system.dma_transfer.is_none()) {
            self.finish_transfer(index, system);
        }
        self.take_triggers(system);
    }

    fn drive(&mut self, system: &mut System) {
        let pin = self.layout.trigger_pin;
        system
            .set_dma_level(PIN_TRIGGER, system.is_selected(pin) && system.board.pins.is_high(pin));
        self.take_triggers(system);
        let enabled = self.channels.iter().filter(|channel| channel.has(ENABLE));
        system.dma_listens = enabled.fold(0, |bits, channel| bits | 1 << channel.trigger);
        let next = self.arbitrate(system);
        // One of TI's examples enables a channel first, and gives its size and addresses later.
        if let Some(index) = next.filter(|&index| self.channels[index].full_size == 0) {
            self.channels[index].make_copies();
        }
        if std::mem::replace(&mut self.offered, next) != next {
            system.dma_transfer = next.map(|index| self.transfer(index, system));
        }
    }

    fn schedule(&self, system: &System, schedule: &mut Schedule) {
        if self.pending() != 0 {
            schedule.interrupt(self.layout.vector);
        }
        if self.offered.is_some() {
            schedule.states.insert("dma");
        } else if let Some(time) = self.cpu_turn_ends.or(self.clock_runs_at) {
            schedule.agenda.add(time, Effect::Progress);
        }
        schedule.agenda.host_can_wake |= system.dma_listens_to(PIN_TRIGGER);
    }

    fn acknowledge(&mut self, vector: u16, _: &mut System) {
        if vector >= FIRST_NMI_VECTOR && self.settings & YIELDS_TO_NMI != 0 {
            if let Some(index) = self.owner {
                let channel = &mut self.channels[index];
                channel.set_control(channel.control & !ENABLE | ABORTED);
            }
        }
    }
}
