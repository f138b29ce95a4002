//! Choosing signals and cycles.

use std::ops::Range;

use super::listing::{Chosen, Detail, Listing};
use super::patterns::Patterns;
use crate::Error;
use crate::plan::Plan;

/// Which signals and cycles a trace or a waveform holds. The default is all of them.
#[derive(Clone, Debug)]
pub struct Selection {
    has_ports: bool,
    scopes: Vec<String>,
    pub(crate) cycles: Range<u64>,
    pub(crate) trigger: Option<Trigger>,
}

#[derive(Clone, Debug)]
pub(crate) struct Trigger {
    pub path: String,
    pub value: u64,
    pub before: u64,
    pub after: u64,
}

impl Default for Selection {
    fn default() -> Self {
        Self { has_ports: false, scopes: Vec::new(), cycles: 0..u64::MAX, trigger: None }
    }
}

impl Selection {
    /// The top's ports, which are the cheapest signals to trace.
    pub fn ports() -> Self {
        Self { has_ports: true, ..Self::default() }
    }

    /// Keeps the signals and the instances whose paths match `pattern`, beside those chosen earlier.
    ///
    /// `*`, `?` and `[a-z]` work as in file names, and `*` also spans dots. A path may start with the
    /// top's name or leave it out. An instance brings its own signals, and `u_tap_0.*` all below it
    /// too. The top's clocks are always kept.
    ///
    /// Brackets also stand for themselves, as in `lane[2].sum` or `lane[*].sum`. A generate block
    /// brings its signals, and a struct or an array its members.
    #[must_use]
    pub fn scope(mut self, pattern: &str) -> Self {
        self.scopes.push(pattern.to_owned());
        self
    }

    /// Keeps these cycles of the main clock. Cycle `n` begins at its `n`th rising edge.
    #[must_use]
    pub fn cycles(self, cycles: Range<u64>) -> Self {
        Self { cycles, ..self }
    }

    /// Keeps the first cycle in which the signal at `path` has the bits `value`, with some cycles
    /// `before` and `after` it. Until then only that one signal is computed. Together with
    /// [`cycles`](Self::cycles), the trigger and the window both lie within those.
    #[must_use]
    pub fn around(self, path: &str, value: u64, before: u64, after: u64) -> Self {
        Self { trigger: Some(Trigger { path: path.to_owned(), value, before, after }), ..self }
    }

    pub(crate) fn resolve(&self, plan: &Plan, detail: Detail) -> Result<Chosen, Error> {
        let patterns =
            Patterns::new(&self.scopes, vec![plan.netlist.shown_name(), &plan.netlist.top().name]);
        let (has_ports, has_all) = (self.has_ports, self.scopes.is_empty() && !self.has_ports);
        Listing { plan, patterns, detail, has_all, has_ports, chosen: Chosen::default() }.run()
    }
}
