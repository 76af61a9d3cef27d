//! Reset and clock control: its registers, the switch of the system's clock, and the gates.
//!
//! It has the MSI, HSI16, LSI, LSE, HSE and three PLLs with their start-up times (the LSE's is 2 s), the
//! prescalers and the resets. Left out: drift, trimming, clocks on pins, and a crystal's failure.
//! Unconfirmed: reset values, and which writes are refused.

use std::ops::Range;

use super::modules::{BusName, GATE_REGISTERS, Module, ModuleSet};
use super::rcc_clocks::{
    Demand, HSEBYP, HSEON, HSI16, HSION, LSE, LSI, LSION, MSI_KHZ, MSION, MSIPLLEN, MSIRGSEL,
    ON_BITS, Oscillators, PLL, PLLREN, PLLS, SYSTEM_SOURCES, Settings,
};
use super::rcc_limits::Limits;
use super::signals::{HSI16_HZ, Mode, Signals};
use crate::arm::system::{Reset, Schedule, System};
use crate::board::activity::States;
use crate::board::crystal::Crystals;
use crate::peripheral::{Peripheral, Write};
use crate::time::Clock;
use crate::{Effect, Options};

const BASE: u32 = 0x4002_1000;
const INTERRUPT: u16 = 5;

const CR: u32 = 0x00;
const ICSCR: u32 = 0x04;
const CFGR: u32 = 0x08;
const PLLCFGR: u32 = 0x0C;
const CIER: u32 = 0x18;
const CIFR: u32 = 0x1C;
const CICR: u32 = 0x20;
/// Each of these begins a bank of registers with a bit for each module.
const RSTR: u32 = 0x28;
const ENR: u32 = 0x48;
const SMENR: u32 = 0x68;
const CCIPR: u32 = 0x88;
const BDCR: u32 = 0x90;
const CSR: u32 = 0x94;

const CR_WRITABLE: u32 = 0x150D_0BFD;
const MSIRANGE: u32 = 15 << 4;
const HSIASFS: u32 = 1 << 11;
/// Each oscillator's flag in CR.
const READY_BITS: [u32; 8] = [0, 0, 1 << 1, 1 << 10, 1 << 17, 1 << 25, 1 << 27, 1 << 29];
/// Of the LSE in BDCR, and of the LSI in CSR.
const READY: u32 = 1 << 1;
const TRIMS: u32 = 0x1F00_FF00;
const FACTORY_TRIMS: u32 = 0x1000_0000;
const STOPWUCK: u32 = 1 << 15;
const MCOSEL: u32 = 7 << 24;
/// All else of a PLL is fixed while it runs.
const PLL_OUTPUTS: u32 = 1 << 16 | 1 << 20 | PLLREN;
const RTCSEL: u32 = 3 << 8;
const BDRST: u32 = 1 << 16;
const LSCOEN: u32 = 1 << 24;
const MSISRANGE: u32 = 15 << 8;
const MSIS_4_MHZ: u32 = 6 << 8;
const RMVF: u32 = 1 << 23;
const RESET_FLAGS: u32 = 0xFF << 24;
const PINRSTF: u32 = 1 << 26;
/// SRAM1's and SRAM2's bits in the first two SMENRs.
const SRAM_SMEN: u32 = 1 << 9;

/// All that the clocks and the states follow, besides the registers.
#[derive(Clone, Copy, PartialEq)]
struct Inputs {
    mode: Mode,
    ready: u32,
    iwdg_runs: bool,
    hsi16_requests: ModuleSet,
}

pub struct Rcc {
    settings: Settings,
    oscillators: Oscillators,
    limits: Limits,
    /// SWS.
    source: u32,
    trims: u32,
    interrupts_enabled: u32,
    interrupt_flags: u32,
    enabled: ModuleSet,
    enabled_asleep: ModuleSet,
    /// What the signals and `states` were last worked out for. `None` after a write.
    followed: Option<Inputs>,
    was_ready: u32,
    was_stopped: bool,
    states: States,
}

/// Which of a bank's registers lies at this offset. Each bank has two gaps.
fn bank_register(offset: u32) -> Option<usize> {
    [0, 4, 8, 0x10, 0x14, 0x18].iter().position(|&place| place == (offset - RSTR) % 0x20)
}

