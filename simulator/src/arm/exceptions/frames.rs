//! Entering a handler and leaving it, with the frames that this puts on a stack.

use super::state::{ALIGN_STACK, NESTED_THREADS, NMI, SLEEP_ON_EXIT, Wait};
use crate::Flow;
use crate::arm::Arm;
use crate::arm::fpu::{LAZY, SAVE_IS_OWED, Status};
use crate::arm::instruction::{LR, PC, SP};
use crate::arm::misstep::Misstep;
use crate::bits::bits_if;
use crate::peripheral::Bus;

const ENTRY_CYCLES: u32 = 12;
const RETURN_CYCLES: u32 = 10;
const CHAINING_CYCLES: u32 = 6;
/// One for each of s0 to s15 and FPSCR.
const FLOAT_CYCLES: u32 = 17;

/// In the order of a frame, where xPSR follows them.
const STACKED: [u8; 7] = [0, 1, 2, 3, 12, LR, PC];
const STACKED_FLOATS: usize = 16;
const BASIC_BYTES: u32 = 0x20;
const EXTENDED_BYTES: u32 = 0x68;
/// In a stacked xPSR: a word was left free to align the frame.
const PADDED: u32 = 1 << 9;
const EXCEPTION_NUMBER: u32 = 0x1FF;

/// Bits of EXC_RETURN.
const ALWAYS_SET: u32 = 0xFFFF_FFE1;
const TO_PROCESS_STACK: u32 = 1 << 2;
const TO_THREAD: u32 = 1 << 3;
const BASIC_FRAME: u32 = 1 << 4;

/// Bits of FPCCR that tell of the code whose values are still to be saved.
const OWNER: u32 = 0x17A;
const OWNER_IS_UNPRIVILEGED: u32 = 1 << 1;
const OWNER_IS_THREAD: u32 = 1 << 3;
const HARD_FAULT_IS_READY: u32 = 1 << 4;

impl Arm {
    /// Enter the handler of the exception that is due.
    pub(in crate::arm) fn take_exception(&mut self) -> Result<Flow, Misstep> {
        let exceptions = &mut self.system.exceptions;
        let number = exceptions.next.take().expect("an exception is due");
        let chains = std::mem::take(&mut exceptions.frame_is_kept);
        let handler = self.read_vector(number)?;
        let way_back = self.push_frame().map_err(|_| Misstep::Stacking(self.cpu.sp()))?;
        self.enter_handler(number, handler, way_back);
        self.stall(if chains { CHAINING_CYCLES } else { ENTRY_CYCLES });
        Ok(Flow::Interrupt)
    }

    /// A handler has jumped to `way_back`, an EXC_RETURN.
    pub(in crate::arm) fn return_from_exception(&mut self, way_back: u32) -> Result<Flow, Misstep> {
        // A request that came while its exception was pending must not count as a new one.
        self.system.advance();
        let exceptions = &mut self.system.exceptions;
        let others = exceptions.active & !(1 << exceptions.current);
        let target_is_there = if way_back & TO_THREAD == 0 {
            others != 0 && way_back & TO_PROCESS_STACK == 0
        } else {
            others == 0 || exceptions.configuration & NESTED_THREADS != 0
        };
        let is_formed = way_back & (ALWAYS_SET | 2) == ALWAYS_SET;
        if !is_formed || !target_is_there || others == exceptions.active {
            return Err(Misstep::Return(way_back));
        }
        exceptions.active = others;
        exceptions.faultmask &= exceptions.current == NMI;
        exceptions.follow_lines(exceptions.lines);
        if let Some(number) = exceptions.due() {
            let handler = self.read_vector(number)?;
            self.enter_handler(number, handler, way_back);
            self.stall(CHAINING_CYCLES);
            return Ok(Flow::Chained);
        }
        self.pop_frame(way_back)?;
        let exceptions = &mut self.system.exceptions;
        (exceptions.event, self.cpu.is_exclusive) = (true, false);
        if others == 0 && exceptions.sleep_control & SLEEP_ON_EXIT != 0 {
            exceptions.frame_is_kept = true;
            self.begin_wait(Wait::ForInterrupt);
        } else {
            self.stall(RETURN_CYCLES);
        }
        Ok(Flow::Return)
    }

    fn read_vector(&mut self, number: u16) -> Result<u32, Misstep> {
        let address = self.system.exceptions.vector_table + 4 * u32::from(number);
        let handler = self.load_aligned(address, 4).ok();
        let memory = &self.system.board.memory;
        let is_code = |&handler: &u32| handler & 1 != 0 && memory.peek(handler).is_some();
        handler.filter(is_code).ok_or(Misstep::Vector(number))
    }

    fn enter_handler(&mut self, number: u16, handler: u32, way_back: u32) {
        self.choose_stack(false);
        (self.cpu[LR], self.cpu[PC]) = (way_back, handler & !1);
        (self.cpu.it, self.cpu.thumb, self.cpu.is_exclusive) = (0, true, false);
        self.system.float_context.is_active = false;
        self.system.board.recording = false;
        let exceptions = &mut self.system.exceptions;
        exceptions.pending &= !(1 << number);
        exceptions.active |= 1 << number;
        (exceptions.current, exceptions.event) = (number, true);
    }

