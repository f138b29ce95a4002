//! Asynchronous inputs of registers: the data of synchronizers, and asynchronous resets.
//!
//! Neither may come from logic that can glitch, and a reset must be released synchronously to its
//! register's clock. A simulation shows neither fault.

use std::collections::HashSet;

use indexmap::IndexMap;

use super::hazards::{Hazard, HazardFinder, NetBit, Receiver};
use super::origin::Origins;
use crate::error::Site;
use crate::netlist::{
    Edge, InstanceTree, Module, Netlist, NodeId, Occurrence, Op, Reset, Statement,
};

/// An asynchronous input of a module's registers.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct AsyncInput {
    node: NodeId,
    edge: Edge,
    role: AsyncRole,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum AsyncRole {
    Synchronizer,
    Reset(Reset),
    /// The reset of a reset synchronizer, which may end at any time.
    ResetRequest(Reset),
}

struct AsyncChecker<'a> {
    netlist: &'a Netlist,
    origins: &'a Origins,
    finder: HazardFinder<'a>,
    /// For each input of the top, the clock that it is known to be in step with.
    pin_clocks: Vec<Option<usize>>,
    /// The definitions and nodes of each warning's two ends, so that other instances add none.
    reported: HashSet<[(usize, NodeId); 2]>,
    warnings: Vec<String>,
}

/// `pin_clocks` has, for each input of the top, the clock that samples it.
pub(super) fn warnings(
    netlist: &Netlist,
    origins: &Origins,
    pin_clocks: Vec<Option<usize>>,
) -> Vec<String> {
    let inputs = Vec::from_iter(netlist.modules().iter().map(inputs));
    let mut has_any: Vec<bool> = Vec::new();
    for (module, own) in netlist.modules().iter().zip(&inputs) {
        has_any.push(!own.is_empty() || module.instances.iter().any(|child| has_any[child.module]));
    }

    let finder = HazardFinder::new(InstanceTree::new(netlist));
    let (reported, warnings) = Default::default();
    let mut checker = AsyncChecker { netlist, origins, finder, pin_clocks, reported, warnings };
    let mut pending = vec![Occurrence::TOP];
    while let Some(place) = pending.pop() {
        for (&input, &register) in &inputs[checker.finder.instances.definition(place)] {
            checker.check(place, input, register);
        }
        let instances = &mut checker.finder.instances;
        let children = instances.module(place).instances.iter().enumerate().rev();
        let entered = children.filter(|(_, child)| has_any[child.module]);
        pending.extend(entered.map(|(index, _)| instances.child(place, index)));
    }
    checker.warnings
}

/// Each input, with the first register that has it.
fn inputs(module: &Module) -> IndexMap<AsyncInput, NodeId> {
    let (mut inputs, reset_stages) = (IndexMap::new(), reset_synchronizer_stages(module));
    for (id, register) in module.registers() {
        let mut add = |node, role| {
            inputs.entry(AsyncInput { node, edge: register.edge, role }).or_insert(id);
        };
        // A synchronizer marks its own input as a crossing. What drives that mark is still checked.
        let before_mark = |input: NodeId| match module[input].op {
            Op::Crossing(source, _) if module[id].is_synchronizer() => Some(source),
            _ => None,
        };
        if let [Statement::Assign(value)] = register.next[..]
            && let Some(source) = before_mark(value)
        {
            add(source, AsyncRole::Synchronizer);
        }
        if let Some((reset, kind)) = register.reset.filter(|(_, kind)| kind.is_async()) {
            match before_mark(reset) {
                Some(request) => add(request, AsyncRole::ResetRequest(kind)),
                None if reset_stages.contains(&id) => add(reset, AsyncRole::ResetRequest(kind)),
                None => add(reset, AsyncRole::Reset(kind)),
            }
        }
    }
    inputs
}

/// The registers that shift a constant through two stages or more under an asynchronous reset.
fn reset_synchronizer_stages(module: &Module) -> HashSet<NodeId> {
    let reset = |node| module.register(node)?.reset;
    let has_async_reset = |node| reset(node).is_some_and(|(_, kind)| kind.is_async());
    // For each node: `Some(None)` if it is constant, `Some(Some(r))` if it is only constants and bits
    // of the asynchronously reset register `r`, and `None` for any other.
    let mut wired_to: Vec<Option<Option<NodeId>>> = Vec::with_capacity(module.nodes.len());
    for (id, node) in module.indexed_nodes() {
        wired_to.push(match &node.op {
            Op::Constant(_) => Some(None),
            Op::Register(_) => has_async_reset(id).then_some(Some(id)),
            Op::Alias(a) | Op::Slice(a, _) => wired_to[a.index()],
            Op::Concat(parts) => parts.iter().try_fold(None, |found, part| {
                let own = wired_to[part.index()]?;
                (own.or(found) == found.or(own)).then_some(own.or(found))
            }),
            _ => None,
        });
    }
    let copied = |id| match module.register(id)?.next[..] {
        [Statement::Assign(value)] => wired_to[value.index()],
        _ => None,
    };
    let mut stages = HashSet::new();
    for (id, _) in module.registers() {
        if let Some(Some(before)) = copied(id)
            && has_async_reset(id)
            && copied(before).is_some()
        {
            stages.extend([before, id]);
        }
    }
    stages
}

