//! A timer's time base and compare units, in ticks of the timer's clock.
//!
//! It jumps from one count at which something happens to the next, and over whole periods that
//! are all alike.

// Events. The first five are flags in SR.
pub const UPDATE: u32 = 1 << 0;
/// Channel 1's match or capture. This and the next two have a bit for each channel.
pub const MATCH: u32 = 1 << 1;
/// Channel 1's reference rises.
pub const RISE: u32 = 1 << 8;
pub const FALL: u32 = 1 << 12;
/// One pulse is over, and the counter has stopped.
pub const STOP: u32 = 1 << 7;

// In CR1.
pub const CEN: u32 = 1 << 0;
pub const UDIS: u32 = 1 << 1;
pub const URS: u32 = 1 << 2;
const OPM: u32 = 1 << 3;
pub const DIR: u32 = 1 << 4;
pub const CMS: u32 = 3 << 5;
pub const ARPE: u32 = 1 << 7;

/// After this many turns at the counter's ends, even an output that toggles once in a
/// centre-aligned period is back where it was.
const TURNS_A_ROUND: u128 = 4;

/// A register whose new value may wait for the next update event.
#[derive(Clone, Copy, Default)]
pub struct Preloaded {
    pub written: u32,
    pub active: u32,
}

impl Preloaded {
    pub fn set(&mut self, value: u32, waits: bool) {
        self.written = value;
        if !waits {
            self.active = value;
        }
    }
}

#[derive(Clone, Copy, Default)]
pub struct Channel {
    /// Its byte of CCMRx.
    pub setting: u8,
    pub compare: Preloaded,
    /// OCxREF.
    pub reference: bool,
}

impl Channel {
    pub fn is_output(&self) -> bool {
        self.setting & 3 == 0
    }

    pub fn preloads(&self) -> bool {
        self.setting & 8 != 0
    }
}

#[derive(Clone, Copy, Default)]
pub struct Counter {
    /// CR1.
    pub control: u32,
    pub most: u32,
    pub count: u32,
    pub top: Preloaded,
    pub prescaler: Preloaded,
    pub repetition: Preloaded,
    pub channels: [Channel; 4],
    pub channel_count: usize,
    /// The ticks since the last count.
    phase: u32,
    /// The turns that go by before the one that updates.
    repeats_left: u32,
}

impl Counter {
    pub fn new(most: u32, channel_count: usize) -> Self {
        let top = Preloaded { written: most, active: most };
        Self { most, top, channel_count, ..Self::default() }
    }

    pub fn has(&self, bits: u32) -> bool {
        self.control & bits != 0
    }

    fn registers(&mut self) -> impl Iterator<Item = &mut Preloaded> {
        let compares = self.channels.iter_mut().map(|channel| &mut channel.compare);
        compares.chain([&mut self.top, &mut self.prescaler, &mut self.repetition])
    }

    fn has_news(&mut self) -> bool {
        self.registers().any(|register| register.active != register.written)
    }

    fn load(&mut self) {
        self.registers().for_each(|register| register.active = register.written);
        self.repeats_left = self.repetition.active;
    }

    /// Begin a period at once, as UG does.
    pub fn restart(&mut self) -> u32 {
        let updates = !self.has(UDIS);
        if updates {
            self.load();
        }
        if self.has(CMS) {
            self.control &= !DIR;
        }
        (self.count, self.phase) = (if self.has(DIR) { self.top.active } else { 0 }, 0);
        self.compare(0) | if updates { UPDATE } else { 0 }
    }

