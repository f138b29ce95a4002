//! The outcomes of a design's assertions and cover points.

use std::fmt;
use std::panic::Location;

use cyclane_hdl::netlist::{Check, CheckKind, Module};
use cyclane_hdl::{Bits, Netlist};

use crate::Simulator;
use crate::observe::paths;
use crate::observe::selection;
use crate::plan::{Lanes, Plan};
use crate::runtime::machine::Machine;
use crate::schedule::program::Program;

/// Once this many violations wait to be taken, those of later edges are only counted.
const MOST_VIOLATIONS: usize = 1_000;

/// An assertion or an assumption that failed, or a collision in a memory.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Violation {
    /// What sort of check it was.
    pub kind: CheckKind,
    /// The path of its instance, which is empty for the top.
    pub path: String,
    /// The author's words.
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

impl fmt::Display for Violation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let what = match self.kind {
            CheckKind::Assume => "an assumption fails",
            CheckKind::Collision => "a collision",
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

/// Watches the checks of a design that has any.
pub(crate) struct Monitor {
    checks: (Program, Vec<Vec<Lanes>>),
    /// For each check and lane, the hits that have been reported.
    reported: Vec<Vec<u64>>,
    pub violations: Vec<Violation>,
    /// All violations since power-up.
    count: u64,
}

impl Monitor {
    pub fn new(plan: &mut Plan) -> Option<Self> {
        let lanes = |group: usize| plan.placement.groups[group].lanes.len();
        let reported: Vec<_> =
            plan.checks().iter().map(|check| vec![0; lanes(check.group)]).collect();
        (!reported.is_empty()).then(|| Self {
            checks: plan.observe_checks(),
            reported,
            violations: Vec::new(),
            count: 0,
        })
    }

    /// Follows the design to another plan.
    pub fn replan(&mut self, plan: &mut Plan) {
        self.checks = plan.observe_checks();
    }

    /// Takes all hits so far as reported, after the state has been replaced.
    pub fn forget_hits(&mut self, machine: &mut Machine) {
        machine.observe(&self.checks.0);
        for (reported, values) in self.reported.iter_mut().zip(&self.checks.1) {
            for (lane, hits) in reported.iter_mut().enumerate() {
                *hits = machine.state.get(values[0].lane(lane));
            }
        }
    }

    /// Notes what failed at the edges that have just ended `cycle`, or come within it.
    #[inline]
    pub fn poll(&mut self, netlist: &Netlist, machine: &mut Machine, cycle: u64) {
        let words = machine.state.words();
        if machine.plan.alarms.iter().fold(0, |any, &(word, bits)| any | words[word] & bits) != 0 {
            self.report(netlist, machine, cycle);
        }
    }

    #[cold]
    fn report(&mut self, netlist: &Netlist, machine: &mut Machine, cycle: u64) {
        machine.observe(&self.checks.0);
        let is_full = self.violations.len() >= MOST_VIOLATIONS;
        for Instance { number, lane, module, check, path } in instances(netlist, &machine.plan) {
            let mut limbs =
                self.checks.1[number].iter().map(|value| machine.state.get(value.lane(lane)));
            let hits = limbs.next().expect("the count comes first");
            let is_new = std::mem::replace(&mut self.reported[number][lane], hits) != hits;
            if !is_new || check.kind == CheckKind::Cover {
                continue;
            }
            self.count += 1;
            if is_full {
                continue;
            }
            let (mut values, mut shown) = (Vec::new(), Vec::new());
            for (label, node) in &check.shown {
                let value = Bits::new(module[*node].shape.width, limbs.by_ref());
                let variable = selection::variable(Vec::new(), label, &module[*node]);
                shown.push(format!("{label} = {}", variable.show(value.limbs())));
                values.push((label.clone(), value));
            }
            self.violations.push(Violation {
                kind: check.kind,
                path: path(),
                message: check.message.clone(),
                location: check.location,
                cycle,
                time: machine.clocks.time,
                values,
                shown,
            });
        }
    }
}

/// One check of one instance.
struct Instance<'a, P> {
    /// The index into the plan's checks.
    number: usize,
    lane: usize,
    module: &'a Module,
    check: &'a Check,
    path: P,
}

fn instances<'a>(
    netlist: &'a Netlist,
    plan: &'a Plan,
) -> impl Iterator<Item = Instance<'a, impl Fn() -> String>> {
    plan.checks().iter().enumerate().flat_map(move |(number, state)| {
        plan.placement.groups[state.group].lanes.iter().enumerate().map(move |(lane, &id)| {
            let module = &netlist.modules()[plan.placement[id].module];
            let path = move || paths::of(netlist, &plan.placement, id);
            Instance { number, lane, module, check: &module.checks[state.index], path }
        })
    })
}

impl Simulator {
    /// The violations since the last call, in the order of time: up to the edge that brought the
    /// thousandth. Dropping the simulator prints the first that was never taken.
    #[inline]
    pub fn take_violations(&mut self) -> Vec<Violation> {
        self.monitor
            .as_mut()
            .map(|monitor| std::mem::take(&mut monitor.violations))
            .unwrap_or_default()
    }

    /// The number of violations since power-up.
    #[inline]
    pub fn violation_count(&self) -> u64 {
        self.monitor.as_ref().map_or(0, |monitor| monitor.count)
    }

    /// The cover points of every instance, by path.
    pub fn cover_points(&mut self) -> Vec<CoverPoint> {
        let Some(monitor) = &self.monitor else { return Vec::new() };
        self.machine.observe(&monitor.checks.0);
        let mut points: Vec<CoverPoint> = instances(&self.netlist, &self.machine.plan)
            .filter(|instance| instance.check.kind == CheckKind::Cover)
            .map(|Instance { number, lane, check, path, .. }| CoverPoint {
                path: path(),
                name: check.message.clone(),
                hits: self.machine.state.get(monitor.checks.1[number][0].lane(lane)),
            })
            .collect();
        points.sort_by(|a, b| a.path.cmp(&b.path));
        points
    }
}
