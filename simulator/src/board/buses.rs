//! The SPI and I2C buses, a byte at a time, as a master sees them. The master keeps the time.
//!
//! `bus` is the master's name in the data sheet, such as "UCB0" or "TWI".

use super::Board;
use super::notices::Topic;
use super::pins::Pin;
use super::registers::RegisterMap;

/// What a line that nothing drives reads as.
pub const IDLE_BYTE: u8 = 0xFF;

#[derive(Clone, Debug)]
pub struct SpiPart {
    /// With `None`, it answers every master.
    pub bus: Option<String>,
    /// With `None`, it always listens, and a transfer ends with its register's last byte.
    pub select: Option<Pin>,
    /// A transfer writes if its address has this value under this mask.
    pub write_flag: Option<(u32, u32)>,
    pub registers: RegisterMap,
}

#[derive(Clone, Debug)]
pub struct I2cPart {
    /// With `None`, it answers every master.
    pub bus: Option<String>,
    pub address: u16,
    pub registers: RegisterMap,
    /// The master that is talking to it.
    pub master: Option<String>,
}

fn is_on(own: Option<&str>, bus: &str) -> bool {
    own.is_none_or(|own| own.eq_ignore_ascii_case(bus))
}

impl Board {
    /// Exchange a byte, most significant bit first, with the parts that are selected.
    pub fn spi_exchange(&mut self, bus: &str, byte: u8) -> u8 {
        let mut answer = None;
        for part in &mut self.parts.spi {
            let is_selected = part.select.is_none_or(|pin| self.pins.is_driven_low(pin));
            if !is_selected || !is_on(part.bus.as_deref(), bus) {
                continue;
            }
            let registers = &mut part.registers;
            let has_ended = match part.select {
                Some(pin) => self.pins.take_release(pin),
                None => registers.is_past_register(),
            };
            if has_ended {
                registers.expect_address();
                registers.rewind();
            }
            let own = if registers.take_address(byte) {
                0
            } else {
                let header = registers.header();
                let writes = part.write_flag.is_some_and(|(mask, value)| header & mask == value);
                registers.transfer(writes.then_some(byte))
            };
            answer = Some(answer.unwrap_or(IDLE_BYTE) & own);
        }
        answer.unwrap_or_else(|| {
            self.notice(Topic::NoSpiPart, bus, "");
            IDLE_BYTE
        })
    }

    /// A start or a repeated start, and an address of 7 or 10 bits without the direction bit.
    /// Returns whether a part acknowledges.
    pub fn i2c_start(&mut self, bus: &str, address: u16, read: bool) -> bool {
        self.i2c_stop(bus);
        let mut parts = self.parts.i2c.iter_mut();
        let Some(part) =
            parts.find(|part| part.address == address && is_on(part.bus.as_deref(), bus))
        else {
            self.notice(Topic::NoI2cPart, bus, &format!("0x{address:02X}"));
            return false;
        };
        part.master = Some(bus.to_owned());
        if read {
            part.registers.rewind();
        } else {
            part.registers.expect_address();
        }
        true
    }

    fn i2c_partner(&mut self, bus: &str) -> Option<&mut I2cPart> {
        self.parts.i2c.iter_mut().find(|part| part.master.as_deref() == Some(bus))
    }

    /// Returns whether the byte is acknowledged.
    pub fn i2c_write(&mut self, bus: &str, byte: u8) -> bool {
        let Some(part) = self.i2c_partner(bus) else { return false };
        if !part.registers.take_address(byte) {
            part.registers.transfer(Some(byte));
        }
        true
    }

    pub fn i2c_read(&mut self, bus: &str) -> u8 {
        self.i2c_partner(bus).map_or(IDLE_BYTE, |part| part.registers.transfer(None))
    }

    pub fn i2c_stop(&mut self, bus: &str) {
        if let Some(part) = self.i2c_partner(bus) {
            part.master = None;
        }
    }
}