fn all_modules() -> ModuleSet {
    let mut all = ModuleSet::default();
    Module::ALL.iter().for_each(|&module| _ = all.set(module, true));
    all
}

impl Rcc {
    pub fn new(options: &Options) -> Self {
        Self {
            settings: Settings::default(),
            oscillators: Oscillators::new(Crystals::of(options)),
            limits: Limits::default(),
            source: 0,
            trims: FACTORY_TRIMS,
            interrupts_enabled: 0,
            interrupt_flags: 0,
            enabled: ModuleSet::default(),
            enabled_asleep: ModuleSet::default(),
            followed: None,
            was_ready: 0,
            was_stopped: true,
            states: States::default(),
        }
    }

    fn inputs(&self, system: &System) -> Inputs {
        let Signals { mode, iwdg_runs, hsi16_requests, .. } = system.stm32;
        Inputs { mode, ready: self.oscillators.ready(system.now), iwdg_runs, hsi16_requests }
    }

    fn write_control(&mut self, value: u32, system: &System) {
        let old = self.settings.cr;
        let source = SYSTEM_SOURCES[self.source as usize];
        let behind = self.settings.pll_source().filter(|_| source == PLL);
        let in_use = ON_BITS[source] | behind.map_or(0, |source| ON_BITS[source]);
        let mut fixed = in_use | old & MSIRGSEL;
        if (value & MSIRANGE) as usize >> 4 >= MSI_KHZ.len() {
            fixed |= MSIRANGE;
        }
        if old & HSEON != 0 {
            fixed |= HSEBYP;
        }
        if self.oscillators.clock(LSE, system.now).is_none() {
            fixed |= MSIPLLEN & !old;
        }
        self.settings.cr = old & fixed | value & CR_WRITABLE & !fixed;
    }

    fn write_pll(&mut self, pll: usize, value: u32, system: &mut System) {
        let old = self.settings.plls[pll];
        let mut fixed = if self.settings.cr & ON_BITS[PLLS[pll]] == 0 { 0 } else { !PLL_OUTPUTS };
        if (old ^ value) & fixed != 0 {
            system.board.warn("a PLL's new setting was lost: turn the PLL off first");
        }
        if pll == 0 && SYSTEM_SOURCES[self.source as usize] == PLL {
            fixed |= PLLREN;
        }
        self.settings.plls[pll] = old & fixed | value & !fixed;
    }

    fn write_bank(&mut self, offset: u32, value: u32, signals: &mut Signals) {
        let Some(register) = bank_register(offset) else { return };
        let present = all_modules().0[register];
        match offset {
            RSTR..ENR => {
                signals.held_in_reset.0[register] = value & present;
                signals.resets_due.0[register] |= value & present;
            }
            ENR..SMENR => self.enabled.0[register] = value & present,
            _ => {
                let srams = if register < 2 { SRAM_SMEN } else { 0 };
                self.enabled_asleep.0[register] = value & (present | srams);
            }
        }
    }

    fn write_backup(&mut self, value: u32, system: &mut System) {
        let old = self.settings.bdcr;
        if !system.stm32.backup_is_writable {
            if (value ^ old) & !READY != 0 {
                system.board.warn("a write to RCC_BDCR was lost: set DBP in PWR_CR1 first");
            }
        } else if value & BDRST != 0 {
            (self.settings.bdcr, system.stm32.backup_reset_is_due) = (BDRST, true);
        } else {
            // Only a reset of the domain takes back the choice of the RTC's clock.
            let fixed = if old & RTCSEL == 0 { 0 } else { RTCSEL };
            self.settings.bdcr = old & fixed | value & 0x0300_833D & !fixed;
            if value & LSCOEN != 0 {
                system.board.use_unmodelled("RCC", "LSCOEN");
            }
        }
    }

    /// A stop mode turns the fast oscillators off, and leaves the chip on the one that wakes it.
    fn prepare_waking(&mut self) {
        let settings = &mut self.settings;
        self.source = u32::from(settings.cfgr & STOPWUCK != 0);
        settings.cfgr = settings.cfgr & !3 | self.source;
        settings.cr &= !ON_BITS.iter().sum::<u32>();
        settings.cr |= ON_BITS[SYSTEM_SOURCES[self.source as usize]];
        if settings.cr & HSIASFS != 0 {
            settings.cr |= HSION;
        }
    }

