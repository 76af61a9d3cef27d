//! The registers in which firmware sets an ADC up, and what they mean.

use super::inputs::{Source, TRIGGERS};

pub const REGULAR: usize = 0;
pub const INJECTED: usize = 1;

// Registers, counted in words.
pub const ISR: usize = 0;
pub const IER: usize = 1;
pub const CR: usize = 2;
pub const CFGR: usize = 3;
pub const CFGR2: usize = 4;
const SMPR1: usize = 5;
const TR1: usize = 8;
const SQR1: usize = 12;
pub const DR: usize = 16;
pub const JSQR: usize = 19;
const OFR1: usize = 24;
pub const JDR1: usize = 32;
pub const JDR4: usize = 35;
const AWD2CR: usize = 40;
pub const DIFSEL: usize = 44;
const WORDS: usize = 64;

// ISR and IER.
pub const ADRDY: u32 = 1;
pub const EOSMP: u32 = 1 << 1;
pub const EOC: u32 = 1 << 2;
pub const EOS: u32 = 1 << 3;
pub const OVR: u32 = 1 << 4;
pub const JEOC: u32 = 1 << 5;
pub const JEOS: u32 = 1 << 6;
const AWD1: u32 = 1 << 7;
pub const ALARMS: u32 = 7 * AWD1;
// CR. The injected group's bit follows the regular group's.
pub const ADEN: u32 = 1;
pub const ADDIS: u32 = 1 << 1;
pub const ADSTART: u32 = 1 << 2;
pub const ADSTP: u32 = 1 << 4;
pub const ADVREGEN: u32 = 1 << 28;
pub const DEEPPWD: u32 = 1 << 29;
pub const ADCALDIF: u32 = 1 << 30;
pub const ADCAL: u32 = 1 << 31;
// CFGR.
pub const DMAEN: u32 = 1;
pub const DMA_CIRCULAR: u32 = 1 << 1;
const ALIGN: u32 = 1 << 5;
pub const OVRMOD: u32 = 1 << 12;
pub const CONT: u32 = 1 << 13;
pub const AUTDLY: u32 = 1 << 14;
const DISCEN: u32 = 1 << 16;
const JDISCEN: u32 = 1 << 20;
const AWD1SGL: u32 = 1 << 22;
const AWD1EN: u32 = 1 << 23;
pub const JAUTO: u32 = 1 << 25;
pub const JQDIS: u32 = 1 << 31;
// CFGR2.
const ROVSE: u32 = 1;
pub const TROVS: u32 = 1 << 9;
pub const ROVSM: u32 = 1 << 10;

/// Each sampling time less half a cycle, which the approximation's last half makes whole.
const SAMPLING_CYCLES: [u32; 8] = [2, 6, 12, 24, 47, 92, 247, 640];

pub struct Registers(pub [u32; WORDS]);

impl Default for Registers {
    fn default() -> Self {
        let mut words = [0; WORDS];
        (words[CR], words[CFGR]) = (DEEPPWD, JQDIS);
        words[TR1..][..3].copy_from_slice(&[0x0FFF_0000, 0x00FF_0000, 0x00FF_0000]);
        Self(words)
    }
}

impl Registers {
    pub fn has(&self, register: usize, bits: u32) -> bool {
        self.0[register] & bits != 0
    }

    fn field(&self, register: usize, shift: usize, bits: u32) -> u32 {
        self.0[register] >> shift & ((1 << bits) - 1)
    }

    pub fn bits(&self) -> u32 {
        12 - 2 * self.field(CFGR, 3, 2)
    }

    /// Of a group's sequence.
    pub fn length(&self, group: usize) -> usize {
        1 + [self.field(SQR1, 0, 4), self.field(JSQR, 0, 2)][group] as usize
    }

    pub fn channel(&self, group: usize, rank: usize) -> usize {
        let channel = match group {
            REGULAR => self.field(SQR1 + (rank + 1) / 5, 6 * ((rank + 1) % 5), 5),
            _ => self.field(JSQR, 8 + 6 * rank, 5),
        };
        channel as usize
    }

    /// Whether the sequence waits for another trigger after this many of its channels.
    pub fn pauses_after(&self, group: usize, ranks: usize) -> bool {
        match group {
            REGULAR => {
                self.has(CFGR, DISCEN) && ranks % (1 + self.field(CFGR, 17, 3) as usize) == 0
            }
            _ => self.has(CFGR, JDISCEN),
        }
    }

    /// The edges that a group waits for: 1 rising, 2 falling, 3 both, and 0 for software alone.
    pub fn edges(&self, group: usize) -> u32 {
        [self.field(CFGR, 10, 2), self.field(JSQR, 6, 2)][group]
    }

    pub fn trigger(&self, group: usize) -> Option<Source> {
        let choice = [self.field(CFGR, 6, 4), self.field(JSQR, 2, 4)][group];
        (self.edges(group) != 0).then_some(TRIGGERS[group][choice as usize])
    }

    pub fn sampling_cycles(&self, channel: usize) -> u32 {
        SAMPLING_CYCLES[self.field(SMPR1 + channel / 10, 3 * (channel % 10), 3) as usize]
    }

    pub fn conversion_cycles(&self, channel: usize) -> u32 {
        self.sampling_cycles(channel) + self.bits() + 1
    }

    /// How many conversions make one result.
    pub fn ratio(&self, group: usize) -> u32 {
        if self.has(CFGR2, ROVSE << group) { 2 << self.field(CFGR2, 2, 3) } else { 1 }
    }

    /// What a data register gets for the sum of a result's conversions.
    pub fn result(&self, group: usize, channel: usize, sum: u32) -> u32 {
        if self.ratio(group) > 1 {
            let shift = self.field(CFGR2, 5, 4);
            return ((sum + (1 << shift >> 1)) >> shift) & 0xFFFF;
        }
        let bits = self.bits();
        let is_for_channel = |&at: &usize| self.0[at] >> 26 == 0x20 | channel as u32;
        let offset = (OFR1..OFR1 + 4).find(is_for_channel).map(|at| self.field(at, 0, 12));
        // Six bits are aligned within a byte, and a sign takes the top bit.
        let top = if bits == 6 { 8 } else { 16 } - u32::from(offset.is_some());
        let shift = if self.has(CFGR, ALIGN) { top - bits } else { 0 };
        (sum.wrapping_sub(offset.unwrap_or(0) >> (12 - bits)) << shift) & 0xFFFF
    }

    pub fn has_watchdog(&self) -> bool {
        self.has(CFGR, 3 * AWD1EN) || self.0[AWD2CR] | self.0[AWD2CR + 1] != 0
    }

    /// The flags of the watchdogs that guard this channel and find the result out of bounds.
    pub fn alarms(&self, group: usize, channel: usize, sum: u32) -> u32 {
        let level = match self.ratio(group) {
            1 => sum << (12 - self.bits()),
            _ => self.result(group, channel, sum) >> 4,
        };
        let first_guards = self.has(CFGR, AWD1EN << group)
            && (!self.has(CFGR, AWD1SGL) || self.field(CFGR, 26, 5) as usize == channel);
        (0..3).fold(0, |flags, index| {
            let (guards, bits) = match index {
                0 => (first_guards, 12),
                _ => (self.has(AWD2CR + index - 1, 1 << channel), 8),
            };
            let bounds = self.field(TR1 + index, 0, bits)..=self.field(TR1 + index, 16, bits);
            let is_outside = guards && !bounds.contains(&(level >> (12 - bits)));
            flags | if is_outside { AWD1 << index } else { 0 }
        })
    }
}
