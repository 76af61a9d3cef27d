//! The real-time clock: its registers, the wake-up timer, the two alarms and the backup registers.
//!
//! The register bits are from ST's headers and drivers. Unconfirmed: the two ticks that each
//! handshake takes, and which reads lock the shadow registers.
//!
//! It has subseconds and calibration, and wakes the chip from every mode. Left out: tamper, time stamps,
//! the output pin and the reference clock.

mod date;

use std::ops::Range;

use super::Mode;
use super::counting::{Crossing, Divider, Stopwatch};
use crate::Effect;
use crate::arm::system::{Reset, Schedule, System};
use crate::bits::bits_if;
use crate::peripheral::{Lanes, Peripheral, Write};
use crate::time::{Clock, Time};
use date::Date;

const BASE: u32 = 0x4000_2800;
const TR: u32 = 0x00;
const DR: u32 = 0x04;
const CR: u32 = 0x08;
const ISR: u32 = 0x0C;
const PRER: u32 = 0x10;
const WUTR: u32 = 0x14;
const ALRMAR: u32 = 0x1C;
const ALRMBR: u32 = 0x20;
const WPR: u32 = 0x24;
const SSR: u32 = 0x28;
const SHIFTR: u32 = 0x2C;
const CALR: u32 = 0x3C;
const TAMPCR: u32 = 0x40;
const ALRMASSR: u32 = 0x44;
const ALRMBSSR: u32 = 0x48;
const OR: u32 = 0x4C;
const BKP0R: u32 = 0x50;
const END: u32 = 0xD0;

// In CR.
const WUCKSEL: u32 = 7;
const BYPSHAD: u32 = 1 << 5;
const FMT: u32 = 1 << 6;
const ADD1H: u32 = 1 << 16;
const SUB1H: u32 = 1 << 17;
const LEFT_OUT: [(u32, &str); 3] = [
    (1 << 4, "CR (the reference clock)"),
    (1 << 11 | 1 << 24, "CR (time stamps)"),
    (7 << 21, "CR (the output pin)"),
];

// Each is an enable in CR and a flag in ISR. Its interrupt's enable lies four bits higher.
const ALARMS: [u32; 2] = [1 << 8, 1 << 9];
const WAKE_UP: u32 = 1 << 10;
const UNITS: [u32; 3] = [ALARMS[0], ALARMS[1], WAKE_UP];

// In ISR.
const INITS: u32 = 1 << 4;
const RSF: u32 = 1 << 5;
const INITF: u32 = 1 << 6;
const INIT: u32 = 1 << 7;

const KEYS: [u32; 2] = [0xCA, 0x53];
const TAMPER_ENABLES: u32 = 1 << 0 | 1 << 3 | 1 << 5;
const ALARM_LINE: u32 = 18;
const WAKE_UP_LINE: u32 = 20;
const HANDSHAKE: Crossing = Crossing(2);

#[derive(Clone, Copy, Default)]
struct Alarm {
    fields: u32,
    fraction: u32,
    /// `None` if it is off, or can never match.
    steps_left: Option<u128>,
}

#[derive(Default)]
pub struct Rtc {
    date: Date,
    control: u32,
    flags: u32,
    /// How many of the keys have been written.
    keys: usize,
    is_initialising: bool,
    entering: Crossing,
    synchronising: Crossing,
    /// For each of `UNITS`, after it was turned off.
    stopping: [Crossing; 3],
    /// The shadow registers, from a read of a lower one until DR is read.
    locked_time: Option<u32>,
    locked_day: Option<u32>,
    alarms: [Alarm; 2],
    wake_up_reload: u32,
    wake_up: Divider,
    calibration: u32,
    tamper: u32,
    option: u32,
    backup: [u32; 32],
    watch: Stopwatch,
}

impl Rtc {
    pub fn new() -> Self {
        Self { wake_up_reload: 0xFFFF, synchronising: HANDSHAKE, ..Self::default() }
    }

    /// RTCCLK at its mean rate after the smooth calibration, while the calendar counts.
    fn calendar_clock(&self, system: &System) -> Option<Clock> {
        const CYCLE: f64 = (1 << 20) as f64;
        let clock = system.stm32.clocks.rtc.filter(|_| !self.is_initialising)?;
        if self.calibration == 0 {
            return Some(clock);
        }
        let masked = f64::from(self.calibration & 0x1FF) - f64::from(self.calibration >> 15 << 9);
        Some(Clock::from_hz(clock.hz() * CYCLE / (CYCLE + masked)))
    }

    /// What the wake-up timer divides RTCCLK by. `None` if it counts the calendar's seconds.
    fn wake_up_divisor(&self) -> Option<u32> {
        (self.control & WUCKSEL < 4).then(|| 16 >> (self.control & WUCKSEL))
    }

    fn wake_up_period(&self) -> u128 {
        let extra = if self.control & WUCKSEL >= 6 { 1 << 16 } else { 0 };
        u128::from(self.wake_up_reload) + extra + 1
    }

