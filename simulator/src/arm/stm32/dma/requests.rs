//! Which modules' requests each DMA channel can choose, and what those modules may ask about it.

use crate::Effect;
use crate::arm::stm32::modules::Module::{self, *};
use crate::arm::stm32::signals::Output::{self, *};
use crate::arm::stm32::signals::Signals;

pub const CHANNELS: usize = 7;

/// A value of the channel's field in CSELR, and a request that it lets through.
type Choice = (u32, Module, Output);

/// Requests of modules that are not modelled never come, and are left out.
#[rustfmt::skip]
const CHOICES: [[&[Choice]; CHANNELS]; 2] = [
    [
        &[(0, Adc, Channel1), (4, Tim2, Channel3), (5, Tim17, Channel1), (5, Tim17, Update),
          (6, Tim4, Channel1)],
        &[(0, Adc, Channel2), (1, Spi1, Receive), (2, Usart3, Transmit), (3, I2c3, Transmit),
          (4, Tim2, Update), (5, Tim3, Channel3), (7, Tim1, Channel1)],
        &[(0, Adc, Channel3), (1, Spi1, Transmit), (2, Usart3, Receive), (3, I2c3, Receive),
          (4, Tim16, Channel1), (4, Tim16, Update), (5, Tim3, Channel4), (5, Tim3, Update),
          (6, Tim6, Update), (7, Tim1, Channel2)],
        &[(1, Spi2, Receive), (2, Usart1, Transmit), (3, I2c2, Transmit), (5, Tim7, Update),
          (6, Tim4, Channel2), (7, Tim1, Channel4), (7, Tim1, Trigger)],
        &[(1, Spi2, Transmit), (2, Usart1, Receive), (3, I2c2, Receive), (4, Tim2, Channel1),
          (6, Tim4, Channel3), (7, Tim15, Channel1), (7, Tim15, Update), (7, Tim15, Trigger)],
        &[(2, Usart2, Receive), (3, I2c1, Transmit), (4, Tim16, Channel1), (4, Tim16, Update),
          (5, Tim3, Channel1), (5, Tim3, Trigger), (7, Tim1, Update)],
        &[(2, Usart2, Transmit), (3, I2c1, Receive), (4, Tim2, Channel2), (4, Tim2, Channel4),
          (5, Tim17, Channel1), (5, Tim17, Update), (6, Tim4, Update), (7, Tim1, Channel3)],
    ],
    [
        &[(2, Uart5, Transmit), (3, Spi3, Receive), (5, Tim5, Channel4), (5, Tim5, Trigger),
          (7, Tim8, Channel3), (7, Tim8, Update)],
        &[(2, Uart5, Receive), (3, Spi3, Transmit), (5, Tim5, Channel3), (5, Tim5, Update),
          (7, Tim8, Channel4), (7, Tim8, Trigger)],
        &[(0, Adc, Channel1), (2, Uart4, Transmit), (4, Spi1, Receive)],
        &[(0, Adc, Channel2), (3, Tim6, Update), (4, Spi1, Transmit), (5, Tim5, Channel2)],
        &[(0, Adc, Channel3), (2, Uart4, Receive), (3, Tim7, Update), (5, Tim5, Channel1)],
        &[(2, Usart1, Transmit), (4, Lpuart1, Transmit), (5, I2c1, Receive), (7, Tim8, Channel1)],
        &[(2, Usart1, Receive), (4, Lpuart1, Receive), (5, I2c1, Transmit), (7, Tim8, Channel2)],
    ],
];

/// What a channel listens to.
#[derive(Clone, Copy)]
pub struct Selection {
    choices: &'static [Choice],
    chosen: u32,
}

impl Selection {
    pub fn new(controller: usize, channel: usize, cselr: u32) -> Self {
        Self { choices: CHOICES[controller][channel], chosen: cselr >> (4 * channel) & 0xF }
    }

    pub fn requests(self) -> impl Iterator<Item = (Module, Output)> {
        let chosen = self.choices.iter().filter(move |choice| choice.0 == self.chosen);
        chosen.map(|&(_, module, output)| (module, output))
    }
}

/// A channel that has its clock and has transfers left to make.
#[derive(Clone, Copy)]
pub struct Listener {
    pub selection: Selection,
    /// What its transfers lead to.
    pub effect: Effect,
    pub is_at_last: bool,
}

impl Signals {
    fn dma_listener(&self, module: Module, output: Output) -> Option<&Listener> {
        let mut listeners = self.dma_listeners.iter().flatten().flatten();
        listeners.find(|listener| listener.selection.requests().any(|it| it == (module, output)))
    }

    /// What a coming request would lead to. `None` if no channel would serve it.
    pub fn dma_effect(&self, module: Module, output: Output) -> Option<Effect> {
        self.dma_listener(module, output).map(|listener| listener.effect)
    }

    /// Whether the transfer that serves this request, now or next, is its channel's last.
    pub fn is_last_dma_transfer(&self, module: Module, output: Output) -> bool {
        self.dma_listener(module, output).is_some_and(|listener| listener.is_at_last)
    }
}
