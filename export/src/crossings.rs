//! The paths between clocks that the design has declared safe, with the cells at their ends.
//!
//! They are the marked crossings and the memories with two clocks. An imported design's unmarked
//! crossings are left out, so that the vendor's timing analysis shows them.

use std::collections::BTreeMap;

use cyclane_hdl::netlist::{Module, NodeId, Occurrence, Op};
use cyclane_hdl::verilog::quoted;
use indexmap::IndexSet;

use super::cones::span;
use super::walk::{End, Through, Walker};

/// Paths that share one constraint.
pub(super) struct Crossing {
    /// Why they are safe, as one line that any comment can hold.
    pub reason: String,
    pub start: Start,
    pub to: Vec<Cell>,
}

pub(super) enum Start {
    /// These cells on the first clock, to cells on the second.
    Cells(Vec<Cell>, [usize; 2]),
    /// Pins alone, to the first registers of synchronizers.
    Pins,
    /// Anything, to asynchronous resets.
    Reset,
}

/// Something that holds state, by the names that the Verilog has.
#[derive(PartialEq, Eq)]
pub(super) struct Cell {
    /// The instances from the top down, and then its own name.
    pub path: Vec<String>,
    pub form: Form,
    /// For a register, the index of its module and its node there.
    pub register: Option<(usize, NodeId)>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Form {
    Bit,
    Vector,
    /// The register that a memory is read into, which the RAM may absorb. The Verilog calls it
    /// `NAME$word` if the address can pass the end.
    ReadWord,
    Memory,
    Primitive,
}

impl Cell {
    /// Whether it is a register that synthesis keeps under its name.
    pub fn is_register(&self) -> bool {
        self.register.is_some()
    }

    /// Its path with each of `endings`.
    pub fn patterns(
        &self,
        separator: &str,
        endings: &'static [&'static str],
    ) -> impl Iterator<Item = String> + use<> {
        let path = self.path.join(separator);
        endings.iter().map(move |ending| format!("{path}{ending}"))
    }
}

pub(super) fn find(walker: &mut Walker<'_>) -> Vec<Crossing> {
    let mut may_cross: Vec<bool> = Vec::new();
    for module in walker.netlist.modules() {
        let is_marked = module.nodes.iter().any(|node| matches!(node.op, Op::Crossing(..)));
        // An asynchronous read may be sampled in another module, so one clock is enough.
        let own =
            is_marked || (!module.memories.is_empty() && walker.netlist.top().clocks.len() > 1);
        let below = module.instances.iter().any(|child| may_cross[child.module]);
        may_cross.push(module.primitive.is_none() && (own || below));
    }

    let (mut found, mut pending) = (Vec::new(), vec![Occurrence::TOP]);
    while let Some(place) = pending.pop() {
        if may_cross[walker.tree.definition(place)] {
            add_own(walker, place, &mut found);
            let children = (0..walker.tree.module(place).instances.len()).rev();
            pending.extend(children.map(|child| walker.tree.child(place, child)));
        }
    }
    found
}

fn add_own(walker: &mut Walker<'_>, place: Occurrence, found: &mut Vec<Crossing>) {
    let module = walker.tree.module(place);
    let writing = |memory: usize| {
        let ports = module.memories[memory].ports.iter().filter(|port| port.write.is_some());
        IndexSet::from_iter(ports.map(|port| End::Memory(place, memory, port.edge)))
    };
    let writers = Vec::from_iter((0..module.memories.len()).map(writing));
    for (id, node) in module.indexed_nodes() {
        const MEMORY: &str = "a memory that is written on one clock and read on another";
        let (reason, from, to) = match node.op {
            Op::Crossing(_, ref reason) => {
                let from = walker.sources(place, id, Through::All);
                (reason.as_str(), from, walker.sinks(place, id, Through::Domain))
            }
            Op::Read { memory, .. } => {
                let readers = walker.sink_clocks(place, id).into_iter().flatten();
                let clocks = writers[memory].iter().filter_map(|&end| walker.clock(end));
                let is_one_clock =
                    span(clocks.chain(readers)).is_none_or(|[low, high]| low == high);
                if is_one_clock || writers[memory].is_empty() {
                    continue;
                }
                (MEMORY, writers[memory].clone(), walker.sinks(place, id, Through::Domain))
            }
            Op::PortData { memory, .. } if !is_block_ram(module, memory) => {
                (MEMORY, writers[memory].clone(), walker.sources(place, id, Through::All))
            }
            _ => continue,
        };
        add_paths(walker, reason, &from, to, found);
    }
}

