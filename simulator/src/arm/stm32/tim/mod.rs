//! The timers TIM1 to TIM8 and TIM15 to TIM17: their registers.
//!
//! The bits and the modes are from ST's headers and drivers. Unconfirmed: what happens at the
//! counter's ends, as with a count or a compare value above the top.
//!
//! Modelled: each way of counting, repetition, one pulse, PWM, dead time, capture, the encoder, slave
//! modes, ADC triggers, and DMA with bursts. Left out: break inputs, the lock, commutation, channels 5 and
//! 6, and combined modes.

mod counter;
mod inputs;
mod layout;
mod outputs;

use std::ops::Range;

use super::Mode;
use super::counting::{Divider, Stopwatch};
use super::modules::Module;
use super::signals::Output;
use crate::arm::system::{Reset, Schedule, System};
use crate::bits::bits_if;
use crate::peripheral::{Lanes, Peripheral, Write};
use crate::time::Time;
use counter::{ARPE, CMS, Counter, DIR, MATCH, UPDATE};
use inputs::Inputs;
pub use inputs::Link;
use layout::{Design, Layout};
pub use layout::{LAYOUTS, TIMERS};

const CR1: u32 = 0x00;
const CR2: u32 = 0x04;
const SMCR: u32 = 0x08;
const DIER: u32 = 0x0C;
const SR: u32 = 0x10;
const EGR: u32 = 0x14;
const CCMR1: u32 = 0x18;
const CCMR2: u32 = 0x1C;
const CCER: u32 = 0x20;
const CNT: u32 = 0x24;
const PSC: u32 = 0x28;
const ARR: u32 = 0x2C;
const RCR: u32 = 0x30;
const CCR1: u32 = 0x34;
const CCR4: u32 = 0x40;
const BDTR: u32 = 0x44;
const DCR: u32 = 0x48;
const DMAR: u32 = 0x4C;
const OR1: u32 = 0x50;
const CCMR3: u32 = 0x54;
const END: u32 = 0x68;

const UIFREMAP: u32 = 1 << 11;
// In SR, and at the same places in DIER and EGR.
const COMIF: u32 = 1 << 5;
const TIF: u32 = 1 << 6;
const BIF: u32 = 1 << 7;
const MOE: u32 = 1 << 15;

/// Settings that are kept and have no effect: the register, the bits, and what they are.
const LEFT_OUT: [(u32, u32, &str); 9] = [
    (CR2, 1 << 0, "CR2 (preloaded commutation)"),
    (CCMR1, 1 << 16 | 1 << 24, "CCMR1 (combined and retriggered modes)"),
    (CCMR2, 1 << 16 | 1 << 24, "CCMR2 (combined and retriggered modes)"),
    (CCMR3, !0, "CCMR3 (channels 5 and 6)"),
    (BDTR, 3 << 8, "BDTR (the lock)"),
    (BDTR, 1 << 12 | 1 << 24, "BDTR (break inputs)"),
    (BDTR, 1 << 14, "BDTR (automatic output)"),
    (OR1, !0, "OR1"),
    (EGR, 1 << 8, "EGR (the second break)"),
];

pub struct Tim {
    layout: &'static Layout,
    /// Among `LAYOUTS`.
    place: usize,
    counter: Counter,
    /// CR2.
    master_control: u32,
    /// SMCR.
    slave_control: u32,
    /// DIER.
    requests_enabled: u32,
    /// SR.
    flags: u32,
    /// CCER.
    enables: u32,
    /// The other registers, as they were written.
    words: [u32; END as usize / 4],
    inputs: Inputs,
    was_enabled: bool,
    last_request: Option<Output>,
    burst_index: u32,
    /// When each channel's dead time ends.
    dead_until: [Time; 4],
    /// What each channel puts on its pin and on its complement.
    driven: [[Option<bool>; 2]; 4],
    watch: Stopwatch,
}

