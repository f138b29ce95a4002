//! What a design's checks have found, printed and ended.

use crate::observe::monitor::{self, Monitor};
use crate::{CoverPoint, Ending, Prints, Simulator, Violation};

impl Simulator {
    /// The violations since the last call, in the order of time: up to the edge that brought the
    /// thousandth. Dropping the simulator prints the first that was never taken.
    #[inline]
    pub fn take_violations(&mut self) -> Vec<Violation> {
        self.monitor.as_mut().map_or(Vec::new(), |own| std::mem::take(&mut own.violations))
    }

    /// The number of violations since power-up.
    #[inline]
    pub fn violation_count(&self) -> u64 {
        self.monitor.as_ref().map_or(0, |monitor| monitor.count)
    }

    /// The cover points of every instance, by path.
    pub fn cover_points(&mut self) -> Vec<CoverPoint> {
        monitor::cover_points(&self.machine)
    }

    /// The `$finish`, `$stop` or `$fatal` that the design has reached. A batch has one for each copy
    /// that has reached one.
    ///
    /// From then on it prints nothing and fails no assertion, and [`run`](Self::run) returns at once.
    /// The clocks can still be [stepped](Self::step).
    #[inline]
    pub fn endings(&mut self) -> &[Ending] {
        self.started_monitor().map_or(&[], |monitor| &monitor.endings)
    }

    /// Whether the design has [ended](Self::endings) its simulation, or every copy in a batch has.
    #[inline]
    pub fn is_finished(&mut self) -> bool {
        self.started_monitor().is_some_and(|monitor| monitor.is_finished())
    }

    /// Says where the text of `$display` and its kin goes from now on, in place of
    /// [`Options::prints`](crate::Options::prints).
    pub fn send_prints(&mut self, target: Prints) {
        self.monitor.iter_mut().for_each(|monitor| monitor.console.target = target);
    }

    /// The text that has been [kept](Prints::Kept) since the last call. A byte that is not UTF-8
    /// becomes U+FFFD.
    pub fn take_prints(&mut self) -> String {
        let text = self.started_monitor().map(|monitor| std::mem::take(&mut monitor.console.text));
        String::from_utf8_lossy(&text.unwrap_or_default()).into_owned()
    }

    /// Sets what `%m` calls the top, in place of the netlist's name.
    pub fn name_top(&mut self, name: &str) {
        self.monitor.iter_mut().for_each(|monitor| name.clone_into(&mut monitor.console.top));
    }

    /// The checks of power-up wait until they are needed, so that they see the inputs that are set first.
    #[inline]
    pub(super) fn started_monitor(&mut self) -> Option<&mut Monitor> {
        let monitor = self.monitor.as_deref_mut()?;
        monitor.start(&mut self.machine);
        Some(monitor)
    }
}
