//! The order of the work that has one lane.

use std::collections::{HashMap, HashSet};

use indexmap::{IndexMap, IndexSet};

use crate::ir::{Ir, Op, Value, When};
use crate::schedule::demand::{Cluster, Demand};
use crate::schedule::program::Access;
use crate::schedule::sinks::{Change, Sink, State};
use crate::schedule::{Draft, Kind, Work};

/// Scalar code ends only at this size, since a branch can skip nothing outside its own kernel.
const LARGEST: usize = 4_096;

pub(crate) const SHAPE: Option<(usize, Access)> = Some((1, Access::Words));

/// The kernels of a cluster. Each change follows what it needs, and later declarations come first,
/// as they tend to read the earlier.
pub(crate) fn drafts(ir: &Ir, sinks: &[Sink], guard: When, cluster: &Cluster) -> Vec<Draft> {
    let (mut work, mut left): (_, HashSet<Value>) =
        (Vec::new(), cluster.values.iter().copied().collect());
    let mut add = |roots: Vec<Value>, work: &mut Vec<Work>| {
        let mut pending = Vec::from_iter(roots.into_iter().map(|root| (root, false)));
        while let Some((value, has_operands)) = pending.pop() {
            if has_operands {
                work.push(Work::Compute(value));
            } else if left.remove(&value) {
                pending.push((value, true));
                pending.extend(
                    ir[value].op.operands().into_iter().rev().map(|operand| (operand, false)),
                );
            }
        }
    };
    let changes = cluster.sinks.iter().map(|&index| sinks[index].change);
    let (stores, writes): (Vec<_>, Vec<_>) =
        changes.partition(|change| matches!(change, Change::Store(..)));
    for store in stores.into_iter().rev() {
        add(store.operands(), &mut work);
        work.push(Work::Change(store));
    }
    add(cluster.values.clone(), &mut work);
    work.extend(writes.into_iter().map(Work::Change));

    let draft = |work: &[Work]| {
        let mut work = work.to_vec();
        work.sort_by_key(|work| matches!(work, Work::Change(_)));
        Draft::new(Kind { guard, shape: SHAPE }, work)
    };
    work.chunks(LARGEST).map(draft).collect()
}

/// The clusters at depth 0, those that read more words than they show first.
pub(crate) fn last_clusters(ir: &Ir, sinks: &[Sink], demand: &Demand) -> Vec<usize> {
    let last = || demand.clusters.iter().enumerate().filter(|(_, (site, _))| site.depth == 0);
    let mut owners = HashMap::new();
    for (index, (_, cluster)) in last() {
        owners.extend(cluster.sinks.iter().map(|&sink| (sinks[sink].change.target(), index)));
    }
    let mut balances = vec![0isize; demand.clusters.len()];
    for (index, (_, cluster)) in last() {
        let read = cluster.values.iter().flat_map(|&value| State::read_by(ir, value));
        for owner in HashSet::<State>::from_iter(read).iter().filter_map(|state| owners.get(state))
        {
            balances[*owner] += 1;
            balances[index] -= 1;
        }
    }
    let mut order = Vec::from_iter(last().map(|(index, _)| index));
    order.sort_by_key(|&index| balances[index]);
    order
}

/// Kernels to go before `drafts`, which copy the registers that are read there after their change.
pub(crate) fn keepers(ir: &Ir, drafts: &[Draft]) -> Vec<Draft> {
    let (mut owners, mut kept) = (HashMap::new(), IndexMap::<usize, IndexSet<Value>>::new());
    for (index, draft) in drafts.iter().enumerate().filter(|(_, draft)| draft.kind.shape == SHAPE) {
        for operand in draft.work.iter().flat_map(|work| work.operands(ir)) {
            if let Op::Register(register) = ir[operand].op
                && let Some(&owner) = owners.get(&State::Register(register))
            {
                kept.entry(owner).or_default().insert(operand);
            }
        }
        for work in &draft.work {
            if let Work::Change(change) = work {
                owners.insert(change.target(), index);
            }
        }
    }
    let keeper = |registers: IndexSet<Value>| {
        Draft::new(
            Kind { guard: When::ALWAYS, shape: SHAPE },
            registers.into_iter().map(Work::Compute).collect(),
        )
    };
    kept.into_values().map(keeper).collect()
}
