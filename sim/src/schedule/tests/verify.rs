//! Each rule of the verifier, broken once.

use super::{MEMORY, PIPELINE, RING, graph};
use crate::schedule::graph::{Graph, Phase};
use crate::schedule::kernel::{Action, Body, Kernel, Step};

/// What the verifier says after `damage` to the kernels of a tick.
fn verdict(text: &str, damage: impl FnOnce(&mut Vec<Kernel>)) -> String {
    let (mut graph, layout) = graph(text, &[]);
    let mut kernels = graph.kernels.drain(graph.phase(Phase::Tick)).collect();
    damage(&mut kernels);
    Graph::new(vec![kernels]).verify(layout.size).unwrap_err()
}

fn steps(kernel: &mut Kernel) -> &mut Vec<Step> {
    let Body::Loop { steps, .. } = &mut kernel.body else { panic!("it is no loop") };
    steps
}

fn repeat(kernel: &mut Kernel, is_chosen: fn(Action) -> bool) {
    let step = *steps(kernel).iter().find(|step| is_chosen(step.action)).unwrap();
    steps(kernel).push(step);
}

#[test]
fn the_order_must_follow_the_edges() {
    let verdicts = [
        verdict(PIPELINE, |kernels| kernels.swap(1, 2)),
        verdict(RING, |kernels| kernels.swap(0, 1)),
        verdict(RING, |kernels| drop(kernels.remove(0))),
    ];
    insta::assert_snapshot!(verdicts.join("\n"), @r"
    k1 must follow k2, for r1
    k0: t0 is not written before
    k0: t0 is not written before
    ");
}

#[test]
fn a_temporary_must_be_written_whenever_it_is_read() {
    let guard_first = |kernels: &mut Vec<Kernel>| {
        kernels[0].guards = Vec::from_iter(kernels[0].reads.iter().copied());
    };
    insta::assert_snapshot!(verdict(PIPELINE, guard_first), @"k1 reads t36 when k0 is skipped");
}

#[test]
fn a_kernel_must_declare_what_it_accesses() {
    let verdicts = [
        verdict(PIPELINE, |kernels| kernels[1].reads.clear()),
        verdict(PIPELINE, |kernels| kernels[1].writes.clear()),
        verdict(RING, |kernels| kernels[0].reads.clear()),
        verdict(PIPELINE, |kernels| {
            let Body::Loop { lanes, .. } = &mut kernels[1].body else { panic!("it is no loop") };
            *lanes += 1;
        }),
        graph(PIPELINE, &[]).0.verify(16).unwrap_err(),
    ];
    insta::assert_snapshot!(verdicts.join("\n"), @r"
    k1: the access of s0 is not declared
    k1: the access of s2 is not declared
    k0: a move is not declared
    k1: the access of s0 is not declared
    k0: r2 is out of bounds
    ");
}

#[test]
fn the_steps_of_a_loop_must_be_in_order_and_must_not_alias() {
    let verdicts = [
        verdict(PIPELINE, |kernels| steps(&mut kernels[1]).reverse()),
        verdict(PIPELINE, |kernels| repeat(&mut kernels[2], |own| matches!(own, Action::Load(_)))),
        verdict(MEMORY, |kernels| repeat(&mut kernels[1], |own| matches!(own, Action::Write(..)))),
    ];
    insta::assert_snapshot!(verdicts.join("\n"), @r"
    k1: s0 is too early
    k2: s4 reads after a write
    k1: s4 may alias
    ");
}
