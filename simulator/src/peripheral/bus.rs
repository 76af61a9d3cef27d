//! Sends accesses to a chip's peripherals, and keeps them in step with time.

use super::{Lanes, Peripheral, PeripheralList, Schedule, Write};
use crate::bits::bits_of;
use crate::board::Board;

/// Owners are tabled in pages, so that registers may lie anywhere in 32 bits.
const PAGE_BYTES: u32 = 0x1000;

/// A chip's peripherals, and where their registers lie.
pub struct Peripherals<B: Bus> {
    /// A slot is empty while its peripheral is being called, so that it can be lent the whole bus.
    slots: Vec<Option<Box<dyn Peripheral<B>>>>,
    /// Each page's number, and the slot that owns each of its words.
    pages: Vec<(u32, Vec<Option<u8>>)>,
    /// A bit for each slot that does not wait for its first use.
    in_use: u64,
}

impl<B: Bus> Peripherals<B> {
    /// They are advanced and driven in the order of the list.
    pub fn new(list: PeripheralList<B>) -> Self {
        assert!(list.len() <= u64::BITS as usize, "a chip has at most 64 peripherals");
        let mut all = Self { slots: Vec::new(), pages: Vec::new(), in_use: 0 };
        for (slot, peripheral) in (0..).zip(list) {
            for range in peripheral.addresses() {
                (range.start.into()..range.end.into()).for_each(|address| all.claim(address, slot));
            }
            all.in_use |= u64::from(!peripheral.waits_for_use()) << slot;
            all.slots.push(Some(peripheral));
        }
        all
    }

    /// An address's page, and its word in that.
    fn locate(address: u32) -> (u32, usize) {
        (address / PAGE_BYTES, (address % PAGE_BYTES) as usize / size_of::<B::Word>())
    }

    fn claim(&mut self, address: u32, slot: u8) {
        let (page, word) = Self::locate(address);
        let place =
            self.pages.iter().position(|(number, _)| *number == page).unwrap_or_else(|| {
                self.pages.push((page, vec![None; PAGE_BYTES as usize / size_of::<B::Word>()]));
                self.pages.len() - 1
            });
        self.pages[place].1[word] = Some(slot);
    }

    /// The slot that owns an address, and the address as peripherals take it.
    #[inline]
    fn owner(&self, address: u32) -> Option<(usize, B::Address)> {
        let (page, word) = Self::locate(address);
        let (_, owners) = self.pages.iter().find(|(number, _)| *number == page)?;
        Some((owners[word]?.into(), address.try_into().ok()?))
    }

    fn slots_in_use(&self) -> impl Iterator<Item = usize> + use<B> {
        bits_of(self.in_use)
    }
}

/// The signals that join a family's CPU and peripherals, with the peripherals themselves.
///
/// A peripheral reaches the others' registers as the CPU does, with `read_register` and
/// `write_register`. Its own are not on the bus meanwhile.
pub trait Bus: Sized {
    /// Of a peripheral's register.
    type Address: Copy + Into<u32> + TryFrom<u32>;
    type Word: Copy;
    /// The causes of a reset.
    type Reset: Copy;
    /// What peripherals can ask of the CPU.
    type Requests;

    fn board_mut(&mut self) -> &mut Board;
    fn peripherals(&self) -> &Peripherals<Self>;
    fn peripherals_mut(&mut self) -> &mut Peripherals<Self>;
    /// Make the board's time the one to which peripherals advance.
    fn update_now(&mut self);

    fn advance(&mut self) {
        self.update_now();
        for slot in self.peripherals().slots_in_use() {
            call(self, slot, |peripheral, bus| peripheral.advance(bus));
        }
    }

    fn drive(&mut self) {
        for slot in self.peripherals().slots_in_use() {
            call(self, slot, |peripheral, bus| peripheral.drive(bus));
        }
    }

    fn schedule(&self, schedule: &mut Schedule<Self::Requests>) {
        let all = self.peripherals();
        for peripheral in all.slots_in_use().filter_map(|slot| all.slots[slot].as_ref()) {
            peripheral.schedule(self, schedule);
        }
    }

    fn acknowledge(&mut self, vector: u16) {
        self.advance();
        for slot in self.peripherals().slots_in_use() {
            call(self, slot, |peripheral, bus| peripheral.acknowledge(vector, bus));
        }
    }

