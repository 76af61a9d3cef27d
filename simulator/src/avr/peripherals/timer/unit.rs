//! One timer: its clock, its registers and its inputs. It is brought up to date only when it is
//! accessed, or when something that is awaited falls due.

use super::counter::{CAPTURE, Counter, EDGE, Top};
use super::layout::{Register, TimerLayout};
use crate::Effect;
use crate::avr::clocks::Domain;
use crate::avr::modules::Module;
use crate::avr::system::{Schedule, System};
use crate::time::{NEVER, Ticks, Time};

// TCCRnB
const NOISE_CANCELLER: u8 = 0x80;
const CAPTURES_RISING: u8 = 0x40;

const NOISE_CANCELLER_CYCLES: u64 = 4;
/// A write reaches an asynchronous timer on the second edge of its crystal.
const CROSSING_TICKS: u64 = 2;
const SLEPT_TOO_SOON: &str = "the chip sleeps before a write has reached the asynchronous timer, \
    so a real one may never wake. Wait for the busy flags in ASSR";
const PINS_TAKEN: &str = "the timer's watch crystal needs the pins of the main crystal, which the \
    fuses choose. Give the image fuses that choose the internal oscillator";

/// A write on its way to an asynchronous timer.
#[derive(Clone, Copy)]
struct Crossing {
    address: u16,
    register: Register,
    value: u8,
    due: u64,
}

#[derive(Clone)]
pub struct Timer {
    pub layout: &'static TimerLayout,
    pub counter: Counter,
    pub flags: u8,
    pub enabled: u8,
    /// The event whose flag starts the ADC.
    adc_trigger: u8,
    controls: [u8; 3],
    /// The upper byte of a 16-bit access.
    pub latch: u8,
    /// Of the clock before the prescaler.
    ticks: Ticks,
    counted_until: u64,
    /// The tick of the prescaler's last reset. `None` while it is held there.
    prescaler_start: Option<u64>,
    domain: Domain,
    /// Oldest first.
    crossings: Vec<Crossing>,
    /// The count before the I/O clock stopped, and the crystal's tick in which that ran again.
    stale_count: Option<(u16, Option<u64>)>,
    clock_level: bool,
    capture_level: bool,
    capture_due: Option<u64>,
    /// Whether something would notice the moment of an output's edge.
    is_watched: bool,
    /// Whether an output has edges to come.
    is_waving: bool,
    due: Option<u64>,
}

impl Timer {
    /// The prescaler has been running for `cycles`.
    pub fn new(layout: &'static TimerLayout, cycles: u64) -> Self {
        let most = if layout.is_wide() { 0xFFFF } else { 0xFF };
        Self {
            layout,
            counter: Counter::new(most, layout.channels.len()),
            flags: 0,
            enabled: 0,
            adc_trigger: 0,
            controls: [0; 3],
            latch: 0,
            ticks: Ticks::starting_at(cycles),
            counted_until: cycles,
            prescaler_start: Some(0),
            domain: Domain::Io,
            crossings: Vec::new(),
            stale_count: None,
            clock_level: false,
            capture_level: false,
            capture_due: None,
            is_watched: false,
            is_waving: false,
            due: None,
        }
    }

    #[inline]
    pub fn due_time(&self) -> Time {
        self.due.map_or(NEVER, |tick| self.ticks.time_of(tick))
    }

    /// The divider and the tick from which it counts, while the prescaler clocks the counter.
    fn prescaler(&self) -> Option<(u64, u64)> {
        let select = self.layout.clock_select(self.controls);
        match *self.layout.dividers.get(select.checked_sub(1)?)? {
            1 => Some((1, 0)),
            divider => Some((divider, self.prescaler_start?)),
        }
    }

    /// The level at which an edge of the clock pin ends, while that clocks the counter.
    fn counted_edge(&self) -> Option<bool> {
        let select = self.layout.clock_select(self.controls);
        (select > self.layout.dividers.len()).then_some(select == 7)
    }

    fn count_until(&mut self, tick: u64) {
        if tick <= self.counted_until {
            return;
        }
        if let Some((divider, start)) = self.prescaler() {
            let steps = (tick - start) / divider - (self.counted_until - start) / divider;
            self.flags |= self.counter.run(steps) & !EDGE;
        }
        self.counted_until = tick;
    }

    pub fn catch_up(&mut self, time: Time) {
        let tick = self.ticks.at(time);
        while self.crossings.first().is_some_and(|first| first.due <= tick) {
            let Crossing { register, value, due, .. } = self.crossings.remove(0);
            self.count_until(due);
            self.apply(register, value);
        }
        if let Some(due) = self.capture_due.take_if(|due| *due <= tick) {
            self.count_until(due);
            self.capture();
        }
        self.count_until(tick);
        if self.due.is_some_and(|due| due <= tick) {
            self.plan();
        }
    }

