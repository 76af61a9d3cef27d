//! When a timer's count will next matter to the rest of the chip.

use super::channel::ENABLE;
use super::{COUNTER, EXPANSION, FLAG, OVERFLOW_ENABLE, Timer, channel_at, output_bit};
use crate::msp430::system::System;
use crate::{Activity, Agenda, Effect};

impl Timer {
    pub(super) fn is_compare_register(&self, address: u16) -> bool {
        let offset = address.wrapping_sub(self.layout.base);
        (COUNTER + 2..EXPANSION).contains(&offset) && address != self.layout.vector_register
    }

    /// A new compare value concerns the rest of the chip only if it starts or stops the count, or
    /// hastens the next event. Putting one off leaves a stop at which nothing happens.
    pub(super) fn write_compare(&mut self, offset: u16, value: u16, system: &mut System) {
        let (source, top) = (self.source(), self.top());
        self.write_channel(offset, value);
        if self.top() != top {
            self.quiet_counts = 0;
        } else if self.quiet_counts > 0 {
            let to_match = self.distance_to(self.channels[channel_at(offset)].latch);
            self.quiet_counts = self.quiet_counts.min(to_match.unwrap_or(u32::MAX));
        }
        let mut agenda = Agenda::new(Activity::Running, false);
        self.schedule_counts(system, &mut agenda);
        system.board.attention |= self.source() != source || agenda.next_event < system.next_event;
    }

    pub(super) fn schedule_counts(&self, system: &System, agenda: &mut Agenda) {
        let Some(clock) = self.source().and_then(|source| system.clock(source)) else { return };
        let mut drives_pin = false;
        let mut expect = |counts: Option<u32>, effect| {
            if let Some(counts) = counts {
                let ticks = u128::from(counts) * self.divider() - self.prescaled;
                agenda.add(clock.tick_after(self.counted_to, ticks), effect);
            }
        };
        if self.control & (OVERFLOW_ENABLE | FLAG) == OVERFLOW_ENABLE {
            expect(self.distance_to(0), Effect::Interrupt);
        }
        for (index, channel) in self.channels.iter().enumerate().filter(|(_, each)| each.compares())
        {
            let will_load = channel.latch != channel.value
                && (channel.load_mode() != 3 || channel.latch <= self.top());
            let next_match = || {
                if will_load {
                    Some(self.distance_to_next())
                } else {
                    self.distance_to(channel.latch)
                }
            };
            if channel.control & (ENABLE | FLAG) == ENABLE {
                expect(next_match(), Effect::Interrupt);
            } else if self.dma_trigger(index, system).is_some() {
                expect(next_match(), Effect::Progress);
            }
            let (has_output, pins) = (channel.output_mode() != 0, self.layout.pins[index]);
            if will_load || (has_output && pins.iter().any(|&pin| system.is_selected(pin))) {
                expect(Some(self.distance_to_next()), Effect::Internal);
            }
            if has_output && self.will_change_output(index) {
                drives_pin |= pins.iter().any(|&pin| system.is_selected_output(pin));
                if system.timer_outputs.watched & output_bit(self.layout.number, index) != 0 {
                    expect(Some(self.distance_to_next()), Effect::Progress);
                }
            }
        }
        if drives_pin {
            agenda.keep_going();
        }
    }
}
