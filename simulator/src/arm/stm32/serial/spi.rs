//! An SPI as a master, with a FIFO of four bytes each way.
//!
//! It has packing, one wire, NSS and DMA. Left out: CRC, TI frames and NSS pulses; the board's parts take
//! whole bytes. Unconfirmed: the FIFOs' thresholds, and that frames have no gap.

use std::collections::VecDeque;
use std::ops::Range;

use super::{PORT_BYTES, Port, lacks_pin};
use crate::Effect;
use crate::arm::stm32::signals::{Mode, Output};
use crate::arm::stm32::terminal::Terminal;
use crate::arm::system::{Reset, Schedule, System};
use crate::bits::bits_if;
use crate::board::buses::IDLE_BYTE;
use crate::peripheral::{Lanes, Peripheral, Write};
use crate::time::Ticks;

// Offsets from the base.
const CR1: u32 = 0x00;
const CR2: u32 = 0x04;
const SR: u32 = 0x08;
const DR: u32 = 0x0C;
const CRCPR: u32 = 0x10;
// CR1
const SECOND_EDGE: u32 = 1 << 0;
const MASTER: u32 = 1 << 2;
const ENABLED: u32 = 1 << 6;
const LSB_FIRST: u32 = 1 << 7;
const SELECT_LEVEL: u32 = 1 << 8;
const SELECT_BY_SOFTWARE: u32 = 1 << 9;
const ONLY_RECEIVES: u32 = 1 << 10;
const CRC: u32 = 1 << 13;
const ONE_WIRE_SENDS: u32 = 1 << 14;
const ONE_WIRE: u32 = 1 << 15;
// CR2
const RECEIVES_BY_DMA: u32 = 1 << 0;
const TRANSMITS_BY_DMA: u32 = 1 << 1;
const DRIVES_SELECT: u32 = 1 << 2;
const PULSES_SELECT: u32 = 1 << 3;
const TI_FRAMES: u32 = 1 << 4;
const ERROR_INTERRUPT: u32 = 1 << 5;
const RECEIVE_INTERRUPT: u32 = 1 << 6;
const TRANSMIT_INTERRUPT: u32 = 1 << 7;
const EIGHT_BITS: u32 = 7 << 8;
const ONE_BYTE_IS_ENOUGH: u32 = 1 << 12;
const RECEIVES_ODD_COUNT: u32 = 1 << 13;
const TRANSMITS_ODD_COUNT: u32 = 1 << 14;
// SR
const RECEIVED: u32 = 1 << 0;
const HAS_ROOM: u32 = 1 << 1;
const MODE_FAULT: u32 = 1 << 5;
const OVERRUN: u32 = 1 << 6;
const BUSY: u32 = 1 << 7;

const FIFO_BYTES: usize = 4;

pub struct Layout {
    pub(super) port: Port,
    pub clock: Terminal,
    pub input: Terminal,
    pub output: Terminal,
    pub select: Terminal,
}

pub struct Spi {
    layout: &'static Layout,
    ticks: Ticks,
    cr1: u32,
    cr2: u32,
    polynomial: u32,
    /// MODF and OVR.
    errors: u32,
    /// Those of them whose first step of clearing is done.
    half_cleared: u32,
    outgoing: VecDeque<u8>,
    incoming: VecDeque<u8>,
    /// The data that is being sent, and the tick at which it ends.
    frame: Option<(u16, u64)>,
}

/// An access to DR moves one byte or two, which packs short frames in pairs.
fn bytes_moved(lanes: Lanes<u32>) -> usize {
    if lanes.0 == 0xFF { 1 } else { 2 }
}

impl Spi {
    pub fn new(layout: &'static Layout) -> Self {
        Self {
            layout,
            ticks: Ticks::default(),
            cr1: 0,
            cr2: EIGHT_BITS,
            polynomial: 7,
            errors: 0,
            half_cleared: 0,
            outgoing: VecDeque::new(),
            incoming: VecDeque::new(),
            frame: None,
        }
    }

    fn is_master(&self) -> bool {
        self.cr1 & (ENABLED | MASTER) == ENABLED | MASTER
    }

    fn is_slave(&self) -> bool {
        self.cr1 & (ENABLED | MASTER) == ENABLED
    }

    fn drives_select(&self) -> bool {
        self.cr1 & SELECT_BY_SOFTWARE == 0 && self.cr2 & DRIVES_SELECT != 0
    }

    /// Whether it sends, and whether it receives.
    fn directions(&self) -> (bool, bool) {
        if self.cr1 & ONE_WIRE != 0 {
            (self.cr1 & ONE_WIRE_SENDS != 0, self.cr1 & ONE_WIRE_SENDS == 0)
        } else {
            (self.cr1 & ONLY_RECEIVES == 0, true)
        }
    }

    fn frame_bits(&self) -> u32 {
        (self.cr2 >> 8 & 15) + 1
    }

