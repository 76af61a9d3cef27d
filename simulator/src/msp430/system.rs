//! The signals that join an MSP430's CPU and peripherals.

use super::fram::Fram;
use super::instruction::{CPUOFF, OSCOFF, SCG0, SCG1};
use super::peripherals::dma::Transfer;
use crate::board::Board;
use crate::board::pins::{Drive, Pin};
use crate::board::ratings::ClockLimit;
use crate::peripheral::{Bus, PeripheralList, Peripherals};
use crate::time::{Clock, NEVER, Time};

pub const RESET_VECTOR: u16 = 0xFFFE;
pub const MODOSC_HZ: f64 = 4.8e6;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Power {
    Off,
    /// Powered, but held in reset by the supervisor.
    Held,
    Good,
}

/// The causes of a reset, deepest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reset {
    PowerUp,
    Pin,
    /// A port or the real-time clock ends LPMx.5.
    WakeUp,
    SoftwareBor,
    Supervisor,
    SoftwarePor,
    WatchdogTimeout,
    WatchdogKey,
    FlashKey,
    PowerKey,
    PeripheralFetch,
    MpuKey,
    ClockKey,
    /// A write that the MPU forbids.
    InformationSegment,
    Segment1,
    Segment2,
    Segment3,
}

impl Reset {
    /// A brown-out reset clears everything.
    pub fn is_bor(self) -> bool {
        self <= Self::SoftwareBor
    }

