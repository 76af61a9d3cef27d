//! The signals that join an STM32's peripherals. Each says who sets it.

use super::dma::{CHANNELS, Listener};
use super::modules::{BusName, Module, ModuleSet};
use super::pads::Port;
use crate::Effect;
use crate::board::pins::Pin;
use crate::board::timeline::ACTIVE;
use crate::time::Clock;

pub const PORTS: usize = 8;
pub const HSI16_HZ: f64 = 16e6;

/// From the lightest to the deepest.
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd)]
pub enum Mode {
    #[default]
    Run,
    Sleep,
    Stop0,
    Stop1,
    Stop2,
    Standby,
    Shutdown,
}

impl Mode {
    pub fn name(self) -> &'static str {
        [ACTIVE, "sleep", "stop0", "stop1", "stop2", "standby", "shutdown"][self as usize]
    }

    /// The state of leaving it, where that has a current of its own.
    pub fn waking_name(self) -> Option<&'static str> {
        const NAMES: [&str; 5] =
            ["waking-stop0", "waking-stop1", "waking-stop2", "waking-standby", "waking-shutdown"];
        (self as usize).checked_sub(Self::Stop0 as usize).map(|depth| NAMES[depth])
    }
}

/// What a module's kernel clock is taken from.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Source {
    Bus,
    System,
    Hsi16,
    Lsi,
    Lse,
    PllSai1,
    PllSai2,
    Nothing,
}

/// Each is `None` while it does not run.
#[derive(Clone, Copy, Default)]
pub struct Clocks {
    pub system: Option<Clock>,
    pub ahb: Option<Clock>,
    pub apb1: Option<Clock>,
    pub apb2: Option<Clock>,
    pub hsi16: Option<Clock>,
    pub lsi: Option<Clock>,
    pub lse: Option<Clock>,
    /// The R outputs of PLLSAI1 and PLLSAI2.
    pub for_adc: [Option<Clock>; 2],
    /// RTCCLK, while RTCEN is set.
    pub rtc: Option<Clock>,
}

/// One of a module's outputs to the DMA controllers, the ADC or another timer.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Output {
    /// Data can be read.
    Receive,
    Transmit,
    Update,
    /// Of a timer. To the DMA, the first three also stand for the three ADCs.
    Channel1,
    Channel2,
    Channel3,
    Channel4,
    /// TRGO. To the DMA, a timer's trigger or commutation event.
    Trigger,
    Trigger2,
}

/// A bit for each output of each module.
#[derive(Clone, Copy, Default)]
pub struct Lines([ModuleSet; Output::Trigger2 as usize + 1]);

impl Lines {
    pub fn is_high(&self, module: Module, output: Output) -> bool {
        self.0[output as usize].has(module)
    }

    /// Returns whether it was high.
    pub fn set(&mut self, module: Module, output: Output, is_high: bool) -> bool {
        self.0[output as usize].set(module, is_high)
    }
}

/// What the modules behind one alternate function do to a port's pins.
#[derive(Clone, Copy, Default)]
pub struct Outputs {
    pub driven: u16,
    pub high: u16,
}

#[derive(Default)]
pub struct Signals {
    /// PWR. While the chip wakes from a stop mode, it is still in that mode.
    pub mode: Mode,
    /// PWR: VOS.
    pub is_in_range_2: bool,
    /// PWR: DBP.
    pub backup_is_writable: bool,
    /// PWR, in standby and shutdown: the pins of each port that are pulled up, and down.
    pub standby_pulls: [(u16, u16); PORTS],

    /// RCC.
    pub clocks: Clocks,
    /// RCC: the clock on which a stop mode ends, and the MSI's whether it runs or not.
    pub wakes_on_hsi16: bool,
    pub msi_hz: f64,
    /// RCC: the gates that are open in the present mode.
    pub gates: ModuleSet,
    /// RCC: CCIPR.
    pub kernel_choices: u32,
    /// RCC sets these, and `gate.rs` carries them out.
    pub held_in_reset: ModuleSet,
    pub resets_due: ModuleSet,
    pub backup_reset_is_due: bool,
    /// A UART that needs HSI16 in a stop mode, which then runs for it.
    pub hsi16_requests: ModuleSet,
    /// The IWDG, which keeps the LSI on.
    pub iwdg_runs: bool,

    /// GPIO.
    pub ports: [Port; PORTS],
    /// GPIO: the alternate function of each pin that is in that mode.
    pub functions: [[Option<u8>; 16]; PORTS],
    /// Through `drive_pin`: by port and alternate function.
    pub outputs: [[Outputs; 16]; PORTS],

    /// Through `set_exti_line`: the levels of EXTI's lines from 16 up.
    pub exti_lines: u64,
    /// The edges on those lines that EXTI has not yet taken.
    pub exti_rises: u64,
    pub exti_falls: u64,
    /// EXTI: the lines whose edges or levels reach the NVIC or the core's event input.
    pub exti_heard: u64,
    /// EXTI raises a pin line's bit at each chosen edge, and the ADC lowers it.
    pub exti_pulses: u16,
    /// SYSCFG: the port of each of EXTI's pin lines.
    pub exti_ports: [u8; 16],
    /// The RTC: one of its flags is set with its interrupt enabled, which ends standby and shutdown.
    pub rtc_wakes: bool,
    /// Each timer's trigger output to the others.
    pub timer_links: [super::tim::Link; super::tim::TIMERS],

