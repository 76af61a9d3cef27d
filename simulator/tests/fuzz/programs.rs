//! Seeded random MSP430 programs that keep running: loops, calls, interrupts, the multiplier,
//! peripherals, code in RAM and code that rewrites itself.

use fastrand::Rng;
use jouletune_simulator::Segment;

/// What a program needs to know of its chip.
pub struct Layout {
    pub model: &'static str,
    pub is_extended: bool,
    /// 256 bytes of data, which the stack follows.
    pub data: u16,
    pub stack_top: u16,
    pub code_in_ram: Option<u16>,
    pub multiplier: Option<u16>,
    pub watchdog: u16,
    /// The base of a Timer_A, and its channel 0's vector.
    pub timer: (u16, u32),
    /// PxIN, PxOUT and PxDIR of a port, then the timer's count and its vector register.
    pub registers: [u16; 5],
    /// It has a cache, wait states, and pins that start locked.
    pub has_fram: bool,
}

pub const LAYOUTS: &[Layout] = &[
    Layout {
        model: "msp430f5438a",
        is_extended: true,
        data: 0x2000,
        stack_top: 0x2400,
        code_in_ram: Some(0x3000),
        multiplier: Some(0x4C0),
        watchdog: 0x15C,
        timer: (0x340, 0xFFEC),
        registers: [0x200, 0x202, 0x204, 0x350, 0x36E],
        has_fram: false,
    },
    Layout {
        model: "msp430f233",
        is_extended: false,
        data: 0x200,
        stack_top: 0x400,
        code_in_ram: None,
        multiplier: Some(0x130),
        watchdog: 0x120,
        timer: (0x160, 0xFFF2),
        registers: [0x18, 0x19, 0x1A, 0x170, 0x12E],
        has_fram: false,
    },
    FR5994,
    // Its data and its stack in FRAM too. Some pointers lead to RAM at times.
    Layout { data: 0x5000, stack_top: 0x5400, ..FR5994 },
];

const FR5994: Layout = Layout {
    model: "msp430fr5994",
    is_extended: true,
    data: 0x2000,
    stack_top: 0x2400,
    code_in_ram: Some(0x3000),
    multiplier: Some(0x4C0),
    watchdog: 0x15C,
    timer: (0x340, 0xFFEA),
    registers: [0x200, 0x202, 0x204, 0x350, 0x36E],
    has_fram: true,
};

const FLASH: u16 = 0xE000;
const NOP: u16 = 0x4303;
const RET: u16 = 0x4130;
const EDGES: [u16; 10] = [0, 1, 2, 0x7F, 0x80, 0xFF, 0x7FFF, 0x8000, 0xFFFE, 0xFFFF];

struct Writer<'a> {
    rng: &'a mut Rng,
    layout: &'a Layout,
    origin: u16,
    words: Vec<u16>,
    /// Whether this program uses the CPUX's instructions at all.
    extended: bool,
    uses_peripherals: bool,
}

/// An operand's register, its mode bits, and its word.
type Operand = (u16, u16, Option<u16>);