    /// Set the references from the count, and from the channels that have just matched.
    pub fn compare(&mut self, matches: u32) -> u32 {
        let (count, is_falling, mut events) = (self.count, self.has(DIR), 0);
        for (index, channel) in self.channels[..self.channel_count].iter_mut().enumerate() {
            let (has_matched, was_high) = (matches & MATCH << index != 0, channel.reference);
            let compare = channel.compare.active;
            let is_below = count < compare || (is_falling && count == compare && compare != 0);
            channel.reference = match channel.setting >> 4 & 7 {
                _ if !channel.is_output() => was_high,
                0 => was_high,
                1 => was_high || has_matched,
                2 => was_high && !has_matched,
                3 => was_high != has_matched,
                4 => false,
                5 => true,
                6 => is_below,
                _ => !is_below,
            };
            if channel.reference != was_high {
                events |= (if was_high { FALL } else { RISE }) << index;
            }
        }
        events
    }

    /// The counts until it turns: it overflows or underflows.
    fn steps_to_turn(&self) -> u64 {
        let (count, top) = (self.count, self.top.active);
        let steps = if self.has(DIR) { count } else { top.wrapping_sub(count) & self.most };
        (u64::from(steps) + u64::from(!self.has(CMS))).max(1)
    }

    fn steps_to_stop(&self) -> u64 {
        let ahead = |count: u32| {
            let steps = count.wrapping_sub(self.count);
            let steps = if self.has(DIR) { steps.wrapping_neg() } else { steps };
            u64::from(steps.wrapping_sub(1) & self.most) + 1
        };
        let outputs = self.channels[..self.channel_count].iter().filter(|it| it.is_output());
        // A count above the top runs on until it wraps to 0.
        let stops = outputs.map(|channel| channel.compare.active).chain([0]);
        stops.map(ahead).fold(self.steps_to_turn(), u64::min)
    }

    fn shift(&mut self, steps: u64) {
        let steps = if self.has(DIR) { steps.wrapping_neg() } else { steps };
        self.count = self.count.wrapping_add(steps as u32) & self.most;
    }

    fn turn(&mut self) -> u32 {
        let mut events = 0;
        if self.repeats_left != 0 {
            self.repeats_left -= 1;
        } else if self.has(UDIS) {
            self.repeats_left = self.repetition.active;
        } else {
            self.load();
            events = UPDATE;
            if self.has(OPM) {
                self.control &= !CEN;
                events |= STOP;
            }
        }
        if self.has(CMS) {
            self.control ^= DIR;
        }
        self.count = if self.has(DIR) { self.top.active } else { 0 };
        events
    }

    /// Go to a count that is no further than the next stop.
    fn jump(&mut self, steps: u64) -> u32 {
        let (turns, was_falling) = (steps == self.steps_to_turn(), self.has(DIR));
        let mut events = 0;
        if turns {
            events = self.turn();
        } else {
            self.shift(steps);
        }
        // CMS has a bit for each direction in which matches set flags.
        let is_flagged = !self.has(CMS) || self.has(if was_falling { 1 << 5 } else { 1 << 6 });
        let mut matches = 0;
        for (index, channel) in self.channels[..self.channel_count].iter().enumerate() {
            let (compare, flag) = (channel.compare.active, MATCH << index);
            if channel.is_output() && compare == self.count {
                matches |= flag;
                events |= if is_flagged || compare == 0 { flag } else { 0 };
            } else if channel.is_output() && compare > self.top.active && turns && is_flagged {
                events |= flag;
            }
        }
        events | self.compare(matches)
    }

    /// Pass over whole rounds, from a turn after which all turns are alike up to the next update.
    fn skip_rounds(&mut self, ticks: &mut u128, until: u32) -> u32 {
        let steps = u128::from(self.top.active) + u128::from(!self.has(CMS));
        let ticks_a_turn = steps * (u128::from(self.prescaler.active) + 1);
        let left = u128::from(self.repeats_left);
        let mut turns = *ticks / ticks_a_turn;
        if !self.has(UDIS) && (until & UPDATE != 0 || self.has(OPM) || self.has_news()) {
            turns = turns.min(left);
        }
        turns -= turns % TURNS_A_ROUND;
        *ticks -= turns * ticks_a_turn;
        let mut repeats = super::Divider(left + 1);
        let updates = repeats.count(turns, u128::from(self.repetition.active) + 1);
        self.repeats_left = repeats.0 as u32 - 1;
        if updates != 0 && !self.has(UDIS) { UPDATE } else { 0 }
    }

