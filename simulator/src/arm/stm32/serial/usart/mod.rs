//! A USART, UART or LPUART, asynchronous only.
//!
//! Modelled: rates, frames, overrun, idle, time-out, character match, DMA, and waking from stop. Left out:
//! nine data bits, flow control and breaks. A garbled byte is lost, and sets no flag. Unconfirmed: the
//! first, idle frame, and that settings take effect when changed while enabled.

mod settings;

use std::ops::Range;

use super::{PORT_BYTES, Port, lacks_pin};
use crate::Effect;
use crate::arm::stm32::modules::Module;
use crate::arm::stm32::signals::{HSI16_HZ, Mode, Output, Source};
use crate::arm::stm32::terminal::Terminal;
use crate::arm::system::{Reset, Schedule, System};
use crate::bits::bits_if;
use crate::board::serial::Format;
use crate::peripheral::{Lanes, Peripheral, Write};
use crate::time::{Clock, NEVER, Time};
use settings::*;

// Offsets from the base.
const CR1: u32 = 0x00;
const CR2: u32 = 0x04;
const CR3: u32 = 0x08;
const BRR: u32 = 0x0C;
const GTPR: u32 = 0x10;
const RTOR: u32 = 0x14;
const RQR: u32 = 0x18;
const ISR: u32 = 0x1C;
const ICR: u32 = 0x20;
const RDR: u32 = 0x24;
const TDR: u32 = 0x28;
// RQR
const SEND_BREAK: u32 = 1 << 1;
const DISCARD_RECEIVED: u32 = 1 << 3;
// ISR
const OVERRUN: u32 = 1 << 3;
const IDLE: u32 = 1 << 4;
const RECEIVED: u32 = 1 << 5;
const SENT: u32 = 1 << 6;
const EMPTY: u32 = 1 << 7;
const TIMED_OUT: u32 = 1 << 11;
const BUSY: u32 = 1 << 16;
const MATCHED: u32 = 1 << 17;
const WOKEN: u32 = 1 << 20;
const TRANSMITTER_READY: u32 = 1 << 21;
const RECEIVER_READY: u32 = 1 << 22;

const OF_RECEIVER: u32 = OVERRUN | IDLE | RECEIVED | TIMED_OUT | MATCHED | WOKEN;

pub struct Layout {
    pub(super) port: Port,
    /// By which it ends a stop mode.
    pub exti_line: u32,
    pub transmit: Terminal,
    pub receive: Terminal,
}

/// What is in the shift register.
#[derive(Clone, Copy)]
struct Frame {
    /// `None` for the idle frame with which the transmitter begins.
    byte: Option<u8>,
    format: Format,
    end: Time,
    /// The clock or the pin changed while it was under way.
    is_spoiled: bool,
}

pub struct Usart {
    layout: &'static Layout,
    is_wired: bool,
    settings: Settings,
    /// The bits of ISR that stay until they are cleared.
    flags: u32,
    received: u32,
    waiting: Option<u8>,
    owes_idle_frame: bool,
    frame: Option<Frame>,
    /// `None` while it is off or has no clock.
    format: Option<Format>,
    /// Whether the host's bytes reach the receiver.
    listens: bool,
    /// The last start bit that set WUF.
    woken_by: Time,
    /// IDLE and RTOF, each with the time at which a line that stays silent sets it.
    silences: [(u32, Time); 2],
}

impl Usart {
    pub fn new(layout: &'static Layout, is_wired: bool) -> Self {
        Self {
            layout,
            is_wired,
            settings: Settings::default(),
            flags: SENT,
            received: 0,
            waiting: None,
            owes_idle_frame: false,
            frame: None,
            format: None,
            listens: false,
            woken_by: NEVER,
            silences: [(IDLE, NEVER), (TIMED_OUT, NEVER)],
        }
    }

    fn module(&self) -> Module {
        self.layout.port.module
    }

    /// Those that it can send on, and listen on.
    fn pins(&self) -> (Terminal, Terminal) {
        let Layout { transmit, receive, .. } = *self.layout;
        if self.settings.cr2 & SWAPPED != 0 { (receive, transmit) } else { (transmit, receive) }
    }

