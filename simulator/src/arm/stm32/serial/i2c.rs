//! An I2C port as the bus's only master.
//!
//! It has the timing register, reload, repeated starts, NACK and DMA. Left out: SMBus, and rise times.
//! Unconfirmed: that a start or a stop takes one period.

use std::ops::Range;

use super::{PORT_BYTES, Port, lacks_pin};
use crate::Effect;
use crate::arm::stm32::signals::{Mode, Output};
use crate::arm::stm32::terminal::Terminal;
use crate::arm::system::{Reset, Schedule, System};
use crate::bits::bits_if;
use crate::peripheral::{Lanes, Peripheral, Write};
use crate::time::Ticks;

// Offsets from the base.
const CR1: u32 = 0x00;
const CR2: u32 = 0x04;
const OAR1: u32 = 0x08;
const OAR2: u32 = 0x0C;
const TIMINGR: u32 = 0x10;
const TIMEOUTR: u32 = 0x14;
const ISR: u32 = 0x18;
const ICR: u32 = 0x1C;
const RXDR: u32 = 0x24;
const TXDR: u32 = 0x28;
// CR1. Bits 1 to 6 enable the interrupts of the same bits of ISR.
const ENABLED: u32 = 1 << 0;
const NO_ANALOG_FILTER: u32 = 1 << 12;
const TRANSMITS_BY_DMA: u32 = 1 << 14;
const RECEIVES_BY_DMA: u32 = 1 << 15;
const SMBUS: u32 = 0xF << 20;
// CR2
const READS: u32 = 1 << 10;
const TEN_BITS: u32 = 1 << 11;
const ONLY_HEADER: u32 = 1 << 12;
const START: u32 = 1 << 13;
const STOP: u32 = 1 << 14;
const SLAVE_REFUSES: u32 = 1 << 15;
const RELOADS: u32 = 1 << 24;
const STOPS_ITSELF: u32 = 1 << 25;
// OAR1 and OAR2
const ANSWERS: u32 = 1 << 15;
// TIMEOUTR
const TIMES_OUT: u32 = 1 << 15 | 1 << 31;
// ISR
const EMPTY: u32 = 1 << 0;
const WANTS_BYTE: u32 = 1 << 1;
const RECEIVED: u32 = 1 << 2;
const ADDRESSED: u32 = 1 << 3;
const REFUSED: u32 = 1 << 4;
const STOPPED: u32 = 1 << 5;
const COMPLETE: u32 = 1 << 6;
const WANTS_COUNT: u32 = 1 << 7;
const BUSY: u32 = 1 << 15;

/// The least delay of the analog filter. With it, the TIMINGR values that ST's tools give for
/// 100 and 400 kHz at 80 MHz come out exact.
const FILTER_SECONDS: f64 = 50e-9;
/// A master looks at an idle port's status a few times, and a slave that waits without end.
const READS_OF_A_SLAVE: u32 = 100;

pub struct Layout {
    /// Its interrupt is that of events. No error can happen on this bus.
    pub(super) port: Port,
    pub clock: Terminal,
    pub data: Terminal,
}

/// What takes time on the bus.
#[derive(Clone, Copy)]
enum Step {
    /// With the start before it.
    Address,
    Send(u8),
    Receive,
    Acknowledge,
    Stop,
}

#[derive(Clone, Copy, PartialEq)]
enum Phase {
    Idle,
    Addressing,
    Sending,
    Receiving,
    Stopping,
}

pub struct I2c {
    layout: &'static Layout,
    ticks: Ticks,
    cr1: u32,
    cr2: u32,
    own_addresses: [u32; 2],
    timing: u32,
    timeouts: u32,
    /// The bits of ISR that stay until they are cleared.
    flags: u32,
    received: u8,
    /// A byte that has come while RXDR was full.
    held: Option<u8>,
    waiting: Option<u8>,
    phase: Phase,
    /// The bytes of NBYTES that have not begun.
    left: u8,
    /// What is under way, and the tick at which it ends. Between steps the port holds SCL low.
    step: Option<(Step, u64)>,
    idle_reads: u32,
}

impl I2c {
    pub fn new(layout: &'static Layout) -> Self {
        Self {
            layout,
            ticks: Ticks::default(),
            cr1: 0,
            cr2: 0,
            own_addresses: [0; 2],
            timing: 0,
            timeouts: 0,
            flags: 0,
            received: 0,
            held: None,
            waiting: None,
            phase: Phase::Idle,
            left: 0,
            step: None,
            idle_reads: 0,
        }
    }

    fn count(&self) -> u8 {
        (self.cr2 >> 16) as u8
    }

    fn status(&self) -> u32 {
        let wants_byte = self.phase == Phase::Sending && self.left > 0;
        self.flags
            | bits_if(self.waiting.is_none(), EMPTY | bits_if(wants_byte, WANTS_BYTE))
            | bits_if(self.phase != Phase::Idle, BUSY)
    }

