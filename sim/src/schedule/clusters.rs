//! Liveness and clustering: the values that a phase needs, and the kernel of each scalar one.
//!
//! Scalar values form clusters, each of one region and one depth. The changes of state are at depth 0,
//! and a value is one deeper than a user elsewhere. So the clusters form no cycle, and each value is
//! as near to its users as it can be, where a branch may skip it.

use std::collections::{BinaryHeap, HashMap, HashSet};

use indexmap::IndexMap;

use crate::ir::{Ir, Op, Value, When};
use crate::schedule::commits::{Commit, Goal};
use crate::schedule::layout::StateId;
use crate::schedule::regions::Regions;

/// What the work in one cluster has in common.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Site {
    pub region: usize,
    pub depth: usize,
    pub guard: When,
}

/// A user of a value: its depth, and its site if it is scalar.
type User = (usize, Option<Site>);

#[derive(Default)]
pub(super) struct Cluster {
    pub values: Vec<Value>,
    pub commits: Vec<usize>,
}

/// A live value.
pub(super) struct Needed {
    /// What the guards of all its users have in common.
    pub guard: When,
    pub users: usize,
    /// If it has one lane, the index of its cluster.
    pub cluster: Option<usize>,
    /// The region of all its users, if they have one.
    region: Option<usize>,
    /// The depth of its deepest users, and their site if they have one.
    deepest: User,
}

/// The state in a value's fan-in.
#[derive(Clone, Copy, Default)]
struct Origin {
    /// The region of some of it.
    region: Option<usize>,
    /// Whether there is also state of other regions, or with many lanes.
    is_mixed: bool,
}

#[derive(Default)]
pub(super) struct Demand {
    pub needed: HashMap<Value, Needed>,
    pub clusters: IndexMap<Site, Cluster>,
    pending: BinaryHeap<Value>,
}

impl Demand {
    pub fn new(ir: &Ir, Goal { commits, observed, regions }: Goal<'_>) -> Self {
        let (mut demand, whole) = (Self::default(), Regions::default());
        let regions = regions.unwrap_or(&whole);
        let origins = if commits.is_empty() { Vec::new() } else { origins(ir, regions) };
        let origin = |value: Value| origins.get(value.index()).copied().unwrap_or_default();
        let top = Site { region: 0, depth: 0, guard: When::ALWAYS };
        observed.iter().for_each(|&value| demand.need(ir, value, When::ALWAYS, 0, (0, Some(top))));

        let mut changes: HashMap<StateId, HashSet<Option<Site>>> = HashMap::new();
        for (index, &Commit { guard, change }) in commits.iter().enumerate() {
            let lanes = change.target().lanes(ir);
            let region =
                regions.of(change.target()).or_else(|| origin(change.operands()[0]).region);
            let site =
                (lanes == 1).then_some(Site { region: region.unwrap_or(0), depth: 0, guard });
            if let Some(site) = site {
                demand.clusters.entry(site).or_default().commits.push(index);
            }
            changes.entry(change.target()).or_default().insert(site);
            demand.need(ir, guard.edge, When::ALWAYS, 0, (0, None));
            demand.need(ir, guard.enable, When { enable: Value::ONE, ..guard }, 0, (0, None));
            for value in change.operands() {
                demand.need(ir, value, guard, 1, (0, site));
            }
        }

        // In reverse topological order, so that all users of a value are known before it.
        while let Some(value) = demand.pending.pop() {
            let (node, needed) =
                (&ir[value], demand.needed.get_mut(&value).expect("it is pending"));
            let (mut guard, (depth, neighbours)) = (needed.guard, needed.deepest);
            let mut user = (depth, None);
            if node.lanes == 1 {
                let Origin { region: source, is_mixed } = origin(value);
                // A narrower result changes less often than its operands, so it stays in their
                // region, and wakes its users less often than they would.
                let narrows =
                    node.op.operands().iter().any(|&operand| ir[operand].width > node.width);
                let read = StateId::read_by(ir, value);
                let region = match node.op {
                    Op::Read(memory, _) => regions.of(StateId::Memory(memory)),
                    Op::Gather(_) if read.iter().any(|state| changes.contains_key(state)) => source,
                    _ => source.filter(|_| narrows && !is_mixed).or(needed.region).or(source),
                };
                let mut site = Site { region: region.unwrap_or(0), depth, guard };
                // Only a scalar register can have a shadow copy. Other state is read before its change.
                let is_overwritten = read.iter().any(|state| {
                    let is_word = matches!(state, StateId::Register(_)) && state.lanes(ir) == 1;
                    !is_word
                        && changes.get(state).into_iter().flatten().any(|&own| own != Some(site))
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

    /// Notes that `value` is needed under `guard`, as an operand of `users` more.
    fn need(&mut self, ir: &Ir, value: Value, guard: When, users: usize, user: User) {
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
            Op::Register(register) => regions.of(StateId::Register(register)),
            Op::Read(memory, _) => regions.of(StateId::Memory(memory)),
            Op::Gather(ref sources) if node.lanes == 1 => regions.of_lanes(sources[0].0.index()),
            _ => None,
        };
        let mut own = Origin { region, is_mixed: node.lanes > 1 };
        for other in node.op.operands().iter().map(|operand| origins[operand.index()]) {
            own.region = own.region.or(other.region);
            own.is_mixed |= other.is_mixed || other.region.is_some() && other.region != own.region;
        }
        origins.push(own);
    }
    origins
}
