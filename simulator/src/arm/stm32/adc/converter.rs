//! One ADC: its start-up, and its regular and injected sequences.

use super::NAMES;
use super::inputs::{Sample, Source};
use super::settings::*;
use crate::Effect;
use crate::arm::stm32::modules::Module;
use crate::arm::stm32::signals::Output;
use crate::arm::system::System;
use crate::board::analog::quantise;
use crate::peripheral::Write;
use crate::time::{Clock, NEVER, Time};

const INTERRUPTS: [u16; 3] = [18, 18, 47];
const DMA_REQUESTS: [Output; 3] = [Output::Channel1, Output::Channel2, Output::Channel3];

// From table 76 of the data sheet. Powering up takes one conversion, here the shortest at 12 bits.
const CALIBRATION_CYCLES: u32 = 116;
const POWER_UP_CYCLES: u32 = 15;
const TRIGGER_CYCLES: u32 = 2;

/// The DMA hears of a request only between instructions. Being this many cycles of the CPU late
/// is that alone, and no overrun.
const LONGEST_INSTRUCTION: Time = 64;

#[derive(Clone, Copy, PartialEq)]
enum Task {
    Calibrating,
    PoweringUp,
    Converting(usize),
}

/// How far a sequence has come.
#[derive(Clone, Copy, Default)]
struct Group {
    is_triggered: bool,
    rank: usize,
    /// The conversions so far of an oversampled result.
    conversions: u32,
    sum: u32,
}

#[derive(Default)]
pub struct Converter {
    index: usize,
    pub registers: Registers,
    groups: [Group; 2],
    task: Option<Task>,
    /// What the task still needed at `time`.
    cycles_left: u32,
    time: Time,
    /// No watchdog will raise a flag before this.
    calm_until: Time,
}

impl Converter {
    pub fn new(index: usize) -> Self {
        Self { index, ..Self::default() }
    }

    fn has(&self, register: usize, bits: u32) -> bool {
        self.registers.has(register, bits)
    }

    fn channel(&self, group: usize) -> usize {
        self.registers.channel(group, self.groups[group].rank)
    }

    /// Returns whether more than a flag has changed.
    pub fn note_read(&mut self, register: usize) -> bool {
        let flag = match register {
            DR => EOC,
            JDR1..=JDR4 => JEOC,
            _ => return false,
        };
        self.registers.0[ISR] &= !flag;
        self.has(IER, flag) || self.has(CFGR, DMAEN | AUTDLY)
    }

    pub fn write(&mut self, register: usize, write: Write<u32>, system: &mut System) {
        let words = &mut self.registers.0;
        match register {
            ISR => words[ISR] &= !write.value,
            CR => {
                let value = write.merge(words[CR]);
                self.set_power(value, system);
                self.command(value, system);
            }
            DR | JDR1..=JDR4 => {}
            _ => words[register] = write.merge(words[register]),
        }
    }

    fn set_power(&mut self, value: u32, system: &mut System) {
        let control = &mut self.registers.0[CR];
        *control = *control & !(DEEPPWD | ADVREGEN | ADCALDIF) | value & (DEEPPWD | ADCALDIF);
        if value & DEEPPWD == 0 {
            *control |= value & ADVREGEN;
        }
        let is_powered = *control & ADVREGEN != 0;
        if value & ADDIS != 0 || !is_powered {
            *control &= DEEPPWD | ADVREGEN | ADCALDIF;
            (self.task, self.groups) = Default::default();
        }
        if !is_powered && value & (ADEN | ADCAL) != 0 {
            let name = NAMES[self.index];
            system.board.warn(&format!("{name} has no power: clear DEEPPWD and set ADVREGEN"));
        }
    }

    /// Firmware can only set these bits, and the ADC clears them.
    fn command(&mut self, value: u32, system: &mut System) {
        if !self.has(CR, ADVREGEN) || value & ADDIS != 0 {
            return;
        }
        if !self.has(CR, ADEN | ADCAL) {
            if value & ADCAL != 0 {
                self.registers.0[CR] |= ADCAL;
                self.begin(Task::Calibrating, CALIBRATION_CYCLES, system.now);
            } else if value & ADEN != 0 {
                self.registers.0[CR] |= ADEN;
                self.begin(Task::PoweringUp, POWER_UP_CYCLES, system.now);
            }
        }
        for group in [REGULAR, INJECTED] {
            let start = ADSTART << group;
            if value & ADSTP << group != 0 {
                self.stop(group);
            } else if value & start != 0 && self.has(CR, ADEN) && !self.has(CR, start) {
                self.start(group, system);
            }
        }
    }

