//! The levels on the pins, as the chip and the host drive them.

use crate::time::Time;

#[derive(Clone, Copy, Debug)]
pub struct Pin {
    pub port: usize,
    pub bit: u8,
    /// Which of its functions a module has, on a chip that chooses among several. Otherwise 0.
    pub function: u8,
}

/// It is the same pin in every function.
impl PartialEq for Pin {
    fn eq(&self, other: &Self) -> bool {
        (self.port, self.bit) == (other.port, other.bit)
    }
}

impl Pin {
    pub const fn new(port: usize, bit: u8) -> Self {
        Self { port, bit, function: 0 }
    }

    pub const fn with_function(self, function: u8) -> Self {
        Self { function, ..self }
    }

    /// Its bit in a port of eight pins.
    pub fn mask(self) -> u8 {
        1 << self.bit
    }

    /// Its bit in a port of up to sixteen pins.
    pub fn wide_mask(self) -> u16 {
        1 << self.bit
    }
}

/// What one side does to the pins of a port: `u8` for eight of them, `u16` for sixteen.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Drive<Bits = u8> {
    pub outputs: Bits,
    /// The levels of the outputs.
    pub high: Bits,
    pub pulled_up: Bits,
}

impl From<Drive<u8>> for Drive<u16> {
    fn from(Drive { outputs, high, pulled_up }: Drive<u8>) -> Self {
        Self { outputs: outputs.into(), high: high.into(), pulled_up: pulled_up.into() }
    }
}

#[derive(Clone, Copy, Default)]
struct Port {
    chip: Drive<u16>,
    host: Drive<u16>,
    /// The pins that a part looks at.
    wired: u16,
    /// The pins that have been anything but driven low since `take_release`.
    released: u16,
}

impl Port {
    /// The chip's outputs win over the host's, and those over a resistor. A floating pin reads low.
    fn levels(self) -> u16 {
        let outside =
            (self.host.outputs & self.host.high) | (!self.host.outputs & self.chip.pulled_up);
        (self.chip.outputs & self.chip.high) | (!self.chip.outputs & outside)
    }

    fn driven_low(self) -> u16 {
        (self.chip.outputs | self.host.outputs) & !self.levels()
    }
}

pub struct Change {
    pub time: Time,
    pub pin: Pin,
    pub high: bool,
}

pub struct Pins {
    names: &'static [&'static str],
    ports: Vec<Port>,
    /// Pins to a port. A chip that has more than 8 says so, up to 16.
    pub width: u8,
    pub(crate) trigger: Option<Pin>,
    changes: Option<Vec<Change>>,
    /// Whether the log wants every edge of a clock on a pin, of which there are millions a second.
    pub(crate) logs_clocks: bool,
}

