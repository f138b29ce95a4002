//! The outcomes of a design's assertions and cover points.

use std::fmt;
use std::panic::Location;

use cyclane_hdl::Bits;
use cyclane_hdl::names::listed;
use cyclane_hdl::netlist::{Check, CheckKind};

use crate::lower::lanes::InstanceId;
use crate::observe::listing;
use crate::plan::Plan;
use crate::runtime::machine::Machine;
use crate::runtime::paths;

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
            CheckKind::Contention => "contention",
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

/// Watches the checks of a design that has any, or that may oscillate.
pub(crate) struct Monitor {
    /// The index of the plan's observer of all checks.
    observer: usize,
    /// For each check of each instance, the hits that have been reported.
    reported: Vec<u64>,
    pub violations: Vec<Violation>,
    /// All violations since power-up.
    pub count: u64,
}

impl Monitor {
    pub fn new(plan: &mut Plan) -> Option<Self> {
        let lanes = |group: usize| plan.placement.groups[group].lanes.len();
        let count: usize = plan.symbols.checks.iter().map(|check| lanes(check.group)).sum();
        let (reported, violations) = (vec![0; count], Vec::new());
        (count > 0 || !plan.host.changes.is_empty()).then(|| Self {
            observer: observe(plan),
            reported,
            violations,
            count: 0,
        })
    }

    /// Takes all hits so far as reported, after the state, and perhaps the plan, has been replaced.
    pub fn forget_hits(&mut self, machine: &mut Machine) {
        self.observer = observe(&mut machine.plan);
        machine.update(self.observer);
        self.reported = outcomes(machine, self.observer).map(|(_, _, hits, _)| hits).collect();
    }

    /// Notes what failed at the edges that have just ended `cycle`, or come within it.
    #[inline]
    pub fn poll(&mut self, machine: &mut Machine, cycle: u64) {
        let (words, alarms) = (machine.state.words(), &machine.plan.host.alarms);
        if alarms.iter().fold(0, |any, &(word, bits)| any | words[word] & bits) != 0 {
            self.report(machine, cycle);
        }
        if machine.oscillating.is_some() {
            self.report_oscillation(machine, cycle);
        }
    }

    #[cold]
    fn report_oscillation(&mut self, machine: &mut Machine, cycle: u64) {
        let restless = listed(&machine.oscillating.take().unwrap_or_default());
        self.count += 1;
        self.violations.extend((self.violations.len() < MOST_VIOLATIONS).then(|| Violation {
            kind: CheckKind::Assert,
            path: String::new(),
            message: format!(
                "a loop through open latches or generated clocks oscillates: {restless}"
            ),
            location: Location::caller(),
            cycle,
            time: machine.clocks.time,
            values: Vec::new(),
            shown: Vec::new(),
        }));
    }

    #[cold]
    fn report(&mut self, machine: &mut Machine, cycle: u64) {
        machine.update(self.observer);
        let is_full = self.violations.len() >= MOST_VIOLATIONS;
        let outcomes = outcomes(machine, self.observer).zip(&mut self.reported);
        for ((instance, check, hits, mut limbs), reported) in outcomes {
            let is_new = std::mem::replace(reported, hits) != hits;
            if !is_new || check.kind == CheckKind::Cover {
                continue;
            }
            self.count += 1;
            if is_full {
                continue;
            }
            let (mut values, mut shown) = (Vec::new(), Vec::new());
            for (label, node) in &check.shown {
                let node = &machine.plan.module(instance)[*node];
                let value = Bits::new(node.shape.width, limbs.by_ref());
                let variable = listing::variable(Vec::new(), label, node);
                shown.push(format!("{label} = {}", variable.show(value.limbs())));
                values.push((label.clone(), value));
            }
            if check.kind == CheckKind::Contention {
                shown = active_drivers(&values);
            }
            self.violations.push(Violation {
                kind: check.kind,
                path: paths::of(&machine.plan, instance),
                message: check.message.clone(),
                location: check.location,
                cycle,
                time: machine.clocks.time,
                values,
                shown,
            });
        }
    }

    /// The cover points of every instance, by path.
    pub fn cover_points(&self, machine: &mut Machine) -> Vec<CoverPoint> {
        machine.update(self.observer);
        let mut points = Vec::new();
        for (instance, check, hits, _) in outcomes(machine, self.observer) {
            if check.kind == CheckKind::Cover {
                let path = paths::of(&machine.plan, instance);
                points.push(CoverPoint { path, name: check.message.clone(), hits });
            }
        }
        points.sort_by(|a, b| a.path.cmp(&b.path));
        points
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

fn observe(plan: &mut Plan) -> usize {
    let values = plan.symbols.checks.iter().flat_map(|own| &plan.ir.signals[own.values.clone()]);
    plan.observe(values.copied().collect())
}

/// Each check of each instance, with its hits and the limbs that it shows, as `observer` left them.
fn outcomes(
    Machine { plan, state, .. }: &Machine,
    observer: usize,
) -> impl Iterator<Item = (InstanceId, &Check, u64, impl Iterator<Item = u64>)> {
    let mut rest = &plan.observers[observer].1[..];
    plan.symbols.checks.iter().flat_map(move |check| {
        let own = rest.split_off(..check.values.len()).expect("all checks are observed");
        plan.placement.groups[check.group].lanes.iter().enumerate().map(move |(lane, &id)| {
            let shown = own[1..].iter().map(move |value| state.get(value.lane(lane)));
            (id, &plan.module(id).checks[check.index], state.get(own[0].lane(lane)), shown)
        })
    })
}