impl Writer<'_> {
    fn here(&self) -> u16 {
        self.origin + 2 * self.words.len() as u16
    }

    fn emit(&mut self, words: &[u16]) {
        self.words.extend(words);
    }

    fn value(&mut self) -> u16 {
        if self.rng.bool() { EDGES[self.rng.usize(..EDGES.len())] } else { self.rng.u16(..) }
    }

    fn register(&mut self) -> u16 {
        self.rng.u16(4..16)
    }

    fn data_address(&mut self) -> u16 {
        let is_aligned = self.rng.u8(..) > 20;
        self.layout.data + (self.rng.u16(0x20..0xE0) & !u16::from(is_aligned))
    }

    /// An operand in data memory, after the instruction that points its register there.
    fn memory(&mut self, register: u16, modes: u16) -> Operand {
        let (address, mode) = (self.data_address(), self.rng.u16(1..modes));
        if mode == 1 && self.rng.u8(..4) == 0 {
            return (2, 1, Some(address));
        }
        let offset = if mode != 1 {
            0
        } else if self.rng.bool() {
            self.rng.i16(-16..16) as u16
        } else {
            self.rng.u16(..)
        };
        self.emit(&[0x4030 | register, address.wrapping_sub(offset)]);
        if self.layout.data > FR5994.stack_top && self.rng.u8(..4) == 0 {
            // bit #1, other; jne over; sub #distance, register
            let (other, distance) = (self.register(), self.layout.data - FR5994.data);
            self.emit(&[0xB310 | other, 0x2002, 0x8030 | register, distance]);
        }
        (register, mode, (mode == 1).then_some(offset))
    }

    fn source(&mut self) -> Operand {
        let register = self.register();
        match self.rng.u8(..16) {
            0..6 => (register, 0, None),
            6 => (self.rng.u16(..4), 0, None),
            7 => (3, self.rng.u16(..4), None),
            8 => (2, self.rng.u16(2..4), None),
            9..11 => (0, 3, Some(self.value())),
            11 => (1, 1, Some(self.rng.u16(..4) * 2)),
            _ => self.memory(register, 4),
        }
    }

    /// Sometimes an extension word. Returns the B/W bit of the instruction that follows.
    fn prefix(&mut self, is_direct: bool, offsets_fit: bool) -> u16 {
        let byte_bit = if self.rng.u8(..4) == 0 { 0x40 } else { 0 };
        if !(self.extended && offsets_fit && self.rng.u8(..4) == 0) {
            return byte_bit;
        }
        let is_long = self.rng.bool();
        let repeats = if is_direct && self.rng.bool() { self.rng.u16(..) & 0x18F } else { 0 };
        self.emit(&[0x1800 | if is_long { 0 } else { 0x40 } | repeats]);
        if is_long { 0x40 } else { byte_bit }
    }

    fn double(&mut self) {
        let (mut source, target) = (self.source(), self.register());
        let destination =
            if self.rng.u8(..4) == 0 { self.memory(target, 2) } else { (target, 0, None) };
        if source.0 == target && destination.1 == 1 && source.1 == 1 {
            source.2 = destination.2;
        }
        let fits =
            |operand: Operand| operand.0 < 4 || operand.2.is_none_or(|offset| offset < 0x2000);
        let byte_bit =
            self.prefix(source.1 == 0 && destination.1 == 0, fits(source) && fits(destination));
        let opcode = self.rng.u16(4..16) << 12;
        self.emit(&[opcode
            | source.0 << 8
            | destination.1 << 7
            | byte_bit
            | source.1 << 4
            | destination.0]);
        self.words.extend([source.2, destination.2].into_iter().flatten());
    }

    fn single(&mut self) {
        let (register, kind) = (self.register(), self.rng.u16(..4));
        let operand =
            if self.rng.u8(..4) == 0 { self.memory(register, 4) } else { (register, 0, None) };
        let byte_bit =
            if kind & 1 == 0 { self.prefix(operand.1 == 0, operand.2.is_none()) } else { 0 };
        self.emit(&[0x1000 | kind << 7 | byte_bit | operand.1 << 4 | operand.0]);
        self.words.extend(operand.2);
    }

    fn address_instruction(&mut self) {
        let (from, to, address) = (self.register(), self.register(), self.data_address());
        let (nibble, value) = (self.rng.u16(..16), self.value());
        match self.rng.u16(..16) {
            kind @ 0..2 => self.emit(&[0x4030 | from, address, from << 8 | kind << 4 | to]),
            2 => self.emit(&[0x20 | to, address]),
            3 => self.emit(&[0x4030 | from, address, from << 8 | 0x30 | to, 0xFFFC]),
            kind @ 4..6 => self.emit(&[nibble << 8 | kind << 4 | to]),
            6 => self.emit(&[from << 8 | 0x60, address]),
            7 => self.emit(&[0x4030 | to, address, from << 8 | 0x70 | to, 4]),
            kind @ 8..12 => self.emit(&[nibble << 8 | kind << 4 | to, value]),
            kind => self.emit(&[from << 8 | kind << 4 | to]),
        }
    }

    fn stack(&mut self, depth: u8) {
        let (register, size) = (self.register(), 2 * self.rng.u16(1..8));
        let (count, width) = (self.rng.u16(..=register - 4).min(3), self.rng.u16(..2) << 8);
        let undo = match self.rng.u8(..3) {
            0 if self.extended => {
                self.emit(&[0x1400 | width | count << 4 | register]);
                vec![0x1600 | width | count << 4 | (register - count)]
            }
            1 => {
                self.emit(&[0x8031, size]);
                vec![0x5031, size]
            }
            _ => {
                let (source, byte_bit) = (self.source(), self.rng.u16(..2) << 6);
                self.emit(&[0x1200 | byte_bit | source.1 << 4 | source.0]);
                self.words.extend(source.2);
                vec![0x4130 | self.rng.u16(..2) << 6 | register]
            }
        };
        self.statements(depth + 1, 2);
        self.emit(&undo);
    }

    fn skip(&mut self, depth: u8) {
        let jump = self.words.len();
        self.emit(&[0]);
        if self.rng.bool() {
            self.statements(depth + 1, 3);
        } else {
            // The short runs that are translated without a branch.
            let pairs = [[5, 6], [8, 7], [4, 4], [5, 0xD], [0xC, 0xE], [0xE, 0xC], [4, 8]];
            for opcode in &pairs[self.rng.usize(..pairs.len())][..self.rng.usize(1..3)] {
                let source = if self.rng.bool() {
                    self.register() << 8
                } else {
                    0x300 | self.rng.u16(..4) << 4
                };
                let destination = self.register();
                self.emit(&[opcode << 12 | source | destination]);
            }
        }
        self.words[jump] = 0x2000 | self.rng.u16(..8) << 10 | (self.words.len() - jump - 1) as u16;
    }

    /// A call to a body that lies in line, behind a jump.
    fn call(&mut self, depth: u8) {
        let (jump, is_far, register) =
            (self.words.len(), self.extended && self.rng.bool(), self.register());
        self.emit(&[0]);
        let body = self.here();
        self.statements(depth + 1, 3);
        self.emit(&[if is_far { 0x0110 } else { RET }]);
        self.words[jump] = 0x3C00 | (self.words.len() - jump - 1) as u16;
        match (self.rng.bool(), is_far) {
            (true, _) => self.emit(&[if is_far { 0x13B0 } else { 0x12B0 }, body]),
            (false, _) => self.emit(&[
                0x4030 | register,
                body,
                if is_far { 0x1340 } else { 0x1280 } | register,
            ]),
        }
    }

    fn multiply(&mut self, base: u16) {
        let has_32 = self.layout.is_extended;
        // Mostly delayed writes, under which operations may follow each other closely.
        let control = [0x100, 0x100, 0x100, 0, 0x300, 0x104, 0x109][self.rng.usize(..7)];
        if has_32 && self.rng.bool() {
            self.emit(&[0x40B2, control, base + 0x2C]);
        }
        for turn in 0..self.rng.u8(1..4) {
            let mode =
                if turn == 0 { self.rng.u16(..2) } else { [2, 2, 2, 3][self.rng.usize(..4)] };
            let [first_is_wide, second_is_wide] = [(); 2].map(|()| has_32 && self.rng.u8(..4) != 0);
            let first =
                if first_is_wide { vec![0x10 + 4 * mode, 0x12 + 4 * mode] } else { vec![2 * mode] };
            let second = if second_is_wide { vec![0x20, 0x22] } else { vec![8] };
            let preload = (self.rng.u8(..6) == 0).then_some(0x0C);
            for offset in preload.into_iter().chain(first).chain(second) {
                let register = self.register();
                self.emit(&[0x4082 | register << 8, base + offset]);
                self.words.extend(std::iter::repeat_n(NOP, self.rng.usize(..12).saturating_sub(7)));
            }
        }
        // Now and then too few, so that both paths must fault alike.
        let wait = if self.rng.u8(..10) == 0 { self.rng.usize(..6) } else { 12 };
        self.words.extend(std::iter::repeat_n(NOP, wait));
        let (pointer, register) = (self.register(), self.register());
        let result = base
            + [0x0A, 0x0C, 0x0E, 0x24, 0x28, 0x2A, 0x2C]
                [self.rng.usize(..if has_32 { 7 } else { 3 })];
        if self.rng.bool() {
            self.emit(&[0x5210 | register, result]);
        } else {
            self.emit(&[0x4030 | pointer, result, 0x5030 | pointer << 8 | register]);
        }
    }

    /// MOV, BIC or BIS of the flags and GIE, from a register or a constant.
    fn write_status(&mut self) {
        let (register, bits) = (self.register(), self.rng.u16(..) & 0xFF0F);
        let opcode = [0x4002, 0xC002, 0xD002][self.rng.usize(..3)];
        if self.rng.bool() {
            self.emit(&[0xF030 | register, 0xFF0F, opcode | register << 8]);
        } else {
            self.emit(&[opcode | 0x30, bits]);
        }
    }

    /// An access by address, or through a pointer that now and then leads to memory instead.
    fn peripheral(&mut self) {
        let (writes, pointer, register) = (self.rng.bool(), self.register(), self.register());
        let address = self.layout.registers[self.rng.usize(..if writes { 3 } else { 5 })];
        let opcode = self.rng.u16(4..16) << 12 | self.rng.u16(..2) << 6;
        let (address, offset) = (address + self.rng.u16(..2), self.rng.u16(..16));
        let (base, word) = if self.rng.bool() { (2, address) } else { (pointer, offset) };
        if base == pointer {
            let other = self.data_address();
            self.emit(&[0xB030 | register, 3, 0x4030 | pointer, address - offset]);
            self.emit(&[0x2002, 0x4030 | pointer, other]);
        }
        if !writes {
            return self.emit(&[opcode | base << 8 | 0x10 | register, word]);
        }
        match self.rng.u8(..3) {
            0 => self.emit(&[opcode | register << 8 | 0x80 | base, word]),
            1 => self.emit(&[opcode | 0xB0 | base, offset, word]),
            _ => self.emit(&[opcode | 0x290 | base, self.layout.data + 2 * offset, word]),
        }
    }

    /// Toggle the next instruction between MOV and ADDC, once in a while.
    fn rewrite(&mut self) {
        let (from, to, target) = (self.register(), self.register(), self.here() + 12);
        self.emit(&[
            0xB030 | from,
            0x001F,
            0x2003,
            0xE0B2,
            0x2000,
            target,
            0x4000 | from << 8 | to,
        ]);
    }

    fn statements(&mut self, depth: u8, most: usize) {
        for _ in 0..self.rng.usize(1..=most) {
            match (self.rng.u8(..32), self.layout.multiplier) {
                (0..4, _) => self.single(),
                (4..9, _) if depth < 3 => self.skip(depth),
                (9..11, _) if depth < 3 => self.stack(depth),
                (11, _) if depth < 3 => self.call(depth),
                (12..15, _) if self.extended => self.address_instruction(),
                (15, Some(base)) if depth < 2 => self.multiply(base),
                (16, _) => {
                    let (opcode, flags) = (self.rng.u16(0xC..0xE), self.rng.u16(..) & 0x107);
                    self.emit(&[opcode << 12 | 0x32, flags]);
                }
                (18, _) if self.rng.bool() => {
                    // A critical section, as RELIC has them.
                    self.emit(&[0x1202, 0xC232]);
                    self.double();
                    self.emit(&[0x4132]);
                }
                (19, _) => self.write_status(),
                (20..26, _) if self.uses_peripherals => self.peripheral(),
                (17, _) if self.origin != FLASH => self.rewrite(),
                _ => self.double(),
            }
        }
    }
}

