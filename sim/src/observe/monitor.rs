//! Watching a design's checks while it runs.

use cyclane_hdl::Bits;
use cyclane_hdl::netlist::{Check, CheckKind};

use crate::engine::Prints;
use crate::lower::checks::CheckState;
use crate::lower::lanes::InstanceId;
use crate::observe::checks::{CoverPoint, Ending, Violation};
use crate::observe::prints::Console;
use crate::plan::Plan;
use crate::runtime::machine::Machine;
use crate::runtime::paths;

/// Once this many violations wait to be taken, those of later edges are only counted.
const MOST_VIOLATIONS: usize = 1_000;

/// A check that has failed or acted.
struct Hit {
    is_late: bool,
    instance: InstanceId,
    /// Among the instance's checks.
    index: usize,
    /// What it shows.
    values: Vec<Bits>,
}

/// Watches the checks of a design that has any, or that may oscillate.
pub(crate) struct Monitor {
    /// For each check of the plan, the hits of each lane that have been reported.
    reported: Vec<Vec<u64>>,
    /// By the word of the state that holds it, each alarm's index with a lane.
    alarms: Vec<Vec<(usize, usize)>>,
    /// Whether the checks of power-up are still to be made.
    is_fresh: bool,
    /// The copies, if the design is a batch.
    copies: Option<usize>,
    pub violations: Vec<Violation>,
    /// All violations since power-up.
    pub count: u64,
    count_at_power_up: u64,
    /// At most one for each copy.
    pub endings: Vec<Ending>,
    pub console: Console,
}

impl Monitor {
    pub fn new(plan: &Plan, prints: Prints) -> Option<Self> {
        let zeros = |check: &CheckState| vec![0; plan.placement.groups[check.group].lanes.len()];
        let (top, mut console) = (plan.netlist.top(), Console::default());
        (console.target, console.top) = (prints, top.name.clone());
        (!plan.symbols.checks.is_empty() || !plan.host.changes.is_empty()).then(|| Self {
            reported: plan.symbols.checks.iter().map(zeros).collect(),
            alarms: alarms(plan),
            is_fresh: true,
            copies: plan.netlist.is_batch().then_some(top.instances.len()),
            violations: Vec::new(),
            count: 0,
            count_at_power_up: 0,
            endings: Vec::new(),
            console,
        })
    }

    #[inline]
    pub fn is_finished(&self) -> bool {
        self.endings.len() == self.copies.unwrap_or(1)
    }

    /// Makes the checks of power-up, unless that has been done.
    #[inline]
    pub fn start(&mut self, machine: &mut Machine) {
        if self.is_fresh {
            self.power_up(machine);
        }
    }

    #[cold]
    fn power_up(&mut self, machine: &mut Machine) {
        self.is_fresh = false;
        let plan = &mut machine.plan;
        let values = at_power_up(plan).flat_map(|own| &plan.ir.signals[own.values.clone()][1..]);
        let values = Vec::from_iter(values.copied());
        if values.is_empty() {
            return;
        }
        let observer = plan.observe(values);
        machine.update(observer);
        let Machine { plan, state, .. } = &*machine;
        let (mut rest, mut hits) = (&plan.observers[observer].1[..], Vec::new());
        for check in at_power_up(plan) {
            let own = rest.split_off(..check.values.len() - 1).expect("all are observed");
            for (lane, instance) in lanes(plan, check) {
                let mut limbs = own.iter().map(|value| state.get(value.lane(lane)));
                if limbs.next() == Some(1) {
                    hits.push(hit(plan, instance, check, limbs));
                }
            }
        }
        self.act(machine, hits, 0);
        self.count_at_power_up = self.count;
    }

    /// Makes the checks of power-up without printing, before a later state is restored.
    pub fn skip_power_up(&mut self, machine: &mut Machine) {
        let target = std::mem::replace(&mut self.console.target, Prints::Dropped);
        if self.is_fresh {
            self.power_up(machine);
            self.violations.clear();
        }
        self.console.target = target;
    }

    /// Takes all hits so far as reported, after the state, and perhaps the plan, has been replaced.
    pub fn forget_hits(&mut self, machine: &Machine) {
        let (plan, time) = (&machine.plan, machine.clocks.time);
        self.endings.retain(|ending| ending.time <= time);
        (self.alarms, self.count) = (alarms(plan), self.count_at_power_up);
        for (index, check) in plan.symbols.checks.iter().enumerate() {
            for (lane, instance) in lanes(plan, check) {
                let (hits, own) = (count(machine, check, lane), definition(plan, instance, check));
                self.reported[index][lane] = hits;
                self.count += if own.kind.is_failure() { hits } else { 0 };
                if hits > 0 {
                    self.end(machine, instance, own, machine.clocks.cycles.saturating_sub(1));
                }
            }
        }
    }

    /// Notes what happened at the edges that have just ended `cycle`, or come within it.
    #[inline]
    pub fn poll(&mut self, machine: &mut Machine, cycle: u64) {
        let (words, alarms) = (machine.state.words(), &machine.plan.host.alarms);
        if alarms.iter().zip(words).fold(0, |any, (bits, word)| any | word & bits) != 0 {
            self.report(machine, cycle);
        }
        if machine.oscillating.is_some() {
            self.report_oscillation(machine, cycle);
        }
    }

    #[cold]
    fn report_oscillation(&mut self, machine: &mut Machine, cycle: u64) {
        let restless = machine.oscillating.take().unwrap_or_default();
        let violation = || Violation::of_oscillation(&restless, cycle, machine.clocks.time);
        self.count += 1;
        self.violations.extend((self.violations.len() < MOST_VIOLATIONS).then(violation));
    }

