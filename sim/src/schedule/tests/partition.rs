//! What the partitioner makes of a few lines of IR, after it has seen them run.

use insta::assert_snapshot;

use super::graph;
use crate::backend::interpreter::Interpreter;
use crate::backend::state::State;
use crate::ir::RegisterId;
use crate::schedule::graph::Phase;
use crate::schedule::layout::Layout;
use crate::schedule::profile::{Profile, SAMPLES};
use crate::schedule::{partition, sleep};

/// The kernels of `text` after a run in which `inputs` gives the first registers for each tick.
fn parts<const N: usize>(text: &str, inputs: impl Fn(u64) -> [u64; N]) -> String {
    let (whole, mut layout) = graph(text, &["reuse-temporaries"]);
    let (mut state, mut profile) = (State::default(), Profile::new(&whole));
    state.fit(&mut layout);
    for tick in 0..=SAMPLES as u64 {
        for (index, value) in inputs(tick).into_iter().enumerate() {
            state.set(layout.register(RegisterId(index)), value);
        }
        Interpreter::default().sample(&whole, Phase::Tick, &mut state, &mut profile);
    }
    let mut scratch = Layout::of_scratch();
    let mut parts = partition::run(&whole, &profile, &|| true, &mut scratch);
    assert_eq!(parts.verify(layout.size), Ok(()));
    sleep::run(&mut parts, &[], &[], &mut scratch);
    parts
        .to_string()
        .lines()
        .filter(|line| line.starts_with('k'))
        .map(|line| format!("{line}\n"))
        .collect()
}

/// `count` products in a row from `v{first}` on, each of the one before and `factor`.
fn chain(first: usize, count: usize, factor: &str) -> String {
    let step = |index| format!("v{index}: i32 = mul v{}, {factor}\n", index - 1);
    format!("v{first}: i32 = add {factor}, 1\n")
        + &String::from_iter((first + 1..first + count).map(step))
}

#[test]
fn quiet_logic_sleeps_beside_busy_logic_that_has_no_flag() {
    let text = format!(
        "r0: i32 = input \n r1: i32 = input \n r2: i32 = register next=v40 \n {}{}v40: i32 = xor v19, v39",
        chain(0, 20, "r0"),
        chain(20, 20, "r1")
    );
    assert_snapshot!(parts(&text, |tick| [tick, tick / 100]), @r"
    k0: tick scalar lanes=1 steps=23 reads=r1 writes=s0 awake=0.01
    k1: tick scalar lanes=1 steps=25 reads=r0,s0 writes=r2
    ");
    assert_snapshot!(parts(&text, |tick| [tick, 2 * tick]), @"k0: tick scalar lanes=1 steps=45 reads=r0,r1 writes=r2");
}

#[test]
fn busy_logic_runs_only_while_one_of_its_readers_needs_it() {
    let text = format!(
        "r0: i32 = input \n r1: i1 = input \n r2: i32 = register next=v40 \n r3: i32 = register next=v41
        {}v40: i32 = select r1, v39, r0 \n v41: i32 = select r1, v38, 7",
        chain(0, 40, "r0")
    );
    assert_snapshot!(parts(&text, |tick| [tick, u64::from(tick % 50 == 0)]), @r"
    k0: tick scalar lanes=1 steps=42 needed=r1 reads=r0 writes=s0
    k1: tick scalar lanes=1 steps=6 reads=s0,r0,r1 writes=r2
    k2: tick scalar lanes=1 steps=5 reads=r1,s0 writes=r3 awake=0.04
    ");
}

#[test]
fn registers_that_are_seldom_written_sleep_behind_one_test_of_their_bus() {
    const COUNT: usize = 12;
    let register = |index| format!("r{}: i32 = register next=v{}\n", index + 2, 2 * index + 1);
    let logic = |index| {
        let (old, bits) = (index + 2, 2 * index);
        format!("v{bits}: i32 = xor r0, {old}\n v{}: i32 = select r1, v{bits}, r{old}\n", bits + 1)
    };
    let text = format!(
        "r0: i32 = input \n r1: i1 = input \n {}{}",
        String::from_iter((0..COUNT).map(register)),
        String::from_iter((0..COUNT).map(logic))
    );
    assert_snapshot!(parts(&text, |tick| [tick, u64::from(tick == 100)]), @r"
    k0: tick scalar lanes=1 steps=37 needed=r1 reads=r0 writes=s0,s4,s8,s12,s16,s20,s24,s28,s32,s36,s40,s44
    k1: tick scalar lanes=1 steps=25 reads=r1,s0,r13,s4,r12,s8,r11,s12,r10,s16,r9,s20,r8 writes=r13,r12,r11,r10,r9,r8 awake=0.02
    k2: tick scalar lanes=1 steps=25 reads=r1,s24,r7,s28,r6,s32,r5,s36,r4,s40,r3,s44,r2 writes=r7,r6,r5,r4,r3,r2 awake=0.02
    ");
}