    fn follow(&mut self, system: &mut System) {
        let (now, Signals { mode, iwdg_runs, .. }) = (system.now, &system.stm32);
        let (mode, iwdg_runs) = (*mode, *iwdg_runs);
        let is_stopped = mode > Mode::Sleep;
        let has_waited = std::mem::replace(&mut self.was_stopped, is_stopped);
        if is_stopped && !has_waited {
            self.prepare_waking();
        }
        let (settings, oscillators) = (&self.settings, &mut self.oscillators);
        oscillators.follow(settings, Demand { mode, iwdg_runs, has_waited }, now);
        let ready = oscillators.ready(now);
        self.interrupt_flags |= ready & !self.was_ready & self.interrupts_enabled;
        self.was_ready = ready;

        let output =
            |source: u32| oscillators.output(SYSTEM_SOURCES[source as usize], settings, now);
        if output(settings.cfgr & 3).is_some() {
            self.source = settings.cfgr & 3;
        }
        let signals = &mut system.stm32;
        signals.clocks = oscillators.clocks(settings, output(self.source), now);
        signals.wakes_on_hsi16 = SYSTEM_SOURCES[self.source as usize] == HSI16;
        let msi = oscillators.msi(settings, now);
        signals.msi_hz = msi.hz();
        let waking = if signals.wakes_on_hsi16 { Clock::from_hz(HSI16_HZ) } else { msi };
        system.clock = signals.clocks.system.unwrap_or(waking).divided(settings.ahb_divisor());
        for register in 0..GATE_REGISTERS {
            let allowed = if mode == Mode::Run { !0 } else { self.enabled_asleep.0[register] };
            signals.gates.0[register] = self.enabled.0[register] & allowed;
        }
        self.states = self.name_states(system);
    }

    fn name_states(&self, system: &System) -> States {
        let (signals, mut states) = (&system.stm32, States::default());
        self.oscillators.name(&self.settings, &mut states);
        if !signals.hsi16_requests.is_empty() {
            states.insert("hsi16");
        }
        let mut name = |name, clock: Clock, may_be_plain: bool| {
            if may_be_plain && clock.hz() == system.clock.hz() {
                states.insert(name);
            } else {
                states.insert_clocked(name, clock.hz().round() as u32);
            }
        };
        for &module in Module::ALL.iter().filter(|&&module| signals.gates.has(module)) {
            let kernel = signals.kernel_clock(module);
            if let Some(bus) = signals.bus_clock(module) {
                name(module.name(), kernel.filter(|_| module.is_timer()).unwrap_or(bus), true);
                match module.bus() {
                    BusName::Ahb => {}
                    BusName::Apb1 => name("apb1", bus, true),
                    BusName::Apb2 => name("apb2", bus, true),
                }
            }
            if let Some((kernel, _)) = kernel.zip(signals.kernel_source(module)) {
                name(module.kernel_name(), kernel, false);
            }
        }
        states
    }
}

impl Peripheral<System> for Rcc {
    fn addresses(&self) -> Vec<Range<u32>> {
        std::iter::once(BASE..BASE + 0x400).collect()
    }

    fn peek(&self, address: u32, system: &System) -> u32 {
        let (settings, offset) = (&self.settings, address - BASE);
        let ready = self.oscillators.ready(system.now);
        let flag = |oscillator: usize, bit: u32| (ready >> oscillator & 1) * bit;
        let of_bank = |set: &ModuleSet| bank_register(offset).map_or(0, |at| set.0[at]);
        match offset {
            CR => settings.cr | (0..).zip(READY_BITS).map(|(at, bit)| flag(at, bit)).sum::<u32>(),
            ICSCR => self.trims,
            CFGR => settings.cfgr | self.source << 2,
            PLLCFGR..CIER => settings.plls[(offset - PLLCFGR) as usize / 4],
            CIER => self.interrupts_enabled,
            CIFR => self.interrupt_flags,
            RSTR..ENR => of_bank(&system.stm32.held_in_reset),
            ENR..SMENR => of_bank(&self.enabled),
            SMENR..CCIPR => of_bank(&self.enabled_asleep),
            CCIPR => system.stm32.kernel_choices,
            BDCR => settings.bdcr | flag(LSE, READY),
            CSR => settings.csr | flag(LSI, READY),
            _ => 0,
        }
    }