    /// SCL's period in ticks. Each half counts from when its edge, taken to be steep, has passed
    /// the filters and two ticks of synchronisation.
    fn period(&self, system: &System) -> u64 {
        let [low, high, delays, prescaler] = self.timing.to_le_bytes().map(u64::from);
        let low = low.max((delays >> 4) + (delays & 15));
        let clock = system.stm32.kernel_clock(self.layout.port.module);
        let clock = clock.filter(|_| self.cr1 & NO_ANALOG_FILTER == 0);
        let analog = clock.map_or(0, |clock| (clock.hz() * FILTER_SECONDS).round() as u64);
        let digital = u64::from(self.cr1 >> 8 & 15);
        (low + 1 + high + 1) * ((prescaler >> 4) + 1) + 2 * (2 + analog + digital)
    }

    /// A start and a stop count as one period each.
    fn periods(&self, step: Step) -> u64 {
        let ten_bit_read = self.cr2 & (TEN_BITS | READS) == TEN_BITS | READS;
        match step {
            Step::Address if ten_bit_read && self.cr2 & ONLY_HEADER == 0 => 2 + 3 * 9,
            Step::Address if self.cr2 & (TEN_BITS | READS) == TEN_BITS => 1 + 2 * 9,
            Step::Address => 1 + 9,
            Step::Send(_) => 9,
            Step::Receive => 8,
            Step::Acknowledge | Step::Stop => 1,
        }
    }

    /// `None` while the port waits for the firmware.
    fn next_step(&mut self) -> Option<Step> {
        if self.held.is_some() {
            self.received = self.held.take_if(|_| self.flags & RECEIVED == 0)?;
            self.flags |= RECEIVED;
            return Some(Step::Acknowledge);
        }
        if self.phase == Phase::Idle && self.cr2 & START == 0 {
            self.cr2 &= !STOP;
            return None;
        }
        let is_over = self.left == 0 && self.cr2 & RELOADS == 0;
        let ends_now = is_over && self.cr2 & STOPS_ITSELF != 0 && self.flags & COMPLETE == 0;
        let stops = self.phase == Phase::Stopping || self.cr2 & STOP != 0 || ends_now;
        let may_start = is_over || self.flags & COMPLETE != 0 || self.phase == Phase::Idle;
        if stops && self.phase != Phase::Idle {
            self.flags &= !(COMPLETE | WANTS_COUNT);
            self.phase = Phase::Stopping;
            Some(Step::Stop)
        } else if may_start && self.cr2 & START != 0 {
            self.flags &= !(COMPLETE | WANTS_COUNT);
            (self.phase, self.left) = (Phase::Addressing, self.count());
            Some(Step::Address)
        } else if self.left == 0 {
            self.flags |= if may_start { COMPLETE } else { WANTS_COUNT };
            None
        } else {
            let sends = self.phase == Phase::Sending;
            let step = if sends { Step::Send(self.waiting.take()?) } else { Step::Receive };
            self.left -= 1;
            Some(step)
        }
    }

    fn proceed(&mut self, tick: u64, system: &System) {
        if self.cr1 & ENABLED != 0 && self.step.is_none() {
            let step = self.next_step();
            self.step = step.map(|step| (step, tick + self.periods(step) * self.period(system)));
        }
    }

    /// Returns whether a part acknowledges.
    fn address_part(&self, system: &mut System) -> bool {
        let Layout { port, clock, data } = self.layout;
        for (signal, pins) in [("SCL", *clock), ("SDA", *data)] {
            if pins.pin(system).is_none() {
                let cause = lacks_pin(signal, pins, system);
                system.board.warn(&format!("{} reaches no part: {cause}", port.name));
                return false;
            }
        }
        let address =
            if self.cr2 & TEN_BITS != 0 { self.cr2 & 0x3FF } else { self.cr2 >> 1 & 0x7F };
        system.board.i2c_start(port.name, address as u16, self.cr2 & READS != 0)
    }

    fn finish(&mut self, step: Step, system: &mut System) {
        let (name, mut is_acknowledged) = (self.layout.port.name, true);
        match step {
            Step::Address => {
                is_acknowledged = self.address_part(system);
                self.cr2 &= !START;
                self.phase = if self.cr2 & READS != 0 { Phase::Receiving } else { Phase::Sending };
            }
            Step::Send(byte) => is_acknowledged = system.board.i2c_write(name, byte),
            Step::Receive => self.held = Some(system.board.i2c_read(name)),
            Step::Acknowledge => {}
            Step::Stop => {
                system.board.i2c_stop(name);
                (self.phase, self.cr2) = (Phase::Idle, self.cr2 & !STOP);
                self.flags |= STOPPED;
            }
        }
        if !is_acknowledged {
            (self.phase, self.flags) = (Phase::Stopping, self.flags | REFUSED);
        }
    }