impl Pins {
    pub(super) fn new(names: &'static [&'static str]) -> Self {
        let ports = vec![Port::default(); names.len()];
        Self { names, ports, width: 8, trigger: None, changes: None, logs_clocks: false }
    }

    pub fn name(&self, pin: Pin) -> String {
        format!("{}{}", self.names[pin.port], pin.bit)
    }

    pub fn find(&self, name: &str) -> Result<Pin, String> {
        let last_port = self.names.len().checked_sub(1).ok_or("this model has no pins")?;
        let last = Pin::new(last_port, self.width - 1);
        // Data sheets write P4.0 and PB0, and people mix the two styles.
        let plain = |name: &str| name.trim().replacen('.', "", 1).to_ascii_uppercase();
        (0..self.names.len())
            .flat_map(|port| (0..self.width).map(move |bit| Pin::new(port, bit)))
            .find(|&pin| plain(&self.name(pin)) == plain(name))
            .ok_or_else(|| {
                let (first, last) = (self.name(Pin::new(0, 0)), self.name(last));
                format!("this chip has no pin '{name}'; its pins are {first} to {last}")
            })
    }

    /// Of a port's first eight pins.
    #[inline]
    pub fn levels(&self, port: usize) -> u8 {
        self.wide_levels(port) as u8
    }

    #[inline]
    pub fn wide_levels(&self, port: usize) -> u16 {
        self.ports[port].levels()
    }

    pub fn is_high(&self, pin: Pin) -> bool {
        self.wide_levels(pin.port) & pin.wide_mask() != 0
    }

    pub fn is_driven(&self, pin: Pin) -> bool {
        let port = self.ports[pin.port];
        (port.chip.outputs | port.host.outputs) & pin.wide_mask() != 0
    }

    pub fn is_driven_low(&self, pin: Pin) -> bool {
        self.ports[pin.port].driven_low() & pin.wide_mask() != 0
    }

    /// Whether the pin has been let go or high since the last call.
    pub(super) fn take_release(&mut self, pin: Pin) -> bool {
        let port = &mut self.ports[pin.port];
        let was_released = port.released & pin.wide_mask() != 0;
        port.released &= !pin.wide_mask();
        was_released
    }

    /// Say that a part looks at this pin.
    pub fn wire(&mut self, pin: Pin) {
        self.ports[pin.port].wired |= pin.wide_mask();
    }

    /// Whether a change on this port may open a window, reach a part or go into the log.
    #[inline]
    pub fn is_watched(&self, port: usize) -> bool {
        self.changes.is_some()
            || self.ports[port].wired != 0
            || self.trigger.is_some_and(|pin| pin.port == port)
    }

    /// Whether a clock on this pin must show each of its edges.
    pub fn needs_clock_edges(&self, pin: Pin) -> bool {
        self.logs_clocks
            || self.ports[pin.port].wired & pin.wide_mask() != 0
            || self.trigger == Some(pin)
    }

    pub(super) fn trigger_is_high(&self) -> bool {
        self.trigger.is_some_and(|pin| self.is_high(pin))
    }

    #[inline]
    pub fn drive_from_chip(&mut self, port: usize, chip: impl Into<Drive<u16>>, now: Time) {
        self.update(port, Port { chip: chip.into(), ..self.ports[port] }, now);
    }

    /// `None` lets go of the pin.
    pub(crate) fn drive_from_host(&mut self, pin: Pin, high: Option<bool>, now: Time) {
        let mask = pin.wide_mask();
        let with = |bits: u16, set: bool| if set { bits | mask } else { bits & !mask };
        let mut port = self.ports[pin.port];
        port.host.outputs = with(port.host.outputs, high.is_some());
        port.host.high = with(port.host.high, high == Some(true));
        self.update(pin.port, port, now);
    }

    #[inline(always)]
    fn update(&mut self, index: usize, port: Port, time: Time) {
        let changed = self.ports[index].levels() ^ port.levels();
        let released = port.released | !self.ports[index].driven_low();
        self.ports[index] = Port { released, ..port };
        if changed != 0 && self.changes.is_some() {
            self.log(index, changed, time);
        }
    }

    #[inline(never)]
    fn log(&mut self, index: usize, changed: u16, time: Time) {
        let port = self.ports[index];
        if let Some(changes) = &mut self.changes {
            let pins = (0..16)
                .map(|bit| Pin::new(index, bit))
                .filter(|pin| changed & pin.wide_mask() != 0);
            changes.extend(pins.map(|pin| Change {
                time,
                pin,
                high: port.levels() & pin.wide_mask() != 0,
            }));
        }
    }

    /// Log changes from now on, starting with the pins that are high already.
    pub fn start_logging(&mut self, now: Time) {
        self.changes = Some(Vec::new());
        for index in 0..self.ports.len() {
            let port = std::mem::take(&mut self.ports[index]);
            self.update(index, port, now);
        }
    }

    pub(crate) fn stop_logging(&mut self) {
        self.changes = None;
    }

    pub fn take_changes(&mut self) -> Vec<Change> {
        self.changes.as_mut().map(std::mem::take).unwrap_or_default()
    }

    pub(crate) fn backlog(&self) -> usize {
        self.changes.as_ref().map_or(0, Vec::len)
    }
}
