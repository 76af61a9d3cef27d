//! A DMA controller. It works beside the CPU, and moves a datum as its transfer ends.
//!
//! Modelled: requests, sizes, priorities, circular buffers, copies and bus errors. Left out: the cycles
//! that the CPU loses to it, and the charge of its accesses. Unconfirmed: 5 cycles a transfer within RAM,
//! and more for flash or an APB.

mod access;
mod requests;

use std::cmp::Reverse;
use std::ops::Range;

use super::modules::Module;
use super::signals::Mode;
use crate::Effect;
use crate::arm::system::{Reset, Schedule, System};
use crate::peripheral::{Peripheral, Write};
use crate::time::Time;
use access::{Access, OVERHEAD_CYCLES};
use requests::Selection;
pub use requests::{CHANNELS, Listener};

pub const MODULES: [Module; 2] = [Module::Dma1, Module::Dma2];
const INTERRUPTS: [[u16; CHANNELS]; 2] =
    [[11, 12, 13, 14, 15, 16, 17], [56, 57, 58, 59, 60, 68, 69]];

const BASE: u32 = 0x4002_0000;
const CONTROLLER_BYTES: u32 = 0x400;
const ISR: u32 = 0x00;
const IFCR: u32 = 0x04;
const FIRST_CHANNEL: u32 = 0x08;
const CHANNEL_BYTES: u32 = 0x14;
const CSELR: u32 = 0xA8;
// Offsets in a channel.
const CCR: u32 = 0x0;
const CNDTR: u32 = 0x4;
const CPAR: u32 = 0x8;
const CMAR: u32 = 0xC;

// A channel's flags. The last three have their enables at the same places in CCR.
const ANY: u32 = 1;
const COMPLETE: u32 = 1 << 1;
const HALF: u32 = 1 << 2;
const ERROR: u32 = 1 << 3;
// CCR.
const ENABLE: u32 = 1;
const FROM_MEMORY: u32 = 1 << 4;
const CIRCULAR: u32 = 1 << 5;
const PERIPHERAL_INCREMENTS: u32 = 1 << 6;
const PRIORITY: u32 = 3 << 12;
const UNREQUESTED: u32 = 1 << 14;

// The two ends of a transfer.
const PERIPHERAL: usize = 0;
const MEMORY: usize = 1;

/// A copy within memory is brought up to date after this many transfers, or when a flag is due.
const MOST_AT_ONCE: u16 = 16;

#[derive(Clone, Copy, Default)]
struct Channel {
    control: u32,
    flags: u32,
    count: u16,
    /// As they were written.
    full_count: u16,
    addresses: [u32; 2],
    next_addresses: [u32; 2],
}

impl Channel {
    fn has(&self, bits: u32) -> bool {
        self.control & bits != 0
    }

    fn has_work(&self) -> bool {
        self.has(ENABLE) && self.count != 0
    }

    fn bytes(&self, end: usize) -> u32 {
        1 << (self.control >> (8 + 2 * end) & 3).min(2)
    }

    /// The source and the destination.
    fn accesses(&self) -> [Access; 2] {
        let ends = if self.has(FROM_MEMORY) { [MEMORY, PERIPHERAL] } else { [PERIPHERAL, MEMORY] };
        ends.map(|end| Access::new(self.next_addresses[end], self.bytes(end)))
    }

    fn count_transfer(&mut self) {
        for end in [PERIPHERAL, MEMORY] {
            if self.has(PERIPHERAL_INCREMENTS << end) {
                self.next_addresses[end] = self.next_addresses[end].wrapping_add(self.bytes(end));
            }
        }
        self.count -= 1;
        if self.count == self.full_count / 2 {
            self.flags |= HALF;
        }
        if self.count == 0 {
            self.flags |= COMPLETE;
            if self.has(CIRCULAR) {
                (self.count, self.next_addresses) = (self.full_count, self.addresses);
            }
        }
    }

    fn transfers_to_flag(&self) -> u16 {
        let half = self.full_count / 2;
        if self.count > half { self.count - half } else { self.count }
    }

