//! What can be on, and so draws current. It is kept as bits, since it seldom changes.
//!
//! - `watchdog` is on while enabled, and `watch_timer` while a timer counts its crystal.
//! - `adc`, `comparator` and `brown_out` are on until the program stops them. The last two start so.
//! - The timers, `spi`, `i2c` and `eeprom_write` are on while they work.
//! - On the ATmega328P, each `*_clock` is on while neither PRR nor sleep stops it.
//! - `oscillator_start` is the crystal's start-up after power-down or power-save.
//! - `oscillator_kept` is timer 2 counting the main clock in power-save. The start-up that follows is
//!   unconfirmed.

use crate::board::activity::States;

#[derive(Clone, Copy)]
pub enum Module {
    Adc,
    AdcClock,
    BrownOut,
    Comparator,
    EepromWrite,
    I2c,
    OscillatorKept,
    OscillatorStart,
    Spi,
    SpiClock,
    Timer0,
    Timer0Clock,
    Timer1,
    Timer1Clock,
    Timer2,
    Timer2Clock,
    Timer3,
    TwiClock,
    Uart,
    UsartClock,
    WatchTimer,
    Watchdog,
}

/// In the order of `Module`.
const NAMES: [&str; Module::Watchdog as usize + 1] = [
    "adc",
    "adc_clock",
    "brown_out",
    "comparator",
    "eeprom_write",
    "i2c",
    "oscillator_kept",
    "oscillator_start",
    "spi",
    "spi_clock",
    "timer0",
    "timer0_clock",
    "timer1",
    "timer1_clock",
    "timer2",
    "timer2_clock",
    "timer3",
    "twi_clock",
    "uart",
    "usart_clock",
    "watch_timer",
    "watchdog",
];

#[derive(Clone, Copy, Default, PartialEq)]
pub struct Modules(u32);

impl Modules {
    #[inline]
    pub fn insert(&mut self, module: Module) {
        self.0 |= 1 << module as u32;
    }

    #[inline]
    pub fn has(self, module: Module) -> bool {
        self.0 >> module as u32 & 1 != 0
    }

    pub fn add_names_to(self, states: &mut States) {
        for (bit, name) in NAMES.into_iter().enumerate() {
            if self.0 >> bit & 1 != 0 {
                states.insert(name);
            }
        }
    }
}