    /// Whether it starts HSI16 for each frame, in whatever mode the chip is now.
    fn starts_its_clock(&self, system: &System) -> bool {
        let signals = &system.stm32;
        self.settings.is_on(WORKS_IN_STOP)
            && signals.kernel_source(self.module()) == Some(Source::Hsi16)
            && signals.gates.has(self.module())
            && signals.mode <= signals.deepest_mode(self.module())
    }

    fn is_receiving(&self, system: &System) -> bool {
        self.listens && system.board.line.next_start() <= system.now
    }

    fn status(&self, system: &System) -> u32 {
        let is_ready = |part| self.settings.is_on(part) && self.clock(system).is_some();
        self.flags
            | bits_if(self.waiting.is_none(), EMPTY)
            | bits_if(self.is_receiving(system), BUSY)
            | bits_if(is_ready(TRANSMITTER_ON), TRANSMITTER_READY)
            | bits_if(is_ready(RECEIVER_ON), RECEIVER_READY)
    }

    fn clock(&self, system: &System) -> Option<Clock> {
        let started = self.starts_its_clock(system).then(|| Clock::from_hz(HSI16_HZ));
        started.or(system.stm32.kernel_clock(self.module()))
    }

    /// The bits of ISR that ask for the interrupt.
    fn interrupting(&self, system: &System) -> u32 {
        let Settings { cr1, cr3, .. } = self.settings;
        let enabled = cr1 & (IDLE | RECEIVED | SENT | EMPTY)
            | bits_if(cr1 & RECEIVED != 0 || cr3 & ERROR_INTERRUPT != 0, OVERRUN)
            | bits_if(cr1 & TIMEOUT_INTERRUPT != 0, TIMED_OUT)
            | bits_if(cr1 & MATCH_INTERRUPT != 0, MATCHED)
            | bits_if(cr3 & WAKE_INTERRUPT != 0, WOKEN);
        if system.stm32.mode <= Mode::Sleep {
            return enabled;
        }
        let is_heard = system.stm32.exti_heard >> self.layout.exti_line & 1 != 0;
        bits_if(is_heard && self.settings.is_on(WORKS_IN_STOP), enabled & (RECEIVED | WOKEN))
    }

    fn shift_out(&mut self, start: Time) {
        let (None, Some(format)) = (self.frame, self.format) else { return };
        let byte = if std::mem::take(&mut self.owes_idle_frame) {
            None
        } else if self.settings.is_on(TRANSMITTER_ON) && self.waiting.is_some() {
            self.waiting.take().map(|byte| self.settings.with_polarity(byte))
        } else {
            return;
        };
        self.frame =
            Some(Frame { byte, format, end: start + format.frame_time(), is_spoiled: false });
    }

    fn deliver(&self, frame: Frame, system: &mut System) {
        let (Some(byte), name, (pins, _)) = (frame.byte, self.layout.port.name, self.pins()) else {
            return;
        };
        let warning = if pins.pin(system).is_none() {
            Some(format!("{name} lost a byte: {}", lacks_pin("TX", pins, system)))
        } else if frame.is_spoiled {
            Some(format!(
                "{name} lost a byte: its clock or its pin changed while the byte was being sent"
            ))
        } else if !self.is_wired {
            Some(format!("{name} sends, but the host listens to another UART"))
        } else {
            system.board.line.send_to_host(byte, frame.format)
        };
        warning.inspect(|warning| system.board.warn(warning));
    }

    fn take_in(&mut self, byte: u8, arrival: Time) {
        if self.flags & RECEIVED != 0 && self.settings.cr3 & OVERWRITES == 0 {
            self.flags |= OVERRUN;
        } else {
            self.received = self.settings.received_word(byte);
            self.flags |= RECEIVED
                | bits_if(self.settings.matches(byte), MATCHED)
                | bits_if(self.settings.waking() == Some(Waking::Byte), WOKEN);
        }
        let Some(format) = self.format else { return };
        let timeout = self.settings.timeout_bits().map(|bits| format.bit_time * Time::from(bits));
        self.silences = [
            (IDLE, arrival + format.frame_time()),
            (TIMED_OUT, timeout.map_or(NEVER, |timeout| arrival + timeout)),
        ];
    }

