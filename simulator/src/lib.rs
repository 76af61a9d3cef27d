//! A cycle-counting microcontroller simulator. It knows cycles and pins, and nothing of joules.
//!
//! [`Chip`] runs a core on a [`board::Board`]. A new chip is a `Device` of its family (a memory map
//! and a list of peripherals) and one line in `models.rs`. A new family also implements `Core`.

mod arm;
mod avr;
mod bits;
pub mod board;
mod chip;
mod core;
pub mod gates;
mod limits;
mod models;
mod msp430;
pub mod observe;
mod peripheral;
#[cfg(feature = "python")]
mod python;
mod reuse;
pub mod time;
#[cfg(all(feature = "translator", target_arch = "x86_64"))]
mod x86;

use crate::core::{Activity, Agenda, Core, Effect, Trap};
pub use crate::core::{Fault, Flow};
pub use avr::attached::{Attachment, Demand};
pub use chip::Chip;
pub use limits::{Limits, Stop};
pub use models::{Options, Segment, Trigger, model_names};
pub use reuse::Reuse;
