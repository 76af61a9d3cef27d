//! What differs between the STM32L476's timers.
//!
//! Addresses, interrupts and features are from ST's header, and pins from the crate stm32-metapac,
//! which has them from ST's database. Unconfirmed: which timer is behind each internal trigger.

use crate::arm::stm32::modules::Module::{self, *};
use crate::arm::stm32::terminal::{Terminal, terminal};

#[derive(Clone, Copy, PartialEq)]
pub enum Design {
    /// It counts up, and has no channels.
    Basic,
    /// It counts either way.
    General,
    /// The same, with 32 bits.
    Wide,
    /// It counts up, and has a repetition counter and a main output enable.
    Small,
    /// It has those too, and counts either way.
    Advanced,
}

pub struct Layout {
    pub module: Module,
    pub name: &'static str,
    pub design: Design,
    pub base: u32,
    /// For the update, the channels, the trigger and commutation, and the break.
    pub interrupts: [u16; 4],
    /// The timers behind ITR0 to ITR3. Without them it has no slave modes.
    pub masters: &'static [Module],
    pub channels: &'static [Terminal],
    pub complements: &'static [Terminal],
    pub external: Terminal,
}

impl Layout {
    pub fn counts_down(&self) -> bool {
        matches!(self.design, Design::General | Design::Wide | Design::Advanced)
    }

    pub fn has_break(&self) -> bool {
        matches!(self.design, Design::Small | Design::Advanced)
    }
}

pub const TIMERS: usize = 11;

pub fn place_of(module: Module) -> usize {
    LAYOUTS.iter().position(|layout| layout.module == module).expect("it is a timer")
}

pub static LAYOUTS: [Layout; TIMERS] = [
    Layout {
        module: Tim1,
        name: "TIM1",
        design: Design::Advanced,
        base: 0x4001_2C00,
        interrupts: [25, 27, 26, 24],
        masters: &[Tim15, Tim2, Tim3, Tim4],
        channels: &[
            terminal!(A 8 1, E 9 1),
            terminal!(A 9 1, E 11 1),
            terminal!(A 10 1, E 13 1),
            terminal!(A 11 1, E 14 1),
        ],
        complements: &[
            terminal!(A 7 1, B 13 1, E 8 1),
            terminal!(B 0 1, B 14 1, E 10 1),
            terminal!(B 1 1, B 15 1, E 12 1),
        ],
        external: terminal!(A 12 1, E 7 1),
    },
    Layout {
        module: Tim2,
        name: "TIM2",
        design: Design::Wide,
        base: 0x4000_0000,
        interrupts: [28; 4],
        masters: &[Tim1, Tim8, Tim3, Tim4],
        channels: &[
            terminal!(A 0 1, A 5 1, A 15 1),
            terminal!(A 1 1, B 3 1),
            terminal!(A 2 1, B 10 1),
            terminal!(A 3 1, B 11 1),
        ],
        complements: &[],
        external: terminal!(A 0 14, A 5 2, A 15 2),
    },
    Layout {
        module: Tim3,
        name: "TIM3",
        design: Design::General,
        base: 0x4000_0400,
        interrupts: [29; 4],
        masters: &[Tim1, Tim2, Tim15, Tim4],
        channels: &[
            terminal!(A 6 2, B 4 2, C 6 2, E 3 2),
            terminal!(A 7 2, B 5 2, C 7 2, E 4 2),
            terminal!(B 0 2, C 8 2, E 5 2),
            terminal!(B 1 2, C 9 2, E 6 2),
        ],
        complements: &[],
        external: terminal!(D 2 2, E 2 2),
    },
    Layout {
        module: Tim4,
        name: "TIM4",
        design: Design::General,
        base: 0x4000_0800,
        interrupts: [30; 4],
        masters: &[Tim1, Tim2, Tim3, Tim8],
        channels: &[
            terminal!(B 6 2, D 12 2),
            terminal!(B 7 2, D 13 2),
            terminal!(B 8 2, D 14 2),
            terminal!(B 9 2, D 15 2),
        ],
        complements: &[],
        external: terminal!(E 0 2),
    },
    Layout {
        module: Tim5,
        name: "TIM5",
        design: Design::Wide,
        base: 0x4000_0C00,
        interrupts: [50; 4],
        masters: &[Tim2, Tim3, Tim4, Tim8],
        channels: &[
            terminal!(A 0 2, F 6 2),
            terminal!(A 1 2, F 7 2),
            terminal!(A 2 2, F 8 2),
            terminal!(A 3 2, F 9 2),
        ],
        complements: &[],
        external: terminal!(F 6 1),
    },
    Layout {
        module: Tim6,
        name: "TIM6",
        design: Design::Basic,
        base: 0x4000_1000,
        interrupts: [54; 4],
        masters: &[],
        channels: &[],
        complements: &[],
        external: terminal!(),
    },
    Layout {
        module: Tim7,
        name: "TIM7",
        design: Design::Basic,
        base: 0x4000_1400,
        interrupts: [55; 4],
        masters: &[],
        channels: &[],
        complements: &[],
        external: terminal!(),
    },
    Layout {
        module: Tim8,
        name: "TIM8",
        design: Design::Advanced,
        base: 0x4001_3400,
        interrupts: [44, 46, 45, 43],
        masters: &[Tim1, Tim2, Tim4, Tim5],
        channels: &[terminal!(C 6 3), terminal!(C 7 3), terminal!(C 8 3), terminal!(C 9 3)],
        complements: &[terminal!(A 5 3, A 7 3), terminal!(B 0 3, B 14 3), terminal!(B 1 3, B 15 3)],
        external: terminal!(A 0 3),
    },
    Layout {
        module: Tim15,
        name: "TIM15",
        design: Design::Small,
        base: 0x4001_4000,
        interrupts: [24; 4],
        masters: &[Tim1, Tim3, Tim16, Tim17],
        channels: &[
            terminal!(A 2 14, B 14 14, F 9 14, G 10 14),
            terminal!(A 3 14, B 15 14, F 10 14, G 11 14),
        ],
        complements: &[terminal!(A 1 14, B 13 14, G 9 14)],
        external: terminal!(),
    },
    Layout {
        module: Tim16,
        name: "TIM16",
        design: Design::Small,
        base: 0x4001_4400,
        interrupts: [25; 4],
        masters: &[],
        channels: &[terminal!(A 6 14, B 8 14, E 0 14)],
        complements: &[terminal!(B 6 14)],
        external: terminal!(),
    },
    Layout {
        module: Tim17,
        name: "TIM17",
        design: Design::Small,
        base: 0x4001_4800,
        interrupts: [26; 4],
        masters: &[],
        channels: &[terminal!(A 7 14, B 9 14, E 1 14)],
        complements: &[terminal!(B 7 14)],
        external: terminal!(),
    },
];