    fn receive(&mut self, system: &mut System) {
        let (line, now) = (&mut system.board.line, system.now);
        loop {
            let (start, arrival) = (line.next_start(), line.next_arrival());
            for (flag, due) in self.silences.iter_mut().filter(|(_, due)| *due <= now) {
                self.flags |= bits_if(*due <= start, *flag);
                *due = NEVER;
            }
            let wakes = self.listens && self.settings.waking() == Some(Waking::StartBit);
            if wakes && start <= now && start != self.woken_by {
                (self.flags, self.woken_by) = (self.flags | WOKEN, start);
            }
            if arrival > now {
                return;
            }
            if let Some(byte) = line.receive(arrival) {
                self.take_in(byte, arrival);
            }
        }
    }

    fn request_dma(&self, system: &mut System) {
        let (requests, cr3) = (&mut system.stm32.dma_requests, self.settings.cr3);
        let has_room = self.settings.is_on(TRANSMITTER_ON) && self.waiting.is_none();
        let has_byte = self.flags & RECEIVED != 0;
        requests.set(self.module(), Output::Transmit, cr3 & TRANSMITS_BY_DMA != 0 && has_room);
        requests.set(self.module(), Output::Receive, cr3 & RECEIVES_BY_DMA != 0 && has_byte);
    }

    fn set_control(&mut self, cr1: u32, system: &mut System) {
        let was_sending = self.settings.is_on(TRANSMITTER_ON);
        self.settings.cr1 = cr1;
        self.owes_idle_frame |= !was_sending;
        self.owes_idle_frame &= self.settings.is_on(TRANSMITTER_ON);
        if cr1 & ENABLED == 0 {
            self.abandon(system);
            let settings = std::mem::take(&mut self.settings);
            *self = Self { settings, ..Self::new(self.layout, self.is_wired) };
        }
    }

    fn abandon(&self, system: &mut System) {
        if self.frame.is_some_and(|frame| frame.byte.or(self.waiting).is_some()) {
            let name = self.layout.port.name;
            system
                .board
                .warn(&format!("{name} lost a byte: it was switched off. Wait for TC first"));
        }
    }

    fn schedule_receiver(&self, system: &System, schedule: &mut Schedule) {
        let (line, signals) = (&system.board.line, &system.stm32);
        let interrupts = self.interrupting(system) & OF_RECEIVER != 0;
        let uses_dma = self.settings.cr3 & RECEIVES_BY_DMA != 0
            && signals.dma_effect(self.module(), Output::Receive).is_some();
        let interrupt = system.effect_of(self.layout.port.interrupt);
        let effect = match (uses_dma, interrupts) {
            (true, _) => Effect::Progress,
            (false, true) => interrupt,
            (false, false) => Effect::Internal,
        };
        schedule.agenda.host_can_wake |= uses_dma;
        if interrupts && interrupt == Effect::Interrupt {
            schedule.agenda.listen_to_host();
        }
        let works_in_stop = self.settings.is_on(WORKS_IN_STOP);
        if uses_dma || interrupts {
            let wakes = works_in_stop && !uses_dma;
            let deepest = if wakes { signals.deepest_mode(self.module()) } else { Mode::Sleep };
            schedule.requests.sleep_no_deeper(deepest);
        }
        schedule.agenda.add(line.next_arrival(), effect);
        if works_in_stop && line.next_start() > system.now {
            schedule.agenda.add(line.next_start(), effect);
        }
        self.silences.iter().for_each(|&(_, due)| schedule.agenda.add(due, effect));
    }
}

impl Peripheral<System> for Usart {
    fn addresses(&self) -> Vec<Range<u32>> {
        std::iter::once(self.layout.port.base..self.layout.port.base + PORT_BYTES).collect()
    }

    fn waits_for_use(&self) -> bool {
        !self.is_wired
    }

    fn reset(&mut self, reset: Reset, system: &mut System) {
        if matches!(reset, Reset::Module | Reset::CoreOff) {
            self.abandon(system);
        }
        *self = Self::new(self.layout, self.is_wired);
    }

    fn advance(&mut self, system: &mut System) {
        while let Some(frame) = self.frame.take_if(|frame| frame.end <= system.now) {
            self.deliver(frame, system);
            self.shift_out(frame.end);
            self.flags |= bits_if(self.frame.is_none() && self.waiting.is_none(), SENT);
            system.board.attention = true;
        }
        if self.is_wired {
            self.receive(system);
        }
    }