    /// Find the next tick that matters. Every change to a timer that has caught up ends with this.
    pub fn plan(&mut self) {
        let tick_of = |events: u8| {
            let (divider, start) = self.prescaler().filter(|_| events != 0)?;
            let steps = self.counter.steps_until(events)?;
            Some(start + ((self.counted_until - start) / divider + steps) * divider)
        };
        let edge = tick_of(if self.counter.has_outputs() { EDGE } else { 0 });
        let coming = [
            tick_of((self.enabled | self.adc_trigger) & !self.flags),
            edge.filter(|_| self.is_watched),
            self.crossings.first().map(|crossing| crossing.due),
            self.capture_due,
        ];
        (self.due, self.is_waving) = (coming.into_iter().flatten().min(), edge.is_some());
    }

    fn capture(&mut self) {
        self.counter.capture = self.counter.count;
        self.flags |= CAPTURE;
    }

    /// Reset the prescaler and perhaps hold it so, or let go of it.
    pub fn control_prescaler(&mut self, resets: bool, holds: bool) {
        if resets || self.prescaler_start.is_none() {
            self.prescaler_start = (!(resets && holds)).then_some(self.counted_until);
        }
    }

    /// The whole value of a register, or the latch for an upper byte.
    pub fn value(&self, address: u16, register: Register) -> u16 {
        let crossing = |address| self.crossings.iter().find(|own| own.address == address);
        match (register, crossing(address)) {
            (Register::Count, _) => match self.stale_count {
                Some((count, Some(tick))) if tick == self.counted_until => count,
                _ => self.counter.count,
            },
            (_, Some(crossing)) => crossing.value.into(),
            (Register::Control(index), _) => self.controls[index].into(),
            (Register::Compare(channel), _) => self.counter.buffers[channel],
            (Register::Capture, _) => self.counter.capture,
            (Register::Upper, _) => self.latch.into(),
            (Register::Status, _) => self.layout.asynchronous.as_ref().map_or(0, |own| {
                let busy = own.busy.iter().zip(0..).filter(|(at, _)| crossing(**at).is_some());
                let select = if self.domain == Domain::Crystal { own.select } else { 0 };
                busy.fold(select.into(), |status, (_, bit)| status | 1 << bit)
            }),
        }
    }

    /// Whether this write can do no more than move the timer's next event.
    pub fn takes_quietly(&self, register: Register, value: u8) -> bool {
        match register {
            _ if self.domain == Domain::Crystal => false,
            Register::Upper | Register::Compare(_) => true,
            Register::Control(index) => self.controls[index] == value,
            _ => false,
        }
    }

    pub fn write(&mut self, address: u16, register: Register, value: u8) {
        if self.domain == Domain::Crystal && !matches!(register, Register::Status) {
            self.crossings.retain(|crossing| crossing.address != address);
            let due = self.counted_until + CROSSING_TICKS;
            self.crossings.push(Crossing { address, register, value, due });
        } else {
            self.apply(register, value);
        }
    }

    fn apply(&mut self, register: Register, value: u8) {
        let whole = u16::from_le_bytes([value, if self.layout.is_wide() { self.latch } else { 0 }]);
        match register {
            Register::Control(index) => {
                let force_bits = self.layout.force_bits(index);
                self.controls[index] = value & !force_bits;
                let (waveform, top, actions) = self.layout.mode(self.controls);
                self.counter.set_mode(waveform, top, actions);
                for channel in (0..3).filter(|channel| value & force_bits & 0x80 >> channel != 0) {
                    self.counter.force_match(channel);
                }
            }
            Register::Count => self.counter.set_count(whole),
            Register::Compare(channel) => self.counter.set_compare(channel, whole),
            Register::Capture if self.counter.top == Top::Capture => self.counter.capture = whole,
            Register::Capture => {}
            Register::Upper => self.latch = value,
            Register::Status => {
                let select = self.layout.asynchronous.as_ref().map_or(0, |own| own.select);
                self.domain = if value & select != 0 { Domain::Crystal } else { Domain::Io };
            }
        }
    }