/// Block RAM has no timed path from one port to the other.
fn is_block_ram(module: &Module, memory: usize) -> bool {
    let attributes = &module.memories[memory].attributes;
    attributes.iter().any(|(name, value)| name == "ram_style" && value == "block")
}

fn add_paths(
    walker: &Walker<'_>,
    reason: &str,
    from: &IndexSet<End>,
    to: IndexSet<End>,
    found: &mut Vec<Crossing>,
) {
    let mut add = |start, ends: Vec<End>| {
        if !ends.is_empty() {
            found.push(Crossing { reason: commented(reason), start, to: cells(walker, &ends) });
        }
    };
    let is_async = |end: &End| matches!(end, End::Reset(.., kind) if kind.is_async());
    let (resets, sampled): (Vec<End>, Vec<End>) = to.into_iter().partition(is_async);
    add(Start::Reset, resets);

    let by_clock = |ends: &mut dyn Iterator<Item = End>| {
        let mut groups: BTreeMap<usize, Vec<End>> = BTreeMap::new();
        for (clock, end) in ends.filter_map(|end| Some((walker.clock(end)?, end))) {
            groups.entry(clock).or_default().push(end);
        }
        groups
    };
    let launchers = by_clock(&mut from.iter().copied());
    for (to_clock, ends) in by_clock(&mut sampled.iter().copied()) {
        for (&from_clock, starts) in launchers.iter().filter(|(clock, _)| **clock != to_clock) {
            add(Start::Cells(cells(walker, starts), [from_clock, to_clock]), ends.clone());
        }
    }
    if launchers.is_empty() && from.contains(&End::Pin) {
        let is_synchronizer = |end: &End| match *end {
            End::State(place, node, _) => walker.tree.module(place)[node].is_synchronizer(),
            _ => false,
        };
        add(Start::Pins, sampled.into_iter().filter(is_synchronizer).collect());
    }
}

/// Tcl counts the braces in a comment too, if that stands inside a loop.
fn commented(reason: &str) -> String {
    quoted(reason).replace('{', "\\173").replace('}', "\\175")
}

fn cells(walker: &Walker<'_>, ends: &[End]) -> Vec<Cell> {
    let mut cells: Vec<Cell> = ends.iter().filter_map(|&end| cell(walker, end)).collect();
    cells.sort_by(|a, b| a.path.cmp(&b.path));
    cells.dedup();
    cells
}

fn cell(walker: &Walker<'_>, end: End) -> Option<Cell> {
    let names = |place| walker.verilog.names(walker.tree.definition(place));
    let (mut place, name, mut form) = match end {
        End::State(place, id, _) | End::Reset(place, id, ..) => {
            let node = &walker.tree.module(place)[id];
            let form = match node.op {
                Op::PortData { .. } => Form::ReadWord,
                _ if node.shape == cyclane_hdl::Shape::BIT => Form::Bit,
                _ => Form::Vector,
            };
            (place, names(place).nodes[id.index()].clone()?, form)
        }
        End::Memory(place, memory, _) => {
            (place, names(place).memories[memory].clone(), Form::Memory)
        }
        End::Pin => return None,
    };
    let mut path = vec![name];
    loop {
        if walker.tree.module(place).primitive.is_some() {
            (path, form) = (vec![names(place).helper("u_primitive").to_owned()], Form::Primitive);
        }
        let Some((parent, instance)) = walker.tree.parent(place) else { break };
        path.push(names(parent).instances[instance].clone());
        place = parent;
    }
    path.reverse();
    let register = match (end, form) {
        (End::State(place, id, _) | End::Reset(place, id, ..), Form::Bit | Form::Vector) => {
            Some((walker.tree.definition(place), id))
        }
        _ => None,
    };
    Some(Cell { path, form, register })
}