    fn request_dma(&self, system: &mut System) {
        let (requests, status) = (&mut system.stm32.dma_requests, self.status());
        let asks = |enable, flag| self.cr1 & enable != 0 && status & flag != 0;
        requests.set(self.layout.port.module, Output::Transmit, asks(TRANSMITS_BY_DMA, WANTS_BYTE));
        requests.set(self.layout.port.module, Output::Receive, asks(RECEIVES_BY_DMA, RECEIVED));
    }

    /// Clearing PE keeps the settings, and ends all else.
    fn disable(&mut self, system: &mut System) {
        let Self { ticks, cr1, own_addresses, timing, timeouts, .. } = *self;
        let cr2 = self.cr2 & !(START | STOP);
        *self = Self { ticks, cr1, cr2, own_addresses, timing, timeouts, ..Self::new(self.layout) };
        system.board.i2c_stop(self.layout.port.name);
    }
}

impl Peripheral<System> for I2c {
    fn addresses(&self) -> Vec<Range<u32>> {
        std::iter::once(self.layout.port.base..self.layout.port.base + PORT_BYTES).collect()
    }

    fn waits_for_use(&self) -> bool {
        true
    }

    fn reset(&mut self, _: Reset, system: &mut System) {
        *self = Self::new(self.layout);
        system.board.i2c_stop(self.layout.port.name);
    }

    fn advance(&mut self, system: &mut System) {
        while let Some((step, end)) =
            self.step.take_if(|(_, end)| self.ticks.time_of(*end) <= system.now)
        {
            self.finish(step, system);
            self.proceed(end, system);
            system.board.attention = true;
        }
    }

    fn drive(&mut self, system: &mut System) {
        self.ticks.follow(system.stm32.kernel_clock(self.layout.port.module), system.now);
        self.request_dma(system);
    }

    fn schedule(&self, _: &System, schedule: &mut Schedule) {
        let enabled = self.cr1 & (WANTS_BYTE | RECEIVED | REFUSED | STOPPED | COMPLETE)
            | bits_if(self.cr1 & COMPLETE != 0, WANTS_COUNT);
        schedule.requests.interrupt(self.layout.port.interrupt, self.status() & enabled != 0);
        if let Some((_, end)) = self.step {
            schedule.agenda.add(self.ticks.time_of(end), Effect::Progress);
            schedule.requests.sleep_no_deeper(Mode::Sleep);
        }
    }

    fn peek(&self, address: u32, _: &System) -> u32 {
        match address - self.layout.port.base {
            CR1 => self.cr1,
            CR2 => self.cr2,
            OAR1 => self.own_addresses[0],
            OAR2 => self.own_addresses[1],
            TIMINGR => self.timing,
            TIMEOUTR => self.timeouts,
            ISR => self.status(),
            RXDR => self.received.into(),
            _ => 0,
        }
    }

    fn read(&mut self, address: u32, _: Lanes<u32>, system: &mut System) -> u32 {
        let value = self.peek(address, system);
        let answers = self.own_addresses.iter().any(|&own| own & ANSWERS != 0 && own & 0x3FF != 0);
        match address - self.layout.port.base {
            ISR if answers && self.phase == Phase::Idle => {
                self.idle_reads = self.idle_reads.saturating_add(1);
                if self.idle_reads > READS_OF_A_SLAVE {
                    system.board.poll_unmodelled(self.layout.port.name, "slave mode");
                }
            }
            RXDR => {
                self.flags &= !RECEIVED;
                self.proceed(self.ticks.at(system.now), system);
                self.request_dma(system);
                system.board.attention = true;
            }
            _ => {}
        }
        value
    }

    fn write(&mut self, address: u32, write: Write<u32>, system: &mut System) {
        let value = write.merge(self.peek(address, system));
        match address - self.layout.port.base {
            CR1 => self.cr1 = value,
            CR2 => {
                self.cr2 = self.cr2 & (START | STOP) | value & !SLAVE_REFUSES;
                if self.flags & WANTS_COUNT != 0 && self.count() != 0 {
                    (self.left, self.flags) = (self.count(), self.flags & !WANTS_COUNT);
                }
            }
            OAR1 => self.own_addresses[0] = value,
            OAR2 => self.own_addresses[1] = value,
            TIMINGR => self.timing = value,
            TIMEOUTR => self.timeouts = value,
            ISR if write.value & EMPTY != 0 => self.waiting = None,
            ICR => self.flags &= !(value & (REFUSED | STOPPED)),
            TXDR => self.waiting = self.waiting.or(Some(value as u8)),
            _ => {}
        }
        if self.cr1 & ENABLED == 0 {
            self.disable(system);
        } else if self.cr1 & ADDRESSED != 0 {
            system.board.use_unmodelled(self.layout.port.name, "slave mode");
        } else if self.cr1 & SMBUS != 0 || self.timeouts & TIMES_OUT != 0 {
            system.board.use_unmodelled(self.layout.port.name, "SMBus");
        }
        self.idle_reads = 0;
        self.proceed(self.ticks.at(system.now), system);
        self.request_dma(system);
    }
}
