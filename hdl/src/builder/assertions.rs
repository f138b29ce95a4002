//! Assertions and cover points.

use super::bundle::for_each;
use super::context::{with, with_site};
use super::operand::Hardware;
use super::pipeline::Staged;
use super::refuse::refuse_at;
use super::scope::Condition;
use super::signal::{ScopeId, Signal, Timing};
use crate::netlist::{Check, CheckKind, Edge};

/// States that `condition` is 1 at each clock edge at which the enclosing [`when`](crate::when)s
/// apply. A pipelined condition is tested once for each item.
///
/// The simulator reports a failure, and the export has it as an `assert` under `` `ifdef FORMAL ``.
/// A reset does not suspend it; where that is wanted, put it under
/// [`Domain::in_reset`](crate::Domain::in_reset)'s inverse.
///
/// ```
/// # use cyclane_hdl::prelude::*;
/// # Netlist::build("example", || {
/// # let pop = input("pop", bit());
/// let level = Reg::with_reset(unsigned(4));
/// when(pop, || {
///     assert(level.ne(0), "nothing is taken from an empty queue").showing("level", level);
///     level.set(level - 1);
/// });
/// cover(level.eq(15), "the queue is full");
/// # }).unwrap();
/// ```
#[track_caller]
pub fn assert(condition: impl Hardware<Value = Signal>, message: &str) -> Assertion {
    under_conditions(CheckKind::Assert, condition.value_of(), message)
}

/// As [`assert()`], for what the design expects of its inputs. A proof takes it as given,
/// wherever it stands. So what a reusable module needs of the logic around it is an [`assert()`].
#[track_caller]
pub fn assume(condition: impl Hardware<Value = Signal>, message: &str) -> Assertion {
    under_conditions(CheckKind::Assume, condition.value_of(), message)
}

/// Counts the clock edges at which `condition` is 1 and the enclosing [`when`](crate::when)s apply.
#[track_caller]
pub fn cover(condition: impl Hardware<Value = Signal>, name: &str) {
    under_conditions(CheckKind::Cover, condition.value_of(), name);
}

/// What [`assert()`] and [`assume`] return.
#[derive(Clone, Copy)]
pub struct Assertion {
    scope: ScopeId,
    index: usize,
    stage: Option<usize>,
}

impl Assertion {
    /// Makes a failure show `value`, under the label `name`.
    #[track_caller]
    pub fn showing(self, name: &str, value: impl Hardware) -> Self {
        let mut value = value.value_of();
        if let (Some(stage), Some(_)) = (self.stage, value.stage()) {
            value = value.at_stage(stage);
        }
        let site = std::panic::Location::caller();
        for_each(&value, name, |leaf| {
            with_site(site, |context, site| {
                if context.scope().id != self.scope {
                    refuse_at(site, "this assertion belongs to another module");
                }
                let node = context.node(leaf.signal, site);
                context.module().checks[self.index].shown.push((leaf.path.to_owned(), node));
            });
        });
        self
    }
}

#[track_caller]
fn under_conditions(kind: CheckKind, condition: Signal, message: &str) -> Assertion {
    let (edge, conditions) = with(|context, site| {
        context.require_bit("a condition", condition, site);
        let domain = match condition.timing {
            Timing::Staged { pipeline, .. } => context.pipeline(pipeline).domain,
            _ => context.domain,
        };
        (domain.edge, context.scope().conditions.clone())
    });
    let mut gates = condition_signals(&conditions);
    if condition.stage().is_some() {
        gates.push(condition.fire());
    }
    add_check(kind, vec![edge], gates.into_iter().reduce(|a, b| a & b), condition, message)
}

/// For each of `conditions`, a signal that is 1 while it is met.
#[track_caller]
pub(crate) fn condition_signals(conditions: &[Condition]) -> Vec<Signal> {
    let mut gates = Vec::new();
    for condition in conditions {
        let signal = with(|context, _| context.signal(condition.node));
        gates.push(if condition.holds { signal } else { !signal });
    }
    gates
}

#[track_caller]
pub(crate) fn add_check(
    kind: CheckKind,
    edges: Vec<Edge>,
    enable: Option<Signal>,
    condition: Signal,
    message: &str,
) -> Assertion {
    with(|context, location| {
        let check = Check {
            kind,
            message: message.to_owned(),
            location,
            edges,
            enable: enable.map(|enable| context.node(enable, location)),
            condition: context.node(condition, location),
            shown: Vec::new(),
            text: Vec::new(),
        };
        let index = context.module().checks.len();
        context.module().checks.push(check);
        Assertion { scope: context.scope().id, index, stage: condition.timing.stage() }
    })
}
