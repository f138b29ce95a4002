//! The clocks of PLLs: their names, and the rates at which they can run.

use cyclane_hdl::netlist::PllRoot;

use crate::{Clock, Error, Simulator};

impl Simulator {
    /// The index among the top's clocks of the PLL's output at `path`.
    pub(super) fn pll_clock(&self, path: &str) -> Option<usize> {
        let copy = self.focus.map(|copy| &self.netlist().top().instances[copy].name);
        let path = copy.map_or(path.to_owned(), |copy| format!("{copy}.{path}"));
        let has_path = |root: &PllRoot| root.sources.iter().any(|source| source.path == path);
        Some(self.machine.clocks.pins() + self.plls.iter().position(has_path)?)
    }
}

/// Refuses `clock` for a `pin`, or for all, if a PLL cannot follow it.
pub(super) fn check_rates(
    roots: &[PllRoot],
    pin: Option<usize>,
    clock: Clock,
) -> Result<(), Error> {
    for root in roots.iter().filter(|root| pin.is_none_or(|pin| pin == root.pin)) {
        let own = root.waveform;
        let span = |ticks| u128::from(ticks) * u128::from(clock.period) / u128::from(own.reference);
        let shorter = own.high.min(own.period - own.high);
        if span(shorter) == 0 || span(own.period) > u128::from(Clock::LONGEST_PERIOD) {
            return Err(Error::PllRate(root.sources[0].path.clone()));
        }
    }
    Ok(())
}