    /// A module raises its line, and the DMA lowers it as it serves it. A request that lasts is
    /// set again in each `drive`.
    pub dma_requests: Lines,
    /// The DMA: what each channel of each controller would serve. See `dma_effect`.
    pub dma_listeners: [[Option<Listener>; CHANNELS]; 2],
    /// The DMA raises a line as it makes a channel's last transfer, and the module lowers it.
    pub dma_ends: Lines,
    /// A timer raises its line at each event, and the listener lowers it.
    pub triggers: Lines,
    /// The ADC: the triggers that it waits for, so that their timers schedule each.
    pub triggers_heard: Lines,
    /// The ADC: whether a conversion that they start may reach the CPU.
    pub triggers_are_awaited: bool,
}

impl Signals {
    pub fn is_clocked(&self, module: Module) -> bool {
        self.bus_clock(module).is_some()
    }

    /// HCLK or PCLK, as it reaches the module.
    pub fn bus_clock(&self, module: Module) -> Option<Clock> {
        let clock = match module.bus() {
            BusName::Ahb => self.clocks.ahb,
            BusName::Apb1 => self.clocks.apb1,
            BusName::Apb2 => self.clocks.apb2,
        };
        clock.filter(|_| self.gates.has(module))
    }

    /// What CCIPR chooses for the module. `None` if it has no choice.
    pub fn kernel_source(&self, module: Module) -> Option<Source> {
        use Source::{Bus, Hsi16, Lse, Lsi, Nothing, PllSai1, PllSai2, System};
        const UART: [Source; 4] = [Bus, System, Hsi16, Lse];
        const I2C: [Source; 4] = [Bus, System, Hsi16, Nothing];
        const LPTIM: [Source; 4] = [Bus, Lsi, Hsi16, Lse];
        let (shift, sources) = match module {
            Module::Usart1 => (0, UART),
            Module::Usart2 => (2, UART),
            Module::Usart3 => (4, UART),
            Module::Uart4 => (6, UART),
            Module::Uart5 => (8, UART),
            Module::Lpuart1 => (10, UART),
            Module::I2c1 => (12, I2C),
            Module::I2c2 => (14, I2C),
            Module::I2c3 => (16, I2C),
            Module::Lptim1 => (18, LPTIM),
            Module::Lptim2 => (20, LPTIM),
            Module::Adc => (28, [Nothing, PllSai1, PllSai2, System]),
            _ => return None,
        };
        Some(sources[self.kernel_choices as usize >> shift & 3])
    }

    /// The clock that the module works by. `None` while its gate or the mode stops it.
    pub fn kernel_clock(&self, module: Module) -> Option<Clock> {
        if !self.gates.has(module) || self.mode > Self::deepest_powered(module) {
            return None;
        }
        let clocks = &self.clocks;
        match self.kernel_source(module).unwrap_or(Source::Bus) {
            Source::Bus if module.is_timer() => {
                // On a divided bus a timer gets twice the bus's clock.
                let (ahb, bus) = clocks.ahb.zip(self.bus_clock(module))?;
                Some(ahb.divided(((ahb.hz() / bus.hz()).round() as u32 / 2).max(1)))
            }
            Source::Bus => self.bus_clock(module),
            Source::System => clocks.system,
            Source::Hsi16 if self.hsi16_requests.has(module) => Some(Clock::from_hz(HSI16_HZ)),
            Source::Hsi16 => clocks.hsi16,
            Source::Lsi => clocks.lsi,
            Source::Lse => clocks.lse,
            Source::PllSai1 => clocks.for_adc[0],
            Source::PllSai2 => clocks.for_adc[1],
            Source::Nothing => None,
        }
    }

    pub fn deepest_powered(module: Module) -> Mode {
        match module {
            Module::Lpuart1 | Module::I2c3 | Module::Lptim1 => Mode::Stop2,
            _ => Mode::Stop1,
        }
    }

    /// The deepest mode in which the module's kernel clock can run.
    pub fn deepest_mode(&self, module: Module) -> Mode {
        match self.kernel_source(module) {
            Some(Source::Hsi16 | Source::Lsi | Source::Lse) => Self::deepest_powered(module),
            _ => Mode::Sleep,
        }
    }

    /// Whether GPIO gives the pin to the alternate function that `pin.function` names.
    pub fn has_function(&self, pin: Pin) -> bool {
        self.functions[pin.port][usize::from(pin.bit)] == Some(pin.function)
    }

    /// Set what the alternate function `pin.function` puts out. `None` leaves the pin floating.
    pub fn drive_pin(&mut self, pin: Pin, level: Option<bool>) {
        let (outputs, mask) =
            (&mut self.outputs[pin.port][usize::from(pin.function)], pin.wide_mask());
        outputs.driven = outputs.driven & !mask | if level.is_some() { mask } else { 0 };
        outputs.high = outputs.high & !mask | if level == Some(true) { mask } else { 0 };
    }

    /// What a coming trigger for the ADC would lead to.
    pub fn trigger_effect(&self) -> Effect {
        if self.triggers_are_awaited { Effect::Progress } else { Effect::Internal }
    }

    pub fn set_exti_line(&mut self, line: u32, is_high: bool) {
        let changed = (self.exti_lines ^ u64::from(is_high) << line) & 1 << line;
        self.exti_lines ^= changed;
        self.exti_rises |= changed & self.exti_lines;
        self.exti_falls |= changed & !self.exti_lines;
    }
}
