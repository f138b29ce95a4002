//! Snapshots of the graphs for a few lines of IR, and what the other tests share.

mod lockstep;
mod order;
mod partition;
mod sleep;
mod threads;
mod verify;

use insta::assert_snapshot;

use super::commits::Commits;
use super::graph::Graph;
use super::host;
use super::layout::Layout;
use crate::ir::tests::parse;
use crate::passes::{Pass, Passes};
use crate::{Engine, Options};

/// The graph of `text`, whose signals are its outputs, without the passes `disabled`.
fn graph(text: &str, disabled: &[&str]) -> (Graph, Layout) {
    let mut options = Options::from(Engine::Interpreted);
    options.disable_passes = disabled.iter().copied().map(String::from).collect();
    let (passes, mut ir) = (Passes::new(&options).unwrap(), parse(text));
    assert_eq!(ir.verify(), Ok(()));
    let outputs = Vec::from_iter(0..ir.signals.len());
    let commits = Commits::new(&mut ir, &outputs, &passes);
    let mut layout = host::pack(&ir, &commits, &[]);
    let (mut graph, _) = super::schedule(&ir, &mut layout, &commits.goals(), true, &passes);
    if !passes.is_enabled(Pass::ReuseTemporaries) {
        super::sleep::run(&mut graph, &[], &[], &mut Layout::of_scratch());
    }
    (graph, layout)
}

fn text(text: &str, disabled: &[&str]) -> String {
    graph(text, disabled).0.to_string()
}

/// Two stages of 16 lanes, of which only the second has an enable.
const PIPELINE: &str = "
    r0: i8 = input
    r1: i8x16 = register next=v1
    r2: i8x16 = register next=v2 enable=v0
    v0: i1 = eq r0, 3
    v1: i8x16 = add r1, r0
    v2: i8x16 = mul r1, r1
    v3: i8 = gather r2[5]
    signals v3";

