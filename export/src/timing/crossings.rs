//! The paths between clocks that the design has declared safe, with the cells at their ends.
//!
//! They are the marked crossings and the memories with two clocks. An imported design's unmarked
//! crossings are left out, so that the vendor's timing analysis shows them. So are paths that
//! it can time as they are: a memory between related clocks, or any path between a clock and what a
//! gate or a divider makes of it.

use std::collections::BTreeMap;

use cyclane_hdl::netlist::{Module, NodeId, Occurrence, Op};
use cyclane_hdl::verilog::quoted;
use indexmap::IndexSet;

use super::clocks::ClockPlan;
use super::cones::{Endpoint, span};
use super::tracer::{Through, Toward, Tracer};

/// Paths that share one constraint.
pub struct Crossing {
    /// Why they are safe, as one line that any comment can hold.
    pub reason: String,
    pub start: Start,
    pub to: Vec<StateCell>,
}

pub enum Start {
    /// These cells on the first net of a clock, to cells on the second.
    Cells(Vec<StateCell>, [usize; 2]),
    /// Pins alone, to the first registers of synchronizers.
    Pins,
    /// Anything, to asynchronous resets.
    Reset,
}

/// Something that holds state, by the names that the Verilog has.
#[derive(PartialEq, Eq)]
pub struct StateCell {
    /// The instances from the top down, and then its own name.
    pub path: Vec<String>,
    pub form: CellKind,
    /// For a register, the index of its module and its node there.
    pub register: Option<(usize, NodeId)>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum CellKind {
    Bit,
    Vector,
    /// The register that a memory is read into, which the RAM may absorb. The Verilog calls it
    /// `NAME$word` if the address can pass the end.
    ReadWord,
    Memory,
    Primitive,
}

impl StateCell {
    /// Whether it is a register that synthesis keeps under its name.
    pub fn is_register(&self) -> bool {
        self.register.is_some()
    }

