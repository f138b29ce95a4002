//! Liveness and clustering: the values that a phase needs, and the kernel of each scalar one.
//!
//! Scalar values form clusters, each of one guard and one depth. The changes of state are at depth 0,
//! and a value is one deeper than a user elsewhere. So the clusters form no cycle, and each value is
//! as near to its users as it can be, where a branch may skip it.

use std::collections::BinaryHeap;

use indexmap::IndexMap;
use rustc_hash::FxHashMap;

use crate::ir::{Ir, Op, Value, When};
use crate::schedule::Given;
use crate::schedule::commits::Goal;
use crate::schedule::layout::StateId;
use crate::schedule::work::Commit;

/// What the work in one cluster has in common.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Site {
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
    /// The depth of its deepest users, and their site if they have one.
    deepest: User,
}

#[derive(Default)]
pub(super) struct Demand {
    pub needed: FxHashMap<Value, Needed>,
    pub clusters: IndexMap<Site, Cluster>,
    pending: BinaryHeap<Value>,
}

impl Demand {
    /// The values that are `given` have been computed by an earlier phase.
    pub fn new(ir: &Ir, Goal { commits, observed, .. }: Goal<'_>, given: &Given) -> Self {
        let (mut demand, top) = (Self::default(), Site { depth: 0, guard: When::ALWAYS });
        let need = |demand: &mut Self, value: Value, guard, users, user| {
            let is_leaf = matches!(ir[value].op, Op::Constant(_) | Op::Register(_));
            if !is_leaf && !given.contains_key(&value) {
                demand.need(value, guard, users, user);
            }
        };
        observed
            .iter()
            .for_each(|&value| need(&mut demand, value, When::ALWAYS, 0, (0, Some(top))));

        let mut changes: FxHashMap<StateId, Vec<Option<Site>>> = FxHashMap::default();
        for (index, &Commit { guard, change }) in commits.iter().enumerate() {
            let site = (change.target().lanes(ir) == 1).then_some(Site { depth: 0, guard });
            if let Some(site) = site {
                demand.clusters.entry(site).or_default().commits.push(index);
            }
            changes.entry(change.target()).or_default().push(site);
            need(&mut demand, guard.edge, When::ALWAYS, 0, (0, None));
            need(&mut demand, guard.enable, When { enable: Value::ONE, ..guard }, 0, (0, None));
            for value in change.operands() {
                need(&mut demand, value, guard, 1, (0, site));
            }
        }

        // In reverse topological order, so that all users of a value are known before it.
        while let Some(value) = demand.pending.pop() {
            let (node, needed) =
                (&ir[value], demand.needed.get_mut(&value).expect("it is pending"));
            let (mut guard, (depth, neighbours)) = (needed.guard, needed.deepest);
            let mut user = (depth, None);
            if node.lanes == 1 {
                let mut site = Site { depth, guard };
                // Only a scalar register can have a shadow copy. Other state is read before its change.
                let is_overwritten = StateId::read_by(ir, value).any(|state| {
                    let is_word = matches!(state, StateId::Register(_)) && state.lanes(ir) == 1;
                    !is_word
                        && changes.get(&state).into_iter().flatten().any(|&own| own != Some(site))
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
                need(&mut demand, operand, kept, 1, user);
            }
        }
        demand
    }

    /// Notes that `value` is needed under `guard`, as an operand of `users` more.
    fn need(&mut self, value: Value, guard: When, users: usize, user: User) {
        let needed = self.needed.entry(value).or_insert_with(|| {
            self.pending.push(value);
            Needed { guard, users: 0, cluster: None, deepest: user }
        });
        needed.users += users;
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