#[test]
fn a_pipeline_runs_from_its_last_stage_to_its_first() {
    assert_snapshot!(text(PIPELINE, &[]), @r"
    k0: settle scalar lanes=1 steps=2 reads=r2 writes=r3
    k1: tick scalar lanes=1 steps=4 reads=r0 writes=t36
      -> k2 control t36
    k2: tick vector lanes=16 steps=3 if=t36 reads=r1 writes=r2
      -> k0 true r2 carried
      -> k3 anti r1
    k3: tick vector lanes=16 steps=4 reads=r1,r0 writes=r1
      -> k2 true r1 carried
      -> k3 true r1 carried
    ");
}

#[test]
fn what_all_lanes_share_of_an_enable_is_a_guard() {
    let design = "
        r0: i1 = input
        r1: i1x16 = input
        r2: i8x16 = register next=v1 enable=v0
        m0: i8x16 = memory depth=4
          write address=0 data=7 mask=255 enable=v0
        v0: i1x16 = and r0, r1
        v1: i8x16 = add r2, 1";
    assert_snapshot!(text(design, &[]), @r"
    k0: tick vector lanes=16 steps=11 if=r0 reads=r1,r2 writes=m0,r2
      -> k0 true r2 carried
    ");
}

#[test]
fn without_guards_an_enable_is_a_select() {
    assert_snapshot!(text(PIPELINE, &["enable-guards"]), @r"
    k0: settle scalar lanes=1 steps=2 reads=r2 writes=r3
    k1: tick scalar lanes=1 steps=4 reads=r0 writes=t36
      -> k2 true t36
    k2: tick vector lanes=16 steps=9 reads=r1,t36,r2,r0 writes=r2,r1
      -> k0 true r2 carried
      -> k2 true r2 carried
      -> k2 true r1 carried
    ");
}

#[test]
fn without_vectors_loops_go_lane_by_lane_and_have_no_padding() {
    let five = "r0: i8x5 = register next=v0 \n v0: i8x5 = add r0, 1";
    assert_snapshot!(text(five, &[]) + &text(five, &["vectorize"]), @r"
    k0: tick vector lanes=8 steps=4 reads=r0 writes=r0
      -> k0 true r0 carried
    k0: tick scalar lanes=5 steps=4 reads=r0 writes=r0
      -> k0 true r0 carried
    ");
}

#[test]
fn scalars_that_swap_across_clocks_need_a_shadow_copy() {
    let swap = "
        r0: i1 = input
        r1: i1 = input
        r2: i8 = register next=r3 edge=r0
        r3: i8 = register next=r2 edge=r1";
    assert_snapshot!(text(swap, &[]), @r"
    k0: tick scalar lanes=1 steps=2 reads=r2 writes=t4
      -> k1 anti r2
      -> k2 true t4
    k1: tick scalar lanes=1 steps=3 if=r0 reads=r3 writes=r2
      -> k0 true r2 carried
      -> k2 anti r3
    k2: tick scalar lanes=1 steps=3 if=r1 reads=t4 writes=r3
      -> k1 true r3 carried
    ");
}

/// Lanes that pass their values round a ring, twice.
const RING: &str = "
    r0: i8x4 = register next=v3
    v0: i8x4 = gather r0[1], r0[2], r0[3], r0[0]
    v1: i8x4 = add v0, 1
    v2: i8x4 = gather v1[1], v1[2], v1[3], v1[0]
    v3: i8x4 = xor v2, 5";

#[test]
fn a_reused_temporary_waits_for_the_readers_of_the_last() {
    assert_snapshot!(text(RING, &[]), @r"
    k0: tick moves=2 reads=r0 writes=t0
      -> k3 anti r0
      -> k1 true t0
    k1: tick vector lanes=8 steps=4 reads=t0 writes=t64
      -> k2 true t64
      -> k2 anti t0
    k2: tick moves=2 reads=t64 writes=t0
      -> k3 true t0
    k3: tick vector lanes=8 steps=4 reads=t0 writes=r0
      -> k0 true r0 carried
    ");
}

const MEMORY: &str = "
    r0: i2 = input
    r1: i8x4 = register next=v0
    m0: i8x4 = memory depth=4
      write address=r0 data=r1 mask=255
      write address=r1 data=7 mask=15
    v0: i8x4 = read m0, r0";

#[test]
fn a_memory_is_read_first_and_then_written_port_by_port() {
    assert_snapshot!(text(MEMORY, &[]), @r"
    k0: tick vector lanes=8 steps=6 reads=r1,m0,r0 writes=t8,r1
      -> k0 true r1 carried
      -> k1 anti m0
      -> k2 anti m0
      -> k1 true t8
      -> k2 true t8
    k1: tick vector lanes=8 steps=4 reads=r0,t8 writes=m0
      -> k0 true m0 carried
      -> k1 output m0 carried
      -> k2 output m0
    k2: tick scalar lanes=4 steps=5 reads=t8 writes=m0
      -> k0 true m0 carried
      -> k1 output m0 carried
      -> k2 output m0 carried
    ");
}

#[test]
fn kernels_wake_their_readers_and_the_other_writers() {
    let design = "
        r0: i1 = input
        r1: i8 = register next=v0 load=r0
        r2: i8x4 = register next=v2
        m0: i8x4 = memory depth=4
          write address=r1 data=r2 mask=255 enable=r0
        v0: i8 = gather r2[3]
        v1: i8x4 = gather r2[1], r1, 9, r2[0]
        v2: i8x4 = read m0, v1
        signals r1";
    assert_snapshot!(text(design, &["reuse-temporaries"]), @r"
    k0: settle scalar lanes=1 steps=2 reads=r1 writes=r3 awake=1.00
    k1: tick scalar lanes=1 steps=5 reads=r2,r1 writes=t24,t28 awake=1.00
      -> k6 anti r1
      -> k5 anti r2
      -> k6 true t24
      -> k5 true t28
      t24 wakes k6
      t28 wakes k5
    k2: tick vector lanes=8 steps=3 reads=r2 writes=t64 awake=1.00
      -> k5 anti r2
      -> k5 true t64
      run wakes k5
    k3: tick moves=3 reads=r2,r1 writes=t72 awake=1.00
      -> k6 anti r1
      -> k5 anti r2
      -> k4 true t72
      run wakes k4
    k4: tick gather lanes=4 steps=3 reads=m0,t72 writes=t176 awake=1.00
      -> k5 anti m0
      -> k5 true t176
      run wakes k5
    k5: tick vector lanes=8 steps=6 reads=t176,r0,t28,t64 writes=r2,m0 awake=1.00
      -> k1 true r2 carried
      -> k2 true r2 carried
      -> k3 true r2 carried
      -> k4 true m0 carried
      m0 wakes k4
      run wakes k1,k2,k3
    k6: tick scalar lanes=1 steps=2 reads=t24 writes=r1 awake=1.00
      -> k0 true r1 carried
      -> k1 true r1 carried
      -> k3 true r1 carried
      -> k6 output r1 carried
      -> k7 output r1 carried
      r1 wakes k0,k1,k3,k6,k7
    k7: later scalar lanes=1 steps=2 if=r0 writes=r1 awake=1.00
      -> k0 true r1 carried
      -> k1 true r1 carried
      -> k3 true r1 carried
      -> k6 output r1 carried
      -> k7 output r1 carried
      r1 wakes k0,k1,k3,k6,k7
    ");
}

#[test]
fn what_the_outputs_and_the_next_state_share_is_computed_once() {
    let step = |index: usize| format!("v{}: i8 = mul v{index}, r0\n", index + 1);
    let logic = String::from_iter((0..40).map(step));
    let design = format!(
        "r0: i8 = input \n r1: i8 = register next=v42 \n v0: i8 = add r1, r0 \n {logic}
        v41: i8 = xor v40, 5 \n v42: i8 = add v41, r0 \n signals v41"
    );
    assert_snapshot!(text(&design, &[]), @r"
    k0: common scalar lanes=1 steps=44 reads=r1,r0 writes=t16
      -> k1 true t16 carried
      -> k2 true t16 carried
    k1: settle scalar lanes=1 steps=4 reads=t16 writes=r2
    k2: tick scalar lanes=1 steps=6 reads=t16,r0 writes=r1
      -> k0 true r1 carried
    ");
}
