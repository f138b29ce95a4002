//! The clock domain, as a value.

use super::signal::Signal;
use crate::netlist::{Edge, Reset};

/// A clock edge, with or without a reset. Registers, memory ports, pipelines and pins belong to the
/// domain that is present when they are made. The default one has the pins `clk` and `rst`.
///
/// ```
/// # use cyclane_hdl::prelude::*;
/// let netlist = Netlist::build("two_clocks", || {
///     let toggle = Reg::new(bit());
///     toggle.set(!toggle);
///     let bus = Domain::new("aclk").reset_pin("aresetn", Reset::SyncLow);
///     bus.run(|| output("seen", toggle.synchronize()));
/// })?;
/// assert_eq!(netlist.top().clocks, ["clk", "aclk"]);
/// # Ok::<(), cyclane_hdl::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default)]
#[must_use = "a domain applies only inside its `run`"]
pub struct Domain {
    pub(super) edge: Edge,
    pub(super) reset: DomainReset,
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) enum DomainReset {
    /// None was given, which is a fault if a register asks for one.
    Missing,
    /// None is wanted.
    None,
    /// The pin `rst`, which exists once it is used.
    #[default]
    Default,
    Signal(Signal, Reset),
}

impl Domain {
    /// The same clock edge, with no reset on purpose: registers that ask for one have only their
    /// power-up values.
    pub fn without_reset(self) -> Self {
        Self { reset: DomainReset::None, ..self }
    }

    /// This domain if it has a reset, and else [`without_reset`](Self::without_reset). It is for
    /// logic that obeys a reset but needs none.
    pub fn reset_optional(self) -> Self {
        if self.lacks_reset() { self.without_reset() } else { self }
    }

    pub(crate) fn lacks_reset(self) -> bool {
        matches!(self.reset, DomainReset::Missing)
    }

    /// The same clock and reset, on the other edge.
    pub fn inverted(self) -> Self {
        Self { edge: Edge { falling: !self.edge.falling, ..self.edge }, ..self }
    }

    /// The same clock and reset, on the falling edge.
    pub fn falling(self) -> Self {
        Self { edge: Edge { falling: true, ..self.edge }, ..self }
    }
}