pub fn bytes(words: &[u16]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

/// An endless loop. With `window`, P4.0 of a 5xx is high for 50 turns at a time.
pub fn random_program(rng: &mut Rng, layout: &Layout, window: bool) -> Vec<Segment> {
    let origin = layout.code_in_ram.filter(|_| rng.u8(..4) == 0).unwrap_or(FLASH);
    let data = std::iter::repeat_with(|| rng.u8(..)).take(0x100).collect();
    let extended = layout.is_extended && rng.bool();
    let uses_peripherals = rng.u8(..3) == 0;
    let mut writer = Writer { rng, layout, origin, words: Vec::new(), extended, uses_peripherals };

    // The handler adds the stacked flags to a sum, so that a wrong one shows.
    let (handler, turns) = (writer.here(), layout.stack_top - 2);
    writer.emit(&[0x51A2, layout.data, 0x1300]);
    let start = writer.here();
    writer.emit(&[0x4031, layout.stack_top - 16, 0x40B2, 0x5A80, layout.watchdog]);
    if layout.has_fram {
        let wait_states = [0, 1, 1, 15][writer.rng.usize(..4)];
        writer.emit(&[0x40B2, 0xA500 | wait_states << 4, 0x140, 0x4382, 0x130]);
        // The MPU keeps stray writes from the code, as flash does.
        writer.emit(&[0x40B2, 0xA501, 0x5A0, 0x40B2, 0xE00, 0x5A4, 0x40B2, 0x7577, 0x5A8]);
    }
    if writer.rng.u8(..3) == 0 {
        let (timer, period) = (layout.timer.0, writer.rng.u16(60..9000));
        writer.emit(&[
            0x40B2,
            period,
            timer + 0x12,
            0x40B2,
            0x10,
            timer + 2,
            0x40B2,
            0x210,
            timer,
            0xD232,
        ]);
    }
    let outer = writer.here();
    if window {
        writer.emit(&[0x40B2, 50, turns, 0xD3D2, 0x225, 0xD3D2, 0x223]);
    }
    let inner = writer.here();
    writer.statements(0, 24);
    if window {
        writer.emit(&[0x8392, turns, 0x2402, 0x4030, inner, 0xC3D2, 0x223]);
    } else if writer.words.len() < 400 {
        let (condition, distance) =
            (writer.rng.u16(..8) << 10, inner.wrapping_sub(writer.here() + 2) / 2);
        writer.emit(&[0x2000 | condition | (distance & 0x3FF)]);
    }
    writer.emit(&[0x4030, outer]);
    vec![
        (origin.into(), bytes(&writer.words)),
        (layout.data.into(), data),
        (layout.timer.1, bytes(&[handler])),
        (0xFFFE, bytes(&[start])),
    ]
}
