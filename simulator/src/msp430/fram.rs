//! FRAM as the CPU meets it: a read cache, wait states, and a power switch.
//!
//! The cache has two sets of two lines of eight bytes, and replaces the line that was used longest
//! ago. A write goes straight to the array and drops the line that holds its address. A step reads
//! its own words first (a jump, the next one too) and then its operands, and all its wait states come at its end.
//!
//! That is the Fused simulator's model, and unconfirmed. The read after a jump, call or return is there
//! because the data sheet's row for no hits needs a miss in every cycle. A write counts in `cache_misses`
//! as well as in `fram_writes`.

use super::instruction::{ADDRESS_MASK, Instruction, PC, Width};
use super::lend::BUS_REQUEST;
use super::{Core, Msp430};
use crate::board::activity::{Counter, Counts};
use crate::board::memory::CORE_MARKS;
use crate::time::{MICROSECOND, Time};
use crate::{Flow, Trap};

/// Marks the bytes of FRAM.
pub const IN_FRAM: u8 = CORE_MARKS[2];
pub const LINE_SHIFT: u32 = 3;
/// The array's top speed. Each wait state allows as much again.
pub const ARRAY_HZ: f64 = 8e6;
const WAKE_UP_TIME: Time = 6 * MICROSECOND;

/// Each set holds the number of its newer line, and above that the older one's. 0 is no line.
#[derive(Clone, Copy, Default)]
pub struct Cache(pub [u32; 2]);

impl Cache {
    /// Returns whether it hit.
    fn read(&mut self, line: u32) -> bool {
        let set = &mut self.0[line as usize % 2];
        let (newer, older) = (*set & 0xFFFF, *set >> 16);
        if line != newer {
            *set = newer << 16 | line;
        }
        line == newer || line == older
    }

    fn write(&mut self, line: u32) {
        let set = &mut self.0[line as usize % 2];
        if line == *set & 0xFFFF {
            *set >>= 16;
        } else if line == *set >> 16 {
            *set &= 0xFFFF;
        }
    }
}

/// Accesses to FRAM, in words or bytes.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Traffic {
    pub reads: u64,
    pub read_misses: u64,
    pub writes: u64,
}

impl Traffic {
    /// All but the cycles themselves.
    pub fn counts(self, timing: Timing) -> Counts {
        Counts::default()
            .with(Counter::CacheHits, self.reads - self.read_misses)
            .with(Counter::CacheMisses, self.read_misses + self.writes)
            .with(Counter::FramWrites, self.writes)
            .with(Counter::WaitCycles, self.wait_cycles(timing))
    }

    fn wait_cycles(self, timing: Timing) -> u64 {
        (self.read_misses + self.writes) * u64::from(timing.wait_states)
    }
}

/// What the controller is set to, which translated code has built in.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Timing {
    pub wait_states: u32,
    pub is_off: bool,
    /// MCLK needs more wait states.
    pub is_overrun: bool,
}

impl Timing {
    /// Whether an access does no more than wait.
    pub fn is_plain(self) -> bool {
        !self.is_off && !self.is_overrun
    }
}

#[derive(Default)]
pub struct Fram {
    pub cache: Cache,
    pub timing: Timing,
    /// WPROT.
    pub is_read_only: bool,
}

impl Fram {
    /// What a recorded window depends on. It changes only the first two.
    pub fn cells(&self) -> [u32; 4] {
        let [even, odd] = self.cache.0;
        [even, odd, self.timing.wait_states, self.timing.is_plain().into()]
    }
}

/// An operand in memory.
#[derive(Clone, Copy)]
pub struct Touch {
    pub address: u32,
    pub width: Width,
    pub writes: bool,
}

impl Msp430 {
    /// A step, and then what it asked of the FRAM.
    #[inline(never)]
    pub(super) fn step_on_fram(&mut self) -> Result<Flow, Trap> {
        let (pc, interrupt) = (self.registers[PC], self.due_interrupt);
        self.space.touches.clear();
        let flow = self.step_in_memory()?;

        let (space, cpu) = (&mut self.space, self.device.cpu);
        let (memory, fram) = (&mut space.system.board.memory, &mut space.system.fram);
        let fetched = match interrupt {
            None => pc..pc + self.code.get(pc, memory, cpu).map_or(0, Instruction::fetched_bytes),
            Some(BUS_REQUEST) => 0..0,
            Some(vector) => vector.into()..u32::from(vector) + 2,
        };
        let mut traffic = Traffic::default();
        let mut access = |address: u32, writes: bool| {
            let is_in_fram = memory.marks(address) & IN_FRAM != 0;
            if is_in_fram && writes {
                traffic.writes += 1;
                fram.cache.write(address >> LINE_SHIFT);
            } else if is_in_fram {
                traffic.reads += 1;
                traffic.read_misses += u64::from(!fram.cache.read(address >> LINE_SHIFT));
            }
            is_in_fram
        };
        fetched.step_by(2).for_each(|address| _ = access(address, false));
        for &Touch { address, width, writes } in &space.touches {
            if access(address, writes) && interrupt.is_none() {
                space.has_new_fram_users |= !space.fram_users.contains(pc);
                space.fram_users.insert(pc);
            }
            if width == Width::Address {
                access((address + 2) & ADDRESS_MASK, writes);
            }
        }
        if traffic != Traffic::default() {
            let is_in_ram = interrupt.is_none() && memory.is_ram(pc);
            self.charge(traffic, is_in_ram)?;
        }
        Ok(flow)
    }

    fn charge(&mut self, traffic: Traffic, is_in_ram: bool) -> Result<(), Trap> {
        let timing = self.space.system.fram.timing;
        let mut cycles = traffic.wait_cycles(timing);
        if !timing.is_plain() {
            cycles += self.meet_unready_fram(traffic)?;
        }
        let counts = &mut self.board_mut().timeline.counts;
        counts.add(traffic.counts(timing));
        counts.cycles += cycles;
        counts.count(Counter::RamCycles, if is_in_ram { cycles } else { 0 });
        Ok(())
    }

    /// Switch it on, and return the cycles that this takes.
    #[cold]
    fn meet_unready_fram(&mut self, traffic: Traffic) -> Result<u64, Trap> {
        let system = &mut self.space.system;
        let (timing, mclk) = (system.fram.timing, system.clocks.mclk);
        if !timing.is_off && traffic.read_misses + traffic.writes == 0 {
            return Ok(0);
        }
        if timing.is_overrun {
            let (mhz, needed) = (mclk.hz() / 1e6, wait_states_for(mclk.hz()));
            let message = format!(
                "MCLK is {mhz:.3} MHz, too fast for FRAM with NWAITS = {}: \
                 set NWAITS to {needed} in FRCTL0 before raising the clock",
                timing.wait_states
            );
            return Err(system.board.fault("clock", message).into());
        }
        system.fram.timing.is_off = false;
        (system.board.attention, system.board.recording) = (true, false);
        Ok(WAKE_UP_TIME.div_ceil(mclk.period()) as u64)
    }
}

pub fn wait_states_for(hz: f64) -> u32 {
    // A clock's period is rounded, so its frequency may lie a hair above the nominal one.
    (hz / ARRAY_HZ - 1e-6) as u32
}