impl Tim {
    pub fn new(layout: &'static Layout) -> Self {
        let most = if layout.design == Design::Wide { u32::MAX } else { 0xFFFF };
        Self {
            layout,
            place: layout::place_of(layout.module),
            counter: Counter::new(most, layout.channels.len()),
            master_control: 0,
            slave_control: 0,
            requests_enabled: 0,
            flags: 0,
            enables: 0,
            words: [0; END as usize / 4],
            inputs: Inputs::default(),
            was_enabled: false,
            last_request: None,
            burst_index: 0,
            dead_until: [0; 4],
            driven: Default::default(),
            watch: Stopwatch::default(),
        }
    }

    fn stored(&self, offset: u32) -> u32 {
        self.words[offset as usize / 4]
    }

    /// The channel whose CCR this is.
    fn channel_at(offset: u32) -> Option<usize> {
        (CCR1..=CCR4).contains(&offset).then(|| (offset - CCR1) as usize / 4)
    }

    /// The bits of a register that this timer has.
    fn bits_at(&self, offset: u32) -> u32 {
        let (layout, channels) = (self.layout, self.layout.channels.len());
        match offset {
            CR1 => 0x0B8F | bits_if(layout.counts_down(), DIR | CMS),
            CR2 => 0x00F5_7FFD,
            SMCR => bits_if(!layout.masters.is_empty(), 0x1_FFFF),
            CCMR1 => bits_if(channels > 0, 0x0101_FFFF),
            CCMR2 => bits_if(channels > 2, 0x0101_FFFF),
            CCER => {
                let complements = 0x4444 & ((1 << (4 * layout.complements.len())) - 1);
                0xBBBB & ((1 << (4 * channels)) - 1) | complements
            }
            CNT | ARR => self.counter.most,
            CCR1..=CCR4 => bits_if(Self::channel_at(offset) < Some(channels), self.counter.most),
            DIER | PSC => 0xFFFF,
            RCR if layout.design == Design::Advanced => 0xFFFF,
            RCR => bits_if(layout.has_break(), 0xFF),
            BDTR => bits_if(layout.has_break(), !0),
            _ => !0,
        }
    }

    /// The register that an access reaches. Through DMAR it is the next of a burst, which asks the
    /// DMA again until it is whole.
    fn reach(&mut self, address: u32, system: &mut System) -> u32 {
        if address != self.layout.base + DMAR {
            return address;
        }
        let (first, last) = (self.stored(DCR) & 31, self.stored(DCR) >> 8 & 31);
        let offset = 4 * (first + self.burst_index);
        self.burst_index = if self.burst_index < last { self.burst_index + 1 } else { 0 };
        if let Some(request) = self.last_request.filter(|_| self.burst_index != 0) {
            system.stm32.dma_requests.set(self.layout.module, request, true);
            system.board.attention = true;
        }
        if offset < END { self.layout.base + offset } else { address }
    }

    /// Software makes the events that EGR names.
    fn generate(&mut self, value: u32, system: &mut System) -> u32 {
        if value & UPDATE != 0 {
            self.restart(system);
        }
        if self.layout.has_break() {
            self.raise(value & (COMIF | BIF), system);
            if value & BIF != 0 {
                self.words[BDTR as usize / 4] &= !MOE;
            }
        }
        let mut events = value & TIF;
        for index in (0..self.layout.channels.len()).filter(|index| value & MATCH << index != 0) {
            let is_output = self.counter.channels[index].is_output();
            events |= if is_output { MATCH << index } else { self.capture(index) };
        }
        events
    }

    fn note_left_out(&self, offset: u32, value: u32, system: &mut System) {
        let is_modelled = offset == OR1 && self.measures_lse().is_some();
        for (at, bits, setting) in LEFT_OUT {
            if at == offset && value & bits != 0 && !is_modelled {
                system.board.use_unmodelled(self.layout.name, setting);
            }
        }
        // In an input's setting the same bit belongs to the filter.
        let is_cleared =
            |channel: &counter::Channel| channel.is_output() && channel.setting >= 0x80;
        if matches!(offset, CCMR1 | CCMR2) && self.counter.channels.iter().any(is_cleared) {
            system.board.use_unmodelled(self.layout.name, "CCMR (clearing a reference)");
        }
    }
}

impl Peripheral<System> for Tim {
    fn addresses(&self) -> Vec<Range<u32>> {
        std::iter::once(self.layout.base..self.layout.base + END).collect()
    }

    fn waits_for_use(&self) -> bool {
        true
    }