    fn drive(&mut self, system: &mut System) {
        let clock = self.settings.is_on(ENABLED).then(|| self.clock(system)).flatten();
        let is_low_power = self.module() == Module::Lpuart1;
        let format = clock.and_then(|clock| self.settings.format(clock, is_low_power));
        self.format = format;
        self.shift_out(system.now);
        let (transmit, receive) = self.pins();
        let sends_on = transmit.pin(system).filter(|_| self.settings.is_on(TRANSMITTER_ON));
        for &pin in self.layout.transmit.0.iter().chain(self.layout.receive.0) {
            // The line rests high.
            system.stm32.drive_pin(pin, (sends_on == Some(pin)).then_some(true));
        }
        if let Some(frame) = &mut self.frame {
            frame.is_spoiled |= !format.is_some_and(|format| frame.format.is_close_to(format))
                || transmit.pin(system).is_none();
        }
        if self.is_wired {
            let is_open = self.settings.is_on(RECEIVER_ON) && receive.pin(system).is_some();
            self.listens = is_open && format.is_some();
            system.board.line.set_receiver(format.filter(|_| is_open), system.now);
        }
        let is_at_work = self.frame.is_some() || self.is_receiving(system);
        let needs_clock = is_at_work || self.settings.cr3 & KEEPS_CLOCK != 0;
        let asks = needs_clock && self.starts_its_clock(system);
        system.stm32.hsi16_requests.set(self.module(), asks);
        self.request_dma(system);
    }

    fn schedule(&self, system: &System, schedule: &mut Schedule) {
        let flags = self.flags | bits_if(self.waiting.is_none(), EMPTY);
        let is_asking = flags & self.interrupting(system) != 0;
        schedule.requests.interrupt(self.layout.port.interrupt, is_asking);
        if let Some(frame) = self.frame {
            schedule.agenda.add(frame.end, Effect::Progress);
            schedule.requests.sleep_no_deeper(Mode::Sleep);
        }
        if self.listens {
            self.schedule_receiver(system, schedule);
        }
    }

    fn peek(&self, address: u32, system: &System) -> u32 {
        match address - self.layout.port.base {
            CR1 => self.settings.cr1,
            CR2 => self.settings.cr2,
            CR3 => self.settings.cr3,
            BRR => self.settings.brr,
            GTPR => self.settings.gtpr,
            RTOR => self.settings.rtor,
            ISR => self.status(system),
            RDR => self.received,
            _ => 0,
        }
    }

    fn read(&mut self, address: u32, _: Lanes<u32>, system: &mut System) -> u32 {
        if address == self.layout.port.base + RDR {
            self.flags &= !RECEIVED;
            self.request_dma(system);
            system.board.attention = true;
        }
        self.peek(address, system)
    }

    fn write(&mut self, address: u32, write: Write<u32>, system: &mut System) {
        let (name, value) = (self.layout.port.name, write.merge(self.peek(address, system)));
        match address - self.layout.port.base {
            CR1 => self.set_control(value, system),
            CR2 => self.settings.cr2 = value,
            CR3 => self.settings.cr3 = value,
            BRR if self.module() == Module::Lpuart1 => self.settings.brr = value & 0xF_FFFF,
            BRR => self.settings.brr = value & 0xFFFF,
            GTPR => self.settings.gtpr = value & 0xFFFF,
            RTOR => self.settings.rtor = value,
            RQR if value & SEND_BREAK != 0 => system.board.use_unmodelled(name, "sending a break"),
            RQR if value & DISCARD_RECEIVED != 0 => self.flags &= !RECEIVED,
            ICR => self.flags &= !value | RECEIVED,
            TDR if self.settings.is_on(ENABLED) => {
                if self.waiting.replace(value as u8).is_some() {
                    system.board.warn(&format!("{name} lost a byte: TDR was written before TXE"));
                }
                self.flags &= !SENT;
                if self.format.is_none() {
                    let cause = "its kernel clock is off, or BRR is too small";
                    system.board.warn(&format!("{name} cannot send: {cause}"));
                }
            }
            _ => {}
        }
        if self.settings.is_on(ENABLED) {
            self.settings.unmodelled().for_each(|what| system.board.use_unmodelled(name, what));
        }
        self.request_dma(system);
    }
}
