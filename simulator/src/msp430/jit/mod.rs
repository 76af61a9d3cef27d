//! The fast path on x86-64: hot code is translated, a trace at a time, to host code.
//!
//! Translated code does only what is plain. At a write that may change the schedule, a write to
//! code, a recording's first touch of a byte, a new low of the stack or a rare instruction, it hands
//! that one instruction to the interpreter. It stops short of a deadline, and the interpreter steps up to it.
//!
//! Registers and flags live in the host's own, and cycles are charged once for each way out of a trace. A
//! conditional jump over one or two instructions becomes conditional moves, except in FRAM. One test of a
//! table beside memory catches the accesses that need the interpreter.
//!
//! It equals single stepping in everything but a flag that the program will overwrite unread. That may be
//! stale at a fault, or when a write through a pointer causes an interrupt at once.
//!
//! What holds the slower programs back:
//! - In long addition, the check on each access destroys the host's carry, which is saved and fetched
//!   again.
//! - An operand in FRAM is looked up in the cache, and then so is the code that follows.
//! - Every access to the multiplier checks the timing. A read through a pointer, or a signed mode, is a
//!   call. So is each access to a port or timer, and each `DADD`.
//! - Every peripheral in use is rescheduled after a compare value that brings the next event forward, a
//!   write to a port with a selected, interrupting or watched pin, and other writes to peripherals.
//! - For a window of a few million instructions, translating takes about as long as running.

mod abi;
mod arithmetic;
mod caching;
mod emitter;
mod flags;
mod multiplying;
mod operands;
mod peripherals;
mod status;
mod trace;
mod translate;

use std::collections::HashMap;
use std::io;

use super::address_space::AddressSpace;
use super::code::CodeCache;
use super::device::Device;
use super::fram::Timing;
use super::instruction::{ADDRESS_MASK, PC};
use super::{Msp430, REGISTERS};
use crate::board::memory::{CORE_MARKS, Memory};
use crate::x86::{CodeBuffer, Jump};
use crate::{Core, Trap};
use abi::{Exit, Routines};

/// Marks an odd address, so that a word access there is not plain.
const ODD: u8 = CORE_MARKS[0];
/// Marks what a 16-bit address can reach only by wrapping round, or by being about to.
const FAR: u8 = CORE_MARKS[1];

const BUFFER_BYTES: usize = 16 << 20;
/// No trace's code is longer.
const TRACE_BYTES: usize = 1 << 20;
const VISIT_COUNTERS: usize = 1 << 13;
/// Visits before code is translated. Each flush doubles it, for programs that rewrite themselves.
const FIRST_THRESHOLD: u16 = 12;
const LAST_THRESHOLD: u16 = 1 << 13;
/// So many detours cost about as much as translating afresh.
const MOST_DETOURS: u32 = 20_000;
/// How long a recording is interpreted in order to learn which registers it reads.
const WATCHED_INSTRUCTIONS: u32 = 1000;

/// Where a trace starts. Most code runs with 16 bits in every register and is translated
/// knowing that. A second translation serves while some register may hold 20.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Head {
    pc: u32,
    is_wide: bool,
}

impl Head {
    fn index(self) -> usize {
        self.pc as usize + usize::from(self.is_wide)
    }
}

struct Translations {
    /// Of the memory whose layout the code has built in.
    extent: (usize, usize),
    buffer: CodeBuffer,
    used: usize,
    routines: Routines,
    /// Where each head's code lies in the buffer. At 0 lies the way back to the interpreter.
    entries: Vec<u32>,
    heads: Vec<Head>,
    /// Jumps to heads that have no code yet.
    waiting: HashMap<Head, Vec<Jump>>,
}

impl Translations {
    fn new(memory: &mut Memory, device: &Device) -> io::Result<Self> {
        for range in device.rom.iter().chain(device.fram).chain([&device.ram]) {
            let far = range.start.max(0xFFFE).min(range.end)..range.end;
            memory.marks_mut(far).iter_mut().for_each(|marks| *marks |= FAR);
            for word in memory.marks_mut(range.clone()).chunks_exact_mut(2) {
                let marks = u16::from_le_bytes([word[0], word[1]]) | u16::from(ODD) << 8;
                word.copy_from_slice(&marks.to_le_bytes());
            }
        }
        let (routines, code) = Routines::assemble();
        let mut buffer = CodeBuffer::new(BUFFER_BYTES)?;
        buffer.edit(|bytes| bytes[..code.len()].copy_from_slice(&code))?;
        let entries = vec![0; ADDRESS_MASK as usize + 1];
        Ok(Self {
            extent: memory.extent(),
            buffer,
            used: routines.end,
            routines,
            entries,
            heads: Vec::new(),
            waiting: HashMap::new(),
        })
    }

    fn clear(&mut self) {
        self.heads.drain(..).for_each(|head| self.entries[head.index()] = 0);
        self.waiting.clear();
        self.used = self.routines.end;
    }

