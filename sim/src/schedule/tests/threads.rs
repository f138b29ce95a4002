//! How a tick is shared out.

use insta::assert_snapshot;

use crate::ir::RegisterId;
use crate::ir::tests::parse;
use crate::passes::Passes;
use crate::schedule::commits::Commits;
use crate::schedule::graph::Graph;
use crate::schedule::layout::{Layout, StateId};
use crate::schedule::threads::{Activity, Sharing};
use crate::schedule::{host, schedule, sleep};

/// The graph of `text` for two threads. Its registers are ordered as they are declared.
fn shared(text: &str) -> Graph {
    let (passes, mut ir) = (Passes::default(), parse(text));
    let order = Vec::from_iter((0..ir.registers.len()).map(|id| StateId::Register(RegisterId(id))));
    let sharing = Sharing { threads: 2, order: &order, activity: &Activity::default() };
    let commits = Commits::new(&mut ir, &[], &passes).shared_out(&mut ir, sharing);
    let mut layout = host::pack(&ir, &commits, &order);
    schedule(&ir, &mut layout, &commits.goals(), false, &passes).0
}

/// Four stages of 64 lanes. Only a narrow value passes from the second to the third.
const STAGES: &str = "
    r0: i32x64 = register next=v0
    r1: i1x64 = register next=v1
    r2: i32x64 = register next=v2
    r3: i32x64 = register next=v3
    v0: i32x64 = add r0, 1
    v1: i1x64 = lt r0, 77
    v2: i32x64 = add r2, r1
    v3: i32x64 = mul r2, r2";

#[test]
fn the_cut_is_where_little_passes_and_that_is_copied() {
    assert_snapshot!(shared(STAGES).to_string(), @r"
    k0: common vector lanes=64 steps=3 reads=r1 writes=t832
      -> k2 true t832 carried
    k1: tick vector lanes=64 steps=7 reads=r0 writes=r1,r0
      -> k0 true r1 carried
      -> k1 true r0 carried
    k2: tick1 vector lanes=64 steps=6 reads=r2,t832 writes=r3,r2
      -> k2 true r2 carried
    ");
}

#[test]
fn a_worker_sets_no_flag_of_another_phase_itself() {
    let mut graph = shared(&STAGES.replace("add r0, 1", "add r0, r3"));
    let wakes = sleep::run(&mut graph, &[], &[], &mut Layout::of_scratch());
    let (others, workers) = graph.kernels.split_at(graph.phases[3].start);
    let set = Vec::from_iter(workers.iter().flat_map(|own| &own.sleep.wakes).map(|own| own.word));
    assert!(others.iter().all(|other| !set.contains(&other.sleep.flag.unwrap().word)));
    assert!(matches!(wakes.outboxes[..], [[outbox, _]] if set.contains(&outbox)));
}

#[test]
fn the_verifier_finds_a_race() {
    let graph = shared(STAGES);
    let mut phases =
        Vec::from_iter(graph.phases.iter().map(|own| graph.kernels[own.clone()].to_vec()));
    let written = phases[2][0].writes[0];
    phases[3][0].reads.insert(written);
    assert!(Graph::new(phases).verify(usize::MAX).unwrap_err().contains("race for"));
}
