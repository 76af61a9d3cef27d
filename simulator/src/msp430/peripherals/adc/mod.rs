//! The analog-to-digital converters, which share their sequencing, inputs and reference.
//!
//! They are ideal: noise, errors and too short a sample time are left out. A reference that is off or
//! unsettled warns. The details are from memory of TI's guides, and unconfirmed.

pub mod adc10;
pub mod adc12;
pub mod adc12_b;
pub mod inputs;
pub mod reference;
pub mod sequencer;