    fn write(&mut self, offset: u32, value: u32) {
        match offset {
            CCR => {
                if !self.has(ENABLE) {
                    self.next_addresses = self.addresses;
                }
                // A channel that met a bus error stays off until its flag is cleared.
                let barred = if self.flags & ERROR != 0 { ENABLE } else { 0 };
                self.control = value & 0x7FFF & !barred;
            }
            CNDTR if !self.has(ENABLE) => {
                (self.count, self.full_count) = (value as u16, value as u16)
            }
            CPAR => self.addresses[PERIPHERAL] = value,
            CMAR => self.addresses[MEMORY] = value,
            _ => {}
        }
    }
}

/// The transfer that is under way.
#[derive(Clone, Copy)]
struct Transfer {
    channel: usize,
    duration: Time,
    end: Time,
}

#[derive(Default)]
pub struct Dma {
    index: usize,
    channels: [Channel; CHANNELS],
    /// CSELR.
    selections: u32,
    transfer: Option<Transfer>,
}

/// A register's channel, and its offset in that.
fn locate(offset: u32) -> Option<(usize, u32)> {
    let offset = offset.checked_sub(FIRST_CHANNEL)?;
    let channel = (offset / CHANNEL_BYTES) as usize;
    (channel < CHANNELS).then_some((channel, offset % CHANNEL_BYTES))
}

impl Dma {
    pub fn new(index: usize) -> Self {
        Self { index, ..Self::default() }
    }

    fn selection(&self, channel: usize) -> Selection {
        Selection::new(self.index, channel, self.selections)
    }

    fn is_ready(&self, index: usize, system: &System) -> bool {
        let channel = &self.channels[index];
        let is_high = |(module, output)| system.stm32.dma_requests.is_high(module, output);
        channel.has_work()
            && (channel.has(UNREQUESTED) || self.selection(index).requests().any(is_high))
    }

    /// Begin the most urgent transfer. The channel that was just served lets any other go first.
    fn arbitrate(&self, start: Time, served: Option<usize>, system: &System) -> Option<Transfer> {
        let clock = system.stm32.bus_clock(MODULES[self.index])?;
        let channel =
            (0..CHANNELS).filter(|&index| self.is_ready(index, system)).min_by_key(|&index| {
                (Some(index) == served, Reverse(self.channels[index].control & PRIORITY))
            })?;
        let [source, destination] = self.channels[channel].accesses();
        let cycles = OVERHEAD_CYCLES + source.cycles(system) + destination.cycles(system);
        let duration = Time::from(cycles) * clock.period();
        Some(Transfer { channel, duration, end: start + duration })
    }

    fn finish(&mut self, index: usize, system: &mut System) {
        let (selection, channel) = (self.selection(index), &mut self.channels[index]);
        if !channel.has(UNREQUESTED) {
            for (module, output) in selection.requests() {
                system.stm32.dma_requests.set(module, output, false);
                system.stm32.dma_ends.set(module, output, channel.count == 1);
            }
        }
        let [source, destination] = channel.accesses();
        if source.read(system).and_then(|value| destination.write(value, system)).is_some() {
            channel.count_transfer();
        } else {
            channel.flags |= ERROR;
            channel.control &= !ENABLE;
            let (controller, number) = (self.index + 1, index + 1);
            system.board.warn(&format!("channel {number} of DMA{controller} met a bus error"));
        }
        system.board.attention = true;
    }

    /// What a channel's transfers lead to.
    fn effect(&self, index: usize, system: &System) -> Effect {
        match &self.channels[index] {
            channel if !channel.has(CIRCULAR) => Effect::Progress,
            channel if channel.has(COMPLETE | HALF) => {
                system.effect_of(INTERRUPTS[self.index][index])
            }
            _ => Effect::Internal,
        }
    }

    fn publish(&self, system: &mut System) {
        let is_clocked = system.stm32.is_clocked(MODULES[self.index]);
        for (index, channel) in self.channels.iter().enumerate() {
            let listens = is_clocked && channel.has_work() && !channel.has(UNREQUESTED);
            system.stm32.dma_listeners[self.index][index] = listens.then(|| Listener {
                selection: self.selection(index),
                effect: self.effect(index, system),
                is_at_last: channel.count == 1,
            });
        }
    }