impl AsyncChecker<'_> {
    fn check(&mut self, place: Occurrence, input: AsyncInput, register: NodeId) {
        let Some(clock) = self.finder.instances.top_clock(place, input.edge.clock) else { return };
        let receiver = Receiver { clock, samples: input.role == AsyncRole::Synchronizer };
        let end = NetBit { place, node: register, bit: None };
        for bit in 0..self.finder.instances.module(place)[input.node].shape.width {
            let point = NetBit { place, node: input.node, bit: Some(bit) };
            let hazard = self.finder.hazard(point, receiver);
            self.check_glitches(hazard, input.role, end, clock);
            if matches!(input.role, AsyncRole::Reset(_)) {
                self.check_reset_clock(hazard, end, clock);
            }
        }
    }

    fn check_glitches(&mut self, hazard: Hazard, role: AsyncRole, end: NetBit, clock: usize) {
        let (is_harmed, victim) = match role {
            AsyncRole::Synchronizer => (hazard.glitches.contains(&true), "the synchronizer"),
            AsyncRole::Reset(kind) | AsyncRole::ResetRequest(kind) => {
                (hazard.glitches[usize::from(!kind.is_active_low())], "the asynchronous reset of")
            }
        };
        let (true, Some(gate), [Some(a), Some(b)]) = (is_harmed, hazard.gate, hazard.sources)
        else {
            return;
        };
        let sources = if (a.place, a.node) == (b.place, b.node) {
            format!("bits of {}", self.name(a))
        } else {
            format!("{} and {}", self.name(a), self.name(b))
        };
        let logic = self.path(gate);
        let warning = format!(
            "{} can glitch, as {sources} may change together, and it drives {victim} {} on clock \
             `{}`; put a register after the logic, or use `crossing` with the reason why it is safe",
            logic.as_deref().unwrap_or("combinational logic"),
            self.name(end),
            self.netlist.top().clocks[clock]
        );
        self.report([gate, end], warning);
    }

    fn check_reset_clock(&mut self, hazard: Hazard, end: NetBit, clock: usize) {
        let top = self.netlist.top();
        // A pin that nothing samples is taken to be in step with the first clock that it resets.
        let pin = hazard.pin.map(|pin| {
            let point = NetBit { place: Occurrence::TOP, node: top.inputs[pin].node, bit: None };
            (point, *self.pin_clocks[pin].get_or_insert(clock))
        });
        if let Some((source, other)) = hazard.foreign.or(pin).filter(|&(_, other)| other != clock) {
            let warning = format!(
                "{} on clock `{}` has an asynchronous reset from {} of clock `{}`, which can end at \
                 any time; use `synchronize_reset`, or `crossing` with the reason why it is safe",
                self.name(end),
                top.clocks[clock],
                self.name(source),
                top.clocks[other]
            );
            self.report([end, source], warning);
        }
    }

    fn name(&self, point: NetBit) -> String {
        self.path(point).unwrap_or_else(|| "a memory's word".to_owned())
    }

    /// The hierarchical name of `point`, as a message quotes it.
    fn path(&self, point: NetBit) -> Option<String> {
        let instances = &self.finder.instances;
        let name = instances.module(point.place)[point.node].name.clone()?;
        let around = instances.ancestors(point.place);
        Some(format!(
            "`{}`",
            around.fold(name, |path, (_, child)| format!("{}.{path}", child.name))
        ))
    }

    /// The line that made `node`, if this build did. In a shipped block it is the line of the call.
    fn site(&self, place: Occurrence, node: NodeId) -> Option<Site> {
        let origin = self.origins.get(&self.finder.instances.definition(place))?;
        match self.finder.instances.ancestors(place).next().filter(|_| origin.is_shipped) {
            Some((parent, call)) => self.site(parent, *call.outputs.first()?),
            None => Some(origin.site(node)),
        }
    }

    /// The top of the imported or linked design that holds `place`, if one does.
    fn outside_design(&self, place: Occurrence) -> Option<Occurrence> {
        let instances = &self.finder.instances;
        let upwards =
            [place].into_iter().chain(instances.ancestors(place).map(|(parent, _)| parent));
        upwards.filter(|&at| !self.origins.contains_key(&instances.definition(at))).last()
    }

    /// Gives `warning` the line of the first of its `ends` that has one. What lies wholly inside an
    /// imported or linked design is not this build's to report.
    fn report(&mut self, ends: [NetBit; 2], warning: String) {
        let [first, second] = ends.map(|end| self.outside_design(end.place));
        let key = ends.map(|end| (self.finder.instances.definition(end.place), end.node));
        if (first.is_none() || first != second) && self.reported.insert(key) {
            let site = ends.iter().find_map(|end| self.site(end.place, end.node));
            self.warnings.push(site.map_or(String::new(), |site| format!("{site}: ")) + &warning);
        }
    }
}
