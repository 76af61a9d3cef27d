//! The signals that join an AVR's CPU and peripherals.

use super::clocks::{Domain, Gate, Permit};
use super::device::{Configuration, Device};
use super::modules::{Module, Modules};
use super::peripherals::ports::PortSignals;
use crate::Options;
use crate::board::Board;
use crate::board::crystal::Crystals;
use crate::board::memory::{BLANK, Memory};
use crate::board::pins::Pin;
use crate::peripheral::{Bus, Peripherals};
use crate::time::{Clock, Time};

/// Each is its flag in the register of reset causes.
#[derive(Clone, Copy, PartialEq)]
pub enum Reset {
    PowerOn = 0x01,
    Pin = 0x02,
    BrownOut = 0x04,
    Watchdog = 0x08,
}

/// An analog input's name in the data sheet, and its port pin if it has one.
pub type AnalogPin = (&'static str, Option<Pin>);

pub struct System {
    pub board: Board,
    pub eeprom: Vec<u8>,
    /// The time to which the peripherals are being advanced.
    pub now: Time,
    pub supply_v: f64,
    pub is_powered: bool,
    pub fuses: [u8; 3],
    pub configuration: Configuration,
    /// The board's clock, and whether the user chose it.
    board_source: (Clock, bool),
    /// The clock before any divider.
    pub source: Clock,
    /// The CPU's clock, and the I/O clock while that runs.
    pub clock: Clock,
    watch_crystal: Option<Clock>,
    /// The last of the domains that run.
    pub running: Domain,
    pub is_asleep: bool,
    /// The power reduction register, on a chip that has one.
    pub gated: u8,
    /// Of the instruction that is being run. It reaches a register in the last of them.
    pub instruction_cycles: u8,
    /// The bits SM2 to SM0, while sleep is enabled.
    pub sleep_mode: Option<u8>,
    /// The bit BODS.
    pub sleep_without_detector: Permit,
    pub detector_is_asleep: bool,
    /// The flag of each `Reset` that the program has not cleared.
    pub reset_causes: u8,
    /// In words.
    pub vector_table: u16,
    pub ports: Vec<PortSignals>,
    /// The pins have yet to follow a change of `ports`.
    pub ports_are_stale: bool,
    pub pull_ups_off: bool,
    /// The input that the ADC's multiplexer chooses, while the ADC is off.
    pub idle_multiplexer: Option<AnalogPin>,
    pub comparator_takes_multiplexer: bool,
    /// The comparator's output, while it takes the place of a timer's capture pin.
    pub comparator_capture: Option<bool>,
    pub comparator_is_enabled: bool,
    /// The vector of the flag that starts the ADC. That flag's module drives `adc_trigger_level`.
    pub adc_trigger: Option<u16>,
    pub adc_trigger_level: bool,
    /// When the watchdog last began to count, and the supply then.
    pub watchdog_restart: (Time, f64),
    pub reset_request: Option<Reset>,
    peripherals: Peripherals<Self>,
}

impl System {
    pub(super) fn new(device: &Device, options: &Options) -> Result<Self, String> {
        let ram = options.attachment.as_ref().map_or(&device.ram, |attachment| &attachment.ram);
        let memory = Memory::new(ram.end as usize, ram.clone(), &[]);
        let source_hz = options.source_hz.unwrap_or(device.source_hz);
        let source = Clock::from_hz(source_hz);
        let mut system = Self {
            board: Board::new(memory, device.ports, options),
            eeprom: vec![BLANK; device.eeprom_bytes],
            now: 0,
            supply_v: 0.0,
            is_powered: false,
            fuses: device.fuses,
            configuration: (device.read_fuses)(device.fuses),
            board_source: (source, options.source_hz.is_some()),
            source,
            clock: source,
            watch_crystal: Crystals::of(options).watch(),
            running: Domain::Unclocked,
            is_asleep: false,
            gated: 0,
            instruction_cycles: 1,
            sleep_mode: None,
            sleep_without_detector: Permit::default(),
            detector_is_asleep: false,
            reset_causes: 0,
            vector_table: 0,
            ports: vec![PortSignals::default(); device.ports.len()],
            ports_are_stale: true,
            pull_ups_off: false,
            idle_multiplexer: None,
            comparator_takes_multiplexer: false,
            comparator_capture: None,
            comparator_is_enabled: true,
            adc_trigger: None,
            adc_trigger_level: false,
            watchdog_restart: (0, 0.0),
            reset_request: None,
            peripherals: Peripherals::new((device.peripherals)(options)?),
        };
        system.reset(Reset::PowerOn);
        Ok(system)
    }

    pub(super) fn configure(&mut self, configuration: Configuration) {
        self.configuration = configuration;
        self.source = configuration.internal_hz.map_or(self.board_source.0, Clock::from_hz);
    }

    /// Whether the fuses pass over a clock that the user chose.
    pub(super) fn ignores_chosen_source(&self) -> bool {
        let (source, is_chosen) = self.board_source;
        is_chosen && source.period() != self.source.period()
    }

    pub fn note_reset(&mut self, reset: Reset) {
        let earlier = if reset == Reset::PowerOn { 0 } else { self.reset_causes };
        self.reset_causes = earlier | reset as u8;
    }

    pub fn is_in_reset(&self) -> bool {
        self.running == Domain::Unclocked && !self.is_asleep
    }

    /// The detector's thresholds, while it is on.
    pub fn brown_out_v(&self) -> Option<(f64, f64)> {
        self.configuration.brown_out_v.filter(|_| !self.detector_is_asleep)
    }

    #[inline]
    pub fn runs(&self, domain: Domain) -> bool {
        domain <= self.running
    }

    #[inline]
    pub fn is_gated(&self, gate: Gate) -> bool {
        self.gated & gate.0 != 0
    }

    /// `None` while sleep or the power reduction register stops it.
    #[inline]
    pub fn module_clock(&self, domain: Domain, gate: Gate) -> Option<Clock> {
        if domain == Domain::Crystal {
            return self.watch_crystal.filter(|_| self.runs(domain));
        }
        (self.runs(domain) && !self.is_gated(gate)).then_some(self.clock)
    }

    /// The start of the cycle in which the CPU reaches a register.
    pub fn access_time(&self) -> Time {
        self.access_end() - self.clock.period()
    }

    pub fn access_end(&self) -> Time {
        self.now + Time::from(self.instruction_cycles) * self.clock.period()
    }

    pub fn restart_watchdog(&mut self) {
        self.watchdog_restart = (self.now, self.supply_v);
    }
}

impl Bus for System {
    type Address = u16;
    type Word = u8;
    type Reset = Reset;
    type Requests = Requests;

    fn board_mut(&mut self) -> &mut Board {
        &mut self.board
    }

    fn peripherals(&self) -> &Peripherals<Self> {
        &self.peripherals
    }

    fn peripherals_mut(&mut self) -> &mut Peripherals<Self> {
        &mut self.peripherals
    }

    fn update_now(&mut self) {
        self.now = self.board.now();
    }
}

#[derive(Default)]
pub struct Requests {
    /// The lowest vector wins.
    pub(super) first: Option<u16>,
    pub(super) current: Modules,
    /// The CPU waits for the end of a conversion, which a deep sleep would stop.
    pub(super) awaits_adc: bool,
}

pub type Schedule = crate::peripheral::Schedule<Requests>;

impl Schedule {
    #[inline]
    pub fn turn_on(&mut self, module: Module) {
        self.requests.current.insert(module);
    }

    pub fn interrupt_if(&mut self, is_asked: bool, vector: u16) {
        if is_asked && self.requests.first.is_none_or(|other| vector < other) {
            self.requests.first = Some(vector);
        }
    }
}