    /// A power-on reset also clears the timers, which a mere power-up clear leaves running.
    pub fn is_por(self) -> bool {
        self <= Self::SoftwarePor
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Source {
    Aclk,
    Smclk,
    /// The very-low-power oscillator itself.
    Vlo,
    /// MODOSC divided by 128.
    SlowModosc,
    /// The watch crystal itself.
    WatchCrystal,
}

impl Source {
    /// Those that run in LPM3.
    pub const SLOW: [Self; 4] = [Self::Aclk, Self::Vlo, Self::SlowModosc, Self::WatchCrystal];
}

/// A clock is `None` while it stands still.
#[derive(Clone, Copy)]
pub struct Clocks {
    /// Its frequency when the CPU runs.
    pub mclk: Clock,
    pub smclk: Option<Clock>,
    pub aclk: Option<Clock>,
    pub vlo: Option<Clock>,
}

/// The registers of one port that decide what its pins do.
#[derive(Clone, Copy, Default)]
pub struct PortPins {
    pub out: u8,
    pub direction: u8,
    pub resistor: u8,
    /// The pins that a module has.
    pub select: u8,
    /// PxSEL0 and PxSEL1 where a chip has both, and what they were when the pins last followed them.
    pub select_bits: [u8; 2],
    pub applied_select_bits: [u8; 2],
    /// The pins that their module makes outputs, whatever their direction says.
    pub function_outputs: u8,
    /// What the timers put on the pins that are selected for them.
    pub function_out: u8,
}

/// The timers' outputs as a converter sees them, a bit for each (`timer::output_bit`).
#[derive(Clone, Copy, Default)]
pub struct TimerOutputs {
    /// The converter sets those that it waits for, and the timers report only these.
    pub watched: u64,
    pub levels: u64,
    /// The edges that the converter has yet to take.
    pub rises: u64,
    pub falls: u64,
}

pub struct System {
    pub board: Board,
    /// The time to which the peripherals are being advanced.
    pub now: Time,
    /// The earliest event that they had when they were last asked. They are asked again by then.
    pub next_event: Time,
    pub supply_v: f64,
    /// The status register as of the last `drive`; its low-power bits stop clocks.
    pub status: u16,
    /// The supervisor drives these five.
    pub power: Power,
    pub core_level: u8,
    pub clock_limit: ClockLimit,
    /// From LPM0 to LPM4.
    pub wake_up_times: [Time; 5],
    /// Where some of those times depend on it.
    pub dco_hz: u32,
    pub reset_request: Option<Reset>,
    /// The clock module drives these.
    pub clocks: Clocks,
    /// For a real-time clock that runs on it directly: its clock, or else when it will have one.
    pub watch_crystal: Option<Clock>,
    pub watch_crystal_starts: Time,
    pub needs_watch_crystal: bool,
    /// An oscillator that the firmware counts on, and whose crystal nobody has named.
    pub unknown_crystal: Option<&'static str>,
    /// The clock of an armed watchdog, which no sleep can stop.
    pub watchdog_clock: Option<Source>,
    pub timer_outputs: TimerOutputs,
    /// With PMMREGOFF: the number of the lightest mode that becomes LPMx.5.
    pub shuts_down_from: Option<usize>,
    pub is_shut_down: bool,
    /// The last shutdown was LPM3.5.
    pub keeps_time: bool,
    /// The supply's supervisor is off in LPM2 and deeper.
    pub sleeps_unsupervised: bool,
    /// Its data sheet prices wake-ups, and modules by their own clocks, so the states name those.
    pub reports_in_detail: bool,
    pub fram: Fram,
    /// LOCKLPM5: the pins stay as they are, whatever the ports' registers say.
    pub pins_are_locked: bool,
    /// The special function registers' interrupt enables and flags.
    pub sfr_enables: u16,
    pub sfr_flags: u16,
    pub ports: Vec<PortPins>,
    /// A bit for each trigger line: those that enabled channels select, those that have risen
    /// since the DMA looked, those that are high, and those whose flag a transfer has reset.
    pub dma_listens: u64,
    pub dma_triggers: u64,
    pub dma_levels: u64,
    pub dma_answered: u64,
    /// The DMA sets this, and the core clears it when it has moved the data.
    pub dma_transfer: Option<Transfer>,
    peripherals: Peripherals<Self>,
}

impl Bus for System {
    type Address = u16;
    type Word = u16;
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

    #[inline]
    fn update_now(&mut self) {
        self.now = self.board.now();
    }
}

impl System {
    pub(super) fn new(board: Board, ports: usize, peripherals: PeripheralList<Self>) -> Self {
        Self {
            board,
            now: 0,
            next_event: NEVER,
            supply_v: 0.0,
            status: 0,
            power: Power::Off,
            core_level: 0,
            clock_limit: ClockLimit { hz: f64::INFINITY, reason: "" },
            wake_up_times: [0; 5],
            dco_hz: 0,
            reset_request: None,
            clocks: Clocks { mclk: Clock::from_hz(1e6), smclk: None, aclk: None, vlo: None },
            unknown_crystal: None,
            watchdog_clock: None,
            timer_outputs: TimerOutputs::default(),
            watch_crystal: None,
            watch_crystal_starts: NEVER,
            needs_watch_crystal: false,
            shuts_down_from: None,
            keeps_time: false,
            sleeps_unsupervised: false,
            reports_in_detail: false,
            fram: Fram::default(),
            is_shut_down: false,
            pins_are_locked: false,
            sfr_enables: 0,
            sfr_flags: 0,
            ports: vec![PortPins::default(); ports],
            dma_listens: 0,
            dma_triggers: 0,
            dma_levels: 0,
            dma_answered: 0,
            dma_transfer: None,
            peripherals: Peripherals::new(peripherals),
        }
    }

    pub fn request_reset(&mut self, reset: Reset) {
        self.reset_request = Some(self.reset_request.map_or(reset, |earlier| earlier.min(reset)));
        self.board.attention = true;
    }

    pub fn dma_listens_to(&self, trigger: u8) -> bool {
        self.dma_listens >> trigger & 1 != 0
    }

    /// A rising edge on a trigger line.
    pub fn trigger_dma(&mut self, trigger: u8) {
        if self.dma_listens_to(trigger) {
            self.dma_triggers |= 1 << trigger;
            self.board.attention = true;
        }
    }

    pub fn set_dma_level(&mut self, trigger: u8, is_high: bool) {
        if is_high != (self.dma_levels >> trigger & 1 != 0) {
            self.dma_levels ^= 1 << trigger;
            if is_high {
                self.trigger_dma(trigger);
            }
        }
    }

    pub fn clock(&self, source: Source) -> Option<Clock> {
        match source {
            Source::Aclk => self.clocks.aclk,
            Source::Smclk => self.clocks.smclk,
            Source::Vlo => self.clocks.vlo,
            Source::SlowModosc => Some(Clock::from_hz(MODOSC_HZ / 128.0)),
            Source::WatchCrystal => self.watch_crystal,
        }
    }

    /// CPUOFF, which stops MCLK.
    pub fn stops_cpu(&self) -> bool {
        u32::from(self.status) & CPUOFF != 0
    }

    /// OSCOFF, which stops ACLK.
    pub fn stops_aclk(&self) -> bool {
        u32::from(self.status) & OSCOFF != 0 && self.watchdog_clock != Some(Source::Aclk)
    }

    /// SCG1, which stops SMCLK.
    pub fn stops_smclk(&self) -> bool {
        u32::from(self.status) & SCG1 != 0 && self.watchdog_clock != Some(Source::Smclk)
    }

    /// SCG0, which stops the FLL, or the DCO's generator on chips without one.
    pub fn stops_fll(&self) -> bool {
        u32::from(self.status) & SCG0 != 0
    }

    pub fn is_selected(&self, pin: Pin) -> bool {
        let port = &self.ports[pin.port];
        if pin.function == 0 {
            return port.select & pin.mask() != 0;
        }
        let [low, high] = port.applied_select_bits.map(|bits| bits >> pin.bit & 1);
        high << 1 | low == pin.function
    }

    pub fn is_selected_output(&self, pin: Pin) -> bool {
        let port = &self.ports[pin.port];
        port.select & port.direction & pin.mask() != 0 && self.is_selected(pin)
    }

    /// Set what a pin shows while it is selected for its peripheral.
    pub fn drive_function(&mut self, pin: Pin, is_high: bool) {
        let differs = (self.ports[pin.port].function_out & pin.mask() != 0) != is_high;
        if differs && (pin.function == 0 || self.is_selected(pin)) {
            self.ports[pin.port].function_out ^= pin.mask();
            self.drive_port(pin.port);
        }
    }

    /// As `drive_function`, for a module that makes the pin an output itself. `None` ends that.
    pub fn drive_output(&mut self, pin: Pin, level: Option<bool>) {
        let is_output = level.is_some() && self.is_selected(pin);
        self.drive_function(pin, level == Some(true));
        if (self.ports[pin.port].function_outputs & pin.mask() != 0) != is_output {
            self.ports[pin.port].function_outputs ^= pin.mask();
            self.drive_port(pin.port);
        }
    }

    /// Put a port's registers on its pins.
    #[inline(always)]
    pub fn drive_port(&mut self, index: usize) {
        if self.pins_are_locked {
            return;
        }
        let port = &mut self.ports[index];
        port.applied_select_bits = port.select_bits;
        let PortPins { out, direction, resistor, select, function_out, .. } = *port;
        let drive = Drive {
            outputs: direction | port.function_outputs,
            high: (out & !select) | (function_out & select),
            pulled_up: resistor & out,
        };
        self.board.pins.drive_from_chip(index, drive, self.now);
    }
}

#[derive(Default)]
pub struct Requests {
    pub(super) maskable: Option<u16>,
    pub(super) non_maskable: Option<u16>,
    pub(super) clocks: [bool; 5],
    /// For each clock, the state of an oscillator that runs only while a peripheral needs it.
    pub(super) oscillators: [Option<&'static str>; 5],
    /// A port has an interrupt enabled, or pending too. GIE plays no part in leaving LPMx.5.
    pub(super) port_listens: bool,
    pub(super) port_wakes: bool,
    /// What goes on in LPM3.5.
    pub(super) in_shutdown: Option<Box<Schedule>>,
}

pub type Schedule = crate::peripheral::Schedule<Requests>;

impl Schedule {
    /// Ask for the interrupt whose vector lies at this address. The highest address wins.
    pub fn interrupt(&mut self, vector: u16) {
        self.requests.maskable = self.requests.maskable.max(Some(vector));
    }

    pub fn non_maskable_interrupt(&mut self, vector: u16) {
        self.requests.non_maskable = self.requests.non_maskable.max(Some(vector));
    }

    /// Say that a peripheral is using this clock.
    pub fn need(&mut self, source: Source) {
        self.requests.clocks[source as usize] = true;
    }

    /// Say that a module works, with its clock on a chip that is priced by that.
    pub fn name_working(&mut self, module: &'static str, source: Option<Source>, system: &System) {
        if !system.reports_in_detail {
            self.states.insert(module);
        } else if let Some(clock) = source.and_then(|source| system.clock(source)) {
            self.states.insert_clocked(module, clock.hz().round() as u32);
        }
    }

    /// Say that this state is on if any peripheral turns out to use the clock.
    pub fn name_if_needed(&mut self, source: Source, state: &'static str) {
        self.requests.oscillators[source as usize] = Some(state);
    }

    pub(super) fn name_needed_oscillators(&mut self) {
        for (state, is_needed) in self.requests.oscillators.into_iter().zip(self.requests.clocks) {
            if let Some(state) = state.filter(|_| is_needed) {
                self.states.insert(state);
            }
        }
    }
}
