//! The chips that can be simulated, by name.

use crate::avr::attached::Attachment;
use crate::{Core, Reuse, arm, avr, msp430};

/// Bytes of a firmware image, and the address at which they lie.
pub type Segment = (u32, Vec<u8>);

type Builder = fn(&Options) -> Result<Box<dyn Core>, String>;

const MODELS: &[(&str, Builder)] = &[
    ("msp430f2132", |options| msp430::build(&msp430::f2xx::F2132, options)),
    ("msp430f233", |options| msp430::build(&msp430::f2xx::F233, options)),
    ("msp430f5438a", |options| msp430::build(&msp430::f5438a::DEVICE, options)),
    ("msp430fr5994", |options| msp430::build(&msp430::fr5xx::FR5994, options)),
    ("atmega128", |options| avr::build(&avr::atmega128::ATMEGA128, options)),
    ("atmega328p", |options| avr::build(&avr::atmega328p::ATMEGA328P, options)),
    ("jaavr", |options| avr::build(&avr::atmega128::JAAVR, options)),
    ("jaavr-slim", |options| avr::build(&avr::atmega128::JAAVR_SLIM, options)),
    ("tag-jaavr", |options| avr::build(&avr::attached::TAG, options)),
    ("tag-jaavr-slim", |options| avr::build(&avr::attached::TAG_SLIM, options)),
    ("tag-jaavr-classic", |options| avr::build(&avr::attached::TAG_CLASSIC, options)),
    ("stm32l476", |options| arm::build(&arm::stm32::l476::DEVICE, options)),
    ("cortex-m4", |options| arm::build(&arm::device::CORTEX_M4, options)),
    ("cortex-m3-timing", |options| arm::build(&arm::device::CORTEX_M3_TIMING, options)),
];

/// What opens and closes a window.
#[derive(Clone, Debug)]
pub enum Trigger {
    /// While this pin, such as "P4.0", is driven high.
    Pin(String),
    /// From the first instruction of the function at this address until it has returned.
    Function(u32),
}

#[derive(Clone)]
pub struct Options {
    pub trigger: Option<Trigger>,
    /// Whether a watch crystal is fitted.
    pub crystal: bool,
    /// The board's crystal or fuse setting, if not the model's usual one. On an MSP430 it is
    /// the high-frequency crystal.
    pub source_hz: Option<f64>,
    /// The lowest address that the stack may use.
    pub stack_floor: Option<u32>,
    pub reuse: Option<Reuse>,
    /// The UART that is wired to the host, if not the model's usual one.
    pub uart: Option<String>,
    /// The host's rate. With `None` it understands whatever the chip uses.
    pub baud: Option<f64>,
    /// False keeps to the plain single-step path.
    pub fast: bool,
    /// Add up the spans that differ only in when they were and how long they took.
    pub sum_spans: bool,
    /// For an AVR: its RAM, and all that lies outside its core.
    pub attachment: Option<Attachment>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            trigger: None,
            crystal: true,
            source_hz: None,
            stack_floor: None,
            reuse: None,
            uart: None,
            baud: Some(9600.0),
            fast: true,
            sum_spans: false,
            attachment: None,
        }
    }
}

impl Options {
    /// Which of a chip's UARTs is wired to the host.
    pub(crate) fn wired_uart<'a>(&self, names: &[&'a str], usual: &str) -> Result<&'a str, String> {
        let wanted = self.uart.as_deref().unwrap_or(usual);
        let found = names.iter().copied().find(|name| name.eq_ignore_ascii_case(wanted));
        found
            .ok_or_else(|| format!("this chip has no UART '{wanted}'; it has {}", names.join(", ")))
    }
}

pub fn model_names() -> Vec<&'static str> {
    MODELS.iter().map(|(name, _)| *name).collect()
}

pub(crate) fn build(model: &str, options: &Options) -> Result<Box<dyn Core>, String> {
    let (_, builder) = MODELS.iter().find(|(name, _)| *name == model).ok_or_else(|| {
        format!("no simulator for '{model}'; choose from {}", model_names().join(", "))
    })?;
    builder(options)
}
