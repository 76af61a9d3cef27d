//! The oscillators, and the clocks that RCC's registers make of them.
//!
//! Frequencies and times are the typical ones of the data sheet's tables 57 to 62.

use super::signals::{Clocks, HSI16_HZ, Mode};
use crate::board::activity::States;
use crate::board::crystal::{Crystals, Oscillator, WATCH_HZ};
use crate::time::{Clock, MICROSECOND, MILLISECOND, SECOND, Time};

/// The oscillators, in the order of their flags in CIFR.
pub const LSI: usize = 0;
pub const LSE: usize = 1;
pub const MSI: usize = 2;
pub const HSI16: usize = 3;
pub const HSE: usize = 4;
pub const PLL: usize = 5;
pub const PLLS: [usize; 3] = [PLL, 6, 7];
/// By the value of SW.
pub const SYSTEM_SOURCES: [usize; 4] = [MSI, HSI16, HSE, PLL];

pub const MSION: u32 = 1 << 0;
pub const MSIPLLEN: u32 = 1 << 2;
pub const MSIRGSEL: u32 = 1 << 3;
pub const HSION: u32 = 1 << 8;
pub const HSIKERON: u32 = 1 << 9;
pub const HSEON: u32 = 1 << 16;
pub const HSEBYP: u32 = 1 << 18;
/// Each oscillator's bit in CR. The first two have theirs in CSR and BDCR.
pub const ON_BITS: [u32; 8] = [0, 0, MSION, HSION, HSEON, 1 << 24, 1 << 26, 1 << 28];
pub const PLLREN: u32 = 1 << 24;
pub const LSION: u32 = 1 << 0;
pub const LSEON: u32 = 1 << 0;
const LSEBYP: u32 = 1 << 2;
const RTCEN: u32 = 1 << 15;

const LSI_HZ: f64 = 32e3;
pub const MSI_KHZ: [u32; 12] =
    [100, 200, 400, 800, 1000, 2000, 4000, 8000, 16_000, 24_000, 32_000, 48_000];
/// In PLL mode each range is a multiple of the LSE.
const MSI_MULTIPLES: [u32; 12] = [3, 6, 12, 24, 31, 61, 122, 244, 488, 732, 977, 1465];
const MSI_START_NS: [Time; 12] =
    [10_000, 5000, 4000, 3000, 3000, 3000, 3000, 3000, 2500, 2500, 2500, 2500];
const LSE_DRIVES: [&str; 3] = ["lse-drive1", "lse-drive2", "lse-drive3"];
const PLL_NAMES: [&str; 3] = ["pll", "pllsai1", "pllsai2"];

/// The registers that choose clocks, without their status bits.
#[derive(Clone, Copy, Default)]
pub struct Settings {
    pub cr: u32,
    pub cfgr: u32,
    /// PLLCFGR, PLLSAI1CFGR and PLLSAI2CFGR.
    pub plls: [u32; 3],
    pub bdcr: u32,
    pub csr: u32,
}

impl Settings {
    fn msi_range(&self) -> usize {
        (if self.cr & MSIRGSEL == 0 { self.csr >> 8 } else { self.cr >> 4 }) as usize & 15
    }

    pub fn pll_source(&self) -> Option<usize> {
        [None, Some(MSI), Some(HSI16), Some(HSE)][self.plls[0] as usize & 3]
    }

    pub fn ahb_divisor(&self) -> u32 {
        [2, 4, 8, 16, 64, 128, 256, 512]
            .get((self.cfgr as usize >> 4 & 15).wrapping_sub(8))
            .map_or(1, |&divisor| divisor)
    }

    fn apb_divisor(&self, shift: u32) -> u32 {
        1 << (self.cfgr >> shift & 7).saturating_sub(3)
    }
}

pub struct Oscillators {
    pub crystals: Crystals,
    all: [Oscillator; 8],
}

impl Oscillators {
    pub fn new(crystals: Crystals) -> Self {
        Self { crystals, all: [Oscillator::OFF; 8] }
    }

    /// A bit for each that has started.
    pub fn ready(&self, now: Time) -> u32 {
        (0..).zip(&self.all).map(|(bit, one)| u32::from(now >= one.ready_at()) << bit).sum()
    }

    pub fn next_ready(&self, now: Time) -> Option<Time> {
        self.all.iter().map(|one| one.ready_at()).filter(|&time| time > now).min()
    }

    /// Of a PLL, its VCO.
    pub fn clock(&self, oscillator: usize, now: Time) -> Option<Clock> {
        self.all[oscillator].clock(now)
    }

    pub fn msi(&self, settings: &Settings, now: Time) -> Clock {
        let range = settings.msi_range();
        if settings.cr & MSIPLLEN != 0 && self.clock(LSE, now).is_some() {
            Clock::from_hz(WATCH_HZ * f64::from(MSI_MULTIPLES[range]))
        } else {
            Clock::from_hz(1e3 * f64::from(MSI_KHZ[range]))
        }
    }

    /// What all three PLLs multiply.
    pub fn pll_input(&self, settings: &Settings, now: Time) -> Option<Clock> {
        let source = self.clock(settings.pll_source()?, now)?;
        Some(source.divided((settings.plls[0] >> 4 & 7) + 1))
    }