    fn time_after_steps(&self, steps: u128, system: &System) -> Option<Time> {
        Some(self.calendar_clock(system)?.tick_after(system.now, self.date.ticks_for(steps)))
    }

    fn next_wake_up(&self, system: &System) -> Option<Time> {
        match self.wake_up_divisor() {
            Some(divisor) => {
                let clock = system.stm32.clocks.rtc?.divided(divisor);
                Some(clock.tick_after(system.now, self.wake_up.0))
            }
            None => self.time_after_steps(self.date.steps_for(self.wake_up.0), system),
        }
    }

    fn aim_alarm(&mut self, index: usize) {
        let alarm = &mut self.alarms[index];
        let is_on = self.control & ALARMS[index] != 0;
        alarm.steps_left =
            is_on.then(|| self.date.steps_to_alarm(alarm.fields, alarm.fraction)).flatten();
    }

    fn status(&self) -> u32 {
        let is_writable = |at: usize| self.control & UNITS[at] == 0 && self.stopping[at].is_over();
        let has_shadows = !self.is_initialising && self.control & BYPSHAD == 0;
        self.flags
            | (0..UNITS.len()).map(|at| bits_if(is_writable(at), 1 << at)).sum::<u32>()
            | bits_if(self.date.day() >> 16 != 0, INITS)
            | bits_if(has_shadows && self.synchronising.is_over(), RSF)
            | bits_if(self.is_initialising && self.entering.is_over(), INITF)
            | bits_if(self.is_initialising, INIT)
    }

    fn requests(&self) -> u32 {
        self.flags & self.control >> 4
    }

    fn set_control(&mut self, value: u32, system: &mut System) {
        // The wake-up timer keeps its clock while it runs.
        let kept = if self.control & WAKE_UP != 0 { WUCKSEL } else { 0 };
        let old = self.control;
        self.control = old & kept | value & !kept & 0x01FC_FF7F;
        self.date.has_twelve_hours = value & FMT != 0;
        for (stopping, unit) in self.stopping.iter_mut().zip(UNITS) {
            if old & !value & unit != 0 {
                *stopping = HANDSHAKE;
            }
        }
        if !old & value & WAKE_UP != 0 {
            self.wake_up = Divider(self.wake_up_period());
        }
        if (old ^ value) & BYPSHAD != 0 {
            self.synchronise();
        }
        if value & ADD1H != 0 {
            self.date.add_seconds(3600);
        } else if value & SUB1H != 0 {
            self.date.subtract_hour();
        }
        for (_, setting) in LEFT_OUT.iter().filter(|(bits, _)| value & bits != 0) {
            system.board.use_unmodelled("RTC", setting);
        }
    }

    fn synchronise(&mut self) {
        (self.synchronising, self.locked_time, self.locked_day) = (HANDSHAKE, None, None);
    }

    fn set_status(&mut self, value: u32) {
        let was_initialising = std::mem::replace(&mut self.is_initialising, value & INIT != 0);
        match (was_initialising, self.is_initialising) {
            (false, true) => self.entering = HANDSHAKE,
            (true, false) => self.date.start(),
            _ => {}
        }
        if was_initialising || value & RSF == 0 {
            self.synchronise();
        }
    }

    fn write_protected(&mut self, offset: u32, value: u32, system: &mut System) {
        let is_off = |unit: u32| self.control & unit == 0 || self.is_initialising;
        let alarm = usize::from(matches!(offset, ALRMBR | ALRMBSSR));
        match offset {
            TR if self.is_initialising => self.date.set_time(value),
            DR if self.is_initialising => self.date.set_day(value),
            PRER if self.is_initialising => self.date.prescalers = value & 0x007F_7FFF,
            CR => self.set_control(value, system),
            ISR => self.set_status(value),
            WUTR if is_off(WAKE_UP) => self.wake_up_reload = value & 0xFFFF,
            ALRMAR | ALRMBR if is_off(ALARMS[alarm]) => self.alarms[alarm].fields = value,
            ALRMASSR | ALRMBSSR if is_off(ALARMS[alarm]) => {
                self.alarms[alarm].fraction = value & 0x0F00_7FFF;
            }
            SHIFTR => {
                self.date.subseconds = (self.date.subseconds + (value & 0x7FFF)) & 0xFFFF;
                self.date.add_seconds((value >> 31).into());
                self.synchronise();
            }
            CALR => self.calibration = value & 0xE1FF,
            _ => {}
        }
        (0..ALARMS.len()).for_each(|index| self.aim_alarm(index));
    }
}

impl Peripheral<System> for Rtc {
    fn addresses(&self) -> Vec<Range<u32>> {
        std::iter::once(BASE..BASE + END).collect()
    }

