use insta::assert_snapshot;

use super::*;
use crate::ir::tests::parse;

/// The IR after `pass` has changed it, without what the pass leaves dead.
fn after(pass: fn(&mut Ir) -> bool, text: &str) -> String {
    let mut ir = parse(text);
    assert_eq!(ir.verify(), Ok(()));
    assert!(pass(&mut ir), "the pass finds nothing");
    assert_eq!(ir.verify(), Ok(()));
    dead_code::run(&mut ir);
    assert_eq!(ir.verify(), Ok(()));
    let text = ir.to_string();
    assert_eq!(parse(&text).to_string(), text);
    text
}

#[track_caller]
fn assert_unchanged(pass: fn(&mut Ir) -> bool, text: &str) {
    let mut ir = parse(text);
    assert_eq!(ir.verify(), Ok(()));
    assert!(!pass(&mut ir), "the pass makes\n{ir}");
    assert_eq!(ir.to_string(), parse(text).to_string());
}

#[test]
fn dead_code_goes_even_if_it_feeds_itself() {
    let text = "
        r0: i8 = input
        r1: i8 = input
        r2: i8 = register next=v0
        r3: i8 = register next=v1
        v0: i8 = add r2, r0
        v1: i8 = add r3, r1
        v2: i8 = xor r3, 5
        signals r3";
    assert_snapshot!(after(dead_code::run, text), @r"
    r0: i8 = input
    r1: i8 = input
    r2: i8 = register next=v0
    v0: i8 = add r2, r1
    signals r2
    ");
}

#[test]
fn what_memories_and_alarms_depend_on_is_live() {
    let text = "
        r0: i8 = register next=v0
        r1: i1 = register next=r2
        r2: i1 = register next=1
        m0: i8 = memory depth=2
          write address=0 data=r0 mask=255
        v0: i8 = add r0, 1
        alarms r1";
    assert_unchanged(dead_code::run, text);
}

#[test]
fn uniformity_is_seen_through_feedback_and_memories() {
    let text = "
        r0: i1 = input
        r1: i8x4 = register next=v0 enable=r0
        m0: i8x4 = memory depth=4
          write address=r1 data=v1 mask=255
        v0: i8x4 = add r1, 1
        v1: i8x4 = read m0, v0
        v2: i8x4 = gather v1[3], v1[2], v1[1], v1[0]
        signals v2";
    assert_snapshot!(after(uniform_state::run, text), @r"
    r0: i1 = input
    r1: i8 = register next=v0 enable=r0
    m0: i8 = memory depth=4
      write address=r1 data=v1 mask=255
    v0: i8 = add r1, 1
    v1: i8 = read m0, v0
    signals v1
    ");
}

#[test]
fn lanes_that_can_diverge_are_kept() {
    for source in [
        "r1: i8x2 = register next=r1 init=v0 \n v0: i2x2 = gather 1, 2",
        "r1: i8x2 = register next=v0 \n v0: i1x2 = gather r0, 0",
        "r1: i8x2 = register next=5 enable=v0 \n v0: i1x2 = gather r0, 0",
        "r1: i8x2 = register next=5 load=v0 \n v0: i1x2 = gather r0, 0",
        "r1: i8x2 = register next=v0 \n m0: i8x2 = memory depth=2 loaded \n v0: i8x2 = read m0, 0",
        "m0: i8x2 = memory depth=2 init=[[1], [2]]",
        "m0: i8x2 = memory depth=2 \n write address=v0 data=1 mask=1 \n v0: i1x2 = gather r0, 0",
    ] {
        assert_unchanged(uniform_state::run, &format!("r0: i1 = input \n {source}"));
    }
}

#[test]
fn a_register_narrows_to_its_next_and_initial_values_and_so_do_its_readers() {
    let text = "
        r0: i4 = input
        r1: i32 = register next=r0
        r2: i32 = register next=r0 init=255
        r3: i32 = register next=0
        v0: i32 = mul r1, r2
        signals v0, r3";
    assert_snapshot!(after(narrow_registers::run, text), @r"
    r0: i4 = input
    r1: i4 = register next=r0
    r2: i8 = register next=r0 init=255
    r3: i1 = register next=0
    v0: i12 = mul r1, r2
    signals v0, r3
    ");
}

#[test]
fn a_counter_keeps_its_width() {
    assert_unchanged(narrow_registers::run, "r0: i32 = register next=v0 \n v0: i32 = add r0, 1");
}

#[test]
fn registers_that_never_change_become_constants() {
    let text = "
        r0: i8 = input
        r1: i8 = register next=r0 enable=0 init=3
        r2: i8 = register next=4 init=4
        r3: i8x2 = register next=r3 init=v0
        v0: i3x2 = gather 5, 6
        v1: i8 = add r1, r2
        signals v1, r3";
    assert_snapshot!(after(constant_registers::run, text), @r"
    r0: i8 = input
    v0: i3x2 = gather 5, 6
    signals 7, v0
    ");
}

#[test]
fn inputs_and_registers_that_change_once_are_no_constants() {
    let text = "r0: i8 = input \n r1: i1 = register next=1 \n signals r0, r1";
    assert_unchanged(constant_registers::run, text);
}

#[test]
fn equal_registers_merge() {
    let text = "
        r0: i8 = input
        r1: i8 = register next=r0
        r2: i8 = register next=r0
        v0: i8 = add r2, 1
        v1: i8 = add r1, 1
        signals r2, v0, v1";
    assert_snapshot!(after(merge_registers::run, text), @r"
    r0: i8 = input
    r1: i8 = register next=r0
    v0: i8 = add r1, 1
    signals r1, v0, v0
    ");
}

#[test]
fn registers_that_differ_in_any_way_stay_apart() {
    let text = "
        r0: i1 = input
        r1: i1 = input
        r2: i1 = register next=r0
        r3: i1 = register next=r1
        r4: i1 = register next=r0 init=1
        r5: i1 = register next=r0 enable=r1
        r6: i1 = register next=r0 edge=r1
        r7: i1 = register next=r0 load=r1
        r8: i1x2 = register next=r0
        signals r0, r1, r2, r3, r4, r5, r6, r7, r8";
    assert_unchanged(merge_registers::run, text);
}

/// A gather of `r1 & (r0 test lane)`, with one test for each lane.
fn decoder(tests: &[&str]) -> String {
    let mut text = "r0: i4 = input \n r1: i1 = input \n".to_owned();
    for (lane, test) in tests.iter().enumerate() {
        text += &format!("v{lane}: i1 = {test} r0, {lane} \n v1{lane}: i1 = and r1, v{lane} \n");
    }
    let lanes = Vec::from_iter((0..tests.len()).map(|lane| format!("v1{lane}")));
    text + &format!("v99: i1x{} = gather {} \n signals v99", lanes.len(), lanes.join(", "))
}

#[test]
fn a_decoder_becomes_vector_code() {
    assert_snapshot!(after(decoders::run, &decoder(&["eq"; 8])), @r"
    r0: i4 = input
    r1: i1 = input
    v0: i3x8 = gather 0, 1, 2, 3, 4, 5, 6, 7
    v1: i1x8 = eq r0, v0
    v2: i1x8 = and r1, v1
    signals v2
    ");
}

#[test]
fn few_lanes_unlike_lanes_and_plain_constants_are_no_decoder() {
    assert_unchanged(decoders::run, &decoder(&["eq"; 7]));
    assert_unchanged(decoders::run, &decoder(&["eq", "eq", "eq", "lt", "eq", "eq", "eq", "eq"]));
    assert_unchanged(decoders::run, "v0: i3x8 = gather 0, 1, 2, 3, 4, 5, 6, 7");
}

/// A delay line of three stages in two lanes, in which the second has the attributes `middle`.
fn delay_line(middle: &str, others: &str) -> String {
    format!(
        "r0: i1 = input
         r1: i1x2 = input
         r2: i1x2 = register next=r1 {others}
         r3: i1x2 = register next=r2 {middle}
         r4: i1x2 = register next=r3 {others}
         signals r3, r4"
    )
}

#[test]
fn a_delay_line_becomes_a_ring_whose_stages_can_be_read() {
    assert_snapshot!(after(ring_buffers::run, &delay_line("enable=r0", "enable=r0")), @r"
    r0: i1 = input
    r1: i1x2 = input
    r2: i2 = register next=v3 enable=r0
    m0: i1x2 = memory depth=3
      write address=r2 data=r1 mask=1 enable=r0
    v0: i1 = lt r2, 2
    v1: i2 = add r2, 1
    v2: i2 = sub r2, 2
    v3: i2 = select v0, v1, v2
    v4: i1x2 = read m0, v3
    v5: i1x2 = read m0, r2
    signals v4, v5
    ");
}

#[test]
fn stages_that_a_ring_cannot_hold_break_the_line() {
    for middle in ["enable=r0", "edge=r0", "load=r0", "init=1", "\n alarms r3"] {
        assert_unchanged(ring_buffers::run, &delay_line(middle, ""));
    }
    assert_unchanged(ring_buffers::run, &delay_line("enable=r1", "enable=r1"));
    // With one lane, three stages are too few.
    assert_unchanged(ring_buffers::run, &delay_line("", "").replace("x2", ""));
}

#[test]
fn the_passes_repeat_until_twin_pipelines_are_one() {
    let mut ir = parse(
        "r0: i4 = input
         r1: i8 = register next=r1 init=2
         r2: i8x4 = register next=r0
         r3: i8 = register next=r0
         r4: i8x4 = register next=v0
         r5: i8 = register next=v1
         v0: i8x4 = mul r2, r1
         v1: i8 = mul r3, 2
         signals r4, r5",
    );
    optimize(&mut ir, &[], &Passes::default());
    assert_snapshot!(ir, @r"
    r0: i4 = input
    r1: i4 = register next=r0
    r2: i6 = register next=v0
    v0: i6 = mul r1, 2
    signals r2, r2
    ");
    let optimised = ir.to_string();
    optimize(&mut ir, &[], &Passes::default());
    assert_eq!(ir.to_string(), optimised);
}

/// `pass`, with all signals as outputs.
macro_rules! on_outputs {
    ($pass:path) => {
        |ir| $pass(ir, &Vec::from_iter(0..ir.signals.len()))
    };
}

#[test]
fn a_condition_is_decided_within_its_own_arms() {
    let text = "
        r0: i2 = input
        r1: i1 = input
        r2: i8 = input
        v0: i1 = eq r0, 1
        v1: i1 = eq r0, 2
        v2: i1 = and r1, v0
        v3: i8 = select v1, 9, r2
        v4: i8 = select r1, v3, 0
        v5: i3 = select v2, 3, 4
        v6: i8 = select v2, v4, v5
        signals v6";
    assert_snapshot!(after(on_outputs!(mux_trees::run), text), @r"
    r0: i2 = input
    r1: i1 = input
    r2: i8 = input
    v0: i1 = eq r0, 1
    v1: i1 = and v0, r1
    v2: i8 = select v1, r2, 4
    signals v2
    ");
}

#[test]
fn a_false_conjunction_decides_nothing_and_a_shared_arm_is_not_repeated() {
    let text = "
        r0: i1 = input
        r1: i1 = input
        r2: i8 = input
        v0: i1 = and r0, r1
        v1: i8 = select r1, 9, r2
        v2: i8 = select v0, 7, v1
        v3: i8 = select r0, r2, 5
        v4: i8 = select r1, 6, v3
        v5: i8 = select r0, v4, 1
        signals v2, v4, v5";
    assert_unchanged(on_outputs!(mux_trees::run), text);
}

#[test]
fn fields_pass_a_multiplexer_without_being_packed() {
    let text = "
        r0: i8 = input
        r1: i8 = input
        r2: i8 = input
        r3: i1 = input
        v0: i16 = shl r1, 8
        v1: i16 = or r0, v0
        v2: i16 = shl r2, 8
        v3: i16 = or r0, v2
        v4: i16 = select r3, v1, v3
        v5: i8 = copy v4
        v6: i8 = shr v4, 8
        v7: i8 = add v5, v6
        signals v7";
    assert_snapshot!(after(on_outputs!(bit_fields::run), text), @r"
    r0: i8 = input
    r1: i8 = input
    r2: i8 = input
    r3: i1 = input
    v0: i8 = select r3, r1, r2
    v1: i8 = add r0, v0
    signals v1
    ");
}

#[test]
fn bits_are_compared_where_they_lie() {
    let text = "
        r0: i1 = input
        r1: i1 = input
        r2: i1 = input
        v0: i2 = shl r1, 1
        v1: i2 = or r0, v0
        v2: i3 = shl r2, 2
        v3: i3 = or v1, v2
        v4: i1 = eq v3, 4
        signals v4";
    assert_snapshot!(after(on_outputs!(bit_fields::run), text), @r"
    r0: i1 = input
    r1: i1 = input
    r2: i1 = input
    v0: i1 = or r1, r0
    v1: i1 = xor v0, 1
    v2: i1 = and r2, v1
    signals v2
    ");
}

#[test]
fn a_signal_keeps_the_bits_that_no_output_needs() {
    let text = "
        r0: i8 = input
        v0: i8 = add r0, 3
        v1: i4 = mul v0, 5
        signals v1, v0";
    assert_snapshot!(after(|ir| bit_fields::run(ir, &[0]), text), @r"
    r0: i8 = input
    v0: i4 = add r0, 3
    v1: i8 = add r0, 3
    v2: i4 = mul v0, 5
    signals v2, v1
    ");
}

#[test]
fn a_decoder_becomes_a_table_but_not_one_of_a_wide_value() {
    let text = "
        r0: i3 = input
        v0: i1 = eq r0, 1
        v1: i1 = eq r0, 6
        v2: i6 = select v0, 17, 40
        v3: i6 = select v1, 3, v2
        v4: i1 = eq r0, 2
        v5: i1 = eq r0, 7
        v6: i1 = or v4, v5
        signals v3, v6";
    assert_snapshot!(after(on_outputs!(tables::run), text), @r"
    r0: i3 = input
    m0: i6 = memory depth=8 init=[[40, 17, 40, 40, 40, 40, 3, 40]]
    v0: i6 = read m0, r0
    v1: i1 = shr 132, r0
    signals v0, v1
    ");
    assert_unchanged(on_outputs!(tables::run), &text.replace("i3 = input", "i13 = input"));
}

/// Eight registers that `r0` writes with `r1` while `r2` is 1, and a read of the first two.
fn register_file() -> String {
    let word = |number: usize| {
        let (own, first) = (number + 3, 3 * number);
        let declaration = format!("r{own}: i8 = register next=v{} init={number}\n", first + 2);
        let choice = format!("v{}: i8 = select v{}, r1, r{own}\n", first + 2, first + 1);
        (
            declaration,
            format!(
                "v{first}: i1 = eq r0, {number}\n v{}: i1 = and r2, v{first}\n {choice}",
                first + 1
            ),
        )
    };
    let (registers, logic): (String, String) = (0..8).map(word).unzip();
    format!(
        "r0: i3 = input\n r1: i8 = input\n r2: i1 = input\n {registers}{logic} v24: i8 = select r2, r4, r3\n signals v24"
    )
}

#[test]
fn registers_that_are_written_by_address_become_a_memory() {
    assert_snapshot!(after(on_outputs!(register_files::run), &register_file()), @r"
    r0: i3 = input
    r1: i8 = input
    r2: i1 = input
    m0: i8 = memory depth=8 init=[[0, 1, 2, 3, 4, 5, 6, 7]]
      write address=r0 data=r1 mask=255 enable=r2
    v0: i8 = read m0, r2
    signals v0
    ");
    for (usual, odd) in [
        ("eq r0, 7", "eq r0, 6"),
        ("v22, r1,", "v22, 5,"),
        ("v22, r1, r10", "v22, r1, r9"),
        ("and r2, v21", "or r2, v21"),
    ] {
        assert_unchanged(on_outputs!(register_files::run), &register_file().replace(usual, odd));
    }
}

#[test]
fn scalar_code_reads_many_lanes_from_a_copy() {
    let lanes = |count: usize| {
        let sum = |lane| {
            format!(
                "v{}: i8 = gather r0[{lane}]\n v{}: i8 = xor v{}, v{}\n",
                2 * lane - 1,
                2 * lane,
                2 * lane - 2,
                2 * lane - 1
            )
        };
        let sums = String::from_iter((1..count).map(sum));
        format!("r0: i8x8 = input\n v0: i8 = gather r0[0]\n {sums} signals v{}", 2 * count - 2)
    };
    let mut ir = parse(&lanes(8));
    assert!(shadow_vectors::run(&mut ir, &[0]));
    let text = ir.to_string();
    assert!(text.contains("v0: i8x8 = copy r0") && !text.contains("r0["), "{text}");
    assert_unchanged(on_outputs!(shadow_vectors::run), &lanes(7));
}

/// A chain of 64 registers. `logic` gives the first operation in front of each.
fn chain(logic: impl Fn(usize) -> String) -> String {
    let register = |index| format!("r{index}: i16 = register next=v{}\n", 3 * index - 1);
    let nodes = |index: usize| {
        let first = 3 * (index - 1);
        format!(
            "v{first}: i16 = {}\nv{}: i16 = add v{first}, r{}\nv{}: i16 = xor v{}, r{index}\n",
            logic(index),
            first + 1,
            index - 1,
            first + 2,
            first + 1
        )
    };
    let [registers, nodes]: [String; 2] =
        [(1..=64).map(register).collect(), (1..=64).map(nodes).collect()];
    format!("r0: i16 = input\n{registers}{nodes}signals r64")
}

#[test]
fn registers_with_logic_of_one_shape_become_lanes() {
    let text =
        chain(|index| format!("{} r0, {}", if index == 11 { "or" } else { "mul" }, index + 1));
    let text = after(|ir| pack_lanes::run(ir, &[0]), &text);
    let short = Vec::from_iter(text.lines().map(|line| &line[..line.len().min(48)]));
    assert_snapshot!(short.join("\n"), @r"
    r0: i16 = input
    r1: i16 = register next=v3
    r2: i16x63 = register next=v9
    v0: i16 = gather r2[9]
    v1: i16 = or r0, 12
    v2: i16 = add v0, v1
    v3: i16 = xor v2, r1
    v4: i16 = gather r2[62]
    v5: i16x63 = gather r0, r2[0], r2[1], r2[2], r2[
    v6: i7x63 = gather 2, 3, 4, 5, 6, 7, 8, 9, 10, 1
    v7: i16x63 = mul r0, v6
    v8: i16x63 = add v5, v7
    v9: i16x63 = xor r2, v8
    signals v4
    ");
}

#[test]
fn registers_that_each_have_an_enable_stay_scalar() {
    let mut text = chain(|index| format!("mul r0, {}", index + 1));
    for index in 1..=64 {
        let (next, enable) = (format!("next=v{}", 3 * index - 1), 191 + index);
        text = text.replace(&format!("{next}\n"), &format!("{next} enable=v{enable}\n"));
        text = text.replace("signals", &format!("v{enable}: i1 = eq r0, {index}\nsignals"));
    }
    assert_unchanged(|ir| pack_lanes::run(ir, &[0]), &text);
}
