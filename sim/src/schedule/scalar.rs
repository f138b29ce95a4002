//! The order of the work that has one lane.

use indexmap::{IndexMap, IndexSet};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::{Ir, Op, Value, When};
use crate::schedule::clusters::{Cluster, Demand};
use crate::schedule::kernel::Mode;
use crate::schedule::layout::StateId;
use crate::schedule::work::{Change, Commit, Draft, DraftKind, Work};

pub(super) const SHAPE: Option<(usize, Mode)> = Some((1, Mode::Scalar));

/// The kernel of a cluster. Each change follows what it needs, and later declarations come first,
/// as they tend to read the earlier.
pub(super) fn draft(ir: &Ir, commits: &[Commit], guard: When, cluster: &Cluster) -> Draft {
    let (mut work, mut left): (_, FxHashSet<Value>) =
        (Vec::new(), cluster.values.iter().copied().collect());
    let mut add = |roots: Vec<Value>, work: &mut Vec<Work>| {
        let mut pending = Vec::from_iter(roots.into_iter().map(|root| (root, false)));
        while let Some((value, has_operands)) = pending.pop() {
            if has_operands {
                work.push(Work::Compute(value));
            } else if left.remove(&value) {
                pending.push((value, true));
                pending.extend(ir[value].op.operands().rev().map(|operand| (operand, false)));
            }
        }
    };
    let changes = cluster.commits.iter().map(|&index| commits[index].change);
    let (stores, writes): (Vec<_>, Vec<_>) =
        changes.partition(|change| matches!(change, Change::Store(..)));
    for store in stores.into_iter().rev() {
        add(store.operands(), &mut work);
        work.push(Work::Change(store));
    }
    add(cluster.values.clone(), &mut work);
    work.extend(writes.into_iter().map(Work::Change));
    work.sort_by_key(|work| matches!(work, Work::Change(_)));
    Draft::new(DraftKind { guard, shape: SHAPE }, work)
}

/// The clusters at depth 0. Those that read more of others' state than others read of theirs come
/// first, so that few registers need a shadow copy.
pub(super) fn last_clusters(ir: &Ir, commits: &[Commit], demand: &Demand) -> Vec<usize> {
    let last = || demand.clusters.iter().enumerate().filter(|(_, (site, _))| site.depth == 0);
    let mut owners = FxHashMap::default();
    for (index, (_, cluster)) in last() {
        owners
            .extend(cluster.commits.iter().map(|&commit| (commits[commit].change.target(), index)));
    }
    let mut balances = vec![0isize; demand.clusters.len()];
    for (index, (_, cluster)) in last() {
        let read = cluster.values.iter().flat_map(|&value| StateId::read_by(ir, value));
        for owner in
            FxHashSet::<StateId>::from_iter(read).iter().filter_map(|state| owners.get(state))
        {
            balances[*owner] += 1;
            balances[index] -= 1;
        }
    }
    let mut order = Vec::from_iter(last().map(|(index, _)| index));
    order.sort_by_key(|&index| balances[index]);
    order
}

/// Kernels to go before `drafts`, which break cycles of anti dependences: they copy the registers
/// that are read there after their change.
pub(super) fn shadow_copies(ir: &Ir, drafts: &[Draft]) -> Vec<Draft> {
    let (mut owners, mut kept) = (FxHashMap::default(), IndexMap::<usize, IndexSet<Value>>::new());
    for (index, draft) in drafts.iter().enumerate().filter(|(_, draft)| draft.kind.shape == SHAPE) {
        for operand in draft.work.iter().flat_map(|work| work.operands(ir)) {
            if let Op::Register(register) = ir[operand].op
                && let Some(&owner) = owners.get(&StateId::Register(register))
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
    let kind = DraftKind { guard: When::ALWAYS, shape: SHAPE };
    let copy =
        |own: IndexSet<Value>| Draft::new(kind, own.into_iter().map(Work::Compute).collect());
    kept.into_values().map(copy).collect()
}