    fn start(&mut self, group: usize, system: &mut System) {
        self.registers.0[CR] |= ADSTART << group;
        let trigger = self.registers.trigger(group);
        self.groups[group] = match trigger {
            // Software steps through a discontinuous sequence by starting it again.
            None => Group { is_triggered: true, ..self.groups[group] },
            Some(_) => Group::default(),
        };
        if let Some(trigger) = trigger {
            trigger.forget(system);
        }
        if group == REGULAR {
            system.stm32.dma_ends.set(Module::Adc, DMA_REQUESTS[self.index], false);
        } else if !self.has(CFGR, JQDIS) {
            system.board.use_unmodelled(NAMES[self.index], "the injected queue");
        }
        if self.registers.edges(group) > 1 && matches!(trigger, Some(Source::Timer(..))) {
            system.board.use_unmodelled(NAMES[self.index], "a trigger's falling edge");
        }
    }

    fn stop(&mut self, group: usize) {
        self.registers.0[CR] &= !(ADSTART << group);
        self.groups[group] = Group::default();
        self.task.take_if(|task| *task == Task::Converting(group));
        if group == REGULAR && self.has(CFGR, JAUTO) {
            self.stop(INJECTED);
        }
    }

    fn begin(&mut self, task: Task, cycles: u32, time: Time) {
        (self.task, self.cycles_left, self.time) = (Some(task), cycles, time);
    }

    /// What a group that has been started waits for.
    pub fn trigger(&self, group: usize) -> Option<Source> {
        self.has(CR, ADSTART << group).then(|| self.registers.trigger(group)).flatten()
    }

    /// Take triggers, and begin the conversion that is due.
    pub fn follow_triggers(&mut self, system: &System) {
        for group in [REGULAR, INJECTED] {
            let has_fired = self.trigger(group).is_some_and(|source| source.has_fired(system));
            self.groups[group].is_triggered |= has_fired;
        }
        if self.task == Some(Task::Converting(REGULAR)) && self.groups[INJECTED].is_triggered {
            if self.has(CFGR2, ROVSM) {
                (self.groups[REGULAR].conversions, self.groups[REGULAR].sum) = (0, 0);
            }
            self.task = None;
            self.convert_next(TRIGGER_CYCLES + 1, system.now);
        } else if self.task.is_none() {
            self.convert_next(TRIGGER_CYCLES, system.now);
        }
    }

    fn convert_next(&mut self, delay_cycles: u32, time: Time) {
        let waits_for_reader = self.has(CFGR, AUTDLY) && self.has(ISR, EOC);
        let group = match self.groups.map(|group| group.is_triggered) {
            [_, true] => INJECTED,
            [true, _] if !waits_for_reader => REGULAR,
            _ => return,
        };
        let cycles = delay_cycles + self.registers.conversion_cycles(self.channel(group));
        self.begin(Task::Converting(group), cycles, time);
    }

    fn asks_dma(&self) -> bool {
        self.has(CFGR, DMAEN) && self.has(ISR, EOC) && !self.has(ISR, OVR)
    }

    fn dma_effect(&self, system: &System) -> Option<Effect> {
        let is_asking = self.has(CFGR, DMAEN) && !self.has(ISR, OVR);
        is_asking.then(|| system.stm32.dma_effect(Module::Adc, DMA_REQUESTS[self.index])).flatten()
    }

    pub fn follow_dma(&mut self, system: &mut System) {
        let (signals, line) = (&mut system.stm32, DMA_REQUESTS[self.index]);
        if signals.dma_ends.set(Module::Adc, line, false) && !self.has(CFGR, DMA_CIRCULAR) {
            self.stop(REGULAR);
        }
        signals.dma_requests.set(Module::Adc, line, self.asks_dma());
    }

    /// When the task ends, or later if the DMA is about to fetch the last result.
    fn due(&self, end: Time, system: &System) -> Time {
        let is_served = self.asks_dma() && self.dma_effect(system).is_some();
        end + if is_served { LONGEST_INSTRUCTION * system.clock.period() } else { 0 }
    }

