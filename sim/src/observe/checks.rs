//! The outcomes of a design's assertions, cover points and system tasks.

use std::fmt;
use std::panic::Location;

use cyclane_hdl::Bits;
use cyclane_hdl::names::listed;
use cyclane_hdl::netlist::{Check, CheckKind};

use crate::lower::lanes::InstanceId;
use crate::observe::listing;
use crate::runtime::machine::Machine;
use crate::runtime::paths;

/// An assertion or an assumption that failed, a collision in a memory, or an `$error`, a `$fatal` or
/// a `$stop`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Violation {
    /// What sort of check it was.
    pub kind: CheckKind,
    /// The path of its instance, which is empty for the top.
    pub path: String,
    /// The author's words. Of a check that prints, the first line.
    pub message: String,
    /// The line that made the check.
    pub location: &'static Location<'static>,
    /// The cycle of the main clock that was running up to the edge.
    pub cycle: u64,
    /// The time of the edge, in femtoseconds.
    pub time: u128,
    /// The values that the check shows, with their labels.
    pub values: Vec<(String, Bits)>,
    /// The same as text.
    shown: Vec<String>,
}

impl Violation {
    /// The signals `restless` have not settled at `time`.
    pub(super) fn of_oscillation(restless: &[String], cycle: u64, time: u128) -> Self {
        let restless = listed(restless);
        Self {
            kind: CheckKind::Assert,
            path: String::new(),
            message: format!(
                "a loop through open latches or generated clocks oscillates: {restless}"
            ),
            location: Location::caller(),
            cycle,
            time,
            values: Vec::new(),
            shown: Vec::new(),
        }
    }

    /// A failure of `check` at the present edges, which has `printed` that.
    pub(super) fn new(
        Machine { plan, clocks, .. }: &Machine,
        instance: InstanceId,
        check: &Check,
        values: Vec<Bits>,
        printed: &[u8],
        cycle: u64,
    ) -> Self {
        let show = |((label, node), value): (&(String, _), &Bits)| {
            let variable = listing::variable(Vec::new(), label, &plan.module(instance)[*node]);
            format!("{label} = {}", variable.show(value.limbs()))
        };
        let printed = String::from_utf8_lossy(printed);
        let shown = check.shown.iter().zip(&values).filter(|_| printed.is_empty());
        let shown = Vec::from_iter(shown.map(show));
        let values = Vec::from_iter(check.shown.iter().map(|(label, _)| label.clone()).zip(values));
        let shown =
            if check.kind == CheckKind::Contention { active_drivers(&values) } else { shown };
        Self {
            kind: check.kind,
            path: paths::of(plan, instance),
            message: printed.lines().next().unwrap_or(&check.message).to_owned(),
            location: check.location,
            cycle,
            time: clocks.time,
            shown,
            values,
        }
    }
}

impl fmt::Display for Violation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let what = match self.kind {
            CheckKind::Assume => "an assumption fails",
            CheckKind::Collision => "a collision",
            CheckKind::Contention => "contention",
            CheckKind::Fatal => "the design stops",
            _ => "an assertion fails",
        };
        write!(f, "{what} in cycle {}", self.cycle)?;
        if !self.path.is_empty() {
            write!(f, ", in `{}`", self.path)?;
        }
        write!(f, ": {}", self.message)?;
        if !self.shown.is_empty() {
            write!(f, " ({})", self.shown.join(", "))?;
        }
        Ok(())
    }
}

/// A cover point of one instance, and how often it held.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct CoverPoint {
    /// The path of its instance, which is empty for the top.
    pub path: String,
    /// The author's name for it.
    pub name: String,
    /// The clock edges at which it held.
    pub hits: u64,
}

/// A `$finish`, a `$stop` or a `$fatal` that a design has reached.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Ending {
    /// [`CheckKind::Finish`], or [`CheckKind::Fatal`], which is a [`Violation`] too.
    pub kind: CheckKind,
    /// In a batch, the copy that has ended.
    pub copy: Option<usize>,
    /// The path of its instance, which is empty for the top.
    pub path: String,
    /// The task, with its file and line.
    pub message: String,
    /// The cycle of the main clock that was running up to the edge.
    pub cycle: u64,
    /// The time of the edge, in femtoseconds.
    pub time: u128,
}

impl fmt::Display for Ending {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ends the simulation in cycle {}", self.message, self.cycle)?;
        if self.path.is_empty() { Ok(()) } else { write!(f, ", in `{}`", self.path) }
    }
}

/// What each driver of a net does that has not released it, from the value and the enable of each.
fn active_drivers(values: &[(String, Bits)]) -> Vec<String> {
    let active = values.chunks(2).filter(|driver| !driver[1].1.is_zero());
    let text = |driver: &[(String, Bits)]| {
        let ((name, value), enable) = (&driver[0], &driver[1].1);
        let is_partial = *enable != Bits::ones(enable.width());
        let bits = if is_partial { format!(" in the bits {enable:x}") } else { String::new() };
        format!("{name} drives {value:x}{bits}")
    };
    active.map(text).collect()
}