    /// Use up the ticks, or as many as lead to one of the events `until`. Returns all events.
    fn run_until(&mut self, ticks: &mut u128, until: u32) -> u32 {
        let (mut events, mut turns_alike) = (0, 0);
        // A top of 0 holds the counter.
        while self.has(CEN) && self.top.active != 0 && events & until == 0 {
            if turns_alike > TURNS_A_ROUND {
                events |= self.skip_rounds(ticks, until);
                turns_alike = 0;
            }
            let (steps, divisor) = (self.steps_to_stop(), u64::from(self.prescaler.active) + 1);
            let needed = u128::from(steps * divisor - u64::from(self.phase));
            if *ticks < needed {
                let all = std::mem::take(ticks) as u64 + u64::from(self.phase);
                self.shift(all / divisor);
                self.phase = (all % divisor) as u32;
                break;
            }
            (*ticks, self.phase) = (*ticks - needed, 0);
            let (turns, had_news) = (steps == self.steps_to_turn(), self.has_news());
            let more = self.jump(steps);
            let has_changed = had_news && more & UPDATE != 0;
            turns_alike = if has_changed { 0 } else { turns_alike + u128::from(turns) };
            events |= more;
        }
        events
    }

    pub fn run(&mut self, mut ticks: u128) -> u32 {
        self.run_until(&mut ticks, 0)
    }

    /// The ticks until the first of these events.
    pub fn ticks_to(mut self, events: u32) -> Option<u128> {
        const FOR_EVER: u128 = 1 << 80;
        let mut left = FOR_EVER;
        (events != 0 && self.run_until(&mut left, events) & events != 0).then(|| FOR_EVER - left)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Every kind of counting, with compare values at and beyond the ends, and new values waiting.
    fn counters() -> impl Iterator<Item = Counter> {
        let mut seed = 1u32;
        let mut below = move |limit: u32| {
            seed = seed.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
            (seed >> 16) % limit
        };
        (0..2000).map(move |_| {
            let mut counter = Counter::new(15, 4);
            let rare = [OPM, UDIS, 0, 0, 0, 0][below(6) as usize];
            counter.control = CEN | rare | below(8) << 4;
            counter.count = below(9);
            counter.top = Preloaded { written: 1 + below(6), active: 1 + below(6) };
            counter.prescaler = Preloaded { written: below(3), active: below(3) };
            counter.repetition.written = below(14);
            counter.repeats_left = below(14);
            for channel in &mut counter.channels {
                channel.setting = (below(8) << 4) as u8;
                channel.compare = Preloaded { written: below(8), active: below(8) };
            }
            counter.compare(0);
            counter
        })
    }

    fn state(counter: Counter) -> ([u32; 4], [bool; 4]) {
        let Counter { control, count, phase, repeats_left, channels, .. } = counter;
        ([control, count, phase, repeats_left], channels.map(|channel| channel.reference))
    }

    #[test]
    fn jumping_and_looking_ahead_agree_with_single_ticks() {
        const TICKS: u128 = 1500;
        for start in counters() {
            let (mut slow, mut quick) = (start, start);
            let each: Vec<u32> = (0..TICKS).map(|_| slow.run(1)).collect();
            assert_eq!(quick.run(TICKS), each.iter().fold(0, |all, events| all | events));
            assert_eq!(state(quick), state(slow));
            for event in [UPDATE, MATCH, RISE, FALL << 1, STOP] {
                let first = (1..).zip(&each).find(|(_, events)| *events & event != 0);
                assert_eq!(start.ticks_to(event), first.map(|(tick, _)| tick));
            }
        }
    }
}