    /// When the transfers that nothing outside memory can notice are over.
    fn next_event(&self, transfer: Transfer, system: &System) -> Time {
        let channel = &self.channels[transfer.channel];
        let is_ready = |index| index != transfer.channel && self.is_ready(index, system);
        let is_plain_copy = channel.has(UNREQUESTED)
            && channel.accesses().iter().all(|access| access.is_in_memory(system))
            && !(0..CHANNELS).any(is_ready);
        let count = if is_plain_copy { channel.transfers_to_flag().min(MOST_AT_ONCE) } else { 1 };
        transfer.end + Time::from(count - 1) * transfer.duration
    }
}

impl Peripheral<System> for Dma {
    fn addresses(&self) -> Vec<Range<u32>> {
        let base = BASE + CONTROLLER_BYTES * self.index as u32;
        std::iter::once(base..base + CONTROLLER_BYTES).collect()
    }

    fn waits_for_use(&self) -> bool {
        true
    }

    fn peek(&self, address: u32, _system: &System) -> u32 {
        let offset = address % CONTROLLER_BYTES;
        match (offset, locate(offset)) {
            (ISR, _) => self.channels.iter().rfold(0, |flags, channel| {
                flags << 4 | channel.flags | if channel.flags != 0 { ANY } else { 0 }
            }),
            (CSELR, _) => self.selections,
            (_, Some((index, CCR))) => self.channels[index].control,
            (_, Some((index, CNDTR))) => self.channels[index].count.into(),
            (_, Some((index, CPAR))) => self.channels[index].addresses[PERIPHERAL],
            (_, Some((index, CMAR))) => self.channels[index].addresses[MEMORY],
            _ => 0,
        }
    }

    fn write(&mut self, address: u32, write: Write<u32>, system: &mut System) {
        let (offset, value) = (address % CONTROLLER_BYTES, write.merge(self.peek(address, system)));
        match (offset, locate(offset)) {
            (IFCR, _) => {
                for (index, channel) in self.channels.iter_mut().enumerate() {
                    let cleared = value >> (4 * index);
                    channel.flags &= if cleared & ANY != 0 { 0 } else { !cleared };
                }
            }
            (CSELR, _) => self.selections = value & 0x0FFF_FFFF,
            (_, Some((index, offset))) => self.channels[index].write(offset, value),
            _ => {}
        }
        self.transfer.take_if(|transfer| !self.channels[transfer.channel].has_work());
        self.publish(system);
    }

    fn reset(&mut self, _reset: Reset, system: &mut System) {
        *self = Self::new(self.index);
        self.publish(system);
    }

    fn advance(&mut self, system: &mut System) {
        while let Some(done) = self.transfer.take_if(|transfer| transfer.end <= system.now) {
            self.finish(done.channel, system);
            self.transfer = self.arbitrate(done.end, Some(done.channel), system);
            if !self.channels[done.channel].has(UNREQUESTED) {
                self.publish(system);
            }
        }
        // The CPU may have gone to sleep, which changes what an interrupt would do.
        self.publish(system);
    }

    fn drive(&mut self, system: &mut System) {
        if self.transfer.is_none() || !system.stm32.is_clocked(MODULES[self.index]) {
            self.transfer = self.arbitrate(system.now, None, system);
        }
        self.publish(system);
    }

    fn schedule(&self, system: &System, schedule: &mut Schedule) {
        for (channel, interrupt) in self.channels.iter().zip(INTERRUPTS[self.index]) {
            schedule.requests.interrupt(interrupt, channel.has(channel.flags));
            if channel.has_work() {
                schedule.requests.sleep_no_deeper(Mode::Sleep);
                let [_, destination] = channel.accesses();
                if destination.is_in_port() && system.stm32.is_clocked(MODULES[self.index]) {
                    schedule.agenda.keep_going();
                }
            }
        }
        if let Some(transfer) = self.transfer {
            let effect = self.effect(transfer.channel, system);
            schedule.agenda.add(self.next_event(transfer, system), effect);
        }
    }
}
