//! The clocks of a design under construction. Until a module is finished, its edges index these.

use super::signal::Signal;

/// Every clock has a name, which only the pins export.
pub(crate) struct ClockTable {
    pub names: Vec<String>,
    entries: Vec<Entry>,
}

struct Entry {
    /// The bit that is the clock. A pin has none.
    signal: Option<Signal>,
    /// The first of the clocks that it is related to.
    family: usize,
}

/// The pin `clk`, which the default domain has.
impl Default for ClockTable {
    fn default() -> Self {
        Self { names: vec!["clk".to_owned()], entries: vec![Entry { signal: None, family: 0 }] }
    }
}

impl ClockTable {
    /// The pins, by their indices and names.
    pub fn pins(&self) -> impl Iterator<Item = (usize, &String)> {
        self.names.iter().enumerate().filter(|&(clock, _)| self.signal(clock).is_none())
    }

    /// Adds a pin, or else the clock that `signal` is. It is `related` to another, or to none.
    pub fn add(&mut self, name: &str, signal: Option<Signal>, related: Option<usize>) -> usize {
        let clock = self.entries.len();
        let family = related.map_or(clock, |other| self.family(other));
        self.names.push(name.to_owned());
        self.entries.push(Entry { signal, family });
        clock
    }

    /// The bit that `clock` is, if it is generated.
    pub fn signal(&self, clock: usize) -> Option<Signal> {
        self.entries[clock].signal
    }

    /// The first clock that `clock` is related to. Values pass freely within such a family.
    pub fn family(&self, clock: usize) -> usize {
        self.entries[clock].family
    }
}