    pub fn advance(&mut self, clock: Option<Clock>, switches: u32, system: &mut System) {
        let Some(clock) = clock else {
            self.time = system.now;
            return;
        };
        while let Some(task) = self.task {
            let end = clock.tick_after(self.time, self.cycles_left.into());
            if end > system.now {
                self.cycles_left -= clock.ticks_between(self.time, system.now) as u32;
                self.time = system.now;
                return;
            }
            if self.due(end, system) > system.now {
                return;
            }
            (self.task, self.time) = (None, end);
            match task {
                Task::Calibrating => self.registers.0[CR] &= !ADCAL,
                Task::PoweringUp => self.registers.0[ISR] |= ADRDY,
                Task::Converting(group) => self.convert(group, clock, switches, system),
            }
            self.skip_unseen_rounds(clock, system.now.min(self.calm_until));
            self.convert_next(0, self.time);
        }
    }

    /// Once results overrun unread, only the last round of a continuous sequence leaves a trace.
    fn skip_unseen_rounds(&mut self, clock: Clock, until: Time) {
        let (registers, group) = (&self.registers, self.groups[REGULAR]);
        let begins_round = group.is_triggered && group.rank == 0 && group.conversions == 0;
        if begins_round && registers.0[ISR] & (OVR | EOS) == OVR | EOS && self.runs_freely() {
            let round = self.round(clock);
            self.time += (until.saturating_sub(self.time) / round).saturating_sub(1) * round;
        }
    }

    /// How long the regular sequence takes.
    fn round(&self, clock: Clock) -> Time {
        let registers = &self.registers;
        let channels = (0..registers.length(REGULAR)).map(|at| registers.channel(REGULAR, at));
        let cycles: u32 = channels.map(|channel| registers.conversion_cycles(channel)).sum();
        Time::from(cycles * registers.ratio(REGULAR)) * clock.period()
    }

    /// Look ahead for the watchdogs, so that steady inputs within their bounds cost no events.
    pub fn foresee_alarms(&mut self, clock: Clock, switches: u32, system: &mut System) {
        self.calm_until = NEVER;
        if !self.registers.has_watchdog() || !self.groups[REGULAR].is_triggered {
            return;
        }
        // The result that is under way may hold samples from this long ago.
        let since = system.now.saturating_sub(self.round(clock));
        for rank in 0..self.registers.length(REGULAR) {
            let channel = self.registers.channel(REGULAR, rank);
            let sample = self.sample(channel, clock, switches, since);
            let sum = self.code(sample, system) * self.registers.ratio(REGULAR);
            let is_calm =
                self.registers.alarms(REGULAR, channel, sum) & !self.registers.0[ISR] == 0;
            let until = if is_calm { sample.next_change(system) } else { 0 };
            self.calm_until = self.calm_until.min(until);
        }
    }

    fn sample(&self, channel: usize, clock: Clock, switches: u32, end: Time) -> Sample {
        let half_cycles = Time::from(2 * self.registers.sampling_cycles(channel) + 1);
        let duration = half_cycles * clock.period() / 2;
        Sample { converter: self.index, channel, switches, duration, end }
    }

    fn code(&self, sample: Sample, system: &mut System) -> u32 {
        let is_differential = self.has(DIFSEL, 1 << sample.channel);
        quantise(sample.fraction(is_differential, system), self.registers.bits()).into()
    }

    fn convert(&mut self, index: usize, clock: Clock, switches: u32, system: &mut System) {
        let approximation = Time::from(2 * self.registers.bits() + 1) * clock.period() / 2;
        let (channel, sampled) = (self.channel(index), self.time.saturating_sub(approximation));
        let code = self.code(self.sample(channel, clock, switches, sampled), system);
        let group = &mut self.groups[index];
        group.sum += code;
        group.conversions += 1;
        if group.conversions >= self.registers.ratio(index) {
            let sum = std::mem::take(&mut group.sum);
            group.conversions = 0;
            self.store(index, channel, sum);
            self.step_sequence(index);
        } else if index == REGULAR && self.has(CFGR2, TROVS) {
            self.await_trigger(REGULAR);
        }
    }