    /// Make r13 the process stack pointer, or the main one.
    pub(super) fn choose_stack(&mut self, process: bool) {
        let exceptions = &mut self.system.exceptions;
        if std::mem::replace(&mut exceptions.uses_process_stack, process) != process {
            std::mem::swap(&mut self.cpu[SP], &mut exceptions.other_sp);
        }
    }

    fn aligns_frame(&self, has_floats: bool) -> bool {
        has_floats || self.system.exceptions.configuration & ALIGN_STACK != 0
    }

    /// Returns the EXC_RETURN that leads back.
    fn push_frame(&mut self) -> Result<u32, Misstep> {
        let has_floats = self.system.float_context.is_active;
        let padding = bits_if(self.aligns_frame(has_floats), self.cpu.sp() & 4);
        let bytes = if has_floats { EXTENDED_BYTES } else { BASIC_BYTES };
        let frame = self.cpu.sp().wrapping_sub(bytes + padding);
        let xpsr = self.cpu.psr() | self.exception_number() | bits_if(padding != 0, PADDED);
        self.store_words(frame, STACKED.map(|register| self.cpu[register]), xpsr)?;
        if has_floats {
            self.stack_floats(frame + BASIC_BYTES)?;
        }
        self.cpu[SP] = frame;
        Ok(ALWAYS_SET
            | bits_if(!has_floats, BASIC_FRAME)
            | bits_if(!self.is_in_handler(), TO_THREAD)
            | bits_if(!self.uses_main_stack(), TO_PROCESS_STACK))
    }

    fn pop_frame(&mut self, way_back: u32) -> Result<(), Misstep> {
        let (process, has_floats) = (way_back & TO_PROCESS_STACK != 0, way_back & BASIC_FRAME == 0);
        let frame = if process { self.system.exceptions.other_sp } else { self.cpu.sp() };
        let missing = |_| Misstep::Stacking(frame);
        let (values, xpsr) = self.load_words::<{ STACKED.len() }>(frame).map_err(missing)?;
        let number = xpsr & EXCEPTION_NUMBER;
        let is_active = self.system.exceptions.active.checked_shr(number).unwrap_or(0) & 1 != 0;
        let fits = if way_back & TO_THREAD == 0 { is_active } else { number == 0 };
        if !fits {
            return Err(Misstep::Return(way_back));
        }
        if has_floats {
            self.unstack_floats(frame + BASIC_BYTES).map_err(missing)?;
        }
        self.choose_stack(process);
        STACKED.into_iter().zip(values).for_each(|(register, value)| self.cpu[register] = value);
        self.cpu[PC] &= !1;
        self.cpu.set_psr(xpsr);
        let padding = bits_if(self.aligns_frame(has_floats) && xpsr & PADDED != 0, 4);
        self.cpu[SP] = (frame + if has_floats { EXTENDED_BYTES } else { BASIC_BYTES }) | padding;
        self.system.exceptions.current = number as u16;
        self.system.float_context.is_active = has_floats;
        Ok(())
    }

    /// Save the FPU's values now, or leave that to the handler's first use of it.
    fn stack_floats(&mut self, address: u32) -> Result<(), Misstep> {
        let (exceptions, context) = (&self.system.exceptions, &mut self.system.float_context);
        if context.control & LAZY == 0 {
            return self.save_floats(address);
        }
        context.address = address;
        context.control = context.control & !OWNER
            | SAVE_IS_OWED
            | bits_if(!exceptions.is_privileged(), OWNER_IS_UNPRIVILEGED)
            | bits_if(exceptions.current == 0, OWNER_IS_THREAD)
            | bits_if(exceptions.execution_priority() > -1, HARD_FAULT_IS_READY);
        Ok(())
    }

    pub(in crate::arm) fn save_floats(&mut self, address: u32) -> Result<(), Misstep> {
        let values: [u32; STACKED_FLOATS] = std::array::from_fn(|index| self.fpu.s[index]);
        self.stall(FLOAT_CYCLES);
        self.store_words(address, values, self.fpu.status.0)
    }

    /// If the save is still owed, the FPU has the values yet.
    fn unstack_floats(&mut self, address: u32) -> Result<(), Misstep> {
        if self.system.float_context.control & SAVE_IS_OWED == 0 {
            let (values, status) = self.load_words::<STACKED_FLOATS>(address)?;
            self.fpu.s[..STACKED_FLOATS].copy_from_slice(&values);
            self.fpu.status = Status(status & Status::WRITABLE);
            self.stall(FLOAT_CYCLES);
        }
        self.system.float_context.control &= !SAVE_IS_OWED;
        Ok(())
    }

    /// Store registers, and their status word after them.
    fn store_words<const N: usize>(
        &mut self,
        start: u32,
        values: [u32; N],
        status: u32,
    ) -> Result<(), Misstep> {
        let mut words = (0..).zip(values.into_iter().chain([status]));
        words.try_for_each(|(index, word)| {
            self.store_aligned(start.wrapping_add(4 * index), 4, word)
        })
    }

    fn load_words<const N: usize>(&mut self, start: u32) -> Result<([u32; N], u32), Misstep> {
        let mut load = |index: usize| self.load_aligned(start.wrapping_add(4 * index as u32), 4);
        let mut values = [0; N];
        for (index, value) in values.iter_mut().enumerate() {
            *value = load(index)?;
        }
        Ok((values, load(N)?))
    }
}