    /// Its path with each of `endings`.
    pub fn patterns(&self, separator: &str, endings: &[&str]) -> Vec<String> {
        endings.iter().map(|ending| self.path.join(separator) + ending).collect()
    }
}

pub fn find_crossings(tracer: &mut Tracer<'_>, clocks: &ClockPlan) -> Vec<Crossing> {
    let mut may_cross: Vec<bool> = Vec::new();
    for module in tracer.netlist.modules() {
        let is_marked = module.nodes.iter().any(|node| matches!(node.op, Op::Crossing(..)));
        // An asynchronous read may be sampled in another module, so one clock is enough.
        let own = is_marked || !module.memories.is_empty() && tracer.netlist.top().clocks.len() > 1;
        let below = module.instances.iter().any(|child| may_cross[child.module]);
        may_cross.push(module.primitive.is_none() && (own || below));
    }

    let (mut found, mut pending) = (Vec::new(), vec![Occurrence::TOP]);
    while let Some(place) = pending.pop() {
        if may_cross[tracer.tree.definition(place)] {
            add_own(tracer, clocks, place, &mut found);
            let children = (0..tracer.tree.module(place).instances.len()).rev();
            pending.extend(children.map(|child| tracer.tree.child(place, child)));
        }
    }
    found
}

fn add_own(
    tracer: &mut Tracer<'_>,
    plan: &ClockPlan,
    place: Occurrence,
    found: &mut Vec<Crossing>,
) {
    let module = tracer.tree.module(place);
    let writing = |memory: usize| {
        let ports = module.memories[memory].ports.iter().filter(|port| port.write.is_some());
        IndexSet::from_iter(ports.map(|port| Endpoint::Memory(place, memory, port.edge)))
    };
    let writers = Vec::from_iter((0..module.memories.len()).map(writing));
    for (id, node) in module.indexed_nodes() {
        const MEMORY: &str = "a memory that is written on one clock and read on another";
        let at = (place, id);
        let (reason, from, to) = match node.op {
            Op::Crossing(_, ref reason) => {
                let from = tracer.ends(Toward::Sources, Through::All, at);
                (reason.as_str(), from, tracer.ends(Toward::Sinks, Through::Domain, at))
            }
            Op::Read { memory, .. } => {
                let readers = tracer.clocks(Toward::Sinks, at).into_iter().flatten();
                let clocks = writers[memory].iter().filter_map(|&end| tracer.clock(end));
                let is_one_clock =
                    span(clocks.chain(readers)).is_none_or(|[low, high]| low == high);
                if is_one_clock || writers[memory].is_empty() {
                    continue;
                }
                (MEMORY, writers[memory].clone(), tracer.ends(Toward::Sinks, Through::Domain, at))
            }
            Op::PortData { memory, .. } if !is_block_ram(module, memory) => {
                (MEMORY, writers[memory].clone(), tracer.ends(Toward::Sources, Through::All, at))
            }
            _ => continue,
        };
        let is_marked = matches!(node.op, Op::Crossing(..));
        let is_timed =
            |nets| if is_marked { plan.share_edges(nets) } else { plan.are_related(nets) };
        add_paths(tracer, reason, is_timed, (&from, to), found);
    }
}

/// Block RAM has no timed path from one port to the other.
fn is_block_ram(module: &Module, memory: usize) -> bool {
    let attributes = &module.memories[memory].attributes;
    attributes.iter().any(|(name, value)| name == "ram_style" && value == "block")
}

fn add_paths(
    tracer: &Tracer<'_>,
    reason: &str,
    is_timed: impl Fn([usize; 2]) -> bool,
    (from, to): (&IndexSet<Endpoint>, IndexSet<Endpoint>),
    found: &mut Vec<Crossing>,
) {
    let mut add = |start, ends: Vec<Endpoint>| {
        if !ends.is_empty() {
            found.push(Crossing { reason: commented(reason), start, to: cells(tracer, &ends) });
        }
    };
    let is_async = |end: &Endpoint| matches!(end, Endpoint::Reset(.., kind) if kind.is_async());
    let (resets, sampled): (Vec<Endpoint>, Vec<Endpoint>) = to.into_iter().partition(is_async);
    add(Start::Reset, resets);

    let by_clock = |ends: &mut dyn Iterator<Item = Endpoint>| {
        let mut groups: BTreeMap<usize, Vec<Endpoint>> = BTreeMap::new();
        for (clock, end) in ends.filter_map(|end| Some((tracer.clock(end)?, end))) {
            groups.entry(clock).or_default().push(end);
        }
        groups
    };
    let launchers = by_clock(&mut from.iter().copied());
    for (to_clock, ends) in by_clock(&mut sampled.iter().copied()) {
        let crosses = |&clock: &usize| clock != to_clock && !is_timed([clock, to_clock]);
        for (&from_clock, starts) in launchers.iter().filter(|(clock, _)| crosses(clock)) {
            add(Start::Cells(cells(tracer, starts), [from_clock, to_clock]), ends.clone());
        }
    }
    if launchers.is_empty() && from.contains(&Endpoint::Pin) {
        let is_synchronizer = |end: &Endpoint| match *end {
            Endpoint::State(place, node, _) => tracer.tree.module(place)[node].is_synchronizer(),
            _ => false,
        };
        add(Start::Pins, sampled.into_iter().filter(is_synchronizer).collect());
    }
}

/// Tcl counts the braces in a comment too, if that stands inside a loop.
fn commented(reason: &str) -> String {
    quoted(reason).replace('{', "\\173").replace('}', "\\175")
}

fn cells(tracer: &Tracer<'_>, ends: &[Endpoint]) -> Vec<StateCell> {
    let mut cells: Vec<StateCell> = ends.iter().filter_map(|&end| cell(tracer, end)).collect();
    cells.sort_by(|a, b| a.path.cmp(&b.path));
    cells.dedup();
    cells
}

fn cell(tracer: &Tracer<'_>, end: Endpoint) -> Option<StateCell> {
    let (mut place, name, mut form, mut register) = match end {
        Endpoint::State(place, id, _)
        | Endpoint::Reset(place, id, ..)
        | Endpoint::Latch(place, id) => {
            let (node, register) =
                (&tracer.tree.module(place)[id], (tracer.tree.definition(place), id));
            let (form, register) = match node.op {
                Op::PortData { .. } => (CellKind::ReadWord, None),
                _ if node.shape == cyclane_hdl::Shape::BIT => (CellKind::Bit, Some(register)),
                _ => (CellKind::Vector, Some(register)),
            };
            (place, tracer.names(place).nodes[id.index()].clone()?, form, register)
        }
        Endpoint::Memory(place, memory, _) => {
            (place, tracer.names(place).memories[memory].clone(), CellKind::Memory, None)
        }
        Endpoint::Pin => return None,
    };
    let mut path = vec![name];
    loop {
        if tracer.tree.module(place).primitive.is_some() {
            path = vec![tracer.names(place).helper("u_primitive").to_owned()];
            (form, register) = (CellKind::Primitive, None);
        }
        let Some((parent, instance)) = tracer.tree.parent(place) else { break };
        path.push(tracer.names(parent).instances[instance].clone());
        place = parent;
    }
    path.reverse();
    Some(StateCell { path, form, register })
}