    fn reset(&mut self, reset: Self::Reset) {
        for slot in 0..self.peripherals().slots.len() {
            call(self, slot, |peripheral, bus| peripheral.reset(reset, bus));
        }
        self.drive();
    }

    fn start(&mut self) {
        for slot in 0..self.peripherals().slots.len() {
            call(self, slot, |peripheral, bus| peripheral.start(bus));
        }
    }

    /// Read without side effects. `None` where no peripheral lies.
    fn peek_register(&mut self, address: u32) -> Option<Self::Word> {
        let (slot, address) = self.peripherals().owner(address)?;
        self.advance();
        call(self, slot, |peripheral, bus| peripheral.peek(address, bus))
    }

    /// `None` where no peripheral lies.
    #[inline(always)]
    fn read_register(&mut self, address: u32, lanes: Lanes<Self::Word>) -> Option<Self::Word> {
        let (slot, address) = self.peripherals().owner(address)?;
        self.board_mut().register_reads += 1;
        self.update_now();
        call(self, slot, |peripheral, bus| {
            note_use(bus, slot, peripheral);
            peripheral.advance_and_read(address, lanes, bus)
        })
    }

    /// Whether a peripheral lies here, and a write to it would concern no other module.
    #[cfg(all(feature = "translator", target_arch = "x86_64"))]
    #[inline]
    fn writes_locally(&self, address: u32) -> bool {
        let all = self.peripherals();
        all.owner(address).is_some_and(|(slot, address)| {
            all.slots[slot].as_ref().is_some_and(|owner| owner.writes_locally(address, self))
        })
    }

    /// A write for which `writes_locally` holds.
    #[cfg(all(feature = "translator", target_arch = "x86_64"))]
    #[inline(always)]
    fn write_local_register(&mut self, address: u32, write: Write<Self::Word>) -> Option<()> {
        let (slot, address) = self.peripherals().owner(address)?;
        self.board_mut().register_writes += 1;
        self.update_now();
        call(self, slot, |peripheral, bus| {
            note_use(bus, slot, peripheral);
            peripheral.advance_and_write(address, write, bus);
        })
    }

    /// `None` where no peripheral lies.
    #[inline]
    fn write_register(&mut self, address: u32, write: Write<Self::Word>) -> Option<()> {
        let (slot, address) = self.peripherals().owner(address)?;
        self.board_mut().register_writes += 1;
        self.update_now();
        let is_done = call(self, slot, |peripheral, bus| {
            note_use(bus, slot, peripheral);
            let is_local = peripheral.writes_locally(address, bus);
            if is_local {
                peripheral.advance_and_write(address, write, bus);
            }
            is_local
        })?;
        if is_done {
            return Some(());
        }
        self.board_mut().attention = true;
        self.advance();
        call(self, slot, |peripheral, bus| peripheral.write(address, write, bus))
    }

    /// Returns whether a peripheral dealt with it.
    fn write_flash(&mut self, address: u32, write: Write<Self::Word>) -> bool {
        self.board_mut().attention = true;
        self.advance();
        (0..self.peripherals().slots.len()).any(|slot| {
            call(self, slot, |flash, bus| flash.write_flash(address, write, bus)) == Some(true)
        })
    }
}

/// Lend the bus to one peripheral. `None` if that one has it already.
#[inline(always)]
fn call<B: Bus, T>(
    bus: &mut B,
    slot: usize,
    action: impl FnOnce(&mut dyn Peripheral<B>, &mut B) -> T,
) -> Option<T> {
    let mut peripheral = bus.peripherals_mut().slots[slot].take()?;
    let result = action(peripheral.as_mut(), bus);
    // The slot is empty, so there is nothing to drop.
    std::mem::forget(bus.peripherals_mut().slots[slot].replace(peripheral));
    Some(result)
}

/// A peripheral that has waited for its first access now takes part in time.
#[inline]
fn note_use<B: Bus>(bus: &mut B, slot: usize, peripheral: &mut dyn Peripheral<B>) {
    if bus.peripherals().in_use & (1 << slot) == 0 {
        bus.peripherals_mut().in_use |= 1 << slot;
        peripheral.drive(bus);
    }
}
