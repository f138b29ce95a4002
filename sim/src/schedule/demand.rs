//! What a program has to compute, and where each value with one lane belongs.
//!
//! Such values form clusters, each of one region and one depth. The changes of state are at depth 0,
//! and a value is one deeper than a user elsewhere. So no cluster waits for itself, and each value is
//! as near to its users as it can be, where a branch may skip it.

use std::collections::{BinaryHeap, HashMap, HashSet};

use indexmap::IndexMap;

use crate::ir::{Ir, Op, Value, When};
use crate::schedule::regions::Regions;
use crate::schedule::sinks::{Sink, State};

/// Scalar work that runs as one.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Site {
    pub region: usize,
    pub depth: usize,
    pub guard: When,
}

#[derive(Default)]
pub(crate) struct Cluster {
    pub values: Vec<Value>,
    pub sinks: Vec<usize>,
}

/// A value that the program needs.
pub(crate) struct Needed {
    /// What the guards of all its users have in common.
    pub guard: When,
    pub users: usize,
    /// If it has one lane, the index of its cluster.
    pub cluster: Option<usize>,
    /// The region of all its users, if they have one.
    region: Option<usize>,
    /// The depth of its deepest users, and their site if they have one.
    deepest: (usize, Option<Site>),
}

/// Where a value comes from.
#[derive(Clone, Copy, Default)]
struct Origin {
    /// The region of some state that it follows.
    region: Option<usize>,
    /// Whether it also follows other state.
    is_mixed: bool,
}

#[derive(Default)]
pub(crate) struct Demand {
    pub needed: HashMap<Value, Needed>,
    pub clusters: IndexMap<Site, Cluster>,
    pending: BinaryHeap<Value>,
}

impl Demand {
    pub fn new(ir: &Ir, regions: &Regions, sinks: &[Sink], observed: &[Value]) -> Self {
        let mut demand = Self::default();
        let origins = if sinks.is_empty() { Vec::new() } else { origins(ir, regions) };
        let origin = |value: Value| origins.get(value.index()).copied().unwrap_or_default();
        let top = Site { region: 0, depth: 0, guard: When::ALWAYS };
        observed.iter().for_each(|&value| demand.need(ir, value, When::ALWAYS, 0, (0, Some(top))));

        let mut changes: HashMap<State, HashSet<Option<Site>>> = HashMap::new();
        for (index, &Sink { guard, change }) in sinks.iter().enumerate() {
            let (lanes, _) = change.target().describe(ir);
            let region =
                regions.of(change.target()).or_else(|| origin(change.operands()[0]).region);
            let site =
                (lanes == 1).then_some(Site { region: region.unwrap_or(0), depth: 0, guard });
            site.into_iter()
                .for_each(|site| demand.clusters.entry(site).or_default().sinks.push(index));
            changes.entry(change.target()).or_default().insert(site);
            demand.need(ir, guard.enable, When { enable: Value::ONE, ..guard }, 0, (0, None));
            for value in change.operands() {
                demand.need(ir, value, guard, 1, (0, site));
            }
        }

        // Users are larger than their operands, so the largest pending value has met all of its own.
        while let Some(value) = demand.pending.pop() {
            let (node, needed) =
                (&ir[value], demand.needed.get_mut(&value).expect("it is pending"));
            let (mut guard, (depth, neighbours)) = (needed.guard, needed.deepest);
            let mut user = (depth, None);
            if node.lanes == 1 {
                let Origin { region: source, is_mixed } = origin(value);
                // Fewer bits change less often, so they leave a region in place of the state itself.
                let narrows =
                    node.op.operands().iter().any(|&operand| ir[operand].width > node.width);
                let region = match node.op {
                    Op::Read(memory, _) => regions.of(State::Memory(memory)),
                    Op::Gather(_)
                        if State::read_by(ir, value)
                            .iter()
                            .any(|state| changes.contains_key(state)) =>
                    {
                        source
                    }
                    _ => source.filter(|_| narrows && !is_mixed).or(needed.region).or(source),
                };
                let mut site = Site { region: region.unwrap_or(0), depth, guard };
                // Only a word with one lane can be kept for those who read it after its change.
                let is_overwritten = State::read_by(ir, value).iter().any(|state| {
                    let is_word = matches!(state, State::Register(_)) && state.describe(ir).0 == 1;
                    !is_word
                        && changes
                            .get(state)
                            .is_some_and(|all| all.iter().any(|&own| own != Some(site)))
                });
                if neighbours != Some(site) || depth == 0 && is_overwritten {
                    site.depth += 1;
                    site.guard.enable = Value::ONE;
                }
                let entry = demand.clusters.entry(site);
                needed.cluster = Some(entry.index());
                entry.or_default().values.push(value);
                (guard.enable, user) = (Value::ONE, (site.depth, Some(site)));
            }
            for operand in node.op.operands() {
                let kept =
                    user.1.filter(|_| ir[operand].lanes == 1).map_or(guard, |site| site.guard);
                demand.need(ir, operand, kept, 1, user);
            }
        }
        demand
    }

    /// Notes a `user` of `value`: its depth, and its site if it has one lane.
    fn need(
        &mut self,
        ir: &Ir,
        value: Value,
        guard: When,
        users: usize,
        user: (usize, Option<Site>),
    ) {
        if matches!(ir[value].op, Op::Constant(_) | Op::Register(_)) {
            return;
        }
        let region = user.1.map(|site| site.region);
        let needed = self.needed.entry(value).or_insert_with(|| {
            self.pending.push(value);
            Needed { guard, users: 0, cluster: None, region, deepest: user }
        });
        needed.users += users;
        needed.region = needed.region.filter(|&own| region == Some(own));
        if user.0 > needed.deepest.0 {
            needed.deepest = user;
        } else if user.0 == needed.deepest.0 && user.1 != needed.deepest.1 {
            needed.deepest.1 = None;
        }
        if needed.guard.edge != guard.edge {
            needed.guard = When::ALWAYS;
        } else if needed.guard.enable != guard.enable {
            needed.guard.enable = Value::ONE;
        }
    }
}

fn origins(ir: &Ir, regions: &Regions) -> Vec<Origin> {
    let mut origins: Vec<Origin> = Vec::new();
    for node in &ir.nodes {
        let region = match node.op {
            Op::Register(register) => regions.of(State::Register(register)),
            Op::Read(memory, _) => regions.of(State::Memory(memory)),
            Op::Gather(ref sources) if node.lanes == 1 => regions.beside(sources[0].0.index()),
            _ => None,
        };
        let own = Origin { region, is_mixed: node.lanes > 1 };
        let origin =
            node.op.operands().iter().map(|o| origins[o.index()]).fold(own, |a, b| Origin {
                region: a.region.or(b.region),
                is_mixed: a.is_mixed
                    || b.is_mixed
                    || a.region.zip(b.region).is_some_and(|(a, b)| a != b),
            });
        origins.push(origin);
    }
    origins
}
