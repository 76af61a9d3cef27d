//! A USCI as an SPI master. The board's parts get each byte when its last bit has gone.
//!
//! It has both bit orders and STE. Left out: the clock's phase and polarity, and another master.

use super::countdown::Countdown;
use super::{LOOP_BACK, MODE, MSB_FIRST, Mode, OVERRUN, Registers, SEVEN_BITS, Wiring};
use crate::msp430::system::{Schedule, System};
use crate::time::Time;

// UCMODEx, for four pins: the level of STE with which another master takes the bus.
const YIELDS_WHEN_HIGH: u8 = 0x02;
const YIELDS_WHEN_LOW: u8 = 0x04;
/// UCSTEM in an eUSCI's UCxCTL1: STE is an output that selects the slave, at the other level.
const SELECTS_SLAVE: u8 = 0x02;
/// UCFE.
const BUS_CONFLICT: u8 = 0x40;

/// What a data line is taken to carry when its pin is not selected.
const IDLE_BYTE: u8 = 0xFF;

#[derive(Default)]
pub struct Spi {
    shifting: Option<u8>,
    countdown: Countdown,
}

fn data_bits(registers: &Registers) -> u32 {
    if registers.has(SEVEN_BITS) { 7 } else { 8 }
}

fn selects_slave(registers: &Registers) -> bool {
    registers.wiring.is_enhanced && registers.control_1 & SELECTS_SLAVE != 0
}

fn yields_the_bus(registers: &Registers, system: &System) -> bool {
    let pin = registers.wiring.enable_pin;
    match registers.control_0 & MODE {
        _ if selects_slave(registers) => false,
        YIELDS_WHEN_HIGH => system.is_selected(pin) && system.board.pins.is_high(pin),
        YIELDS_WHEN_LOW => system.is_selected(pin) && !system.board.pins.is_high(pin),
        _ => false,
    }
}

/// Send a byte over the pins, with the first bit on top, and return what comes back.
fn exchange(byte: u8, wiring: &Wiring, system: &mut System) -> u8 {
    let [sends, listens, clocks] = [wiring.transmit_pin, wiring.receive_pin, wiring.clock_pin]
        .map(|pin| system.is_selected(pin));
    if clocks {
        let answer = system.board.spi_exchange(wiring.name, if sends { byte } else { IDLE_BYTE });
        return if listens { answer } else { IDLE_BYTE };
    }
    // SIMO alone makes a waveform, as for a chain of LEDs.
    if listens || !sends {
        let (name, pin) = (wiring.name, system.board.pins.name(wiring.clock_pin));
        system.board.warn(&format!("{name} reaches no part: its clock pin {pin} is not selected"));
    }
    IDLE_BYTE
}

impl Spi {
    pub fn is_busy(&self) -> bool {
        self.shifting.is_some()
    }

    /// Returns whether a byte was under way.
    pub fn abandon(&mut self) -> bool {
        self.shifting.take().is_some()
    }

    fn shift_out(&mut self, start: Time, registers: &mut Registers) {
        self.shifting = registers.take_buffered();
        self.countdown.start(start, data_bits(registers), registers);
    }

    pub fn advance(&mut self, registers: &mut Registers, system: &mut System) {
        while let Some(byte) = self.shifting.take_if(|_| self.countdown.end() <= system.now) {
            let (unused, msb_first) = (8 - data_bits(registers), registers.has(MSB_FIRST));
            let sent = if msb_first { byte << unused } else { byte.reverse_bits() };
            let answer = if registers.status & LOOP_BACK != 0 {
                sent
            } else {
                exchange(sent, &registers.wiring, system)
            };
            let answer = if msb_first { answer >> unused } else { answer.reverse_bits() };
            registers.receive(answer & 0xFF >> unused, OVERRUN);
            self.shift_out(self.countdown.end(), registers);
            system.board.attention = true;
        }
    }

    pub fn drive(&mut self, registers: &mut Registers, system: &mut System) {
        self.countdown.follow_clock(registers, system);
        if yields_the_bus(registers, system) {
            registers.status |= BUS_CONFLICT;
            if self.abandon() || registers.buffer_is_full {
                let Wiring { name, enable_pin, .. } = registers.wiring;
                let pin = system.board.pins.name(enable_pin);
                system.board.warn(&format!("{name} cannot send: its STE pin {pin} disables it"));
            }
        } else if !self.is_busy() && registers.buffer_is_full {
            self.shift_out(system.now, registers);
        }
    }

    pub fn drive_select(&self, registers: &Registers, system: &mut System) {
        let level = match registers.control_0 & MODE {
            _ if registers.mode() != Mode::Spi || !selects_slave(registers) => None,
            YIELDS_WHEN_HIGH => Some(self.is_busy()),
            YIELDS_WHEN_LOW => Some(!self.is_busy()),
            _ => None,
        };
        system.drive_output(registers.wiring.enable_pin, level);
    }

    pub fn schedule(&self, registers: &Registers, system: &System, schedule: &mut Schedule) {
        if self.is_busy() {
            schedule.name_working("spi", registers.source(), system);
            self.countdown.schedule(registers, schedule);
        } else if registers.buffer_is_full {
            schedule.agenda.host_can_wake = true;
        }
    }
}
