//! What the timers, the RTC and the watchdogs share: counting ticks, and the pins of a signal.

use crate::Effect;
use crate::arm::system::{Schedule, System};
use crate::board::pins::Pin;
use crate::peripheral::Bus;
use crate::time::{Clock, Time};

/// Gives out the ticks that have fallen since it was last asked.
#[derive(Clone, Copy, Default)]
pub struct Stopwatch(Option<Time>);

impl Stopwatch {
    /// The time since the last call. The first call starts the watch.
    pub fn lap(&mut self, now: Time) -> Lap {
        Lap { start: self.0.replace(now).unwrap_or(now), end: now }
    }
}

#[derive(Clone, Copy)]
pub struct Lap {
    start: Time,
    end: Time,
}

impl Lap {
    pub fn ticks(self, clock: Option<Clock>) -> u128 {
        clock
            .filter(|_| self.start != self.end)
            .map_or(0, |c| c.ticks_between(self.start, self.end))
    }
}

/// Counts down, and starts again from a period. It holds the ticks until it next runs out.
#[derive(Clone, Copy, Default)]
pub struct Divider(pub u128);

impl Divider {
    /// Returns how often it ran out.
    pub fn count(&mut self, ticks: u128, period: u128) -> u128 {
        if ticks < self.0 || ticks == 0 {
            self.0 -= ticks;
            return 0;
        }
        let beyond = ticks - self.0;
        self.0 = period - beyond % period;
        1 + beyond / period
    }

    /// The ticks until it has run out this often.
    pub fn ticks_for(self, times: u128, period: u128) -> u128 {
        self.0 + (times - 1) * period
    }
}

/// The ticks that a write still needs to reach a slower clock's side of a module.
#[derive(Clone, Copy, Default)]
pub struct Crossing(pub u128);

impl Crossing {
    /// Returns whether it has just arrived.
    pub fn count(&mut self, ticks: u128) -> bool {
        let arrives = (1..=ticks).contains(&self.0);
        self.0 = self.0.saturating_sub(ticks);
        arrives
    }

    pub fn is_over(self) -> bool {
        self.0 == 0
    }
}

/// The pins to which GPIO can connect one of a timer's signals.
#[derive(Clone, Copy)]
pub struct Terminal(pub &'static [Pin]);

/// A terminal from its pins, each as port, number and alternate function.
macro_rules! terminal {
    ($($port:ident $bit:literal $function:literal),*) => {
        $crate::arm::stm32::counting::Terminal(const { &[$(
            $crate::board::pins::Pin::new((stringify!($port).as_bytes()[0] - b'A') as usize, $bit)
                .with_function($function)
        ),*] })
    };
}
pub(super) use terminal;

impl Terminal {
    fn connected(self, system: &System) -> impl Iterator<Item = Pin> {
        self.0.iter().copied().filter(|&pin| system.stm32.has_function(pin))
    }

    pub fn is_high(self, system: &System) -> bool {
        self.connected(system).any(|pin| system.board.pins.is_high(pin))
    }

    /// `None` leaves its pins floating.
    pub fn drive(self, level: Option<bool>, system: &mut System) {
        self.0.iter().for_each(|&pin| system.stm32.drive_pin(pin, level));
    }

    /// Say that a waveform is put out here. Returns whether anything needs each of its edges.
    pub fn carry_waveform(self, system: &System, schedule: &mut Schedule) -> bool {
        let mut is_watched = false;
        for pin in self.connected(system) {
            schedule.agenda.keep_going();
            is_watched |= system.board.pins.needs_clock_edges(pin);
        }
        is_watched
    }

    /// What an edge put out here would do.
    pub fn effect(self, system: &System) -> Effect {
        let is_heard = |pin: Pin| system.stm32.exti_heard >> pin.bit & 1 != 0;
        if self.connected(system).any(is_heard) { Effect::Interrupt } else { Effect::Internal }
    }
}

impl System {
    /// Bring a port's waveforms up to date, for those that nothing watches rest between events.
    pub fn refresh_waveforms(&mut self, port: usize) {
        const TIMER_FUNCTIONS: [usize; 4] = [1, 2, 3, 14];
        let driven = TIMER_FUNCTIONS.map(|function| self.stm32.outputs[port][function].driven);
        if driven.iter().any(|pins| pins & self.stm32.ports[port].alternates != 0) {
            self.advance();
            self.drive_port(port);
        }
    }
}