    fn peek(&self, address: u32, _system: &System) -> u32 {
        match address - BASE {
            TR => self.locked_time.unwrap_or_else(|| self.date.time()),
            DR => self.locked_day.unwrap_or_else(|| self.date.day()),
            CR => self.control,
            ISR => self.status(),
            PRER => self.date.prescalers,
            WUTR => self.wake_up_reload,
            ALRMAR => self.alarms[0].fields,
            ALRMBR => self.alarms[1].fields,
            SSR => self.date.subseconds,
            CALR => self.calibration,
            TAMPCR => self.tamper,
            ALRMASSR => self.alarms[0].fraction,
            ALRMBSSR => self.alarms[1].fraction,
            OR => self.option,
            offset @ BKP0R.. => self.backup[(offset - BKP0R) as usize / 4],
            _ => 0,
        }
    }

    fn read(&mut self, address: u32, _lanes: Lanes<u32>, system: &mut System) -> u32 {
        let (offset, value) = (address - BASE, self.peek(address, system));
        if offset == DR {
            (self.locked_time, self.locked_day) = (None, None);
        } else if matches!(offset, SSR | TR) && self.control & BYPSHAD == 0 {
            self.locked_day.get_or_insert(self.date.day());
            if offset == SSR {
                self.locked_time.get_or_insert(self.date.time());
            }
        }
        value
    }

    fn write(&mut self, address: u32, write: Write<u32>, system: &mut System) {
        let value = write.merge(self.peek(address, system));
        let offset = address - BASE;
        if offset == ISR {
            self.flags &= value;
        }
        match offset {
            WPR if value & 0xFF == KEYS[0] => self.keys = 1,
            WPR => self.keys = if (self.keys, value & 0xFF) == (1, KEYS[1]) { 2 } else { 0 },
            TAMPCR => {
                self.tamper = value & 0x01FF_FFFF;
                if value & TAMPER_ENABLES != 0 {
                    system.board.use_unmodelled("RTC", "TAMPCR");
                }
            }
            OR => self.option = value & 3,
            BKP0R.. => self.backup[(offset - BKP0R) as usize / 4] = value,
            _ if self.keys == KEYS.len() => self.write_protected(offset, value, system),
            _ => {}
        }
    }

    fn reset(&mut self, _reset: Reset, _system: &mut System) {
        *self = Self::new();
    }

    /// The shadow registers lie outside the backup domain.
    fn start(&mut self, _system: &mut System) {
        self.synchronise();
    }

    fn advance(&mut self, system: &mut System) {
        let (lap, clock) = (self.watch.lap(system.now), system.stm32.clocks.rtc);
        let ticks = lap.ticks(clock);
        if ticks == 0 && self.calibration == 0 {
            return;
        }
        for crossing in
            self.stopping.iter_mut().chain([&mut self.entering, &mut self.synchronising])
        {
            crossing.count(ticks);
        }
        let (steps, seconds) = self.date.count(lap.ticks(self.calendar_clock(system)));
        for (index, flag) in ALARMS.into_iter().enumerate() {
            match &mut self.alarms[index].steps_left {
                Some(left) if *left > steps => *left -= steps,
                Some(_) => {
                    self.flags |= flag;
                    self.aim_alarm(index);
                }
                None => {}
            }
        }
        if self.control & WAKE_UP != 0 {
            let divided = |divisor| lap.ticks(clock.map(|clock| clock.divided(divisor)));
            let counts = self.wake_up_divisor().map_or(seconds, divided);
            if self.wake_up.count(counts, self.wake_up_period()) != 0 {
                self.flags |= WAKE_UP;
            }
        }
    }

    fn drive(&mut self, system: &mut System) {
        let (requests, signals) = (self.requests(), &mut system.stm32);
        signals.set_exti_line(ALARM_LINE, requests & !WAKE_UP != 0);
        signals.set_exti_line(WAKE_UP_LINE, requests & WAKE_UP != 0);
        signals.rtc_wakes = requests != 0;
    }

    fn schedule(&self, system: &System, schedule: &mut Schedule) {
        let signals = &system.stm32;
        let Some(clock) = signals.clocks.rtc else { return };
        schedule.states.insert("rtc");
        // The time of day is lost when its clock stops.
        if signals.clocks.lse != Some(clock) {
            let is_lsi = signals.clocks.lsi == Some(clock);
            schedule.requests.sleep_no_deeper(if is_lsi { Mode::Standby } else { Mode::Sleep });
        }
        let awaited = self.control & self.control >> 4 & !self.flags;
        for (index, unit) in UNITS.into_iter().enumerate().filter(|(_, unit)| awaited & unit != 0) {
            let (line, time) = if unit == WAKE_UP {
                (WAKE_UP_LINE, self.next_wake_up(system))
            } else {
                let steps = self.alarms[index].steps_left;
                (ALARM_LINE, steps.and_then(|steps| self.time_after_steps(steps, system)))
            };
            let effect = if signals.mode >= Mode::Standby {
                Effect::Reset
            } else if signals.exti_heard >> line & 1 != 0 {
                Effect::Interrupt
            } else {
                Effect::Internal
            };
            if let Some(time) = time {
                schedule.agenda.add(time, effect);
            }
        }
    }
}
