//! The edges are complete: any order that respects them gives the same results.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::lockstep::{Lockstep, netlist};
use super::{MEMORY, PIPELINE, graph};
use crate::Engine;
use crate::backend::Backend;
use crate::backend::interpreter::Interpreter;
use crate::backend::state::State;
use crate::ir::RegisterId;
use crate::schedule::graph::{Graph, Phase};
use crate::schedule::layout::Storage;

/// Puts each phase into a random topological order, and returns whether that is another. The seeds 0
/// and 1 always take the last kernel that is ready.
fn reorder(graph: &mut Graph, seed: u64) -> bool {
    let mut random = seed;
    let mut choose = |count: usize| {
        random = random.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        if seed < 2 { count - 1 } else { (random >> 33) as usize % count }
    };
    let mut order = Vec::new();
    for phase in &graph.phases {
        let mut left = BTreeSet::from_iter(phase.clone());
        while !left.is_empty() {
            let edges = left.iter().flat_map(|&kernel| &graph.edges[kernel]);
            let waiting = BTreeSet::from_iter(edges.filter(|e| !e.is_carried).map(|edge| edge.to));
            let ready = Vec::from_iter(&left - &waiting);
            order.extend(left.take(&ready[choose(ready.len())]));
        }
    }
    let mut kernels = Vec::from_iter(graph.kernels.drain(..).map(Some));
    graph.kernels = order.iter().map(|&index| kernels[index].take().unwrap()).collect();
    !order.is_sorted()
}

/// Two rings of lanes that share nothing but the slots of their temporaries.
const TWO_RINGS: &str = "
    r0: i2 = input
    r1: i8x4 = register next=v5
    r2: i8x5 = register next=v3
    v0: i8x4 = gather r1[1], r1[2], r1[3], r0
    v1: i8x4 = add v0, 1
    v2: i8x5 = gather r2[4], r2[0], r2[1], r2[2], r2[3]
    v3: i8x5 = add v2, 9
    v4: i8x4 = gather v1[3], v1[0], v1[1], v1[2]
    v5: i8x4 = xor v4, 6";

/// All that the registers and memories of `text` hold after each of some ticks.
fn states(text: &str, seed: Option<u64>) -> Vec<u64> {
    let (mut graph, mut layout) = graph(text, &[]);
    let mut variables = Vec::from_iter(graph.kernels.iter().flat_map(|own| own.writes.clone()));
    variables.retain(|own| matches!(own.storage, Storage::State(_)));
    seed.map(|seed| reorder(&mut graph, seed));
    let (mut state, mut words) = (State::default(), Vec::new());
    state.fit(&mut layout);
    for tick in 0..12 {
        state.set(layout.register(RegisterId(0)), tick % 4);
        Interpreter::default().run(&graph, Phase::Tick, &mut state);
        for own in &variables {
            words.extend((0..own.words).map(|word| state.get(own.slot.lane(word))));
        }
    }
    words
}

#[test]
fn guards_write_ports_and_reused_slots_have_their_edges() {
    for text in [PIPELINE, MEMORY, TWO_RINGS] {
        let usual = states(text, None);
        (0..20).for_each(|seed| assert!(states(text, Some(seed)) == usual, "seed {seed}:{text}"));
    }
}

#[test]
fn any_topological_order_of_a_design_gives_the_same_results() {
    for seed in 0..12 {
        let mut both = Lockstep::new(&netlist(seed % 2 == 1), Engine::Interpreted);
        let graph = Arc::get_mut(&mut both.subject.machine.plan.graph).unwrap();
        assert!(reorder(graph, seed), "the edges leave no freedom");
        both.exercise(100 + seed as u8);
    }
}