    fn frame_bytes(&self) -> usize {
        self.frame_bits().div_ceil(8) as usize
    }

    fn status(&self) -> u32 {
        let level = |fifo: &VecDeque<u8>| fifo.len().min(3) as u32;
        let enough = if self.cr2 & ONE_BYTE_IS_ENOUGH != 0 { 1 } else { 2 };
        self.errors
            | bits_if(self.incoming.len() >= enough, RECEIVED)
            | bits_if(self.outgoing.len() <= FIFO_BYTES / 2, HAS_ROOM)
            | bits_if(self.frame.is_some(), BUSY)
            | level(&self.incoming) << 9
            | level(&self.outgoing) << 11
    }

    /// A master that only receives runs its clock for as long as it is enabled.
    fn shift_out(&mut self, tick: u64) {
        let (sends, _) = self.directions();
        let lacks_data = sends && self.outgoing.len() < self.frame_bytes();
        if !self.is_master() || self.frame.is_some() || lacks_data {
            return;
        }
        let bytes = self.outgoing.drain(..if sends { self.frame_bytes() } else { 0 });
        let data = bytes.rfold(0, |data, byte| data << 8 | u16::from(byte));
        let ticks = u64::from(self.frame_bits()) << (1 + (self.cr1 >> 3 & 7));
        self.frame = Some((data, tick + ticks));
    }

    /// Send a byte over the pins, with the first bit on top, and return what comes back.
    fn exchange_byte(&self, byte: u8, system: &mut System) -> u8 {
        let Layout { port, clock, input, output, .. } = self.layout;
        let (sends, receives) = self.directions();
        let input = if self.cr1 & ONE_WIRE != 0 { output } else { input };
        let sends = sends && output.pin(system).is_some();
        let listens = receives && input.pin(system).is_some();
        if clock.pin(system).is_some() {
            let answer = system.board.spi_exchange(port.name, if sends { byte } else { IDLE_BYTE });
            return if listens { answer } else { IDLE_BYTE };
        }
        // MOSI alone makes a waveform, as for a chain of LEDs.
        if listens || !sends {
            let cause = lacks_pin("SCK", *clock, system);
            system.board.warn(&format!("{} reaches no part: {cause}", port.name));
        }
        IDLE_BYTE
    }

    fn exchange(&mut self, data: u16, system: &mut System) {
        let (unused, size) = (16 - self.frame_bits(), self.frame_bytes());
        let is_reversed = self.cr1 & LSB_FIRST != 0;
        let mut bytes =
            if is_reversed { data.reverse_bits() } else { data << unused }.to_be_bytes();
        bytes[..size].iter_mut().for_each(|byte| *byte = self.exchange_byte(*byte, system));
        let line = u16::from_be_bytes(bytes) >> unused;
        let answer = if is_reversed { line.reverse_bits() >> unused } else { line };
        match self.directions() {
            (_, false) => {}
            _ if self.incoming.len() + size > FIFO_BYTES => self.errors |= OVERRUN,
            _ => self.incoming.extend(&answer.to_le_bytes()[..size]),
        }
    }

    /// Whether the DMA's next transfer is the last of an odd count of packed bytes.
    fn moves_odd_byte(&self, bits: u32, output: Output, system: &System) -> bool {
        self.cr2 & bits == bits
            && self.frame_bytes() == 1
            && system.stm32.is_last_dma_transfer(self.layout.port.module, output)
    }

    fn request_dma(&self, system: &mut System) {
        let (module, status) = (self.layout.port.module, self.status());
        let takes_one =
            self.moves_odd_byte(RECEIVES_BY_DMA | RECEIVES_ODD_COUNT, Output::Receive, system);
        let has_data = status & RECEIVED != 0 || takes_one && !self.incoming.is_empty();
        let (requests, has_room) = (&mut system.stm32.dma_requests, status & HAS_ROOM != 0);
        requests.set(module, Output::Receive, self.cr2 & RECEIVES_BY_DMA != 0 && has_data);
        requests.set(module, Output::Transmit, self.cr2 & TRANSMITS_BY_DMA != 0 && has_room);
    }

    /// Whether NSS says that another master has the bus.
    fn must_yield(&self, system: &System) -> bool {
        if self.cr1 & SELECT_BY_SOFTWARE != 0 {
            return self.cr1 & SELECT_LEVEL == 0;
        }
        let pin = self.layout.select.pin(system).filter(|_| !self.drives_select());
        pin.is_some_and(|pin| !system.board.pins.is_high(pin))
    }

    fn note_unmodelled(&self, system: &mut System) {
        let pulses = self.cr2 & PULSES_SELECT != 0 && self.cr1 & SECOND_EDGE == 0;
        let all = [
            (self.is_slave(), "slave mode"),
            (self.cr1 & CRC != 0, "CRC"),
            (self.cr2 & TI_FRAMES != 0, "TI frames"),
            (pulses && self.drives_select(), "NSS pulses"),
            (self.frame_bits() % 8 != 0, "parts' answers to frames that are not whole bytes"),
        ];
        for (_, what) in all.into_iter().filter(|&(is_set, _)| is_set && self.cr1 & ENABLED != 0) {
            system.board.use_unmodelled(self.layout.port.name, what);
        }
    }
}