    fn write(&mut self, address: u32, write: Write<u32>, system: &mut System) {
        let (value, offset) = (write.merge(self.peek(address, system)), address - BASE);
        self.followed = None;
        match offset {
            CR => self.write_control(value, system),
            ICSCR => {
                self.trims = value & TRIMS;
                if self.trims != FACTORY_TRIMS {
                    system.board.use_unmodelled("RCC", "ICSCR");
                }
            }
            CFGR => {
                self.settings.cfgr = value & 0x7700_BFF3;
                if value & MCOSEL != 0 {
                    system.board.use_unmodelled("RCC", "MCOSEL");
                }
            }
            PLLCFGR..CIER => self.write_pll((offset - PLLCFGR) as usize / 4, value, system),
            CIER => self.interrupts_enabled = value & 0x2FF,
            CICR => self.interrupt_flags &= !write.value,
            RSTR..CCIPR => self.write_bank(offset, value, &mut system.stm32),
            CCIPR => system.stm32.kernel_choices = value,
            BDCR => self.write_backup(value, system),
            CSR => {
                let mut kept = if value & RMVF == 0 { RESET_FLAGS } else { 0 };
                if self.settings.cr & MSIRGSEL == 0 || !(4..8).contains(&(value >> 8 & 15)) {
                    kept |= MSISRANGE;
                }
                self.settings.csr = self.settings.csr & kept | value & (LSION | MSISRANGE) & !kept;
            }
            _ => {}
        }
    }

    fn reset(&mut self, reset: Reset, system: &mut System) {
        self.limits = Limits::default();
        let Settings { bdcr, csr, .. } = self.settings;
        // Every reset of the system pulls its pin low.
        let flagged = |flag: u32| csr & RESET_FLAGS | flag | PINRSTF | MSIS_4_MHZ;
        self.settings = Settings {
            cr: MSION | 6 << 4,
            cfgr: 0,
            plls: [16 << 8; 3],
            bdcr: if reset == Reset::PowerOn { 0 } else { bdcr },
            csr: match reset {
                Reset::PowerOn | Reset::BrownOut => 1 << 27 | PINRSTF | MSIS_4_MHZ,
                Reset::Pin => flagged(0),
                Reset::Software => flagged(1 << 28),
                Reset::Watchdog => flagged(1 << 29),
                Reset::WindowWatchdog => flagged(1 << 30),
                Reset::CoreOff | Reset::Wake | Reset::Module => csr,
            },
        };
        (self.source, self.trims) = (0, FACTORY_TRIMS);
        (self.interrupts_enabled, self.interrupt_flags) = (0, 0);
        (self.followed, self.was_stopped) = (None, true);
        (self.enabled, self.enabled_asleep) = (ModuleSet::default(), all_modules());
        self.enabled.set(Module::Flash, true);
        self.enabled_asleep.0[..2].iter_mut().for_each(|bits| *bits |= SRAM_SMEN);
        let signals = &mut system.stm32;
        (signals.held_in_reset, signals.resets_due, signals.kernel_choices) = Default::default();
    }

    fn drive(&mut self, system: &mut System) {
        if self.followed != Some(self.inputs(system)) {
            self.follow(system);
            self.followed = Some(self.inputs(system));
        }
        system.fault = self.limits.check(&self.oscillators, &self.settings, system).err();
    }

    fn schedule(&self, system: &System, schedule: &mut Schedule) {
        self.states.names().iter().for_each(|name| schedule.states.insert(name));
        schedule.requests.interrupt(INTERRUPT, self.interrupt_flags != 0);
        if self.followed != Some(self.inputs(system)) {
            // A module that is driven later has asked for an oscillator.
            schedule.agenda.add(system.now, Effect::Progress);
        }
        if let Some(time) = self.oscillators.next_ready(system.now) {
            schedule.agenda.add(time, Effect::Progress);
        }
    }
}
