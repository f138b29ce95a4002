use insta::assert_snapshot;

use super::parse;
use crate::ir::{Ir, MemoryId, Op, RegisterId, Unary, Value};
use crate::passes::{Pass, Passes};

const INPUTS: &str = "r0: i8 = input \n r1: i8x4 = input \n r2: i1x2 = input";

/// What the verifier says to each of `cases`, which follow [`INPUTS`].
fn complaints(cases: &[&str]) -> String {
    let complaint = |case| parse(&format!("{INPUTS}\n{case}")).verify().expect_err(case) + "\n";
    cases.iter().copied().map(complaint).collect()
}

#[test]
fn nodes_have_the_types_of_their_operations() {
    assert_snapshot!(complaints(&[
        "v0: i10 = add r0, r0",
        "v0: i8x4 = add r0, r0",
        "v0: i8 = add r0, r1",
        "v0: i8x4 = add r1, r2",
        "v0: i0 = and r0, 0",
        "v0: i8 = shl r0, 8",
        "v0: i8 = select r0, r0, 1",
        "v0: i4x2 = select r2, r0, 1",
    ]), @r"
    v0: it is i10, but its operation gives i9
    v0: it is i8x4, but its operation gives i9
    v0: its operand r1 is i8x4, which does not fit i64
    v0: its operand r2 is i1x2, which does not fit i64x4
    v0: only the constant 0 may have no bits
    v0: it shifts by its width or more
    v0: its condition r0 is i8, which does not fit i1
    v0: it is i4x2, but its operation gives i8x2
    ");
}

#[test]
fn gathers_and_reads_find_their_lanes() {
    assert_snapshot!(complaints(&[
        "v0: i8 = gather r1[4]",
        "v0: i8x3 = gather r1[0], r0",
        "v0: i8 = gather r1[0] \n v1: i8x2 = gather v0, r0",
        "v0: i8 = read m0, r0",
        "m0: i8x2 = memory depth=2 \n v0: i8x4 = read m0, r1",
        "m0: i8 = memory depth=2 \n v0: i4 = read m0, r0",
    ]), @r"
    v0: r1 has no lane 4
    v0: it is i8x3, but its operation gives i8x2
    v1: it gathers from a gather
    v0: m0 is not declared
    v0: m0 has other lanes
    v0: it is i4, but its operation gives i8
    ");
}

#[test]
fn registers_hold_what_they_are_given() {
    assert_snapshot!(complaints(&[
        "r3: i65 = register next=r0",
        "r3: i4 = register next=r0",
        "r3: i8 = register next=r1",
        "r3: i8 = register next=r0 init=256",
        "r3: i8 = register next=r0 init=r0",
        "r3: i8x2 = register next=r0 init=v0 \n v0: i8x2 = gather 1, r0",
        "r3: i8 = register next=r0 enable=r0",
        "r3: i8 = register next=r0 load=r2",
        "r3: i8 = register next=r0 edge=r2",
        "r3: i1 = register next=1 load=1 value=r0",
        "r3: i8 = register next=r0 \n r4: i1 = input",
        "alarms v0 \n v0: i1 = eq r0, 1",
    ]), @r"
    r3: it must have 1 to 64 bits
    r3: its next value r0 is i8, which does not fit i4
    r3: its next value r1 is i8x4, which does not fit i8
    r3: its initial value 256 is i9, which does not fit i8
    r3: its initial value is not constant
    r3: its initial value is not constant
    r3: its enable r0 is i8, which does not fit i1
    r3: its load r2 is i1x2, which does not fit i1
    r3: its edge r2 is i1x2, which does not fit i1
    r3: its loaded value r0 is i8, which does not fit i1
    the inputs must come before all other registers
    the alarm v0 is neither a register nor 0
    ");
}

#[test]
fn memories_hold_what_they_are_given() {
    assert_snapshot!(complaints(&[
        "m0: i0 = memory depth=2",
        "m0: i8x4 = memory depth=2 init=[[1], [2]]",
        "m0: i8 = memory depth=2 init=[[1, 2, 3]]",
        "m0: i8 = memory depth=2 init=[[256]]",
        "m0: i8 = memory depth=2 \n write address=r1 data=r0 mask=255",
        "m0: i4 = memory depth=2 \n write address=r0 data=r0 mask=15",
        "m0: i8 = memory depth=2 \n write address=r0 data=r0 mask=511",
        "m0: i8 = memory depth=2 \n write address=r0 data=r0 mask=255 enable=r2",
    ]), @r"
    m0: it must have 1 to 64 bits
    m0: its contents have other lanes
    m0: its contents do not fit
    m0: its contents do not fit
    m0: its address r1 is i8x4, which does not fit i64
    m0: its data r0 is i8, which does not fit i4
    m0: its mask 511 is i9, which does not fit i8
    m0: its enable r2 is i1x2, which does not fit i1
    ");
}

#[test]
fn faults_that_the_text_cannot_express_are_found() {
    let faults: [fn(&mut Ir); 7] = [
        |ir| _ = ir.insert(Op::Unary(Unary::Copy, Value(ir.nodes.len() as u32)), 1, 1),
        |ir| _ = ir.insert(Op::Register(RegisterId(9)), 1, 1),
        |ir| _ = ir.insert(Op::Constant(5), 2, 1),
        |ir| ir[RegisterId(0)].width = 4,
        |ir| ir[RegisterId(0)].initial = Value(99),
        |ir| ir[MemoryId(0)].lanes = 2,
        |ir| ir.signals.push(Value(99)),
    ];
    let complaint = |fault: fn(&mut Ir)| {
        let mut ir = parse("r0: i8 = input \n m0: i8 = memory depth=2 \n v0: i8 = read m0, r0");
        fault(&mut ir);
        ir.verify().unwrap_err() + "\n"
    };
    assert_snapshot!(faults.map(complaint).concat(), @r"
    v1: an operand is not defined before it
    r9: it is not declared
    5: it is i2, but its operation gives i3
    r0: it is i8, but its operation gives i4
    r0: its initial value is not defined
    v0: m0 has other lanes
    a signal or an alarm is not defined
    ");
}

#[test]
#[should_panic(expected = "malformed after the pass `decoders`: r0: its next value 2 is i2")]
fn the_pass_that_breaks_a_rule_is_named() {
    Passes::default().dump_and_verify(Pass::Decoders, &parse("r0: i1 = register next=2"));
}