impl Peripheral<System> for Spi {
    fn addresses(&self) -> Vec<Range<u32>> {
        std::iter::once(self.layout.port.base..self.layout.port.base + PORT_BYTES).collect()
    }

    fn waits_for_use(&self) -> bool {
        true
    }

    fn reset(&mut self, _: Reset, _: &mut System) {
        *self = Self::new(self.layout);
    }

    fn advance(&mut self, system: &mut System) {
        while let Some((data, end)) =
            self.frame.take_if(|(_, end)| self.ticks.time_of(*end) <= system.now)
        {
            self.exchange(data, system);
            self.shift_out(end);
            system.board.attention = true;
        }
    }

    fn drive(&mut self, system: &mut System) {
        let Layout { port, select, .. } = self.layout;
        self.ticks.follow(system.stm32.bus_clock(port.module), system.now);
        if self.is_master() && self.must_yield(system) {
            self.cr1 &= !(ENABLED | MASTER);
            (self.errors, self.frame) = (self.errors | MODE_FAULT, None);
            let cause = "its NSS is low. Set SSM with SSI, or SSOE";
            system.board.warn(&format!("{} is no longer the master: {cause}", port.name));
        }
        self.shift_out(self.ticks.at(system.now));
        let selects = self.drives_select() && (self.is_master() || self.frame.is_some());
        select.drive(selects.then_some(false), system);
        self.request_dma(system);
    }

    fn schedule(&self, _: &System, schedule: &mut Schedule) {
        let enabled = bits_if(self.cr2 & RECEIVE_INTERRUPT != 0, RECEIVED)
            | bits_if(self.cr2 & TRANSMIT_INTERRUPT != 0, HAS_ROOM)
            | bits_if(self.cr2 & ERROR_INTERRUPT != 0, MODE_FAULT | OVERRUN);
        schedule.requests.interrupt(self.layout.port.interrupt, self.status() & enabled != 0);
        if let Some((_, end)) = self.frame {
            schedule.agenda.add(self.ticks.time_of(end), Effect::Progress);
            schedule.requests.sleep_no_deeper(Mode::Sleep);
        }
    }

    fn peek(&self, address: u32, _: &System) -> u32 {
        match address - self.layout.port.base {
            CR1 => self.cr1,
            CR2 => self.cr2,
            SR => self.status(),
            DR => self.incoming.iter().take(2).rfold(0, |data, &byte| data << 8 | u32::from(byte)),
            CRCPR => self.polynomial,
            _ => 0,
        }
    }

    fn read(&mut self, address: u32, lanes: Lanes<u32>, system: &mut System) -> u32 {
        let value = self.peek(address, system);
        match address - self.layout.port.base {
            SR if self.is_slave() => {
                system.board.poll_unmodelled(self.layout.port.name, "slave mode")
            }
            SR => {
                system.board.attention |= self.half_cleared & OVERRUN != 0;
                self.errors &= !(self.half_cleared & OVERRUN);
                self.half_cleared = self.errors & MODE_FAULT;
            }
            DR => {
                self.incoming.drain(..bytes_moved(lanes).min(self.incoming.len()));
                self.half_cleared |= self.errors & OVERRUN;
                self.request_dma(system);
                system.board.attention = true;
            }
            _ => {}
        }
        value
    }

    fn write(&mut self, address: u32, write: Write<u32>, system: &mut System) {
        match address - self.layout.port.base {
            CR1 => {
                self.errors &= !(self.half_cleared & MODE_FAULT);
                self.half_cleared &= !MODE_FAULT;
                self.cr1 = write.merge(self.cr1) & 0xFFFF;
            }
            CR2 => {
                self.cr2 = write.merge(self.cr2) & 0x7FFF;
                self.cr2 |= bits_if(self.frame_bits() < 4, EIGHT_BITS);
            }
            DR => {
                let odd = TRANSMITS_BY_DMA | TRANSMITS_ODD_COUNT;
                let is_odd = self.moves_odd_byte(odd, Output::Transmit, system);
                let size = if is_odd { 1 } else { bytes_moved(write.lanes) };
                self.outgoing.extend(&write.value.to_le_bytes()[..size]);
                if self.outgoing.len() > FIFO_BYTES {
                    self.outgoing.truncate(FIFO_BYTES);
                    let name = self.layout.port.name;
                    system.board.warn(&format!("{name} lost a byte: DR was written before TXE"));
                }
            }
            CRCPR => self.polynomial = write.merge(self.polynomial) & 0xFFFF,
            _ => {}
        }
        self.note_unmodelled(system);
        self.request_dma(system);
    }
}