    fn add(
        &mut self,
        head: Head,
        code: &mut CodeCache,
        space: &mut AddressSpace,
        device: &Device,
    ) -> io::Result<()> {
        let (memory, bus_users) = (&mut space.system.board.memory, &space.bus_users);
        if self.used + TRACE_BYTES > BUFFER_BYTES {
            self.clear();
        }
        let start = self.used.next_multiple_of(32);
        let (fram_users, timing) = (&space.fram_users, space.system.fram.timing);
        let trace =
            trace::Tracer { code, memory, bus_users, fram_users, timing, device }.trace(head);
        let (bytes, links) =
            translate::translate(&trace, start, self.routines, memory, device, timing);
        self.used = start + bytes.len();
        self.entries[head.index()] = start as u32;
        self.heads.push(head);
        self.buffer.edit(|buffer| {
            buffer[start..self.used].copy_from_slice(&bytes);
            for (jump, target) in links {
                match self.entries[target.index()] {
                    0 => self.waiting.entry(target).or_default().push(jump),
                    entry => jump.patch(buffer, 0, entry as usize),
                }
            }
            self.waiting
                .remove(&head)
                .into_iter()
                .flatten()
                .for_each(|jump| jump.patch(buffer, 0, start));
        })
    }
}

pub struct Jit {
    /// Made when something first gets hot.
    translations: Option<Translations>,
    /// The system gives no executable memory, so everything is interpreted.
    is_refused: bool,
    visits: Vec<u16>,
    threshold: u16,
    /// What the translations have built in.
    timing: Timing,
    /// Instructions handed to the interpreter since a new one was seen to use FRAM.
    detours: u32,
}

impl Default for Jit {
    fn default() -> Self {
        Self {
            translations: None,
            is_refused: false,
            visits: vec![0; VISIT_COUNTERS],
            threshold: FIRST_THRESHOLD,
            timing: Timing::default(),
            detours: 0,
        }
    }
}

impl Jit {
    pub fn clear(&mut self) {
        if let Some(translations) =
            self.translations.as_mut().filter(|translations| !translations.heads.is_empty())
        {
            translations.clear();
            self.threshold = (self.threshold * 2).min(LAST_THRESHOLD);
        }
    }

    /// Drop translations that no longer fit the FRAM's timing, or what its users have been seen to do.
    fn follow_fram(&mut self, space: &mut AddressSpace) {
        let timing = space.system.fram.timing;
        if std::mem::replace(&mut self.timing, timing) != timing {
            self.clear();
        } else if self.detours > MOST_DETOURS {
            self.translations.iter_mut().for_each(Translations::clear);
            (self.detours, space.has_new_fram_users) = (0, false);
        }
    }

    /// The translations, if this head is among them or has now become hot enough to be.
    fn visit(
        &mut self,
        head: Head,
        code: &mut CodeCache,
        space: &mut AddressSpace,
        device: &Device,
    ) -> Option<&Translations> {
        if self
            .translations
            .as_ref()
            .is_none_or(|translations| translations.entries[head.index()] == 0)
        {
            let visits = &mut self.visits[head.pc as usize / 2 % VISIT_COUNTERS];
            *visits = visits.saturating_add(1);
            if *visits < self.threshold || self.is_refused {
                return None;
            }
            *visits = 0;
            let memory = &mut space.system.board.memory;
            let translations =
                self.translations.take().map_or_else(|| Translations::new(memory, device), Ok);
            self.translations = translations
                .and_then(|mut all| all.add(head, code, space, device).map(|()| all))
                .ok();
            self.is_refused = self.translations.is_none();
        }
        self.translations.as_ref()
    }
}

impl Msp430 {
    pub(super) fn run_translated(&mut self, cycle: u64) -> Result<(), Trap> {
        const GENERAL_REGISTERS: u64 = (1 << REGISTERS) - (1 << 4);
        let goes_on =
            |core: &Self| core.board().timeline.counts.cycles < cycle && !core.board().attention;
        for _ in 0..WATCHED_INSTRUCTIONS {
            let usage = self.board().usage;
            let is_unsure =
                self.board().recording && GENERAL_REGISTERS & !(usage.read | usage.written) != 0;
            if !(goes_on(self) && (is_unsure || self.due_interrupt.is_some())) {
                break;
            }
            self.step()?;
        }
        while goes_on(self) {
            self.board_mut().usage.note(GENERAL_REGISTERS, 0);
            if self.board().memory.code_changed {
                self.forget_code();
            }
            if self.space.has_fram {
                self.jit.follow_fram(&mut self.space);
            }
            let head = Head {
                pc: self.registers[PC],
                is_wide: self.registers[1..].iter().any(|&value| value > 0xFFFF),
            };
            let before = self.board().timeline.counts;
            let translations = self.jit.visit(head, &mut self.code, &mut self.space, self.device);
            let exit = translations.map(|all| {
                let guest = abi::Guest {
                    registers: &mut self.registers,
                    space: &mut self.space,
                    has_request: self.has_request,
                    no_interrupt_before: &mut self.no_interrupt_before,
                };
                abi::run(all, head, guest, self.device, cycle - before.cycles)
            });
            if exit == Some(Exit::Interpret) && !self.board().attention {
                self.jit.detours += u32::from(self.space.has_new_fram_users);
                self.step()?;
            } else if self.board().timeline.counts == before {
                // Cold, or too near the deadline: interpret up to the next jump.
                while goes_on(self) {
                    let pc = self.registers[PC];
                    self.step()?;
                    if !(2..=8).contains(&self.registers[PC].wrapping_sub(pc)) {
                        break;
                    }
                }
            }
        }
        Ok(())
    }
}
