//! A USCI_A as a UART. A bit lasts the average time that the modulation gives it.
//!
//! It has every frame format. Each side samples the other's bits, so a wrong rate, format or pin loses or
//! garbles bytes, and each way of losing one warns. Left out: IrDA, automatic baud rate, and the receiver's
//! error flags other than overrun.

use super::{
    LOOP_BACK, MODE, MSB_FIRST, Mode, OVERRUN, RECEIVE_ERROR, RECEIVED, Registers, SEVEN_BITS,
    START_SEEN, TRANSMIT_COMPLETE, Wiring,
};
use crate::Effect;
use crate::board::serial::{Format, Parity};
use crate::msp430::system::{Schedule, System};
use crate::time::{NEVER, Time};

// UCAxCTL0.
const PARITY: u8 = 0x80;
const EVEN_PARITY: u8 = 0x40;
const TWO_STOP_BITS: u8 = 0x08;

/// A byte in the shift register.
#[derive(Clone, Copy)]
struct Frame {
    byte: u8,
    format: Format,
    end: Time,
    /// The clock or the pin changed while it was under way.
    is_spoiled: bool,
}

#[derive(Default)]
pub struct Uart {
    frame: Option<Frame>,
}

/// `None` while it cannot work.
fn format(registers: &Registers, system: &System) -> Option<Format> {
    let is_plain = registers.mode() == Mode::Uart && !registers.has(MODE);
    let clock = system.clock(registers.source().filter(|_| is_plain)?)?;
    let (divider, first_stage, second_stage) = (
        Time::from(registers.divider.max(1)),
        Time::from(registers.modulation >> 4),
        Time::from(registers.modulation >> 1) & 7,
    );
    let oversamples = registers.modulation & 1 != 0;
    let eighths = if registers.wiring.is_enhanced {
        let clocks = if oversamples { 16 * divider + first_stage } else { divider };
        8 * clocks + Time::from(registers.pattern.count_ones())
    } else if oversamples {
        (128 + second_stage) * divider + 8 * first_stage
    } else {
        8 * divider + second_stage
    };
    let has = |bit: u8| registers.has(bit);
    Some(Format {
        bit_time: clock.period() * eighths / 8,
        data_bits: if has(SEVEN_BITS) { 7 } else { 8 },
        parity: if !has(PARITY) {
            Parity::None
        } else if has(EVEN_PARITY) {
            Parity::Even
        } else {
            Parity::Odd
        },
        stop_bits: if has(TWO_STOP_BITS) { 2 } else { 1 },
        msb_first: has(MSB_FIRST),
    })
}

fn deliver(frame: Frame, registers: &mut Registers, system: &mut System) {
    let Wiring { name, transmit_pin, reaches_host, .. } = registers.wiring;
    let warning = if registers.status & LOOP_BACK != 0 {
        return registers.receive(frame.byte, OVERRUN | RECEIVE_ERROR);
    } else if !system.is_selected(transmit_pin) {
        Some(format!(
            "{name} lost a byte: its pin {} is not selected",
            system.board.pins.name(transmit_pin)
        ))
    } else if frame.is_spoiled {
        Some(format!(
            "{name} lost a byte: its clock or its pin changed while the byte was being sent"
        ))
    } else if !reaches_host {
        Some(format!("{name} sends, but the host listens to another UART"))
    } else {
        system.board.line.send_to_host(frame.byte, frame.format)
    };
    if let Some(warning) = warning {
        system.board.warn(&warning);
    }
}

impl Uart {
    pub fn is_busy(&self) -> bool {
        self.frame.is_some()
    }

    /// Returns whether a byte was under way.
    pub fn abandon(&mut self) -> bool {
        self.frame.take().is_some()
    }

    fn shift_out(&mut self, start: Time, format: Option<Format>, registers: &mut Registers) {
        self.frame = format.and_then(|format| {
            let byte = registers.take_buffered()?;
            Some(Frame { byte, format, end: start + format.frame_time(), is_spoiled: false })
        });
    }

    pub fn advance(&mut self, registers: &mut Registers, system: &mut System) {
        while let Some(frame) = self.frame.take_if(|frame| frame.end <= system.now) {
            deliver(frame, registers, system);
            self.shift_out(frame.end, format(registers, system), registers);
            if registers.wiring.is_enhanced && self.frame.is_none() {
                registers.flags |= TRANSMIT_COMPLETE;
            }
            system.board.attention = true;
        }
        while let Some(byte) =
            registers.wiring.reaches_host.then(|| system.board.line.receive(system.now)).flatten()
        {
            registers.receive(byte, OVERRUN | RECEIVE_ERROR);
            registers.flags |= if registers.wiring.is_enhanced { START_SEEN } else { 0 };
        }
    }

    pub fn drive(&mut self, registers: &mut Registers, system: &mut System) {
        let format = format(registers, system);
        if self.frame.is_none() {
            self.shift_out(system.now, format, registers);
        }
        let Wiring { transmit_pin, receive_pin, reaches_host, .. } = registers.wiring;
        if let Some(frame) = &mut self.frame {
            frame.is_spoiled |= !(format.is_some_and(|format| frame.format.is_close_to(format))
                && system.is_selected(transmit_pin));
        }
        if reaches_host {
            let listens = system.is_selected(receive_pin) && registers.status & LOOP_BACK == 0;
            system.board.line.set_receiver(format.filter(|_| listens), system.now);
        }
    }

    pub fn schedule(&self, registers: &Registers, system: &System, schedule: &mut Schedule) {
        if let (Some(frame), Some(source)) = (self.frame, registers.source()) {
            schedule.agenda.add(frame.end, Effect::Progress);
            schedule.name_working("uart", Some(source), system);
            schedule.need(source);
        }
        if !registers.wiring.reaches_host {
            return;
        }
        let (arrival, is_on) = (system.board.line.next_arrival(), registers.mode() == Mode::Uart);
        let dma_trigger = registers.wiring.dma_trigger;
        let effect = if is_on && registers.enables & (RECEIVED | START_SEEN) != 0 {
            schedule.agenda.listen_to_host();
            Effect::Interrupt
        } else if is_on && dma_trigger.is_some_and(|trigger| system.dma_listens_to(trigger)) {
            schedule.agenda.host_can_wake = true;
            Effect::Progress
        } else {
            Effect::Internal
        };
        schedule.agenda.add(arrival, effect);
        if let Some(source) = registers.source().filter(|_| arrival != NEVER && is_on) {
            schedule.need(source);
        }
    }
}