    /// Follow the clock and the input pins. Returns whether the outputs may have changed.
    pub fn follow(&mut self, system: &mut System) -> bool {
        let kept = self.keeps_main_clock(system).then_some(system.clock);
        self.ticks.follow(system.module_clock(self.domain, self.layout.gate).or(kept), system.now);
        if self.domain == Domain::Crystal {
            if system.configuration.takes_watch_crystal_pins {
                system.board.warn(PINS_TAKEN);
            }
            self.follow_sleep(system);
        }
        self.follow_capture_input(system);
        let is_counted = self.follow_clock_pin(system);
        self.drive_adc_trigger(system);
        let is_watched = self.counter.has_outputs()
            && self.layout.channels.iter().any(|channel| system.is_watched(channel.pin));
        if is_watched == self.is_watched {
            return is_counted;
        }
        self.catch_up(system.now);
        self.is_watched = is_watched;
        self.plan();
        true
    }

    fn keeps_main_clock(&self, system: &System) -> bool {
        system.running == Domain::Crystal
            && self.domain == Domain::Io
            && self.layout.asynchronous.as_ref().is_some_and(|own| own.keeps_main_clock)
            && self.layout.clock_select(self.controls) != 0
            && !system.is_gated(self.layout.gate)
    }

    fn drive_adc_trigger(&mut self, system: &mut System) {
        let source = system
            .adc_trigger
            .and_then(|vector| self.layout.interrupts().find(|(_, own)| own.vector == vector));
        let event = source.map_or(0, |(event, _)| event);
        if event != self.adc_trigger {
            self.catch_up(system.now);
            self.adc_trigger = event;
            self.plan();
        }
        if event != 0 {
            system.adc_trigger_level = self.flags & event != 0;
        }
    }

    /// The CPU reads the count through a register that only the I/O clock refreshes.
    fn follow_sleep(&mut self, system: &mut System) {
        match (system.runs(Domain::Io), self.stale_count) {
            (false, None | Some((_, Some(_)))) => {
                self.catch_up(system.now);
                self.stale_count = Some((self.counter.count, None));
                if !self.crossings.is_empty() && self.enabled != 0 {
                    system.board.warn(SLEPT_TOO_SOON);
                }
            }
            (true, Some((count, None))) => {
                self.stale_count = Some((count, Some(self.ticks.at(system.now))));
            }
            _ => {}
        }
    }

    fn follow_capture_input(&mut self, system: &System) {
        let Some(capture) = &self.layout.capture else { return };
        let comparator = system.comparator_capture.filter(|_| capture.has_comparator);
        let level = comparator.unwrap_or_else(|| system.board.pins.is_high(capture.pin));
        if level == std::mem::replace(&mut self.capture_level, level) || !self.ticks.runs() {
            return;
        }
        self.catch_up(system.now);
        self.capture_due = None;
        if level == (self.controls[1] & CAPTURES_RISING != 0) && self.counter.top != Top::Capture {
            if self.controls[1] & NOISE_CANCELLER != 0 {
                self.capture_due = Some(self.counted_until + NOISE_CANCELLER_CYCLES);
            } else {
                self.capture();
            }
        }
        self.plan();
    }

    /// Returns whether the pin has clocked the counter.
    fn follow_clock_pin(&mut self, system: &System) -> bool {
        let Some(pin) = self.layout.clock_pin else { return false };
        let level = system.board.pins.is_high(pin);
        let is_edge = level != std::mem::replace(&mut self.clock_level, level);
        let counts = is_edge && self.counted_edge() == Some(level) && self.ticks.runs();
        if counts {
            self.flags |= self.counter.run(1) & !EDGE;
        }
        counts
    }

    pub fn schedule(&self, system: &System, schedule: &mut Schedule) {
        if !self.ticks.runs() {
            return;
        }
        if self.layout.clock_select(self.controls) != 0 {
            let is_asynchronous = self.domain == Domain::Crystal;
            schedule.turn_on(if is_asynchronous { Module::WatchTimer } else { self.layout.module });
        }
        if self.keeps_main_clock(system) {
            schedule.turn_on(Module::OscillatorKept);
        }
        if self.flags & self.enabled != 0 {
            for (event, interrupt) in self.layout.interrupts() {
                schedule.interrupt_if(self.flags & self.enabled & event != 0, interrupt.vector);
            }
        }
        let awaited = self.enabled | self.adc_trigger;
        if awaited & CAPTURE != 0 || (awaited != 0 && self.counted_edge().is_some()) {
            schedule.agenda.listen_to_host();
        }
        let effect = if self.crossings.is_empty() { Effect::Interrupt } else { Effect::Progress };
        schedule.agenda.add(self.due_time(), effect);
        let drives = |(channel, own): (usize, &super::Channel)| {
            self.counter.output(channel).is_some() && system.is_output(own.pin)
        };
        if self.is_waving && self.layout.channels.iter().enumerate().any(drives) {
            schedule.agenda.keep_going();
        }
    }
}