    fn peek(&self, address: u32, _system: &System) -> u32 {
        let (counter, offset) = (&self.counter, address - self.layout.base);
        if let Some(index) = Self::channel_at(offset) {
            return counter.channels[index].compare.written;
        }
        match offset {
            CR1 => counter.control,
            CR2 => self.master_control,
            SMCR => self.slave_control,
            DIER => self.requests_enabled,
            SR => self.flags,
            CCER => self.enables,
            CNT if counter.has(UIFREMAP) => counter.count & !(1 << 31) | self.flags << 31,
            CNT => counter.count,
            PSC => counter.prescaler.written,
            ARR => counter.top.written,
            RCR => counter.repetition.written,
            _ => self.stored(offset),
        }
    }

    fn read(&mut self, address: u32, _lanes: Lanes<u32>, system: &mut System) -> u32 {
        let address = self.reach(address, system);
        let offset = address - self.layout.base;
        let captured =
            Self::channel_at(offset).filter(|&at| !self.counter.channels[at].is_output());
        if let Some(index) = captured {
            system.board.attention |= self.flags & self.requests_enabled & MATCH << index != 0;
            self.flags &= !(MATCH << index);
        }
        self.peek(address, system)
    }

    fn write(&mut self, address: u32, write: Write<u32>, system: &mut System) {
        let address = self.reach(address, system);
        let offset = address - self.layout.base;
        let value = write.merge(self.peek(address, system)) & self.bits_at(offset);
        let (counter, mut events) = (&mut self.counter, 0);
        match offset {
            CR1 => {
                // A centre-aligned counter keeps its own direction.
                let kept = if counter.has(CMS) && value & CMS != 0 { DIR } else { 0 };
                counter.control = counter.control & kept | value & !kept;
                counter.top.set(counter.top.written, counter.has(ARPE));
            }
            CR2 => self.master_control = value,
            SMCR => self.slave_control = value,
            DIER => self.requests_enabled = value,
            SR => self.flags &= value,
            EGR => events = self.generate(value, system),
            CCMR1 | CCMR2 => {
                let first = (offset - CCMR1) as usize / 2;
                for (channel, setting) in
                    counter.channels[first..][..2].iter_mut().zip(value.to_le_bytes())
                {
                    channel.setting = setting;
                    channel.compare.set(channel.compare.written, channel.preloads());
                }
                self.words[offset as usize / 4] = value;
            }
            CCER => self.enables = value,
            CNT => counter.count = value,
            PSC => counter.prescaler.written = value,
            ARR => counter.top.set(value, counter.has(ARPE)),
            RCR => counter.repetition.written = value,
            CCR1..=CCR4 => {
                let channel = &mut counter.channels[(offset - CCR1) as usize / 4];
                if channel.is_output() {
                    channel.compare.set(value, channel.preloads());
                }
            }
            _ => self.words[offset as usize / 4] = value,
        }
        if matches!(offset, DIER | CR2) {
            self.withdraw_requests(system);
        }
        self.note_left_out(offset, value, system);
        events |= self.counter.compare(0);
        self.announce(events, system);
    }

    fn reset(&mut self, _reset: Reset, system: &mut System) {
        *self = Self { driven: self.driven, ..Self::new(self.layout) };
        system.stm32.timer_links.iter_mut().for_each(|link| link.slaves &= !(1 << self.place));
        self.withdraw_requests(system);
        self.announce(0, system);
    }

    fn advance(&mut self, system: &mut System) {
        let ticks = self.watch.lap(system.now).ticks(self.counted_clock(system));
        let events = if ticks == 0 { 0 } else { self.counter.run(ticks) };
        if events != 0 {
            self.announce(events, system);
            self.drive_pins(system);
        }
    }

    fn drive(&mut self, system: &mut System) {
        self.follow_inputs(system);
        self.drive_pins(system);
    }

    fn schedule(&self, system: &System, schedule: &mut Schedule) {
        self.request_interrupts(schedule);
        if let Some(clock) = system.stm32.kernel_clock(self.layout.module) {
            self.schedule_inputs(clock, system, schedule);
            self.schedule_outputs(system, schedule);
        }
    }
}
