//! The pins of a module's signal, and what is read and put out on them.

use crate::Effect;
use crate::arm::system::{Schedule, System};
use crate::board::pins::Pin;
use crate::peripheral::Bus;

/// The pins to which GPIO can connect one of a module's signals.
#[derive(Clone, Copy)]
pub struct Terminal(pub &'static [Pin]);

/// A terminal from its pins, each as port, number and alternate function.
macro_rules! terminal {
    ($($port:ident $bit:literal $function:literal),*) => {
        $crate::arm::stm32::terminal::Terminal(const { &[$(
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

    /// The first of its pins that GPIO gives to it.
    pub fn pin(self, system: &System) -> Option<Pin> {
        self.connected(system).next()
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
