//! What the ATmega328P's fuses choose. A programmed fuse is 0.
//!
//! They come from the image's `.fuse` section, else they are the Uno's, FF DE FD: a 16 MHz crystal, 66 ms
//! of start-up and brown-out at 2.7 V. Modelled: the clock's source and start-up, CKDIV8, WDTON, the boot
//! section and the brown-out level. Left out: the clock output and OSCCAL.

use crate::avr::device::Configuration;
use crate::time::MICROSECOND;

/// From `boards.txt` of Arduino's AVR core.
pub const UNO: [u8; 3] = [0xFF, 0xDE, 0xFD];

const CKDIV8: u8 = 0x80;
const WDTON: u8 = 0x10;
const BOOTRST: u8 = 0x01;

const FLASH_WORDS: u16 = 16 << 10;
const HYSTERESIS_V: f64 = 0.05;

pub fn read([low, high, extended]: [u8; 3]) -> Configuration {
    let (source, start_up) = (low & 0x0F, usize::from(low >> 4 & 3));
    // The cycles until the clock is stable, and which of the three delays a reset adds.
    let (start_up_cycles, delay) = match source {
        0..4 => (6, start_up.min(2)),
        4 => (1 << 10, start_up.min(2)),
        5 => (32 << 10, start_up.min(2)),
        _ => {
            let row = usize::from(source & 1) << 2 | start_up;
            ([258, 1 << 10, 16 << 10][(row + 1) / 3], (row + 1) % 3)
        }
    };
    let level_v = match extended & 7 {
        6 => Some(1.8),
        5 => Some(2.7),
        4 => Some(4.3),
        _ => None,
    };
    Configuration {
        internal_hz: match source {
            2 => Some(8e6),
            3 => Some(128e3),
            4 | 5 => Some(32_768.0),
            _ => None,
        },
        takes_watch_crystal_pins: !matches!(source, 2 | 3),
        divider_at_reset: if low & CKDIV8 == 0 { 8 } else { 1 },
        start_up_cycles,
        reset_cycles: 14,
        reset_delay: [0, 4_100, 65_000][delay] * MICROSECOND,
        brown_out_v: level_v.map(|volts| (volts - HYSTERESIS_V / 2.0, volts + HYSTERESIS_V / 2.0)),
        watchdog_is_forced: high & WDTON == 0,
        boot_section: FLASH_WORDS - (2048 >> (high >> 1 & 3)),
        starts_in_boot_section: high & BOOTRST == 0,
    }
}