    /// Start and stop each. After a reset or a stop mode, the wait for the first is over already.
    pub fn follow(&mut self, settings: &Settings, demand: Demand, now: Time) {
        let Demand { mode, iwdg_runs, has_waited } = demand;
        let is_on = |bit| settings.cr & bit != 0 && mode <= Mode::Sleep;
        let unless = |is_quick: bool, time: Time| if is_quick { 0 } else { time };

        let has_lsi = (settings.csr & LSION != 0 || iwdg_runs) && mode != Mode::Shutdown;
        self.all[LSI].follow(has_lsi.then(|| Clock::from_hz(LSI_HZ)), 80 * MICROSECOND, now);
        let lse = self.crystals.watch().filter(|_| settings.bdcr & LSEON != 0);
        self.all[LSE].follow(lse, unless(settings.bdcr & LSEBYP != 0, 2 * SECOND), now);

        // The MSI changes its range as it runs.
        let is_quick = has_waited || self.all[MSI].is_on();
        let start_up = MSI_START_NS[settings.msi_range()] * MICROSECOND / 1000;
        let msi = is_on(MSION).then(|| self.msi(settings, now));
        self.all[MSI].follow(msi, unless(is_quick, start_up), now);
        let has_hsi16 = is_on(HSION) || settings.cr & HSIKERON != 0;
        let hsi16 = has_hsi16.then(|| Clock::from_hz(HSI16_HZ));
        self.all[HSI16].follow(hsi16, unless(has_waited, 8 * MICROSECOND / 10), now);
        let hse = self.crystals.fast.filter(|_| is_on(HSEON));
        self.all[HSE].follow(hse, unless(settings.cr & HSEBYP != 0, 2 * MILLISECOND), now);

        for (pll, register) in PLLS.into_iter().zip(settings.plls) {
            let factor = register >> 8 & 0x7F;
            let input = self.pll_input(settings, now).filter(|_| is_on(ON_BITS[pll]) && factor > 0);
            let vco = input.map(|input| Clock::from_hz(input.hz() * f64::from(factor)));
            // A locked PLL follows its source.
            let is_locked = self.clock(pll, now).is_some();
            self.all[pll].follow(vco, unless(is_locked, 15 * MICROSECOND), now);
        }
    }

    /// What an oscillator gives the system: a PLL, its R output.
    pub fn output(&self, oscillator: usize, settings: &Settings, now: Time) -> Option<Clock> {
        let clock = self.clock(oscillator, now)?;
        let Some(register) = oscillator.checked_sub(PLL).map(|pll| settings.plls[pll]) else {
            return Some(clock);
        };
        let divisor = 2 * ((register >> 25 & 3) + 1);
        (register & PLLREN != 0).then(|| Clock::from_hz(clock.hz() / f64::from(divisor)))
    }

    pub fn clocks(&self, settings: &Settings, system: Option<Clock>, now: Time) -> Clocks {
        let ahb = system.map(|clock| clock.divided(settings.ahb_divisor()));
        let rtc = match settings.bdcr >> 8 & 3 {
            1 => self.clock(LSE, now),
            2 => self.clock(LSI, now),
            3 => self.clock(HSE, now).map(|clock| clock.divided(32)),
            _ => None,
        };
        Clocks {
            system,
            ahb,
            apb1: ahb.map(|clock| clock.divided(settings.apb_divisor(8))),
            apb2: ahb.map(|clock| clock.divided(settings.apb_divisor(11))),
            hsi16: self.clock(HSI16, now),
            lsi: self.clock(LSI, now),
            lse: self.clock(LSE, now),
            for_adc: [PLLS[1], PLLS[2]].map(|pll| self.output(pll, settings, now)),
            rtc: rtc.filter(|_| settings.bdcr & RTCEN != 0),
        }
    }

    /// An oscillator draws its current while it starts, too.
    pub fn name(&self, settings: &Settings, states: &mut States) {
        let is_on = |oscillator: usize| self.all[oscillator].is_on();
        let hz = |oscillator| self.clock(oscillator, Time::MAX).map(|clock| clock.hz() as u32);
        // The sheet's currents were measured with an external clock, so they hold the bypassed HSE.
        let has_crystal = is_on(HSE) && settings.cr & HSEBYP == 0;
        let plain = [("lsi", is_on(LSI)), ("lse", is_on(LSE)), ("hsi16", is_on(HSI16))];
        for (name, _) in plain.into_iter().chain([("hse", has_crystal)]).filter(|(_, on)| *on) {
            states.insert(name);
        }
        let drive = settings.bdcr as usize >> 3 & 3;
        if is_on(LSE) && settings.bdcr & LSEBYP == 0 && drive > 0 {
            states.insert(LSE_DRIVES[drive - 1]);
        }
        if is_on(MSI) {
            states.insert_clocked("msi", 1000 * MSI_KHZ[settings.msi_range()]);
        }
        for (pll, name) in PLLS.into_iter().zip(PLL_NAMES) {
            hz(pll).into_iter().for_each(|hz| states.insert_clocked(name, hz));
        }
    }
}

/// What decides which oscillators run, besides the registers.
#[derive(Clone, Copy)]
pub struct Demand {
    pub mode: Mode,
    pub iwdg_runs: bool,
    pub has_waited: bool,
}