    /// Looks only at the checks whose alarms are set. A design may print in every cycle, and an alarm
    /// stays set until its next edge.
    #[cold]
    fn report(&mut self, machine: &mut Machine, cycle: u64) {
        self.start(machine);
        let (Machine { plan, state, .. }, mut hits) = (&*machine, Vec::new());
        let words = plan.host.alarms.iter().zip(state.words()).zip(&self.alarms);
        let set = words.filter(|&((bits, word), _)| bits & word != 0);
        for &(alarm, lane) in set.flat_map(|(_, alarms)| alarms) {
            if plan.read(state, (plan.ir.alarms[alarm], lane)) == 0 {
                continue;
            }
            for &index in &plan.symbols.alarmed[alarm] {
                let check = &plan.symbols.checks[index];
                let own = &plan.ir.signals[check.values.clone()];
                let mut limbs = own.iter().map(|&value| plan.read(state, (value, lane)));
                let count = limbs.next().expect("the count comes first");
                if std::mem::replace(&mut self.reported[index][lane], count) != count {
                    let instance = plan.placement.groups[check.group].lanes[lane];
                    hits.push(hit(plan, instance, check, limbs));
                }
            }
        }
        self.act(machine, hits, cycle);
    }

    /// Prints, fails and ends, for the `hits` of one moment.
    fn act(&mut self, machine: &Machine, mut hits: Vec<Hit>, cycle: u64) {
        let (plan, is_full) = (&machine.plan, self.violations.len() >= MOST_VIOLATIONS);
        hits.retain(|hit| !self.has_ended(self.copy(plan, hit.instance)));
        hits.sort_by_key(|hit| (hit.is_late, hit.instance, hit.index));
        for Hit { instance, index, values, .. } in hits {
            let check = &plan.module(instance).checks[index];
            let text = self.console.print(machine, instance, check, &values);
            if check.kind.is_failure() {
                self.count += 1;
                let violation = || Violation::new(machine, instance, check, values, text, cycle);
                self.violations.extend((!is_full).then(violation));
            }
            self.end(machine, instance, check, cycle);
        }
        self.console.flush();
    }

    /// Notes the ending, if `check` is one and the first.
    fn end(&mut self, machine: &Machine, instance: InstanceId, check: &Check, cycle: u64) {
        let copy = self.copy(&machine.plan, instance);
        if check.kind.is_ending() && !self.has_ended(copy) {
            let (path, message) = (paths::of(&machine.plan, instance), check.message.clone());
            let time = machine.clocks.time;
            self.endings.push(Ending { kind: check.kind, copy, path, message, cycle, time });
        }
    }

    fn has_ended(&self, copy: Option<usize>) -> bool {
        self.endings.iter().any(|ending| ending.copy == copy)
    }

    /// The copy in a batch that `instance` is part of.
    fn copy(&self, plan: &Plan, instance: InstanceId) -> Option<usize> {
        self.copies?;
        let parents = std::iter::successors(plan.placement[instance].parent, |&(parent, _)| {
            plan.placement[parent].parent
        });
        parents.last().map(|(_, slot)| slot)
    }
}

/// The cover points of every instance, by path.
pub(crate) fn cover_points(machine: &Machine) -> Vec<CoverPoint> {
    let (plan, mut points) = (&machine.plan, Vec::new());
    for check in &plan.symbols.checks {
        for (lane, instance) in lanes(plan, check) {
            let own = definition(plan, instance, check);
            if own.kind == CheckKind::Cover {
                let (path, hits) = (paths::of(plan, instance), count(machine, check, lane));
                points.push(CoverPoint { path, name: own.message.clone(), hits });
            }
        }
    }
    points.sort_by(|a, b| a.path.cmp(&b.path));
    points
}

fn alarms(plan: &Plan) -> Vec<Vec<(usize, usize)>> {
    let mut words = vec![Vec::new(); plan.host.alarms.len()];
    for (index, (&alarm, checks)) in plan.ir.alarms.iter().zip(&plan.symbols.alarmed).enumerate() {
        // One that can never be set has become a constant.
        let Some(register) = plan.ir.as_register(alarm) else { continue };
        for (lane, _) in lanes(plan, &plan.symbols.checks[checks[0]]) {
            let slot = plan.layout.register(register).lane(lane % plan.ir[register].lanes);
            words[slot.offset / 8].push((index, lane));
        }
    }
    words
}

fn lanes<'a>(
    plan: &'a Plan,
    check: &CheckState,
) -> impl Iterator<Item = (usize, InstanceId)> + use<'a> {
    plan.placement.groups[check.group].lanes.iter().copied().enumerate()
}

fn definition<'a>(plan: &'a Plan, instance: InstanceId, check: &CheckState) -> &'a Check {
    &plan.module(instance).checks[check.index]
}

fn at_power_up(plan: &Plan) -> impl Iterator<Item = &CheckState> {
    plan.symbols.checks.iter().filter(|check| {
        definition(plan, plan.placement.groups[check.group].lanes[0], check).is_of_power_up()
    })
}

fn count(Machine { plan, state, .. }: &Machine, check: &CheckState, lane: usize) -> u64 {
    plan.read(state, (plan.ir.signals[check.values.start], lane))
}

fn hit(
    plan: &Plan,
    instance: InstanceId,
    check: &CheckState,
    mut limbs: impl Iterator<Item = u64>,
) -> Hit {
    let shown = definition(plan, instance, check).shown.iter();
    let widths = shown.map(|&(_, node)| plan.module(instance)[node].shape.width);
    let values = widths.map(|width| Bits::new(width, limbs.by_ref())).collect();
    Hit { is_late: check.is_late, instance, index: check.index, values }
}