    fn store(&mut self, group: usize, channel: usize, sum: u32) {
        let result = self.registers.result(group, channel, sum);
        let alarms = self.registers.alarms(group, channel, sum);
        let overruns = self.has(ISR, EOC);
        let keeps_old = self.has(ISR, EOC | OVR) && !self.has(CFGR, OVRMOD);
        let words = &mut self.registers.0;
        words[ISR] |= alarms;
        if group == INJECTED {
            words[JDR1 + self.groups[INJECTED].rank] = result;
            words[ISR] |= JEOC;
            return;
        }
        words[ISR] |= EOSMP | EOC | if overruns { OVR } else { 0 };
        if !keeps_old {
            words[DR] = result;
        }
    }

    fn step_sequence(&mut self, group: usize) {
        let rank = self.groups[group].rank + 1;
        if rank < self.registers.length(group) {
            self.groups[group].rank = rank;
            if self.registers.pauses_after(group, rank) {
                self.await_trigger(group);
            }
            return;
        }
        self.groups[group].rank = 0;
        self.registers.0[ISR] |= [EOS, JEOS][group];
        self.groups[INJECTED].is_triggered |= group == REGULAR && self.has(CFGR, JAUTO);
        if group == INJECTED || !self.has(CFGR, CONT) {
            self.await_trigger(group);
        }
    }

    fn await_trigger(&mut self, group: usize) {
        self.groups[group].is_triggered = false;
        if self.registers.trigger(group).is_none() {
            self.registers.0[CR] &= !(ADSTART << group);
        }
    }

    /// The input of the NVIC, and its level.
    pub fn interrupt(&self) -> (u16, bool) {
        (INTERRUPTS[self.index], self.has(ISR, self.registers.0[IER]))
    }

    /// What results lead to.
    pub fn effect(&self, system: &System) -> Effect {
        match self.dma_effect(system) {
            Some(effect) if effect != Effect::Internal => effect,
            _ if self.has(IER, !ADRDY) => system.effect_of(INTERRUPTS[self.index]),
            _ => Effect::Internal,
        }
    }

    pub fn is_at_work(&self) -> bool {
        self.task.is_some() || self.has(CR, 3 * ADSTART)
    }

    /// The conversions a second that its analog part draws current for. `None` while that is off.
    pub fn rate(&self, clock: Option<Clock>) -> Option<u32> {
        let cycles = match self.task {
            Some(Task::Converting(group)) => self.registers.conversion_cycles(self.channel(group)),
            _ => POWER_UP_CYCLES,
        };
        let hz = clock.filter(|_| self.task.is_some()).map_or(0.0, Clock::hz);
        self.has(CR, ADVREGEN).then(|| (hz / f64::from(cycles)).round() as u32)
    }

    /// When something next changes that firmware can be told of, or that draws another current.
    pub fn next_event(&self, clock: Clock, system: &System) -> (Time, Effect) {
        let (cycles, effect) = match self.task {
            None => return (NEVER, Effect::Internal),
            Some(Task::Converting(group)) => {
                if self.runs_unheard(system) {
                    return (self.calm_until, self.effect(system));
                }
                let is_stepped = group == REGULAR && self.has(CFGR2, TROVS);
                let left =
                    self.registers.ratio(group).saturating_sub(self.groups[group].conversions + 1);
                let each = self.registers.conversion_cycles(self.channel(group));
                (self.cycles_left + if is_stepped { 0 } else { left * each }, self.effect(system))
            }
            Some(_) => (self.cycles_left, Effect::Progress),
        };
        (self.due(clock.tick_after(self.time, cycles.into()), system), effect)
    }

    /// Whether the regular sequence repeats by itself.
    fn runs_freely(&self) -> bool {
        self.registers.0[CFGR] & (CONT | JAUTO | AUTDLY) == CONT
            && !self.has(CFGR2, TROVS)
            && !self.groups[INJECTED].is_triggered
    }

    /// Whether it will convert on at one rate, and tell no one.
    fn runs_unheard(&self, system: &System) -> bool {
        let registers = &self.registers;
        let cycles = |rank| registers.sampling_cycles(registers.channel(REGULAR, rank));
        self.runs_freely()
            && !self.has(IER, !(ADRDY | ALARMS))
            && self.calm_until > system.now
            && self.dma_effect(system).is_none()
            && (1..registers.length(REGULAR)).all(|rank| cycles(rank) == cycles(0))
    }
}
